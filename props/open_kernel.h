// A kernel, opened in this process with its device and its checker.
#ifndef PROPS_OPEN_KERNEL_H_
#define PROPS_OPEN_KERNEL_H_

#include <functional>
#include <memory>

#include "props/checker.h"

namespace tc {

struct OpeningOptions {
  DeviceOptions device = {};
  // Told as each call of the kernel begins, and as it ends in whatever way.
  std::function<void(bool inside)> on_crossing = [](bool) {};
};

class OpenKernel {
 public:
  OpenKernel(const Kernel& kernel, const CaseSpace& space,
             OpeningOptions options);

  Checker& checker() { return checker_; }
  Device* device() { return device_.get(); }  // Null for the CPU.

 private:
  KernelFunction Watched(KernelFunction run);

  OpeningOptions options_;
  std::unique_ptr<Device> device_;
  Checker checker_;
};

}  // namespace tc

#endif  // PROPS_OPEN_KERNEL_H_
