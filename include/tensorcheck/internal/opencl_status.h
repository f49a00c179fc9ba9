// OpenCL's statuses as exceptions, and its objects with an owner. Include
// <tensorcheck/opencl.h> for these.
#ifndef TENSORCHECK_INTERNAL_OPENCL_STATUS_H_
#define TENSORCHECK_INTERNAL_OPENCL_STATUS_H_

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace tc::opencl {

inline std::string StatusName(cl_int status) {
#define TENSORCHECK_STATUS(name) \
  case name:                     \
    return #name
  switch (status) {
    TENSORCHECK_STATUS(CL_SUCCESS);
    TENSORCHECK_STATUS(CL_DEVICE_NOT_FOUND);
    TENSORCHECK_STATUS(CL_DEVICE_NOT_AVAILABLE);
    TENSORCHECK_STATUS(CL_COMPILER_NOT_AVAILABLE);
    TENSORCHECK_STATUS(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    TENSORCHECK_STATUS(CL_OUT_OF_RESOURCES);
    TENSORCHECK_STATUS(CL_OUT_OF_HOST_MEMORY);
    TENSORCHECK_STATUS(CL_PROFILING_INFO_NOT_AVAILABLE);
    TENSORCHECK_STATUS(CL_MEM_COPY_OVERLAP);
    TENSORCHECK_STATUS(CL_IMAGE_FORMAT_MISMATCH);
    TENSORCHECK_STATUS(CL_IMAGE_FORMAT_NOT_SUPPORTED);
    TENSORCHECK_STATUS(CL_BUILD_PROGRAM_FAILURE);
    TENSORCHECK_STATUS(CL_MAP_FAILURE);
    TENSORCHECK_STATUS(CL_MISALIGNED_SUB_BUFFER_OFFSET);
    TENSORCHECK_STATUS(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    TENSORCHECK_STATUS(CL_COMPILE_PROGRAM_FAILURE);
    TENSORCHECK_STATUS(CL_LINKER_NOT_AVAILABLE);
    TENSORCHECK_STATUS(CL_LINK_PROGRAM_FAILURE);
    TENSORCHECK_STATUS(CL_DEVICE_PARTITION_FAILED);
    TENSORCHECK_STATUS(CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
    TENSORCHECK_STATUS(CL_INVALID_VALUE);
    TENSORCHECK_STATUS(CL_INVALID_DEVICE_TYPE);
    TENSORCHECK_STATUS(CL_INVALID_PLATFORM);
    TENSORCHECK_STATUS(CL_INVALID_DEVICE);
    TENSORCHECK_STATUS(CL_INVALID_CONTEXT);
    TENSORCHECK_STATUS(CL_INVALID_QUEUE_PROPERTIES);
    TENSORCHECK_STATUS(CL_INVALID_COMMAND_QUEUE);
    TENSORCHECK_STATUS(CL_INVALID_HOST_PTR);
    TENSORCHECK_STATUS(CL_INVALID_MEM_OBJECT);
    TENSORCHECK_STATUS(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    TENSORCHECK_STATUS(CL_INVALID_IMAGE_SIZE);
    TENSORCHECK_STATUS(CL_INVALID_SAMPLER);
    TENSORCHECK_STATUS(CL_INVALID_BINARY);
    TENSORCHECK_STATUS(CL_INVALID_BUILD_OPTIONS);
    TENSORCHECK_STATUS(CL_INVALID_PROGRAM);
    TENSORCHECK_STATUS(CL_INVALID_PROGRAM_EXECUTABLE);
    TENSORCHECK_STATUS(CL_INVALID_KERNEL_NAME);
    TENSORCHECK_STATUS(CL_INVALID_KERNEL_DEFINITION);
    TENSORCHECK_STATUS(CL_INVALID_KERNEL);
    TENSORCHECK_STATUS(CL_INVALID_ARG_INDEX);
    TENSORCHECK_STATUS(CL_INVALID_ARG_VALUE);
    TENSORCHECK_STATUS(CL_INVALID_ARG_SIZE);
    TENSORCHECK_STATUS(CL_INVALID_KERNEL_ARGS);
    TENSORCHECK_STATUS(CL_INVALID_WORK_DIMENSION);
    TENSORCHECK_STATUS(CL_INVALID_WORK_GROUP_SIZE);
    TENSORCHECK_STATUS(CL_INVALID_WORK_ITEM_SIZE);
    TENSORCHECK_STATUS(CL_INVALID_GLOBAL_OFFSET);
    TENSORCHECK_STATUS(CL_INVALID_EVENT_WAIT_LIST);
    TENSORCHECK_STATUS(CL_INVALID_EVENT);
    TENSORCHECK_STATUS(CL_INVALID_OPERATION);
    TENSORCHECK_STATUS(CL_INVALID_BUFFER_SIZE);
    TENSORCHECK_STATUS(CL_INVALID_GLOBAL_WORK_SIZE);
    TENSORCHECK_STATUS(CL_INVALID_PROPERTY);
    TENSORCHECK_STATUS(CL_INVALID_IMAGE_DESCRIPTOR);
    TENSORCHECK_STATUS(CL_INVALID_COMPILER_OPTIONS);
    TENSORCHECK_STATUS(CL_INVALID_LINKER_OPTIONS);
    TENSORCHECK_STATUS(CL_PLATFORM_NOT_FOUND_KHR);
    default:
      return "status " + std::to_string(status);
  }
#undef TENSORCHECK_STATUS
}

class Error : public std::runtime_error {
 public:
  Error(cl_int status, std::string_view what, const std::string& detail = {})
      : std::runtime_error(std::string(what) + " gave " + StatusName(status) +
                           (detail.empty() ? "" : ": " + detail)),
        status_(status) {}

  cl_int status() const { return status_; }

 private:
  cl_int status_;
};

// Throws an Error that names the status and what gave it, unless it is success.
inline void Check(cl_int status, std::string_view what) {
  if (status != CL_SUCCESS) throw Error(status, what);
}

namespace internal {

struct Releaser {
  void operator()(cl_command_queue queue) const {
    clReleaseCommandQueue(queue);
  }
  void operator()(cl_context context) const { clReleaseContext(context); }
  void operator()(cl_event event) const { clReleaseEvent(event); }
  void operator()(cl_mem memory) const { clReleaseMemObject(memory); }
  void operator()(cl_program program) const { clReleaseProgram(program); }
};

// One property of an object, as in Info<size_t>(clGetMemObjectInfo, ...).
template <typename Value, typename Query, typename Object>
Value Info(Query query, Object object, cl_uint property) {
  Value value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer.
  Check(query(object, property, sizeof(Value), static_cast<void*>(&value),
              nullptr),
        "asking for a property");
  return value;
}

}  // namespace internal

// Holds one reference. OpenCL keeps an object while queued work needs it.
template <typename Handle>
using Owned =
    std::unique_ptr<std::remove_pointer_t<Handle>, internal::Releaser>;

}  // namespace tc::opencl

#endif  // TENSORCHECK_INTERNAL_OPENCL_STATUS_H_
