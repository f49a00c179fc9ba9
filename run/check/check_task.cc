#include "run/check/check_task.h"

#include "ops/space/exhaustive.h"
#include "ops/space/invalid_draws.h"
#include "run/check/climb.h"
#include "run/check/examples.h"
#include "run/findings/plotting.h"
#include "run/results/conclusion.h"

namespace tc {
namespace {

// Adds to a worker's history the cases that it has drawn and passed.
void NoteDrawn(const Task& task, int64_t first, int64_t end, History& history) {
  history.Add(end - first, [&task, first](int64_t step, EarlierCases& cases) {
    const CaseSpace& space = *task.drawing_space;
    Choices choices = task.stream.ChoicesOf(first + step);
    cases.push_back({space.Draw(choices, task.stream.dtype)});
    if (auto invalid_case = DrawInvalidCase(space, task.stream, first + step,
                                            cases.back().content))
      cases.push_back(
          {std::move(invalid_case->content), 1, /*is_invalid=*/true});
  });
}

// It goes on past wrong values, to count them and to find the worst.
void RunExhaustively(const Task& task, Worker& worker,
                     Investigator& investigator, KernelResult& result) {
  const ExhaustiveCases exhaustive(*task.drawing_space, task.stream.dtype);
  // A fault spoils many parts in a row, so about one in each binade is shrunk.
  const int64_t gap = std::max<int64_t>(task.cases / 8, 1);
  const int64_t end = task.first_case + task.cases;
  for (int64_t next = task.first_case, first_stop = next; next < end;) {
    const bool wants_more = task.keeps_going || result.findings.empty();
    const auto [index, verdict, in_invalid_case] =
        worker.RunExhaustively(task.stream.dtype, next, end,
                               wants_more ? first_stop : end, result.counts);
    if (index == end) return;
    worker.history().AddForgotten(index - next);
    if (wants_more) {
      investigator.Investigate({.subject = exhaustive.PartAt(index).subject,
                                .verdict = verdict,
                                .history = worker.history(),
                                .index = index});
    }
    first_stop = index + gap;
    // Crashes and hangs cost too much to be counted.
    next = verdict.property == Property::kAccuracy ? index + 1 : first_stop;
    if (verdict.property != Property::kAccuracy && !result.findings.empty() &&
        !task.keeps_going) {
      return;
    }
  }
}

}  // namespace

void CheckTask(const Task& task, Worker& worker, Investigator& investigator,
               KernelResult& result) {
  investigator.Replay(task.saved);
  std::optional<Examples> examples;
  if (task.space->op().values.examples && task.cases > 0)
    examples.emplace(task, worker, investigator, result).RunFirst();
  int64_t end = task.first_case;
  if (task.is_exhaustive) {
    RunExhaustively(task, worker, investigator, result);
  } else if (!task.drawing_space->is_large_only()) {
    end = RunDrawnCases(task, end, end + task.cases, worker, investigator,
                        result);
    // A few cases may all be empty, and that is no reason to doubt a kernel.
    constexpr int64_t kCasesToEarnAPass = 20;
    while (task.cases > 0 && end - task.first_case < kCasesToEarnAPass &&
           result.findings.empty() && DoubtOfChecks(result.counts)) {
      end = RunDrawnCases(task, end, end + 1, worker, investigator, result);
    }
  }
  if (examples) examples->RunRest();
  if (task.cases > 0) investigator.CheckHowOftenItFails();
  if (task.cases > 0 && !task.is_exhaustive) {
    Climb(task, worker, investigator, result).Run();
    DoubtLostBounds(task, result);
  }
  if (task.wants_plots)
    result.plot_data = GatherPlotData(task, end, result, worker);
}

int64_t RunDrawnCases(const Task& task, int64_t next, int64_t end,
                      Worker& worker, Investigator& investigator,
                      KernelResult& result) {
  const CaseSpace& space = *task.drawing_space;
  while (next < end && (task.keeps_going || result.findings.empty())) {
    const Certainty certainty = investigator.certainty();
    const std::optional<double> seconds = investigator.TimeLimit(worker);
    const auto [index, verdict, in_invalid_case] = worker.RunDrawnCases(
        task.stream, next, end, result.counts, certainty, seconds);
    NoteDrawn(task, next, index, worker.history());
    if (index == end) return end;
    Choices choices = task.stream.ChoicesOf(index);
    SeenFailure failure = {
        .subject = space.Draw(choices, task.stream.dtype),
        .choices = choices.is_sharp() && HasSharpValues(space.op())
                       ? ChoiceSequence()
                       : choices.record(),
        .verdict = verdict,
        .certainty = certainty,
        .had_whole_time_limit = !seconds,
        .index = index};
    next = index + 1;
    if (in_invalid_case) {
      failure.invalid_case =
          DrawInvalidCase(space, task.stream, index, failure.subject);
      worker.history().Add(failure.subject);
    }
    failure.history = worker.history();
    worker.history().Add(failure.failing());
    if (!in_invalid_case) {
      if (investigator.IsSlowness(failure.subject, verdict, seconds)) {
        ++result.counts.large.left_out;
        continue;
      }
      result.counts.Add(verdict);
    }
    investigator.Investigate(failure);
  }
  return next;
}

}  // namespace tc
