// The devices that a run's kernels need.
#ifndef RUN_DEVICES_H_
#define RUN_DEVICES_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "worker/shared_device.h"

namespace tc {

class Devices {
 public:
  explicit Devices(const DeviceOptions& options)
      : options_(WithVariables(options)) {}

  const DeviceOptions& options() const { return options_; }

  struct Entry {
    std::optional<SharedDevice> device;
    std::string absence;  // Why there is none.
  };
  // The first kernel to need a device has it tried.
  Entry& Of(const Kernel& kernel, const CaseSpace& space);

  // Throws if one does not work, or is missing and was named. It throws
  // NoDevice if that leaves nothing to check.
  void Require(bool uses_cpu) const;

  // Returns how many of those jobs they have room for.
  int Share(int jobs, int most_workers);

  // One for each device that has failed since.
  std::vector<std::string> Errors() const;

 private:
  DeviceOptions options_;
  std::map<std::string, Entry> entries_;
  std::optional<std::string> error_;
};

}  // namespace tc

#endif  // RUN_DEVICES_H_
