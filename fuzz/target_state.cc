#include "fuzz/target_state.h"

#include <algorithm>

#include "corpus/campaign_files.h"
#include "corpus/store.h"
#include "fuzz/search/input.h"

namespace tc {
namespace {

constexpr int64_t kMostElementsOfWorstFile = 1 << 16;

void AddNew(const std::vector<std::string>& more,
            std::vector<std::string>& texts) {
  constexpr size_t kMostTexts = 1000;
  for (const std::string& text : more) {
    if (texts.size() < kMostTexts && std::ranges::count(texts, text) == 0)
      texts.push_back(text);
  }
}

// Returns whether it is new. Slices that run side by side each tell of a file.
bool AddFinding(Finding finding, bool counts_recurrences,
                std::vector<Finding>& findings) {
  if (!counts_recurrences) finding.recurrences = 0;
  for (Finding& seen : findings) {
    if (seen.file != finding.file ||
        (seen.file.empty() && seen.subject != finding.subject))
      continue;
    seen.recurrences += finding.recurrences;
    return false;
  }
  findings.push_back(std::move(finding));
  return true;
}

}  // namespace

void TargetState::Absorb(
    const SliceReport& report,
    const std::function<void(const Finding&)>& on_finding) {
  KernelResult& whole = sum_.result;
  const KernelResult& part = report.result;
  for (const Finding& finding : part.findings) {
    if (AddFinding(finding, report.is_last, whole.findings))
      on_finding(finding);
  }
  for (const Finding& finding : part.known)
    AddFinding(finding, report.is_last, whole.known);
  AddNew(part.fixed, whole.fixed);
  AddNew(part.warnings, whole.warnings);
  AddNew(part.doubts, whole.doubts);
  AddNew(part.errors, whole.errors);
  whole.seconds += part.seconds;
  sum_.features = std::max(sum_.features, report.features);
  sum_.instrumented |= report.instrumented;
  if (!report.is_last) return;
  sum_.is_last = true;
  if (report.inputs > 0) sum_.inputs = report.inputs;
  sum_.failures = report.failures;
  sum_.climbing = report.climbing;
  if (report.worst_share <= sum_.worst_share) return;
  sum_.worst_share = report.worst_share;
  sum_.worst_ulps = report.worst_ulps;
  sum_.worst_input = report.worst_input;
  SaveWorst();
}

void TargetState::SaveWorst() {
  const CaseSpace& space = *task_.drawing_space;
  const DType dtype = task_.stream.dtype;
  const Case c = Draw(space, dtype, FromBytes(sum_.worst_input)).subject;
  worst_file_.clear();
  if (c.InputElements() > kMostElementsOfWorstFile) return;
  try {
    const auto file = CampaignFolder(task_.corpus, task_.kernel->name) /
                      absl::StrCat(Name(dtype), "-worst", shard_, ".json");
    WriteAtomically(file, FormatCaseFile({space.StandingAlone(c)}));
    worst_file_ = file.string();
  } catch (const Error& error) {
    AddNew({error.what()}, sum_.result.errors);
  }
}

KernelResult TargetState::Result() const {
  KernelResult result = sum_.result;
  result.exploration = {sum_.features, sum_.inputs, sum_.instrumented};
  if (sum_.worst_share > 0)
    result.exploration->worst = {
        {task_.stream.dtype, sum_.worst_share, sum_.worst_ulps, worst_file_}};
  return result;
}

}  // namespace tc
