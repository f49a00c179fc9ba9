#include "kernel/guarded.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/process.h"
#include "tensor/elements.h"
#include "tensor/layout.h"

namespace tc {
namespace {

// Wide enough that a wild index more likely traps than hits another mapping.
// It is a multiple of every page size.
constexpr size_t kTrapBytes = size_t{1} << 24;
constexpr size_t kGrain = size_t{1} << 16;
constexpr int64_t kWidestBand = 1 << 16;

int64_t RoundUp(int64_t value, int64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

const std::byte* FirstOtherThan(std::byte poison, const std::byte* begin,
                                const std::byte* end) {
  // All are the same if the bytes equal themselves shifted by one.
  if (begin == end || (*begin == poison &&
                       std::memcmp(begin, begin + 1, end - begin - 1) == 0)) {
    return nullptr;
  }
  return std::find_if(begin, end, [&](std::byte b) { return b != poison; });
}

}  // namespace

GuardedBuffer::~GuardedBuffer() {
  if (device_ != nullptr) device_->Free(on_device_);
  if (mapping_ != nullptr) munmap(mapping_, capacity_ + 2 * kTrapBytes);
}

void GuardedBuffer::Reserve(size_t bytes) {
  if (bytes <= capacity_) return;
  if (mapping_ != nullptr) munmap(mapping_, capacity_ + 2 * kTrapBytes);
  mapping_ = nullptr;
  capacity_ = RoundUp(std::max(bytes, 2 * capacity_), kGrain);
  void* mapping = mmap(nullptr, capacity_ + 2 * kTrapBytes, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CheckSystemCall(mapping == MAP_FAILED ? -1 : 0, "map a tensor's memory");
  mapping_ = static_cast<std::byte*>(mapping);
  CheckSystemCall(
      mprotect(mapping_ + kTrapBytes, capacity_, PROT_READ | PROT_WRITE),
      "allocate a tensor's memory");
}

void GuardedBuffer::Prepare(DType dtype, const Shape& shape, Ints strides,
                            int64_t offset, std::byte poison,
                            Placement placement, int64_t spare_bytes) {
  dtype_ = dtype;
  shape_ = shape;
  strides_ = std::move(strides);
  packed_ = strides_ == DenseStrides(shape);
  poison_ = poison;
  const int64_t size = Info(dtype).bytes;
  const Reach reach = ReachOf(shape, strides_);
  // As long as the tensor, within limits, since an overrun is often a row.
  const int64_t band =
      std::clamp<int64_t>((reach.end - reach.begin) * size, 1024, kWidestBand);
  const int64_t band_before = placement == Placement::kAtStart ? 0 : band;
  const int64_t band_after =
      std::max(placement == Placement::kAtEnd ? 0 : band, spare_bytes);
  const int64_t misalignment = offset * size % kAlignment;
  const int64_t before =
      RoundUp(
          std::max<int64_t>(band_before - reach.begin * size - misalignment, 0),
          kAlignment) +
      misalignment;
  const int64_t total =
      RoundUp(before + reach.end * size + band_after, kAlignment);
  Reserve(total);
  begin_ = mapping_ + kTrapBytes;
  // Between bands too, it ends at the trap, because most overruns go forward.
  if (placement != Placement::kAtStart) begin_ += capacity_ - total;
  end_ = begin_ + total;
  data_ = begin_ + before;
  std::memset(begin_, static_cast<int>(poison), total);
  sent_begin_ = begin_;
  sent_end_ = end_;
  if (device_ == nullptr) return;
  if (device_->options().unguarded) {
    sent_begin_ += (before + reach.begin * size) / kAlignment * kAlignment;
    sent_end_ = data_ + reach.end * size;
  }
  ReserveOnDevice();
}

void GuardedBuffer::ReserveOnDevice() {
  const bool exact = device_->options().unguarded;
  const size_t bytes = std::max<size_t>(sent_end_ - sent_begin_, 1);
  if (!exact && bytes <= device_capacity_) return;
  device_->Free(std::exchange(on_device_, nullptr));
  device_capacity_ = 0;
  // The driver aligns it to 256 bytes, as the host's copy is.
  on_device_ = device_->Allocate(exact ? bytes : capacity_);
  device_capacity_ = capacity_;
}

void GuardedBuffer::Send() {
  if (device_ != nullptr)
    device_->Upload(on_device_, sent_begin_, sent_end_ - sent_begin_);
}

void GuardedBuffer::Fetch() {
  if (device_ != nullptr)
    device_->Download(sent_begin_, on_device_, sent_end_ - sent_begin_);
}

void GuardedBuffer::SendPoison() {
  if (device_ != nullptr)
    device_->Fill(on_device_, poison_, sent_end_ - sent_begin_);
}

void GuardedBuffer::FetchBands() {
  if (device_ == nullptr) return;
  const int64_t bytes = ElementCount(shape_) * Info(dtype_).bytes;
  device_->Download(sent_begin_, on_device_, data_ - sent_begin_);
  device_->Download(data_ + bytes, data() + bytes, sent_end_ - data_ - bytes);
}

void GuardedBuffer::Write(const Tensor& values) {
  if (values.size() == 0) return;
  if (packed_) {
    std::memcpy(data_, values.data(), values.byte_size());
    return;
  }
  WithElementSize(dtype_, [&](auto size) {
    ForEachOffset(shape_, strides_,
                  [&, from = values.data(), to = data_](int64_t i, int64_t at) {
                    std::memcpy(to + at * size, from + i * size, size);
                  });
  });
}

void GuardedBuffer::Read(Tensor& values) const {
  if (values.size() == 0) return;
  if (packed_) {
    std::memcpy(values.data(), data_, values.byte_size());
    return;
  }
  WithElementSize(dtype_, [&](auto size) {
    ForEachOffset(shape_, strides_,
                  [&, from = data_, to = values.data()](int64_t i, int64_t at) {
                    std::memcpy(to + i * size, from + at * size, size);
                  });
  });
}

bool GuardedBuffer::Holds(const Tensor& values) const {
  if (values.size() == 0) return true;
  if (packed_)
    return std::memcmp(values.data(), data_, values.byte_size()) == 0;
  bool same = true;
  WithElementSize(dtype_, [&](auto size) {
    ForEachOffset(
        shape_, strides_,
        [&, own = data_, given = values.data()](int64_t i, int64_t at) {
          same &= std::memcmp(given + i * size, own + at * size, size) == 0;
        });
  });
  return same;
}

std::optional<int64_t> GuardedBuffer::FindStrayWrite() {
  const int64_t bytes = Info(dtype_).bytes;
  const std::byte* stray = nullptr;
  if (packed_) {
    stray = FirstOtherThan(poison_, data_ + ElementCount(shape_) * bytes, end_);
    if (stray == nullptr) stray = FirstOtherThan(poison_, begin_, data_);
  } else {
    WithElementSize(dtype_, [&](auto size) {
      ForEachOffset(shape_, strides_, [&](int64_t, int64_t at) {
        std::memset(data_ + at * size, static_cast<int>(poison_), size);
      });
    });
    stray = FirstOtherThan(poison_, begin_, end_);
  }
  if (stray == nullptr) return std::nullopt;
  return (stray - begin_) / bytes - (data_ - begin_) / bytes;
}

std::byte* GuardedBuffer::NearTrap(bool after) const {
  return mapping_ + kTrapBytes + (after ? capacity_ : -kWidestBand);
}

bool GuardedBuffer::AdmitAccess(const void* address) {
  const auto* byte = static_cast<const std::byte*>(address);
  for (const bool after : {false, true}) {
    if (mapping_ == nullptr || byte < NearTrap(after) ||
        byte >= NearTrap(after) + kWidestBand) {
      continue;
    }
    const std::byte* none = nullptr;
    accessed_.compare_exchange_strong(none, byte);
    return mprotect(NearTrap(after), kWidestBand, PROT_READ | PROT_WRITE) == 0;
  }
  return false;
}

std::optional<int64_t> GuardedBuffer::TakeAccess() {
  const std::byte* accessed = accessed_.exchange(nullptr);
  if (accessed == nullptr) return std::nullopt;
  for (const bool after : {false, true}) {
    CheckSystemCall(mprotect(NearTrap(after), kWidestBand, PROT_NONE),
                    "guard a tensor's memory");
  }
  const int64_t bytes = Info(dtype_).bytes;
  const int64_t distance = accessed - data_;
  return (distance < 0 ? distance - bytes + 1 : distance) / bytes;
}

}  // namespace tc
