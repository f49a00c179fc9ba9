// From a case that failed to a finding: shrink it, tell whether its fault is a
// new one, confirm it and save it.
#ifndef PROPS_INVESTIGATOR_H_
#define PROPS_INVESTIGATOR_H_

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "props/shrink/search.h"
#include "props/task.h"
#include "props/traits.h"
#include "props/twins.h"

namespace tc {

// A failure as it was first seen.
struct Lead {
  Case subject;
  ChoiceSequence choices;  // Empty if it was not drawn.
  Verdict verdict;
  Certainty certainty = Certainty::kConfirmed;
  // If set, the subject passed, and this is what failed.
  std::optional<Twin> twin = {};
  // Where it came from: a drawn case's number, or else a file.
  std::optional<int64_t> index = {};
  const SavedCase* source = nullptr;
};

class Investigator {
 public:
  // Adds all that it learns to result.
  Investigator(const Task& task, Worker& worker, KernelResult& result);

  void Replay(const SavedCase& saved);
  // Takes a finding as seen, with no need to run it.
  void Remember(Finding finding);
  // Returns false if it was stopped before it could tell whether this is new.
  bool Investigate(const Lead& lead);

  // For the cases that are drawn next.
  Certainty certainty() const;
  std::optional<double> TimeLimit(const Worker& drawing) const;

 private:
  // A fault that has been reported, or is known.
  struct Seen {
    Fingerprint fingerprint;
    bool known;
    size_t number;
  };

  void Record(Finding finding, const Case& completed);
  template <typename Predicate>
  const Seen* FindSeen(Predicate holds) const;
  const Seen* FindSeenOf(Property property) const;
  const Seen* FindExplanation(const Search& search) const;
  const Seen* FindExplanationInOtherValues(const Search& search);
  bool CountRecurrence(const Seen* seen);
  bool CountRecurrence(const std::string& how, const Verdict& verdict);
  bool CountIfSeen(const Search& search);
  // Returns whether others have saved a finding since it last looked.
  bool CatchUp();

  Verdict TryAfresh(const Case& c);
  std::optional<Verdict> Reproduce(const Case& c, const Verdict& expected);
  TryCase Trying(Certainty certainty, double least_seconds, bool afresh);
  TryCase Quickly(Property property);
  TryCase Strictly();
  bool stopped() const { return task_.stopped && task_.stopped(); }

  void ShrinkSaved(const SavedCase& saved, const Case& c,
                   const Verdict& verdict);
  bool Shrink(Search& search, const ChoiceSequence& choices);
  bool InvestigateValid(const Lead& lead, Finding finding);
  void InvestigateTwin(const Lead& lead, Finding finding);
  void WarnOfOneOff(const Lead& lead);
  void Explain(Finding& finding, const Case& c, const Case* drawn);
  void Save(Finding finding, const Case& c, const Verdict& verdict,
            const Case* drawn = nullptr);

  const Task& task_;
  const CaseSpace& space_;
  Worker& worker_;
  KernelResult& result_;
  std::vector<Seen> seen_;  // Of valid cases.
  std::set<std::filesystem::path> files_read_;
  int64_t calls_refused_ = 0;  // For lack of time, in the finding in hand.
  bool a_twin_hung_ = false;
};

}  // namespace tc

#endif  // PROPS_INVESTIGATOR_H_
