// All that a campaign has learnt of one kernel in one dtype.
#ifndef FUZZ_TARGET_STATE_H_
#define FUZZ_TARGET_STATE_H_

#include <string>

#include "fuzz/slice.h"

namespace tc {

class TargetState {
 public:
  // shard goes into the name of the file with the worst error.
  TargetState(Task task, std::string shard)
      : task_(std::move(task)), shard_(std::move(shard)) {}

  const Task& task() const { return task_; }
  // Null until a slice has ended.
  const SliceReport* earlier() const { return sum_.is_last ? &sum_ : nullptr; }
  const SliceReport& sum() const { return sum_; }

  // Leaves out the counts, which each report of a slice repeats.
  void Absorb(const SliceReport& report,
              const std::function<void(const Finding&)>& on_finding);
  void Count(const Counts& counts) { sum_.result.counts.Add(counts); }

  KernelResult Result() const;

 private:
  void SaveWorst();

  Task task_;
  std::string shard_;
  SliceReport sum_;
  std::string worst_file_;
};

}  // namespace tc

#endif  // FUZZ_TARGET_STATE_H_
