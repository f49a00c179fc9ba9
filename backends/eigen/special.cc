// Eigen's special functions.
#include <unsupported/Eigen/SpecialFunctions>

#include "backends/eigen/catalog.h"
#include "backends/eigen/coefficient_wise.h"
#include "backends/eigen/scalars.h"

namespace tc::eigen {

void AddSpecial(Catalog& catalog) {
  AddFormula<1>(catalog, "erf", kFloats, [](const auto& x) { return x.erf(); });
  AddFormula<1>(catalog, "erfc", kFloats,
                [](const auto& x) { return x.erfc(); });

  // In 16 bits, these are the f32 code between two casts.
  AddFormula<1>(catalog, "ndtri", kWide,
                [](const auto& x) { return x.ndtri(); });
  AddFormula<1>(catalog, "lgamma", kWide,
                [](const auto& x) { return x.lgamma(); });
  AddFormula<1>(catalog, "digamma", kWide,
                [](const auto& x) { return x.digamma(); });
  // These take a step for each unit below 0, so further down they seem to hang.
  AddFormula<2>(catalog, "polygamma", kWide,
                [](const auto& n, const auto& x) { return polygamma(n, x); },
                {.json = R"("tensors": {"x": {"range": [-1e4, "inf"]}})"});
  AddFormula<2>(catalog, "zeta", kWide,
                [](const auto& s, const auto& q) { return zeta(s, q); },
                {.json = R"("tensors": {"q": {"range": [-1e4, "inf"]}})"});
  AddFormula<2>(catalog, "igamma", kWide,
                [](const auto& a, const auto& x) { return igamma(a, x); });
  AddFormula<2>(catalog, "igammac", kWide,
                [](const auto& a, const auto& x) { return igammac(a, x); });
  AddFormula<3>(catalog, "betainc", kWide,
                [](const auto& a, const auto& b, const auto& x) {
                  return betainc(a, b, x);
                });
  AddFormula<1>(catalog, "bessel_i0", kWide,
                [](const auto& x) { return bessel_i0(x); });
  AddFormula<1>(catalog, "bessel_i1", kWide,
                [](const auto& x) { return bessel_i1(x); });
  AddFormula<1>(catalog, "bessel_i0e", kWide,
                [](const auto& x) { return bessel_i0e(x); });
  AddFormula<1>(catalog, "bessel_i1e", kWide,
                [](const auto& x) { return bessel_i1e(x); });
}

}  // namespace tc::eigen
