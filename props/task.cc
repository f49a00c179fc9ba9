#include "props/task.h"

#include <algorithm>
#include <chrono>

#include "corpus/store.h"
#include "props/shrink/passes.h"
#include "props/traits.h"
#include "props/twins.h"

namespace tc {
namespace {

// The least time that a call gets while we shrink. A hang is confirmed with the
// whole limit afterwards, and any other failure must not depend on the load.
constexpr double kSecondsWhileShrinkingAHang = 0.1;
constexpr double kSecondsWhileShrinking = 2;
constexpr double kMostSecondsOfHangs = 40;

class TaskRun {
 public:
  explicit TaskRun(const Task& task)
      : task_(task),
        space_(*task.drawing_space),
        worker_(*task.kernel, space_, task.worker) {}

  void Run(KernelResult& result) {
    result_ = &result;
    for (const SavedCase* saved : task_.saved) Replay(*saved);
    for (int64_t next = 0; next < task_.cases &&
                           (task_.keeps_going || result.findings.empty());) {
      std::optional<double> seconds;
      if (FindSeenOf(Property::kHang) || a_twin_hung_)
        seconds = worker_.AmpleSeconds(kSecondsWhileShrinkingAHang);
      // The top tier would be slow over every recurrence of a seen fault.
      const Certainty certainty =
          seen_.empty() ? Certainty::kConfirmed : Certainty::kFastTier;
      const auto [index, verdict, in_twin] = worker_.Hunt(
          task_.stream, next, task_.cases, result.tally, certainty, seconds);
      if (index == task_.cases) break;
      if (in_twin) {
        InvestigateTwin(index, verdict);
      } else {
        Investigate(index, verdict, certainty);
      }
      next = index + 1;
    }
  }

 private:
  // A fault that has been reported, or is known.
  struct Seen {
    Fingerprint fingerprint;
    bool known;
    size_t number;
  };

  void Record(Finding finding, const Case& completed) {
    auto& list = finding.known ? result_->known : result_->findings;
    if (finding.invalid) {
      a_twin_hung_ |= finding.verdict.property == Property::kHang;
    } else {
      seen_.push_back({Fingerprint(space_, completed, finding.verdict),
                       finding.known.has_value(), list.size()});
    }
    list.push_back(std::move(finding));
  }

  template <typename Predicate>
  const Seen* FindSeen(Predicate holds) const {
    const auto found = std::ranges::find_if(seen_, holds, &Seen::fingerprint);
    return found == seen_.end() ? nullptr : &*found;
  }

  const Seen* FindSeenOf(Property property) const {
    return FindSeen(
        [&](const Fingerprint& seen) { return seen.property == property; });
  }

  const Seen* FindExplanation(const Search& search) const {
    const Fingerprint print(space_, search.best(), search.verdict());
    return FindSeen(
        [&](const Fingerprint& seen) { return seen.Explains(print); });
  }

  // A tail that is skipped also loses a NaN, and that is no second fault. So if
  // a seen fault has this form, see whether its kind of values fail here too.
  const Seen* FindExplanationInOtherValues(const Search& search) {
    constexpr int kTries = 30;
    const Fingerprint print(space_, search.best(), search.verdict());
    if (print.size == Fingerprint::Size::kLeast && space_.op().elementwise &&
        print.plain_layouts) {
      return nullptr;
    }
    const Seen* alike = FindSeen(
        [&](const Fingerprint& seen) { return seen.HasFormOf(print); });
    const TryCase try_case = Quickly(print.property);
    for (int i = 0; alike != nullptr && i < kTries; ++i) {
      Case c = search.best();
      Choices choices(i, 1);
      space_.DrawValues(choices, c);
      if ((UnusualValues(c) & ~alike->fingerprint.unusual_values) != 0)
        continue;
      const Verdict verdict = try_case(c);
      if (!verdict.FailsLike(search.verdict()) ||
          (search.verdict().gross && !verdict.gross))
        continue;
      Search other(space_, try_case, std::move(c), verdict, /*cautious=*/true);
      ShrinkCase(other);
      if (FindExplanation(other) == alike) return alike;
    }
    return nullptr;
  }

  bool CountRecurrence(const Seen* seen) {
    if (seen == nullptr) return false;
    ++(seen->known ? result_->known : result_->findings)[seen->number]
          .recurrences;
    return true;
  }

  // Invalid cases that break one rule and fail alike show one missing check.
  bool CountRecurrence(const Twin& twin, const Verdict& verdict) {
    for (auto* list : {&result_->known, &result_->findings}) {
      for (Finding& seen : *list) {
        if (!seen.invalid || RuleIn(*seen.invalid) != RuleIn(twin.how) ||
            !verdict.FailsLike(seen.verdict)) {
          continue;
        }
        ++seen.recurrences;
        return true;
      }
    }
    return false;
  }

  // As `replay` would see it: in a new process, with the whole time limit.
  Verdict TryAfresh(const Case& c) {
    worker_.Retire();
    Verdict verdict = worker_.Try(c, Certainty::kConfirmed);
    if (verdict.blame_unsure && !c.outputs.empty()) {
      worker_.JudgeWithoutKernel(c);
    }
    return verdict;
  }

  // A failure by chance gets a few tries.
  std::optional<Verdict> Reproduce(const Case& c, const Verdict& expected) {
    const int tries = expected.property == Property::kHang ? 1 : 3;
    for (int i = 0; i < tries; ++i) {
      Verdict verdict = TryAfresh(c);
      if (verdict.FailsLike(expected)) return verdict;
    }
    return std::nullopt;
  }

  void Replay(const SavedCase& saved) {
    Case c = saved.file.content;
    if (const auto reason = saved.file.invalid ? task_.space->Excludes(c)
                                               : task_.space->Complete(c)) {
      ++result_->tally.outside_contract;
      result_->warnings.push_back(absl::StrCat(
          saved.path, " is skipped, being outside the contract: ", *reason));
      return;
    }
    const Verdict verdict = TryAfresh(c);
    result_->tally.Add(verdict);
    const std::optional<Found>& found = saved.file.found;
    const bool ours =
        !found || found->kernel.empty() || found->kernel == task_.kernel->name;
    if (!verdict.failed()) {
      if (ours && (found || saved.file.known) &&
          verdict.outcome == Verdict::Outcome::kPassed) {
        result_->mended.push_back(saved.path);
      }
      return;
    }
    Finding finding = {.dtype = task_.stream.dtype,
                       .subject = space_.StandingAlone(c),
                       .invalid = saved.file.invalid,
                       .verdict = verdict,
                       .file = saved.path};
    // What was accepted is one fault of one kernel, not whatever the case does.
    if (ours && (!found || found->property.empty() ||
                 found->property == Name(verdict.property))) {
      finding.known = saved.file.known;
    }
    Record(std::move(finding), c);
  }

  // Gives up once candidates that hang have cost too long.
  TryCase Trying(Certainty certainty, double least_seconds, bool afresh) {
    return [=, this, patience = kMostSecondsOfHangs](const Case& c) mutable {
      if (patience <= 0) return Verdict();
      if (afresh) worker_.Retire();
      const double seconds = worker_.AmpleSeconds(least_seconds);
      Verdict verdict = worker_.Try(c, certainty, seconds);
      if (verdict.failed() && verdict.property == Property::kHang)
        patience -= seconds;
      return verdict;
    };
  }
  TryCase Quickly(Property property) {
    return Trying(Certainty::kFastTier,
                  property == Property::kHang ? kSecondsWhileShrinkingAHang
                                              : kSecondsWhileShrinking,
                  /*afresh=*/false);
  }
  TryCase Strictly() {
    return Trying(Certainty::kConfirmed, task_.worker.timeout_seconds,
                  /*afresh=*/true);
  }

  // Returns false if it turns out to be a fault that was seen before.
  bool Shrink(Search& search, const ChoiceSequence& choices) {
    const DType dtype = task_.stream.dtype;
    // Stage one changes values as it goes, which could lead to another fault.
    if (!search.cautious()) LowerChoices(search, choices, dtype);
    ShrinkCase(search);
    if (CountRecurrence(FindExplanation(search))) return false;
    ShrinkAndRedraw(search, dtype);
    return !CountRecurrence(FindExplanation(search)) &&
           !CountRecurrence(FindExplanationInOtherValues(search));
  }

  void Investigate(int64_t index, const Verdict& first, Certainty certainty) {
    result_->tally.Add(first);
    // Each look at a hang costs a time limit, so all are taken for one fault.
    if (first.property == Property::kHang &&
        CountRecurrence(FindSeenOf(Property::kHang)))
      return;
    Choices choices = task_.stream.ChoicesOf(index);
    const Case drawn = space_.Draw(choices, task_.stream.dtype);
    const bool cautious = FindSeenOf(first.property) != nullptr;
    Finding finding = {.dtype = task_.stream.dtype,
                       .case_index = index,
                       .drawn_elements = drawn.InputElements()};
    Search quick(space_, Quickly(first.property), drawn, first, cautious);
    if (!Shrink(quick, choices.record())) return;
    finding.shrink_calls = quick.calls();
    finding.worst = quick.worst();
    const Verdict in_same_worker =
        first.property == Property::kAccuracy
            ? worker_.Try(quick.best(), Certainty::kConfirmed)
            : quick.verdict();
    if (const auto verdict = Reproduce(quick.best(), first)) {
      return Save(std::move(finding), quick.best(), *verdict);
    }
    // The fast tier, a short time limit or the kernel's own state misled us.
    if (const auto verdict = Reproduce(drawn, first)) {
      Search strict(space_, Strictly(), drawn, *verdict, cautious);
      if (!Shrink(strict, choices.record())) return;
      finding.shrink_calls += strict.calls();
      const auto last = Reproduce(strict.best(), first);
      return Save(std::move(finding), last ? strict.best() : drawn,
                  last.value_or(*verdict));
    }
    if (first.property == Property::kHang || first.blame_unsure ||
        (first.property == Property::kAccuracy &&
         certainty != Certainty::kConfirmed)) {
      result_->warnings.push_back(
          absl::StrCat("at case ", index, " ", first.message,
                       ", but not when that case was run again"));
      return;
    }
    // It did fail, and needs earlier calls or luck to do so again.
    finding.replays = false;
    const bool holds = in_same_worker.FailsLike(first);
    Save(std::move(finding), holds ? quick.best() : drawn,
         holds ? in_same_worker : first);
  }

  void InvestigateTwin(int64_t index, const Verdict& first) {
    const DType dtype = task_.stream.dtype;
    Choices choices = task_.stream.ChoicesOf(index);
    const Case valid = space_.Draw(choices, dtype);
    const Twin drawn = TwinOf(space_, task_.stream, index, valid).value();
    if (CountRecurrence(drawn, first)) return;
    const auto [shrunk, calls] = ShrinkTwin(
        space_, Quickly(first.property), valid, choices.record(), drawn, first);
    Finding finding = {.dtype = dtype,
                       .case_index = index,
                       .drawn_elements = drawn.content.InputElements(),
                       .shrink_calls = calls};
    for (const Twin* twin : {&shrunk, &drawn}) {
      finding.invalid = twin->how;
      if (const auto verdict = Reproduce(twin->content, first)) {
        return Save(std::move(finding), twin->content, *verdict);
      }
    }
    if (first.property == Property::kHang || first.blame_unsure) {
      result_->warnings.push_back(
          absl::StrCat("at the invalid twin of case ", index, " ",
                       first.message, ", but not when that was run again"));
      return;
    }
    finding.replays = false;
    Save(std::move(finding), drawn.content, first);
  }

  void Save(Finding finding, const Case& c, const Verdict& verdict) {
    finding.subject = space_.StandingAlone(c);
    finding.verdict = verdict;
    const Found found = {task_.backend, task_.kernel->name,
                         Name(verdict.property),
                         verdict.message.substr(0, verdict.message.find('\n'))};
    try {
      finding.file =
          SaveFinding(task_.corpus,
                      absl::StrCat(Name(finding.dtype), "-", found.property),
                      {finding.subject, found, {}, finding.invalid})
              .string();
    } catch (const std::exception& error) {
      result_->errors.emplace_back(error.what());
    }
    Record(std::move(finding), c);
  }

  const Task& task_;
  const CaseSpace& space_;
  Worker worker_;
  KernelResult* result_ = nullptr;
  std::vector<Seen> seen_;  // Of valid cases.
  bool a_twin_hung_ = false;
};

}  // namespace

KernelResult RunTask(const Task& task) {
  const auto start = std::chrono::steady_clock::now();
  KernelResult result;
  try {
    TaskRun(task).Run(result);
  } catch (const std::exception& error) {
    result.errors.emplace_back(error.what());
  }
  result.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start)
          .count();
  return result;
}

}  // namespace tc
