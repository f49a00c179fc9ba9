// Eigen tensors over the caller's dense, row-major memory.
#ifndef TENSORCHECK_BACKENDS_EIGEN_TENSOR_MAP_H_
#define TENSORCHECK_BACKENDS_EIGEN_TENSOR_MAP_H_

#include <tensorcheck/call.h>

#include <algorithm>
#include <cstdint>
#include <type_traits>

// Eigen lets its user choose which forms of a contraction are compiled. Half of
// them are for summed axes that are out of order, which a single one never is.
// NOLINTBEGIN(bugprone-macro-parentheses): a template's name takes none.
#define TENSOR_CONTRACTION_DISPATCH(method, alignment, arguments)      \
  static_assert(ContractDims == 1);                                    \
  const bool left = this->m_lhs_inner_dim_contiguous;                  \
  const bool right = this->m_rhs_inner_dim_contiguous;                 \
  if (left && right) method<true, true, false, alignment> arguments;   \
  if (left && !right) method<true, false, false, alignment> arguments; \
  if (!left && right) method<false, true, false, alignment> arguments; \
  if (!left && !right) method<false, false, false, alignment> arguments
// NOLINTEND(bugprone-macro-parentheses)
#include <unsupported/Eigen/CXX11/Tensor>

#include "backends/eigen/axes.h"

namespace tc::eigen {

template <int kRank>
using Indices = Eigen::DSizes<Eigen::Index, kRank>;

template <typename T, int kRank>
using Tensor = Eigen::Tensor<T, kRank, Eigen::RowMajor>;

template <typename T, int kRank>
using TensorMap = Eigen::TensorMap<std::conditional_t<
    std::is_const_v<T>, const Tensor<std::remove_const_t<T>, kRank>,
    Tensor<T, kRank>>>;

// One value an axis, after `filler` for each leading axis that is missing.
template <int kRank>
Indices<kRank> PadToRank(Extents values, int64_t filler) {
  Indices<kRank> padded;
  std::ranges::fill(padded, filler);
  std::ranges::copy_backward(values, padded.end());
  return padded;
}

template <int kRank, typename T>
TensorMap<T, kRank> MapAtRank(T* data, Extents shape) {
  return {data, PadToRank<kRank>(shape, 1)};
}

template <typename T>
TensorMap<T, kMaxRank> MapWhole(View<T> view) {
  return MapAtRank<kMaxRank>(view.data(), view.shape());
}

template <typename T>
TensorMap<T, 3> MapLines(T* data, const Lines& lines) {
  return {data, lines.outer, lines.length, lines.inner};
}

}  // namespace tc::eigen

#endif  // TENSORCHECK_BACKENDS_EIGEN_TENSOR_MAP_H_
