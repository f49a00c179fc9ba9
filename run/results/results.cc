#include "run/results/results.h"

#include <absl/strings/str_join.h>

#include <algorithm>

namespace tc {

std::string KernelResult::reason() const {
  if (status() == Status::kSkipped) return reason_to_skip;
  if (status() != Status::kInconclusive) return "";
  return absl::StrJoin(errors.empty() ? doubts : errors, "; ");
}

int RunResult::ExitStatus() const {
  const auto any = [&](Status status) {
    return std::ranges::count(kernels, status, &KernelResult::status) > 0;
  };
  if (HasErrors() || any(Status::kInconclusive)) return 2;
  return any(Status::kFailed) ? 1 : 0;
}

bool RunResult::HasErrors() const {
  return !errors.empty() ||
         std::ranges::any_of(kernels, [](const KernelResult& kernel) {
           return !kernel.errors.empty();
         });
}

bool RunResult::CannotRunHere() const {
  return !kernels.empty() &&
         std::ranges::all_of(kernels, [](const KernelResult& kernel) {
           return kernel.status() == Status::kSkipped &&
                  kernel.counts.cannot_run_here();
         });
}

}  // namespace tc
