#include "backends/eigen/reduction.h"

#include "backends/eigen/catalog.h"
#include "backends/eigen/scalars.h"
#include "backends/eigen/tensor_map.h"

namespace tc::eigen {
namespace {

// These are what Tensor's sum(), maximum<PropagateNaN>() and so on pass to
// reduce().
using Eigen::internal::MeanReducer;
using Eigen::internal::ProdReducer;
using Eigen::internal::SumReducer;
template <typename T>
using MaxReducer = Eigen::internal::MaxReducer<T, Eigen::PropagateNaN>;
template <typename T>
using MinReducer = Eigen::internal::MinReducer<T, Eigen::PropagateNaN>;
template <typename>
using AllReducer = Eigen::internal::AndReducer;
template <typename>
using AnyReducer = Eigen::internal::OrReducer;

// Eigen vectorises only when it knows at compile time that the innermost axis
// is reduced, or that it is kept. Hence a form for each, and one for the rest.
template <typename Reducer, typename T>
void Reduce(const T* x, const ReductionShape& shape, T* y) {
  if (!shape.IsLines()) {
    const ReductionShape::Padded padded = shape.AsPadded();
    MapAtRank<kMaxRank / 2>(y, padded.kept_extents) =
        MapAtRank<kMaxRank>(x, padded.extents)
            .reduce(padded.reduced_axes, Reducer());
    return;
  }
  const Eigen::IndexList<Eigen::type2index<1>> second_axis;
  const Lines lines = shape.AsLines();
  if (lines.inner == 1) {
    TensorMap<T, 1>(y, lines.outer) =
        TensorMap<const T, 2>(x, lines.outer, lines.length)
            .reduce(second_axis, Reducer());
  } else {
    TensorMap<T, 2>(y, lines.outer, lines.inner) =
        MapLines(x, lines).reduce(second_axis, Reducer());
  }
}

template <template <typename> typename Reducer>
struct ReduceAxes {
  template <typename T>
  static void Run(const Call& call) {
    const auto x = call.Input<T>(0);
    Reduce<Reducer<T>>(x.data(), ReductionShape(x.shape(), call.Ints("axes")),
                       call.Output<T>(0).data());
  }
};

}  // namespace

template <typename T>
void Reductions<T>::Sum(const T* x, const ReductionShape& shape, T* y) {
  Reduce<SumReducer<T>>(x, shape, y);
}

template <typename T>
void Reductions<T>::Mean(const T* x, const ReductionShape& shape, T* y) {
  Reduce<MeanReducer<T>>(x, shape, y);
}

template <typename T>
void Reductions<T>::Max(const T* x, const ReductionShape& shape, T* y) {
  Reduce<MaxReducer<T>>(x, shape, y);
}

template struct Reductions<F16>;
template struct Reductions<Bf16>;
template struct Reductions<float>;
template struct Reductions<double>;

void AddReduction(Catalog& catalog) {
  catalog.Add<ReduceAxes<SumReducer>>("sum", kFloats + kComplex + kI32,
                                      kAccumulates);
  catalog.Add<ReduceAxes<MeanReducer>>("mean", kFloats + kComplex,
                                       kAccumulates);
  catalog.Add<ReduceAxes<ProdReducer>>("prod", kFloats + kComplex + kI32,
                                       kAccumulates);
  catalog.Add<ReduceAxes<MaxReducer>>("max", kFloats + kI32);
  catalog.Add<ReduceAxes<MinReducer>>("min", kFloats + kI32);
  catalog.Add<ReduceAxes<AllReducer>>("all", kBool);
  catalog.Add<ReduceAxes<AnyReducer>>("any", kBool);
}

}  // namespace tc::eigen
