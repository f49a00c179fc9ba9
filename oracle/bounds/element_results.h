// What judging says of single elements. An element gets a Grade, an output a
// Judgement, and a case a Verdict.
#ifndef ORACLE_BOUNDS_ELEMENT_RESULTS_H_
#define ORACLE_BOUNDS_ELEMENT_RESULTS_H_

#include <algorithm>
#include <cstdint>
#include <string>
#include <tuple>

namespace tc {

enum class Grade : uint8_t { kRight, kUnjudged, kWrong };

enum class Symptom : uint8_t {
  kWrongValue,
  kLostNan,
  kSpuriousNan,
  kLostInfinity,
  kSpuriousInfinity,
  kSignOfZero,
};

struct Mismatch {
  int64_t index = 0;
  Symptom symptom = Symptom::kWrongValue;
  // The error in ulps of the output, and as a multiple of its bound.
  double ulps = 0;
  double excess = 0;
  double allowed_ulps = 0;
  // Far more than any rounding could explain.
  bool gross = true;
  // "the exact result is 1 (allowed: +/- 6 ulp)"
  std::string expectation = {};
};

// The right element whose error came nearest to its bound.
struct Closest {
  auto fields() { return std::tie(share, ulps); }

  double share = 0;  // Of the bound, from 0 to 1.
  double ulps = 0;
  int64_t index = 0;
  // Where bounds differ, another right element may be off by more ulps.
  double most_ulps = 0;
  int64_t index_of_most = 0;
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

// One element's error and bound in ulps, which are 0 where it has none.
struct ElementGrade {
  auto fields() { return std::tie(grade, ulps, allowed_ulps); }

  Grade grade = Grade::kRight;
  float ulps = 0;
  float allowed_ulps = 0;
};

}  // namespace tc

#endif  // ORACLE_BOUNDS_ELEMENT_RESULTS_H_
