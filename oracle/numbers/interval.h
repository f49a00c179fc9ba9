// An exact value, with the least and the most that a kernel may have for it.
// Real is double, long double, or a number of Boost.Multiprecision.
#ifndef ORACLE_NUMBERS_INTERVAL_H_
#define ORACLE_NUMBERS_INTERVAL_H_

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "oracle/numbers/library.h"
#include "tensor/format.h"

namespace tc {

// Boost's own overloads are found by their arguments.
using std::abs;
using std::isfinite;
using std::isinf;
using std::isnan;
using std::signbit;

// Unlike std::min and std::max, these take -0 to be below +0.
template <typename Real>
Real Lower(const Real& a, const Real& b) {
  return b < a || (b == a && signbit(b)) ? b : a;
}
template <typename Real>
Real Higher(const Real& a, const Real& b) {
  return b > a || (b == a && !signbit(b)) ? b : a;
}

// To nearest, ties to even, in one rounding.
template <typename Real>
Real RoundTo(const Format& format, const Real& x) {
  const auto near = static_cast<double>(x);
  if (std::is_same_v<Real, double> || format.precision == 53 || near == x ||
      !(std::abs(near) < kF64.max)) {
    return format.Round(near);
  }
  // Rounding to odd first keeps the second rounding from making a false tie.
  const bool odd = (std::bit_cast<uint64_t>(near) & 1) != 0;
  return format.Round(
      odd ? near : std::nextafter(near, x > near ? kInfinity : -kInfinity));
}

// An infinite or NaN value has itself at both ends. Ends of -0 and +0 mean a
// zero of either sign.
template <typename Real>
struct Interval {
  static Interval Exactly(const Real& value) { return {value, value, value}; }
  static Interval Unjudged(const Real& value) {
    return {value, kInfinity, -kInfinity};
  }
  static Interval Around(const Real& value, const Real& radius) {
    return {value, value - radius, value + radius};
  }

  bool unjudged() const { return low > high; }
  bool exact() const { return !(low < high) && !unjudged(); }
  bool MayBeZero() const { return low <= 0 && high >= 0; }
  Real magnitude() const { return std::max<Real>(-low, high); }
  Real radius() const { return std::max<Real>(value - low, high - value); }

  void Include(const Real& x) {
    low = Lower(low, x);
    high = Higher(high, x);
  }

  Real value;
  Real low;
  Real high;
};

}  // namespace tc

#endif  // ORACLE_NUMBERS_INTERVAL_H_
