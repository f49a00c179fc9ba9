#include "props/counts.h"

#include "ops/core/case_size.h"
#include "tensor/elements.h"

namespace tc {

void Largest::Note(const Op& op, const Case& c, const Verdict& verdict) {
  using enum Sensitivity::Seen;
  const auto [zeros, doubled] = verdict.sensitivity;
  if (!verdict.passed() || 2 * verdict.unjudged >= verdict.elements ||
      std::max(zeros, doubled) == kPassed)
    return;
  // Most cases are too small to be worth measuring.
  constexpr int64_t kFew = 1 << 12;
  if (c.InputElements() + verdict.elements < std::min(elements, kFew) &&
      span > 0 && c.inputs[0].layout().strides.empty()) {
    return;
  }
  const CaseSize size = SizeOf(op, c);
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
  counts.exhaustive = {verdict.elements, 0, right.most_ulps,
                       x[right.index_of_most]};
  if (verdict.wrong > 0 && verdict.property == Property::kAccuracy) {
    counts.exhaustive.Add({0, std::min(verdict.wrong, values), verdict.ulps,
                           x[verdict.index_of_worst]});
  }
  return counts;
}

}  // namespace tc
