// What a fuzzing worker and its supervisor share. It starts as zeros, and
// outlives each worker.
#ifndef FUZZ_NOTES_H_
#define FUZZ_NOTES_H_

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <string_view>

#include "fuzz/search/libfuzzer.h"
#include "kernel/verdict.h"
#include "props/counts.h"
#include "worker/driver.h"

namespace tc {

// On a clock that all processes share.
inline double Now() {
  return std::chrono::duration<double>(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

class InputSlot {
 public:
  void Set(std::string_view bytes) {
    size_ = bytes.copy(bytes_.data(), bytes_.size());
  }
  std::string_view Get() const { return {bytes_.data(), size_}; }

 private:
  size_t size_;
  std::array<char, kMostInputBytes> bytes_;
};

// The inputs that are worth keeping, which each new worker runs first.
class Journal {
 public:
  enum class State : uint8_t {
    kUntried,
    kFailed,  // Or it never returned.
    kRedundant,
    kUseful,
  };

  // Does nothing once it is full.
  void Add(std::string_view bytes, State state) {
    const size_t begin = count_ == 0 ? 0 : ends_[count_ - 1];
    if (count_ == kMostInputs || bytes.size() > bytes_.size() - begin) return;
    ends_[count_] = begin + bytes.copy(bytes_.data() + begin, bytes.size());
    states_[count_] = state;
    ++count_;
  }

  size_t size() const { return count_; }
  std::string_view operator[](size_t i) const {
    const size_t begin = i == 0 ? 0 : ends_[i - 1];
    return {bytes_.data() + begin, ends_[i] - begin};
  }
  State& state(size_t i) { return states_[i]; }

 private:
  static constexpr size_t kMostInputs = size_t{1} << 15;

  std::atomic<size_t> count_;
  std::array<uint32_t, kMostInputs> ends_;
  std::array<State, kMostInputs> states_;
  std::array<char, kNotesBytes / 8 * 7> bytes_;
};

// The inputs that the worker in hand ran last, since a failure may need them.
class RecentInputs {
 public:
  void Clear() { count_ = 0; }
  void Add(std::string_view bytes) {
    slots_[count_++ % slots_.size()].Set(bytes);
  }

  int64_t count() const { return count_; }
  int64_t first_kept() const {
    return std::max<int64_t>(count_ - std::ssize(slots_), 0);
  }
  std::string_view operator[](int64_t i) const {
    return slots_[i % slots_.size()].Get();
  }

 private:
  int64_t count_;
  std::array<InputSlot, (kNotesBytes / 16) / sizeof(InputSlot)> slots_;
};

// By how a failure looks before it is shrunk.
using FailureCounts = std::array<uint32_t, 256>;

struct Notes {
  // The supervisor's.
  uint32_t key;
  DType dtype;
  uint32_t seed;
  Certainty certainty;
  double seconds;  // To fuzz for, once the journal is loaded.
  double deadline;
  std::atomic<bool> stop;
  bool has_time_to_shrink;

  // The worker's.
  double until;  // 0 while the journal is first loaded.
  Counts counts;
  int64_t features;
  int64_t new_features;  // Since the journal was loaded.
  bool instrumented;
  bool in_invalid_case;
  InputSlot current;
  RecentInputs recent;  // The current one is the last.
  Closest worst;
  InputSlot worst_input;
  FailureCounts failures;
  std::array<uint8_t, kFeatureCount> seen;
  Journal journal;
};
static_assert(sizeof(Notes) <= kNotesBytes);

}  // namespace tc

#endif  // FUZZ_NOTES_H_
