// cuFFT. It uses the freedom that its manual claims: two rows of reals are
// transformed as the parts of one complex row.
#include <cufft.h>

#include <complex>
#include <numbers>
#include <vector>

#include "tests/cuda_vendor/mock/mock.h"

namespace {

using Signal = std::vector<std::complex<long double>>;

struct Plan {
  // The point whose coordinates are the negatives of this one's.
  int Mirror(int at) const {
    int mirror = 0;
    int step = size;
    for (const int length : lengths) {
      step /= length;
      mirror += (length - at / step % length) % length * step;
    }
    return mirror;
  }

  // Where a point is in the half that is stored, or -1.
  int InHalf(int at) const {
    const int last = lengths.back();
    return at % last > last / 2 ? -1 : at / last * (last / 2 + 1) + at % last;
  }
  int half_size() const {
    return size / lengths.back() * (lengths.back() / 2 + 1);
  }

  Signal Transformed(Signal x, int sign) const {
    int step = size;
    for (const int length : lengths) {
      step /= length;
      Signal turns(length);
      for (int i = 0; i < length; ++i)
        turns[i] = std::polar(
            1.0L, sign * 2 * std::numbers::pi_v<long double> * i / length);
      Signal y(size);
      for (int at = 0; at < size; ++at) {
        const int own = at / step % length;
        for (int i = 0; i < length; ++i)
          y[at] += x[at + (i - own) * step] * turns[i * own % length];
      }
      x = y;
    }
    return x;
  }

  std::vector<int> lengths;
  int size = 1;
  int batch = 0;
};

Plan current;

template <typename Complex>
std::complex<long double> ReadComplex(const Complex* x) {
  return {stand_in::At(x).x, stand_in::At(x).y};
}

template <typename Complex>
void WriteComplex(Complex* y, std::complex<long double> value) {
  stand_in::At(y).x = value.real();
  stand_in::At(y).y = value.imag();
}

template <typename Complex>
cufftResult OfComplex(const Complex* x, Complex* y, int sign) {
  stand_in::Launch([=, plan = current] {
    for (int first = 0; first < plan.batch * plan.size; first += plan.size) {
      Signal z(plan.size);
      for (int i = 0; i < plan.size; ++i) z[i] = ReadComplex(x + first + i);
      z = plan.Transformed(z, sign);
      for (int i = 0; i < plan.size; ++i) WriteComplex(y + first + i, z[i]);
    }
  });
  return CUFFT_SUCCESS;
}

template <typename Real, typename Complex>
cufftResult OfReals(const Real* x, Complex* y) {
  stand_in::Launch([=, plan = current] {
    for (int row = 0; row < plan.batch; row += 2) {
      const bool has_twin = row + 1 < plan.batch;
      Signal z(plan.size);
      for (int i = 0; i < plan.size; ++i) {
        const Real* at = x + row * plan.size + i;
        z[i] = {stand_in::At(at), has_twin ? stand_in::At(at + plan.size) : 0};
      }
      z = plan.Transformed(z, CUFFT_FORWARD);
      for (auto& point : z) point = std::complex<Real>(point);
      for (int i = 0; i < plan.size; ++i) {
        if (plan.InHalf(i) < 0) continue;
        Complex* at = y + row * plan.half_size() + plan.InHalf(i);
        const auto mirror = std::conj(z[plan.Mirror(i)]);
        WriteComplex(at, (z[i] + mirror) / 2.0L);
        if (has_twin)
          WriteComplex(at + plan.half_size(),
                       (z[i] - mirror) / std::complex(0.0L, 2.0L));
      }
    }
  });
  return CUFFT_SUCCESS;
}

template <typename Complex, typename Real>
cufftResult ToReals(Complex* x, Real* y) {
  stand_in::Launch([=, plan = current] {
    for (int row = 0; row < plan.batch; ++row) {
      Complex* half = x + row * plan.half_size();
      Signal z(plan.size);
      for (int i = 0; i < plan.size; ++i) {
        z[i] = plan.InHalf(i) >= 0
                   ? ReadComplex(half + plan.InHalf(i))
                   : std::conj(ReadComplex(half + plan.InHalf(plan.Mirror(i))));
      }
      WriteComplex(half, 1234);  // The manual lets it overwrite its input.
      z = plan.Transformed(z, CUFFT_INVERSE);
      for (int i = 0; i < plan.size; ++i)
        stand_in::At(y + row * plan.size + i) = z[i].real();
    }
  });
  return CUFFT_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cufftResult cufftPlanMany(cufftHandle*, int rank, int* lengths, int*, int, int,
                          int*, int, int, cufftType, int batch) {
  current = {{lengths, lengths + rank}, 1, batch};
  for (const int length : current.lengths) current.size *= length;
  return static_cast<cufftResult>(mock::Setting(__func__));
}

cufftResult cufftDestroy(cufftHandle) {
  current = {};
  return CUFFT_SUCCESS;
}

cufftResult cufftSetStream(cufftHandle, cudaStream_t stream) {
  return stream != nullptr ? CUFFT_SUCCESS : CUFFT_INVALID_VALUE;
}

cufftResult cufftExecC2C(cufftHandle, cufftComplex* x, cufftComplex* y,
                         int sign) {
  return OfComplex(x, y, sign);
}
cufftResult cufftExecZ2Z(cufftHandle, cufftDoubleComplex* x,
                         cufftDoubleComplex* y, int sign) {
  return OfComplex(x, y, sign);
}
cufftResult cufftExecR2C(cufftHandle, float* x, cufftComplex* y) {
  return OfReals(x, y);
}
cufftResult cufftExecD2Z(cufftHandle, double* x, cufftDoubleComplex* y) {
  return OfReals(x, y);
}
cufftResult cufftExecC2R(cufftHandle, cufftComplex* x, float* y) {
  return ToReals(x, y);
}
cufftResult cufftExecZ2D(cufftHandle, cufftDoubleComplex* x, double* y) {
  return ToReals(x, y);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
