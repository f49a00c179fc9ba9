// The derivative rules of the special functions. Their parameters have none.
#include <cstdlib>
#include "base/errors.h"
#include "oracle/grad/rules.h"

namespace tc {
namespace {

using enum Fn;

// The same function, with its parameter 1 greater, exactly.
Expr NextOrder(const Expr& y) {
  Node node = *y.node();
  ++std::get<MapNode>(node.kind).added_order;
  return Finish(std::move(node), y.shape());
}

// I1(x) / x, scaled or not.
Expr OverX(const Expr& y, const Expr& x) {
  const Expr zero = Map(kEqual, {x, 0});
  return WithKinks(Select(zero, 0.5, Sealed(y / x)), zero, x);
}

// Step by step, its own slope would cancel to nothing in a narrow format.
Expr SlopeOfScaledI1(const Expr& x, const Expr& y) {
  return WithRule(Of(kBesselI0e, x) - Of(kAbs, y) - OverX(y, x), {x},
                  [x](const Expr&, const Expr& g) {
                    return std::vector{g * Of(kBesselI1eCurvature, x)};
                  });
}

Expr Bell(const Expr& x) { return Of(kSquare, x) * -0.5; }

}  // namespace

std::optional<Expr> PullBackSpecial(const Expr& y, size_t arg, const Expr& g) {
  const Node& node = *y.node();
  if (arg + 1 < node.args.size())
    Fail("a special function has no gradient by its parameters");
  const Expr a = Flat(node.args.front());
  const Expr x = Flat(node.args.back());
  const Expr root_pi = Of(kReciprocal, InverseRoot(1, true));
  switch (node.fn()) {
    case kLgamma:
      return g * Map(kPolygamma, {Count(0), x});
    case kPolygamma:
      return g * NextOrder(y);
    case kZeta: {
      const int added = node.as<MapNode>().added_order;
      return -(g * (added == 0 ? a : a + added) * NextOrder(y));
    }
    case kBesselI0:
      return g * Of(kBesselI1, x);
    case kBesselI1:
      return g * (Of(kBesselI0, x) - OverX(y, x));
    case kBesselI0e:
      return g * Of(kBesselI1e, x) - PullBackAbs(x, g * y);
    case kBesselI1e:
      return g * SlopeOfScaledI1(x, Of(kStored, y));
    case kBesselI1eCurvature:
      Fail("bessel_i1e has no third derivative");
    case kErfinv:
    case kErfcinv:
      return g * Of(kExp, Of(kSquare, y)) * root_pi *
             (node.fn() == kErfinv ? 0.5 : -0.5);
    case kNdtri:
      return g * Of(kExp, -Bell(y)) / InverseRoot(2, true);
    case kErfcx:
      return g * (x * y - InverseRoot(1, true)) * 2;
    case kNdtr:
      return g * Of(kExp, Bell(x)) * InverseRoot(2, true);
    case kLogNdtr:
      return g * OrSlopeFromErfcx(Of(kExp, Bell(x) - y)) * InverseRoot(2, true);
    case kIgamma:
    case kIgammac: {
      const Expr density = Of(kExp, (a - 1) * Of(kLog, x) - x - Of(kLgamma, a));
      return UnjudgedWhere(node.fn() == kIgamma ? g : -g, Map(kLess, {a, 0})) *
             density;
    }
    case kBetainc: {
      const Expr b = Flat(node.args[1]);
      const Expr log_beta =
          Of(kLgamma, a) + Of(kLgamma, b) - Of(kLgamma, a + b);
      return UnjudgedWhere(g, Map(kLess, {Map(kMinimum, {a, b}), 0})) *
             Of(kExp,
                (a - 1) * Of(kLog, x) + (b - 1) * Of(kLog1p, -x) - log_beta);
    }
    default:
      std::abort();  // PullBackMap sent a function that has no rule here.
  }
}

}  // namespace tc
