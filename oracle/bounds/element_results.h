// What judging says of single elements. An element gets a Grade, an output a
// Judgement, and a case a Verdict.
#ifndef ORACLE_BOUNDS_ELEMENT_RESULTS_H_
#define ORACLE_BOUNDS_ELEMENT_RESULTS_H_

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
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
  double magnitude = 0;  // Of the exact result.
  double error = 0;      // Only of a wrong value.
  // Far more than any rounding could explain.
  bool gross = true;
  // "the exact result is 1 (allowed: +/- 6 ulp)"
  std::string expectation = {};
};

// The right element that is off by the most ulps.
struct FurthestOff {
  auto fields() { return std::tie(ulps, got, exact); }

  double ulps = 0;
  double got = 0;
  double exact = 0;
  int64_t index = 0;
};

// The right element whose error came nearest to its bound.
struct Closest {
  void Add(const Closest& other) {
    if (other.share > share)
      std::tie(share, ulps, index) =
          std::tie(other.share, other.ulps, other.index);
    if (other.worst.ulps > worst.ulps) worst = other.worst;
  }

  auto fields() { return std::tie(share, ulps, worst); }

  double share = 0;  // Of the bound, from 0 to 1.
  double ulps = 0;
  int64_t index = 0;
  FurthestOff worst = {};  // Where bounds differ, that is another element.
};

// The least relative errors that would have been caught, had all of an output's
// elements had them. They are infinite if none could be scaled.
struct LeastError {
  void Add(const LeastError& other) {
    too_large = std::min(too_large, other.too_large);
    too_small = std::min(too_small, other.too_small);
  }
  float either_way() const { return std::max(too_large, too_small); }

  float too_large = std::numeric_limits<float>::infinity();
  float too_small = std::numeric_limits<float>::infinity();
};

// Of each of an op's outputs, so that a sharp one covers for no other.
struct LeastErrors {
  LeastError& of(size_t output) {
    return outputs[std::min(output, outputs.size() - 1)];
  }
  void Add(const LeastErrors& other) {
    for (size_t i = 0; i < outputs.size(); ++i)
      outputs[i].Add(other.outputs[i]);
    longest_line = std::max(longest_line, other.longest_line);
  }
  // What would have been caught in any output, in either direction.
  std::optional<double> overall() const {
    std::optional<double> most;
    for (const LeastError& output : outputs) {
      if (std::isfinite(output.either_way()))
        most = std::max<double>(most.value_or(0), output.either_way());
    }
    return most;
  }

  auto fields() { return std::tie(outputs, longest_line); }

  std::array<LeastError, 8> outputs = {};
  int64_t longest_line = 0;  // The most terms that any of their steps takes.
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
