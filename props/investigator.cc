#include "props/investigator.h"

#include <algorithm>

#include "corpus/campaign_files.h"
#include "corpus/store.h"
#include "props/explain.h"
#include "props/select.h"
#include "props/shrink/passes.h"
#include "props/survey.h"

namespace tc {
namespace {

namespace fs = std::filesystem;

// The least time that a call gets while we shrink. A hang is confirmed with the
// whole limit afterwards, and any other failure must not depend on the load.
constexpr double kSecondsWhileShrinkingAHang = 0.1;
constexpr double kSecondsWhileShrinking = 2;
constexpr double kMostSecondsOfHangs = 40;

fs::path Plain(const fs::path& path) {
  return fs::absolute(path).lexically_normal();
}

bool IsAbout(const CaseFile& file, const Kernel& kernel) {
  return !file.found || file.found->kernel.empty() ||
         file.found->kernel == kernel.name;
}

// What was accepted is one fault of one kernel, not whatever the case does.
bool Accepts(const CaseFile& file, const Kernel& kernel,
             const Verdict& verdict) {
  return IsAbout(file, kernel) &&
         (!file.found || file.found->property.empty() ||
          file.found->property == Name(verdict.property));
}

}  // namespace

Investigator::Investigator(const Task& task, Worker& worker,
                           KernelResult& result)
    : task_(task),
      space_(*task.drawing_space),
      worker_(worker),
      result_(result) {
  for (const SavedCase* saved : task.saved)
    files_read_.insert(Plain(saved->path));
}

// The top tier would be slow over every recurrence of a seen fault.
Certainty Investigator::certainty() const {
  return seen_.empty() ? Certainty::kConfirmed : Certainty::kFastTier;
}

std::optional<double> Investigator::TimeLimit(const Worker& drawing) const {
  if (!a_twin_hung_ && FindSeenOf(Property::kHang) == nullptr)
    return std::nullopt;
  return drawing.AmpleSeconds(kSecondsWhileShrinkingAHang);
}

void Investigator::Remember(Finding finding) {
  finding.recurrences = 0;
  const Case completed = finding.subject;
  Record(std::move(finding), completed);
}

void Investigator::Record(Finding finding, const Case& completed) {
  if (!finding.file.empty()) files_read_.insert(Plain(finding.file));
  auto& list = finding.known ? result_.known : result_.findings;
  if (finding.invalid) {
    a_twin_hung_ |= finding.verdict.property == Property::kHang;
  } else {
    seen_.push_back({Fingerprint(space_, completed, finding.verdict),
                     finding.known.has_value(), list.size()});
  }
  list.push_back(std::move(finding));
}

template <typename Predicate>
const Investigator::Seen* Investigator::FindSeen(Predicate holds) const {
  const auto found = std::ranges::find_if(seen_, holds, &Seen::fingerprint);
  return found == seen_.end() ? nullptr : &*found;
}

const Investigator::Seen* Investigator::FindSeenOf(Property property) const {
  return FindSeen(
      [&](const Fingerprint& seen) { return seen.property == property; });
}

const Investigator::Seen* Investigator::FindExplanation(
    const Search& search) const {
  const Fingerprint print(space_, search.best(), search.verdict());
  return FindSeen(
      [&](const Fingerprint& seen) { return seen.Explains(print); });
}

// A tail that is skipped also loses a NaN, and that is no second fault. So if
// a seen fault has this form, see whether its kind of values fail here too.
const Investigator::Seen* Investigator::FindExplanationInOtherValues(
    const Search& search) {
  constexpr int kTries = 30;
  const Fingerprint print(space_, search.best(), search.verdict());
  if (print.size == Fingerprint::Size::kLeast && space_.op().elementwise &&
      print.plain_layouts) {
    return nullptr;
  }
  const Seen* alike =
      FindSeen([&](const Fingerprint& seen) { return seen.HasFormOf(print); });
  const TryCase try_case = Quickly(print.property);
  for (int i = 0; alike != nullptr && i < kTries; ++i) {
    Case c = search.best();
    Choices choices(i, 1);
    space_.DrawValues(choices, c);
    if ((UnusualValues(c) & ~alike->fingerprint.unusual_values) != 0) continue;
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

bool Investigator::CountRecurrence(const Seen* seen) {
  if (seen == nullptr) return false;
  ++(seen->known ? result_.known : result_.findings)[seen->number].recurrences;
  return true;
}

// Invalid cases that break one rule and fail alike show one missing check.
bool Investigator::CountRecurrence(const std::string& how,
                                   const Verdict& verdict) {
  for (auto* list : {&result_.known, &result_.findings}) {
    for (Finding& seen : *list) {
      if (!seen.invalid || RuleIn(*seen.invalid) != RuleIn(how) ||
          !verdict.FailsLike(seen.verdict)) {
        continue;
      }
      ++seen.recurrences;
      return true;
    }
  }
  return false;
}

bool Investigator::CountIfSeen(const Search& search) {
  return CountRecurrence(FindExplanation(search)) ||
         CountRecurrence(FindExplanationInOtherValues(search));
}

bool Investigator::CatchUp() {
  const fs::path folder = FolderOf(task_.corpus, task_.kernel->name);
  if (!task_.shares_corpus || !fs::is_directory(folder)) return false;
  std::vector<fs::path> files = ListCaseFiles(folder);
  std::erase_if(files, [&](const fs::path& file) {
    return !files_read_.insert(Plain(file)).second;
  });
  // The run has spoken of the bad files that were there when it began.
  std::vector<std::string> errors;
  const size_t before = result_.findings.size() + result_.known.size();
  const size_t mended = result_.mended.size();
  for (const SavedCase& saved : ReadSavedCases(files, errors)) {
    const Case& c = saved.file.content;
    if (c.op == space_.op().name &&
        space_.DataType(FormOf(c)) == task_.stream.dtype)
      Replay(saved);
  }
  result_.mended.resize(mended);  // A new one that passes fails only by chance.
  return result_.findings.size() + result_.known.size() > before;
}

// As `replay` would see it: in a new process, with the whole time limit.
Verdict Investigator::TryAfresh(const Case& c) {
  worker_.Retire();
  Verdict verdict = worker_.Try(c, Certainty::kConfirmed);
  // One that was killed from outside is not killed again.
  if (verdict.blame_unsure) verdict = worker_.Try(c, Certainty::kConfirmed);
  if (verdict.blame_unsure && !c.outputs.empty()) {
    worker_.JudgeWithoutKernel(c);
  }
  return verdict;
}

// A failure by chance gets a few tries.
std::optional<Verdict> Investigator::Reproduce(const Case& c,
                                               const Verdict& expected) {
  const int tries = expected.property == Property::kHang ? 1 : 3;
  for (int i = 0; i < tries; ++i) {
    Verdict verdict = TryAfresh(c);
    if (verdict.FailsLike(expected)) return verdict;
  }
  return std::nullopt;
}

void Investigator::Replay(const SavedCase& saved) {
  Case c = saved.file.content;
  if (const auto reason = saved.file.invalid ? task_.space->Excludes(c)
                                             : task_.space->Complete(c)) {
    ++result_.tally.outside_contract;
    result_.warnings.push_back(absl::StrCat(
        saved.path, " is skipped, being outside the contract: ", *reason));
    return;
  }
  const Verdict verdict = TryAfresh(c);
  result_.tally.Add(verdict);
  if (task_.shrinks_saved && !saved.file.invalid)
    return ShrinkSaved(saved, c, verdict);
  if (!verdict.failed()) {
    if (IsAbout(saved.file, *task_.kernel) &&
        (saved.file.found || saved.file.known) &&
        verdict.outcome == Verdict::Outcome::kPassed) {
      result_.mended.push_back(saved.path);
    }
    return;
  }
  Finding finding = {.dtype = task_.stream.dtype,
                     .subject = space_.StandingAlone(c),
                     .invalid = saved.file.invalid,
                     .verdict = verdict,
                     .file = saved.path};
  if (task_.shrinks_saved) {
    result_.warnings.push_back(
        saved.path +
        " is left as it is: an invalid case is shrunk only as it is drawn");
  }
  if (Accepts(saved.file, *task_.kernel, verdict))
    finding.known = saved.file.known;
  Explain(finding, c, nullptr);
  Record(std::move(finding), c);
}

// Gives up once candidates that hang have cost too long.
TryCase Investigator::Trying(Certainty certainty, double least_seconds,
                             bool afresh) {
  return [=, this, patience = kMostSecondsOfHangs](const Case& c) mutable {
    if (patience <= 0 || stopped()) {
      ++calls_refused_;
      return Verdict();
    }
    if (afresh) worker_.Retire();
    const double seconds = worker_.AmpleSeconds(least_seconds);
    Verdict verdict = worker_.Try(c, certainty, seconds);
    if (verdict.failed() && verdict.property == Property::kHang)
      patience -= seconds;
    return verdict;
  };
}
TryCase Investigator::Quickly(Property property) {
  return Trying(Certainty::kFastTier,
                property == Property::kHang ? kSecondsWhileShrinkingAHang
                                            : kSecondsWhileShrinking,
                /*afresh=*/false);
}

TryCase Investigator::Strictly() {
  return Trying(Certainty::kConfirmed, task_.worker.timeout_seconds,
                /*afresh=*/true);
}

// Returns false if it turns out to be a fault that was seen before.
bool Investigator::Shrink(Search& search, const ChoiceSequence& choices) {
  const DType dtype = task_.stream.dtype;
  // Stage one changes values as it goes, which could lead to another fault.
  if (!search.cautious()) LowerChoices(search, choices, dtype);
  ShrinkCase(search);
  if (CountRecurrence(FindExplanation(search))) return false;
  ShrinkAndRedraw(search, dtype);
  return !CountIfSeen(search);
}

void Investigator::ShrinkSaved(const SavedCase& saved, const Case& c,
                               const Verdict& verdict) {
  Lead lead = {.subject = c,
               .choices = saved.choices,
               .verdict = verdict,
               .source = &saved};
  if (verdict.outcome == Verdict::Outcome::kPassed && saved.twin_seed) {
    lead.twin = TwinOf(space_, c, *saved.twin_seed);
    if (lead.twin) lead.verdict = TryAfresh(lead.twin->content);
  }
  if (lead.verdict.failed()) {
    Investigate(lead);
  } else {
    result_.warnings.push_back(saved.path +
                               " does not fail, so there is nothing to shrink");
  }
}

bool Investigator::Investigate(const Lead& lead) {
  CatchUp();
  calls_refused_ = 0;
  Finding finding = {
      .dtype = task_.stream.dtype,
      .case_index = lead.index,
      .drawn_elements =
          (lead.twin ? lead.twin->content : lead.subject).InputElements()};
  if (lead.source != nullptr) {
    const CaseFile& file = lead.source->file;
    finding.shrunk_from = lead.source->path;
    if (Accepts(file, *task_.kernel, lead.verdict)) finding.known = file.known;
  }
  if (!lead.twin) return InvestigateValid(lead, std::move(finding));
  InvestigateTwin(lead, std::move(finding));
  return true;
}

bool Investigator::InvestigateValid(const Lead& lead, Finding finding) {
  const Case& drawn = lead.subject;
  const Verdict& first = lead.verdict;
  // Each look at a hang costs a time limit, so all are taken for one fault.
  if (first.property == Property::kHang &&
      CountRecurrence(FindSeenOf(Property::kHang)))
    return true;
  const bool may_be_seen = FindSeenOf(first.property) != nullptr;
  // Who brings a case wants its own fault, and not a simpler one.
  const bool cautious =
      may_be_seen || (lead.source != nullptr && lead.choices.empty());
  Search quick(space_, Quickly(first.property), drawn, first, cautious);
  if (!Shrink(quick, lead.choices)) return true;
  if (stopped() && may_be_seen) return false;
  finding.shrink_calls = quick.calls();
  finding.worst = quick.worst();
  const Verdict in_same_worker =
      first.property == Property::kAccuracy
          ? worker_.Try(quick.best(), Certainty::kConfirmed)
          : quick.verdict();
  if (const auto verdict = Reproduce(quick.best(), first)) {
    Save(std::move(finding), quick.best(), *verdict, &drawn);
  } else if (const auto again = Reproduce(drawn, first)) {
    // The fast tier, a short time limit or the kernel's own state misled us.
    Search strict(space_, Strictly(), drawn, *again, cautious);
    if (!Shrink(strict, lead.choices)) return true;
    finding.shrink_calls += strict.calls();
    const auto last = Reproduce(strict.best(), first);
    Save(std::move(finding), last ? strict.best() : drawn,
         last.value_or(*again), &drawn);
  } else if (first.property == Property::kHang || first.blame_unsure ||
             (first.property == Property::kAccuracy &&
              lead.certainty != Certainty::kConfirmed)) {
    WarnOfOneOff(lead);
  } else {
    // It did fail, and needs earlier calls or luck to do so again. Its case
    // then says little, so all that are so count as one fault.
    for (Finding& seen : result_.findings) {
      if (seen.replays || !seen.verdict.FailsLike(first)) continue;
      ++seen.recurrences;
      return true;
    }
    finding.replays = false;
    const bool holds = in_same_worker.FailsLike(first);
    Save(std::move(finding), holds ? quick.best() : drawn,
         holds ? in_same_worker : first);
  }
  return true;
}

void Investigator::InvestigateTwin(const Lead& lead, Finding finding) {
  const Twin& drawn = *lead.twin;
  const Verdict& first = lead.verdict;
  if (CountRecurrence(drawn.how, first)) return;
  const auto [shrunk, calls] =
      ShrinkTwin(space_, Quickly(first.property), lead.subject, lead.choices,
                 drawn, first);
  finding.shrink_calls = calls;
  for (const Twin* twin : {&shrunk, &drawn}) {
    finding.invalid = twin->how;
    if (const auto verdict = Reproduce(twin->content, first)) {
      return Save(std::move(finding), twin->content, *verdict);
    }
  }
  if (first.property == Property::kHang || first.blame_unsure)
    return WarnOfOneOff(lead);
  finding.replays = false;
  Save(std::move(finding), drawn.content, first);
}

void Investigator::WarnOfOneOff(const Lead& lead) {
  result_.warnings.push_back(absl::StrCat(
      "at ", lead.twin ? "the invalid twin of " : "",
      lead.index ? absl::StrCat("case ", *lead.index + 1) : lead.source->path,
      " ", lead.verdict.message, ", but not when that case was run again"));
}

void Investigator::Explain(Finding& finding, const Case& c, const Case* drawn) {
  const Property property = finding.verdict.property;
  // One who replays a crash wants to see it once.
  const bool is_loud =
      task_.worker.shows_stderr && property >= Property::kCrash;
  if (finding.invalid || !finding.replays || is_loud) return;
  if (task_.surveys && property <= Property::kMemory)
    finding.map = MapWrongElements(space_.op(), drawn ? *drawn : c, worker_);
  if (finding.known) return;
  const Failure failure = {*task_.space, c, finding.verdict, drawn};
  finding.passes = PromisesThatPass(
      failure, [&](const Contract& contract, const Case& subject) {
        return worker_.TryUnder(contract, subject);
      });
  if (property == Property::kDeterminism) return;
  for (std::string& edit : EditsThatPass(failure, Quickly(property)))
    finding.passes.push_back(std::move(edit));
}

void Investigator::Save(Finding finding, const Case& c, const Verdict& verdict,
                        const Case* drawn) {
  std::optional<SavingLock> lock;
  if (task_.shares_corpus) lock.emplace(task_.corpus, task_.kernel->name);
  if (CatchUp() && (finding.invalid ? CountRecurrence(*finding.invalid, verdict)
                                    : CountIfSeen(Search(space_, {}, c, verdict,
                                                         /*cautious=*/true)))) {
    return;
  }
  finding.cut_short = calls_refused_ > 0;
  finding.shrink_calls =
      std::max<int64_t>(finding.shrink_calls - calls_refused_, 0);
  finding.subject = space_.StandingAlone(c);
  finding.verdict = verdict;
  const Found found = {task_.backend, task_.kernel->name,
                       Name(verdict.property),
                       verdict.message.substr(0, verdict.message.find('\n'))};
  try {
    finding.file =
        SaveFinding(task_.corpus,
                    absl::StrCat(Name(finding.dtype), "-", found.property),
                    {finding.subject, found, finding.known, finding.invalid})
            .string();
  } catch (const std::exception& error) {
    result_.errors.emplace_back(error.what());
  }
  lock.reset();
  Explain(finding, c, drawn);
  Record(std::move(finding), c);
}

}  // namespace tc
