// The last lines of a run, which fit one screen.
#ifndef REPORT_SUMMARY_H_
#define REPORT_SUMMARY_H_

#include <string>

#include "run/results/results.h"

namespace tc {

// The kernels that failed, each under the worst class of input that it fails
// on. Empty for a run of one kernel.
std::string FailuresByClass(const RunResult& run);

// How many kernels had each status, and how much was checked.
std::string Summary(const RunResult& run, double seconds);

}  // namespace tc

#endif  // REPORT_SUMMARY_H_
