// An exact value, with the least and the most that a kernel may have for it.
// Real is double, long double, a number of Boost.Multiprecision, or a vector.
#ifndef ORACLE_NUMBERS_INTERVAL_H_
#define ORACLE_NUMBERS_INTERVAL_H_

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "oracle/numbers/library.h"
#include "tensor/simd/lanes.h"

#ifdef TC_INSTRUCTION_SET
#include "oracle/numbers/vector_library.h"
#endif

TC_BEGIN_LANES

// Unlike std::min and std::max, these take -0 to be below +0.
template <typename Real>
TC_INLINE inline Real Lower(const Real& a, const Real& b) {
  return Where(b < a || (b == a && signbit(b)), b, a);
}
template <typename Real>
TC_INLINE inline Real Higher(const Real& a, const Real& b) {
  return Where(b > a || (b == a && !signbit(b)), b, a);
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

  MaskOf<Real> unjudged() const { return low > high; }
  MaskOf<Real> exact() const { return !(low < high) && !unjudged(); }
  MaskOf<Real> is_zero() const { return low == 0 && high == 0; }
  MaskOf<Real> MayBeZero() const { return low <= 0 && high >= 0; }
  Real magnitude() const { return MaxOf<Real>(-low, high); }
  // Below 0 if it may be 0.
  Real least_magnitude() const { return MaxOf<Real>(low, -high); }
  Real radius() const { return MaxOf<Real>(value - low, high - value); }
  Interval negated() const { return {-value, -high, -low}; }

  void Include(const Real& x) {
    low = Lower(low, x);
    high = Higher(high, x);
  }
  void IncludeWhere(MaskOf<Real> condition, const Real& x) {
    if (!AnyLane(condition)) return;
    low = Where(condition, Lower(low, x), low);
    high = Where(condition, Higher(high, x), high);
  }

  Real value;
  Real low;
  Real high;
};

template <IsVector Real>
TC_INLINE inline Interval<Real> Blend(MaskOf<Real> mask,
                                      const Interval<Real>& a,
                                      const Interval<Real>& b) {
  return {Blend(mask, a.value, b.value), Blend(mask, a.low, b.low),
          Blend(mask, a.high, b.high)};
}

template <typename Real>
TC_INLINE inline Interval<Real> UnjudgedIf(MaskOf<Real> condition,
                                           const Interval<Real>& x) {
  return Where(condition, Interval<Real>::Unjudged(x.value), x);
}

template <typename Real>
using ReturnsInterval = Returns<Real, Interval<Real>>;

// What a block holds. A vector's lanes are as many of those, side by side.
template <typename Real>
using StoredInterval =
    Interval<std::conditional_t<IsVector<Real>, double, Real>>;

template <typename Real>
TC_INLINE inline decltype(auto) IntervalAt(const StoredInterval<Real>* from) {
  if constexpr (IsVector<Real>) {
    Interval<Real> x;
    LoadTriples(&from->value, x.value, x.low, x.high);
    return x;
  } else {
    return *from;
  }
}
template <typename Real>
TC_INLINE inline void StoreInterval(Interval<Real> x,
                                    StoredInterval<Real>* to) {
  if constexpr (IsVector<Real>) {
    StoreTriples(x.value, x.low, x.high, &to->value);
  } else {
    *to = std::move(x);
  }
}

TC_END_LANES

#endif  // ORACLE_NUMBERS_INTERVAL_H_
