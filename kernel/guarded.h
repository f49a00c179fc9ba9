// Memory that shows what a kernel did outside a tensor's elements.
#ifndef KERNEL_GUARDED_H_
#define KERNEL_GUARDED_H_

#include <tensorcheck/tensor.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "kernel/device.h"
#include "kernel/mapping.h"
#include "tensor/shape.h"

namespace tc {

enum class Placement : uint8_t {
  kBetweenBands,
  // As near to the trap as its alignment allows, with a band on the other side.
  kAtStart,
  kAtEnd,
};

// A tensor lies between two bands of poison, with poison in its gaps, and past
// the bands lie pages that trap. The memory is reused for the next tensor.
// For a device, all of that but the traps is copied there and back. Where rows
// are spread out, each has narrow bands of its own, and the gaps are zeros.
// Elements of 4 bits are held as their bytes.
class GuardedBuffer {
 public:
  // device is null for the CPU.
  explicit GuardedBuffer(Device* device) : device_(device) {}
  GuardedBuffer(const GuardedBuffer&) = delete;
  ~GuardedBuffer();

  // Makes room for a tensor, and fills all of it with poison. At least
  // spare_bytes past its end can be read.
  void Prepare(DType dtype, const Shape& shape, Ints strides, int64_t offset,
               std::byte poison, Placement placement = Placement::kBetweenBands,
               int64_t spare_bytes = 0);
  // The same, and then writes the values. On the CPU, those that repeat may get
  // pages that AdmitWrite must open.
  void PrepareInput(const Tensor& values, Ints strides, std::byte poison,
                    Placement placement, int64_t spare_bytes, bool may_share);
  // The memory that either would take.
  static double BytesFor(DType dtype, const Shape& shape, const Ints& strides);
  // Gives back memory that only a large case needs.
  void Trim();

  // Element (0, ..., 0) as the kernel is to have it, once it is sent. Where
  // there are addresses, the offset is 0.
  tc_buffer place() const;
  const Shape& shape() const { return shape_; }
  const Ints& strides() const { return strides_; }

  void Write(const Tensor& values);
  void Read(Tensor& values) const;
  bool Holds(const Tensor& values) const;

  // These do nothing for the CPU.
  void Send();
  void SendPoison();  // Quicker, if nothing was written.
  void Fetch();
  void FetchBands();  // Quicker, for dense elements that will not be read.

  // Where the poison has changed, in elements from element (0, ..., 0). It
  // leaves the tensor's own elements undefined.
  std::optional<int64_t> FindStrayWrite();

  // For a signal handler. If the address is in the part of a trap that stands
  // in a band's place, it is noted and let through.
  bool AdmitAccess(const void* address);
  bool AdmitWrite(const void* address) { return mapping_.AdmitWrite(address); }
  // Where such an access first was, counted as above. It closes the traps
  // again.
  std::optional<int64_t> TakeAccess();

 private:
  void Lay(DType dtype, const Shape& shape, Ints strides, int64_t offset,
           std::byte poison, Placement placement, int64_t spare_bytes);
  bool HoldsBetween(const Tensor& values, const std::byte* begin,
                    const std::byte* end) const;
  void FindIslands(int64_t spare_bytes);
  // Calls copy(on the host, on the device, bytes) for all that the device has.
  template <typename Copy>
  void ForEachSent(Copy copy);
  void ReserveOnDevice();
  void ReleaseOnDevice();
  // Of a byte of the host's copy.
  tc_buffer OnDevice(const std::byte* byte) const;
  // The first page of the trap before the tensor, or after it, that may open.
  std::byte* NearTrap(bool after) const;

  Device* device_;
  void* handle_ = nullptr;
  size_t device_capacity_ = 0;  // It is 0 while there is no handle.
  // The part of the host's copy that the device has.
  std::byte* sent_begin_ = nullptr;
  std::byte* sent_end_ = nullptr;
  size_t sent_offset_ = 0;  // Where that lies in the allocation.

  Mapping mapping_;

  DType dtype_ = f32;
  Shape shape_;
  Ints strides_;
  bool is_dense_ = false;
  bool is_spread_out_ = false;
  std::byte poison_ = {};
  std::byte* begin_ = nullptr;
  std::byte* data_ = nullptr;
  std::byte* end_ = nullptr;
  // The parts of that which hold elements or poison.
  std::vector<std::span<std::byte>> islands_;
  std::atomic<const std::byte*> accessed_ = nullptr;
};

}  // namespace tc

#endif  // KERNEL_GUARDED_H_
