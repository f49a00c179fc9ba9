// Results as lines of text.
#ifndef REPORT_CONSOLE_H_
#define REPORT_CONSOLE_H_

#include <functional>
#include <string>

#include "run/results/results.h"

namespace tc {

enum class ContractLanguage : uint8_t { kJson, kCpp, kPython };

struct ConsoleStyle {
  // The command that runs a saved case on a kernel again.
  std::function<std::string(const std::string& kernel, const std::string& file)>
      replay_command;
  // Whether a known fault is shown like a new one, or on one line.
  bool shows_known_in_full = false;
  // Whether findings were shown as they came, and are now only listed.
  bool lists_findings = false;
  // What to do when shrinking has run out of time.
  std::string shrinking_advice = "`tensorcheck shrink` goes on from this file";
  ContractLanguage language = ContractLanguage::kJson;
  std::string contract_flag = {};  // That replaces keys, if there is one.
};

std::string FindingReport(const KernelResult& kernel, const Finding& finding,
                          const ConsoleStyle& style);
// Its findings, known faults and fixed cases, or else a line of its status.
std::string KernelReport(const KernelResult& kernel, const ConsoleStyle& style);
// Its warnings and errors, a line each.
std::string KernelProblems(const KernelResult& kernel);
std::string RunProblems(const RunResult& run);

// "ordinary inputs", "NaN and infinities"
const char* InputsText(InputClass input_class);

// "1 case", "1,000 cases"
std::string Counted(int64_t count, const char* noun);
// "1,000 cases, 5,000 elements"
std::string TallyText(const Counts& counts);

// "up to m = 4,096, n = 4,096, k = 4,097; ..."
std::string ReachText(const Counts& counts);
// "1.5 ulp", or "8.39e+06 ulp: 0 in place of -1.0473e-07"
std::string ErrorText(const FurthestOff& worst);
// "0.79%", or "2.4e-07"
std::string RelativeText(double error);
// "2.4e-07 (0.12% at its largest sizes)". Empty if no result can be scaled.
std::string SensitivityText(const Counts& counts);
// "f16, exhaustively: 65,536 values, none wrong; ..."
std::string ExhaustiveText(const DTypeResult& result);

// Text from a user or a kernel, as UTF-8 that cannot steer a terminal.
std::string Printable(const std::string& text);
// As one word of a shell command.
std::string ShellWord(const std::string& text);

}  // namespace tc

#endif  // REPORT_CONSOLE_H_
