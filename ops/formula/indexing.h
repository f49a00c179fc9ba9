// Gathers and scatters by indices that may be computed. The indices are worked
// out as the expression is built. Where one may be another for a kernel, or is
// out of range, the results that it steers are unjudged.
#ifndef OPS_FORMULA_INDEXING_H_
#define OPS_FORMULA_INDEXING_H_

#include <optional>
#include <string>

#include "oracle/expr/expr.h"

namespace tc {

// Its exact values, but for the last bits of a float.
Tensor ValuesOf(const Expr& x);

// Not 0 where a kernel may have other values. Nothing if it can have none.
std::optional<Expr> DoubtOf(const Expr& integers);

// x, whose gradient is unjudged in each line along the axis that has a doubt.
Expr WithDoubtedLines(const Expr& x, const Expr& doubt, int axis);

Expr TakeSlices(const Expr& x, const Expr& indices, int axis);
Expr TakeElements(const Expr& x, const Expr& indices, int axis);

struct Putting {
  int axis;
  std::string reduce;
  bool includes_self;  // Whether x has a part in the places that are updated.
};
// The indices have one axis, and updates has a slice for each.
Expr PutSlices(const Expr& x, const Expr& indices, const Expr& updates,
               const Putting& how);
Expr PutElements(const Expr& x, const Expr& indices, const Expr& updates,
                 const Putting& how);

}  // namespace tc

#endif  // OPS_FORMULA_INDEXING_H_
