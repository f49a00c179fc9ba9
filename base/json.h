// Reading JSON values as our types. Each function throws an Error that says
// what it expected and what came.
#ifndef BASE_JSON_H_
#define BASE_JSON_H_

#include <tensorcheck/tensor.h>

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "base/errors.h"

namespace tc {

// Keeps keys in the order they were written, which is easier to read.
using Json = nlohmann::ordered_json;

Json ParseJson(const std::string& text);
// On one line. Text that is not UTF-8 is repaired, not refused.
std::string ToText(const Json& json);

[[noreturn]] void FailExpecting(const std::string& expected, const Json& json);

// Requires an object with no keys but those.
void RequireKeys(const Json& json, const std::vector<std::string>& keys);

const Json& AsObject(const Json& json);
const Json& AsArray(const Json& json);
bool AsBool(const Json& json);
// 1.0 reads as 1, and the other way round.
int64_t AsInt(const Json& json);
double AsNumber(const Json& json);
std::string AsText(const Json& json);
std::vector<int64_t> AsInts(const Json& json);

template <typename Read>
auto AsList(const Json& json, Read read) {
  std::vector<decltype(read(json))> items;
  for (const Json& item : AsArray(json)) items.push_back(read(item));
  return items;
}

template <typename Read>
auto ReadKey(const Json& object, const char* key, Read read) {
  if (!object.contains(key)) Fail("the key '", key, "' is missing");
  return WithContext(key, [&] { return read(object[key]); });
}

// Leaves field as it is if the key is missing.
template <typename Field, typename Read>
void ReadKeyInto(Field& field, const Json& object, const char* key, Read read) {
  if (object.contains(key)) field = ReadKey(object, key, read);
}

}  // namespace tc

#endif  // BASE_JSON_H_
