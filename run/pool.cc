#include "run/pool.h"

#include <poll.h>

#include <algorithm>
#include <atomic>
#include <map>

#include "base/interrupt.h"
#include "run/run_task.h"
#include "tensor/wire.h"

namespace tc {
namespace {

// Waits a moment for one of them to have something to say.
void AwaitAny(const std::map<size_t, Child>& running) {
  constexpr int kMilliseconds = 100;
  std::vector<pollfd> requests;
  requests.reserve(running.size());
  for (const auto& [number, child] : running) {
    requests.push_back({child.channel().descriptor(), POLLIN, 0});
  }
  poll(requests.data(), requests.size(), kMilliseconds);
}

KernelResult Collect(Child& child) {
  if (const auto message = child.channel().Receive())
    return Decode<KernelResult>(*message);
  return {
      .errors = {"the process that supervised it " + child.Wait().description}};
}

}  // namespace

void RunTasks(std::vector<Task> tasks, int jobs,
              const std::function<void(size_t, KernelResult)>& on_result,
              const std::function<void(const Progress&)>& on_progress) {
  const MemoryFile shared(tasks.size() * sizeof(std::atomic<int64_t>));
  auto* done = static_cast<std::atomic<int64_t>*>(shared.data());
  size_t reported = 0;
  const auto report_progress = [&] {
    if (!on_progress || reported == tasks.size()) return;
    Progress progress = {0, 0, tasks[reported].kernel->name};
    for (size_t i = 0; i < tasks.size(); ++i) {
      progress.cases_done += i < reported ? tasks[i].cases : done[i].load();
      progress.cases_planned += tasks[i].cases;
    }
    on_progress(progress);
  };
  for (size_t i = 0; i < tasks.size(); ++i) {
    tasks[i].worker.on_progress = [&, i](int64_t index) {
      done[i] = std::max<int64_t>(index - tasks[i].first_case, 0);
      if (jobs == 1) report_progress();
    };
  }
  if (jobs == 1) {
    for (; reported < tasks.size(); ++reported)
      on_result(reported, RunTask(tasks[reported]));
    return;
  }
  std::map<size_t, Child> running;
  std::map<size_t, KernelResult> finished;
  for (size_t started = 0; reported < tasks.size();) {
    for (; started < tasks.size() && std::ssize(running) < jobs; ++started) {
      // It then ends at once, and needs no process.
      if (IsInterrupted()) {
        finished[started] = RunTask(tasks[started]);
        continue;
      }
      running.try_emplace(started, [&](const Channel& channel) {
        channel.Send(Encode(RunTask(tasks[started])));
      });
    }
    AwaitAny(running);
    for (auto entry = running.begin(); entry != running.end();) {
      auto& [number, child] = *entry;
      if (!child.channel().Ready(0)) {
        ++entry;
        continue;
      }
      finished[number] = Collect(child);
      done[number] = tasks[number].cases;
      entry = running.erase(entry);
    }
    for (; finished.contains(reported); ++reported) {
      on_result(reported, std::move(finished.extract(reported).mapped()));
    }
    report_progress();
  }
}

}  // namespace tc
