// What the special functions are computed with, at any precision.
#ifndef ORACLE_SPECIAL_NUMBERS_H_
#define ORACLE_SPECIAL_NUMBERS_H_

#include <numbers>
#include <vector>

#include "oracle/numbers/interval.h"

namespace tc::special {

using std::ldexp;

// Methods whose time grows fast with precision give no more bits than these.
inline constexpr int kMostBits = 288;

template <typename Real>
Real Exp(const Real& x) {
  return Library(Fn::kExp, x);
}
template <typename Real>
Real Log(const Real& x) {
  return Library(Fn::kLog, x);
}
template <typename Real>
Real Sqrt(const Real& x) {
  return Library(Fn::kSqrt, x);
}
template <typename Real>
Real LogGamma(const Real& x) {
  return Library(Fn::kLgamma, x);
}
template <typename Real>
bool IsWhole(const Real& x) {
  return Library(Fn::kFloor, x) == x;
}

template <typename Real>
Real Pi() {
  if constexpr (std::is_floating_point_v<Real>) {
    return std::numbers::pi_v<Real>;
  } else {
    return Library<Real>(Fn::kAcos, -1);
  }
}

template <typename Real>
Real Tolerance(int bits) {
  return ldexp(Real(1), -bits);
}

// Counts a term that calls a function or two. MPFR's count themselves.
template <typename Real>
void SpendOnTerm(const Real& x) {
  SpendOnOperations(std::is_floating_point_v<Real> ? 60 : 8, x);
}

// Sets number to B(2k) / (2k)!, where B are Bernoulli's.
void SetBernoulliRatio(mpfr_ptr number, int k);

// Those for k = 1, 2, ...
template <typename Real>
const std::vector<Real>& BernoulliRatios() {
  static const std::vector<Real> ratios = [] {
    std::vector<Real> all(kMostBits / 4);
    for (int k = 1; Real & ratio : all) {
      mpfr_t number;
      mpfr_init2(number, kMostBits + 32);
      SetBernoulliRatio(number, k++);
      if constexpr (std::is_floating_point_v<Real>) {
        ratio = static_cast<Real>(mpfr_get_ld(number, MPFR_RNDN));
      } else {
        mpfr_swap(ratio.backend().data(), number);
      }
      mpfr_clear(number);
    }
    return all;
  }();
  return ratios;
}

// first + a1 / (b1 + a2 / (b2 + ...)) by Lentz's method. term(n) is {an, bn}.
template <typename Real, typename Term>
Real ContinuedFraction(const Real& first, int bits, Term term) {
  const Real tolerance = Tolerance<Real>(bits);
  const auto nonzero = [&](const Real& x) {
    return x == 0 ? Real(tolerance * tolerance) : x;
  };
  Real value = nonzero(first);
  Real upper = value;
  Real lower = 0;
  // Odd and even steps differ much in size, so both must have died down.
  for (int n = 1, calm = 0; calm < 2; ++n) {
    SpendOnOperations(20, value);
    const auto [a, b] = term(n);
    upper = nonzero(b + a / upper);
    lower = 1 / nonzero(b + a * lower);
    const Real change = upper * lower;
    value *= change;
    calm = abs(change - 1) > tolerance ? 0 : calm + 1;
  }
  return value;
}

}  // namespace tc::special

#endif  // ORACLE_SPECIAL_NUMBERS_H_
