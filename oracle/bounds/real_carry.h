// How an exact function carries the errors of its arguments.
#ifndef ORACLE_BOUNDS_REAL_CARRY_H_
#define ORACLE_BOUNDS_REAL_CARRY_H_

#include <array>

#include "oracle/bounds/real_functions.h"
#include "oracle/numbers/interval.h"

TC_BEGIN_LANES

// Of two zeros, either may be taken for the greater.
template <typename Real>
Interval<Real> WithEitherZero(Interval<Real> y, const Interval<Real>& a,
                              const Interval<Real>& b) {
  if (const auto zeros = a.value == 0 && b.value == 0; AnyLane(zeros)) {
    for (const Interval<Real>* x : {&a, &b}) {
      y.IncludeWhere(zeros, Where(x->low == 0, x->low, x->value));
      y.IncludeWhere(zeros, Where(x->high == 0, x->high, x->value));
    }
  }
  return y;
}

// The ends of x, and the turn if it lies between them. A lane that has fewer
// points than others repeats its first.
template <typename Real>
struct Extremes {
  Extremes(const Interval<Real>& x, const FunctionInfo& info)
      : points{x.low, Where(x.exact(), x.low, x.high), x.low},
        count(AllLanes(x.exact()) ? 1 : 2) {
    if (info.slope != Slope::kValley) return;
    const auto turns = x.low < info.turn && x.high > info.turn;
    points[2] = Where<Real>(turns, info.turn, x.low);
    if (AnyLane(turns)) count = 3;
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
  ReturnsInterval<Real> returns;
  for (int i = 0; i < along.count; ++i) {
    for (int j = 0; j < (IsBinary(fn) ? across.count : 1); ++j) {
      const Real there = ValueOf(fn, along.points[i], across.points[j]);
      TC_RETURN_WHERE(returns, !isfinite(there),
                      Interval<Real>::Unjudged(y.value))
      y.Include(there);
    }
  }
  return returns.Otherwise(y);
}

// The exact exponent is whole, and so is a kernel's, or its result is NaN.
template <typename Real>
Interval<Real> PowerOfNegative(const Real& value, const Interval<Real>& a,
                               const Interval<Real>& b) {
  using Value = Interval<Real>;
  const Value size =
      AtExtremes<Real>(Fn::kPow, Value::Exactly(abs(value)), a.negated(), b);
  ReturnsInterval<Real> returns;
  TC_RETURN_WHERE(returns, size.unjudged(), Value::Unjudged(value))
  TC_RETURN_WHERE(returns, b.radius() >= 1, {value, -size.high, size.high})
  return returns.Otherwise(Where(signbit(value), size.negated(), size));
}

// y is the function's exact value, and an argument is not exact.
template <typename Real>
[[gnu::noinline]] Interval<Real> Spread(Fn fn, const Interval<Real>& y,
                                        const Interval<Real>& a,
                                        const Interval<Real>& b) {
  auto unjudged = Interval<Real>::Unjudged(y.value);
  const Slope slope = Info(fn).slope;
  if (slope == Slope::kUnknown) return unjudged;
  if (slope == Slope::kWave) {
    // Its slope is at most 1, and changes no faster than that.
    const Real radius = a.radius();
    const Real steepest =
        Library<Real>(Fn::kSqrt, 1 - y.value * y.value) + radius;
    const Real reach = radius * MinOf<Real>(steepest, 1);
    return {y.value, MaxOf<Real>(y.value - reach, -1),
            MinOf<Real>(y.value + reach, 1)};
  }
  ReturnsInterval<Real> returns;
  if (slope == Slope::kBranches) {
    TC_RETURN_WHERE(
        returns, a.high - a.low > 3 || Library(fn, a.low) > Library(fn, a.high),
        unjudged)
  } else if (fn == Fn::kAtan2) {
    TC_RETURN_WHERE(returns, a.MayBeZero() && b.low <= 0, unjudged)
  } else if (fn == Fn::kPow) {
    TC_RETURN_WHERE(returns, a.high < 0, PowerOfNegative(y.value, a, b))
  }
  return returns.Otherwise(AtExtremes(fn, y, a, b));
}

// For kIsNan, kIsInf and kIsFinite, which no rounding changes.
template <typename Real>
TC_INLINE_VECTORS inline Interval<Real> Classified(Fn fn,
                                                   const Interval<Real>& x) {
  const Real holds = OneWhere<Real>(fn == Fn::kIsNan   ? isnan(x.value)
                                    : fn == Fn::kIsInf ? isinf(x.value)
                                                       : isfinite(x.value));
  return UnjudgedIf(x.unjudged(), Interval<Real>::Exactly(holds));
}

// A step that is exact, or whose rounding is left to the caller. For a function
// of one argument, b is a again.
template <typename Real>
TC_INLINE_VECTORS inline Interval<Real> Carry(Fn fn, const Interval<Real>& a,
                                              const Interval<Real>& b) {
  using Value = Interval<Real>;
  const Value y = Value::Exactly(ValueOf(fn, a.value, b.value));
  ReturnsInterval<Real> returns;
  TC_RETURN_WHERE(returns, a.unjudged() || b.unjudged(),
                  Value::Unjudged(y.value))
  const auto exact = a.exact() && b.exact();
  // An error may carry an argument back into the function's domain.
  TC_RETURN_WHERE(returns, isnan(y.value),
                  UnjudgedIf(!(isnan(a.value) || isnan(b.value) || exact), y))
  if (IsComparison(fn)) {
    const auto may_tie = a.low <= b.high && b.low <= a.high;
    return returns.Otherwise(
        Where<Value>(may_tie && (!exact || Has(fn, FnTrait::kOpenAtTies)),
                     {y.value, 0, 1}, y));
  }
  switch (fn) {
    using enum Fn;
    case kMaximum:
    case kRelu:
      return returns.Otherwise(WithEitherZero<Real>(
          {y.value, Higher(a.low, b.low), Higher(a.high, b.high)}, a, b));
    case kMinimum:
      return returns.Otherwise(WithEitherZero<Real>(
          {y.value, Lower(a.low, b.low), Lower(a.high, b.high)}, a, b));
    case kSign:
      TC_RETURN_WHERE(returns, y.value == 0 && exact, {y.value, -0.0, 0.0})
      break;
    case kTieWeight:
      return returns.Otherwise(
          Where<Value>(a.high == 0 || b.high < 1.5, y, {y.value, 0, 1}));
    case kIsUnsure:
      return returns.Otherwise(Value::Exactly(OneWhere<Real>(!exact)));
    default:
      break;
  }
  TC_RETURN_WHERE(returns, exact, y)
  return returns.Otherwise(Spread(fn, y, a, b));
}

// Where a kernel's condition may go either way, so may its result.
template <typename Real>
TC_INLINE_VECTORS inline Interval<Real> Selected(
    const Interval<Real>& condition, const Interval<Real>& a,
    const Interval<Real>& b) {
  const Interval<Real> chosen = Where(condition.value != 0, a, b);
  ReturnsInterval<Real> returns;
  TC_RETURN_WHERE(returns, condition.exact(), chosen)
  return returns.Otherwise(UnjudgedIf<Real>(
      condition.unjudged() || a.unjudged() || b.unjudged() ||
          !isfinite(a.value) || !isfinite(b.value),
      {chosen.value, Lower(a.low, b.low), Higher(a.high, b.high)}));
}

// g times a weight that is 0, 1 or anything between. A kernel may multiply, and
// so lose what is below tiny.
template <typename Real>
Interval<Real> Shared(const Interval<Real>& g, const Interval<Real>& weight,
                      double tiny) {
  using Value = Interval<Real>;
  Value y = {ValueOf(Fn::kShare, g.value, weight.value), g.low, g.high};
  ReturnsInterval<Real> returns;
  TC_RETURN_WHERE(returns,
                  g.unjudged() || weight.unjudged() || !isfinite(g.value),
                  Value::Unjudged(y.value))
  TC_RETURN_WHERE(returns, weight.high == 0, Value::Exactly(0))
  y.IncludeWhere(weight.low == 0 || (tiny > g.low && g.high > -tiny), 0);
  return returns.Otherwise(y);
}

TC_END_LANES

#endif  // ORACLE_BOUNDS_REAL_CARRY_H_
