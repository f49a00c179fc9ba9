// The order that shrinking goes down.
#ifndef SHRINK_COMPLEXITY_H_
#define SHRINK_COMPLEXITY_H_

#include <compare>
#include <cstdint>

#include "ops/core/op.h"

namespace tc {

// Each field counts only where those before it are equal.
struct Complexity {
  int64_t input_elements = 0;
  int64_t volume = 0;  // Of inputs and outputs, so that [0, 9] is above [0, 1].
  int64_t long_axes = 0;
  int64_t axes = 0;
  int64_t layouts = 0;
  int64_t attributes = 0;
  int64_t values = 0;
  int64_t positions = 0;  // Of the values that are not 0.

  auto operator<=>(const Complexity&) const = default;
};

Complexity ComplexityOf(const Op& op, const Case& c);

// 0 for 0, then rising with the digits and the size of the exponent.
int64_t ValueCost(Scalar value);

}  // namespace tc

#endif  // SHRINK_COMPLEXITY_H_
