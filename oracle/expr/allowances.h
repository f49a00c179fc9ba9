// All that a kernel is allowed beyond the roundings of the reference's own
// steps. Each allowance has its derivation here, and a right kernel in the zoo
// that fails without it. An ulp is one of `accumulate`, and a cut is a rounding
// or a truncation to `multiply`.
#ifndef ORACLE_EXPR_ALLOWANCES_H_
#define ORACLE_EXPR_ALLOWANCES_H_

#include <cstdint>
#include <string>

#include "oracle/expr/expr.h"
#include "tensor/format.h"

namespace tc {

enum class Allowance : uint8_t {
  kOnlineRescaling,
  kCutTerms,
  kCutWeights,
  kRegroupedFactors,
  kScaledTerms,
  kFoldedScale,
  kSubnormalFactors,
  kFp8Sums,
  kSumFromBias,
  kSavedLogSum,
  kSplitKeys,
  kNormalisedBlocks,
  kRunningLogSum,
  kScannedLogarithms,
  kDividedProduct,
  kSlopeFromCosh,
  kSlopeFromErfcx,
  kGateFromTheOther,
  kFoldedMean,
  kCutBeforeBias,
  kCoordinates,
  kMovedFactors,
  kLateFactors,
  kMeanApart,
  kTransforms,
  kMixedRows,
  kTiedShares,
  kInt8Blocks,
};

bool Grants(Allowance allowance);

// While one lives, that allowance is not granted, so that a test can show which
// kernel needs it.
class Withholding {
 public:
  explicit Withholding(Allowance allowance);
  Withholding(const Withholding&) = delete;
  Withholding& operator=(const Withholding&) = delete;
  ~Withholding();
};

// Softmax and attention.

// kOnlineRescaling. A kernel that keeps a running maximum multiplies what it
// has by exp(old - new) whenever it meets a greater term: an exponential and a
// product. The 2|t| ulps of those exponentials add up to the 2|t| that the term
// has already.
double UlpsOfRescaling(double ulps_of_exp);

// kCutTerms. A kernel may add up the exponentials as it has stored them for the
// next product. Against a running maximum they are cut at another scale than
// ours, which a logarithm of their total must admit in full. A softmax admits
// one such cut in place of its own.
Expr OrWithTermsCut(const Expr& terms, bool under_logarithm);
Expr OrCutAtAnotherScale(const Expr& softmax);

// kCutWeights. A flash kernel cuts each weight before it is normalised, which
// costs epsilon. If it adds up the cut weights too, its total is off by as
// much, but for the weight's own share p of that, which cancels: epsilon (1 -
// p). A backward pass has the total already, so a weight in one of its sums
// costs only epsilon.
Expr OrWithWeightsCut(const Expr& weights, int64_t count);
Expr OrWithWeightsCutOnce(const Expr& weights);

// kSumFromBias. A kernel may start a sum of `count` products from the bias, so
// that each addition rounds at the bias's size. Dividing the bias by the scale
// first, and multiplying it again, takes 4 ulps more.
Expr OrSummedFromBias(const Expr& bias, int64_t count);

// kSavedLogSum. A backward pass may work out the scores again, and take each
// weight as exp(score - log_sum) from the forward pass's log_sum. That was
// rounded at the size of the scores, and through exp2 it is scaled there and
// back: two constants and two products.
Expr OrFromSavedLogSum(const Expr& weights, const Expr& scores,
                       const Expr& log_sum);

// kSplitKeys. A kernel may attend to parts of the keys apart, and weigh each
// part's result by exp(its log_sum - log_sum). Those two are rounded at their
// size, and so is the maximum in them. Two logarithms and an exponential take 9
// ulps more.
Expr OrInParts(const Expr& weights, const Expr& log_sum);

// kNormalisedBlocks. A kernel may keep its result normalised, and so multiply
// it by the total and by 1 over that for each block of keys, masked or not. To
// nearest that costs an ulp, and a block has 32 keys at least.
Expr OrNormalisedInBlocks(const Expr& weights, int64_t count);

// kRunningLogSum. A kernel may take in one term at a time with logaddexp, and
// so round count - 1 times at the size of the result.
Expr OrOneTermAtATime(const Expr& log_sum, int64_t count);

// Products.

// kRegroupedFactors. A cut costs nothing where a value happens to fit the
// format, but a kernel with another formula cuts other values. So a result with
// computed factors may be off by this many epsilons of `multiply`, if its own
// cuts come to less: one for an activation or a fused op, and two for a
// gradient.
double CutsOfRegrouping(bool is_gradient);
// A kernel may also take a common factor out of a gradient's terms, and cut
// what is left, beside the cuts inside it.
Expr OrWithCommonFactor(const Expr& gradient);
// Where a reference takes a step in 16 bits, a framework takes
// that step's gradient so too, by a formula of a few steps, and then adds up
// the parts of a gradient one at a time. Two more roundings to nearest cost as
// much as one cut at any scale.
Expr OrFromNarrowSteps(const Expr& gradient);

// kScaledTerms. A kernel may move a factor of a long sum into its terms, as
// BLAS does its alpha. Each is then rounded and cut, at a scale of its own.

// kFoldedScale. A constant factor of a dot product's operand may be joined with
// others, such as log2(e), which takes 2 ulps, or be moved to the other
// operand. So its cut is at an unknown scale.
Expr OrWithScaleFolded(const Expr& operand);

// kSubnormalFactors. A tensor core aligns products by the sums of their
// factors' exponents, and a subnormal factor has the exponent of the least
// normal number. Each term is then truncated as if that factor were so large.
// This is that number, or 0 for a format that no tensor core takes.
double AlignedBelow(const Format& factor);

// kFp8Sums. The tensor cores of Hopper and Ada keep 13 fraction bits as they
// add up products of fp8.
const Format* FormatOfFp8Sums(const std::string& device);

// Gradients.

// kScannedLogarithms. For the gradient of y = logcumsumexp(x), a kernel may
// scan log|g| - y. Each of n steps, and two more, then rounds at that size,
// beside the 8 ulps of its exponential and its logarithm.
Expr OrScannedAsLogarithms(const Expr& g, const Expr& y, int64_t n);

// kDividedProduct. A kernel may divide a whole product by one factor: that
// factor's multiplication, a reciprocal of 2.5 ulps and a product, of which two
// are cut. It may then add up that many terms one by one, and not in a tree.
Expr OrDividedOut(const Expr& x, double terms);

// kSlopeFromCosh. Near 0, 1 - tanh(x)^2 is all but exact. 1 / cosh(x)^2 has
// twice cosh's 4 ulps, a square and a division.
Expr OrSlopeFromCosh(const Expr& slope);

// kSlopeFromErfcx. log_ndtr's slope may be a constant over erfcx, which has 16
// ulps, beside the constant, a reciprocal and a product.
Expr OrSlopeFromErfcx(const Expr& slope);

// kTiedShares. Inputs that tie share a cotangent by a weight, which is the
// reciprocal of a count. The count and the weight may both be cut.
double CutsOfTiedShare();

// Layers.

// kGateFromTheOther. sigmoid(x) may be (tanh(x / 2) + 1) / 2, which has half of
// tanh's 5 ulps of 1 and a rounding, however small it is: 4 in all. And tanh(x)
// may be 2 sigmoid(2x) - 1, which has twice that.
Expr OrFromTheOtherGate(const Expr& gate, bool is_tanh);

// kFoldedMean. Most kernels normalise as x * a + (bias - mean * a), whose four
// steps round at the size of mean * a, and one of them at that of the bias.
Expr OrWithMeanFolded(const Expr& y, const Expr& mean_times_a,
                      const Expr& bias);

// kCutBeforeBias. A norm may scale its result in `multiply`, as Apex's does,
// and only then add the bias.
Expr OrCutBeforeBias(const Expr& scaled);

// kCoordinates. A place in an image of that size comes from a scale or its
// reciprocal, a product and two shifts, each of which rounds at that size.
Expr OrByAnotherMapping(const Expr& place, const Expr& size);

// Ranges.

// kMovedFactors. Kernels move counts and other factors across the sums of a
// gradient or a fused op, so their steps can be larger or smaller than ours by
// an eighth of the exponents: 2^16 in f32.
double RangeMargin(const Format& accumulate);

// kLateFactors. A backward pass may multiply by its cotangents, and by inputs
// that only scale it, at any point. Taken last, they magnify what its other
// steps have lost to underflow. Taken first, they may overflow together before
// they meet a 0. So the product of their greatest magnitudes multiplies that
// loss, and counts as a step.

// kMeanApart. One that multiplies x and its mean apart, as PyTorch's layer norm
// does, holds up to 1 / epsilon times what their difference can be: 2^23 in
// f32. A narrow format has no range to spare for all of that.
double OverflowMargin(const Format& accumulate, bool takes_a_mean);

// Methods that a contract must name.

// kInt8Blocks. A kernel may first round x to 8 bits, in blocks along its last
// axis, with a step of a block's greatest magnitude over 127. A value moves by
// half a step at most, and no further than to 0. The step may then be rounded
// to f16, as ggml's is, which costs its epsilon, or 127 of its half ulps if it
// is subnormal.
Expr OrAsInt8Blocks(const Expr& x, int64_t block);

// kTransforms. Of a convolution. Along one axis, the absolute values of
// Winograd's three matrices magnify by at most 4 for F(2, 3), 30 for F(4, 3)
// and 40 for F(6, 3). An FFT's error is about 16 log2(n) epsilon instead
// (Percival, Rapid multiplication modulo the sum and difference of highly
// composite numbers).
struct TransformGrowth {
  double magnified = 1;
  double roundings = 8;
};
TransformGrowth GrowthOf(const std::string& algorithm, const Ints& extents);

// kMixedRows. An FFT that packs rows together is at worst one transform of all
// `count` points, with 9 ulps of the 2-norm for each pass. The result of a real
// transform leaves out up to half of the squares.
double UlpsOfMixedRows(int64_t count);

}  // namespace tc

#endif  // ORACLE_EXPR_ALLOWANCES_H_
