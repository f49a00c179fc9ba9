// What the workers of a run know of one device, whichever process starts them.
#ifndef WORKER_SHARED_DEVICE_H_
#define WORKER_SHARED_DEVICE_H_

#include <optional>
#include <string>

#include "base/process.h"
#include "kernel/device.h"

namespace tc {

class CaseSpace;
class Worker;
struct Kernel;

class SharedDevice {
 public:
  // Workers try it, since this process is to fork again. Throws NoDevice if it
  // is not there, and an Error if it does not work.
  SharedDevice(const Kernel& kernel, const CaseSpace& space,
               const DeviceOptions& options);

  const DeviceFacts& facts() const { return facts_; }

  // How many workers it has room for.
  int places() const { return places_; }
  // A job may then have only one worker at a time.
  void AllowNoSpareWorkers() { allows_spares_ = false; }
  // Before a worker's process starts, and as the worker is destroyed.
  void Admit(Worker& worker);
  void Forget(const Worker& worker);

  // The first, in any process. It ends the use of the device.
  std::optional<std::string> trouble() const;
  [[noreturn]] void RaiseTrouble(const std::string& message);

 private:
  struct Trouble;

  Trouble& shared() const;

  MemoryFile shared_;
  DeviceFacts facts_;
  int places_ = 1;
  bool allows_spares_ = true;
  Worker* holder_ = nullptr;  // In this process.
};

// The doubt of each kernel that such trouble has cut short.
inline constexpr char kDeviceFailed[] = "its device could not be used";

}  // namespace tc

#endif  // WORKER_SHARED_DEVICE_H_
