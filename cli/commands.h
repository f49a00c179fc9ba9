// The commands, once their flags are parsed. Each returns the exit status, or
// throws for one of 2.
#ifndef CLI_COMMANDS_H_
#define CLI_COMMANDS_H_

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "props/run.h"

namespace tc {

struct Flags {
  std::string program;  // As it was invoked.
  std::string backend;
  std::vector<std::string> libraries;  // Of ops.
  std::vector<std::string> dtypes;
  std::optional<uint64_t> seed;
  std::string json_file;
  std::vector<std::string> paths;
  std::string op;
  std::string contract;
  RunOptions run;
  bool as_json = false;
};

int RunCommand(Flags flags);
int ReplayCommand(Flags flags);
int AuditCommand(const Flags& flags);
int EvalCommand(const Flags& flags);
int SampleCommand(const Flags& flags);
int OpsCommand(const Flags& flags);

// Before a run, so that hours of it are not lost to a slip.
void RequireWritable(const std::filesystem::path& file);

}  // namespace tc

#endif  // CLI_COMMANDS_H_
