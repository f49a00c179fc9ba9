// The cases that have the shapes of an op's examples, at which a kernel will
// run.
#ifndef RUN_CHECK_EXAMPLES_H_
#define RUN_CHECK_EXAMPLES_H_

#include <optional>
#include <vector>

#include "run/findings/investigator.h"

namespace tc {

class Examples {
 public:
  Examples(const Task& task, Worker& worker, Investigator& investigator,
           KernelResult& result)
      : task_(task),
        space_(*task.space),
        worker_(worker),
        investigator_(investigator),
        result_(result) {}

  // The examples themselves, before any case is drawn.
  void RunFirst();
  // Other values in their shapes.
  void RunRest();

 private:
  std::optional<Case> Drawn(Choices choices);
  std::optional<SeenFailure> Run(const Case& c);

  const Task& task_;
  const CaseSpace& space_;
  Worker& worker_;
  Investigator& investigator_;
  KernelResult& result_;
  // Large examples wait for a smaller case of their fault, which is far quicker
  // to shrink.
  std::optional<SeenFailure> waiting_;
  int64_t passed_ = 0;
  std::string obstacle_;  // Why the last case gave no verdict.
};

// Doubts a user's op whose formula is too deep for its bounds.
void DoubtLostBounds(const Task& task, KernelResult& result);

}  // namespace tc

#endif  // RUN_CHECK_EXAMPLES_H_
