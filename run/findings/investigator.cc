#include "run/findings/investigator.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <climits>

#include "base/interrupt.h"
#include "run/findings/slowness.h"
#include "shrink/passes.h"
#include "worker/pace.h"

namespace tc {

namespace fs = std::filesystem;

Investigator::Investigator(const Task& task, Worker& worker,
                           KernelResult& result)
    : task_(task),
      space_(*task.drawing_space),
      worker_(worker),
      result_(result),
      tries_(worker, [this] { return IsOutOfTime(); }),
      seen_(space_, result) {
  for (const SavedCase* saved : task.saved) {
    if (task.shares_corpus)
      files_read_.insert(fs::weakly_canonical(saved->path));
  }
}

bool Investigator::IsOutOfTime() const {
  return (task_.stopped && task_.stopped()) ||
         (deadline_ && std::chrono::steady_clock::now() > *deadline_);
}

// The top tier would be slow over every recurrence of a seen fault.
Certainty Investigator::certainty() const {
  return seen_.has_valid_cases() ? Certainty::kFastTier : Certainty::kConfirmed;
}

std::optional<double> Investigator::TimeLimit(const Worker& drawing) const {
  if (!seen_.Has(Property::kHang)) return std::nullopt;
  return Tries::SecondsAmongHangs(drawing);
}

bool Investigator::IsSlowness(const Case& c, const Verdict& verdict,
                              std::optional<double> seconds) {
  if (!verdict.failed() || verdict.property != Property::kHang) return false;
  // A call that did return has its own time.
  const double waited = verdict.times.calls > 0
                            ? verdict.times.call
                            : seconds.value_or(worker_.MostSeconds());
  if (!IsMerelySlow(*task_.space, worker_, c, waited)) return false;
  worker_.pace().Note(SizeOf(space_.op(), c).work, waited);
  return true;
}

void Investigator::Remember(Finding finding) {
  finding.recurrences = 0;
  const Case completed = finding.subject;
  Record(std::move(finding), completed);
}

void Investigator::Record(Finding finding, const Case& completed) {
  if (task_.shares_corpus && !finding.file.empty())
    files_read_.insert(fs::weakly_canonical(finding.file));
  seen_.Add(std::move(finding), completed);
}

bool Investigator::CountAs(Finding* seen) {
  if (seen != nullptr) ++seen->recurrences;
  return seen != nullptr;
}

bool Investigator::CountIfSeen(const Search& search,
                               const SeenFailure& failure) {
  Finding* seen = seen_.MatchShrunk(search.best(), search.verdict());
  if (seen == nullptr)
    seen = seen_.MatchGrown(search, tries_.Quickly(failure.verdict.property));
  if (!CountAs(seen)) return false;
  if (seen->mark) LookPastMark(*seen->mark, failure);
  return true;
}

// A case may hold a known fault and a new one, and shrink to the first. So it
// must pass once it lacks the values that the known one needs.
void Investigator::LookPastMark(const Mark& mark, const SeenFailure& failure) {
  const int reach = mark.OrdinaryReach(space_.op()).value_or(-1);
  std::optional<Case> rest =
      mark.NeedsNegativeValues(space_.op())
          ? WithoutNegativeData(space_, failure.subject)
          : WithOrdinaryValues(space_, failure.subject,
                               UnusualValues(mark.needs),
                               reach < 0 ? INT_MAX : reach);
  if (!rest) return;
  const std::optional<double> seconds = TimeLimit(worker_);
  Verdict verdict = worker_.Try(*rest, Certainty::kFastTier, seconds);
  if (!verdict.failed()) return;
  waiting_.push_back({.subject = *std::move(rest),
                      .verdict = std::move(verdict),
                      .certainty = Certainty::kFastTier,
                      .had_whole_time_limit = !seconds,
                      .history = worker_.history(),
                      .index = failure.index});
}

// A candidate may fail in a way that no case has so far.
TryCase Investigator::NotingOtherFailures(TryCase try_case,
                                          const SeenFailure& failure) {
  return [this, try_case = std::move(try_case), &failure](const Case& c) {
    Verdict verdict = try_case(c);
    const auto is_alike = [&](const SeenFailure& other) {
      return verdict.FailsLike(other.verdict);
    };
    if (verdict.failed() && !is_alike(failure) && !seen_.HasKindOf(verdict) &&
        std::ranges::none_of(waiting_, is_alike)) {
      waiting_.push_back({.subject = c,
                          .verdict = verdict,
                          .certainty = Certainty::kFastTier,
                          .had_whole_time_limit = false,
                          .history = worker_.history(),
                          .index = failure.index});
    }
    return verdict;
  };
}

bool Investigator::Investigate(const SeenFailure& failure) {
  if (task_.shrink_seconds)
    deadline_ = std::chrono::steady_clock::now() +
                std::chrono::duration<double>(*task_.shrink_seconds);
  Activity* activity = task_.worker.activity;
  std::string before = activity ? activity->Set("shrinking a failure") : "";
  const auto lift = absl::MakeCleanup([&] {
    deadline_.reset();
    if (activity != nullptr) activity->Set(std::move(before));
  });
  bool is_settled = InvestigateOne(failure);
  // Each may lead to another, and that must end.
  constexpr int kMostWaiting = 32;
  // One finding fails the kernel, and the cases that follow can show more.
  for (int i = 0; i < kMostWaiting && !waiting_.empty() &&
                  result_.findings.empty() && !task_.shrinks_saved;
       ++i) {
    const SeenFailure next = std::move(waiting_.front());
    waiting_.pop_front();
    is_settled &= InvestigateOne(next);
  }
  waiting_.clear();
  return is_settled;
}

bool Investigator::InvestigateOne(const SeenFailure& failure) {
  tries_.TakeRefused();
  // It holds the best case so far, which is saved if the run is interrupted.
  Finding finding = {.dtype = task_.stream.dtype,
                     .subject = failure.failing(),
                     .verdict = failure.verdict,
                     .case_index = failure.index,
                     .drawn_elements = failure.failing().InputElements(),
                     .beyond_mark = failure.beyond_mark};
  if (failure.invalid_case) finding.invalid = failure.invalid_case->how;
  if (failure.source != nullptr) {
    finding.shrunk_from = failure.source->path;
    CaseFile file = failure.source->file;
    file.content = failure.subject;
    if (task_.shrinks_saved) {
      TakeMark(file, RelationOf(file, *task_.backend, *task_.kernel), finding);
    }
  }
  const bool may_be_seen = seen_.Has(failure.verdict.property);
  const size_t saved = result_.findings.size() + result_.known.size();
  try {
    CatchUp();
    if (!failure.invalid_case) return InvestigateValid(failure, finding);
    InvestigateInvalid(failure, finding);
    return true;
  } catch (const Interrupted&) {
    if (!may_be_seen && failure.had_whole_time_limit &&
        result_.findings.size() + result_.known.size() == saved) {
      finding.cut_short = true;
      // Nothing has shown that it recurs, and a race that then passes is not
      // mended.
      const Contract& contract = space_.contract();
      const bool may_race = finding.intermittent || !contract.deterministic ||
                            contract.device != "cpu" ||
                            finding.verdict.property == Property::kDeterminism;
      Save(finding, finding.subject,
           {finding.verdict, /*every_time=*/!may_race});
    }
    throw;
  }
}

// Returns false if it turns out to be a fault that was seen before.
bool Investigator::Shrink(Search& search, const SeenFailure& failure) {
  const DType dtype = task_.stream.dtype;
  // Stage one changes values as it goes, which could lead to another fault.
  if (!search.cautious() && !space_.is_large_only())
    LowerChoices(search, failure.choices, dtype);
  ShrinkCase(search);
  if (CountIfSeen(search, failure)) return false;
  ShrinkAndRedraw(search, dtype);
  return !CountIfSeen(search, failure) &&
         !CountAs(seen_.MatchInOtherValues(
             search, tries_.Quickly(search.verdict().property)));
}

bool Investigator::InvestigateValid(const SeenFailure& failure,
                                    Finding& finding) {
  const Case& drawn = failure.subject;
  const Verdict& first = failure.verdict;
  if (first.property == Property::kHang && CountAs(seen_.MatchHang(drawn)))
    return true;
  const bool may_be_seen = seen_.Has(first.property);
  // Who brings a case wants its own fault, and not a simpler one.
  const bool cautious =
      may_be_seen || (failure.source != nullptr && failure.choices.empty());
  enum class End : uint8_t { kSeen, kSaved, kStopped, kMisled };
  const auto shrink_by = [&](const TryCase& try_case, const Verdict& verdict) {
    Search search(space_, NotingOtherFailures(try_case, failure), drawn,
                  verdict, cautious, seen_.LeastExcess(verdict));
    const auto keep_best = absl::MakeCleanup([&] {
      finding.subject = search.best();
      finding.verdict = search.verdict();
    });
    if (!Shrink(search, failure)) return End::kSeen;
    if (tries_.stopped() && may_be_seen) return End::kStopped;
    finding.shrink_calls += search.calls();
    finding.cut_short = search.ran_out_of_time();
    finding.worst = search.worst();
    const auto failure = tries_.Reproduce(search.best(), first);
    if (!failure) return End::kMisled;
    Save(finding, search.best(), *failure, &drawn);
    return End::kSaved;
  };
  const bool recurs = first.property == Property::kHang
                          ? tries_.Quickly(first.property)(drawn).failed()
                          : tries_.RecursHere(drawn, first);
  End end =
      recurs ? shrink_by(tries_.Quickly(first.property), first) : End::kMisled;
  if (end != End::kMisled) return end != End::kStopped;
  const auto again = tries_.Reproduce(drawn, first);
  if (!again) {
    InvestigateUnsteady(failure, finding);
    return true;
  }
  // The fast tier, a short time limit or the kernel's own state misled us.
  end = shrink_by(tries_.Strictly(), again->verdict);
  if (end == End::kMisled) Save(finding, drawn, *again, &drawn);
  return end != End::kStopped;
}

void Investigator::InvestigateInvalid(const SeenFailure& failure,
                                      Finding& finding) {
  const InvalidCase& drawn = *failure.invalid_case;
  const Verdict& first = failure.verdict;
  if (CountAs(seen_.MatchInvalid(drawn.how, first))) return;
  const auto [shrunk, calls] =
      ShrinkInvalidCase(space_, tries_.Quickly(first.property), failure.subject,
                        failure.choices, drawn, first);
  finding.shrink_calls = calls;
  for (const InvalidCase* invalid_case : {&shrunk, &drawn}) {
    if (const auto failure = tries_.Reproduce(invalid_case->content, first)) {
      finding.invalid = invalid_case->how;
      return Save(finding, invalid_case->content, *failure);
    }
  }
  InvestigateUnsteady(failure, finding);
}

void Investigator::InvestigateUnsteady(const SeenFailure& failure,
                                       Finding& finding) {
  const Case& c = failure.failing();
  const Verdict& first = failure.verdict;
  finding.intermittent = true;  // Until something shows it every time.
  // Its call was cut short, so the kernel is to blame only if that recurs.
  const bool was_cut_off =
      first.killed_from_outside ||
      (first.property == Property::kHang && !failure.had_whole_time_limit);
  if (was_cut_off) {
    if (Verdict alone = tries_.Afresh(c); alone.failed()) {
      SeenFailure& other = waiting_.emplace_back(failure);
      other.verdict = std::move(alone);
      other.certainty = Certainty::kConfirmed;
      other.had_whole_time_limit = true;
      return;
    }
  } else if (first.property == Property::kAccuracy &&
             failure.certainty == Certainty::kFastTier) {
    // The fast tier can fail what is right.
    worker_.Retire();
    if (worker_.Try(c, Certainty::kFastTier).FailsLike(first)) return;
  }
  if (!first.killed_from_outside && CountAs(seen_.MatchUnsteady(c, first)))
    return;
  if (const auto shrunk =
          ShrinkSequence(space_, tries_.InSequence(first.property),
                         failure.history, c, first)) {
    const auto& [before, last] = shrunk->sequence;
    if (const auto failure = tries_.Reproduce(last, first, before)) {
      finding.before = before;
      finding.shrink_calls += shrunk->calls;
      finding.cut_short = shrunk->cut_short;
      if (!last.outputs.empty()) finding.invalid.reset();
      return Save(finding, last, *failure);
    }
  }
  if (!was_cut_off) return Save(finding, c, {first, /*every_time=*/false});
  if (first.killed_from_outside) {
    result_.warnings.push_back(
        "a worker was stopped from outside, so its case was run again: " +
        first.message);
  }
}

}  // namespace tc
