// A stretch of a campaign's time, spent on one kernel in one dtype. It has a
// process of its own, so that whatever it leaks is given back.
#ifndef FUZZ_SLICE_H_
#define FUZZ_SLICE_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "run/findings/task.h"

namespace tc {

// A campaign goes up the ladder of large cases again and again.
struct Climbing {
  auto fields() { return std::tie(rungs, fuzzed_seconds, seconds); }

  int64_t rungs = 0;
  double fuzzed_seconds = 0;
  double seconds = 0;
};

// What a slice has to tell, now and then and at its end.
struct SliceReport {
  auto fields() {
    return std::tie(result, is_last, features, new_features, inputs,
                    instrumented, worst_share, worst_ulps, worst_input,
                    failures, climbing);
  }

  // Its counts so far. Only the last has more than that and new findings.
  KernelResult result = {};
  bool is_last = false;
  int64_t features = 0;
  int64_t new_features = 0;
  int64_t inputs = 0;
  bool instrumented = false;
  double worst_share = 0;
  double worst_ulps = 0;
  std::string worst_input = {};
  std::vector<uint32_t> failures = {};
  Climbing climbing = {};
};

struct SliceOrder {
  const Task& task;
  // The last report of an earlier slice, with all that the task has found.
  // Without one, the saved cases are replayed first.
  const SliceReport* earlier;
  uint64_t seed;
  double seconds;
  // Of the campaign, as Now() counts. A signal brings it forward.
  const std::atomic<double>& deadline;
  const std::atomic<double>& deadline_of_shrinking;
};

void RunSlice(const SliceOrder& slice,
              const std::function<void(const SliceReport&)>& send);

}  // namespace tc

#endif  // FUZZ_SLICE_H_
