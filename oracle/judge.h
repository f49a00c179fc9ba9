// Judging a kernel's output against an expression.
#ifndef ORACLE_JUDGE_H_
#define ORACLE_JUDGE_H_

#include <tensorcheck/contract.h>

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "oracle/bounds/element_results.h"
#include "oracle/expr/expr.h"

namespace tc {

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
std::vector<ElementGrade> GradeElements(const Expr& reference,
                                        const Contract& contract,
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
