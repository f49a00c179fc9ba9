// Element types, and the arithmetic that several families of ops share.
#ifndef TENSORCHECK_BACKENDS_CUDA_SCALARS_CUH_
#define TENSORCHECK_BACKENDS_CUDA_SCALARS_CUH_

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <dlpack/dlpack.h>
#include <math.h>

#include <cstdint>
#include <stdexcept>
#include <type_traits>

#include "backends/cuda/runtime.h"

#define TC_HOST_DEVICE __host__ __device__

// For long functions and loops, whose copies would only swell the code.
#ifdef __CUDA_ARCH__
#define TC_NO_INLINE __noinline__
#define TC_NO_UNROLL _Pragma("unroll 1")
#else
#define TC_NO_INLINE __attribute__((noinline))
#define TC_NO_UNROLL
#endif

namespace tc::cuda {

// What a T is computed in.
template <typename T>
using Wide = std::conditional_t<
    std::is_same_v<T, __half> || std::is_same_v<T, __nv_bfloat16>, float, T>;

template <typename T>
TC_HOST_DEVICE Wide<T> Widen(T x) {
  return static_cast<Wide<T>>(x);
}

// Unlike fmax and fmin, these pass a NaN on.
template <typename T>
TC_HOST_DEVICE T Max(T a, T b) {
  return a > b || a != a ? a : b;
}
template <typename T>
TC_HOST_DEVICE T Min(T a, T b) {
  return a < b || a != a ? a : b;
}

TC_HOST_DEVICE constexpr int64_t CeilDiv(int64_t a, int64_t b) {
  return (a + b - 1) / b;
}

// Calls visit with a value of the type that dtype names.
template <typename Visitor>
void VisitFloat(DLDataType dtype, Visitor visit) {
  if (dtype.code == kDLBfloat) return visit(__nv_bfloat16());
  if (dtype.code == kDLFloat && dtype.bits == 16) return visit(__half());
  if (dtype.code == kDLFloat && dtype.bits == 32) return visit(float{});
  if (dtype.code == kDLFloat && dtype.bits == 64) return visit(double{});
  throw std::invalid_argument("the dtype is outside the contract");
}

// For ops that only move data, and so need one kernel for each size.
template <typename Visitor>
void VisitBits(DLDataType dtype, Visitor visit) {
  if (dtype.bits == 16) return visit(uint16_t{});
  if (dtype.bits == 32) return visit(uint32_t{});
  if (dtype.bits == 64) return visit(uint64_t{});
  throw std::invalid_argument("the dtype is outside the contract");
}

}  // namespace tc::cuda

#endif  // TENSORCHECK_BACKENDS_CUDA_SCALARS_CUH_
