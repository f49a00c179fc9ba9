// The commands, once their flags are parsed. Each returns the exit status, or
// throws for one of 2.
#ifndef CLI_COMMANDS_H_
#define CLI_COMMANDS_H_

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "run/run.h"

namespace tc {

struct Flags {
  std::string program;  // As it was invoked.
  std::string backend;
  // The kernels of this program, if --backend named it.
  std::function<Backend()> own_backend;
  std::vector<std::string> libraries;  // Of ops.
  std::vector<std::string> dtypes;
  std::optional<uint64_t> seed;
  std::string json_file;
  std::string junit_file;
  std::string html_file;
  std::vector<std::string> paths;
  std::string op;
  std::string contract;
  RunOptions run;
  int64_t large_cases = 0;  // Of an audit.
  bool as_json = false;
  double seconds = 0;    // Of a campaign.
  std::string language;  // Of an export: "cpp", "numpy" or "torch".
  std::string reason;    // Why a finding is accepted.
  bool prunes_fixed = false;
  bool dry_run = false;
};

// Parses words, which start with the program's name, and runs their command.
int RunCommandLine(const std::vector<std::string>& words,
                   const std::function<Backend()>& own_backend = {});

// For a front end that has slow work to do first, or fails in it: voids the
// reports that those words name.
void VoidReportsOf(const std::vector<std::string>& words,
                   const std::string& cause);

int RunCommand(Flags flags);
int ReplayCommand(Flags flags);
int FuzzCommand(Flags flags);
int ShrinkCommand(Flags flags);
int ExportCommand(const Flags& flags);
int CorpusListCommand(const Flags& flags);
int CorpusMergeCommand(const Flags& flags);
int CorpusPruneCommand(const Flags& flags);
int CorpusAcceptCommand(const Flags& flags);
int AuditCommand(const Flags& flags);
int EvalCommand(const Flags& flags);
int SampleCommand(const Flags& flags);
int OpsCommand(const Flags& flags);

// The kernels that --backend names.
Backend OpenBackend(const Flags& flags);

}  // namespace tc

#endif  // CLI_COMMANDS_H_
