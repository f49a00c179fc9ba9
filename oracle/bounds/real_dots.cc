#include "oracle/bounds/real_dots.h"

#include <algorithm>
#include <cmath>

#include "oracle/numbers/gemm.h"

namespace tc {

void MultiplyPanels(RealPanel<double>& a, RealPanel<double>& b) {
  const int64_t m = std::ssize(a.rows), n = std::ssize(b.rows), k = a.length;
  a.products = {};
  if (std::min({m, n, k}) < 8 || m * n * k < 1 << 15 || !HasGemm()) return;
  for (RealPanel<double>* panel : {&a, &b}) {
    if (!panel->sizes.empty()) continue;
    panel->sizes = panel->values;
    for (double& size : panel->sizes) size = std::abs(size);
    panel->quanta.clear();
    panel->terms.clear();
    for (const FactorTotals<double>& row : panel->rows) {
      panel->quanta.push_back(row.quantum);
      panel->terms.push_back(row.terms);
    }
  }
  const auto add = [&](const std::vector<double>& x,
                       const std::vector<double>& y,
                       std::vector<double>& sums) {
    if (x.empty() || y.empty()) return;
    sums.resize(m * n);
    AddProducts(x.data(), y.data(), m, n, k, sums.data());
  };
  add(a.values, b.values, a.products.values);
  add(a.sizes, b.sizes, a.products.magnitudes);
  add(a.radii, b.sizes, a.products.carried);
  add(a.radii, b.radii, a.products.carried);
  add(a.sizes, b.radii, a.products.carried);
}

void BoundRowOfDots(const Model& model, const RealPanel<double>& a, int64_t i,
                    const RealPanel<double>& b, Interval<double>* out) {
  // A plain row's dots have no error but that of their factors and their sum.
  const auto is_plain = [](const RealPanel<double>& panel, int64_t row) {
    return panel.rows[row].finite &&
           panel.rows[row].least >= panel.aligned_below;
  };
  const int64_t n = std::ssize(b.rows);
  const auto& [values, magnitudes, carried] = a.products;
  const bool in_vectors = UsesSimd<double>(n) && !values.empty() &&
                          is_plain(a, i) && a.ends.empty() &&
                          !(a.is_of_fp8 && b.is_of_fp8);
  if (in_vectors) {
    ActiveLineRoutines()->close_dots(
        model,
        {&values[i * n], &magnitudes[i * n],
         carried.empty() ? nullptr : &carried[i * n], a.quanta[i], a.terms[i],
         b.quanta.data(), b.terms.data()},
        n, out);
  }
  const SumBound<double> bound(model);
  for (int64_t j = 0; j < n; ++j) {
    // The GEMM's own sums may have overflowed in one that is unjudged.
    if (!in_vectors || !is_plain(b, j) || out[j].unjudged())
      out[j] = RealDot(model, a, i, b, j).Close(bound);
  }
}

}  // namespace tc
