#include "kernel/guarded.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/process.h"
#include "tensor/elements.h"
#include "tensor/layout.h"
#include "tensor/packed/nibbles.h"

namespace tc {
namespace {

constexpr int64_t kWidestBand = 1 << 16;

int64_t RoundUp(int64_t value, int64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

// Of a tensor that is spread out: the axes that go from one stretch of memory
// to another, and the elements that each stretch reaches over.
struct FarAxes {
  Shape shape;
  Ints strides;
  Reach of_each = {0, 1};
};

FarAxes FarAxesOf(DType dtype, const Shape& shape, const Ints& strides) {
  constexpr int64_t kWidestNearGap = 1 << 13;
  Ints axes = Iota(std::ssize(shape));
  std::ranges::sort(axes, {},
                    [&](int64_t axis) { return std::abs(strides[axis]); });
  FarAxes far;
  for (const int64_t axis : axes) {
    const int64_t stride = strides[axis];
    if ((std::abs(stride) - far.of_each.span()) * Info(dtype).bytes >
        kWidestNearGap) {
      far.shape.push_back(shape[axis]);
      far.strides.push_back(stride);
    } else {
      (stride < 0 ? far.of_each.begin : far.of_each.end) +=
          (shape[axis] - 1) * stride;
    }
  }
  return far;
}

}  // namespace

GuardedBuffer::~GuardedBuffer() { ReleaseOnDevice(); }

tc_buffer GuardedBuffer::place() const {
  if (device_ == nullptr) return {data_, 0};
  const tc_buffer place = OnDevice(data_);
  if (!device_->has_addresses()) return place;
  return {static_cast<std::byte*>(place.handle) + place.offset, 0};
}

tc_buffer GuardedBuffer::OnDevice(const std::byte* byte) const {
  return {handle_, sent_offset_ + (byte - sent_begin_)};
}

double GuardedBuffer::BytesFor(DType dtype, const Shape& shape,
                               const Ints& strides) {
  const double size = Info(dtype).bytes;
  if (!IsSpreadOut(shape, strides))
    return size * static_cast<double>(ReachOf(shape, strides).span());
  // Each stretch ends in part of a page, and may need a page table.
  constexpr double kBytesAroundEach = 12 << 10;
  const FarAxes far = FarAxesOf(dtype, shape, strides);
  return static_cast<double>(ElementCount(far.shape)) *
         (size * static_cast<double>(far.of_each.span()) + kBytesAroundEach);
}

void GuardedBuffer::Trim() {
  constexpr size_t kMostKept = size_t{1} << 26;
  if (mapping_.capacity() > kMostKept) mapping_.Release();
  if (device_capacity_ > kMostKept) ReleaseOnDevice();
}

void GuardedBuffer::Prepare(DType dtype, const Shape& shape, Ints strides,
                            int64_t offset, std::byte poison,
                            Placement placement, int64_t spare_bytes) {
  if (IsPacked(dtype)) {
    const Shape bytes = PackedShape(shape);
    return Prepare(u8, bytes, DenseStrides(bytes), 0, poison, placement,
                   spare_bytes);
  }
  Lay(dtype, shape, std::move(strides), offset, poison, placement, spare_bytes);
  for (const std::span<std::byte> island : islands_)
    std::ranges::fill(island, poison);
}

void GuardedBuffer::PrepareInput(const Tensor& values, Ints strides,
                                 std::byte poison, Placement placement,
                                 int64_t spare_bytes, bool may_share) {
  if (IsPacked(values.dtype())) {
    const Tensor bytes = PackNibbles(values);
    return PrepareInput(bytes, DenseStrides(bytes.shape()), poison, placement,
                        spare_bytes, /*may_share=*/false);
  }
  Lay(values.dtype(), values.shape(), std::move(strides),
      values.layout().offset, poison, placement, spare_bytes);
  if (is_dense_) {
    std::fill(begin_, data_, poison);
    std::fill(data_ + values.size() * Info(dtype_).bytes, end_, poison);
  } else {
    for (const std::span<std::byte> island : islands_)
      std::ranges::fill(island, poison);
  }
  if (may_share && is_dense_ && device_ == nullptr && Mapping::CanShare(values))
    return mapping_.Share(values, data_);
  Write(values);
}

void GuardedBuffer::FindIslands(int64_t spare_bytes) {
  islands_.clear();
  if (!is_spread_out_) return islands_.push_back({begin_, end_});
  constexpr int64_t kBand = 256;
  const int64_t size = Info(dtype_).bytes;
  const FarAxes far = FarAxesOf(dtype_, shape_, strides_);
  ForEachOffset(far.shape, far.strides, [&](int64_t, int64_t at) {
    const int64_t before = data_ - begin_;
    const int64_t first = before + (at + far.of_each.begin) * size - kBand;
    const int64_t last =
        before + (at + far.of_each.end) * size + std::max(kBand, spare_bytes);
    islands_.emplace_back(begin_ + std::max<int64_t>(first, 0),
                          begin_ + std::min(last, end_ - begin_));
  });
}

void GuardedBuffer::Lay(DType dtype, const Shape& shape, Ints strides,
                        int64_t offset, std::byte poison, Placement placement,
                        int64_t spare_bytes) {
  dtype_ = dtype;
  shape_ = shape;
  strides_ = std::move(strides);
  is_dense_ = strides_ == DenseStrides(shape);
  is_spread_out_ = !is_dense_ && IsSpreadOut(shape, strides_);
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
  // An offset that wraps in 32 bits lands that far in front, and must trap.
  constexpr int64_t kWrap = int64_t{1} << 31;
  mapping_.Reserve(
      total, reach.span() * size >= kWrap ? kWrap * size : 0,
      is_spread_out_ ? Mapping::Use::kHereAndThere : Mapping::Use::kWhole);
  begin_ = mapping_.begin();
  // Between bands too, it ends at the trap, because most overruns go forward.
  if (placement != Placement::kAtStart) begin_ = mapping_.end() - total;
  end_ = begin_ + total;
  data_ = begin_ + before;
  FindIslands(spare_bytes);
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
  const size_t alignment = device_->alignment();
  // The host's copy has only the least alignment.
  const size_t to_aligned = (data_ - sent_begin_) / kAlignment * kAlignment;
  sent_offset_ = -to_aligned % alignment;
  const size_t bytes =
      sent_offset_ + std::max<size_t>(sent_end_ - sent_begin_, 1);
  const bool exact = device_->options().unguarded;
  if (exact || bytes > device_capacity_) {
    ReleaseOnDevice();
    const size_t capacity =
        exact ? bytes : std::max(bytes, mapping_.capacity());
    handle_ = device_->Allocate(capacity);
    device_capacity_ = capacity;
  }
  // It ends with its allocation, past which a device may trap.
  sent_offset_ += (device_capacity_ - bytes) / alignment * alignment;
}

void GuardedBuffer::ReleaseOnDevice() {
  if (std::exchange(device_capacity_, 0) > 0) device_->Release(handle_);
}

template <typename Copy>
void GuardedBuffer::ForEachSent(Copy copy) {
  if (device_ == nullptr) return;
  for (const std::span<std::byte> island : islands_) {
    std::byte* begin = std::max(island.data(), sent_begin_);
    const std::byte* end = std::min(island.data() + island.size(), sent_end_);
    copy(begin, OnDevice(begin), end - begin);
  }
}

void GuardedBuffer::Send() {
  ForEachSent([&](std::byte* here, tc_buffer there, size_t bytes) {
    device_->Upload(there, here, bytes);
  });
}

void GuardedBuffer::Fetch() {
  ForEachSent([&](std::byte* here, tc_buffer there, size_t bytes) {
    device_->Download(here, there, bytes);
  });
}

void GuardedBuffer::SendPoison() {
  ForEachSent([&](std::byte*, tc_buffer there, size_t bytes) {
    device_->Fill(there, poison_, bytes);
  });
}

void GuardedBuffer::FetchBands() {
  if (device_ == nullptr) return;
  const int64_t bytes = ElementCount(shape_) * Info(dtype_).bytes;
  device_->Download(sent_begin_, OnDevice(sent_begin_), data_ - sent_begin_);
  device_->Download(data_ + bytes, OnDevice(data_ + bytes),
                    sent_end_ - data_ - bytes);
}

void GuardedBuffer::Write(const Tensor& values) {
  if (IsPacked(values.dtype())) return Write(PackNibbles(values));
  if (values.size() == 0) return;
  if (is_dense_)
    return CopyRepeating(values, 0, values.size() * Info(dtype_).bytes, data_);
  WithElementSize(dtype_, [&](auto size) {
    ForEachOffset(shape_, strides_,
                  [&, from = values.data(), to = data_](int64_t i, int64_t at) {
                    std::memcpy(to + at * size,
                                from + StoredAt(values, i, size), size);
                  });
  });
}

void GuardedBuffer::Read(Tensor& values) const {
  if (IsPacked(values.dtype())) {
    Tensor bytes(u8, shape_, kShapeLimit);
    Read(bytes);
    values = UnpackNibbles(bytes, values.dtype(), values.shape());
    return;
  }
  if (values.size() == 0) return;
  if (is_dense_) {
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

bool GuardedBuffer::HoldsBetween(const Tensor& values, const std::byte* begin,
                                 const std::byte* end) const {
  for (size_t count = 0; begin < end; begin += count) {
    const size_t at = (begin - data_) % values.byte_size();
    count = std::min<size_t>(values.byte_size() - at, end - begin);
    if (std::memcmp(begin, values.data() + at, count) != 0) return false;
    // The rest must then equal what lies one period before it.
    if (count == values.byte_size())
      return std::memcmp(begin, begin + count, end - begin - count) == 0;
  }
  return true;
}

bool GuardedBuffer::Holds(const Tensor& values) const {
  if (IsPacked(values.dtype())) return Holds(PackNibbles(values));
  if (values.size() == 0) return true;
  if (is_dense_) {
    const std::span<const std::byte> untouched = mapping_.untouched();
    const std::byte* end = data_ + values.size() * Info(dtype_).bytes;
    return untouched.empty()
               ? HoldsBetween(values, data_, end)
               : HoldsBetween(values, data_, untouched.data()) &&
                     HoldsBetween(values, untouched.data() + untouched.size(),
                                  end);
  }
  bool same = true;
  WithElementSize(dtype_, [&](auto size) {
    ForEachOffset(
        shape_, strides_,
        [&, own = data_, given = values.data()](int64_t i, int64_t at) {
          same &= std::memcmp(given + StoredAt(values, i, size),
                              own + at * size, size) == 0;
        });
  });
  return same;
}

std::optional<int64_t> GuardedBuffer::FindStrayWrite() {
  const int64_t bytes = Info(dtype_).bytes;
  const std::byte* stray = nullptr;
  if (is_dense_) {
    stray = FirstOtherThan(poison_, data_ + ElementCount(shape_) * bytes, end_);
    if (stray == nullptr) stray = FirstOtherThan(poison_, begin_, data_);
  } else {
    WithElementSize(dtype_, [&](auto size) {
      ForEachOffset(shape_, strides_, [&](int64_t, int64_t at) {
        std::memset(data_ + at * size, static_cast<int>(poison_), size);
      });
    });
    for (const std::span<std::byte> island : islands_) {
      if (stray == nullptr)
        stray = FirstOtherThan(poison_, island.data(),
                               island.data() + island.size());
    }
    if (stray == nullptr && is_spread_out_) {
      for (const std::span<std::byte> island : islands_)
        std::ranges::fill(island, std::byte{0});
      stray = mapping_.FirstNonZero();
    }
  }
  if (stray == nullptr) return std::nullopt;
  return (stray - begin_) / bytes - (data_ - begin_) / bytes;
}

std::byte* GuardedBuffer::NearTrap(bool after) const {
  return after ? mapping_.end() : mapping_.begin() - kWidestBand;
}

bool GuardedBuffer::AdmitAccess(const void* address) {
  const auto* byte = static_cast<const std::byte*>(address);
  for (const bool after : {false, true}) {
    if (mapping_.empty() || byte < NearTrap(after) ||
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
