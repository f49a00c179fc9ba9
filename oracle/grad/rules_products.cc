// The rules of products along lines. None divides, so they are right at zeros.
#include <algorithm>

#include "oracle/grad/gradient.h"
#include "oracle/grad/rules.h"

namespace tc {
namespace {

// For each element of [lines, n], the product of the others in its line. It
// takes them in pairs.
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

// For each element of [lines, n], the product up to it of those that have its
// owner. Each round doubles how far back that reaches.
Expr RunningProducts(Expr x, const Ints& owners, int64_t longest) {
  for (int64_t reach = 1; reach < longest; reach *= 2) {
    Ints sources(owners.size(), kOutside);
    for (int64_t i = reach; i < std::ssize(owners); ++i) {
      if (owners[i - reach] == owners[i]) sources[i] = i - reach;
    }
    x = Kept(x * Take(x, 1, sources, 1));
  }
  return x;
}

Expr AtLeastOne(const Expr& x) {
  return Map(Fn::kMaximum, {Map(Fn::kAbs, {x}), Count(1)});
}

}  // namespace

Expr PullBackProduct(const Expr& factors, const Expr& cotangent) {
  const Expr x = Distinct(factors);
  const Expr g = Distinct(cotangent);
  const Expr product = g * ProductsOfOthers(x);
  // A kernel may multiply in any order. Then any of n partial products can
  // underflow, and what it loses can meet every large factor.
  const Expr n = Count(static_cast<double>(x.dim(1)));
  const Expr reach =
      Reduce(Reduction::kProduct, AtLeastOne(x), {1}) * AtLeastOne(g) * n;
  return WithRule(Map(Fn::kMayLose, {OrDividedOut(product, 0), reach}), {x, g},
                  [=](const Expr&, const Expr& h) {
                    const Expr further =
                        reach * Reduce(Reduction::kSum, AtLeastOne(h), {1});
                    std::vector<Expr> parts = Gradients({product}, {h}, {x, g});
                    for (Expr& part : parts)
                      part = Map(Fn::kMayLose, {part, further});
                    return parts;
                  });
}

Expr PullBackPrefixProducts(const Expr& factors, const Expr& cotangent,
                            const Ints& owners, const Ints& ends) {
  const Expr x = Distinct(factors);
  const Expr g = Distinct(cotangent);
  const int64_t runs = owners.back() + 1;
  Ints lengths(runs);
  for (const int64_t owner : owners) ++lengths[owner];
  const int64_t longest = std::ranges::max(lengths);
  const auto n = static_cast<double>(longest);
  const Expr y = Take(RunningProducts(x, owners, longest), 1, ends, 1);
  const Expr gradient = Gradients({y}, {OrDividedOut(g, n)}, {x})[0];
  // As above, for each of those terms.
  const auto reach_of = [=](const Expr& h) {
    return Reduce(Reduction::kMax, AtLeastOne(h), {1}) * Count(n);
  };
  const Expr reach =
      Take(ReduceInto(Reduction::kProduct, AtLeastOne(x), 1, owners, runs), 1,
           owners) *
      reach_of(g) * Count(n);
  return WithRule(Map(Fn::kMayLose, {gradient, reach}), {x, g},
                  [=](const Expr&, const Expr& h) {
                    const Expr further =
                        Reduce(Reduction::kMax, reach, {1}) * reach_of(h);
                    std::vector<Expr> parts =
                        Gradients({gradient}, {OrDividedOut(h, n)}, {x, g});
                    for (Expr& part : parts)
                      part = Map(Fn::kMayLose, {part, further});
                    return parts;
                  });
}

}  // namespace tc
