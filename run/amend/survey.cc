#include "run/amend/survey.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "base/work_meter.h"
#include "ops/core/validate.h"
#include "ops/space/ladder.h"
#include "oracle/bundle.h"
#include "props/checker.h"
#include "tensor/layout.h"

namespace tc {
namespace {

constexpr int64_t kSurveyedCases = 96;
constexpr double kMostWork = 1 << 22;
constexpr std::chrono::seconds kMostSurveyTime(3);

// Small ones first, and then a stride through all the sizes of a run.
std::vector<Choices> ChoicesToSurvey(const Task& task, const CaseSpace& space) {
  std::vector<Choices> all;
  all.reserve(kSurveyedCases);
  for (int64_t i = 0; i < kSurveyedCases; ++i) {
    all.push_back(
        task.stream.ChoicesOf(i < kSurveyedCases / 2 ? i : 13 * (i - 44)));
  }
  if (task.large_seconds == 0) return all;
  for (const Rung& rung : LadderFor(space, task.stream.seed)) {
    const auto outline = space.OutlineOf(rung.choices(), task.stream.dtype);
    if (outline && outline->size.work <= kMostWork && rung.scale.span == 0)
      all.push_back(rung.choices());
  }
  return all;
}

std::optional<Case> Drawn(const CaseSpace& space, Choices choices,
                          DType dtype) {
  try {
    Case c;
    Metered(
        "drawing it", [&] { c = space.Draw(choices, dtype); },
        MostStepsToJudge(space.op()));
    return c;
  } catch (const TooLarge&) {
    return std::nullopt;
  }
}

enum class Values : uint8_t { kAsDrawn, kScaled, kScaledAndPositive, kNoise };

// Makes each input's greatest value about 2 to 4, as a model's are. Returns
// false, and changes nothing, if the case would then be invalid.
bool Tame(const CaseSpace& space, Values values, Random& random, Case& c) {
  Case tame = c;
  for (size_t input = 0; input < c.inputs.size(); ++input) {
    Tensor& x = tame.inputs[input];
    if (!Is(x.dtype(), kInexact) ||
        !space.op().schema.operand(input, c.inputs.size()).is_data())
      continue;
    double most = 0;
    for (int64_t i = 0; i < PartCount(x); ++i)
      most = std::max(most, std::abs(ReadPart(x, i)));
    if (most == 0 || !std::isfinite(most)) most = 1;
    const Domain domain = space.DomainOf(FormOf(c), input);
    for (int64_t i = 0; i < PartCount(x); ++i) {
      double value = values == Values::kNoise
                         ? 4 * random.Real() - 2
                         : std::scalbn(ReadPart(x, i), 1 - std::ilogb(most));
      if (values == Values::kScaledAndPositive) value = std::abs(value);
      WritePart(x, i, domain.Conform(value));
    }
    RepeatAlongExpandedAxes(x);
  }
  if (!space.Repair(tame) || space.Complete(tame)) return false;
  c = std::move(tame);
  return true;
}

bool IsSharp(const Case& c, const Verdict& verdict) {
  // Well below the error of the narrow formats, unless the output is in one.
  double most = 0x1p-13;
  for (const Output& y : c.outputs) {
    if (const Format* format = Info(*y.dtype).format)
      most = std::max(most, 2 * format->epsilon());
  }
  return verdict.least_errors.overall().value_or(kInfinity) <= most;
}

}  // namespace

Survey SurveyOf(const Task& task, const CaseSpace& space, Worker& worker) {
  Survey survey;
  const auto keep = [](std::optional<FailingCase>& best, const Case& c,
                       const Verdict& verdict, double Verdict::* measure) {
    if (std::isfinite(verdict.*measure) &&
        verdict.*measure > (best ? best->verdict.*measure : 0))
      best = {c, verdict};
  };
  // The first call may have to start the worker.
  std::optional<std::chrono::steady_clock::time_point> deadline;
  int64_t number = 0;
  int lost = 0;
  Random random(task.stream.seed);
  for (const Choices& choices : ChoicesToSurvey(task, space)) {
    if (deadline && std::chrono::steady_clock::now() > *deadline) break;
    std::optional<Case> c = Drawn(space, choices, task.stream.dtype);
    if (!c) continue;
    const auto values = static_cast<Values>(++number % 4);
    const bool is_tame =
        values != Values::kAsDrawn && Tame(*task.space, values, random, *c);
    // In f16, "moderate" holds fewer values than "ordinary" does.
    if (task.space->Complete(*c)) continue;
    const Verdict verdict =
        worker.Try(*c, Certainty::kConfirmed, worker.AmpleSeconds(2));
    if (!deadline)
      deadline = std::chrono::steady_clock::now() + kMostSurveyTime;
    if (verdict.passed()) survey.is_sometimes_sharp |= IsSharp(*c, verdict);
    if (!verdict.failed()) continue;
    // Each of these costs a new worker.
    constexpr int kMostLost = 3;
    if (verdict.property >= Property::kCrash && ++lost == kMostLost) break;
    if (verdict.property != Property::kAccuracy ||
        verdict.result_range != ResultRange::kWithin)
      continue;
    keep(survey.furthest_past_bound, *c, verdict, &Verdict::excess);
    if (!is_tame) continue;
    survey.greatest_error =
        std::max(survey.greatest_error, verdict.error_beside_output);
    if (values == Values::kNoise)
      survey.error_on_noise =
          std::max(survey.error_on_noise, verdict.error_beside_output);
    constexpr int64_t kManyResults = 16;
    if ((values == Values::kScaledAndPositive ||
         verdict.elements >= kManyResults) &&
        std::isfinite(verdict.relative_error))
      keep(survey.grossest, *c, verdict, &Verdict::error_beside_output);
  }
  return survey;
}

std::optional<double> SensitivityUnder(const Contract& contract,
                                       const CaseSpace& space,
                                       const CaseStream& stream) {
  constexpr int64_t kMostElements = 4096;
  LeastErrors least;
  for (int64_t i = 0; i < kSurveyedCases; ++i) {
    const std::optional<Case> c =
        Drawn(space, stream.ChoicesOf(i), stream.dtype);
    if (!c || c->InputElements() > kMostElements || IsLarge(space.op(), *c))
      continue;
    std::vector<DType> dtypes;
    dtypes.reserve(c->outputs.size());
    for (const Output& y : c->outputs) dtypes.push_back(*y.dtype);
    const Verdict verdict = JudgeOutputs(
        space.op(), contract, *c,
        ResultsOf(ReferencesOf(space.op(), *c), dtypes, QuickResult),
        Certainty::kFastTier, /*finds_closest=*/true);
    if (verdict.passed()) least.Add(verdict.least_errors);
  }
  return least.overall();
}

}  // namespace tc
