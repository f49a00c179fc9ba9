// The programs for NumPy and PyTorch.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include "report/export/libraries.h"
#include "report/export/program.h"
#include "report/export/quoting.h"
#include "report/export/values.h"
#include "tensor/text.h"

namespace tc {
namespace {

constexpr const char* kNumpyImports = R"(
from math import frexp, inf, isfinite, ldexp, nan, prod

import numpy as np
)";

constexpr const char* kTorchImports = R"(
from math import frexp, inf, isfinite, ldexp, nan, prod

import torch
import torch.nn.functional as F

DEVICE = "cpu"
)";

constexpr const char* kNumpyTensor = R"(

def tensor(dtype, shape, values=None, strides=None, offset=0):
    """Strides count elements, and the first lies `offset` elements past a 256-byte
    boundary. Each byte that is given no value is 0xff, so that it reads as NaN."""
    size = np.dtype(dtype).itemsize
    strides = strides or [prod(shape[i + 1 :]) for i in range(len(shape))]
    reach = [max(n - 1, 0) * stride * size for n, stride in zip(shape, strides)]
    memory = np.full(sum(map(abs, reach)) + 1024, 0xFF, np.uint8)
    first = 256 - sum(r for r in reach if r < 0)
    first += (offset * size - memory.ctypes.data - first) % 256
    t = np.ndarray(shape, dtype, memory, first, [s * size for s in strides])
    if values is not None:
        t.flat = np.array(values, dtype)  # Fewer values repeat.
    return t
)";

constexpr const char* kTorchTensor = R"(

def tensor(dtype, shape, values=None, strides=None, offset=0):
    """Strides count elements, and the first lies `offset` elements past a 256-byte
    boundary. Each byte that is given no value is 0xff, so that it reads as NaN."""
    size = dtype.itemsize
    strides = strides or [prod(shape[i + 1 :]) for i in range(len(shape))]
    reach = sum(max(n - 1, 0) * stride * size for n, stride in zip(shape, strides))
    memory = torch.full([reach + 1024], 0xFF, dtype=torch.uint8, device=DEVICE)
    first = 256 + (offset * size - memory.data_ptr()) % 256
    t = memory.view(dtype).as_strided(shape, strides, first // size)
    if values is not None:
        wider = {torch.bfloat16: torch.float32, torch.float8_e5m2: torch.float16}
        if dtype in wider:  # Its upper half: a conversion would change a NaN's bits.
            values = torch.tensor(values, dtype=wider[dtype]).view(dtype)[1::2]
        stored = tuple(slice(None if stride else 1) for stride in strides)
        values = torch.as_tensor(values, dtype=dtype)
        if 0 < len(values) < prod(shape):  # Fewer values repeat.
            values = values.repeat(prod(shape) // len(values) + 1)[: prod(shape)]
        t[stored] = values.reshape(shape)[stored]
    return t
)";

constexpr const char* kPythonSparse = R"(

def sparse(size, fill, others):
    values = [fill] * size
    for i, value in others.items():
        values[i] = value
    return values
)";

constexpr const char* kPythonUnpack = R"(

def unpack(code, text, is_complex=False):
    """Reads little-endian numbers from hexadecimal."""
    import struct

    parts = [p for (p,) in struct.iter_unpack("<" + code, bytes.fromhex(text))]
    return list(map(complex, parts[::2], parts[1::2])) if is_complex else parts
)";

constexpr const char* kPythonShow = R"(

def show(name, t):
    more = "..." if prod(t.shape) > 32 else ""
    print(f"{name} = {t.flatten()[:32].tolist()}{more}", flush=True)
)";

constexpr const char* kPythonCompare = R"code(

def compare(name, got, expected, precision=0, min_exponent=0):
    """Prints the elements that differ most. All NaNs count as equal."""
    differences = []
    pairs = zip(got.flatten().tolist(), expected.flatten().tolist())
    for i, (a, b) in enumerate(pairs):
        if a == b and a.real and (a.imag or not isinstance(a, complex)):
            continue  # Equal, and no zero could have the other sign.
        parts = [(a.real, b.real), (a.imag, b.imag)]
        errors = [abs(p - q) for p, q in parts if repr(p) != repr(q)]
        if not errors:
            continue
        error = max(errors) if all(map(isfinite, errors)) else inf
        if precision:
            size = max([2.0**min_exponent] + [abs(q) for _, q in parts if isfinite(q)])
            error /= ldexp(1, frexp(size)[1] - precision)
        differences.append((-error, i, a, b))
    caveat = ", which need not be a fault" if differences else ""
    print(f"{name}: {len(differences)} of {prod(got.shape)} elements differ{caveat}")
    for minus_error, i, a, b in sorted(differences)[:10]:
        at = [i // prod(got.shape[axis + 1 :]) % n for axis, n in enumerate(got.shape)]
        ulps = f" ({-minus_error:g} ulp)" if precision and isfinite(minus_error) else ""
        print(f"  {name}{at} = {a}, expected {b}{ulps}")
)code";

constexpr const char* kNumpyWatch = R"(

def watch(name, t, is_output):
    """Returns a function that tells of changes in an input, or around a tensor."""
    memory = t.base
    before, values = memory.copy(), t.copy()
)";

constexpr const char* kTorchWatch = R"(

def watch(name, t, is_output):
    """Returns a function that tells of changes in an input, or around a tensor."""
    memory = t.new_empty(0, dtype=torch.uint8).set_(t.untyped_storage())
    before, values = memory.clone(), t.clone()
)";

constexpr const char* kRestOfWatch = R"(
    def check():
        if is_output:
            t[...] = values
        print(f"{name}: {(memory != before).sum()} bytes changed that must not")

    return check
)";

// For rows that lie gigabytes apart.
std::string WithLazyPages(const char* tensor) {
  constexpr const char* kPages = R"(

def pages(size):
    import mmap

    no_reserve = 0x4000
    return mmap.mmap(-1, size, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | no_reserve)
)";
  return kPages +
         absl::StrReplaceAll(
             tensor,
             {{"Each byte that is given no value is 0xff, so that it reads as "
               "NaN.",
               "Only the pages that are touched take memory."},
              {"np.full(sum(map(abs, reach)) + 1024, 0xFF, np.uint8)",
               "np.frombuffer(pages(sum(map(abs, reach)) + 1024), np.uint8)"},
              {"torch.full([reach + 1024], 0xFF, dtype=torch.uint8, "
               "device=DEVICE)",
               "torch.frombuffer(pages(reach + 1024), "
               "dtype=torch.uint8).to(DEVICE)"}});
}

std::string PythonElement(const Tensor& tensor, int64_t i) {
  const DType dtype = tensor.dtype();
  if (dtype == boolean) return ReadInteger(tensor, i) != 0 ? "True" : "False";
  if (Is(dtype, kIntegers)) return ElementText(tensor, i);
  if (Is(dtype, kFloat)) return Decimal(ReadPart(tensor, i), dtype);
  // a + bj would be a sum, which loses -0.0 and spreads NaN.
  return absl::StrCat("complex(", Decimal(ReadPart(tensor, 2 * i), dtype), ", ",
                      Decimal(ReadPart(tensor, 2 * i + 1), dtype), ")");
}

std::string PythonConstant(const Attr& attr) {
  if (const auto* flag = std::get_if<bool>(&attr.value)) {
    return *flag ? "True" : "False";
  }
  if (const auto* real = std::get_if<double>(&attr.value)) {
    return Decimal(*real, f64);
  }
  const auto* text = std::get_if<std::string>(&attr.value);
  if (text == nullptr) return ToText(attr);
  if (std::ranges::all_of(*text, [](unsigned char c) { return c < 128; })) {
    return Quoted(*text);
  }
  return "b" + Quoted(*text) + ".decode(errors=\"surrogateescape\")";
}

std::string Packed(const Tensor& tensor) {
  // The struct module lacks the small floats, or loses the sign of their NaNs.
  if (Is(tensor.dtype(), kFloat) && Info(tensor.dtype()).bytes < 4) {
    Tensor wide(f32, tensor.shape());
    for (int64_t i = 0; i < wide.size(); ++i) WritePart(wide, i, tensor[i]);
    return Packed(wide);
  }
  // The struct module has the letters that NumPy has.
  const std::string code(1, Info(PartType(tensor.dtype())).numpy_letter);
  return absl::StrCat(
      "unpack(\"", code, "\", \"\"\"", HexLines(tensor), "\"\"\"",
      Is(tensor.dtype(), kComplex) ? ", is_complex=True)" : ")");
}

class PythonPrinter {
 public:
  PythonPrinter(const Program& program, Library library)
      : program_(program),
        library_(library),
        is_torch_(library == Library::kTorch) {}

  std::string Print() {
    Need(is_torch_ ? kTorchImports : kNumpyImports);
    ImportMissingDTypes();
    const char* tensor = is_torch_ ? kTorchTensor : kNumpyTensor;
    Need(program_.SpreadsRows() ? WithLazyPages(tensor) : tensor);
    for (const auto& [name, attr] : program_.attrs) {
      absl::StrAppend(&main_, name, " = ", PythonConstant(attr), "\n");
    }
    for (const Variable& x : program_.inputs)
      Declare(x.name, x, x.layout, x.values);
    for (const Variable& y : program_.outputs) DeclareOutput(y);
    for (const auto& [name, is_output] : program_.watched) {
      Need(absl::StrCat(is_torch_ ? kTorchWatch : kNumpyWatch, kRestOfWatch));
      absl::StrAppend(&main_, "check_", name, " = watch(\"", name, "\", ", name,
                      ", is_output=", PythonConstant(is_output), ")\n");
    }
    if (program_.is_invalid) {
      absl::StrAppend(&main_, "print(\"A kernel must refuse this call.\")\n\n",
                      Comment("# ", Invitation(program_)),
                      "print(\"No kernel is called yet.\")\n");
    } else {
      CallAndCompare();
    }
    for (const auto& [name, is_output] : program_.watched) {
      absl::StrAppend(&main_, "check_", name, "()\n");
    }
    return absl::StrCat(Comment("# ", program_.header), helpers_, "\n\n",
                        main_);
  }

 private:
  void Need(const std::string& helper) {
    if (helpers_.find(helper) == helpers_.npos) helpers_ += helper;
  }

  void ImportMissingDTypes() {
    for (const DType dtype : DTypesOf(kFloat)) {
      if (is_torch_ || !NumpyLacks(dtype) || !program_.Uses(dtype)) continue;
      const std::string name = LibraryType(dtype, library_);
      absl::StrAppend(&helpers_, "\ntry:\n    from ml_dtypes import ", name,
                      "\nexcept ImportError:  # NumPy lacks it, but float32 "
                      "holds its values exactly.\n    ",
                      name, " = np.float32\n");
    }
  }

  std::string Values(const Tensor& tensor) {
    if (tensor.repeats())
      return Values(Repeating(tensor, {tensor.stored()}, tensor.stored()));
    const Spelling spelling = SpellingOf(tensor);
    if (spelling.form == Spelling::kPacked) {
      Need(kPythonUnpack);
      return Packed(tensor);
    }
    const bool sparse = spelling.form == Spelling::kSparse;
    std::vector<std::string> items;
    for (const int64_t i : spelling.elements) {
      const std::string value = PythonElement(tensor, i);
      items.push_back(sparse ? absl::StrCat(i, ": ", value) : value);
    }
    if (!sparse) return "[" + Listed(items, 0) + "]";
    Need(kPythonSparse);
    return absl::StrCat("sparse(", tensor.size(), ", ",
                        PythonElement(tensor, spelling.fill), ", {",
                        Listed(items, 0), "})");
  }

  void Declare(const std::string& name, const Variable& like, Layout layout,
               const Tensor* values) {
    const auto negative = [](int64_t stride) { return stride < 0; };
    if (is_torch_ && std::ranges::any_of(layout.strides, negative)) {
      main_ += Comment("# ", "torch has no negative strides. The case has " +
                                 ToText(layout.strides) + ".");
      for (int64_t& stride : layout.strides) stride = std::abs(stride);
    }
    absl::StrAppend(&main_, name, " = tensor(",
                    LibraryType(like.dtype, library_), ", ",
                    ToText(like.shape));
    if (values != nullptr) main_ += ", " + Values(*values);
    if (!layout.strides.empty()) main_ += ", strides=" + ToText(layout.strides);
    if (layout.offset != 0) absl::StrAppend(&main_, ", offset=", layout.offset);
    main_ += ")\n";
  }

  void DeclareOutput(const Variable& y) {
    if (program_.content.in_place && &y == &program_.outputs[0]) {
      absl::StrAppend(&main_, y.name, " = ", program_.inputs[0].name,
                      "  # In place.\n");
    } else {
      Declare(y.name, y, y.layout, nullptr);
    }
    Need(kPythonShow);
    if (y.values == nullptr) return;
    Declare("expected_" + y.name, y, {}, y.values);
    absl::StrAppend(&main_, "show(\"expected ", y.name, "\", expected_", y.name,
                    ")\n");
  }

  void CallAndCompare() {
    std::vector<std::string> lines = LibraryCall(program_, library_);
    std::string invitation = Invitation(program_);
    if (lines.empty()) {
      lines = {"raise NotImplementedError(\"no kernel is called yet\")"};
    } else {
      absl::StrAppend(&invitation, " Until then, the result is ",
                      is_torch_ ? "PyTorch" : "NumPy", "'s.");
    }
    // Any others define functions.
    const std::string call = lines.back();
    lines.pop_back();
    main_ += "\ntry:\n";
    for (const std::string& line : lines) main_ += "    " + line + "\n";
    absl::StrAppend(&main_, lines.empty() ? "" : "\n",
                    Comment("    # ", invitation), "    ", call,
                    "\nexcept Exception as error:\n"
                    "    print(f\"No result: {error!r}\")\nelse:\n");
    for (const Variable& y : program_.outputs) {
      if (y.values == nullptr) {
        absl::StrAppend(&main_, "    show(\"", y.name, "\", ", y.name, ")\n");
        continue;
      }
      Need(kPythonCompare);
      absl::StrAppend(&main_, "    compare(\"", y.name, "\", ", y.name,
                      ", expected_", y.name, UlpArguments(y.dtype), ")\n");
    }
  }

  const Program& program_;
  Library library_;
  bool is_torch_;
  std::string helpers_;
  std::string main_;
};

}  // namespace

std::string PythonProgram(const Program& program, Library library) {
  return PythonPrinter(program, library).Print();
}

}  // namespace tc
