#include "run/findings/saved_cases.h"

#include <algorithm>
#include <set>

#include "corpus/store.h"
#include "ops/core/validate.h"

namespace tc {
namespace {

namespace fs = std::filesystem;

// A Python kernel is named after its file, which is its back end.
std::string_view WithoutBackend(std::string_view kernel,
                                const std::string& backend) {
  if (kernel.starts_with(backend + "."))
    kernel.remove_prefix(backend.size() + 1);
  return kernel;
}

}  // namespace

void NormalizeCases(CaseFile& file) {
  file.invalid ? NormalizeInvalid(file.content) : Normalize(file.content);
  int64_t elements = 0;
  for (size_t i = 0; i < file.before.size(); ++i) {
    EarlierCase& one = file.before[i];
    WithContext(absl::StrCat("before: case ", i), [&] {
      one.is_invalid ? NormalizeInvalid(one.content) : Normalize(one.content);
    });
    elements += one.times * Footprint(one.content);
    if (elements > kMostEarlierElements) {
      Fail(
          "before: with their outputs, gaps and repeats they are past the "
          "limit of ",
          kMostEarlierElements, " elements");
    }
  }
}

std::vector<SavedCase> ReadSavedCases(
    const std::vector<fs::path>& paths, std::vector<std::string>& errors,
    const std::function<bool(const SavedCase&)>& wanted) {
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
        // A pipe has no place of its own.
        const fs::path place =
            fs::is_regular_file(name) ? fs::canonical(name) : name;
        if (!seen.insert(place).second) return;
        SavedCase one = {name.string(), ReadCaseFile(name)};
        if (wanted && !wanted(one)) return;
        NormalizeCases(one.file);
        saved.push_back(std::move(one));
      });
    }
  }
  return saved;
}

bool IsInAnotherCorpus(const SavedCase& saved,
                       const std::vector<fs::path>& folders,
                       const Backend& backend) {
  const std::optional<Found>& found = saved.file.found;
  if (!found || found->backend.empty() || found->backend == backend.name)
    return false;
  const fs::path library = fs::path(saved.path).parent_path().parent_path();
  if (library.filename() == backend.name) return false;
  // Its back end may only have been renamed.
  if (library.filename() != found->backend &&
      std::ranges::count(backend.kernels, found->kernel, &Kernel::name) > 0)
    return false;
  const auto is_named = [&](const fs::path& place) {
    return std::ranges::any_of(folders, [&](const fs::path& folder) {
      std::error_code missing;
      return fs::equivalent(folder, place.empty() ? "." : place, missing);
    });
  };
  return is_named(library.parent_path()) &&
         fs::is_directory(library.parent_path() / backend.name) &&
         !is_named(library) && !is_named(fs::path(saved.path).parent_path()) &&
         !is_named(saved.path);
}

Relation RelationOf(const CaseFile& file, const Backend& backend,
                    const Kernel& kernel) {
  if (!file.found || file.found->kernel.empty()) return Relation::kHandWritten;
  const Found& found = *file.found;
  if (found.kernel == kernel.name) return Relation::kOwn;
  if (std::ranges::count(backend.kernels, found.kernel, &Kernel::name) > 0)
    return Relation::kSiblings;
  if (backend.has_other) {
    // A test does not know which other parameters it has.
    const auto test_of = [](const std::string& name) {
      return name.substr(0, name.find('['));
    };
    if (test_of(found.kernel) == test_of(kernel.name))
      return Relation::kForeign;
    if (backend.has_other(test_of(found.kernel))) return Relation::kSiblings;
  }
  return found.backend == backend.name ||
                 WithoutBackend(found.kernel, found.backend) ==
                     WithoutBackend(kernel.name, backend.name)
             ? Relation::kRenamed
             : Relation::kForeign;
}

}  // namespace tc
