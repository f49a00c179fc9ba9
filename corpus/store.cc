#include "corpus/store.h"

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <deque>
#include <random>
#include <set>

#include "base/errors.h"

namespace tc {
namespace {

namespace fs = std::filesystem;

constexpr char kDraftPrefix[] = ".tensorcheck-";
constexpr char kDraftExtension[] = ".tmp";
constexpr char kCampaigns[] = ".campaigns";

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

// Not from the process id, which machines and containers have in common.
std::string UniqueWord() {
  std::random_device device("/dev/urandom");
  return absl::StrCat(absl::Hex(device(), absl::kZeroPad8),
                      absl::Hex(device(), absl::kZeroPad8));
}

[[noreturn]] void FailToWrite(const fs::path& path) {
  Fail("cannot write ", path.string(), ": ", std::strerror(errno));
}

// NFS may report a full disk as late as the close.
bool WriteAndClose(std::FILE* file, const std::string& text, bool durable) {
  const bool written =
      std::fwrite(text.data(), 1, text.size(), file) == text.size() &&
      std::fflush(file) == 0 && (!durable || fsync(fileno(file)) == 0);
  return std::fclose(file) == 0 && written;
}

// A hidden file beside its target, which gets a visible name only when whole.
class HiddenFile {
 public:
  // It takes the owner and the mode of a file that it is to replace.
  HiddenFile(const fs::path& target, const std::string& text, bool replaces)
      : path_(target.parent_path() /
              absl::StrCat(kDraftPrefix, UniqueWord(), kDraftExtension)) {
    std::FILE* file = std::fopen(path(), "wxe");
    if (file == nullptr) FailToWrite(target);
    if (struct stat old; replaces && stat(target.c_str(), &old) == 0) {
      // Only root can give a file away, but a member can keep its group.
      if (fchown(fileno(file), old.st_uid, old.st_gid) != 0)
        std::ignore = fchown(fileno(file), -1, old.st_gid);
      fchmod(fileno(file), old.st_mode & ALLPERMS);
    }
    if (WriteAndClose(file, text, /*durable=*/true)) return;
    const int cause = errno;
    unlink(path());
    errno = cause;
    FailToWrite(target);
  }
  HiddenFile(const HiddenFile&) = delete;
  HiddenFile& operator=(const HiddenFile&) = delete;
  ~HiddenFile() { unlink(path()); }

  void RenameTo(const fs::path& target) const {
    if (std::rename(path(), target.c_str()) != 0) FailToWrite(target);
  }

  // Fails with EEXIST if the name is taken. NFS has only the first way to do
  // that atomically, and FAT only the second.
  bool Claim(const fs::path& target) const {
    return link(path(), target.c_str()) == 0 ||
           (errno != EEXIST &&
            renameat2(AT_FDCWD, path(), AT_FDCWD, target.c_str(),
                      RENAME_NOREPLACE) == 0);
  }

 private:
  const char* path() const { return path_.c_str(); }

  fs::path path_;
};

enum class Links : uint8_t { kPassOver, kFollow };

// Gives the sorted paths that `wanted` picks. It enters no hidden folder but
// the one named, and no folder twice.
template <typename Wanted>
std::vector<fs::path> Walk(const fs::path& directory, const char* hidden,
                           Links links, Wanted wanted) {
  std::vector<fs::path> files;
  std::set<fs::path> entered;
  // Linked folders wait at the back, so that a file has its own path if it can.
  for (std::deque<fs::path> folders = {directory}; !folders.empty();) {
    const fs::path folder = std::move(folders.front());
    folders.pop_front();
    if (!entered.insert(fs::canonical(folder)).second) continue;
    for (const fs::path& path :
         std::set<fs::path>(fs::directory_iterator(folder), {})) {
      const std::string name = path.filename();
      if (wanted(path, name)) files.push_back(path);
      std::error_code is_gone;
      if (!fs::is_directory(path, is_gone) ||
          (name.starts_with('.') && name != hidden)) {
        continue;
      }
      if (!fs::is_symlink(path)) {
        folders.push_front(path);
      } else if (links == Links::kFollow) {
        folders.push_back(path);
      }
    }
  }
  std::ranges::sort(files);
  return files;
}

bool IsPlainFile(const fs::path& path) {
  std::error_code is_gone;
  return fs::is_regular_file(fs::symlink_status(path, is_gone));
}

}  // namespace

std::vector<fs::path> ListCaseFiles(const fs::path& directory) {
  const auto is_case_file = [](const fs::path& path, const std::string& name) {
    if (name.starts_with('.')) return false;
    std::error_code shows_when_read;
    const fs::file_status status = fs::status(path, shows_when_read);
    // A broken link may have led to a folder of cases.
    if (!fs::exists(status) && fs::is_symlink(path, shows_when_read))
      return true;
    return absl::AsciiStrToLower(path.extension().string()) == ".json" &&
           !fs::is_directory(status) && !fs::is_other(status);
  };
  return Walk(directory, "", Links::kFollow, is_case_file);
}

bool IsLinked(const fs::path& path, const fs::path& directory) {
  fs::path part_way = directory;
  for (const fs::path& part : path.lexically_relative(directory)) {
    part_way /= part;
    if (fs::is_symlink(part_way)) return true;
  }
  return false;
}

std::vector<fs::path> ListAbandonedDrafts(const fs::path& corpus) {
  // Long enough for a stalled writer, and for a machine whose clock is off.
  const auto old = fs::file_time_type::clock::now() - std::chrono::hours(24);
  return Walk(corpus, kCampaigns, Links::kPassOver,
              [&](const fs::path& path, const std::string& name) {
                std::error_code is_gone;
                return name.starts_with(kDraftPrefix) &&
                       name.ends_with(kDraftExtension) && IsPlainFile(path) &&
                       fs::last_write_time(path, is_gone) < old && !is_gone;
              });
}

std::vector<fs::path> ListCampaignFiles(const fs::path& corpus) {
  if (!fs::is_directory(corpus / kCampaigns)) return {};
  std::vector<fs::path> files =
      Walk(corpus / kCampaigns, "", Links::kPassOver,
           [](const fs::path& path, const std::string& name) {
             return (name == ".gitignore" || path.extension() == ".inputs") &&
                    IsPlainFile(path);
           });
  for (fs::path& file : files) file = file.lexically_relative(corpus);
  return files;
}

fs::path FolderOf(const fs::path& corpus, const std::string& kernel) {
  return corpus / FolderName(kernel);
}

fs::path SaveFinding(const fs::path& corpus, const std::string& label,
                     const CaseFile& file) {
  const std::string text = FormatCaseFile(file);
  if (text.size() > kMostFileBytes)
    Fail("the finding is too large to be saved; the run's seed draws it again");
  // A line lists every value.
  const bool is_large = file.content.InputElements() > 1 << 22;
  const std::string name =
      absl::StrCat(label, "-",
                   Digest(is_large ? FormatCaseFile({file.content})
                                   : FormatCaseLine(file.content)),
                   ".json");
  return SaveWithoutReplacing(FolderOf(corpus, file.found->kernel) / name,
                              text);
}

fs::path SaveWithoutReplacing(const fs::path& path, const std::string& text) {
  const fs::path folder = path.parent_path();
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) Fail("cannot create ", folder.string(), ": ", error.message());
  if (Holds(path, text)) return path;
  const auto variant = [&](const std::string& word) {
    return folder / absl::StrCat(path.stem().string(), "-", word,
                                 path.extension().string());
  };
  const HiddenFile draft(path, text, /*replaces=*/false);
  fs::path name = path;
  for (int copy = 2; !draft.Claim(name); ++copy) {
    if (errno != EEXIST) {
      // Where no name can be claimed, take one that nobody else will.
      name = variant(UniqueWord());
      draft.RenameTo(name);
      break;
    }
    // Another run has just found it too, or NFS has repeated our own request.
    if (Holds(name, text)) break;
    name = variant(std::to_string(copy));
  }
  return name;
}

void WriteAtomically(const fs::path& path, const std::string& text) {
  const fs::file_status status = fs::symlink_status(path);
  if (!fs::exists(status) || fs::is_regular_file(status))
    return HiddenFile(path, text, /*replaces=*/true).RenameTo(path);
  std::FILE* file = std::fopen(path.c_str(), "we");
  if (file == nullptr || !WriteAndClose(file, text, /*durable=*/false))
    FailToWrite(path);
}

void Rewrite(const fs::path& path, const std::string& before,
             const std::string& after) {
  const HiddenFile draft(path, after, /*replaces=*/true);
  if (!Holds(path, before)) Fail("it has just been changed; try again");
  draft.RenameTo(path);
}

std::string ReadBytes(const fs::path& path) {
  std::FILE* file = std::fopen(path.c_str(), "re");
  if (file == nullptr) Fail("cannot read it: ", std::strerror(errno));
  std::string bytes;
  char block[1 << 14];
  while (std::feof(file) == 0 && std::ferror(file) == 0)
    bytes.append(block, std::fread(block, 1, sizeof(block), file));
  const int cause = std::ferror(file) != 0 ? errno : 0;
  std::fclose(file);
  if (cause != 0) Fail("cannot read it: ", std::strerror(cause));
  return bytes;
}

bool Holds(const fs::path& path, const std::string& text) {
  try {
    return IsPlainFile(path) && fs::file_size(path) == text.size() &&
           ReadBytes(path) == text;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace tc
