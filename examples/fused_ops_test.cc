// Kernels of the ops in fused_ops.cc.
#include <tensorcheck/gtest.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "swiglu.h"

namespace {

TENSORCHECK_TEST(Fused, SwiGlu, "swiglu", {.dtypes = {tc::f32}}) {
  SwiGlu(call);
}

TENSORCHECK_TEST(Fused, SwiGluBackward, "swiglu.vjp", {.dtypes = {tc::f32}}) {
  SwiGluBackward(call);
}

TENSORCHECK_TEST(Fused, Rotary, "rotary",
                 {.dtypes = {tc::f32}, .empty = false}) {
  const auto x = call.Input<float>(0);
  const float* cos = call.Input<float>(1).data();
  const float* sin = call.Input<float>(2).data();
  const int64_t h = x.dim(-1) / 2;
  const int64_t positions = x.dim(-2);
  for (int64_t row = 0, rows = x.size() / (2 * h); row < rows; ++row) {
    const float* from = x.data() + row * 2 * h;
    float* to = call.Output<float>(0).data() + row * 2 * h;
    for (int64_t i = 0, at = row % positions * h; i < h; ++i, ++at) {
      to[i] = from[i] * cos[at] - from[h + i] * sin[at];
      to[h + i] = from[i] * sin[at] + from[h + i] * cos[at];
    }
  }
}

TENSORCHECK_TEST(Fused, MatmulBiasGelu, "matmul_bias_gelu",
                 {.dtypes = {tc::f32},
                  .rank = {2, 2},
                  .attrs = {{"transpose_a", {false}},
                            {"transpose_b", {true}}}}) {
  const auto a = call.Input<float>(0);
  const auto b = call.Input<float>(1);
  const float* bias = call.Input<float>(2).data();
  float* y = call.Output<float>(0).data();
  const int64_t depth = a.dim(1);
  for (int64_t i = 0; i < a.dim(0); ++i) {
    for (int64_t j = 0; j < b.dim(0); ++j) {
      // The bias may come first, since a sum's terms may come in any order.
      float sum = bias[j];
      for (int64_t k = 0; k < depth; ++k) {
        sum += a.data()[i * depth + k] * b.data()[j * depth + k];
      }
      *y++ = sum / 2 * (1 + std::erf(sum / std::numbers::sqrt2_v<float>));
    }
  }
}

float RoundToBf16(float x) {
  if (std::isnan(x)) return x;
  const auto bits = std::bit_cast<uint32_t>(x);
  return std::bit_cast<float>((bits + 0x7fff + (bits >> 16 & 1)) & 0xffff0000);
}

TENSORCHECK_TEST(Fused, RmsNorm, "rms_norm_bf16",
                 {.dtypes = {tc::f32}, .rank = {2, 2}}) {
  const auto x = call.Input<float>(0);
  const float* scale = call.Input<float>(1).data();
  float* y = call.Output<float>(0).data();
  const auto epsilon = static_cast<float>(call.Real("epsilon"));
  const int64_t n = x.dim(1);
  for (int64_t row = 0; row < x.dim(0); ++row) {
    const float* from = x.data() + row * n;
    float squares = 0;
    for (int64_t i = 0; i < n; ++i) squares += from[i] * from[i];
    const float inverse =
        1 / std::sqrt(squares / static_cast<float>(n) + epsilon);
    for (int64_t i = 0; i < n; ++i)
      *y++ = RoundToBf16(from[i] * inverse) * scale[i];
  }
}

}  // namespace
