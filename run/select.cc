#include "run/select.h"

#include <algorithm>

#include "base/glob.h"

namespace tc {
namespace {

std::vector<std::string> NamesOf(const Op& op) {
  std::vector<std::string> names = op.listing.aliases;
  names.push_back(op.name);
  return names;
}

std::vector<std::string> OpNamesOf(const Kernel& kernel) {
  const Op* op = FindOp(kernel.op);
  return op == nullptr ? std::vector{kernel.op} : NamesOf(*op);
}

}  // namespace

std::vector<const Kernel*> SelectKernels(const Backend& backend,
                                         const Filters& filters) {
  std::vector<std::string> names;
  std::vector<std::string> ops;
  std::vector<const Kernel*> selected;
  for (const Kernel& kernel : backend.kernels) {
    const std::vector<std::string> own_ops =
        filters.ops.empty() ? filters.ops : OpNamesOf(kernel);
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

}  // namespace tc
