#include "corpus/campaign_files.h"

#include <absl/strings/escaping.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <unordered_set>

#include "base/errors.h"
#include "corpus/store.h"

namespace tc {
namespace {

namespace fs = std::filesystem;

// Then comes an input on each line, in base64.
constexpr char kHeading[] = "tensorcheck inputs 1";

}  // namespace

fs::path CampaignFolder(const fs::path& corpus, const std::string& kernel) {
  const fs::path top = corpus / ".campaigns";
  fs::path folder = FolderOf(top, kernel);
  std::error_code error;
  const bool is_new = !fs::exists(top, error);
  fs::create_directories(folder, error);
  if (error) Fail("cannot create ", folder.string(), ": ", error.message());
  // Findings belong in a repository, and these do not.
  if (is_new) WriteAtomically(top / ".gitignore", "*\n");
  return folder;
}

StoredInputs ReadInputs(const fs::path& folder, const std::string& label) {
  StoredInputs stored;
  std::unordered_set<std::string> seen;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path& path = entry.path();
    if (path.extension() != ".inputs" ||
        !path.filename().string().starts_with(label + "-"))
      continue;
    std::ifstream file(path);
    if (!file) continue;  // Another process has just replaced it.
    std::string line;
    std::getline(file, line);
    // A later release's file is left for that release.
    const bool ours = line == kHeading || line == absl::StrCat(kHeading, "\r");
    bool whole = ours;
    for (std::string input; ours && std::getline(file, line);) {
      if (!absl::Base64Unescape(line, &input)) {
        whole = false;
      } else if (!input.empty() && seen.insert(input).second) {
        stored.inputs.push_back(input);
      }
    }
    (whole ? stored.files : stored.damaged).push_back(path);
  }
  return stored;
}

void ReplaceInputs(const fs::path& folder, const std::string& label,
                   const std::vector<std::string>& inputs,
                   const std::vector<fs::path>& files) {
  std::string text = absl::StrCat(kHeading, "\n");
  for (const std::string& input : inputs)
    absl::StrAppend(&text, absl::Base64Escape(input), "\n");
  const size_t hash = std::hash<std::string>()(text);
  const fs::path path =
      folder /
      absl::StrCat(label, "-", absl::Hex(hash, absl::kZeroPad16), ".inputs");
  WriteAtomically(path, text);
  for (const fs::path& file : files) {
    std::error_code already_gone;
    if (file != path) fs::remove(file, already_gone);
  }
}

SavingLock::SavingLock(const fs::path& corpus, const std::string& kernel) {
  try {
    // NFS locks only a file that is open for writing.
    descriptor_ = open((CampaignFolder(corpus, kernel) / "lock").c_str(),
                       O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  } catch (const Error&) {
    return;  // Saving will say what is wrong with the corpus.
  }
  while (flock(descriptor_, LOCK_EX) < 0 && errno == EINTR) {
  }
}

SavingLock::~SavingLock() {
  if (descriptor_ < 0) return;
  // Closing is not enough, since a worker that was forked meanwhile has it too.
  flock(descriptor_, LOCK_UN);
  close(descriptor_);
}

}  // namespace tc
