#include "fuzz/campaign.h"

#include <poll.h>

#include <csignal>
#include <list>
#include <map>

#include "fuzz/notes.h"
#include "fuzz/schedule.h"
#include "fuzz/target_state.h"
#include "tensor/wire.h"

namespace tc {
namespace {

// Past the end of a campaign, for the finding in hand.
constexpr double kSecondsToShrinkAtEnd = 30;
constexpr double kSecondsToShrinkAtSignal = 2;
constexpr double kSecondsToEndAtSignal = 5;

volatile std::sig_atomic_t signals_caught = 0;

void SetStopSignals(void (*handler)(int)) {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, handler);
}

struct Deadlines {
  std::atomic<double> fuzzing;
  std::atomic<double> shrinking;
};

struct Running {
  Running(Schedule::Turn turn, const std::function<void(const Channel&)>& body)
      : turn(turn), child(body) {}

  Schedule::Turn turn;
  Child child;
  double started = Now();
  Counts counts;
  int64_t new_features = 0;
};

// Those with saved cases go first. Then each kernel gets a turn before any gets
// one in a second dtype.
std::vector<uint64_t> FirstTurns(const std::vector<Task>& tasks,
                                 uint64_t seed) {
  std::map<const Kernel*, std::vector<size_t>> by_kernel;
  for (size_t i = 0; i < tasks.size(); ++i)
    by_kernel[tasks[i].kernel].push_back(i);
  std::vector<uint64_t> turns(tasks.size());
  for (auto& [kernel, own] : by_kernel) {
    Random random(CombineText(seed, kernel->name));
    random.Shuffle(own);
    for (size_t round = 0; round < own.size(); ++round)
      turns[own[round]] = (tasks[own[round]].saved.empty() ? round + 1 : 0)
                              << 32 |
                          random.Next() >> 32;
  }
  return turns;
}

class Campaign {
 public:
  Campaign(const std::vector<Task>& tasks, int jobs, const RunOptions& run,
           const CampaignOptions& options)
      : options_(options),
        jobs_(jobs),
        schedule_(FirstTurns(tasks, run.seed), options.seconds, jobs),
        seeds_(Combine(run.seed, run.shard.index)) {
    const std::string shard =
        run.shard.count > 1 ? absl::StrCat("-", run.shard.index + 1) : "";
    targets_.reserve(tasks.size());
    for (const Task& task : tasks) targets_.emplace_back(task, shard);
    replays_owed_ = std::ranges::count_if(
        tasks, [](const Task& task) { return !task.saved.empty(); });
    deadlines_.fuzzing = started_ + options.seconds;
    deadlines_.shrinking = deadlines_.fuzzing + kSecondsToShrinkAtEnd;
  }

  const std::vector<TargetState>& Run() {
    for (StartSlices(); !running_.empty(); StartSlices()) {
      Await();
      HeedSignals();
      running_.remove_if([&](Running& slice) { return HasEnded(slice); });
      ReportProgress();
    }
    return targets_;
  }

 private:
  void StartSlices() {
    HeedSignals();
    while (std::ssize(running_) < jobs_ &&
           (Now() < deadlines_.fuzzing || (replays_owed_ > 0 && !kill_time_))) {
      --replays_owed_;
      const std::optional<Schedule::Turn> turn = schedule_.Next();
      if (!turn) return;
      const TargetState& target = targets_[turn->task];
      const SliceOrder slice = {target.task(),      target.earlier(),
                                seeds_.Next(),      turn->seconds,
                                deadlines_.fuzzing, deadlines_.shrinking};
      running_.emplace_back(*turn, [&](const Channel& channel) {
        // These come to the whole group, and would pass for a kernel's crash.
        SetStopSignals(SIG_IGN);
        RunSlice(slice, [&](const SliceReport& report) {
          channel.Send(Encode(report));
        });
      });
    }
  }

  void Await() const {
    constexpr int kMilliseconds = 100;
    std::vector<pollfd> requests;
    requests.reserve(running_.size());
    for (const Running& slice : running_)
      requests.push_back({slice.child.channel().descriptor(), POLLIN, 0});
    poll(requests.data(), requests.size(), kMilliseconds);
  }

  void HeedSignals() {
    if (signals_caught == 0 || kill_time_) return;
    const double now = Now();
    deadlines_.fuzzing = now;
    deadlines_.shrinking = now + kSecondsToShrinkAtSignal;
    kill_time_ = now + kSecondsToEndAtSignal;
  }

  // Takes in its reports.
  bool HasEnded(Running& slice) {
    TargetState& target = targets_[slice.turn.task];
    const auto absorb = [&](const SliceReport& report) {
      target.Absorb(report, [&](const Finding& finding) {
        options_.on_finding(*target.task().kernel, finding);
      });
    };
    bool ended = false;
    while (!ended && slice.child.channel().Ready(0)) {
      if (const auto message = slice.child.channel().Receive()) {
        const auto report = Decode<SliceReport>(*message);
        absorb(report);
        slice.counts = report.result.counts;
        slice.new_features = report.new_features;
        ended = report.is_last;
      } else {
        absorb({.result = Loss(slice.child.Wait())});
        ended = true;
      }
    }
    if (!ended && !(kill_time_ && Now() > *kill_time_)) return false;
    target.Count(slice.counts);
    schedule_.Finish(slice.turn, Now() - slice.started, slice.new_features);
    const SharedDevice* device = target.task().worker.shared_device;
    if (!target.sum().result.errors.empty() || (device && device->trouble()))
      schedule_.Retire(slice.turn.task);
    return true;
  }

  // SIGKILL comes from outside, so the next slice may fare better.
  static KernelResult Loss(const Ending& ending) {
    KernelResult result;
    (ending.signal == SIGKILL ? result.warnings : result.errors)
        .push_back("the process that supervised it " + ending.description);
    return result;
  }

  void ReportProgress() const {
    CampaignProgress progress = {Now() - started_};
    for (const TargetState& target : targets_) {
      progress.cases += target.sum().result.counts.cases;
      progress.features += target.sum().features;
      progress.findings += std::ssize(target.sum().result.findings);
    }
    for (const Running& slice : running_) {
      progress.cases += slice.counts.cases;
      progress.kernel = targets_[slice.turn.task].task().kernel->name;
    }
    options_.on_progress(progress);
  }

  const CampaignOptions& options_;
  const int jobs_;
  const double started_ = Now();
  const MemoryFile shared_ = MemoryFile(sizeof(Deadlines));
  Deadlines& deadlines_ = *static_cast<Deadlines*>(shared_.data());
  std::optional<double> kill_time_;
  // However short a campaign is, a saved case that still fails must fail it.
  int64_t replays_owed_ = 0;
  Schedule schedule_;
  Random seeds_;
  std::vector<TargetState> targets_;
  std::list<Running> running_;
};

}  // namespace

RunResult Fuzz(const Backend& backend, RunOptions run,
               const CampaignOptions& options) {
  RequireLibFuzzer();
  // It stays, so that a second signal does not cost the report.
  signals_caught = 0;
  SetStopSignals([](int) { signals_caught = 1; });
  run.run_tasks = [&](const std::vector<Task>& tasks, int jobs,
                      const auto& on_result, const auto&) {
    Campaign campaign(tasks, jobs, run, options);
    size_t number = 0;
    for (const TargetState& target : campaign.Run())
      on_result(number++, target.Result());
  };
  return Run(backend, run);
}

}  // namespace tc
