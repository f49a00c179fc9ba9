// The part of Investigator that runs saved cases.
#include <algorithm>
#include <chrono>

#include "corpus/store.h"
#include "ops/space/invalid_draws.h"
#include "run/findings/investigator.h"

namespace tc {
namespace {

namespace fs = std::filesystem;

// How often a finding is run again before it is taken to pass.
struct Repeats {
  int in_one_process;
  int in_new_processes;
  double seconds;  // For each of the two.
};
constexpr Repeats kRepeats = {100, 20, 0.2};
constexpr Repeats kRepeatsOfChance = {5000, 200, 3};

bool IsIntermittent(const CaseFile& file) {
  return file.found && file.found->intermittent;
}

std::optional<Property> PropertyNamed(const std::string& name) {
  for (int i = 0; i <= static_cast<int>(Property::kHang); ++i) {
    if (name == Name(static_cast<Property>(i))) return static_cast<Property>(i);
  }
  return std::nullopt;
}

}  // namespace

// Returns why the file is outside the contract, if it is.
std::optional<std::string> Investigator::Complete(CaseFile& file) const {
  const auto complete = [&](Case& c, bool is_invalid) {
    return is_invalid ? task_.space->Excludes(c) : task_.space->Complete(c);
  };
  // Other values than those that are drawn are fine in a case of the user's.
  if (file.found && file.found->needs_extreme_values &&
      task_.space->contract().values == "ordinary")
    return "it needs values that are not ordinary";
  for (EarlierCase& one : file.before) {
    if (const auto reason = complete(one.content, one.is_invalid))
      return "in a case before it, " + *reason;
  }
  return complete(file.content, file.invalid.has_value());
}

Verdict Investigator::RunSaved(const CaseFile& file, bool is_finding) {
  // To see a known hang again needs none of the time that compiling may take.
  std::optional<double> seconds;
  if (is_finding && file.known && file.found &&
      file.found->property == Name(Property::kHang)) {
    seconds = task_.worker.timeout_seconds;
  }
  Verdict verdict = tries_.Afresh(file.content, file.before, seconds);
  if (!is_finding || !verdict.passed()) return verdict;
  const bool needs_luck = IsIntermittent(file) ||
                          file.found->property == Name(Property::kDeterminism);
  const Repeats repeats = needs_luck ? kRepeatsOfChance : kRepeats;
  for (const bool afresh : {false, true}) {
    if (!afresh && !file.before.empty()) continue;
    const auto deadline = std::chrono::steady_clock::now() +
                          std::chrono::duration<double>(repeats.seconds);
    for (int left = afresh ? repeats.in_new_processes : repeats.in_one_process;
         left > 0 && std::chrono::steady_clock::now() < deadline; --left) {
      Verdict again = afresh ? tries_.Afresh(file.content, file.before)
                             : worker_.Try(file.content, Certainty::kConfirmed);
      if (again.failed() && !again.killed_from_outside) return again;
    }
  }
  return verdict;
}

void Investigator::NotePass(const SavedCase& saved, const Case& c,
                            Relation relation) {
  const CaseFile& file = saved.file;
  if (relation > Relation::kRenamed) return;
  if (!IsIntermittent(file)) {
    if (relation != Relation::kRenamed && (file.found || file.known))
      result_.fixed.push_back(saved.path);
    return;
  }
  const std::optional<Property> property = PropertyNamed(file.found->property);
  if (file.known && property && relation == Relation::kOwn) {
    const Verdict verdict = Verdict::Failure(*property, file.found->message);
    Finding finding = {.dtype = task_.stream.dtype,
                       .subject = file.content,
                       .invalid = file.invalid,
                       .verdict = verdict,
                       .file = saved.path,
                       .intermittent = true,
                       .known = file.known};
    if (!file.invalid) finding.mark = {c, verdict, file.found->baseline};
    return Record(std::move(finding), c);
  }
  // A run goes on to draw cases, and those may earn it a pass.
  (task_.cases > 0 ? result_.warnings : result_.doubts)
      .push_back(saved.path +
                 " did not fail this time, but it never failed every time; "
                 "delete it once its fault is fixed");
}

// Returns whether the finding, which is of that file, is as was accepted.
bool Investigator::TakeMark(const CaseFile& file, Relation relation,
                            Finding& finding) {
  const Verdict& verdict = finding.verdict;
  const Case& c = file.content;
  // Only the very same failure shows that it is the kernel that was accepted.
  const bool is_its_own = relation < Relation::kRenamed ||
                          (relation == Relation::kRenamed &&
                           verdict.message.starts_with(file.found->message));
  std::optional<Mark> mark = MarkOf(space_.op(), file, c, verdict);
  if (!file.known || !is_its_own || !mark) return false;
  finding.known = file.known;
  if (!file.invalid) finding.mark = std::move(mark);
  return true;
}

// Gives a failure that must wait for all the marks.
std::optional<SeenFailure> Investigator::ReplayOne(const SavedCase& saved) {
  const Relation relation =
      RelationOf(saved.file, *task_.backend, *task_.kernel);
  CaseFile file = saved.file;
  if (const auto reason = Complete(file)) {
    if (relation == Relation::kForeign && task_.cases > 0) return std::nullopt;
    ++result_.counts.outside_contract;
    result_.warnings.push_back(absl::StrCat(
        saved.path, " is skipped, being outside the contract: ", *reason));
    return std::nullopt;
  }
  const Case& c = file.content;
  const bool is_finding = relation <= Relation::kRenamed && file.found;
  const Verdict verdict = RunSaved(file, is_finding);
  const bool was_a_hang =
      file.found && file.found->property == Name(Property::kHang);
  if (verdict.is_left_out() ||
      (!was_a_hang && file.before.empty() && IsLarge(space_.op(), c) &&
       IsSlowness(c, verdict, {}))) {
    result_.doubts.push_back(absl::StrCat(
        saved.path, " could not be checked: ", verdict.message,
        verdict.is_left_out() ? ""
                              : "; it may only be slow, so raise the timeout"));
    return std::nullopt;
  }
  result_.counts.Add(verdict);
  result_.counts.largest.Note(space_.op(), c, verdict);
  ++result_.counts.replayed;
  if (task_.shrinks_saved && !file.invalid && file.before.empty()) {
    ShrinkSaved(saved, file, verdict);
    return std::nullopt;
  }
  if (verdict.passed()) NotePass(saved, c, relation);
  if (!verdict.failed()) {
    if (!verdict.passed() && verdict.outcome != Verdict::Outcome::kUnavailable)
      result_.warnings.push_back("it declined " + saved.path);
    return std::nullopt;
  }
  Finding finding = {.dtype = task_.stream.dtype,
                     .subject = space_.StandingAlone(c),
                     .invalid = file.invalid,
                     .verdict = verdict,
                     .file = saved.path,
                     .before = file.before,
                     .intermittent = IsIntermittent(file)};
  if (task_.shrinks_saved) {
    result_.warnings.push_back(
        absl::StrCat(saved.path, " is left as it is: ",
                     file.invalid ? "an invalid case" : "a sequence of calls",
                     " is shrunk only as it is drawn"));
  }
  if (!TakeMark(file, relation, finding) && file.known) {
    finding.beyond_mark =
        relation >= Relation::kRenamed
            ? absl::StrCat("the mark in ", saved.path, " is for ",
                           file.found->kernel)
            : absl::StrCat("the mark in ", saved.path,
                           " is for a lesser failure: ", file.found->message);
  }
  // To accept this failure would take a file of its own.
  const bool needs_own_file =
      !finding.known &&
      (file.known || relation > Relation::kRenamed ||
       (is_finding && !MarkOf(space_.op(), file, c, verdict)));
  if (needs_own_file && !file.invalid) {
    SeenFailure failure = {.subject = c,
                           .verdict = verdict,
                           .source = &saved,
                           .beyond_mark = finding.beyond_mark};
    failure.history.Add(
        CountOf(file.before),
        [before = file.before](int64_t step, EarlierCases& cases) {
          auto one = before.begin();
          for (; step >= one->times; ++one) step -= one->times;
          cases.push_back({one->content, 1, one->is_invalid});
        });
    return failure;
  }
  finding.input_class = Classify(finding, c);
  Explain(finding, c, nullptr);
  Record(std::move(finding), c);
  return std::nullopt;
}

void Investigator::Replay(const std::vector<const SavedCase*>& saved) {
  std::vector<SeenFailure> failures;
  for (const SavedCase* one : saved) {
    if (auto failure = ReplayOne(*one)) failures.push_back(*std::move(failure));
  }
  for (const SeenFailure& failure : failures) {
    if (task_.cases > 0) {
      Investigate(failure);
      continue;
    }
    const Case& c = failure.subject;
    const CaseFile& file = failure.source->file;
    const Finding* seen = file.before.empty()
                              ? seen_.MatchShrunk(c, failure.verdict)
                              : seen_.MatchUnsteady(c, failure.verdict);
    Finding finding = {.dtype = task_.stream.dtype,
                       .subject = space_.StandingAlone(c),
                       .verdict = failure.verdict,
                       .file = failure.source->path,
                       .before = file.before};
    if (seen != nullptr && seen->known) {
      finding.known = seen->known;
      finding.mark = seen->mark;
    } else {
      finding.beyond_mark = failure.beyond_mark;
    }
    finding.input_class = Classify(finding, c);
    Explain(finding, c, nullptr);
    Record(std::move(finding), c);
  }
}

void Investigator::ShrinkSaved(const SavedCase& saved,
                               const CaseFile& completed,
                               const Verdict& verdict) {
  SeenFailure failure = {.subject = completed.content,
                         .choices = saved.choices,
                         .verdict = verdict,
                         .history = worker_.history(),
                         .source = &saved};
  if (verdict.passed() && saved.invalid_case_seed) {
    failure.invalid_case =
        DrawInvalidCase(space_, failure.subject, *saved.invalid_case_seed);
    if (failure.invalid_case)
      failure.verdict = tries_.Afresh(failure.invalid_case->content);
  }
  if (failure.verdict.failed()) {
    Investigate(failure);
  } else {
    result_.warnings.push_back(saved.path +
                               " does not fail, so there is nothing to shrink");
  }
}

bool Investigator::CatchUp() {
  const fs::path folder = FolderOf(task_.corpus, task_.kernel->name);
  if (!task_.shares_corpus || !fs::is_directory(folder)) return false;
  std::vector<fs::path> files = ListCaseFiles(folder);
  std::erase_if(files, [&](const fs::path& file) {
    return !files_read_.insert(fs::weakly_canonical(file)).second;
  });
  // The run has spoken of the bad files that were there when it began.
  std::vector<std::string> errors;
  const size_t before = result_.findings.size() + result_.known.size();
  const size_t fixed = result_.fixed.size();
  for (const SavedCase& saved : ReadSavedCases(files, errors)) {
    const Case& c = saved.file.content;
    if (c.op != space_.op().name ||
        space_.DataType(FormOf(c)) != task_.stream.dtype) {
      continue;
    }
    if (std::optional<SeenFailure> failure = ReplayOne(saved)) {
      failure->source = nullptr;
      waiting_.push_back(*std::move(failure));
    }
  }
  result_.fixed.resize(fixed);  // A new one that passes fails only by chance.
  return result_.findings.size() + result_.known.size() > before;
}

}  // namespace tc
