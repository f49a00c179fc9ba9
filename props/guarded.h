// Memory that shows what a kernel did outside a tensor's elements.
#ifndef PROPS_GUARDED_H_
#define PROPS_GUARDED_H_

#include <tensorcheck/tensor.h>

#include <cstddef>
#include <cstdint>
#include <optional>

#include "props/device.h"
#include "tensor/shape.h"

namespace tc {

// A tensor lies between two bands of poison, with poison in its gaps, and past
// the bands lie pages that trap. The memory is reused for the next tensor.
// For a device, all of that but the traps is copied there and back.
class GuardedBuffer {
 public:
  // device is null for the CPU.
  explicit GuardedBuffer(Device* device) : device_(device) {}
  GuardedBuffer(const GuardedBuffer&) = delete;
  ~GuardedBuffer();

  // Makes room for a tensor, and fills all of it with poison.
  void Prepare(DType dtype, const Shape& shape, Ints strides, int64_t offset,
               std::byte poison);

  // As the kernel is to have it, once it is sent.
  std::byte* data() const {
    return device_ ? on_device_ + (data_ - sent_begin_) : data_;
  }
  const Shape& shape() const { return shape_; }
  const Ints& strides() const { return strides_; }

  void Write(const Tensor& values);
  void Read(Tensor& values) const;
  bool Holds(const Tensor& values) const;

  // These do nothing for the CPU.
  void Send();
  void SendPoison();  // Quicker, if nothing was written.
  void Fetch();
  void FetchBands();  // Quicker, for packed elements that will not be read.

  // Where the poison has changed, in elements from element (0, ..., 0). It
  // leaves the tensor's own elements undefined.
  std::optional<int64_t> FindStrayWrite();

 private:
  void Reserve(size_t bytes);
  void ReserveOnDevice();

  Device* device_;
  std::byte* on_device_ = nullptr;
  size_t device_capacity_ = 0;
  // The part of the host's copy that the device has.
  std::byte* sent_begin_ = nullptr;
  std::byte* sent_end_ = nullptr;

  std::byte* mapping_ = nullptr;
  size_t capacity_ = 0;

  DType dtype_ = f32;
  Shape shape_;
  Ints strides_;
  bool packed_ = false;
  std::byte poison_ = {};
  std::byte* begin_ = nullptr;
  std::byte* data_ = nullptr;
  std::byte* end_ = nullptr;
};

}  // namespace tc

#endif  // PROPS_GUARDED_H_
