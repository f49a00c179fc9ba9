// What the losses share.
#ifndef OPS_NN_LOSSES_H_
#define OPS_NN_LOSSES_H_

#include "ops/common/layers.h"

namespace tc {

// softplus(logits) - x * logits.
Expr BernoulliLoss(const Expr& x, const Expr& logits);

// An op of one output, which `reduction` applies to.
Op Loss(const char* name, const Entries& inputs, const char* dims,
        std::vector<AttrSpec> attrs, const Formula& formula,
        const std::function<int64_t(const Inputs&, const Attrs&)>& count = {},
        unsigned judged = 0);

}  // namespace tc

#endif  // OPS_NN_LOSSES_H_
