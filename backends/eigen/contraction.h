// Tensor contraction of two matrices, for the ops that are built on it.
#ifndef TENSORCHECK_BACKENDS_EIGEN_CONTRACTION_H_
#define TENSORCHECK_BACKENDS_EIGEN_CONTRACTION_H_

#include <cstdint>

namespace tc::eigen {

// A dense, row-major matrix, and the axis of it that a product sums over.
template <typename T>
struct Factor {
  const T* data;
  int64_t rows;
  int64_t columns;
  int summed_axis;
};

// y has a's other axis, then b's. Compiled once, for the floating scalars.
template <typename T>
void Contract(const Factor<T>& a, const Factor<T>& b, T* y);

}  // namespace tc::eigen

#endif  // TENSORCHECK_BACKENDS_EIGEN_CONTRACTION_H_
