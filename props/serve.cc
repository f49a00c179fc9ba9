// The worker's side.
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "props/checker.h"
#include "props/protocol.h"
#include "props/twins.h"
#include "props/wire.h"

namespace tc {
namespace {

// Marks the time inside the kernel, even if that throws.
class Crossing {
 public:
  explicit Crossing(Pulse& pulse) : pulse_(pulse) { ++pulse.crossings; }
  ~Crossing() {
    const std::chrono::duration<double> took =
        std::chrono::steady_clock::now() - start_;
    auto& slowest = ++pulse_.crossings == 2 ? pulse_.slowest_first_call
                                            : pulse_.slowest_later_call;
    if (took.count() > slowest) slowest = took.count();
  }

 private:
  Pulse& pulse_;
  std::chrono::steady_clock::time_point start_ =
      std::chrono::steady_clock::now();
};

class Server {
 public:
  Server(const Kernel& kernel, const CaseSpace& space, Pulse& pulse)
      : kernel_(kernel), space_(space), pulse_(pulse) {}

  Verdict Answer(const Request& request) {
    const Case& subject = request.subject;
    if (request.kind == Request::Kind::kJudgeOnly) {
      std::vector<Tensor> zeros;
      zeros.reserve(subject.outputs.size());
      for (const Output& y : subject.outputs)
        zeros.emplace_back(*y.dtype, y.shape);
      JudgeOutputs(space_, subject, zeros, Certainty::kConfirmed);
      return {};
    }
    if (!device_ && space_.contract().device != "cpu")
      device_ = std::make_unique<Device>(request.device);
    if (request.kind == Request::Kind::kOpenDevice) return {};
    if (!checker_)
      checker_.emplace(space_, [this] { return OpenWatched(); }, device_.get());
    if (request.kind == Request::Kind::kTry) {
      return checker_->Check(subject, request.certainty);
    }
    for (int64_t i = request.first; i < request.end; ++i) {
      pulse_.case_index = i;
      Choices choices = request.stream.ChoicesOf(i);
      const Case c = space_.Draw(choices, request.stream.dtype);
      Verdict verdict = checker_->Check(c, request.certainty);
      if (verdict.failed()) return verdict;
      pulse_.tally.Add(verdict);
      if (verdict.outcome != Verdict::Outcome::kPassed) continue;
      const std::optional<Twin> twin = TwinOf(space_, request.stream, i, c);
      if (!twin) continue;
      ++pulse_.tally.invalid_twins;
      pulse_.in_twin = true;
      verdict = checker_->Check(twin->content, request.certainty);
      if (verdict.failed()) return verdict;
      pulse_.in_twin = false;
    }
    pulse_.case_index = request.end;
    return {};
  }

 private:
  KernelFunction OpenWatched() {
    return [this, run = kernel_.open()](const tc_call& call) {
      const Crossing crossing(pulse_);
      // Work on the device is part of the call, however the call ends.
      const auto wait = [this] {
        if (device_) device_->Wait();
      };
      tc_status status = TC_OK;
      try {
        status = run(call);
      } catch (...) {
        wait();
        throw;
      }
      wait();
      return status;
    };
  }

  const Kernel& kernel_;
  const CaseSpace& space_;
  Pulse& pulse_;
  std::unique_ptr<Device> device_;
  std::optional<Checker> checker_;
};

}  // namespace

void Serve(const Kernel& kernel, const CaseSpace& space, const Channel& channel,
           Pulse& pulse) {
  // Shrinking a crash crashes a hundred times.
  const rlimit no_core = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  // Keep large blocks for the next case, instead of faulting new pages in.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
  Server server(kernel, space, pulse);
  while (const std::optional<std::string> message = channel.Receive()) {
    Reply reply;
    try {
      reply.verdict = server.Answer(Decode<Request>(*message));
    } catch (const DeviceFault& fault) {
      reply.verdict = Verdict::Failure(
          Property::kCrash, "the device stopped it: " + fault.message);
    } catch (const std::exception& error) {
      reply.error = error.what();
    }
    std::fflush(stdout);  // What the kernel printed, before we are killed.
    channel.Send(Encode(reply));
  }
}

void ServeIfWorker(const Kernel& kernel) {
  const char* variable = std::getenv(kWorkerVariable);
  if (variable == nullptr) return;
  std::vector<int> descriptors;
  for (const auto number : absl::StrSplit(variable, ',')) {
    if (!absl::SimpleAtoi(number, &descriptors.emplace_back())) return;
  }
  if (descriptors.size() != 3) return;
  std::fflush(stdout);
  dup2(descriptors[2], STDOUT_FILENO);
  const CaseSpace space(RequireOp(kernel.op), kernel.contract());
  Serve(kernel, space, Channel(descriptors[0]),
        *static_cast<Pulse*>(MapShared(descriptors[1], sizeof(Pulse))));
  _exit(0);
}

}  // namespace tc
