// Dot products of rows of real values.
#ifndef ORACLE_BOUNDS_REAL_DOTS_H_
#define ORACLE_BOUNDS_REAL_DOTS_H_

#include <cstdint>
#include <vector>

#include "oracle/bounds/real_lines.h"

namespace tc {

// Rows of factors, laid out for a tight loop, with what each row adds up to.
template <typename Real>
struct RealPanel {
  using Row = FactorTotals<Real>;

  void Reset(int64_t row_count, int64_t row_length) {
    length = row_length;
    rows.assign(row_count, Row());
    values.resize(row_count * length);
    radii.clear();
    ends.clear();
    sizes.clear();
    products = {};
  }

  // A radius is as good as both ends, and quicker, unless it nears the value.
  void KeepEnds(int64_t i, int64_t column, const Interval<Real>& x) {
    ends.resize(values.size());
    ends[i * length + column] = x;
  }

  void Set(int64_t i, int64_t column, const Interval<Real>& x) {
    values[i * length + column] = x.value;
    const Real radius = rows[i].Add(x, vanishing);
    if (rows[i].exact) return;
    radii.resize(values.size(), 0);
    radii[i * length + column] = radius;
  }

  // Whole vectors of source's values, which have yet to be cut as factors.
  void SetAll(const Model& model, const Node& source, int64_t i, int64_t column,
              std::span<const Interval<Real>> factors)
    requires std::is_same_v<Real, double>
  {
    std::array<double, kBlock> own_radii;
    const int64_t first = i * length + column;
    ActiveLineRoutines()->add_factors(model, source, factors.data(),
                                      std::ssize(factors), vanishing, &rows[i],
                                      &values[first], own_radii.data());
    if (rows[i].exact) return;
    radii.resize(values.size(), 0);
    std::copy_n(own_radii.begin(), factors.size(), &radii[first]);
  }

  Real Radius(int64_t at) const { return radii.empty() ? Real(0) : radii[at]; }

  // A tensor core takes a smaller factor to be this large.
  double aligned_below = 0;
  bool is_of_fp8 = false;
  Vanishing vanishing = {};
  int64_t length = 0;
  std::vector<Row> rows;
  std::vector<Real> values;
  std::vector<Real> radii;  // Empty while all are 0.
  std::vector<Interval<Real>> ends;
  // Once a GEMM needs them: the values' magnitudes, and two of each row's
  // totals.
  std::vector<Real> sizes;
  std::vector<double> quanta;
  std::vector<double> terms;
  // With each row of another panel, if MultiplyPanels has worked them out.
  struct {
    std::vector<Real> values;
    std::vector<Real> magnitudes;
    std::vector<Real> carried;  // Empty if all factors are exact.
  } products;
};

// Sets a's products with b, where a GEMM is quicker than one dot at a time.
void MultiplyPanels(RealPanel<double>& a, RealPanel<double>& b);

// The bounds of the dots of row i of a with each row of b.
void BoundRowOfDots(const Model& model, const RealPanel<double>& a, int64_t i,
                    const RealPanel<double>& b, Interval<double>* out);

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
  DotTotals<Real> totals;
  for (int64_t k = 0; k < length; ++k) {
    const Real product = a[k] * b[k];
    totals.value += product;
    totals.magnitude += abs(product);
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
TC_INLINE inline DotTotals<Real> TotalsOfRows(const RealPanel<Real>& a,
                                              int64_t i,
                                              const RealPanel<Real>& b,
                                              int64_t j) {
  const int64_t length = a.length;
  const bool finite = a.rows[i].finite && b.rows[j].finite;
  if constexpr (std::is_same_v<Real, double>) {
    if (finite && !a.products.values.empty()) {
      const int64_t at = i * std::ssize(b.rows) + j;
      const double carried =
          a.products.carried.empty() ? 0 : a.products.carried[at];
      const double magnitude = a.products.magnitudes[at] + carried;
      if (isfinite(magnitude))
        return {a.products.values[at], magnitude, carried};
    }
    if (finite && UsesSimd<Real>(length)) {
      const auto side = [&](const RealPanel<Real>& panel, int64_t row) {
        return RowOfFactors{
            &panel.values[row * length],
            panel.rows[row].exact ? nullptr : &panel.radii[row * length]};
      };
      const auto [value, magnitude, carried] =
          ActiveLineRoutines()->dot(side(a, i), side(b, j), length);
      if (isfinite(magnitude)) return {value, magnitude, carried};
    }
  }
  return finite && a.rows[i].exact && b.rows[j].exact
             ? ExactFactorTotals(a.values.data() + i * length,
                                 b.values.data() + j * length, length)
             : AnyFactorTotals(a, i * length, b, j * length);
}

// Of finite factors whose ends are kept.
template <typename Real>
Interval<Real> TotalOfEnds(const Interval<Real>* a, const Interval<Real>* b,
                           int64_t length) {
  auto total = Interval<Real>::Exactly(0);
  for (int64_t k = 0; k < length; ++k) {
    total = Steps<Real>::Add(total, Steps<Real>::Multiply(a[k], b[k]));
  }
  return total;
}

// The most that a subnormal factor of row i adds to the magnitude by which a
// tensor core aligns that row's products with row j.
template <typename Real>
double AlignmentOf(const RealPanel<Real>& a, int64_t i,
                   const RealPanel<Real>& b, int64_t j) {
  return a.rows[i].least < a.aligned_below
             ? a.aligned_below * std::max(b.rows[j].largest, b.aligned_below)
             : 0;
}

// Adds what a tensor core loses beyond a sum in accumulate.
template <typename Real>
void AddErrorOfCore(const Model& model, const Format& format, double alignment,
                    OpenSum<Real>& dot) {
  if (dot.total.unjudged() || !isfinite(dot.total.value)) return;
  const SumBound<Real> core(model, format);
  if (core.Error(dot.magnitude + alignment, dot.quantum, dot.terms, 0) == 0)
    return;
  const Real narrowed = &format == &model.accumulate ? Real(0) : dot.magnitude;
  const Real error = core.Error(narrowed + alignment, 0, dot.terms, 0);
  dot.total.low -= error;
  dot.total.high += error;
  dot.quantum = 0;
}

template <typename Real>
TC_INLINE inline OpenSum<Real> RealDot(const Model& model,
                                       const RealPanel<Real>& a, int64_t i,
                                       const RealPanel<Real>& b, int64_t j) {
  using Value = Interval<Real>;
  const auto& a_row = a.rows[i];
  const auto& b_row = b.rows[j];
  const int64_t length = a.length;
  const DotTotals<Real> totals = TotalsOfRows(a, i, b, j);
  const bool unjudged =
      a_row.unjudged || b_row.unjudged || totals.infinity_by_zero;
  Value total = unjudged ? Value::Unjudged(totals.value)
                         : Value::Around(totals.value, totals.carried);
  if (!a.ends.empty() && totals.carried > 0 && a_row.finite && b_row.finite) {
    total = TotalOfEnds(&a.ends[i * length], &b.ends[j * length], length);
  }
  auto dot = OpenSum<Real>::OfProducts(total, totals.magnitude, a_row.quantum,
                                       a_row.terms, b_row.quantum, b_row.terms);
  const double alignment = AlignmentOf(a, i, b, j) + AlignmentOf(b, j, a, i);
  const bool is_narrow =
      a.is_of_fp8 && b.is_of_fp8 && model.fp8_sums != nullptr;
  if ((alignment > 0 || is_narrow) && totals.magnitude > 0)
    AddErrorOfCore(model, is_narrow ? *model.fp8_sums : model.accumulate,
                   alignment, dot);
  return dot;
}

}  // namespace tc

#endif  // ORACLE_BOUNDS_REAL_DOTS_H_
