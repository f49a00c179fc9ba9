// The outputs of a gradient share most of their steps, so they are evaluated as
// one expression wherever that gives each the same bound.
#ifndef ORACLE_BUNDLE_H_
#define ORACLE_BUNDLE_H_

#include <optional>
#include <vector>

#include "oracle/judge.h"

namespace tc {

struct Bundle {
  Expr joined;  // The elements of its members, one after the other.
  DType dtype;
  std::vector<size_t> members;
  std::optional<Bounds> bounds = {};
};

// What was worked out of a case before its kernel ran, and need not be again.
// The case and the contract must outlive it, unchanged.
struct Prediction {
  const Contract* contract = nullptr;  // Null if nothing was.
  const Tensor* inputs = nullptr;      // Those that the references point to.
  std::vector<Expr> references = {};
  std::vector<Bundle> bundles = {};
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
                                const Effort* effort = nullptr,
                                const std::vector<Bundle>* bundles = nullptr);

}  // namespace tc

#endif  // ORACLE_BUNDLE_H_
