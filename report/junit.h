// Results as JUnit's XML, for CI systems.
#ifndef REPORT_JUNIT_H_
#define REPORT_JUNIT_H_

#include <string>

#include "report/console.h"

namespace tc {

// A testcase for each kernel, and one more if the run has errors of its own.
// It is well-formed XML 1.0 whatever bytes the names and messages hold.
std::string JUnitReport(const RunResult& run, const std::string& backend,
                        const ConsoleStyle& style);

}  // namespace tc

#endif  // REPORT_JUNIT_H_
