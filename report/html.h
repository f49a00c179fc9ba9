// A run as one page that needs no other file, and runs no script.
#ifndef REPORT_HTML_H_
#define REPORT_HTML_H_

#include <string>

#include "report/console.h"

namespace tc {

std::string HtmlReport(const RunResult& run, const std::string& backend,
                       double seconds, const ConsoleStyle& style);

}  // namespace tc

#endif  // REPORT_HTML_H_
