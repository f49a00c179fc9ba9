#include "report/passes_under.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>

#include "base/json.h"
#include "tensor/contract.h"
#include "tensor/json.h"

namespace tc {
namespace {

template <typename Write>
std::string Members(const Json& object, Write write) {
  std::vector<std::string> members;
  for (const auto& item : object.items())
    members.push_back(write(item.key(), item.value()));
  return absl::StrJoin(members, ", ");
}

template <typename Write>
std::string Entries(const Json& list, Write write) {
  return absl::StrJoin(list, ", ", [&](std::string* text, const Json& entry) {
    *text += write(entry);
  });
}

// Python's literals are JSON's, but for its booleans.
std::string Literal(const Json& json, bool is_python) {
  const auto inner = [&](const Json& one) { return Literal(one, is_python); };
  if (json.is_boolean() && is_python) return json == true ? "True" : "False";
  if (json.is_array()) return "[" + Entries(json, inner) + "]";
  if (!json.is_object()) return ToText(json);
  const auto member = [&](const std::string& key, const Json& value) {
    return absl::StrCat(ToText(Json(key)), ": ", inner(value));
  };
  return "{" + Members(json, member) + "}";
}

std::string CppValue(const std::string& key, const Json& json);

std::string CppFields(const Json& object) {
  return Members(object, [](const std::string& key, const Json& value) {
    return absl::StrCat(".", key, " = ", CppValue(key, value));
  });
}

std::string CppValue(const std::string& key, const Json& json) {
  if (key == "dtype") return "tc::" + AsText(json);
  if (key == "range" && json.is_string())
    return json == "inf" ? "INFINITY" : "-INFINITY";
  if (key == "tensors") {
    const auto entry = [](const std::string& name, const Json& limits) {
      return absl::StrCat("{", ToText(Json(name)), ", {", CppFields(limits),
                          "}}");
    };
    return "{" + Members(json, entry) + "}";
  }
  if (!json.is_array()) return ToText(json);
  return absl::StrCat(
      key == "range" ? "tc::Range{" : "{",
      Entries(json, [&](const Json& one) { return CppValue(key, one); }), "}");
}

// Designated initializers must come in the order of the struct.
Json InOrderOfContract(const Json& keys) {
  Json ordered = Json::object();
  for (const std::string& key : ContractKeys()) {
    if (keys.contains(key)) ordered[key] = keys[key];
  }
  return ordered;
}

std::string AmendedSensitivityLine(const KernelResult& kernel) {
  std::vector<std::string> parts;
  for (const DTypeResult& one : kernel.dtypes) {
    if (!one.amended_pass) continue;
    const auto& [concessions, counts, own] = *one.amended_pass;
    std::string text = SensitivityText(counts);
    if (text.empty()) continue;
    if (own && *own < *counts.largest.sensitivity.overall() &&
        !text.starts_with(RelativeText(*own)))
      text += ", in place of " + RelativeText(*own);
    parts.push_back(absl::StrCat(Name(one.dtype), " ", text));
  }
  if (parts.empty()) return "";
  return absl::StrCat("  it then catches a relative error of: ",
                      absl::StrJoin(parts, "; "), "\n");
}

}  // namespace

std::string KeysToPaste(const std::string& json, ContractLanguage language) {
  const Json keys = InOrderOfContract(ParseJson(json));
  if (language == ContractLanguage::kCpp) return CppFields(keys);
  return Members(keys, [&](const std::string& key, const Json& value) {
    return language == ContractLanguage::kPython
               ? absl::StrCat(key, "=", Literal(value, true))
               : absl::StrCat(ToText(Json(key)), ": ", Literal(value, false));
  });
}

std::string PassesUnderReport(const KernelResult& kernel,
                              const ConsoleStyle& style) {
  if (!kernel.passes_under) return "";
  const auto& [keys, new_keys, gives_up] = *kernel.passes_under;
  std::string text =
      absl::StrCat(Printable(kernel.name),
                   " passes a whole run with these keys in its contract:\n  ",
                   Printable(KeysToPaste(new_keys, style.language)), "\n");
  absl::StrAppend(&text, "  that no longer checks: ",
                  Printable(absl::StrJoin(gives_up, "; ")), "\n");
  text += AmendedSensitivityLine(kernel);
  if (!style.contract_flag.empty())
    absl::StrAppend(&text, "  to try it first: ", style.contract_flag, " ",
                    ShellWord(keys), "\n");
  return text;
}

}  // namespace tc
