// Inverses and determinants, with bounds that follow the condition number.
#ifndef ORACLE_BOUNDS_ELIMINATION_H_
#define ORACLE_BOUNDS_ELIMINATION_H_

#include <algorithm>
#include <span>
#include <vector>

#include "oracle/bounds/model.h"
#include "oracle/numbers/interval.h"
#include "oracle/numbers/library.h"

namespace tc {

// A backward stable method, such as LU with pivoting or QR, gives the exact
// result for a matrix nearby. The bounds are how far that result can be.
template <typename Real>
class Elimination {
 public:
  using Value = Interval<Real>;

  Elimination(const Model& model, int64_t n, std::span<const Value> matrix)
      : model_(model), n_(n), epsilon_(model.BlockEpsilon()) {
    Real carried = 0;
    for (const Value& x : matrix) {
      given_.push_back(x.value);
      judged_ &= !x.unjudged() && isfinite(x.value);
      carried += x.radius() * x.radius();
    }
    const Real norm = Length(given_, 0, 1, n * n);
    const Real growth = Eliminate();
    nearby_ = Steps() * (epsilon_ * growth * norm + n * model.BlockLoss()) +
              Library(Fn::kSqrt, carried);
    judged_ &= growth * norm * n <= model.largest_sum;
    inverse_norm_ = Length(inverse_, 0, 1, n * n);
  }

  // (A + E)^-1 - X is -X E X, over 1 - |X| |E| at most.
  void WriteInverse(Value* out) const {
    if (n_ == 0) return;
    const Real doubt = inverse_norm_ * nearby_;
    const bool judged = judged_ && doubt < 0.5 && InverseFits();
    std::vector<Real> columns;
    columns.reserve(n_);
    for (int64_t j = 0; j < n_; ++j)
      columns.push_back(Length(inverse_, j, n_, n_));
    const Real lost = (1 + inverse_norm_) * n_ * n_ * model_.BlockLoss();
    // LAPACK's sytri inverts a symmetric matrix as L^-T D^-1 L^-1, where L is
    // unbounded. It is stable only in norm, so any entry may be as far off as
    // the worst can.
    const Real longest = *std::max_element(columns.begin(), columns.end());
    const Real least = IsSymmetric()
                           ? Real(longest * longest * nearby_ / (1 - doubt))
                           : Real(0);
    for (int64_t i = 0; i < n_; ++i) {
      const Real row = Length(inverse_, i * n_, 1, n_) * nearby_ / (1 - doubt);
      for (int64_t j = 0; j < n_; ++j) {
        const Real& x = inverse_[i * n_ + j];
        *out++ = judged ? Value::Around(
                              x, std::max<Real>(row * columns[j], least) + lost)
                        : Value::Unjudged(x);
      }
    }
  }

  Value Determinant() const {
    Real value = sign_;
    Real large = 1;
    Real logarithms = 0;
    bool divides_by_tiny = false;
    for (const Real& pivot : pivots_) {
      value *= pivot;
      large *= std::max<Real>(abs(pivot) + nearby_, 1);
      if (pivot != 0) logarithms += abs(Library<Real>(Fn::kLog, abs(pivot)));
      divides_by_tiny |= pivot != 0 && abs(pivot) * model_.largest_sum < 4;
    }
    const Real doubt = inverse_norm_ * nearby_;
    Real error = doubt < 0.5 ? Real(abs(value) * doubt / (1 - doubt))
                             : ByHadamard(large);
    // NumPy and TensorFlow add up the pivots' logarithms.
    const double ulps = model_.Ulps(Fn::kLog) + model_.Ulps(Fn::kExp) + n_;
    error += (abs(value) + error) * epsilon_ * ulps * (logarithms + 1) +
             large * n_ * model_.BlockLoss();
    const bool judged =
        judged_ && !divides_by_tiny && large * 2 + error <= model_.largest_sum;
    return judged ? Value::Around(value, error) : Value::Unjudged(value);
  }

 private:
  static Real Length(const std::vector<Real>& x, int64_t first, int64_t stride,
                     int64_t count) {
    Real squares = 0;
    for (int64_t i = 0; i < count; ++i)
      squares += x[first + i * stride] * x[first + i * stride];
    return Library(Fn::kSqrt, squares);
  }

  // The 3n roundings of half an ulp in Higham, Accuracy and Stability of
  // Numerical Algorithms, 9.4, and a few for dividing through a reciprocal.
  double Steps() const { return static_cast<double>(2 * n_ + 6); }

  bool IsSymmetric() const {
    for (int64_t i = 0; i < n_; ++i) {
      for (int64_t j = 0; j < i; ++j) {
        if (given_[i * n_ + j] != given_[j * n_ + i]) return false;
      }
    }
    return true;
  }

  bool InverseFits() const {
    // Solving multiplies the inverse's entries by the matrix's.
    return inverse_norm_ * n_ * std::max<Real>(nearby_ / epsilon_, 4) <=
           model_.largest_sum;
  }

  // Gauss-Jordan with row pivoting. Returns how much the entries of U grew.
  Real Eliminate() {
    std::vector<Real> a = given_;
    inverse_.assign(a.size(), 0);
    for (int64_t i = 0; i < n_; ++i) inverse_[i * n_ + i] = 1;
    Real before = 0;
    for (const Real& x : a) before = std::max<Real>(before, abs(x));
    Real after = before;
    for (int64_t k = 0; k < n_; ++k) {
      SpendOnOperations(kEliminationOperations * n_ * (2 * n_ - k), before);
      int64_t best = k;
      for (int64_t i = k + 1; i < n_; ++i) {
        if (abs(a[i * n_ + k]) > abs(a[best * n_ + k])) best = i;
      }
      if (best != k) sign_ = -sign_;
      for (int64_t j = 0; j < n_; ++j) {
        std::swap(a[k * n_ + j], a[best * n_ + j]);
        std::swap(inverse_[k * n_ + j], inverse_[best * n_ + j]);
        after = std::max<Real>(after, abs(a[k * n_ + j]));
      }
      const Real& pivot = pivots_.emplace_back(a[k * n_ + k]);
      for (int64_t i = 0; i < n_ && pivot != 0; ++i) {
        const Real factor = a[i * n_ + k] / pivot;
        if (i == k || factor == 0) continue;
        a[i * n_ + k] = 0;
        for (int64_t j = k + 1; j < n_; ++j)
          a[i * n_ + j] -= factor * a[k * n_ + j];
        for (int64_t j = 0; j < n_; ++j)
          inverse_[i * n_ + j] -= factor * inverse_[k * n_ + j];
      }
    }
    for (int64_t i = 0; i < n_ * n_; ++i) inverse_[i] /= pivots_[i / n_];
    return before > 0 ? Real(after / before) : Real(1);
  }

  // For a matrix that may be singular, where a kernel's pivots may be as large
  // as its rows.
  Real ByHadamard(Real& large) const {
    Real product = 1;
    Real error = 0;
    large = 1;
    for (int64_t i = 0; i < n_; ++i) {
      const Real row = Length(given_, i * n_, 1, n_);
      error = error * (row + nearby_) + product * nearby_;
      product *= row;
      large *= std::max<Real>(row + nearby_, 1);
    }
    return error;
  }

  const Model& model_;
  int64_t n_;
  double epsilon_;
  std::vector<Real> given_;
  std::vector<Real> inverse_;
  std::vector<Real> pivots_;
  Real nearby_ = 0;
  Real inverse_norm_ = 0;
  int sign_ = 1;
  bool judged_ = true;
};

}  // namespace tc

#endif  // ORACLE_BOUNDS_ELIMINATION_H_
