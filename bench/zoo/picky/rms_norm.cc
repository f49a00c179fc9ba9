// An rms_norm of bf16 rows with an f32 scale, for three hidden sizes.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "kernels/common.h"
#include "picky/preconditions.h"

namespace zoo {
namespace {

// The elements that one warp of a thread block sums.
constexpr int64_t kWarpElements = 256;

constexpr const char* kRmsNormContract = R"({
  "dtypes": ["bf16"],
  "tensors": {"scale": {"dtype": "f32"}, "out0": {"dtype": "bf16"}},
  "rank": [2, 2],
  "attrs": {"epsilon": [1e-6, 1e-5]},
  "dims": {"n": {"in": [2048, 4096, 8192]}},
  "empty": false,
  "max_elements": 65536,
  "values": "moderate"
})";

void RequireRmsNormContract(const Call& call) {
  RequireSignature(call,
                   {.inputs = {{"x", kBf16, {0, 1}}, {"scale", kF32, {0}}},
                    .output = {"out0", kBf16, {0, 1}},
                    .max_elements = 65536});
  const auto x = call.In<BFloat16>(0);
  const int64_t n = x.shape[1];
  Require(n == 2048 || n == 4096 || n == 8192, "n", "be 2048, 4096 or 8192");
  RequireShape("scale", call.In<float>(1), {n});
  RequireShape("out0", call.Out<BFloat16>(), {x.shape[0], n});
  const double epsilon = call.Real("epsilon");
  Require(epsilon == 1e-6 || epsilon == 1e-5, "epsilon", "be 1e-6 or 1e-5");
  const auto moderate = [](float magnitude) {
    return magnitude == 0 || (magnitude >= 0x1p-32f && magnitude <= 0x1p32f);
  };
  RequireMagnitudes("x", x, "be moderate", moderate);
  RequireMagnitudes("scale", call.In<float>(1), "be moderate", moderate);
}

float WarpSumOfSquares(const BFloat16* x) {
  std::array<float, kLanes> lanes = {};
  for (int64_t i = 0; i < kWarpElements; i += kLanes) {
    for (int64_t j = 0; j < kLanes; ++j) {
      const float value = static_cast<float>(x[i + j]);
      lanes[j] += value * value;
    }
  }
  return SequentialSum<float, float>(lanes);
}

// Fault: the tree that adds the warps' sums spans at most 16 of them, and a row
// of 8192 has 32.
template <bool kBug, int64_t kWidth>
void NormalizeRow(const BFloat16* x, const float* scale, float epsilon,
                  BFloat16* out) {
  constexpr int64_t kWarps = kWidth / kWarpElements;
  constexpr int64_t kTreeWidth = kBug ? std::min<int64_t>(kWarps, 16) : kWarps;
  std::array<float, kWarps> sums;
  for (int64_t warp = 0; warp < kWarps; ++warp) {
    sums[warp] = WarpSumOfSquares(x + warp * kWarpElements);
  }
  for (int64_t half = kTreeWidth / 2; half > 0; half /= 2) {
    for (int64_t warp = 0; warp < half; ++warp) sums[warp] += sums[warp + half];
  }
  const float inverse_rms = 1 / std::sqrt(sums[0] / kWidth + epsilon);
  for (int64_t i = 0; i < kWidth; ++i) {
    out[i] = BFloat16(static_cast<float>(x[i]) * inverse_rms * scale[i]);
  }
}

template <bool kBug>
void FixedWidthRmsNorm(const Call& call) {
  RequireRmsNormContract(call);
  const auto x = call.In<BFloat16>(0);
  const float* scale = call.In<float>(1).data;
  BFloat16* out = call.Out<BFloat16>().data;
  const float epsilon = call.Real("epsilon");
  const int64_t n = x.shape[1];
  const auto normalize = n == 2048   ? NormalizeRow<kBug, 2048>
                         : n == 4096 ? NormalizeRow<kBug, 4096>
                                     : NormalizeRow<kBug, 8192>;
  for (int64_t row = 0; row < x.shape[0]; ++row) {
    normalize(x.data + row * n, scale, epsilon, out + row * n);
  }
}
ZOO_BUG(picky_rms_norm_lost_warps, FixedWidthRmsNorm, "rms_norm",
        kRmsNormContract);

}  // namespace
}  // namespace zoo
