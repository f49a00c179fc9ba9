// Finds the least amendment under which the failures seen so far would not be
// failures. Only a whole run can tell whether the kernel then passes.
#ifndef RUN_AMEND_AMENDER_H_
#define RUN_AMEND_AMENDER_H_

#include <map>
#include <optional>
#include <vector>

#include "run/amend/concessions.h"
#include "run/amend/survey.h"
#include "run/findings/task.h"

namespace tc {

// A failure that an amendment must account for.
struct Witness {
  Case subject;  // Completed, unless it is invalid.
  Verdict verdict;
  InputClass input_class = InputClass::kOrdinary;
  bool is_steady = true;
};

class Amender {
 public:
  // The worker has the task's own contract. No amendment goes below the task's.
  Amender(const Task& task, const Concessions& concessions, Worker& worker)
      : task_(task),
        concessions_(concessions),
        worker_(worker),
        amendment_(task.least_amendment) {}

  const Ints& amendment() const { return amendment_; }

  // Whether it could be accounted for, and now is.
  bool Add(Witness witness);
  // Whether it might be, were the kernel's errors those of a narrow format.
  bool CouldAdd(const Witness& witness) const;

  // Only this can show that a narrow format is to blame.
  void Note(const Survey& survey);
  // Beside the output, on values near 1, where nothing has cancelled.
  double gross_error() const { return gross_error_; }

  // Drops or lessens what the later concessions have made needless.
  void Prune();

  // Whether an amendment rules a failure's case out, or lets it pass.
  bool Admits(const Ints& amendment, const Witness& witness);

 private:
  // Null if no case can meet it.
  const CaseSpace* SpaceOf(const Ints& amendment);
  bool HasFittingUlps(const Contract& contract) const;
  bool AdmitsAll(const Ints& amendment);
  bool MayExplain(const Concession& concession, const Witness& witness) const;
  bool IsLikeRounding(const Concession& concession,
                      const Witness& witness) const;
  std::vector<Ints> CandidatesFor(const Witness& witness) const;

  const Task& task_;
  const Concessions& concessions_;
  Worker& worker_;
  Ints amendment_;
  std::vector<Witness> witnesses_;
  // These are as in Survey.
  bool is_sometimes_sharp_ = false;
  double gross_error_ = 0;
  double greatest_error_ = 0;
  double error_on_noise_ = 0;
  std::map<Ints, std::optional<CaseSpace>> spaces_;
};

}  // namespace tc

#endif  // RUN_AMEND_AMENDER_H_
