// Judging a kernel's output against an expression.
#ifndef ORACLE_JUDGE_H_
#define ORACLE_JUDGE_H_

#include <tensorcheck/contract.h>

#include <any>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "oracle/bounds/element_results.h"
#include "oracle/expr/expr.h"
#include "oracle/sample.h"

namespace tc {

struct Judgement {
  int64_t unjudged = 0;
  int64_t wrong = 0;
  std::optional<Mismatch> worst = {};
  Closest closest = {};
  int64_t passed_over = 0;        // Elements that were not looked at.
  Sensitivity sensitivity = {};   // Only with an Effort.
  LeastErrors least_errors = {};  // Found with the closest.
};

// How much work a large output is worth, in the steps of a WorkMeter, which
// must be active.
struct Effort {
  double most_for_all;  // If every element would take more, a sample is judged.
  double for_sample;
  std::vector<Landmark> landmarks = {};
};

enum class Certainty {
  kFastTier,   // Enough to steer a search.
  kConfirmed,  // A mismatch holds in multiple precision too.
};

// The fast tier's bounds of every element of one expression, under one
// contract.
struct Bounds {
  std::any values;
  std::vector<bool> is_unjudged;
};
Bounds BoundsOf(const Expr& reference, const Contract& contract, DType dtype);

// Finding the closest takes a little longer, so it is left out unless asked
// for. Known bounds save working them out.
Judgement Judge(const Expr& reference, const Contract& contract,
                const Tensor& output, Certainty certainty,
                bool finds_closest = false, const Effort* effort = nullptr,
                const Bounds* known = nullptr);

// Of each element, or of some, by the fast tier.
std::vector<ElementGrade> GradeElements(const Expr& reference,
                                        const Contract& contract,
                                        const Tensor& output,
                                        const Ints* some = nullptr);

// The exact result, rounded once.
Tensor ExactResult(const Expr& reference, DType dtype);
// The fast tier's, which may round the other way, or lose what cancels.
Tensor QuickResult(const Expr& reference, DType dtype);

// How many of these elements, 256 at most, would get no verdict.
int64_t UnjudgedAmong(const Expr& reference, const Contract& contract,
                      DType dtype, const Ints& indices, bool is_large = false);

// The share of a sample of its elements that are unjudged, or whose bound is as
// large as their value. Zeros do not count.
double LooseShareOf(const Expr& reference, const Contract& contract,
                    DType dtype);

}  // namespace tc

#endif  // ORACLE_JUDGE_H_
