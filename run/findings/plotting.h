// Gathers what the pictures of a report show. It comes after the search, and
// changes no verdict.
#ifndef RUN_FINDINGS_PLOTTING_H_
#define RUN_FINDINGS_PLOTTING_H_

#include <optional>

#include "run/findings/task.h"

namespace tc {

// Of the first output that has a wrong element, if any has.
std::optional<WrongMap> MapWrongElements(const Op& op, const Case& c,
                                         Worker& worker);

// end is past the last case that the task has run.
PlotData GatherPlotData(const Task& task, int64_t end,
                        const KernelResult& result, Worker& worker);

}  // namespace tc

#endif  // RUN_FINDINGS_PLOTTING_H_
