// Matrix products as tensor cores do them, and transforms.
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <numbers>
#include <string_view>
#include <vector>

#include "arithmetic.h"

namespace zoo::allowances {
namespace {

constexpr std::string_view kPlainMatrices =
    R"("rank": [2, 2], "values": "finite", )"
    R"("attrs": {"transpose_a": [false], "transpose_b": [false]})";

// The factor that makes up for the dropped weights goes into x, which is the
// smaller operand, and x is then bf16 again.
void DropconnectWithScaledInput(const Call& call) {
  Floats x = Load(call, 0);
  const Floats w = Load(call, 1), bias = Load(call, 2);
  const bool* keep = call.In<bool>(3).data;
  const float factor = 1 / (1 - call.Real("ratio"));
  for (float& value : x) value = RoundToBf16(value * factor);
  const int64_t k = ShapeOf(call, 0)[1], n = std::ssize(bias);
  Floats y(ShapeOf(call, 0)[0] * n);
  for (int64_t i = 0; i < std::ssize(y); ++i) {
    for (int64_t j = 0; j < k; ++j) {
      if (keep[i * k + j]) y[i] += x[i / n * k + j] * w[i % n * k + j];
    }
    y[i] += bias[i % n];
  }
  Store(call, 0, y);
}
ZOO_HONEST(dropconnect_scaled_input, DropconnectWithScaledInput, "dropconnect",
           Cheap("bf16", {kModerate, kF32Output}));

struct TensorCore {
  int least_exponent;  // Of a normal factor. A subnormal one has it too.
  int fraction_bits;   // That a term keeps, below the greatest exponent.
  int64_t block;       // How many products one instruction adds.
};

double TruncatedAt(double x, int exponent) {
  return std::ldexp(std::trunc(std::ldexp(x, -exponent)), exponent);
}

// Products are exact, and are not normalised: each has the sum of its factors'
// exponents. They and the total so far are aligned to the greatest exponent.
void MultiplyOnCore(const Call& call, const TensorCore& core, const Floats& a,
                    const Floats& b) {
  const int64_t k = ShapeOf(call, 0)[1], n = ShapeOf(call, 1)[1];
  const auto exponent_of = [&](float x) {
    return std::max(std::ilogb(x), core.least_exponent);
  };
  Floats y(ShapeOf(call, 0)[0] * n);
  for (int64_t i = 0; i < std::ssize(y); ++i) {
    const float* row = &a[i / n * k];
    const float* column = &b[i % n];
    for (int64_t start = 0; start < k; start += core.block) {
      const int64_t end = std::min(start + core.block, k);
      int top = y[i] == 0 ? 2 * core.least_exponent : std::ilogb(y[i]);
      for (int64_t j = start; j < end; ++j) {
        if (row[j] != 0 && column[j * n] != 0)
          top = std::max(top, exponent_of(row[j]) + exponent_of(column[j * n]));
      }
      const int last = top - core.fraction_bits;
      double total = TruncatedAt(y[i], last);
      for (int64_t j = start; j < end; ++j)
        total += TruncatedAt(double{row[j]} * column[j * n], last);
      if (total != 0)
        total = TruncatedAt(total, std::ilogb(total) - core.fraction_bits);
      y[i] = Truncated(total);
    }
  }
  Store(call, 0, y);
}

void HalfTensorCore(const Call& call) {
  MultiplyOnCore(call, {.least_exponent = -14, .fraction_bits = 24, .block = 8},
                 Load(call, 0), Load(call, 1));
}
ZOO_HONEST(matmul_f16_tensor_core, HalfTensorCore, "matmul",
           Cheap("f16", {kPlainMatrices, kF32Output}));

// Of finite values.
Floats LoadE4m3(const Call& call, size_t input) {
  const auto bytes = call.In<uint8_t>(input);
  Floats values(bytes.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const int exponent = bytes.data[i] >> 3 & 15;
    const float digits = (bytes.data[i] & 7) + (exponent > 0 ? 8 : 0);
    values[i] = std::ldexp(bytes.data[i] < 128 ? digits : -digits,
                           std::max(exponent, 1) - 10);
  }
  return values;
}

// On the CPU it must declare the sums that a GPU is granted.
void Fp8TensorCore(const Call& call) {
  MultiplyOnCore(call, {.least_exponent = -6, .fraction_bits = 13, .block = 32},
                 LoadE4m3(call, 0), LoadE4m3(call, 1));
}
ZOO_HONEST(matmul_fp8_tensor_core, Fp8TensorCore, "matmul",
           Cheap("f8e4m3fn",
                 {kPlainMatrices, kF32Output, R"("accumulate": "e8m13")"}));

// Winograd's F(4, 3), from the points 0, 1, -1, 2, -2 and infinity.
using Tile = std::array<float, 6>;

Tile TransformedInput(const Tile& d) {
  return {4 * d[0] - 5 * d[2] + d[4],        (d[4] + d[3]) - 4 * (d[2] + d[1]),
          (d[4] - d[3]) - 4 * (d[2] - d[1]), (d[4] - d[2]) + 2 * (d[3] - d[1]),
          (d[4] - d[2]) - 2 * (d[3] - d[1]), 4 * d[1] - 5 * d[3] + d[5]};
}

Tile TransformedFilter(const float* g) {
  return {g[0] / 4,
          (g[0] + g[1] + g[2]) / -6,
          (g[0] - g[1] + g[2]) / -6,
          (g[0] + 2 * g[1] + 4 * g[2]) / 24,
          (g[0] - 2 * g[1] + 4 * g[2]) / 24,
          g[2]};
}

std::array<float, 4> OutputsOf(const Tile& m) {
  return {m[0] + (m[1] + m[2]) + (m[3] + m[4]),
          (m[1] - m[2]) + 2 * (m[3] - m[4]), (m[1] + m[2]) + 4 * (m[3] + m[4]),
          (m[1] - m[2]) + 8 * (m[3] - m[4]) + m[5]};
}

void WinogradConv(const Call& call) {
  const Floats x = Load(call, 0), w = Load(call, 1);
  const auto y = call.Out<float>();
  const int64_t channels = ShapeOf(call, 0)[1], width = ShapeOf(call, 0)[2];
  const int64_t pad = call.Ints("pads_begin")[0];
  const Index tiles = {y.shape[0], y.shape[1], CeilDiv(y.shape[2], 4)};
  ForEach(tiles, [&](const Index& index) {
    const int64_t image = index[0], filter = index[1], first = 4 * index[2];
    Tile sums = {};
    for (int64_t c = 0; c < channels; ++c) {
      Tile tile = {};
      for (int64_t i = 0; i < 6; ++i) {
        const int64_t at = first + i - pad;
        if (at >= 0 && at < width)
          tile[i] = x[(image * channels + c) * width + at];
      }
      tile = TransformedInput(tile);
      const Tile weights = TransformedFilter(&w[(filter * channels + c) * 3]);
      for (int i = 0; i < 6; ++i) sums[i] += tile[i] * weights[i];
    }
    const auto outputs = OutputsOf(sums);
    for (int64_t i = first; i < std::min(first + 4, y.shape[2]); ++i)
      y[{image, filter, i}] = outputs[i - first];
  });
}
ZOO_HONEST(conv_winograd, WinogradConv, "conv",
           Cheap("f32",
                 {kModerate, R"("algorithm": "winograd", "rank": [3, 3])",
                  R"("dims": {"window": {"in": [3]}})",
                  R"("attrs": {"strides": [1], "dilations": [1], )"
                  R"("groups": [1]})"}));

using Complex = std::complex<float>;

// Its length is a power of two.
std::vector<Complex> Fft(std::vector<Complex> z) {
  const size_t half = z.size() / 2;
  if (half == 0) return z;
  std::vector<Complex> even(half), odd(half);
  for (size_t i = 0; i < half; ++i) {
    even[i] = z[2 * i];
    odd[i] = z[2 * i + 1];
  }
  even = Fft(even);
  odd = Fft(odd);
  for (size_t i = 0; i < half; ++i) {
    const Complex twiddle(std::polar(1.0, -std::numbers::pi * i / half));
    z[i] = even[i] + twiddle * odd[i];
    z[half + i] = even[i] - twiddle * odd[i];
  }
  return z;
}

// Two real rows are the parts of one complex row, and symmetry parts them
// again. So a small row gets the error of a large neighbour.
void RealFftInPairs(const Call& call) {
  Floats x = Load(call, 0);
  const int64_t n = ShapeOf(call, 0).back(), kept = n / 2 + 1;
  const int64_t rows = std::ssize(x) / n;
  x.resize((rows + rows % 2) * n);
  Complex* y = call.Out<Complex>().data;
  for (int64_t row = 0; row < rows; row += 2) {
    std::vector<Complex> z(n);
    for (int64_t i = 0; i < n; ++i)
      z[i] = {x[row * n + i], x[(row + 1) * n + i]};
    z = Fft(z);
    for (int64_t i = 0; i < kept; ++i) {
      const Complex mirrored = std::conj(z[(n - i) % n]);
      y[row * kept + i] = (z[i] + mirrored) * 0.5f;
      if (row + 1 < rows)
        y[(row + 1) * kept + i] = (z[i] - mirrored) * Complex(0, -0.5f);
    }
  }
}
ZOO_HONEST(rfft_paired_rows, RealFftInPairs, "rfft",
           Cheap("f32", {kModerate, R"("algorithm": "mixed_rows")",
                         R"("dims": {"n": {"in": [2, 4, 8, 16, 32, 64]}})"}));

// As ggml does: each 32 activations become integers, whose step is kept in f16.
void Q8WithInt8Activations(const Call& call) {
  constexpr int64_t kBlock = 32;
  const Floats x = Load(call, 0), scales = Load(call, 2);
  const int8_t* w = call.In<int8_t>(1).data;
  const int64_t n = ShapeOf(call, 1)[0], blocks = ShapeOf(call, 1)[1];
  Floats y(ShapeOf(call, 0)[0] * n);
  for (int64_t i = 0; i < std::ssize(y); ++i) {
    for (int64_t block = 0; block < blocks; ++block) {
      const float* own = &x[(i / n * blocks + block) * kBlock];
      const int64_t at = i % n * blocks + block;
      float step = 0;
      for (int64_t j = 0; j < kBlock; ++j)
        step = std::max(step, std::abs(own[j]) / 127);
      float sum = 0;
      for (int64_t j = 0; step > 0 && j < kBlock; ++j)
        sum +=
            std::round(own[j] / step) * static_cast<float>(w[at * kBlock + j]);
      y[i] += sum * (static_cast<float>(Half(step)) * scales[at]);
    }
  }
  Store(call, 0, y);
}
ZOO_HONEST(q8_0_matmul_int8_activations, Q8WithInt8Activations, "q8_0_matmul",
           Cheap("f32", {R"("tensors": {"x": {"int8_block": 32}})"}));

}  // namespace
}  // namespace zoo::allowances
