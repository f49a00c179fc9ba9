// Sums, products, extremes and dot products of lines of real values.
#ifndef ORACLE_REAL_LINES_H_
#define ORACLE_REAL_LINES_H_

#include <cstdint>
#include <vector>

#include "oracle/real_steps.h"
#include "oracle/tally.h"

namespace tc {

template <typename Real>
class RealSum {
 public:
  using Value = Interval<Real>;

  RealSum(const Model& model, const Node& node) : node_(&node), bound_(model) {
    if (node.reduction != Reduction::kSum) quantum_.Forget();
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
    ++terms_;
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

  Value Result() const {
    const SumSteps steps(*node_, terms_);
    const Real error = bound_.Error(positive_ + negative_, quantum_.value(),
                                    steps.roundings, steps.losses);
    if (unjudged_ || bound_.Overflows(std::max(positive_, negative_) + error)) {
      return Value::Unjudged(total_);
    }
    if (!isfinite(total_)) return Value::Exactly(total_);
    // Only zeros that are all -0 can add up to -0, and only if no +0 starts.
    if (terms_ == 0) return {total_, minus_zero_ ? -0.0 : 0.0, 0.0};
    Value sum = {total_, total_ - below_ - error, total_ + above_ + error};
    // However it rounds, a sum of squares does not turn negative.
    if (negative_ == 0) sum.low = std::max<Real>(sum.low, 0);
    return sum;
  }

 private:
  const Node* node_;
  SumBound<Real> bound_;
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

template <typename Real>
class RealProduct {
 public:
  using Value = Interval<Real>;

  RealProduct(const Model& model, const Steps<Real>& steps, const Node& node)
      : steps_(&steps), source_(node.args[0].get()), bound_(model, 1) {}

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

template <typename Real>
class RealExtreme {
 public:
  using Value = Interval<Real>;

  RealExtreme(const Steps<Real>& steps, bool greatest)
      : steps_(&steps),
        greatest_(greatest),
        best_(Value::Exactly(greatest ? -kInfinity : kInfinity)) {}

  void Add(const Value& x) {
    const bool beaten = greatest_ ? x.high < best_.low : x.low > best_.high;
    if (beaten && !x.unjudged() && !best_.unjudged()) return;
    best_ = steps_->Carry(greatest_ ? Fn::kMaximum : Fn::kMinimum, best_, x);
  }
  Value Result() const { return best_; }

 private:
  const Steps<Real>* steps_;
  bool greatest_;
  Value best_;
};

// Rows of factors, laid out for a tight loop, with what each row adds up to.
template <typename Real>
struct RealPanel {
  struct Row {
    Quantum quantum;
    int64_t terms = 0;
    bool finite = true;
    bool exact = true;
    bool unjudged = false;
  };

  void Reset(int64_t row_count, int64_t row_length) {
    length = row_length;
    rows.assign(row_count, Row());
    values.resize(row_count * length);
    radii.clear();
  }

  void Set(int64_t i, int64_t column, const Interval<Real>& x) {
    Row& row = rows[i];
    values[i * length + column] = x.value;
    if (x.unjudged() || !isfinite(x.value)) {
      row.unjudged |= x.unjudged();
      row.finite = false;
    } else if (x.low == x.high) {
      row.quantum.Add(x.value);
      row.terms += x.value != 0;
    } else {
      radii.resize(values.size(), 0);
      radii[i * length + column] = x.radius();
      row.quantum.Forget();
      row.exact = false;
      ++row.terms;
    }
  }

  Real Radius(int64_t at) const { return radii.empty() ? Real(0) : radii[at]; }

  int64_t length = 0;
  std::vector<Row> rows;
  std::vector<Real> values;
  std::vector<Real> radii;  // Empty while all are 0.
};

template <typename Real>
struct DotTotals {
  Real value = 0;
  Real magnitude = 0;
  Real carried = 0;  // The error that the factors bring.
  bool infinity_by_zero = false;
};

template <typename Real>
DotTotals<Real> ExactFactorTotals(const Real* a, const Real* b,
                                  int64_t length) {
  // Independent sums keep the processor busy; x87 has registers for only one.
  constexpr int kLanes = std::is_same_v<Real, double> ? 4 : 1;
  Real values[kLanes] = {};
  Real magnitudes[kLanes] = {};
  int64_t k = 0;
  for (; k + kLanes <= length; k += kLanes) {
#pragma GCC unroll 4
    for (int lane = 0; lane < kLanes; ++lane) {
      const Real product = a[k + lane] * b[k + lane];
      values[lane] += product;
      magnitudes[lane] += abs(product);
    }
  }
  DotTotals<Real> totals;
  for (; k < length; ++k) {
    totals.value += a[k] * b[k];
    totals.magnitude += abs(a[k] * b[k]);
  }
  for (int lane = 0; lane < kLanes; ++lane) {
    totals.value += values[lane];
    totals.magnitude += magnitudes[lane];
  }
  return totals;
}

template <typename Real>
DotTotals<Real> AnyFactorTotals(const RealPanel<Real>& a, int64_t a_start,
                                const RealPanel<Real>& b, int64_t b_start) {
  DotTotals<Real> totals;
  for (int64_t k = 0; k < a.length; ++k) {
    const Real& x = a.values[a_start + k];
    const Real& y = b.values[b_start + k];
    const Real x_radius = a.Radius(a_start + k);
    const Real y_radius = b.Radius(b_start + k);
    const Real product = x * y;
    totals.value += product;
    if (isfinite(product)) {
      totals.magnitude += abs(product);
      totals.carried += x_radius * (abs(y) + y_radius) + abs(x) * y_radius;
    } else {
      totals.infinity_by_zero |=
          (isinf(x) && abs(y) <= y_radius) || (isinf(y) && abs(x) <= x_radius);
    }
  }
  totals.magnitude += totals.carried;
  return totals;
}

template <typename Real>
Interval<Real> RealDot(const SumBound<Real>& bound, const RealPanel<Real>& a,
                       int64_t i, const RealPanel<Real>& b, int64_t j) {
  using Value = Interval<Real>;
  const auto& a_row = a.rows[i];
  const auto& b_row = b.rows[j];
  const int64_t length = a.length;
  const DotTotals<Real> totals =
      a_row.finite && a_row.exact && b_row.finite && b_row.exact
          ? ExactFactorTotals(a.values.data() + i * length,
                              b.values.data() + j * length, length)
          : AnyFactorTotals(a, i * length, b, j * length);
  // Each product is rounded, and each sum but the first.
  const auto terms = static_cast<double>(std::min(a_row.terms, b_row.terms));
  const Real quantum = Real(a_row.quantum.value()) * b_row.quantum.value();
  const Real error = bound.Error(totals.magnitude, quantum, terms, 2 * terms);
  if (a_row.unjudged || b_row.unjudged || totals.infinity_by_zero ||
      bound.Overflows(totals.magnitude + error)) {
    return Value::Unjudged(totals.value);
  }
  if (!isfinite(totals.value)) return Value::Exactly(totals.value);
  if (totals.value == 0 && error == 0) return {totals.value, -0.0, 0.0};
  return Value::Around(totals.value, error + totals.carried);
}

}  // namespace tc

#endif  // ORACLE_REAL_LINES_H_
