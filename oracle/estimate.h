// What it would cost to evaluate an expression, without evaluating it.
#ifndef ORACLE_ESTIMATE_H_
#define ORACLE_ESTIMATE_H_

#include <vector>

#include "base/work_meter.h"
#include "oracle/expr/costs.h"
#include "oracle/expr/node.h"

namespace tc {

// Every element, roughly, in the tier that first judges an output of that
// dtype.
double StepsOfFastTier(const Expr& reference, DType dtype);

// After three products, as in attention's gradient, a sample needs nearly all
// the work, and would do it a row at a time.
bool GainsFromSampling(const std::vector<Expr>& references);

// These tell the active meter, if there is one, and so may throw.
void ExpectEveryElement(const Node& root, const Precision& precision);
void ExpectOneElement(const Node& root, const Precision& precision);
// Every element, in the tier that first judges an output of that dtype.
void ExpectFastTier(const Expr& reference, DType dtype);
// A table of indices that is about to be made for Gather or Take.
void ExpectTable(int64_t entries);

}  // namespace tc

#endif  // ORACLE_ESTIMATE_H_
