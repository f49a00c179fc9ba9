#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <tensorcheck/internal/tests.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <set>

#include "report/console.h"
#include "run/run.h"
#include "tensor/json.h"
#include "worker/driver.h"

// Its address is null in a program that links no campaigns.
namespace tc {
[[gnu::weak]] extern const Driver kCampaignDriver;
}  // namespace tc

namespace tc::internal {
namespace {

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// RC_PARAMS is RapidCheck's: "seed=1 max_success=500". Its other keys pass.
void ReadRapidCheckParams(RunOptions& options) {
  const std::string params = Variable("RC_PARAMS");
  for (const auto entry : absl::StrSplit(params, absl::ByAnyChar(" \t\r\n"))) {
    std::pair<std::string, std::string> setting =
        absl::StrSplit(entry, absl::MaxSplits('=', 1));
    auto& [key, value] = setting;
    std::erase_if(value, [](char c) { return c == '"' || c == '\''; });
    if ((key == "seed" && !absl::SimpleAtoi(value, &options.seed)) ||
        (key == "max_success" &&
         !(absl::SimpleAtoi(value, &options.cases) && options.cases > 0))) {
      Fail("RC_PARAMS: ", key, " cannot be '", value, "'");
    }
  }
}

// A fork would inherit the locks of threads that earlier tests started, such as
// OpenMP's, and hang. So a worker is this program again, running just this
// test.
Restart WorkerCommand(const std::string& test) {
  Restart restart = {.hidden_variables = {"GTEST_TOTAL_SHARDS",
                                          "GTEST_SHARD_INDEX",
                                          "TEST_PREMATURE_EXIT_FILE"}};
  std::ifstream arguments("/proc/self/cmdline");
  for (std::string word; std::getline(arguments, word, '\0');)
    restart.arguments.push_back(word);
  restart.arguments.push_back("--gtest_filter=" + test);
  return restart;
}

Kernel KernelOf(const std::string& name, const TestedKernel& tested) {
  const auto open = [tested]() -> KernelFunction {
    return [tested](const tc_call& call) {
      tc_status status = TC_OK;
      try {
        tested.body(Call(call));
      } catch (const InvalidArgument& refusal) {
        std::snprintf(call.message, call.message_size, "%s", refusal.what());
        status = TC_INVALID_ARGUMENT;
      } catch (const Unsupported& reason) {
        std::snprintf(call.message, call.message_size, "%s", reason.what());
        status = TC_UNSUPPORTED;
      } catch (const Unavailable& reason) {
        std::snprintf(call.message, call.message_size, "%s", reason.what());
        status = TC_UNAVAILABLE;
      }
      // Its result would die with the worker, and the test would pass.
      if (tested.has_failed())
        Fail("an EXPECT or ASSERT in the test's body failed");
      return status;
    };
  };
  const Op* op = FindOp(tested.op);
  return {name, op != nullptr ? op->name : tested.op,
          [contract = tested.contract] { return contract; }, open,
          WorkerCommand(name)};
}

std::set<std::string>& TestNames() {
  static std::set<std::string> names;
  return names;
}

TestOutcome Check(Kernel kernel, const std::string& program) {
  RunOptions options = {.seed = FreshSeed(), .is_one_test = true};
  ReadRapidCheckParams(options);
  if (const std::string corpus = Variable("TENSORCHECK_CORPUS");
      !corpus.empty()) {
    options.corpus = corpus;
  }
  if (const std::string seconds = Variable("TENSORCHECK_TIMEOUT");
      !seconds.empty()) {
    if (!absl::SimpleAtod(seconds, &options.timeout_seconds) ||
        !(options.timeout_seconds > 0)) {
      Fail("TENSORCHECK_TIMEOUT cannot be '", seconds, "'");
    }
  }
  options.contract_keys = Variable("TENSORCHECK_CONTRACT");
  std::string setting;
  if (const std::string& keys = options.contract_keys; !keys.empty()) {
    kernel.contract = [contract = WithContext("TENSORCHECK_CONTRACT", [&] {
                         return WithKeys(kernel.contract(), keys);
                       })] { return contract; };
    setting = absl::StrCat("TENSORCHECK_CONTRACT=", ShellWord(keys), " ");
  }
  const DeviceOptions device = WithVariables({});
  if (device.number)
    absl::StrAppend(&setting, "TENSORCHECK_DEVICE=", *device.number, " ");
  if (device.unguarded) setting += "TENSORCHECK_UNGUARDED=1 ";
  std::cout << "tensorcheck: RC_PARAMS=\"seed=" << options.seed
            << " max_success=" << options.cases << "\"\n";
  const auto is_test = [](const std::string& name) {
    return TestNames().contains(name);
  };
  const RunResult run = Run(
      {std::filesystem::path(program).filename(), {kernel}, is_test}, options);
  // The test replays its saved cases before it draws any.
  const auto replay = [&](const std::string& test, const std::string&) {
    return absl::StrCat(setting, "TENSORCHECK_CORPUS=",
                        ShellWord(std::filesystem::absolute(options.corpus)),
                        " ", ShellWord(program), " --gtest_filter=", test);
  };
  const ConsoleStyle style = {.replay_command = replay,
                              .language = ContractLanguage::kCpp};
  const std::string report = KernelReport(run.kernels[0], style) +
                             KernelProblems(run.kernels[0]) + RunProblems(run);
  if (run.ExitStatus() != 0) return {report, ""};
  if (run.CannotRunHere()) return {"", run.kernels[0].reason()};
  std::cout << report;
  return {};
}

}  // namespace

bool ListTest(const char* suite, const char* name, TestedKernel (*describe)()) {
  const std::string test = absl::StrCat(suite, ".", name);
  TestNames().insert(test);
  if (!test.starts_with("DISABLED_") &&
      test.find(".DISABLED_") == std::string::npos)
    AddTestedKernel([=] { return KernelOf(test, describe()); });
  return true;
}

TestOutcome CheckAsTest(const std::string& name, const TestedKernel& tested) {
  try {
    const std::string program = std::filesystem::read_symlink("/proc/self/exe");
    RequireOp(tested.op);
    const Kernel kernel = KernelOf(name, tested);
    ServeIfWorker(kernel, &kCampaignDriver);
    return Check(kernel, program);
  } catch (const NoDevice& reason) {
    return {"", reason.what()};
  } catch (const Error& error) {
    return {error.what(), ""};
  }
}

}  // namespace tc::internal
