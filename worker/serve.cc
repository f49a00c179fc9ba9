// The worker's side.
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <bit>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <utility>

#include "base/memory.h"
#include "base/work_meter.h"
#include "kernel/device_lookup.h"
#include "ops/core/validate.h"
#include "ops/space/exhaustive.h"
#include "ops/space/invalid_draws.h"
#include "props/open_kernel.h"
#include "props/sensitivity.h"
#include "tensor/wire.h"
#include "worker/protocol.h"

namespace tc {
namespace {

class Server {
 public:
  Server(const Kernel& kernel, const CaseSpace& space, const Channel& channel,
         WorkerStatus& status, const Driver* driver)
      : kernel_(kernel),
        space_(space),
        channel_(channel),
        status_(status),
        driver_(driver) {}

  // Replies, unless the step gives no verdict. Returns whether it did.
  bool Attempt(const std::function<std::optional<Verdict>()>& step) {
    Reply reply;
    try {
      std::optional<Verdict> verdict = step();
      if (!verdict) return false;
      reply.verdict = *std::move(verdict);
      reply.grades = std::exchange(grades_, {});
      if (tried_device_) reply.device = tried_device_->facts();
      reply.should_retire = opened_ && opened_->checker().holds_device_memory();

    } catch (const DeviceFault& fault) {
      reply.verdict = Verdict::Failure(
          Property::kCrash, "the device stopped it: " + fault.message);
    } catch (const NoDevice& reason) {
      reply = {.error = reason.what(), .cause = Reply::Cause::kNoDevice};
    } catch (const DeviceTrouble& trouble) {
      reply = {.error = trouble.what(), .cause = Reply::Cause::kDeviceTrouble};
    } catch (const std::exception& error) {
      reply.error = error.what();
    }
    std::fflush(stdout);  // What the kernel printed, before we are killed.
    channel_.Send(Encode(reply));
    return true;
  }

  Verdict Answer(const Request& request) {
    const Case& subject = request.subject;
    timeout_seconds_ = request.timeout_seconds;
    if (request.kind == Request::Kind::kJudgeOnly) {
      std::vector<Tensor> zeros;
      zeros.reserve(subject.outputs.size());
      for (const Output& y : subject.outputs)
        zeros.emplace_back(*y.dtype, y.shape, /*period=*/1);
      JudgeOutputs(space_, subject, zeros, Certainty::kConfirmed);
      return {};
    }
    if (request.kind == Request::Kind::kOpenDevice) {
      tried_device_ =
          OpenDevice(kernel_, space_.contract().device, request.device);
      tried_device_->CountCrossingsIn(&status_.device_crossings);
      CheckCopies(*tried_device_, space_.contract().device);
      return {};
    }
    if (request.kind == Request::Kind::kDrive) Drive(request.device);
    if (!opened_)
      Open({request.device, [this](bool inside) { Cross(inside); }});
    Checker& checker = opened_->checker();
    if (request.kind == Request::Kind::kGradeElements) {
      grades_ = checker.GradeElements(subject);
      return {};
    }
    if (request.instead)
      return checker.Check(subject, {request.certainty, &*request.instead});
    if (request.kind == Request::Kind::kTry) {
      for (const EarlierCase& one : request.before) {
        for (int64_t i = 0; i < one.times; ++i, ++status_.case_index)
          checker.Exercise(one.content);
      }
      // A saved case may be there for an element that a sample would miss.
      return Check(subject,
                   {.certainty = request.certainty,
                    .sampling = request.certainty == Certainty::kConfirmed
                                    ? Sampling::kIfNeeded
                                    : Sampling::kIfLarge});
    }
    if (request.kind == Request::Kind::kRunLargeCase)
      return RunLargeCase(request);
    return request.kind == Request::Kind::kRunExhaustively
               ? RunExhaustively(request)
               : RunDrawnCases(request);
  }

 private:
  void Open(OpeningOptions options) {
    if (Device* device =
            opened_.emplace(kernel_, space_, std::move(options)).device())
      device->CountCrossingsIn(&status_.device_crossings);
  }

  // A case is run more than once, and only the first call may have to set up.
  Verdict Check(const Case& c, const CheckOptions& options) {
    quickest_call_ = kInfinity;
    seconds_in_calls_ = 0;
    const int64_t crossings = status_.crossings;
    Verdict verdict = opened_->checker().Check(c, options);
    CheckTimes& times = verdict.times;
    times.calls = static_cast<int>(status_.crossings - crossings) / 2;
    if (times.calls == 0) return verdict;
    times.call = quickest_call_;
    times.setting_up = seconds_in_calls_ - times.calls * times.call;
    if (verdict.failed() || times.calls < 2 || times.call <= timeout_seconds_ ||
        options.sampling == Sampling::kIfCheaper || IsLarge(space_.op(), c)) {
      return verdict;
    }
    Verdict hang = Verdict::Failure(Property::kHang,
                                    absl::StrCat("every call took longer than ",
                                                 timeout_seconds_, " seconds"));
    hang.times = times;
    return hang;
  }

  Verdict RunDrawnCases(const Request& request) {
    Counts& counts = status_.counts;
    for (int64_t i = request.first; i < request.end; ++i) {
      status_.case_index = i;
      Choices choices = request.stream.ChoicesOf(i);
      DrawNotes notes;
      const Case c = space_.Draw(choices, request.stream.dtype, &notes);
      const double work = WorkOf(c);
      if (!status_.pace.Affords(work, request.seconds_per_case)) {
        ++counts.large.left_out;
        continue;
      }
      counts.redrawn += notes.redrawn;
      Verdict verdict = Check(
          c, {.certainty = request.certainty, .prediction = &notes.prediction});
      TestSensitivity(space_, c, verdict, counts.sensitivity);
      if (verdict.failed()) return verdict;
      counts.Add(verdict);
      if (!verdict.passed()) continue;
      if (verdict.elements > 0) status_.pace.Note(work, verdict.times.call);
      counts.largest.Note(space_.op(), c, verdict);
      const std::optional<InvalidCase> invalid_case =
          DrawInvalidCase(space_, request.stream, i, c);
      if (!invalid_case) continue;
      ++counts.invalid_cases;
      status_.in_invalid_case = true;
      verdict = Check(invalid_case->content, {request.certainty});
      if (verdict.failed()) return verdict;
      status_.in_invalid_case = false;
    }
    status_.case_index = request.end;
    return {};
  }

  // Most cases are too small to be worth measuring.
  double WorkOf(const Case& c) const {
    constexpr int64_t kFew = 128;
    return c.InputElements() < kFew && ElementCount(c.outputs[0].shape) < kFew
               ? 0
               : SizeOf(space_.op(), c).work;
  }

  Verdict RunLargeCase(const Request& request) {
    const LargeOrder& order = request.large;
    Case c;
    try {
      Choices choices = order.rung.choices();
      Metered(
          "drawing it", [&] { c = space_.Draw(choices, request.stream.dtype); },
          MostStepsToJudge(space_.op()));
    } catch (const TooLarge& error) {
      return {.outcome = Verdict::Outcome::kTooMuchWork,
              .message = error.what()};
    } catch (const std::bad_alloc&) {
      return {.outcome = Verdict::Outcome::kLacksMemory,
              .message = "there is not the memory to draw it"};
    }
    std::optional<MemoryGauge> gauge;
    if (order.is_probe) gauge.emplace();
    Verdict verdict = Check(c, {request.certainty, nullptr,
                                Sampling::kIfCheaper, order.kernels_bytes});
    if (gauge) {
      const CallMemory memory = MemoryToCall(space_, c);
      status_.kernels_bytes = std::max(
          gauge->PeakGrowth() - BytesToCheck(memory) - memory.shared, 0.0);
    }
    if (verdict.passed()) status_.pace.Note(WorkOf(c), verdict.times.call);
    status_.counts.largest.Note(space_.op(), c, verdict);
    return verdict;
  }

  Verdict RunExhaustively(const Request& request) {
    if (!exhaustive_) exhaustive_.emplace(space_, request.stream.dtype);
    for (int64_t i = request.first; i < request.end; ++i) {
      status_.case_index = i;
      const ExhaustiveCases::Part part = exhaustive_->PartAt(i);
      if (part.values == 0) continue;
      Verdict verdict = Check(part.subject, {request.certainty});
      status_.counts.Add(CountsOfRange(part.subject, part.values, verdict));
      // Long stretches of values may give results that doubling leaves alone.
      if (std::has_single_bit<uint64_t>(i - request.first + 1))
        TestSensitivity(space_, part.subject, verdict,
                        status_.counts.sensitivity);
      if (verdict.failed() && (i >= request.first_stop ||
                               verdict.property != Property::kAccuracy)) {
        return verdict;
      }
    }
    status_.case_index = request.end;
    return {};
  }

  void Cross(bool inside) {
    const auto now = std::chrono::steady_clock::now();
    const std::chrono::duration<double> took =
        now - std::exchange(crossed_, now);
    auto& slowest = ++status_.crossings == 2 ? status_.slowest_first_call
                                             : status_.slowest_later_call;
    if (inside) return;
    if (took.count() > slowest) slowest = took.count();
    quickest_call_ = std::min(quickest_call_, took.count());
    seconds_in_calls_ += took.count();
    if (fcntl(channel_.descriptor(), F_GETFD) < 0) {
      status_.lost_channel = true;
      _exit(0);
    }
  }

  [[noreturn]] void Drive(const DeviceOptions& device) {
    const Driver& driver = *driver_;
    const auto cross = [&](bool inside) {
      Cross(inside);
      driver.on_crossing(inside);
    };
    Open({device, cross});
    driver.run({space_, opened_->checker(), status_.notes.data(),
                [this](const auto& step) {
                  if (Attempt(step) && !channel_.Receive()) _exit(0);
                }});
    std::abort();
  }

  const Kernel& kernel_;
  const CaseSpace& space_;
  const Channel& channel_;
  WorkerStatus& status_;
  const Driver* driver_;
  std::optional<OpenKernel> opened_;
  std::unique_ptr<Device> tried_device_;
  std::optional<ExhaustiveCases> exhaustive_;
  std::vector<std::vector<ElementGrade>> grades_;  // For the next reply.
  std::chrono::steady_clock::time_point crossed_;
  double timeout_seconds_ = 0;
  // Of the case in hand.
  double quickest_call_ = 0;
  double seconds_in_calls_ = 0;
};

}  // namespace

void KeepFreedMemory() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
}

void Serve(const Kernel& kernel, const CaseSpace& space, const Channel& channel,
           WorkerStatus& status, const Driver* driver) {
  // Shrinking a crash crashes a hundred times.
  const rlimit no_core = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  // If memory does run out, this is the process to lose.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  KeepFreedMemory();
  Server server(kernel, space, channel, status, driver);
  while (const std::optional<std::string> message = channel.Receive())
    server.Attempt([&] { return server.Answer(Decode<Request>(*message)); });
}

void ServeIfWorker(const Kernel& kernel, const Driver* driver) {
  const char* variable = std::getenv(kWorkerVariable);
  if (variable == nullptr) return;
  Ints numbers;
  for (const auto number : absl::StrSplit(variable, ',')) {
    if (!absl::SimpleAtoi(number, &numbers.emplace_back())) return;
  }
  if (numbers.size() != 3) return;
  std::fflush(stdout);
  const auto descriptor = [&](size_t i) {
    return static_cast<int>(numbers[i]);
  };
  dup2(descriptor(2), STDOUT_FILENO);
  const Channel channel(descriptor(0));
  const std::optional<std::string> contract = channel.Receive();
  if (!contract) _exit(0);
  Serve(kernel, CaseSpace(RequireOp(kernel.op), Decode<Contract>(*contract)),
        channel,
        *static_cast<WorkerStatus*>(
            MapShared(descriptor(1), sizeof(WorkerStatus))),
        driver);
  _exit(0);
}

}  // namespace tc
