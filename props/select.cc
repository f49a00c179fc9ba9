#include "props/select.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "corpus/store.h"
#include "ops/validate.h"

namespace tc {
namespace {

namespace fs = std::filesystem;

// A name with brackets in it still matches itself.
bool Matches(const std::string& glob, const std::string& name) {
  return glob == name || fnmatch(glob.c_str(), name.c_str(), 0) == 0;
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

std::vector<SavedCase> ReadSavedCases(const std::vector<fs::path>& paths,
                                      std::vector<std::string>& errors) {
  std::vector<SavedCase> saved;
  std::set<fs::path> seen;
  const auto noting_errors = [&](const fs::path& path, auto body) {
    try {
      body();
    } catch (const IsAReport& error) {
      const bool named = std::ranges::count(paths, path) > 0;
      if (named)
        errors.push_back(absl::StrCat(path.string(), ": ", error.what()));
    } catch (const std::exception& error) {
      errors.push_back(absl::StrCat(path.string(), ": ", error.what()));
    }
  };
  for (const fs::path& path : paths) {
    std::vector<fs::path> files;
    noting_errors(path, [&] {
      files = fs::is_directory(path) ? ListCaseFiles(path) : std::vector{path};
    });
    for (const fs::path& name : files) {
      noting_errors(name, [&] {
        if (!seen.insert(fs::absolute(name).lexically_normal()).second) return;
        CaseFile file = ReadCaseFile(name);
        file.invalid ? NormalizeInvalid(file.content) : Normalize(file.content);
        saved.push_back({name.string(), std::move(file)});
      });
    }
  }
  return saved;
}

}  // namespace tc
