// What is to be checked of one kernel in one dtype.
#ifndef RUN_FINDINGS_TASK_H_
#define RUN_FINDINGS_TASK_H_

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "run/findings/saved_cases.h"
#include "run/results/results.h"
#include "worker/worker.h"

namespace tc {

inline constexpr int64_t kDefaultCases = 1000;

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
  std::optional<double> large_seconds = {};  // If the user has set it.
  std::vector<const SavedCase*> saved = {};
  std::filesystem::path corpus = {};
  bool keeps_going = false;
  bool shrinks_saved = false;
  bool is_exhaustive = false;  // Its cases are the parts of ExhaustiveCases.
  bool wants_plots = false;    // A report wants pictures.
  // Others may be saving this kernel's findings at the same time.
  bool shares_corpus = false;
  // Once this is true, shrinking ends where it has got to.
  std::function<bool()> stopped = {};
  std::optional<double> shrink_seconds = {};  // The same, for each finding.
  WorkerOptions worker = {};
  std::function<void(const std::string&)> on_activity = {};

  // Whether a failure is followed by checks under amended contracts.
  bool follows_up = false;
  bool is_trial = false;  // It is such a check, so its findings are not saved.
  // If there is one, the task has been run, with those findings. It is now to
  // be run under what another dtype needs.
  Ints least_amendment = {};
  std::vector<Finding> earlier_findings = {};
};

}  // namespace tc

#endif  // RUN_FINDINGS_TASK_H_
