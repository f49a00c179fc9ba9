// Ops that walk along one axis: scans, argmax and argmin.
#include <array>
#include <cstdint>

#include "backends/eigen/axes.h"
#include "backends/eigen/catalog.h"
#include "backends/eigen/scalars.h"
#include "backends/eigen/tensor_map.h"

namespace tc::eigen {
namespace {

template <template <typename> typename Reducer>
struct Scan {
  template <typename T>
  static void Run(const Call& call) {
    const Lines lines = LinesAlong(call.Input<T>(0).shape(), call.Int("axis"));
    const auto x = MapLines(call.Input<T>(0).data(), lines);
    auto y = MapLines(call.Output<T>(0).data(), lines);
    const bool exclusive = call.Int("exclusive") != 0;
    if (call.Int("reverse") != 0) {
      const std::array<bool, 3> flip = {false, true, false};
      y = x.reverse(flip).scan(1, Reducer<T>(), exclusive).reverse(flip);
    } else {
      y = x.scan(1, Reducer<T>(), exclusive);
    }
  }
};

enum class Extreme { kGreatest, kLeast };

template <Extreme kExtreme>
struct IndexOf {
  template <typename T>
  static void Run(const Call& call) {
    const Lines lines = LinesAlong(call.Input<T>(0).shape(), call.Int("axis"));
    const auto x = MapLines(call.Input<T>(0).data(), lines);
    TensorMap<int64_t, 2> y(call.Output<int64_t>(0).data(), lines.outer,
                            lines.inner);
    if constexpr (kExtreme == Extreme::kGreatest) {
      y = x.argmax(1);
    } else {
      y = x.argmin(1);
    }
  }
};

}  // namespace

void AddScan(Catalog& catalog) {
  // These are what Tensor's cumsum() and cumprod() pass to scan().
  catalog.Add<Scan<Eigen::internal::SumReducer>>(
      "cumsum", kFloats + kComplex + kI32, kAccumulates);
  catalog.Add<Scan<Eigen::internal::ProdReducer>>("cumprod", kWide + kI32);
  catalog.Add<IndexOf<Extreme::kGreatest>>("argmax", kFloats + kI32);
  catalog.Add<IndexOf<Extreme::kLeast>>("argmin", kFloats + kI32);
}

}  // namespace tc::eigen
