// The top tier.
#define TC_INLINE

#include <unordered_set>

#include "oracle/estimate.h"
#include "oracle/eval/complex.h"
#include "oracle/eval/real.h"
#include "oracle/eval/tier.h"
#include "oracle/numbers/precise.h"

namespace tc {
namespace {

// A bound is at least 2^-53 of the terms that it comes from, so this many bits
// leave no doubt about a verdict.
constexpr int kVerdictBits = 256;

struct ExponentRange {
  int least = 0;
  int most = 0;
};

void WidenToExponents(const Node& node, std::unordered_set<const Node*>& seen,
                      ExponentRange& range) {
  if (!seen.insert(&node).second) return;
  for (const auto& arg : node.args) WidenToExponents(*arg, seen, range);
  if (!node.is<TensorNode>()) return;
  const Tensor& tensor = *node.as<TensorNode>().tensor;
  for (int64_t i = 0; i < PartCount(tensor); ++i) {
    const double part = ReadPart(tensor, i);
    if (part == 0 || !std::isfinite(part)) continue;
    range.least = std::min(range.least, std::ilogb(part));
    range.most = std::max(range.most, std::ilogb(part));
  }
}

// Enough that sums of the inputs' products are exact, and that a term such as
// x^2 beside 1 still breaks a tie.
int BitsToRoundOnce(const Node& root) {
  std::unordered_set<const Node*> seen;
  ExponentRange range;
  WidenToExponents(root, seen, range);
  return kVerdictBits + 64 + 2 * (range.most - range.least);
}

// Drops the last bits, which hold only this tier's own rounding, so that a
// result that is exactly a tie is rounded as one.
void DropNoise(Precise& x) {
  mpfr_ptr number = x.backend().data();
  mpfr_prec_round(number, mpfr_get_prec(number) - 32, MPFR_RNDN);
}
void DropNoise(Interval<Precise>& x) { DropNoise(x.value); }
void DropNoise(Disc<Precise>& x) {
  DropNoise(x.value.re);
  DropNoise(x.value.im);
}

// As in log(1 + exp(-700)), where the bound shows how large the terms were.
bool Cancels(const Interval<Precise>& x) {
  return !x.unjudged() && abs(x.value) < 0x1p-100 * (x.high - x.low);
}
bool Cancels(const Disc<Precise>& x) {
  const auto is_noise = [&](const Precise& part) {
    return part != 0 && abs(part) < 0x1p-100 * x.radius;
  };
  return !x.unjudged() && (is_noise(x.value.re) || is_noise(x.value.im));
}

template <typename Arithmetic>
void EvaluateInto(const Model& model, Tensor& result) {
  // Past these, whatever cancelled is below the least f64.
  constexpr int kCancellingBits = 1200;
  const int bits = BitsToRoundOnce(*model.root);
  bool cancels = false;
  for (int extra : {0, kCancellingBits}) {
    UseBits(bits + extra);
    const Precision precision = PrecisionOf(typename Arithmetic::Value());
    ExpectEveryElement(*model.root, precision);
    const double storing = OutputSteps(precision);
    Evaluator evaluator(Arithmetic(model, {}), *model.root,
                        Demand::kEveryElement);
    ForEachValue(evaluator, result.size(), [&](int64_t i, auto value) {
      Spend(storing);
      cancels |= !model.one_step && Cancels(value);
      DropNoise(value);
      evaluator.arithmetic().Store(value, result, i);
    });
    if (!cancels) return;
  }
}

}  // namespace

std::optional<Mismatch> ExaminePrecisely(const Model& model,
                                         const Tensor& output,
                                         const Ints& suspects) {
  UseBits(kVerdictBits);
  const bool complex = model.numbers == kComplex;
  ExpectOneElement(*model.root, complex ? PrecisionOf(Disc<Precise>())
                                        : PrecisionOf(Interval<Precise>()));
  return complex ? Examine<ComplexArithmetic<Precise>>(model, output, suspects)
                 : Examine<RealArithmetic<Precise>>(model, output, suspects);
}

Tensor EvaluatePrecisely(const Model& model, const Shape& shape) {
  Tensor result(model.output, shape);
  if (model.numbers == kComplex) {
    EvaluateInto<ComplexArithmetic<Precise>>(model, result);
  } else {
    EvaluateInto<RealArithmetic<Precise>>(model, result);
  }
  return result;
}

}  // namespace tc
