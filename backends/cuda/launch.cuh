// Every kernel has a grid of one dimension, no larger than fills the device,
// and strides over its work with 64-bit indices.
#ifndef TENSORCHECK_BACKENDS_CUDA_LAUNCH_CUH_
#define TENSORCHECK_BACKENDS_CUDA_LAUNCH_CUH_

#include <tensorcheck/call.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "backends/cuda/runtime.h"
#include "backends/cuda/scalars.cuh"

namespace tc::cuda {

inline constexpr int kWarp = 32;
inline constexpr int kBlock = 256;
inline constexpr int kWarps = kBlock / kWarp;
inline constexpr unsigned kAllLanes = 0xffffffff;

__device__ inline int64_t GridThread() {
  return int64_t{blockIdx.x} * kBlock + threadIdx.x;
}
__device__ inline int64_t GridThreads() { return int64_t{gridDim.x} * kBlock; }

inline const DLTensor& In(const Call& call, int i) {
  return call.raw().inputs[i];
}
inline const DLTensor& Out(const Call& call) { return call.raw().outputs[0]; }

// How many blocks fill the device. A failure stays for cudaGetLastError.
inline int64_t FullGrid() {
  constexpr int kBlocksPerProcessor = 2048 / kBlock;
  int device = 0;
  int processors = 1;
  cudaGetDevice(&device);
  cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device);
  return int64_t{processors} * kBlocksPerProcessor;
}

// Launches a kernel that has work for this many blocks, which may be none.
template <typename... Params, typename... Args>
void Launch(const Call& call, void (*kernel)(Params...), int64_t blocks,
            const Args&... args) {
  if (blocks == 0) return;
  const auto grid = static_cast<unsigned>(std::min(blocks, FullGrid()));
  [[maybe_unused]] const auto stream =
      static_cast<cudaStream_t>(call.raw().stream);
#ifdef TENSORCHECK_CUDA_EMULATED
  emulator::Launch(grid, kBlock, [&] { kernel(args...); });
#else
  // clang-format off
  kernel<<<grid, kBlock, 0, stream>>>(args...);
  // clang-format on
#endif
}

// Null if the caller has no room, or is too old to offer any.
template <typename T>
T* Workspace(const Call& call, int64_t count) {
  const tc_call& raw = call.raw();
  if (raw.struct_size < offsetof(tc_call, host) || raw.workspace == nullptr) {
    return nullptr;
  }
  return static_cast<T*>(raw.workspace(&raw, count * sizeof(T)));
}

}  // namespace tc::cuda

#endif  // TENSORCHECK_BACKENDS_CUDA_LAUNCH_CUH_
