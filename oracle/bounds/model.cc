#include "oracle/bounds/model.h"

#include <algorithm>

#include "oracle/expr/allowances.h"
#include "oracle/expr/node.h"
#include "oracle/numbers/library.h"
#include "tensor/contract.h"

namespace tc {
namespace {

std::vector<Reading> ReadingsOf(const Model& model) {
  std::vector<Reading> readings = {{}};
  if (!model.one_step) return readings;
  if (model.flush) {
    // Each subset of the first few inputs, and all of them.
    const uint32_t inputs = model.root->inputs;
    for (uint32_t subset = 1; subset <= std::min(inputs, 7u); ++subset) {
      const uint32_t flushed = subset == 7 ? inputs : subset;
      readings.push_back({flushed, false});
      readings.push_back({flushed, true});
    }
  }
  if (model.numbers == kFloat && model.root->rounds &&
      (model.root->input_dtypes.kinds() & kIntegers) != 0) {
    for (const Format& format : {model.last_step, model.accumulate}) {
      readings.push_back({.integers_as = format});
    }
  }
  if (model.root->fn() == Fn::kPolygamma || model.root->fn() == Fn::kZeta) {
    for (size_t i = 0, count = readings.size(); i < count; ++i) {
      for (const double result : {kInfinity, -kInfinity, kNan}) {
        readings.emplace_back(Reading(readings[i])).at_pole = result;
      }
    }
  }
  if (model.numbers == kComplex && !model.signed_zeros &&
      !IsExact(model.root->fn())) {
    for (size_t i = 0, count = readings.size(); i < count; ++i) {
      readings.emplace_back(Reading(readings[i])).crosses_branch_cut = true;
    }
  }
  return readings;
}

bool IsOneStep(const Node& root) {
  if (!root.elementwise || root.regime != Regime::kValue ||
      std::ranges::any_of(root.args,
                          [](const auto& arg) { return arg->rounds; })) {
    return false;
  }
  // A kernel rounds a constant that it holds, which is a step of its own.
  return !root.rounds || ((root.args.size() <= 2 || IsSpecial(root.fn())) &&
                          !IsAnnotation(root.fn()) && !root.has_held_constant);
}

// No kernel computes in fp8 unless it says so: it widens to its result's dtype,
// and to 16 bits at least.
Format DefaultMultiply(const Model& model) {
  const Format* narrowest = nullptr;
  model.root->input_dtypes.ForEach([&](DType dtype) {
    const Format* format = Info(dtype).format;
    if (format != nullptr && IsFp8(*format)) {
      format = Info(model.output).format;
      if (format == nullptr || IsFp8(*format)) format = &kBf16;
    }
    if (format && (!narrowest || format->precision < narrowest->precision))
      narrowest = format;
  });
  return narrowest != nullptr ? *narrowest : model.accumulate;
}

void SetRange(const Contract& contract, Model& model) {
  const Node& root = *model.root;
  const Format& accumulate = model.accumulate;
  if (!contract.needless_overflow) {
    model.tiny = 0;
    model.largest_step = model.largest_sum = kInfinity;
    // Scaling the result back may round it to a subnormal number.
    if (root.rounds && !model.one_step)
      model.further_loss = accumulate.min_subnormal();
    return;
  }
  model.tiny = accumulate.min_normal();
  model.largest_sum = accumulate.max;
  if (root.regime == Regime::kRearrangeable || root.regime == Regime::kGradient)
    model.largest_sum /= OverflowMargin(accumulate, root.has_running_mean);
  if (root.regime != Regime::kValue && root.rounds)
    model.further_loss =
        model.tiny * RangeMargin(accumulate) * root.underflow_reach;
  if (root.rounds && root.underflow_reach > model.largest_sum)
    model.further_loss = kInfinity;
  if (root.has_f16_steps) {
    // Its formula is the framework's own, so any step may be the one in f16. A
    // subnormal step is off by 2^-25, and an ordinary factor is below 2^11.
    model.largest_sum =
        std::min(model.largest_sum, kF16.max / RangeMargin(kF16));
    model.further_loss += kF16.min_normal() * root.underflow_reach;
  }
  const bool judged_whole = root.regime == Regime::kSlope ||
                            root.regime == Regime::kWhole ||
                            root.regime == Regime::kActivation;
  model.largest_step =
      judged_whole && !root.has_f16_steps ? kInfinity : model.largest_sum;
}

}  // namespace

Model::Model(const Expr& expr, DType output_dtype, const Contract& contract)
    : root(expr.node().get()),
      output(output_dtype),
      is_gradient(IsGradient(root->regime)),
      leaves_nan_open(is_gradient || contract.values == "ordinary"),
      ulps(contract.ulps),
      max_error(root->rounds && Is(output, kInexact) ? contract.max_error
                                                     : std::nullopt),
      flush(contract.subnormals == "flush"),
      signed_zeros(!is_gradient &&
                   (contract.signed_zeros || root->only_moves)) {
  if (const Format* format = Info(output).format) {
    leaves_nan_open |= !format->has_nan;
    signed_zeros &= format->has_minus_zero;
  }
  const unsigned kinds = Info(output).kind | root->input_dtypes.kinds();
  needs_long_double = Info(PartType(output)).bytes == 8 && Is(output, kInexact);
  const Format* narrowest = nullptr;
  const Format* widest = nullptr;
  std::vector<DType> named;  // Only "dtype" needs them all.
  root->input_dtypes.ForEach([&](DType dtype) {
    if (contract.accumulate == kOwnDType) named.push_back(dtype);
    const DTypeInfo& info = Info(PartType(dtype));
    needs_long_double |= info.bytes == 8;
    const Format* format = info.format;
    if (format == nullptr) return;
    if (!narrowest || format->precision < narrowest->precision) {
      narrowest = format;
    }
    if (!widest || format->precision > widest->precision) widest = format;
  });
  numbers = kinds & kComplex ? kComplex : kinds & kFloat ? kFloat : kSigned;
  if (named.empty()) named.push_back(widest == &kF64 ? f64 : f32);
  accumulate = AccumulateFormat(contract, named);
  needs_long_double |= accumulate.precision > kF32.precision;
  one_step = IsOneStep(*root);
  SetRange(contract, *this);
  if (flush) exp_flush_loss = 1.25 * accumulate.min_normal();
  if (contract.accumulate.empty()) fp8_sums = FormatOfFp8Sums(contract.device);
  narrowest_input = narrowest != nullptr ? *narrowest : accumulate;
  multiply_narrows_inputs = !contract.multiply.empty();
  multiply = multiply_narrows_inputs ? ParseFormat(contract.multiply)
                                     : DefaultMultiply(*this);
  if (root->regime != Regime::kValue && root->has_computed_factors &&
      !multiply.Holds(accumulate))
    least_share = CutsOfRegrouping(is_gradient) * multiply.epsilon();
  // Comparing a 64-bit integer with a bound needs all of its bits.
  needs_long_double |= Is(output, kIntegers) && Info(output).bytes == 8;
  last_step = Is(output, kInexact) ? *Info(output).format : kF64;
  if (root->rounds && last_step.Holds(accumulate) &&
      (widest == nullptr || accumulate.Holds(*widest))) {
    last_step = accumulate;
  }
  is_activation =
      !max_error &&
      (root->regime == Regime::kActivation ||
       (one_step && (IsActivation(root->fn()) || IsSpecial(root->fn()))));
  rounds_ends = !one_step && !max_error && Is(output, kInexact) &&
                !Info(output).format->Holds(accumulate);
  copies_bits = root->only_moves &&
                DTypeSet{output, boolean}.Includes(root->input_dtypes);
  readings = ReadingsOf(*this);
}

Model::ProductUnderflow Model::Underflow() const {
  if (tiny == 0 || multiply.Holds(accumulate)) return {tiny, tiny};
  const double below = std::max(tiny, multiply.min_normal());
  return {below, flush ? below : std::max(tiny, multiply.min_subnormal())};
}

double Model::BlockEpsilon() const {
  return std::max(accumulate.epsilon(),
                  multiply_narrows_inputs ? multiply.epsilon() : 0);
}

double Model::BlockLoss() const {
  return multiply_narrows_inputs ? Underflow().lost : tiny;
}

// To add a term costs at most the term itself, if it has the sign of the total
// or the sum rounds to nearest. A total of exponentials is 1 at least. In other
// sums only what has underflowed is sure to be small.
Vanishing Model::VanishingIn(Reduction sum) const {
  if (sum == Reduction::kRescaledSum)
    return {2 * accumulate.epsilon(), 2 * accumulate.epsilon()};
  return {tiny * accumulate.epsilon(), 1024 * tiny};
}

}  // namespace tc
