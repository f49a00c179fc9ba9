#include "props/baseline.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <climits>

#include "props/traits.h"

namespace tc {
namespace {

constexpr int64_t kCases = 100;
constexpr int64_t kLeastCases = 16;
constexpr int64_t kLeastSize = 512;
constexpr int64_t kMostElements = 1 << 22;
// Each costs a new process, or a time limit.
constexpr int64_t kMostCrashesAndHangs = 12;
// For a kernel that compiles for each shape.
constexpr std::chrono::seconds kMostTime(10);

void NoteError(const Verdict& verdict, Baseline& baseline) {
  baseline.gross |= verdict.gross;
  if (std::isfinite(verdict.excess))
    baseline.worst = std::max(baseline.worst, verdict.excess);
}

auto Rarity(const FailingCase& failure) {
  return std::tuple(std::popcount(UnusualValues(failure.subject)),
                    !failure.verdict.gross, failure.subject.InputElements());
}

}  // namespace

Baseline PlanOfSample(int64_t elements, int64_t most_cases) {
  const auto size = static_cast<int64_t>(
      std::bit_ceil<uint64_t>(std::max(kLeastSize, 4 * elements)));
  return {size, std::min(std::clamp(kMostElements / size, kLeastCases, kCases),
                         most_cases)};
}

SampleOfCases TakeSample(const CaseSpace& space, DType dtype,
                         const Baseline& plan, const TryCase& try_case,
                         const FailingCase* fault) {
  const auto deadline = std::chrono::steady_clock::now() + kMostTime;
  SampleOfCases sample = {{std::min(plan.size, space.contract().max_elements)}};
  Baseline& baseline = sample.baseline;
  if (fault != nullptr) NoteError(fault->verdict, baseline);
  for (int64_t lost = 0; baseline.cases < std::min(plan.cases, kCases) &&
                         lost < kMostCrashesAndHangs &&
                         std::chrono::steady_clock::now() < deadline;) {
    Choices choices(CombineText(baseline.cases++, "baseline"), baseline.size);
    FailingCase one = {space.Draw(choices, dtype), {}};
    one.verdict = try_case(one.subject);
    if (!one.verdict.failed()) continue;
    ++baseline.failed;
    lost += one.verdict.property >= Property::kCrash;
    sample.ruined +=
        one.verdict.gross && 2 * one.verdict.wrong > one.verdict.elements;
    if (fault != nullptr && one.verdict.wrong > 0) {
      // Unusual values that the fault does not need may bring another.
      const std::optional<Case> alike = WithOrdinaryValues(
          space, one.subject, ~UnusualValues(fault->subject), INT_MAX);
      const Verdict verdict = alike ? try_case(*alike) : one.verdict;
      if (verdict.FailsLike(fault->verdict)) NoteError(verdict, baseline);
    }
    if (!sample.plainest || Rarity(one) < Rarity(*sample.plainest))
      sample.plainest = std::move(one);
  }
  return sample;
}

bool FailsFarMoreOften(const Baseline& now, const Baseline& then) {
  constexpr double kMostOddsRatio = 4;
  const auto odds = [](int64_t failed, int64_t passed) {
    return static_cast<double>(failed) / static_cast<double>(passed);
  };
  // A few cases are added against the claim, since a sample may be small.
  return odds(now.failed, now.cases - now.failed + 2) >
         kMostOddsRatio * odds(then.failed + 2, then.cases - then.failed + 1);
}

}  // namespace tc
