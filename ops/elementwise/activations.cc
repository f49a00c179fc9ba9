// Activations.
#include "ops/common/arrays.h"
#include "ops/common/elementwise.h"
#include "ops/core/families.h"
#include "oracle/grad/rules.h"

namespace tc {
namespace {

using enum Fn;

constexpr double kCorners[] = {0, 6, 3, -3, 2.5, -2.5, 20};
constexpr Hints kOfExp = {kExpPoints, kExpRange};
constexpr Hints kOfRamp = {kCorners, {-30, 30}};
// A gate of 0 leaves -inf unjudged.
constexpr unsigned kGatedSpecials = kNans | kPlusInfinity;

Expr Relu(const Expr& x) { return Map(kRelu, {x, 0}); }
Expr Ramp(const Expr& x, const Expr& top) {
  return Relu(Map(kMinimum, {x, top}));
}

// A gradient that is one thing above 0, another below, and anything between at
// 0.
Expr AcrossZero(const Expr& x, const Expr& above, const Expr& below) {
  const Expr gradient = Select(Less(0, x), above,
                               Select(Less(x, 0), below, Either(below, above)));
  return WithKinks(gradient, IsZero(x), x);
}

Expr Leaky(const Expr& input, const Expr& any_slope) {
  const Shape shape = BroadcastShape({input.shape(), any_slope.shape()});
  const Expr x = Broadcast(input, shape);
  const Expr slope = Broadcast(any_slope, shape);
  // A kernel may put 0 on either side.
  const Expr upper = Select(IsZero(x), Either(x, x * slope), x);
  return AsActivation(WithRule(Select(Less(x, 0), x * slope, upper), {x, slope},
                               [=](const Expr&, const Expr& g) {
                                 return std::vector{AcrossZero(x, g, g * slope),
                                                    g * Map(kMinimum, {x, 0})};
                               }));
}

// Its gradient may start from the output, as that of expm1 does.
Expr Elu(const Expr& x, double alpha, double scale) {
  const Expr positive = Less(0, x);
  const auto scaled = [scale](const Expr& y) {
    return scale == 1 ? y : y * scale;
  };
  const Expr negative_part = Select(positive, 0, x);
  const Expr y =
      scaled(Select(positive, x, Map(kExpm1, {negative_part}) * alpha));
  return AsActivation(WithRule(y, {x}, [=](const Expr& own, const Expr& g) {
    const Expr from_output = Map(kStored, {Select(positive, 0, own)}) +
                             Map(kStored, {scaled(alpha)});
    const Expr slope =
        Either(from_output, scaled(Map(kExp, {negative_part}) * alpha));
    return std::vector{AcrossZero(x, scaled(g), g * slope)};
  }));
}

Expr HardGate(const Expr& x) {
  return Either(Ramp(x + 3, 6) / 6, Ramp(x / 6 + 0.5, 1));
}

using OfX = Expr (*)(const Expr& x, const Attrs& attrs);

Op Activation(const char* name, const Hints& hints, OfX formula,
              std::vector<AttrSpec> attrs = {}) {
  const auto reference = [formula](const Inputs& in, const Attrs& given) {
    return formula(in[0], given);
  };
  return Hinted(FloatOfIntegers(Pointwise(name, {"x"}, kFloat, reference,
                                          std::move(attrs))),
                {hints});
}

Op Rectifier(const char* name, const Hints& hints,
             Expr (*formula)(const Expr&)) {
  const auto reference = [formula](const Inputs& in, const Attrs&) {
    return formula(in[0]);
  };
  return Hinted(Pointwise(name, {"x"}, kReals, reference), {hints});
}

Op Sigmoid() {
  Op op = Unary("sigmoid", kSigmoid, kFloat, kOfExp);
  op.schema.more_kinds |= kComplex;
  return op;
}

Op ConcatenatedRelu() {
  Op op =
      Moving("crelu", {{"axis", AttrKind::kAxis, 1}},
             [](const Inputs& in, const Attrs& attrs) {
               return AsActivation(Concat({Relu(in[0]), Relu(-in[0])},
                                          static_cast<int>(attrs.Int("axis"))));
             },
             {1, kMaxRank});
  op.schema.kinds = kFloat;
  return op;
}

}  // namespace

std::vector<Op> ActivationOps() {
  const AttrSpec alpha = RealAttr("alpha", {1.0, 0.5, 2.0, 0.1});
  return {
      Rectifier("relu", {}, Relu).Means("`max(x, 0)`", "tf:Relu chainer:relu"),
      Rectifier("relu6", kOfRamp, [](const Expr& x) { return Ramp(x, 6); })
          .Means("`clip(x, 0, 6)`", "tf:Relu6 chainer:relu6"),
      Activation("clipped_relu", kOfRamp,
                 [](const Expr& x, const Attrs& a) {
                   return Ramp(x, Count(a.Real("ceiling")));
                 },
                 {RealAttr("ceiling", {20.0, 1.0, 6.0, 2.5})})
          .Means("`clip(x, 0, ceiling)`", "chainer:clipped_relu"),
      Activation("leaky_relu", {},
                 [](const Expr& x, const Attrs& a) {
                   return Leaky(x, a.Real("slope"));
                 },
                 {RealAttr("slope", {0.2, 0.01, 0.5, 2.0, -0.25})})
          .Means("`slope * x` below 0, and else x", "chainer:leaky_relu"),
      Probed(Aligned("prelu", "slope", Leaky))
          .Means("`leaky_relu`, with slopes that lie along x's axes from "
                 "`axis` on",
                 "chainer:prelu"),
      Pointwise(
          "rrelu", {"x", "slope"}, kFloat,
          [](const Inputs& in, const Attrs&) { return Leaky(in[0], in[1]); })
          .Means("`leaky_relu`, with its random slopes as an input",
                 "chainer:rrelu"),
      ConcatenatedRelu().Means("`concat(relu(x), relu(-x))`", "chainer:crelu"),
      Activation("elu", kOfExp,
                 [](const Expr& x, const Attrs& a) {
                   return Elu(x, a.Real("alpha"), 1);
                 },
                 {alpha})
          .Means("x above 0, and else `alpha * expm1(x)`",
                 "tf:Elu chainer:elu"),
      Activation("selu", kOfExp,
                 [](const Expr& x, const Attrs&) {
                   return Elu(x, kSeluAlpha, kSeluScale);
                 })
          .Means("`scaled_elu` with its defaults, 1.6732632423543772 and "
                 "1.0507009873554805",
                 "tf:Selu"),
      Activation("scaled_elu", kOfExp,
                 [](const Expr& x, const Attrs& a) {
                   return Elu(x, a.Real("alpha"), a.Real("scale"));
                 },
                 {RealAttr("alpha", {kSeluAlpha, 1.0, 0.1}),
                  RealAttr("scale", {kSeluScale, 2.0, 0.3})})
          .Means("`scale * elu(x)`", "chainer:selu"),
      Sigmoid().Means("`1 / (1 + exp(-x))`",
                      "tf:Sigmoid tf.math:sigmoid chainer:sigmoid"),
      Activation("hard_sigmoid", kOfRamp,
                 [](const Expr& x, const Attrs&) {
                   return AsActivation(Ramp(x / 5 + 0.5, 1));
                 })
          .Means("`clip(x/5 + 1/2, 0, 1)`", "chainer:hard_sigmoid"),
      Activation(
          "hsigmoid", kOfRamp,
          [](const Expr& x, const Attrs&) { return AsActivation(HardGate(x)); })
          .Means("`relu6(x + 3) / 6`", "megengine:hsigmoid"),
      Activation("hswish", {kCorners, {-30, 30}, kInfinity, kGatedSpecials},
                 [](const Expr& x, const Attrs&) {
                   return AsActivation(x * HardGate(x));
                 })
          .Means("`x * hsigmoid(x)`", "megengine:hswish"),
      Unary("log_sigmoid", kLogSigmoid, kFloat, kOfExp)
          .Means("`-softplus(-x)`", "tf.math:log_sigmoid"),
      Unary("softplus", kSoftplus, kFloat, kOfExp)
          .Means("`log(1 + exp(x))`", "tf:Softplus tf.math:softplus"),
      Activation("scaled_softplus", kOfExp,
                 [](const Expr& x, const Attrs& a) {
                   return AsActivation(Map(kSoftplus, {x * a.Real("beta")}) /
                                       a.Real("beta"));
                 },
                 {RealAttr("beta", {1.0, 2.0, 0.5, 10.0})})
          .Means("`softplus(beta * x) / beta`", "chainer:softplus"),
      Activation("softsign", {.safe_specials = kNans},
                 [](const Expr& x, const Attrs&) {
                   return AsActivation(x / (1 + Map(kAbs, {x})));
                 })
          .Means("`x / (1 + abs(x))`", "tf:Softsign tf.math:softsign"),
      Unary("silu", kSilu, kFloat,
            {kExpPoints, kExpRange, kInfinity, kGatedSpecials})
          .Means("`x * sigmoid(x)`", "megengine:silu"),
      Probed(Aligned("swish", "beta",
                     [](const Expr& x, const Expr& beta) {
                       return AsActivation(x * Map(kSigmoid, {beta * x}));
                     }))
          .Means("`x * sigmoid(beta * x)`, with beta along x's axes from "
                 "`axis` on",
                 "chainer:swish"),
      Unary("gelu", kGelu, kFloat,
            {kErfPoints, {-40, 40}, kInfinity, kGatedSpecials})
          .Means("`x/2 * (1 + erf(x/sqrt(2)))`"),
  };
}

}  // namespace tc
