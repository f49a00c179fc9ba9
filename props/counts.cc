#include "props/counts.h"

#include <span>

#include "ops/core/case_size.h"
#include "tensor/elements.h"

namespace tc {

namespace {

size_t ClassOf(double size, size_t classes) {
  return std::clamp<int>(ExponentOf(size) / 2, 0,
                         static_cast<int>(classes) - 1);
}

std::optional<double> OfTopClasses(std::span<const LeastErrors> classes) {
  while (!classes.empty() && !classes.back().overall())
    classes = classes.first(classes.size() - 1);
  LeastErrors top;
  for (const LeastErrors& one :
       classes.last(std::min<size_t>(classes.size(), 2)))
    top.Add(one);
  return top.overall();
}

}  // namespace

void SensitivityBySize::Note(double work, const LeastErrors& errors) {
  by_work_[ClassOf(work, by_work_.size())].Add(errors);
  by_line_[ClassOf(static_cast<double>(errors.longest_line), by_line_.size())]
      .Add(errors);
}

void SensitivityBySize::Add(const SensitivityBySize& other) {
  for (size_t i = 0; i < by_work_.size(); ++i) {
    by_work_[i].Add(other.by_work_[i]);
    by_line_[i].Add(other.by_line_[i]);
  }
}

std::optional<double> SensitivityBySize::overall() const {
  LeastErrors all;
  for (const LeastErrors& one : by_work_) all.Add(one);
  return all.overall();
}

std::optional<double> SensitivityBySize::at_largest() const {
  return std::max(OfTopClasses(by_work_), OfTopClasses(by_line_));
}

void Largest::Note(const Op& op, const Case& c, const Verdict& verdict) {
  using enum Sensitivity::Seen;
  const auto [zeros, doubled] = verdict.sensitivity;
  if (!verdict.passed()) return;
  const bool was_judged = 2 * verdict.unjudged < verdict.elements &&
                          std::max(zeros, doubled) != kPassed;
  // Most cases are too small to be worth measuring.
  constexpr int64_t kFew = 1 << 12;
  const int64_t touched = c.InputElements() + verdict.elements;
  if (touched < std::min(elements, kFew) && span > 0 &&
      c.inputs[0].layout().strides.empty())
    return sensitivity.Note(static_cast<double>(touched), verdict.least_errors);
  const CaseSize size = SizeOf(op, c);
  sensitivity.Note(size.work, verdict.least_errors);
  if (!was_judged) return;
  Largest own = {size.work, {}, size.largest, size.span};
  for (const Tensor& x : c.inputs) {
    if (x.size() > 0 && x.rank() > 0)
      own.extent = std::max(own.extent, std::ranges::max(x.shape()));
  }
  if (size.work > work)
    ExtentsText(op, FormOf(c)).copy(own.extents.data(), own.extents.size() - 1);
  Add(own);
}

Counts CountsOfRange(const Case& c, int64_t values, Verdict verdict) {
  Counts counts;
  // A value that repeats counts no more than all the others together.
  verdict.elements = std::min(verdict.elements, values);
  verdict.unjudged = std::min(verdict.unjudged, values);
  counts.Add(verdict);
  const Tensor& x = c.inputs[0];
  const Closest& right = verdict.closest;
  counts.exhaustive = {verdict.elements, 0, right.worst.ulps,
                       x[right.worst.index]};
  if (verdict.wrong > 0 && verdict.property == Property::kAccuracy) {
    counts.exhaustive.Add({0, std::min(verdict.wrong, values), verdict.ulps,
                           x[verdict.index_of_worst]});
  }
  return counts;
}

}  // namespace tc
