#include "fuzz/slice.h"

#include <algorithm>

#include "base/interrupt.h"
#include "corpus/campaign_files.h"
#include "fuzz/driver.h"
#include "fuzz/notes.h"
#include "fuzz/search/input.h"
#include "ops/space/invalid_draws.h"
#include "run/check/check_task.h"
#include "run/check/climb.h"
#include "run/findings/investigator.h"
#include "run/results/conclusion.h"

namespace tc {
namespace {

WorkerOptions Driven(WorkerOptions options) {
  options.driver = &kCampaignDriver;
  return options;
}

using State = Journal::State;

constexpr double kSecondsBetweenBulletins = 0.25;
constexpr double kShareOfTimeForShrinking = 0.3;
// An input that adds nothing here may add to another build's coverage, so such
// are dropped only past this many.
constexpr size_t kMostRedundantInputs = 1000;

class SliceRun {
 public:
  SliceRun(const SliceOrder& slice,
           const std::function<void(const SliceReport&)>& send)
      : slice_(slice),
        send_(send),
        task_(Watched(slice.task)),
        space_(*task_.drawing_space),
        fuzzing_(*task_.kernel, space_, Driven(task_.worker)),
        trying_(*task_.kernel, space_, task_.worker),
        notes_(*static_cast<Notes*>(fuzzing_.notes())),
        investigator_(task_, trying_, result_) {
    // The notes start as zeros, which would claim that any error is caught.
    notes_.counts = {};
  }

  void Run() {
    Recall();
    if (Now() > slice_.deadline) return;
    const auto folder = CampaignFolder(task_.corpus, task_.kernel->name);
    const StoredInputs stored = ReadInputs(folder, Name(task_.stream.dtype));
    for (const auto& file : stored.damaged)
      result_.warnings.push_back(
          file.string() +
          " is damaged or of a later release, and is left as it is");
    for (const std::string& input : stored.inputs)
      notes_.journal.Add(input.substr(0, kMostInputBytes), State::kUntried);
    Fuzz();
    if (slice_.earlier == nullptr) CheckDeclines();
    const std::vector<std::string> inputs = InputsToKeep();
    kept_ = std::ssize(inputs);
    if (inputs != stored.inputs || stored.files.size() > 1)
      ReplaceInputs(folder, Name(task_.stream.dtype), inputs, stored.files);
    ClimbOn();
  }

  void Doubt(const char* reason) { result_.doubts.emplace_back(reason); }

  void Finish(std::optional<std::string> error) {
    // The next slice may need their place on a device.
    fuzzing_.Retire();
    trying_.Retire();
    if (error) result_.errors.push_back(*std::move(error));
    SliceReport report = Progress();
    result_.counts = report.result.counts;
    report.result = result_;
    report.result.seconds = Now() - started_;
    report.is_last = true;
    report.inputs = kept_;
    report.climbing = climbing_;
    report.worst_share = notes_.worst.share;
    report.worst_ulps = notes_.worst.ulps;
    report.worst_input = notes_.worst_input.Get();
    report.failures.assign(notes_.failures.begin(), notes_.failures.end());
    send_(report);
  }

 private:
  Task Watched(Task task) {
    task.shares_corpus = true;
    task.keeps_going = true;
    task.stopped = [this] { return Now() > slice_.deadline_of_shrinking; };
    task.worker.on_progress = [this](int64_t) { Tick(); };
    return task;
  }

  void Recall() {
    if (const SliceReport* earlier = slice_.earlier) {
      for (const auto* list :
           {&earlier->result.findings, &earlier->result.known}) {
        for (const Finding& finding : *list) investigator_.Remember(finding);
      }
      std::ranges::copy(earlier->failures, notes_.failures.begin());
      findings_sent_ = result_.findings.size();
      climbing_ = earlier->climbing;
      return;
    }
    investigator_.Replay(task_.saved);
    Tick();
    if (Now() < slice_.deadline) investigator_.CheckHowOftenItFails();
  }

  SliceReport Progress() const {
    SliceReport report = {.result = {.counts = result_.counts},
                          .features = notes_.features,
                          .new_features = notes_.new_features,
                          .instrumented = notes_.instrumented};
    report.result.counts.Add(notes_.counts);
    return report;
  }

  void Tick() {
    const double now = Now();
    if (now > slice_.deadline) notes_.stop = true;
    notes_.has_time_to_shrink =
        seconds_shrinking_ < kShareOfTimeForShrinking * (now - started_);
    if (now < next_bulletin_ && findings_sent_ == result_.findings.size())
      return;
    next_bulletin_ = now + kSecondsBetweenBulletins;
    SliceReport report = Progress();
    for (; findings_sent_ < result_.findings.size(); ++findings_sent_)
      report.result.findings.push_back(result_.findings[findings_sent_]);
    send_(report);
  }

  void Fuzz() {
    notes_.key = KeyOf(task_.kernel->name, task_.stream.dtype);
    notes_.dtype = task_.stream.dtype;
    notes_.seconds = slice_.seconds;
    notes_.deadline = slice_.deadline;
    for (Random seeds(slice_.seed);;) {
      Tick();
      notes_.seed = static_cast<uint32_t>(seeds.Next() >> 33);
      notes_.certainty = investigator_.certainty();
      const std::optional<double> seconds = investigator_.TimeLimit(fuzzing_);
      const Verdict verdict = fuzzing_.Drive(seconds);
      if (!verdict.failed()) return;
      const double start = Now();
      LookInto(verdict, /*had_whole_time_limit=*/!seconds);
      seconds_shrinking_ += Now() - start;
    }
  }

  // Large cases are too slow to be mutated, so they are drawn, in a share of
  // the time.
  void ClimbOn() {
    constexpr double kShareOfFuzzing = 1.0 / 3;
    climbing_.fuzzed_seconds += slice_.seconds;
    const double due = std::min(kShareOfFuzzing * climbing_.fuzzed_seconds,
                                task_.large_seconds.value_or(kInfinity));
    const std::vector<Rung> rungs = LadderFor(space_, slice_.seed);
    Climb climb(task_, trying_, investigator_, result_);
    for (size_t i = 0;
         i < rungs.size() && climbing_.seconds < due && Now() < slice_.deadline;
         ++i) {
      const double start = Now();
      const Rung& rung = rungs[climbing_.rungs++ % rungs.size()];
      // A longer campaign has time for larger cases.
      climb.Try(rung,
                std::min(slice_.deadline - start, kDefaultLargeSeconds + due));
      climbing_.seconds += Now() - start;
    }
  }

  // The search drifts to cases that the kernel takes, so its own counts would
  // hide how many it declines.
  void CheckDeclines() {
    if (notes_.counts.unsupported == 0 || space_.is_large_only() ||
        notes_.counts.cannot_run_here())
      return;
    // One period of a run's sizes, but for the largest.
    constexpr int64_t kFirst = 59;
    constexpr int64_t kEnd = 117;
    const Counts before = std::exchange(result_.counts, {});
    RunDrawnCases(task_, kFirst, kEnd, trying_, investigator_, result_);
    if (const auto doubt = DoubtOfDeclines(result_.counts)) {
      result_.doubts.push_back(
          absl::StrCat(Name(task_.stream.dtype), ": ", *doubt));
    }
    result_.counts.Add(before);
  }

  // What the fuzzing worker ran before the input in hand.
  History EarlierInputs() const {
    const RecentInputs& recent = notes_.recent;
    History history;
    history.AddForgotten(recent.first_kept());
    history.Add(
        std::max<int64_t>(recent.count() - recent.first_kept() - 1, 0),
        [this, &recent](int64_t step, EarlierCases& cases) {
          const auto input = FromBytes(recent[recent.first_kept() + step]);
          cases.push_back({Draw(space_, task_.stream.dtype, input).subject});
        });
    return history;
  }

  void LookInto(const Verdict& verdict, bool had_whole_time_limit) {
    const std::string bytes(notes_.current.Get());
    Trial trial = Draw(space_, task_.stream.dtype, FromBytes(bytes));
    SeenFailure failure = {.subject = std::move(trial.subject),
                           .choices = trial.input.choices,
                           .verdict = verdict,
                           .certainty = notes_.certainty,
                           .had_whole_time_limit = had_whole_time_limit,
                           .history = EarlierInputs()};
    if (notes_.in_invalid_case && trial.input.invalid_case_seed != 0)
      failure.invalid_case = DrawInvalidCase(space_, failure.subject,
                                             trial.input.invalid_case_seed);
    if (!failure.invalid_case && had_whole_time_limit &&
        investigator_.IsSlowness(failure.subject, verdict, {})) {
      ++result_.counts.large.left_out;
      return;
    }
    if (!failure.invalid_case) result_.counts.Add(verdict);
    const int64_t before =
        slice_.earlier != nullptr ? slice_.earlier->result.counts.cases : 0;
    failure.index =
        std::max<int64_t>(before + Progress().result.counts.cases - 1, 0);
    if (investigator_.Investigate(failure)) return;
    unsettled_.push_back(bytes);
    result_.doubts.emplace_back(
        "time ran out before a failure could be told from the known faults");
  }

  std::vector<std::string> InputsToKeep() {
    Journal& journal = notes_.journal;
    const std::string_view worst = notes_.worst_input.Get();
    std::vector<std::string> inputs;
    size_t redundant = 0;
    for (size_t i = 0; i < journal.size(); ++i) {
      const State state = journal.state(i);
      if (state == State::kFailed ||
          (state == State::kRedundant && ++redundant > kMostRedundantInputs))
        continue;
      inputs.emplace_back(journal[i]);
    }
    // It has no new feature to be kept for, and the climb goes on from it.
    if (!worst.empty() && std::ranges::count(inputs, worst) == 0)
      inputs.emplace_back(worst);
    inputs.insert(inputs.end(), unsettled_.begin(), unsettled_.end());
    return inputs;
  }

  const SliceOrder& slice_;
  const std::function<void(const SliceReport&)>& send_;
  const Task task_;
  const CaseSpace& space_;
  // The first keeps libFuzzer's state while the second tries a finding.
  Worker fuzzing_;
  Worker trying_;
  Notes& notes_;
  KernelResult result_;
  Investigator investigator_;
  const double started_ = Now();
  double seconds_shrinking_ = 0;
  double next_bulletin_ = 0;
  size_t findings_sent_ = 0;
  int64_t kept_ = 0;
  Climbing climbing_;
  std::vector<std::string> unsettled_;  // They failed as time ran out.
};

}  // namespace

void RunSlice(const SliceOrder& slice,
              const std::function<void(const SliceReport&)>& send) {
  SliceRun run(slice, send);
  try {
    run.Run();
  } catch (const Interrupted&) {
    return run.Finish(std::nullopt);  // Time ran out in the middle of a sample.
  } catch (const DeviceTrouble&) {
    run.Doubt(kDeviceFailed);  // The run tells of it, once.
  } catch (const std::exception& error) {
    return run.Finish(error.what());
  }
  run.Finish(std::nullopt);
}

}  // namespace tc
