#include "report/export/values.h"

#include <charconv>

#include "tensor/text.h"

namespace tc {

std::string Decimal(double part, DType dtype) {
  std::string text = ToText(part, dtype);
  if (!std::isfinite(part)) return text;
  // Python rounds twice, which takes 7.038531e-26 to the wrong float.
  double read = 0;
  std::from_chars(text.data(), text.data() + text.size(), read);
  if (read != part && static_cast<float>(read) != part) {
    text = ToText(part, f64);
  }
  return text.find_first_of(".e") == text.npos ? text + ".0" : text;
}

Spelling SpellingOf(const Tensor& tensor) {
  constexpr int64_t kMostAlwaysListed = 32;
  // Nobody reads more, and compilers are slow at a million literals.
  constexpr int64_t kMostListed = 4096;
  if (tensor.size() > kMostAlwaysListed) {
    Spelling sparse = {Spelling::kSparse, MajorityElement(tensor)};
    const size_t most = std::min(tensor.size() / 4, kMostListed);
    for (int64_t i = 0; i < tensor.size() && sparse.elements.size() <= most;
         ++i) {
      if (!SameElement(tensor, i, sparse.fill)) sparse.elements.push_back(i);
    }
    if (sparse.elements.size() <= most) return sparse;
  }
  if (tensor.size() > kMostListed) return {Spelling::kPacked};
  return {Spelling::kListed, 0, Iota(tensor.size())};
}

std::string HexLines(const Tensor& tensor) {
  static_assert(std::endian::native == std::endian::little);
  constexpr size_t kBytesInLine = 32;
  constexpr const char* kDigits = "0123456789abcdef";
  std::string text;
  for (size_t i = 0; i < tensor.byte_size(); ++i) {
    if (i % kBytesInLine == 0) text += '\n';
    const auto byte = static_cast<unsigned>(tensor.data()[i]);
    text += {kDigits[byte >> 4], kDigits[byte & 15]};
  }
  return text;
}

std::string Listed(const std::vector<std::string>& items, int indent) {
  constexpr size_t kMostInline = 40;
  constexpr size_t kWidth = 80;
  std::string one_line;
  for (const std::string& item : items) {
    one_line += (one_line.empty() ? "" : ", ") + item;
  }
  if (one_line.size() <= kMostInline) return one_line;
  std::string text;
  size_t column = kWidth;
  for (const std::string& item : items) {
    if (column + item.size() + 2 > kWidth) {
      column = indent + 3;
      text += "\n" + std::string(column, ' ');
    }
    text += " " + item + ",";
    column += item.size() + 2;
  }
  return text + "\n" + std::string(indent, ' ');
}

}  // namespace tc
