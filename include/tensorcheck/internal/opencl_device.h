// What lies behind tc::opencl::kDevice. Not for direct use: it may change in
// any release.
#ifndef TENSORCHECK_INTERNAL_OPENCL_DEVICE_H_
#define TENSORCHECK_INTERNAL_OPENCL_DEVICE_H_

#include <sys/mman.h>
#include <sys/resource.h>
#include <tensorcheck/device.h>
#include <tensorcheck/internal/opencl_platforms.h>
#include <tensorcheck/internal/opencl_status.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace tc::opencl::internal {

inline size_t RoundUp(size_t count, size_t step) {
  return (count + step - 1) / step * step;
}

// Host memory that ends where protected pages begin, with more of them before
// it. A CPU device runs kernels in the worker, whose heap they must not reach.
class FencedMemory {
 public:
  FencedMemory(size_t bytes, size_t alignment) {
    const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    const size_t open = RoundUp(RoundUp(bytes, alignment), page);
    size_t fence = HasAddressesToSpare() ? kWideFence : kNarrowFence;
    if (!Reserve(open + 2 * fence)) {
      fence = kNarrowFence;
      if (!Reserve(open + 2 * fence)) throw Full();
    }
    std::byte* first = static_cast<std::byte*>(start_) + fence;
    if (mprotect(first, open, PROT_READ | PROT_WRITE) != 0) {
      munmap(start_, size_);
      throw Full();
    }
    data_ = first + open - RoundUp(bytes, alignment);
  }
  FencedMemory(const FencedMemory&) = delete;
  FencedMemory& operator=(const FencedMemory&) = delete;
  ~FencedMemory() { munmap(start_, size_); }

  void* data() const { return data_; }

 private:
  // As far as any 32-bit index of doubles reaches. It takes no memory.
  static constexpr size_t kWideFence = size_t{8} << 32;
  static constexpr size_t kNarrowFence = size_t{1} << 20;

  static Error Full() {
    return {CL_MEM_OBJECT_ALLOCATION_FAILURE, "mapping host memory"};
  }
  static bool HasAddressesToSpare() {
    rlimit limit{};
    return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
  }
  bool Reserve(size_t bytes) {
    start_ =
        mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    size_ = bytes;
    return start_ != MAP_FAILED;
  }

  void* start_ = nullptr;
  size_t size_ = 0;
  void* data_ = nullptr;
};

// The events that the next wait is for. Any thread may add one.
class WatchedEvents {
 public:
  // It is never destroyed, since the driver may be gone by then.
  static WatchedEvents& OfProcess() {
    static auto* const events = new WatchedEvents;
    return *events;
  }

  void Add(Owned<cl_event> event) {
    const std::lock_guard lock(mutex_);
    events_.push_back(std::move(event));
  }
  std::vector<Owned<cl_event>> Take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(events_, {});
  }

 private:
  std::mutex mutex_;
  std::vector<Owned<cl_event>> events_;
};

// The event's own status says more than the one that waiting gives.
inline cl_int Outcome(cl_event event) {
  const cl_int waited = clWaitForEvents(1, &event);
  cl_int status = CL_COMPLETE;
  clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status),
                 &status, nullptr);
  return status < 0 ? status : waited;
}

class OpenedDevice {
 public:
  OpenedDevice(cl_device_id id, size_t least_alignment)
      : is_cpu_((Info<cl_device_type>(clGetDeviceInfo, id, CL_DEVICE_TYPE) &
                 CL_DEVICE_TYPE_CPU) != 0),
        alignment_(std::max<size_t>(
            least_alignment,
            Info<cl_uint>(clGetDeviceInfo, id, CL_DEVICE_MEM_BASE_ADDR_ALIGN) /
                8)),
        most_at_once_(
            Info<cl_ulong>(clGetDeviceInfo, id, CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
        total_(Info<cl_ulong>(clGetDeviceInfo, id, CL_DEVICE_GLOBAL_MEM_SIZE)) {
    const cl_context_properties properties[] = {
        CL_CONTEXT_PLATFORM,
        reinterpret_cast<cl_context_properties>(
            Info<cl_platform_id>(clGetDeviceInfo, id, CL_DEVICE_PLATFORM)),
        0};
    cl_int status = CL_SUCCESS;
    context_.reset(
        clCreateContext(properties, 1, &id, PrintNotice, nullptr, &status));
    Check(status, "clCreateContext");
    // What replaced it is missing from drivers of OpenCL 1.2.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    queue_.reset(clCreateCommandQueue(context_.get(), id, 0, &status));
#pragma GCC diagnostic pop
    Check(status, "clCreateCommandQueue");
  }

  cl_command_queue queue() const { return queue_.get(); }
  // What a sub-buffer's start needs.
  size_t alignment() const { return alignment_; }
  bool is_cpu() const { return is_cpu_; }

  cl_mem Allocate(size_t bytes) {
    if (bytes > most_at_once_) {
      throw Error(CL_INVALID_BUFFER_SIZE,
                  "a buffer of " + std::to_string(bytes) + " bytes",
                  "the device allows " + std::to_string(most_at_once_));
    }
    Owned<cl_mem> buffer = is_cpu_ ? FencedBuffer(bytes) : DeviceBuffer(bytes);
    held_ += bytes;
    return buffer.release();
  }

  void Release(cl_mem buffer) {
    const Owned<cl_mem> owned(buffer);
    held_ -= Info<size_t>(clGetMemObjectInfo, buffer, CL_MEM_SIZE);
  }

  void Upload(tc_buffer to, const void* from, size_t bytes) const {
    Check(clEnqueueWriteBuffer(queue(), static_cast<cl_mem>(to.handle), CL_TRUE,
                               to.offset, bytes, from, 0, nullptr, nullptr),
          "clEnqueueWriteBuffer");
  }

  void Download(void* to, tc_buffer from, size_t bytes) const {
    Check(
        clEnqueueReadBuffer(queue(), static_cast<cl_mem>(from.handle), CL_TRUE,
                            from.offset, bytes, to, 0, nullptr, nullptr),
        "clEnqueueReadBuffer");
  }

  Owned<cl_event> Fill(tc_buffer to, uint8_t value, size_t bytes) const {
    cl_event event = nullptr;
    Check(clEnqueueFillBuffer(queue(), static_cast<cl_mem>(to.handle), &value,
                              1, to.offset, bytes, 0, nullptr, &event),
          "clEnqueueFillBuffer");
    return Owned<cl_event>(event);
  }

  // clFinish may succeed though a command failed, so events are asked too.
  void Wait() const {
    cl_int failure = CL_SUCCESS;
    for (const Owned<cl_event>& event : WatchedEvents::OfProcess().Take()) {
      const cl_int status = Outcome(event.get());
      if (failure == CL_SUCCESS) failure = status;
    }
    const cl_int finished = clFinish(queue());
    if (failure != CL_SUCCESS) {
      // PoCL gives -1 for any failure, and no device is missing here.
      throw std::runtime_error(
          "a command failed on the device, with " +
          (failure == -1 ? "status -1" : StatusName(failure)));
    }
    Check(finished, "clFinish");
  }

  // OpenCL does not say what other processes hold.
  size_t FreeBytes() const { return total_ - std::min(held_, total_); }

 private:
  // Some drivers say only here what went wrong. A crash shows this text.
  static void CL_CALLBACK PrintNotice(const char* text, const void*, size_t,
                                      void*) {
    std::fprintf(stderr, "OpenCL: %s\n", text);
  }

  Owned<cl_mem> Create(cl_mem_flags flags, size_t bytes, void* host) const {
    cl_int status = CL_SUCCESS;
    Owned<cl_mem> buffer(
        clCreateBuffer(context_.get(), flags, bytes, host, &status));
    Check(status, "clCreateBuffer");
    return buffer;
  }

  Owned<cl_mem> DeviceBuffer(size_t bytes) const {
    Owned<cl_mem> buffer = Create(CL_MEM_READ_WRITE, bytes, nullptr);
    // A driver may put off allocating until first use, where a lack of memory
    // would be taken for the kernel's fault.
    Check(Outcome(Fill({buffer.get(), bytes - 1}, 0, 1).get()),
          "a buffer's first use");
    return buffer;
  }

  Owned<cl_mem> FencedBuffer(size_t bytes) const {
    auto memory = std::make_unique<FencedMemory>(bytes, alignment_);
    Owned<cl_mem> buffer =
        Create(CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, bytes, memory->data());
    const auto unmap = [](cl_mem, void* fenced) {
      delete static_cast<FencedMemory*>(fenced);
    };
    Check(clSetMemObjectDestructorCallback(buffer.get(), unmap, memory.get()),
          "clSetMemObjectDestructorCallback");
    // NOLINTNEXTLINE(bugprone-unused-return-value): the buffer owns it now.
    memory.release();
    return buffer;
  }

  bool is_cpu_;
  size_t alignment_;
  size_t most_at_once_;
  size_t total_;
  size_t held_ = 0;
  Owned<cl_context> context_;
  Owned<cl_command_queue> queue_;
};

inline OpenedDevice& Opened(tc_device_context* context) {
  return *static_cast<OpenedDevice*>(context->state);
}

// Runs a step, and turns what it throws into a status and a message. The
// statuses of OpenCL that are `expected` give `meaning`.
template <typename Step>
tc_device_status Attempt(tc_device_context* context, Step step,
                         std::initializer_list<cl_int> expected = {},
                         tc_device_status meaning = TC_DEVICE_ERROR) {
  try {
    step();
    return TC_DEVICE_OK;
  } catch (const std::exception& error) {
    std::snprintf(context->message, context->message_size, "%s", error.what());
    const auto* known = dynamic_cast<const Error*>(&error);
    const bool is_expected =
        known != nullptr && std::ranges::count(expected, known->status()) > 0;
    return is_expected ? meaning : TC_DEVICE_ERROR;
  }
}

template <typename Step>
tc_device_status AttemptWithMemory(tc_device_context* context, Step step) {
  return Attempt(context, step,
                 {CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES,
                  CL_OUT_OF_HOST_MEMORY, CL_INVALID_BUFFER_SIZE},
                 TC_DEVICE_FULL);
}

inline tc_device_status Open(tc_device_context* context) {
  const auto open = [context] {
    const std::vector<cl_device_id> devices = AllDevices();
    if (static_cast<size_t>(context->number) >= devices.size()) {
      throw std::out_of_range(
          "there is no OpenCL device " + std::to_string(context->number) +
          ": this machine has " + std::to_string(devices.size()) +
          ", numbered from 0");
    }
    auto* device =
        new OpenedDevice(devices[context->number], context->alignment);
    context->state = device;
    context->stream = device->queue();
    context->alignment = device->alignment();
    context->uses_host_memory = device->is_cpu();
  };
  return Attempt(context, open,
                 {CL_PLATFORM_NOT_FOUND_KHR, CL_DEVICE_NOT_FOUND},
                 TC_DEVICE_ABSENT);
}

inline tc_device_status Allocate(tc_device_context* context, size_t bytes,
                                 void** handle) {
  return AttemptWithMemory(context,
                           [&] { *handle = Opened(context).Allocate(bytes); });
}

inline void Release(tc_device_context* context, void* handle) {
  Attempt(context,
          [&] { Opened(context).Release(static_cast<cl_mem>(handle)); });
}

inline tc_device_status Upload(tc_device_context* context, tc_buffer to,
                               const void* from, size_t bytes) {
  return Attempt(context, [&] { Opened(context).Upload(to, from, bytes); });
}

inline tc_device_status Download(tc_device_context* context, void* to,
                                 tc_buffer from, size_t bytes) {
  return Attempt(context, [&] { Opened(context).Download(to, from, bytes); });
}

inline tc_device_status Fill(tc_device_context* context, tc_buffer to,
                             uint8_t value, size_t bytes) {
  return Attempt(context, [&] {
    WatchedEvents::OfProcess().Add(Opened(context).Fill(to, value, bytes));
  });
}

inline tc_device_status Wait(tc_device_context* context) {
  return Attempt(context, [&] { Opened(context).Wait(); });
}

inline size_t FreeBytes(tc_device_context* context) {
  return Opened(context).FreeBytes();
}

// CL_OUT_OF_RESOURCES is left out, since a kernel's own faults give it too.
inline constexpr const char* kMachineErrors[] = {
    "CL_COMPILER_NOT_AVAILABLE", "CL_DEVICE_NOT_AVAILABLE",
    "CL_LINKER_NOT_AVAILABLE", "CL_MEM_OBJECT_ALLOCATION_FAILURE",
    "CL_OUT_OF_HOST_MEMORY",
    // PoCL aborts if it cannot start its linker, or write its cache.
    "unable to execute command", "No space left on device", nullptr};

}  // namespace tc::opencl::internal

#endif  // TENSORCHECK_INTERNAL_OPENCL_DEVICE_H_
