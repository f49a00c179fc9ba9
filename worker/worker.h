// The process that a kernel runs in. It draws, runs and judges cases by itself;
// its supervisor wakes only for a failure, a crash or a hang, and starts
// another when one is lost.
#ifndef WORKER_WORKER_H_
#define WORKER_WORKER_H_

#include <cstdint>
#include <functional>
#include <optional>

#include "base/process.h"
#include "gen/choices/choices.h"
#include "kernel/device.h"
#include "kernel/kernel.h"
#include "kernel/verdict.h"
#include "ops/space/case_stream.h"
#include "ops/space/space.h"
#include "props/counts.h"
#include "props/history.h"
#include "worker/activity.h"
#include "worker/shared_device.h"

namespace tc {

struct Driver;

inline constexpr double kDefaultLargeSeconds = 15;

struct WorkerOptions {
  double timeout_seconds = 10;
  // On average, the time that a kernel's calls may take for the size of an
  // ordinary case.
  double seconds_per_case = kDefaultLargeSeconds / 250;
  // Otherwise it is kept back, and shown only with a crash.
  bool shows_stderr = false;
  DeviceOptions device = {};
  SharedDevice* shared_device = nullptr;  // Once the kernel's has been tried.
  // Called now and then with the number of the case in hand.
  std::function<void(int64_t)> on_progress = {};
  Activity* activity = nullptr;  // It is ticked while the worker is at work.
  // For Drive. A worker that is not a fork gets it through ServeIfWorker.
  const Driver* driver = nullptr;
};

struct ElementGrades {
  std::vector<std::vector<ElementGrade>> outputs;  // As Checker gives them.
  bool lost_worker;
};

struct WorkerStatus;
struct LargeOrder;
class Pace;
struct Reply;
struct Request;

// Each request throws Interrupted if the run is.
class Worker {
 public:
  Worker(const Kernel& kernel, const CaseSpace& space, WorkerOptions options);
  Worker(const Worker&) = delete;
  ~Worker();

  struct Stop {
    int64_t index;
    Verdict verdict;
    bool in_invalid_case;  // The case passed, and the verdict is on its invalid
                           // case.
  };
  // Runs cases from first up to end, or to the first that fails. It adds those
  // before that one to counts.
  Stop RunDrawnCases(const CaseStream& stream, int64_t first, int64_t end,
                     Counts& counts, Certainty certainty,
                     std::optional<double> seconds = {});

  // It adds to counts only how far the case reached.
  Verdict RunLargeCase(DType dtype, const LargeOrder& order, Counts& counts,
                       Certainty certainty, std::optional<double> seconds);
  // Of the last that was a probe.
  double kernels_bytes() const;
  Pace& pace() const;

  // The same as RunDrawnCases for the parts of ExhaustiveCases, but it adds the
  // one that fails too, and before first_stop it only counts wrong values.
  Stop RunExhaustively(DType dtype, int64_t first, int64_t end,
                       int64_t first_stop, Counts& counts);

  // seconds shortens the time that each call of the kernel may take. A case
  // with no outputs is an invalid one.
  Verdict Try(const Case& c, Certainty certainty,
              std::optional<double> seconds = {});

  // In a new process, after the earlier cases. If one of those crashes or
  // hangs, the index says how many came before it.
  Stop TryAfter(const EarlierCases& before, const Case& c,
                std::optional<double> seconds = {});

  // By the fast tier, as if the kernel had that contract's promises.
  Verdict TryUnder(const Contract& contract, const Case& c);

  ElementGrades GradeElements(const Case& c);

  // Hands the worker to its Driver, or lets that go on, until it has
  // a verdict. Such a worker takes no other request.
  Verdict Drive(std::optional<double> seconds);
  // The Driver's. They start as zeros.
  void* notes() const;

  // Throws if a worker dies of judging the case even with no kernel in it.
  void JudgeWithoutKernel(const Case& c);

  // Has the worker open the kernel's device, and keep it open.
  DeviceFacts OpenDevice();

  // The next case gets a new process.
  void Retire() { child_.reset(); }

  // What the latest process ran before the case that it ran last. Who has it
  // choose its own cases adds those.
  History& history() { return history_; }

  // The time that a call gets unless it is given another.
  double MostSeconds() const;
  // A time limit that the calls so far have stayed well within.
  double AmpleSeconds(double least) const;

 private:
  WorkerStatus& status() const {
    return *static_cast<WorkerStatus*>(shared_.data());
  }
  void Start();
  Verdict AskAndCount(Request request, std::optional<double> seconds,
                      Counts& counts);
  Verdict Ask(Request request, std::optional<double> seconds);
  Reply Exchange(Request request, std::optional<double> seconds);
  double CallLimit(std::optional<double> seconds) const;
  Verdict Crash();
  [[noreturn]] void Raise(const Reply& reply);
  [[noreturn]] void RaiseDeviceTrouble(const std::string& message);
  bool IsInDriver() const;
  bool IsOfLargeCase(const Request& request) const;
  bool IsMachinesFault(const std::string& message) const;
  Verdict CrashUnlessMachinesFault(const Request& request);
  std::string Said() const;
  bool RelaysStderr() const;
  void RelayStderr();

  const Kernel& kernel_;
  const CaseSpace& space_;
  WorkerOptions options_;
  MemoryFile shared_;
  MemoryFile stderr_;
  off_t relayed_ = 0;  // Of that.
  std::optional<Child> child_;
  History history_;
  std::optional<Case> last_tried_;
};

// In a process that the kernel's restart began, serves and never returns.
void ServeIfWorker(const Kernel& kernel, const Driver* driver);

}  // namespace tc

#endif  // WORKER_WORKER_H_
