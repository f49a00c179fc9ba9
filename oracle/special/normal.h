// The scaled and inverse error functions.
#ifndef ORACLE_SPECIAL_NORMAL_H_
#define ORACLE_SPECIAL_NORMAL_H_

#include "oracle/special/boost_math.h"
#include "oracle/special/numbers.h"

namespace tc::special {

// Neither library has it, and their erfc underflows for a large x.
template <typename Real>
Real Erfcx(const Real& x, int bits) {
  // The least term of the asymptotic series is about exp(-x^2).
  if (x < std::sqrt(0.7 * bits) + 1)
    return Exp<Real>(x * x) * Library(Fn::kErfc, x);
  const Real tolerance = Tolerance<Real>(bits);
  Real sum = 0;
  Real term = 1;
  for (int k = 1; abs(term) > tolerance; k += 2) {
    SpendOnOperations(6, sum);
    sum += term;
    term *= -k / (2 * x * x);
  }
  return sum / (x * Sqrt(Pi<Real>()));
}

// MPFR lacks the inverses, and with MPFR's numbers Boost's can be tens of
// times slower than Newton's method on MPFR's erf. That method doubles the
// right digits, so a step that is down to half of them is the last.
template <typename Real, typename Step>
Real Root(Real x, int bits, Step step_at) {
  const Real tolerance = Tolerance<Real>(bits / 2 + 2);
  for (;;) {
    SpendOnTerm(x);
    const Real step = step_at(x);
    x += step;
    if (!(abs(step) > tolerance * abs(x))) return x;
  }
}

// For |y| up to a half.
template <typename Real>
Real CentralErfinv(const Real& y, int bits) {
  if (y == 0) return y;
  if constexpr (std::is_floating_point_v<Real>) {
    return BoostErfinv(y);
  } else {
    const Real slope = Sqrt(Pi<Real>()) / 2;
    return Root<Real>(y * slope, bits, [&](const Real& x) -> Real {
      return (y - Library(Fn::kErf, x)) * Exp<Real>(x * x) * slope;
    });
  }
}

template <typename Real>
Real Erfcinv(const Real& y, int bits) {
  if (y > 1.5) return -Erfcinv<Real>(2 - y, bits);
  if (y >= 0.5) return CentralErfinv<Real>(1 - y, bits);
  if (y <= 0) return y == 0 ? kInfinity : kNan;
  if constexpr (std::is_floating_point_v<Real>) {
    return BoostErfcinv(y);
  } else {
    // log(erfc) is concave, and the start is above the root, so no step
    // overshoots.
    const Real log_y = Log(y);
    const Real slope = Sqrt(Pi<Real>()) / 2;
    return Root<Real>(Sqrt<Real>(-log_y), bits, [&](const Real& x) -> Real {
      const Real scaled = Erfcx(x, bits);
      return (Log(scaled) - x * x - log_y) * scaled * slope;
    });
  }
}

template <typename Real>
Real Erfinv(const Real& y, int bits) {
  if (abs(y) <= 0.5) return CentralErfinv(y, bits);
  const Real size = Erfcinv<Real>(1 - abs(y), bits);
  return y < 0 ? Real(-size) : size;
}

template <typename Real>
Real Ndtr(const Real& x) {
  return Library<Real>(Fn::kErfc, -x / Sqrt<Real>(2)) / 2;
}

template <typename Real>
Real LogNdtr(const Real& x, int bits) {
  if (x > 0) return Library<Real>(Fn::kLog1p, -Ndtr<Real>(-x));
  return Log<Real>(Erfcx<Real>(-x / Sqrt<Real>(2), bits) / 2) - x * x / 2;
}

}  // namespace tc::special

#endif  // ORACLE_SPECIAL_NORMAL_H_
