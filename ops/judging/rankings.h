// Indices that order computed values have many right answers.
#ifndef OPS_JUDGING_RANKINGS_H_
#define OPS_JUDGING_RANKINGS_H_

#include "oracle/expr/expr.h"

namespace tc {

// The reference, but with the kernel's own index wherever that is a right one.
// Any other reference is left as it is.
Expr WithRightAnswers(const Expr& reference, const Tensor& output);

}  // namespace tc

#endif  // OPS_JUDGING_RANKINGS_H_
