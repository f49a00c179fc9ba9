// A branch-free exp for |x| <= 80, where 2^n is a normal f32 and so can be
// built from its bits.
#include <bit>
#include <cstdint>
#include <numbers>
#include <numeric>

#include "kernels/common.h"
#include "picky/preconditions.h"

namespace zoo {
namespace {

constexpr const char* kExpContract = R"({
  "dtypes": ["f32"],
  "tensors": {"x": {"range": [-80, 80]}},
  "max_elements": 1048576
})";

void RequireExpContract(const Call& call) {
  Require(call.input_count() == 1, "the call", "have one input");
  const auto x = call.In<float>(0);
  Require(x.rank() <= 8, "the rank", "be at most 8");
  Index row_major(x.rank());
  std::iota(row_major.begin(), row_major.end(), 0);
  RequireSignature(call, {.inputs = {{"x", kF32, row_major}},
                          .output = {"out0", kF32, row_major},
                          .may_be_empty = true});
  RequireShape("out0", call.Out<float>(),
               Index(x.shape.begin(), x.shape.end()));
  RequireMagnitudes("x", x, "lie in [-80, 80]",
                    [](float magnitude) { return magnitude <= 80; });
}

// Fault: n ln(2) is subtracted as one f32 product, whose rounding error grows
// with |x| to dozens of ulps of the result.
template <bool kBug>
float RangeLimitedExp(float x) {
  // Adding this leaves no fraction bits, which rounds to an integer.
  constexpr float kRounder = 0x1.8p23f;
  // The high part is short enough for its product with n to be exact.
  constexpr float kLn2High = 0x1.62ep-1f;
  constexpr float kLn2Low = std::numbers::ln2 - kLn2High;
  const float n = (x * std::numbers::log2e_v<float> + kRounder) - kRounder;
  const float r = kBug ? x - n * std::numbers::ln2_v<float>
                       : (x - n * kLn2High) - n * kLn2Low;
  float series = 1.0f / 5040;
  for (float coefficient :
       {1.0f / 720, 1.0f / 120, 1.0f / 24, 1.0f / 6, 0.5f, 1.0f, 1.0f}) {
    series = series * r + coefficient;
  }
  return series * std::bit_cast<float>((static_cast<int32_t>(n) + 127) << 23);
}

template <bool kBug>
void FastExp(const Call& call) {
  RequireExpContract(call);
  const auto x = call.In<float>(0);
  float* out = call.Out<float>().data;
  for (int64_t i = 0, count = x.size(); i < count; ++i) {
    out[i] = RangeLimitedExp<kBug>(x.data[i]);
  }
}
ZOO_BUG(picky_exp_short_ln2, FastExp, "exp", kExpContract);

}  // namespace
}  // namespace zoo
