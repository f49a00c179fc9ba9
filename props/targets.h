// The uniform relative errors that checks are meant to catch.
#ifndef PROPS_TARGETS_H_
#define PROPS_TARGETS_H_

#include <optional>
#include <vector>

#include "ops/core/op.h"

namespace tc {

// An f32 output beside a 16-bit result, as attention's log-sum-exp is, comes
// from the same factors, which a kernel may cut to 16 bits.
DType DTypeOfTarget(const std::vector<Tensor>& outputs, size_t output);

// For an output of that dtype. None for a dtype that has no target.
std::optional<double> TargetOf(const Op& op, DType output);

// Whether the audit fails an op that misses its target, or only says so.
bool MustMeetTarget(const Op& op);

}  // namespace tc

#endif  // PROPS_TARGETS_H_
