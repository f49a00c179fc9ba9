// The case file format, which docs/case-files.md describes.
#ifndef CORPUS_CASE_FILE_H_
#define CORPUS_CASE_FILE_H_

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tensor/case.h"

namespace tc {

struct Found {
  std::string backend = {};
  std::string kernel = {};
  std::string property = {};
  std::string message = {};

  bool operator==(const Found&) const = default;
};

struct CaseFile {
  Case content = {};
  std::optional<Found> found = {};
  std::optional<std::string> known = {};
  // How the case is wrong, if it is meant to be.
  std::optional<std::string> invalid = {};
};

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

// A line for each key and tensor, so that files are easy to edit and to diff.
std::string FormatCaseFile(const CaseFile& file);
std::string FormatCaseLine(const Case& content);
// {"outputs": [tensor...]}
std::string FormatOutputs(const std::vector<Tensor>& outputs);

}  // namespace tc

#endif  // CORPUS_CASE_FILE_H_
