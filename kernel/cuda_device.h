// CUDA, as a device. It loads the driver as it is opened, so the engine needs
// no toolkit.
#ifndef KERNEL_CUDA_DEVICE_H_
#define KERNEL_CUDA_DEVICE_H_

#include <tensorcheck/device.h>

namespace tc {

// It makes the primary context current, which the CUDA runtime adopts. Its
// stream is not the default one, and does not wait for that.
extern const tc_device kCudaDevice;

}  // namespace tc

#endif  // KERNEL_CUDA_DEVICE_H_
