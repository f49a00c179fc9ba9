#include "run/run_task.h"

#include <chrono>

#include "base/interrupt.h"
#include "run/amend/follow_up.h"
#include "run/check/check_task.h"

namespace tc {
namespace {

// A device that has died stops whatever runs on it. A drawn case's failure is
// confirmed in a new worker, which would show that, but a saved case's is not.
void RequireLiveDevice(Worker& worker, KernelResult& result) {
  const auto is_in_doubt = [](const Finding& finding) {
    const Property property = finding.verdict.property;
    return !finding.case_index &&
           (property == Property::kCrash || property == Property::kHang ||
            property == Property::kError);
  };
  if (std::ranges::none_of(result.findings, is_in_doubt)) return;
  try {
    worker.Retire();
    worker.OpenDevice();
    worker.Retire();
  } catch (const DeviceTrouble&) {
    std::erase_if(result.findings, is_in_doubt);
    throw;
  }
}

void CheckAndFollowUp(const Task& task, KernelResult& result) {
  Worker worker(*task.kernel, *task.drawing_space, task.worker);
  Investigator investigator(task, worker, result);
  if (task.least_amendment.empty()) {
    CheckTask(task, worker, investigator, result);
    if (task.worker.shared_device != nullptr) RequireLiveDevice(worker, result);
    if (!task.follows_up || result.findings.empty()) return;
  }
  result.findings.insert(result.findings.end(), task.earlier_findings.begin(),
                         task.earlier_findings.end());
  try {
    FollowUp(task, worker, investigator, result);
  } catch (const DeviceTrouble&) {
    throw;
  } catch (const Error& error) {
    // The findings stand, whatever became of this.
    result.warnings.push_back(absl::StrCat(
        "it could not be checked past its finding: ", error.what()));
  }
}

}  // namespace

KernelResult RunTask(Task task) {
  const auto start = std::chrono::steady_clock::now();
  Activity activity(
      absl::StrCat(task.kernel->name, " (", Name(task.stream.dtype), ")"),
      task.on_activity);
  task.worker.activity = &activity;
  KernelResult result;
  try {
    CheckAndFollowUp(task, result);
  } catch (const Interrupted&) {
    result.doubts.emplace_back(
        "the run was interrupted before it was checked in full");
  } catch (const DeviceTrouble&) {
    result.doubts.emplace_back(kDeviceFailed);  // The run tells of it, once.
  } catch (const std::exception& error) {
    result.errors.emplace_back(error.what());
  }
  result.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start)
          .count();
  return result;
}

}  // namespace tc
