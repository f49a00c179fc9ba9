// The case files that a corpus holds, read so that they can be compared.
#ifndef RUN_CORPUS_CORPUS_ENTRIES_H_
#define RUN_CORPUS_CORPUS_ENTRIES_H_

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "corpus/case_file.h"

namespace tc {

struct CorpusEntry {
  // Both are empty for a case that was written by hand.
  std::string kernel() const { return file.found ? file.found->kernel : ""; }
  std::string property() const {
    return file.found ? file.found->property : "";
  }
  DType dtype() const;
  // Its back end, if it is a finding at root/BACK_END/KERNEL/FILE. Otherwise
  // empty.
  std::string LibraryUnder(const std::filesystem::path& root) const;

  // Equal for one case of one kernel, however it is written.
  std::string Identity() const;
  // Whether other's known mark, if it has one, would mean the same here. A
  // mark accepts a failure of one property.
  bool CanTakeMarkOf(const CorpusEntry& other) const;
  // Whether other has no mark, reason or note that this lacks.
  bool HasNotesOf(const CorpusEntry& other) const;

  std::filesystem::path path = {};
  std::string text = {};
  CaseFile file = {};  // Normalised, unless its op is unknown.
};

// Checks a case against its op. A finding may be of an op that is not defined
// here, and is then taken as it is.
CaseFile Normalized(CaseFile file);

// Reads a file, or the case files in a directory, passing over reports there.
// A bad one adds to errors and stops no other.
std::vector<CorpusEntry> ReadEntries(const std::filesystem::path& path,
                                     std::vector<std::string>& errors,
                                     bool follows_links = true);

// The same for several paths, each file once, and only those that match a glob
// of each list that is not empty.
std::vector<CorpusEntry> SelectEntries(
    const std::vector<std::filesystem::path>& paths,
    const std::vector<std::string>& kernels,
    const std::vector<std::string>& ops, std::vector<std::string>& errors,
    bool follows_links = true);

// Runs body, and adds what it throws to errors as being about path.
void NotingErrors(const std::filesystem::path& path,
                  std::vector<std::string>& errors,
                  const std::function<void()>& body);

}  // namespace tc

#endif  // RUN_CORPUS_CORPUS_ENTRIES_H_
