// Right kernels that really compute in a contract's arithmetic.
#ifndef ORACLE_SIMULATE_H_
#define ORACLE_SIMULATE_H_

#include <tensorcheck/contract.h>
#include <optional>

#include "oracle/expr/expr.h"

namespace tc {

struct Simulation {
  bool adds_pairwise;  // Or else one term after the other.
  bool truncates;      // Or else it rounds to nearest.
};

// Changes the right result into that of a kernel that takes the reference's
// steps, each in `accumulate`, with each computed factor in `multiply`. Nothing
// for a reference of one step, of other numbers than floats up to f32, or whose
// bound is not of its steps.
std::optional<Tensor> Simulate(const Expr& reference, const Contract& contract,
                               Tensor result, Simulation how);

}  // namespace tc

#endif  // ORACLE_SIMULATE_H_
