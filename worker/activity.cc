#include "worker/activity.h"

#include <absl/strings/str_format.h>

#include <utility>

namespace tc {

std::string Activity::Set(std::string doing) {
  if (doing_.empty()) start_ = last_told_ = Clock::now();
  return std::exchange(doing_, std::move(doing));
}

void Activity::Tick() {
  constexpr std::chrono::seconds kGap(2);
  if (!tell_ || doing_.empty() || Clock::now() < last_told_ + kGap) return;
  last_told_ = Clock::now();
  tell_(absl::StrFormat(
      "%s: %s, %.0f s so far", subject_, doing_,
      std::chrono::duration<double>(last_told_ - start_).count()));
}

}  // namespace tc
