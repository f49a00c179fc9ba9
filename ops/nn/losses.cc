// Losses that compare values.
#include "ops/nn/losses.h"

#include <algorithm>

#include "ops/common/elementwise.h"
#include "ops/core/families.h"
#include "oracle/grad/compounds.h"

namespace tc {
namespace {

Op Plain(const char* name, const Entries& inputs, const Formula& formula) {
  return Layer(Shaped(name, inputs, {{"loss", ""}}, {}, Single(formula)),
               kNans);
}

Expr MeanOfAll(const Expr& x) { return Reshape(Mean(Flattened(x), {0}), {}); }
Expr HalfOfSquares(const Expr& x) { return Total(Square(x)) * 0.5; }
Expr SquaredDistances(const Expr& a, const Expr& b) {
  return SumAlong(Square(a - b), 1);
}

Expr Huber(const Inputs& in, const Attrs& attrs) {
  const Expr delta = attrs.Real("delta");
  const Expr gap = Sealed(in[0] - in[1]);
  const Expr near = Map(Fn::kMinimum, {Abs(gap), delta});
  // Its two pieces meet with one slope, which their steps would take for a
  // kink.
  return WithRule(Square(near) * 0.5 + delta * (Abs(gap) - near), {gap},
                  [=](const Expr&, const Expr& g) {
                    return Exprs{g * Clamped(gap, -delta, delta)};
                  });
}

Expr Contrastive(const Inputs& in, const Attrs& attrs) {
  const Expr squares = SquaredDistances(in[0], in[1]);
  const Expr apart = Square(
      Positive(attrs.Real("margin") - Flattened(Norm(in[0] - in[1], {1}))));
  // A kernel may multiply the case that does not apply by 0.
  return UnjudgedWhere(Select(in[2], squares, apart), NotFinite(squares)) * 0.5;
}

Expr Triplet(const Inputs& in, const Attrs& attrs) {
  return Positive(SquaredDistances(in[0], in[1]) -
                  SquaredDistances(in[0], in[2]) + attrs.Real("margin"));
}

Expr GaussianLoss(const Inputs& in, const Attrs&) {
  return Square(in[0] - in[1]) * Exp(-in[2]) * 0.5 + in[2] * 0.5 -
         Log(InverseRoot(2, true));
}

Expr Covariance(const Expr& a, const Expr& b) {
  const auto centred = [](const Expr& x) {
    return SwapLastTwo(DeviationsFromMean(x, {0}).deviations);
  };
  return Dots(centred(a), centred(b)) / Counted(a.dim(0));
}

Op Covarying(const char* name, const Entries& inputs, const char* dims,
             Expr (*matrix)(const Inputs&)) {
  const auto reference = [matrix](const Inputs& in, const Attrs& attrs) {
    return attrs.Flag("penalty") ? HalfOfSquares(matrix(in)) : matrix(in);
  };
  Op op = Shaped(name, inputs, {{"y", dims}}, {FlagAttr("penalty")},
                 Single(reference));
  return Layer(Refining(std::move(op),
                        [](const Form& form, Signature& signature) {
                          const Axes output = signature.outputs[0];
                          signature.work = {
                              {output + Axes{signature.inputs[0][0]}, 8},
                              {output, 1}};
                          if (form.attrs.Flag("penalty"))
                            signature.outputs[0].clear();
                        }),
               0, 4);
}

Expr OffDiagonal(const Inputs& in) {
  const Expr places = Positions(in[0].dim(1));
  const Expr matrix = Covariance(in[0], in[0]);
  return Select(Map(Fn::kEqual, {places, Reshape(places, {in[0].dim(1), 1})}),
                matrix * 0, matrix);
}

// Of each row. Those that are `blank` are 0 whatever the pixels are, and so
// have no kink.
Expr Lengths(const Expr& x, const Ints& blank, const Attrs& attrs) {
  Ints rows = Iota(x.dim(0));
  std::erase_if(rows, [&](int64_t row) { return blank[row] != 0; });
  const Expr others = Take(x, 0, rows);
  Ints places(blank.size(), kOutside);
  for (int64_t i = 0; i < std::ssize(rows); ++i) places[rows[i]] = i;
  return Take(attrs.Int("order") == 1 ? SumAlong(Abs(others), 1)
                                      : Flattened(Norm(others, {1})),
              0, places);
}

// The pixels of a case of discriminative_loss, by cluster and then by image.
struct Clusters {
  explicit Clusters(const Inputs& in)
      : n(in[0].dim(0)),
        e(in[0].dim(1)),
        owners(IndicesOf(in[1], e + 1)),
        sizes(e * n),
        pixels(
            Reshape(Transpose(in[0], {0, 2, 3, 1}), {std::ssize(owners), e})) {
    for (int64_t i = 0; i < std::ssize(owners); ++i) {
      owners[i] = owners[i] == 0
                      ? kOutside
                      : (owners[i] - 1) * n + i * n / std::ssize(owners);
      if (owners[i] != kOutside) ++sizes[owners[i]];
    }
    centres =
        Kept(ReduceInto(Reduction::kScaledSum, pixels, 0, owners, e * n) /
             Map(Fn::kMaximum, {IntegerLiteral(sizes, {e * n, 1}), Count(1)}));
  }

  Expr Spread(const Attrs& attrs) const {
    Ints totals(e);
    for (int64_t i = 0; i < e * n; ++i) totals[i / n] += sizes[i];
    Ints members;
    Ints divisors;
    for (int64_t i = 0; i < std::ssize(owners); ++i) {
      // One that is alone is its own centre.
      if (owners[i] == kOutside || sizes[owners[i]] == 1) continue;
      members.push_back(i);
      divisors.push_back(totals[owners[i] / n]);
    }
    const Expr gaps =
        Take(pixels, 0, members) - Take(centres, 0, Pick(owners, members));
    const double margin = attrs.Real("delta_v");
    // Well inside the margin, a length has no part in the loss or its slope.
    const Expr lengths =
        attrs.Int("order") == 1
            ? SumAlong(Abs(gaps), 1)
            : Map(Fn::kSqrt, {Map(Fn::kMaximum, {SumAlong(Square(gaps), 1),
                                                 Count(margin * margin / 4)})});
    return Total(Square(Positive(lengths - margin)) /
                 IntegerLiteral(divisors, lengths.shape())) /
           Counted(e);
  }

  Expr Nearness(const Attrs& attrs) const {
    Ints firsts;
    Ints seconds;
    Ints blank;
    for (int64_t first = 0; first < e * n; ++first) {
      for (int64_t second = first + n; second < e * n; second += n) {
        firsts.push_back(first);
        seconds.push_back(second);
        blank.push_back(sizes[first] + sizes[second] == 0);
      }
    }
    const Expr lengths = Lengths(
        Take(centres, 0, firsts) - Take(centres, 0, seconds), blank, attrs);
    return Total(Square(Positive(2 * attrs.Real("delta_d") - lengths))) /
           Counted(std::max<int64_t>(std::ssize(firsts), 1));
  }

  Expr Size(const Attrs& attrs) const {
    Ints blank(e, 1);
    for (int64_t i = 0; i < e * n; ++i) blank[i / n] &= sizes[i] == 0;
    return Total(Lengths(Reshape(centres, {e, n * e}), blank, attrs)) /
           Counted(e * n);
  }

  int64_t n;
  int64_t e;
  Ints owners;
  Ints sizes;
  Expr pixels;
  Expr centres = 0;
};

Op Discriminative() {
  const auto reference = [](const Inputs& in, const Attrs& attrs) {
    const Clusters clusters(in);
    return Exprs{clusters.Spread(attrs) * attrs.Real("alpha"),
                 clusters.Nearness(attrs) * attrs.Real("beta"),
                 clusters.Size(attrs) * attrs.Real("gamma")};
  };
  Op op = Shaped(
      "discriminative_loss",
      {{"x", "n+ e+ h+ w+"}, {"labels", "n h w", Role::kIndices}},
      {{"spread", ""}, {"nearness", ""}, {"size", ""}},
      {NonNegativeAttr("delta_v", {0.5, 0.125, 1.0}),
       NonNegativeAttr("delta_d", {1.5, 0.5, 4.0}),
       IntAttr("order", {2, 1}, 1, 2), NonNegativeAttr("alpha", {1.0, 0.5}),
       NonNegativeAttr("beta", {1.0, 2.0}),
       NonNegativeAttr("gamma", {1.0, 0.001})},
      reference);
  op = Refining(std::move(op), [](const Form&, Signature& signature) {
    const Axes& x = signature.inputs[0];
    signature.work = {{{x[0], x[1], x[1], x[1]}, 2}};
  });
  return Layer(
      Within(std::move(op), 1,
             [](const Form& form) { return Range(0, form.shapes[0][1]); }),
      0, 8);
}

}  // namespace

Expr BernoulliLoss(const Expr& x, const Expr& logits) {
  return AnyOf({x, logits}, {[](const Exprs& own) {
                               return Map(Fn::kSoftplus, {own[1]}) -
                                      own[0] * own[1];
                             },
                             [](const Exprs& own) {
                               return Map(Fn::kSoftplus, {-own[1]}) + own[1] -
                                      own[0] * own[1];
                             }});
}

Op Loss(const char* name, const Entries& inputs, const char* dims,
        std::vector<AttrSpec> attrs, const Formula& formula,
        const std::function<int64_t(const Inputs&, const Attrs&)>& count,
        unsigned judged) {
  return Layer(WithReduction(Shaped(name, inputs, {{"loss", dims}},
                                    std::move(attrs), Single(formula)),
                             count),
               judged, 4);
}

std::vector<Op> LossOps() {
  using In = const Inputs&;
  const Entries pair = {{"a", "..."}, {"b", "..."}};
  const Hints of_logarithm = {kExpPoints, {-20, 20}, 20, 0};
  return {
      Pointwise("absolute_error", {"a", "b"}, kFloat,
                [](In in, const Attrs&) { return Whole(Abs(in[0] - in[1])); })
          .Means("`abs(a - b)`", "chainer:absolute_error"),
      Plain("mean_absolute_error", pair,
            [](In in, const Attrs&) { return MeanOfAll(Abs(in[0] - in[1])); })
          .Means("`mean(abs(a - b))`", "chainer:mean_absolute_error"),
      Plain(
          "mean_squared_error", pair,
          [](In in, const Attrs&) { return MeanOfAll(Square(in[0] - in[1])); })
          .Means("`mean((a - b)^2)`", "chainer:mean_squared_error"),
      Plain("l2_loss", {{"x", "..."}},
            [](In in, const Attrs&) { return HalfOfSquares(in[0]); })
          .Means("`sum(x*x) / 2`", "tf:L2Loss"),
      Loss("huber_loss", pair, "...",
           {NonNegativeAttr("delta", {1.0, 0.25, 1.3, 10.0})}, Huber)
          .Means("`d*d/2` up to delta, and then `delta * (d - delta/2)`, for "
                 "`d = abs(a - b)`",
                 "chainer:huber_loss"),
      Loss("contrastive_loss",
           {{"a", "n k"}, {"b", "n k"}, {"same", "n", Role::kMask}}, "n",
           {NonNegativeAttr("margin", {1.0, 0.3, 5.0})}, Contrastive)
          .Means("`d*d/2` where same, and else `relu(margin - d)^2 / 2`, for "
                 "the distance d between rows",
                 "chainer:contrastive"),
      Loss("triplet_loss",
           {{"anchor", "n k"}, {"positive", "n k"}, {"negative", "n k"}}, "n",
           {NonNegativeAttr("margin", {0.2, 1.0, 5.0})}, Triplet)
          .Means("`relu(p - n + margin)`, for the squared distances from the "
                 "anchor's rows",
                 "chainer:triplet"),
      Hinting(
          Loss("bernoulli_nll", {{"x", "..."}, {"logits", "..."}}, "...", {},
               [](In in, const Attrs&) { return BernoulliLoss(in[0], in[1]); }),
          0, {.likely = {0, 1}, .safe_magnitude = 4, .safe_specials = 0})
          .Means("`softplus(logits) - x * logits`", "chainer:bernoulli_nll"),
      Hinting(Loss("gaussian_nll",
                   {{"x", "..."}, {"mean", "..."}, {"ln_var", "..."}}, "...",
                   {}, GaussianLoss),
              2, of_logarithm)
          .Means("`((x - mean)^2 / exp(ln_var) + ln_var + log(2*pi)) / 2`",
                 "chainer:gaussian_nll"),
      Hinting(
          Loss("gaussian_kl", {{"mean", "..."}, {"ln_var", "..."}}, "...", {},
               [](In in, const Attrs&) {
                 return (Square(in[0]) + Exp(in[1]) - in[1] - 1) * 0.5;
               }),
          1, of_logarithm)
          .Means("`(mean^2 + exp(ln_var) - ln_var - 1) / 2`",
                 "chainer:gaussian_kl_divergence"),
      Covarying("cross_covariance", {{"a", "n+ p"}, {"b", "n+ q"}}, "p q",
                [](In in) { return Covariance(in[0], in[1]); })
          .Means("the covariances of the columns of a and b, over n; with "
                 "`penalty`, their `l2_loss`",
                 "chainer:cross_covariance"),
      Covarying("decov", {{"x", "n+ p"}}, "p p", OffDiagonal)
          .Means("`cross_covariance(x, x)`, with zeros on the diagonal",
                 "chainer:decov"),
      Discriminative().Means(
          "the three weighted terms of De Brabandere's clustering loss, for x "
          "[n, e, h, w] and "
          "labels from 1 to e, or 0 for none; the last takes a cluster's "
          "centres in all images as one vector",
          "chainer:discriminative_margin_based_clustering_loss"),
  };
}

}  // namespace tc
