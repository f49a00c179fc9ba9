// Normalisation by batch, by group, by neighbourhood and by length.
#include <algorithm>

#include "ops/common/layers.h"
#include "ops/core/families.h"
#include "oracle/estimate.h"
#include "oracle/grad/compounds.h"

namespace tc {
namespace {

AttrSpec EpsilonAttr() {
  return NonNegativeAttr("epsilon", {1e-5, 1e-3, 0.1, 1e-6});
}

// [c] as [c, 1...], to meet x [n, c, spatial...].
Expr PerChannel(const Expr& values, const Expr& x) {
  return Reshape(values, Joined({x.dim(1)}, Shape(x.rank() - 2, 1)));
}

struct Moments {
  Expr mean;
  Expr deviations;
  Expr squares;
  Expr variance;
};

Moments MomentsOf(const Expr& x, const Ints& axes) {
  const auto [deviations, squares] = DeviationsFromMean(x, axes);
  return {Mean(x, axes, Reduction::kRunningSum), deviations, squares,
          Over(squares, Counted(Volume(Pick(x.shape(), axes))))};
}

Moments OfBatch(const Expr& x) {
  return MomentsOf(x, Replacing(Iota(x.rank()), 1, {}));
}

Moments Running(const Inputs& in) {
  const Expr mean = PerChannel(in[3], in[0]);
  return {mean, in[0] - mean, 0, PerChannel(in[4], in[0])};
}

Expr Affine(const Moments& moments, const Expr& scale, const Expr& bias,
            const Attrs& attrs) {
  const Expr inverse =
      Map(Fn::kRsqrt, {moments.variance + attrs.Real("epsilon")});
  return OrWithMeanFolded(
      OrCutBeforeBias(moments.deviations * inverse * scale) + bias,
      Detached(moments.mean * inverse * scale), Detached(bias));
}

Expr BatchNorm(const Inputs& in, const Moments& moments, const Attrs& attrs) {
  return Affine(moments, PerChannel(in[1], in[0]), PerChannel(in[2], in[0]),
                attrs);
}

Exprs FusedBatchNorm(const Inputs& in, const Attrs& attrs) {
  if (!attrs.Flag("training"))
    return {BatchNorm(in, Running(in), attrs), in[3], in[4]};
  const Moments batch = OfBatch(in[0]);
  const int64_t count = Volume(Replacing(in[0].shape(), 1, {}));
  return {
      BatchNorm(in, batch, attrs), Flattened(batch.mean),
      Flattened(Over(batch.squares, Counted(std::max<int64_t>(
                                        count - attrs.Int("correction"), 1))))};
}

Expr BatchRenorm(const Inputs& in, const Attrs& attrs) {
  const Moments batch = OfBatch(in[0]);
  const Moments running = Running(in);
  const Expr epsilon = attrs.Real("epsilon");
  const Expr inverse = Map(Fn::kRsqrt, {running.variance + epsilon});
  const Expr r_max = attrs.Real("r_max");
  const Expr d_max = attrs.Real("d_max");
  const Expr r =
      Detached(Clamped(Map(Fn::kSqrt, {batch.variance + epsilon}) * inverse,
                       Map(Fn::kReciprocal, {r_max}), r_max));
  const Expr d =
      Detached(Clamped((batch.mean - running.mean) * inverse, -d_max, d_max));
  return Affine(batch, r, d, attrs) * PerChannel(in[1], in[0]) +
         PerChannel(in[2], in[0]);
}

Expr GroupNorm(const Inputs& in, const Attrs& attrs) {
  const Expr& x = in[0];
  const int64_t groups = attrs.Int("groups");
  const Shape channels = {groups, x.dim(1) / groups, 1};
  const Expr grouped = Reshape(
      x, {x.dim(0), groups, channels[1], ElementCount(SpatialOf(x.shape()))});
  return Reshape(Affine(MomentsOf(grouped, {2, 3}), Reshape(in[1], channels),
                        Reshape(in[2], channels), attrs),
                 x.shape());
}

// Of x [n, c, spatial...], and a scale and a bias for each channel. With a role
// for them, it has a mean and a variance for each too.
Op OverChannels(const char* name, std::vector<AttrSpec> attrs,
                decltype(JudgingRules::reference) reference,
                std::optional<Role> of_moments = {},
                std::vector<Operand> outputs = {{"y"}}) {
  attrs.insert(attrs.begin(), EpsilonAttr());
  Op op = {.name = name,
           .schema = {.operands = {{"x"},
                                   {"scale", Role::kData, true},
                                   {"bias", Role::kData, true}},
                      .outputs = std::move(outputs),
                      .attrs = std::move(attrs),
                      .dim_names = {"n", "c", "spatial"},
                      .ranks = {2, 5}},
           .judging = {.reference = std::move(reference)}};
  if (of_moments) {
    for (const char* moment : {"mean", "variance"})
      op.schema.operands.push_back({moment, *of_moments, true});
    op = Within(std::move(op), 4,
                [](const Form&) { return Range(0, kInfinity); });
  }
  op.shapes.signature = [count = op.schema.operands.size()](const Form& form) {
    const Axis c = {.dim = 1, .name = "c", .least = 1, .grouped = true};
    Axes x = Axes{{0, "n", 1}, c} + PlainAxes(form.rank() - 2, 2, "spatial");
    for (Axis& axis : x) axis.least = 1;
    Signature signature = {std::vector(count, Axes{c}), {x}};
    signature.inputs[0] = x;
    if (form.attrs.contains("groups"))
      signature.groups = form.attrs.Int("groups");
    return signature;
  };
  return Layer(std::move(op), 0, 4);
}

Op FusedBatchNormOp() {
  Op op = OverChannels(
      "fused_batch_norm",
      {{"training", AttrKind::kFlag, true, {false, true, true}},
       IntAttr("correction", {1, 0}, 0, 1)},
      FusedBatchNorm, Role::kFrozen,
      {{"y"}, {"used_mean", Role::kFrozen}, {"used_variance", Role::kFrozen}});
  return Refining(std::move(op), [](const Form&, Signature& signature) {
    signature.outputs.resize(3, signature.inputs[1]);
  });
}

Op GroupNormOp() {
  Op op =
      OverChannels("group_norm", {IntAttr("groups", {1, 2, 2, 3, 4, 8, 32}, 1)},
                   Single(GroupNorm));
  op.shapes.adapt = [](Form& form, int64_t groups) {
    form.attrs["groups"] = groups;
  };
  return op;
}

Expr NearbySums(const Expr& x, const Attrs& attrs) {
  const int axis = static_cast<int>(attrs.Int("axis"));
  const int64_t n = x.dim(axis);
  const int64_t radius = std::min(attrs.Int("radius"), n);
  ExpectTable(n * (2 * radius + 1));
  Ints sources;
  sources.reserve(n * (2 * radius + 1));
  for (int64_t i = 0; i < n; ++i) {
    for (int64_t j = i - radius; j <= i + radius; ++j)
      sources.push_back(j >= 0 && j < n ? j : kOutside);
  }
  const Expr terms = Kept(x);
  const Expr sums =
      SumAlong(Reshape(Take(terms, axis, sources),
                       Replacing(x.shape(), axis, {n, 2 * radius + 1})),
               axis + 1);
  // A kernel may multiply the line by a band of ones, and so an overflow by 0.
  return UnjudgedWhere(
      sums, Map(Fn::kIsNan, {Reduce(Reduction::kMax, Abs(terms), {axis})}));
}

Expr ResponseBase(const Expr& x, const Attrs& attrs) {
  return Kept(NearbySums(Square(x), attrs) * attrs.Real("alpha") +
              attrs.Real("bias"));
}

Expr Damping(const Expr& base, const Attrs& attrs) {
  const double exponent = -attrs.Real("beta");
  return Either(Map(Fn::kPow, {base, exponent}), Exp(Log(base) * exponent));
}

Expr LocalResponse(const Inputs& in, const Attrs& attrs) {
  return in[0] * Damping(ResponseBase(in[0], attrs), attrs);
}

Expr LocalResponseGrad(const Inputs& in, const Attrs& attrs) {
  const Expr base = ResponseBase(in[1], attrs);
  return in[0] * Damping(base, attrs) -
         NearbySums(in[0] * in[2] / base, attrs) * in[1] * attrs.Real("alpha") *
             (2 * attrs.Real("beta"));
}

Op OverNeighbours(const char* name, const Entries& inputs, const char* output,
                  const Formula& formula) {
  Op op = Shaped(name, inputs, {{output, "..."}},
                 {{"axis", AttrKind::kAxis, 1},
                  IntAttr("radius", {2, 0, 1, 3, 5}, 0, 64),
                  NonNegativeAttr("bias", {1.0, 2.0, 0.5}),
                  NonNegativeAttr("alpha", {1.0, 1e-4, 0.1}),
                  NonNegativeAttr("beta", {0.75, 0.5, 1.0, 0.3})},
                 Single(formula));
  op.schema.ranks = {2, 5};
  return Layer(std::move(op), 0, 8);
}

Op ByLength(const char* name, double epsilon, const Formula& formula) {
  return Layer(Shaped(name, {{"x", "..."}}, {{"y", "..."}},
                      {{"axes", AttrKind::kAxes},
                       NonNegativeAttr("epsilon", {epsilon, 1e-3, 0.5})},
                      Single(formula)),
               0);
}

}  // namespace

std::vector<Op> ChannelNormOps() {
  return {
      OverChannels("batch_norm", {},
                   Single([](const Inputs& in, const Attrs& attrs) {
                     return BatchNorm(in, OfBatch(in[0]), attrs);
                   }))
          .Means("`layer_norm` of each channel of x [n, c, spatial...], with a "
                 "scale and a bias for each",
                 "chainer:batch_normalization"),
      OverChannels("batch_norm_inference", {},
                   Single([](const Inputs& in, const Attrs& attrs) {
                     return BatchNorm(in, Running(in), attrs);
                   }),
                   Role::kData)
          .Means("`batch_norm` with a given mean and variance",
                 "chainer:fixed_batch_normalization "
                 "chainer:fixed_batch_renormalization"),
      FusedBatchNormOp().Means(
          "one of those two, and the mean and variance that it used; in "
          "`training`, "
          "the variance it gives divides by `max(count - correction, 1)`",
          "tf:FusedBatchNorm"),
      Requiring(OverChannels("batch_renorm",
                             {NonNegativeAttr("r_max", {1.0, 1.5, 3.0}),
                              NonNegativeAttr("d_max", {0.0, 0.25, 5.0})},
                             Single(BatchRenorm), Role::kFrozen),
                "r_max must be 1 or more",
                [](const Attrs& attrs) { return attrs.Real("r_max") >= 1; })
          .Means("`batch_norm`, moved towards `batch_norm_inference` by a "
                 "factor within `r_max` and a "
                 "shift within `d_max`, which its gradient takes as constants",
                 "chainer:batch_renormalization"),
      GroupNormOp().Means("`layer_norm` of each of an image's `groups` of "
                          "channels, with a scale and a bias for each channel",
                          "chainer:group_normalization"),
      OverNeighbours("lrn", {{"x", "..."}}, "y", LocalResponse)
          .Means("`x / (bias + alpha * s)^beta`, where s adds up `x*x` within "
                 "`radius` along the axis",
                 "tf:LRN chainer:local_response_normalization"),
      OverNeighbours("lrn_grad",
                     {{"g", "..."}, {"x", "..."}, {"y", "...", Role::kFrozen}},
                     "gradient", LocalResponseGrad)
          .Means("`lrn`'s gradient, from its saved output y", "tf:LRNGrad"),
      ByLength("l2_normalize", 1e-12,
               [](const Inputs& in, const Attrs& attrs) {
                 const Expr squares = Sum(Square(in[0]), attrs.List("axes"));
                 return in[0] * Map(Fn::kRsqrt,
                                    {Map(Fn::kMaximum,
                                         {squares, attrs.Real("epsilon")})});
               })
          .Means("`x / sqrt(max(sum(x*x), epsilon))`", "tf.math:l2_normalize"),
      ByLength("normalize", 1e-5,
               [](const Inputs& in, const Attrs& attrs) {
                 return in[0] / (Norm(in[0], attrs.List("axes")) +
                                 attrs.Real("epsilon"));
               })
          .Means("`x / (norm(x) + epsilon)`", "chainer:normalize"),
  };
}

}  // namespace tc
