#include "kernel/mapping.h"

#include <absl/strings/str_format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <numeric>
#include <vector>

#include "base/errors.h"
#include "base/memory.h"
#include "base/process.h"

namespace tc {

namespace {

// Wide enough that a wild index more likely traps than hits another mapping.
// It is a multiple of every page size.
constexpr size_t kTrapBytes = size_t{1} << 24;
constexpr size_t kGrain = size_t{1} << 16;
constexpr size_t kLeastShared = size_t{1} << 26;

size_t PageBytes() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }

size_t WholeBytes(const Tensor& values) {
  return values.size() * Info(values.dtype()).bytes;
}

// Whole pages and whole periods, and few enough mappings.
size_t ChunkBytes(const Tensor& values) {
  const size_t least = std::lcm(values.byte_size(), PageBytes());
  return (WholeBytes(values) / 1024 / least + 1) * least;
}

void RequireMapped(bool is_mapped, size_t bytes) {
  if (is_mapped) return;
  throw LacksMemory(
      absl::StrFormat("%.1f GB of addresses cannot be mapped for a tensor: %s",
                      static_cast<double>(bytes) / 1e9, std::strerror(errno)));
}

}  // namespace

const std::byte* FirstOtherThan(std::byte value, const std::byte* begin,
                                const std::byte* end) {
  // All are the same if the bytes equal themselves shifted by one.
  if (begin == end ||
      (*begin == value && std::memcmp(begin, begin + 1, end - begin - 1) == 0))
    return nullptr;
  return std::find_if(begin, end, [&](std::byte b) { return b != value; });
}

void Mapping::Reserve(size_t bytes, size_t trap_before, Use use) {
  // A tensor lies at either end in turn, so spare room would all be touched.
  const bool is_long = bytes > kTrapBytes;
  const bool fits = bytes <= capacity_ &&
                    capacity_ - bytes <= std::max(bytes / 8, 2 * kTrapBytes);
  if (fits && is_reusable_ && use == Use::kWhole && trap_before <= trap_before_)
    return;
  const size_t wanted =
      is_long ? bytes : std::max(bytes, std::min(2 * capacity_, kTrapBytes));
  Release();
  capacity_ = (wanted + kGrain - 1) / kGrain * kGrain;
  trap_before_ = std::max(trap_before, kTrapBytes);
  const size_t total = trap_before_ + capacity_ + kTrapBytes;
  void* base = mmap(nullptr, total, PROT_NONE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  RequireMapped(base != MAP_FAILED, total);
  base_ = static_cast<std::byte*>(base);
  RequireMapped(mprotect(begin(), capacity_, PROT_READ | PROT_WRITE) == 0,
                capacity_);
  is_reusable_ = use == Use::kWhole;
  if (is_reusable_) {
    PreferHugePages(begin(), capacity_);
  } else {
    madvise(begin(), capacity_, MADV_NOHUGEPAGE);
  }
}

void Mapping::Release() {
  if (base_ != nullptr) munmap(base_, trap_before_ + capacity_ + kTrapBytes);
  base_ = nullptr;
  capacity_ = 0;
  is_reusable_ = false;
  shared_ = {};
}

bool Mapping::CanShare(const Tensor& values) {
  return values.repeats() &&
         WholeBytes(values) >= std::max(kLeastShared, 4 * ChunkBytes(values));
}

void Mapping::Share(const Tensor& values, std::byte* place) {
  const size_t bytes = WholeBytes(values);
  const size_t head = -reinterpret_cast<uintptr_t>(place) % PageBytes();
  shared_ = {place + head, (bytes - head) / PageBytes() * PageBytes()};
  was_written_ = false;
  is_reusable_ = false;
  const size_t tail = head + shared_.size();
  CopyRepeating(values, 0, head, place);
  CopyRepeating(values, tail, bytes - tail, place + tail);
  const size_t chunk = ChunkBytes(values);
  const MemoryFile file(chunk);
  CopyRepeating(values, head, chunk, static_cast<std::byte*>(file.data()));
  for (size_t at = 0; at < shared_.size(); at += chunk) {
    RequireMapped(mmap(&shared_[at], std::min(chunk, shared_.size() - at),
                       PROT_READ, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE,
                       file.descriptor(), 0) != MAP_FAILED,
                  bytes);
  }
}

std::span<const std::byte> Mapping::untouched() const {
  return was_written_ ? std::span<std::byte>() : shared_;
}

bool Mapping::AdmitWrite(const void* address) {
  const auto* byte = static_cast<const std::byte*>(address);
  if (byte < shared_.data() || byte >= shared_.data() + shared_.size())
    return false;
  was_written_ = true;
  return mprotect(shared_.data(), shared_.size(), PROT_READ | PROT_WRITE) == 0;
}

const std::byte* Mapping::FirstNonZero() const {
  const size_t page = PageBytes();
  std::vector<unsigned char> is_resident(capacity_ / page);
  CheckSystemCall(mincore(begin(), capacity_, is_resident.data()),
                  "look at a tensor's pages");
  // A system that cannot tell calls them all resident, and to read them would
  // back them.
  if (std::ranges::count(is_resident, 0) == 0) return nullptr;
  for (size_t i = 0; i < is_resident.size(); ++i) {
    if ((is_resident[i] & 1) == 0) continue;
    if (const std::byte* other =
            FirstOtherThan({}, begin() + i * page, begin() + (i + 1) * page))
      return other;
  }
  return nullptr;
}

}  // namespace tc
