// The files that a command writes its reports to.
#ifndef CLI_REPORT_FILES_H_
#define CLI_REPORT_FILES_H_

#include <string>
#include <vector>

#include "cli/commands.h"
#include "report/console.h"

namespace tc {

// Throws if one cannot be written, or would be written over a case file or an
// input. It is asked before a run, so that hours of it are not lost to a slip.
void CheckReportFiles(const Flags& flags);

// Makes each report that an earlier run left say that this one did not finish,
// and why. It touches no other file.
void VoidOldReports(const Flags& flags, const std::string& cause);

// Returns what went wrong. One that cannot be written stops no other.
std::vector<std::string> WriteReports(const Flags& flags, const RunResult& run,
                                      const std::string& backend,
                                      double seconds,
                                      const ConsoleStyle& style);

}  // namespace tc

#endif  // CLI_REPORT_FILES_H_
