// Address space between two traps, which is backed only where it is used.
#ifndef KERNEL_MAPPING_H_
#define KERNEL_MAPPING_H_

#include <atomic>
#include <cstddef>
#include <span>

#include "tensor/elements.h"

namespace tc {

class Mapping {
 public:
  enum class Use : uint8_t { kWhole, kHereAndThere };

  Mapping() = default;
  Mapping(const Mapping&) = delete;
  ~Mapping() { Release(); }

  // The trap in front is at least that wide. Throws LacksMemory.
  void Reserve(size_t bytes, size_t trap_before, Use use);
  void Release();
  bool empty() const { return base_ == nullptr; }
  std::byte* begin() const { return base_ + trap_before_; }
  std::byte* end() const { return begin() + capacity_; }
  size_t capacity() const { return capacity_; }

  // Whether Share would give those values much less memory than a copy takes.
  static bool CanShare(const Tensor& values);
  // Puts repeating values at that place, by mapping a few pages many times.
  void Share(const Tensor& values, std::byte* place);
  // The whole pages of that, for as long as nothing has written to them.
  std::span<const std::byte> untouched() const;
  // For a signal handler. Lets a write to those pages go on.
  bool AdmitWrite(const void* address);

  // For kHereAndThere, which starts as zeros. Null if it still is.
  const std::byte* FirstNonZero() const;

 private:
  std::byte* base_ = nullptr;
  size_t trap_before_ = 0;
  size_t capacity_ = 0;
  bool is_reusable_ = false;
  std::span<std::byte> shared_;
  std::atomic<bool> was_written_ = false;
};

// Null if there is none.
const std::byte* FirstOtherThan(std::byte value, const std::byte* begin,
                                const std::byte* end);

}  // namespace tc

#endif  // KERNEL_MAPPING_H_
