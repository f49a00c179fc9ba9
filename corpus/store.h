// A corpus on disk: a directory with a folder of case files for each kernel.
#ifndef CORPUS_STORE_H_
#define CORPUS_STORE_H_

#include <filesystem>
#include <string>
#include <vector>

#include "corpus/case_file.h"

namespace tc {

// The .json files under a directory, sorted. Hidden ones are left out.
std::vector<std::filesystem::path> ListCaseFiles(
    const std::filesystem::path& directory);

std::filesystem::path FolderOf(const std::filesystem::path& corpus,
                               const std::string& kernel);

// Saves a finding as corpus/KERNEL/LABEL-HASH.json, and returns that path. It
// never replaces a file, which a user may have marked as known.
std::filesystem::path SaveFinding(const std::filesystem::path& corpus,
                                  const std::string& label,
                                  const CaseFile& file);

// A reader sees the old contents or the new, never a part. A symbolic link, a
// pipe or a device is written through, not replaced.
void WriteAtomically(const std::filesystem::path& path,
                     const std::string& text);

}  // namespace tc

#endif  // CORPUS_STORE_H_
