// Elementwise ops of one input.
#include <cmath>
#include <numbers>

#include "ops/families.h"
#include "tensor/errors.h"

namespace tc {
namespace {

using std::numbers::pi;

// Where exp overflows, turns subnormal and vanishes in f16, f32 and f64; where
// it falls below an ulp of 1; and where its argument reduction turns.
constexpr double kExpPoints[] = {0,
                                 0.34657359,
                                 -0.34657359,
                                 0.69314718,
                                 1,
                                 -1,
                                 11.089866,
                                 -9.704,
                                 -16.6355,
                                 16.6355,
                                 20,
                                 -20,
                                 36.7368,
                                 -36.7368,
                                 44.36,
                                 -44.36,
                                 88.722839,
                                 -88.722839,
                                 -87.33654,
                                 -103.2789,
                                 354.89,
                                 709.782712893384,
                                 -709.782712893384,
                                 -708.3964,
                                 -744.44};
// A hyperbolic function is still finite where exp has overflowed.
constexpr double kHyperbolicPoints[] = {
    0,        0.55,      1,      -1,       4.5,       9.01,      -9.01,
    11.09,    11.78,     19.06,  44.36,    -44.36,    88.7228,   -88.7228,
    89.41598, -89.41598, 354.89, 709.7827, 710.47586, -710.47586};
constexpr double kLogPoints[] = {1, 1, 0.70710678, 1.41421356, 0.5, 2, 0};
constexpr double kLog1pPoints[] = {0, -1, -0.29289322, 0.41421356, -0.5, 1};
constexpr double kUnitPoints[] = {0, 1, -1, 0.5, -0.5, 0.70710678, -0.70710678};
constexpr double kCirclePoints[] = {
    0,      pi / 4,   pi / 2,        -pi / 2,    pi,       -pi,      3 * pi / 2,
    2 * pi, 100 * pi, 1001 * pi / 2, 37000 * pi, 1e6 * pi, 1e9 * pi, 1e22};
// Where erf reaches 1, and erfc vanishes, in each format.
constexpr double kErfPoints[] = {0,    0.84375, 1,     -1,   2,
                                 3.1,  3.92,    -3.92, 5.92, -5.92,
                                 9.19, 10.05,   26.54, 27.2};
constexpr double kRoundingPoints[] = {0,      0.5,     -0.5,   1,      -1,
                                      1.5,    2.5,     -2.5,   0x1p22, 0x1p23,
                                      0x1p31, -0x1p31, 0x1p52, 0x1p63};

constexpr Range kPositive = {0, kInfinity};
constexpr Range kUnitRange = {-1, 1};
constexpr Range kExpRange = {-750, 750};

OpBuilder OfOneInput(const char* name) {
  return OpBuilder(name).Input("x", "...").Output("y", "...");
}

Op Hinted(const OpBuilder& builder, unsigned kinds, const Hints& hints = {}) {
  Op op = BuiltIn(builder, kinds);
  op.hints = [hints](const Form& form, size_t, const Format&) {
    Hints own = hints;
    // The real axis's limits mean nothing in the plane.
    if (Is(form.dtypes[0], kComplex)) own.likely = Hints().likely;
    return own;
  };
  return op;
}

Op Unary(const char* name, Fn fn, unsigned kinds, const Hints& hints = {}) {
  const auto reference = [fn](const Inputs& in, const Attrs&) {
    return Map(fn, in);
  };
  return Hinted(OfOneInput(name).Reference(reference), kinds, hints);
}

// For a function whose complex results are unjudged where they grow too large.
Op Bounded(Op op, double safe_for_c64, double safe_for_c128) {
  op.hints = [=, real_hints = op.hints](const Form& form, size_t input,
                                        const Format& accumulate) {
    Hints hints = real_hints(form, input, accumulate);
    if (form.dtypes[0] == c64) hints.safe_magnitude = safe_for_c64;
    if (form.dtypes[0] == c128) hints.safe_magnitude = safe_for_c128;
    return hints;
  };
  return op;
}

Op Exponential(const char* name, Fn fn, const Hints& hints) {
  return Bounded(Unary(name, fn, kInexact, hints), 100, 750);
}

Op WithPoleAtZero(Op op) {
  op.steer = AvoidingComplexZero(0);
  return op;
}

Op Predicate(const char* name, Fn fn) {
  return GivingBooleans(Unary(name, fn, kInexact));
}

Op Abs() {
  const auto reference = [](const Inputs& in, const Attrs& attrs) {
    const bool complex = Is(FormOf(in, attrs).dtypes[0], kComplex);
    return Map(complex ? Fn::kHypot : Fn::kAbs, in);
  };
  Op op = Hinted(OfOneInput("abs").Reference(reference), kNumbers);
  op.output_dtypes = [](const Form&, DType data) {
    return std::vector{PartType(data)};
  };
  return op;
}

Op Relu() {
  const auto reference = [](const Inputs& in, const Attrs&) {
    return Map(Fn::kRelu, {in[0], 0});
  };
  return Hinted(OfOneInput("relu").Reference(reference), kReals);
}

Expr Converted(const Inputs& in, const Attrs& attrs) {
  const DType target = ParseDType(attrs.Text("to"));
  if (target == boolean) return Map(Fn::kNotEqual, {in[0], 0});
  const bool truncates =
      Is(FormOf(in, attrs).dtypes[0], kFloat) && Is(target, kIntegers);
  return Map(truncates ? Fn::kTrunc : Fn::kIdentity, in);
}

Op Cast() {
  std::vector<Attr> targets;
  targets.reserve(kDTypeTable.size());
  for (const DTypeInfo& info : kDTypeTable) targets.emplace_back(info.name);
  Op op =
      Hinted(OfOneInput("cast").Attribute("to", targets).Reference(Converted),
             kAllKinds, {kRoundingPoints});
  op.attrs[0].fallback.reset();
  op.named_dtype = [](const Attrs& attrs) {
    return ParseDType(attrs.Text("to"));
  };
  op.output_dtypes = [](const Form& form, DType from) {
    const DType target = ParseDType(form.attrs.Text("to"));
    if (Is(from, kComplex) && Is(target, kReals)) {
      Fail("a complex dtype can be cast only to a complex one or to bool");
    }
    return std::vector{target};
  };
  op.narrow = [](const Form& form, size_t, Domain& domain) {
    const DType target = ParseDType(form.attrs.Text("to"));
    if (!Is(domain.dtype(), kFloat) || !Is(target, kIntegers)) return;
    // Those that still fit once their fraction is dropped.
    domain.KeepRange(
        std::nextafter(static_cast<Scalar>(Least(target)) - 1, 0.0L),
        std::nextafter(static_cast<Scalar>(Greatest(target)) + 1, 0.0L));
  };
  return op;
}

}  // namespace

std::vector<Op> UnaryOps() {
  using enum Fn;
  const Hints gated = {.hard_points = kExpPoints,
                       .likely = kExpRange,
                       .safe_specials = kNans | kPlusInfinity};
  return {
      Abs(),
      Unary("negative", kNegative, kNumbers),
      Unary("sign", kSign, kReals),
      Unary("floor", kFloor, kFloat, {kRoundingPoints}),
      Unary("ceil", kCeil, kFloat, {kRoundingPoints}),
      Unary("trunc", kTrunc, kFloat, {kRoundingPoints}),
      Unary("round", kRound, kFloat, {kRoundingPoints}),
      Bounded(Unary("square", kSquare, kNumbers), 0x1p62, 0x1p510),
      Unary("sqrt", kSqrt, kInexact, {.likely = kPositive}),
      WithPoleAtZero(Unary("rsqrt", kRsqrt, kInexact, {.likely = kPositive})),
      WithPoleAtZero(Unary("reciprocal", kReciprocal, kInexact)),
      Exponential("exp", kExp, {kExpPoints, kExpRange}),
      Exponential("expm1", kExpm1, {kExpPoints, kExpRange}),
      WithPoleAtZero(Unary("log", kLog, kInexact, {kLogPoints, kPositive})),
      Unary("log1p", kLog1p, kInexact, {kLog1pPoints, {-1, kInfinity}}),
      Exponential("sin", kSin, {kCirclePoints}),
      Exponential("cos", kCos, {kCirclePoints}),
      Unary("tan", kTan, kInexact, {kCirclePoints}),
      Unary("asin", kAsin, kInexact, {kUnitPoints, kUnitRange}),
      Unary("acos", kAcos, kInexact, {kUnitPoints, kUnitRange}),
      Unary("atan", kAtan, kInexact, {kUnitPoints}),
      Exponential("sinh", kSinh, {kHyperbolicPoints, kExpRange}),
      Exponential("cosh", kCosh, {kHyperbolicPoints, kExpRange}),
      Unary("tanh", kTanh, kInexact, {kHyperbolicPoints, kExpRange}),
      Unary("asinh", kAsinh, kInexact, {kUnitPoints}),
      Unary("acosh", kAcosh, kInexact, {kLogPoints, {1, kInfinity}}),
      Unary("atanh", kAtanh, kInexact, {kUnitPoints, kUnitRange}),
      Unary("erf", kErf, kFloat, {kErfPoints, {-30, 30}}),
      Unary("erfc", kErfc, kFloat, {kErfPoints, {-30, 30}}),
      Predicate("isnan", kIsNan),
      Predicate("isinf", kIsInf),
      Predicate("isfinite", kIsFinite),
      Relu(),
      Unary("sigmoid", kSigmoid, kFloat, {kExpPoints, kExpRange}),
      Unary("log_sigmoid", kLogSigmoid, kFloat, {kExpPoints, kExpRange}),
      Unary("softplus", kSoftplus, kFloat, {kExpPoints, kExpRange}),
      Unary("silu", kSilu, kFloat, gated),
      Unary("gelu", kGelu, kFloat,
            {kErfPoints, {-40, 40}, kInfinity, gated.safe_specials}),
      Cast(),
  };
}

}  // namespace tc
