#include <absl/strings/ascii.h>
#include <unistd.h>

#include <algorithm>

#include "base/errors.h"
#include "corpus/edit.h"
#include "corpus/store.h"
#include "run/corpus/corpus_commands.h"
#include "run/corpus/corpus_entries.h"

namespace tc {

namespace fs = std::filesystem;

CorpusChanges Accept(const std::vector<fs::path>& paths,
                     const std::string& reason) {
  using enum CorpusChanges::Action;
  if (absl::StripAsciiWhitespace(reason).empty())
    Fail("--reason is empty; say why the finding is accepted");
  CorpusChanges result;
  const auto entries = SelectEntries(paths, {}, {}, result.errors);
  if (entries.empty() && result.errors.empty())
    Fail("there is no case file to accept");
  std::vector<const CorpusEntry*> chosen;
  for (const CorpusEntry& one : entries) {
    // A whole directory is too wide a net to overwrite a reason with, or to
    // excuse every kernel of an op.
    const bool named = std::ranges::any_of(paths, [&](const fs::path& path) {
      std::error_code is_missing;
      return fs::equivalent(path, one.path, is_missing);
    });
    if (one.file.known == reason || (one.file.known && !named)) {
      result.steps.push_back(
          {kKeep, one.path, "it is known already: " + *one.file.known});
    } else if (one.kernel().empty() && !named) {
      result.steps.push_back(
          {kKeep, one.path, "it is no finding; name it to accept it"});
    } else {
      chosen.push_back(&one);
      NotingErrors(one.path, result.errors, [&] {
        if (access(fs::canonical(one.path).parent_path().c_str(), W_OK) != 0)
          Fail("cannot write in its directory");
      });
    }
  }
  result.case_files = std::ssize(entries);
  if (!result.errors.empty()) return result;
  for (const CorpusEntry* one : chosen) {
    NotingErrors(one->path, result.errors, [&] {
      Rewrite(fs::canonical(one->path), one->text,
              WithKnown(one->text, reason));
      const auto& old = one->file.known;
      result.steps.push_back(
          {kAccept, one->path, old ? "its reason was: " + *old : ""});
    });
  }
  return result;
}

}  // namespace tc
