// Coefficient-wise arithmetic on two or three arguments.
#include <cstdint>

#include "backends/eigen/catalog.h"
#include "backends/eigen/coefficient_wise.h"
#include "backends/eigen/scalars.h"
#include "backends/eigen/tensor_map.h"

namespace tc::eigen {
namespace {

// The functor behind hypotNorm(), which expects magnitudes.
template <typename A>
auto Hypot(const A& a, const A& b) {
  using T = typename A::Scalar;
  return a.abs().binaryExpr(b.abs(), Eigen::internal::scalar_hypot_op<T, T>());
}

template <typename A>
auto TruncatedRemainder(const A& a, const A& b) {
  using T = typename A::Scalar;
  if constexpr (Eigen::NumTraits<T>::IsInteger) {
    return a.binaryExpr(b, Eigen::internal::scalar_mod2_op<T>());
  } else {
    return a.binaryExpr(b, Eigen::internal::scalar_fmod_op<T>());
  }
}

}  // namespace

void AddBinary(Catalog& catalog) {
  AddFormula<2>(catalog, "add", kFloats + kComplex + kIntegers,
                [](const auto& a, const auto& b) { return a + b; });
  AddFormula<2>(catalog, "subtract", kFloats + kComplex + kIntegers,
                [](const auto& a, const auto& b) { return a - b; });
  AddFormula<2>(catalog, "multiply", kFloats + kComplex + kIntegers,
                [](const auto& a, const auto& b) { return a * b; });
  AddFormula<2>(catalog, "divide", kFloats + kComplex,
                [](const auto& a, const auto& b) { return a / b; });
  AddFormula<2>(catalog, "pow", kFloats + kI32,
                [](const auto& a, const auto& b) { return a.pow(b); });
  AddFormula<2>(
      catalog, "hypot", kFloats,
      [](const auto& a, const auto& b) { return Hypot(a, b); },
      kAnyLayoutInSteps);
  AddFormula<2>(
      catalog, "fmod", kFloats + kIntegers,
      [](const auto& a, const auto& b) { return TruncatedRemainder(a, b); });

  AddFormula<2>(catalog, "quotient", kIntegers,
                [](const auto& a, const auto& b) { return a / b; });
  AddFormula<2>(catalog, "squared_difference", kWide + kI32,
                [](const auto& a, const auto& b) { return (a - b).square(); });

  // Eigen's division truncates, which floors only where nothing is negative.
  AddFormula<2>(catalog, "floor_divide", Types<uint32_t>(),
                [](const auto& a, const auto& b) { return a / b; });
  AddFormula<2>(
      catalog, "remainder", Types<uint32_t>(),
      [](const auto& a, const auto& b) { return TruncatedRemainder(a, b); });

  AddFormula<2>(catalog, "maximum", kFloats + kIntegers,
                [](const auto& a, const auto& b) { return Maximum(a, b); });
  AddFormula<2>(catalog, "minimum", kFloats + kIntegers,
                [](const auto& a, const auto& b) { return Minimum(a, b); });
  // Tensor's clip() takes only scalar limits.
  AddFormula<3>(catalog, "clip", kFloats + kI32,
                [](const auto& x, const auto& low, const auto& high) {
                  return Minimum(Maximum(x, low), high);
                });
}

}  // namespace tc::eigen
