// Typed access to one call of a kernel. It is all inline, so a plug-in can use
// it and still link against nothing.
#ifndef TENSORCHECK_CALL_H_
#define TENSORCHECK_CALL_H_

#include <tensorcheck/plugin.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

struct CUstream_st;  // What a cudaStream_t points to.

namespace tc {

// The body of a TENSORCHECK_TEST throws this to return TC_INVALID_ARGUMENT.
class InvalidArgument : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A kernel throws this to decline a valid case.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// And this, with the reason, if the kernel cannot run on this machine.
class Unavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A tensor of a call. Axes may count from the end, and strides count elements.
template <typename T>
class View {
 public:
  explicit View(const DLTensor& tensor) : tensor_(&tensor) {}

  // Points at element (0, ..., 0).
  T* data() const { return static_cast<T*>(tensor_->data); }
  // The same place on a device that has handles, and no addresses.
  tc_buffer buffer() const { return {tensor_->data, tensor_->byte_offset}; }
  int rank() const { return tensor_->ndim; }
  int64_t dim(int axis) const { return tensor_->shape[Resolve(axis)]; }
  int64_t stride(int axis) const { return tensor_->strides[Resolve(axis)]; }

  std::span<const int64_t> shape() const {
    return {tensor_->shape, static_cast<size_t>(rank())};
  }
  std::span<const int64_t> strides() const {
    return {tensor_->strides, static_cast<size_t>(rank())};
  }

  int64_t size() const {
    int64_t count = 1;
    for (int64_t extent : shape()) count *= extent;
    return count;
  }

 private:
  int Resolve(int axis) const {
    if (axis < -rank() || axis >= rank()) {
      throw std::out_of_range("a tensor of rank " + std::to_string(rank()) +
                              " has no axis " + std::to_string(axis));
    }
    return axis < 0 ? axis + rank() : axis;
  }

  const DLTensor* tensor_;
};

// Asking for a tensor or an attribute that the call lacks, or for the wrong
// element type, throws.
class Call {
 public:
  explicit Call(const tc_call& call) : call_(&call) {}

  const tc_call& raw() const { return *call_; }
  // False for an invalid case, which only a contract with `validates` gets.
  bool has_outputs() const { return call_->output_count > 0; }

  template <typename T>
  View<const T> Input(size_t i) const {
    return View<const T>(
        Checked<T>("input", call_->inputs, call_->input_count, i));
  }
  template <typename T>
  View<T> Output(size_t i) const {
    if (!has_outputs()) {
      throw std::out_of_range("it asked for an output, and there are none");
    }
    return View<T>(
        Checked<T>("output", call_->outputs, call_->output_count, i));
  }

  // The stream to launch on. Null on the CPU.
  CUstream_st* stream() const {
    return static_cast<CUstream_st*>(call_->stream);
  }

  // Scratch memory on the tensors' device, for the rest of this call.
  template <typename T = std::byte>
  T* Workspace(size_t count) const {
    const bool offered = call_->struct_size > offsetof(tc_call, workspace) &&
                         count <= SIZE_MAX / sizeof(T);
    void* memory =
        offered ? call_->workspace(call_, count * sizeof(T)) : nullptr;
    if (memory == nullptr)
      throw std::length_error("there is no workspace for " +
                              std::to_string(count) + " elements");
    return static_cast<T*>(memory);
  }

  // The same on a device that has handles, and no addresses.
  tc_buffer WorkspaceBuffer(size_t bytes) const {
    tc_buffer buffer = {};
    if (call_->struct_size <= offsetof(tc_call, workspace_buffer) ||
        call_->workspace_buffer(call_, bytes, &buffer) == 0) {
      throw std::length_error("there is no workspace of " +
                              std::to_string(bytes) + " bytes");
    }
    return buffer;
  }

  // Booleans are read with Int.
  int64_t Int(std::string_view name) const {
    const tc_attr& attr = Find(name);
    if (attr.ints == nullptr || attr.count != 1) Refuse(name, "an integer");
    return attr.ints[0];
  }
  std::span<const int64_t> Ints(std::string_view name) const {
    const tc_attr& attr = Find(name);
    if (attr.reals != nullptr || attr.text != nullptr) Refuse(name, "a list");
    return {attr.ints, attr.count};
  }
  double Real(std::string_view name) const {
    const tc_attr& attr = Find(name);
    if (attr.reals == nullptr) Refuse(name, "a real number");
    return attr.reals[0];
  }
  std::string_view Text(std::string_view name) const {
    const tc_attr& attr = Find(name);
    if (attr.text == nullptr) Refuse(name, "text");
    return attr.text;
  }

 private:
  template <typename T>
  static const DLTensor& Checked(const char* role, const DLTensor* tensors,
                                 size_t count, size_t i) {
    if (i >= count) {
      throw std::out_of_range(std::string("the op has no ") + role + " " +
                              std::to_string(i));
    }
    // Any type of the right size may stand for raw bits, but a float may not.
    const DLDataType dtype = tensors[i].dtype;
    const size_t bits = dtype.bits < 8 ? 8 : dtype.bits;  // Two share a byte.
    if (bits != 8 * sizeof(T) ||
        (std::is_floating_point_v<T> && dtype.code != kDLFloat)) {
      throw std::invalid_argument(std::string("the element type asked for ") +
                                  role + " " + std::to_string(i) +
                                  " does not match its dtype");
    }
    return tensors[i];
  }

  const tc_attr& Find(std::string_view name) const {
    for (const tc_attr& attr : std::span(call_->attrs, call_->attr_count)) {
      if (attr.name == name) return attr;
    }
    Refuse(name, "one of the op's");
  }

  [[noreturn]] static void Refuse(std::string_view name, const char* wanted) {
    throw std::invalid_argument("attribute '" + std::string(name) +
                                "' is not " + wanted);
  }

  const tc_call* call_;
};

}  // namespace tc

#endif  // TENSORCHECK_CALL_H_
