#include "run/select.h"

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

std::vector<std::string> NamesOf(const Op& op) {
  std::vector<std::string> names = op.aliases;
  names.push_back(op.name);
  return names;
}

std::vector<std::string> OpNamesOf(const Kernel& kernel) {
  const Op* op = FindOp(kernel.op);
  return op == nullptr ? std::vector{kernel.op} : NamesOf(*op);
}

bool AnyMatches(const std::vector<std::string>& globs,
                const std::vector<std::string>& names) {
  return globs.empty() ||
         std::ranges::any_of(globs, [&](const std::string& glob) {
           return std::ranges::any_of(names, [&](const std::string& name) {
             return Matches(glob, name);
           });
         });
}

}  // namespace

std::vector<const Kernel*> SelectKernels(const Backend& backend,
                                         const Filters& filters) {
  std::vector<std::string> names;
  std::vector<std::string> ops;
  std::vector<const Kernel*> selected;
  for (const Kernel& kernel : backend.kernels) {
    const std::vector<std::string> own_ops = OpNamesOf(kernel);
    names.push_back(kernel.name);
    ops.insert(ops.end(), own_ops.begin(), own_ops.end());
    if (AnyMatches(filters.kernels, {kernel.name}) &&
        AnyMatches(filters.ops, own_ops)) {
      selected.push_back(&kernel);
    }
  }
  for (const std::string& glob : filters.kernels) {
    if (!AnyMatches({glob}, names)) {
      Fail("--kernel matches nothing: ", UnknownName("kernel", glob, names));
    }
  }
  for (const std::string& glob : filters.ops) {
    if (AnyMatches({glob}, ops)) continue;
    if (AnyMatches({glob}, OpNames())) {
      Fail("--op matches nothing: ", backend.name, " has no kernel of '", glob,
           "'");
    }
    Fail("--op matches nothing: ", UnknownName("op", glob, OpNames()));
  }
  if (selected.empty()) Fail("no kernel matches both --kernel and --op");
  return selected;
}

std::vector<const Op*> SelectOps(const std::vector<std::string>& globs) {
  for (const std::string& glob : globs) {
    if (!AnyMatches({glob}, OpNames()))
      Fail("--op matches nothing: ", UnknownName("op", glob, OpNames()));
  }
  std::vector<const Op*> ops;
  for (const std::string& name : OpNames()) {
    const Op* op = AnyMatches(globs, {name}) ? FindOp(name) : nullptr;
    if (op != nullptr && std::ranges::count(ops, op) == 0) ops.push_back(op);
  }
  return ops;
}

}  // namespace tc
