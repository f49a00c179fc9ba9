#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "corpus/store.h"
#include "ops/space/invalid_cases.h"
#include "props/fingerprint.h"
#include "run/corpus/corpus_commands.h"
#include "run/corpus/corpus_entries.h"

namespace tc {
namespace {

namespace fs = std::filesystem;
using enum CorpusChanges::Action;

// A saved finding that still fails as it did.
struct FailingEntry {
  bool Explains(const FailingEntry& later) const {
    if (now->dtype != later.now->dtype) return false;
    // These are told apart by what came before them, which no print holds.
    if (!now->is_steady() || !later.now->is_steady()) return false;
    if (print && later.print) {
      return print->Explains(*later.print) &&
             (!now->mark || !later.now->mark ||
              now->mark->Covers(*space, *later.now->mark));
    }
    return now->invalid && later.now->invalid &&
           RuleIn(*now->invalid) == RuleIn(*later.now->invalid) &&
           later.now->verdict.FailsLike(now->verdict);
  }

  const CaseSpace* space;
  const CorpusEntry* saved;
  const Finding* now;
  std::optional<Fingerprint> print = {};  // Of a valid case.
};

class Pruner {
 public:
  Pruner(const RunOptions& run, const PruneOptions& options,
         CorpusChanges& result)
      : run_(run), options_(options), result_(result) {
    for (const fs::path& path : ListCaseFiles(run.corpus)) {
      std::error_code is_broken;
      if (IsLinked(path, run.corpus))
        linked_.insert(fs::canonical(path, is_broken));
    }
  }

  void PruneKernel(const std::string& name, std::vector<CorpusEntry> findings) {
    // The best keeper first.
    const fs::path own = FolderOf(run_.corpus, name);
    std::ranges::stable_sort(findings, {}, [&](const CorpusEntry& one) {
      return std::tuple(one.file.content.InputElements(), !one.file.known,
                        one.path.parent_path() != own,
                        std::popcount(UnusualValues(one.file.content)),
                        -std::ssize(one.file.known.value_or("")),
                        one.path.native().size());
    });
    if (options_.backend == nullptr) return RemoveDuplicates(findings);
    const auto& kernels = options_.backend->kernels;
    const auto kernel = std::ranges::find(kernels, name, &Kernel::name);
    if (kernel == kernels.end())
      return Skip(name, options_.backend->name + " has no such kernel");
    try {
      const KernelResult replayed = ReplayOn(*kernel, findings);
      if (!replayed.errors.empty()) Fail(replayed.errors[0]);
      if (replayed.counts.cases == 0) return Skip(name, "it ran none of them");
      RemoveDuplicates(findings);
      RemoveRecurrences(*kernel, findings, replayed);
      if (options_.removes_fixed) RemoveFixed(findings, replayed);
    } catch (const NoDevice& error) {
      Skip(name, error.what());
    } catch (const Error& error) {
      result_.errors.push_back(absl::StrCat(name, ": ", error.what()));
    }
  }

  void RemoveDrafts() {
    for (const fs::path& draft : ListAbandonedDrafts(run_.corpus))
      Unlink(draft, "an abandoned draft");
  }

 private:
  void Skip(const std::string& kernel, const std::string& why) {
    result_.warnings.push_back(
        absl::StrCat("the findings of ", kernel, " are left alone: ", why));
  }

  // On a back end of one, so that no other kernel stands in for it.
  KernelResult ReplayOn(const Kernel& kernel,
                        const std::vector<CorpusEntry>& findings) const {
    std::vector<fs::path> paths;
    paths.reserve(findings.size());
    for (const CorpusEntry& one : findings) paths.push_back(one.path);
    RunOptions replaying = run_;
    replaying.filters = {};
    const RunResult run =
        Replay({options_.backend->name, {kernel}}, paths, replaying);
    if (!run.kernels.empty() &&
        std::ranges::count(run.kernels[0].doubts, kDeviceFailed) > 0)
      Fail(run.errors.at(0));
    return run.kernels.empty() ? KernelResult() : run.kernels[0];
  }

  void RemoveDuplicates(const std::vector<CorpusEntry>& findings) {
    std::map<std::string, std::vector<const CorpusEntry*>> duplicates;
    for (const CorpusEntry& one : findings)
      duplicates[one.Identity()].push_back(&one);
    for (const auto& [identity, group] : duplicates) {
      // From the back, so that the first stays unless another says more.
      for (size_t i = group.size(); i-- > 0;) {
        for (const CorpusEntry* keeper : group) {
          if (keeper != group[i] && !IsGone(*keeper) &&
              keeper->HasNotesOf(*group[i])) {
            Remove(*group[i], keeper, "the same case as ");
            break;
          }
        }
      }
    }
  }

  void RemoveRecurrences(const Kernel& kernel,
                         const std::vector<CorpusEntry>& findings,
                         const KernelResult& replayed) {
    std::map<std::string, const Finding*> failing;
    for (const auto* list : {&replayed.findings, &replayed.known}) {
      for (const Finding& finding : *list) failing[finding.file] = &finding;
    }
    const CaseSpace space(RequireOp(kernel.op), kernel.contract());
    std::vector<FailingEntry> kept;
    for (const CorpusEntry& one : findings) {
      const Finding* now = failing[one.path];
      // One that fails in a new way is still the test of its old fault.
      if (IsGone(one) || now == nullptr ||
          one.property() != Name(now->verdict.property) ||
          now->known != one.file.known) {
        continue;
      }
      FailingEntry failure = {&space, &one, now};
      if (Case c = one.file.content; !now->invalid && !space.Complete(c))
        failure.print.emplace(space, c, now->verdict);
      const auto keeper =
          std::ranges::find_if(kept, [&](const FailingEntry& other) {
            // A mark also excuses all that its case explains, which need not be
            // what the keeper's does unless each explains the other.
            return other.Explains(failure) && other.saved->HasNotesOf(one) &&
                   (!one.file.known || !failure.print ||
                    failure.print->Explains(*other.print));
          });
      if (keeper != kept.end())
        Remove(one, keeper->saved, "the same fault as ");
      if (!IsGone(one)) kept.push_back(std::move(failure));
    }
  }

  void RemoveFixed(const std::vector<CorpusEntry>& findings,
                   const KernelResult& replayed) {
    const CorpusEntry bare = {.text = R"({"found": {"kernel": ""}})"};
    for (const CorpusEntry& one : findings) {
      if (IsGone(one) ||
          std::ranges::count(replayed.fixed, one.path.native()) == 0) {
        continue;
      }
      if (bare.HasNotesOf(one)) {
        Remove(one, nullptr, "it now passes");
      } else {
        result_.steps.push_back(
            {kKeep, one.path, "it now passes, but has a known mark or a note"});
      }
    }
  }

  bool IsGone(const CorpusEntry& one) const { return gone_.contains(one.path); }

  void Remove(const CorpusEntry& one, const CorpusEntry* keeper,
              std::string why) {
    // Replaying takes time, in which somebody may have accepted a finding.
    if (!Holds(one.path, one.text) ||
        (keeper != nullptr && !Holds(keeper->path, keeper->text))) {
      result_.steps.push_back({kKeep, one.path, "the corpus has just changed"});
    } else if (!linked_.contains(fs::weakly_canonical(one.path))) {
      Unlink(one.path, keeper == nullptr ? why : why += keeper->path);
    }
  }

  void Unlink(const fs::path& path, const std::string& why) {
    NotingErrors(path, result_.errors, [&] {
      std::error_code error;
      if (!options_.dry_run) fs::remove(path, error);
      if (error) Fail("cannot remove it: ", error.message());
      gone_.insert(path);
      result_.steps.push_back({kRemove, path, why});
    });
  }

  const RunOptions& run_;
  const PruneOptions& options_;
  CorpusChanges& result_;
  std::set<fs::path> linked_;  // To remove one would break a link.
  std::set<fs::path> gone_;
};

}  // namespace

CorpusChanges Prune(const RunOptions& run, const PruneOptions& options) {
  if (options.removes_fixed && options.backend == nullptr)
    Fail("--mended needs a --backend to replay on");
  if (!fs::is_directory(run.corpus))
    Fail("the corpus ", run.corpus.string(), " is not a directory");
  CorpusChanges result;
  // Two libraries may each have a kernel of one name.
  std::map<std::pair<std::string, std::string>, std::vector<CorpusEntry>>
      findings;
  for (CorpusEntry& one :
       SelectEntries({run.corpus}, run.filters.kernels, {}, result.errors,
                     /*follows_links=*/false)) {
    ++result.case_files;
    const std::string library = one.LibraryUnder(run.corpus);
    const bool is_anothers = options.backend != nullptr && !library.empty() &&
                             library != options.backend->name;
    if (!one.kernel().empty() && !is_anothers)
      findings[{one.kernel(), library}].push_back(std::move(one));
  }
  Pruner pruner(run, options, result);
  for (auto& [key, own] : findings)
    pruner.PruneKernel(key.first, std::move(own));
  if (run.filters.kernels.empty()) pruner.RemoveDrafts();
  return result;
}

}  // namespace tc
