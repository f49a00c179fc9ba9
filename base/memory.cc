#include "base/memory.h"

#include <absl/strings/str_format.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <thread>

#include "base/errors.h"

namespace tc {

namespace {

constexpr char kMachinesMemory[] = "/proc/meminfo";
constexpr char kOwnMemory[] = "/proc/self/status";

// The number after a word in a file, or with no word the first number.
std::optional<double> NumberIn(const std::filesystem::path& path,
                               const std::string& key = "") {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) {
  }
  double number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

// A container is killed at its own limit, whatever the machine has.
double RoomInControlGroups() {
  namespace fs = std::filesystem;
  const fs::path root = "/sys/fs/cgroup";
  double room = std::numeric_limits<double>::infinity();
  const auto heed = [&](const fs::path& group, const char* limit,
                        const char* used, const char* cache) {
    if (const auto most = NumberIn(group / limit)) {
      room = std::min(room,
                      *most - NumberIn(group / used).value_or(0) +
                          NumberIn(group / "memory.stat", cache).value_or(0));
    }
  };
  heed(root / "memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
       "total_inactive_file");
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/")) continue;
    for (fs::path group = line.substr(4);; group = group.parent_path()) {
      heed(root / group, "memory.max", "memory.current", "inactive_file");
      if (group.empty()) break;
    }
  }
  return room;
}

}  // namespace

double AvailableMemory() {
  const double of_machine = NumberIn(kMachinesMemory, "MemAvailable:")
                                .value_or(std::numeric_limits<double>::max());
  return std::max(std::min(1024 * of_machine, RoomInControlGroups()), 0.0);
}

MemoryClaim::MemoryClaim(double bytes, Turn turn) {
  // The rest is for the kernel's own needs.
  constexpr double kUsableShare = 0.8;
  double available = AvailableMemory();
  const bool is_alone =
      turn == Turn::kAlone ||
      2 * bytes * std::thread::hardware_concurrency() > available;
  if (is_alone || turn == Turn::kAmongOthers) {
    // Every process can open this file, and none has to make it.
    lock_ = open(kMachinesMemory, O_RDONLY | O_CLOEXEC);
    flock(lock_, is_alone ? LOCK_EX : LOCK_SH);
    available = AvailableMemory();
  }
  if (bytes <= kUsableShare * available) return;
  close(lock_);
  throw LacksMemory(
      absl::StrFormat("it needs about %.1f GB of memory, and %.1f GB is free",
                      bytes / kUsableShare / 1e9, available / 1e9));
}

MemoryClaim::~MemoryClaim() {
  if (lock_ < 0) return;
  flock(lock_, LOCK_UN);  // A kernel may have forked.
  close(lock_);
}

MemoryGauge::MemoryGauge() {
  std::ofstream("/proc/self/clear_refs") << "5";  // This resets the peak.
  start_ = NumberIn(kOwnMemory, "VmHWM:").value_or(0);
}

double MemoryGauge::PeakGrowth() const {
  return 1024 * (NumberIn(kOwnMemory, "VmHWM:").value_or(0) - start_);
}

void PreferHugePages(void* begin, size_t bytes) {
  constexpr size_t kHugePage = size_t{1} << 21;
  if (bytes < 4 * kHugePage) return;
  const size_t skipped = -reinterpret_cast<uintptr_t>(begin) % kHugePage;
  madvise(static_cast<char*>(begin) + skipped,
          (bytes - skipped) / kHugePage * kHugePage, MADV_HUGEPAGE);
}

}  // namespace tc
