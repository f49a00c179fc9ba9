// Checking one kernel in one dtype: replay, then draw, shrink and save.
#ifndef RUN_TASK_H_
#define RUN_TASK_H_

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "run/results/results.h"
#include "run/findings/saved_cases.h"
#include "worker/worker.h"

namespace tc {

struct Task {
  const Kernel* kernel;
  const Backend* backend;
  // Saved cases need only meet the contract. Drawn ones obey the run's limit
  // too.
  const CaseSpace* space;
  const CaseSpace* drawing_space;
  CaseStream stream;
  int64_t first_case = 0;
  int64_t cases = 0;
  std::vector<const SavedCase*> saved = {};
  std::filesystem::path corpus = {};
  bool keeps_going = false;
  bool shrinks_saved = false;
  bool sweeps = false;   // Its cases are the parts of a Sweep.
  bool surveys = false;  // A report wants pictures.
  // Others may be saving this kernel's findings at the same time.
  bool shares_corpus = false;
  // Once this is true, shrinking ends where it has got to.
  std::function<bool()> stopped = {};
  WorkerOptions worker = {};
};

class Investigator;

// Checks the task's drawn cases from next up to end, or to its first finding.
// Returns the end of those that it ran.
int64_t Hunt(const Task& task, int64_t next, int64_t end, Worker& worker,
             Investigator& investigator, KernelResult& result);

KernelResult RunTask(const Task& task);

}  // namespace tc

#endif  // RUN_TASK_H_
