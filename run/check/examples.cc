#include "run/check/examples.h"

#include <chrono>

#include "base/work_meter.h"
#include "ops/core/validate.h"
#include "props/lost_bounds.h"
#include "run/check/climb.h"

namespace tc {

namespace {

Choices InShapesOfExamples(uint64_t seed, LargeValues values) {
  return {seed, Scale{.elements = 1,
                      .proportions = Proportions::kOfExamples,
                      .values = values}};
}

Case DrawnWithinLimits(const CaseSpace& space, Choices choices, DType dtype) {
  Case c;
  Metered(
      "drawing it", [&] { c = space.Draw(choices, dtype); },
      MostStepsToJudge(space.op()));
  return c;
}

// A gradient's cotangents stay as they were drawn, and so does an input of
// another dtype.
Case WithExamples(const CaseSpace& space, Case c) {
  const std::vector<Tensor>& examples = *space.op().values.examples;
  for (size_t i = 0; i < examples.size(); ++i) {
    if (examples[i].dtype() == c.inputs[i].dtype()) c.inputs[i] = examples[i];
  }
  c.in_place = false;
  return c;
}

}  // namespace

std::optional<Case> Examples::Drawn(Choices choices) {
  try {
    return DrawnWithinLimits(space_, std::move(choices), task_.stream.dtype);
  } catch (const TooLarge& error) {
    obstacle_ = error.what();
    return std::nullopt;
  }
}

std::optional<SeenFailure> Examples::Run(const Case& c) {
  const Verdict verdict = worker_.Try(c, Certainty::kFastTier);
  if (investigator_.IsSlowness(c, verdict, {})) {
    obstacle_ = verdict.message + ", and may only be slow; raise the timeout";
    return std::nullopt;
  }
  result_.counts.Add(verdict);
  result_.counts.sensitivity.Add(verdict.sensitivity);
  result_.counts.largest.Note(space_.op(), c, verdict);
  if (verdict.failed()) {
    return SeenFailure{.subject = c,
                       .verdict = verdict,
                       .certainty = Certainty::kFastTier,
                       .history = worker_.history(),
                       .index = result_.counts.cases - 1};
  }
  if (!verdict.passed()) {
    obstacle_ = verdict.is_left_out() ? verdict.message
                                      : "it declined them: " + verdict.message;
  } else if (2 * verdict.unjudged > verdict.elements) {
    obstacle_ = "most of their elements could not be judged";
  } else {
    ++passed_;
  }
  return std::nullopt;
}

void Examples::RunFirst() {
  const std::optional<Case> drawn =
      Drawn(InShapesOfExamples(task_.stream.seed, LargeValues::kUniform));
  if (!drawn) return;
  const Case c = WithExamples(space_, *drawn);
  waiting_ = Run(c);
  constexpr int64_t kFewElements = 1 << 14;
  if (waiting_ && c.InputElements() <= kFewElements)
    investigator_.Investigate(*std::exchange(waiting_, std::nullopt));
}

void Examples::RunRest() {
  using enum LargeValues;
  // The first two always have both signs, and tight bounds.
  constexpr LargeValues kValues[] = {kWhole,   kSharp,     kUniform,
                                     kSparse,  kSharp,     kUneven,
                                     kAsUsual, kOneSigned, kAsUsual};
  constexpr int64_t kLeastCases = 3;
  if (waiting_ && result_.findings.empty())
    investigator_.Investigate(*waiting_);
  // Where a kernel takes no other shapes, these are all the cases that it gets.
  const Counts& counts = result_.counts;
  const int64_t most =
      counts.unsupported > counts.cases ? task_.cases / 2 : std::ssize(kValues);
  const std::chrono::duration<double> time(
      task_.large_seconds.value_or(kDefaultLargeSeconds) / 2);
  const auto end = std::chrono::steady_clock::now() + time;
  for (int64_t i = 0; (task_.keeps_going || result_.findings.empty()) &&
                      !counts.cannot_run_here() &&
                      (i < kLeastCases ||
                       (i < most && std::chrono::steady_clock::now() < end));
       ++i) {
    const std::optional<Case> c = Drawn(InShapesOfExamples(
        Combine(task_.stream.seed, i + 1), kValues[i % std::ssize(kValues)]));
    if (const std::optional<SeenFailure> failure = c ? Run(*c) : std::nullopt)
      investigator_.Investigate(*failure);
  }
  if (passed_ == 0 && result_.findings.empty() && result_.known.empty() &&
      !counts.cannot_run_here()) {
    result_.doubts.push_back(absl::StrCat(
        Name(task_.stream.dtype),
        ": no case with the examples' shapes was checked: ", obstacle_));
  }
}

void DoubtLostBounds(const Task& task, KernelResult& result) {
  const CaseSpace& space = *task.drawing_space;
  if (!RootOf(space.op()).is_users || !result.findings.empty()) return;
  const DType dtype = task.stream.dtype;
  // They are the same in every run.
  std::vector<Case> cases;
  try {
    if (space.op().values.examples) {
      cases.push_back(DrawnWithinLimits(
          *task.space, InShapesOfExamples(0, LargeValues::kUniform), dtype));
      cases.push_back(WithExamples(space, cases[0]));
    } else {
      for (const uint64_t seed : {0, 1})
        cases.push_back(
            DrawnWithinLimits(space, {seed, Scale{.elements = 1024}}, dtype));
    }
  } catch (const Error&) {
    return;  // Its contract has no such case.
  }
  if (const auto where = WhereBoundsAreLost(space, cases))
    result.doubts.insert(result.doubts.begin(),
                         absl::StrCat(Name(dtype), ": ", *where));
}

}  // namespace tc
