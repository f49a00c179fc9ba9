#include "corpus/formula_json.h"

#include <cmath>

#include "tensor/dtype.h"
#include "tensor/json.h"
#include "tensor/text.h"

namespace tc {

namespace {

constexpr int64_t kMostLiteralElements = int64_t{1} << 24;
constexpr size_t kMostTensors = 4096;

int64_t AsValue(const Json& json, int64_t count) {
  const int64_t value = AsInt(json);
  if (value < 0 || value >= count)
    Fail("there is no value ", value, " among the ", count, " so far");
  return value;
}

FormulaInput AsFormulaInput(const Json& json) {
  RequireKeys(json, {"name", "role", "dims", "destroyed"});
  FormulaInput input = {ReadKey(json, "name", AsText)};
  ReadKeyInto(input.role, json, "role", AsText);
  ReadKeyInto(input.dims, json, "dims",
              [](const Json& list) { return AsList(list, AsText); });
  ReadKeyInto(input.is_destroyed, json, "destroyed", AsBool);
  return input;
}

FormulaOutput AsFormulaOutput(const Json& json, int64_t values) {
  RequireKeys(json, {"name", "value", "dtype", "shape", "role", "updates"});
  FormulaOutput output = {
      ReadKey(json, "name", AsText),
      ReadKey(json, "value",
              [&](const Json& value) { return AsValue(value, values); }),
      ReadKey(json, "dtype", AsDType), ReadKey(json, "shape", AsInts)};
  RequireWithin(kShapeLimit, output.shape);
  ReadKeyInto(output.role, json, "role", AsText);
  ReadKeyInto(output.updates, json, "updates", AsText);
  return output;
}

FormulaStep AsStep(const Json& json, int64_t values, int64_t& elements_left) {
  FormulaStep step;
  if (AsObject(json).contains("number")) {
    RequireKeys(json, {"number"});
    step.number = ReadKey(json, "number", AsNumber);
  } else if (json.contains("tensor")) {
    RequireKeys(json, {"tensor"});
    step.tensor = ReadKey(json, "tensor", [&](const Json& tensor) {
      return AsLiteral(tensor, elements_left);
    });
    elements_left -= step.tensor->size();
  } else {
    RequireKeys(json, {"op", "args", "attrs", "output", "at"});
    step.op = ReadKey(json, "op", AsText);
    ReadKeyInto(step.args, json, "args", [&](const Json& list) {
      if (AsArray(list).size() > kMostFormulaSteps)
        Fail("they are past the limit of ", kMostFormulaSteps);
      return AsList(list,
                    [&](const Json& arg) { return AsValue(arg, values); });
    });
    ReadKeyInto(step.attrs, json, "attrs", AsAttrs);
    ReadKeyInto(step.output, json, "output", AsInt);
    if (step.output < 0) Fail("there is no output ", step.output);
    ReadKeyInto(step.at, json, "at", AsText);
  }
  return step;
}

const Json& ListUpTo(const Json& json, const char* key, size_t least,
                     size_t most) {
  return *ReadKey(json, key, [&](const Json& list) {
    if (AsArray(list).size() < least || list.size() > most)
      Fail("there are ", list.size(), ", but there must be from ", least,
           " to the limit of ", most);
    return &list;
  });
}

Json StepJson(const FormulaStep& step) {
  if (step.tensor) return {{"tensor", LiteralJson(*step.tensor)}};
  if (step.number)
    return {{"number", std::isfinite(*step.number)
                           ? Json(*step.number)
                           : Json(ToText(*step.number, f64))}};
  Json json = {{"op", step.op}, {"args", step.args}};
  if (!step.attrs.empty()) json["attrs"] = AttrsJson(step.attrs);
  if (step.output != 0) json["output"] = step.output;
  if (!step.at.empty()) json["at"] = step.at;
  return json;
}

}  // namespace

StoredFormula AsFormula(const Json& json) {
  RequireKeys(json, {"inputs", "attrs", "steps", "outputs"});
  StoredFormula formula;
  for (const Json& input : ListUpTo(json, "inputs", 1, kMostTensors))
    formula.inputs.push_back(
        WithContext("inputs", [&] { return AsFormulaInput(input); }));
  if (json.contains("attrs")) {
    for (const auto& item : AsObject(json["attrs"]).items())
      formula.attr_kinds[item.key()] = AsText(item.value());
  }
  int64_t values = std::ssize(formula.inputs);
  int64_t elements_left = kMostLiteralElements;
  for (const Json& step : ListUpTo(json, "steps", 0, kMostFormulaSteps)) {
    formula.steps.push_back(WithContext(absl::StrCat("value ", values), [&] {
      return AsStep(step, values, elements_left);
    }));
    ++values;
  }
  for (const Json& output : ListUpTo(json, "outputs", 1, kMostTensors))
    formula.outputs.push_back(WithContext(
        "outputs", [&] { return AsFormulaOutput(output, values); }));
  return formula;
}

Json FormulaJson(const StoredFormula& formula) {
  Json json = Json::object();
  for (const FormulaInput& input : formula.inputs) {
    Json& entry = json["inputs"].emplace_back(
        Json{{"name", input.name}, {"role", input.role}, {"dims", input.dims}});
    if (input.is_destroyed) entry["destroyed"] = true;
  }
  if (!formula.attr_kinds.empty()) json["attrs"] = formula.attr_kinds;
  Json& steps = json["steps"] = Json::array();
  for (const FormulaStep& step : formula.steps) steps.push_back(StepJson(step));
  for (const FormulaOutput& output : formula.outputs) {
    Json& entry =
        json["outputs"].emplace_back(Json{{"name", output.name},
                                          {"value", output.value},
                                          {"dtype", Name(output.dtype)},
                                          {"shape", output.shape},
                                          {"role", output.role}});
    if (!output.updates.empty()) entry["updates"] = output.updates;
  }
  return json;
}

}  // namespace tc
