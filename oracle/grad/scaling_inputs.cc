#include "oracle/grad/scaling_inputs.h"

#include <span>
#include <unordered_set>

#include "oracle/expr/node.h"

namespace tc {
namespace {

using Arguments = std::span<const std::shared_ptr<const Node>>;

// The arguments that are in neither only choose, or describe an error.
struct Dependence {
  Arguments linear = {};
  Arguments curved = {};
};

Dependence DependenceOf(const Node& node) {
  const Arguments args(node.args);
  if (const auto* reduce = node.if_is<ReduceNode>())
    return IsSum(reduce->line.reduction) ? Dependence{args}
                                         : Dependence{{}, args};
  if (const auto* scan = node.if_is<ScanNode>())
    return IsSum(scan->line.reduction) ? Dependence{args}
                                       : Dependence{{}, args};
  if (node.is<TransformNode>()) return {{}, args};
  switch (const Fn fn = node.fn()) {
    using enum Fn;
    case kAdd:
    case kSubtract:
    case kMultiply:
    case kNegative:
    case kIdentity:
    case kEither:
      return {args};
    case kSelect:
      return {args.subspan(1)};
    case kDivide:
    case kDivideByCount:
    case kShare:
      return {args.first(1), args.subspan(1)};
    default:
      return IsAnnotation(fn) ? Dependence{args.first(1)}
                              : Dependence{{}, args};
  }
}

}  // namespace

uint32_t ScalingInputs(const std::vector<Expr>& results) {
  uint32_t linear = 0;
  uint32_t curved = 0;
  std::vector<const Node*> left;
  left.reserve(results.size());
  for (const Expr& y : results) left.push_back(y.node().get());
  std::unordered_set<const Node*> seen;
  while (!left.empty()) {
    const Node& node = *left.back();
    left.pop_back();
    if ((node.inputs & ~curved) == 0 || !seen.insert(&node).second) continue;
    if (node.is<TensorNode>()) linear |= node.inputs;
    const Dependence dependence = DependenceOf(node);
    for (const auto& arg : dependence.curved) curved |= arg->inputs;
    for (const auto& arg : dependence.linear) left.push_back(arg.get());
  }
  return curved == 0 ? 0 : linear & ~curved;
}

}  // namespace tc
