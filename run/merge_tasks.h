// Adds up what the tasks of one kernel have found.
#ifndef RUN_MERGE_TASKS_H_
#define RUN_MERGE_TASKS_H_

#include "run/findings/task.h"

namespace tc {

// Those of one dtype must come one after another.
void Merge(KernelResult part, const Task& task, KernelResult& whole);

// For a task that was run again, under what another dtype needs.
void MergeAmended(KernelResult part, const Task& task, KernelResult& whole);

}  // namespace tc

#endif  // RUN_MERGE_TASKS_H_
