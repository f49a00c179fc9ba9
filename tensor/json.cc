#include "tensor/json.h"

#include <cmath>
#include <limits>

#include "tensor/dtype.h"

namespace tc {

Json ParseJson(const std::string& text) {
  // Copying a value recurses, so a file of brackets must not get that far.
  static constexpr int kMostDepth = 32;
  const auto limit_depth = [](int depth, Json::parse_event_t, Json&) {
    if (depth > kMostDepth) Fail("it nests more than ", kMostDepth, " deep");
    return true;
  };
  try {
    return Json::parse(text, limit_depth);
  } catch (const Json::exception& error) {
    const std::string what = error.what();
    Fail("not valid JSON: ", what.substr(what.find("] ") + 2, 300));
  }
}

std::string ToText(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void FailExpecting(const std::string& expected, const Json& json) {
  Fail("expected ", expected, ", but got ",
       json.is_primitive() ? ToText(json).substr(0, 80)
                           : std::string("an ") + json.type_name());
}

const Json& AsObject(const Json& json) {
  if (!json.is_object()) FailExpecting("an object", json);
  return json;  // NOLINT(bugprone-return-const-ref-*): it only checks.
}

const Json& AsArray(const Json& json) {
  if (!json.is_array()) FailExpecting("an array", json);
  return json;  // NOLINT(bugprone-return-const-ref-*): it only checks.
}

void RequireKeys(const Json& json, const std::vector<std::string>& keys) {
  for (const auto& item : AsObject(json).items()) {
    RequireKnown("key", item.key(), keys);
  }
}

bool AsBool(const Json& json) {
  if (!json.is_boolean()) FailExpecting("true or false", json);
  return json.get<bool>();
}

int64_t AsInt(const Json& json) {
  if (json.is_number_float()) {
    const double real = json.get<double>();
    if (real == std::trunc(real) && std::abs(real) < 0x1p63) {
      return static_cast<int64_t>(real);
    }
  } else if (json.is_number_unsigned()) {
    if (json.get<uint64_t>() <= std::numeric_limits<int64_t>::max()) {
      return json.get<int64_t>();
    }
  } else if (json.is_number_integer()) {
    return json.get<int64_t>();
  }
  FailExpecting("a 64-bit integer", json);
}

double AsReal(const Json& json) {
  if (json.is_number_float() || json.is_number_unsigned()) {
    return json.get<double>();
  }
  // Only a minus sign makes an integer signed, so this keeps that of "-0".
  if (json.is_number_integer()) return std::copysign(json.get<double>(), -1);
  if (json == "inf") return kInfinity;
  if (json == "-inf") return -kInfinity;
  if (json == "nan") return kNan;
  if (json == "-nan") return std::copysign(kNan, -1);
  FailExpecting(R"(a number, "nan", "-nan", "inf" or "-inf")", json);
}

std::string AsText(const Json& json) {
  if (!json.is_string()) FailExpecting("a string", json);
  return json.get<std::string>();
}

Ints AsInts(const Json& json) { return AsList(json, AsInt); }

DType AsDType(const Json& json) { return ParseDType(AsText(json)); }

Attr AsAttr(const Json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_float()) return json.get<double>();
  if (json.is_number()) return AsInt(json);
  if (json.is_string()) return AsText(json);
  if (json.is_array()) return AsInts(json);
  FailExpecting("a boolean, a number, a string or a list of integers", json);
}

}  // namespace tc
