// Sums, products and extremes of lines of real values.
#ifndef ORACLE_BOUNDS_REAL_LINES_H_
#define ORACLE_BOUNDS_REAL_LINES_H_

#include <cstdint>

#include "oracle/bounds/real_steps.h"
#include "oracle/bounds/simd.h"
#include "oracle/bounds/sum_bounds.h"

namespace tc {

template <typename Real>
class RealSum {
 public:
  using Value = Interval<Real>;

  RealSum(const Model& model, const LineReduction& line)
      : line_(&line),
        bound_(model),
        vanishing_(model.VanishingIn(line.reduction)),
        rescaling_(line.reduction == Reduction::kRescaledSum
                       ? UlpsOfRescaling(model.Ulps(Fn::kExp))
                       : 0) {
    if (line.reduction != Reduction::kSum) quantum_.Forget();
  }

  void Add(const Value& term) {
    total_ += term.value;
    if (!(term.low <= term.high) || isinf(term.value)) {
      unjudged_ |= term.unjudged();
      return;
    }
    if (term.low == 0 && term.high == 0) {
      minus_zero_ &= signbit(term.low) != 0;
      return;
    }
    if (Vanishes(term, vanishing_)) {
      vanished_ += term.magnitude();
    } else {
      ++terms_;
    }
    minus_zero_ = false;
    positive_ += std::max<Real>(term.high, 0);
    negative_ += std::max<Real>(-term.low, 0);
    if (term.low == term.high) {
      quantum_.Add(term.value);
    } else {
      quantum_.Forget();
      below_ += term.value - term.low;
      above_ += term.high - term.value;
    }
  }

  // Their number is a multiple of simd::kWidth. Adds none unless all are
  // finite.
  bool AddAll(simd::Block terms)
    requires std::is_same_v<Real, double>
  {
    const simd::Totals more = simd::TotalsOf(terms, vanishing_);
    if (!more.finite) return false;
    total_ += more.total;
    positive_ += more.positive;
    negative_ += more.negative;
    below_ += more.below;
    above_ += more.above;
    quantum_.Join(more.quantum);
    terms_ += more.terms;
    vanished_ += more.vanished;
    minus_zero_ &= more.minus_zero;
    return true;
  }

  Value Result() const {
    const SumSteps steps(*line_, terms_, rescaling_);
    Real error = bound_.Error(positive_ + negative_, quantum_.value(),
                              steps.roundings, steps.losses);
    if (vanished_ > 0) {
      // They may be added up among themselves, and then be lost.
      const SumSteps all(*line_, line_->length, rescaling_);
      error += vanished_ + bound_.Error(vanished_, 0, all.roundings, 0);
    }
    if (unjudged_ || bound_.Overflows(std::max(positive_, negative_) + error)) {
      return Value::Unjudged(total_);
    }
    if (!isfinite(total_)) return Value::Exactly(total_);
    // Only zeros that are all -0 can add up to -0, and only if no +0 starts.
    if (terms_ == 0 && vanished_ == 0)
      return {total_, minus_zero_ ? -0.0 : 0.0, 0.0};
    Value sum = {total_, total_ - below_ - error, total_ + above_ + error};
    // However it rounds, a sum of squares does not turn negative.
    if (negative_ == 0) sum.low = std::max<Real>(sum.low, 0);
    return sum;
  }

 private:
  const LineReduction* line_;
  SumBound<Real> bound_;
  Vanishing vanishing_;
  double rescaling_;  // In ulps.
  Real vanished_ = 0;
  Real total_ = 0;
  Real positive_ = 0;
  Real negative_ = 0;
  Real below_ = 0;
  Real above_ = 0;
  Quantum quantum_;
  int64_t terms_ = 0;
  bool unjudged_ = false;
  bool minus_zero_ = true;
};

// Some terms of a sum, added up exactly. The rounding comes when all are there,
// since a kernel may add them in any order.
template <typename Real>
struct OpenSum {
  using Value = Interval<Real>;

  static OpenSum Of(const Value& term) {
    OpenSum sum = {term};
    if (term.unjudged() || !isfinite(term.value)) return sum;
    sum.magnitude = term.magnitude();
    sum.terms = sum.magnitude != 0;
    Quantum quantum;
    quantum.Add(term.value);
    sum.quantum = term.exact() ? quantum.value() : 0;
    return sum;
  }

  void Add(const OpenSum& more) {
    total = Steps<Real>::Add(total, more.total);
    magnitude += more.magnitude;
    quantum = std::min(quantum, more.quantum);
    terms += more.terms;
  }
  void Negate() { total = {-total.value, -total.high, -total.low}; }
  const OpenSum& Result() const { return *this; }

  // A term that is a product is rounded, and so is each sum but the first.
  TC_INLINE Value Close(const SumBound<Real>& bound) const {
    const Real error = bound.Error(magnitude, quantum, terms, 2 * terms);
    if (total.unjudged() || bound.Overflows(magnitude + error)) {
      return Value::Unjudged(total.value);
    }
    if (!isfinite(total.value)) return Value::Exactly(total.value);
    if (total.magnitude() == 0 && error == 0) return {total.value, -0.0, 0.0};
    return {total.value, total.low - error, total.high + error};
  }

  Value total = Value::Exactly(0);
  Real magnitude = 0;
  double quantum = kInfinity;
  double terms = 0;
};

template <typename Real>
class RealProduct {
 public:
  using Value = Interval<Real>;

  RealProduct(const Model& model, const Steps<Real>& steps, const Node& source)
      : steps_(&steps), source_(&source), bound_(model, 1) {}

  void Add(const Value& given) {
    const Value factor = steps_->Factor(*source_, given);
    product_ *= factor.value;
    // The error of a 0 is no multiple of it.
    if (factor.unjudged() || (factor.value == 0 && !factor.exact())) {
      unjudged_ = true;
    } else if (!isfinite(factor.value)) {
      infinite_ |= isinf(factor.value);
    } else if (factor.value == 0) {
      zero_ = true;
    } else {
      const Real magnitude = abs(factor.value);
      zero_ |= factor.MayBeZero();
      bound_.Add(magnitude, factor.radius() / magnitude,
                 factor.exact() && IsPowerOfTwo(magnitude));
    }
  }

  Value Result() const {
    if (unjudged_ || bound_.Overflows() ||
        (infinite_ && (zero_ || bound_.Underflows()))) {
      return Value::Unjudged(product_);
    }
    if (!isfinite(product_)) return Value::Exactly(product_);
    const Real error = bound_.Error(abs(product_));
    return error == 0 ? Value::Exactly(product_)
                      : Value::Around(product_, error);
  }

 private:
  const Steps<Real>* steps_;
  const Node* source_;
  ProductBound<Real> bound_;
  Real product_ = 1;
  bool unjudged_ = false;
  bool infinite_ = false;
  bool zero_ = false;
};

// log(sum(exp(x))), which a kernel may keep as one number, a term at a time.
template <typename Real>
class RealLogSum {
 public:
  using Value = Interval<Real>;

  explicit RealLogSum(const Model& model)
      : epsilon_(model.accumulate.epsilon()),
        ulps_(model.Ulps(Fn::kExp) + model.Ulps(Fn::kLog) + 2),
        max_(model.largest_sum) {}

  void Add(const Value& x) {
    unjudged_ |= x.unjudged() || (isfinite(x.value) && x.magnitude() > max_);
    terms_ += x.value != -kInfinity;
    const bool exact = total_.exact() && x.exact();
    const Real value = LogAddExp(total_.value, x.value);
    total_ = exact ? Value::Exactly(value)
                   : Value{value, LogAddExp(total_.low, x.low),
                           LogAddExp(total_.high, x.high)};
  }

  // A step that gives p is off by epsilon (|p| + ulps), and the total y takes
  // exp(p - y) of that. |p| exp(p - y) is at most |y| + 1.
  Value Result() const {
    if (unjudged_) return Value::Unjudged(total_.value);
    if (!isfinite(total_.value)) return Value::Exactly(total_.value);
    const Real error = epsilon_ * terms_ * (total_.magnitude() + 1 + ulps_);
    return {total_.value, total_.low - error, total_.high + error};
  }

 private:
  double epsilon_;
  double ulps_;
  double max_;
  Value total_ = Value::Exactly(-kInfinity);
  double terms_ = 0;
  bool unjudged_ = false;
};

template <typename Real>
class RealExtreme {
 public:
  using Value = Interval<Real>;

  explicit RealExtreme(bool greatest)
      : greatest_(greatest),
        best_(Value::Exactly(greatest ? -kInfinity : kInfinity)) {}

  void Add(const Value& x) {
    const bool beaten = greatest_ ? x.high < best_.low : x.low > best_.high;
    const bool repeats = x.value == best_.value && x.low == best_.low &&
                         x.high == best_.high &&
                         signbit(x.low) == signbit(best_.low) &&
                         signbit(x.high) == signbit(best_.high);
    if ((beaten || repeats) && !x.unjudged() && !best_.unjudged()) return;
    best_ = Carry(greatest_ ? Fn::kMaximum : Fn::kMinimum, best_, x);
  }
  Value Result() const { return best_; }

 private:
  bool greatest_;
  Value best_;
};

}  // namespace tc

#endif  // ORACLE_BOUNDS_REAL_LINES_H_
