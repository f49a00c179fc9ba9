// A GPU's memory, through the CUDA driver. The driver is loaded as this is
// made, so the engine needs no toolkit, and only a worker ever starts CUDA.
#ifndef KERNEL_DEVICE_H_
#define KERNEL_DEVICE_H_

#include <cstddef>
#include <memory>
#include <string>
#include <tuple>

namespace tc {

struct DeviceOptions {
  auto fields() { return std::tie(number, unguarded); }

  int number = 0;
  // Each tensor is an allocation of just its size, which a sanitizer watches.
  bool unguarded = false;
};

// An error in work that a kernel launched. It poisons the context for good.
struct DeviceFault {
  std::string message;
};

// Its addresses mean nothing on the host. All but Wait throw Error on failure.
class Device {
 public:
  // Makes the device's primary context current, which the CUDA runtime adopts.
  explicit Device(const DeviceOptions& options);
  ~Device();

  const DeviceOptions& options() const { return options_; }
  // It is not the default stream, and does not wait for that.
  void* stream() const { return stream_; }

  std::byte* Allocate(size_t bytes);
  void Free(std::byte* memory) noexcept;
  void Fill(std::byte* memory, std::byte value, size_t bytes);
  void Upload(std::byte* to, const std::byte* from, size_t bytes);
  void Download(std::byte* to, const std::byte* from, size_t bytes);

  // Until all streams are idle. Throws DeviceFault.
  void Wait();

 private:
  struct Driver;

  void Check(int status, const char* doing) const;
  std::string Describe(int status) const;

  DeviceOptions options_;
  std::unique_ptr<const Driver> driver_;
  void* context_ = nullptr;
  void* stream_ = nullptr;
};

}  // namespace tc

#endif  // KERNEL_DEVICE_H_
