#include "oracle/expr/node.h"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <span>

#include "base/errors.h"
#include "base/work_meter.h"
#include "oracle/expr/costs.h"

namespace tc {
namespace {

void MarkSums(Node& node) {
  const Fn fn = node.fn();
  const bool adds =
      (IsAddition(fn) && !node.is_whole()) || node.reduces_by(Reduction::kSum);
  const bool passes = node.is<ViewNode>() || node.is<JoinNode>() ||
                      fn == Fn::kNegative || fn == Fn::kRoundedTo;
  const bool has_sums = std::ranges::any_of(node.args, &Node::open_sum);
  node.joins_sums = has_sums && (adds || fn == Fn::kScalable);
  node.open_sum =
      !node.sealed && (adds || node.is<DotsNode>() || (passes && has_sums));
  // A difference such as x less its mean is none: scaling its terms is
  // unstable.
  node.is_long_sum =
      node.open_sum && (node.is<ReduceNode>() || node.is<DotsNode>() ||
                        std::ranges::any_of(node.args, &Node::is_long_sum));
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

// The arguments whose values it is made of.
std::span<const std::shared_ptr<const Node>> ValueArgs(const Node& node) {
  const std::span args(node.args);
  if (node.fn() == Fn::kSelect) return args.subspan(1);
  return IsAnnotation(node.fn()) ? args.first(1) : args;
}

// Whether its values are among those of its arguments' dtypes.
bool StaysInRange(const Node& node) {
  if (const auto* reduce = node.if_is<ReduceNode>())
    return IsExtreme(reduce->line.reduction);
  if (const auto* scan = node.if_is<ScanNode>())
    return IsExtreme(scan->line.reduction);
  const Fn fn = node.fn();
  if (node.is<MapNode>()) {
    return (IsExact(fn) || IsAnnotation(fn)) && fn != Fn::kNegative &&
           fn != Fn::kLeftShift;
  }
  return !node.is<DotsNode>();
}

bool KeepsWhole(const Node& node) {
  if (const auto* view = node.if_is<ViewNode>())
    return std::fmod(view->fill, 1) == 0;
  if (!node.is<MapNode>()) return !node.is<TransformNode>();
  return Has(node.fn(), FnTrait::kKeepsWhole | FnTrait::kAnnotation);
}

// A number has no say in it, unless it has a fraction.
DType DTypeOf(const Node& node) {
  if (const auto* leaf = node.if_is<TensorNode>()) return leaf->tensor->dtype();
  const auto* map = node.if_is<MapNode>();
  if (map != nullptr && map->dtype) return *map->dtype;
  const Fn fn = node.fn();
  if (Has(fn, FnTrait::kCompares | FnTrait::kClassifies))
    return Has(fn, FnTrait::kOpenAtTies) ? f32 : boolean;
  std::optional<DType> common;
  bool is_whole = true;
  for (const auto& arg : ValueArgs(node)) {
    if (arg->is<ConstantNode>()) {
      const double number = arg->as<ConstantNode>().number;
      is_whole &= number == std::trunc(number) && std::isfinite(number);
    } else {
      common = common ? Promoted(*common, arg->dtype) : arg->dtype;
    }
  }
  if (!common || Is(*common, kInexact)) return common.value_or(f32);
  if (!is_whole || !KeepsWhole(node)) return f32;
  if (StaysInRange(node)) return *common;
  return common == boolean && node.is<MapNode>() ? f32 : i64;
}

bool HoldsIntegers(const Node& node) {
  return Is(node.dtype, kIntegers) &&
         (Has(node.fn(), FnTrait::kOfBits) ||
          (node.is<MapNode>() && node.as<MapNode>().ranking) ||
          std::ranges::any_of(node.args, &Node::holds_integers));
}

int ViewsInARow(const Node& node) {
  const auto* map = node.if_is<MapNode>();
  const bool is_view = node.is<ViewNode>();
  if (map != nullptr ? map->kept : !is_view && !node.is<JoinNode>()) return 0;
  int most = 0;
  for (const auto& arg : node.args) most = std::max(most, arg->views_in_a_row);
  return most + static_cast<int>(is_view && node.args[0]->is<MapNode>());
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
    node.has_held_constant |= arg->has_held_constant;
    node.has_f16_steps |= arg->has_f16_steps;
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
  node.dtype = DTypeOf(node);
  node.is_integer = IsInteger(node);
  node.holds_integers = HoldsIntegers(node);
  node.views_in_a_row = ViewsInARow(node);
  if (const auto* constant = node.if_is<ConstantNode>())
    node.has_held_constant = constant->held && constant->number != 0;
  node.is_of_places = (node.input_dtypes.kinds() & kInexact) == 0;
  node.cutting = CuttingOf(node);
  node.has_computed_factors |= !node.is_whole() && TakesComputedFactor(node);
  node.has_running_mean |= node.reduces_by(Reduction::kRunningSum);
  MarkSums(node);
  return {std::make_shared<const Node>(std::move(node)), std::move(shape)};
}

}  // namespace tc
