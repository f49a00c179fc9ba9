#include "oracle/model.h"

#include <algorithm>

#include "oracle/library.h"
#include "oracle/node.h"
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
  if (model.numbers == kComplex && !model.signed_zeros &&
      !IsExact(model.root->fn)) {
    for (size_t i = 0, count = readings.size(); i < count; ++i) {
      readings.emplace_back(Reading(readings[i])).crosses_branch_cut = true;
    }
  }
  return readings;
}

}  // namespace

Model::Model(const Expr& expr, DType output_dtype, const Contract& contract)
    : root(expr.node.get()),
      output(output_dtype),
      ulps(contract.ulps),
      flush(contract.subnormals == "flush"),
      signed_zeros(contract.signed_zeros || root->only_moves) {
  unsigned kinds = Info(output).kind;
  needs_long_double = Info(PartType(output)).bytes == 8 && Is(output, kInexact);
  const Format* narrowest = nullptr;
  const Format* widest = nullptr;
  for (size_t i = 0; i < kDTypeTable.size(); ++i) {
    if ((root->input_dtypes >> i & 1) == 0) continue;
    const DTypeInfo& info = Info(PartType(static_cast<DType>(i)));
    kinds |= kDTypeTable[i].kind;
    needs_long_double |= info.bytes == 8;
    const Format* format = info.format;
    if (format == nullptr) continue;
    if (!narrowest || format->precision < narrowest->precision) {
      narrowest = format;
    }
    if (!widest || format->precision > widest->precision) widest = format;
  }
  numbers = kinds & kComplex ? kComplex : kinds & kFloat ? kFloat : kSigned;
  accumulate = AccumulateFormat(contract, {widest == &kF64 ? f64 : f32});
  needs_long_double |= accumulate.precision > kF32.precision;
  multiply_narrows_inputs = !contract.multiply.empty();
  multiply = multiply_narrows_inputs ? ParseFormat(contract.multiply)
             : narrowest != nullptr  ? *narrowest
                                     : accumulate;
  // Comparing a 64-bit integer with a bound needs all of its bits.
  needs_long_double |= Is(output, kIntegers) && Info(output).bytes == 8;
  last_step = Is(output, kInexact) ? *Info(output).format : kF64;
  if (root->rounds && last_step.Holds(accumulate) &&
      (widest == nullptr || accumulate.Holds(*widest))) {
    last_step = accumulate;
  }
  one_step = root->elementwise &&
             std::ranges::none_of(root->args,
                                  [](const auto& arg) { return arg->rounds; });
  const uint32_t own_dtypes =
      1u << static_cast<int>(output) | 1u << static_cast<int>(boolean);
  copies_bits = root->only_moves && (root->input_dtypes & ~own_dtypes) == 0;
  readings = ReadingsOf(*this);
}

double Model::Ulps(Fn fn) const {
  return IsExact(fn) ? 0 : ulps.value_or(Info(fn).ulps);
}

}  // namespace tc
