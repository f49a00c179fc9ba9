// Tensor ops that rearrange elements.
#include <cstdint>
#include <utility>

#include "backends/eigen/axes.h"
#include "backends/eigen/catalog.h"
#include "backends/eigen/scalars.h"
#include "backends/eigen/tensor_map.h"

namespace tc::eigen {
namespace {

struct Transpose {
  template <typename T>
  static void Run(const Call& call) {
    const Extents perm = call.Ints("perm");
    const int64_t added = kMaxRank - std::ssize(perm);
    Indices<kMaxRank> order;
    for (int axis = 0; axis < kMaxRank; ++axis) {
      order[axis] = axis < added ? axis : added + perm[axis - added];
    }
    MapWhole(call.Output<T>(0)) = MapWhole(call.Input<T>(0)).shuffle(order);
  }
};

struct Pad {
  template <typename T>
  static void Run(const Call& call) {
    const auto begin = PadToRank<kMaxRank>(call.Ints("pads_begin"), 0);
    const auto end = PadToRank<kMaxRank>(call.Ints("pads_end"), 0);
    Eigen::array<std::pair<Eigen::Index, Eigen::Index>, kMaxRank> pads;
    for (int axis = 0; axis < kMaxRank; ++axis) {
      pads[axis] = {begin[axis], end[axis]};
    }
    MapWhole(call.Output<T>(0)) = MapWhole(call.Input<T>(0)).pad(pads);
  }
};

struct Slice {
  template <typename T>
  static void Run(const Call& call) {
    const auto x = MapWhole(call.Input<T>(0));
    auto y = MapWhole(call.Output<T>(0));
    auto begin = PadToRank<kMaxRank>(call.Ints("begin"), 0);
    auto end = PadToRank<kMaxRank>(call.Ints("end"), 1);
    const auto step = PadToRank<kMaxRank>(call.Ints("step"), 1);
    // stridedSlice() clamps as Python does, but does not count from the end.
    bool is_block = true;
    for (int axis = 0; axis < kMaxRank; ++axis) {
      if (begin[axis] < 0) begin[axis] += x.dimension(axis);
      if (end[axis] < 0) end[axis] += x.dimension(axis);
      is_block = is_block && step[axis] == 1 && begin[axis] >= 0;
    }
    if (is_block) {
      y = x.slice(begin, y.dimensions());
    } else {
      y = x.stridedSlice(begin, end, step);
    }
  }
};

// concatenate() joins two tensors, and asserts that neither is empty.
struct Concat {
  template <typename T>
  static void Run(const Call& call) {
    const auto y = call.Output<T>(0);
    const int64_t axis = call.Int("axis");
    const Lines whole = LinesAlong(y.shape(), axis);
    Lines joined = {whole.outer, 0, whole.inner};
    const T* joined_data = nullptr;
    Array<T> partial;
    for (size_t i = 0; i < call.raw().input_count; ++i) {
      const auto x = call.Input<T>(i);
      const Lines next = LinesAlong(x.shape(), axis);
      if (next.length == 0) continue;
      const Lines before = joined;
      joined.length += next.length;
      if (before.length == 0) {
        joined_data = x.data();
        continue;
      }
      const bool is_last = joined.length == whole.length;
      Array<T> longer(is_last ? 0 : joined.size());
      MapLines(is_last ? y.data() : longer.data(), joined) =
          MapLines(joined_data, before)
              .concatenate(MapLines(x.data(), next), 1);
      if (is_last) return;
      partial.swap(longer);
      joined_data = partial.data();
    }
    // Only one input has elements.
    MapLines(y.data(), whole) = MapLines(joined_data, whole);
  }
};

}  // namespace

void AddMovement(Catalog& catalog) {
  catalog.Add<Transpose>("transpose", kMovable);
  catalog.Add<Slice>("slice", kMovable);
  catalog.Add<Concat>("concat", kMovable);
  // Eigen pads with a constant only.
  catalog.Add<Pad>(
      "pad", kMovable,
      {.json = R"("attrs": {"mode": ["constant"]}, "layouts": ["unaligned"])"});
}

}  // namespace tc::eigen
