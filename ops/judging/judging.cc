#include "ops/judging/judging.h"

#include "ops/judging/algorithms.h"
#include "ops/judging/ties.h"
#include "oracle/bundle.h"

namespace tc {

namespace {

std::vector<Expr> BoundedReferences(const Op& op, const Contract& contract,
                                    const Case& c) {
  return UnderAlgorithm(op, c, contract, ReferencesOf(op, c));
}

}  // namespace

JointJudgement JudgeCase(const Op& op, const Contract& contract, const Case& c,
                         const std::vector<Tensor>& outputs,
                         Certainty certainty, bool finds_closest) {
  if (op.judging.check)
    return {.worst = op.judging.check(c, contract, outputs)};
  std::vector<Judgement> each =
      JudgeAll(BoundedReferences(op, contract, c), contract, outputs, certainty,
               finds_closest);
  JointJudgement joint;
  for (size_t i = 0; i < each.size(); ++i) {
    if (each[i].closest.share > joint.closest.share)
      joint.closest = each[i].closest;
    joint.unjudged += each[i].unjudged;
    joint.wrong += each[i].wrong;
    if (each[i].worst && !joint.worst)
      joint.worst = {i, *std::move(each[i].worst)};
  }
  if (!joint.worst) joint.worst = CheckTies(op, c, contract, outputs);
  return joint;
}

std::vector<std::vector<ElementGrade>> GradeCase(
    const Op& op, const Contract& contract, const Case& c,
    const std::vector<Tensor>& outputs) {
  std::vector<std::vector<ElementGrade>> grades;
  if (op.judging.check) return grades;
  for (const Expr& y : BoundedReferences(op, contract, c))
    grades.push_back(GradeElements(y, contract, outputs[grades.size()]));
  return grades;
}

}  // namespace tc
