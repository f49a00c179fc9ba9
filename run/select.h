// Which kernels a command is about.
#ifndef RUN_SELECT_H_
#define RUN_SELECT_H_

#include <string>
#include <vector>

#include "run/run.h"

namespace tc {

// By name and op. Throws, with the nearest name, for a glob that matches none.
std::vector<const Kernel*> SelectKernels(const Backend& backend,
                                         const Filters& filters);

}  // namespace tc

#endif  // RUN_SELECT_H_
