// What came of running a kernel on one case.
#ifndef PROPS_VERDICT_H_
#define PROPS_VERDICT_H_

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
  kStrayRead
};

struct Verdict {
  enum class Outcome : uint8_t { kPassed, kUnsupported, kFailed };

  static Verdict Failure(Property property, std::string message,
                         MemoryFault fault = MemoryFault::kNone) {
    return {.outcome = Outcome::kFailed,
            .property = property,
            .memory_fault = fault,
            .message = std::move(message)};
  }

  bool failed() const { return outcome == Outcome::kFailed; }
  bool FailsLike(const Verdict& other) const {
    return failed() && property == other.property &&
           memory_fault == other.memory_fault && signal == other.signal;
  }

  auto fields() {
    return std::tie(outcome, property, memory_fault, symptom, ulps, excess,
                    gross, message, elements, unjudged, signal, closest);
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
  // A crash that may be none of the kernel's doing.
  bool blame_unsure = false;
  Closest closest = {};
  // These do not leave the worker.
  int64_t wrong = 0;
  int64_t index_of_worst = 0;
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

struct Tally {
  void Add(const Verdict& verdict) {
    ++(verdict.outcome == Verdict::Outcome::kUnsupported ? unsupported : cases);
    elements += verdict.elements;
    unjudged += verdict.unjudged;
    if (verdict.closest.share > closest.share) closest = verdict.closest;
  }
  void Add(const Tally& other) {
    cases += other.cases;
    unsupported += other.unsupported;
    outside_contract += other.outside_contract;
    invalid_twins += other.invalid_twins;
    elements += other.elements;
    unjudged += other.unjudged;
    if (other.closest.share > closest.share) closest = other.closest;
    swept.Add(other.swept);
  }

  auto fields() {
    return std::tie(cases, unsupported, outside_contract, invalid_twins,
                    elements, unjudged, closest, swept);
  }

  int64_t cases = 0;
  int64_t unsupported = 0;
  int64_t outside_contract = 0;
  int64_t invalid_twins = 0;  // They follow cases, and are not among them.
  int64_t elements = 0;
  int64_t unjudged = 0;
  Closest closest = {};
  Swept swept = {};
};

}  // namespace tc

#endif  // PROPS_VERDICT_H_
