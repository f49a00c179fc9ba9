#include "tensor/json.h"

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

}  // namespace tc
