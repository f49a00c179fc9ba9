// The properties: accuracy, memory and determinism of a kernel on one case.
#ifndef PROPS_CHECKER_H_
#define PROPS_CHECKER_H_

#include <optional>
#include <vector>

#include "props/caller.h"

namespace tc {

class Checker {
 public:
  Checker(const CaseSpace& space, const std::function<KernelFunction()>& open,
          Device* device, bool finds_closest = false)
      : space_(space),
        caller_(space, open, device),
        finds_closest_(finds_closest) {}

  // Calls the kernel twice, with different poison, and more if those differ or
  // it is on a device. A case with no outputs is an invalid one, which the
  // kernel must refuse.
  Verdict Check(const Case& c, Certainty certainty);

 private:
  Verdict JudgeDifference(const Case& c, const CallResult& first,
                          const CallResult& second, Certainty certainty);
  std::optional<Verdict> ExplainDifference(const Case& c,
                                           const CallResult& first,
                                           const CallResult& second,
                                           Certainty certainty);
  Verdict JudgeUnsteady(const Case& c, const CallResult& first,
                        const CallResult& second, Certainty certainty);

  const CaseSpace& space_;
  Caller caller_;
  bool finds_closest_;
};

Verdict JudgeOutputs(const CaseSpace& space, const Case& c,
                     const std::vector<Tensor>& outputs, Certainty certainty,
                     bool finds_closest = false);

}  // namespace tc

#endif  // PROPS_CHECKER_H_
