// The contract that a kernel which failed does meet, as lines of text.
#ifndef REPORT_PASSES_UNDER_H_
#define REPORT_PASSES_UNDER_H_

#include <string>

#include "report/console.h"

namespace tc {

// A JSON object's keys, as a contract in that language would have them.
std::string KeysToPaste(const std::string& json, ContractLanguage language);

// Empty unless a run has shown that there is such a contract.
std::string PassesUnderReport(const KernelResult& kernel,
                              const ConsoleStyle& style);

}  // namespace tc

#endif  // REPORT_PASSES_UNDER_H_
