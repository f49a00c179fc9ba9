// Matching names against the shell's patterns.
#ifndef BASE_GLOB_H_
#define BASE_GLOB_H_

#include <string>
#include <vector>

namespace tc {

// Whether a glob matches one of the names, or there is no glob.
bool AnyMatches(const std::vector<std::string>& globs,
                const std::vector<std::string>& names);

}  // namespace tc

#endif  // BASE_GLOB_H_
