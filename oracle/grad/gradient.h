// Differentiation, which rewrites an expression into another. So a gradient has
// a bound, and a gradient, like any other expression.
#ifndef ORACLE_GRAD_GRADIENT_H_
#define ORACLE_GRAD_GRADIENT_H_

#include <vector>

#include "oracle/expr/expr.h"

namespace tc {

// For each input, the gradient of the sum of outputs[i] * cotangents[i]. At a
// kink its interval holds every subgradient, and its own gradient is unjudged.
std::vector<Expr> Gradients(const std::vector<Expr>& outputs,
                            const std::vector<Expr>& cotangents,
                            const std::vector<Expr>& inputs);

// Marks a result as a gradient. That of an op of one step is judged even where
// a step of its own overflows. `reach` is that of kLateFactors.
Expr AsGradient(const Expr& gradient, bool of_one_step, double reach);

}  // namespace tc

#endif  // ORACLE_GRAD_GRADIENT_H_
