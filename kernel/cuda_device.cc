#include "kernel/cuda_device.h"

#include <absl/strings/match.h>
#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <memory>
#include <string>

#include "base/errors.h"
#include "kernel/device.h"

namespace tc {
namespace cuda {
namespace {

// Values of CUresult.
constexpr int kOutOfMemory = 2;
constexpr int kStubLibrary = 34;
constexpr int kNoDevice = 100;

void* LoadDriver() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library != nullptr) return library;
  const std::string cause = dlerror();
  // A container that once had a GPU keeps an empty file in the driver's place.
  const bool is_missing =
      absl::StartsWith(cause, "libcuda.so.1: cannot open") ||
      absl::EndsWith(cause, "file too short");
  if (is_missing && access("/dev/nvidiactl", F_OK) != 0)
    throw NoDevice("there is no CUDA driver: " + cause);
  Fail("cannot load the CUDA driver: ", cause);
}

// The driver's C ABI is stable. Each function returns a CUresult, and a
// CUdeviceptr is passed as a pointer is.
template <typename... Arguments>
struct Function {
  Function(void* library, const char* name)
      : call(reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name))) {
    if (call == nullptr) Fail("the CUDA driver lacks ", name);
  }
  int operator()(Arguments... arguments) const { return call(arguments...); }

  int (*call)(Arguments...);
};

struct Driver {
  std::string Describe(int status) const {
    const char* name = nullptr;
    const char* text = nullptr;
    if (error_name(status, &name) != 0 || error_text(status, &text) != 0)
      return absl::StrCat("CUDA error ", status);
    return absl::StrCat(text, " (", name, ")");
  }

  void Check(int status, const char* doing) const {
    if (status == 0) return;
    // ASan reserves the addresses that the driver wants.
    const bool needs_gap =
        status == kOutOfMemory && dlsym(RTLD_DEFAULT, "__asan_init") != nullptr;
    Fail("cannot ", doing, ": ", Describe(status),
         needs_gap
             ? "; under ASan, CUDA needs ASAN_OPTIONS=protect_shadow_gap=0"
             : "");
  }

  void* library = LoadDriver();
  Function<unsigned> init{library, "cuInit"};
  Function<int, const char**> error_name{library, "cuGetErrorName"};
  Function<int, const char**> error_text{library, "cuGetErrorString"};
  Function<int*> device_count{library, "cuDeviceGetCount"};
  Function<int*, int> get_device{library, "cuDeviceGet"};
  Function<void**, int> retain_context{library, "cuDevicePrimaryCtxRetain"};
  Function<void*> set_context{library, "cuCtxSetCurrent"};
  Function<> synchronize{library, "cuCtxSynchronize"};
  Function<void**, unsigned> create_stream{library, "cuStreamCreate"};
  Function<void**, size_t> allocate{library, "cuMemAlloc_v2"};
  Function<void*> free{library, "cuMemFree_v2"};
  Function<void*, unsigned char, size_t> fill{library, "cuMemsetD8_v2"};
  Function<void*, const void*, size_t> upload{library, "cuMemcpyHtoD_v2"};
  Function<void*, const void*, size_t> download{library, "cuMemcpyDtoH_v2"};
  void* context = nullptr;
};

void Start(tc_device_context& opened) {
  auto driver = std::make_unique<Driver>();
  const int status = driver->init(0);
  if (status == kStubLibrary)
    throw NoDevice("there is no CUDA driver: libcuda.so.1 is a toolkit's stub");
  int count = 0;
  if (status != kNoDevice) {
    driver->Check(status, "start the CUDA driver");
    driver->Check(driver->device_count(&count), "count the CUDA devices");
  }
  if (count == 0) throw NoDevice("there is no CUDA device");
  if (opened.number >= count) {
    Fail("there is no CUDA device ", opened.number, "; the driver shows ",
         count);
  }
  int device = 0;
  driver->Check(driver->get_device(&device, opened.number),
                "open the CUDA device");
  driver->Check(driver->retain_context(&driver->context, device),
                "make a CUDA context");
  driver->Check(driver->set_context(driver->context), "enter the CUDA context");
  constexpr unsigned kNonBlocking = 1;
  driver->Check(driver->create_stream(&opened.stream, kNonBlocking),
                "make a CUDA stream");
  opened.state = driver.release();  // The context goes with the process.
}

tc_device_status Say(tc_device_context* opened, tc_device_status status,
                     const std::string& reason) {
  std::snprintf(opened->message, opened->message_size, "%s", reason.c_str());
  return status;
}

tc_device_status Open(tc_device_context* opened) {
  try {
    Start(*opened);
    return TC_DEVICE_OK;
  } catch (const NoDevice& reason) {
    return Say(opened, TC_DEVICE_ABSENT, reason.what());
  } catch (const Error& error) {
    return Say(opened, TC_DEVICE_ERROR, error.what());
  }
}

// A kernel may have made another context current, or may ask for a workspace
// from a thread of its own.
template <typename Step>
tc_device_status InContext(tc_device_context* opened, Step step) {
  const Driver& driver = *static_cast<const Driver*>(opened->state);
  int status = driver.set_context(driver.context);
  if (status == 0) status = step(driver);
  if (status == 0) return TC_DEVICE_OK;
  return Say(opened, status == kOutOfMemory ? TC_DEVICE_FULL : TC_DEVICE_ERROR,
             driver.Describe(status));
}

void* Address(tc_buffer buffer) {
  return static_cast<std::byte*>(buffer.handle) + buffer.offset;
}

tc_device_status Allocate(tc_device_context* opened, size_t bytes,
                          void** handle) {
  return InContext(
      opened, [&](const Driver& cuda) { return cuda.allocate(handle, bytes); });
}

void Release(tc_device_context* opened, void* handle) {
  InContext(opened, [&](const Driver& cuda) { return cuda.free(handle); });
}

tc_device_status Upload(tc_device_context* opened, tc_buffer to,
                        const void* from, size_t bytes) {
  return InContext(opened, [&](const Driver& cuda) {
    return cuda.upload(Address(to), from, bytes);
  });
}

tc_device_status Download(tc_device_context* opened, void* to, tc_buffer from,
                          size_t bytes) {
  return InContext(opened, [&](const Driver& cuda) {
    return cuda.download(to, Address(from), bytes);
  });
}

tc_device_status Fill(tc_device_context* opened, tc_buffer to, uint8_t value,
                      size_t bytes) {
  return InContext(opened, [&](const Driver& cuda) {
    return cuda.fill(Address(to), value, bytes);
  });
}

tc_device_status Wait(tc_device_context* opened) {
  return InContext(opened,
                   [](const Driver& cuda) { return cuda.synchronize(); });
}

size_t FreeBytes(tc_device_context* opened) {
  size_t free = 0;
  size_t total = 0;
  const tc_device_status status = InContext(opened, [&](const Driver& cuda) {
    const auto ask = reinterpret_cast<int (*)(size_t*, size_t*)>(
        dlsym(cuda.library, "cuMemGetInfo_v2"));
    return ask != nullptr ? ask(&free, &total) : 1;
  });
  opened->message[0] = '\0';
  return status == TC_DEVICE_OK ? free : SIZE_MAX;
}

// Only the runtime that a kernel links learns of these, so they reach us in the
// kernel's words: as an error's text, or its name in the runtime or the driver.
constexpr const char* kMachineErrors[] = {
    // The driver is too old, or does not match the system.
    "driver version is insufficient", "cudaErrorInsufficientDriver",
    "not supported in the installed CUDA driver", "RequiresNewerDriver",
    "REQUIRES_NEWER_DRIVER", "driver is a stub library", "cudaErrorStubLibrary",
    "cuda driver combination", "SystemDriverMismatch", "SYSTEM_DRIVER_MISMATCH",
    "forward compatibility was attempted", "CompatNotSupportedOnDevice",
    "COMPAT_NOT_SUPPORTED_ON_DEVICE", "system not yet initialized",
    "cudaErrorSystemNotReady", "CUDA_ERROR_SYSTEM_NOT_READY",
    "integrity checks failed", "SoftwareValidityNotEstablished",
    // The build has no code that this GPU and this driver can run.
    "no kernel image is available", "NoKernelImageForDevice",
    "NO_BINARY_FOR_GPU", "device kernel image is invalid", "InvalidKernelImage",
    "CUDA_ERROR_INVALID_IMAGE", "invalid device function",
    "InvalidDeviceFunction", "with an unsupported toolchain",
    "UnsupportedPtxVersion", "UNSUPPORTED_PTX_VERSION",
    "PTX JIT compiler library", "PTX JIT compilation was disabled",
    "cudaErrorJitCompil", "CUDA_ERROR_JIT_COMPIL",
    // The GPU is taken, gone or damaged.
    "busy or unavailable", "cudaErrorDevicesUnavailable",
    "CUDA_ERROR_DEVICE_UNAVAILABLE", "no CUDA-capable device",
    "cudaErrorNoDevice", "CUDA_ERROR_NO_DEVICE", "valid Grid license",
    "MPS client", "MPS server", "uncorrectable",
    // NVIDIA's libraries, PyTorch and JAX.
    "_STATUS_NOT_INITIALIZED", "_STATUS_ARCH_MISMATCH", "CUFFT_SETUP_FAILED",
    "INCOMPATIBLE_CUDA", "_SUBLIBRARY_", "driver on your system is too old",
    "not compiled with CUDA enabled", "Unknown backend cuda", nullptr};

}  // namespace
}  // namespace cuda

const tc_device kCudaDevice = {.struct_size = sizeof(tc_device),
                               .name = "cuda",
                               .type = kDLCUDA,
                               .handles_are_addresses = 1,
                               .open = cuda::Open,
                               .allocate = cuda::Allocate,
                               .release = cuda::Release,
                               .upload = cuda::Upload,
                               .download = cuda::Download,
                               .fill = cuda::Fill,
                               .wait = cuda::Wait,
                               .free_bytes = cuda::FreeBytes,
                               .machine_errors = cuda::kMachineErrors};

}  // namespace tc
