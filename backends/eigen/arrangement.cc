// Ops that reverse, repeat, cut up or fill a tensor.
#include <cstdint>

#include "backends/eigen/axes.h"
#include "backends/eigen/catalog.h"
#include "backends/eigen/scalars.h"
#include "backends/eigen/tensor_map.h"

namespace tc::eigen {
namespace {

struct Flip {
  template <typename T>
  static void Run(const Call& call) {
    const auto x = call.Input<T>(0);
    Eigen::array<bool, kMaxRank> flipped = {};
    for (const int64_t axis : call.Ints("axes")) {
      flipped[kMaxRank - x.shape().size() + axis] = true;
    }
    MapWhole(call.Output<T>(0)) = MapWhole(x).reverse(flipped);
  }
};

// Tensor's broadcast() repeats an axis of any extent.
struct Tile {
  template <typename T>
  static void Run(const Call& call) {
    const auto x = MapWhole(call.Input<T>(0));
    auto y = MapWhole(call.Output<T>(0));
    Indices<kMaxRank> times;
    for (int axis = 0; axis < kMaxRank; ++axis) {
      times[axis] = y.dimension(axis) / x.dimension(axis);
    }
    y = x.broadcast(times);
  }
};

struct Stack {
  template <typename T>
  static void Run(const Call& call) {
    const auto y = call.Output<T>(0);
    const Lines lines = LinesAlong(y.shape(), call.Int("axis"));
    for (int64_t i = 0; i < lines.length; ++i) {
      MapLines(y.data(), lines).chip(i, 1) = TensorMap<const T, 2>(
          call.Input<T>(i).data(), lines.outer, lines.inner);
    }
  }
};

struct Unstack {
  template <typename T>
  static void Run(const Call& call) {
    const auto x = call.Input<T>(0);
    const Lines lines = LinesAlong(x.shape(), call.Int("axis"));
    for (int64_t i = 0; i < lines.length; ++i) {
      TensorMap<T, 2>(call.Output<T>(i).data(), lines.outer, lines.inner) =
          MapLines(x.data(), lines).chip(i, 1);
    }
  }
};

struct Split {
  template <typename T>
  static void Run(const Call& call) {
    const auto x = call.Input<T>(0);
    const Lines whole = LinesAlong(x.shape(), call.Int("axis"));
    const int64_t count = call.Int("count");
    const Lines part = {whole.outer, whole.length / count, whole.inner};
    for (int64_t i = 0; i < count; ++i) {
      auto y = MapLines(call.Output<T>(i).data(), part);
      y = MapLines(x.data(), whole)
              .slice(Indices<3>(0, i * part.length, 0), y.dimensions());
    }
  }
};

template <typename T>
using Matrix =
    Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

struct ToDiagonals {
  template <typename T>
  static void Run(const Call& call) {
    const auto x = call.Input<T>(0);
    const int64_t n = x.shape().back();
    for (int64_t at = 0; at < x.size(); at += n) {
      Matrix<T>::Map(call.Output<T>(0).data() + at * n, n, n) =
          Flat(x.data() + at, n).matrix().asDiagonal();
    }
  }
};

struct FromDiagonals {
  template <typename T>
  static void Run(const Call& call) {
    const auto x = call.Input<T>(0);
    const auto y = call.Output<T>(0);
    const Extents matrix = x.shape().last(2);
    const int64_t n = y.shape().back();
    for (int64_t i = 0; i * n < y.size(); ++i) {
      Flat(y.data() + i * n, n) =
          Matrix<T>::Map(x.data() + i * Product(matrix), matrix[0], matrix[1])
              .diagonal();
    }
  }
};

struct Linspace {
  template <typename T>
  static void Run(const Call& call) {
    const int64_t num = call.Int("num");
    const auto start = call.Input<T>(0);
    // Of one value Eigen gives the last, as it documents.
    const auto stop = call.Input<T>(num == 1 ? 0 : 1);
    for (int64_t i = 0; i < start.size(); ++i) {
      Flat(call.Output<T>(0).data() + i * num, num) =
          Array<T>::LinSpaced(num, start.data()[i], stop.data()[i]);
    }
  }
};

}  // namespace

void AddArrangement(Catalog& catalog) {
  // Each has packets of its own length, or none.
  constexpr Types<float, C128, uint8_t> kSome;
  catalog.Add<Flip>("flip", kSome);
  for (const char* op : {"tile", "broadcast_to", "fill"}) {
    catalog.Add<Tile>(op, kSome);
  }
  catalog.Add<Stack>("stack", kSome);
  catalog.Add<Unstack>("unstack", kSome);
  catalog.Add<Split>("split", kSome);
  catalog.Add<ToDiagonals>("matrix_diag", kSome);
  catalog.Add<FromDiagonals>("matrix_diag_part", kSome);
  catalog.Add<Linspace>("linspace", kWide);
}

}  // namespace tc::eigen
