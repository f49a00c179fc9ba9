#include "tensor/text.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <array>
#include <charconv>
#include <ostream>

namespace tc {
namespace {

constexpr int64_t kMostShownInFull = 32;
constexpr size_t kMostExceptionsShown = 8;

template <typename Number>
std::string Shortest(Number number) {
  std::array<char, 64> text;
  return {text.data(), std::to_chars(text.begin(), text.end(), number).ptr};
}

std::string Nested(const Tensor& tensor, int axis, int64_t& next) {
  if (axis == tensor.rank()) return ElementText(tensor, next++);
  std::vector<std::string> items(tensor.shape()[axis]);
  for (std::string& item : items) item = Nested(tensor, axis + 1, next);
  return absl::StrCat("[", absl::StrJoin(items, ", "), "]");
}

std::string Repeats(const Tensor& tensor) {
  std::vector<std::string> shown(
      std::min<size_t>(tensor.stored(), kMostExceptionsShown));
  for (int64_t i = 0; std::string & text : shown)
    text = ElementText(tensor, i++);
  if (std::ssize(shown) < tensor.stored()) {
    shown.push_back(absl::StrCat(
        "and ", WithCommas(tensor.stored() - std::ssize(shown)), " more"));
  }
  return absl::StrCat("repeating [", absl::StrJoin(shown, ", "), "]");
}

std::string Sparse(const Tensor& tensor) {
  const int64_t common = MajorityElement(tensor);
  std::vector<std::string> shown;
  int64_t others = 0;
  for (int64_t i = 0; i < tensor.stored(); ++i) {
    if (SameElement(tensor, i, common)) continue;
    if (++others > static_cast<int64_t>(kMostExceptionsShown)) continue;
    shown.push_back(absl::StrCat(ToText(Coordinates(tensor.shape(), i)), " = ",
                                 ElementText(tensor, i)));
  }
  std::string text = absl::StrCat("all ", ElementText(tensor, common));
  if (others == 0) return text;
  if (tensor.repeats()) return Repeats(tensor);
  absl::StrAppend(&text, " but ", absl::StrJoin(shown, ", "));
  if (others > std::ssize(shown)) {
    absl::StrAppend(&text, " and ", WithCommas(others - std::ssize(shown)),
                    " more");
  }
  return text;
}

}  // namespace

std::string ToText(Scalar part, DType dtype) {
  if (dtype == boolean && part <= 1) return part == 0 ? "false" : "true";
  if (std::isnan(part)) return std::signbit(part) ? "-nan" : "nan";
  if (!Is(dtype, kInexact) && std::abs(part) < 0x1p64L) {
    return part < 0 ? Shortest(static_cast<int64_t>(part))
                    : Shortest(static_cast<uint64_t>(part));
  }
  return PartType(dtype) == f64 ? Shortest(static_cast<double>(part))
                                : Shortest(static_cast<float>(part));
}

std::string ElementText(const Tensor& tensor, int64_t i) {
  const DType dtype = tensor.dtype();
  if (!Is(dtype, kComplex)) return ToText(ReadScalar(tensor, i), dtype);
  const double imaginary = ReadPart(tensor, 2 * i + 1);
  return absl::StrCat(ToText(ReadPart(tensor, 2 * i), dtype),
                      std::signbit(imaginary) ? "" : "+",
                      ToText(imaginary, dtype), "i");
}

std::string ToText(const Ints& list) {
  return absl::StrCat("[", absl::StrJoin(list, ", "), "]");
}

std::string ToText(const Attr& attr) {
  struct {
    std::string operator()(bool flag) { return flag ? "true" : "false"; }
    std::string operator()(int64_t integer) { return Shortest(integer); }
    std::string operator()(double real) { return Shortest(real); }
    std::string operator()(const std::string& text) { return text; }
    std::string operator()(const Ints& list) { return ToText(list); }
  } to_text;
  return std::visit(to_text, attr.value);
}

std::string ToText(const Layout& layout) {
  std::vector<std::string> parts;
  if (!layout.strides.empty()) {
    parts.push_back("strides " + ToText(layout.strides));
  }
  if (layout.offset != 0) {
    parts.push_back(absl::StrCat("offset ", layout.offset));
  }
  return absl::StrJoin(parts, ", ");
}

std::string ToText(const Tensor& tensor) {
  std::string text = Name(tensor.dtype()) + ToText(tensor.shape());
  int64_t next = 0;
  if (tensor.size() > kMostShownInFull) {
    absl::StrAppend(&text, " ", Sparse(tensor));
  } else if (tensor.size() > 0) {
    absl::StrAppend(&text, " ", Nested(tensor, 0, next));
  }
  const std::string layout = ToText(tensor.layout());
  return layout.empty() ? text : absl::StrCat(text, " (", layout, ")");
}

std::string WithCommas(int64_t count) {
  std::string text = std::to_string(count);
  for (int64_t at = std::ssize(text) - 3; at > 0; at -= 3) text.insert(at, ",");
  return text;
}

bool SameElement(const Tensor& tensor, int64_t i, int64_t j) {
  const int64_t size = Info(tensor.dtype()).bytes;
  return std::memcmp(tensor.data() + i * size, tensor.data() + j * size,
                     size) == 0;
}

// Boyer and Moore's vote.
int64_t MajorityElement(const Tensor& tensor) {
  int64_t leader = 0;
  int64_t lead = 0;
  for (int64_t i = 0; i < tensor.stored(); ++i) {
    if (lead == 0) leader = i;
    lead += SameElement(tensor, i, leader) ? 1 : -1;
  }
  return leader;
}

std::ostream& operator<<(std::ostream& out, DType dtype) {
  return out << Name(dtype);
}

std::ostream& operator<<(std::ostream& out, const Layout& layout) {
  return out << (layout == Layout() ? "dense" : ToText(layout));
}

std::ostream& operator<<(std::ostream& out, const Tensor& tensor) {
  return out << ToText(tensor);
}

}  // namespace tc
