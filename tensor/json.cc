#include "tensor/json.h"

#include <algorithm>
#include <cmath>

#include "tensor/contract.h"
#include "tensor/text.h"

namespace tc {

DType AsDType(const Json& json) { return ParseDType(AsText(json)); }

Attr AsAttr(const Json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_float()) return json.get<double>();
  if (json.is_number()) return AsInt(json);
  if (json.is_string()) return AsText(json);
  if (json.is_array()) return AsInts(json);
  FailExpecting("a boolean, a number, a string or a list of integers", json);
}

Attrs AsAttrs(const Json& json) {
  Attrs attrs;
  for (const auto& item : AsObject(json).items())
    attrs[item.key()] = ReadKey(json, item.key().c_str(), AsAttr);
  return attrs;
}

Json AttrsJson(const Attrs& attrs) {
  Json json = Json::object();
  for (const auto& [name, attr] : attrs)
    json[name] =
        std::visit([](const auto& value) { return Json(value); }, attr.value);
  return json;
}

namespace {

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

// One value may stand for the list of it alone.
template <typename Read>
auto ListOf(Read read) {
  return [read](const Json& json) {
    return json.is_array() ? AsList(json, read) : std::vector{read(json)};
  };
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
  if (json.is_number()) return {rank(json), rank(json)};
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
  if (json.is_number() || json.is_array()) return AsDimLimits({{"in", json}});
  RequireKeys(json, {"min", "max", "multiple", "in", "equals"});
  DimLimits limits;
  ReadKeyInto(limits.min, json, "min", AsInt);
  ReadKeyInto(limits.max, json, "max", AsInt);
  ReadKeyInto(limits.multiple, json, "multiple", AsInt);
  ReadKeyInto(limits.in, json, "in", ListOf(AsInt));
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

void ReadKeys(const Json& root, Contract& contract) {
  std::vector<std::string> keys = ContractKeys();
  keys.emplace_back("preset");
  RequireKeys(root, keys);
  if (root.contains("preset")) {
    RequireKnown("preset", ReadKey(root, "preset", AsText), {"model"});
    contract = ForModelInputs(std::move(contract));
  }
  ReadKeyInto(contract.dtypes, root, "dtypes", ListOf(AsDType));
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
  if (root.contains("dtypes") && contract.dtypes.empty())
    Fail("dtypes: it lists no dtype");
  CheckContract(contract);
}

}  // namespace

const std::vector<std::string>& ContractKeys() {
  static const std::vector<std::string> keys = {
      "dtypes",        "tensors",   "device",           "rank",
      "attrs",         "dims",      "broadcast",        "empty",
      "max_elements",  "layouts",   "values",           "ulps",
      "accumulate",    "multiply",  "subnormals",       "signed_zeros",
      "deterministic", "validates", "algorithm",        "overread",
      "offset_bits",   "max_error", "needless_overflow"};
  return keys;
}

Contract ParseContract(const std::string& json) {
  const Json root = ParseJson(json);
  Contract contract;
  // A misspelt key is the likelier cause of a missing one, so it comes first.
  ReadKeys(root, contract);
  contract.dtypes = ReadKey(root, "dtypes", ListOf(AsDType));
  return contract;
}

Contract WithKeys(Contract contract, const std::string& json) {
  ReadKeys(ParseJson(json), contract);
  return contract;
}

std::string TensorsJson(const Contract& contract) {
  const auto end = [](double x) {
    return std::isfinite(x) ? Json(x) : Json(ToText(x, f64));
  };
  Json tensors = Json::object();
  for (const auto& [name, limits] : contract.tensors) {
    Json& json = tensors[name] = Json::object();
    if (limits.dtype) json["dtype"] = Name(*limits.dtype);
    if (!limits.order.empty()) json["order"] = limits.order;
    if (const auto& range = limits.range)
      json["range"] = Json::array({end(range->low), end(range->high)});
    if (limits.destroyed) json["destroyed"] = true;
    if (limits.int8_block) json["int8_block"] = *limits.int8_block;
  }
  return ToText(tensors);
}

}  // namespace tc
