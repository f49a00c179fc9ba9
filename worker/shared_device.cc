#include "worker/shared_device.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <new>

#include "worker/worker.h"

namespace tc {

struct SharedDevice::Trouble {
  std::atomic<bool> is_claimed = false;
  std::atomic<bool> is_written = false;
  std::array<char, 4096> message = {};
};

SharedDevice::SharedDevice(const Kernel& kernel, const CaseSpace& space,
                           const DeviceOptions& options)
    : shared_(sizeof(Trouble)) {
  new (shared_.data()) Trouble;
  Worker first(kernel, space, {.device = options});
  facts_ = first.OpenDevice();
  try {
    Worker(kernel, space, {.device = options}).OpenDevice();
  } catch (const Error&) {
    return;  // It admits one process, as a GPU in exclusive mode does.
  }
  // A context, the libraries of a framework, and ordinary cases. As much again
  // is left for large cases.
  constexpr double kBytesOfWorker = 1e9;
  constexpr double kMostJobs = 1 << 20;
  places_ = static_cast<int>(
      std::clamp(facts_.free_bytes / (2 * kBytesOfWorker), 1.0, kMostJobs));
}

SharedDevice::Trouble& SharedDevice::shared() const {
  return *static_cast<Trouble*>(shared_.data());
}

void SharedDevice::Admit(Worker& worker) {
  if (holder_ != nullptr && !allows_spares_) holder_->Retire();
  holder_ = &worker;
}

void SharedDevice::Forget(const Worker& worker) {
  if (holder_ == &worker) holder_ = nullptr;
}

std::optional<std::string> SharedDevice::trouble() const {
  if (!shared().is_written) return std::nullopt;
  return shared().message.data();
}

void SharedDevice::RaiseTrouble(const std::string& message) {
  Trouble& trouble = shared();
  if (!trouble.is_claimed.exchange(true)) {
    message.copy(trouble.message.data(), trouble.message.size() - 1);
    trouble.is_written = true;
  }
  throw DeviceTrouble(message);
}

}  // namespace tc
