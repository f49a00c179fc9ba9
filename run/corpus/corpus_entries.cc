#include "run/corpus/corpus_entries.h"

#include <algorithm>
#include <set>

#include "base/glob.h"
#include "corpus/edit.h"
#include "corpus/store.h"
#include "ops/core/validate.h"
#include "run/findings/saved_cases.h"

namespace tc {
namespace {

namespace fs = std::filesystem;

CorpusEntry Read(const fs::path& path) {
  if (fs::is_other(path)) Fail("it is not a regular file");
  // The text is read first, so that a change meanwhile shows as a change. The
  // reader refuses a file that is too large.
  std::error_code shows_below;
  const bool fits = fs::file_size(path, shows_below) <= kMostFileBytes;
  std::string text = fits ? ReadBytes(path) : "";
  return {path, std::move(text), Normalized(ReadCaseFile(path))};
}

}  // namespace

std::string CorpusEntry::LibraryUnder(const fs::path& root) const {
  const fs::path folder =
      path.lexically_relative(root).parent_path().parent_path();
  return file.found && folder == file.found->backend ? folder : "";
}

DType CorpusEntry::dtype() const {
  const Op* op = FindOp(file.content.op);
  return op == nullptr ? file.content.inputs[0].dtype()
                       : FirstDataType(*op, FormOf(file.content));
}

std::string CorpusEntry::Identity() const {
  return FormatCaseFile({.content = file.content,
                         .found = Found{.kernel = kernel()},
                         .before = file.before,
                         .keeps_nan_bits = file.keeps_nan_bits});
}

bool CorpusEntry::CanTakeMarkOf(const CorpusEntry& other) const {
  return !other.file.known || property() == other.property();
}

bool CorpusEntry::HasNotesOf(const CorpusEntry& other) const {
  return CanTakeMarkOf(other) && WithNotesOf(text, other.text) == text;
}

CaseFile Normalized(CaseFile file) {
  const Case& c = file.content;
  if ((file.found || file.formula) && FindOp(c.op) == nullptr &&
      !c.inputs.empty())
    return file;
  NormalizeCases(file);
  return file;
}

std::vector<CorpusEntry> ReadEntries(const fs::path& path,
                                     std::vector<std::string>& errors,
                                     bool follows_links) {
  std::vector<CorpusEntry> entries;
  NotingErrors(path, errors, [&] {
    if (!fs::is_directory(path)) return entries.push_back(Read(path));
    for (const fs::path& name : ListCaseFiles(path)) {
      NotingErrors(name, errors, [&] {
        try {
          if (follows_links || !IsLinked(name, path))
            entries.push_back(Read(name));
        } catch (const IsAReport&) {
          return;
        }
      });
    }
  });
  return entries;
}

std::vector<CorpusEntry> SelectEntries(const std::vector<fs::path>& paths,
                                       const std::vector<std::string>& kernels,
                                       const std::vector<std::string>& ops,
                                       std::vector<std::string>& errors,
                                       bool follows_links) {
  std::vector<CorpusEntry> selected;
  std::set<fs::path> seen;
  for (const fs::path& path : paths) {
    for (CorpusEntry& one : ReadEntries(path, errors, follows_links)) {
      const Op* op = FindOp(one.file.content.op);
      std::vector<std::string> names;
      if (op != nullptr) names = op->listing.aliases;
      names.push_back(one.file.content.op);
      if (AnyMatches(kernels, {one.kernel()}) && AnyMatches(ops, names) &&
          seen.insert(fs::weakly_canonical(one.path)).second) {
        selected.push_back(std::move(one));
      }
    }
  }
  return selected;
}

void NotingErrors(const fs::path& path, std::vector<std::string>& errors,
                  const std::function<void()>& body) {
  try {
    body();
  } catch (const std::exception& error) {
    errors.push_back(absl::StrCat(path.string(), ": ", error.what()));
  }
}

}  // namespace tc
