#include "run/run.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <iterator>
#include <random>

#include "ops/core/definition.h"
#include "ops/formula/stored_ops.h"
#include "run/plan.h"
#include "run/select.h"
#include "tensor/text.h"

namespace tc {
namespace {

namespace fs = std::filesystem;

bool IsOfOp(const Kernel& kernel, const SavedCase& saved) {
  const Op* op = FindOp(kernel.op);
  return op != nullptr && op->name == saved.file.content.op;
}

// Empty for a case that was written by hand.
std::string FoundIn(const SavedCase& saved) {
  return saved.file.found ? saved.file.found->kernel : "";
}

std::vector<SavedCase> ReadCorpora(const Backend& backend,
                                   const std::vector<const Kernel*>& kernels,
                                   const RunOptions& options,
                                   RunResult& result) {
  std::vector<fs::path> paths = options.also_replay;
  if (fs::exists(fs::symlink_status(options.corpus))) {
    if (!fs::is_directory(options.corpus))
      Fail("the corpus ", options.corpus.string(), " is not a directory");
    paths.insert(paths.begin(), options.corpus);
  }
  return ReadSavedCases(paths, result.errors, [&](const SavedCase& saved) {
    if (IsInAnotherCorpus(saved, paths, backend)) return false;
    const std::string& name = saved.file.content.op;
    // It is a finding in another back end's own op.
    if (saved.file.formula && saved.file.found &&
        saved.file.found->backend != backend.name &&
        !IsDefinedByUser(name.substr(0, name.find('.'))))
      return false;
    if (!options.is_one_test) return true;
    const Op* op = FindOp(name);
    if (op == nullptr && FoundIn(saved).empty()) {
      result.warnings.push_back(absl::StrCat(
          saved.path, " is skipped: ", UnknownName("op", name, OpNames())));
    }
    return std::ranges::any_of(kernels, [&](const Kernel* kernel) {
      return op != nullptr && FindOp(kernel->op) == op;
    });
  });
}

}  // namespace

RunResult Run(const Backend& backend, const RunOptions& options) {
  RunResult result = {.seed = options.seed};
  const std::vector<const Kernel*> kernels =
      SelectKernels(backend, options.filters);
  const std::vector<SavedCase> saved =
      ReadCorpora(backend, kernels, options, result);
  Plan plan(backend, options, result);
  for (const Kernel* kernel : kernels) {
    std::vector<const SavedCase*> own;
    for (const SavedCase& one : saved) {
      if (IsOfOp(*kernel, one) &&
          RelationOf(one.file, backend, *kernel) != Relation::kSiblings) {
        own.push_back(&one);
      }
    }
    plan.Add(*kernel, own);
  }
  if (result.kernels.empty()) {
    Fail("--dtype matches nothing: no selected kernel takes ",
         absl::StrJoin(Names(options.filters.dtypes), " or "));
  }
  plan.Execute(/*shows_stderr=*/false);
  return result;
}

RunResult Replay(const Backend& backend, const std::vector<fs::path>& paths,
                 const RunOptions& options, std::vector<SavedCase> more) {
  RunResult result;
  const std::vector<const Kernel*> kernels =
      SelectKernels(backend, options.filters);
  std::vector<SavedCase> saved =
      ReadSavedCases(paths, result.errors, [&](const SavedCase& one) {
        if (IsInAnotherCorpus(one, paths, backend)) return false;
        // To shrink a case takes the formulas of other shapes.
        if (!options.shrinks_saved) DefineByFormulas(one.file);
        return true;
      });
  std::ranges::move(more, std::back_inserter(saved));
  std::vector<std::vector<const SavedCase*>> cases(kernels.size());
  for (const SavedCase& one : saved) {
    Ints takers = Iota(std::ssize(kernels));
    std::erase_if(takers, [&](int64_t k) { return !IsOfOp(*kernels[k], one); });
    const auto own = std::ranges::find(
        takers, FoundIn(one), [&](int64_t k) { return kernels[k]->name; });
    // A fuzzer's input was drawn for one kernel's contract.
    const bool bound = options.filters.kernels.empty() || !one.choices.empty();
    if (bound && own != takers.end()) takers = {*own};
    for (int64_t k : takers) cases[k].push_back(&one);
    if (takers.empty()) {
      result.warnings.push_back(
          absl::StrCat(one.path, " is skipped: no selected kernel is of ",
                       one.file.content.op));
    }
  }
  RunOptions replaying = options;
  replaying.cases = 0;
  Plan plan(backend, replaying, result);
  for (size_t k = 0; k < kernels.size(); ++k) {
    if (!cases[k].empty()) plan.Add(*kernels[k], cases[k]);
  }
  plan.Execute(/*shows_stderr=*/!options.shrinks_saved);
  return result;
}

uint64_t FreshSeed() { return std::random_device()(); }

}  // namespace tc
