// From a case that failed to a finding: shrink it, tell whether its fault is a
// new one, confirm it and save it. replay.cc and saving.cc have parts of it.
#ifndef RUN_FINDINGS_INVESTIGATOR_H_
#define RUN_FINDINGS_INVESTIGATOR_H_

#include <chrono>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "run/findings/baseline.h"
#include "run/findings/seen_faults.h"
#include "run/findings/task.h"
#include "run/findings/tries.h"
#include "shrink/invalid_cases.h"

namespace tc {

// A failure as it was first seen.
struct SeenFailure {
  const Case& failing() const {
    return invalid_case ? invalid_case->content : subject;
  }

  Case subject;
  ChoiceSequence choices = {};  // Empty if it was not drawn.
  Verdict verdict = {};
  Certainty certainty = Certainty::kConfirmed;
  bool had_whole_time_limit = true;
  History history = {};
  // If set, the subject passed, and this is what failed.
  std::optional<InvalidCase> invalid_case = {};
  // Where it came from: a drawn case's number, or else a file.
  std::optional<int64_t> index = {};
  const SavedCase* source = nullptr;
  std::string beyond_mark = {};  // As in Finding.
};

class Investigator {
 public:
  // Adds all that it learns to result.
  Investigator(const Task& task, Worker& worker, KernelResult& result);

  void Replay(const std::vector<const SavedCase*>& saved);
  // Takes a finding as seen, with no need to run it.
  void Remember(Finding finding);
  // Saves what a trial found in that completed case, if it is a new fault under
  // this contract too. Returns whether it is.
  bool Adopt(Finding finding, const Case& c);
  // Returns false if it was stopped before it could tell whether this is new.
  bool Investigate(const SeenFailure& failure);
  // Whether a call that was given up on was only slow. seconds is its time
  // limit, if that was not the usual one.
  bool IsSlowness(const Case& c, const Verdict& verdict,
                  std::optional<double> seconds);

  // Makes it a finding if the kernel fails far more often than its marks say.
  void CheckHowOftenItFails();

  // For the cases that are drawn next.
  Certainty certainty() const;
  std::optional<double> TimeLimit(const Worker& drawing) const;

 private:
  // In replay.cc.
  std::optional<std::string> Complete(CaseFile& file) const;
  Verdict RunSaved(const CaseFile& file, bool is_finding);
  std::optional<SeenFailure> ReplayOne(const SavedCase& saved);
  void NotePass(const SavedCase& saved, const Case& c, Relation relation);
  bool TakeMark(const CaseFile& file, Relation relation, Finding& finding);
  void ShrinkSaved(const SavedCase& saved, const CaseFile& completed,
                   const Verdict& verdict);
  // Returns whether others have saved a finding since it last looked.
  bool CatchUp();

  bool IsOutOfTime() const;
  void Record(Finding finding, const Case& completed);
  bool CountAs(Finding* seen);
  bool CountIfSeen(const Search& search, const SeenFailure& failure);
  void LookPastMark(const Mark& mark, const SeenFailure& failure);
  TryCase NotingOtherFailures(TryCase try_case, const SeenFailure& failure);

  bool InvestigateOne(const SeenFailure& failure);
  bool Shrink(Search& search, const SeenFailure& failure);
  bool InvestigateValid(const SeenFailure& failure, Finding& finding);
  void InvestigateInvalid(const SeenFailure& failure, Finding& finding);
  void InvestigateUnsteady(const SeenFailure& failure, Finding& finding);

  // In saving.cc.
  Sampler SamplerFor(Property property);
  InputClass Classify(const Finding& finding, const Case& c);
  void Explain(Finding& finding, const Case& c, const Case* drawn);
  void Save(Finding finding, const Case& c, const Reproduced& failure,
            const Case* drawn = nullptr, const Baseline* plan = nullptr);

  const Task& task_;
  const CaseSpace& space_;
  Worker& worker_;
  KernelResult& result_;
  std::optional<std::chrono::time_point<std::chrono::steady_clock,
                                        std::chrono::duration<double>>>
      deadline_;
  Tries tries_;
  SeenFaults seen_;
  std::set<std::filesystem::path> files_read_;
  // Failures that were met while another was looked into.
  std::deque<SeenFailure> waiting_;
};

}  // namespace tc

#endif  // RUN_FINDINGS_INVESTIGATOR_H_
