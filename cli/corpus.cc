// corpus list, merge, prune and accept.
#include "report/corpus.h"

#include <iostream>

#include "cli/commands.h"
#include "report/console.h"

namespace tc {
namespace {

std::vector<std::filesystem::path> PathsOf(const Flags& flags) {
  if (flags.paths.empty()) return {flags.run.corpus};
  return {flags.paths.begin(), flags.paths.end()};
}

int Finish(const std::string& text, const RunResult& problems) {
  std::cout << text << std::flush;
  std::cerr << RunProblems(problems);
  return problems.ExitStatus();
}

int Finish(const CorpusChanges& changes, const Flags& flags) {
  return Finish(ChangesReport(changes, flags.dry_run),
                {.warnings = changes.warnings, .errors = changes.errors});
}

}  // namespace

int CorpusListCommand(const Flags& flags) {
  const Filters& filters = flags.run.filters;
  std::vector<std::string> errors;
  const std::vector<CorpusEntry> entries =
      SelectEntries(PathsOf(flags), filters.kernels, filters.ops, errors);
  return Finish(
      flags.as_json ? JsonEntries(entries, errors) : EntriesTable(entries),
      {.errors = errors});
}

int CorpusMergeCommand(const Flags& flags) {
  return Finish(Merge(PathsOf(flags), flags.run.corpus, flags.dry_run), flags);
}

int CorpusPruneCommand(const Flags& flags) {
  std::optional<Backend> backend;
  if (!flags.backend.empty()) backend = OpenBackend(flags);
  return Finish(Prune(flags.run, {.backend = backend ? &*backend : nullptr,
                                  .removes_fixed = flags.prunes_fixed,
                                  .dry_run = flags.dry_run}),
                flags);
}

int CorpusAcceptCommand(const Flags& flags) {
  return Finish(Accept(PathsOf(flags), flags.reason), flags);
}

}  // namespace tc
