#include "corpus/store.h"

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <sstream>

#include "tensor/errors.h"

namespace tc {
namespace {

namespace fs = std::filesystem;

// FNV-1a, because a file's name must not change with the standard library.
std::string Digest(const std::string& text) {
  uint32_t hash = 0x811c9dc5;
  for (unsigned char byte : text) hash = (hash ^ byte) * 0x01000193;
  return absl::StrCat(absl::Hex(hash, absl::kZeroPad8));
}

// A kernel's name may be any text, and must not steer the path.
std::string FolderName(const std::string& kernel) {
  constexpr size_t kLongest = 100;
  std::string name = kernel.substr(0, kLongest);
  for (size_t i = 0; i < name.size(); ++i) {
    const bool inner_mark = i > 0 && (name[i] == '.' || name[i] == '-');
    if (!absl::ascii_isalnum(name[i]) && !inner_mark) name[i] = '_';
  }
  return name == kernel && !name.empty() ? name : name + "_" + Digest(kernel);
}

bool Holds(const fs::path& path, const std::string& text) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return contents.view() == text;
}

bool WriteWhole(const fs::path& path, const std::string& text, bool durable) {
  std::FILE* file = std::fopen(path.c_str(), "we");
  if (file == nullptr) return false;
  const bool written =
      std::fwrite(text.data(), 1, text.size(), file) == text.size() &&
      std::fflush(file) == 0 && (!durable || fsync(fileno(file)) == 0);
  return std::fclose(file) == 0 && written;
}

}  // namespace

std::vector<fs::path> ListCaseFiles(const fs::path& directory) {
  std::vector<fs::path> files;
  for (auto entry = fs::recursive_directory_iterator(directory);
       entry != fs::recursive_directory_iterator(); ++entry) {
    const fs::path& path = entry->path();
    if (path.filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (absl::AsciiStrToLower(path.extension().string()) == ".json" &&
               !entry->is_directory() && !entry->is_other()) {
      files.push_back(path);
    }
  }
  std::ranges::sort(files);
  return files;
}

fs::path FolderOf(const fs::path& corpus, const std::string& kernel) {
  return corpus / FolderName(kernel);
}

fs::path SaveFinding(const fs::path& corpus, const std::string& label,
                     const CaseFile& file) {
  const fs::path folder = FolderOf(corpus, file.found->kernel);
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) Fail("cannot create ", folder.string(), ": ", error.message());
  const std::string stem = label + "-" + Digest(FormatCaseLine(file.content));
  fs::path path = folder / (stem + ".json");
  const std::string text = FormatCaseFile(file);
  for (int copy = 2; fs::exists(path); ++copy) {
    // Another run has just found it too. Any other file is not ours to replace.
    if (Holds(path, text)) return path;
    path = folder / absl::StrCat(stem, "-", copy, ".json");
  }
  WriteAtomically(path, text);
  return path;
}

void WriteAtomically(const fs::path& path, const std::string& text) {
  const fs::file_status status = fs::symlink_status(path);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    if (WriteWhole(path, text, /*durable=*/false)) return;
    Fail("cannot write ", path.string(), ": ", std::strerror(errno));
  }
  const fs::path draft =
      path.parent_path() / absl::StrCat(".tensorcheck-", getpid(), ".tmp");
  if (WriteWhole(draft, text, /*durable=*/true) &&
      std::rename(draft.c_str(), path.c_str()) == 0) {
    return;
  }
  const std::string reason = std::strerror(errno);
  std::remove(draft.c_str());
  Fail("cannot write ", path.string(), ": ", reason);
}

}  // namespace tc
