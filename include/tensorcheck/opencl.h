// Checks OpenCL kernels. It is all inline, and needs only -lOpenCL. A plug-in
// or a test program offers the device once:
//
//   const tc_device* tensorcheck_device_v1(size_t index) {
//     return index == 0 ? &tc::opencl::kDevice : nullptr;
//   }
//
// Kernels with "device": "opencl" in their contracts then get their tensors in
// cl_mem buffers. docs/opencl.md has a whole example.
#ifndef TENSORCHECK_OPENCL_H_
#define TENSORCHECK_OPENCL_H_

#include <tensorcheck/call.h>
#include <tensorcheck/device.h>
#include <tensorcheck/internal/opencl_device.h>
#include <tensorcheck/internal/opencl_status.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

namespace tc::opencl {

inline constexpr tc_device kDevice = {
    .struct_size = sizeof(tc_device),
    .name = "opencl",
    .type = kDLOpenCL,
    .handles_are_addresses = 0,
    .open = internal::Open,
    .allocate = internal::Allocate,
    .release = internal::Release,
    .upload = internal::Upload,
    .download = internal::Download,
    .fill = internal::Fill,
    .wait = internal::Wait,
    .free_bytes = internal::FreeBytes,
    .machine_errors = internal::kMachineErrors};

// The queue is in order. It, its context and its device last as long as the
// worker.
inline cl_command_queue QueueOf(const Call& call) {
  if (call.raw().stream == nullptr)
    throw std::logic_error(R"(its contract lacks "device": "opencl")");
  return static_cast<cl_command_queue>(call.raw().stream);
}
inline cl_context ContextOf(const Call& call) {
  return internal::Info<cl_context>(clGetCommandQueueInfo, QueueOf(call),
                                    CL_QUEUE_CONTEXT);
}
inline cl_device_id DeviceOf(const Call& call) {
  return internal::Info<cl_device_id>(clGetCommandQueueInfo, QueueOf(call),
                                      CL_QUEUE_DEVICE);
}

// Results are read only once this event is complete, and its failure is a
// crash. It may be of any queue. This takes over the caller's reference.
inline void Watch(cl_event event) {
  internal::WatchedEvents::OfProcess().Add(Owned<cl_event>(event));
}

// Where a tensor or a workspace starts: `offset` elements into `buffer`.
struct Place {
  cl_mem buffer;
  cl_long offset;
};

template <typename T>
Place PlaceOf(tc_buffer start) {
  return {static_cast<cl_mem>(start.handle),
          static_cast<cl_long>(start.offset / sizeof(T))};
}
template <typename T>
Place PlaceOf(const View<T>& tensor) {
  return PlaceOf<T>(tensor.buffer());
}

// The rest of a buffer from `start` on, for code that takes no offset. It is
// null if nothing is left. The layout "unaligned" has starts that it refuses.
inline Owned<cl_mem> SubBuffer(tc_buffer start) {
  const auto whole = static_cast<cl_mem>(start.handle);
  if (whole == nullptr) return nullptr;
  const auto size =
      internal::Info<size_t>(clGetMemObjectInfo, whole, CL_MEM_SIZE);
  if (start.offset == size) return nullptr;
  const cl_buffer_region region = {start.offset, size - start.offset};
  cl_int status = CL_SUCCESS;
  Owned<cl_mem> part(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                       &region, &status));
  if (status == CL_MISALIGNED_SUB_BUFFER_OFFSET)
    throw Error(status, "clCreateSubBuffer", "pass an offset, with PlaceOf");
  Check(status, "clCreateSubBuffer");
  return part;
}

// A kernel's text. Making one starts no device.
struct Kernel {
  std::string source;
  std::string name;
  std::string options = {};  // For the compiler.
};

// Along each of 1 to 3 axes: how many work-items there are at least, and how
// many make a work-group. With no `group`, the driver chooses.
struct Grid {
  std::vector<int64_t> items;
  std::vector<int64_t> group = {};
};

namespace internal {

inline std::string BuildLog(cl_program program, cl_device_id device) {
  size_t size = 0;
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr,
                        &size);
  std::vector<char> log(size + 1);
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log.data(),
                        nullptr);
  return log.data();
}

inline cl_kernel Build(const Call& call, const Kernel& kernel) {
  cl_int status = CL_SUCCESS;
  const char* source = kernel.source.c_str();
  const Owned<cl_program> program(
      clCreateProgramWithSource(ContextOf(call), 1, &source, nullptr, &status));
  Check(status, "clCreateProgramWithSource");
  cl_device_id device = DeviceOf(call);
  status = clBuildProgram(program.get(), 1, &device, kernel.options.c_str(),
                          nullptr, nullptr);
  if (status != CL_SUCCESS) {
    throw Error(status, "building " + kernel.name,
                BuildLog(program.get(), device));
  }
  cl_kernel built = clCreateKernel(program.get(), kernel.name.c_str(), &status);
  Check(status, "clCreateKernel for " + kernel.name);
  return built;
}

// Each is built once in a worker, and is kept to its end.
inline cl_kernel Built(const Call& call, const Kernel& kernel) {
  using Key = std::tuple<cl_context, std::string, std::string, std::string>;
  static std::map<Key, cl_kernel> kernels;
  cl_kernel& built =
      kernels[{ContextOf(call), kernel.name, kernel.options, kernel.source}];
  if (built == nullptr) built = Build(call, kernel);
  return built;
}

// Sets a kernel's arguments in turn, and keeps their sub-buffers.
class Arguments {
 public:
  explicit Arguments(cl_kernel kernel) : kernel_(kernel) {}

  template <typename T>
  void Add(const View<T>& tensor) {
    Add(tensor.buffer());
  }
  void Add(tc_buffer start) {
    Add(parts_.emplace_back(SubBuffer(start)).get());
  }
  void Add(Place place) {
    Add(place.buffer);
    Add(place.offset);
  }
  template <typename T>
    requires std::is_trivially_copyable_v<T>
  void Add(const T& value) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a cl_mem is a pointer.
    Check(clSetKernelArg(kernel_, count_, sizeof(T),
                         static_cast<const void*>(&value)),
          "setting argument " + std::to_string(count_));
    ++count_;
  }

 private:
  cl_kernel kernel_;
  cl_uint count_ = 0;
  std::vector<Owned<cl_mem>> parts_;
};

}  // namespace internal

// Builds the kernel if it is new, and queues it. The grid is rounded up to
// whole work-groups, and an empty one does nothing. Among the arguments, a
// tensor or a tc_buffer is one global pointer, and a Place is a global pointer
// and a long. Any other value is passed as it is.
template <typename... Values>
void Launch(const Call& call, const Kernel& kernel, const Grid& grid,
            const Values&... values) {
  if (!grid.group.empty() && grid.group.size() != grid.items.size())
    throw std::invalid_argument("a grid and its group differ in their axes");
  std::vector<size_t> global(grid.items.begin(), grid.items.end());
  const std::vector<size_t> local(grid.group.begin(), grid.group.end());
  for (size_t axis = 0; axis < global.size(); ++axis) {
    if (global[axis] == 0) return;
    if (!local.empty() && local[axis] > 0)
      global[axis] = internal::RoundUp(global[axis], local[axis]);
  }
  cl_kernel built = internal::Built(call, kernel);
  internal::Arguments arguments(built);
  (arguments.Add(values), ...);
  cl_event event = nullptr;
  Check(clEnqueueNDRangeKernel(
            QueueOf(call), built, static_cast<cl_uint>(global.size()), nullptr,
            global.data(), local.empty() ? nullptr : local.data(), 0, nullptr,
            &event),
        "launching " + kernel.name);
  Watch(event);
}

}  // namespace tc::opencl

#endif  // TENSORCHECK_OPENCL_H_
