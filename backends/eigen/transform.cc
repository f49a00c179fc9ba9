// Fourier transforms, by Tensor and by the FFT module, and what LU gives.
#include <Eigen/LU>
#include <cstdint>
#include <unsupported/Eigen/FFT>
#include <vector>

#include "backends/eigen/axes.h"
#include "backends/eigen/catalog.h"
#include "backends/eigen/scalars.h"
#include "backends/eigen/tensor_map.h"

namespace tc::eigen {
namespace {

template <int kDirection, typename T>
void Transform(View<const T> x, int count, T* y) {
  Indices<4> shape = PadToRank<4>(x.shape().last(count), 1);
  shape[0] = x.size() / Product(x.shape().last(count));
  std::vector<int> axes;
  for (int axis = 4 - count; axis < 4; ++axis) axes.push_back(axis);
  TensorMap<T, 4>(y, shape) =
      TensorMap<const T, 4>(x.data(), shape)
          .template fft<Eigen::BothParts, kDirection>(axes);
}

template <int kAxes, int kDirection>
struct Fourier {
  template <typename T>
  static void Run(const Call& call) {
    Transform<kDirection>(call.Input<T>(0), kAxes, call.Output<T>(0).data());
  }
};

// Calls apply(fft, to, from) on each pair of lines.
template <typename Real, typename From, typename To, typename Apply>
void ForEachSignal(View<From> x, View<To> y, Apply apply) {
  Eigen::FFT<Real> fft;
  fft.SetFlag(Eigen::FFT<Real>::HalfSpectrum);
  const int64_t from = x.shape().back();
  const int64_t to = y.shape().back();
  for (int64_t line = 0; line < y.size() / to; ++line)
    apply(fft, y.data() + line * to, x.data() + line * from);
}

struct OfReals {
  template <typename T>
  static void Run(const Call& call) {
    const auto x = call.Input<T>(0);
    ForEachSignal<T>(x, call.Output<std::complex<T>>(0),
                     [&](auto& fft, auto* to, const auto* from) {
                       fft.fwd(to, from, x.shape().back());
                     });
  }
};

struct ToReals {
  template <typename T>
  static void Run(const Call& call) {
    using Real = typename T::value_type;
    const auto y = call.Output<Real>(0);
    ForEachSignal<Real>(call.Input<T>(0), y,
                        [&](auto& fft, auto* to, const auto* from) {
                          fft.inv(to, from, y.shape().back());
                        });
  }
};

template <bool kInverts>
struct ByLu {
  template <typename T>
  static void Run(const Call& call) {
    using Matrix =
        Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    const auto a = call.Input<T>(0);
    T* y = call.Output<T>(0).data();
    const int64_t n = a.shape().back();
    for (int64_t at = 0; at < a.size(); at += n * n) {
      const Eigen::PartialPivLU<Matrix> lu(Matrix::Map(a.data() + at, n, n));
      if constexpr (kInverts) {
        Matrix::Map(y + at, n, n) = lu.inverse();
      } else {
        *y++ = lu.determinant();
      }
    }
  }
};

}  // namespace

void AddTransform(Catalog& catalog) {
  catalog.Add<Fourier<1, Eigen::FFT_FORWARD>>("fft", kComplex);
  catalog.Add<Fourier<2, Eigen::FFT_FORWARD>>("fft2", kComplex);
  catalog.Add<Fourier<3, Eigen::FFT_FORWARD>>("fft3", kComplex);
  catalog.Add<Fourier<1, Eigen::FFT_REVERSE>>("ifft", kComplex);
  catalog.Add<Fourier<2, Eigen::FFT_REVERSE>>("ifft2", kComplex);
  catalog.Add<Fourier<3, Eigen::FFT_REVERSE>>("ifft3", kComplex);
  // A prime length takes this module n^2 steps.
  constexpr Terms kShort = {
      .json = R"("layouts": ["unaligned"], "dims": {"n": {"max": 4096}})"};
  catalog.Add<OfReals>("rfft", kWide, kShort);
  catalog.Add<ToReals>("irfft", kComplex, kShort);
  catalog.Add<ByLu<false>>("det", kWide);
  catalog.Add<ByLu<true>>("inv", kWide);
}

}  // namespace tc::eigen
