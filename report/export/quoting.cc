#include "report/export/quoting.h"

#include <algorithm>
#include <bit>
#include <string_view>
#include <utility>

namespace tc {
namespace {

constexpr size_t kWidth = 80;

// Controls, line separators, marks of direction, invisible characters and
// surrogates: what could end a comment, or show a reader other code than runs.
constexpr std::pair<char32_t, char32_t> kHidden[] = {
    {0, 0x1f},        {0x7f, 0x9f},     {0xad, 0xad},       {0x61c, 0x61c},
    {0x200b, 0x200f}, {0x2028, 0x202e}, {0x2060, 0x206f},   {0xd800, 0xdfff},
    {0xfeff, 0xfeff}, {0xfff0, 0xffff}, {0xe0000, 0x1fffff}};

// The bytes of the first character, or 0 if it is hidden or malformed.
size_t VisibleLength(std::string_view text) {
  const unsigned char first = text[0];
  const size_t ones = std::countl_one(first);
  const size_t length = std::max<size_t>(ones, 1);
  if (ones == 1 || ones > 4 || length > text.size()) return 0;
  char32_t code = first & (0x7f >> ones);
  for (const unsigned char next : text.substr(1, length - 1)) {
    if (next >> 6 != 2) return 0;
    code = code << 6 | (next & 0x3f);
  }
  constexpr char32_t kLeastOfLength[] = {0, 0, 0x80, 0x800, 0x10000};
  for (const auto& [least, most] : kHidden) {
    if (code >= least && code <= most) return 0;
  }
  return code < kLeastOfLength[length] ? 0 : length;
}

std::string Escaped(unsigned char byte) {
  constexpr const char* kDigits = "0123456789abcdef";
  return {'\\', 'x', kDigits[byte >> 4], kDigits[byte & 15]};
}

std::string Visible(std::string_view text) {
  std::string visible;
  while (!text.empty()) {
    const size_t length = VisibleLength(text);
    visible += length > 0 ? text.substr(0, length) : Escaped(text[0]);
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return visible;
}

std::string Finished(std::string line) {
  line.erase(line.find_last_not_of(' ') + 1);
  // In C++ a backslash, or its trigraph, would take in the next line.
  if (line.ends_with('\\') || line.ends_with("?\?/")) {
    line.replace(line.size() - 1, 1, Escaped(line.back()));
  }
  return line + "\n";
}

}  // namespace

std::string Comment(const std::string& marker, const std::string& text) {
  const size_t room = kWidth - marker.size();
  std::string comment;
  for (size_t begin = 0, end = 0; end < text.size(); begin = end + 1) {
    end = std::min(text.find('\n', begin), text.size());
    const std::string visible = Visible(text.substr(begin, end - begin));
    std::string_view rest = visible;
    while (rest.size() > room) {
      // A long word, such as a path, stays whole and beside its label.
      size_t space = rest.rfind(' ', room);
      if (space == rest.npos || space < room / 4) space = rest.find(' ', room);
      if (space == rest.npos) break;
      comment += Finished(marker + std::string(rest.substr(0, space)));
      rest.remove_prefix(space + 1);
    }
    comment += Finished(marker + std::string(rest));
  }
  return comment;
}

std::string Quoted(const std::string& text) {
  std::string literal = "\"";
  for (const unsigned char byte : text) {
    if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' &&
        byte != '?') {
      literal += static_cast<char>(byte);
      continue;
    }
    // In C++ a hexadecimal escape would run on into the digits after it.
    literal += '\\';
    for (const int shift : {6, 3, 0}) literal += "01234567"[byte >> shift & 7];
  }
  return literal + "\"";
}

}  // namespace tc
