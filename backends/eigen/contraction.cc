// Products of matrices. Eigen contracts no batches, so each matrix is one call.
#include "backends/eigen/contraction.h"

#include <array>

#include "backends/eigen/axes.h"
#include "backends/eigen/catalog.h"
#include "backends/eigen/normalization.h"
#include "backends/eigen/scalars.h"
#include "backends/eigen/tensor_map.h"

namespace tc::eigen {
namespace {

Extents BatchShape(Extents shape) { return shape.first(shape.size() - 2); }

// The matrix of x that broadcasts to position `index` of `batch`.
template <typename T>
Factor<T> FactorAt(View<const T> x, Extents batch, int64_t index,
                   int summed_axis) {
  const Extents own = BatchShape(x.shape());
  int64_t offset = 0;
  int64_t stride = x.dim(-2) * x.dim(-1);
  for (size_t back = 1; back <= own.size(); ++back) {
    const int64_t extent = batch[batch.size() - back];
    if (own[own.size() - back] != 1) {
      offset += index % extent * stride;
      stride *= extent;
    }
    index /= extent;
  }
  return {x.data() + offset, x.dim(-2), x.dim(-1), summed_axis};
}

struct Matmul {
  template <typename T>
  static void Run(const Call& call) {
    const auto y = call.Output<T>(0);
    const Extents batch = BatchShape(y.shape());
    const int a_axis = call.Int("transpose_a") != 0 ? 0 : 1;
    const int b_axis = call.Int("transpose_b") != 0 ? 1 : 0;
    for (int64_t i = 0; i < Product(batch); ++i) {
      Contract(FactorAt(call.Input<T>(0), batch, i, a_axis),
               FactorAt(call.Input<T>(1), batch, i, b_axis),
               y.data() + i * y.dim(-2) * y.dim(-1));
    }
  }
};

struct Attention {
  template <typename T>
  static void Run(const Call& call) {
    const auto q = call.Input<T>(0);
    const auto k = call.Input<T>(1);
    const auto v = call.Input<T>(2);
    const int64_t m = q.dim(2);
    const int64_t d = q.dim(3);
    const int64_t n = k.dim(2);
    const int64_t e = v.dim(3);
    Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> scores(m,
                                                                             n);
    for (int64_t head = 0; head < q.dim(0) * q.dim(1); ++head) {
      const int64_t group = head / (q.dim(1) / k.dim(1));
      Contract<T>({q.data() + head * m * d, m, d, 1},
                  {k.data() + group * n * d, n, d, 1}, scores.data());
      scores *= static_cast<T>(call.Real("scale"));
      if (call.Int("causal") != 0) {
        scores.template triangularView<Eigen::StrictlyUpper>().setConstant(
            -Eigen::NumTraits<T>::infinity());
      }
      Softmax(scores.data(), {m, n, 1}, scores.data());
      Contract<T>({scores.data(), m, n, 1}, {v.data() + group * n * e, n, e, 0},
                  call.Output<T>(0).data() + head * m * e);
    }
  }
};

}  // namespace

template <typename T>
void Contract(const Factor<T>& a, const Factor<T>& b, T* y) {
  const TensorMap<const T, 2> left(a.data, a.rows, a.columns);
  const TensorMap<const T, 2> right(b.data, b.rows, b.columns);
  const std::array summed = {
      Eigen::IndexPair<Eigen::Index>(a.summed_axis, b.summed_axis)};
  TensorMap<T, 2>(y, left.dimension(1 - a.summed_axis),
                  right.dimension(1 - b.summed_axis)) =
      left.contract(right, summed);
}

template void Contract(const Factor<F16>&, const Factor<F16>&, F16*);
template void Contract(const Factor<Bf16>&, const Factor<Bf16>&, Bf16*);
template void Contract(const Factor<float>&, const Factor<float>&, float*);
template void Contract(const Factor<double>&, const Factor<double>&, double*);

void AddContraction(Catalog& catalog) {
  catalog.Add<Matmul>("matmul", kFloats + kComplex + kI32, kAccumulates);
  catalog.Add<Attention>("attention", kFloats, kAccumulates);
}

}  // namespace tc::eigen
