#include "run/devices.h"

#include <absl/strings/str_replace.h>

#include <algorithm>

#include "base/interrupt.h"
#include "ops/space/space.h"

namespace tc {

Devices::Entry& Devices::Of(const Kernel& kernel, const CaseSpace& space) {
  const auto [place, is_new] = entries_.try_emplace(space.contract().device);
  Entry& entry = place->second;
  try {
    if (is_new) entry.device.emplace(kernel, space, options_);
  } catch (const NoDevice& reason) {
    entry.absence = reason.what();
    if (options_.number && !error_) error_ = entry.absence;
  } catch (const Error& error) {
    if (!error_) error_ = error.what();
  } catch (const Interrupted&) {
    return entry;  // Its tasks will say so.
  }
  return entry;
}

void Devices::Require(bool uses_cpu) const {
  if (error_) Fail(*error_);
  const auto is_absent = [](const auto& one) {
    return !one.second.absence.empty();
  };
  if (!uses_cpu && !entries_.empty() &&
      std::ranges::all_of(entries_, is_absent))
    throw NoDevice(entries_.begin()->second.absence);
}

int Devices::Share(int jobs, int most_workers) {
  for (auto& [name, entry] : entries_) {
    if (!entry.device) continue;
    const int places = std::min(entry.device->places(), most_workers);
    jobs = std::min(jobs, places);
    // As it looks into a finding, a job keeps up to that many.
    constexpr int kWorkersOfJob = 3;
    if (kWorkersOfJob * jobs > places) entry.device->AllowNoSpareWorkers();
  }
  return jobs;
}

std::vector<std::string> Devices::Errors() const {
  std::vector<std::string> errors;
  for (const auto& [name, entry] : entries_) {
    if (const auto trouble =
            entry.device ? entry.device->trouble() : std::nullopt)
      errors.push_back(absl::StrCat(
          "the device '", name, "' cannot be used: ",
          absl::StrReplaceAll(*trouble, {{":\n", ": "}, {"\n", "; "}})));
  }
  return errors;
}

}  // namespace tc
