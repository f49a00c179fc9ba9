// Results as JSON, which docs/command-line.md describes.
#ifndef REPORT_JSON_H_
#define REPORT_JSON_H_

#include <string>

#include "props/audit.h"
#include "run/results/results.h"

namespace tc {

std::string JsonReport(const RunResult& run);

// [{"name": ..., "aliases": [...], "dtypes": [...]}, ...]
std::string JsonCatalogue();
std::string JsonAudits(const std::vector<Audit>& audits);

}  // namespace tc

#endif  // REPORT_JSON_H_
