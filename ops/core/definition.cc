#include "ops/core/definition.h"

#include <algorithm>
#include <set>

#include "ops/core/dims.h"
#include "ops/core/structured_inputs.h"
#include "ops/core/validate.h"
#include "oracle/expr/recorder.h"
#include "tensor/text.h"

namespace tc {
namespace {

thread_local std::vector<std::string> being_defined;

struct Defining {
  explicit Defining(const std::string& name) { being_defined.push_back(name); }
  Defining(const Defining&) = delete;
  ~Defining() { being_defined.pop_back(); }
};

AttrSpec SpecOf(const std::string& name, const std::vector<Attr>& values) {
  const auto any = [&]<typename T>(const T&) {
    return std::ranges::any_of(values, [](const Attr& attr) {
      return std::holds_alternative<T>(attr.value);
    });
  };
  if (values.empty() || any(Ints())) {
    Fail("the attribute '", name,
         "' needs one or more flags, numbers or texts");
  }
  const AttrKind kind = any(std::string()) ? AttrKind::kText
                        : any(0.0)         ? AttrKind::kReal
                        : any(int64_t{0})  ? AttrKind::kInt
                                           : AttrKind::kFlag;
  AttrSpec spec = {name, kind, {}, values, INT64_MIN, INT64_MAX};
  for (Attr& sample : spec.samples) {
    sample = WithContext(name, [&] { return Coerced(spec, sample); });
  }
  spec.fallback = spec.samples[0];
  return spec;
}

void CheckNames(const Op& op) {
  std::set<std::string> seen;
  const auto check = [&](const std::string& name) {
    if (!IsName(name))
      Fail("'", name, "' is no name; use letters, digits and underscores");
    if (!seen.insert(name).second) Fail("it uses the name '", name, "' twice");
  };
  for (const Operand& operand : op.schema.operands) check(operand.name);
  for (const Operand& output : op.schema.outputs) check(output.name);
  for (const AttrSpec& spec : op.schema.attrs) check(spec.name);
  if (!IsName(op.name)) Fail("use letters, digits and underscores in its name");
}

size_t InputNamed(const Op& op, const std::string& name) {
  std::vector<std::string> names;
  names.reserve(op.schema.operands.size());
  for (const Operand& operand : op.schema.operands)
    names.push_back(operand.name);
  RequireKnown("input", name, names);
  return std::ranges::find(names, name) - names.begin();
}

void AddUpdatesAndDTypes(const OpDefinition& definition, Op& op) {
  Schema& schema = op.schema;
  for (const auto& entry : definition.inputs)
    schema.operands[InputNamed(op, entry.name)].usual = entry.dtype;
  for (const std::string& name : definition.destroyed)
    schema.operands[InputNamed(op, name)].is_destroyed = true;
  for (size_t i = 0; i < definition.outputs.size(); ++i) {
    const OpDefinition::Entry& entry = definition.outputs[i];
    Operand& output = schema.outputs[i];
    output.role = entry.role;
    output.usual = entry.dtype;
    if (!entry.updates.empty()) {
      output.updates = InputNamed(op, entry.updates);
      const Operand& input = schema.operands[*output.updates];
      if (!input.is_data() || input.usual) output.usual = input.UsualDType(f32);
    }
    if (output.usual && !Is(*output.usual, kFloat)) output.role = Role::kFrozen;
  }
}

void AddValueRules(const OpDefinition& definition, Op& op) {
  std::map<size_t, Range> ranges;
  for (const auto& [name, range] : definition.ranges) {
    if (!(range.low <= range.high)) Fail("the range of ", name, " is empty");
    ranges[InputNamed(op, name)] = range;
  }
  if (!ranges.empty()) {
    op.values.narrow = [ranges, others = op.values.narrow](
                           const Form& form, size_t input, Domain& domain) {
      if (others) others(form, input, domain);
      if (const auto found = ranges.find(input); found != ranges.end())
        domain.KeepRange(found->second.low, found->second.high);
    };
  }
  const auto points = std::make_shared<std::map<size_t, std::vector<double>>>();
  for (const auto& [name, values] : definition.hard_points)
    (*points)[InputNamed(op, name)] = values;
  if (points->empty()) return;
  op.values.hints = [points, others = op.values.hints](
                        const Form& form, size_t input,
                        const Format& accumulate) {
    Hints hints = others ? others(form, input, accumulate) : Hints();
    if (points->contains(input)) hints.hard_points = points->at(input);
    return hints;
  };
}

void SetDTypesOfOwnOutputs(Schema& schema) {
  schema.output_dtypes = [outputs = schema.outputs](const Form& form,
                                                    DType data) {
    std::vector<DType> dtypes;
    dtypes.reserve(outputs.size());
    for (const Operand& output : outputs) {
      dtypes.push_back(output.updates ? form.dtypes[*output.updates]
                                      : output.usual.value_or(
                                            Is(data, kFloat) ? data : f32));
    }
    return dtypes;
  };
}

Expr AsOutput(const Expr& result, const Operand& output) {
  if (!output.usual || Is(*output.usual, kFloat)) return Rearrangeable(result);
  const Expr y =
      result.dtype() == output.usual ? result : CastTo(result, *output.usual);
  // That is no step of the formula, and its reader takes it again.
  return Recorder::Active() != nullptr ? y : AsRealIfNeeded(y);
}

}  // namespace

bool SameShape(const OpDefinition& a, const OpDefinition& b) {
  return a.like == b.like && a.inputs == b.inputs && a.outputs == b.outputs &&
         a.attrs == b.attrs && a.destroyed == b.destroyed;
}

bool IsBeingDefined(const std::string& name) {
  return std::ranges::count(being_defined, name) > 0;
}

Op Build(const OpDefinition& definition) {
  if (definition.make) {
    Op op = definition.make();
    CheckNames(op);
    return op;
  }
  if (!definition.reference) Fail("it has no Reference");
  Op op = ShapesOf(definition);
  if (std::ranges::none_of(op.schema.operands, &Operand::is_data))
    Fail("it needs an Input");
  for (const auto& [name, values] : definition.attrs)
    op.schema.attrs.push_back(SpecOf(name, values));
  CheckNames(op);
  AddUpdatesAndDTypes(definition, op);
  if (std::ranges::any_of(op.schema.outputs, [](const Operand& y) {
        return y.usual || y.updates;
      }))
    SetDTypesOfOwnOutputs(op.schema);
  AddValueRules(definition, op);
  AddStructures(StructuresOf(definition), op);
  op.judging.reference = definition.reference;
  return op;
}

Op BuiltIn(const OpBuilder& builder, unsigned kinds) {
  Op op = Build(builder.definition());
  op.schema.kinds = kinds;
  op.schema.elementwise = op.schema.dim_names.empty();
  return op;
}

Op BuildUserOp(const OpDefinition& definition) {
  const Defining defining(definition.name);
  Op op = Build(definition);
  // Nothing says that it is of one step, or what it does with large values.
  op.schema.elementwise = false;
  op.values.probed = true;
  op.is_users = true;
  op.schema.more_kinds = kIntegers;
  if (!op.schema.output_dtypes) SetDTypesOfOwnOutputs(op.schema);
  op.judging.reference = [own = std::make_shared<const Op>(op)](
                             const Inputs& in, const Attrs& attrs) {
    const bool empty = std::ranges::any_of(
        in, [](const Expr& x) { return ElementCount(x.shape()) == 0; });
    const char* hint =
        empty ? ", for an empty input (a dim written n+ is never 0)" : "";
    return WithContext("the reference of " + own->name + hint, [&] {
      const Defining inside(own->name);
      std::vector<Expr> results = own->judging.reference(in, attrs);
      const std::vector<Shape> shapes = OutputShapes(*own, FormOf(in, attrs));
      if (results.size() != shapes.size()) {
        Fail("it gave ", results.size(), " results for ", shapes.size(),
             " outputs");
      }
      for (size_t i = 0; i < shapes.size(); ++i) {
        if (results[i].shape() == shapes[i]) continue;
        Fail("it gave the shape ", ToText(results[i].shape()), " for ",
             own->schema.outputs[i].name, ", whose dims call for ",
             ToText(shapes[i]));
      }
      for (size_t i = 0; i < results.size(); ++i)
        results[i] = AsOutput(results[i], own->schema.outputs[i]);
      return results;
    });
  };
  return op;
}

}  // namespace tc
