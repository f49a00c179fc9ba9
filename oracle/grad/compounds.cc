#include "oracle/grad/compounds.h"

#include <algorithm>

#include "oracle/grad/rules.h"
#include "tensor/elements.h"

namespace tc {
namespace {

// Values less their maximum, and their exponentials.
struct Exponentials {
  Expr Total(bool under_logarithm) const {
    const Expr total = Reduce(Reduction::kRescaledSum,
                              OrWithTermsCut(terms, under_logarithm), axes);
    // The greatest term is exp(0), so however loose the sum's bound is, no
    // kernel divides by 0.
    return Map(Fn::kMaximum, {total, Count(0.5)});
  }
  Expr LogOfTotal() const { return Map(Fn::kLog, {Total(true)}); }

  Expr greatest;
  Expr shifted;
  Expr terms;
  Ints axes;
};

Exponentials ExponentialsOf(const Expr& x, const Expr& greatest,
                            const Ints& axes) {
  Expr shifted = Sealed(Sealed(x) - greatest);
  if (Rounds(x)) shifted = Map(Fn::kBelowMaximum, {shifted, greatest});
  Expr terms = Map(Fn::kExp, {shifted});
  // They are read twice, and while they fit in the cache that beats redoing
  // them.
  if (const int64_t size = ElementCount(x.shape());
      size > 1024 && size <= 1 << 17)
    terms = Kept(terms);
  return {greatest, shifted, terms, axes};
}

// Unjudged in a line whose maximum is infinite.
Exponentials FiniteExponentialsOf(const Expr& x, const Ints& axes) {
  // A NaN reaches the whole line through the total. Here it must not hide an
  // infinite maximum.
  const Expr greatest =
      Reduce(Reduction::kMax, Select(Map(Fn::kIsNan, {x}), 0, x), axes);
  return ExponentialsOf(x, UnjudgedWhere(greatest, Map(Fn::kIsInf, {greatest})),
                        axes);
}

Expr PullBackSoftmax(const Expr& y, const Expr& g, const Ints& axes) {
  const Expr saved = Map(Fn::kStored, {y});
  return saved * (Sealed(g) - Sealed(Sum(g * saved, axes)));
}

// weights are the softmax of x.
Expr AsSoftmax(const Expr& weights, const Expr& x, const Ints& axes) {
  return WithRule(weights, {x}, [axes](const Expr& y, const Expr& g) {
    return std::vector{PullBackSoftmax(y, g, axes)};
  });
}

}  // namespace

Expr Softmax(const Expr& x, const Ints& axes) {
  const Exponentials e = FiniteExponentialsOf(x, axes);
  const Expr weights = AsSoftmax(e.terms / e.Total(false), x, axes);
  // In a gradient, the saved weights are cut at any scale already.
  return WithRule(
      OrCutAtAnotherScale(weights), {x},
      [=](const Expr&, const Expr& g) {
        return std::vector{PullBackSoftmax(weights, g, axes)};
      },
      /*is_softmax_of_rows=*/axes == Ints{x.rank() - 1});
}

Expr LogSoftmax(const Expr& x, const Ints& axes) {
  const Exponentials e = FiniteExponentialsOf(x, axes);
  return WithRule(e.shifted - e.LogOfTotal(), {x},
                  [axes](const Expr& y, const Expr& g) {
                    const Expr weights = Map(Fn::kExp, {Map(Fn::kStored, {y})});
                    return std::vector{g - weights * Sealed(Sum(g, axes))};
                  });
}

Expr LogSumExp(const Expr& x, const Ints& axes) {
  const Expr greatest = Reduce(Reduction::kMax, x, axes);
  const Expr rest = ExponentialsOf(x, greatest, axes).LogOfTotal();
  return WithRule(
      Select(Map(Fn::kIsFinite, {greatest}), greatest + rest, greatest), {x},
      [x, axes](const Expr&, const Expr& g) {
        return std::vector{g * Softmax(x, axes)};
      });
}

Expr SteadyLogSumExp(const Expr& x, const Ints& axes) {
  // Whatever shift a kernel takes cancels, so the shift's own error is none.
  const Expr terms = Kept(x);
  const Expr shift =
      Kept(Detached(Bounded(Reduce(Reduction::kMax, terms, axes), Count(0))));
  const Expr total = Sum(Map(Fn::kExp, {Sealed(terms - shift)}), axes);
  const int64_t count = Volume(Pick(x.shape(), axes));
  const Expr rescaled =
      Map(Fn::kRescaled, {total, Count(static_cast<double>(count))});
  return OrOneTermAtATime(shift + Map(Fn::kLog, {rescaled}), count);
}

Expr Norm(const Expr& x, const Ints& axes) {
  return WithRule(Map(Fn::kSqrt, {Sum(Map(Fn::kSquare, {x}), axes)}), {x},
                  [x, axes](const Expr& y, const Expr& g) {
                    const Expr largest =
                        Reduce(Reduction::kMax, Map(Fn::kAbs, {x}), axes);
                    return std::vector{
                        PullBackLength(x, y, Map(Fn::kEqual, {largest, 0}), g)};
                  });
}

Deviations DeviationsFromMean(const Expr& x, const Ints& axes) {
  // The mean's error, met by each deviation, is the size of Welford's too.
  const Expr deviations = Sealed(x) - Mean(x, axes, Reduction::kRunningSum);
  const Expr squares = Sum(Map(Fn::kSquare, {deviations}), axes);
  // Chan's merge multiplies a square by two counts before it divides by one.
  const auto count = static_cast<double>(Volume(Pick(x.shape(), axes)));
  // Deviations add up to 0, so the mean has no part in the squares' gradient.
  return {deviations, WithRule(Map(Fn::kHeadroom, {squares, Count(count)}), {x},
                               [deviations](const Expr&, const Expr& g) {
                                 return std::vector{g * deviations * 2};
                               })};
}

Expr ScaledDots(const Expr& a, const Expr& b, double scale) {
  const Expr scaled_first = Either(Dots(a * scale, b), Dots(a, b * scale));
  return WithRule(Either(scaled_first, Sealed(Dots(a, b)) * scale), {a, b},
                  [=](const Expr&, const Expr& cotangent) {
                    const Expr g = Kept(cotangent);
                    return std::vector{
                        ScaledDots(g, SwapLastTwo(b), scale),
                        ScaledDots(SwapLastTwo(g), SwapLastTwo(a), scale)};
                  });
}

Expr SoftmaxAverage(const Expr& scores, const Expr& values) {
  const Ints last = {scores.rank() - 1};
  const Exponentials e = FiniteExponentialsOf(scores, last);
  // A flash kernel rescales its weighted sum as it does the total, holds up to
  // n values in it, and divides last.
  const auto n = static_cast<double>(scores.dim(-1));
  const Expr total = Reduce(Reduction::kRescaledSum, e.terms, last);
  const Expr weights =
      AsSoftmax(Map(Fn::kWeight, {e.terms, total, Count(n)}), scores, last);
  const Expr log_sum =
      e.greatest + Map(Fn::kLog, {Map(Fn::kMaximum, {total, Count(0.5)})});
  const Expr cut = OrWithWeightsCut(
      OrNormalisedInBlocks(OrInParts(weights, log_sum), scores.dim(-1)),
      scores.dim(-1));
  const Expr largest =
      Reduce(Reduction::kMax, Map(Fn::kAbs, {values}), {values.rank() - 2});
  const Expr room = Map(Fn::kHeadroom, {largest, Count(n)});
  const Expr average =
      UnjudgedWhere(Map(Fn::kFactor, {Dots(cut, SwapLastTwo(values))}),
                    Map(Fn::kIsNan, {room}));
  return WithRule(average, {scores, values}, [=](const Expr& y, const Expr& g) {
    const Expr plain = Kept(OrFromSavedLogSum(weights, scores, log_sum));
    const Expr kept = OrWithWeightsCutOnce(plain);
    const Expr of_weights = Sealed(Dots(g, values));
    // A flash kernel has no row of weights at hand, and uses its output.
    const Expr mean = Either(Sum(kept * of_weights, last), Sum(g * y, last));
    return std::vector{plain * (of_weights - mean),
                       Dots(SwapLastTwo(kept), SwapLastTwo(g))};
  });
}

Expr MatrixProduct(const Expr& a, const Expr& b) {
  const Rule* rule = a.node()->rule.get();
  if (rule == nullptr || !rule->is_softmax_of_rows ||
      rule->shape.back() != a.dim(-1) || a.dim(-1) == 0) {
    return Dots(a, SwapLastTwo(b));
  }
  const Shape batch =
      BroadcastShape({{a.shape().begin(), a.shape().end() - 2},
                      {b.shape().begin(), b.shape().end() - 2}});
  const auto batched = [&](const Expr& x) {
    Shape shape = batch;
    shape.insert(shape.end(), {x.dim(-2), x.dim(-1)});
    return Broadcast(x, shape);
  };
  return SoftmaxAverage(batched(Reshape(rule->sources[0], a.shape())),
                        batched(b));
}

Expr Reordered(const Expr& x, const Ints& order, const Ints& ties) {
  // A view that moves nothing is x itself, which must keep its own rule.
  const Expr moved = Concat({Take(x, 0, order)}, 0);
  return WithRule(moved, {x}, [=](const Expr&, const Expr& g) {
    const Ints back = InversePermutation(order);
    Expr gradient = Take(g, 0, back);
    if (ties == Iota(g.dim(0))) return std::vector{gradient};
    const Ints groups = Pick(ties, back);
    const int64_t count = std::ranges::max(ties) + 1;
    Ints members(count);
    for (int64_t group : groups) ++members[group];
    Tensor tied(boolean, x.shape());
    for (int64_t i = 0; i < tied.size(); ++i) {
      WriteInteger(tied, i, members[groups[i]] > 1);
    }
    const Expr kinked = Literal(std::move(tied));
    for (Reduction end : {Reduction::kMin, Reduction::kMax}) {
      gradient =
          Either(gradient, Take(ReduceInto(end, g, 0, ties, count), 0, groups));
    }
    return std::vector{WithKinks(gradient, kinked, x)};
  });
}

}  // namespace tc
