// Judging a kernel's output against an expression.
#ifndef ORACLE_JUDGE_H_
#define ORACLE_JUDGE_H_

#include <tensorcheck/contract.h>

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "oracle/expr/expr.h"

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

// One element's error and bound in ulps, which are 0 where it has none.
struct Appraisal {
  auto fields() { return std::tie(grade, ulps, allowed_ulps); }

  Grade grade = Grade::kRight;
  float ulps = 0;
  float allowed_ulps = 0;
};

struct Judgement {
  int64_t unjudged = 0;
  int64_t wrong = 0;
  std::optional<Mismatch> worst = {};
  Closest closest = {};
};

enum class Certainty {
  kFastTier,   // Enough to steer a search.
  kConfirmed,  // A mismatch holds in multiple precision too.
};

// Finding the closest takes a little longer, so it is left out unless asked
// for.
Judgement Judge(const Expr& reference, const Contract& contract,
                const Tensor& output, Certainty certainty,
                bool finds_closest = false);

// Of each element, by the fast tier.
std::vector<Appraisal> Appraise(const Expr& reference, const Contract& contract,
                                const Tensor& output);

// The exact result, rounded once.
Tensor ExactResult(const Expr& reference, DType dtype);
// The fast tier's, which may round the other way, or lose what cancels.
Tensor QuickResult(const Expr& reference, DType dtype);

// How many of these elements, 256 at most, would get no verdict.
int64_t UnjudgedAmong(const Expr& reference, const Contract& contract,
                      DType dtype, const Ints& indices);

}  // namespace tc

#endif  // ORACLE_JUDGE_H_
