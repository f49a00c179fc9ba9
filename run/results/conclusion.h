// Whether a kernel in which nothing was found has earned a pass.
#ifndef RUN_RESULTS_CONCLUSION_H_
#define RUN_RESULTS_CONCLUSION_H_

#include <optional>
#include <string>

#include "run/results/results.h"

namespace tc {

// Why the drawn cases that a kernel took say too little, if they do.
std::optional<std::string> DoubtOfChecks(const Counts& counts);

std::optional<std::string> DoubtOfDeclines(const Counts& counts);

// Sets each dtype's status, and adds to the kernel's doubts or gives it a
// reason to be skipped. A shard of an exhaustive run may hold only values that
// say little.
void Conclude(KernelResult& kernel, bool is_exhaustive_shard);

}  // namespace tc

#endif  // RUN_RESULTS_CONCLUSION_H_
