// Leaves and elementwise nodes.
#include "oracle/expr/expr.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <unordered_set>

#include "base/errors.h"
#include "base/work_meter.h"
#include "oracle/expr/allowances.h"
#include "oracle/expr/costs.h"
#include "oracle/expr/node.h"
#include "oracle/expr/recorder.h"
#include "tensor/elements.h"
#include "tensor/text.h"

namespace tc {
namespace {

using Nodes = std::vector<std::shared_ptr<const Node>>;

bool HasFill(const ViewNode& view) {
  return std::ranges::any_of(view.axes, [](const ViewAxis& axis) {
    return std::ranges::count(axis.offsets, kOutsideOffset) > 0;
  });
}

// A node is its own one factor unless it is a product, a quotient or a gated
// activation, perhaps negated or seen through a view.
Nodes FactorsOf(const std::shared_ptr<const Node>& node) {
  const bool is_map = node->is<MapNode>();
  const auto* view = node->if_is<ViewNode>();
  if (node->sealed || node->is_whole() ||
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

void BroadcastInto(Shape& common, const Shape& shape) {
  for (auto a = common.crbegin(), b = shape.rbegin();
       a != common.crend() && b != shape.rend(); ++a, ++b) {
    if (*a != 1 && *b != 1 && *a != *b)
      Fail("the shapes ", ToText(common), " and ", ToText(shape),
           " do not broadcast");
  }
  if (shape.size() > common.size())
    common.insert(common.begin(), shape.size() - common.size(), 1);
  for (auto extent = common.end() - std::ssize(shape); int64_t own : shape) {
    if (*extent == 1) *extent = own;
    ++extent;
  }
}

Node NodeOf(const MapNode& map, const Shape& shape,
            const std::vector<Expr>& args) {
  Node node = {.kind = map,
               .size = ElementCount(shape),
               .rounds = !IsExact(map.fn) && map.fn != Fn::kUnjudgedWhere,
               .only_moves = map.fn == Fn::kSelect};
  node.args.reserve(args.size());
  for (const Expr& arg : args) {
    node.args.push_back(arg.shape() == shape ? arg.node()
                                             : Broadcast(arg, shape).node());
  }
  return node;
}

Expr WithDTypes(const Expr& x, DTypeSet input_dtypes) {
  Node node = *Distinct(x).node();
  node.input_dtypes = input_dtypes;
  return {std::make_shared<const Node>(std::move(node)), x.shape()};
}

Expr Rounding(const Expr& x, DType dtype, MapNode map) {
  if (!Is(dtype, kFloat))
    Fail("cannot round to ", Name(dtype), ", which is no float");
  map.fn = Fn::kRoundedTo;
  map.format = Info(dtype).format;
  if (!Is(x.dtype(), kInexact)) map.dtype = dtype;
  return Finish(NodeOf(map, x.shape(), {x}), x.shape());
}

bool NeedsReals(const Node& node) {
  if (const auto* constant = node.if_is<ConstantNode>())
    return constant->form != ConstantNode::Form::kNumber ||
           constant->number != std::trunc(constant->number);
  if (node.is<MapNode>() && !Has(node.fn(), FnTrait::kKeepsWhole)) return true;
  const auto* scan = node.if_is<ScanNode>();
  return Is(node.dtype, kInexact) ||
         (scan != nullptr && scan->line.reduction == Reduction::kLogSum);
}

Expr InRegime(Regime regime, const Expr& y) {
  Node node = NodeOf({Fn::kIdentity}, y.shape(), {y});
  node.regime = regime;
  return Finish(std::move(node), y.shape());
}

}  // namespace

Expr::Expr(double value) : Expr(Constant(value)) {}

DType Expr::dtype() const { return node_->dtype; }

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
  if (Recorder* recorder = Recorder::Active())
    return recorder->Note("positions", {}, {{"count", count}},
                          [&] { return Positions(count); });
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
  for (const Shape& shape : shapes) BroadcastInto(common, shape);
  return common;
}

Expr Map(Fn fn, const std::vector<Expr>& args) {
  Shape shape;
  for (const Expr& arg : args) BroadcastInto(shape, arg.shape());
  Node node = NodeOf({fn}, shape, args);
  if (fn == Fn::kMultiply || fn == Fn::kDivide) {
    // A kernel may scale the terms of a long sum, as BLAS does by its alpha.
    for (auto& factor :
         std::span(node.args).first(fn == Fn::kDivide ? 1 : node.args.size())) {
      if (factor->is_long_sum && !factor->holds_integers &&
          Grants(Allowance::kScaledTerms))
        factor = Map(Fn::kScalable, {Flat(factor)}).node();
    }
    GatherFactors(node);
  }
  return Finish(std::move(node), std::move(shape));
}

Expr operator+(const Expr& a, const Expr& b) {
  if (Recorder* recorder = Recorder::Active())
    return recorder->Note("add", {a, b}, {}, [&] { return a + b; });
  return Map(Fn::kAdd, {a, b});
}

Expr operator-(const Expr& a, const Expr& b) {
  if (Recorder* recorder = Recorder::Active())
    return recorder->Note("subtract", {a, b}, {}, [&] { return a - b; });
  return Map(Fn::kSubtract, {a, b});
}

Expr operator*(const Expr& a, const Expr& b) {
  if (Recorder* recorder = Recorder::Active())
    return recorder->Note("multiply", {a, b}, {}, [&] { return a * b; });
  return Map(Fn::kMultiply, {a, b});
}

Expr operator/(const Expr& a, const Expr& b) {
  if (Recorder* recorder = Recorder::Active())
    return recorder->Note("divide", {a, b}, {}, [&] { return a / b; });
  return Map(Fn::kDivide, {a, b});
}

Expr operator-(const Expr& x) {
  if (Recorder* recorder = Recorder::Active())
    return recorder->Note("negative", {x}, {}, [&] { return -x; });
  return Map(Fn::kNegative, {x});
}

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
  if (Recorder* recorder = Recorder::Active())
    return recorder->Note("rounded_to", {x}, {{"dtype", Name(dtype)}},
                          [&] { return RoundedTo(x, dtype); });
  return Rounding(x, dtype, {});
}

Expr AsOperandIn(const Expr& x, DType dtype) {
  return Rounding(x, dtype, {.is_operand = true});
}

Expr CastTo(const Expr& x, DType dtype) {
  if (Recorder* recorder = Recorder::Active())
    return recorder->Note("cast", {x}, {{"to", Name(dtype)}},
                          [&] { return CastTo(x, dtype); });
  if (dtype == boolean) return Map(Fn::kNotEqual, {x, 0});
  // Integers alone are worked out as integers, which a float between is not.
  const bool needs_reals =
      x.node()->is_of_places && (Is(dtype, kFloat) || Is(x.dtype(), kFloat));
  const Expr from = needs_reals ? AsReal(x) : x;
  if (Is(dtype, kInexact)) return Rounding(from, dtype, {.dtype = dtype});
  return Finish(
      NodeOf({.fn = Fn::kToInteger, .dtype = dtype}, x.shape(), {from}),
      x.shape());
}

Expr WithRanking(const Expr& places, Ranking ranking) {
  const MapNode map = {.ranking =
                           std::make_shared<const Ranking>(std::move(ranking))};
  return Finish(NodeOf(map, places.shape(), {places}), places.shape());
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
  if (Recorder* recorder = Recorder::Active())
    return recorder->Note("rearrangeable", {y}, {},
                          [&] { return Rearrangeable(y); });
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

Expr AsRealIfNeeded(const Expr& x) {
  if (!x.node()->is_of_places) return x;
  std::vector<const Node*> left = {x.node().get()};
  std::unordered_set<const Node*> seen;
  while (!left.empty()) {
    const Node& node = *left.back();
    left.pop_back();
    if (!seen.insert(&node).second) continue;
    if (NeedsReals(node)) return AsReal(x);
    for (const auto& arg : node.args) left.push_back(arg.get());
  }
  return x;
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
