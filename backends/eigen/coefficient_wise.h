// Kernels made from a formula: a function without state from Eigen arrays to an
// Eigen expression.
#ifndef TENSORCHECK_BACKENDS_EIGEN_COEFFICIENT_WISE_H_
#define TENSORCHECK_BACKENDS_EIGEN_COEFFICIENT_WISE_H_

#include <Eigen/Core>
#include <cstddef>
#include <string_view>
#include <utility>

#include "backends/eigen/catalog.h"
#include "backends/eigen/runs.h"
#include "backends/eigen/scalars.h"

namespace tc::eigen {

inline constexpr Terms kAnyLayout = {
    .json = R"("layouts": ["strided", "expanded", "reversed", )"
            R"("strided_output", "unaligned", "in_place"])"};

// For a formula of several steps.
inline constexpr Terms kAnyLayoutInSteps = {.json = kAnyLayout.json,
                                            .has_intermediates = true};

// For an output of another dtype, which cannot take its input's place.
inline constexpr Terms kAnyLayoutOutOfPlace = {
    .json = R"("layouts": ["strided", "expanded", "reversed", )"
            R"("strided_output", "unaligned"])"};

template <typename T>
auto Contiguous(const ElementRun& run, size_t operand) {
  return Flat(static_cast<T*>(run.data[operand]), run.length);
}

template <typename Formula, size_t kArity>
class CoefficientWise {
 public:
  template <typename T>
  static void Run(const Call& call) {
    ForEachRun(call.raw(), &Evaluate<T>);
  }

  template <typename T>
  static void Evaluate(const ElementRun& run) {
    Assign<T>(run, std::make_index_sequence<kArity>());
  }

 private:
  template <typename T, size_t... kInputs>
  static void Assign(const ElementRun& run, std::index_sequence<kInputs...>) {
    using Result =
        typename decltype(Formula()(Contiguous<T>(run, kInputs)...))::Scalar;
    Contiguous<Result>(run, 0) = Formula()(Contiguous<T>(run, kInputs + 1)...);
  }
};

template <size_t kArity, typename TypeList, typename Formula>
void AddFormula(Catalog& catalog, std::string_view op, TypeList types, Formula,
                const Terms& terms = kAnyLayout) {
  catalog.Add<CoefficientWise<Formula, kArity>>(op, types, terms);
}

// Eigen 3.4's arrays have no method that takes a NaN policy, so these use the
// functors behind Tensor's cwiseMax<policy> and cwiseMin<policy>.
template <int kNanPolicy = Eigen::PropagateNaN, typename A, typename B>
auto Maximum(const A& a, const B& b) {
  using T = typename A::Scalar;
  return a.binaryExpr(b, Eigen::internal::scalar_max_op<T, T, kNanPolicy>());
}

template <int kNanPolicy = Eigen::PropagateNaN, typename A, typename B>
auto Minimum(const A& a, const B& b) {
  using T = typename A::Scalar;
  return a.binaryExpr(b, Eigen::internal::scalar_min_op<T, T, kNanPolicy>());
}

template <typename A>
auto ConstantLike(const A& a, double value) {
  using T = typename A::Scalar;
  return Array<T>::Constant(a.size(), static_cast<T>(value));
}

}  // namespace tc::eigen

#endif  // TENSORCHECK_BACKENDS_EIGEN_COEFFICIENT_WISE_H_
