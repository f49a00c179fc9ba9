// How often a kernel fails, on a sample of cases that no seed changes. It is
// saved with a finding, so that a mark can tell when things have got worse.
#ifndef PROPS_BASELINE_H_
#define PROPS_BASELINE_H_

#include <cstdint>
#include <optional>

#include "corpus/case_file.h"
#include "props/shrink/search.h"

namespace tc {

struct FailingCase {
  Case subject;
  Verdict verdict;
};

struct SampleOfCases {
  Baseline baseline = {};
  // Those in which most elements were grossly wrong.
  int64_t ruined = 0;
  // The failure that is the least likely to be a rare fault.
  std::optional<FailingCase> plainest = {};
};

// For a fault that needs a case of that many elements.
Baseline PlanOfSample(int64_t elements, int64_t most_cases);

// Runs up to plan's cases, at its size. The errors that it notes are those of
// failures like fault, if that is given.
SampleOfCases TakeSample(const CaseSpace& space, DType dtype,
                         const Baseline& plan, const TryCase& try_case,
                         const FailingCase* fault = nullptr);

bool FailsFarMoreOften(const Baseline& now, const Baseline& then);

}  // namespace tc

#endif  // PROPS_BASELINE_H_
