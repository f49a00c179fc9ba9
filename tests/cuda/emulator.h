// As much of CUDA as backends/cuda uses, in plain C++. It checks the kernels'
// indexing, barriers and formulas, but not a GPU's math library or its timing.
//
// Blocks run in turn, and a block's threads are fibers. Each warp runs as far
// ahead of the next as barriers let it, and each lane likewise, so a missing
// barrier gives wrong results. Shared memory starts with what was left in it.
#ifndef TENSORCHECK_TESTS_CUDA_EMULATOR_H_
#define TENSORCHECK_TESTS_CUDA_EMULATOR_H_

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <driver_types.h>
#include <math.h>
#include <setjmp.h>
#include <ucontext.h>
#include <vector_types.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <deque>
#include <functional>
#include <memory>
#include <stdexcept>
#include <type_traits>
#include <utility>

// NOLINTBEGIN(bugprone-reserved-identifier): these names are CUDA's.
#undef __host__
#undef __device__
#undef __global__
#undef __shared__
#define __host__
#define __device__
#define __global__
#define __shared__ static

inline uint3 threadIdx;
inline uint3 blockIdx;
inline dim3 blockDim;
inline dim3 gridDim;

namespace emulator {

inline constexpr unsigned kLanes = 32;
inline constexpr size_t kStackBytes = 64 << 10;

enum class State { kReady, kAtWarpBarrier, kAtBlockBarrier, kDone };

struct Fiber {
  State state = State::kDone;
  unsigned mask = 0;    // The lanes that it waits for.
  unsigned source = 0;  // The lane whose value it wants.
  uint64_t sent = 0;
  uint64_t received = 0;
  jmp_buf resume;
  std::unique_ptr<char[]> stack;
};

inline std::deque<Fiber> fibers;
inline Fiber* running;
inline jmp_buf scheduler;
inline std::function<void()> kernel;
inline cudaError_t last_error = cudaSuccess;
inline const char* misuse;

// swapcontext would make a system call at each switch.
[[gnu::noinline]] inline void Switch(jmp_buf from, jmp_buf to) {
  if (_setjmp(from) == 0) _longjmp(to, 1);
}

inline void Wait(State state) {
  running->state = state;
  Switch(running->resume, scheduler);
}

inline void RunKernels() {
  while (true) {
    kernel();
    Wait(State::kDone);
  }
}

[[gnu::noinline]] inline void Start() {
  running->stack = std::make_unique_for_overwrite<char[]>(kStackBytes);
  ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = running->stack.get();
  context.uc_stack.ss_size = kStackBytes;
  context.uc_link = nullptr;
  makecontext(&context, RunKernels, 0);
  if (_setjmp(scheduler) == 0) setcontext(&context);
}

inline void Resume(unsigned thread) {
  threadIdx = {thread % blockDim.x, thread / blockDim.x % blockDim.y,
               thread / blockDim.x / blockDim.y};
  running = &fibers[thread];
  running->stack ? Switch(scheduler, running->resume) : Start();
}

// For what CUDA leaves undefined. The fibers are stuck midway, so they go.
[[noreturn]] inline void Abandon(const char* reason) {
  fibers.clear();
  throw std::logic_error(reason);
}

// The same from a kernel, since no exception may leave a fiber.
inline void Misuse(const char* reason) {
  misuse = reason;
  Wait(State::kDone);
}

// Lets the lanes in mask go on, if all have come with that mask or have ended.
inline bool Exchange(unsigned first, unsigned lanes, unsigned mask) {
  unsigned present = 0;
  for (unsigned i = 0; i < lanes; ++i) {
    const Fiber& lane = fibers[first + i];
    if (!(mask >> i & 1) || lane.state == State::kDone) continue;
    if (lane.state != State::kAtWarpBarrier || lane.mask != mask) return false;
    present |= 1u << i;
  }
  for (unsigned i = 0; i < lanes; ++i) {
    if (!(present >> i & 1)) continue;
    Fiber& lane = fibers[first + i];
    // An absent lane's value is undefined. All ones is NaN in every float.
    lane.received = present >> lane.source & 1
                        ? fibers[first + lane.source].sent
                        : ~uint64_t{0};
    lane.state = State::kReady;
  }
  return true;
}

// Runs a warp until each lane has ended or waits for the block.
inline void RunWarp(unsigned first, unsigned lanes) {
  for (bool waiting = true; waiting;) {
    for (unsigned i = first; i < first + lanes; ++i) {
      if (fibers[i].state == State::kReady) Resume(i);
      if (misuse != nullptr) Abandon(std::exchange(misuse, nullptr));
    }
    waiting = false;
    bool freed = false;
    for (unsigned i = 0; i < lanes; ++i) {
      const Fiber& lane = fibers[first + i];
      if (lane.state != State::kAtWarpBarrier) continue;
      if (!(lane.mask >> i & 1)) Abandon("a lane is not in its own mask");
      waiting = true;
      freed |= Exchange(first, lanes, lane.mask);
    }
    if (waiting && !freed) Abandon("a lane in a mask never came");
  }
}

inline void RunBlock(unsigned threads) {
  while (true) {
    for (unsigned i = 0; i < threads; ++i) fibers[i].state = State::kReady;
    for (unsigned first = 0; first < threads; first += kLanes) {
      RunWarp(first, std::min(kLanes, threads - first));
    }
    unsigned done = 0;
    for (unsigned i = 0; i < threads; ++i) {
      done += fibers[i].state == State::kDone;
    }
    if (done == threads) return;
    if (done > 0) Abandon("only some threads came to __syncthreads");
  }
}

inline bool Fits(dim3 size, dim3 most) {
  return size.x > 0 && size.y > 0 && size.z > 0 && size.x <= most.x &&
         size.y <= most.y && size.z <= most.z;
}

// Stands for <<<grid, block>>>, and refuses the sizes that CUDA does.
inline void Launch(dim3 grid, dim3 block, std::function<void()> body) {
  const unsigned threads = block.x * block.y * block.z;
  if (!Fits(grid, {0x7fffffff, 65535, 65535}) ||
      !Fits(block, {1024, 1024, 64}) || threads > 1024) {
    last_error = cudaErrorInvalidConfiguration;
    return;
  }
  if (fibers.size() < threads) fibers.resize(threads);
  kernel = std::move(body);
  gridDim = grid;
  blockDim = block;
  for (blockIdx.z = 0; blockIdx.z < grid.z; ++blockIdx.z) {
    for (blockIdx.y = 0; blockIdx.y < grid.y; ++blockIdx.y) {
      for (blockIdx.x = 0; blockIdx.x < grid.x; ++blockIdx.x) RunBlock(threads);
    }
  }
}

inline unsigned Lane() {
  return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) %
         kLanes;
}

template <typename T>
T Shuffle(unsigned mask, T value, unsigned source) {
  static_assert(sizeof(T) <= sizeof(uint64_t));
  running->mask = mask;
  running->source = source;
  std::memcpy(&running->sent, &value, sizeof(T));
  Wait(State::kAtWarpBarrier);
  std::memcpy(&value, &running->received, sizeof(T));
  return value;
}

inline float Flush(float x) {
  return fpclassify(x) == FP_SUBNORMAL ? copysign(0.0f, x) : x;
}

}  // namespace emulator

inline void __syncthreads() {
  emulator::Wait(emulator::State::kAtBlockBarrier);
}
inline void __syncwarp(unsigned mask = 0xffffffff) {
  emulator::Shuffle(mask, 0, emulator::Lane());
}

template <typename T>
T __shfl_sync(unsigned mask, T value, unsigned source, unsigned width = 32) {
  const unsigned first = emulator::Lane() / width * width;
  return emulator::Shuffle(mask, value, first + source % width);
}
template <typename T>
T __shfl_up_sync(unsigned mask, T value, unsigned gap, unsigned width = 32) {
  const unsigned lane = emulator::Lane();
  return emulator::Shuffle(mask, value, lane % width < gap ? lane : lane - gap);
}

// Fibers switch only at barriers, so any update is atomic.
template <typename T>
T atomicAdd(T* address, T value) {
  using emulator::Flush;
  const T old = *address;
  if constexpr (std::is_same_v<T, float>) {
    *address = Flush(Flush(old) + Flush(value));  // As in global memory.
  } else {
    *address = old + value;
  }
  return old;
}

inline float rsqrt(float x) { return 1 / sqrt(x); }
inline double rsqrt(double x) { return 1 / sqrt(x); }

inline cudaError_t cudaGetLastError() {
  return std::exchange(emulator::last_error, cudaSuccess);
}
inline const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaSuccess ? "no error" : "invalid configuration argument";
}
inline cudaError_t cudaGetDevice(int* device) {
  *device = 0;
  return cudaSuccess;
}
template <typename Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, Kernel*) {
  attributes->ptxVersion = 90;
  return cudaSuccess;
}
// With one processor, grids are small enough for small cases to stride.
inline cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute,
                                          int /*device*/) {
  if (attribute != cudaDevAttrMultiProcessorCount) {
    throw std::logic_error("that attribute is not emulated");
  }
  *value = 1;
  return cudaSuccess;
}
// NOLINTEND(bugprone-reserved-identifier)

#endif  // TENSORCHECK_TESTS_CUDA_EMULATOR_H_
