#include "oracle/bounds/allowances.h"

#include <algorithm>
#include <cmath>

namespace tc {

double RangeMargin(const Format& accumulate) {
  return PowerOfTwo((accumulate.max_exponent() + 1) / 8);
}

double OverflowMargin(const Format& accumulate) {
  const double margin = RangeMargin(accumulate);
  return std::clamp(1 / accumulate.epsilon(), margin, margin * margin);
}

TransformGrowth GrowthOf(const std::string& algorithm, const Ints& extents) {
  TransformGrowth growth;
  for (const int64_t extent : extents) {
    if (algorithm == "fft") {
      growth.roundings += 16 * std::log2(4.0 * static_cast<double>(extent));
    } else {
      growth.magnified *= algorithm == "winograd2" ? 4 : 40;
    }
  }
  return growth;
}

TiedSumAllowance::TiedSumAllowance(const Model& model,
                                   const std::vector<Tensor>& gradients)
    : model_(model) {
  for (const Tensor& gradient : gradients) {
    const Format& format = *Info(gradient.dtype()).format;
    epsilon_ = std::max(epsilon_, format.epsilon());
    lost_ = std::max(
        lost_, model.flush ? format.min_normal() : format.min_subnormal());
    max_ = std::min(max_, format.max);
  }
}

Scalar TiedSumAllowance::Of(Scalar magnitude, int64_t cotangents,
                            int64_t inputs) const {
  // A weight is the reciprocal of a count, and both may be cut to `multiply`.
  const double relative = epsilon_ + 2 * model_.multiply.epsilon() +
                          (model_.Ulps(Fn::kDivide) + 1 + cotangents) *
                              model_.accumulate.epsilon() +
                          inputs * model_.Underflow().lost;
  if (magnitude * (1 + relative) > max_) return kInfinity;
  return relative * magnitude +
         (lost_ + model_.accumulate.min_normal()) * inputs * (cotangents + 1);
}

}  // namespace tc
