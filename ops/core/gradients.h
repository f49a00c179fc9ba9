// OP.vjp, made from the record of OP.
#ifndef OPS_CORE_GRADIENTS_H_
#define OPS_CORE_GRADIENTS_H_

#include <optional>
#include <vector>

#include "ops/core/op.h"

namespace tc {

bool IsDifferentiable(const Op& op);

// What a kernel multiplies by 0 and what it skips depends on its method, so a
// value that is not finite leaves all that it could reach unjudged.
Expr UnjudgedAtNonFinite(const Expr& gradient, const Inputs& in,
                         bool elementwise);

// primal must outlive the result.
Op GradientOf(const Op& primal);

// Sets the shapes of the inputs that follow from the others', as cotangents do.
// Throws if those do not fit together.
void FitCotangentShapes(const Op& op, Form& form);

}  // namespace tc

#endif  // OPS_CORE_GRADIENTS_H_
