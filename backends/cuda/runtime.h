// CUDA's runtime, or the tests' emulation of it on the host.
#ifndef TENSORCHECK_BACKENDS_CUDA_RUNTIME_H_
#define TENSORCHECK_BACKENDS_CUDA_RUNTIME_H_

#ifdef TENSORCHECK_CUDA_EMULATED
#include "tests/cuda/emulator.h"
#else
#include <cuda_runtime.h>
#endif

namespace tc::cuda {

#ifdef TENSORCHECK_CUDA_EMULATED
inline constexpr bool kEmulated = true;
#else
inline constexpr bool kEmulated = false;
#endif

}  // namespace tc::cuda

#endif  // TENSORCHECK_BACKENDS_CUDA_RUNTIME_H_
