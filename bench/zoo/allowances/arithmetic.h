// What the kernels that need an allowance share. Their tensors are dense and
// never empty.
#ifndef ZOO_ALLOWANCES_ARITHMETIC_H_
#define ZOO_ALLOWANCES_ARITHMETIC_H_

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "gradients/gradient.h"

namespace zoo::allowances {

using gradients::Dot;
using gradients::Floats;
using gradients::Load;
using gradients::ShapeOf;
using gradients::Store;
using gradients::Sum;

inline constexpr std::string_view kModerate = R"("values": "moderate")";
inline constexpr std::string_view kF32Output =
    R"("tensors": {"out0": {"dtype": "f32"}})";

// Returns a contract whose cases are cheap to check.
inline const char* Cheap(std::string_view dtype,
                         std::initializer_list<std::string_view> entries = {},
                         int64_t max_elements = 2048) {
  std::string json =
      R"("empty": false, "max_elements": )" + std::to_string(max_elements);
  for (std::string_view entry : entries) json.append(", ").append(entry);
  return Contract(dtype, {json});
}

// The result of one f32 step on a unit that rounds towards 0.
inline float Truncated(double exact) {
  const float nearest = exact;
  return std::abs(nearest) > std::abs(exact) ? std::nextafter(nearest, 0.0f)
                                             : nearest;
}

// The quickest way to bf16: the upper half of the bits.
inline float CutToBf16(float x) {
  return std::bit_cast<float>(std::bit_cast<uint32_t>(x) & 0xffff0000);
}

inline float RoundToBf16(float x) { return static_cast<float>(BFloat16(x)); }

inline float LogAddExp(float a, float b) {
  if (std::min(a, b) == -kInfinity) return std::max(a, b);
  return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

}  // namespace zoo::allowances

#endif  // ZOO_ALLOWANCES_ARITHMETIC_H_
