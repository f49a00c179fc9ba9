#include "report/corpus.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <array>

#include "base/json.h"
#include "report/console.h"
#include "tensor/dtype.h"
#include "tensor/text.h"

namespace tc {
namespace {

std::string Files(int64_t count, const char* kind) {
  return absl::StrCat(WithCommas(count), " ", kind,
                      count == 1 ? " file" : " files");
}

}  // namespace

std::string EntriesTable(const std::vector<CorpusEntry>& entries) {
  using Row = std::array<std::string, 7>;
  std::vector<Row> rows;
  int64_t known = 0;
  int64_t by_hand = 0;
  for (const CorpusEntry& one : entries) {
    // The reason is last, since it may be long.
    rows.push_back({one.kernel(), one.file.content.op, Name(one.dtype()),
                    one.property(),
                    WithCommas(one.file.content.InputElements()), one.path,
                    one.file.known ? "known: " + *one.file.known : ""});
    known += one.file.known.has_value();
    by_hand += one.kernel().empty();
  }
  if (!rows.empty()) {
    rows.insert(rows.begin(),
                {"KERNEL", "OP", "DTYPE", "PROPERTY", "ELEMENTS", "FILE", ""});
  }
  std::array<int, 6> widths = {};
  for (Row& row : rows) {
    for (size_t i = 0; i < widths.size(); ++i) {
      row[i] = row[i].empty() ? "-" : Printable(row[i]);
      widths[i] = std::max<int>(widths[i], row[i].size());
    }
  }
  std::string text;
  for (const Row& row : rows) {
    for (size_t i = 0; i < widths.size(); ++i)
      absl::StrAppendFormat(&text, "%-*s  ", widths[i], row[i]);
    text += Printable(row.back());
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return absl::StrCat(text, Files(std::ssize(entries), "case"), ": ", known,
                      " known, ", by_hand, " written by hand\n");
}

std::string JsonEntries(const std::vector<CorpusEntry>& entries,
                        const std::vector<std::string>& errors) {
  Json cases = Json::array();
  for (const CorpusEntry& one : entries) {
    const CaseFile& file = one.file;
    Json& entry =
        cases.emplace_back(Json{{"file", one.path.string()},
                                {"op", file.content.op},
                                {"dtype", Name(one.dtype())},
                                {"elements", file.content.InputElements()}});
    if (file.found) {
      entry["backend"] = file.found->backend;
      entry["kernel"] = file.found->kernel;
      entry["property"] = file.found->property;
      entry["message"] = file.found->message;
    }
    if (file.invalid) entry["invalid"] = *file.invalid;
    if (file.known) entry["known"] = *file.known;
  }
  const Json report = {{"cases", cases}, {"errors", errors}};
  return report.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string ChangesReport(const CorpusChanges& changes, bool dry_run) {
  constexpr const char* kVerbs[][2] = {{"accepted", "would accept"},
                                       {"copied", "would copy"},
                                       {"updated", "would update"},
                                       {"removed", "would remove"},
                                       {"kept", "would keep"}};
  const auto verb = [&](CorpusChanges::Action action) {
    return kVerbs[static_cast<int>(action)][dry_run];
  };
  std::string text;
  for (const auto& [action, path, why] : changes.steps) {
    absl::StrAppend(&text, verb(action), " ", Printable(path),
                    why.empty() ? "" : ": ", Printable(why), "\n");
  }
  using enum CorpusChanges::Action;
  std::vector<std::string> totals;
  for (const auto action : {kAccept, kCopy, kUpdate, kRemove}) {
    const int64_t count =
        std::ranges::count(changes.steps, action, &CorpusChanges::Step::action);
    if (count > 0) totals.push_back(absl::StrCat(verb(action), " ", count));
  }
  if (changes.campaign_files > 0) {
    totals.push_back(absl::StrCat(verb(kCopy), " ",
                                  Files(changes.campaign_files, "campaign")));
  }
  return absl::StrCat(
      text, "read ", Files(changes.case_files, "case"), "; ",
      totals.empty() ? "changed nothing" : absl::StrJoin(totals, ", "), "\n");
}

}  // namespace tc
