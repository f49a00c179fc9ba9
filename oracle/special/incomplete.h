// The regularised incomplete gamma and beta functions. Each is the area on one
// side of x under a density. The side away from the peak is computed, and the
// other is 1 less that.
#ifndef ORACLE_SPECIAL_INCOMPLETE_H_
#define ORACLE_SPECIAL_INCOMPLETE_H_

#include <cmath>
#include <utility>

#include "oracle/special/boost_math.h"
#include "oracle/special/numbers.h"
#include "oracle/special/special.h"

namespace tc::special {

// Near the peak a fraction takes longer the larger its parameters are. Past
// this it starts kBridge deviations further out, and the rest is integrated.
inline constexpr double kSlowParameter = 1e6;
inline constexpr double kBridge = 6;
// That integral's series cancels by up to this many bits.
inline constexpr int kBridgeBits = 192;

// The integral from 0 to h of w, where w(0) = 1 and
// (p0 + p1 u + p2 u^2) w'(u) = (q0 + q1 u) w(u), by its Taylor series.
template <typename Real>
Real IntegralOf(const std::array<Real, 3>& p, const std::array<Real, 2>& q,
                const Real& h, int bits) {
  const Real tolerance = Tolerance<Real>(bits + 32);
  Real before = 0;
  Real term = 1;
  Real sum = 0;
  for (int k = 0; abs(term) + abs(before) > tolerance; ++k) {
    SpendOnOperations(16, sum);
    sum += term / (k + 1);
    const Real next =
        ((q[0] - p[1] * k) * term + (q[1] - p[2] * (k - 1)) * h * before) * h /
        (p[0] * (k + 1));
    before = std::exchange(term, next);
  }
  return sum * h;
}

// Methods change sides at different places, but none further above the mean of
// a gamma density than this.
inline constexpr double kLatestTurn = 1.5;

// The usual formula takes the exponential of a sum of logarithms, which is off
// by `spread` epsilons. That is the relative error of the computed side, which
// may be `either`.
template <typename Real>
SpecialValue<Real> SideOf(const Real& log_tail, bool complement, bool either,
                          const Real& spread, double epsilon) {
  const Real tail = Exp(log_tail);
  // Up to three lgammas are off by 16 each even where they are 0, and the
  // fraction by about 32.
  const Real slip = epsilon * (spread + 2 * abs(log_tail) + 80);
  const Real side = either ? std::max<Real>(tail, 1 - tail) : tail;
  const Real error = slip < 1 ? Real(side * Library(Fn::kExpm1, slip))
                              : Exp<Real>(std::min<Real>(log_tail + slip, 0));
  return {complement ? Real(1 - tail) : tail, error};
}

// The logarithm of the lower area for x < a + 1, and else of the upper. The
// fast tiers take it from Boost, unless the area underflows. With MPFR's
// numbers Boost gives up near the peak of a large parameter, so that tier uses
// the continued fractions.
template <typename Real>
Real LogGammaTail(const Real& a, const Real& x, const Real& log_gamma,
                  int bits) {
  using Term = std::pair<Real, Real>;
  const bool lower = x < a + 1;
  if constexpr (std::is_floating_point_v<Real>) {
    const long double tail = BoostGammaTail(a, x, lower);
    if (std::isnormal(tail)) return std::log(tail);
  }
  const Real log_front = a * Log(x) - x - log_gamma;
  if (a > kSlowParameter && abs(x - a) < (kBridge - 1) * Sqrt(a)) {
    const Real h = (lower ? -kBridge : kBridge) * Sqrt(a);
    const Real area = IntegralOf<Real>({x, 1, 0}, {a - 1 - x, -1}, h, bits);
    return Log<Real>(Exp(LogGammaTail<Real>(a, x + h, log_gamma, bits)) +
                     Exp(log_front) / x * abs(area));
  }
  const auto of_lower = [&](int n) {
    const int m = n / 2;
    return Term(n % 2 == 0 ? Real(m * x) : Real(-(a + m) * x), a + n);
  };
  const auto of_upper = [&](int n) {
    return Term(n * (a - n), x - a + (2 * n + 1));
  };
  return log_front -
         Log(lower ? ContinuedFraction(a, bits, of_lower)
                   : ContinuedFraction<Real>(x - a + 1, bits, of_upper));
}

template <typename Real>
SpecialValue<Real> IncompleteGamma(const Real& a, const Real& x, bool upper,
                                   int bits, double epsilon) {
  if (a < 0 || x < 0) return {kNan};
  if (a == 0 ? x == 0 : isinf(a) && isinf(x))
    return {.value = kNan, .unsettled = true};
  if (a == 0 || isinf(x))
    return {.value = upper ? 0.0 : 1.0, .unsettled = a == 0};
  if (x == 0 || isinf(a)) return {upper ? 1.0 : 0.0};
  const Real log_gamma = LogGamma(a);
  const bool lower = x < a + 1;
  return SideOf<Real>(LogGammaTail(a, x, log_gamma, bits), upper == lower,
                      !lower && x - a <= kLatestTurn,
                      4 * a * abs(Log(x)) + 2 * x + 8 * abs(log_gamma),
                      epsilon);
}

// The logarithm of the area below x, which is not above the peak. Boost's
// function can lose 20 bits in long double, which is half of a kernel's bound.
template <typename Real>
Real LogBetaTail(const Real& a, const Real& b, const Real& x,
                 const Real& log_beta, int bits) {
  const Real log_front =
      a * Log(x) + b * Library<Real>(Fn::kLog1p, -x) - log_beta;
  const Real n = a + b;
  if (std::min(a, b) > kSlowParameter) {
    const Real deviation = Sqrt<Real>(a * b / n) / n;
    if (a / n - x < (kBridge - 1) * deviation) {
      const Real h = -kBridge * deviation;
      const Real width = x * (1 - x);
      const Real area = IntegralOf<Real>({width, 1 - 2 * x, -1},
                                         {a - 1 - (n - 2) * x, 2 - n}, h, bits);
      return Log<Real>(Exp(LogBetaTail<Real>(a, b, x + h, log_beta, bits)) -
                       Exp(log_front) / width * area);
    }
  }
  const auto term = [&](int k) {
    const int m = k / 2;
    const Real top = k % 2 == 0 ? Real(m * (b - m)) : Real(-(a + m) * (n + m));
    return std::pair<Real, Real>(top * x, a + k);
  };
  return log_front - Log(ContinuedFraction(a, bits, term));
}

template <typename Real>
SpecialValue<Real> IncompleteBeta(const Real& a, const Real& b, const Real& x,
                                  int bits, double epsilon) {
  if (a < 0 || b < 0 || x < 0 || x > 1) return {kNan};
  if (a == 0 || b == 0 || isinf(a) || isinf(b))
    return {.value = kNan, .unsettled = true};
  if (x == 0 || x == 1) return {abs(x)};
  const std::array<Real, 3> logs = {LogGamma(a), LogGamma(b),
                                    LogGamma<Real>(a + b)};
  const Real log_beta = logs[0] + logs[1] - logs[2];
  const Real turn = (a + 1) / (a + b + 2);
  const bool lower = x < turn;
  const bool either =
      lower ? x > turn * (1 - 4 * epsilon) : x * (a + b) - a <= kLatestTurn;
  const Real log_tail = lower ? LogBetaTail(a, b, x, log_beta, bits)
                              : LogBetaTail<Real>(b, a, 1 - x, log_beta, bits);
  // The term b is for the rounding of 1 - x.
  const Real spread = b - 4 * (a * Log(x) + b * Library<Real>(Fn::kLog1p, -x)) +
                      8 * (abs(logs[0]) + abs(logs[1]) + abs(logs[2]));
  return SideOf<Real>(log_tail, !lower, either, spread, epsilon);
}

}  // namespace tc::special

#endif  // ORACLE_SPECIAL_INCOMPLETE_H_
