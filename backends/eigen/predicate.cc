// Coefficient-wise tests, comparisons and logic, which all give bool.
#include "backends/eigen/catalog.h"
#include "backends/eigen/coefficient_wise.h"
#include "backends/eigen/scalars.h"

namespace tc::eigen {

void AddPredicate(Catalog& catalog) {
  AddFormula<1>(
      catalog, "isnan", kFloats, [](const auto& x) { return x.isNaN(); },
      kAnyLayoutOutOfPlace);
  AddFormula<1>(
      catalog, "isinf", kFloats, [](const auto& x) { return x.isInf(); },
      kAnyLayoutOutOfPlace);
  AddFormula<1>(
      catalog, "isfinite", kFloats, [](const auto& x) { return x.isFinite(); },
      kAnyLayoutOutOfPlace);

  AddFormula<2>(
      catalog, "equal", kFloats + kComplex + kI32,
      [](const auto& a, const auto& b) { return a == b; },
      kAnyLayoutOutOfPlace);
  AddFormula<2>(
      catalog, "not_equal", kFloats + kComplex + kI32,
      [](const auto& a, const auto& b) { return a != b; },
      kAnyLayoutOutOfPlace);
  AddFormula<2>(
      catalog, "less", kFloats + kI32,
      [](const auto& a, const auto& b) { return a < b; }, kAnyLayoutOutOfPlace);
  AddFormula<2>(
      catalog, "less_equal", kFloats + kI32,
      [](const auto& a, const auto& b) { return a <= b; },
      kAnyLayoutOutOfPlace);
  AddFormula<2>(
      catalog, "greater", kFloats + kI32,
      [](const auto& a, const auto& b) { return a > b; }, kAnyLayoutOutOfPlace);
  AddFormula<2>(
      catalog, "greater_equal", kFloats + kI32,
      [](const auto& a, const auto& b) { return a >= b; },
      kAnyLayoutOutOfPlace);

  // Eigen 3.4 has these operators for bool alone.
  for (const std::string kind : {"bitwise", "logical"}) {
    AddFormula<1>(catalog, kind + "_not", kBool,
                  [](const auto& x) { return !x; });
    AddFormula<2>(catalog, kind + "_and", kBool,
                  [](const auto& a, const auto& b) { return a && b; });
    AddFormula<2>(catalog, kind + "_or", kBool,
                  [](const auto& a, const auto& b) { return a || b; });
    AddFormula<2>(catalog, kind + "_xor", kBool,
                  [](const auto& a, const auto& b) { return a ^ b; });
  }
}

}  // namespace tc::eigen
