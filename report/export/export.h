// A case as a program that needs nothing of ours. docs/export.md describes it.
#ifndef REPORT_EXPORT_EXPORT_H_
#define REPORT_EXPORT_EXPORT_H_

#include <string>

#include "corpus/case_file.h"

namespace tc {

// language is "cpp", "numpy" or "torch". The program names `source` as the file
// that it came from. Throws if the case does not fit its op.
std::string ExportedProgram(CaseFile file, const std::string& source,
                            const std::string& language);

}  // namespace tc

#endif  // REPORT_EXPORT_EXPORT_H_
