// Which kernels and ops a command is about.
#ifndef PROPS_SELECT_H_
#define PROPS_SELECT_H_

#include <string>
#include <vector>

#include "props/run.h"

namespace tc {

// By name and op. Throws, with the nearest name, for a glob that matches none.
std::vector<const Kernel*> SelectKernels(const Backend& backend,
                                         const Filters& filters);

// The same for ops, by name or alias.
std::vector<const Op*> SelectOps(const std::vector<std::string>& globs);

}  // namespace tc

#endif  // PROPS_SELECT_H_
