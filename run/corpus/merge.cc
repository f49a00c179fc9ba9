#include <absl/strings/ascii.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/errors.h"
#include "corpus/edit.h"
#include "corpus/store.h"
#include "run/corpus/corpus_commands.h"
#include "run/corpus/corpus_entries.h"

namespace tc {
namespace {

namespace fs = std::filesystem;
using enum CorpusChanges::Action;

bool LiesBelow(const fs::path& path, const fs::path& directory) {
  std::error_code is_missing;
  for (fs::path above = fs::canonical(path, is_missing);
       above.has_relative_path();) {
    above = above.parent_path();
    if (fs::equivalent(above, directory, is_missing)) return true;
  }
  return false;
}

// A name that a run will not pass over.
fs::path VisibleName(const fs::path& path) {
  std::string name = path.filename();
  if (name.starts_with('.')) name[0] = '_';
  const bool is_json = absl::AsciiStrToLower(name).ends_with(".json");
  return is_json ? name : name + ".json";
}

class Merger {
 public:
  Merger(fs::path corpus, bool dry_run, CorpusChanges& result)
      : corpus_(std::move(corpus)), dry_run_(dry_run), result_(result) {
    if (!fs::exists(corpus_)) return;
    for (CorpusEntry& one : ReadEntries(corpus_, result.errors))
      held_[{one.LibraryUnder(corpus_), one.Identity()}].push_back(
          std::move(one));
  }

  void AddCase(CorpusEntry one, const fs::path& source) {
    if (std::string whole = WithValuesInline(one.text, one.file);
        whole != one.text) {
      if (whole.size() > kMostFileBytes)
        Fail("with its values inline it is past the limit of ", kMostFileBytes,
             " bytes; shrink it first");
      one.file = Normalized(ParseCaseFile(whole));
      one.text = std::move(whole);
    }
    const std::string library = one.LibraryUnder(source);
    std::vector<CorpusEntry>& duplicates = held_[{library, one.Identity()}];
    for (const CorpusEntry& duplicate : duplicates) {
      if (duplicate.HasNotesOf(one)) return;
    }
    for (CorpusEntry& duplicate : duplicates) {
      // A link may lead to a source.
      if (duplicate.CanTakeMarkOf(one) && !IsLinked(duplicate.path, corpus_))
        return Update(duplicate, one);
    }
    fs::path folder = FolderOf(library, one.kernel());
    if (one.kernel().empty())
      folder = one.path.lexically_relative(source).parent_path();
    fs::path path = Inside(folder) / VisibleName(one.path);
    if (!dry_run_) path = SaveWithoutReplacing(path, one.text);
    result_.steps.push_back({kCopy, path, "from " + one.path.string()});
    one.path = path;
    duplicates.push_back(std::move(one));
  }

  void AddCampaignFile(const fs::path& source, const fs::path& name) {
    const fs::path path = Inside(name.parent_path()) / name.filename();
    if (fs::exists(fs::symlink_status(path)) || copied_.contains(name)) return;
    std::string bytes;
    try {
      bytes = ReadBytes(source / name);
    } catch (const Error&) {
      if (fs::exists(source / name)) throw;
      return;  // A running campaign has put a newer one in its place.
    }
    if (!dry_run_) {
      fs::create_directories(path.parent_path());
      WriteAtomically(path, bytes);
    }
    copied_.insert(name);
    ++result_.campaign_files;
  }

 private:
  // A link may lead to a source, or to what others share.
  fs::path Inside(const fs::path& folder) const {
    fs::path path = corpus_;
    for (const fs::path& part : folder) {
      path /= part;
      if (fs::is_symlink(path))
        Fail("it belongs in ", path.string(), ", which is a link");
    }
    return path;
  }

  void Update(CorpusEntry& duplicate, const CorpusEntry& other) {
    std::string text = WithNotesOf(duplicate.text, other.text);
    if (!dry_run_) {
      WithContext(duplicate.path,
                  [&] { Rewrite(duplicate.path, duplicate.text, text); });
    }
    duplicate.text = std::move(text);
    result_.steps.push_back(
        {kUpdate, duplicate.path, "with the notes of " + other.path.string()});
  }

  fs::path corpus_;
  bool dry_run_;
  CorpusChanges& result_;
  // By library and identity.
  std::map<std::pair<std::string, std::string>, std::vector<CorpusEntry>>
      held_;  // By identity.
  std::set<fs::path> copied_;
};

}  // namespace

CorpusChanges Merge(const std::vector<fs::path>& sources,
                    const fs::path& corpus, bool dry_run) {
  if (corpus.empty() || (fs::exists(corpus) && !fs::is_directory(corpus)))
    Fail("the corpus ", corpus.string(), " is not a directory");
  CorpusChanges result;
  std::vector<std::pair<CorpusEntry, const fs::path*>> incoming;
  for (const fs::path& source : sources) {
    // Its cases would count as held, and be lost when it is then deleted.
    if (LiesBelow(source, corpus))
      Fail("the source ", source.string(), " lies inside the corpus");
    for (CorpusEntry& one : ReadEntries(source, result.errors))
      incoming.emplace_back(std::move(one), &source);
  }
  result.case_files = std::ssize(incoming);
  // A marked file can stand for any unmarked one, but not the other way round.
  std::ranges::stable_partition(incoming, [](const auto& one) {
    return one.first.file.known.has_value();
  });
  Merger merger(corpus, dry_run, result);
  if (!dry_run && result.errors.empty()) fs::create_directories(corpus);
  for (auto& one : incoming) {
    NotingErrors(fs::path(one.first.path), result.errors,
                 [&] { merger.AddCase(std::move(one.first), *one.second); });
  }
  for (const fs::path& source : sources) {
    NotingErrors(source, result.errors, [&] {
      for (const fs::path& name : ListCampaignFiles(source)) {
        NotingErrors(source / name, result.errors,
                     [&] { merger.AddCampaignFile(source, name); });
      }
    });
  }
  return result;
}

}  // namespace tc
