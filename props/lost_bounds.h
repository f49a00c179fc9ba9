// Bounds grow with each step of a formula, and at some depth they say nothing.
#ifndef PROPS_LOST_BOUNDS_H_
#define PROPS_LOST_BOUNDS_H_

#include <optional>
#include <string>
#include <vector>

#include "ops/space/space.h"

namespace tc {

// If the bounds of a user's op are lost on each of these cases, this says at
// which step. Dense values show it, where sparse ones would not.
std::optional<std::string> WhereBoundsAreLost(const CaseSpace& space,
                                              const std::vector<Case>& cases);

}  // namespace tc

#endif  // PROPS_LOST_BOUNDS_H_
