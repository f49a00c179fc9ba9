// The rules of views, reductions, scans and dots.
#include <algorithm>
#include <cassert>
#include <utility>

#include "oracle/gradient.h"
#include "oracle/rules.h"

namespace tc {
namespace {

// Sends each slice of g back to the one that it was picked from.
Expr PullBackListing(const ViewAxis& listing, const Expr& g, int axis) {
  Ints targets = listing.offsets;
  Ints sources(listing.source_extent, kOutside);
  bool repeats = false;
  for (int64_t i = 0; i < std::ssize(targets); ++i) {
    targets[i] = targets[i] < 0 ? kOutside : targets[i] / listing.stride;
    if (targets[i] == kOutside) continue;
    repeats |= std::exchange(sources[targets[i]], i) != kOutside;
  }
  return repeats ? ReduceInto(Reduction::kSum, g, axis, targets,
                              listing.source_extent)
                 : Take(g, axis, sources);
}

// For each element of [lines, n], the product of the others in its line. It
// takes them in pairs, and so never divides.
Expr ProductsOfOthers(const Expr& x) {
  const int64_t lines = x.dim(0);
  const int64_t n = x.dim(1);
  if (n == 1) return Constant(1, x.shape());
  const int64_t half = (n + 1) / 2;
  Ints padded = Iota(n);
  padded.resize(2 * half, kOutside);
  const Expr pairs = Reshape(Take(x, 1, padded, 1), {lines, half, 2});
  Expr others = Reverse(pairs, 2);
  if (half > 1) {
    const Expr products = Kept(Slice(pairs, 2, 0, 1) * Slice(pairs, 2, 1, 2));
    const Expr outer = Kept(ProductsOfOthers(Reshape(products, {lines, half})));
    others = Sealed(others * Reshape(outer, {lines, half, 1}));
  }
  return Slice(Reshape(others, {lines, 2 * half}), 1, 0, n);
}

Expr AtLeastOne(const Expr& x) {
  return Map(Fn::kMaximum, {Map(Fn::kAbs, {x}), Count(1)});
}

// The shapes are [lines, n] and [lines, 1].
Expr PullBackProduct(const Expr& factors, const Expr& cotangent) {
  const Expr x = Distinct(factors);
  const Expr g = Distinct(cotangent);
  const Expr product = g * ProductsOfOthers(x);
  // A kernel may multiply in any order. Then any of n partial products can
  // underflow, and what it loses can meet every large factor.
  const Expr n = Count(static_cast<double>(x.dim(1)));
  const Expr reach =
      Reduce(Reduction::kProduct, AtLeastOne(x), {1}) * AtLeastOne(g) * n;
  // Dividing the whole product by one factor takes two more steps.
  const Expr divided =
      Map(Fn::kRescaled,
          {Map(Fn::kFactor, {Map(Fn::kFactor, {product})}), Count(1)});
  return WithRule(Map(Fn::kMayLose, {divided, reach}), {x, g},
                  [=](const Expr&, const Expr& h) {
                    const Expr further =
                        reach * Reduce(Reduction::kSum, AtLeastOne(h), {1});
                    std::vector<Expr> parts = Gradients({product}, {h}, {x, g});
                    for (Expr& part : parts)
                      part = Map(Fn::kMayLose, {part, further});
                    return parts;
                  });
}

Expr PullBackReduction(const Expr& y, const Expr& g) {
  const Node& node = *y.node();
  const int64_t segments = std::ssize(node.cuts) - 1;
  const int64_t lines = node.size / segments;
  const Expr x = Reshape(Flat(node.args[0]), {lines, node.length});
  const Expr each = Reshape(g, {lines, segments});
  if (segments > 1) {
    assert(node.reduction == Reduction::kSum);
    Ints owners;
    for (int64_t i = 0; i < segments; ++i) owners.resize(node.cuts[i + 1], i);
    return Take(each, 1, owners);
  }
  if (node.reduction == Reduction::kProduct) return PullBackProduct(x, each);
  if (node.reduction < Reduction::kMax) return Broadcast(each, x.shape());
  const Expr best = Reshape(y, {lines, 1});
  const Expr wins = node.reduction == Reduction::kMax
                        ? Map(Fn::kReaches, {x, best})
                        : Map(Fn::kReaches, {-x, -best});
  const Expr winners = Reduce(Reduction::kSum, wins, {1});
  return Map(Fn::kShare, {each, Map(Fn::kTieWeight, {wins, winners})});
}

Expr PullBackDots(const Node& node, size_t arg, const Expr& g) {
  const int64_t m = node.a_rows;
  const int64_t n = node.b_rows;
  const int64_t batches = node.size / (m * n);
  const Expr grid = Reshape(g, {batches, m, n});
  const Expr other = Reshape(Flat(node.args[1 - arg]),
                             {batches, arg == 0 ? n : m, node.length});
  return Dots(arg == 0 ? grid : SwapLastTwo(grid), SwapLastTwo(other));
}

}  // namespace

Expr PullBackView(const Node& view, const Expr& g) {
  Shape extents;
  Ints repeated;
  for (const ViewAxis& axis : view.view) {
    if (axis.stride == 0) repeated.push_back(std::ssize(extents));
    extents.push_back(axis.extent);
  }
  Expr x = Reshape(g, extents);
  for (int axis = x.rank(); axis-- > 0;) {
    const ViewAxis& along = view.view[axis];
    if (!along.offsets.empty()) x = PullBackListing(along, x, axis);
  }
  if (!repeated.empty()) x = Reduce(Reduction::kSum, x, repeated);
  Ints order = Iota(x.rank());
  std::ranges::sort(order, {}, [&](int64_t axis) {
    return std::pair(-view.view[axis].stride, axis);
  });
  return Transpose(x, order);
}

Expr PullBackLines(const Expr& y, size_t arg, const Expr& g) {
  const Node& node = *y.node();
  if (node.kind == NodeKind::kReduce) return PullBackReduction(y, g);
  if (node.kind == NodeKind::kDots) return PullBackDots(node, arg, g);
  const Expr lines = Reshape(g, {node.size / node.length, node.length});
  return Reverse(CumulativeSum(Reverse(lines, 1), 1, node.exclusive), 1);
}

}  // namespace tc
