// Faults that only a GPU has. With kBug false, each kernel is its mended twin.
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <tensorcheck/call.h>
#include <tensorcheck/kernel_list.h>

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace {

constexpr int kWarp = 32;
constexpr int kBlock = 256;
constexpr unsigned kAllLanes = 0xffffffff;

int CeilDiv(int a, int b) { return (a + b - 1) / b; }

// Every op here has one input and one output, and none is empty.
template <typename T>
struct Launch {
  explicit Launch(const tc::Call& call)
      : x(call.Input<T>(0).data()),
        y(call.Output<T>(0).data()),
        size(static_cast<int>(call.Input<T>(0).size())),
        columns(call.Input<T>(0).rank() == 0
                    ? 1
                    : static_cast<int>(call.Input<T>(0).dim(-1))),
        rows(size / columns),
        stream(static_cast<cudaStream_t>(call.raw().stream)) {}

  const T* x;
  T* y;
  int size;
  int columns;
  int rows;
  cudaStream_t stream;
};

template <bool kBug>
__global__ void TransposeTiles(const float* x, float* y, int rows,
                               int columns) {
  __shared__ float tile[kWarp][kWarp + 1];
  const int across = (columns + kWarp - 1) / kWarp;
  const int top = blockIdx.x / across * kWarp;
  const int left = blockIdx.x % across * kWarp;
  const int lane = threadIdx.x;
  const int warp = threadIdx.y;
  // Or the tile that an earlier run of the case left would hide the race.
  tile[warp][lane] = 0;
  __syncthreads();
  if (top + warp < rows && left + lane < columns) {
    tile[warp][lane] = x[(top + warp) * columns + left + lane];
  }
  if (!kBug) __syncthreads();
  if (left + warp < columns && top + lane < rows) {
    y[(left + warp) * rows + top + lane] = tile[lane][warp];
  }
}

template <bool kBug>
void MissingBarrier(const Launch<float>& on) {
  const int tiles = CeilDiv(on.rows, kWarp) * CeilDiv(on.columns, kWarp);
  TransposeTiles<kBug><<<tiles, dim3(kWarp, kWarp), 0, on.stream>>>(
      on.x, on.y, on.rows, on.columns);
}

// Right only for a block of whole warps.
__global__ void SumRowsByWarps(const float* x, float* y, int columns) {
  __shared__ float warp_sums[kBlock / kWarp];
  float sum = 0;
  for (int i = threadIdx.x; i < columns; i += blockDim.x) {
    sum += x[blockIdx.x * columns + i];
  }
  for (int step = kWarp / 2; step > 0; step /= 2) {
    sum += __shfl_down_sync(kAllLanes, sum, step);
  }
  if (threadIdx.x % kWarp == 0) warp_sums[threadIdx.x / kWarp] = sum;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (unsigned warp = 1; warp < blockDim.x / kWarp; ++warp) {
    sum += warp_sums[warp];
  }
  y[blockIdx.x] = sum;
}

template <bool kBug>
void PartialWarp(const Launch<float>& on) {
  int threads = std::min(on.columns, kBlock);
  if (!kBug) threads = CeilDiv(threads, kWarp) * kWarp;
  SumRowsByWarps<<<on.rows, threads, 0, on.stream>>>(on.x, on.y, on.columns);
}

__global__ void AbsRows(const float* x, float* y, int rows, int columns) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  if (column >= columns) return;
  for (int row = blockIdx.y; row < rows; row += gridDim.y) {
    y[row * columns + column] = fabsf(x[row * columns + column]);
  }
}

template <bool kBug>
void GridYLimit(const Launch<float>& on) {
  const dim3 grid(CeilDiv(on.columns, kWarp),
                  kBug ? on.rows : std::min(on.rows, 65535));
  AbsRows<<<grid, kWarp, 0, on.stream>>>(on.x, on.y, on.rows, on.columns);
}

__global__ void NegateFours(const float* x, float* y, int size, bool vectors) {
  const int first = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
  if (vectors && first + 4 <= size) {
    const float4 four = *reinterpret_cast<const float4*>(x + first);
    y[first] = -four.x;
    y[first + 1] = -four.y;
    y[first + 2] = -four.z;
    y[first + 3] = -four.w;
  } else {
    for (int i = first; i < min(first + 4, size); ++i) y[i] = -x[i];
  }
}

template <bool kBug>
void MisalignedVectorLoad(const Launch<float>& on) {
  const bool aligned = reinterpret_cast<uintptr_t>(on.x) % sizeof(float4) == 0;
  NegateFours<<<CeilDiv(on.size, 4 * kBlock), kBlock, 0, on.stream>>>(
      on.x, on.y, on.size, kBug || aligned);
}

template <bool kBug>
__global__ void Square(const float* x, float* y, int size) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float value = i < size ? x[i] : 0;
  if (kBug || i < size) y[i] = value * value;
}

template <bool kBug>
void StorePastEnd(const Launch<float>& on) {
  Square<kBug>
      <<<CeilDiv(on.size, kBlock), kBlock, 0, on.stream>>>(on.x, on.y, on.size);
}

// Stands for a program's earlier kernels. In a fresh context shared memory may
// hold zeros, and a finding would then not replay.
__global__ void LeaveSharedMemoryDirty() {
  __shared__ float slots[kBlock];
  volatile float* slot = &slots[threadIdx.x];
  *slot = 1000;
}

template <bool kBug>
__global__ void SumRowsByTree(const float* x, float* y, int columns) {
  __shared__ float slots[kBlock];
  const int thread = threadIdx.x;
  float sum = 0;
  for (int i = thread; i < columns; i += kBlock) {
    sum += x[blockIdx.x * columns + i];
  }
  if (!kBug || thread < columns) slots[thread] = sum;
  for (int step = kBlock / 2; step > 0; step /= 2) {
    __syncthreads();
    if (thread < step) slots[thread] += slots[thread + step];
  }
  if (thread == 0) y[blockIdx.x] = slots[0];
}

template <bool kBug>
void UninitialisedShared(const Launch<float>& on) {
  constexpr int kBlocksToFillAnyCard = 4096;
  LeaveSharedMemoryDirty<<<kBlocksToFillAnyCard, kBlock, 0, on.stream>>>();
  SumRowsByTree<kBug>
      <<<on.rows, kBlock, 0, on.stream>>>(on.x, on.y, on.columns);
}

template <bool kBug>
__global__ void Sine(const float* x, float* y, int size) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size) y[i] = kBug ? __sinf(x[i]) : sinf(x[i]);
}

template <bool kBug>
void FastSine(const Launch<float>& on) {
  Sine<kBug>
      <<<CeilDiv(on.size, kBlock), kBlock, 0, on.stream>>>(on.x, on.y, on.size);
}

template <typename Accumulator>
__global__ void SumRowsOfHalves(const __half* x, __half* y, int rows,
                                int columns) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  Accumulator sum = 0.0f;
  for (int i = 0; i < columns; ++i) {
    sum += static_cast<Accumulator>(x[row * columns + i]);
  }
  y[row] = sum;
}

template <bool kBug>
void HalfAccumulator(const Launch<__half>& on) {
  SumRowsOfHalves<std::conditional_t<kBug, __half, float>>
      <<<CeilDiv(on.rows, kBlock), kBlock, 0, on.stream>>>(on.x, on.y, on.rows,
                                                           on.columns);
}

template <typename T>
using Body = void (*)(const Launch<T>&);

template <typename T>
void AddPair(tc::KernelList& kernels, const std::string& name, Body<T> bug,
             Body<T> fixed, const char* op, const std::string& keys) {
  const std::string contract =
      R"({"device": "cuda", "empty": false, )" + keys + "}";
  const auto add = [&](const char* prefix, Body<T> body) {
    kernels.Add(prefix + name, op, contract, [body](const tc::Call& call) {
      body(Launch<T>(call));
      if (const cudaError_t error = cudaGetLastError(); error != cudaSuccess) {
        throw std::runtime_error(cudaGetErrorString(error));
      }
    });
  };
  add("bug.", bug);
  add("fixed.", fixed);
}

}  // namespace

TENSORCHECK_PLUGIN(kernels) {
  AddPair<float>(kernels, "missing_barrier", MissingBarrier<true>,
                 MissingBarrier<false>, "transpose",
                 R"("dtypes": ["f32"], "rank": [2, 2],
                "attrs": {"perm": [[1, 0]]})");
  AddPair<float>(
      kernels, "partial_warp", PartialWarp<true>, PartialWarp<false>, "sum",
      R"("dtypes": ["f32"], "rank": [1, 2], "attrs": {"axes": [[-1]]},
                "dims": {"-1": {"min": 32}})");
  AddPair<float>(kernels, "grid_y_limit", GridYLimit<true>, GridYLimit<false>,
                 "abs", R"("dtypes": ["f32"])");
  AddPair<float>(kernels, "misaligned_vector_load", MisalignedVectorLoad<true>,
                 MisalignedVectorLoad<false>, "negative",
                 R"("dtypes": ["f32"], "layouts": ["unaligned"])");
  AddPair<float>(kernels, "store_past_end", StorePastEnd<true>,
                 StorePastEnd<false>, "square", R"("dtypes": ["f32"])");
  AddPair<float>(
      kernels, "uninitialised_shared", UninitialisedShared<true>,
      UninitialisedShared<false>, "sum",
      R"("dtypes": ["f32"], "rank": [1, 2], "attrs": {"axes": [[-1]]})");
  AddPair<float>(kernels, "fast_sine", FastSine<true>, FastSine<false>, "sin",
                 R"("dtypes": ["f32"])");
  AddPair<__half>(
      kernels, "half_accumulator", HalfAccumulator<true>,
      HalfAccumulator<false>, "sum",
      R"("dtypes": ["f16"], "rank": [1, 2], "attrs": {"axes": [[-1]]},
                "dims": {"-1": {"max": 4096}})");
}
