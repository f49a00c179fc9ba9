#include "tensor/contract.h"

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "tensor/dtype.h"
#include "tensor/text.h"

namespace tc {
namespace {

// In the order of LayoutKind's bits.
const std::vector<std::string>& LayoutNames() {
  static const std::vector<std::string> names = {
      "strided",   "expanded", "reversed", "strided_output",
      "unaligned", "in_place", "padded",   "padded_output"};
  return names;
}

void CheckAmount(const char* key, double amount) {
  if (!(amount >= 0 && amount < kInfinity))
    Fail(key, ": it must be finite and not negative");
}

void CheckTensorLimits(const TensorLimits& limits) {
  if (limits.order.size() > kMaxRank || !IsPermutation(limits.order)) {
    Fail("the order ", ToText(limits.order), " is not a permutation of axes");
  }
  if (limits.range && !(limits.range->low <= limits.range->high)) {
    Fail("the range holds no value");
  }
  if (limits.int8_block && *limits.int8_block < 1)
    Fail("int8_block: it must be 1 or more");
}

void CheckDimLimits(const DimLimits& limits) {
  if (limits.multiple < 1) Fail("'multiple' must be 1 or more");
  if (limits.min < 0) Fail("'min' must not be negative");
  if (limits.min > limits.max) Fail("'min' is above 'max'");
}

}  // namespace

void CheckContract(const Contract& contract) {
  for (const auto& entry : contract.tensors) {
    WithContext("tensors: " + entry.first,
                [&] { CheckTensorLimits(entry.second); });
  }
  const auto [least, most] = contract.rank;
  if (least < 0 || least > most || least > kMaxRank) {
    Fail("rank: [", least, ", ", most, "] holds no rank from 0 to ", kMaxRank);
  }
  for (const auto& [name, allowed] : contract.attrs) {
    if (allowed.empty()) Fail("attrs: ", name, ": it lists no value");
  }
  for (const auto& entry : contract.dims) {
    WithContext("dims: " + entry.first, [&] { CheckDimLimits(entry.second); });
  }
  if (contract.max_elements < 1) Fail("max_elements: it must be 1 or more");
  for (const std::string& layout : contract.layouts) {
    RequireKnown("layout", layout, LayoutNames());
  }
  RequireKnown("'values'", contract.values,
               {"any", "finite", "moderate", "ordinary"});
  if (contract.ulps) CheckAmount("ulps", *contract.ulps);
  if (const auto& error = contract.max_error) {
    if (contract.ulps)
      Fail(
          "max_error: it takes the place of the bound that ulps is part of, so "
          "give only one of them");
    CheckAmount("max_error: ulps", error->ulps);
    CheckAmount("max_error: absolute", error->absolute);
    CheckAmount("max_error: relative", error->relative);
  }
  if (!contract.accumulate.empty() && contract.accumulate != kOwnDType) {
    WithContext("accumulate", [&] { ParseFormat(contract.accumulate); });
  }
  if (!contract.multiply.empty()) {
    WithContext("multiply", [&] { ParseFormat(contract.multiply); });
  }
  RequireKnown("'subnormals'", contract.subnormals, {"keep", "flush"});
  RequireKnown("algorithm", contract.algorithm,
               {"direct", "winograd2", "winograd", "fft", "mixed_rows"});
  constexpr int64_t kMostOverread = 1 << 16;
  if (contract.overread < 0 || contract.overread > kMostOverread)
    Fail("overread: it must be from 0 to ", kMostOverread, " bytes");
  if (contract.offset_bits != 32 && contract.offset_bits != 64)
    Fail("offset_bits: it must be 32 or 64");
}

int64_t MostSpan(const Contract& contract) {
  return contract.offset_bits == 32 ? INT32_MAX : kShapeLimit;
}

int64_t MostOrdinaryElements(const Contract& contract) {
  return NamesMaxElements(contract)
             ? std::min(contract.max_elements, kElementLimit)
             : kOrdinaryElements;
}

unsigned AllowedLayouts(const Contract& contract) {
  unsigned kinds = 0;
  for (const std::string& layout : contract.layouts) {
    kinds |= 1u << (std::ranges::find(LayoutNames(), layout) -
                    LayoutNames().begin());
  }
  return kinds;
}

const Format& AccumulateFormat(const Contract& contract,
                               const std::vector<DType>& inputs) {
  if (contract.accumulate == kOwnDType) {
    const Format* narrowest = nullptr;
    for (const DType dtype : inputs) {
      // Nothing computes in 8 bits.
      const DTypeInfo& info = Info(PartType(dtype));
      if (info.format == nullptr || info.bytes < 2) continue;
      if (!narrowest || info.format->precision < narrowest->precision)
        narrowest = info.format;
    }
    if (narrowest != nullptr) return *narrowest;
  } else if (!contract.accumulate.empty()) {
    return ParseFormat(contract.accumulate);
  }
  return std::ranges::count(inputs, f64, PartType) > 0 ? kF64 : kF32;
}

const TensorLimits& LimitsOf(const Contract& contract,
                             const std::string& name) {
  static const TensorLimits kNone;
  const auto found = contract.tensors.find(name);
  return found == contract.tensors.end() ? kNone : found->second;
}

}  // namespace tc
