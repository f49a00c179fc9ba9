#include "operand.h"

#include <array>
#include <utility>
#include <vector>

namespace tc_opencl {
namespace {

// A tensor as the rectangular copies see it, in bytes. They get its whole
// buffer, since PoCL 3.1 crashes if it copies a rectangle of a sub-buffer.
struct Rows {
  explicit Rows(const Operand& tensor)
      : memory(static_cast<cl_mem>(tensor.buffer().handle)) {
    const size_t bytes = tensor.element_bytes();
    const bool is_matrix = tensor.rank() == 2;
    const size_t width = is_matrix ? tensor.extent(1) : 1;
    origin = {tensor.buffer().offset, 0, 0};
    region = {width * bytes, tensor.extent(0), 1};
    pitch = tensor.step(0, width) * bytes;
  }

  cl_mem memory;
  std::array<size_t, 3> origin;
  std::array<size_t, 3> region;
  size_t pitch;
};

}  // namespace

Operand::Operand(const tc::Call& call, const DLTensor& tensor)
    : View(tensor), element_bytes_(tensor.dtype.bits / 8) {
  cl_uint bits = 0;
  tc::opencl::Check(
      clGetDeviceInfo(tc::opencl::DeviceOf(call), CL_DEVICE_MEM_BASE_ADDR_ALIGN,
                      sizeof(bits), &bits, nullptr),
      "clGetDeviceInfo");
  const size_t rest = tensor.byte_offset % (bits / 8);
  memory_ = tc::opencl::SubBuffer({tensor.data, tensor.byte_offset - rest});
  offset_ = rest / element_bytes_;
}

void CopyInto(const tc::Call& call, const Operand& to, const Operand& from) {
  const Rows source(from), target(to);
  tc::opencl::Check(
      clEnqueueCopyBufferRect(
          tc::opencl::QueueOf(call), source.memory, target.memory,
          source.origin.data(), target.origin.data(), target.region.data(),
          source.pitch, 0, target.pitch, 0, 0, nullptr, nullptr),
      "clEnqueueCopyBufferRect");
}

void Clear(const tc::Call& call, const Operand& tensor) {
  const Rows rows(tensor);
  const std::vector<std::byte> zeros(rows.region[0] * rows.region[1]);
  const std::array<size_t, 3> start = {};
  tc::opencl::Check(clEnqueueWriteBufferRect(
                        tc::opencl::QueueOf(call), rows.memory, CL_TRUE,
                        rows.origin.data(), start.data(), rows.region.data(),
                        rows.pitch, 0, 0, 0, zeros.data(), 0, nullptr, nullptr),
                    "clEnqueueWriteBufferRect");
}

void Submission::Check(clblast::StatusCode status) {
  if (event_ != nullptr) tc::opencl::Watch(std::exchange(event_, nullptr));
  if (status == clblast::StatusCode::kNoDoublePrecision)
    throw tc::Unavailable("the device has no doubles");
  // It shares its statuses with OpenCL, and <clblast.h> names the others.
  tc::opencl::Check(static_cast<cl_int>(status), "CLBlast");
}

}  // namespace tc_opencl
