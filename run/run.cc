#include "run/run.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <iterator>
#include <random>
#include <utility>

#include "base/interrupt.h"
#include "ops/core/definition.h"
#include "ops/formula/stored_ops.h"
#include "ops/space/exhaustive.h"
#include "run/amend/passes_under.h"
#include "run/merge_tasks.h"
#include "run/results/conclusion.h"
#include "run/results/ranking.h"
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

void Skip(KernelResult& kernel, const std::string& reason) {
  kernel.warnings.push_back("skipped: " + reason);
  kernel.reason_to_skip = reason;
}

int64_t PiecesOf(int64_t exhaustive_parts) {
  return std::clamp<int64_t>(exhaustive_parts / 256, 1, 64);
}

std::optional<double> LargeSeconds(const RunOptions& options) {
  const char* text = std::getenv("TENSORCHECK_LARGE_TIME");
  if (options.large_seconds || text == nullptr || *text == '\0')
    return options.large_seconds;
  double seconds = 0;
  if (!absl::SimpleAtod(text, &seconds) || !(seconds >= 0 && seconds <= 1e9))
    Fail("TENSORCHECK_LARGE_TIME must be a number of seconds, but is '", text,
         "'");
  return seconds;
}

// The tasks of a run, kernel by kernel.
class Plan {
 public:
  Plan(const Backend& backend, const RunOptions& options, RunResult& result)
      : backend_(backend),
        options_(options),
        result_(result),
        large_seconds_(LargeSeconds(options)) {}

  void Add(const Kernel& kernel, const std::vector<const SavedCase*>& saved) {
    KernelResult entry = {.name = kernel.name, .op = kernel.op};
    const Op* op = FindOp(kernel.op);
    if (op == nullptr) {
      const auto contract = [&] { return kernel.contract(); };
      if (!options_.filters.dtypes.empty() &&
          WantedOf(WithContext("the contract of " + kernel.name, contract))
              .empty())
        return;
      entry.doubts.push_back(UnknownName("op", kernel.op, OpNames()));
    } else if (!WithContext("the contract of " + kernel.name, [&] {
                 entry.may_decline = op->values.examples != nullptr;
                 return AddTasks(kernel, *op, saved, entry);
               })) {
      return;
    }
    result_.kernels.push_back(std::move(entry));
  }

  void Execute(bool shows_stderr) {
    if (device_problem_ && options_.requires_device) Fail(*device_problem_);
    if (device_problem_ && !uses_cpu_) throw NoDevice(*device_problem_);
    if (options_.shard.count > 1) KeepOwnShard();
    for (Task& task : tasks_) task.worker.shows_stderr = shows_stderr;
    size_t finished = 0;
    const auto finish_before = [&](size_t task) {
      const size_t end =
          task < owners_.size() ? owners_[task] : result_.kernels.size();
      for (; finished < end; ++finished) {
        Conclude(result_.kernels[finished], is_exhaustive_shard());
        FinishOrAmend(finished);
      }
    };
    finish_before(0);
    const auto merge = [&](size_t task, KernelResult part) {
      Merge(std::move(part), tasks_[task], result_.kernels[owners_[task]]);
      finish_before(task + 1);
    };
    const int jobs = uses_device_ && !device_problem_
                         ? std::min(options_.jobs, options_.most_device_jobs)
                         : options_.jobs;
    options_.run_tasks(tasks_, jobs, merge, options_.on_progress);
    RunAmended(jobs);
    const auto checked = [](const KernelResult& kernel) {
      return kernel.status() != Status::kSkipped;
    };
    // A shard's part of an exhaustive run may hold no value that the contract
    // allows.
    const bool may_be_idle = (is_exhaustive_shard() && places_given_ > 0) ||
                             (options_.is_one_test && result_.CannotRunHere());
    if (IsInterrupted()) result_.errors.emplace_back("the run was interrupted");
    if (std::ranges::none_of(result_.kernels, checked) && !may_be_idle)
      result_.errors.emplace_back("no case was checked");
  }

 private:
  bool is_exhaustive_shard() const {
    return options_.exhaustive && options_.shard.count > 1;
  }

  std::vector<DType> WantedOf(const Contract& contract) const {
    std::vector<DType> dtypes = contract.dtypes;
    const std::vector<DType>& wanted = options_.filters.dtypes;
    std::erase_if(dtypes, [&](DType dtype) {
      return !wanted.empty() && std::ranges::count(wanted, dtype) == 0;
    });
    return dtypes;
  }

  // Shards take whole tasks in turn, and split a task's cases only if there are
  // more shards than tasks. A kernel with no task left is not this shard's.
  void KeepOwnShard() {
    const auto [index, count] = options_.shard;
    std::vector<KernelResult> kernels;
    std::vector<Task> tasks;
    std::vector<size_t> owners;
    for (size_t k = 0, t = 0; k < result_.kernels.size(); ++k) {
      const size_t first = t;
      for (; t < tasks_.size() && owners_[t] == k; ++t) {
        const int64_t groups = std::min(count, places_given_);
        if (places_[t] % groups != index % groups) continue;
        Task& task = tasks.emplace_back(std::move(tasks_[t]));
        owners.push_back(kernels.size());
        const int64_t parts = (count - 1 - index % groups) / groups + 1;
        const int64_t part = index / groups;
        const int64_t rest = task.cases % parts;
        task.first_case += task.cases / parts * part + std::min(part, rest);
        task.cases = task.cases / parts + (part < rest);
        task.shares_corpus |= parts > 1;
        // A part's share of the ladder would be its lowest rungs again.
        if (parts > 1 && part > 0) task.large_seconds = 0;
        if (parts > 1 && part == 0 && !task.large_seconds &&
            options_.cases >= kDefaultCases)
          task.large_seconds = kDefaultLargeSeconds;
      }
      if (t == first || (!owners.empty() && owners.back() == kernels.size()))
        kernels.push_back(std::move(result_.kernels[k]));
    }
    result_.kernels = std::move(kernels);
    tasks_ = std::move(tasks);
    owners_ = std::move(owners);
  }

  // A worker tries it once, since this process is to fork again.
  bool HasDevice(const Kernel& kernel, const CaseSpace& space) {
    try {
      if (!std::exchange(uses_device_, true))
        Worker(kernel, space, {.device = options_.device}).RequireDevice();
    } catch (const Error& error) {
      device_problem_ = error.what();
    } catch (const Interrupted&) {
      return true;  // Its tasks will say so.
    }
    return !device_problem_;
  }

  // Returns false if the dtype filter leaves the kernel out.
  bool AddTasks(const Kernel& kernel, const Op& op,
                const std::vector<const SavedCase*>& saved,
                KernelResult& entry) {
    const CaseSpace& space = spaces_.emplace_back(op, kernel.contract());
    const Contract& contract = space.contract();
    std::vector<DType> dtypes = WantedOf(contract);
    if (dtypes.empty()) return false;
    if (options_.exhaustive) KeepEnumerable(space, dtypes, entry);
    if (dtypes.empty()) return true;
    if (contract.device == "cpu") {
      uses_cpu_ = true;
    } else if (!HasDevice(kernel, space)) {
      Skip(entry, *device_problem_);
      // Shards must agree on the split, whether or not each has a device.
      for (const DType dtype : dtypes)
        places_given_ += options_.exhaustive
                             ? PiecesOf(ExhaustiveCases(space, dtype).parts())
                             : 1;
      return true;
    }
    const CaseSpace* drawing = &space;
    try {
      if (options_.max_elements < contract.max_elements) {
        Contract smaller = contract;
        smaller.max_elements = options_.max_elements;
        drawing = &spaces_.emplace_back(op, smaller);
      }
    } catch (const Error&) {
      const std::string reason =
          absl::StrCat("it takes no case within ",
                       WithCommas(options_.max_elements), " elements");
      Skip(entry, reason);
      drawing = nullptr;
    }
    for (DType dtype : dtypes) {
      Task task = {
          .kernel = &kernel,
          .backend = &backend_,
          .space = &space,
          .drawing_space = drawing ? drawing : &space,
          .stream =
              StreamFor(options_.seed, op, dtype,
                        std::min(options_.max_elements, contract.max_elements)),
          .cases = drawing ? options_.cases : 0,
          .large_seconds = large_seconds_,
          .corpus = options_.corpus,
          .keeps_going = options_.keeps_going,
          .shrinks_saved = options_.shrinks_saved,
          .is_exhaustive = drawing && options_.exhaustive,
          .wants_plots = options_.wants_plots,
          .shrink_seconds = options_.shrink_seconds,
          .worker = {.timeout_seconds = options_.timeout_seconds,
                     .device = options_.device},
          .on_activity = options_.on_activity,
          .follows_up = drawing && options_.cases > 0 && !options_.exhaustive};
      if (large_seconds_ > 0)
        task.worker.seconds_per_case *= *large_seconds_ / kDefaultLargeSeconds;
      for (const SavedCase* one : saved) {
        // One that fits no dtype goes to the first, to be counted as skipped.
        if (space.DataType(FormOf(one->file.content))
                .value_or(contract.dtypes[0]) == dtype) {
          task.saved.push_back(one);
        }
      }
      if (task.is_exhaustive) {
        AddExhaustive(std::move(task));
      } else if (task.cases > 0 || !task.saved.empty()) {
        AddTask(std::move(task));
      }
    }
    return true;
  }

  void AddTask(Task task) {
    tasks_.push_back(std::move(task));
    owners_.push_back(result_.kernels.size());
    places_.push_back(places_given_++);
  }

  // In pieces, for jobs and shards to share.
  void AddExhaustive(Task task) {
    const int64_t parts =
        ExhaustiveCases(*task.drawing_space, task.stream.dtype).parts();
    const int64_t pieces = PiecesOf(parts);
    task.shares_corpus = pieces > 1;
    for (int64_t piece = 0; piece < pieces; ++piece) {
      task.first_case = parts * piece / pieces;
      task.cases = parts * (piece + 1) / pieces - task.first_case;
      AddTask(task);
    }
  }

  // Leaves those that can be run exhaustively.
  static void KeepEnumerable(const CaseSpace& space, std::vector<DType>& dtypes,
                             KernelResult& entry) {
    std::erase_if(dtypes, [&](DType dtype) {
      const std::optional<std::string> obstacle =
          ExhaustiveCases::Obstacle(space, dtype);
      if (obstacle && *obstacle != entry.reason_to_skip) Skip(entry, *obstacle);
      return obstacle.has_value();
    });
    if (!dtypes.empty()) entry.reason_to_skip.clear();
  }

  // One contract must serve all its dtypes, so those that have not passed under
  // it wait to be run again.
  void FinishOrAmend(size_t k, bool may_wait = true) {
    KernelResult& kernel = result_.kernels[k];
    const auto [first, end] = std::ranges::equal_range(owners_, k);
    const auto tasks =
        std::span(tasks_).subspan(first - owners_.begin(), end - first);
    const std::optional<Ints> amendment =
        tasks.empty() || options_.shard.count > 1
            ? std::nullopt
            : JoinedAmendment(*tasks[0].space, kernel);
    bool is_settled = amendment.has_value();
    for (size_t i = 0; amendment && i < tasks.size(); ++i) {
      if (IsSettled(kernel.dtypes[i], *amendment)) continue;
      is_settled = false;
      if (!may_wait) break;
      Task& again = amended_.emplace_back(k, tasks[i]).second;
      again.least_amendment = *amendment;
      std::ranges::copy_if(
          kernel.findings, std::back_inserter(again.earlier_findings),
          [&](const Finding& one) { return one.dtype == again.stream.dtype; });
    }
    if (amendment && !is_settled && may_wait) return;
    if (is_settled)
      kernel.passes_under =
          PassesUnderOf(*tasks[0].space, *amendment, options_.contract_keys);
    Rank(kernel.findings);
    if (options_.on_kernel) options_.on_kernel(kernel);
  }

  void RunAmended(int jobs) {
    // A dtype may turn out to need more, which the others must then pass under.
    constexpr int kMostRounds = 3;
    for (int round = 1; !amended_.empty(); ++round) {
      const auto waiting = std::exchange(amended_, {});
      std::vector<Task> tasks;
      tasks.reserve(waiting.size());
      for (const auto& [k, task] : waiting) tasks.push_back(task);
      bool all_passed = true;
      const auto merge = [&](size_t i, KernelResult part) {
        const auto& [k, task] = waiting[i];
        all_passed &= part.amended_pass.has_value();
        MergeAmended(std::move(part), task, result_.kernels[k]);
        if (i + 1 == waiting.size() || waiting[i + 1].first != k)
          FinishOrAmend(k,
                        std::exchange(all_passed, true) && round < kMostRounds);
      };
      RunTasks(std::move(tasks), jobs, merge, options_.on_progress);
    }
  }

  const Backend& backend_;
  const RunOptions& options_;
  RunResult& result_;
  std::optional<double> large_seconds_;
  bool uses_cpu_ = false;
  bool uses_device_ = false;
  std::optional<std::string> device_problem_;
  std::deque<CaseSpace> spaces_;
  std::vector<Task> tasks_;
  std::vector<size_t> owners_;  // Each task's kernel in the result.
  Ints places_;                 // Each task's turn among shards.
  int64_t places_given_ = 0;
  std::vector<std::pair<size_t, Task>> amended_;  // Each with its kernel.
};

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
