// Nodes that work on whole lines.
#include <algorithm>
#include <numeric>

#include "oracle/expr/allowances.h"
#include "oracle/expr/node.h"

namespace tc {
namespace {

Node LineNode(decltype(Node::kind) kind, const Expr& lines, int64_t size,
              int64_t length) {
  return {.kind = std::move(kind),
          .size = size,
          .args = {lines.node()},
          .longest_line = length,
          .rounds = true,
          .only_moves = false,
          .elementwise = false};
}

bool HasConstantFactor(const Node& node) {
  const Fn fn = node.fn();
  if (fn == Fn::kMultiply || fn == Fn::kDivide) {
    return !node.is_integer &&
           std::ranges::any_of(node.args, &Node::is<ConstantNode>);
  }
  return node.is<ViewNode>() && HasConstantFactor(*node.args[0]);
}

Expr AsFactorOfDots(const Expr& x) {
  return HasConstantFactor(*x.node()) ? OrWithScaleFolded(x) : x;
}

}  // namespace

Expr Reduce(Reduction reduction, const Expr& x, const Ints& axes) {
  Shape shape = x.shape();
  for (int64_t axis : axes) shape[axis] = 1;
  const int64_t length = ElementCount(Pick(x.shape(), axes));
  Node node = LineNode(ReduceNode{{reduction, length}, {0, length}},
                       Transpose(x, WithLast(x.rank(), axes)),
                       ElementCount(shape), length);
  node.rounds = !IsExtreme(reduction);
  return Finish(std::move(node), std::move(shape));
}

Expr Mean(const Expr& x, const Ints& axes, Reduction sum) {
  const int64_t count = ElementCount(Pick(x.shape(), axes));
  const Expr total = Reduce(sum, x, axes);
  // Dividing by 0 would leave it unjudged.
  if (count == 0) return total * Constant(kNan);
  if (sum == Reduction::kRunningSum) return Statistic(total, count);
  return Map(Fn::kDivideByCount, {total, Constant(static_cast<double>(count))});
}

Expr Statistic(const Expr& total, int64_t count) {
  Node node =
      *Map(Fn::kDivideByCount, {total, Constant(static_cast<double>(count))})
           .node();
  std::get<MapNode>(node.kind).is_uncut = true;
  return Finish(std::move(node), total.shape());
}

Expr Scan(Reduction reduction, const Expr& x, int axis, bool exclusive) {
  const Ints order = WithLast(x.rank(), {axis});
  const Expr lines = Transpose(x, order);
  Node node = LineNode(ScanNode{{reduction, x.shape()[axis]}, exclusive}, lines,
                       x.node()->size, x.shape()[axis]);
  return Transpose(Finish(std::move(node), lines.shape()),
                   InversePermutation(order));
}

Expr ReduceInto(Reduction reduction, const Expr& x, int axis,
                const Ints& targets, int64_t extent) {
  // A counting sort brings each target's terms together.
  Ints cuts(extent + 1);
  for (int64_t target : targets) {
    if (target != kOutside) ++cuts[target + 1];
  }
  std::partial_sum(cuts.begin(), cuts.end(), cuts.begin());
  Ints next = cuts;
  Ints sorted(cuts.back());
  for (int64_t r = 0; r < std::ssize(targets); ++r) {
    if (targets[r] != kOutside) sorted[next[targets[r]]++] = r;
  }
  const Ints order = WithLast(x.rank(), {axis});
  const Expr lines = Transpose(Take(x, axis, sorted), order);
  Shape shape = lines.shape();
  shape.back() = extent;
  const LineReduction line = {reduction, cuts.back()};
  Node node = LineNode(ReduceNode{line, std::move(cuts)}, lines,
                       ElementCount(shape), line.length);
  node.rounds = !IsExtreme(reduction);
  return Transpose(Finish(std::move(node), std::move(shape)),
                   InversePermutation(order));
}

Expr Dots(const Expr& a, const Expr& b) {
  const auto batch_of = [](const Expr& x) {
    return Shape(x.shape().begin(), x.shape().end() - 2);
  };
  const Shape batch = BroadcastShape({batch_of(a), batch_of(b)});
  const auto batched = [&](int64_t rows, int64_t columns) {
    Shape shape = batch;
    shape.insert(shape.end(), {rows, columns});
    return shape;
  };
  const int64_t m = a.shape()[a.rank() - 2];
  const int64_t n = b.shape()[b.rank() - 2];
  const int64_t k = a.shape().back();
  Node node =
      LineNode(DotsNode{k, m, n}, Broadcast(AsFactorOfDots(a), batched(m, k)),
               ElementCount(batched(m, n)), k);
  node.args.push_back(Broadcast(AsFactorOfDots(b), batched(n, k)).node());
  return Finish(std::move(node), batched(m, n));
}

}  // namespace tc
