// The command line's flags.
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <sched.h>
#include <CLI/CLI.hpp>

#include <iostream>
#include <list>

#include "cli/commands.h"
#include "cli/handover.h"
#include "cli/report_files.h"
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

// CLI::Range would let a NaN through.
CLI::Validator Seconds(double least = 0.05) {
  const auto check = [least](const std::string& text) -> std::string {
    double seconds = 0;
    if (absl::SimpleAtod(text, &seconds) && seconds >= least && seconds <= 1e9)
      return "";
    return absl::StrCat("expected a number of seconds, of at least ", least,
                        ", but got '", text, "'");
  };
  return {check, ""};
}

bool IsGiven(const CLI::App& command, const char* flag) {
  const CLI::Option* option = command.get_option_no_throw(flag);
  return option != nullptr && option->count() > 0;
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

void AddDevice(CLI::App& command, Flags& flags) {
  AddNumber(command, "--device", flags.run.device.number, 0, 1023,
            "The GPU or other device, which must then be there (default: 0)");
}

void AddKernelFlags(CLI::App& command, Flags& flags) {
  command
      .add_option(
          "--backend", flags.backend,
          "A bundled back end, such as eigen, a plug-in or a test program")
      ->type_name("NAME|PATH.so")
      ->required();
  AddRepeated(command, "--kernel", flags.run.filters.kernels, "GLOB",
              "Only kernels of these names");
  command
      .add_option("--contract", flags.run.contract_keys,
                  "Replace these keys in each kernel's contract")
      ->type_name("JSON");
  AddRunningFlags(command, flags);
  AddDevice(command, flags);
  command
      .add_option(
          "--timeout", flags.run.timeout_seconds,
          "The time that a call may take once it has set up (default: 10)")
      ->type_name("SECONDS")
      ->check(Seconds());
  command
      .add_option("--junit", flags.junit_file,
                  "Write a JUnit report to this file")
      ->type_name("FILE");
  command
      .add_option("--html", flags.html_file,
                  "Write a page of results and plots to this file")
      ->type_name("FILE");
}

void AddDrawingFlags(CLI::App& command, Flags& flags, const char* cases,
                     const char* elements) {
  AddRepeated(command, "--dtype", flags.dtypes, "NAME", "Only these dtypes");
  if (cases != nullptr)
    AddNumber(command, "--cases", flags.run.cases, 1, uint64_t{1} << 48, cases);
  AddNumber(command, "--max-elements", flags.run.max_elements, 1, INT64_MAX,
            elements);
  AddNumber(command, "--seed", flags.seed, 0, UINT64_MAX,
            "One seed gives one result (default: a new one)");
}

// CLI11 says what it did not expect, but not what was likely meant.
void RefuseUnknownWords(const CLI::App& app) {
  const CLI::App* chosen = &app;
  while (!chosen->get_subcommands().empty())
    chosen = chosen->get_subcommands()[0];
  const CLI::App& command = *chosen;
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
  for (const CLI::App* other : command.get_subcommands({}))
    known.push_back(other->get_name());
  if (known.empty())
    Fail(command.get_name(), " does not take '", words[0], "'");
  Fail(UnknownName("command", words[0], known));
}

// N/N is 0/N, so shards may be counted from 0 or from 1.
Shard ParseShard(const std::string& text) {
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(text, absl::MaxSplits('/', 1));
  int index = 0;
  int count = 0;
  if (!absl::SimpleAtoi(parts.first, &index) ||
      !absl::SimpleAtoi(parts.second, &count) || count < 1 || index < 0 ||
      index > count) {
    Fail("--shard: expected I/N, with I from 0 to N, but got '", text, "'");
  }
  return {(index + int64_t{count} - 1) % count, count};
}

void AddCorpus(CLI::App& command, Flags& flags, const char* help) {
  command
      .add_option("--corpus", flags.run.corpus,
                  absl::StrCat(help, " (default: ", kDefaultCorpus, ")"))
      ->type_name("DIR");
}

CLI::Option* AddPaths(CLI::App& command, Flags& flags, const char* type,
                      const char* help) {
  return command.add_option("paths", flags.paths, help)->type_name(type);
}

void AddFile(CLI::App& command, Flags& flags) {
  command.add_option("file", flags.paths, "A case file")
      ->type_name("FILE")
      ->required()
      ->expected(1)
      ->allow_extra_args(false);
}

void AddSearchFlags(CLI::App& command, Flags& flags, const char* cases) {
  AddKernelFlags(command, flags);
  AddRepeated(command, "--op", flags.run.filters.ops, "GLOB",
              "Only kernels of these ops");
  AddDrawingFlags(command, flags, cases,
                  "Draw no larger tensor (default: each contract's limit)");
  command
      .add_option("--large-time", flags.run.large_seconds,
                  cases != nullptr ? "The time for large cases, for each "
                                     "kernel and dtype (default: 15)"
                                   : "The most time for large cases, for each "
                                     "kernel and dtype (default: a quarter)")
      ->type_name("SECONDS")
      ->check(Seconds(0));
  AddCorpus(command, flags,
            "Replay these findings first, and save new ones here");
  AddRepeated(command, "--also-replay", flags.run.also_replay, "DIR",
              "Another corpus to replay, which is never written to");
  command
      .add_option_function<std::string>(
          "--shard",
          [&flags](const std::string& text) {
            flags.run.shard = ParseShard(text);
          },
          "Do only part I of N")
      ->type_name("I/N");
}

class Commands {
 public:
  struct Command {
    CLI::App* parser;
    std::function<int(const Flags&)> run;
    Flags flags;
  };

  // Each has flags of its own, and so defaults of its own.
  std::pair<CLI::App&, Flags&> Add(CLI::App& parent, const char* name,
                                   const char* help,
                                   std::function<int(const Flags&)> run) {
    Command& command = commands_.emplace_back(
        Command{parent.add_subcommand(name, help), std::move(run), {}});
    command.flags.run.jobs = UsableCores();
    AddRepeated(*command.parser, "--define", command.flags.libraries, "PATH.so",
                "A library that defines ops of your own");
    return {*command.parser, command.flags};
  }

  Command& Parsed() {
    return *std::ranges::find_if(
        commands_, [](const Command& one) { return one.parser->parsed(); });
  }

 private:
  std::list<Command> commands_;
};

void AddCheckingCommands(CLI::App& app, Commands& commands) {
  auto [run, running] = commands.Add(
      app, "run", "Check a back end's kernels on generated cases", RunCommand);
  AddSearchFlags(run, running,
                 "Cases for each kernel and dtype (default: 1000)");
  run.add_flag("--keep-going", running.run.keeps_going,
               "Look for more faults in a kernel that has failed");
  run.add_flag(
         "--exhaustive", running.run.exhaustive,
         "Give kernels of one input every value, in dtypes of up to 32 bits")
      ->excludes("--cases");

  auto [fuzz, fuzzing] = commands.Add(
      app, "fuzz", "Let libFuzzer search for faults, for a time", FuzzCommand);
  fuzz.add_option("--time", fuzzing.seconds, "How long the campaign lasts")
      ->type_name("SECONDS")
      ->required()
      ->check(Seconds());
  AddSearchFlags(fuzz, fuzzing, /*cases=*/nullptr);
  fuzz.get_option("--seed")->description(
      "Where its random choices start (default: a new one)");

  auto [replay, replaying] =
      commands.Add(app, "replay", "Run saved cases again", ReplayCommand);
  AddKernelFlags(replay, replaying);
  replay.add_flag("--unguarded", replaying.run.device.unguarded,
                  "Give device tensors no guard bands, for compute-sanitizer");
  AddPaths(replay, replaying, "FILE|DIR", "Case files, or directories of them")
      ->required();

  auto [shrink, shrinking] = commands.Add(
      app, "shrink", "Shrink failing cases that came from elsewhere",
      ShrinkCommand);
  AddKernelFlags(shrink, shrinking);
  AddCorpus(shrink, shrinking, "Save the shrunk cases here");
  AddPaths(shrink, shrinking, "FILE|DIR",
           "Case files, or a libFuzzer program's crash files")
      ->required();
}

void AddCorpusCommands(CLI::App& app, Commands& commands) {
  CLI::App& corpus = *app.add_subcommand("corpus", "Look after saved cases");
  corpus.require_subcommand(1);

  auto [list, listing] =
      commands.Add(corpus, "list", "List them", CorpusListCommand);
  AddPaths(list, listing, "FILE|DIR", "What to list, in place of the corpus");
  AddCorpus(list, listing, "The corpus");
  AddRepeated(list, "--kernel", listing.run.filters.kernels, "GLOB",
              "Only findings in kernels of these names");
  AddRepeated(list, "--op", listing.run.filters.ops, "GLOB",
              "Only cases of these ops");
  list.add_flag("--json", listing.as_json, "As JSON");

  auto [merge, merging] = commands.Add(
      corpus, "merge", "Copy in what other corpora have", CorpusMergeCommand);
  AddPaths(merge, merging, "FILE|DIR", "What to copy from")->required();
  AddCorpus(merge, merging, "The corpus to copy into");
  merge.add_flag("--dry-run", merging.dry_run, "Only say what would be done");

  auto [prune, pruning] = commands.Add(
      corpus, "prune", "Remove the cases that add nothing", CorpusPruneCommand);
  AddCorpus(prune, pruning, "The corpus");
  prune
      .add_option("--backend", pruning.backend,
                  "Replay on this, and keep one case of each fault")
      ->type_name("NAME|PATH.so");
  AddRepeated(prune, "--kernel", pruning.run.filters.kernels, "GLOB",
              "Only findings in kernels of these names");
  AddDevice(prune, pruning);
  prune.add_flag("--mended", pruning.prunes_fixed,
                 "Remove the findings that now pass");
  prune.add_flag("--dry-run", pruning.dry_run, "Only say what would be done");

  auto [accept, accepting] = commands.Add(
      corpus, "accept", "Mark findings as known, so that they fail no run",
      CorpusAcceptCommand);
  AddPaths(accept, accepting, "FILE|DIR", "Findings, or directories of them")
      ->required();
  accept.add_option("--reason", accepting.reason, "Why they are accepted")
      ->type_name("TEXT")
      ->required();
}

void AddInspectingCommands(CLI::App& app, Commands& commands) {
  auto [exporter, exporting] = commands.Add(
      app, "export", "Print a program that shows a case, for a bug report",
      ExportCommand);
  AddFile(exporter, exporting);
  exporter.add_option("--as", exporting.language, "What it is written for")
      ->required()
      ->check(CLI::IsMember({"cpp", "numpy", "torch"}));

  auto [eval, evaluating] = commands.Add(
      app, "eval", "Print a case's exact result, rounded once", EvalCommand);
  AddFile(eval, evaluating);

  auto [sample, sampling] = commands.Add(
      app, "sample", "Print generated cases, one on a line", SampleCommand);
  sampling.run.max_elements = 4096;
  sample.add_option("--op", sampling.op, "The op")
      ->type_name("NAME")
      ->required();
  AddDrawingFlags(sample, sampling, "Cases in all (default: 1000)",
                  "Draw no larger tensor (default: 4096)");

  sample.add_option("--contract", sampling.contract, "Obey this contract")
      ->type_name("JSON");

  auto [audit, auditing] = commands.Add(
      app, "audit",
      "Show that each op's check passes the right and fails the wrong",
      AuditCommand);
  auditing.run.cases = AuditOptions().cases;
  auditing.run.max_elements = AuditOptions().max_elements;
  AddRepeated(audit, "--op", auditing.run.filters.ops, "GLOB",
              "Only these ops");
  audit
      .add_option("--contract", auditing.contract,
                  "Judge as under this contract")
      ->type_name("JSON");
  AddDrawingFlags(audit, auditing,
                  "The least cases for each op and dtype (default: 60)",
                  "Draw no larger tensor (default: 1024)");
  auditing.large_cases = AuditOptions().large_cases;
  AddNumber(audit, "--large-cases", auditing.large_cases, 0, 1 << 20,
            "The most large cases for each op and dtype (default: 64)");
  audit.get_option("--seed")->description(
      "One seed gives one result (default: 0)");
  AddRunningFlags(audit, auditing);

  auto [ops, listing] = commands.Add(app, "ops", "List the ops", OpsCommand);
  ops.add_flag("--json", listing.as_json, "As JSON");
}

// As far as they can be told from words that may not parse.
Flags ReportFlagsIn(const std::vector<std::string>& words) {
  Flags flags;
  const std::string command = words.size() > 1 ? words[1] : "";
  const char* const kReporting[] = {"run", "fuzz", "replay", "shrink", "audit"};
  if (std::ranges::count(kReporting, command) == 0) return flags;
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  app.option_defaults()->take_last();
  app.add_option("--backend", flags.backend);
  app.add_option("--json", flags.json_file);
  app.add_option("--junit", flags.junit_file);
  app.add_option("--html", flags.html_file);
  try {
    app.parse(std::vector(words.rbegin(), words.rend() - 2));
  } catch (const CLI::ParseError&) {
    return {};
  }
  flags.paths = app.remaining();
  return flags;
}

int ParseAndRun(const std::vector<std::string>& words,
                const std::function<Backend()>& own_backend) {
  CLI::App app(
      "Finds wrong tensor kernels, and the smallest input that shows each "
      "fault.",
      "tensorcheck");
  app.set_version_flag("--version", "tensorcheck " TENSORCHECK_VERSION);
  app.footer(
      "`tensorcheck compare --help` tells how to check a candidate against a\n"
      "problem in KernelBench's format.\n\n"
      "Exit status: 0 if nothing was found, 1 if something was, and 2 if the "
      "run\n"
      "could not be made as asked, or checked too little of a kernel.");
  app.require_subcommand(1);
  Commands commands;
  AddCheckingCommands(app, commands);
  AddCorpusCommands(app, commands);
  AddInspectingCommands(app, commands);
  try {
    app.parse(std::vector(words.rbegin(), words.rend() - 1));
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    RefuseUnknownWords(app);
    Fail(error.what(), "; see tensorcheck --help");
  }
  auto& [parser, run, flags] = commands.Parsed();
  VoidOldReports(flags, "the run did not finish");
  CheckReportFiles(flags);
  if (!own_backend) HandOverIfProgram(flags.backend, words);
  flags.program = words[0];
  flags.own_backend = own_backend;
  for (const std::string& library : flags.libraries) LoadOps(library);
  if (IsGiven(*parser, "--jobs"))
    flags.run.most_device_workers =
        std::max(flags.run.jobs, kMostDeviceWorkers);
  return run(flags);
}

}  // namespace

int RunCommandLine(const std::vector<std::string>& words,
                   const std::function<Backend()>& own_backend) {
  try {
    const int status = ParseAndRun(words, own_backend);
    if (std::cout.flush()) return status;
    std::cerr << "error: cannot write to standard output\n";
  } catch (const std::exception& error) {
    std::cerr << "error: " << Printable(error.what()) << "\n";
    VoidReportsOf(words, error.what());
  }
  return 2;
}

void VoidReportsOf(const std::vector<std::string>& words,
                   const std::string& cause) {
  VoidOldReports(ReportFlagsIn(words), cause);
}

}  // namespace tc
