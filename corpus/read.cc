#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <fstream>
#include <iterator>

#include "base/json.h"
#include "corpus/case_file.h"
#include "corpus/edit.h"
#include "corpus/formula_json.h"
#include "corpus/npy.h"
#include "tensor/elements.h"
#include "tensor/json.h"
#include "tensor/layout.h"
#include "tensor/text.h"

namespace tc {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kFormatVersion = 4;

Int128 AsInteger(const Json& json, DType dtype) {
  Int128 value = 0;
  if (json.is_boolean()) {
    value = json.get<bool>();
  } else if (json.is_number_unsigned()) {
    value = json.get<uint64_t>();
  } else {
    value = AsInt(json);
  }
  if (value < Least(dtype) || value > Greatest(dtype)) {
    Fail(ToText(json), " is out of ", Name(dtype), "'s range");
  }
  return value;
}

double AsPart(const Json& json, DType dtype) {
  const Format& format = *Info(dtype).format;
  const double value = AsNumber(json);
  if ((std::isinf(format.Round(value)) &&
       !(std::isinf(value) && format.has_infinity)) ||
      (std::isnan(value) && !format.has_nan) ||
      (format.is_positive && format.Round(value) <= 0)) {
    Fail(ToText(json), " is out of ", Name(dtype), "'s range");
  }
  return value;
}

void ReadElement(const Json& json, Tensor& tensor, int64_t i) {
  const DType dtype = tensor.dtype();
  if (!Is(dtype, kInexact)) {
    WriteInteger(tensor, i, AsInteger(json, dtype));
  } else if (!Is(dtype, kComplex)) {
    WritePart(tensor, i, AsPart(json, dtype));
  } else if (!json.is_array()) {
    WritePart(tensor, 2 * i, AsPart(json, dtype));
    WritePart(tensor, 2 * i + 1, 0);
  } else {
    if (json.size() != 2) Fail("expected [real, imaginary]");
    WritePart(tensor, 2 * i, AsPart(json[0], dtype));
    WritePart(tensor, 2 * i + 1, AsPart(json[1], dtype));
  }
}

void ReadValues(const Json& json, Tensor& tensor) {
  if (std::ssize(AsArray(json)) != tensor.size()) {
    Fail("there are ", json.size(), ", but the shape ", ToText(tensor.shape()),
         " holds ", tensor.size());
  }
  for (int64_t i = 0; i < tensor.size(); ++i) ReadElement(json[i], tensor, i);
}

void ReadRepeating(const Json& json, Tensor& tensor) {
  if (AsArray(json).empty() || std::ssize(json) > tensor.size())
    Fail("there are ", json.size(), ", but there must be from 1 to ",
         tensor.size());
  for (int64_t i = 0; i < tensor.stored(); ++i) ReadElement(json[i], tensor, i);
}

void ReadFill(const Json& json, Tensor& tensor) {
  Tensor fill(tensor.dtype(), {});
  ReadElement(json, fill, 0);
  const size_t size = tensor.byte_size();
  if (size == 0) return;
  std::memcpy(tensor.data(), fill.data(), fill.byte_size());
  for (size_t done = fill.byte_size(); done < size; done *= 2) {
    std::memcpy(tensor.data() + done, tensor.data(),
                std::min(done, size - done));
  }
}

void ReadExceptions(const Json& json, Tensor& tensor) {
  for (const Json& entry : AsArray(json)) {
    if (AsArray(entry).size() != 2) Fail("expected [flat index, value]");
    const int64_t i = AsInt(entry[0]);
    if (i < 0 || i >= tensor.size()) {
      Fail("index ", i, " is outside the tensor's ", tensor.size(),
           " elements");
    }
    ReadElement(entry[1], tensor, i);
  }
}

bool ParseHex(std::string_view text, uint64_t& value) {
  if (text.starts_with("0x") || text.starts_with("0X")) text.remove_prefix(2);
  const char* first = text.data();
  const char* last = first + text.size();
  const auto [end, error] = std::from_chars(first, last, value, 16);
  return error == std::errc() && end == last;
}

void ReadNanBits(const Json& json, Tensor& tensor) {
  const int64_t bytes = Info(PartType(tensor.dtype())).bytes;
  for (const Json& entry : AsArray(json)) {
    if (AsArray(entry).size() != 2) Fail("expected [flat index, bits]");
    const int64_t part = AsInt(entry[0]);
    uint64_t bits = 0;
    if (!ParseHex(AsText(entry[1]), bits) ||
        (bytes < 8 && bits >> 8 * bytes != 0)) {
      FailExpecting("the bits of one value, in hexadecimal", entry[1]);
    }
    const auto is_nan = [&] { return std::isnan(ReadPart(tensor, part)); };
    if (part < 0 || part >= PartCount(tensor) || !is_nan())
      Fail("there is no NaN at index ", part);
    std::memcpy(tensor.data() + part * bytes, &bits, bytes);
    if (!is_nan()) Fail(ToText(entry[1]), " is not a NaN");
  }
}

Layout AsLayout(const Json& json) {
  Layout layout;
  ReadKeyInto(layout.strides, json, "strides", AsInts);
  ReadKeyInto(layout.offset, json, "offset", AsInt);
  if (layout.offset < 0 || layout.offset > kElementLimit) {
    Fail("the offset must be from 0 to ", kElementLimit);
  }
  return layout;
}

int64_t StoredCount(const Json& json, const Shape& shape) {
  return json.contains("repeat") ? std::ssize(json["repeat"]) : Volume(shape);
}

Tensor AsInlineTensor(const Json& json, const Shape& shape) {
  Tensor tensor(ReadKey(json, "dtype", AsDType), shape,
                StoredCount(json, shape));
  const auto read = [&](const char* key, auto reader) {
    ReadKey(json, key, [&](const Json& value) { reader(value, tensor); });
  };
  if (json.contains("fill")) {
    read("fill", ReadFill);
    if (json.contains("at")) read("at", ReadExceptions);
  } else if (json.contains("repeat")) {
    read("repeat", ReadRepeating);
  } else {
    read("values", ReadValues);
  }
  if (json.contains("nan_bits")) read("nan_bits", ReadNanBits);
  return tensor;
}

std::string AsFileName(const Json& json) {
  std::string name = AsText(json);
  // The system would stop at a NUL, and open another file.
  if (name.empty() || name.find('\0') != std::string::npos) {
    FailExpecting("the name of a file", json);
  }
  return name;
}

// Calls read(stream, header) for the file that a tensor names.
template <typename Read>
auto WithNpy(const Json& json, const fs::path& folder, Read read) {
  const fs::path path = folder / ReadKey(json, "npy", AsFileName);
  return WithContext(path.string(), [&] {
    std::ifstream stream = OpenNpy(path);
    const NpyHeader header = ReadNpyHeader(stream);
    return read(stream, header);
  });
}

Tensor AsNpyTensor(const Json& json, const Shape& shape,
                   const fs::path& folder) {
  std::optional<DType> dtype;
  ReadKeyInto(dtype, json, "dtype", AsDType);
  return WithNpy(json, folder, [&](std::istream& in, const NpyHeader& header) {
    if (header.shape != shape) {
      Fail("it has the shape ", ToText(header.shape), ", not ", ToText(shape));
    }
    return ReadNpyData(in, header, dtype);
  });
}

// All that can be known of a tensor without allocating it.
Shape CheckedShape(const Json& json, const fs::path& folder) {
  RequireKeys(json, {"dtype", "shape", "values", "fill", "at", "npy", "strides",
                     "offset", "nan_bits", "repeat"});
  for (const auto& [one, other] : {std::pair("values", "fill"),
                                   {"values", "npy"},
                                   {"fill", "npy"},
                                   {"repeat", "values"},
                                   {"repeat", "fill"},
                                   {"repeat", "npy"},
                                   {"nan_bits", "npy"}}) {
    if (json.contains(one) && json.contains(other)) {
      Fail("give '", one, "' or '", other, "', not both");
    }
  }
  if (json.contains("at") && !json.contains("fill")) {
    Fail("'at' needs a 'fill'");
  }
  if (json.contains("npy") && !json.contains("shape")) {
    return WithNpy(json, folder, [](std::istream&, const NpyHeader& header) {
      return header.shape;
    });
  }
  Shape shape = ReadKey(json, "shape", AsInts);
  if (shape.size() > kMaxRank) {
    Fail("rank ", shape.size(), " is past the limit of ", kMaxRank);
  }
  return shape;
}

Tensor AsTensor(const Json& json, const Shape& shape, const fs::path& folder) {
  Layout layout = AsLayout(json);
  Tensor tensor = json.contains("npy") ? AsNpyTensor(json, shape, folder)
                                       : AsInlineTensor(json, shape);
  tensor.layout() = std::move(layout);
  return tensor;
}

std::vector<Tensor> AsInputs(const Json& json, const fs::path& folder) {
  std::vector<Shape> shapes;
  int64_t total = 0;
  for (const Json& input : AsArray(json)) {
    shapes.push_back(WithContext(absl::StrCat("tensor ", shapes.size()),
                                 [&] { return CheckedShape(input, folder); }));
    total += StoredCount(input, shapes.back());
    if (total > kElementLimit) {
      Fail("with the shape ", ToText(shapes.back()),
           input.contains("npy") ? " of " + ToText(input["npy"]) : "",
           " they are past the limit of ", kElementLimit, " elements");
    }
  }
  std::vector<Tensor> inputs;
  inputs.reserve(shapes.size());
  for (size_t i = 0; i < shapes.size(); ++i) {
    inputs.push_back(WithContext(absl::StrCat("tensor ", i), [&] {
      return AsTensor(json[i], shapes[i], folder);
    }));
  }
  return inputs;
}

Output AsOutput(const Json& json) {
  RequireKeys(json, {"dtype", "strides", "offset"});
  Output output = {.layout = AsLayout(json)};
  ReadKeyInto(output.dtype, json, "dtype", AsDType);
  return output;
}

SampleCounts AsSampleCounts(const Json& json) {
  const SampleCounts sample = {
      ReadKey(AsObject(json), "size", AsInt), ReadKey(json, "cases", AsInt),
      ReadKey(json, "failed", AsInt), ReadKey(json, "wrong", AsNumber)};
  if (sample.size < 1 || sample.failed < 0 || sample.failed > sample.cases ||
      !(sample.wrong >= 0 &&
        sample.wrong <= static_cast<double>(sample.failed))) {
    Fail("its numbers do not agree");
  }
  return sample;
}

Baseline AsBaseline(const Json& json) {
  return {ReadKey(AsObject(json), "small", AsSampleCounts),
          ReadKey(json, "large", AsSampleCounts),
          ReadKey(json, "worst", AsNumber),
          ReadKey(json, "worst_anywhere", AsNumber),
          ReadKey(json, "gross", AsBool)};
}

// Other tools may note more here, so unknown keys pass.
Found AsFound(const Json& json) {
  Found found;
  ReadKeyInto(found.backend, AsObject(json), "backend", AsText);
  ReadKeyInto(found.kernel, json, "kernel", AsText);
  ReadKeyInto(found.property, json, "property", AsText);
  ReadKeyInto(found.message, json, "message", AsText);
  ReadKeyInto(found.baseline, json, kBaselineKey, AsBaseline);
  ReadKeyInto(found.intermittent, json, kIntermittentKey, AsBool);
  ReadKeyInto(found.needs_extreme_values, json, kExtremeValuesKey, AsBool);
  return found;
}

// All of a case but its op.
void ReadCall(const Json& json, const fs::path& folder, Case& c) {
  ReadKeyInto(c.attrs, json, "attrs", AsAttrs);
  c.inputs = ReadKey(json, "inputs",
                     [&](const Json& list) { return AsInputs(list, folder); });
  ReadKeyInto(c.outputs, json, "outputs",
              [](const Json& list) { return AsList(list, AsOutput); });
  ReadKeyInto(c.in_place, json, "in_place", AsBool);
}

bool AnyInputHas(const Json& call, const char* key) {
  return std::ranges::any_of(
      ReadKey(call, "inputs", [](const Json& list) { return &AsArray(list); })
          ->get_ref<const Json::array_t&>(),
      [&](const Json& input) { return input.contains(key); });
}

void ReadEarlierCases(const Json& json, CaseFile& file) {
  int64_t count = 0;
  int64_t elements = 0;
  for (const Json& entry : AsArray(json)) {
    WithContext(absl::StrCat("case ", file.before.size()), [&] {
      RequireKeys(entry, {"attrs", "inputs", "outputs", "in_place", "times",
                          "invalid", "formula"});
      if (AnyInputHas(entry, "npy")) Fail("its values must be in the file");
      EarlierCase& one = file.before.emplace_back();
      one.content.op = file.content.op;
      ReadKeyInto(one.times, entry, "times", AsInt);
      if (one.times < 1) Fail("'times' must be 1 or more");
      if (one.times > kMostEarlierCases - count)
        Fail("they are past the limit of ", kMostEarlierCases, " cases");
      count += one.times;
      ReadKeyInto(one.is_invalid, entry, "invalid", AsBool);
      ReadCall(entry, {}, one.content);
      ReadKeyInto(file.earlier_formulas.emplace_back(), entry, "formula",
                  AsFormula);
      file.keeps_nan_bits |= AnyInputHas(entry, "nan_bits");
      elements += one.content.InputElements();
      if (elements > kElementLimit)
        Fail("they are past the limit of ", kElementLimit, " input elements");
    });
  }
}

}  // namespace

Tensor AsLiteral(const Json& json, int64_t most_elements) {
  RequireKeys(json, {"dtype", "shape", "values", "fill", "at"});
  const Shape shape = CheckedShape(json, {});
  if (Volume(shape) > most_elements)
    Fail("the formula's tensors are past its limit of elements, which leaves ",
         most_elements, " for this one");
  if (Is(ReadKey(json, "dtype", AsDType), kComplex))
    Fail("a formula has no complex values");
  return AsInlineTensor(json, shape);
}

int64_t Footprint(const Case& c) {
  int64_t elements = 0;
  const auto add = [&](const Shape& shape, const Layout& layout) {
    const Reach reach = ReachOf(shape, StridesOf(shape, layout, {}));
    elements += std::max(reach.end - reach.begin, ElementCount(shape));
  };
  for (const Tensor& x : c.inputs) add(x.shape(), x.layout());
  for (const Output& y : c.outputs) add(y.shape, y.layout);
  return elements;
}

CaseFile ParseCaseFile(const std::string& text, const fs::path& folder) {
  const Json root = ParseJson(text);
  if (root.contains("kernels") && !root.contains("format")) throw IsAReport();
  // First, since a newer format explains any other surprise.
  const int64_t format = ReadKey(AsObject(root), "format", AsInt);
  if (format > kFormatVersion) {
    Fail("its format, ", format, ", is newer than the ", kFormatVersion,
         " that this version of tensorcheck reads");
  }
  if (format < 1) Fail("there is no format ", format);
  RequireKeys(root, {"format", "op", "attrs", "inputs", "outputs", "in_place",
                     "invalid", "found", "known", "before", "formula"});
  CaseFile file;
  file.content.op = ReadKey(root, "op", AsText);
  ReadCall(root, folder, file.content);
  file.keeps_nan_bits = AnyInputHas(root, "nan_bits");
  if (root.contains("before")) {
    ReadKey(root, "before",
            [&](const Json& json) { ReadEarlierCases(json, file); });
  }
  if (format == 1 && (file.keeps_nan_bits || root.contains("before")))
    Fail("'before' and 'nan_bits' need format 2");
  if (format < 3 && AnyInputHas(root, "repeat"))
    Fail("'repeat' needs format 3");
  if (format < 4 && root.contains("formula")) Fail("'formula' needs format 4");
  ReadKeyInto(file.formula, root, "formula", AsFormula);
  ReadKeyInto(file.invalid, root, "invalid", AsText);
  ReadKeyInto(file.found, root, "found", AsFound);
  ReadKeyInto(file.known, root, "known", AsText);
  return file;
}

CaseFile ReadCaseFile(const fs::path& path) {
  if (fs::is_directory(path)) Fail("it is a directory");
  std::ifstream stream(path, std::ios::binary);
  if (!stream) Fail("cannot read it: ", std::strerror(errno));
  // A pipe has no size to ask for, so the limit is kept while reading.
  std::error_code has_no_size;
  const uintmax_t size = fs::file_size(path, has_no_size);
  bool too_large = !has_no_size && size > kMostFileBytes;
  std::string text;
  std::array<char, 1 << 16> block;
  while (!too_large && stream.read(block.data(), block.size()).gcount() > 0) {
    text.append(block.data(), stream.gcount());
    too_large = text.size() > kMostFileBytes;
  }
  if (too_large) Fail("it is past the limit of ", kMostFileBytes, " bytes");
  // What comes through a pipe has no folder but the current one.
  return ParseCaseFile(text, has_no_size ? fs::path() : path.parent_path());
}

}  // namespace tc
