// The modified Bessel functions of the first kind, of order 0 and 1.
#ifndef ORACLE_SPECIAL_BESSEL_H_
#define ORACLE_SPECIAL_BESSEL_H_

#include <limits>

#include "oracle/special/boost_math.h"
#include "oracle/special/numbers.h"
#include "oracle/special/special.h"

namespace tc::special {

// For x >= 0, by the power series. MPFR lacks the function, and with MPFR's
// numbers Boost's can be hundreds of times slower than this.
template <typename Real>
Real BesselIBySeries(int order, const Real& x, int bits) {
  const Real tolerance = Tolerance<Real>(bits);
  Real sum = 0;
  Real term = order == 0 ? Real(1) : Real(x / 2);
  for (int k = 1; term > tolerance * sum; ++k) {
    SpendOnOperations(6, sum);
    sum += term;
    term *= x * x / (4.0 * k * (k + order));
  }
  return sum;
}

// Times exp(-x), by the asymptotic series, whose least term is about exp(-2x).
// Boost has only the unscaled function, which overflows.
template <typename Real>
Real ScaledBesselIOfLarge(int order, const Real& x, int bits) {
  const Real tolerance = Tolerance<Real>(bits);
  Real sum = 0;
  Real term = 1;
  for (int k = 1; abs(term) > tolerance; ++k) {
    SpendOnOperations(6, sum);
    sum += term;
    term *= ((2.0 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * x);
  }
  return sum / Sqrt<Real>(2 * Pi<Real>() * x);
}

// If scaled, times exp(-|x|).
template <typename Real>
Real BesselI(int order, bool scaled, const Real& x, int bits) {
  if (signbit(x)) {
    const Real mirror = BesselI<Real>(order, scaled, -x, bits);
    return order == 0 ? mirror : Real(-mirror);
  }
  if (isinf(x)) return scaled ? Real(0) : x;
  if constexpr (std::is_floating_point_v<Real>) {
    // Up to here exp(-x) is a normal number.
    if (x < -0.69 * std::numeric_limits<long double>::min_exponent) {
      const long double y = BoostBesselI(order, x);
      return scaled ? y * Exp<long double>(-x) : y;
    }
  } else if (x < 0.36 * bits + 2) {
    const Real y = BesselIBySeries(order, x, bits);
    return scaled ? Real(y * Exp<Real>(-x)) : y;
  }
  const Real y = ScaledBesselIOfLarge(order, x, bits);
  return scaled ? y : Real(y * Exp(x));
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
