// Accepting, merging and pruning saved cases, as docs/corpus.md describes.
#ifndef RUN_CORPUS_CORPUS_COMMANDS_H_
#define RUN_CORPUS_CORPUS_COMMANDS_H_

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "run/run.h"

namespace tc {

// What was done, or in a dry run would be.
struct CorpusChanges {
  enum class Action : uint8_t { kAccept, kCopy, kUpdate, kRemove, kKeep };
  struct Step {
    Action action;
    std::string path;
    std::string why;
  };

  std::vector<Step> steps = {};
  int64_t case_files = 0;      // Those that were looked at.
  int64_t campaign_files = 0;  // Those that were copied.
  std::vector<std::string> warnings = {};
  std::vector<std::string> errors = {};
};

// Changes no file if any is bad.
CorpusChanges Accept(const std::vector<std::filesystem::path>& paths,
                     const std::string& reason);

CorpusChanges Merge(const std::vector<std::filesystem::path>& sources,
                    const std::filesystem::path& corpus, bool dry_run);

struct PruneOptions {
  const Backend* backend = nullptr;  // Without one, nothing is replayed.
  bool removes_fixed = false;
  bool dry_run = false;
};

// Uses run's corpus and kernel filter, and replays as it says.
CorpusChanges Prune(const RunOptions& run, const PruneOptions& options);

}  // namespace tc

#endif  // RUN_CORPUS_CORPUS_COMMANDS_H_
