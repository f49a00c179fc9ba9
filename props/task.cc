#include "props/task.h"

#include <chrono>

#include "props/investigator.h"

namespace tc {
namespace {

void Check(const Task& task, KernelResult& result) {
  const CaseSpace& space = *task.drawing_space;
  Worker worker(*task.kernel, space, task.worker);
  Investigator investigator(task, worker, result);
  for (const SavedCase* saved : task.saved) investigator.Replay(*saved);
  const int64_t end = task.first_case + task.cases;
  for (int64_t next = task.first_case;
       next < end && (task.keeps_going || result.findings.empty());) {
    const Certainty certainty = investigator.certainty();
    const auto [index, verdict, in_twin] =
        worker.Hunt(task.stream, next, end, result.tally, certainty,
                    investigator.TimeLimit(worker));
    if (index == end) break;
    Choices choices = task.stream.ChoicesOf(index);
    Lead lead = {.subject = space.Draw(choices, task.stream.dtype),
                 .choices = choices.record(),
                 .verdict = verdict,
                 .certainty = certainty,
                 .index = index};
    if (in_twin) {
      lead.twin = TwinOf(space, task.stream, index, lead.subject);
    } else {
      result.tally.Add(verdict);
    }
    investigator.Investigate(lead);
    next = index + 1;
  }
}

}  // namespace

KernelResult RunTask(const Task& task) {
  const auto start = std::chrono::steady_clock::now();
  KernelResult result;
  try {
    Check(task, result);
  } catch (const std::exception& error) {
    result.errors.emplace_back(error.what());
  }
  result.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start)
          .count();
  return result;
}

}  // namespace tc
