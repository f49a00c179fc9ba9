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

}  // namespace tc
