// What a kernel is allowed beyond the roundings of the reference's own steps.
#ifndef ORACLE_BOUNDS_ALLOWANCES_H_
#define ORACLE_BOUNDS_ALLOWANCES_H_

#include <string>
#include <vector>

#include "oracle/bounds/model.h"
#include "tensor/elements.h"

namespace tc {

// Kernels move counts and other factors across the sums of a gradient or a
// fused op, so their steps can be larger or smaller than ours by about this:
// 2^16 in f32.
double RangeMargin(const Format& accumulate);

// One that multiplies x and its mean apart, as PyTorch's layer norm does, holds
// up to 1 / epsilon times what their difference can be: 2^23 in f32. A narrow
// format has no range to spare for all of that.
double OverflowMargin(const Format& accumulate);

// Of a convolution that goes through a transform. Along one axis, the absolute
// values of Winograd's three matrices magnify by at most 4 for F(2, 3), 30 for
// F(4, 3) and 40 for F(6, 3). An FFT's error is about 16 log2(n) epsilon
// instead (Percival, Rapid multiplication modulo the sum and difference of
// highly composite numbers).
struct TransformGrowth {
  double magnified = 1;
  double roundings = 8;
};
TransformGrowth GrowthOf(const std::string& algorithm, const Ints& extents);

// What rounding can do to the sum of the gradients of inputs that tie.
class TiedSumAllowance {
 public:
  TiedSumAllowance(const Model& model, const std::vector<Tensor>& gradients);

  // That many inputs share that many cotangents, whose sizes add up to
  // magnitude.
  Scalar Of(Scalar magnitude, int64_t cotangents, int64_t inputs) const;

 private:
  const Model& model_;
  double epsilon_ = 0;
  double lost_ = 0;
  double max_ = model_.accumulate.max;
};

}  // namespace tc

#endif  // ORACLE_BOUNDS_ALLOWANCES_H_
