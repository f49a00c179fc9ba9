#include "cli/progress.h"

#include <absl/strings/str_format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <utility>

#include "report/console.h"
#include "tensor/text.h"

namespace tc {
namespace {

bool OnTerminal() {
  return isatty(STDERR_FILENO) != 0 && isatty(STDOUT_FILENO) != 0;
}

}  // namespace

void ProgressLine::Show(const Progress& progress) {
  if (progress.cases_planned == 0) {
    constexpr double kQuietSeconds = 2;
    const std::chrono::duration<double> took =
        std::chrono::steady_clock::now() - start_;
    if (took.count() < kQuietSeconds) return;
    return Tell(absl::StrFormat("%.0f s  working on the saved cases of %s",
                                took.count(), Printable(progress.kernel)),
                took.count());
  }
  if (!OnTerminal()) return;
  constexpr int kWidth = 20;
  const auto percent =
      static_cast<int>(100.0 * progress.cases_done / progress.cases_planned);
  Draw(absl::StrFormat("[%-*s] %3d%%  %d of %d cases  %s", kWidth,
                       std::string(percent * kWidth / 100, '#'), percent,
                       progress.cases_done, progress.cases_planned,
                       Printable(progress.kernel)));
}

void ProgressLine::Show(const CampaignProgress& progress, double seconds) {
  const std::string line = absl::StrFormat(
      "%.0f of %.0f s  cases: %s  features: %s  findings: %d  %s",
      progress.seconds, seconds, WithCommas(progress.cases),
      WithCommas(progress.features), progress.findings,
      Printable(progress.kernel));
  Tell(line, progress.seconds);
}

void ProgressLine::Tell(const std::string& line, double seconds) {
  if (OnTerminal()) return Draw(line);
  if (seconds < next_logged_) return;
  next_logged_ += std::min(next_logged_, 60.0);
  std::cerr << line + "\n";
}

void ProgressLine::Draw(const std::string& line) {
  winsize size = {};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  std::cerr << "\r" << line.substr(0, size.ws_col > 0 ? size.ws_col - 1 : 79)
            << "\x1b[K";
  shown_ = true;
}

void ProgressLine::Clear() {
  if (std::exchange(shown_, false)) std::cerr << "\r\x1b[K";
}

}  // namespace tc
