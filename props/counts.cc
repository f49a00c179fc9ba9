#include "props/counts.h"

#include "tensor/elements.h"

namespace tc {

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
