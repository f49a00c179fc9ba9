// Checking one kernel in one dtype: replay, then draw, shrink and save.
#ifndef RUN_CHECK_CHECK_TASK_H_
#define RUN_CHECK_CHECK_TASK_H_

#include "run/findings/investigator.h"

namespace tc {

// Checks the task's drawn cases from next up to end, or to its first finding.
// Returns the end of those that it ran.
int64_t RunDrawnCases(const Task& task, int64_t next, int64_t end,
                      Worker& worker, Investigator& investigator,
                      KernelResult& result);

// All of it: the saved cases, the drawn ones and the large ones.
void CheckTask(const Task& task, Worker& worker, Investigator& investigator,
               KernelResult& result);

}  // namespace tc

#endif  // RUN_CHECK_CHECK_TASK_H_
