// How often a kernel fails, on samples of cases that no seed changes. It is
// saved with a finding, so that a mark can tell when things have got worse.
#ifndef RUN_FINDINGS_BASELINE_H_
#define RUN_FINDINGS_BASELINE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "corpus/case_file.h"
#include "run/results/marks.h"

namespace tc {

struct FailingCase {
  Case subject;
  Verdict verdict;
};

// A kernel that fails far more often than its marks allow.
struct Worsening {
  FailingCase plainest;  // The least likely to show a rare fault.
  std::string evidence;
  Baseline plan;  // A baseline of these sizes would allow it.
};

class Sampler {
 public:
  // No sample has more than most_cases.
  Sampler(const CaseSpace& space, DType dtype, TryCase try_case,
          int64_t most_cases)
      : space_(space),
        dtype_(dtype),
        try_case_(std::move(try_case)),
        most_cases_(most_cases) {}

  // Of the sizes that suit the fault, or else of plan's.
  Baseline Measure(const FailingCase& fault, const Baseline* plan) const;

  std::optional<Worsening> Compare(const std::vector<Mark>& marks) const;

 private:
  // Calls visit with each failure.
  template <typename Visit>
  SampleCounts Take(const SampleCounts& plan, Visit visit) const;

  const CaseSpace& space_;
  DType dtype_;
  TryCase try_case_;
  int64_t most_cases_;
};

}  // namespace tc

#endif  // RUN_FINDINGS_BASELINE_H_
