// What came of running a kernel on one case.
#ifndef KERNEL_VERDICT_H_
#define KERNEL_VERDICT_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <tuple>

#include "oracle/judge.h"

namespace tc {

enum class Property : uint8_t {
  kAccuracy,
  kMemory,
  kDeterminism,
  kValidation,
  kError,
  kCrash,
  kHang,
};

constexpr const char* Name(Property property) {
  constexpr const char* kNames[] = {"accuracy",   "memory", "determinism",
                                    "validation", "error",  "crash",
                                    "hang"};
  return kNames[static_cast<int>(property)];
}

enum class MemoryFault : uint8_t {
  kNone,
  kStrayWrite,
  kChangedInput,
  kStaleOutput,
  kStrayRead,    // Its result shows it.
  kStrayAccess,  // Only a trap does.
};

enum class ResultRange : uint8_t { kWithin, kNearOverflow, kNearUnderflow };

// Of one check, in seconds.
struct CheckTimes {
  auto fields() { return std::tie(call, calls, setting_up, waiting); }

  double call = 0;  // The quickest.
  int calls = 0;
  double setting_up = 0;  // What the calls took beyond that, as in compiling.
  double waiting = 0;     // For memory.
};

struct Verdict {
  enum class Outcome : uint8_t {
    kPassed,
    kUnsupported,
    kUnavailable,
    kFailed,
    // A large case that was not checked.
    kTooMuchWork,
    kLacksMemory,
  };

  static Verdict Failure(Property property, std::string message,
                         MemoryFault fault = MemoryFault::kNone) {
    return {.outcome = Outcome::kFailed,
            .property = property,
            .memory_fault = fault,
            .message = std::move(message)};
  }

  bool passed() const { return outcome == Outcome::kPassed; }
  bool failed() const { return outcome == Outcome::kFailed; }
  bool is_left_out() const { return outcome >= Outcome::kTooMuchWork; }
  bool FailsLike(const Verdict& other) const {
    return failed() && property == other.property &&
           memory_fault == other.memory_fault && signal == other.signal;
  }

  auto fields() {
    return std::tie(outcome, property, memory_fault, symptom, ulps, excess,
                    relative_error, error_beside_output, ratio, result_range,
                    gross, message, elements, unjudged, signal, closest, wrong,
                    sensitivity, least_errors, times);
  }

  Outcome outcome = Outcome::kPassed;
  Property property = Property::kAccuracy;
  MemoryFault memory_fault = MemoryFault::kNone;
  // Of the worst element, as in Mismatch.
  Symptom symptom = Symptom::kWrongValue;
  double ulps = 0;
  double excess = 0;
  double relative_error = 0;
  // As a share of the output's large elements, which cancelling leaves small.
  double error_beside_output = 0;
  double ratio = 0;  // Of its magnitude to the exact result's.
  ResultRange result_range = ResultRange::kWithin;
  bool gross = false;
  std::string message = {};
  int64_t elements = 0;  // Of the outputs, or of the sample that was judged.
  int64_t unjudged = 0;
  int signal = 0;  // Of a crash. An abort is another fault than a bad address.
  // A crash outside the kernel's call, which may be the oracle's own.
  bool after_return = false;
  // By a signal that users and schedulers send.
  bool killed_from_outside = false;
  Closest closest = {};
  // Elements. A failure of another property than accuracy may have some too.
  int64_t wrong = 0;
  int64_t index_of_worst = 0;    // It does not leave the worker.
  Sensitivity sensitivity = {};  // Only of a large case.
  LeastErrors least_errors = {};
  CheckTimes times = {};
};

}  // namespace tc

#endif  // KERNEL_VERDICT_H_
