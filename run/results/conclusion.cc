#include "run/results/conclusion.h"

#include <algorithm>

#include "tensor/text.h"

namespace tc {
namespace {

std::string ReasonIn(const Tally& tally) {
  return tally.reason[0] == '\0' ? ""
                                 : absl::StrCat(" (", tally.reason.data(), ")");
}

std::string UnjudgedIn(const Tally& tally) {
  return absl::StrCat(WithCommas(tally.unjudged), " of ",
                      WithCommas(tally.elements),
                      " elements could not be judged");
}

// A saved case may be there for one element, whatever becomes of the rest.
std::optional<std::string> DoubtOfReplays(const Tally& tally) {
  if (tally.unjudged == 0 || tally.unjudged < tally.elements)
    return std::nullopt;
  return UnjudgedIn(tally);
}

}  // namespace

std::optional<std::string> DoubtOfChecks(const Tally& tally) {
  if (tally.cases + tally.unsupported == tally.replayed)
    return "there was no time to draw a case";
  if (2 * tally.unjudged > tally.elements) return UnjudgedIn(tally);
  if (tally.elements == 0) return "no case gave an element to judge";
  for (const auto& [seen, what] :
       {std::pair(tally.sensitivity.zeros, "zeros"),
        std::pair(tally.sensitivity.doubled, "doubled results")}) {
    if (seen == Sensitivity::Seen::kPassed) {
      return absl::StrCat("the bounds are so loose that ", what,
                          " would have passed");
    }
  }
  return std::nullopt;
}

std::optional<std::string> DoubtOfDeclines(const Tally& tally) {
  if (tally.unsupported <= tally.cases) return std::nullopt;
  return absl::StrCat("it declined ", WithCommas(tally.unsupported), " of ",
                      WithCommas(tally.unsupported + tally.cases), " cases",
                      ReasonIn(tally), "; say in its contract what it takes");
}

void Conclude(KernelResult& kernel, bool is_shard_of_sweep) {
  // A check that was cut short has that as its cause, and needs no other.
  const bool was_cut_short = !kernel.doubts.empty() || !kernel.errors.empty();
  std::vector<std::string> skips;
  for (DTypeResult& one : kernel.dtypes) {
    const std::string prefix = absl::StrCat(Name(one.dtype), ": ");
    if (one.tally.cannot_run_here()) {
      one.status = Status::kSkipped;
      skips.push_back(absl::StrCat("skipped: ", prefix,
                                   "it cannot run on this machine",
                                   ReasonIn(one.tally)));
    } else if (was_cut_short) {
      one.status = Status::kInconclusive;
    } else if (std::ranges::count(kernel.findings, one.dtype,
                                  &Finding::dtype) == 0) {
      std::optional<std::string> doubt = DoubtOfDeclines(one.tally);
      if (!doubt && !is_shard_of_sweep)
        doubt = one.was_to_draw ? DoubtOfChecks(one.tally)
                                : DoubtOfReplays(one.tally);
      if (doubt) kernel.doubts.push_back(prefix + *doubt);
      one.status = doubt                  ? Status::kInconclusive
                   : one.tally.cases == 0 ? Status::kSkipped
                                          : Status::kPassed;
    }
  }
  kernel.warnings.insert(kernel.warnings.end(), skips.begin(), skips.end());
  const bool all_skipped =
      std::ranges::count(kernel.dtypes, Status::kSkipped,
                         &DTypeResult::status) == std::ssize(kernel.dtypes);
  if (!all_skipped || !kernel.reason_to_skip.empty()) return;
  kernel.reason_to_skip =
      !skips.empty() ? "it cannot run on this machine" + ReasonIn(kernel.tally)
      : kernel.tally.outside_contract > 0
          ? "its saved cases are outside its contract"
          : "no case was checked";
}

}  // namespace tc
