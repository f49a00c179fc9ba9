// How a tensor core adds up products, after MMA-Sim (arXiv:2511.10909). The
// products are exact. They and the running sum are aligned to the greatest
// exponent among them and truncated, and the total is truncated again.
#ifndef TENSORCHECK_TESTS_CUDA_TENSOR_CORE_H_
#define TENSORCHECK_TESTS_CUDA_TENSOR_CORE_H_

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace emulator {

struct TensorCore {
  // Returns sum + a . b, for `depth` terms.
  float Add(float sum, const float* a, const float* b) const {
    constexpr int kNone = -1000;
    double plain = sum;
    int top = sum == 0 ? kNone : ExponentOf(sum, -126);
    for (int i = 0; i < depth; ++i) {
      const double product = static_cast<double>(a[i]) * b[i];
      if (product == 0) continue;
      plain += product;
      // A product is not normalised, even if a factor is subnormal.
      top = std::max(top, ExponentOf(a[i], least_exponent_of_a) +
                              ExponentOf(b[i], least_exponent_of_b));
    }
    if (top == kNone || !std::isfinite(plain)) return static_cast<float>(plain);
    const double scale = std::ldexp(1.0, fraction_bits - top);
    auto total = static_cast<int64_t>(sum * scale);
    for (int i = 0; i < depth; ++i)
      total += static_cast<int64_t>(a[i] * scale * b[i]);
    return Truncated(static_cast<double>(total) / scale);
  }

  static int ExponentOf(float x, int least) {
    return std::max((std::bit_cast<int32_t>(x) >> 23 & 0xff) - 127, least);
  }

  float Truncated(double x) const {
    if (x == 0 || std::abs(x) >= 0x1p128) return static_cast<float>(x);
    const double unit = std::ldexp(
        1.0, std::max(std::ilogb(x), -126) - std::min(fraction_bits, 23));
    return static_cast<float>(std::trunc(x / unit) * unit);
  }

  int depth;
  int least_exponent_of_a;
  int least_exponent_of_b;
  int fraction_bits = 25;  // As on Hopper, for all but fp8.
};

inline constexpr TensorCore kF16Core = {16, -14, -14};
inline constexpr TensorCore kBf16Core = {16, -126, -126};
inline constexpr TensorCore kTf32Core = {8, -126, -126};

// The core reads only these bits of an f32.
inline float CutToTf32(float x) {
  return std::bit_cast<float>(std::bit_cast<uint32_t>(x) & ~0x1fffu);
}

// To nearest, with ties away from zero.
inline float RoundedToTf32(float x) {
  if (std::isnan(x)) return NAN;
  return CutToTf32(std::bit_cast<float>(std::bit_cast<uint32_t>(x) + 0x1000));
}

}  // namespace emulator

#endif  // TENSORCHECK_TESTS_CUDA_TENSOR_CORE_H_
