// What is kept of a line's values as they come. A vector keeps it for each
// lane.
#ifndef ORACLE_BOUNDS_REAL_TOTALS_H_
#define ORACLE_BOUNDS_REAL_TOTALS_H_

#include "oracle/bounds/real_carry.h"
#include "oracle/bounds/real_steps.h"
#include "oracle/bounds/sum_bounds.h"

TC_BEGIN_LANES

// Of the terms of a sum.
template <typename Real>
struct TermTotals {
  TC_INLINE TermTotals()
      : total(0),
        positive(0),
        negative(0),
        below(0),
        above(0),
        vanished(0),
        terms(0),
        quantum(kInfinity),
        unjudged(false),
        minus_zero(true) {}

  TC_INLINE void Add(const Interval<Real>& term, const Vanishing& vanishing) {
    const auto is_exact = term.low == term.high;
    const auto is_finite = term.low <= term.high && !isinf(term.value);
    const auto x = Where(is_finite, term, Interval<Real>::Exactly(0));
    unjudged = unjudged || term.unjudged();
    Tally(term.value, x, is_finite, vanishing);
    if (AllLanes(is_exact || !is_finite)) return;
    quantum = Where<Doubles<Real>>(is_exact || !is_finite, quantum, 0);
    below += Where<Real>(is_exact, 0, x.value - x.low);
    above += Where<Real>(is_exact, 0, x.high - x.value);
  }
  TC_INLINE void AddExact(const Real& term, const Vanishing& vanishing) {
    const auto is_finite = isfinite(term);
    Tally(term, Interval<Real>::Exactly(Where<Real>(is_finite, term, 0)),
          is_finite, vanishing);
  }

  // x is the term if that is finite, and otherwise 0.
  TC_INLINE void Tally(const Real& value, const Interval<Real>& x,
                       MaskOf<Real> is_finite, const Vanishing& vanishing) {
    total += value;
    positive += MaxOf<Real>(x.high, 0);
    negative += MaxOf<Real>(-x.low, 0);
    if (AnyLane(minus_zero))
      minus_zero =
          minus_zero && (!is_finite || (x.is_zero() && signbit(x.low)));
    const Real size = x.magnitude();
    const auto vanishes = Vanishes(x, vanishing);
    vanished += Where<Real>(vanishes, size, 0);
    terms += OneWhere<Doubles<Real>>(size != 0 && !vanishes);
    if (AnyLane(quantum != 0)) quantum = MinOf(quantum, QuantumOf(x.value));
  }

  template <IsVector Reals>
  void Join(const TermTotals<Reals>& lanes) {
    total += SumOfLanes(lanes.total);
    positive += SumOfLanes(lanes.positive);
    negative += SumOfLanes(lanes.negative);
    below += SumOfLanes(lanes.below);
    above += SumOfLanes(lanes.above);
    vanished += SumOfLanes(lanes.vanished);
    terms += SumOfLanes(lanes.terms);
    quantum = std::min(quantum, LeastOfLanes(lanes.quantum));
    unjudged |= AnyLane(lanes.unjudged);
    minus_zero &= AllLanes(lanes.minus_zero);
  }

  Real total;
  // Of the ends that have each sign.
  Real positive;
  Real negative;
  // Of the terms' own errors.
  Real below;
  Real above;
  Real vanished;        // The magnitudes of those that are too small to count.
  Doubles<Real> terms;  // The others, but for zeros.
  Doubles<Real> quantum;
  MaskOf<Real> unjudged;
  MaskOf<Real> minus_zero;  // All finite terms are -0.
};

// Some terms of a sum, added up exactly. The rounding comes when all are there,
// since a kernel may add them in any order.
template <typename Real>
struct OpenSum {
  using Value = Interval<Real>;
  using Double = Doubles<Real>;

  static OpenSum Of(const Value& term) {
    OpenSum sum = {term};
    if (term.unjudged() || !isfinite(term.value)) return sum;
    sum.magnitude = term.magnitude();
    sum.terms = sum.magnitude != 0;
    sum.quantum = term.exact() ? QuantumOf(term.value) : 0;
    return sum;
  }

  // Of the products of two rows, by each row's quantum and count of terms.
  TC_INLINE static OpenSum OfProducts(const Value& total, const Real& magnitude,
                                      const Double& a_quantum,
                                      const Double& a_terms,
                                      const Double& b_quantum,
                                      const Double& b_terms) {
    const Double terms = MinOf(a_terms, b_terms);
    // Past the largest double, any power of two that divides it will do.
    return {total, magnitude,
            Where<Double>(terms == 0, kInfinity,
                          MinOf<Double>(a_quantum * b_quantum, 0x1p1023)),
            terms};
  }

  void Add(const OpenSum& more) {
    total = Steps<Real>::Add(total, more.total);
    magnitude += more.magnitude;
    quantum = std::min(quantum, more.quantum);
    terms += more.terms;
  }
  void Negate() { total = total.negated(); }
  const OpenSum& Result() const { return *this; }

  // A term that is a product is rounded, and so is each sum but the first.
  TC_INLINE Value Close(const SumBound<Real>& bound) const {
    const Real error = bound.Error(magnitude, quantum, terms, 2 * terms);
    ReturnsInterval<Real> returns;
    TC_RETURN_WHERE(returns,
                    total.unjudged() || bound.Overflows(magnitude + error),
                    Value::Unjudged(total.value));
    TC_RETURN_WHERE(returns, !isfinite(total.value),
                    Value::Exactly(total.value));
    TC_RETURN_WHERE(returns, total.magnitude() == 0 && error == 0,
                    Value{total.value, -0.0, 0.0});
    return returns.Otherwise(
        {total.value, total.low - error, total.high + error});
  }

  Value total = Value::Exactly(0);
  Real magnitude = 0;
  Double quantum = kInfinity;
  Double terms = 0;
};

// Of a row of the factors of dot products.
template <typename Real>
struct FactorTotals {
  TC_INLINE FactorTotals()
      : quantum(kInfinity),
        terms(0),
        least(kInfinity),
        largest(0),
        finite(true),
        exact(true),
        unjudged(false) {}

  // Returns its radius, which is 0 unless it is finite.
  TC_INLINE Real Add(const Interval<Real>& factor, const Vanishing& vanishing) {
    using Double = Doubles<Real>;
    const auto is_finite = !factor.unjudged() && isfinite(factor.value);
    unjudged = unjudged || factor.unjudged();
    finite = finite && is_finite;
    const auto x = Where(is_finite, factor, Interval<Real>::Exactly(0));
    const Double size = ToDoubles(Real(abs(x.value)));
    least = MinOf(least, Where<Double>(size == 0, kInfinity, size));
    largest = MaxOf(largest, size);
    const auto is_exact = x.low == x.high;
    if (AnyLane(quantum != 0))
      quantum = MinOf(quantum, Where<Double>(is_exact, QuantumOf(x.value), 0));
    terms += OneWhere<Double>(is_exact && x.value != 0);
    if (AllLanes(is_exact)) return 0;
    exact = exact && is_exact;
    // A factor that has vanished makes no term, and to add its product costs at
    // most that product.
    const auto vanishes = Vanishes(x, vanishing);
    terms += OneWhere<Double>(!is_exact && !vanishes);
    return Where<Real>(is_exact, 0,
                       x.radius() + Where<Real>(vanishes, x.magnitude(), 0));
  }

  template <IsVector Reals>
  void Join(const FactorTotals<Reals>& lanes) {
    quantum = std::min(quantum, LeastOfLanes(lanes.quantum));
    terms += SumOfLanes(lanes.terms);
    least = std::min(least, LeastOfLanes(lanes.least));
    largest = std::max(largest, -LeastOfLanes(-lanes.largest));
    finite &= AllLanes(lanes.finite);
    exact &= AllLanes(lanes.exact);
    unjudged |= AnyLane(lanes.unjudged);
  }

  Doubles<Real> quantum;
  Doubles<Real> terms;
  // Magnitudes of the values other than 0.
  Doubles<Real> least;
  Doubles<Real> largest;
  MaskOf<Real> finite;
  MaskOf<Real> exact;
  MaskOf<Real> unjudged;
};

// best, or x if that is further in the direction of fn, which is kMaximum or
// kMinimum.
template <typename Real>
TC_INLINE inline void KeepExtreme(Fn fn, const Interval<Real>& x,
                                  Interval<Real>& best) {
  const auto beaten =
      fn == Fn::kMaximum ? x.high < best.low : x.low > best.high;
  const auto repeats = x.value == best.value && x.low == best.low &&
                       x.high == best.high &&
                       !(signbit(x.low) != signbit(best.low)) &&
                       !(signbit(x.high) != signbit(best.high));
  const auto stays = (beaten || repeats) && !x.unjudged() && !best.unjudged();
  if (!AllLanes(stays)) best = Where(stays, best, Carry(fn, best, x));
}

TC_END_LANES

#endif  // ORACLE_BOUNDS_REAL_TOTALS_H_
