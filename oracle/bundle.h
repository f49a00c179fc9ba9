// The outputs of a gradient share most of their steps, so they are evaluated as
// one expression wherever that gives each the same bound.
#ifndef ORACLE_BUNDLE_H_
#define ORACLE_BUNDLE_H_

#include <vector>

#include "oracle/judge.h"

namespace tc {

struct Bundle {
  Expr joined;  // The elements of its members, one after the other.
  DType dtype;
  std::vector<size_t> members;
};

std::vector<Bundle> Bundled(const std::vector<Expr>& references,
                            const std::vector<DType>& dtypes);

// evaluate is ExactResult or QuickResult.
std::vector<Tensor> ResultsOf(const std::vector<Expr>& references,
                              const std::vector<DType>& dtypes,
                              Tensor (*evaluate)(const Expr&, DType));

// One for each output. Only the sums of their counts mean anything.
std::vector<Judgement> JudgeAll(const std::vector<Expr>& references,
                                const Contract& contract,
                                const std::vector<Tensor>& outputs,
                                Certainty certainty, bool finds_closest,
                                const Effort* effort = nullptr);

}  // namespace tc

#endif  // ORACLE_BUNDLE_H_
