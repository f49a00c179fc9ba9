// run, fuzz, replay and shrink.
#include <chrono>
#include <csignal>
#include <filesystem>
#include <iostream>

#include "base/interrupt.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/report_files.h"
#include "fuzz/campaign.h"
#include "fuzz/crash_files.h"
#include "fuzz/search/libfuzzer.h"
#include "report/console.h"
#include "report/summary.h"
#include "tensor/contract.h"
#include "tensor/json.h"

namespace tc {
namespace {

namespace fs = std::filesystem;

auto ReplayCommandOf(const Flags& flags, bool names_kernels) {
  std::string start = absl::StrCat(
      ShellWord(flags.program), " replay --backend ", ShellWord(flags.backend));
  const DeviceOptions device = WithVariables(flags.run.device);
  if (device.number) absl::StrAppend(&start, " --device ", *device.number);
  if (device.unguarded) start += " --unguarded";
  if (flags.run.timeout_seconds != RunOptions().timeout_seconds)
    absl::StrAppend(&start, " --timeout ", flags.run.timeout_seconds);
  if (!flags.run.contract_keys.empty())
    absl::StrAppend(&start, " --contract ", ShellWord(flags.run.contract_keys));
  for (const std::string& library : flags.libraries)
    absl::StrAppend(&start, " --define=", ShellWord(library));
  return [=](const std::string& kernel, const std::string& file) {
    return absl::StrCat(start,
                        names_kernels ? " --kernel=" + ShellWord(kernel) : "",
                        file.starts_with('-') ? " ./" : " ", ShellWord(file));
  };
}

Backend UnderGivenKeys(Backend backend, const std::string& keys) {
  if (keys.empty()) return backend;
  WithContext("--contract", [&] { WithKeys({}, keys); });
  for (Kernel& kernel : backend.kernels) {
    kernel.contract = [own = std::move(kernel.contract), keys] {
      const Contract contract = own();
      return WithContext("--contract",
                         [&] { return WithKeys(contract, keys); });
    };
  }
  return backend;
}

ContractLanguage LanguageOf(const Flags& flags) {
  if (flags.backend.ends_with(".py")) return ContractLanguage::kPython;
  return flags.own_backend ? ContractLanguage::kCpp : ContractLanguage::kJson;
}

// What the commands here have in common: a back end, and reports of its
// kernels.
class Checking {
 public:
  // A file that was replayed need not say which kernel it is for.
  Checking(Flags& flags, bool names_kernels)
      : flags_(flags),
        backend_(UnderGivenKeys(OpenBackend(flags), flags.run.contract_keys)),
        style_{.replay_command = ReplayCommandOf(flags, names_kernels),
               .language = LanguageOf(flags),
               .contract_flag = "--contract"} {
    // Ctrl-C ends `tee` too, and that must not cost the reports.
    std::signal(SIGPIPE, SIG_IGN);
    CatchInterrupts();
    flags.run.wants_plots = !flags.html_file.empty();
    for (const std::string& name : flags.dtypes)
      flags.run.filters.dtypes.push_back(ParseDType(name));
    flags.run.on_progress = [this](const Progress& now) {
      progress_.Show(now);
    };
    flags.run.on_kernel = [this](const KernelResult& kernel) {
      progress_.Clear();
      std::cerr << KernelProblems(kernel);
      std::cout << KernelReport(kernel, style_) << std::flush;
    };
  }

  const Backend& backend() const { return backend_; }
  ConsoleStyle& style() { return style_; }
  ProgressLine& progress() { return progress_; }

  void ChooseSeed(const char* verb) {
    flags_.run.seed = flags_.seed ? *flags_.seed : FreshSeed();
    std::cout << verb << " " << Printable(backend_.name) << " with seed "
              << flags_.run.seed << "\n"
              << std::flush;
  }

  int Finish(RunResult result) {
    progress_.Clear();
    const std::chrono::duration<double> took =
        std::chrono::steady_clock::now() - start_;
    for (std::string& error :
         WriteReports(flags_, result, backend_.name, took.count(), style_)) {
      result.errors.push_back(std::move(error));
    }
    std::cout << "\n"
              << FailuresByClass(result) << Summary(result, took.count())
              << std::flush;
    std::cerr << RunProblems(result);
    return result.ExitStatus();
  }

 private:
  std::chrono::steady_clock::time_point start_ =
      std::chrono::steady_clock::now();
  Flags& flags_;
  Backend backend_;
  ConsoleStyle style_;
  ProgressLine progress_;
};

}  // namespace

// A bare name is a bundled plug-in. Those lie at a relative path, in a build
// and in an installation, so either can be moved.
Backend OpenBackend(const Flags& flags) {
  if (flags.own_backend) return flags.own_backend();
  const std::string& name = flags.backend;
  if (name.ends_with(".py"))
    Fail(name, ": Python kernels need the tensorcheck that pip installs");
  if (name.find_first_of("/.") != std::string::npos) return LoadPlugin(name);
  const fs::path home = fs::read_symlink("/proc/self/exe").parent_path();
  const fs::path folder = fs::is_directory(home / "backends")
                              ? home / "backends"
                              : home / TENSORCHECK_INSTALLED_BACKENDS;
  std::vector<std::string> bundled;
  std::error_code none_built;
  for (const auto& entry : fs::directory_iterator(folder, none_built)) {
    if (entry.path().extension() == ".so")
      bundled.push_back(entry.path().stem().string());
  }
  RequireKnown("back end", name, bundled);
  return LoadPlugin((folder / (name + ".so")).string());
}

int RunCommand(Flags flags) {
  Checking checking(flags, /*names_kernels=*/false);
  checking.ChooseSeed("checking");
  return checking.Finish(Run(checking.backend(), flags.run));
}

int FuzzCommand(Flags flags) {
  RequireLibFuzzer();
  Checking checking(flags, /*names_kernels=*/false);
  checking.style().lists_findings = true;
  checking.ChooseSeed("fuzzing");
  const auto on_finding = [&](const Kernel& kernel, const Finding& finding) {
    checking.progress().Clear();
    std::cout << FindingReport({kernel.name, kernel.op}, finding,
                               checking.style())
              << std::flush;
  };
  const auto on_progress = [&](const CampaignProgress& now) {
    checking.progress().Show(now, flags.seconds);
  };
  return checking.Finish(Fuzz(checking.backend(), flags.run,
                              {flags.seconds, on_finding, on_progress}));
}

int ReplayCommand(Flags flags) {
  Checking checking(flags, /*names_kernels=*/true);
  checking.style().shows_known_in_full = true;
  return checking.Finish(Replay(
      checking.backend(), {flags.paths.begin(), flags.paths.end()}, flags.run));
}

int ShrinkCommand(Flags flags) {
  Checking checking(flags, /*names_kernels=*/false);
  checking.style().shows_known_in_full = true;
  return checking.Finish(ShrinkFiles(
      checking.backend(), {flags.paths.begin(), flags.paths.end()}, flags.run));
}

}  // namespace tc
