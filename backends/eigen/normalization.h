// Softmax, for the ops that are built on it.
#ifndef TENSORCHECK_BACKENDS_EIGEN_NORMALIZATION_H_
#define TENSORCHECK_BACKENDS_EIGEN_NORMALIZATION_H_

#include "backends/eigen/axes.h"

namespace tc::eigen {

// From a dense x to a dense y. Compiled once, for the floating scalars.
template <typename T>
void Softmax(const T* x, const Lines& lines, T* y);

}  // namespace tc::eigen

#endif  // TENSORCHECK_BACKENDS_EIGEN_NORMALIZATION_H_
