#include "ops/formula/ranking.h"

#include "ops/common/layers.h"
#include "ops/common/lines.h"
#include "ops/formula/indexing.h"
#include "ops/reduce/ordering.h"
#include "oracle/expr/node.h"

namespace tc {

namespace {

// Of a line in order, for each place: the best of what is not yet taken, and
// the worst of what is.
struct Neighbours {
  Expr later;
  Expr earlier;
};

Neighbours NeighboursOf(const Expr& x, const Tensor& places, const Expr& picked,
                        const Ordering& how) {
  const int axis = how.axis;
  const Reduction best = how.descending ? Reduction::kMax : Reduction::kMin;
  const Reduction worst = how.descending ? Reduction::kMin : Reduction::kMax;
  Expr later = Reverse(
      Scan(best, Reverse(picked, axis), axis, /*exclusive=*/true), axis);
  if (how.count < x.dim(axis)) {
    Tensor taken(boolean, x.shape());
    const Lines from(x.shape(), axis);
    const Lines to(places.shape(), axis);
    for (int64_t line = 0; line < to.count; ++line) {
      for (int64_t i = 0; i < to.length; ++i) {
        const auto place =
            LoadAs<int64_t>(places, to.Start(line) + i * to.stride);
        WriteInteger(taken, from.Start(line) + place * from.stride, 1);
      }
    }
    const Expr rest = Select(Literal(std::move(taken)),
                             Count(how.descending ? -kInfinity : kInfinity), x);
    later = Map(how.descending ? Fn::kMaximum : Fn::kMinimum,
                {later, Reduce(best, rest, {axis})});
  }
  return {later, Scan(worst, picked, axis, /*exclusive=*/true)};
}

}  // namespace

ValuesAndIndices InOrder(const Expr& x, const Ordering& how) {
  const int axis = how.axis;
  const Tensor places =
      SortedPlaces(ValuesOf(x), axis, how.count, how.descending);
  const Expr indices = Literal(places);
  const bool is_exact = !Rounds(x) && (Is(x.dtype(), kInexact) || !DoubtOf(x));
  const Expr picked = TakeElements(x, indices, axis);
  if (places.size() == 0 || (is_exact && how.stable)) return {picked, indices};

  const auto [later, earlier] =
      NeighboursOf(Kept(x), places, Kept(picked), how);
  const Expr& below = how.descending ? later : earlier;
  const Expr& above = how.descending ? earlier : later;
  const Expr may_tie =
      Kept(AsReal(Map(Fn::kMaximum, {Map(Fn::kLessEqual, {picked, below}),
                                     Map(Fn::kLessEqual, {above, picked})})));
  // The kth value is no more than the greatest that may follow it, and no less
  // than the least that may come before it.
  const Expr bounded = is_exact ? picked
                                : Either(Map(Fn::kMaximum, {picked, below}),
                                         Map(Fn::kMinimum, {picked, above}));
  const Expr values = WithRule(
      Map(Fn::kIdentity, {bounded}),
      {TakeElements(WithDoubtedLines(x, may_tie, axis), indices, axis)},
      [](const Expr&, const Expr& g) { return std::vector{g}; });
  return {values,
          WithRanking(UnjudgedWhere(indices, may_tie), {x, values, axis})};
}

}  // namespace tc
