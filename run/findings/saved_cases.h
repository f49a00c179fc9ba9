// Reading saved cases, and telling which kernels they are for.
#ifndef RUN_FINDINGS_SAVED_CASES_H_
#define RUN_FINDINGS_SAVED_CASES_H_

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "corpus/case_file.h"
#include "gen/choices/choices.h"
#include "kernel/kernel.h"

namespace tc {

// A normalised case, and where it came from.
struct SavedCase {
  std::string path;
  CaseFile file;
  // Of one that was drawn from a fuzzer's bytes.
  ChoiceSequence choices = {};
  std::optional<uint64_t> invalid_case_seed = {};
};

// Checks a file's case, and those before it, against their op.
void NormalizeCases(CaseFile& file);

// Reads files, and the case files in directories, each once. A bad one adds to
// errors and stops no other. wanted sees each before it is normalised.
std::vector<SavedCase> ReadSavedCases(
    const std::vector<std::filesystem::path>& paths,
    std::vector<std::string>& errors,
    const std::function<bool(const SavedCase&)>& wanted = {});

// Whether it is a finding in another library's corpus. A folder holds several
// corpora if it has a subfolder that is named after the back end, and their
// findings lie at LIBRARY/KERNEL/FILE.
bool IsInAnotherCorpus(const SavedCase& saved,
                       const std::vector<std::filesystem::path>& folders,
                       const Backend& backend);

// What a saved case of its op is to a kernel.
enum class Relation : uint8_t {
  kHandWritten,
  kOwn,
  kRenamed,   // Found in a kernel that is gone, and that this may have been.
  kForeign,   // Found in a kernel of which nothing is known here.
  kSiblings,  // Found in another kernel that is still there.
};
Relation RelationOf(const CaseFile& file, const Backend& backend,
                    const Kernel& kernel);

}  // namespace tc

#endif  // RUN_FINDINGS_SAVED_CASES_H_
