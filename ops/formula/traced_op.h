// An op whose formula comes from tracing a function, anew for each shape.
#ifndef OPS_FORMULA_TRACED_OP_H_
#define OPS_FORMULA_TRACED_OP_H_

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "ops/core/definition.h"
#include "tensor/formula.h"

namespace tc {

struct Trace {
  StoredFormula formula;
  Ints index_limits;  // For each input: what its indices must be below, or 0.
};

// It gets the values of those inputs that the function reads, and else null. It
// throws if the function refuses the form.
using Tracer =
    std::function<Trace(const Form&, const std::vector<const Tensor*>&)>;

// python/tensorcheck/_tracing/signature.py writes the description.
OpDefinition TracedDefinition(const Json& description,
                              std::vector<Tensor> examples, Tracer tracer);

}  // namespace tc

#endif  // OPS_FORMULA_TRACED_OP_H_
