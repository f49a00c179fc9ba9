// The tasks of a run, kernel by kernel.
#ifndef RUN_PLAN_H_
#define RUN_PLAN_H_

#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "run/devices.h"
#include "run/run.h"

namespace tc {

class Plan {
 public:
  Plan(const Backend& backend, const RunOptions& options, RunResult& result);

  void Add(const Kernel& kernel, const std::vector<const SavedCase*>& saved);
  void Execute(bool shows_stderr);

 private:
  bool is_exhaustive_shard() const;
  std::vector<DType> WantedOf(const Contract& contract) const;
  // Shards take whole tasks in turn, and split a task's cases only if there are
  // more shards than tasks. A kernel with no task left is not this shard's.
  void KeepOwnShard();
  // Returns false if the dtype filter leaves the kernel out.
  bool AddTasks(const Kernel& kernel, const Op& op,
                const std::vector<const SavedCase*>& saved,
                KernelResult& entry);
  void AddTask(Task task);
  // In pieces, for jobs and shards to share.
  void AddExhaustive(Task task);
  // Leaves those that can be run exhaustively.
  static void KeepEnumerable(const CaseSpace& space, std::vector<DType>& dtypes,
                             KernelResult& entry);
  // One contract must serve all its dtypes, so those that have not passed under
  // it wait to be run again.
  void FinishOrAmend(size_t k, bool may_wait = true);
  void RunAmended(int jobs);

  const Backend& backend_;
  const RunOptions& options_;
  RunResult& result_;
  std::optional<double> large_seconds_;
  Devices devices_;
  bool uses_cpu_ = false;
  std::deque<CaseSpace> spaces_;
  std::vector<Task> tasks_;
  std::vector<size_t> owners_;  // Each task's kernel in the result.
  Ints places_;                 // Each task's turn among shards.
  int64_t places_given_ = 0;
  std::vector<std::pair<size_t, Task>> amended_;  // Each with its kernel.
};

}  // namespace tc

#endif  // RUN_PLAN_H_
