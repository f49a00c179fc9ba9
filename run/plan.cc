#include "run/plan.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>

#include "base/interrupt.h"
#include "ops/space/exhaustive.h"
#include "run/amend/passes_under.h"
#include "run/merge_tasks.h"
#include "run/results/conclusion.h"
#include "run/results/ranking.h"
#include "tensor/text.h"

namespace tc {
namespace {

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

}  // namespace

Plan::Plan(const Backend& backend, const RunOptions& options, RunResult& result)
    : backend_(backend),
      options_(options),
      result_(result),
      large_seconds_(LargeSeconds(options)),
      devices_(options.device) {}

void Plan::Add(const Kernel& kernel,
               const std::vector<const SavedCase*>& saved) {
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

void Plan::Execute(bool shows_stderr) {
  devices_.Require(uses_cpu_);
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
  const int jobs = devices_.Share(options_.jobs, options_.most_device_workers);
  options_.run_tasks(tasks_, jobs, merge, options_.on_progress);
  RunAmended(jobs);
  const auto checked = [](const KernelResult& kernel) {
    return kernel.status() != Status::kSkipped;
  };
  // A shard's part of an exhaustive run may hold no value that the contract
  // allows.
  const bool may_be_idle = (is_exhaustive_shard() && places_given_ > 0) ||
                           (options_.is_one_test && result_.CannotRunHere());
  for (std::string& error : devices_.Errors())
    result_.errors.push_back(std::move(error));
  if (IsInterrupted()) result_.errors.emplace_back("the run was interrupted");
  if (std::ranges::none_of(result_.kernels, checked) && !may_be_idle)
    result_.errors.emplace_back("no case was checked");
}

bool Plan::is_exhaustive_shard() const {
  return options_.exhaustive && options_.shard.count > 1;
}

std::vector<DType> Plan::WantedOf(const Contract& contract) const {
  std::vector<DType> dtypes = contract.dtypes;
  const std::vector<DType>& wanted = options_.filters.dtypes;
  std::erase_if(dtypes, [&](DType dtype) {
    return !wanted.empty() && std::ranges::count(wanted, dtype) == 0;
  });
  return dtypes;
}

void Plan::KeepOwnShard() {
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

bool Plan::AddTasks(const Kernel& kernel, const Op& op,
                    const std::vector<const SavedCase*>& saved,
                    KernelResult& entry) {
  const CaseSpace& space = spaces_.emplace_back(op, kernel.contract());
  const Contract& contract = space.contract();
  std::vector<DType> dtypes = WantedOf(contract);
  if (dtypes.empty()) return false;
  if (options_.exhaustive) KeepEnumerable(space, dtypes, entry);
  if (dtypes.empty()) return true;
  Devices::Entry* device =
      contract.device == "cpu" ? nullptr : &devices_.Of(kernel, space);
  uses_cpu_ |= device == nullptr;
  if (device != nullptr && !device->absence.empty()) {
    Skip(entry, device->absence);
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
                   .device = devices_.options(),
                   .shared_device =
                       device && device->device ? &*device->device : nullptr},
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

void Plan::AddTask(Task task) {
  tasks_.push_back(std::move(task));
  owners_.push_back(result_.kernels.size());
  places_.push_back(places_given_++);
}

void Plan::AddExhaustive(Task task) {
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

void Plan::KeepEnumerable(const CaseSpace& space, std::vector<DType>& dtypes,
                          KernelResult& entry) {
  std::erase_if(dtypes, [&](DType dtype) {
    const std::optional<std::string> obstacle =
        ExhaustiveCases::Obstacle(space, dtype);
    if (obstacle && *obstacle != entry.reason_to_skip) Skip(entry, *obstacle);
    return obstacle.has_value();
  });
  if (!dtypes.empty()) entry.reason_to_skip.clear();
}

void Plan::FinishOrAmend(size_t k, bool may_wait) {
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
  // One error speaks for all that its device left unchecked.
  const bool has_news =
      kernel.status() != Status::kInconclusive || !kernel.errors.empty() ||
      kernel.doubts != std::vector<std::string>{kDeviceFailed};
  if (options_.on_kernel && has_news) options_.on_kernel(kernel);
}

void Plan::RunAmended(int jobs) {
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

}  // namespace tc
