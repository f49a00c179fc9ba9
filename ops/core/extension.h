// Ops that take another op's inputs, and more after them.
#ifndef OPS_CORE_EXTENSION_H_
#define OPS_CORE_EXTENSION_H_

#include <functional>
#include <vector>

#include "ops/core/op.h"

namespace tc {

// The part of a form of op that is base's.
Form BaseForm(const Op& op, const Op& base, Form form);

// base with more operands. axes gives theirs from base's form and signature,
// and shapes gives their shapes from its form. base must outlive the result,
// whose name and reference are still to be set.
Op Extended(
    const Op& base, const std::vector<Operand>& more,
    const std::function<std::vector<Axes>(const Form&, const Signature&)>& axes,
    const std::function<std::vector<Shape>(const Form&)>& shapes);

}  // namespace tc

#endif  // OPS_CORE_EXTENSION_H_
