#include "oracle/grad/rules.h"

namespace tc {
namespace {

using enum Fn;

Expr Inverse(const Expr& x) { return Of(kReciprocal, x); }
Expr Both(const Expr& a, const Expr& b) { return Map(kMinimum, {a, b}); }
Expr Share(const Expr& g, const Expr& weight) {
  return Map(kShare, {g, weight});
}

// g where low <= high. Elsewhere the function is not defined, though the
// formula of its slope is.
Expr Within(const Expr& g, const Expr& low, const Expr& high) {
  return UnjudgedWhere(g, Map(kLess, {high, low}));
}

// A choice by order has a kink where its two sides are equal.
Expr WeightOfBranch(const Expr& condition, bool taken) {
  const Node& node = *condition.node();
  if (node.fn() != kLess && node.fn() != kLessEqual) {
    return Map(taken ? kNotEqual : kEqual, {condition, 0});
  }
  const Expr low = Flat(node.args[0]);
  const Expr high = Flat(node.args[1]);
  const Fn step = (node.fn() == kLess) == taken ? kAbove : kReaches;
  return taken ? Map(step, {high, low}) : Map(step, {low, high});
}

Expr PullBackPow(const Expr& a, const Expr& b, const Expr& y, size_t arg,
                 const Expr& g) {
  // a^0 and 0^b are constant, though the formulas multiply 0 by an infinity.
  const Expr constant =
      Both(IsZero(a), arg == 0 ? IsZero(b) : Map(kLess, {0, b}));
  // b - 1 may round to a whole number where b is none.
  const Expr undefined =
      Both(Map(kLess, {a, 0}), Map(kNotEqual, {b, Of(kFloor, b)}));
  const Expr usual =
      arg == 0 ? UnjudgedWhere(g, undefined) * b * Map(kPow, {a, b - 1})
               : g * y * Of(kLog, a);
  return Select(constant, 0, usual);
}

// Of a node that keeps its first argument's value.
std::optional<Expr> PullBackSame(const Node& node, size_t arg, const Expr& g) {
  const auto& map = node.as<MapNode>();
  if (arg > 0) return std::nullopt;
  if (map.fn == kUnjudgedWhere) return UnjudgedWhere(g, Flat(node.args[1]));
  if (map.kept) return Kept(g);
  if (map.fn != kRoundedTo) return g;
  // A cotangent is kept in the format of its value.
  Node rounded = *RoundedTo(g, f64).node();
  rounded.kind = MapNode{kRoundedTo, map.format};
  rounded.has_f16_steps |= map.is_operand && map.format == Info(f16).format;
  const Expr kept = Finish(std::move(rounded), g.shape());
  return map.is_operand ? OrFromNarrowSteps(kept) : kept;
}

Expr PullBackFactor(const Node& product, size_t arg, const Expr& g) {
  std::vector<Expr> factors;
  factors.reserve(product.args.size());
  for (const auto& factor : product.args) factors.push_back(Flat(factor));
  factors[arg] = g;
  return Map(kMultiply, factors);
}

}  // namespace

Expr PullBackAbs(const Expr& x, const Expr& g) {
  return Share(g, Map(kAbove, {x, 0})) - Share(g, Map(kAbove, {0, x}));
}

Expr UnjudgedWhere(const Expr& x, const Expr& where) {
  return Map(kUnjudgedWhere, {x, where});
}

Expr WithKinks(const Expr& gradient, const Expr& kinked, const Expr& x) {
  return WithRule(Of(kIdentity, gradient), {gradient, x},
                  [kinked](const Expr&, const Expr& g) {
                    return std::vector{UnjudgedWhere(g, kinked),
                                       UnjudgedWhere(0, kinked)};
                  });
}

Expr PullBackLength(const Expr& x, const Expr& length, const Expr& zero,
                    const Expr& g) {
  return Select(zero, PullBackAbs(x, g), g * x * Inverse(length));
}

// The switch has no default, so a function without a rule does not compile.
std::optional<Expr> PullBackMap(const Expr& y, size_t arg, const Expr& g) {
  const Node& node = *y.node();
  const Fn fn = node.fn();
  const Expr a = Flat(node.args.front());
  const Expr b = Flat(node.args.back());
  const Expr& x = a;
  const bool first = arg == 0;
  const Expr& own = first ? a : b;
  const Expr& other = first ? b : a;
  const auto stored = [&] { return Of(kStored, y); };
  switch (fn) {
      // clang-format off
    case kNegative:   return -g;
    case kAbs:        return PullBackAbs(x, g);
    case kSquare:     return g * x * 2;
    case kReciprocal: return g * y * y * -1;
    case kSqrt:       return g * Inverse(y) * 0.5;
    case kRsqrt:      return g * y * y * y * -0.5;
    case kExp:        return g * y;
    case kExpm1:      return g * Map(kEither, {stored() + 1, Of(kExp, x)});
    case kLog:        return Within(g, 0, x) * Inverse(x);
    case kLog2:       return Within(g, 0, x) * Inverse(x) * Inverse(Of(kLog, 2));
    case kLog10:      return Within(g, 0, x) * Inverse(x) * Inverse(Of(kLog, 10));
    case kLog1p:      return Within(g, -1, x) * Inverse(1 + x);
    case kSin:        return g * Of(kCos, x);
    case kCos:        return -(g * Of(kSin, x));
    case kAsin:       return g * Of(kRsqrt, 1 - Of(kSquare, x));
    case kAcos:       return -(g * Of(kRsqrt, 1 - Of(kSquare, x)));
    case kAtan:       return g * Inverse(1 + Of(kSquare, x));
    case kSinh:       return g * Of(kCosh, x);
    case kCosh:       return g * Of(kSinh, x);
    case kAsinh:      return g * Of(kRsqrt, Of(kSquare, x) + 1);
    case kAcosh:      return Within(g, 1, x) * Of(kRsqrt, Of(kSquare, x) - 1);
    case kAtanh:      return Within(g, Of(kAbs, x), 1) * Inverse(1 - Of(kSquare, x));
    case kLogSigmoid: return g * Of(kSigmoid, -x);
    case kSoftplus:   return g * Of(kSigmoid, x);
    // clang-format on
    case kSigmoid: {
      const Expr saved = stored();
      return g * saved * (1 - saved);
    }
    case kTan: {
      // Its bound holds that of 1 + y^2 too.
      const Expr secant = Inverse(Of(kCos, x));
      return g * secant * secant;
    }
    case kTanh:
      return g * OrSlopeFromCosh(1 - Of(kSquare, stored()));
    case kErf:
    case kErfc:
      return g * Of(kExp, -Of(kSquare, x)) * InverseRoot(1, true) *
             (fn == kErf ? 2 : -2);
    case kSilu: {
      const Expr gate = GateOf(fn, x);
      return g * (gate + x * gate * (1 - gate));
    }
    case kGelu: {
      const Expr gate = GateOf(fn, x);
      const Expr bell = Of(kExp, Of(kSquare, x) * -0.5);
      return g * (gate + x * bell * InverseRoot(2, true));
    }
    case kAdd:
      return g;
    case kSubtract:
      return first ? g : -g;
    case kDivide:
    case kDivideByCount:
      return first ? g * Inverse(b) : g * Sealed(y) * Inverse(b) * -1;
    case kRemainder:
    case kFmod:
      return first ? UnjudgedWhere(g, IsZero(b))
                   : -(g * Of(fn == kFmod ? kTrunc : kFloor, a / b));
    case kPow:
      return PullBackPow(a, b, y, arg, g);
    case kAtan2: {
      const Expr inverse = Inverse(Map(kHypot, {a, b}));
      return g * Sealed(other * inverse) * inverse * (first ? 1 : -1);
    }
    case kHypot:
      return PullBackLength(own, y, Both(IsZero(a), IsZero(b)), g);
    case kLogAddExp:
      return g * Of(kSigmoid, own - other);
    case kRelu:
      return Share(g, Map(kAbove, {own, other}));
    case kMaximum:
      return Share(g, Map(kStep, {own, other}));
    case kMinimum:
      return Share(g, Map(kStep, {other, own}));
    case kShare: {
      // A weight is constant between ties, so all that it gets is the news that
      // there is one. It hands that on to the values that tie.
      const Expr tied = Of(kIsUnsure, b);
      return UnjudgedWhere(first ? Share(g, b) : 0, tied);
    }
    case kAbove:
    case kStep:
      return g;
    case kNextAfter:
    case kReaches:
    case kTieWeight:
      return first ? std::optional(g) : std::nullopt;
    case kMultiply:
      return PullBackFactor(node, arg, g);
    case kSelect:
      if (first) return std::nullopt;
      return Share(g, WeightOfBranch(a, arg == 1));
      // clang-format off
    case kIdentity: case kEither: case kFactor: case kRescaled: case kHeadroom:
    case kBelowMaximum: case kScalable: case kStored: case kRoundedTo:
    case kMayLose: case kBounded: case kUnjudgedWhere: case kScaledFactor:
    case kCutWeight: case kCutInstead: case kMoreUlps:
      return PullBackSame(node, arg, g);
    case kLgamma: case kBesselI0: case kBesselI0e: case kBesselI1:
    case kBesselI1e: case kBesselI1eCurvature: case kErfinv: case kErfcinv:
    case kErfcx: case kNdtr: case kNdtri: case kLogNdtr: case kPolygamma:
    case kZeta: case kIgamma: case kIgammac: case kBetainc:
      return PullBackSpecial(y, arg, g);
    // These are constant between jumps.
    case kFloorDivide: case kTruncateDivide: case kSign: case kFloor: case kCeil:
    case kTrunc: case kRound: case kRoundAway: case kIsNan: case kIsInf:
    case kIsFinite: case kEqual: case kNotEqual: case kLess: case kLessEqual:
    case kIsUnsure: case kAnd: case kOr: case kXor: case kLeftShift:
    case kRightShift: case kToInteger:
    // Only a softmax has this, and that has a rule of its own.
    case kWeight:
    // Only complex values have these, and they have no gradients.
    case kDirection: case kConjugate: case kFromParts:
      break;
      // clang-format on
  }
  return std::nullopt;
}

}  // namespace tc
