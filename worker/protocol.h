// What a worker and its supervisor tell each other.
#ifndef WORKER_PROTOCOL_H_
#define WORKER_PROTOCOL_H_

#include <array>
#include <atomic>
#include <cstdint>
#include <string>

#include "ops/space/ladder.h"
#include "worker/driver.h"
#include "worker/pace.h"
#include "worker/worker.h"

namespace tc {

// In shared memory, so that it outlives a worker that crashes.
struct WorkerStatus {
  std::atomic<int64_t> case_index = 0;
  // Whether that case has passed, and its invalid case is in hand.
  std::atomic<bool> in_invalid_case = false;
  // Counts entries and exits, so it is odd inside the kernel.
  std::atomic<int64_t> crossings = 0;
  std::atomic<int64_t> device_crossings = 0;  // The same for a device's table.
  // Of calls that returned. A worker's first may include setting up.
  std::atomic<double> slowest_first_call = 0;
  std::atomic<double> slowest_later_call = 0;
  // The kernel closed the channel, so the worker could not go on.
  std::atomic<bool> lost_channel = false;
  Counts counts;
  Pace pace;
  // What the kernel and the oracle took beyond a check's own memory, in a
  // probe.
  std::atomic<double> kernels_bytes = 0;
  alignas(64) std::array<std::byte, kNotesBytes> notes;
};

struct LargeOrder {
  auto fields() { return std::tie(rung, is_probe, kernels_bytes); }

  Rung rung = {};
  bool is_probe = false;  // A larger one may follow, so its memory is measured.
  double kernels_bytes = 0;  // That the kernel is expected to allocate.
};

struct Request {
  enum class Kind : uint8_t {
    kRunDrawnCases,
    kRunLargeCase,
    kRunExhaustively,
    kTry,
    kGradeElements,
    kJudgeOnly,
    kOpenDevice,
    kDrive
  };

  auto fields() {
    return std::tie(kind, stream, first, end, first_stop, before, subject,
                    instead, certainty, device, timeout_seconds,
                    seconds_per_case, large);
  }

  Kind kind = Kind::kRunDrawnCases;
  CaseStream stream = {};
  int64_t first = 0;
  int64_t end = 0;
  int64_t first_stop = 0;
  EarlierCases before = {};
  Case subject = {};
  std::optional<Contract> instead = {};  // To judge by.
  Certainty certainty = Certainty::kFastTier;
  DeviceOptions device = {};
  double timeout_seconds = 0;
  double seconds_per_case = 0;  // For Pace.
  LargeOrder large = {};
};

struct Reply {
  enum class Cause : uint8_t { kOwn, kNoDevice, kDeviceTrouble };

  auto fields() {
    return std::tie(verdict, error, cause, grades, device, should_retire);
  }

  Verdict verdict = {};
  std::string error = {};  // Not the kernel's fault.
  Cause cause = Cause::kOwn;
  std::vector<std::vector<ElementGrade>> grades = {};
  DeviceFacts device = {};
  // The worker holds memory that only its end gives back.
  bool should_retire = false;
};

// Holds the descriptors of the channel, the WorkerStatus and the real stdout.
// The first message on that channel is the contract to draw by.
inline constexpr char kWorkerVariable[] = "TENSORCHECK_WORKER";

// Has malloc keep large blocks for the next case, instead of faulting new pages
// in.
void KeepFreedMemory();

// Answers requests until the channel closes.
void Serve(const Kernel& kernel, const CaseSpace& space, const Channel& channel,
           WorkerStatus& status, const Driver* driver);

}  // namespace tc

#endif  // WORKER_PROTOCOL_H_
