// Elementwise ops of one input.
#include <cmath>
#include <numbers>

#include "base/errors.h"
#include "ops/common/arrays.h"
#include "ops/common/elementwise.h"
#include "ops/core/families.h"

namespace tc {
namespace {

using std::numbers::pi;

// A hyperbolic function is still finite where exp has overflowed.
constexpr double kHyperbolicPoints[] = {
    0,        0.55,      1,      -1,       4.5,       9.01,      -9.01,
    11.09,    11.78,     19.06,  44.36,    -44.36,    88.7228,   -88.7228,
    89.41598, -89.41598, 354.89, 709.7827, 710.47586, -710.47586};
constexpr double kLogPoints[] = {1, 1, 0.70710678, 1.41421356, 0.5, 2, 0};
constexpr double kDecades[] = {1, 10, 1000, 0.1, 1e10, 1e22, 0.70710678, 0};
constexpr double kLog1pPoints[] = {0, -1, -0.29289322, 0.41421356, -0.5, 1};
constexpr double kUnitPoints[] = {0, 1, -1, 0.5, -0.5, 0.70710678, -0.70710678};
constexpr double kCirclePoints[] = {
    0,      pi / 4,   pi / 2,        -pi / 2,    pi,       -pi,      3 * pi / 2,
    2 * pi, 100 * pi, 1001 * pi / 2, 37000 * pi, 1e6 * pi, 1e9 * pi, 1e22};
constexpr double kRoundingPoints[] = {0,      0.5,     -0.5,   1,      -1,
                                      1.5,    2.5,     -2.5,   0x1p22, 0x1p23,
                                      0x1p31, -0x1p31, 0x1p52, 0x1p63};

// For a function whose complex results are unjudged where they grow too large.
Op Bounded(Op op, double safe_for_c64, double safe_for_c128) {
  op.values.hints = [=, real_hints = op.values.hints](
                        const Form& form, size_t input,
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
  op.values.steer = AvoidingComplexZero(0);
  return op;
}

Op Predicate(const char* name, Fn fn) {
  return GivingBooleans(
      Pointwise(name, {"x"}, kInexact,
                [fn](const Inputs& in, const Attrs&) { return Map(fn, in); }));
}

// One function of real values, and another of complex ones.
Op ByKind(const char* name, unsigned kinds, Fn of_real, Fn of_complex) {
  return Pointwise(name, {"x"}, kinds, [=](const Inputs& in, const Attrs&) {
    return Map(IsComplex(in[0]) ? of_complex : of_real, in);
  });
}

Op Sign() {
  Op op = ByKind("sign", kReals, Fn::kSign, Fn::kDirection);
  op.schema.more_kinds = kComplex;
  return op;
}

Expr Inverted(const Inputs& in, const Attrs& attrs) {
  return FormOf(in, attrs).dtypes[0] == boolean ? IsZero(in[0]) : -1 - in[0];
}

// Real or imaginary.
Expr Part(const Expr& z, int part) {
  if (!IsComplex(z)) return part == 0 ? z : Constant(0, z.shape());
  return Reshape(Take(PartsOf(z), z.rank(), {part}), z.shape());
}

Op PartOp(const char* name, int part) {
  return GivingReals(Pointwise(
      name, {"x"}, kInexact,
      [part](const Inputs& in, const Attrs&) { return Part(in[0], part); }));
}

Expr Angle(const Inputs& in, const Attrs&) {
  const Expr& z = in[0];
  if (IsComplex(z)) return Map(Fn::kAtan2, {Part(z, 1), Part(z, 0)});
  const Expr side = Select(Less(z, 0), Count(-1), Count(1));
  return Map(Fn::kAtan2, {Count(0), side});
}

Expr Converted(const Inputs& in, const Attrs& attrs) {
  const DType target = ParseDType(attrs.Text("to"));
  if (target == boolean) return Map(Fn::kNotEqual, {in[0], 0});
  const bool truncates =
      Is(FormOf(in, attrs).dtypes[0], kFloat) && Is(target, kIntegers);
  Expr y = Map(truncates ? Fn::kTrunc : Fn::kIdentity, in);
  if (!attrs.Flag("saturate")) return y;
  const Expr least = target == f8e8m0 ? Count(0) : Limit(target, -1);
  return Map(Fn::kMinimum, {Map(Fn::kMaximum, {y, least}), Limit(target, 1)});
}

std::vector<AttrSpec> CastAttrs() {
  AttrSpec to = {"to", AttrKind::kText};
  for (const DType dtype : DTypesOf(kAllKinds))
    (Info(dtype).is_opt_in ? to.opt_in_texts : to.samples)
        .emplace_back(Name(dtype));
  return {to, OptIn(FlagAttr("saturate"))};
}

void KeepConvertible(const Form& form, size_t, Domain& domain) {
  const DType target = ParseDType(form.attrs.Text("to"));
  // Below this, libraries give NaN, the least value or the next.
  if (target == f8e8m0) domain.KeepRange(kF32.min_normal(), kInfinity);
  if (!Is(domain.dtype(), kFloat) || !Is(target, kIntegers)) return;
  if (form.attrs.Flag("saturate"))
    return domain.KeepRange(-kInfinity, kInfinity);
  // Those that still fit once their fraction is dropped.
  domain.KeepRange(
      std::nextafter(static_cast<Scalar>(Least(target)) - 1, 0.0L),
      std::nextafter(static_cast<Scalar>(Greatest(target)) + 1, 0.0L));
}

Op Cast() {
  Op op = Hinted(Pointwise("cast", {"x"}, kAllKinds, Converted, CastAttrs()),
                 {{kRoundingPoints}});
  op.schema.named_dtype = [](const Attrs& attrs) {
    return ParseDType(attrs.Text("to"));
  };
  op.schema.output_dtypes = [](const Form& form, DType from) {
    const DType target = ParseDType(form.attrs.Text("to"));
    if (Is(from, kComplex) && Is(target, kReals)) {
      Fail("a complex dtype can be cast only to a complex one or to bool");
    }
    if (form.attrs.Flag("saturate") &&
        (!Is(from, kReals | kBool) || !Is(target, kReals) ||
         Width(target) > 32))
      Fail("only a cast of real numbers to at most 32 bits can saturate");
    return std::vector{target};
  };
  op.values.narrow = KeepConvertible;
  return op;
}

}  // namespace

std::vector<Op> UnaryOps() {
  using enum Fn;
  return {
      GivingReals(ByKind("abs", kNumbers, kAbs, kHypot))
          .Means("real for a complex x",
                 "tf:Abs tf.math:abs megengine:abs chainer:absolute"),
      Unary("negative", kNegative, kNumbers)
          .Means("`-x`", "tf:Neg tf.math:negative megengine:neg chainer:neg"),
      Sign().Means("`x / abs(x)`, but 0 at 0; NaN for NaN",
                   "tf:Sign tf.math:sign megengine:sign chainer:sign"),
      Unary("floor", kFloor, kFloat, {kRoundingPoints})
          .Means("", "tf:Floor tf.math:floor megengine:floor chainer:floor"),
      Unary("ceil", kCeil, kFloat, {kRoundingPoints})
          .Means("", "tf:Ceil tf.math:ceil megengine:ceil chainer:ceil"),
      Unary("trunc", kTrunc, kFloat, {kRoundingPoints})
          .Means("toward 0", "chainer:fix"),
      Unary("round", kRound, kFloat, {kRoundingPoints})
          .Means("halves go to even",
                 "tf:Round tf:Rint tf.math:round tf.math:rint"),
      Unary("round_away", kRoundAway, kFloat, {kRoundingPoints})
          .Means("halves go away from 0", "megengine:round"),
      Bounded(Unary("square", kSquare, kNumbers), 0x1p62, 0x1p510)
          .Means("`x * x`",
                 "tf:Square tf.math:square megengine:square chainer:square"),
      Unary("sqrt", kSqrt, kInexact, {.likely = kPositive})
          .Means("", "tf:Sqrt tf.math:sqrt megengine:sqrt chainer:sqrt"),
      WithPoleAtZero(Unary("rsqrt", kRsqrt, kInexact, {.likely = kPositive}))
          .Means("`1 / sqrt(x)`", "tf:Rsqrt tf.math:rsqrt chainer:rsqrt"),
      WithPoleAtZero(Unary("reciprocal", kReciprocal, kInexact))
          .Means("`1 / x`", "tf:Reciprocal tf.math:reciprocal"),
      Exponential("exp", kExp, {kExpPoints, kExpRange})
          .Means("", "tf:Exp tf.math:exp megengine:exp chainer:exp"),
      Exponential("expm1", kExpm1, {kExpPoints, kExpRange})
          .Means("`exp(x) - 1`",
                 "tf:Expm1 tf.math:expm1 megengine:expm1 chainer:expm1"),
      WithPoleAtZero(Unary("log", kLog, kInexact, {kLogPoints, kPositive}))
          .Means("", "tf:Log tf.math:log megengine:log chainer:log"),
      Unary("log2", kLog2, kFloat, {kLogPoints, kPositive})
          .Means("", "chainer:log2"),
      Unary("log10", kLog10, kFloat, {kDecades, kPositive})
          .Means("", "chainer:log10"),
      Unary("log1p", kLog1p, kInexact, {kLog1pPoints, {-1, kInfinity}})
          .Means("`log(1 + x)`",
                 "tf:Log1p tf.math:log1p megengine:log1p chainer:log1p"),
      Exponential("sin", kSin, {kCirclePoints})
          .Means("", "tf:Sin tf.math:sin megengine:sin chainer:sin"),
      Exponential("cos", kCos, {kCirclePoints})
          .Means("", "tf:Cos tf.math:cos megengine:cos chainer:cos"),
      Unary("tan", kTan, kInexact, {kCirclePoints})
          .Means("", "tf:Tan tf.math:tan megengine:tan chainer:tan"),
      Unary("asin", kAsin, kInexact, {kUnitPoints, kUnitRange})
          .Means("", "tf.math:asin megengine:asin chainer:arcsin"),
      Unary("acos", kAcos, kInexact, {kUnitPoints, kUnitRange})
          .Means("", "tf.math:acos megengine:acos chainer:arccos"),
      Unary("atan", kAtan, kInexact, {kUnitPoints})
          .Means("", "tf:Atan tf.math:atan megengine:atan chainer:arctan"),
      Exponential("sinh", kSinh, {kHyperbolicPoints, kExpRange})
          .Means("", "tf:Sinh tf.math:sinh megengine:sinh chainer:sinh"),
      Exponential("cosh", kCosh, {kHyperbolicPoints, kExpRange})
          .Means("", "tf:Cosh tf.math:cosh megengine:cosh chainer:cosh"),
      Unary("tanh", kTanh, kInexact, {kHyperbolicPoints, kExpRange})
          .Means("", "tf:Tanh tf.math:tanh megengine:tanh chainer:tanh"),
      Unary("asinh", kAsinh, kInexact, {kUnitPoints})
          .Means("", "tf:Asinh tf.math:asinh megengine:asinh"),
      Unary("acosh", kAcosh, kInexact, {kLogPoints, {1, kInfinity}})
          .Means("", "tf:Acosh tf.math:acosh megengine:acosh"),
      Unary("atanh", kAtanh, kInexact, {kUnitPoints, kUnitRange})
          .Means("", "tf:Atanh tf.math:atanh megengine:atanh"),
      Predicate("isnan", kIsNan)
          .Means("bool; of either part", "tf.math:is_nan megengine:isnan"),
      Predicate("isinf", kIsInf)
          .Means("bool; of either part", "tf.math:is_inf megengine:isinf"),
      Predicate("isfinite", kIsFinite)
          .Means("bool; of both parts", "tf.math:is_finite"),
      Pointwise("bitwise_not", {"x"}, kIntegers | kBool, Inverted)
          .Means("", "tf:Invert"),
      Pointwise("logical_not", {"x"}, kBool, Inverted)
          .Means("", "tf:LogicalNot tf.math:logical_not megengine:logical_not"),
      PartOp("real", 0).Means("the real part", "tf:Real tf.math:real"),
      PartOp("imag", 1).Means("the imaginary part, which is 0 for a real x",
                              "tf:Imag tf.math:imag"),
      Pointwise("conj", {"x"}, kInexact,
                [](const Inputs& in, const Attrs&) { return Conjugate(in[0]); })
          .Means("", "tf:Conj tf.math:conj"),
      GivingReals(Pointwise("angle", {"x"}, kInexact, Angle))
          .Means(
              "`atan2(imag(x), real(x))`; for a real x, pi below 0 and else 0",
              "tf:Angle tf.math:angle"),
      Cast().Means(
          "to the dtype that `to` names; see [casts](#casts-and-integers)",
          "tf:Cast chainer:cast"),
  };
}

}  // namespace tc
