#include <absl/strings/str_join.h>

#include <cstring>

#include "base/json.h"
#include "corpus/case_file.h"
#include "corpus/formula_json.h"
#include "tensor/elements.h"
#include "tensor/json.h"
#include "tensor/text.h"

namespace tc {
namespace {

constexpr int64_t kMostAlwaysListed = 32;

// The double's own digits, not the dtype's fewest: any reader then gets the
// value exactly, whatever it parses into.
Json PartJson(double part) {
  if (std::isfinite(part)) return part;
  return ToText(part, f64);
}

Json ElementJson(const Tensor& tensor, int64_t i) {
  switch (Info(tensor.dtype()).kind) {
    case kBool:
      return ReadInteger(tensor, i) != 0;
    case kSigned:
      return static_cast<int64_t>(ReadInteger(tensor, i));
    case kUnsigned:
      return static_cast<uint64_t>(ReadInteger(tensor, i));
    case kFloat:
      return PartJson(ReadPart(tensor, i));
    default:
      return Json::array({PartJson(ReadPart(tensor, 2 * i)),
                          PartJson(ReadPart(tensor, 2 * i + 1))});
  }
}

// An object that has to grow copies its members, and one may hold millions of
// values.
Json ObjectWithRoom() {
  Json object = Json::object();
  object.get_ref<Json::object_t&>().reserve(16);
  return object;
}

Json TensorHead(const Tensor& tensor) {
  Json json = ObjectWithRoom();
  json["dtype"] = Name(tensor.dtype());
  json["shape"] = tensor.shape();
  return json;
}

void AddLayout(const Layout& layout, Json& json) {
  if (!layout.strides.empty()) json["strides"] = layout.strides;
  if (layout.offset != 0) json["offset"] = layout.offset;
}

Json ListedJson(const Tensor& tensor) {
  Json values = Json::array();
  for (int64_t i = 0; i < tensor.stored(); ++i) {
    values.push_back(ElementJson(tensor, i));
  }
  Json json = TensorHead(tensor);
  json[tensor.repeats() ? "repeat" : "values"] = std::move(values);
  return json;
}

Json ListedIfItFits(const Tensor& tensor) {
  constexpr int64_t kMostListed = 1 << 24;
  if (tensor.size() > kMostListed)
    Fail("a tensor of ", WithCommas(tensor.size()),
         " different values is too large to be saved; the run's seed draws it "
         "again");
  return ListedJson(tensor);
}

// Sparse where that is much shorter.
Json ShortestJson(const Tensor& tensor) {
  if (tensor.size() <= kMostAlwaysListed || tensor.repeats())
    return ListedJson(tensor);
  const int64_t common = MajorityElement(tensor);
  Ints others;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (SameElement(tensor, i, common)) continue;
    if (4 * std::ssize(others) > tensor.size()) return ListedIfItFits(tensor);
    others.push_back(i);
  }
  Json json = TensorHead(tensor);
  json["fill"] = ElementJson(tensor, common);
  Json& at = json["at"] = Json::array();
  for (int64_t i : others)
    at.push_back(Json::array({i, ElementJson(tensor, i)}));
  return json;
}

void AddNanBits(const Tensor& tensor, Json& json) {
  const int64_t bytes = Info(PartType(tensor.dtype())).bytes;
  for (int64_t part = 0; part < PartCount(tensor); ++part) {
    if (!std::isnan(ReadPart(tensor, part))) continue;
    uint64_t bits = 0;
    std::memcpy(&bits, tensor.data() + part * bytes, bytes);
    json["nan_bits"].push_back(
        Json::array({part, absl::StrCat("0x", absl::Hex(bits))}));
  }
}

Json ExactJson(const Tensor& tensor) {
  Json json = ShortestJson(tensor);
  AddNanBits(tensor, json);
  return json;
}

using TensorJson = Json (*)(const Tensor&);

// All of a case but its op.
void AddCall(const Case& content, TensorJson tensor_json, Json& json) {
  json["attrs"] = AttrsJson(content.attrs);
  json["inputs"] = Json::array();
  for (const Tensor& input : content.inputs) {
    AddLayout(input.layout(), json["inputs"].emplace_back(tensor_json(input)));
  }
  for (const Output& output : content.outputs) {
    Json& entry = json["outputs"].emplace_back(Json::object());
    if (output.dtype) entry["dtype"] = Name(*output.dtype);
    AddLayout(output.layout, entry);
  }
  if (content.in_place) json["in_place"] = true;
}

bool HasRepeatingInput(const Case& c) {
  return std::ranges::any_of(c.inputs, &Tensor::repeats);
}

Json CaseJson(const Case& content, TensorJson tensor_json) {
  Json json = ObjectWithRoom();
  json["format"] = HasRepeatingInput(content) ? 3 : 1;
  json["op"] = content.op;
  AddCall(content, tensor_json, json);
  return json;
}

// More digits would only be noise to a reader.
double RoundedUp(double value) { return std::ceil(value * 8) / 8; }

Json SampleJson(const SampleCounts& sample) {
  return {{"size", sample.size},
          {"cases", sample.cases},
          {"failed", sample.failed},
          {"wrong", RoundedUp(sample.wrong)}};
}

Json FoundJson(const Found& found) {
  Json json = {{"backend", found.backend},
               {"kernel", found.kernel},
               {"property", found.property},
               {"message", found.message}};
  if (const auto& baseline = found.baseline) {
    json[kBaselineKey] = {
        {"small", SampleJson(baseline->small)},
        {"large", SampleJson(baseline->large)},
        {"worst", RoundedUp(baseline->worst)},
        {"worst_anywhere", RoundedUp(baseline->worst_anywhere)},
        {"gross", baseline->gross}};
  }
  if (found.intermittent) json[kIntermittentKey] = true;
  if (found.needs_extreme_values) json[kExtremeValuesKey] = true;
  return json;
}

void AppendJson(std::string* text, const Json& json) { *text += ToText(json); }

// A line for each key, and for each of a list of tensors, cases or steps.
std::string ObjectText(const Json& json, const std::string& indent) {
  const std::string inner = indent + "  ";
  std::vector<std::string> lines;
  for (const auto& item : json.items()) {
    const std::string& key = item.key();
    const bool is_listed = key == "inputs" || key == "before" ||
                           (key == "steps" && !item.value().empty());
    lines.push_back(absl::StrCat(
        inner, "\"", key, "\": ",
        key == "formula" ? ObjectText(item.value(), inner)
        : is_listed      ? absl::StrCat("[\n  ", inner,
                                        absl::StrJoin(item.value(), ",\n  " + inner,
                                                      AppendJson),
                                        "\n", inner, "]")
                         : ToText(item.value())));
  }
  return absl::StrCat("{\n", absl::StrJoin(lines, ",\n"), "\n", indent, "}");
}

}  // namespace

Case WithPlainNans(Case c) {
  for (Tensor& x : c.inputs) {
    for (int64_t i = 0, count = PartCount(x); i < count; ++i) {
      const double value = ReadPart(x, i);
      if (std::isnan(value)) WritePart(x, i, std::copysign(kNan, value));
    }
  }
  return c;
}

std::string FormatCaseFile(const CaseFile& file) {
  const TensorJson tensor_json = file.keeps_nan_bits ? ExactJson : ShortestJson;
  Json json = CaseJson(file.content, tensor_json);
  if ((file.keeps_nan_bits || !file.before.empty()) &&
      !HasRepeatingInput(file.content))
    json["format"] = 2;
  if (std::ranges::any_of(file.before, HasRepeatingInput,
                          &EarlierCase::content))
    json["format"] = 3;
  if (file.formula) json["format"] = 4;
  if (file.invalid) json["invalid"] = *file.invalid;
  for (const EarlierCase& one : file.before) {
    Json& entry = json["before"].emplace_back(ObjectWithRoom());
    if (one.times > 1) entry["times"] = one.times;
    if (one.is_invalid) entry["invalid"] = true;
    AddCall(one.content, tensor_json, entry);
    const size_t i = json["before"].size() - 1;
    if (file.formula && i < file.earlier_formulas.size() &&
        file.earlier_formulas[i])
      entry["formula"] = FormulaJson(*file.earlier_formulas[i]);
  }
  if (file.found) json["found"] = FoundJson(*file.found);
  if (file.known) json["known"] = *file.known;
  if (file.formula) json["formula"] = FormulaJson(*file.formula);
  return ObjectText(json, "") + "\n";
}

Json LiteralJson(const Tensor& tensor) { return ShortestJson(tensor); }

std::string FormatCaseLine(const Case& content) {
  return ToText(CaseJson(content, ListedJson));
}

std::string FormatOutputs(const std::vector<Tensor>& outputs) {
  Json json = {{"outputs", Json::array()}};
  for (const Tensor& output : outputs) {
    json["outputs"].push_back(ListedJson(output));
  }
  return ToText(json);
}

}  // namespace tc
