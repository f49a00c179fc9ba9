// Lists OpenCL's devices, and tells a machine with none from one with a broken
// driver. Not for direct use: it may change in any release.
#ifndef TENSORCHECK_INTERNAL_OPENCL_PLATFORMS_H_
#define TENSORCHECK_INTERNAL_OPENCL_PLATFORMS_H_

#include <dlfcn.h>
#include <tensorcheck/internal/opencl_status.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace tc::opencl::internal {

// The loader leaves out a driver that it cannot load, and says nothing. One
// that is only named, as in many containers, is no trouble.
inline void RequireLoadableDrivers() {
  const char* own = std::getenv("OCL_ICD_VENDORS");
  std::error_code no_folder;
  for (const auto& entry : std::filesystem::directory_iterator(
           own != nullptr ? own : "/etc/OpenCL/vendors", no_folder)) {
    std::string library;
    std::ifstream(entry.path()) >> library;
    if (entry.path().extension() != ".icd" ||
        dlopen(library.c_str(), RTLD_LAZY) != nullptr)
      continue;
    const std::string cause = dlerror();
    if (!cause.starts_with(library + ": cannot open"))
      throw std::runtime_error("cannot load an OpenCL driver: " + cause);
  }
}

inline bool IsPocl(cl_platform_id platform) {
  std::array<char, 256> name = {};
  clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size() - 1, name.data(),
                    nullptr);
  return name.data() == std::string_view("Portable Computing Language");
}

// Those of all platforms, in the loader's order.
inline std::vector<cl_device_id> AllDevices() {
  cl_uint count = 0;
  const cl_int listed = clGetPlatformIDs(0, nullptr, &count);
  if (listed != CL_PLATFORM_NOT_FOUND_KHR) Check(listed, "clGetPlatformIDs");
  if (listed != CL_SUCCESS || count == 0) {
    RequireLoadableDrivers();
    throw Error(CL_PLATFORM_NOT_FOUND_KHR, "looking for an OpenCL platform");
  }
  std::vector<cl_platform_id> platforms(count);
  Check(clGetPlatformIDs(count, platforms.data(), nullptr), "clGetPlatformIDs");

  std::vector<cl_device_id> devices;
  for (cl_platform_id platform : platforms) {
    const cl_int status =
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
    if (status == CL_DEVICE_NOT_FOUND) continue;
    Check(status, "clGetDeviceIDs");
    if (count == 0) continue;
    devices.resize(devices.size() + count);
    Check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count,
                         &devices[devices.size() - count], nullptr),
          "clGetDeviceIDs");
  }
  if (!devices.empty()) return devices;
  RequireLoadableDrivers();
  // Its device is the processor, which is always there.
  if (std::ranges::any_of(platforms, IsPocl) &&
      std::getenv("POCL_DEVICES") == nullptr) {
    throw std::runtime_error(
        "PoCL, the OpenCL driver, could not start; POCL_DEBUG=err says why");
  }
  throw Error(CL_DEVICE_NOT_FOUND, "looking for an OpenCL device");
}

}  // namespace tc::opencl::internal

#endif  // TENSORCHECK_INTERNAL_OPENCL_PLATFORMS_H_
