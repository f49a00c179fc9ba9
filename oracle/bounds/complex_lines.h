// Sums, products and dot products of lines of complex values.
#ifndef ORACLE_BOUNDS_COMPLEX_LINES_H_
#define ORACLE_BOUNDS_COMPLEX_LINES_H_

#include <cstdint>
#include <vector>

#include "oracle/bounds/complex_functions.h"
#include "oracle/bounds/sum_bounds.h"

namespace tc {

// An exact value, and how far each part of a kernel's may be from it.
template <typename Real>
struct Disc {
  static Disc Unjudged(const Complex<Real>& value) {
    return {value, kInfinity};
  }
  bool unjudged() const { return !isfinite(radius); }

  Complex<Real> value;
  Real radius = 0;
};

// Within a factor of sqrt(2) above the modulus, and much quicker.
template <typename Real>
Real TaxicabSize(const Complex<Real>& z) {
  return abs(z.re) + abs(z.im);
}

template <typename Real>
class ComplexSum {
 public:
  ComplexSum(const Model& model, const LineReduction& line)
      : line_(&line), bound_(model) {
    if (line.reduction != Reduction::kSum) quantum_.Forget();
  }

  void Add(const Disc<Real>& term) {
    total_ = total_ + term.value;
    carried_ += term.value.finite() ? term.radius : Real(kInfinity);
    if (!isfinite(carried_) || (term.value.zero() && term.radius == 0)) return;
    ++terms_;
    magnitude_ += TaxicabSize(term.value) + term.radius;
    quantum_.Add(term.value.re);
    quantum_.Add(term.value.im);
    if (term.radius > 0) quantum_.Forget();
  }

  Disc<Real> Result() const {
    const SumSteps steps(*line_, terms_);
    const Real error = bound_.Error(magnitude_, quantum_.value(),
                                    steps.roundings, steps.losses);
    if (bound_.Overflows(magnitude_ + error))
      return Disc<Real>::Unjudged(total_);
    return {total_, error + carried_};
  }

 private:
  const LineReduction* line_;
  SumBound<Real> bound_;
  Complex<Real> total_;
  Real magnitude_ = 0;
  Real carried_ = 0;
  Quantum quantum_;
  int64_t terms_ = 0;
};

// With three multiplications in place of four, a complex product is off by up
// to about 4 ulps of its modulus.
inline constexpr double kComplexProductUlps = 4;

template <typename Real>
class ComplexProduct {
 public:
  explicit ComplexProduct(const Model& model)
      : bound_(model, kComplexProductUlps) {
    bound_.Add(2, 0, true);  // Room for a sum of parts to be larger.
  }

  void Add(const Disc<Real>& factor) {
    const Complex<Real>& z = factor.value;
    product_ = product_ * z;
    if (!z.finite() || factor.unjudged() || (z.zero() && factor.radius > 0)) {
      unjudged_ = true;
    } else if (!z.zero()) {
      const Real modulus = z.modulus();
      const bool on_axis = z.re == 0 || z.im == 0;
      bound_.Add(modulus, 2 * factor.radius / modulus,
                 on_axis && IsPowerOfTwo(modulus));
      // One part may underflow while the modulus does not.
      skewed_ += !on_axis;
    }
  }

  Disc<Real> Result() const {
    if (unjudged_ || bound_.Overflows()) return Disc<Real>::Unjudged(product_);
    return {product_,
            bound_.Error(product_.modulus()) + 2 * skewed_ * bound_.Loss()};
  }

 private:
  ProductBound<Real> bound_;
  Complex<Real> product_ = {1, 0};
  int64_t skewed_ = 0;
  bool unjudged_ = false;
};

template <typename Real>
struct ComplexPanel {
  struct Row {
    Quantum quantum;
    int64_t terms = 0;
    bool unjudged = false;
  };

  void Reset(int64_t row_count, int64_t row_length) {
    length = row_length;
    rows.assign(row_count, Row());
    factors.resize(row_count * length);
  }

  void Set(int64_t i, int64_t column, const Disc<Real>& x) {
    Row& row = rows[i];
    factors[i * length + column] = x;
    if (x.unjudged() || !x.value.finite()) {
      row.unjudged = true;
      return;
    }
    row.terms += !x.value.zero() || x.radius > 0;
    row.quantum.Add(x.value.re);
    row.quantum.Add(x.value.im);
    if (x.radius > 0) row.quantum.Forget();
  }

  int64_t length = 0;
  std::vector<Row> rows;
  std::vector<Disc<Real>> factors;
};

template <typename Real>
Disc<Real> ComplexDot(const SumBound<Real>& bound, const ComplexPanel<Real>& a,
                      int64_t i, const ComplexPanel<Real>& b, int64_t j) {
  Complex<Real> total;
  Real magnitude = 0;
  Real carried = 0;
  for (int64_t k = 0; k < a.length; ++k) {
    const Disc<Real>& x = a.factors[i * a.length + k];
    const Disc<Real>& y = b.factors[j * a.length + k];
    total = total + x.value * y.value;
    const Real x_size = TaxicabSize(x.value);
    const Real y_size = TaxicabSize(y.value);
    magnitude += x_size * y_size;
    if (x.radius > 0 || y.radius > 0) {
      carried += x.radius * (y_size + 2 * y.radius) + x_size * y.radius;
    }
  }
  // The method of three real products has sums of this size, twice over, and
  // rounds their factors and their differences too.
  magnitude = 2 * (magnitude + carried);
  const auto& a_row = a.rows[i];
  const auto& b_row = b.rows[j];
  const auto terms = static_cast<double>(std::min(a_row.terms, b_row.terms));
  const Real quantum = Real(a_row.quantum.value()) * b_row.quantum.value();
  const Real error = bound.Error(magnitude, quantum, terms + 2, 6 * terms);
  if (a_row.unjudged || b_row.unjudged || bound.Overflows(magnitude + error)) {
    return Disc<Real>::Unjudged(total);
  }
  return {total, error + carried};
}

}  // namespace tc

#endif  // ORACLE_BOUNDS_COMPLEX_LINES_H_
