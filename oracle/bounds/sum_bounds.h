// The error of sums and products in any order, from a few totals of their
// terms. Real and complex arithmetic share these.
#ifndef ORACLE_BOUNDS_SUM_BOUNDS_H_
#define ORACLE_BOUNDS_SUM_BOUNDS_H_

#include <algorithm>
#include <cstdint>

#include "oracle/bounds/model.h"
#include "oracle/expr/node.h"
#include "oracle/numbers/interval.h"

TC_BEGIN_LANES

// The greatest power of two that divides x. It is infinite for 0, and 0 if it
// is unknown.
template <typename Real>
TC_INLINE inline Doubles<Real> QuantumOf(const Real& x) {
  const Doubles<Real> narrow = ToDoubles(x);
  return Where<Doubles<Real>>(
      x == 0, kInfinity,
      Where<Doubles<Real>>(isfinite(narrow) && narrow == x, LowestBit(narrow),
                           0));
}

// The greatest power of two that divides all of some finite values.
class Quantum {
 public:
  template <typename Real>
  void Add(const Real& x) {
    if (value_ != 0) value_ = std::min(value_, QuantumOf(x));
  }
  void Forget() { value_ = 0; }

  // Infinite if all were 0, and 0 if it is unknown.
  double value() const { return value_; }

 private:
  double value_ = kInfinity;
};

template <typename Real>
TC_INLINE inline MaskOf<Real> Vanishes(const Interval<Real>& term,
                                       const Vanishing& below) {
  return term.magnitude() <= below.magnitude && abs(term.value) < below.value;
}

template <typename Real>
class SumBound {
 public:
  explicit SumBound(const Model& model) : SumBound(model, model.accumulate) {}
  SumBound(const Model& model, const Format& format)
      : epsilon_(format.epsilon()),
        tiny_(model.tiny),
        max_(model.largest_sum) {}

  // For terms whose magnitudes add up to `magnitude`. If they are multiples of
  // quantum, and few enough bits hold them all, no order of adding rounds.
  // Otherwise each rounding truncates at most one ulp of the whole, and each of
  // `losses` intermediate results may vanish below the smallest normal number.
  TC_INLINE Real Error(const Real& magnitude, const Real& quantum,
                       const Doubles<Real>& roundings,
                       const Doubles<Real>& losses) const {
    Returns<Real, Real> returns;
    TC_RETURN_WHERE(returns,
                    magnitude == 0 || (magnitude * epsilon_ <= 2 * quantum &&
                                       quantum >= tiny_),
                    Real(0));
    // Terms that are all multiples of a normal number leave nothing subnormal.
    const auto lost = Where<Doubles<Real>>(quantum >= tiny_, 0, losses * tiny_);
    return returns.Otherwise(roundings * epsilon_ * magnitude + lost);
  }

  TC_INLINE MaskOf<Real> Overflows(const Real& magnitude) const {
    return !(magnitude <= max_);
  }

 private:
  double epsilon_;
  double tiny_;
  double max_;
};

// Counts the roundings of a sum. Adding 0 is exact, so zeros do not count.
struct SumSteps {
  SumSteps(const LineReduction& line, double terms, double rescaling = 0) {
    const auto all = static_cast<double>(line.length);
    if (line.reduction == Reduction::kSum ||
        line.reduction == Reduction::kRescaledSum) {
      roundings = std::max(terms - 1, 0.0) * (1 + rescaling);
      losses = 2 * terms;
      return;
    }
    // A term that is divided first is rounded twice more, and what it then
    // loses to underflow counts `all` times in the sum.
    const double steps = line.reduction == Reduction::kRunningSum ? all : terms;
    roundings = steps + 1;
    losses = 2 * steps * all;
  }

  double roundings;
  double losses;
};

// Of finite factors other than 0, by their magnitudes.
template <typename Real>
class ProductBound {
 public:
  // ulps_per_step is the error of one multiplication.
  ProductBound(const Model& model, double ulps_per_step)
      : max_(model.largest_sum) {
    const Format& accumulate = model.accumulate;
    step_ = ulps_per_step * accumulate.epsilon();
    tiny_ = model.Underflow().below;
    lost_ = model.Underflow().lost;
    // Each partial product is a computed factor of the next.
    if (!model.multiply.Holds(accumulate)) {
      step_ += model.multiply.epsilon();
      if (model.multiply_narrows_inputs) {
        max_ = std::min(max_, model.multiply.max);
      }
    }
  }

  // relative_error is the factor's own. Scaling by a power of two is exact.
  void Add(const Real& magnitude, const Real& relative_error, bool scales) {
    // A product past every format's range need not be followed further.
    if (magnitude > 1 && large_ <= kF64.max) large_ *= magnitude;
    if (magnitude < 1 && small_ >= tiny_ / 2) small_ *= magnitude;
    if (relative_error > 0) growth_ *= 1 + relative_error;
    if (!scales) ++inexact_;
    if (magnitude != 1) ++shrinking_steps_;
  }

  // The most that the magnitude can be multiplied by.
  Real Growth() const {
    if (inexact_ < 2) return growth_;
    return growth_ * Library<Real>(Fn::kExp, Real(step_) * (inexact_ - 1));
  }
  bool Overflows() const { return !(large_ * Growth() <= max_); }
  bool Underflows() const { return small_ < Growth() * tiny_; }

  // What one underflow costs, once multiplied by the large factors.
  Real Loss() const { return large_ * lost_ * Growth(); }

  Real Error(const Real& magnitude) const {
    const Real lost = Underflows() ? Real(Loss() * shrinking_steps_) : Real(0);
    return magnitude * (Growth() - 1) + lost;
  }

 private:
  double step_;
  double tiny_;  // Below this a partial product underflows,
  double lost_;  // and loses up to this.
  double max_;
  Real large_ = 1;
  Real small_ = 1;
  Real growth_ = 1;
  int64_t inexact_ = 0;
  int64_t shrinking_steps_ = 0;
};

template <typename Real>
bool IsPowerOfTwo(const Real& magnitude) {
  const auto narrow = static_cast<double>(magnitude);
  return narrow == magnitude && narrow > 0 && LowestBit(narrow) == narrow;
}

TC_END_LANES

#endif  // ORACLE_BOUNDS_SUM_BOUNDS_H_
