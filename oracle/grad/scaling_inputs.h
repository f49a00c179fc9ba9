// Which inputs a formula only multiplies by.
#ifndef ORACLE_GRAD_SCALING_INPUTS_H_
#define ORACLE_GRAD_SCALING_INPUTS_H_

#include <cstdint>
#include <vector>

#include "oracle/expr/expr.h"

namespace tc {

// A bit for each input that the results are linear in, as a norm is in its
// scale. There are none if the results are linear in every input, since those
// then meet no computed factor.
uint32_t ScalingInputs(const std::vector<Expr>& results);

}  // namespace tc

#endif  // ORACLE_GRAD_SCALING_INPUTS_H_
