// A campaign: libFuzzer on each of a back end's kernels in turn, for a time.
#ifndef FUZZ_CAMPAIGN_H_
#define FUZZ_CAMPAIGN_H_

#include <cstdint>
#include <functional>
#include <string>

#include "run/run.h"

namespace tc {

struct CampaignProgress {
  double seconds = 0;
  int64_t cases = 0;
  int64_t features = 0;
  int64_t findings = 0;
  std::string kernel = {};  // One that is running.
};

struct CampaignOptions {
  double seconds = 0;
  // Called for each as it is found, and so before the run's on_kernel.
  std::function<void(const Kernel&, const Finding&)> on_finding =
      [](const Kernel&, const Finding&) {};
  std::function<void(const CampaignProgress&)> on_progress =
      [](const CampaignProgress&) {};
};

// SIGINT and SIGTERM end it early, with its result. It throws as Run does.
RunResult Fuzz(const Backend& backend, RunOptions run,
               const CampaignOptions& options);

}  // namespace tc

#endif  // FUZZ_CAMPAIGN_H_
