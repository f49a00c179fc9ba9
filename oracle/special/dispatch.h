// Each special function's method, and the error of its usual formula.
#ifndef ORACLE_SPECIAL_DISPATCH_H_
#define ORACLE_SPECIAL_DISPATCH_H_

#include <stdexcept>

#include "oracle/special/bessel.h"
#include "oracle/special/incomplete.h"
#include "oracle/special/normal.h"
#include "oracle/special/zeta.h"

namespace tc::special {

constexpr bool IsIncomplete(Fn fn) {
  return fn == Fn::kIgamma || fn == Fn::kIgammac || fn == Fn::kBetainc;
}

// How many of a function's first arguments are parameters.
constexpr int ParameterCount(Fn fn) {
  if (fn == Fn::kBetainc) return 2;
  return IsIncomplete(fn) || fn == Fn::kPolygamma || fn == Fn::kZeta ? 1 : 0;
}

// The result has about that many right bits.
template <typename Real>
SpecialValue<Real> Compute(Fn fn, const std::array<Real, 3>& args, int bits,
                           double epsilon) {
  const auto& [a, b, c] = args;
  if (isnan(a) || isnan(b) || isnan(c)) return {kNan};
  // An inner exp(t) costs 2|t| ulps. Past 2000 it is 0 or infinite.
  const auto through_exp = [&](const Real& value, const Real& t) {
    return SpecialValue<Real>{
        value, 2 * epsilon * std::min<Real>(t, 2000) * abs(value)};
  };
  // In erfc(x / sqrt(2)), t is x^2 / 2, and the argument's rounding costs as
  // much again.
  const Real lower_tail = a < 0 ? Real(a * a) : Real(0);
  switch (fn) {
    using enum Fn;
    case kLgamma: {
      // Lanczos's formula subtracts terms of about 8, and a reflection more.
      const Real mirror = a < 0 ? Real(abs(LogGamma<Real>(1 - a))) : Real(0);
      return {LogGamma(a), 16 * epsilon * (1 + mirror)};
    }
    case kBesselI0:
    case kBesselI1:
      return through_exp(BesselI(fn == kBesselI1, false, a, bits), abs(a));
    case kBesselI0e:
    case kBesselI1e: {
      // A Chebyshev series, whose terms cancel: Cephes states up to 1.5e-6 in
      // f32.
      const Real y = BesselI(fn == kBesselI1e, true, a, bits);
      return {y, 14 * epsilon * abs(y)};
    }
    case kBesselI1eCurvature:
      return CurvatureOfScaledI1(a, bits, epsilon);
    case kErfinv:
      return {Erfinv(a, bits)};
    case kErfcinv:
      return {Erfcinv(a, bits)};
    case kNdtri:
      return {0 - Sqrt<Real>(2) * Erfcinv<Real>(2 * a, bits)};
    case kErfcx:
      return through_exp(Erfcx(a, bits), lower_tail);
    case kNdtr:
      return through_exp(Ndtr(a), lower_tail);
    case kLogNdtr:
      return through_exp(LogNdtr(a, bits), a > 0 ? Real(a * a) : Real(0));
    case kPolygamma:
      return Polygamma(a, b, bits, epsilon);
    case kZeta:
      return Zeta(a, b, bits, epsilon);
    case kIgamma:
    case kIgammac:
      return IncompleteGamma(a, b, fn == kIgammac, bits, epsilon);
    case kBetainc:
      return IncompleteBeta(a, b, c, bits, epsilon);
    default:
      throw std::logic_error("this special function has no method");
  }
}

}  // namespace tc::special

#endif  // ORACLE_SPECIAL_DISPATCH_H_
