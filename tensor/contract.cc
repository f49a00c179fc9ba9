#include "tensor/contract.h"

#include <algorithm>
#include <cmath>

#include "base/json.h"
#include "tensor/dtype.h"
#include "tensor/json.h"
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

template <typename Read>
auto MapOf(Read read) {
  return [read](const Json& json) {
    std::map<std::string, decltype(read(json))> entries;
    for (const auto& item : AsObject(json).items()) {
      entries[item.key()] = ReadKey(json, item.key().c_str(), read);
    }
    return entries;
  };
}

template <typename Read>
auto ListOf(Read read) {
  return [read](const Json& json) { return AsList(json, read); };
}

const Json& AsPair(const Json& json) {
  if (AsArray(json).size() != 2) Fail("expected [least, most]");
  return json;  // NOLINT(bugprone-return-const-ref-*): it only checks.
}

Range AsRange(const Json& json) {
  return {AsNumber(AsPair(json)[0]), AsNumber(json[1])};
}

std::array<int, 2> AsRank(const Json& json) {
  // Clamped only so far that CheckContract still sees what is wrong.
  const auto rank = [](const Json& end) {
    return static_cast<int>(std::clamp<int64_t>(AsInt(end), -1, 1000));
  };
  return {rank(AsPair(json)[0]), rank(json[1])};
}

TensorLimits AsTensorLimits(const Json& json) {
  RequireKeys(json, {"dtype", "order", "range", "destroyed", "int8_block"});
  TensorLimits limits;
  ReadKeyInto(limits.dtype, json, "dtype", AsDType);
  ReadKeyInto(limits.order, json, "order", AsInts);
  ReadKeyInto(limits.range, json, "range", AsRange);
  ReadKeyInto(limits.destroyed, json, "destroyed", AsBool);
  ReadKeyInto(limits.int8_block, json, "int8_block", AsInt);
  return limits;
}

DimLimits AsDimLimits(const Json& json) {
  RequireKeys(json, {"min", "max", "multiple", "in", "equals"});
  DimLimits limits;
  ReadKeyInto(limits.min, json, "min", AsInt);
  ReadKeyInto(limits.max, json, "max", AsInt);
  ReadKeyInto(limits.multiple, json, "multiple", AsInt);
  ReadKeyInto(limits.in, json, "in", AsInts);
  ReadKeyInto(limits.equals, json, "equals", AsText);
  if (json.contains("in") && limits.in.empty()) Fail("'in' lists no extent");
  return limits;
}

MaxError AsMaxError(const Json& json) {
  RequireKeys(json, {"ulps", "absolute", "relative"});
  if (json.empty()) Fail("it gives none of ulps, absolute and relative");
  MaxError error;
  ReadKeyInto(error.ulps, json, "ulps", AsNumber);
  ReadKeyInto(error.absolute, json, "absolute", AsNumber);
  ReadKeyInto(error.relative, json, "relative", AsNumber);
  return error;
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

Contract ParseContract(const std::string& json) {
  const Json root = ParseJson(json);
  RequireKeys(root,
              {"dtypes",        "tensors",   "device",           "rank",
               "attrs",         "dims",      "broadcast",        "empty",
               "max_elements",  "layouts",   "values",           "ulps",
               "accumulate",    "multiply",  "subnormals",       "signed_zeros",
               "deterministic", "validates", "algorithm",        "overread",
               "offset_bits",   "max_error", "needless_overflow"});
  Contract contract;
  contract.dtypes = ReadKey(root, "dtypes", ListOf(AsDType));
  ReadKeyInto(contract.tensors, root, "tensors", MapOf(AsTensorLimits));
  ReadKeyInto(contract.device, root, "device", AsText);
  ReadKeyInto(contract.rank, root, "rank", AsRank);
  ReadKeyInto(contract.attrs, root, "attrs", MapOf(ListOf(AsAttr)));
  ReadKeyInto(contract.dims, root, "dims", MapOf(AsDimLimits));
  ReadKeyInto(contract.broadcast, root, "broadcast", AsBool);
  ReadKeyInto(contract.empty, root, "empty", AsBool);
  ReadKeyInto(contract.max_elements, root, "max_elements", AsInt);
  ReadKeyInto(contract.layouts, root, "layouts", ListOf(AsText));
  ReadKeyInto(contract.values, root, "values", AsText);
  ReadKeyInto(contract.ulps, root, "ulps", AsNumber);
  ReadKeyInto(contract.accumulate, root, "accumulate", AsText);
  ReadKeyInto(contract.multiply, root, "multiply", AsText);
  ReadKeyInto(contract.subnormals, root, "subnormals", AsText);
  ReadKeyInto(contract.signed_zeros, root, "signed_zeros", AsBool);
  ReadKeyInto(contract.deterministic, root, "deterministic", AsBool);
  ReadKeyInto(contract.validates, root, "validates", AsBool);
  ReadKeyInto(contract.algorithm, root, "algorithm", AsText);
  ReadKeyInto(contract.overread, root, "overread", AsInt);
  ReadKeyInto(contract.offset_bits, root, "offset_bits", AsInt);
  ReadKeyInto(contract.max_error, root, "max_error", AsMaxError);
  ReadKeyInto(contract.needless_overflow, root, "needless_overflow", AsBool);
  if (contract.dtypes.empty()) Fail("dtypes: it lists no dtype");
  CheckContract(contract);
  return contract;
}

void CheckContract(const Contract& contract) {
  for (const auto& entry : contract.tensors) {
    WithContext("tensors: " + entry.first,
                [&] { CheckTensorLimits(entry.second); });
  }
  RequireKnown("device", contract.device, {"cpu", "cuda"});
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
  if (!contract.accumulate.empty()) {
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
  if (!contract.accumulate.empty()) return ParseFormat(contract.accumulate);
  return std::ranges::count(inputs, f64, PartType) > 0 ? kF64 : kF32;
}

const TensorLimits& LimitsOf(const Contract& contract,
                             const std::string& name) {
  static const TensorLimits kNone;
  const auto found = contract.tensors.find(name);
  return found == contract.tensors.end() ? kNone : found->second;
}

}  // namespace tc
