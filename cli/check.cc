// run and replay.
#include <absl/strings/str_format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <iostream>

#include "cli/commands.h"
#include "corpus/store.h"
#include "report/console.h"
#include "report/json.h"

namespace tc {
namespace {

namespace fs = std::filesystem;

// A bare name is a plug-in in backends/ beside the program.
Backend OpenBackend(const std::string& name) {
  if (name.find_first_of("/.") != std::string::npos) return LoadPlugin(name);
  const fs::path folder =
      fs::read_symlink("/proc/self/exe").parent_path() / "backends";
  std::vector<std::string> bundled;
  std::error_code none_built;
  for (const auto& entry : fs::directory_iterator(folder, none_built)) {
    if (entry.path().extension() == ".so")
      bundled.push_back(entry.path().stem().string());
  }
  RequireKnown("back end", name, bundled);
  return LoadPlugin((folder / (name + ".so")).string());
}

// One line on a terminal, which other output pushes down.
class ProgressLine {
 public:
  void Show(const Progress& progress) {
    if (!on_terminal_ || progress.cases_planned == 0) return;
    winsize size = {};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    const std::string line = absl::StrFormat(
        "%3d%%  %d of %d cases  %s",
        static_cast<int>(100.0 * progress.cases_done / progress.cases_planned),
        progress.cases_done, progress.cases_planned,
        Printable(progress.kernel));
    std::cerr << "\r" << line.substr(0, size.ws_col > 0 ? size.ws_col - 1 : 79)
              << "\x1b[K";
    shown_ = true;
  }

  void Clear() {
    if (std::exchange(shown_, false)) std::cerr << "\r\x1b[K";
  }

 private:
  bool on_terminal_ = isatty(STDERR_FILENO) != 0 && isatty(STDOUT_FILENO) != 0;
  bool shown_ = false;
};

template <typename Check>
int Report(Flags& flags, bool replaying, Check check) {
  const auto start = std::chrono::steady_clock::now();
  const Backend backend = OpenBackend(flags.backend);
  if (!flags.json_file.empty()) RequireWritable(flags.json_file);
  std::string sources = "--backend " + ShellWord(flags.backend);
  if (flags.run.requires_device)
    absl::StrAppend(&sources, " --device ", flags.run.device.number);
  for (const std::string& library : flags.libraries) {
    absl::StrAppend(&sources, " --define=", ShellWord(library));
  }
  const auto replay_command = [&](const std::string& kernel,
                                  const std::string& file) {
    // A file that was replayed need not say which kernel it is for.
    return absl::StrCat(ShellWord(flags.program), " replay ", sources,
                        replaying ? " --kernel=" + ShellWord(kernel) : "",
                        file.starts_with('-') ? " ./" : " ", ShellWord(file));
  };
  const ConsoleStyle style = {replay_command, replaying};
  ProgressLine progress;
  flags.run.on_progress = [&](const Progress& now) { progress.Show(now); };
  flags.run.on_kernel = [&](const KernelResult& kernel) {
    progress.Clear();
    std::cerr << KernelProblems(kernel);
    std::cout << KernelReport(kernel, style) << std::flush;
  };
  const RunResult result = check(backend);
  progress.Clear();
  const std::chrono::duration<double> took =
      std::chrono::steady_clock::now() - start;
  std::cout << "\n" << Summary(result, took.count()) << std::flush;
  std::cerr << RunProblems(result);
  if (!flags.json_file.empty())
    WriteAtomically(flags.json_file, JsonReport(result));
  return result.ExitStatus();
}

}  // namespace

void RequireWritable(const fs::path& file) {
  const fs::path folder = fs::absolute(file).parent_path();
  std::error_code shows_below;
  fs::create_directories(folder, shows_below);
  const bool writable =
      fs::exists(file)
          ? !fs::is_directory(file) && access(file.c_str(), W_OK) == 0
          : fs::is_directory(folder) && access(folder.c_str(), W_OK) == 0;
  if (!writable) Fail("cannot write the report ", file.string());
}

int RunCommand(Flags flags) {
  for (const std::string& name : flags.dtypes)
    flags.run.filters.dtypes.push_back(ParseDType(name));
  flags.run.seed = flags.seed ? *flags.seed : FreshSeed();
  return Report(flags, /*replaying=*/false, [&](const Backend& backend) {
    std::cout << "checking " << Printable(backend.name) << " with seed "
              << flags.run.seed << "\n"
              << std::flush;
    return Run(backend, flags.run);
  });
}

int ReplayCommand(Flags flags) {
  return Report(flags, /*replaying=*/true, [&](const Backend& backend) {
    return Replay(backend, {flags.paths.begin(), flags.paths.end()}, flags.run);
  });
}

}  // namespace tc
