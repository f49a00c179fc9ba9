#include "base/utf8.h"

#include <absl/strings/str_format.h>

#include <bit>

namespace tc {
namespace {

struct Character {
  uint32_t code = 0;
  size_t length = 0;  // 0 if it is malformed.
};

Character FirstCharacter(std::string_view text) {
  const uint8_t lead = text[0];
  const size_t length = std::countl_one(lead);
  if (length == 0) return {lead, 1};
  if (length == 1 || length > 4 || length > text.size()) return {};
  uint32_t code = lead & (0x7f >> length);
  for (const uint8_t byte : text.substr(1, length - 1)) {
    if (byte >> 6 != 2) return {};
    code = code << 6 | (byte & 0x3f);
  }
  constexpr uint32_t kLeast[] = {0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  if (code < kLeast[length - 2] || code > 0x10ffff || is_surrogate) return {};
  return {code, length};
}

}  // namespace

std::string EscapedUtf8(std::string_view text, bool (*is_unwanted)(uint32_t)) {
  std::string escaped;
  while (!text.empty()) {
    auto [code, length] = FirstCharacter(text);
    if (length == 0 || (is_unwanted != nullptr && is_unwanted(code))) {
      absl::StrAppendFormat(&escaped, "\\x%02x", static_cast<uint8_t>(text[0]));
      length = 1;
    } else {
      escaped += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  return escaped;
}

}  // namespace tc
