// The case file format, which docs/case-files.md describes.
#ifndef CORPUS_CASE_FILE_H_
#define CORPUS_CASE_FILE_H_

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tensor/case.h"
#include "tensor/formula.h"

namespace tc {

// How a kernel did on some fixed cases.
struct SampleCounts {
  double share() const {
    return cases == 0
               ? 0
               : static_cast<double>(failed) / static_cast<double>(cases);
  }

  auto fields() { return std::tie(size, cases, failed, wrong); }

  int64_t size = 0;  // That the cases aim at.
  int64_t cases = 0;
  int64_t failed = 0;
  double wrong = 0;  // The sum of each case's share of wrong elements.

  bool operator==(const SampleCounts&) const = default;
};

// How a kernel did when a finding was saved.
struct Baseline {
  auto fields() { return std::tie(small, large, worst, worst_anywhere, gross); }

  SampleCounts small = {};
  SampleCounts large = {};
  // The fault's greatest finite error, as a multiple of its bound: on values
  // like the finding's, and on any of their kinds.
  double worst = 0;
  double worst_anywhere = 0;
  bool gross = false;  // As in Mismatch, for any error of the first sort.

  bool operator==(const Baseline&) const = default;
};

struct Found {
  std::string backend = {};
  std::string kernel = {};
  std::string property = {};
  std::string message = {};
  std::optional<Baseline> baseline = {};
  bool intermittent = false;  // No sequence of calls showed it every time.
  // So a contract of ordinary values leaves it out.
  bool needs_extreme_values = false;

  bool operator==(const Found&) const = default;
};

// Users keep notes of their own in `found`, so these have our name in them.
inline constexpr char kBaselineKey[] = "tensorcheck_baseline";
inline constexpr char kIntermittentKey[] = "tensorcheck_intermittent";
inline constexpr char kExtremeValuesKey[] = "tensorcheck_extreme_values";

struct CaseFile {
  Case content = {};
  std::optional<Found> found = {};
  std::optional<std::string> known = {};
  // How the case is wrong, if it is meant to be.
  std::optional<std::string> invalid = {};
  // A file that needs either of these has format 2, or later.
  EarlierCases before = {};
  bool keeps_nan_bits = false;
  // Of a user's op, in format 4. The earlier cases' are in their order.
  std::optional<StoredFormula> formula = {};
  std::vector<std::optional<StoredFormula>> earlier_formulas = {};
};

// Counting each earlier case as often as it is run, and by its Footprint.
inline constexpr int64_t kMostEarlierCases = int64_t{1} << 20;
inline constexpr int64_t kMostEarlierElements = int64_t{1} << 29;

// The elements that a case's tensors reach over, outputs and gaps included.
int64_t Footprint(const Case& c);

// What `--json` writes, which people do keep beside their cases.
class IsAReport : public Error {
 public:
  IsAReport() : Error("it is the report of a run, not a case file") {}
};

// Checks all that needs no op, and sizes before it allocates. The names of .npy
// files are relative to folder, by default the current one.
CaseFile ParseCaseFile(const std::string& text,
                       const std::filesystem::path& folder = {});
CaseFile ReadCaseFile(const std::filesystem::path& path);

// What a file holds of a case, unless it keeps the bits of NaNs.
Case WithPlainNans(Case c);

// A line for each key and tensor, so that files are easy to edit and to diff.
std::string FormatCaseFile(const CaseFile& file);
std::string FormatCaseLine(const Case& content);
// {"outputs": [tensor...]}
std::string FormatOutputs(const std::vector<Tensor>& outputs);

}  // namespace tc

#endif  // CORPUS_CASE_FILE_H_
