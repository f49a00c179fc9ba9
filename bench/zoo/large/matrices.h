// Dense matrices of f32, which the kernels of large tensors compute with.
#ifndef ZOO_LARGE_MATRICES_H_
#define ZOO_LARGE_MATRICES_H_

#include "kernels/common.h"

namespace zoo {

using Matrix =
    Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

inline constexpr std::string_view kMatrices = R"("rank": [2, 2])";

template <typename T>
Matrix Widened(const T* data, int64_t rows, int64_t columns) {
  Matrix wide(rows, columns);
  std::transform(data, data + wide.size(), wide.data(),
                 [](T x) { return static_cast<float>(x); });
  return wide;
}

template <typename T>
Matrix Widened(const View<const T>& view) {
  return Widened(view.data, view.shape[0], view.shape[1]);
}

template <typename T>
void Store(const Matrix& wide, T* data) {
  std::transform(wide.data(), wide.data() + wide.size(), data,
                 [](float x) { return static_cast<T>(x); });
}

inline Matrix Product(const Matrix& a, const Matrix& b) { return a * b; }

}  // namespace zoo

#endif  // ZOO_LARGE_MATRICES_H_
