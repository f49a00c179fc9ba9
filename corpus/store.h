// A corpus on disk: a directory with a folder of case files for each kernel.
// Processes on many machines may write to one at once, and die at any moment.
#ifndef CORPUS_STORE_H_
#define CORPUS_STORE_H_

#include <filesystem>
#include <string>
#include <vector>

#include "corpus/case_file.h"

namespace tc {

// The .json files under a directory and the folders linked there, sorted.
// Hidden ones are left out, and broken links are listed.
std::vector<std::filesystem::path> ListCaseFiles(
    const std::filesystem::path& directory);

// Whether the way from directory to a path below it goes through a link.
bool IsLinked(const std::filesystem::path& path,
              const std::filesystem::path& directory);

std::filesystem::path FolderOf(const std::filesystem::path& corpus,
                               const std::string& kernel);

// Saves a finding as corpus/KERNEL/LABEL-HASH.json, and returns that path. It
// never replaces a file, which a user may have marked as known.
std::filesystem::path SaveFinding(const std::filesystem::path& corpus,
                                  const std::string& label,
                                  const CaseFile& file);

// Saves text at path or, if that holds something else, at STEM-2.json and so
// on. It makes the folder, replaces nothing, and returns where the text is.
std::filesystem::path SaveWithoutReplacing(const std::filesystem::path& path,
                                           const std::string& text);

// A reader sees the old contents or the new, never a part. A symbolic link, a
// pipe or a device is written through, not replaced.
void WriteAtomically(const std::filesystem::path& path,
                     const std::string& text);

// The same for a regular file, but throws if it no longer holds `before`.
void Rewrite(const std::filesystem::path& path, const std::string& before,
             const std::string& after);

std::string ReadBytes(const std::filesystem::path& path);
bool Holds(const std::filesystem::path& path, const std::string& text);

// What killed writers left in a corpus, a day ago or more.
std::vector<std::filesystem::path> ListAbandonedDrafts(
    const std::filesystem::path& corpus);

// The files that campaigns go on from, after the .gitignore that hides them.
// The paths are relative to the corpus.
std::vector<std::filesystem::path> ListCampaignFiles(
    const std::filesystem::path& corpus);

}  // namespace tc

#endif  // CORPUS_STORE_H_
