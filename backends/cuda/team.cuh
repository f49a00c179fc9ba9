// A team is the threads that share one row of work: a power of two of them,
// from a single thread to a whole block.
#ifndef TENSORCHECK_BACKENDS_CUDA_TEAM_CUH_
#define TENSORCHECK_BACKENDS_CUDA_TEAM_CUH_

#include <cstdint>
#include <cstring>

#include "backends/cuda/launch.cuh"

namespace tc::cuda {

struct Plus {
  template <typename T>
  TC_HOST_DEVICE T operator()(T a, T b) const {
    return a + b;
  }
};

struct Greatest {
  template <typename T>
  TC_HOST_DEVICE T operator()(T a, T b) const {
    return Max(a, b);
  }
};

// Gives the value of another lane of the warp, a word at a time.
template <typename T>
__device__ T Shuffle(T value, int lane) {
  static_assert(sizeof(T) % sizeof(unsigned) == 0);
  unsigned words[sizeof(T) / sizeof(unsigned)];
  memcpy(words, &value, sizeof(T));
  for (unsigned& word : words) word = __shfl_sync(kAllLanes, word, lane);
  memcpy(&value, words, sizeof(T));
  return value;
}

// The whole block must call Reduce and Scan together. So every team takes each
// turn of the loop over rows, and one that is past the last row idles.
struct Team {
  // Leaves a few elements to each thread. Where a row's elements lie apart and
  // rows abound, single threads read neighbouring rows, and so coalesce.
  static Team For(int64_t rows, int64_t length, int64_t step) {
    int size = 1;
    if (step != 1 && rows >= FullGrid() * kWarp) return {size};
    while (size < kBlock && size * 4 < length) size *= 2;
    return {size};
  }

  int64_t Blocks(int64_t rows) const { return CeilDiv(rows, kBlock / size); }

  // The first row of this block, and how far each turn moves it.
  __device__ int64_t FirstRow() const {
    return int64_t{blockIdx.x} * (kBlock / size);
  }
  __device__ int64_t RowsPerTurn() const {
    return int64_t{gridDim.x} * (kBlock / size);
  }
  // Of this team in its block, and of this thread in its team.
  __device__ int index() const { return threadIdx.x / size; }
  __device__ int member() const { return threadIdx.x % size; }

  // Gives every member the same merger of all their values.
  template <typename T, typename Merge>
  __device__ T Reduce(T value, Merge merge) const {
    __shared__ T of_warp[kWarps];
    const int lane = threadIdx.x % kWarp;
    TC_NO_UNROLL
    for (int gap = 1; gap < Min(size, kWarp); gap *= 2) {
      // A pair merges in one order, or its lanes might round differently.
      const T other = Shuffle(value, lane ^ gap);
      value = merge(lane & gap ? other : value, lane & gap ? value : other);
    }
    if (size <= kWarp) return value;
    if (lane == 0) of_warp[threadIdx.x / kWarp] = value;
    __syncthreads();
    const T* ours = of_warp + index() * (size / kWarp);
    value = ours[0];
    TC_NO_UNROLL
    for (int i = 1; i < size / kWarp; ++i) value = merge(value, ours[i]);
    __syncthreads();  // The next call overwrites of_warp.
    return value;
  }

  // Gives the sum of the values up to this member's own, and sets their total.
  template <typename T>
  __device__ T Scan(T value, T& total) const {
    __shared__ T of_warp[kWarps];
    const int width = Min(size, kWarp);
    const int lane = threadIdx.x % width;
    for (int gap = 1; gap < width; gap *= 2) {
      const T before = __shfl_up_sync(kAllLanes, value, gap, width);
      if (lane >= gap) value += before;
    }
    total = __shfl_sync(kAllLanes, value, width - 1, width);
    if (size <= kWarp) return value;
    if (lane == 0) of_warp[threadIdx.x / kWarp] = total;
    __syncthreads();
    total = 0;
    for (int i = 0; i < size / kWarp; ++i) {
      if (i == member() / kWarp) value += total;
      total += of_warp[index() * (size / kWarp) + i];
    }
    __syncthreads();  // The next call overwrites of_warp.
    return value;
  }

  int size;
};

}  // namespace tc::cuda

#endif  // TENSORCHECK_BACKENDS_CUDA_TEAM_CUH_
