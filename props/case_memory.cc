#include "props/case_memory.h"

#include <algorithm>

namespace tc {
namespace {

// Of a device's free memory, what a worker may use with no turn. All of them
// together then use no more than half.
constexpr double kShareOfDevice = 0.5 / kMostDeviceWorkers;

}  // namespace

double BytesToCheck(const CallMemory& memory) {
  constexpr double kOfOracle = 2e8;
  return memory.buffers + 2 * memory.outputs + kOfOracle;
}

void CaseMemory::Claim(const CallMemory& memory, double kernels_bytes,
                       bool needs_turn) {
  const bool was_overheld = is_overheld();
  claim_.reset();
  if (device_ == nullptr) {
    claim_.emplace(BytesToCheck(memory) + kernels_bytes);
    return;
  }
  // A framework allocates its own results and temporaries.
  constexpr double kBytesForEachOfTensors = 3;
  needs_turn |= kBytesForEachOfTensors * memory.buffers >
                kShareOfDevice * device_->FreeBytes();
  if (device_->uses_host_memory())
    kernels_bytes = std::max(kernels_bytes, memory.buffers);
  using enum MemoryClaim::Turn;
  claim_.emplace(BytesToCheck(memory) + kernels_bytes,
                 needs_turn ? kAlone : kAmongOthers);
  if (!was_overheld) free_before_ = device_->FreeBytes();
}

void CaseMemory::Release() {
  if (device_ == nullptr ||
      device_->FreeBytes() >= (1 - kShareOfDevice) * free_before_)
    claim_.reset();
}

}  // namespace tc
