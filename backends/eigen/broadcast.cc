// Tensor's own broadcast() and select(), which have packet paths that the
// strided maps of the other coefficient-wise kernels never reach.
#include "backends/eigen/catalog.h"
#include "backends/eigen/scalars.h"
#include "backends/eigen/tensor_map.h"

namespace tc::eigen {
namespace {

struct BroadcastingAdd {
  template <typename T>
  static void Run(const Call& call) {
    const auto y = call.Output<T>(0);
    auto sum = MapAtRank<kMaxRank>(y.data(), y.shape());
    const auto map_input = [&](size_t i) {
      const auto x = call.Input<T>(i);
      return MapAtRank<kMaxRank>(x.data(), x.shape());
    };
    const auto a = map_input(0);
    const auto b = map_input(1);
    Indices<kMaxRank> a_repeats;
    Indices<kMaxRank> b_repeats;
    for (int axis = 0; axis < kMaxRank; ++axis) {
      a_repeats[axis] = sum.dimension(axis) / a.dimension(axis);
      b_repeats[axis] = sum.dimension(axis) / b.dimension(axis);
    }
    sum = a.broadcast(a_repeats) + b.broadcast(b_repeats);
  }
};

struct Where {
  template <typename T>
  static void Run(const Call& call) {
    const int64_t size = call.Output<T>(0).size();
    const TensorMap<const bool, 1> condition(call.Input<bool>(0).data(), size);
    const TensorMap<const T, 1> a(call.Input<T>(1).data(), size);
    const TensorMap<const T, 1> b(call.Input<T>(2).data(), size);
    TensorMap<T, 1>(call.Output<T>(0).data(), size) = condition.select(a, b);
  }
};

}  // namespace

void AddBroadcast(Catalog& catalog) {
  catalog.Add<BroadcastingAdd>("add", Types<float, C64>(),
                               {.variant = "broadcast"});
  // Eigen documents that select()'s arguments have the same dimensions.
  catalog.Add<Where>("where", kFloats + kComplex + kIntegers,
                     {.json = R"("broadcast": false, "layouts": ["unaligned"])",
                      .typed_input = 1});
}

}  // namespace tc::eigen
