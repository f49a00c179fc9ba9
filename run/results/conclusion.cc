#include "run/results/conclusion.h"

#include <algorithm>

#include "tensor/text.h"

namespace tc {
namespace {

std::string ReasonIn(const Counts& counts) {
  return counts.reason[0] == '\0'
             ? ""
             : absl::StrCat(" (", counts.reason.data(), ")");
}

std::string UnjudgedIn(const Counts& counts) {
  return absl::StrCat(WithCommas(counts.unjudged), " of ",
                      WithCommas(counts.elements),
                      " elements could not be judged");
}

// A saved case may be there for one element, whatever becomes of the rest.
std::optional<std::string> DoubtOfReplays(const Counts& counts) {
  if (counts.unjudged == 0 || counts.unjudged < counts.elements)
    return std::nullopt;
  return UnjudgedIn(counts);
}

}  // namespace

std::optional<std::string> DoubtOfChecks(const Counts& counts) {
  if (counts.cases + counts.unsupported == counts.replayed)
    return "there was no time to draw a case";
  if (2 * counts.unjudged > counts.elements) return UnjudgedIn(counts);
  if (counts.elements == 0) return "no case gave an element to judge";
  for (const auto& [seen, what] :
       {std::pair(counts.sensitivity.zeros, "zeros"),
        std::pair(counts.sensitivity.doubled, "doubled results")}) {
    if (seen == Sensitivity::Seen::kPassed) {
      return absl::StrCat("the bounds are so loose that ", what,
                          " would have passed");
    }
  }
  return std::nullopt;
}

std::optional<std::string> DoubtOfDeclines(const Counts& counts) {
  if (counts.unsupported <= counts.cases) return std::nullopt;
  return absl::StrCat("it declined ", WithCommas(counts.unsupported), " of ",
                      WithCommas(counts.unsupported + counts.cases), " cases",
                      ReasonIn(counts), "; say in its contract what it takes");
}

void Conclude(KernelResult& kernel, bool is_exhaustive_shard) {
  // A check that was cut short has that as its cause, and needs no other.
  const bool was_cut_short = !kernel.doubts.empty() || !kernel.errors.empty();
  std::vector<std::string> skips;
  for (DTypeResult& one : kernel.dtypes) {
    const std::string prefix = absl::StrCat(Name(one.dtype), ": ");
    if (one.counts.cannot_run_here()) {
      one.status = Status::kSkipped;
      skips.push_back(absl::StrCat("skipped: ", prefix,
                                   "it cannot run on this machine",
                                   ReasonIn(one.counts)));
    } else if (was_cut_short) {
      one.status = Status::kInconclusive;
    } else if (std::ranges::count(kernel.findings, one.dtype,
                                  &Finding::dtype) == 0) {
      std::optional<std::string> doubt;
      if (!kernel.may_decline) {
        doubt = DoubtOfDeclines(one.counts);
      } else if (const int64_t count =
                     one.counts.unsupported + one.counts.large.unsupported;
                 count > 0) {
        kernel.warnings.push_back(absl::StrCat(
            prefix, "it declined ", WithCommas(count),
            " cases of other shapes than the examples'", ReasonIn(one.counts)));
      }
      if (!doubt && !is_exhaustive_shard)
        doubt = one.was_to_draw ? DoubtOfChecks(one.counts)
                                : DoubtOfReplays(one.counts);
      if (doubt) kernel.doubts.push_back(prefix + *doubt);
      one.status = doubt                   ? Status::kInconclusive
                   : one.counts.cases == 0 ? Status::kSkipped
                                           : Status::kPassed;
    }
  }
  kernel.warnings.insert(kernel.warnings.end(), skips.begin(), skips.end());
  const bool all_skipped =
      std::ranges::count(kernel.dtypes, Status::kSkipped,
                         &DTypeResult::status) == std::ssize(kernel.dtypes);
  if (!all_skipped || !kernel.reason_to_skip.empty()) return;
  kernel.reason_to_skip =
      !skips.empty() ? "it cannot run on this machine" + ReasonIn(kernel.counts)
      : kernel.counts.outside_contract > 0
          ? "its saved cases are outside its contract"
          : "no case was checked";
}

}  // namespace tc
