// The kernel behind every elementwise op.
#ifndef TENSORCHECK_BACKENDS_CUDA_MAP_CUH_
#define TENSORCHECK_BACKENDS_CUDA_MAP_CUH_

#include <cstddef>
#include <cstdint>
#include <utility>

#include "backends/cuda/indexer.cuh"
#include "backends/cuda/launch.cuh"

namespace tc::cuda {

inline constexpr int kPack = 4;

// The alignment lets the compiler load and store it with vector instructions,
// the widest of which move 16 bytes.
template <typename T>
struct alignas(sizeof(T) < 4 ? kPack * sizeof(T) : 16) Pack {
  T of[kPack];
};

template <typename T>
bool IsPackAligned(const T* data) {
  return reinterpret_cast<uintptr_t>(data) % alignof(Pack<T>) == 0;
}

template <typename Y, typename Fn, typename... X>
TC_HOST_DEVICE Pack<Y> MapPack(Fn fn, Pack<X>... x) {
  Pack<Y> y;
  for (int i = 0; i < kPack; ++i) y.of[i] = fn(x.of[i]...);
  return y;
}

template <typename Fn, int N, size_t... kInput, typename Y, typename... X>
TC_HOST_DEVICE void MapElement(Fn fn, const Offsets<N>& at,
                               std::index_sequence<kInput...>, Y* y,
                               const X*... x) {
  y[at.of[0]] = fn(x[at.of[kInput + 1]]...);
}

// Maps the first `packs` packs as vectors, and the rest one by one. No pointer
// is __restrict__, as the output may be the first input.
template <typename Fn, typename Y, typename... X>
__global__ void MapKernel(Fn fn, Indexer<1 + sizeof...(X)> indexer,
                          int64_t packs, Y* y, const X*... x) {
  TC_NO_UNROLL
  for (int64_t i = GridThread(); i < packs; i += GridThreads()) {
    reinterpret_cast<Pack<Y>*>(y)[i] =
        MapPack<Y>(fn, reinterpret_cast<const Pack<X>*>(x)[i]...);
  }
  TC_NO_UNROLL
  for (int64_t i = packs * kPack + GridThread(); i < indexer.size;
       i += GridThreads()) {
    MapElement(fn, indexer.At(i), std::index_sequence_for<X...>(), y, x...);
  }
}

// The indexer's tensors are y, then each x.
template <typename Fn, typename Y, typename... X>
void LaunchMap(const Call& call, Fn fn,
               const Indexer<1 + sizeof...(X)>& indexer, Y* y, const X*... x) {
  const bool packed =
      indexer.IsDense() && IsPackAligned(y) && (IsPackAligned(x) && ...);
  const int64_t blocks = CeilDiv(indexer.size, kBlock * (packed ? kPack : 1));
  Launch(call, MapKernel<Fn, Y, X...>, blocks, fn, indexer,
         packed ? indexer.size / kPack : 0, y, x...);
}

// The stride of x along an axis of y, to whose shape it broadcasts.
inline int64_t BroadcastStride(const DLTensor& x, const DLTensor& y, int axis) {
  const int own = axis - (y.ndim - x.ndim);
  return own < 0 || x.shape[own] == 1 ? 0 : x.strides[own];
}

template <typename Y, typename... X, typename Fn, size_t... kInput>
void MapInputs(const Call& call, Fn fn, std::index_sequence<kInput...>) {
  const DLTensor& y = Out(call);
  Indexer<1 + sizeof...(X)> indexer;
  for (int axis = 0; axis < y.ndim; ++axis) {
    indexer.Append(
        y.shape[axis],
        {y.strides[axis], BroadcastStride(In(call, kInput), y, axis)...});
  }
  LaunchMap(call, fn, indexer, call.Output<Y>(0).data(),
            call.Input<X>(kInput).data()...);
}

// Sets the call's output, of Y, to fn of its inputs, of X.
template <typename Y, typename... X, typename Fn>
void Map(const Call& call, Fn fn) {
  MapInputs<Y, X...>(call, fn, std::index_sequence_for<X...>());
}

}  // namespace tc::cuda

#endif  // TENSORCHECK_BACKENDS_CUDA_MAP_CUH_
