#include "props/open_kernel.h"

#include "kernel/device_lookup.h"

namespace tc {

OpenKernel::OpenKernel(const Kernel& kernel, const CaseSpace& space,
                       OpeningOptions options)
    : options_(std::move(options)),
      device_(OpenDevice(kernel, space.contract().device, options_.device)),
      checker_(space, [&] { return Watched(kernel.open()); }, device_.get()) {}

KernelFunction OpenKernel::Watched(KernelFunction run) {
  return [this, run = std::move(run)](const tc_call& call) {
    options_.on_crossing(true);
    const auto leave = [](OpenKernel* opened) {
      opened->options_.on_crossing(false);
    };
    const std::unique_ptr<OpenKernel, decltype(leave)> at_exit(this);
    // Work on the device is part of the call, however the call ends.
    const auto wait = [this] {
      if (device_) device_->WaitForKernel();
    };
    tc_status status = TC_OK;
    try {
      status = run(call);
    } catch (...) {
      wait();
      throw;
    }
    wait();
    return status;
  };
}

}  // namespace tc
