// What a test's kernels use in place of a GPU.
#ifndef TESTS_KERNEL_DEVICE_STAND_IN_H_
#define TESTS_KERNEL_DEVICE_STAND_IN_H_

#include <cstddef>
#include <functional>

namespace stand_in {

// Values of CUresult.
inline constexpr int kIllegalAddress = 700;
inline constexpr int kAssert = 710;

// Thrown by work on the device.
struct Fault {
  int status;
};

// The work runs only once the whole device is waited for.
void Launch(std::function<void()> work);

// Where bytes of device memory really are. Throws Fault outside an allocation.
void* Resolve(const void* address, size_t bytes);

template <typename T>
T& At(T* address) {
  return *static_cast<T*>(Resolve(address, sizeof(T)));
}

int CurrentDevice();
int AllocationCount();

}  // namespace stand_in

#endif  // TESTS_KERNEL_DEVICE_STAND_IN_H_
