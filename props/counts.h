// Counts of what came of many cases.
#ifndef PROPS_COUNTS_H_
#define PROPS_COUNTS_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <tuple>

#include "kernel/verdict.h"
#include "ops/core/op.h"
#include "tensor/case.h"

namespace tc {

// What a run over every value of a dtype saw.
struct ExhaustiveCounts {
  void Add(const ExhaustiveCounts& other) {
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

// The least relative errors that cases would have caught, by their sizes.
class SensitivityBySize {
 public:
  void Note(double work, const LeastErrors& errors);
  void Add(const SensitivityBySize& other);

  std::optional<double> overall() const;
  // Of the cases with the most work, or of those with the longest sums if that
  // is more. Each group spans a factor of 4 to 16.
  std::optional<double> at_largest() const;

  auto fields() { return std::tie(by_work_, by_line_); }

 private:
  using Classes = std::array<LeastErrors, 24>;  // For each power of 4.
  Classes by_work_ = {};
  Classes by_line_ = {};
};

// How far the checks reached.
struct Largest {
  // For a case that passed. One that was hardly judged does not count.
  void Note(const Op& op, const Case& c, const Verdict& verdict);
  void Add(const Largest& other) {
    if (other.work > work)
      std::tie(work, extents) = std::tie(other.work, other.extents);
    elements = std::max(elements, other.elements);
    span = std::max(span, other.span);
    extent = std::max(extent, other.extent);
    sensitivity.Add(other.sensitivity);
  }
  auto fields() {
    return std::tie(work, extents, elements, span, extent, sensitivity);
  }

  double work = 0;
  std::array<char, 160> extents = {};  // Of the case that took the most work.
  int64_t elements = 0;                // Of one tensor, in any case.
  int64_t span = 0;
  int64_t extent = 0;  // Of any axis of an input.
  SensitivityBySize sensitivity = {};
};

// The cases of a ladder are counted apart, since how many there are depends on
// the kernel's speed.
struct LargeCounts {
  void Add(const LargeCounts& other) {
    cases += other.cases;
    unsupported += other.unsupported;
    left_out += other.left_out;
    elements += other.elements;
    unjudged += other.unjudged;
  }
  auto fields() {
    return std::tie(cases, unsupported, left_out, elements, unjudged);
  }

  int64_t cases = 0;
  int64_t unsupported = 0;
  // For lack of time or memory. They may be ordinary cases.
  int64_t left_out = 0;
  int64_t elements = 0;  // That were looked at.
  int64_t unjudged = 0;
};

// It lives in shared memory, so it holds no pointer.
struct Counts {
  void Add(const Verdict& verdict) {
    using enum Verdict::Outcome;
    if (verdict.is_left_out()) return void(++large.left_out);
    const bool declined =
        verdict.outcome == kUnsupported || verdict.outcome == kUnavailable;
    ++(declined ? unsupported : cases);
    unavailable += verdict.outcome == kUnavailable;
    if (declined && reason[0] == '\0')
      verdict.message.copy(reason.data(), reason.size() - 1);
    elements += verdict.elements;
    unjudged += verdict.unjudged;
    closest.Add(verdict.closest);
  }
  void Add(const Counts& other) {
    cases += other.cases;
    unsupported += other.unsupported;
    unavailable += other.unavailable;
    if (reason[0] == '\0') reason = other.reason;
    outside_contract += other.outside_contract;
    replayed += other.replayed;
    invalid_cases += other.invalid_cases;
    redrawn += other.redrawn;
    elements += other.elements;
    unjudged += other.unjudged;
    closest.Add(other.closest);
    exhaustive.Add(other.exhaustive);
    sensitivity.Add(other.sensitivity);
    large.Add(other.large);
    largest.Add(other.largest);
  }

  // A kernel may well return early for an empty tensor, on any machine.
  bool cannot_run_here() const { return unavailable > 0 && elements == 0; }

  auto fields() {
    return std::tie(cases, unsupported, unavailable, reason, outside_contract,
                    replayed, invalid_cases, redrawn, elements, unjudged,
                    closest, exhaustive, sensitivity, large, largest);
  }

  int64_t cases = 0;
  int64_t unsupported = 0;
  int64_t unavailable = 0;            // These are among the unsupported.
  std::array<char, 256> reason = {};  // The first that it gave for declining.
  int64_t outside_contract = 0;
  int64_t replayed = 0;       // These are among the cases or the unsupported.
  int64_t invalid_cases = 0;  // They follow cases, and are not among them.
  int64_t redrawn = 0;        // Since they could not have been judged.
  int64_t elements = 0;
  int64_t unjudged = 0;
  Closest closest = {};
  ExhaustiveCounts exhaustive = {};
  Sensitivity sensitivity = {};
  LargeCounts large = {};
  Largest largest = {};
};

// Of a case that holds that many of a dtype's values, one after the other.
Counts CountsOfRange(const Case& c, int64_t values, Verdict verdict);

}  // namespace tc

#endif  // PROPS_COUNTS_H_
