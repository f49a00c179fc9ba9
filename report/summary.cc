#include "report/summary.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <algorithm>
#include <map>

#include "report/console.h"

namespace tc {
namespace {

// As many as fit two lines.
std::string NameLines(const std::vector<std::string>& names) {
  constexpr size_t kWidth = 76;
  constexpr size_t kRoomForRest = 14;
  std::string text;
  std::string line;
  for (size_t i = 0; i < names.size(); ++i) {
    const bool is_last_line = !text.empty();
    if (!line.empty() &&
        line.size() + names[i].size() + (is_last_line ? kRoomForRest : 0) >
            kWidth) {
      if (is_last_line) {
        absl::StrAppend(&line, " and ", names.size() - i, " more");
        break;
      }
      text = std::exchange(line, "") + "\n";
    }
    absl::StrAppend(&line, line.empty() ? "  " : " ", names[i]);
  }
  return text + line + "\n";
}

}  // namespace

std::string FailuresByClass(const RunResult& run) {
  if (run.kernels.size() < 2) return "";
  std::map<InputClass, std::vector<std::string>> names;
  int64_t amended = 0;
  for (const KernelResult& kernel : run.kernels) {
    if (kernel.findings.empty()) continue;
    names[kernel.findings[0].input_class].push_back(
        Printable(kernel.name) + (kernel.passes_under ? "*" : ""));
    amended += kernel.passes_under.has_value();
  }
  std::string text;
  for (const auto& [input_class, own] : names) {
    absl::StrAppend(&text, Counted(std::ssize(own), "kernel"), " failed on ",
                    InputsText(input_class), ":\n", NameLines(own));
  }
  if (amended > 0)
    absl::StrAppend(&text, "* ", amended,
                    " passed under the contract that is printed with ",
                    amended == 1 ? "its" : "their", " findings\n");
  return text.empty() ? "" : text + "\n";
}

std::string Summary(const RunResult& run, double seconds) {
  Counts counts;
  size_t known = 0;
  size_t fixed = 0;
  for (const KernelResult& kernel : run.kernels) {
    counts.Add(kernel.counts);
    known += kernel.known.size();
    fixed += kernel.fixed.size();
  }
  const auto count = [&](Status status) {
    return std::ranges::count(run.kernels, status, &KernelResult::status);
  };
  std::string text =
      absl::StrCat(Counted(std::ssize(run.kernels), "kernel"), ": ",
                   count(Status::kPassed), " passed, ", count(Status::kFailed),
                   " failed, ", count(Status::kSkipped), " skipped");
  if (const auto doubtful = count(Status::kInconclusive); doubtful > 0)
    absl::StrAppend(&text, ", ", doubtful, " inconclusive");
  if (known > 0) absl::StrAppend(&text, "; ", Counted(known, "known fault"));
  if (fixed > 0) absl::StrAppend(&text, "; ", fixed, " mended");
  absl::StrAppendFormat(&text, "\n%s, in %.1f s", TallyText(counts), seconds);
  if (run.seed) absl::StrAppend(&text, ", with seed ", *run.seed);
  return text + "\n";
}

}  // namespace tc
