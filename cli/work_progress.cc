#include "cli/work_progress.h"

#include <absl/strings/str_format.h>

#include <algorithm>
#include <iostream>
#include <utility>

#include "base/work_meter.h"

namespace tc {
namespace {

constexpr double kQuietSeconds = 2;

}  // namespace

WorkProgress::WorkProgress(std::string command)
    : command_(std::move(command)),
      start_(std::chrono::steady_clock::now()),
      next_shown_(kQuietSeconds) {
  WatchWork([this](double spent, double expected) {
    Show(spent < expected
             ? absl::StrFormat("about %.0f%% done", 100 * spent / expected)
             : "still working");
  });
}

WorkProgress::~WorkProgress() { WatchWork(nullptr); }

void WorkProgress::Show(const std::string& state) {
  const std::chrono::duration<double> elapsed =
      std::chrono::steady_clock::now() - start_;
  const double seconds = elapsed.count();
  if (seconds < next_shown_) return;
  next_shown_ = seconds + std::max(kQuietSeconds, seconds / 8);
  std::cerr << absl::StrFormat("%s: %s after %.0f s\n", command_, state,
                               seconds);
}

}  // namespace tc
