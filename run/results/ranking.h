// The order in which people should read a kernel's findings.
#ifndef RUN_RESULTS_RANKING_H_
#define RUN_RESULTS_RANKING_H_

#include <vector>

#include "run/results/results.h"

namespace tc {

// Puts the worst first, and notes which repeat another's fault.
void Rank(std::vector<Finding>& findings);

}  // namespace tc

#endif  // RUN_RESULTS_RANKING_H_
