// The kernels that the docs' examples take a reader to have.
#ifndef TESTS_DOCS_READERS_KERNELS_H_
#define TESTS_DOCS_READERS_KERNELS_H_

#include <tensorcheck/tensor.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>

inline void SoftmaxOfLine(const float* x, float* y, int64_t n, int64_t stride) {
  double most = -INFINITY;
  double sum = 0;
  for (int64_t i = 0; i < n; ++i) most = std::max<double>(most, x[i * stride]);
  for (int64_t i = 0; i < n; ++i) sum += std::exp(x[i * stride] - most);
  for (int64_t i = 0; i < n; ++i)
    y[i * stride] = static_cast<float>(std::exp(x[i * stride] - most) / sum);
}

struct Status {
  bool ok() const { return text.empty(); }
  const std::string& message() const { return text; }
  std::string text;
};

inline Status my_softmax(const float* x, float* y,
                         std::span<const int64_t> shape, int64_t axis) {
  if (axis < 0 || axis >= std::ssize(shape)) return {"no such axis"};
  int64_t outer = 1;
  int64_t inner = 1;
  for (const int64_t extent : shape.first(axis)) outer *= extent;
  for (const int64_t extent : shape.subspan(axis + 1)) inner *= extent;
  for (int64_t line = 0; line < outer * inner; ++line) {
    const int64_t first = line / inner * inner * shape[axis] + line % inner;
    SoftmaxOfLine(x + first, y + first, shape[axis], inner);
  }
  return {};
}

inline void my_matmul(const float* a, const float* b, float* y, int64_t m,
                      int64_t n, int64_t k) {
  for (int64_t i = 0; i < m * n; ++i) {
    y[i] = 0;
    for (int64_t j = 0; j < k; ++j) y[i] += a[i / n * k + j] * b[j * n + i % n];
  }
}

inline tc::Tensor my_transpose(const tc::Tensor& x) {
  const int64_t m = x.shape()[0];
  const int64_t n = x.shape()[1];
  tc::Tensor y(x.dtype(), {n, m});
  for (int64_t i = 0; i < m * n; ++i)
    std::memcpy(y.data() + 4 * (i % n * m + i / n), x.data() + 4 * i, 4);
  return y;
}

#endif  // TESTS_DOCS_READERS_KERNELS_H_
