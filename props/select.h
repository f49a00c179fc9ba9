// Which kernels and which saved cases a run is about.
#ifndef PROPS_SELECT_H_
#define PROPS_SELECT_H_

#include <filesystem>
#include <string>
#include <vector>

#include "props/run.h"

namespace tc {

// By name and op. Throws, with the nearest name, for a glob that matches none.
std::vector<const Kernel*> SelectKernels(const Backend& backend,
                                         const Filters& filters);

// The same for ops, by name or alias.
std::vector<const Op*> SelectOps(const std::vector<std::string>& globs);

// Reads files, and the case files in directories, each once. A bad one adds to
// errors and stops no other.
std::vector<SavedCase> ReadSavedCases(
    const std::vector<std::filesystem::path>& paths,
    std::vector<std::string>& errors);

}  // namespace tc

#endif  // PROPS_SELECT_H_
