// The one way in which a case's outputs are judged, whatever its op.
#ifndef OPS_JUDGING_JUDGING_H_
#define OPS_JUDGING_JUDGING_H_

#include <optional>
#include <vector>

#include "ops/core/op.h"

namespace tc {

// The judgements of a case's outputs, added up.
struct JointJudgement {
  int64_t unjudged = 0;
  int64_t wrong = 0;
  std::optional<WrongElement> worst = {};  // Of the first output that has one.
  Closest closest = {};
};

JointJudgement JudgeCase(const Op& op, const Contract& contract, const Case& c,
                         const std::vector<Tensor>& outputs,
                         Certainty certainty, bool finds_closest);

// Each element of each output. Empty if the op has many right answers.
std::vector<std::vector<ElementGrade>> GradeCase(
    const Op& op, const Contract& contract, const Case& c,
    const std::vector<Tensor>& outputs);

}  // namespace tc

#endif  // OPS_JUDGING_JUDGING_H_
