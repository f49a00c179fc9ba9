// Reductions of several steps. As in TensorFlow, each step is evaluated whole.
#include <array>
#include <cstdint>
#include <vector>

#include "backends/eigen/axes.h"
#include "backends/eigen/catalog.h"
#include "backends/eigen/coefficient_wise.h"
#include "backends/eigen/reduction.h"
#include "backends/eigen/runs.h"
#include "backends/eigen/scalars.h"

namespace tc::eigen {
namespace {

struct Difference {
  auto operator()(const auto& a, const auto& b) const { return a - b; }
};

// x less `centers`, which has a value for each result of reducing `axes`.
template <typename T>
Array<T> Centered(View<const T> x, Extents axes, const Array<T>& centers) {
  std::vector<int64_t> kept(x.shape().begin(), x.shape().end());
  for (const int64_t axis : axes) kept[axis] = 1;
  Array<T> centered(x.size());
  ForEachRun(
      std::array{Operand(centered.data(), x.shape()),
                 Operand(x.data(), x.shape()), Operand(centers.data(), kept)},
      &CoefficientWise<Difference, 2>::Evaluate<T>);
  return centered;
}

template <bool kRooted>
struct SumOfSquares {
  template <typename T>
  static void Run(const Call& call) {
    const auto x = call.Input<T>(0);
    auto y = Flat(call.Output<T>(0).data(), call.Output<T>(0).size());
    const Array<T> squares = Flat(x.data(), x.size()).square();
    Reductions<T>::Sum(squares.data(),
                       ReductionShape(x.shape(), call.Ints("axes")), y.data());
    if (kRooted) y = y.sqrt();
  }
};

struct Variance {
  template <typename T>
  static void Run(const Call& call) {
    const auto x = call.Input<T>(0);
    auto y = Flat(call.Output<T>(0).data(), call.Output<T>(0).size());
    const Extents axes = call.Ints("axes");
    const ReductionShape shape(x.shape(), axes);
    Array<T> means(y.size());
    Reductions<T>::Mean(x.data(), shape, means.data());
    Array<T> squares = Centered(x, axes, means);
    squares = squares.square();
    Reductions<T>::Sum(squares.data(), shape, y.data());
    const int64_t divisor = x.size() / y.size() - call.Int("correction");
    y = (y.template cast<Count<T>>() / static_cast<Count<T>>(divisor))
            .template cast<T>();
  }
};

struct LogSumExp {
  template <typename T>
  static void Run(const Call& call) {
    const auto x = call.Input<T>(0);
    auto y = Flat(call.Output<T>(0).data(), call.Output<T>(0).size());
    const Extents axes = call.Ints("axes");
    const ReductionShape shape(x.shape(), axes);
    Array<T> shifts(y.size());
    Reductions<T>::Max(x.data(), shape, shifts.data());
    // An infinite maximum less itself would be NaN.
    shifts = shifts.isFinite().select(shifts, ConstantLike(shifts, 0));
    Array<T> terms = Centered(x, axes, shifts);
    terms = terms.exp();
    Reductions<T>::Sum(terms.data(), shape, y.data());
    y = y.log() + shifts;
  }
};

}  // namespace

void AddStatistics(Catalog& catalog) {
  catalog.Add<SumOfSquares<true>>("norm", kFloats, kAccumulates);
  catalog.Add<SumOfSquares<false>>("sum_of_squares", kWide);
  catalog.Add<Variance>("var", kFloats, kAccumulates);
  catalog.Add<LogSumExp>("logsumexp", kFloats, kAccumulates);
}

}  // namespace tc::eigen
