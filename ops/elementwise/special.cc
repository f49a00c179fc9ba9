// The special functions.
#include <cmath>

#include "ops/common/elementwise.h"
#include "ops/core/families.h"
#include "tensor/elements.h"

namespace tc {
namespace {

// Zeros, poles and turns, where methods change, and where lgamma overflows.
constexpr double kGammaPoints[] = {1,
                                   2,
                                   0.5,
                                   1.4616321449683623,
                                   0,
                                   -1,
                                   -2,
                                   -0.5,
                                   -0.5040830082644554,
                                   -2.4570247382208006,
                                   -2.747682646727413,
                                   -3.14358088834998,
                                   -33.5,
                                   8,
                                   10,
                                   13,
                                   171.62,
                                   4.085e36,
                                   2.556e305};
// Where series change, and where I0 overflows, a little after exp does.
constexpr double kBesselPoints[] = {0,     3.75,  7.75, 8,     -8,     15,
                                    13.29, 88.72, 91.9, -91.9, 709.78, 713.98};
constexpr double kErfinvPoints[] = {0,    1,      -1,      0.5,
                                    -0.5, 0.9966, -0.9966, 0.99999994};
constexpr double kErfcinvPoints[] = {0,      1,     2,     0.5,   1.5,
                                     0.0034, 1e-10, 1e-30, 1e-300};
// exp(-2) and exp(-32) part the usual approximations.
constexpr double kProbabilities[] = {
    0, 1, 0.5, 0.1353352832, 0.8646647168, 0.02425, 1.2664e-14, 1e-30, 1e-300};
// Where the tails vanish or overflow in each format.
constexpr double kErfcxPoints[] = {0,  0.5, 4,    9.19,  10.05, 26.54,
                                   50, 5e7, -3.2, -9.38, -26.62};
constexpr double kNormalPoints[] = {0,   1,     -1,    5,    5.4,
                                    8.3, -5.4,  -10,   -13,  -14.1,
                                    -20, -37.5, -38.4, 14.1, 38.4};
constexpr double kOrders[] = {0, 1, 2, 3, 10, 34, 35};
constexpr double kShapes[] = {1, 0.5, 2, 1e-3, 20, 100, 171.62, 1000};

constexpr Hints kOfGamma = {kGammaPoints, {-170, kInfinity}};
// Past the safe magnitude only the slow tier will do.
constexpr Hints kOfShape = {kShapes, {0, 200}, 5000, kNans};

Op Costly(int cost, Op op) {
  op.judging.cost = cost;
  op.judging.cost_of_gradients = 4 * cost;
  return op;
}

// Outside these ranges of its inputs it is NaN. So before its own steering,
// most values that lie outside are folded in.
Op DefinedOn(const std::vector<Range>& ranges, Op op) {
  op.values.steer = [ranges, own = op.values.steer](
                        Case& c, const std::vector<Domain>& domains) {
    for (size_t input = 0; input < ranges.size(); ++input) {
      Tensor& x = c.inputs[input];
      const auto inside = [&](double v) {
        return v >= ranges[input].low && v <= ranges[input].high;
      };
      for (int64_t i = 0; i < x.size(); ++i) {
        if (inside(x[i]) || !std::isfinite(x[i]) || i % 16 == 15) continue;
        const double size = std::abs(x[i]);
        const double folded = inside(size)       ? size
                              : inside(1 / size) ? 1 / size
                                                 : 1 + size;
        if (Is(x.dtype(), kFloat))
          WritePart(x, i, domains[input].Conform(folded));
      }
    }
    if (own) own(c, domains);
  };
  return op;
}

Op Intricate(const char* name, Fn fn, const Hints& hints) {
  return Costly(4, Unary(name, fn, kFloat, hints));
}

Op Inverse(const char* name, Fn fn, const Hints& hints) {
  return DefinedOn({hints.likely}, Intricate(name, fn, hints));
}

// All inputs but the last are parameters, which get no gradient.
Op Parametrized(const char* name, Fn fn, const std::vector<const char*>& inputs,
                const std::vector<Hints>& hints) {
  Op op = Hinted(
      Pointwise(name, inputs, kFloat,
                [fn](const Inputs& in, const Attrs&) { return Map(fn, in); }),
      hints);
  for (size_t i = 0; i + 1 < inputs.size(); ++i)
    op.schema.operands[i].role = Role::kFrozen;
  op.schema.output_dtypes = [](const Form& form, DType) {
    return std::vector{form.dtypes.back()};
  };
  return Costly(16, std::move(op));
}

Op Polygamma() {
  Op op = Parametrized("polygamma", Fn::kPolygamma, {"n", "x"},
                       {{kOrders, {0, 12}, 200, 0}, kOfGamma});
  op.values.steer = [](Case& c, const std::vector<Domain>& domains) {
    Tensor& n = c.inputs[0];
    for (int64_t i = 0; i < n.size(); ++i) {
      const double whole = std::ceil(std::abs(n[i]));
      if (domains[0].Contains(whole)) WritePart(n, i, whole);
    }
  };
  return op;
}

// Most x lie in a tail, where the result is 0 or 1. So every other one is moved
// to within a few deviations of the peak.
Op Incomplete(const char* name, Fn fn, const std::vector<const char*>& inputs,
              const Hints& of_x) {
  std::vector<Hints> hints(inputs.size(), kOfShape);
  hints.back() = of_x;
  Op op = Parametrized(name, fn, inputs, hints);
  op.values.steer = [last = inputs.size() - 1](
                        Case& c, const std::vector<Domain>& domains) {
    // A parameter of 0 is unjudged.
    for (size_t input = 0; input < last; ++input) {
      Tensor& parameter = c.inputs[input];
      for (int64_t i = 0; i < parameter.size(); ++i) {
        if (parameter[i] == 0)
          WriteScalar(parameter, i, domains[input].Conform(1.0));
      }
    }
    Tensor& x = c.inputs[last];
    if (c.inputs[0].size() == 0 || c.inputs[last - 1].size() == 0) return;
    for (int64_t i = 1; i < x.size(); i += 2) {
      const double a = c.inputs[0][i % c.inputs[0].size()];
      const double b = c.inputs[last - 1][i % c.inputs[last - 1].size()];
      const double off = 6 * Unit(Mix(std::bit_cast<uint64_t>(x[i]) + i)) - 3;
      const double near =
          last == 1 ? a + off * std::sqrt(a)
                    : (a + off * std::sqrt(a * b / (a + b + 1))) / (a + b);
      if (near > 0 && (last == 1 || near < 1))
        WritePart(x, i, domains[last].Conform(near));
    }
  };
  std::vector<Range> ranges(inputs.size(), kPositive);
  ranges.back() = of_x.likely;
  return DefinedOn(ranges, std::move(op));
}

Expr LogBeta(const Inputs& in, const Attrs&) {
  const auto total = [](const Expr& x) {
    return Reduce(Reduction::kSum, x, {x.rank() - 1});
  };
  const Expr y = total(Map(Fn::kLgamma, in)) - Map(Fn::kLgamma, {total(in[0])});
  return Reshape(y, {y.shape().begin(), y.shape().end() - 1});
}

Expr Digamma(const Inputs& in, const Attrs&) {
  return Map(Fn::kPolygamma, {Count(0), in[0]});
}

}  // namespace

std::vector<Op> SpecialOps() {
  using enum Fn;
  const Hints of_bessel = {kBesselPoints, kExpRange};
  const Hints of_normal = {kNormalPoints, {-45, 45}};
  const Hints of_probability = {kProbabilities, {0, 1}};
  const Hints of_amount = {kShapes, kPositive};
  const Op lbeta = BuiltIn(OpBuilder("lbeta")
                               .Input("x", "... n+")
                               .Output("y", "...")
                               .Reference(LogBeta),
                           kFloat);
  return {
      Unary("erf", kErf, kFloat, {kErfPoints, {-30, 30}})
          .Means("", "tf.math:erf chainer:erf"),
      Unary("erfc", kErfc, kFloat, {kErfPoints, {-30, 30}})
          .Means("`1 - erf(x)`", "tf.math:erfc chainer:erfc"),
      Intricate("erfcx", kErfcx, {kErfcxPoints, {-28, kInfinity}})
          .Means("`exp(x*x) * erfc(x)`", "chainer:erfcx"),
      Inverse("erfinv", kErfinv, {kErfinvPoints, kUnitRange})
          .Means("the inverse of `erf`", "tf.math:erfinv chainer:erfinv"),
      Inverse("erfcinv", kErfcinv, {kErfcinvPoints, {0, 2}})
          .Means("the inverse of `erfc`", "chainer:erfcinv"),
      Intricate("ndtr", kNdtr, of_normal)
          .Means("the normal CDF, `erfc(-x/sqrt(2)) / 2`", "chainer:ndtr"),
      Inverse("ndtri", kNdtri, of_probability)
          .Means("the inverse of `ndtr`", "tf.math:ndtri chainer:ndtri"),
      Intricate("log_ndtr", kLogNdtr, {kNormalPoints, {-kInfinity, 45}})
          .Means("`log(ndtr(x))`", "chainer:log_ndtr"),
      Intricate("lgamma", kLgamma, kOfGamma)
          .Means("`log(abs(gamma(x)))`", "tf.math:lgamma chainer:lgamma"),
      Costly(4, Hinted(FloatOfIntegers(
                           Pointwise("digamma", {"x"}, kFloat, Digamma)),
                       {kOfGamma}))
          .Means("the derivative of `lgamma`",
                 "tf.math:digamma chainer:digamma"),
      Polygamma().Means(
          "the nth derivative of `digamma`; NaN unless n is 0, 1, 2, ...",
          "tf.math:polygamma chainer:polygamma"),
      DefinedOn({{1, kInfinity}}, Parametrized("zeta", kZeta, {"s", "q"},
                                               {{kOrders, {1, 60}, 1000},
                                                {kGammaPoints, kPositive}}))
          .Means("the sum of `(q + k)^-s` for k from 0; NaN for s < 1, and for "
                 "q < 0 unless s is whole",
                 "tf.math:zeta"),
      Costly(4, Probed(Hinted(lbeta, {{kGammaPoints, kPositive, 1e30, kNans}})))
          .Means("`sum(lgamma(x)) - lgamma(sum(x))` over the last axis",
                 "tf.math:lbeta"),
      Incomplete("igamma", kIgamma, {"a", "x"}, of_amount)
          .Means("the regularised lower incomplete gamma function",
                 "tf.math:igamma"),
      Incomplete("igammac", kIgammac, {"a", "x"}, of_amount)
          .Means("`1 - igamma(a, x)`", "tf.math:igammac"),
      Incomplete("betainc", kBetainc, {"a", "b", "x"}, of_probability)
          .Means("the regularised incomplete beta function", "tf.math:betainc"),
      Intricate("bessel_i0", kBesselI0, of_bessel)
          .Means("the modified Bessel function I0", "tf.math:bessel_i0"),
      Intricate("bessel_i1", kBesselI1, of_bessel)
          .Means("the modified Bessel function I1", "tf.math:bessel_i1"),
      Intricate("bessel_i0e", kBesselI0e, {kBesselPoints})
          .Means("`exp(-abs(x)) * bessel_i0(x)`", "tf.math:bessel_i0e"),
      Intricate("bessel_i1e", kBesselI1e, {kBesselPoints})
          .Means("`exp(-abs(x)) * bessel_i1(x)`", "tf.math:bessel_i1e"),
  };
}

}  // namespace tc
