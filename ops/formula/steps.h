// The steps that a reference is made of: the catalogue's ops, and a few more
// that no kernel is checked against. docs/case-files.md lists those.
#ifndef OPS_FORMULA_STEPS_H_
#define OPS_FORMULA_STEPS_H_

#include <string>
#include <vector>

#include "ops/core/op.h"
#include "tensor/formula.h"

namespace tc {

// The shapes of a step's results. Throws if its arguments do not fit.
std::vector<Shape> ShapesOfStep(const std::string& op,
                                const std::vector<Shape>& args,
                                const Attrs& attrs);

// Its op is never a user's.
std::vector<Expr> TakeStep(const FormulaStep& step,
                           const std::vector<Expr>& args);

// Its outputs.
std::vector<Expr> BuildFormula(const StoredFormula& formula,
                               const std::vector<Expr>& inputs);

}  // namespace tc

#endif  // OPS_FORMULA_STEPS_H_
