// The memory that a large case takes, on the host and on a device. Workers
// whose cases each need much of it take turns.
#ifndef PROPS_CASE_MEMORY_H_
#define PROPS_CASE_MEMORY_H_

#include <optional>

#include "base/memory.h"
#include "kernel/caller.h"

namespace tc {

// The host's memory that a check takes, but for the case itself and what the
// kernel allocates.
double BytesToCheck(const CallMemory& memory);

class CaseMemory {
 public:
  // device is null for the CPU.
  explicit CaseMemory(Device* device) : device_(device) {}

  // Waits for a turn if it needs one. Throws LacksMemory if there is too
  // little even then.
  void Claim(const CallMemory& memory, double kernels_bytes, bool needs_turn);
  // Once the case's buffers are given back.
  void Release();

  // Whether the kernel has kept much of the device, as a framework's cache
  // does. The claim then lasts until this process ends, which should be soon.
  bool is_overheld() const { return claim_.has_value(); }

 private:
  Device* device_;
  std::optional<MemoryClaim> claim_;
  double free_before_ = 0;  // Of the device.
};

}  // namespace tc

#endif  // PROPS_CASE_MEMORY_H_
