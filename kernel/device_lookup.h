// Finds the device that a contract names, and checks its table.
#ifndef KERNEL_DEVICE_LOOKUP_H_
#define KERNEL_DEVICE_LOOKUP_H_

#include <memory>

#include "kernel/device.h"
#include "kernel/kernel.h"

namespace tc {

// The kernel's plug-in is asked first, then this program, and CUDA comes last.
// Null for the CPU.
std::unique_ptr<Device> OpenDevice(const Kernel& kernel,
                                   const std::string& name,
                                   const DeviceOptions& options);

// Throws unless bytes come back as they were put there. A mistake in a table
// would otherwise be taken for a fault of every kernel.
void CheckCopies(Device& device, const std::string& name);

}  // namespace tc

#endif  // KERNEL_DEVICE_LOOKUP_H_
