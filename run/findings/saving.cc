// The part of Investigator that measures a fault, saves it and explains it.
#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <chrono>

#include "base/interrupt.h"
#include "corpus/campaign_files.h"
#include "corpus/store.h"
#include "ops/formula/stored_ops.h"
#include "run/findings/explain.h"
#include "run/findings/input_class.h"
#include "run/findings/investigator.h"
#include "run/findings/plotting.h"
#include "shrink/passes.h"

namespace tc {
namespace {

constexpr double kMostWorkToExplain = 1 << 26;

// One who replays a crash wants to see it once.
bool IsLoud(const Task& task, Property property) {
  return task.worker.shows_stderr && property >= Property::kCrash;
}

}  // namespace

Sampler Investigator::SamplerFor(Property property) {
  const TryCase quickly =
      tries_.Quickly(seen_.Has(Property::kHang) ? Property::kHang : property);
  const auto try_case = [this, quickly](const Case& c) {
    // A sample that is cut short would count what it did not try as passed.
    if (tries_.stopped()) throw Interrupted();
    return quickly(c);
  };
  // One who asks for few cases has a kernel that is slow.
  return {space_, task_.stream.dtype, try_case,
          task_.cases > 0 && !task_.is_exhaustive ? task_.cases : INT64_MAX};
}

void Investigator::CheckHowOftenItFails() {
  if (!result_.findings.empty() || space_.is_large_only()) return;
  std::vector<Mark> marks;
  for (const Finding& finding : result_.known) {
    if (finding.mark) marks.push_back(*finding.mark);
  }
  const auto worsening = SamplerFor(Property::kAccuracy).Compare(marks);
  if (!worsening) return;
  const auto& [c, verdict] = worsening->plainest;
  Search search(space_, tries_.Quickly(verdict.property), c, verdict,
                /*cautious=*/true);
  ShrinkCase(search);
  const auto failure = tries_.Reproduce(search.best(), verdict);
  Save({.dtype = task_.stream.dtype,
        .is_sampled = true,
        .beyond_mark = worsening->evidence},
       failure ? search.best() : c,
       failure.value_or(Reproduced{verdict, false}), &c, &worsening->plan);
}

InputClass Investigator::Classify(const Finding& finding, const Case& c) {
  if (finding.invalid) return InputClass::kInvalid;
  // Its own case says little of a fault that needs earlier calls or luck.
  if (!finding.is_steady()) return InputClass::kOrdinary;
  const Property property = finding.verdict.property;
  const bool may_try =
      !finding.known && !IsInterrupted() && !IsLoud(task_, property) &&
      (task_.cases > 0 || SizeOf(space_.op(), c).work <= kMostWorkToExplain);
  return InputClassOf(*task_.space, c, finding.verdict,
                      may_try ? tries_.Quickly(property) : TryCase());
}

bool Investigator::Adopt(Finding finding, const Case& c) {
  const size_t before = result_.findings.size();
  const auto failure = tries_.Reproduce(c, finding.verdict, finding.before);
  // A trial that draws other values may be the first to meet a rare failure.
  if (!failure && !finding.intermittent) return false;
  const Reproduced seen = failure.value_or(Reproduced{finding.verdict, false});
  finding.passes.clear();
  Save(std::move(finding), c, seen, &c);
  return result_.findings.size() > before;
}

void Investigator::Explain(Finding& finding, const Case& c, const Case* drawn) {
  const Property property = finding.verdict.property;
  if (finding.invalid || !finding.before.empty() || IsLoud(task_, property) ||
      task_.is_trial)
    return;
  if (task_.wants_plots && property <= Property::kMemory) {
    finding.map = MapWrongElements(space_.op(), drawn ? *drawn : c, worker_);
    // The picture of a large case has only some of its elements.
    if (!finding.map && drawn != nullptr && IsLarge(space_.op(), *drawn)) {
      finding.map = MapWrongElements(space_.op(), c, worker_);
      if (finding.map) finding.map->is_of_shrunk_case = true;
    }
  }
  if (SizeOf(space_.op(), c).work > kMostWorkToExplain) return;
  const auto start = std::chrono::steady_clock::now();
  // If the case passes as it is, any change would seem to explain it.
  if (finding.known || finding.intermittent ||
      property == Property::kDeterminism ||
      (property < Property::kCrash && !tries_.RecursHere(c, finding.verdict))) {
    return;
  }
  // This takes dozens of tries, and one who replays a case expects few.
  constexpr std::chrono::milliseconds kMostTimeOfOneTry(300);
  if ((drawn == nullptr || IsLarge(space_.op(), c)) &&
      std::chrono::steady_clock::now() - start > kMostTimeOfOneTry)
    return;
  finding.passes = EditsThatPass(*task_.space, c, tries_.Quickly(property));
}

void Investigator::Save(Finding finding, const Case& c,
                        const Reproduced& failure, const Case* drawn,
                        const Baseline* plan) {
  const Verdict& verdict = failure.verdict;
  const int64_t refused = tries_.TakeRefused();
  finding.cut_short |= refused > 0;
  finding.shrink_calls = std::max<int64_t>(finding.shrink_calls - refused, 0);
  finding.intermittent = !failure.every_time;
  if (finding.intermittent && !finding.invalid && plan == nullptr &&
      CountAs(seen_.MatchUnsteady(c, verdict))) {
    return;
  }
  finding.verdict = verdict;
  try {
    finding.input_class = Classify(finding, c);
  } catch (const Interrupted&) {
    finding.input_class = InputClassOf(*task_.space, c, verdict, {});
  }
  if (task_.is_trial) {
    finding.subject = c;
    return Record(std::move(finding), c);
  }
  CaseFile file = {
      space_.StandingAlone(c),
      Found{task_.backend->name, task_.kernel->name, Name(verdict.property),
            verdict.message.substr(0, verdict.message.find('\n')), std::nullopt,
            finding.intermittent,
            IsLeftOutByOrdinaryValues(*task_.space, c, verdict,
                                      finding.input_class)},
      finding.known, finding.invalid, finding.before};
  for (EarlierCase& one : file.before) {
    file.keeps_nan_bits |= WithPlainNans(one.content) != one.content;
    one.content = space_.StandingAlone(one.content);
  }
  AddFormulas(space_.op(), file);
  std::optional<SavingLock> lock;
  try {
    if (const Case plain = WithPlainNans(c); plain != c) {
      file.keeps_nan_bits |=
          !tries_.Afresh(plain, finding.before).FailsLike(verdict);
    }
    if (!finding.invalid && !space_.is_large_only()) {
      file.found->baseline =
          SamplerFor(verdict.property).Measure({c, verdict}, plan);
    }
    if (task_.shares_corpus) lock.emplace(task_.corpus, task_.kernel->name);
    if (CatchUp() && plan == nullptr &&
        CountAs(finding.invalid ? seen_.MatchInvalid(*finding.invalid, verdict)
                : finding.is_steady() ? seen_.MatchShrunk(c, verdict)
                                      : seen_.MatchUnsteady(c, verdict))) {
      return;
    }
  } catch (const Interrupted&) {
    finding.cut_short = true;  // What is known of it is still saved.
  }
  finding.subject = file.content;
  if (finding.mark) finding.mark = MarkOf(space_.op(), file, c, verdict);
  try {
    finding.file =
        SaveFinding(
            task_.corpus,
            absl::StrCat(Name(finding.dtype), "-", file.found->property), file)
            .string();
  } catch (const std::exception& error) {
    result_.errors.emplace_back(error.what());
  }
  lock.reset();
  const auto record = absl::MakeCleanup([&] { Record(std::move(finding), c); });
  Explain(finding, c, drawn);
}

}  // namespace tc
