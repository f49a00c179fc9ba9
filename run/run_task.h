// One task from start to end: its check, and what follows a failure.
#ifndef RUN_RUN_TASK_H_
#define RUN_RUN_TASK_H_

#include "run/findings/task.h"

namespace tc {

KernelResult RunTask(Task task);

}  // namespace tc

#endif  // RUN_RUN_TASK_H_
