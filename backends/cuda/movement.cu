// transpose, take and scatter_add.
#include <cstdint>
#include <string>

#include "backends/cuda/catalog.h"
#include "backends/cuda/map.cuh"

namespace tc::cuda {
namespace {

struct Same {
  template <typename T>
  TC_HOST_DEVICE T operator()(T x) const {
    return x;
  }
};

// Matrices whose rows are dense in x, and whose columns are dense in y.
struct Matrices {
  TC_HOST_DEVICE int64_t TilesDown() const { return CeilDiv(rows, kWarp); }
  TC_HOST_DEVICE int64_t TilesAcross() const { return CeilDiv(columns, kWarp); }
  TC_HOST_DEVICE int64_t Tiles() const {
    return starts.size * TilesDown() * TilesAcross();
  }

  Indexer<2> starts;  // In y, then in x.
  int64_t rows;
  int64_t columns;
  int64_t x_row_step;
  int64_t y_column_step;
};

// Turns each tile in shared memory, so that reads and writes both coalesce.
template <typename T>
__global__ void TransposeKernel(Matrices m, const T* x, T* y) {
  // The spare column spreads each column over the memory banks.
  __shared__ T tile[kWarp][kWarp + 1];
  const int lane = threadIdx.x % kWarp;
  const int warp = threadIdx.x / kWarp;
  for (int64_t t = blockIdx.x; t < m.Tiles(); t += gridDim.x) {
    const int64_t band = t / m.TilesAcross();
    const int64_t left = t % m.TilesAcross() * kWarp;
    const int64_t top = band % m.TilesDown() * kWarp;
    const Offsets<2> start = m.starts.At(band / m.TilesDown());
    for (int i = warp; i < kWarp; i += kWarps) {
      if (top + i >= m.rows || left + lane >= m.columns) break;
      tile[i][lane] = x[start.of[1] + (top + i) * m.x_row_step + left + lane];
    }
    __syncthreads();
    for (int i = warp; i < kWarp; i += kWarps) {
      if (left + i >= m.columns || top + lane >= m.rows) break;
      y[start.of[0] + (left + i) * m.y_column_step + top + lane] =
          tile[lane][i];
    }
    __syncthreads();
  }
}

void Transpose(const Call& call, int /*code*/) {
  const DLTensor& out = Out(call);
  const auto perm = call.Ints("perm");
  Indexer<2> all;
  for (int axis = 0; axis < out.ndim; ++axis) {
    all.Append(out.shape[axis],
               {out.strides[axis], In(call, 0).strides[perm[axis]]});
  }
  const int last = all.rank - 1;
  int dense = last;  // The axis that is dense in x.
  while (dense >= 0 && all.strides[dense].of[1] != 1) --dense;

  VisitBits(out.dtype, [&]<typename T>(T) {
    const T* x = call.Input<T>(0).data();
    T* y = call.Output<T>(0).data();
    // A tile that is mostly empty costs more than it saves.
    if (dense < 0 || dense == last ||
        all.extents[dense] * all.extents[last] < 2 * kWarp) {
      return LaunchMap(call, Same(), all, y, x);
    }
    Matrices m = {.starts = {},
                  .rows = all.extents[last],
                  .columns = all.extents[dense],
                  .x_row_step = all.strides[last].of[1],
                  .y_column_step = all.strides[dense].of[0]};
    for (int axis = 0; axis < last; ++axis) {
      if (axis != dense) m.starts.Append(all.extents[axis], all.strides[axis]);
    }
    Launch(call, TransposeKernel<T>, m.Tiles(), m, x, y);
  });
}

// A dense tensor [outer, count, inner], whose middle axis holds the places that
// the indices name in another, [outer, extent, inner].
struct Picks {
  Picks(const DLTensor& whole, int64_t axis, View<const int64_t> list)
      : indices(list.data()), count(list.size()), extent(whole.shape[axis]) {
    int64_t outer = 1;
    for (int i = 0; i < whole.ndim; ++i) {
      if (i != axis) (i < axis ? outer : inner) *= whole.shape[i];
    }
    size = outer * count * inner;
  }

  // The offset in the other tensor of element i.
  TC_HOST_DEVICE int64_t Place(int64_t i) const {
    const int64_t slice = i / inner;
    const int64_t index = indices[slice % count];
    const int64_t wrapped = index < 0 ? index + extent : index;
    return (slice / count * extent + wrapped) * inner + i % inner;
  }

  const int64_t* indices;
  int64_t count;
  int64_t extent;
  int64_t inner = 1;
  int64_t size;
};

template <typename T>
__global__ void TakeKernel(Picks picks, const T* x, T* y) {
  for (int64_t i = GridThread(); i < picks.size; i += GridThreads()) {
    y[i] = x[picks.Place(i)];
  }
}

template <typename T>
__global__ void ScatterAddKernel(Picks picks, const T* updates, T* y) {
  for (int64_t i = GridThread(); i < picks.size; i += GridThreads()) {
    atomicAdd(y + picks.Place(i), updates[i]);
  }
}

void Take(const Call& call, int /*code*/) {
  const Picks picks(In(call, 0), call.Int("axis"), call.Input<int64_t>(1));
  VisitBits(Out(call).dtype, [&]<typename T>(T) {
    Launch(call, TakeKernel<T>, CeilDiv(picks.size, kBlock), picks,
           call.Input<T>(0).data(), call.Output<T>(0).data());
  });
}

void ScatterAdd(const Call& call, int /*code*/) {
  VisitBits(Out(call).dtype, [&]<typename T>(T) { Map<T, T>(call, Same()); });
  const Picks picks(In(call, 0), 0, call.Input<int64_t>(1));
  VisitFloat(Out(call).dtype, [&]<typename T>(T) {
    Launch(call, ScatterAddKernel<T>, CeilDiv(picks.size, kBlock), picks,
           call.Input<T>(2).data(), call.Output<T>(0).data());
  });
}

}  // namespace

void AddMovement(Catalog& catalog) {
  catalog.Add({"transpose", Transpose, 0, kAnyInputLayout});
  catalog.Add({"take", Take, 0, kDenseLayout});
  for (const std::string dtype : {"f16", "bf16", "f32", "f64"}) {
    // Atomics come in any order, and round each sum to the dtype. On global
    // memory PTX's atom.add.f32 flushes subnormals, whatever the compiler's
    // flags.
    const std::string quoted = '"' + dtype + '"';
    const std::string terms =
        std::string(kDenseLayout) + R"(, "deterministic": false)" +
        R"(, "accumulate": )" + quoted +
        (dtype == "f32" ? R"(, "subnormals": "flush")" : "");
    catalog.Add({"scatter_add", ScatterAdd, 0, terms, quoted, dtype});
  }
}

}  // namespace tc::cuda
