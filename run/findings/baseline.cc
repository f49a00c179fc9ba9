#include "run/findings/baseline.h"

#include <absl/strings/str_format.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <climits>

#include "props/fingerprint.h"

namespace tc {
namespace {

constexpr int64_t kMostCases = 100;
// Each costs a new process, or a time limit.
constexpr int64_t kMostCrashesAndHangs = 12;
// For a kernel that compiles for each shape.
constexpr std::chrono::seconds kMostTime(10);

// For a fault that needs a case of that many elements.
Baseline PlanFor(int64_t elements) {
  constexpr int64_t kLeastCases = 24;
  constexpr int64_t kElementsInAll = 1 << 20;
  // No sample of ordinary cases would show a fault that needs more.
  if (elements > kOrdinaryElements / 2) elements = 0;
  const auto plan = [&](int64_t least_size) {
    const auto size = static_cast<int64_t>(
        std::bit_ceil<uint64_t>(std::max(least_size, 4 * elements)));
    return SampleCounts{
        size, std::clamp(kElementsInAll / size, kLeastCases, kMostCases)};
  };
  return {plan(512), plan(1 << 15)};
}

auto Rarity(const FailingCase& failure) {
  return std::tuple(std::popcount(UnusualValues(failure.subject)),
                    !failure.verdict.gross, failure.subject.InputElements());
}

bool IsFarMore(double now, int64_t cases_now, double then, int64_t cases_then) {
  constexpr double kMostOddsRatio = 4;
  // A few cases are added against the claim, since a sample may be small.
  const double odds_now = now / (static_cast<double>(cases_now) - now + 2);
  const double odds_then =
      (then + 2) / (static_cast<double>(cases_then) - then + 1);
  return odds_now > kMostOddsRatio * odds_then;
}

// A sample counts the failures of all faults, so the worst speaks for all.
std::optional<SampleCounts> WorstOf(const std::vector<Mark>& marks,
                                    SampleCounts Baseline::* which) {
  std::optional<SampleCounts> worst;
  for (const Mark& mark : marks) {
    if (!mark.baseline) continue;
    const SampleCounts& own = *mark.baseline.*which;
    if (!worst || std::pair(own.share(), own.wrong) >
                      std::pair(worst->share(), worst->wrong))
      worst = own;
  }
  return worst;
}

std::optional<std::string> EvidenceAgainst(const std::vector<Mark>& marks,
                                           SampleCounts Baseline::* which,
                                           const SampleCounts& now) {
  const auto allows = [&](auto count) {
    return std::ranges::any_of(marks, [&](const Mark& mark) {
      if (!mark.baseline) return false;
      const SampleCounts& then = *mark.baseline.*which;
      return !IsFarMore(static_cast<double>(now.*count), now.cases,
                        static_cast<double>(then.*count), then.cases);
    });
  };
  const SampleCounts then = *WorstOf(marks, which);
  if (!allows(&SampleCounts::failed)) {
    return absl::StrCat("it fails ", now.failed, " of ", now.cases,
                        " sampled cases, and was accepted when it failed ",
                        then.failed, " of ", then.cases);
  }
  if (allows(&SampleCounts::wrong)) return std::nullopt;
  const auto percent = [](const SampleCounts& sample) {
    return 100 * sample.wrong /
           static_cast<double>(std::max<int64_t>(sample.cases, 1));
  };
  return absl::StrFormat(
      "%.0f%% of a sampled case's elements are wrong, and it was accepted at "
      "%.0f%%",
      percent(now), percent(then));
}

}  // namespace

template <typename Visit>
SampleCounts Sampler::Take(const SampleCounts& plan, Visit visit) const {
  const auto deadline = std::chrono::steady_clock::now() + kMostTime;
  const int64_t cases = std::min({plan.cases, most_cases_, kMostCases});
  SampleCounts sample = {
      std::min(plan.size, MostOrdinaryElements(space_.contract()))};
  for (int64_t lost = 0; sample.cases < cases && lost < kMostCrashesAndHangs &&
                         std::chrono::steady_clock::now() < deadline;) {
    Choices choices(CombineText(sample.cases++, "baseline"), sample.size);
    FailingCase one = {space_.Draw(choices, dtype_), {}};
    const Verdict& verdict = one.verdict = try_case_(one.subject);
    if (!verdict.failed()) continue;
    ++sample.failed;
    if (verdict.wrong > 0) {
      sample.wrong +=
          static_cast<double>(verdict.wrong) /
          static_cast<double>(std::max(verdict.elements, verdict.wrong));
    }
    lost += verdict.property >= Property::kCrash;
    visit(std::move(one));
  }
  return sample;
}

Baseline Sampler::Measure(const FailingCase& fault,
                          const Baseline* plan) const {
  Baseline baseline = plan ? *plan : PlanFor(fault.subject.InputElements());
  const auto note = [&](const Verdict& verdict, double& worst) {
    if (verdict.FailsLike(fault.verdict) && std::isfinite(verdict.excess))
      worst = std::max(worst, verdict.excess);
  };
  note(fault.verdict, baseline.worst);
  baseline.gross = fault.verdict.gross;
  // Unusual values that the fault does not need may bring another.
  const unsigned other_kinds = ~UnusualValues(fault.subject);
  constexpr int kSpareReach = 2;
  const int reach =
      std::max(ValueReach(space_.op(), fault.subject), 0) + kSpareReach;
  const auto note_errors = [&](const FailingCase& one) {
    if (one.verdict.wrong == 0) return;
    const auto within = [&](int most_reach) {
      const std::optional<Case> c =
          WithOrdinaryValues(space_, one.subject, other_kinds, most_reach);
      return c ? try_case_(*c) : one.verdict;
    };
    note(within(INT_MAX), baseline.worst_anywhere);
    const Verdict alike = within(reach);
    note(alike, baseline.worst);
    baseline.gross |= alike.FailsLike(fault.verdict) && alike.gross;
  };
  baseline.small = Take(baseline.small, note_errors);
  baseline.large = Take(baseline.large, note_errors);
  baseline.worst_anywhere = std::max(baseline.worst_anywhere, baseline.worst);
  return baseline;
}

std::optional<Worsening> Sampler::Compare(
    const std::vector<Mark>& marks) const {
  const std::optional<SampleCounts> small = WorstOf(marks, &Baseline::small);
  if (marks.empty() ||
      (!small && std::ranges::any_of(marks, &Mark::may_be_everywhere))) {
    return std::nullopt;
  }
  const Baseline plan =
      small ? Baseline{*small, *WorstOf(marks, &Baseline::large)} : PlanFor(0);
  for (const auto which : {&Baseline::small, &Baseline::large}) {
    std::optional<FailingCase> plainest;
    int64_t ruined = 0;
    const SampleCounts now = Take(plan.*which, [&](FailingCase one) {
      ruined +=
          one.verdict.gross && 2 * one.verdict.wrong > one.verdict.elements;
      if (!plainest || Rarity(one) < Rarity(*plainest))
        plainest = std::move(one);
    });
    std::optional<std::string> evidence;
    if (small) {
      evidence = EvidenceAgainst(marks, which, now);
    } else if (2 * ruined > now.cases + 4) {
      evidence = absl::StrCat("most elements are grossly wrong in ", ruined,
                              " of ", now.cases, " sampled cases");
    }
    if (evidence) return Worsening{*std::move(plainest), *evidence, plan};
  }
  return std::nullopt;
}

}  // namespace tc
