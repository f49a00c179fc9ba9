#include "oracle/bounds/model.h"

#include <algorithm>

#include "oracle/bounds/allowances.h"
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

// A kernel rounds such a constant, which is a step of its own.
bool HoldsConstant(const Node& node) {
  const auto* constant = node.if_is<ConstantNode>();
  return (constant != nullptr && constant->held && constant->number != 0) ||
         std::ranges::any_of(
             node.args, [](const auto& arg) { return HoldsConstant(*arg); });
}

bool IsOneStep(const Node& root) {
  if (!root.elementwise || root.regime != Regime::kValue ||
      std::ranges::any_of(root.args,
                          [](const auto& arg) { return arg->rounds; })) {
    return false;
  }
  return !root.rounds || ((root.args.size() <= 2 || IsSpecial(root.fn())) &&
                          !IsAnnotation(root.fn()) && !HoldsConstant(root));
}

}  // namespace

Model::Model(const Expr& expr, DType output_dtype, const Contract& contract)
    : root(expr.node().get()),
      output(output_dtype),
      is_gradient(IsGradient(root->regime)),
      ulps(contract.ulps),
      flush(contract.subnormals == "flush"),
      signed_zeros(!is_gradient &&
                   (contract.signed_zeros || root->only_moves)) {
  const unsigned kinds = Info(output).kind | root->input_dtypes.kinds();
  needs_long_double = Info(PartType(output)).bytes == 8 && Is(output, kInexact);
  const Format* narrowest = nullptr;
  const Format* widest = nullptr;
  root->input_dtypes.ForEach([&](DType dtype) {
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
  accumulate = AccumulateFormat(contract, {widest == &kF64 ? f64 : f32});
  needs_long_double |= accumulate.precision > kF32.precision;
  largest_sum = accumulate.max;
  if (root->regime == Regime::kRearrangeable ||
      root->regime == Regime::kGradient)
    largest_sum /= OverflowMargin(accumulate);
  if (root->regime != Regime::kValue && root->rounds)
    further_loss = accumulate.min_normal() * RangeMargin(accumulate) *
                   root->underflow_reach;
  const bool judged_whole = root->regime == Regime::kSlope ||
                            root->regime == Regime::kWhole ||
                            root->regime == Regime::kActivation;
  largest_step = judged_whole ? kInfinity : largest_sum;
  narrowest_input = narrowest != nullptr ? *narrowest : accumulate;
  multiply_narrows_inputs = !contract.multiply.empty();
  multiply = multiply_narrows_inputs ? ParseFormat(contract.multiply)
                                     : narrowest_input;
  // Comparing a 64-bit integer with a bound needs all of its bits.
  needs_long_double |= Is(output, kIntegers) && Info(output).bytes == 8;
  last_step = Is(output, kInexact) ? *Info(output).format : kF64;
  if (root->rounds && last_step.Holds(accumulate) &&
      (widest == nullptr || accumulate.Holds(*widest))) {
    last_step = accumulate;
  }
  one_step = IsOneStep(*root);
  is_activation =
      root->regime == Regime::kActivation ||
      (one_step && (IsActivation(root->fn()) || IsSpecial(root->fn())));
  const Fn fn = root->fn();
  is_odd = fn == Fn::kErfinv || fn == Fn::kBesselI1 || fn == Fn::kBesselI1e;
  copies_bits = root->only_moves &&
                DTypeSet{output, boolean}.Includes(root->input_dtypes);
  readings = ReadingsOf(*this);
}

Model::ProductUnderflow Model::Underflow() const {
  const double tiny = accumulate.min_normal();
  if (multiply.Holds(accumulate)) return {tiny, tiny};
  const double below = std::max(tiny, multiply.min_normal());
  return {below, flush ? below : std::max(tiny, multiply.min_subnormal())};
}

double Model::BlockEpsilon() const {
  return std::max(accumulate.epsilon(),
                  multiply_narrows_inputs ? multiply.epsilon() : 0);
}

double Model::BlockLoss() const {
  return multiply_narrows_inputs ? Underflow().lost : accumulate.min_normal();
}

double Model::Ulps(Fn fn) const {
  return IsExact(fn) ? 0 : ulps.value_or(Info(fn).ulps);
}

}  // namespace tc
