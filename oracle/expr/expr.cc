// Leaves and elementwise nodes.
#include "oracle/expr/expr.h"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <span>

#include "base/errors.h"
#include "base/work_meter.h"
#include "oracle/expr/allowances.h"
#include "oracle/expr/costs.h"
#include "oracle/expr/node.h"
#include "tensor/elements.h"
#include "tensor/text.h"

namespace tc {
namespace {

using Nodes = std::vector<std::shared_ptr<const Node>>;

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

bool HasFill(const ViewNode& view) {
  return std::ranges::any_of(view.axes, [](const ViewAxis& axis) {
    return std::ranges::count(axis.offsets, kOutsideOffset) > 0;
  });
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

// A difference such as x less its mean is none: scaling its terms is unstable.
bool IsLongSum(const Node& node) {
  if (!node.open_sum) return false;
  return node.is<ReduceNode>() || node.is<DotsNode>() ||
         std::ranges::any_of(node.args,
                             [](const auto& arg) { return IsLongSum(*arg); });
}

// A node is its own one factor unless it is a product, a quotient or a gated
// activation, perhaps negated or seen through a view.
Nodes FactorsOf(const std::shared_ptr<const Node>& node) {
  const bool is_map = node->is<MapNode>();
  const auto* view = node->if_is<ViewNode>();
  if (node->sealed || node->is_integer ||
      (view != nullptr ? HasFill(*view) : !is_map))
    return {node};
  const Fn fn = node->fn();
  if (fn == Fn::kMultiply) return node->args;
  if (IsGated(fn))
    return {node->args[0], GateOf(fn, Flat(node->args[0])).node()};
  const bool divides = fn == Fn::kDivide || fn == Fn::kDivideByCount;
  if (is_map && !divides && fn != Fn::kNegative) return {node};
  Nodes factors = FactorsOf(node->args[0]);
  if (divides) {
    factors.push_back(Map(Fn::kReciprocal, {Flat(node->args[1])}).node());
  } else if (factors.size() == 1) {
    return {node};
  } else if (is_map) {
    factors.push_back(Constant(-1, {node->size}).node());
  } else {
    for (auto& factor : factors) {
      Node moved = factor->is<ConstantNode>()
                       ? *factor
                       : Node{.kind = *view, .size = 0, .args = {factor}};
      moved.size = node->size;
      factor = Finish(std::move(moved), {node->size}).node();
    }
  }
  return factors;
}

// Which factors meet first decides what underflows or overflows, and kernels
// differ in that. So a product of products is one node.
void GatherFactors(Node& node) {
  // Past this, differentiating a product costs more than its order matters.
  constexpr size_t kMostFactors = 16;
  Nodes factors = FactorsOf(node.args[0]);
  if (node.fn() == Fn::kMultiply) {
    for (size_t i = 1; i < node.args.size(); ++i) {
      const Nodes more = FactorsOf(node.args[i]);
      factors.insert(factors.end(), more.begin(), more.end());
    }
  } else if (factors.size() > 1) {
    factors.push_back(Map(Fn::kReciprocal, {Flat(node.args[1])}).node());
  }
  if (factors.size() < 3 || factors.size() > kMostFactors) return;
  node.kind = MapNode{Fn::kMultiply};
  node.args = std::move(factors);
}

Node NodeOf(MapNode map, const Shape& shape, const std::vector<Expr>& args) {
  Node node = {.kind = map,
               .size = ElementCount(shape),
               .rounds = !IsExact(map.fn) && map.fn != Fn::kUnjudgedWhere,
               .only_moves = map.fn == Fn::kSelect};
  node.args.reserve(args.size());
  for (const Expr& arg : args)
    node.args.push_back(Broadcast(arg, shape).node());
  return node;
}

Expr WithDTypes(const Expr& x, DTypeSet input_dtypes) {
  Node node = *Distinct(x).node();
  node.input_dtypes = input_dtypes;
  return {std::make_shared<const Node>(std::move(node)), x.shape()};
}

Expr InRegime(Regime regime, const Expr& y) {
  Node node = NodeOf({Fn::kIdentity}, y.shape(), {y});
  node.regime = regime;
  return Finish(std::move(node), y.shape());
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
  node.cutting = CuttingOf(node);
  node.has_computed_factors |= !node.is_integer && TakesComputedFactor(node);
  node.has_running_mean |= node.reduces_by(Reduction::kRunningSum);
  MarkSums(node);
  return {std::make_shared<const Node>(std::move(node)), std::move(shape)};
}

Expr::Expr(double value) : Expr(Constant(value)) {}

Expr Input(const Tensor& tensor, int index) {
  index = std::min(index, 31);
  return Finish({.kind = TensorNode{.tensor = &tensor, .input_index = index},
                 .size = tensor.size(),
                 .input_dtypes = {tensor.dtype()},
                 .inputs = 1u << index},
                tensor.shape());
}

Expr Literal(Tensor tensor) {
  Spend(TableCost(tensor.size()));
  const auto owned = std::make_shared<const Tensor>(std::move(tensor));
  return Finish({.kind = TensorNode{owned.get(), owned}, .size = owned->size()},
                owned->shape());
}

Expr PartsOf(const Expr& input) {
  const Tensor& z = *TensorOf(input);
  Tensor parts(PartType(z.dtype()), {2 * z.size()}, 2 * z.stored());
  std::copy_n(z.data(), z.byte_size(), parts.data());
  Node node = *Literal(std::move(parts)).node();
  if (const auto* whole = input.node()->if_is<TensorNode>())
    std::get<TensorNode>(node.kind).input_index = whole->input_index;
  node.input_dtypes = {PartType(z.dtype())};
  node.inputs = input.node()->inputs;
  Shape shape = input.shape();
  shape.push_back(2);
  return Finish(std::move(node), std::move(shape));
}

Expr Positions(int64_t count) {
  Tensor positions(i64, {count});
  for (int64_t i = 0; i < count; ++i) StoreAs(positions, i, i);
  return Literal(std::move(positions));
}

Expr Constant(double value, Shape shape) {
  const int64_t size = ElementCount(shape);
  return Finish({ConstantNode{value}, size}, std::move(shape));
}

Expr Count(double value) {
  return Finish({ConstantNode{.number = value, .held = false}, 1}, {});
}

Expr InverseRoot(double value, bool times_pi) {
  using enum ConstantNode::Form;
  return Finish(
      {ConstantNode{value, times_pi ? kInverseRootOfPiTimes : kInverseRoot}, 1},
      {});
}

const Tensor* TensorOf(const Expr& x) {
  const Node* node = x.node().get();
  while (node->is<MapNode>() && node->as<MapNode>().is_alias)
    node = node->args[0].get();
  return node->is<TensorNode>() ? node->as<TensorNode>().tensor : nullptr;
}

bool IsComplex(const Expr& x) {
  return (x.node()->input_dtypes.kinds() & kComplex) != 0;
}

bool Rounds(const Expr& x) { return x.node()->rounds; }

Shape BroadcastShape(const std::vector<Shape>& shapes) {
  Shape common;
  for (const Shape& shape : shapes) {
    const Shape before = common;
    if (shape.size() > common.size()) {
      common.insert(common.begin(), shape.size() - common.size(), 1);
    }
    const size_t skipped = common.size() - shape.size();
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      int64_t& extent = common[skipped + axis];
      if (extent == 1) extent = shape[axis];
      if (shape[axis] != 1 && shape[axis] != extent) {
        Fail("the shapes ", ToText(before), " and ", ToText(shape),
             " do not broadcast");
      }
    }
  }
  return common;
}

Expr Map(Fn fn, const std::vector<Expr>& args) {
  std::vector<Shape> shapes;
  shapes.reserve(args.size());
  for (const Expr& arg : args) shapes.push_back(arg.shape());
  Shape shape = BroadcastShape(shapes);
  Node node = NodeOf({fn}, shape, args);
  if (fn == Fn::kMultiply || fn == Fn::kDivide) {
    // A kernel may scale the terms of a long sum, as BLAS does by its alpha.
    for (auto& factor :
         std::span(node.args).first(fn == Fn::kDivide ? 1 : node.args.size())) {
      if (IsLongSum(*factor) && Grants(Allowance::kScaledTerms))
        factor = Map(Fn::kScalable, {Flat(factor)}).node();
    }
    GatherFactors(node);
  }
  return Finish(std::move(node), std::move(shape));
}

Expr operator+(const Expr& a, const Expr& b) { return Map(Fn::kAdd, {a, b}); }
Expr operator-(const Expr& a, const Expr& b) {
  return Map(Fn::kSubtract, {a, b});
}
Expr operator*(const Expr& a, const Expr& b) {
  return Map(Fn::kMultiply, {a, b});
}
Expr operator/(const Expr& a, const Expr& b) {
  return Map(Fn::kDivide, {a, b});
}
Expr operator-(const Expr& x) { return Map(Fn::kNegative, {x}); }

Expr GateOf(Fn activation, const Expr& x) {
  if (activation == Fn::kSilu) return Map(Fn::kSigmoid, {x});
  return (1 + Map(Fn::kErf, {x * InverseRoot(2, false)})) * 0.5;
}

Expr Select(const Expr& condition, const Expr& a, const Expr& b) {
  return Map(Fn::kSelect, {condition, a, b});
}

Expr NextAfter(const Expr& from, const Expr& to, DType dtype) {
  const Shape shape = BroadcastShape({from.shape(), to.shape()});
  Node node = NodeOf({Fn::kNextAfter, Info(dtype).format}, shape, {from, to});
  return Finish(std::move(node), shape);
}

Expr RoundedTo(const Expr& x, DType dtype) {
  if (!Is(dtype, kFloat))
    Fail("cannot round to ", Name(dtype), ", which is no float");
  Node node = NodeOf({Fn::kRoundedTo, Info(dtype).format}, x.shape(), {x});
  return Finish(std::move(node), x.shape());
}

Expr Sealed(const Expr& x) {
  if (!x.node()->open_sum && FactorsOf(x.node()).size() == 1) return x;
  Node node = *x.node();
  node.sealed = true;
  return Finish(std::move(node), x.shape());
}

Expr Distinct(const Expr& x) {
  Node node = NodeOf({.is_alias = true}, x.shape(), {x});
  return Finish(std::move(node), x.shape());
}

Expr Rearrangeable(const Expr& y) {
  if (y.node()->elementwise || !y.node()->rounds) return y;
  Node node = NodeOf({Fn::kIdentity}, y.shape(), {y});
  node.underflow_reach = 1;
  node.regime = Regime::kRearrangeable;
  return Finish(std::move(node), y.shape());
}

Expr Whole(const Expr& y) { return InRegime(Regime::kWhole, y); }
Expr AsActivation(const Expr& y) { return InRegime(Regime::kActivation, y); }

Expr AsReal(const Expr& x) {
  Node node = NodeOf({Fn::kIdentity}, x.shape(), {x});
  node.input_dtypes = {f32};
  return Finish(std::move(node), x.shape());
}

Expr Bounded(const Expr& x, const Expr& size) {
  if (x.node()->regime == Regime::kValue) return Map(Fn::kBounded, {x, size});
  Node root = *x.node();
  root.args = {Bounded({root.args[0], x.shape()}, size).node()};
  return Finish(std::move(root), x.shape());
}

Expr OrBounded(const Expr& x, const Expr& size) {
  if (x.node()->regime == Regime::kValue) return Either(x, Bounded(x, size));
  Node root = *x.node();
  root.args = {OrBounded({root.args[0], x.shape()}, size).node()};
  return Finish(std::move(root), x.shape());
}

Expr AsIfOf(const Expr& x, DType dtype) { return WithDTypes(x, {dtype}); }

Expr AsIfOf(const Expr& x, const Expr& other) {
  return WithDTypes(x, other.node()->input_dtypes);
}

Expr Kept(const Expr& x) {
  Node node = NodeOf({.kept = true}, x.shape(), {x});
  return Finish(std::move(node), x.shape());
}

}  // namespace tc
