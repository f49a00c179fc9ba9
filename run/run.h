// Whole runs and replays over a back end's kernels.
#ifndef RUN_RUN_H_
#define RUN_RUN_H_

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "kernel/kernel.h"
#include "run/pool.h"
#include "run/results/results.h"

namespace tc {

inline constexpr char kDefaultCorpus[] = "tensorcheck-corpus";

// Each lists alternatives, and an empty one lets everything through.
struct Filters {
  std::vector<std::string> ops = {};      // Globs.
  std::vector<std::string> kernels = {};  // Globs.
  std::vector<DType> dtypes = {};
};

// One of several parts of a run, which between them cover it once.
struct Shard {
  int64_t index = 0;  // From 0.
  int64_t count = 1;
};

struct RunOptions {
  Filters filters = {};
  int64_t cases = kDefaultCases;
  int64_t max_elements = INT64_MAX;
  // For each kernel and dtype. By default it is TENSORCHECK_LARGE_TIME, or else
  // goes with the number of cases.
  std::optional<double> large_seconds = {};
  // For each finding. By default only counts limit it.
  std::optional<double> shrink_seconds = {};
  uint64_t seed = 0;
  int jobs = 1;
  Shard shard = {};
  double timeout_seconds = WorkerOptions().timeout_seconds;
  bool keeps_going = false;
  bool exhaustive = false;   // Every value, in place of drawn cases.
  bool wants_plots = false;  // Whether to gather what pictures need.
  DeviceOptions device = {};
  int most_device_workers = kMostDeviceWorkers;
  std::filesystem::path corpus = kDefaultCorpus;
  // Corpora that are replayed too, and never written to.
  std::vector<std::filesystem::path> also_replay = {};
  // It is one of many tests that share the corpus, and may not know their ops.
  bool is_one_test = false;

  // Whether a replayed case that fails is shrunk, and saved in the corpus.
  bool shrinks_saved = false;
  // A campaign has another way to work through the tasks.
  std::function<decltype(RunTasks)> run_tasks = RunTasks;

  // As JSON, the keys of each contract that the user has replaced, if any.
  std::string contract_keys = {};

  // Called in the kernels' order, as each is finished. One that is run again
  // under an amended contract in all its dtypes comes after the rest.
  std::function<void(const KernelResult&)> on_kernel = {};
  std::function<void(const Progress&)> on_progress = {};
  // Gets a line now and then while a failure is looked into. With several jobs
  // it is called in a child process.
  std::function<void(const std::string&)> on_activity = {};
};

// Both throw if nothing could be started, as for a bad contract or a filter
// that matches nothing, and NoDevice if every kernel needs a device that is not
// there. Later trouble is among the result's errors.
RunResult Run(const Backend& backend, const RunOptions& options);
// Uses the options' kernel filter, jobs, time limit and callbacks. `more` are
// replayed after the files.
RunResult Replay(const Backend& backend,
                 const std::vector<std::filesystem::path>& paths,
                 const RunOptions& options, std::vector<SavedCase> more = {});

uint64_t FreshSeed();

}  // namespace tc

#endif  // RUN_RUN_H_
