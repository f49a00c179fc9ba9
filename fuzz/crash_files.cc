#include "fuzz/crash_files.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <set>

#include "fuzz/search/input.h"
#include "fuzz/targets.h"

namespace tc {
namespace {

namespace fs = std::filesystem;

// By the first byte, or else by libFuzzer's names for them.
bool IsCrashFile(const fs::path& path) {
  if (!fs::is_regular_file(path)) return false;
  const int first = std::ifstream(path, std::ios::binary).get();
  if (first == static_cast<unsigned char>(kInputMark)) return true;
  const std::string name = path.filename().string();
  const auto starts = [&](const char* word) { return name.starts_with(word); };
  return path.extension() != ".json" &&
         std::ranges::any_of(
             std::array{"crash-", "timeout-", "oom-", "leak-", "slow-unit-",
                        "minimized-from-", "clusterfuzz-testcase-"},
             starts);
}

SavedCase ReadCrashFile(const fs::path& path, const Backend& backend,
                        const Filters& filters) {
  std::ifstream file(path, std::ios::binary);
  if (!file) Fail("cannot read it: ", std::strerror(errno));
  // libFuzzer's own limit. No case has a use for so many choices.
  std::string bytes(size_t{1} << 20, '\0');
  bytes.resize(file.read(bytes.data(), std::ssize(bytes)).gcount());
  const FuzzInput input = FromBytes(bytes);
  const Targets targets(backend, filters);
  const size_t place = PlaceOf(input.key, targets.keys);
  const auto [kernel, dtype] = targets.list[place];
  const CaseSpace space(RequireOp(kernel->op), kernel->contract());
  Trial trial = Draw(space, dtype, input);
  SavedCase saved = {path.string(),
                     {std::move(trial.subject), Found{.kernel = kernel->name}},
                     trial.input.choices};
  if (input.invalid_case_seed != 0)
    saved.invalid_case_seed = input.invalid_case_seed;
  return saved;
}

}  // namespace

RunResult ShrinkFiles(const Backend& backend,
                      const std::vector<fs::path>& paths, RunOptions options) {
  std::vector<fs::path> others;
  std::vector<SavedCase> drawn;
  const auto read = [&](const fs::path& path) {
    if (!IsCrashFile(path)) return false;
    drawn.push_back(WithContext(path.string(), [&] {
      return ReadCrashFile(path, backend, options.filters);
    }));
    return true;
  };
  for (const fs::path& path : paths) {
    if (!read(path)) others.push_back(path);
    if (!fs::is_directory(path)) continue;
    for (const fs::path& file :
         std::set<fs::path>(fs::directory_iterator(path), {}))
      read(file);
  }
  options.shrinks_saved = true;
  return Replay(backend, others, options, std::move(drawn));
}

}  // namespace tc
