#include "props/sharpness.h"

#include <absl/strings/str_cat.h>
#include <cmath>

#include "props/checker.h"
#include "props/targets.h"
#include "tensor/elements.h"

namespace tc {

void Sharpness::ExpectOutputsOf(const Sharpness& other) {
  for (const auto& [name, record] : other.records_)
    records_.try_emplace(name,
                         OutputRecord{.least = {}, .target = record.target});
}

void Sharpness::Add(const Case& c, const std::vector<Tensor>& right,
                    const Verdict& verdict) {
  const Op& op = space_.op();
  const auto& found = verdict.least_errors.outputs;
  for (size_t i = 0; i < std::min(right.size(), found.size()); ++i) {
    if (std::isinf(found[i].either_way())) continue;
    OutputRecord& record = records_[op.schema.output(i, c.inputs.size()).name];
    record.least.Add(found[i]);
    const std::optional<double> target = TargetOf(op, DTypeOfTarget(right, i));
    if (!target) continue;
    record.target = std::max(record.target, target);
    if (!record.caught_too_large && found[i].too_large <= *target)
      record.caught_too_large = Catches(c, right, i, *target);
    if (!record.caught_too_small && found[i].too_small <= *target)
      record.caught_too_small = Catches(c, right, i, -*target);
  }
}

// The exact result is scaled, and only then rounded, as a kernel's would be.
bool Sharpness::Catches(const Case& c, std::vector<Tensor> outputs,
                        size_t output, double error) const {
  const Tensor exact = QuickResult(ReferencesOf(space_.op(), c)[output], f32);
  Tensor& y = outputs[output];
  const Format& format = *Info(y.dtype()).format;
  for (int64_t i = 0; i < y.size(); ++i) {
    // An overflow would be caught under any bound.
    const double scaled = format.Round(exact[i] * (1 + error));
    if (std::isfinite(scaled) && std::isfinite(y[i])) WritePart(y, i, scaled);
  }
  return JudgeOutputs(space_, c, outputs, Certainty::kFastTier).failed();
}

std::optional<double> Sharpness::least_error() const {
  std::optional<double> most;
  for (const auto& [name, record] : records_) {
    if (std::isfinite(record.least.either_way()))
      most = std::max<double>(most.value_or(0), record.least.either_way());
  }
  return most;
}

std::optional<double> Sharpness::target() const {
  std::optional<double> most;
  for (const auto& [name, record] : records_)
    most = std::max(most, record.target);
  return most;
}

std::vector<std::string> Sharpness::Misses() const {
  std::vector<std::string> misses;
  for (const auto& [name, record] : records_) {
    if (!record.target || (record.caught_too_large && record.caught_too_small))
      continue;
    misses.push_back(absl::StrCat(name, " that is ", *record.target, " too ",
                                  record.caught_too_large ? "small" : "large"));
  }
  return misses;
}

}  // namespace tc
