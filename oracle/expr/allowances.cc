#include "oracle/expr/allowances.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace tc {

namespace {

using enum Allowance;

std::optional<Allowance> withheld;

double IfGranted(Allowance allowance, double amount) {
  return Grants(allowance) ? amount : 0;
}

Expr Annotated(Allowance allowance, Fn fn, const std::vector<Expr>& args) {
  return Grants(allowance) ? Map(fn, args) : args[0];
}

Expr WithUlps(Allowance allowance, const Expr& x, double ulps) {
  return Annotated(allowance, Fn::kMoreUlps, {x, Count(ulps)});
}

// y, off by ulps of `size` more. No gradient reaches an annotation's size.
Expr WithUlpsOf(Allowance allowance, const Expr& y, const Expr& size) {
  return Grants(allowance) ? y + Bounded(Count(0), size) : y;
}

Expr SizeOf(const Expr& x) { return Map(Fn::kAbs, {x}); }

}  // namespace

bool Grants(Allowance allowance) { return withheld != allowance; }

Withholding::Withholding(Allowance allowance) { withheld = allowance; }
Withholding::~Withholding() { withheld.reset(); }

double UlpsOfRescaling(double ulps_of_exp) {
  return IfGranted(kOnlineRescaling, ulps_of_exp + 1);
}

Expr OrWithTermsCut(const Expr& terms, bool under_logarithm) {
  return Annotated(kCutTerms, under_logarithm ? Fn::kScaledFactor : Fn::kFactor,
                   {terms});
}

Expr OrCutAtAnotherScale(const Expr& softmax) {
  return Annotated(kCutTerms, Fn::kCutInstead, {softmax});
}

Expr OrWithWeightsCut(const Expr& weights, int64_t count) {
  return Annotated(kCutWeights, Fn::kCutWeight,
                   {weights, Count(static_cast<double>(count))});
}

Expr OrWithWeightsCutOnce(const Expr& weights) {
  return Annotated(kCutWeights, Fn::kScaledFactor, {weights});
}

Expr OrSummedFromBias(const Expr& bias, int64_t count) {
  return WithUlps(kSumFromBias, bias, static_cast<double>(count) + 4);
}

Expr OrFromSavedLogSum(const Expr& weights, const Expr& scores,
                       const Expr& log_sum) {
  const Expr saved = WithUlps(kSavedLogSum, log_sum, 4);
  return Annotated(kSavedLogSum, Fn::kEither,
                   {weights, Map(Fn::kExp, {Sealed(scores) - saved})});
}

Expr OrInParts(const Expr& weights, const Expr& log_sum) {
  return Annotated(kSplitKeys, Fn::kMoreUlps,
                   {weights, Kept(SizeOf(log_sum) * Count(3) + Count(9))});
}

Expr OrNormalisedInBlocks(const Expr& weights, int64_t count) {
  return WithUlps(kNormalisedBlocks, weights, static_cast<double>(count) / 32);
}

Expr OrOneTermAtATime(const Expr& log_sum, int64_t count) {
  return WithUlps(kRunningLogSum, log_sum, static_cast<double>(count) - 1);
}

double CutsOfRegrouping(bool is_gradient) {
  return IfGranted(kRegroupedFactors, is_gradient ? 2 : 1);
}

Expr OrWithCommonFactor(const Expr& gradient) {
  return Annotated(kRegroupedFactors, Fn::kScaledFactor, {gradient});
}

Expr OrWithScaleFolded(const Expr& operand) {
  return Annotated(kFoldedScale, Fn::kScaledFactor,
                   {WithUlps(kFoldedScale, operand, 2)});
}

double AlignedBelow(const Format& factor) {
  return factor.precision < kF32.precision
             ? IfGranted(kSubnormalFactors, factor.min_normal())
             : 0;
}

const Format* FormatOfFp8Sums(const std::string& device) {
  return device == "cuda" && Grants(kFp8Sums) ? &ParseFormat("e8m13") : nullptr;
}

Expr OrScannedAsLogarithms(const Expr& g, const Expr& y, int64_t n) {
  const Expr size = Map(Fn::kMaximum, {SizeOf(g), Count(0x1p-100)});
  const Expr each = SizeOf(y) + SizeOf(Map(Fn::kLog, {size})) + 8;
  return Annotated(kScannedLogarithms, Fn::kMoreUlps,
                   {g, each * Count(static_cast<double>(n + 2))});
}

Expr OrDividedOut(const Expr& x, double terms) {
  const Expr once = Annotated(kDividedProduct, Fn::kScaledFactor, {x});
  return WithUlps(kDividedProduct,
                  Annotated(kDividedProduct, Fn::kScaledFactor, {once}),
                  4.5 + terms);
}

Expr OrSlopeFromCosh(const Expr& slope) {
  return WithUlps(kSlopeFromCosh, slope, 2 * 4 + 1 + 3.5);
}

Expr OrSlopeFromErfcx(const Expr& slope) {
  return WithUlps(kSlopeFromErfcx, slope, 16 + 1 + 3.5);
}

Expr OrFromNarrowSteps(const Expr& gradient) {
  return Annotated(kRegroupedFactors, Fn::kScaledFactor, {gradient});
}

double CutsOfTiedShare() { return IfGranted(kTiedShares, 2); }

Expr OrFromTheOtherGate(const Expr& gate, bool is_tanh) {
  return WithUlpsOf(kGateFromTheOther, gate, Count(is_tanh ? 8 : 4));
}

Expr OrWithMeanFolded(const Expr& y, const Expr& mean_times_a,
                      const Expr& bias) {
  return WithUlpsOf(kFoldedMean, y, SizeOf(mean_times_a) * 4 + SizeOf(bias));
}

Expr OrCutBeforeBias(const Expr& scaled) {
  return Annotated(kCutBeforeBias, Fn::kFactor, {scaled});
}

Expr OrByAnotherMapping(const Expr& place, const Expr& size) {
  return Annotated(kCoordinates, Fn::kBounded, {place, (size + 1) * 4});
}

double RangeMargin(const Format& accumulate) {
  return Grants(kMovedFactors) ? PowerOfTwo((accumulate.max_exponent() + 1) / 8)
                               : 1;
}

double OverflowMargin(const Format& accumulate, bool takes_a_mean) {
  const double margin = RangeMargin(accumulate);
  return takes_a_mean && Grants(kMeanApart)
             ? std::clamp(1 / accumulate.epsilon(), margin, margin * margin)
             : margin;
}

Expr OrAsInt8Blocks(const Expr& x, int64_t block) {
  if (!Grants(kInt8Blocks) || x.rank() == 0 || ElementCount(x.shape()) == 0)
    return x;
  const int last = x.rank() - 1;
  Ints blocks = Iota(x.dim(last));
  for (int64_t& place : blocks) place /= block;
  const Expr size = SizeOf(x);
  const Expr greatest = Kept(
      Take(ReduceInto(Reduction::kMax, size, last, blocks, blocks.back() + 1),
           last, blocks));
  const auto times = [](const Expr& a, double factor) {
    return Bounded(a * Count(factor), Count(0));
  };
  const Expr of_rounding =
      Map(Fn::kMinimum, {size, times(greatest, (1 + kF16.epsilon()) / 254)});
  const Expr of_step =
      Map(Fn::kMaximum,
          {times(size, kF16.epsilon()),
           Map(Fn::kMinimum,
               {times(size, 2), Count(127 * kF16.min_subnormal() / 2)})});
  const Expr error = Sealed(of_rounding + of_step);
  return Map(
      Fn::kUnjudgedWhere,
      {Either(x, Either(Sealed(x - error), Sealed(x + error))),
       Select(Less(greatest, Count(127 * kF16.max)), Count(0), Count(1))});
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

double UlpsOfMixedRows(int64_t count) {
  const double passes = std::log2(2.0 * static_cast<double>(count)) + 1;
  return 9 * passes * std::sqrt(2.0);
}

}  // namespace tc
