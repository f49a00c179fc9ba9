#include "ops/judging/judging.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/work_meter.h"
#include "ops/core/case_size.h"
#include "ops/core/validate.h"
#include "ops/judging/algorithms.h"
#include "ops/judging/rankings.h"
#include "ops/judging/ties.h"
#include "oracle/bundle.h"
#include "oracle/estimate.h"
#include "oracle/expr/allowances.h"
#include "oracle/expr/node.h"
#include "tensor/contract.h"
#include "tensor/elements.h"

namespace tc {

namespace {

std::vector<Expr> BoundedReferences(const Op& op, const Contract& contract,
                                    const Case& c,
                                    const std::vector<Tensor>& outputs) {
  Inputs in = InputsOf(c);
  for (size_t i = 0; i < in.size(); ++i) {
    const std::string& name = op.schema.operand(i, in.size()).name;
    if (const auto block = LimitsOf(contract, name).int8_block)
      in.at(i) = OrAsInt8Blocks(in[i], *block);
  }
  std::vector<Expr> references =
      UnderAlgorithm(op, c, contract,
                     op.judging.reference_given
                         ? op.judging.reference_given(in, c.attrs, outputs)
                         : op.judging.reference(in, c.attrs));
  for (size_t i = 0; i < references.size(); ++i)
    references[i] = WithRightAnswers(references[i], outputs[i]);
  return references;
}

// Whether BoundedReferences would give just those of the prediction.
bool Serves(const Prediction& prediction, const Op& op,
            const Contract& contract, const Case& c,
            const std::vector<Tensor>& outputs) {
  if (prediction.contract != &contract ||
      prediction.inputs != c.inputs.data() || contract.algorithm != "direct" ||
      op.judging.reference_given)
    return false;
  for (const auto& [name, limits] : contract.tensors) {
    if (limits.int8_block) return false;
  }
  return std::ranges::equal(
      prediction.references, outputs, [](const Expr& y, const Tensor& output) {
        return WithRightAnswers(y, output).node() == y.node();
      });
}

// A NaN or an infinity must reach the outputs that share a coordinate with it.
std::vector<Landmark> LandmarksOf(const Case& c) {
  constexpr int kMostOfAnInput = 4;
  std::vector<Landmark> landmarks;
  for (const Tensor& x : c.inputs) {
    if (!Is(x.dtype(), kInexact) || AllFinite(x)) continue;
    for (int64_t part = 0, found = 0;
         part < PartCount(x) && found < kMostOfAnInput; ++part) {
      if (std::isfinite(ReadPart(x, part))) continue;
      ++found;
      const Ints at = Coordinates(x.shape(), part / PartCount(x.dtype()));
      for (size_t axis = 0; axis < at.size(); ++axis)
        landmarks.push_back({x.shape()[axis], at[axis]});
    }
  }
  return landmarks;
}

// The rest of a check takes some steps for each element, in filling, copying
// and calling the kernel. Judging may take a few times that.
Effort EffortFor(const Op& op, const Case& c, const CaseSize& size,
                 Sampling sampling) {
  constexpr double kLeast = 1e8;
  constexpr double kMost = 3e9;
  const auto elements = static_cast<double>(size.elements);
  return {sampling == Sampling::kIfNeeded
              ? MostStepsToJudge(op)
              : std::clamp(64 * elements, kLeast, kMost),
          std::clamp(std::max(24 * elements, size.work / 8), kLeast, kMost / 2),
          LandmarksOf(c)};
}

// What must be read to judge one element may be the whole of a large case.
double MostSteps(const Op& op, const CaseSize& size) {
  return std::max(2 * MostStepsToJudge(op),
                  400 * static_cast<double>(size.elements));
}

JointJudgement JudgeWith(std::optional<Effort> effort, const Op& op,
                         const Contract& contract, const Case& c,
                         const std::vector<Tensor>& outputs,
                         Certainty certainty, bool finds_closest,
                         const Prediction* prediction = nullptr) {
  if (op.judging.check) {
    using enum Sensitivity::Seen;
    return {.worst = op.judging.check(c, contract, outputs),
            .sensitivity = {kCaught, kCaught}};
  }
  const std::vector<Expr> references =
      prediction ? prediction->references
                 : BoundedReferences(op, contract, c, outputs);
  if (effort && !GainsFromSampling(references))
    effort->most_for_all = MostStepsToJudge(op);
  std::vector<Judgement> each = JudgeAll(
      references, contract, outputs, certainty, finds_closest,
      effort ? &*effort : nullptr, prediction ? &prediction->bundles : nullptr);
  JointJudgement joint;
  for (size_t i = 0; i < each.size(); ++i) {
    joint.closest.Add(each[i].closest);
    joint.least_errors.of(i).Add(each[i].least_errors.of(0));
    joint.least_errors.longest_line = std::max(
        joint.least_errors.longest_line, references[i].node()->longest_line);
    joint.unjudged += each[i].unjudged;
    joint.wrong += each[i].wrong;
    joint.passed_over += each[i].passed_over;
    joint.sensitivity.Add(each[i].sensitivity);
    if (each[i].worst && !joint.worst)
      joint.worst = {i, *std::move(each[i].worst)};
  }
  if (!joint.worst) joint.worst = CheckTies(op, c, contract, outputs);
  return joint;
}

}  // namespace

JointJudgement JudgeCase(const Op& op, const Contract& contract, const Case& c,
                         const std::vector<Tensor>& outputs,
                         Certainty certainty, bool finds_closest,
                         Sampling sampling, const Prediction* prediction) {
  constexpr int64_t kFewInputs = 1 << 13;
  const bool may_sample =
      (sampling == Sampling::kIfCheaper && c.InputElements() > kFewInputs) ||
      IsLarge(op, c);
  if (!may_sample)
    return JudgeWith({}, op, contract, c, outputs, certainty, finds_closest,
                     prediction && Serves(*prediction, op, contract, c, outputs)
                         ? prediction
                         : nullptr);
  const CaseSize size = SizeOf(op, c);
  const Effort effort = EffortFor(op, c, size, sampling);
  JointJudgement joint;
  Metered(
      "judging it",
      [&] {
        joint = JudgeWith(effort, op, contract, c, outputs, certainty,
                          finds_closest);
      },
      MostSteps(op, size));
  return joint;
}

MapGrid::MapGrid(const Shape& shape) {
  for (const int64_t extent : shape) width = extent > 1 ? extent : width;
  height = ElementCount(shape) / width;
  rows = std::min<int64_t>(height, 48);
  columns = std::min<int64_t>(width, 128);
}

Ints MapGrid::Middles() const {
  Ints indices;
  for (int64_t i = 0; i < rows * columns; ++i) {
    indices.push_back((2 * (i / columns) + 1) * height / (2 * rows) * width +
                      (2 * (i % columns) + 1) * width / (2 * columns));
  }
  return indices;
}

std::vector<std::vector<ElementGrade>> GradeCase(
    const Op& op, const Contract& contract, const Case& c,
    const std::vector<Tensor>& outputs) {
  std::vector<std::vector<ElementGrade>> grades;
  if (op.judging.check) return grades;
  const bool is_large = IsLarge(op, c);
  for (const Expr& y : BoundedReferences(op, contract, c, outputs)) {
    const Ints some = is_large ? MapGrid(y.shape()).Middles() : Ints();
    grades.push_back(GradeElements(y, contract, outputs[grades.size()],
                                   is_large ? &some : nullptr));
  }
  return grades;
}

}  // namespace tc
