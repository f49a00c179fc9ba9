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

}  // namespace tc
