#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <iterator>

#include "corpus/case_file.h"
#include "tensor/elements.h"
#include "tensor/json.h"
#include "tensor/layout.h"
#include "tensor/text.h"

namespace tc {
namespace {

constexpr int64_t kFormatVersion = 1;
constexpr int64_t kMostFileBytes = int64_t{1} << 28;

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
  const double value = AsReal(json);
  if (std::isinf(format.Round(value)) &&
      !(std::isinf(value) && format.has_infinity)) {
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

void ReadFill(const Json& json, Tensor& tensor) {
  Tensor fill(tensor.dtype(), {});
  ReadElement(json, fill, 0);
  for (size_t at = 0; at < tensor.byte_size(); at += fill.byte_size()) {
    std::memcpy(tensor.data() + at, fill.data(), fill.byte_size());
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

Layout AsLayout(const Json& json) {
  Layout layout;
  ReadKeyInto(layout.strides, json, "strides", AsInts);
  ReadKeyInto(layout.offset, json, "offset", AsInt);
  if (layout.offset < 0 || layout.offset > kElementLimit) {
    Fail("the offset must be from 0 to ", kElementLimit);
  }
  return layout;
}

Tensor AsTensor(const Json& json) {
  RequireKeys(json,
              {"dtype", "shape", "values", "fill", "at", "strides", "offset"});
  Tensor tensor(ReadKey(json, "dtype", AsDType),
                ReadKey(json, "shape", AsInts));
  tensor.layout() = AsLayout(json);
  const auto read = [&](const char* key, auto reader) {
    ReadKey(json, key, [&](const Json& value) { reader(value, tensor); });
  };
  if (json.contains("values") && json.contains("fill")) {
    Fail("give 'values' or 'fill', not both");
  }
  if (json.contains("fill")) {
    read("fill", ReadFill);
    if (json.contains("at")) read("at", ReadExceptions);
  } else {
    if (json.contains("at")) Fail("'at' needs a 'fill'");
    read("values", ReadValues);
  }
  return tensor;
}

void RefuseOversized(const Json& inputs) {
  int64_t total = 0;
  for (const Json& input : AsArray(inputs)) {
    const Shape shape = ReadKey(AsObject(input), "shape", AsInts);
    if (shape.size() > kMaxRank) {
      Fail("rank ", shape.size(), " is past the limit of ", kMaxRank);
    }
    total += Volume(shape);
    if (total > kElementLimit) {
      Fail("with the shape ", ToText(shape), " they are past the limit of ",
           kElementLimit, " elements");
    }
  }
}

std::vector<Tensor> AsInputs(const Json& json) {
  RefuseOversized(json);
  std::vector<Tensor> inputs;
  for (const Json& input : json) {
    inputs.push_back(WithContext(absl::StrCat("tensor ", inputs.size()),
                                 [&] { return AsTensor(input); }));
  }
  return inputs;
}

Output AsOutput(const Json& json) {
  RequireKeys(json, {"dtype", "strides", "offset"});
  Output output = {.layout = AsLayout(json)};
  ReadKeyInto(output.dtype, json, "dtype", AsDType);
  return output;
}

// Other tools may note more here, so unknown keys pass.
Found AsFound(const Json& json) {
  Found found;
  ReadKeyInto(found.backend, AsObject(json), "backend", AsText);
  ReadKeyInto(found.kernel, json, "kernel", AsText);
  ReadKeyInto(found.property, json, "property", AsText);
  ReadKeyInto(found.message, json, "message", AsText);
  return found;
}

}  // namespace

CaseFile ParseCaseFile(const std::string& text) {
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
                     "invalid", "found", "known"});
  CaseFile file;
  Case& content = file.content;
  content.op = ReadKey(root, "op", AsText);
  if (root.contains("attrs")) {
    ReadKey(root, "attrs", [&](const Json& attrs) {
      for (const auto& item : AsObject(attrs).items()) {
        content.attrs[item.key()] = ReadKey(attrs, item.key().c_str(), AsAttr);
      }
    });
  }
  content.inputs = ReadKey(root, "inputs", AsInputs);
  ReadKeyInto(content.outputs, root, "outputs",
              [](const Json& json) { return AsList(json, AsOutput); });
  ReadKeyInto(content.in_place, root, "in_place", AsBool);
  ReadKeyInto(file.invalid, root, "invalid", AsText);
  ReadKeyInto(file.found, root, "found", AsFound);
  ReadKeyInto(file.known, root, "known", AsText);
  return file;
}

CaseFile ReadCaseFile(const std::filesystem::path& path) {
  if (std::filesystem::is_directory(path)) Fail("it is a directory");
  std::ifstream stream(path, std::ios::binary);
  if (!stream) Fail("cannot read it: ", std::strerror(errno));
  // A pipe has no size to ask for, so the limit is kept while reading.
  std::error_code has_no_size;
  const uintmax_t size = std::filesystem::file_size(path, has_no_size);
  bool too_large = !has_no_size && size > kMostFileBytes;
  std::string text;
  std::array<char, 1 << 16> block;
  while (!too_large && stream.read(block.data(), block.size()).gcount() > 0) {
    text.append(block.data(), stream.gcount());
    too_large = std::ssize(text) > kMostFileBytes;
  }
  if (too_large) Fail("it is past the limit of ", kMostFileBytes, " bytes");
  return ParseCaseFile(text);
}

}  // namespace tc
