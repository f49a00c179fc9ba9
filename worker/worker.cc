// The supervisor's side.
#include "worker/worker.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <new>

#include "base/interrupt.h"
#include "tensor/wire.h"
#include "worker/protocol.h"

namespace tc {
namespace {

constexpr double kTickSeconds = 0.025;
constexpr double kMostSecondsToStart = 600;

// Starts this program anew. What it prints before it serves is dropped.
void Execute(const Restart& restart, int channel, int status) {
  // A duplicate stays open across exec.
  const std::string descriptors =
      absl::StrCat(dup(channel), ",", dup(status), ",", dup(STDOUT_FILENO));
  setenv(kWorkerVariable, descriptors.c_str(), 1);
  dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
  std::vector<char*> arguments;
  arguments.reserve(restart.arguments.size() + 1);
  for (const std::string& word : restart.arguments) {
    arguments.push_back(const_cast<char*>(word.c_str()));
  }
  arguments.push_back(nullptr);
  for (const char* name : restart.hidden_variables) unsetenv(name);
  execv("/proc/self/exe", arguments.data());
  std::perror(arguments[0]);
}

// ASan would reserve the addresses that CUDA's driver wants. It reads this only
// as a program starts.
void LeaveAddressesToDrivers() {
  const char* own = std::getenv("ASAN_OPTIONS");
  setenv("ASAN_OPTIONS",
         absl::StrCat("protect_shadow_gap=0:", own ? own : "").c_str(), 1);
}

}  // namespace

Worker::Worker(const Kernel& kernel, const CaseSpace& space,
               WorkerOptions options)
    : kernel_(kernel),
      space_(space),
      options_(std::move(options)),
      shared_(sizeof(WorkerStatus)),
      stderr_(0) {
  new (shared_.data()) WorkerStatus;
  fcntl(stderr_.descriptor(), F_SETFL, O_APPEND);
}

Worker::~Worker() {
  if (options_.shared_device != nullptr) options_.shared_device->Forget(*this);
}

void Worker::Start() {
  if (options_.shared_device != nullptr) options_.shared_device->Admit(*this);
  status().crossings = 0;
  status().device_crossings = 0;
  status().lost_channel = false;
  history_ = {};
  last_tried_.reset();
  const auto serve = [this](const Channel& channel) {
    StopCatchingInterrupts();
    if (!options_.shows_stderr || RelaysStderr())
      dup2(stderr_.descriptor(), STDERR_FILENO);
    if (kernel_.restart) {
      if (space_.contract().device != "cpu") LeaveAddressesToDrivers();
      Execute(*kernel_.restart, channel.descriptor(), shared_.descriptor());
    } else {
      Serve(kernel_, space_, channel, status(), options_.driver);
    }
  };
  child_.emplace(serve, Child::Group::kOwn);
  if (kernel_.restart) child_->channel().Send(Encode(space_.contract()));
}

Verdict Worker::AskAndCount(Request request, std::optional<double> seconds,
                            Counts& counts) {
  status().case_index = request.first;
  status().in_invalid_case = false;
  status().counts = {.sensitivity = counts.sensitivity};
  const auto count = absl::MakeCleanup([&] { counts.Add(status().counts); });
  return Ask(std::move(request), seconds);
}

Worker::Stop Worker::RunDrawnCases(const CaseStream& stream, int64_t first,
                                   int64_t end, Counts& counts,
                                   Certainty certainty,
                                   std::optional<double> seconds) {
  Verdict verdict = AskAndCount(
      {.stream = stream, .first = first, .end = end, .certainty = certainty},
      seconds, counts);
  return {status().case_index, std::move(verdict), status().in_invalid_case};
}

Verdict Worker::RunLargeCase(DType dtype, const LargeOrder& order,
                             Counts& counts, Certainty certainty,
                             std::optional<double> seconds) {
  return AskAndCount({.kind = Request::Kind::kRunLargeCase,
                      .stream = {.dtype = dtype},
                      .first = status().case_index,
                      .certainty = certainty,
                      .large = order},
                     seconds, counts);
}

double Worker::kernels_bytes() const { return status().kernels_bytes; }

Pace& Worker::pace() const { return status().pace; }

Worker::Stop Worker::RunExhaustively(DType dtype, int64_t first, int64_t end,
                                     int64_t first_stop, Counts& counts) {
  Verdict verdict = AskAndCount({.kind = Request::Kind::kRunExhaustively,
                                 .stream = {.dtype = dtype},
                                 .first = first,
                                 .end = end,
                                 .first_stop = first_stop,
                                 .certainty = Certainty::kConfirmed},
                                {}, counts);
  return {status().case_index, std::move(verdict), false};
}

Worker::Stop Worker::TryAfter(const EarlierCases& before, const Case& c,
                              std::optional<double> seconds) {
  Retire();
  status().case_index = 0;
  Verdict verdict = Ask({.kind = Request::Kind::kTry,
                         .before = before,
                         .subject = c,
                         .certainty = Certainty::kConfirmed},
                        seconds);
  // Or the next case would meet what those left, with no history to say so.
  if (!before.empty()) Retire();
  return {status().case_index, std::move(verdict), false};
}

Verdict Worker::Try(const Case& c, Certainty certainty,
                    std::optional<double> seconds) {
  return Ask(
      {.kind = Request::Kind::kTry, .subject = c, .certainty = certainty},
      seconds);
}

Verdict Worker::TryUnder(const Contract& contract, const Case& c) {
  return Ask({.kind = Request::Kind::kTry, .subject = c, .instead = contract},
             {});
}

ElementGrades Worker::GradeElements(const Case& c) {
  Reply reply =
      Exchange({.kind = Request::Kind::kGradeElements, .subject = c}, {});
  return {std::move(reply.grades), reply.verdict.failed()};
}

Verdict Worker::Drive(std::optional<double> seconds) {
  return Ask({.kind = Request::Kind::kDrive}, seconds);
}

void* Worker::notes() const { return status().notes.data(); }

void Worker::JudgeWithoutKernel(const Case& c) {
  Retire();
  if (Ask({.kind = Request::Kind::kJudgeOnly, .subject = c}, {}).failed()) {
    Fail("the worker was killed while it judged a case");
  }
}

DeviceFacts Worker::OpenDevice() {
  Reply reply = Exchange({.kind = Request::Kind::kOpenDevice}, {});
  if (reply.verdict.failed())
    Fail("while opening its device, ", reply.verdict.message);
  return std::move(reply.device);
}

// A call that is past the time limit may only be compiling, or tuning itself.
double Worker::MostSeconds() const {
  constexpr double kSecondsToCompile = 60;
  const double limit = options_.timeout_seconds;
  return std::clamp(kSecondsToCompile, 3 * limit, 10 * limit);
}

double Worker::AmpleSeconds(double least) const {
  const double slowest = status().slowest_later_call;
  return std::min(std::max(MostSeconds(), 3 * slowest), least + 10 * slowest);
}

double Worker::CallLimit(std::optional<double> seconds) const {
  // A large case may have taken longer than that, and rightly.
  if (!seconds) return std::max(MostSeconds(), 3 * status().slowest_later_call);
  // A first call gets the time that setting up took before.
  return *seconds +
         (status().crossings > 1 ? 0 : 3 * status().slowest_first_call);
}

Verdict Worker::Ask(Request request, std::optional<double> seconds) {
  return Exchange(std::move(request), seconds).verdict;
}

Reply Worker::Exchange(Request request, std::optional<double> seconds) {
  if (IsInterrupted()) throw Interrupted();
  if (options_.activity != nullptr) options_.activity->Tick();
  if (const SharedDevice* device = options_.shared_device) {
    if (const auto trouble = device->trouble()) throw DeviceTrouble(*trouble);
  }
  request.device = options_.device;
  request.timeout_seconds = options_.timeout_seconds;
  request.seconds_per_case = options_.seconds_per_case;
  CheckSystemCall(ftruncate(stderr_.descriptor(), 0),
                  "clear a worker's output");
  relayed_ = 0;
  const auto relay = absl::MakeCleanup([this] { RelayStderr(); });
  if (!child_) Start();
  const Channel& channel = child_->channel();
  channel.Send(Encode(request));
  if (last_tried_) history_.Add(*std::exchange(last_tried_, std::nullopt));
  if (request.kind == Request::Kind::kTry)
    last_tried_ = std::move(request.subject);
  // Time is counted in ticks, so that being suspended does not count.
  int64_t watched = -1;
  double waited = 0;
  int64_t device_watched = -1;
  double device_waited = 0;
  while (!channel.Ready(kTickSeconds)) {
    if (IsInterrupted()) {
      Retire();
      throw Interrupted();
    }
    if (child_->HasEnded()) return {CrashUnlessMachinesFault(request)};
    RelayStderr();
    if (options_.on_progress) options_.on_progress(status().case_index);
    if (options_.activity != nullptr) options_.activity->Tick();
    const int64_t crossings = status().crossings;
    waited = crossings == watched ? waited + kTickSeconds : 0;
    watched = crossings;
    const int64_t device_crossings = status().device_crossings;
    device_waited =
        std::exchange(device_watched, device_crossings) == device_crossings
            ? device_waited + kTickSeconds
            : 0;
    // A copy of a large case may be of tens of gigabytes.
    if (IsInDriver() &&
        device_waited >= MostSeconds() * (IsOfLargeCase(request) ? 10 : 1)) {
      RaiseDeviceTrouble(absl::StrCat("its driver did not answer within ",
                                      std::lround(device_waited), " seconds"));
    }
    if (crossings == 0 && waited > kMostSecondsToStart) {
      Fail("the worker did not reach the kernel within ", kMostSecondsToStart,
           " seconds");
    }
    if (crossings % 2 == 1 && waited >= CallLimit(seconds)) {
      Retire();
      return {Verdict::Failure(
          Property::kHang,
          absl::StrCat("it did not return within ",
                       seconds.value_or(MostSeconds()), " seconds"))};
    }
  }
  const std::optional<std::string> message = channel.Receive();
  if (!message) return {CrashUnlessMachinesFault(request)};
  auto reply = Decode<Reply>(*message);
  if (!reply.error.empty()) Raise(reply);
  if (reply.should_retire) Retire();
  if (reply.verdict.failed() && reply.verdict.property == Property::kCrash) {
    if (IsMachinesFault(reply.verdict.message))
      RaiseDeviceTrouble(reply.verdict.message);
    // It outlived a fault of the device, but its context did not.
    Retire();
    reply.verdict.message += Said();
  }
  return reply;
}

}  // namespace tc
