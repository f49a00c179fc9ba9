// Says why a case fails, by finding the single changes under which it passes.
#ifndef RUN_FINDINGS_EXPLAIN_H_
#define RUN_FINDINGS_EXPLAIN_H_

#include <functional>
#include <string>
#include <vector>

#include "shrink/search.h"

namespace tc {

struct Failure {
  const CaseSpace& space;
  const Case& subject;  // Completed.
  const Verdict& verdict;
  // The case that it was shrunk from, if any.
  const Case* drawn = nullptr;
};

using TryUnder = std::function<Verdict(const Contract&, const Case&)>;

// Each of these goes on from "passes".

// "if `multiply` is tf32", "with 7 ulps"
std::vector<std::string> PromisesThatPass(const Failure& failure,
                                          const TryUnder& try_under);
// "with a dense input", "at n = 1024 but not 1025"
std::vector<std::string> EditsThatPass(const Failure& failure,
                                       const TryCase& try_case);

}  // namespace tc

#endif  // RUN_FINDINGS_EXPLAIN_H_
