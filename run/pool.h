// Runs tasks side by side, each in a process of its own.
#ifndef RUN_POOL_H_
#define RUN_POOL_H_

#include <cstdint>
#include <functional>
#include <vector>

#include "run/findings/task.h"

namespace tc {

struct Progress {
  int64_t cases_done;
  int64_t cases_planned;
  const std::string& kernel;  // The first that is still running.
};

// Calls on_result in the tasks' order, whatever order they finish in. With one
// job they run in this process, which then never forks but to start a worker.
void RunTasks(std::vector<Task> tasks, int jobs,
              const std::function<void(size_t, KernelResult)>& on_result,
              const std::function<void(const Progress&)>& on_progress);

}  // namespace tc

#endif  // RUN_POOL_H_
