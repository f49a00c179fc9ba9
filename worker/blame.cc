// The part of Worker that tells whose fault an error or a death is: the
// kernel's, the machine's or our own.
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <iostream>

#include "base/interrupt.h"
#include "ops/core/case_size.h"
#include "worker/protocol.h"
#include "worker/worker.h"

namespace tc {

void Worker::Raise(const Reply& reply) {
  if (options_.shared_device == nullptr &&
      reply.cause == Reply::Cause::kNoDevice)
    throw NoDevice(reply.error);
  if (options_.shared_device != nullptr &&
      (reply.cause != Reply::Cause::kOwn || IsMachinesFault(reply.error)))
    RaiseDeviceTrouble(reply.error);
  Fail(reply.error);
}

void Worker::RaiseDeviceTrouble(const std::string& message) {
  Retire();
  if (options_.shared_device == nullptr)
    Fail("cannot use the device '", space_.contract().device, "': ", message);
  options_.shared_device->RaiseTrouble(
      absl::StrCat("with ", kernel_.name, ", ", message));
}

bool Worker::IsInDriver() const {
  return status().device_crossings % 2 == 1 && status().crossings % 2 == 0;
}

bool Worker::IsOfLargeCase(const Request& request) const {
  return request.kind == Request::Kind::kRunLargeCase ||
         (last_tried_ && IsLarge(space_.op(), *last_tried_));
}

bool Worker::IsMachinesFault(const std::string& message) const {
  return options_.shared_device != nullptr &&
         options_.shared_device->facts().IsMachinesFault(message);
}

// Much code for a GPU prints the driver's error, and aborts.
Verdict Worker::CrashUnlessMachinesFault(const Request& request) {
  const std::string said = Said();
  if (IsMachinesFault(said))
    RaiseDeviceTrouble("the worker ended, saying:" + said);
  const SharedDevice* device = options_.shared_device;
  if (device == nullptr) return Crash();
  if (!SaysOutOfMemory(said)) {
    // In the host's memory, a kernel's stray store may break the driver.
    const bool is_drivers = IsInDriver() && !device->facts().uses_host_memory;
    Verdict crash = Crash();
    if (is_drivers && !crash.killed_from_outside)
      RaiseDeviceTrouble("the worker died in the driver: " + crash.message);
    return crash;
  }
  if (!IsOfLargeCase(request))
    RaiseDeviceTrouble("the worker ended, saying:" + said);
  Retire();
  return {.outcome = Verdict::Outcome::kLacksMemory,
          .message = "the device has not the memory for it"};
}

// The start of its standard error, on lines of its own. Of a sanitizer's report
// that leaves out the outer frames, which are ours, and the shadow bytes.
std::string Worker::Said() const {
  constexpr size_t kMostShown = 2000;
  constexpr int kMostFrames = 4;
  std::string all(8 * kMostShown, '\0');
  all.resize(std::max<ssize_t>(
      pread(stderr_.descriptor(), all.data(), all.size(), 0), 0));
  all.resize(std::min(all.size(), all.find("Shadow bytes around")));
  std::string said;
  int frames = 0;
  for (const auto line : absl::StrSplit(all, '\n')) {
    frames = absl::StartsWith(line, "    #") ? frames + 1 : 0;
    if (frames <= kMostFrames) absl::StrAppend(&said, line, "\n");
  }
  said.resize(std::min(said.size(), kMostShown));
  absl::StripAsciiWhitespace(&said);
  return said.empty() ? "" : "\n" + said;
}

Verdict Worker::Crash() {
  // A process closes its files a moment before it has ended.
  constexpr int kMostWaits = 50'000;
  for (int i = 0; i < kMostWaits && !child_->HasEnded(); ++i) usleep(100);
  const bool lost_channel = status().lost_channel || !child_->HasEnded();
  const Ending ending = child_->Wait();
  Retire();
  if (IsInterrupted()) throw Interrupted();
  const std::string said = Said();
  if (lost_channel) {
    return Verdict::Failure(
        Property::kCrash,
        "it closed a file descriptor that it had not opened" + said);
  }
  const bool from_outside = ending.signal == SIGKILL ||
                            ending.signal == SIGTERM || ending.signal == SIGINT;
  if (status().crossings == 0 && !from_outside) {
    Fail("the worker ", ending.description, " before it called the kernel",
         said);
  }
  const bool inside = status().crossings % 2 == 1;
  Verdict verdict = Verdict::Failure(
      Property::kCrash, absl::StrCat("it ", ending.description,
                                     inside ? "" : " after it returned", said));
  verdict.signal = ending.signal == SIGBUS ? SIGSEGV : ending.signal;
  verdict.after_return = !inside;
  verdict.killed_from_outside = from_outside;
  return verdict;
}

// A device's kernel may tell of the machine's fault there, so we must read it
// too.
bool Worker::RelaysStderr() const {
  return options_.shows_stderr && options_.shared_device != nullptr;
}

void Worker::RelayStderr() {
  if (!RelaysStderr()) return;
  std::array<char, 4096> text;
  for (ssize_t count = 0; (count = pread(stderr_.descriptor(), text.data(),
                                         text.size(), relayed_)) > 0;
       relayed_ += count)
    std::cerr.write(text.data(), count);
}

}  // namespace tc
