// The properties: accuracy, memory and determinism of a kernel on one case.
#ifndef PROPS_CHECKER_H_
#define PROPS_CHECKER_H_

#include <optional>
#include <vector>

#include "kernel/caller.h"
#include "ops/judging/judging.h"
#include "props/case_memory.h"

namespace tc {

struct CheckOptions {
  Certainty certainty = Certainty::kConfirmed;
  const Contract* instead = nullptr;  // To judge under, in place of its own.
  Sampling sampling = Sampling::kIfLarge;
  double kernels_bytes = 0;  // What the kernel is expected to allocate itself.
  const Prediction* prediction = nullptr;
};

class Checker {
 public:
  Checker(const CaseSpace& space, const std::function<KernelFunction()>& open,
          Device* device)
      : space_(space),
        caller_(space, open, device),
        memory_(device),
        is_on_device_(device != nullptr) {}

  // Calls the kernel twice, with different poison and against either trap, and
  // more if those differ or it is on a device. A case with no outputs is an
  // invalid one, which the kernel must refuse. A large one may be left out.
  Verdict Check(const Case& c, const CheckOptions& options);
  Verdict Check(const Case& c, Certainty certainty) {
    return Check(c, CheckOptions{certainty});
  }

  // Makes the calls that Check makes of a case that passes, and judges nothing.
  void Exercise(const Case& c);

  // Each element of each output of one call. Empty if the call fails, or if the
  // op has many right answers.
  std::vector<std::vector<ElementGrade>> GradeElements(const Case& c);

  // Whether its process should end, for other workers to have the device.
  bool holds_device_memory() const { return memory_.is_overheld(); }

 private:
  CallResult Call(const Case& c, Poison poison);
  Verdict CheckLarge(const Case& c, const CheckOptions& options);
  template <typename Attempt>
  Verdict AloneIfNeeded(const Case& c, const CheckOptions& options,
                        Attempt attempt);
  Verdict CheckInMemory(const Case& c, const CheckOptions& options,
                        bool needs_turn);
  Verdict CheckWithTraps(const Case& c, Certainty certainty);
  Verdict CheckCalls(const Case& c, Certainty certainty);
  Verdict WithErrorOf(const Case& c, const CallResult& result,
                      Certainty certainty, Verdict failure) const;
  Verdict Judge(const Case& c, const CallResult& result,
                Certainty certainty) const;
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
  CaseMemory memory_;
  bool is_on_device_;
  const Contract* contract_ = nullptr;  // Of the check in hand.
  const Prediction* prediction_ = nullptr;
  Sampling sampling_ = Sampling::kIfLarge;
  bool uses_traps_ = true;
};

Verdict JudgeOutputs(const Op& op, const Contract& contract, const Case& c,
                     const std::vector<Tensor>& outputs, Certainty certainty,
                     bool finds_closest = false,
                     Sampling sampling = Sampling::kIfLarge,
                     const Prediction* prediction = nullptr);

inline Verdict JudgeOutputs(const CaseSpace& space, const Case& c,
                            const std::vector<Tensor>& outputs,
                            Certainty certainty) {
  return JudgeOutputs(space.op(), space.contract(), c, outputs, certainty);
}

}  // namespace tc

#endif  // PROPS_CHECKER_H_
