// Putting computed values in order.
#ifndef OPS_FORMULA_RANKING_H_
#define OPS_FORMULA_RANKING_H_

#include <cstdint>

#include "oracle/expr/expr.h"

namespace tc {

struct Ordering {
  int axis;
  int64_t count;  // Of the values that are wanted.
  bool descending;
  bool stable;  // Of equal values that have no error, the first comes first.
};

// An index is unjudged where its value may tie with another. As an output it is
// judged there too, by its Ranking.
ValuesAndIndices InOrder(const Expr& x, const Ordering& how);

}  // namespace tc

#endif  // OPS_FORMULA_RANKING_H_
