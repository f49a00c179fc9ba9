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

struct Verdict {
  enum class Outcome : uint8_t { kPassed, kUnsupported, kUnavailable, kFailed };

  static Verdict Failure(Property property, std::string message,
                         MemoryFault fault = MemoryFault::kNone) {
    return {.outcome = Outcome::kFailed,
            .property = property,
            .memory_fault = fault,
            .message = std::move(message)};
  }

  bool passed() const { return outcome == Outcome::kPassed; }
  bool failed() const { return outcome == Outcome::kFailed; }
  bool FailsLike(const Verdict& other) const {
    return failed() && property == other.property &&
           memory_fault == other.memory_fault && signal == other.signal;
  }

  auto fields() {
    return std::tie(outcome, property, memory_fault, symptom, ulps, excess,
                    gross, message, elements, unjudged, signal, closest, wrong);
  }

  Outcome outcome = Outcome::kPassed;
  Property property = Property::kAccuracy;
  MemoryFault memory_fault = MemoryFault::kNone;
  // Of the worst element, as in Mismatch.
  Symptom symptom = Symptom::kWrongValue;
  double ulps = 0;
  double excess = 0;
  bool gross = false;
  std::string message = {};
  int64_t elements = 0;
  int64_t unjudged = 0;
  int signal = 0;  // Of a crash. An abort is another fault than a bad address.
  // A crash outside the kernel's call, which may be the oracle's own.
  bool after_return = false;
  // By a signal that users and schedulers send.
  bool killed_from_outside = false;
  Closest closest = {};
  // Elements. A failure of another property than accuracy may have some too.
  int64_t wrong = 0;
  int64_t index_of_worst = 0;  // It does not leave the worker.
};

// What a run over every value of a dtype saw.
struct Swept {
  void Add(const Swept& other) {
    values += other.values;
    wrong += other.wrong;
    if (other.ulps > ulps)
      std::tie(ulps, input) = std::tie(other.ulps, other.input);
  }

  auto fields() { return std::tie(values, wrong, ulps, input); }

  int64_t values = 0;
  int64_t wrong = 0;
  // The greatest error, right or wrong, and where it is.
  double ulps = 0;
  double input = 0;
};

// Whether the check would have failed a kernel that is wrong in a gross way.
struct Sensitivity {
  // Each is more than the one before.
  enum class Seen : uint8_t { kNoChange, kPassed, kCaught };

  void Add(const Sensitivity& other) {
    zeros = std::max(zeros, other.zeros);
    doubled = std::max(doubled, other.doubled);
  }

  auto fields() { return std::tie(zeros, doubled); }

  Seen zeros = Seen::kNoChange;
  Seen doubled = Seen::kNoChange;
};

// It lives in shared memory, so it holds no pointer.
struct Tally {
  void Add(const Verdict& verdict) {
    using enum Verdict::Outcome;
    const bool declined =
        verdict.outcome == kUnsupported || verdict.outcome == kUnavailable;
    ++(declined ? unsupported : cases);
    unavailable += verdict.outcome == kUnavailable;
    if (declined && reason[0] == '\0')
      verdict.message.copy(reason.data(), reason.size() - 1);
    elements += verdict.elements;
    unjudged += verdict.unjudged;
    if (verdict.closest.share > closest.share) closest = verdict.closest;
  }
  void Add(const Tally& other) {
    cases += other.cases;
    unsupported += other.unsupported;
    unavailable += other.unavailable;
    if (reason[0] == '\0') reason = other.reason;
    outside_contract += other.outside_contract;
    replayed += other.replayed;
    invalid_twins += other.invalid_twins;
    redrawn += other.redrawn;
    elements += other.elements;
    unjudged += other.unjudged;
    if (other.closest.share > closest.share) closest = other.closest;
    swept.Add(other.swept);
    sensitivity.Add(other.sensitivity);
  }

  // A kernel may well return early for an empty tensor, on any machine.
  bool cannot_run_here() const { return unavailable > 0 && elements == 0; }

  auto fields() {
    return std::tie(cases, unsupported, unavailable, reason, outside_contract,
                    replayed, invalid_twins, redrawn, elements, unjudged,
                    closest, swept, sensitivity);
  }

  int64_t cases = 0;
  int64_t unsupported = 0;
  int64_t unavailable = 0;            // These are among the unsupported.
  std::array<char, 256> reason = {};  // The first that it gave for declining.
  int64_t outside_contract = 0;
  int64_t replayed = 0;       // These are among the cases or the unsupported.
  int64_t invalid_twins = 0;  // They follow cases, and are not among them.
  int64_t redrawn = 0;        // Since they could not have been judged.
  int64_t elements = 0;
  int64_t unjudged = 0;
  Closest closest = {};
  Swept swept = {};
  Sensitivity sensitivity = {};
};

}  // namespace tc

#endif  // KERNEL_VERDICT_H_
