// Sums, products and extremes of lines of real values.
#ifndef ORACLE_BOUNDS_REAL_LINES_H_
#define ORACLE_BOUNDS_REAL_LINES_H_

#include <cstdint>

#include "oracle/bounds/real_steps.h"
#include "oracle/bounds/real_totals.h"
#include "oracle/bounds/simd.h"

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
    if (line.reduction != Reduction::kSum) totals_.quantum = 0;
  }

  void Add(const Value& term) { totals_.Add(term, vanishing_); }
  // Whole vectors of them.
  void AddAll(std::span<const Value> terms)
    requires std::is_same_v<Real, double>
  {
    ActiveLineRoutines()->add_terms(terms.data(), std::ssize(terms), vanishing_,
                                    &totals_);
  }

  void Add(double term)
    requires std::is_same_v<Real, double>
  {
    totals_.AddExact(term, vanishing_);
  }
  void AddAll(std::span<const double> terms)
    requires std::is_same_v<Real, double>
  {
    ActiveLineRoutines()->add_exact_terms(terms, vanishing_, &totals_);
  }

  Value Result() const {
    const auto& [total, positive, negative, below, above, vanished, terms,
                 quantum, unjudged, minus_zero] = totals_;
    const SumSteps steps(*line_, terms, rescaling_);
    Real error = bound_.Error(positive + negative, quantum, steps.roundings,
                              steps.losses);
    if (vanished > 0) {
      // They may be added up among themselves, and then be lost.
      const SumSteps all(*line_, static_cast<double>(line_->length),
                         rescaling_);
      error += vanished + bound_.Error(vanished, 0, all.roundings, 0);
    }
    if (unjudged || bound_.Overflows(std::max(positive, negative) + error))
      return Value::Unjudged(total);
    if (!isfinite(total)) return Value::Exactly(total);
    // Only zeros that are all -0 can add up to -0, and only if no +0 starts.
    if (terms == 0 && vanished == 0)
      return {total, minus_zero ? -0.0 : 0.0, 0.0};
    Value sum = {total, total - below - error, total + above + error};
    // However it rounds, a sum of squares does not turn negative.
    if (negative == 0) sum.low = std::max<Real>(sum.low, 0);
    return sum;
  }

 private:
  const LineReduction* line_;
  SumBound<Real> bound_;
  Vanishing vanishing_;
  double rescaling_;  // In ulps.
  TermTotals<Real> totals_;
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
      : fn_(greatest ? Fn::kMaximum : Fn::kMinimum),
        best_(Value::Exactly(greatest ? -kInfinity : kInfinity)) {}

  void Add(const Value& x) { KeepExtreme(fn_, x, best_); }
  // Whole vectors of them.
  void AddAll(std::span<const Value> values)
    requires std::is_same_v<Real, double>
  {
    ActiveLineRoutines()->keep_extreme(fn_, values.data(), std::ssize(values),
                                       &best_);
  }
  Value Result() const { return best_; }

 private:
  Fn fn_;
  Value best_;
};

}  // namespace tc

#endif  // ORACLE_BOUNDS_REAL_LINES_H_
