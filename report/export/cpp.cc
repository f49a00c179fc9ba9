// The program in C++17.
#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "report/export/program.h"
#include "report/export/quoting.h"
#include "report/export/values.h"
#include "tensor/text.h"

namespace tc {
namespace {

constexpr const char* kTensor = R"(
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstring>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

using Ints = std::vector<int64_t>;

// Strides count elements, and `data` lies `offset` elements past a 256-byte
// boundary. Each byte that is given no value is 0xff, so that it reads as NaN.
template <typename T>
struct Tensor {
  Ints shape, strides;
  int64_t size = 1;
  std::vector<unsigned char> memory;
  T* data;

  Tensor(const Ints& extents, const std::vector<T>& values = {},
         const Ints& steps = {}, int64_t offset = 0)
      : shape(extents), strides(steps) {
    strides.resize(shape.size());
    int64_t below = 0, above = 0, dense = 1;
    for (size_t axis = shape.size(); axis-- > 0;) {
      const int64_t last = std::max<int64_t>(shape[axis] - 1, 0);
      if (steps.empty()) strides[axis] = dense;
      (strides[axis] < 0 ? below : above) += last * std::abs(strides[axis]);
      dense *= last + 1;
      size *= shape[axis];
    }
    memory.assign((below + above) * sizeof(T) + 1024, 0xff);
    unsigned char* first = &memory[below * sizeof(T) + 256];
    first += (offset * sizeof(T) - reinterpret_cast<uintptr_t>(first)) % 256;
    data = reinterpret_cast<T*>(first);
    for (int64_t i = 0; i < size && !values.empty(); ++i) {
      (*this)[i] = values[i % values.size()];  // Fewer values repeat.
    }
  }
  Tensor(const Tensor&) = delete;

  // Element i in row-major order.
  T& operator[](int64_t i) const {
    T* at = data;
    for (size_t axis = shape.size(); axis-- > 0; i /= shape[axis]) {
      at += i % shape[axis] * strides[axis];
    }
    return *at;
  }
};
)";

constexpr const char* kSmallFloat = R"(
// The bits of a float that C++17 has no type for. Cast a pointer to your own.
template <typename Bits, int kFraction, int kMinExponent, int kOverflow,
          int kNan>
struct SmallFloat {
  static constexpr int kSign = 1 << (8 * sizeof(Bits) - 1);
  Bits bits;

  SmallFloat(double value = 0) {
    const double size = std::fmin(std::abs(value), 1e39);
    const int exponent = std::max(std::ilogb(size), kMinExponent);
    const int digits = ((exponent - kMinExponent) << kFraction) +
                       std::lrint(std::ldexp(size, kFraction - exponent));
    bits = std::isnan(value) ? kNan : std::min(digits, kOverflow);
    if (std::signbit(value)) bits |= kSign;
  }
  operator double() const {
    const int digits = bits % kSign;
    const int binade = std::max(digits >> kFraction, 1) - 1;
    double size = std::ldexp(digits - (binade << kFraction),
                             binade + kMinExponent - kFraction);
    if (digits >= kOverflow) size = INFINITY;
    if (digits > kOverflow || digits == kNan) size = NAN;
    return bits >= kSign ? -size : size;
  }
};
)";

constexpr const char* kSparse = R"(
template <typename T>
std::vector<T> Sparse(size_t size, T fill,
                      const std::vector<std::pair<int, T>>& others) {
  std::vector<T> values(size, fill);
  for (const auto& [i, value] : others) values[i] = value;
  return values;
}
)";

constexpr const char* kUnpack = R"(
// Reads little-endian elements from hexadecimal.
template <typename T>
std::vector<T> Unpack(const char* hex) {
  const auto digit = [](char c) { return c < 'a' ? c - '0' : c - 'a' + 10; };
  std::vector<T> values;
  for (T value; *hex != 0; values.push_back(value)) {
    if (*hex == '\n') ++hex;
    auto* bytes = reinterpret_cast<unsigned char*>(&value);
    for (size_t i = 0; i < sizeof(T); ++i, hex += 2) {
      bytes[i] = 16 * digit(hex[0]) + digit(hex[1]);
    }
  }
  return values;
}
)";

constexpr const char* kShow = R"(
template <typename T>
void Show(const char* name, const Tensor<T>& t) {
  std::cout.precision(sizeof(T) < 4 || sizeof(std::real(+t[0])) == 4 ? 9 : 17);
  std::cout << name << " = [";
  for (int64_t i = 0; i < std::min<int64_t>(t.size, 32); ++i) {
    std::cout << (i > 0 ? ", " : "") << +t[i];
  }
  std::cout << (t.size > 32 ? ", ...]" : "]") << std::endl;
}
)";

constexpr const char* kCompare = R"code(
// Prints the elements that differ most. All NaNs count as equal.
template <typename T>
void Compare(const char* name, const Tensor<T>& got, const Tensor<T>& expected,
             int precision = 0, int min_exponent = 0) {
  std::vector<std::pair<double, int64_t>> differences;
  for (int64_t i = 0; i < got.size; ++i) {
    const std::complex<long double> a = +got[i], b = +expected[i];
    long double error = -1, size = 0;
    for (const auto& [p, q] : {std::pair(a.real(), b.real()),
                               std::pair(a.imag(), b.imag())}) {
      if (std::isfinite(q)) size = std::max(size, std::abs(q));
      if (std::isnan(p) && std::isnan(q)) continue;
      if (p == q && std::signbit(p) == std::signbit(q)) continue;
      error = std::isnan(p - q) ? INFINITY : std::max(error, std::abs(p - q));
    }
    if (error < 0) continue;
    const int exponent = std::max(std::ilogb(size), min_exponent);
    if (precision > 0) error = std::ldexp(error, precision - 1 - exponent);
    differences.emplace_back(-error, i);
  }
  std::cout << name << ": " << differences.size() << " of " << got.size
            << " elements differ"
            << (differences.empty() ? "\n" : ", which need not be a fault\n");
  std::sort(differences.begin(), differences.end());
  if (differences.size() > 10) differences.resize(10);
  for (const auto& [minus_error, i] : differences) {
    std::string at;
    int64_t rest = i;
    for (size_t axis = got.shape.size(); axis-- > 0; rest /= got.shape[axis]) {
      at = (axis > 0 ? ", " : "") + std::to_string(rest % got.shape[axis]) + at;
    }
    std::cout.precision(precision > 24 ? 17 : 9);
    std::cout << "  " << name << "[" << at << "] = " << +got[i] << ", expected "
              << +expected[i];
    std::cout.precision(6);
    if (precision > 0 && std::isfinite(minus_error)) {
      std::cout << " (" << -minus_error << " ulp)";
    }
    std::cout << "\n";
  }
}
)code";

constexpr const char* kWatch = R"(
// Returns a function that tells of changes in an input, or around a tensor.
template <typename T>
auto Watch(const char* name, const Tensor<T>& t, bool is_output) {
  return [name, &t, is_output, before = t.memory]() mutable {
    for (int64_t i = 0; is_output && i < t.size; ++i) {
      const auto* element = reinterpret_cast<unsigned char*>(&t[i]);
      std::memcpy(&before[element - t.memory.data()], element, sizeof(T));
    }
    size_t changed = 0;
    for (size_t i = 0; i < before.size(); ++i) {
      changed += before[i] != t.memory[i];
    }
    std::cout << name << ": " << changed << " bytes changed that must not\n";
  };
}
)";

constexpr const char* kNoKernel = R"(
int NoKernelYet() {
  std::cout << "No kernel is called yet.\n";
  return 0;
}
)";

// For rows that lie gigabytes apart.
std::string WithLazyMemory(const char* tensor) {
  return absl::StrReplaceAll(
      tensor,
      {{"#include <vector>\n", "#include <vector>\n\n#include <sys/mman.h>\n"},
       {"Each byte that is given no value is 0xff, so that it reads as NaN.",
        "Only the pages that are touched take memory."},
       {"std::vector<unsigned char> memory;", "unsigned char* memory;"},
       {"memory.assign((below + above) * sizeof(T) + 1024, 0xff);",
        "memory = static_cast<unsigned char*>(\n"
        "        mmap(nullptr, (below + above) * sizeof(T) + 1024, PROT_READ | "
        "PROT_WRITE,\n"
        "             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));"}});
}

bool IsSmallFloat(DType dtype) {
  return Is(dtype, kFloat) && Info(dtype).bytes < 4;
}

std::string CppType(DType dtype) {
  const DTypeInfo& info = Info(dtype);
  switch (info.kind) {
    case kBool:
      return "bool";
    case kSigned:
    case kUnsigned:
      return absl::StrCat(info.long_name, "_t");
    case kComplex:
      return "std::complex<" + CppType(PartType(dtype)) + ">";
    case kFloat:
      break;
  }
  if (!IsSmallFloat(dtype)) return dtype == f32 ? "float" : "double";
  std::string name = info.name;
  name[0] = absl::ascii_toupper(name[0]);
  return name;
}

// Those of the template in kSmallFloat.
std::string SmallFloatArguments(DType dtype) {
  const DTypeInfo& info = Info(dtype);
  const auto bits_of = [&](double value) -> unsigned {
    Tensor one(dtype, {});
    WritePart(one, 0, value);
    return info.bytes == 1 ? LoadAs<uint8_t>(one, 0) : LoadAs<uint16_t>(one, 0);
  };
  return absl::StrFormat("uint%d_t, %d, %d, %#x, %#x", 8 * info.bytes,
                         info.format->precision - 1, info.format->min_exponent,
                         bits_of(kInfinity), bits_of(kNan));
}

// No literal is the least int64_t: its minus is an operator.
std::string Integer(int64_t value) {
  return value == INT64_MIN ? "INT64_MIN" : std::to_string(value);
}

std::string Braced(const Ints& list) {
  std::vector<std::string> items;
  for (const int64_t value : list) items.push_back(Integer(value));
  return absl::StrCat("{", absl::StrJoin(items, ", "), "}");
}

std::string Real(double part, DType dtype) {
  if (std::isfinite(part)) {
    return Decimal(part, dtype) + (PartType(dtype) == f64 ? "" : "f");
  }
  return absl::StrCat(std::signbit(part) ? "-" : "",
                      std::isnan(part) ? "NAN" : "INFINITY");
}

std::string Element(const Tensor& tensor, int64_t i) {
  const DType dtype = tensor.dtype();
  if (dtype == i64) return Integer(LoadAs<int64_t>(tensor, i));
  if (Is(dtype, kFloat)) return Real(ReadPart(tensor, i), dtype);
  if (!Is(dtype, kComplex)) {
    return ElementText(tensor, i) + (dtype == u64 ? "u" : "");
  }
  return absl::StrCat("{", Real(ReadPart(tensor, 2 * i), dtype), ", ",
                      Real(ReadPart(tensor, 2 * i + 1), dtype), "}");
}

std::string Constant(const std::string& name, const Attr& attr) {
  const char* type = "constexpr bool ";
  std::string value = ToText(attr);
  if (const auto* list = std::get_if<Ints>(&attr.value)) {
    type = "const Ints ";
    value = Braced(*list);
  } else if (const auto* integer = std::get_if<int64_t>(&attr.value)) {
    type = "constexpr int64_t ";
    value = Integer(*integer);
  } else if (const auto* real = std::get_if<double>(&attr.value)) {
    type = "constexpr double ";
    value = Real(*real, f64);
  } else if (std::holds_alternative<std::string>(attr.value)) {
    return absl::StrCat("  [[maybe_unused]] constexpr char ", name,
                        "[] = ", Quoted(value), ";\n");
  }
  return absl::StrCat("  [[maybe_unused]] ", type, name, " = ", value, ";\n");
}

class CppPrinter {
 public:
  explicit CppPrinter(const Program& program) : program_(program) {}

  std::string Print() {
    Need(program_.SpreadsRows() ? WithLazyMemory(kTensor).c_str() : kTensor);
    DefineSmallFloats();
    for (const auto& [name, attr] : program_.attrs) {
      main_ += Constant(name, attr);
    }
    for (const Variable& x : program_.inputs)
      Declare(x.name, x, x.layout, x.values);
    for (const Variable& y : program_.outputs) DeclareOutput(y);
    Watch(/*checks=*/false);
    MarkThePlace();
    for (const Variable& y : program_.outputs) Compare(y);
    Watch(/*checks=*/true);
    return absl::StrCat(Comment("// ", program_.header), helpers_,
                        "\nint main() {\n", main_, "}\n");
  }

 private:
  void Need(const char* helper) {
    if (helpers_.find(helper) == helpers_.npos) helpers_ += helper;
  }

  void DefineSmallFloats() {
    for (const DType dtype : DTypesOf(kFloat)) {
      if (!IsSmallFloat(dtype) || !program_.Uses(dtype)) continue;
      Need(kSmallFloat);
      absl::StrAppend(&helpers_, "using ", CppType(dtype), " = SmallFloat<",
                      SmallFloatArguments(dtype), ">;\n");
    }
  }

  std::string Values(const Tensor& tensor) {
    if (tensor.repeats())
      return Values(Repeating(tensor, {tensor.stored()}, tensor.stored()));
    const std::string type = CppType(tensor.dtype());
    const Spelling spelling = SpellingOf(tensor);
    if (spelling.form == Spelling::kPacked) {
      Need(kUnpack);
      return absl::StrCat("Unpack<", type, ">(R\"(", HexLines(tensor), ")\")");
    }
    const bool sparse = spelling.form == Spelling::kSparse;
    std::vector<std::string> items;
    for (const int64_t i : spelling.elements) {
      const std::string value = Element(tensor, i);
      items.push_back(sparse ? absl::StrCat("{", i, ", ", value, "}") : value);
    }
    std::string list = "{" + Listed(items, 2) + "}";
    if (!sparse) return list;
    Need(kSparse);
    return absl::StrCat("Sparse<", type, ">(", tensor.size(), ", ",
                        Element(tensor, spelling.fill), ", ", list, ")");
  }

  void Declare(const std::string& name, const Variable& like,
               const Layout& layout, const Tensor* values) {
    absl::StrAppend(&main_, "  Tensor<", CppType(like.dtype), "> ", name,
                    "(Ints", Braced(like.shape));
    if (values != nullptr || layout != Layout()) {
      main_ += ", " + (values != nullptr ? Values(*values) : "{}");
    }
    if (layout != Layout()) {
      absl::StrAppend(&main_, ", /*strides=*/", Braced(layout.strides),
                      ", /*offset=*/", layout.offset);
    }
    main_ += ");\n";
  }

  void DeclareOutput(const Variable& y) {
    if (program_.content.in_place && &y == &program_.outputs[0]) {
      absl::StrAppend(&main_, "  auto& ", y.name, " = ",
                      program_.inputs[0].name, ";  // In place.\n");
    } else {
      Declare(y.name, y, y.layout, nullptr);
    }
    if (y.values == nullptr) return;
    Declare("expected_" + y.name, y, {}, y.values);
    Need(kShow);
    absl::StrAppend(&main_, "  Show(\"expected ", y.name, "\", expected_",
                    y.name, ");\n");
  }

  void Watch(bool checks) {
    for (const auto& [name, is_output] : program_.watched) {
      Need(kWatch);
      main_ += checks ? absl::StrCat("  check_", name, "();\n")
                      : absl::StrCat("  auto check_", name, " = Watch(\"", name,
                                     "\", ", name, ", /*is_output=*/",
                                     is_output ? "true" : "false", ");\n");
    }
  }

  void MarkThePlace() {
    Need(kNoKernel);
    if (program_.is_invalid) {
      main_ += "  std::cout << \"A kernel must refuse this call.\\n\";\n";
    }
    absl::StrAppend(
        &main_, "\n",
        Comment("  // ", Invitation(program_) +
                             " Each tensor has .data, .shape and .strides."),
        "  return NoKernelYet();\n", program_.is_invalid ? "" : "\n");
  }

  void Compare(const Variable& y) {
    if (y.values == nullptr) {
      Need(kShow);
      absl::StrAppend(&main_, "  Show(\"", y.name, "\", ", y.name, ");\n");
      return;
    }
    Need(kCompare);
    absl::StrAppend(&main_, "  Compare(\"", y.name, "\", ", y.name,
                    ", expected_", y.name, UlpArguments(y.dtype), ");\n");
  }

  const Program& program_;
  std::string helpers_;
  std::string main_;
};

}  // namespace

std::string CppProgram(const Program& program) {
  return CppPrinter(program).Print();
}

}  // namespace tc
