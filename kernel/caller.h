// Calls a kernel once, in guarded memory.
#ifndef KERNEL_CALLER_H_
#define KERNEL_CALLER_H_

#include <cfenv>
#include <cstddef>
#include <deque>
#include <exception>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "kernel/guarded.h"
#include "kernel/kernel.h"
#include "kernel/verdict.h"
#include "ops/space/space.h"

namespace tc {

// The bytes that surround the inputs, and that the outputs start as.
struct Poison {
  std::byte inputs;
  std::byte outputs;
};

// An adapter throws this to say in its own words how a call failed.
struct CallFailure {
  Property property;
  std::string message;
};

// And this if the trouble is its own, which is an error and no finding.
struct AdapterFailure {
  std::string message;
};

struct CallResult {
  // Set if the kernel declined the case, or broke a rule of the call.
  std::optional<Verdict> verdict = {};
  std::vector<Tensor> outputs = {};  // Empty unless it returned TC_OK.
};

// In bytes.
struct CallMemory {
  double buffers = 0;
  double outputs = 0;  // Of a CallResult.
  double shared = 0;   // These only seem to take memory.
};

CallMemory MemoryToCall(const CaseSpace& space, const Case& c);

class Caller {
 public:
  // open may change the floating-point modes, as a library built with
  // -ffast-math does. The kernel keeps its modes, and the caller its own. On a
  // device, the function that it gives must return only once that is idle.
  Caller(const CaseSpace& space, const std::function<KernelFunction()>& open,
         Device* device);

  // On a device the tensors are always between bands.
  CallResult Call(const Case& c, Poison poison, Placement placement);

  // Before and after the calls of such a case. It gives back their memory.
  void ExpectLargeCase(bool is_large);

  // The first touch of a trap since this was last asked, as a failure.
  std::optional<Verdict> TakeStrayAccess() {
    return std::exchange(stray_access_, std::nullopt);
  }

 private:
  static int GiveWorkspace(const tc_call* call, size_t bytes,
                           tc_buffer* place) noexcept;
  static void* GiveWorkspaceAddress(const tc_call* call, size_t bytes) noexcept;

  std::optional<Verdict> Invoke(const tc_call& call);
  // Throws if the verdict of a call is the machine's doing.
  void RequireWorkingDevice(const Verdict& verdict) const;
  std::optional<Verdict> CheckMemory(const Case& c,
                                     std::vector<Tensor>& outputs);
  void NoteStrayAccess(const Case& c);

  const CaseSpace& space_;
  Device* device_;
  KernelFunction kernel_;
  std::fenv_t own_modes_;
  std::fenv_t kernel_modes_;
  // The inputs, then the outputs.
  std::deque<GuardedBuffer> buffers_;
  std::deque<GuardedBuffer> workspaces_;
  // Of the call in hand.
  size_t workspaces_given_ = 0;
  bool lacked_workspace_ = false;
  std::exception_ptr workspace_trouble_;  // Of the device.
  bool is_large_ = false;
  Poison poison_ = {};
  Placement placement_ = Placement::kBetweenBands;
  std::optional<Verdict> stray_access_;
};

// "y[0, 1]"
std::string ElementName(const std::string& tensor, const Shape& shape,
                        int64_t i);

}  // namespace tc

#endif  // KERNEL_CALLER_H_
