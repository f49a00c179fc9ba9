// The program in C++17.
#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "report/export/cpp_helpers.h"
#include "report/export/program.h"
#include "report/export/quoting.h"
#include "report/export/values.h"
#include "tensor/text.h"

namespace tc {
namespace {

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
    Need(program_.SpreadsRows() ? WithLazyMemory(cpp_helpers::kTensor).c_str()
                                : cpp_helpers::kTensor);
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
      const Format& format = *Info(dtype).format;
      Need(format.has_minus_zero ? cpp_helpers::kSmallFloat
                                 : cpp_helpers::kFiniteByte);
      absl::StrAppend(&helpers_, "using ", CppType(dtype), " = ",
                      format.has_minus_zero
                          ? "SmallFloat<" + SmallFloatArguments(dtype)
                          : absl::StrCat("FiniteByte<", format.precision - 1,
                                         ", ", format.min_exponent),
                      ">;\n");
    }
  }

  std::string Values(const Tensor& tensor) {
    if (tensor.repeats())
      return Values(Repeating(tensor, {tensor.stored()}, tensor.stored()));
    const std::string type = CppType(tensor.dtype());
    const Spelling spelling = SpellingOf(tensor);
    if (spelling.form == Spelling::kPacked) {
      Need(cpp_helpers::kUnpack);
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
    Need(cpp_helpers::kSparse);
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
    Need(cpp_helpers::kShow);
    absl::StrAppend(&main_, "  Show(\"expected ", y.name, "\", expected_",
                    y.name, ");\n");
  }

  void Watch(bool checks) {
    for (const auto& [name, is_output] : program_.watched) {
      Need(cpp_helpers::kWatch);
      main_ += checks ? absl::StrCat("  check_", name, "();\n")
                      : absl::StrCat("  auto check_", name, " = Watch(\"", name,
                                     "\", ", name, ", /*is_output=*/",
                                     is_output ? "true" : "false", ");\n");
    }
  }

  void MarkThePlace() {
    Need(cpp_helpers::kNoKernel);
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
      Need(cpp_helpers::kShow);
      absl::StrAppend(&main_, "  Show(\"", y.name, "\", ", y.name, ");\n");
      return;
    }
    Need(cpp_helpers::kCompare);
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
