// Activations and logaddexp, by their stable formulas.
#include <numbers>
#include <unsupported/Eigen/SpecialFunctions>

#include "backends/eigen/catalog.h"
#include "backends/eigen/coefficient_wise.h"
#include "backends/eigen/scalars.h"

namespace tc::eigen {
namespace {

template <typename A>
auto Log1pExp(const A& a) {
  return a.exp().log1p();
}

}  // namespace

void AddActivation(Catalog& catalog) {
  AddFormula<1>(catalog, "relu", kFloats,
                [](const auto& x) { return Maximum(x, ConstantLike(x, 0)); });
  AddFormula<1>(
      catalog, "sigmoid", kFloats, [](const auto& x) { return x.logistic(); },
      kAnyLayoutInSteps);
  AddFormula<1>(
      catalog, "silu", kFloats, [](const auto& x) { return x * x.logistic(); },
      kAnyLayoutInSteps);
  AddFormula<1>(
      catalog, "softplus", kFloats,
      [](const auto& x) {
        return Maximum(x, ConstantLike(x, 0)) + Log1pExp(-x.abs());
      },
      kAnyLayoutInSteps);
  AddFormula<1>(
      catalog, "log_sigmoid", kFloats,
      [](const auto& x) {
        return Minimum(x, ConstantLike(x, 0)) - Log1pExp(-x.abs());
      },
      kAnyLayoutInSteps);
  AddFormula<1>(
      catalog, "gelu", kFloats,
      [](const auto& x) {
        const auto scaled = x * ConstantLike(x, std::numbers::sqrt2 / 2);
        return x * ConstantLike(x, 0.5) * (ConstantLike(x, 1) + scaled.erf());
      },
      kAnyLayoutInSteps);
  AddFormula<2>(
      catalog, "logaddexp", kFloats,
      [](const auto& a, const auto& b) {
        // Equal infinities differ by NaN, which must count as 0.
        const auto gap = Minimum<Eigen::PropagateNumbers>(-(a - b).abs(),
                                                          ConstantLike(a, 0));
        return Maximum(a, b) + Log1pExp(gap);
      },
      kAnyLayoutInSteps);
}

}  // namespace tc::eigen
