// What memory the machine has to spare.
#ifndef BASE_MEMORY_H_
#define BASE_MEMORY_H_

#include <cstdint>
#include <string>

namespace tc {

// In bytes. It heeds the limit of this process's control group.
double AvailableMemory();

// Holds the right to use that many bytes, and throws LacksMemory if they are
// not there. Processes that each need much of the memory take turns.
class MemoryClaim {
 public:
  enum class Turn : uint8_t {
    kIfNeeded,
    kAmongOthers,  // The same, but a turn of another waits for this claim.
    kAlone,
  };

  explicit MemoryClaim(double bytes, Turn turn = Turn::kIfNeeded);
  MemoryClaim(const MemoryClaim&) = delete;
  ~MemoryClaim();

 private:
  int lock_ = -1;
};

// Measures how far this process's resident memory rises.
class MemoryGauge {
 public:
  MemoryGauge();

  double PeakGrowth() const;

 private:
  double start_;
};

// Fewer page faults, for a large block that is about to be filled.
void PreferHugePages(void* begin, size_t bytes);

}  // namespace tc

#endif  // BASE_MEMORY_H_
