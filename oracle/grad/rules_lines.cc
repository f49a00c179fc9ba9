// The rules of views, reductions, scans and dots.
#include <algorithm>
#include <cassert>
#include <utility>

#include "oracle/grad/rules.h"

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

Expr Wins(Reduction extreme, const Expr& x, const Expr& best) {
  return extreme == Reduction::kMax ? Map(Fn::kReaches, {x, best})
                                    : Map(Fn::kReaches, {-x, -best});
}

Expr PullBackSegments(const ReduceNode& node, const Expr& x, const Expr& y,
                      const Expr& g) {
  const int64_t segments = y.dim(1);
  Ints owners;
  Ints ends;
  for (int64_t i = 0; i < segments; ++i) {
    owners.resize(node.cuts[i + 1], i);
    ends.push_back(node.cuts[i + 1] > node.cuts[i] ? node.cuts[i + 1] - 1
                                                   : kOutside);
  }
  if (node.line.reduction == Reduction::kProduct)
    return PullBackPrefixProducts(x, g, owners, ends);
  if (!IsExtreme(node.line.reduction)) return Take(g, 1, owners);
  const Expr wins = Wins(node.line.reduction, x, Take(y, 1, owners));
  const Expr winners =
      Take(ReduceInto(Reduction::kSum, wins, 1, owners, segments), 1, owners);
  return Map(Fn::kShare,
             {Take(g, 1, owners), Map(Fn::kTieWeight, {wins, winners})});
}

Expr PullBackReduction(const Expr& y, const Expr& g) {
  const auto& node = y.node()->as<ReduceNode>();
  const int64_t segments = std::ssize(node.cuts) - 1;
  const int64_t lines = y.node()->size / segments;
  const Expr x = Reshape(Flat(y.node()->args[0]), {lines, node.line.length});
  const Expr each = Reshape(g, {lines, segments});
  if (segments > 1)
    return PullBackSegments(node, x, Reshape(y, each.shape()), each);
  if (node.line.reduction == Reduction::kProduct)
    return PullBackProduct(x, each);
  if (!IsExtreme(node.line.reduction)) return Broadcast(each, x.shape());
  const Expr wins = Wins(node.line.reduction, x, Reshape(y, {lines, 1}));
  const Expr winners = Reduce(Reduction::kSum, wins, {1});
  return Map(Fn::kShare, {each, Map(Fn::kTieWeight, {wins, winners})});
}

// For y = log(cumsum(exp(x))) along [lines, n]. The gradient of x[j] is
// exp(x[j] - y[j]) s[j], where s[j] = g[j] + exp(y[j] - y[j + 1]) s[j + 1]. No
// exponent there is above 0. Each round doubles how far ahead s reaches.
Expr PullBackLogSums(const Expr& x, const Expr& y, const Expr& g) {
  const int64_t n = x.dim(1);
  Expr s = Kept(OrScannedAsLogarithms(g, y, n));
  for (int64_t reach = 1; reach < n; reach *= 2) {
    Ints ahead = Iota(n);
    Ints or_last = ahead;
    for (int64_t i = 0; i < n; ++i) {
      ahead[i] = i + reach < n ? i + reach : kOutside;
      or_last[i] = std::min(i + reach, n - 1);
    }
    s = Kept(s + Map(Fn::kExp, {y - Take(y, 1, or_last)}) * Take(s, 1, ahead));
  }
  return Map(Fn::kExp, {x - y}) * s;
}

Expr PullBackScan(const Expr& y, const Expr& cotangent) {
  const auto& node = y.node()->as<ScanNode>();
  const Shape shape = {y.node()->size / node.line.length, node.line.length};
  const Expr x = Reshape(Flat(y.node()->args[0]), shape);
  const Expr g = Reshape(cotangent, shape);
  if (node.line.reduction == Reduction::kSum) {
    return Reverse(Scan(Reduction::kSum, Reverse(g, 1), 1, node.exclusive), 1);
  }
  assert(!node.exclusive);
  if (node.line.reduction == Reduction::kLogSum)
    return PullBackLogSums(x, Reshape(y, shape), g);
  return PullBackPrefixProducts(x, g, Ints(node.line.length),
                                Iota(node.line.length));
}

Expr PullBackDots(const Node& node, size_t arg, const Expr& g) {
  const auto [length, m, n] = node.as<DotsNode>();
  const int64_t batches = node.size / (m * n);
  const Expr grid = Reshape(g, {batches, m, n});
  const Expr other =
      Reshape(Flat(node.args[1 - arg]), {batches, arg == 0 ? n : m, length});
  return Dots(arg == 0 ? grid : SwapLastTwo(grid), SwapLastTwo(other));
}

}  // namespace

Expr PullBackView(const ViewNode& view, const Expr& g) {
  Shape extents;
  Ints repeated;
  for (const ViewAxis& axis : view.axes) {
    if (axis.stride == 0) repeated.push_back(std::ssize(extents));
    extents.push_back(axis.extent);
  }
  Expr x = Reshape(g, extents);
  for (int axis = x.rank(); axis-- > 0;) {
    const ViewAxis& along = view.axes[axis];
    if (!along.offsets.empty()) x = PullBackListing(along, x, axis);
  }
  if (!repeated.empty()) x = Reduce(Reduction::kSum, x, repeated);
  Ints order = Iota(x.rank());
  std::ranges::sort(order, {}, [&](int64_t axis) {
    return std::pair(-view.axes[axis].stride, axis);
  });
  return Transpose(x, order);
}

Expr PullBackLines(const Expr& y, size_t arg, const Expr& g) {
  const Node& node = *y.node();
  if (node.is<ReduceNode>()) return PullBackReduction(y, g);
  if (node.is<DotsNode>()) return PullBackDots(node, arg, g);
  return PullBackScan(y, g);
}

}  // namespace tc
