// The modified Bessel functions of the first kind, of order 0 and 1.
#ifndef ORACLE_SPECIAL_BESSEL_H_
#define ORACLE_SPECIAL_BESSEL_H_

#include "oracle/special/numbers.h"
#include "oracle/special/special.h"

namespace tc::special {

// If scaled, times exp(-|x|).
template <typename Real>
Real BesselI(int order, bool scaled, const Real& x, int bits) {
  if (signbit(x)) {
    const Real mirror = BesselI<Real>(order, scaled, -x, bits);
    return order == 0 ? mirror : Real(-mirror);
  }
  if (isinf(x)) return scaled ? Real(0) : x;
  const Real tolerance = Tolerance<Real>(bits);
  Real sum = 0;
  // The least term of the asymptotic series is about exp(-2x).
  if (x < 0.36 * bits + 2) {
    Real term = order == 0 ? Real(1) : Real(x / 2);
    for (int k = 1; term > tolerance * sum; ++k) {
      SpendOnOperations(6, sum);
      sum += term;
      term *= x * x / (4.0 * k * (k + order));
    }
    return scaled ? Real(sum * Exp<Real>(-x)) : sum;
  }
  Real term = 1;
  for (int k = 1; abs(term) > tolerance; ++k) {
    SpendOnOperations(6, sum);
    sum += term;
    term *= ((2.0 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * x);
  }
  sum /= Sqrt<Real>(2 * Pi<Real>() * x);
  return scaled ? sum : Real(sum * Exp(x));
}

// The second derivative of the scaled I1. Its error is that of its terms, each
// of which is a Bessel function and a few more steps.
template <typename Real>
SpecialValue<Real> CurvatureOfScaledI1(const Real& x, int bits,
                                       double epsilon) {
  if (x == 0) return {.value = 0, .unsettled = true};
  const Real size = abs(x);
  const Real i0 = BesselI(0, true, size, bits);
  const Real i1 = BesselI(1, true, size, bits);
  const Real rising = 2 * (i1 + (i1 + i1 / size) / size);
  const Real falling = 2 * i0 + i0 / size;
  return {x < 0 ? Real(falling - rising) : Real(rising - falling),
          24 * epsilon * (rising + falling)};
}

}  // namespace tc::special

#endif  // ORACLE_SPECIAL_BESSEL_H_
