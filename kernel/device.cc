#include "kernel/device.h"

#include <absl/strings/str_format.h>
#include <dlfcn.h>

#include "base/errors.h"

namespace tc {

// The driver's C ABI is stable. Each function returns a CUresult, and a
// CUdeviceptr is passed as a pointer is.
struct Device::Driver {
  static void* Load() {
    void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) Fail("there is no CUDA driver: ", dlerror());
    return library;
  }

  template <typename... Arguments>
  struct Function {
    Function(void* library, const char* name)
        : call(reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name))) {
      if (call == nullptr) Fail("the CUDA driver lacks ", name);
    }
    int operator()(Arguments... arguments) const { return call(arguments...); }

    int (*call)(Arguments...);
  };

  void* library = Load();
  Function<unsigned> init{library, "cuInit"};
  Function<int, const char**> error_name{library, "cuGetErrorName"};
  Function<int, const char**> error_text{library, "cuGetErrorString"};
  Function<int*> device_count{library, "cuDeviceGetCount"};
  Function<int*, int> get_device{library, "cuDeviceGet"};
  Function<void**, int> retain_context{library, "cuDevicePrimaryCtxRetain"};
  Function<void*> set_context{library, "cuCtxSetCurrent"};
  Function<> synchronize{library, "cuCtxSynchronize"};
  Function<void**, unsigned> create_stream{library, "cuStreamCreate"};
  Function<std::byte**, size_t> allocate{library, "cuMemAlloc_v2"};
  Function<std::byte*> free{library, "cuMemFree_v2"};
  Function<std::byte*, unsigned char, size_t> fill{library, "cuMemsetD8_v2"};
  Function<std::byte*, const std::byte*, size_t> upload{library,
                                                        "cuMemcpyHtoD_v2"};
  Function<std::byte*, const std::byte*, size_t> download{library,
                                                          "cuMemcpyDtoH_v2"};
};

Device::Device(const DeviceOptions& options)
    : options_(options), driver_(std::make_unique<const Driver>()) {
  Check(driver_->init(0), "start the CUDA driver");
  int count = 0;
  Check(driver_->device_count(&count), "count the CUDA devices");
  if (options.number >= count) {
    Fail("there is no CUDA device ", options.number, "; the driver shows ",
         count);
  }
  int device = 0;
  Check(driver_->get_device(&device, options.number), "open the CUDA device");
  Check(driver_->retain_context(&context_, device), "make a CUDA context");
  Check(driver_->set_context(context_), "enter the CUDA context");
  constexpr unsigned kNonBlocking = 1;
  Check(driver_->create_stream(&stream_, kNonBlocking), "make a CUDA stream");
}

// The context goes with the process.
Device::~Device() = default;

std::byte* Device::Allocate(size_t bytes) {
  // A kernel may ask for a workspace from a thread of its own.
  Check(driver_->set_context(context_), "enter the CUDA context");
  std::byte* memory = nullptr;
  constexpr int kOutOfMemory = 2;
  const int status = driver_->allocate(&memory, bytes);
  if (status == kOutOfMemory) {
    throw LacksMemory(absl::StrFormat(
        "cannot allocate device memory, %.1f GB for one tensor: %s",
        static_cast<double>(bytes) / 1e9, Describe(status)));
  }
  Check(status, "allocate device memory");
  return memory;
}

void Device::Free(std::byte* memory) noexcept {
  if (memory != nullptr) driver_->free(memory);
}

void Device::Fill(std::byte* memory, std::byte value, size_t bytes) {
  Check(driver_->set_context(context_), "enter the CUDA context");
  Check(driver_->fill(memory, static_cast<unsigned char>(value), bytes),
        "fill device memory");
}

void Device::Upload(std::byte* to, const std::byte* from, size_t bytes) {
  if (bytes > 0) Check(driver_->upload(to, from, bytes), "copy to the device");
}

void Device::Download(std::byte* to, const std::byte* from, size_t bytes) {
  if (bytes > 0)
    Check(driver_->download(to, from, bytes), "copy from the device");
}

void Device::Wait() {
  // A kernel may have made another context current.
  int status = driver_->set_context(context_);
  if (status == 0) status = driver_->synchronize();
  if (status != 0) throw DeviceFault{Describe(status)};
}

void Device::Check(int status, const char* doing) const {
  if (status != 0) Fail("cannot ", doing, ": ", Describe(status));
}

std::string Device::Describe(int status) const {
  const char* name = nullptr;
  const char* text = nullptr;
  if (driver_->error_name(status, &name) != 0 ||
      driver_->error_text(status, &text) != 0) {
    return absl::StrCat("CUDA error ", status);
  }
  return absl::StrCat(text, " (", name, ")");
}

}  // namespace tc
