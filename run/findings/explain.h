// Says why a case fails, by finding the single edits after which it passes.
#ifndef RUN_FINDINGS_EXPLAIN_H_
#define RUN_FINDINGS_EXPLAIN_H_

#include <string>
#include <vector>

#include "shrink/search.h"

namespace tc {

// Of a completed case. Each goes on from "passes": "with a dense input", "at
// n = 1024 but not 1025".
std::vector<std::string> EditsThatPass(const CaseSpace& space, const Case& c,
                                       const TryCase& try_case);

}  // namespace tc

#endif  // RUN_FINDINGS_EXPLAIN_H_
