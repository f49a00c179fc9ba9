#include "base/glob.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/utf8.h"

namespace tc {

namespace {

// A name with brackets in it still matches itself.
bool Matches(const std::string& glob, const std::string& name) {
  return EscapedUtf8(glob) == name ||
         fnmatch(glob.c_str(), name.c_str(), 0) == 0;
}

}  // namespace

bool AnyMatches(const std::vector<std::string>& globs,
                const std::vector<std::string>& names) {
  return globs.empty() ||
         std::ranges::any_of(globs, [&](const std::string& glob) {
           return std::ranges::any_of(names, [&](const std::string& name) {
             return Matches(glob, name);
           });
         });
}

}  // namespace tc
