// Hurwitz's zeta function, and the polygamma functions, which are cases of it.
// Neither Boost nor MPFR has Hurwitz's function. Boost's polygamma takes work
// in proportion to its order, and gives up at a large one.
#ifndef ORACLE_SPECIAL_ZETA_H_
#define ORACLE_SPECIAL_ZETA_H_

#include "oracle/special/boost_math.h"
#include "oracle/special/numbers.h"
#include "oracle/special/special.h"

namespace tc::special {

// The sum of ((q + k) / unit)^-s over k = 0, 1, ..., for s > 1 and q > 0, by
// Euler and Maclaurin.
template <typename Real>
Real PowerSum(const Real& s, const Real& q, const Real& unit, int bits) {
  const auto power = [&](const Real& w) -> Real {
    return Library<Real>(Fn::kPow, w / unit, -s);
  };
  const int corrections = bits / 4;
  // From here on, each correction is below a sixteenth of the last.
  const Real start = 0.64 * (s + 2 * corrections);
  const Real tolerance = Tolerance<Real>(bits);
  Real sum = 0;
  Real w = q;
  // NOLINTNEXTLINE(bugprone-float-loop-counter): w is computed anew from k.
  for (int k = 1; w < start; w = q + k++) {
    SpendOnTerm(sum);
    const Real term = power(w);
    sum += term;
    if (!(term * (1 + w / (s - 1)) > tolerance * sum)) return sum;
  }
  const Real term = power(w);
  sum += term / 2 + term * w / (s - 1);
  Real factor = term * s / w;
  for (int k = 1; k <= corrections; ++k) {
    SpendOnOperations(8, sum);
    sum += BernoulliRatios<Real>()[k - 1] * factor;
    factor *= (s + (2 * k - 1)) / w * (s + 2 * k) / w;
  }
  return sum;
}

// The same for any q. ulps are those of unit^s.
template <typename Real>
SpecialValue<Real> Hurwitz(const Real& s, const Real& q, const Real& unit,
                           const Real& ulps, int bits, double epsilon) {
  if (q == kInfinity) return {0};
  if (q > 0) {
    const Real sum = PowerSum(s, q, unit, bits);
    if (isinf(s)) return {sum};
    // Each q + k but the first is rounded, which its power magnifies.
    const Real rest = sum - Library<Real>(Fn::kPow, q / unit, -s);
    return {sum, epsilon * ((16 + ulps) * sum + s * abs(rest))};
  }
  if (isinf(s)) return {.value = kNan, .unsettled = true};
  const bool even = IsWhole<Real>(s / 2);
  if (IsWhole(q)) {
    if (even && isfinite(q)) return {kInfinity};
    return {.value = q == 0 ? kInfinity : kNan, .at_pole = true};
  }
  if (!IsWhole(s)) return {kNan};
  // The terms above 0, and those below as a difference of two sums.
  const Real above = PowerSum<Real>(s, q - Library(Fn::kFloor, q), unit, bits);
  const Real below = PowerSum<Real>(s, Library(Fn::kCeil, q) - q, unit, bits);
  const Real beyond = PowerSum<Real>(s, 1 - q, unit, bits);
  if (isinf(above + below)) {
    const Real nearest = q - Library(Fn::kRound, q);
    return {.value = even || nearest > 0 ? kInfinity : -kInfinity,
            .unsettled = !even && isinf(above) && isinf(below)};
  }
  return {even ? above + below - beyond : above - below + beyond,
          epsilon * (16 + ulps + s) * (above + below)};
}

template <typename Real>
SpecialValue<Real> Zeta(const Real& s, const Real& q, int bits,
                        double epsilon) {
  if (s < 1) return {kNan};
  if (s == 1) return {.value = kInfinity, .at_pole = true};
  return Hurwitz<Real>(s, q, 1, 0, bits, epsilon);
}

template <typename Real>
Real DigammaOfPositive(const Real& x) {
  if constexpr (std::is_floating_point_v<Real>) {
    return BoostDigamma(x);
  } else {
    Real y;
    // The rest is below 1 / x. MPFR may work with as many bits as x's exponent.
    if (ExponentOf(x) > BitsOf(y)) return Log(x);
    Spend(FunctionSteps(Fn::kLgamma, BitsOf(y), ExponentOf(x)));
    mpfr_digamma(y.backend().data(), x.backend().data(), MPFR_RNDN);
    return y;
  }
}

// Its recurrence subtracts terms of about 1, so its error is absolute near a 0.
template <typename Real>
SpecialValue<Real> Digamma(const Real& x, double epsilon) {
  if (x == kInfinity) return {x};
  if (x > 0) return {DigammaOfPositive(x), 16 * epsilon};
  if (IsWhole(x))
    return {.value = x == 0 ? Real(-1 / x) : Real(kNan), .at_pole = true};
  const Real mirror = DigammaOfPositive<Real>(1 - x);
  const Real turn = Pi<Real>() * (x - Library(Fn::kRound, x));
  const Real cotangent = Pi<Real>() / Library(Fn::kTan, turn);
  return {mirror - cotangent, 8 * epsilon * (2 + abs(mirror) + abs(cotangent))};
}

// (-1)^(n+1) n! zeta(n + 1, x). The factorial goes into each term, where it
// cannot overflow. A kernel may take it as exp(lgamma).
template <typename Real>
SpecialValue<Real> Polygamma(const Real& n, const Real& x, int bits,
                             double epsilon) {
  if (n < 0 || !IsWhole(n)) return {kNan};
  if (isinf(n)) return {.value = kNan, .unsettled = true};
  if (n == 0) return Digamma(x, epsilon);
  const Real s = n + 1;
  const Real log_factorial = LogGamma(s);
  SpecialValue<Real> y = Hurwitz<Real>(s, x, Exp<Real>(log_factorial / s),
                                       10 * log_factorial, bits, epsilon);
  if (IsWhole<Real>(n / 2)) y.value = x == 0 ? Real(-1 / x) : Real(-y.value);
  return y;
}

}  // namespace tc::special

#endif  // ORACLE_SPECIAL_ZETA_H_
