// The command line's flags.
#include <absl/strings/numbers.h>
#include <sched.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/commands.h"
#include "props/audit.h"
#include "report/console.h"

namespace tc {
namespace {

int UsableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores)
                                                          : 1;
}

// In decimal. CLI11 alone would read 010 as 8, and -1 as a huge seed.
CLI::Validator WholeNumber(uint64_t least, uint64_t most) {
  const auto check = [=](std::string& text) -> std::string {
    uint64_t number = 0;
    if (!absl::SimpleAtoi(text, &number) || number < least || number > most) {
      return absl::StrCat("expected a whole number from ", least, " to ", most,
                          ", but got '", text, "'");
    }
    text = std::to_string(number);
    return "";
  };
  return {check, ""};
}

template <typename Field>
CLI::Option* AddNumber(CLI::App& command, const char* name, Field& field,
                       uint64_t least, uint64_t most, const std::string& help) {
  return command.add_option(name, field, help)
      ->type_name("N")
      ->transform(WholeNumber(least, most));
}

// It may be given several times, with one value each.
template <typename Field>
void AddRepeated(CLI::App& command, const char* name, Field& field,
                 const char* type, const char* help) {
  command.add_option(name, field, help)
      ->type_name(type)
      ->allow_extra_args(false);
}

void AddRunningFlags(CLI::App& command, Flags& flags) {
  AddNumber(command, "--jobs", flags.run.jobs, 1, 1024,
            "Worker processes (default: all cores, and at most 8 on a GPU)");
  command.add_option("--json", flags.json_file, "Write a report to this file")
      ->type_name("FILE");
}

void AddKernelFlags(CLI::App& command, Flags& flags) {
  command
      .add_option("--backend", flags.backend,
                  "A bundled back end, such as eigen, or a plug-in")
      ->type_name("NAME|PATH.so")
      ->required();
  AddRepeated(command, "--kernel", flags.run.filters.kernels, "GLOB",
              "Only kernels of these names");
  AddRunningFlags(command, flags);
  AddNumber(command, "--device", flags.run.device.number, 0, 1023,
            "The GPU for kernels that need one (default: 0)");
  command
      .add_option("--timeout", flags.run.timeout_seconds,
                  "A call that takes longer is a hang (default: 10)")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.05, 1e9).description(""));
}

void AddDrawingFlags(CLI::App& command, Flags& flags, const char* cases,
                     const char* elements) {
  AddRepeated(command, "--dtype", flags.dtypes, "NAME", "Only these dtypes");
  AddNumber(command, "--cases", flags.run.cases, 1, uint64_t{1} << 48, cases);
  AddNumber(command, "--max-elements", flags.run.max_elements, 1, INT64_MAX,
            elements);
  AddNumber(command, "--seed", flags.seed, 0, UINT64_MAX,
            "One seed gives one result (default: a new one)");
}

// CLI11 says what it did not expect, but not what was likely meant.
void RefuseUnknownWords(const CLI::App& app) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  const CLI::App& command = chosen.empty() ? app : *chosen[0];
  std::vector<std::string> words = app.remaining(/*recurse=*/true);
  std::erase(words, "--");
  if (words.empty()) return;
  std::vector<std::string> known;
  if (words[0].starts_with('-')) {
    for (const CLI::Option* option : command.get_options()) {
      for (const std::string& name : option->get_lnames())
        known.push_back("--" + name);
    }
    Fail(UnknownName("flag", words[0].substr(0, words[0].find('=')), known));
  }
  if (!chosen.empty())
    Fail(command.get_name(), " does not take '", words[0], "'");
  for (const CLI::App* other : app.get_subcommands({}))
    known.push_back(other->get_name());
  Fail(UnknownName("command", words[0], known));
}

int Main(int argc, char** argv) {
  CLI::App app(
      "Finds wrong tensor kernels, and the smallest input that shows each "
      "fault.",
      "tensorcheck");
  app.set_version_flag("--version", "tensorcheck " TENSORCHECK_VERSION);
  app.footer(
      "Exit status: 0 if nothing was found, 1 if something was, and 2 if the "
      "run\n"
      "could not be made as asked.");
  app.require_subcommand(1);
  Flags flags;
  flags.program = argv[0];
  flags.run.jobs = UsableCores();
  Flags sampling;
  sampling.run.max_elements = 4096;

  CLI::App& run = *app.add_subcommand(
      "run", "Check a back end's kernels on generated cases");
  AddKernelFlags(run, flags);
  AddRepeated(run, "--op", flags.run.filters.ops, "GLOB",
              "Only kernels of these ops");
  AddDrawingFlags(run, flags, "Cases for each kernel and dtype (default: 1000)",
                  "Draw no larger tensor (default: each contract's limit)");
  run.add_option(
         "--corpus", flags.run.corpus,
         absl::StrCat(
             "Replay these findings first, and save new ones here (default: ",
             kDefaultCorpus, ")"))
      ->type_name("DIR");
  AddRepeated(run, "--also-replay", flags.run.also_replay, "DIR",
              "Another corpus to replay, which is never written to");
  run.add_flag("--keep-going", flags.run.keeps_going,
               "Look for more faults in a kernel that has failed");

  CLI::App& replay = *app.add_subcommand("replay", "Run saved cases again");
  AddKernelFlags(replay, flags);
  replay.add_flag("--unguarded", flags.run.device.unguarded,
                  "Give device tensors no guard bands, for compute-sanitizer");
  replay.add_option("paths", flags.paths, "Case files, or directories of them")
      ->type_name("FILE|DIR")
      ->required();

  CLI::App& eval =
      *app.add_subcommand("eval", "Print a case's exact result, rounded once");
  eval.add_option("file", flags.paths, "A case file")
      ->type_name("FILE")
      ->required()
      ->expected(1)
      ->allow_extra_args(false);

  CLI::App& sample =
      *app.add_subcommand("sample", "Print generated cases, one on a line");
  sample.add_option("--op", sampling.op, "The op")
      ->type_name("NAME")
      ->required();
  AddDrawingFlags(sample, sampling, "Cases in all (default: 1000)",
                  "Draw no larger tensor (default: 4096)");

  sample.add_option("--contract", sampling.contract, "Obey this contract")
      ->type_name("JSON");

  Flags auditing = flags;
  auditing.run.cases = AuditOptions().cases;
  auditing.run.max_elements = AuditOptions().max_elements;
  CLI::App& audit = *app.add_subcommand(
      "audit",
      "Show that each op's check passes the right and fails the wrong");
  AddRepeated(audit, "--op", auditing.run.filters.ops, "GLOB",
              "Only these ops");
  audit
      .add_option("--contract", auditing.contract,
                  "Judge as under this contract")
      ->type_name("JSON");
  AddDrawingFlags(audit, auditing,
                  "The least cases for each op and dtype (default: 60)",
                  "Draw no larger tensor (default: 1024)");
  audit.get_option("--seed")->description(
      "One seed gives one result (default: 0)");
  AddRunningFlags(audit, auditing);

  CLI::App& ops = *app.add_subcommand("ops", "List the ops");
  ops.add_flag("--json", flags.as_json, "As JSON");

  for (CLI::App* command : app.get_subcommands({})) {
    AddRepeated(*command, "--define", flags.libraries, "PATH.so",
                "A library that defines ops of your own");
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    RefuseUnknownWords(app);
    Fail(error.what(), "; see tensorcheck --help");
  }
  for (const std::string& library : flags.libraries) LoadOps(library);
  const CLI::App& checking = run.parsed() ? run : replay;
  flags.run.requires_device = checking.count("--device") > 0;
  if (checking.count("--jobs") > 0) flags.run.most_device_jobs = flags.run.jobs;
  if (run.parsed()) return RunCommand(flags);
  if (replay.parsed()) return ReplayCommand(flags);
  if (audit.parsed()) return AuditCommand(auditing);
  if (eval.parsed()) return EvalCommand(flags);
  return sample.parsed() ? SampleCommand(sampling) : OpsCommand(flags);
}

}  // namespace
}  // namespace tc

int main(int argc, char** argv) {
  try {
    const int status = tc::Main(argc, argv);
    if (!std::cout.flush()) tc::Fail("cannot write to standard output");
    return status;
  } catch (const std::exception& error) {
    std::cerr << "error: " << tc::Printable(error.what()) << "\n";
    return 2;
  }
}
