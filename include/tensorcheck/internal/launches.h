// Not for direct use: this may change in any release.
#ifndef TENSORCHECK_INTERNAL_LAUNCHES_H_
#define TENSORCHECK_INTERNAL_LAUNCHES_H_

#include <tensorcheck/call.h>

#include <stdexcept>
#include <string>

namespace tc::internal {

// Only the runtime that made a launch knows that it failed, and that is the
// caller's. So in a .cu file this asks it. Each file has a copy of its own.
[[maybe_unused]] static void CheckLaunches([[maybe_unused]] const Call& call) {
#ifdef __CUDACC__
  if (call.stream() == nullptr) return;
  if (const cudaError_t error = cudaGetLastError(); error != cudaSuccess) {
    throw std::runtime_error(std::string("a launch failed: ") +
                             cudaGetErrorString(error));
  }
#endif
}

}  // namespace tc::internal

#endif  // TENSORCHECK_INTERNAL_LAUNCHES_H_
