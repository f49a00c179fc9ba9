// How an exact function carries the errors of its arguments.
#ifndef ORACLE_BOUNDS_REAL_CARRY_H_
#define ORACLE_BOUNDS_REAL_CARRY_H_

#include <array>

#include "oracle/bounds/real_functions.h"
#include "oracle/numbers/interval.h"

namespace tc {

// Of two zeros, either may be taken for the greater.
template <typename Real>
Interval<Real> WithEitherZero(Interval<Real> y, const Interval<Real>& a,
                              const Interval<Real>& b) {
  if (a.value == 0 && b.value == 0) {
    y.Include(a.low == 0 ? a.low : a.value);
    y.Include(b.low == 0 ? b.low : b.value);
    y.Include(a.high == 0 ? a.high : a.value);
    y.Include(b.high == 0 ? b.high : b.value);
  }
  return y;
}

// The ends of x, and the turn if it lies between them.
template <typename Real>
struct Extremes {
  Extremes(const Interval<Real>& x, const FunctionInfo& info)
      : points{x.low, x.high, info.turn}, count(x.exact() ? 1 : 2) {
    if (info.slope == Slope::kValley && x.low < info.turn &&
        x.high > info.turn) {
      count = 3;
    }
  }

  std::array<Real, 3> points;
  int count;
};

// y with a function's values at the extremes of its arguments.
template <typename Real>
Interval<Real> AtExtremes(Fn fn, Interval<Real> y, const Interval<Real>& a,
                          const Interval<Real>& b) {
  const Extremes<Real> along(a, Info(fn));
  const Extremes<Real> across(b, Info(fn));
  for (int i = 0; i < along.count; ++i) {
    for (int j = 0; j < (IsBinary(fn) ? across.count : 1); ++j) {
      const Real there = ValueOf(fn, along.points[i], across.points[j]);
      if (!isfinite(there)) return Interval<Real>::Unjudged(y.value);
      y.Include(there);
    }
  }
  return y;
}

// The exact exponent is whole, and so is a kernel's, or its result is NaN.
template <typename Real>
Interval<Real> PowerOfNegative(const Real& value, const Interval<Real>& a,
                               const Interval<Real>& b) {
  const Interval<Real> size =
      AtExtremes<Real>(Fn::kPow, Interval<Real>::Exactly(abs(value)),
                       {-a.value, -a.high, -a.low}, b);
  if (size.unjudged()) return Interval<Real>::Unjudged(value);
  if (b.radius() >= 1) return {value, -size.high, size.high};
  return signbit(value) ? Interval<Real>{value, -size.high, -size.low} : size;
}

// y is the function's exact value, and an argument is not exact.
template <typename Real>
[[gnu::noinline]] Interval<Real> Spread(Fn fn, const Interval<Real>& y,
                                        const Interval<Real>& a,
                                        const Interval<Real>& b) {
  using Value = Interval<Real>;
  const Slope slope = Info(fn).slope;
  if (slope == Slope::kWave) {
    // Its slope is at most 1, and changes no faster than that.
    const Real radius = a.radius();
    const Real steepest =
        Library<Real>(Fn::kSqrt, 1 - y.value * y.value) + radius;
    const Real reach = radius * std::min<Real>(steepest, 1);
    return {y.value, std::max<Real>(y.value - reach, -1),
            std::min<Real>(y.value + reach, 1)};
  }
  const bool jumps =
      slope == Slope::kBranches
          ? a.high - a.low > 3 || Library(fn, a.low) > Library(fn, a.high)
          : fn == Fn::kAtan2 && a.MayBeZero() && b.low <= 0;
  if (jumps || slope == Slope::kUnknown) return Value::Unjudged(y.value);
  if (fn == Fn::kPow && a.high < 0) return PowerOfNegative(y.value, a, b);
  return AtExtremes(fn, y, a, b);
}

// For kIsNan, kIsInf and kIsFinite, which no rounding changes.
template <typename Real>
Interval<Real> Classified(Fn fn, const Interval<Real>& x) {
  const Real holds = (fn == Fn::kIsNan   ? isnan(x.value)
                      : fn == Fn::kIsInf ? isinf(x.value)
                                         : isfinite(x.value))
                         ? 1
                         : 0;
  return x.unjudged() ? Interval<Real>::Unjudged(holds)
                      : Interval<Real>::Exactly(holds);
}

// A step that is exact, or whose rounding is left to the caller. For a function
// of one argument, b is a again.
template <typename Real>
Interval<Real> Carry(Fn fn, const Interval<Real>& a, const Interval<Real>& b) {
  using Value = Interval<Real>;
  Value y = Value::Exactly(ValueOf(fn, a.value, b.value));
  if (a.unjudged() || b.unjudged()) return Value::Unjudged(y.value);
  const bool exact = a.exact() && b.exact();
  if (isnan(y.value)) {
    // An error may carry an argument back into the function's domain.
    const bool sure = isnan(a.value) || isnan(b.value) || exact;
    return sure ? y : Value::Unjudged(y.value);
  }
  if (IsComparison(fn)) {
    const bool may_tie = a.low <= b.high && b.low <= a.high;
    return may_tie && (!exact || Has(fn, FnTrait::kOpenAtTies))
               ? Value{y.value, 0, 1}
               : y;
  }
  switch (fn) {
    using enum Fn;
    case kMaximum:
    case kRelu:
      return WithEitherZero<Real>(
          {y.value, Higher(a.low, b.low), Higher(a.high, b.high)}, a, b);
    case kMinimum:
      return WithEitherZero<Real>(
          {y.value, Lower(a.low, b.low), Lower(a.high, b.high)}, a, b);
    case kSign:
      if (y.value == 0 && exact) return {y.value, -0.0, 0.0};
      break;
    case kTieWeight:
      return a.high == 0 || b.high < 1.5 ? y : Value{y.value, 0, 1};
    case kIsUnsure:
      return Value::Exactly(exact ? 0 : 1);
    default:
      break;
  }
  return exact ? y : Spread(fn, y, a, b);
}

// Where a kernel's condition may go either way, so may its result.
template <typename Real>
Interval<Real> Selected(const Interval<Real>& condition,
                        const Interval<Real>& a, const Interval<Real>& b) {
  const Interval<Real>& chosen = condition.value != 0 ? a : b;
  if (condition.exact()) return chosen;
  if (condition.unjudged() || a.unjudged() || b.unjudged() ||
      !isfinite(a.value) || !isfinite(b.value)) {
    return Interval<Real>::Unjudged(chosen.value);
  }
  return {chosen.value, Lower(a.low, b.low), Higher(a.high, b.high)};
}

// g times a weight that is 0, 1 or anything between. A kernel may multiply, and
// so lose what is below tiny.
template <typename Real>
Interval<Real> Shared(const Interval<Real>& g, const Interval<Real>& weight,
                      double tiny) {
  Interval<Real> y = {ValueOf(Fn::kShare, g.value, weight.value), g.low,
                      g.high};
  if (g.unjudged() || weight.unjudged() || !isfinite(g.value)) {
    return Interval<Real>::Unjudged(y.value);
  }
  if (weight.high == 0) return Interval<Real>::Exactly(0);
  if (weight.low == 0 || (tiny > g.low && g.high > -tiny)) y.Include(0);
  return y;
}

}  // namespace tc

#endif  // ORACLE_BOUNDS_REAL_CARRY_H_
