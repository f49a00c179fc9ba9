// The gradients of inputs that tie.
#ifndef OPS_JUDGING_TIES_H_
#define OPS_JUDGING_TIES_H_

#include <optional>
#include <vector>

#include "ops/core/op.h"

namespace tc {

// Each element's interval lets a tied input have any part of a cotangent. This
// checks that the parts add up to the whole. Other ops pass.
std::optional<WrongElement> CheckTies(const Op& op, const Case& c,
                                      const Contract& contract,
                                      const std::vector<Tensor>& outputs);

}  // namespace tc

#endif  // OPS_JUDGING_TIES_H_
