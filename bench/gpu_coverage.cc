// gpu_coverage PLUGIN ELEMENTS [REPORT...]
// Holds the reports of runs against the plug-in's own list. For each kernel and
// dtype it prints a line of tab-separated fields: the state, the kernel, the
// dtype, the most elements of a tensor in a run that passed, and a reason.
//
//   passed      a run passed that had a tensor of at least ELEMENTS, or an
//               eighth as many for a Fourier transform
//   excused     the kernel is for another generation of GPU
//   skipped     it could not run for any other reason
//   failed      a run found a fault, whatever the others did
//   unfinished  none of those, so more time may help
#include <dlfcn.h>
#include <tensorcheck/plugin.h>

#include <cstdint>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

namespace {

using Json = nlohmann::json;

// Of several runs, the greatest counts.
enum State { kUnfinished, kExcused, kPassed, kSkipped, kFailed };
constexpr const char* kStateNames[] = {"unfinished", "excused", "passed",
                                       "skipped", "failed"};

struct Outcome {
  State state = kUnfinished;
  std::string reason = "it was not reached";
  int64_t elements = 0;
};

Outcome Skip(const std::string& reason) {
  const bool is_for_another_gpu =
      reason.find("(the GPU is sm_") != std::string::npos;
  return {is_for_another_gpu ? kExcused : kSkipped, reason};
}

// `kernel` is an entry of a report.
Outcome OutcomeOf(const Json& kernel, const std::string& dtype, int64_t least) {
  for (const Json& finding : kernel.at("findings")) {
    if (finding.at("dtype") == dtype) return {kFailed, finding.at("message")};
  }
  const std::string skip = "skipped: " + dtype + ": ";
  for (const Json& warning : kernel.at("warnings")) {
    const std::string text = warning;
    if (text.starts_with(skip)) return Skip(text.substr(skip.size()));
  }
  const std::string status = kernel.at("status");
  if (status == "skipped") return Skip(kernel.value("reason", ""));
  // A report does not say whether such a kernel's other dtypes were finished.
  if (status == "failed") return {kFailed, "it failed in another dtype"};
  if (status != "passed")
    return {kUnfinished, "it is inconclusive: " + kernel.value("reason", "")};
  for (const Json& reach : kernel.at("reach")) {
    if (reach.at("dtype") != dtype) continue;
    const int64_t elements = reach.at("largest_tensor");
    if (elements >= least) return {kPassed, "", elements};
    return {kUnfinished,
            "its largest tensor had " + std::to_string(elements) +
                " elements, of the " + std::to_string(least) + " wanted",
            elements};
  }
  return {};
}

// A run that was killed or could not start leaves no entry.
std::vector<Json> ReadEntries(const std::vector<std::string>& reports) {
  std::vector<Json> entries;
  for (const std::string& path : reports) {
    const Json report =
        Json::parse(std::ifstream(path), nullptr, /*allow_exceptions=*/false);
    if (!report.contains("kernels")) continue;
    for (const Json& kernel : report["kernels"]) entries.push_back(kernel);
  }
  return entries;
}

void PrintLines(const tc_kernel& kernel, int64_t least,
                const std::vector<Json>& entries) {
  // A Fourier transform takes the host many times as long to judge.
  if (std::string(kernel.op).find("fft") != std::string::npos) least /= 8;
  // One dtype may stand without a list, and is then iterated over as one.
  const Json contract = Json::parse(kernel.contract);
  for (const Json& name : contract.at("dtypes")) {
    const std::string dtype = name;
    Outcome best;
    for (const Json& entry : entries) {
      if (entry.at("name") != kernel.name) continue;
      const Outcome outcome = OutcomeOf(entry, dtype, least);
      if (std::tie(outcome.state, outcome.elements) >=
          std::tie(best.state, best.elements))
        best = outcome;
    }
    std::cout << kStateNames[best.state] << '\t' << kernel.name << '\t' << dtype
              << '\t' << best.elements << '\t'
              << best.reason.substr(0, best.reason.find('\n')) << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc < 3)
      throw std::invalid_argument(
          "usage: gpu_coverage PLUGIN ELEMENTS [REPORT...]");
    void* plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    void* symbol =
        plugin != nullptr ? dlsym(plugin, "tensorcheck_kernel_v1") : nullptr;
    if (symbol == nullptr) throw std::runtime_error(dlerror());
    const auto list =
        reinterpret_cast<decltype(&tensorcheck_kernel_v1)>(symbol);
    const std::vector<Json> entries = ReadEntries({argv + 3, argv + argc});
    for (size_t i = 0; const tc_kernel* kernel = list(i); ++i)
      PrintLines(*kernel, std::stoll(argv[2]), entries);
  } catch (const std::exception& error) {
    std::cerr << "gpu_coverage: " << error.what() << '\n';
    return 2;
  }
}
