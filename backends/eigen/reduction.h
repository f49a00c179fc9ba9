// Tensor reductions, for the ops that are built on them.
#ifndef TENSORCHECK_BACKENDS_EIGEN_REDUCTION_H_
#define TENSORCHECK_BACKENDS_EIGEN_REDUCTION_H_

#include "backends/eigen/axes.h"

namespace tc::eigen {

// From a dense x to a dense y. Compiled once, for the floating scalars.
template <typename T>
struct Reductions {
  static void Sum(const T* x, const ReductionShape& shape, T* y);
  static void Mean(const T* x, const ReductionShape& shape, T* y);
  // NaN if any element is.
  static void Max(const T* x, const ReductionShape& shape, T* y);
};

}  // namespace tc::eigen

#endif  // TENSORCHECK_BACKENDS_EIGEN_REDUCTION_H_
