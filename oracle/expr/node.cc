#include "oracle/expr/node.h"

#include <algorithm>
#include <cassert>
#include <cmath>

#include "base/errors.h"
#include "base/work_meter.h"
#include "oracle/expr/costs.h"

namespace tc {
namespace {

void MarkSums(Node& node) {
  const Fn fn = node.fn();
  const bool adds =
      (IsAddition(fn) && !node.is_integer) || node.reduces_by(Reduction::kSum);
  const bool passes =
      node.is<ViewNode>() || node.is<JoinNode>() || fn == Fn::kNegative;
  const bool has_sums = std::ranges::any_of(
      node.args, [](const auto& arg) { return arg->open_sum; });
  node.joins_sums = has_sums && (adds || fn == Fn::kScalable);
  node.open_sum =
      !node.sealed && (adds || node.is<DotsNode>() || (passes && has_sums));
}

bool IsWhole(const Node& node) {
  const auto* constant = node.if_is<ConstantNode>();
  return constant == nullptr ? node.is_integer
                             : constant->form == ConstantNode::Form::kNumber &&
                                   std::fmod(constant->number, 1) == 0;
}

bool IsInteger(const Node& node) {
  if (const auto* leaf = node.if_is<TensorNode>())
    return !Is(leaf->tensor->dtype(), kInexact);
  const auto* view = node.if_is<ViewNode>();
  const bool keeps_whole = node.is<MapNode>()
                               ? Has(node.fn(), FnTrait::kKeepsWhole)
                           : view != nullptr ? std::fmod(view->fill, 1) == 0
                                             : node.is<JoinNode>();
  return keeps_whole && std::ranges::any_of(node.args, &Node::is_integer) &&
         std::ranges::all_of(node.args,
                             [](const auto& arg) { return IsWhole(*arg); });
}

Cutting CuttingOf(const Node& node) {
  const Fn fn = node.fn();
  if (fn == Fn::kScalable || fn == Fn::kScaledFactor || fn == Fn::kCutWeight)
    return Cutting::kDone;
  if (Has(fn, FnTrait::kInverts)) {
    return fn == Fn::kReciprocal ? CuttingOfInverse(*node.args[0])
                                 : Cutting::kDivisor;
  }
  const bool passes =
      node.is<ViewNode>() ||
      (node.is<MapNode>() && (fn == Fn::kIdentity || fn == Fn::kEither ||
                              fn == Fn::kNegative || fn == Fn::kUnjudgedWhere));
  return passes ? node.args[0]->cutting : Cutting::kOnce;
}

bool TakesComputedFactor(const Node& node) {
  const Fn fn = node.fn();
  return fn == Fn::kDivide || fn == Fn::kDivideByCount ||
         ((node.is<DotsNode>() || fn == Fn::kMultiply || fn == Fn::kSquare) &&
          std::ranges::any_of(node.args, &Node::rounds));
}

int64_t TableEntries(const Node& node) {
  int64_t entries = std::ssize(node.args);
  if (const auto* view = node.if_is<ViewNode>()) {
    for (const ViewAxis& axis : view->axes) entries += std::ssize(axis.offsets);
  }
  if (const auto* reduce = node.if_is<ReduceNode>())
    entries += std::ssize(reduce->cuts);
  return entries;
}

}  // namespace

Expr Finish(Node node, Shape shape) {
  assert(node.size == ElementCount(shape));
  Spend(kNodeCost);
  Spend(TableCost(TableEntries(node)));
  for (const auto& arg : node.args) {
    node.rounds |= arg->rounds;
    node.has_computed_factors |= arg->has_computed_factors;
    node.has_running_mean |= arg->has_running_mean;
    node.only_moves &= arg->only_moves;
    node.elementwise &= arg->elementwise;
    node.input_dtypes |= arg->input_dtypes;
    node.inputs |= arg->inputs;
    node.depth = std::max(node.depth, arg->depth + 1);
    node.stages = std::max(node.stages, arg->stages);
    node.longest_line = std::max(node.longest_line, arg->longest_line);
  }
  constexpr int kStageDepth = 200;
  constexpr int kMostStages = 150;
  auto* map = std::get_if<MapNode>(&node.kind);
  if (map != nullptr && map->kept && node.depth > kStageDepth &&
      node.stages < kMostStages) {
    map->staged = true;
    node.depth = 0;
    ++node.stages;
  }
  // Evaluating it takes a few kilobytes of stack for each level.
  constexpr int kMostDepth = 2000;
  if (node.depth > kMostDepth) {
    Fail("it is past the limit of ", kMostDepth,
         " steps in a row; limit the dim that it loops over");
  }
  node.is_integer = IsInteger(node);
  node.is_of_places = (node.input_dtypes.kinds() & kInexact) == 0;
  node.cutting = CuttingOf(node);
  node.has_computed_factors |= !node.is_integer && TakesComputedFactor(node);
  node.has_running_mean |= node.reduces_by(Reduction::kRunningSum);
  MarkSums(node);
  return {std::make_shared<const Node>(std::move(node)), std::move(shape)};
}

}  // namespace tc
