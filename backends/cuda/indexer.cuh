// From a flat index to an offset in each of several strided tensors.
#ifndef TENSORCHECK_BACKENDS_CUDA_INDEXER_CUH_
#define TENSORCHECK_BACKENDS_CUDA_INDEXER_CUH_

#include <dlpack/dlpack.h>

#include <cstdint>

#include "backends/cuda/scalars.cuh"

namespace tc::cuda {

inline constexpr int kMaxRank = 8;

// A number of elements for each of N tensors.
template <int N>
struct Offsets {
  int64_t of[N];
};

template <int N>
struct Indexer {
  // Adds an innermost axis. Axes merge where they can, as each costs a
  // division.
  void Append(int64_t extent, const Offsets<N>& stride) {
    size *= extent;
    if (extent == 1) return;
    bool merges = rank > 0;
    for (int t = 0; merges && t < N; ++t) {
      merges = strides[rank - 1].of[t] == stride.of[t] * extent;
    }
    if (!merges) extents[rank++] = 1;
    extents[rank - 1] *= extent;
    strides[rank - 1] = stride;
  }

  // Whether each offset is the index itself.
  bool IsDense() const {
    bool dense = rank <= 1;
    for (int t = 0; rank == 1 && t < N; ++t) dense &= strides[0].of[t] == 1;
    return dense;
  }

  // The index must be below size.
  TC_HOST_DEVICE Offsets<N> At(int64_t index) const {
    Offsets<N> at = {};
    TC_NO_UNROLL
    for (int axis = rank - 1; axis >= 0; --axis) {
      const int64_t outer = axis == 0 ? 0 : index / extents[axis];
      const int64_t step = index - outer * extents[axis];
      for (int t = 0; t < N; ++t) at.of[t] += step * strides[axis].of[t];
      index = outer;
    }
    return at;
  }

  int64_t size = 1;
  int rank = 0;
  int64_t extents[kMaxRank] = {};
  Offsets<N> strides[kMaxRank] = {};
};

// The lines along one axis of an input (0) and an output (1) of the same shape.
struct Lines {
  Lines(const DLTensor& x, const DLTensor& y, int64_t axis)
      : length(x.shape[axis]),
        x_step(x.strides[axis]),
        y_step(y.strides[axis]) {
    for (int i = 0; i < x.ndim; ++i) {
      if (i != axis) starts.Append(x.shape[i], {x.strides[i], y.strides[i]});
    }
  }

  Indexer<2> starts;
  int64_t length;
  int64_t x_step;
  int64_t y_step;
};

}  // namespace tc::cuda

#endif  // TENSORCHECK_BACKENDS_CUDA_INDEXER_CUH_
