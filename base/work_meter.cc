#include "base/work_meter.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>

#include <cstdlib>
#include <utility>

#include "base/errors.h"

namespace tc {
namespace {

// Room for a bound on each element of the largest tensor, in the fast tier.
constexpr double kMostBytes = 1.7e9;
constexpr const char* kScaleVariable = "TENSORCHECK_LIMIT_SCALE";
constexpr double kStepsBetweenReports = 1e7;

thread_local WorkMeter* active = nullptr;
thread_local std::function<void(double, double)> report;

Cost Limit(double most_steps) {
  const char* text = std::getenv(kScaleVariable);
  double scale = 1;
  if (text != nullptr && *text != '\0' &&
      !(absl::SimpleAtod(text, &scale) && scale > 0)) {
    Fail(kScaleVariable, " must be a number above 0, but is '", text, "'");
  }
  return {most_steps * scale, kMostBytes * scale};
}

std::string StepsText(double steps) {
  return absl::StrFormat("%.*f billion steps", steps < 1e8 ? 4 : 1,
                         steps / 1e9);
}

std::string BytesText(double bytes) {
  return absl::StrFormat("%.*f GB of memory", bytes < 1e8 ? 4 : 1, bytes / 1e9);
}

}  // namespace

WorkMeter::WorkMeter(std::string task, double most_steps)
    : task_(std::move(task)),
      limit_(Limit(most_steps)),
      outer_(std::exchange(active, this)) {}

WorkMeter::~WorkMeter() { active = outer_; }

WorkMeter* WorkMeter::Active() { return active; }

void WorkMeter::Spend(double steps) {
  spent_ += steps;
  if (spent_ > limit_.steps) Refuse("more work", StepsText(limit_.steps));
  ThrowIfRefused();
  if (!report || spent_ < next_report_) return;
  next_report_ = spent_ + kStepsBetweenReports;
  report(spent_, expected_);
}

void WorkMeter::Spend(const Cost& cost) {
  held_bytes_ += cost.bytes;
  CheckBytes(held_bytes_);
  Spend(cost.steps);
}

void WorkMeter::Expect(const Cost& cost) {
  expected_ = spent_ + cost.steps;
  if (expected_ > limit_.steps)
    Refuse("about " + StepsText(expected_), StepsText(limit_.steps));
  CheckBytes(held_bytes_ + cost.bytes);
  ThrowIfRefused();
}

void WorkMeter::ThrowIfRefused() const {
  if (refusal_) throw TooLarge(*refusal_);
}

void WorkMeter::CheckBytes(double bytes) {
  if (bytes > limit_.bytes)
    Refuse("about " + BytesText(bytes), BytesText(limit_.bytes));
}

void WorkMeter::Refuse(const std::string& need, const std::string& limit) {
  if (refusal_) return;
  refusal_ = absl::StrCat(
      task_, " takes ", need, ", past the limit of ", limit,
      "; make the case smaller, or multiply the limit with ", kScaleVariable);
}

Temporaries::Temporaries()
    : held_before_(meter_ != nullptr ? meter_->held_bytes_ : 0) {}

Temporaries::~Temporaries() {
  if (meter_ != nullptr) meter_->held_bytes_ = held_before_;
}

void Spend(double steps) {
  if (active != nullptr) active->Spend(steps);
}

void Spend(const Cost& cost) {
  if (active != nullptr) active->Spend(cost);
}

void Expect(const Cost& cost) {
  if (active != nullptr) active->Expect(cost);
}

void Metered(const std::string& task, const std::function<void()>& body,
             double most_steps) {
  const WorkMeter meter(task, most_steps);
  try {
    body();
  } catch (const Error&) {
    meter.ThrowIfRefused();
    throw;
  }
  meter.ThrowIfRefused();
}

void WatchWork(std::function<void(double, double)> watcher) {
  report = std::move(watcher);
}

}  // namespace tc
