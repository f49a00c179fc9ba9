// A device's memory, through the table that describes the device. Only a worker
// opens one, since no driver survives a fork.
#ifndef KERNEL_DEVICE_H_
#define KERNEL_DEVICE_H_

#include <tensorcheck/device.h>
#include <tensorcheck/tensor.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace tc {

// Unless the user asks for more. Each takes hundreds of megabytes of a GPU.
inline constexpr int kMostDeviceWorkers = 8;

struct DeviceOptions {
  auto fields() { return std::tie(number, unguarded); }

  // If the user names one, it must be there.
  std::optional<int> number = {};
  // Each tensor is an allocation of just its size, which a sanitizer watches.
  bool unguarded = false;
};

// Adds what TENSORCHECK_DEVICE and TENSORCHECK_UNGUARDED say.
DeviceOptions WithVariables(DeviceOptions options);

// The machine has no driver for a device, or no such device.
struct NoDevice : Error {
  using Error::Error;
};

// The device or its driver cannot do its part. That says nothing of a kernel.
struct DeviceTrouble : Error {
  using Error::Error;
};

// An error in work that a kernel launched. It ruins the device for this
// process.
struct DeviceFault {
  std::string message;
};

// A driver that allocates lazily had no memory for that work.
struct DeviceFull {
  std::string message;
};

struct DeviceFacts {
  auto fields() {
    return std::tie(free_bytes, machine_errors, uses_host_memory);
  }

  bool IsMachinesFault(std::string_view message) const;

  double free_bytes = 0;  // As it was opened. It is infinite if unknown.
  std::vector<std::string> machine_errors = {};
  bool uses_host_memory = false;
};

std::vector<std::string> MachineErrorsOf(const tc_device& table);

// As C++, NumPy, PyTorch, JAX, CUDA and OpenCL word it.
bool SaysOutOfMemory(std::string_view message);

// Its functions throw LacksMemory if it is full, and else DeviceTrouble.
class Device {
 public:
  // It may throw NoDevice too.
  Device(const tc_device& table, const DeviceOptions& options);
  Device(const Device&) = delete;

  const DeviceOptions& options() const { return options_; }
  const DeviceFacts& facts() const { return facts_; }
  DLDevice id() const {
    return {static_cast<DLDeviceType>(table_.type), context_.number};
  }
  bool has_addresses() const { return table_.handles_are_addresses != 0; }
  size_t alignment() const { return context_.alignment; }
  bool uses_host_memory() const { return context_.uses_host_memory != 0; }
  void* stream() const { return context_.stream; }

  // From now on it counts entries into its table and exits from it, but for the
  // wait for a kernel. So the count is odd inside.
  void CountCrossingsIn(std::atomic<int64_t>* count) { crossings_ = count; }

  double FreeBytes();
  void* Allocate(size_t bytes);
  void Release(void* handle) noexcept;
  void Fill(tc_buffer to, std::byte value, size_t bytes);
  void Upload(tc_buffer to, const std::byte* from, size_t bytes);
  void Download(std::byte* to, tc_buffer from, size_t bytes);

  void WaitForCopies();
  // Throws DeviceFault or DeviceFull instead.
  void WaitForKernel();

 private:
  template <typename Function, typename... Arguments>
  auto Call(Function function, Arguments... arguments);
  void Check(tc_device_status status, std::string_view doing);
  std::string TakeMessage();

  const tc_device& table_;
  DeviceOptions options_;
  std::array<char, 513> message_ = {};
  tc_device_context context_;
  DeviceFacts facts_;
  std::atomic<int64_t>* crossings_ = nullptr;
};

}  // namespace tc

#endif  // KERNEL_DEVICE_H_
