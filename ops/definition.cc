#include "ops/definition.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "gen/attrs.h"
#include "ops/dims.h"
#include "ops/extension.h"
#include "ops/families.h"
#include "ops/validate.h"
#include "tensor/text.h"

namespace tc {
namespace {

using Entries = std::vector<OpDefinition::Entry>;

thread_local std::vector<std::string> being_defined;

struct Defining {
  explicit Defining(const std::string& name) { being_defined.push_back(name); }
  Defining(const Defining&) = delete;
  ~Defining() { being_defined.pop_back(); }
};

std::vector<Dims> DimsOf(const Entries& entries) {
  std::vector<Dims> all;
  all.reserve(entries.size());
  for (const auto& entry : entries) {
    all.push_back(WithContext(entry.name, [&] { return Dims(entry.dims); }));
  }
  return all;
}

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
  if (kind == AttrKind::kInt) {
    // So that shrinking stays among the values that the reference knows.
    const auto integer = [](const Attr& attr) {
      return std::get<int64_t>(attr.value);
    };
    spec.least = integer(std::ranges::min(spec.samples, {}, integer));
  }
  spec.fallback = spec.samples[0];
  return spec;
}

void CheckDims(const OpDefinition& definition, const std::vector<Dims>& inputs,
               const std::vector<Dims>& outputs) {
  std::vector<std::string> known;
  for (const Dims& dims : inputs) {
    for (const Dims::Word& word : dims.words) known.push_back(word.name);
  }
  for (const Dims& dims : outputs) {
    for (const Dims::Word& word : dims.words) {
      if (!word.name.empty())
        RequireKnown("dim of an output", word.name, known);
    }
  }
  for (const auto* all : {&inputs, &outputs}) {
    for (const Dims& dims : *all) {
      if (dims.lead != Dims::Lead::kNone && dims.lead != inputs[0].lead) {
        Fail(
            "only dims that start as the first input's do may start with ... "
            "or *");
      }
    }
  }
  for (const auto& entry : definition.inputs) {
    if (entry.role == Role::kIndices) RequireKnown("dim", entry.into, known);
  }
}

// The ranks of the inputs that have a lead follow the first's.
Frames DrawLeads(Draft& draft, const std::vector<Dims>& inputs) {
  const int led = static_cast<int>(
      std::ranges::count(inputs, Dims::Lead::kBroadcast, &Dims::lead));
  const Ints ranks =
      led > 1 && draft.contract.broadcast
          ? DrawBroadcastRanks(draft.choices, draft.ranks, led)
          : Ints(inputs.size(), DrawRank(draft.choices, draft.ranks));
  size_t next = 0;
  for (const Dims& dims : inputs) {
    const int64_t lead =
        dims.lead == Dims::Lead::kNone ? 0 : ranks[next++] - inputs[0].count();
    draft.form.shapes.emplace_back(lead + dims.count(), 1);
  }
  if (!DrawAttrs(draft)) return std::nullopt;
  return DrawFrames(draft.choices, draft.op.signature(draft.form),
                    draft.contract);
}

Op FromDims(const OpDefinition& definition) {
  if (definition.inputs.empty() || definition.outputs.empty()) {
    Fail("it needs an Input and an Output, or Like");
  }
  const std::vector<Dims> inputs = DimsOf(definition.inputs);
  const std::vector<Dims> outputs = DimsOf(definition.outputs);
  CheckDims(definition, inputs, outputs);
  const Dims& first = inputs[0];
  Op op = {.name = definition.name, .operands = {}, .outputs = {}};
  op.ranks = {first.count(),
              first.lead == Dims::Lead::kNone ? first.count() : kMaxRank};
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Dims& dims = inputs[i];
    Operand& operand = op.operands.emplace_back(
        Operand{definition.inputs[i].name, definition.inputs[i].role});
    const bool alike = dims.lead == first.lead && dims.count() == first.count();
    operand.beside = i > 0 && !(alike && first.lead != Dims::Lead::kNone);
    for (const Dims::Word& word : dims.words) op.dim_names.push_back(word.text);
  }
  std::erase(op.dim_names, "1");
  for (const auto& entry : definition.outputs)
    op.outputs.push_back({entry.name});
  op.signature = [=](const Form& form) {
    Ints leads;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const bool led = inputs[i].lead != Dims::Lead::kNone;
      leads.push_back(led ? std::max(form.rank(i) - inputs[i].count(), 0) : 0);
    }
    return SignatureOf(inputs, outputs, leads);
  };
  op.draw = [inputs](Draft& draft) { return DrawLeads(draft, inputs); };
  return op;
}

// The first input's axes of that name, or else the first that has any.
Axes AxesNamed(const Signature& signature, const Dims::Word& word) {
  if (word.name.empty()) return {{.dim = kUnitDim, .follows = true}};
  for (Axes axes : signature.inputs) {
    std::erase_if(axes,
                  [&](const Axis& axis) { return axis.name != word.name; });
    for (Axis& axis : axes) {
      axis.factor *= word.factor;
      axis.follows = true;
    }
    if (!axes.empty()) return axes;
  }
  Fail("no input has the dim '", word.name, "'");
}

Op FromAnother(const OpDefinition& definition) {
  const Op& base = RequireOp(definition.like);
  if (!(base.kinds & kFloat) || base.primal != nullptr ||
      base.named_dtype ||
      !std::ranges::all_of(base.outputs, &Operand::is_data)) {
    Fail(
        "it can be Like only an op that takes floats and gives the same, "
        "which ",
        base.name, " is not");
  }
  if (!definition.outputs.empty())
    Fail("with Like, its outputs are those of ", base.name);
  const std::vector<Dims> inputs = DimsOf(definition.inputs);
  std::vector<Operand> more;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].lead != Dims::Lead::kNone)
      Fail("with Like, dims cannot start with ... or *");
    for (const Dims::Word& word : inputs[i].words) {
      if (!word.name.empty()) RequireKnown("dim", word.name, base.dim_names);
    }
    more.push_back({.name = definition.inputs[i].name,
                    .role = definition.inputs[i].role,
                    .beside = true});
  }
  const auto axes = [inputs](const Form&, const Signature& signature) {
    std::vector<Axes> all;
    for (const Dims& dims : inputs) {
      Axes& own = all.emplace_back();
      for (const Dims::Word& word : dims.words)
        own = own + AxesNamed(signature, word);
    }
    return all;
  };
  Op op = Extended(base, more, axes, [axes, &base](const Form& form) {
    const Signature signature = base.signature(form);
    const Ints dims = BindDims(signature, form.shapes);
    std::vector<Shape> shapes;
    for (const Axes& own : axes(form, signature))
      shapes.push_back(ShapeOf(own, dims, signature.groups));
    return shapes;
  });
  op.name = definition.name;
  op.draw = [inner = op.draw, first = base.attrs.size()](Draft& draft) {
    Frames frames = inner(draft);
    for (size_t i = first; i < draft.op.attrs.size(); ++i) {
      const AttrSpec& spec = draft.op.attrs[i];
      draft.form.attrs[spec.name] =
          DrawAttr(draft.choices, draft.contract, spec.name,
                   [&] { return draft.choices.OneOf(spec.samples); });
    }
    return frames;
  };
  return op;
}

void KeepIndicesInRange(const Entries& entries, Op& op) {
  if (std::ranges::count(entries, Role::kIndices, &OpDefinition::Entry::role) ==
      0)
    return;
  op.narrow = [entries, signature_of = op.signature, others = op.narrow](
                  const Form& form, size_t input, Domain& domain) {
    const size_t first = form.shapes.size() - entries.size();
    if (input < first && others) others(form, input, domain);
    if (input < first || entries[input - first].role != Role::kIndices) return;
    const Signature signature = signature_of(form);
    const std::string& into = entries[input - first].into;
    const Axes axes = AxesNamed(signature, {into, into});
    domain.KeepRange(0, ShapeOf(axes, BindDims(signature, form.shapes),
                                signature.groups)[0] -
                            1);
  };
}

void CheckNames(const Op& op) {
  std::set<std::string> seen;
  const auto check = [&](const std::string& name) {
    if (!IsName(name))
      Fail("'", name, "' is no name; use letters, digits and underscores");
    if (!seen.insert(name).second) Fail("it uses the name '", name, "' twice");
  };
  for (const Operand& operand : op.operands) check(operand.name);
  for (const Operand& output : op.outputs) check(output.name);
  for (const AttrSpec& spec : op.attrs) check(spec.name);
  if (!IsName(op.name)) Fail("use letters, digits and underscores in its name");
}

Op Build(const OpDefinition& definition) {
  if (!definition.reference) Fail("it has no Reference");
  Op op =
      definition.like.empty() ? FromDims(definition) : FromAnother(definition);
  if (std::ranges::none_of(op.operands, &Operand::is_data))
    Fail("it needs an Input");
  for (const auto& [name, values] : definition.attrs)
    op.attrs.push_back(SpecOf(name, values));
  KeepIndicesInRange(definition.inputs, op);
  CheckNames(op);
  op.reference = definition.reference;
  return op;
}

}  // namespace

bool SameShape(const OpDefinition& a, const OpDefinition& b) {
  return a.like == b.like && a.inputs == b.inputs && a.outputs == b.outputs &&
         a.attrs == b.attrs;
}

bool IsBeingDefined(const std::string& name) {
  return std::ranges::count(being_defined, name) > 0;
}

Op BuiltIn(const OpBuilder& builder, unsigned kinds) {
  Op op = Build(builder.definition());
  op.kinds = kinds;
  op.elementwise = op.dim_names.empty();
  return op;
}

Op BuildUserOp(const OpDefinition& definition) {
  const Defining defining(definition.name);
  Op op = Build(definition);
  // Nothing says that it is of one step, or what it does with large values.
  op.elementwise = false;
  op.probed = true;
  op.takes_integers = true;
  op.output_dtypes = [count = op.outputs.size()](const Form&, DType data) {
    return std::vector(count, Is(data, kFloat) ? data : f32);
  };
  op.reference = [own = std::make_shared<const Op>(op)](const Inputs& in,
                                                        const Attrs& attrs) {
    return WithContext("the reference of " + own->name, [&] {
      const Defining inside(own->name);
      std::vector<Expr> results = own->reference(in, attrs);
      const std::vector<Shape> shapes = OutputShapes(*own, FormOf(in, attrs));
      if (results.size() != shapes.size()) {
        Fail("it gave ", results.size(), " results for ", shapes.size(),
             " outputs");
      }
      for (size_t i = 0; i < shapes.size(); ++i) {
        if (results[i].shape() == shapes[i]) continue;
        Fail("it gave the shape ", ToText(results[i].shape()), " for ",
             own->outputs[i].name, ", whose dims call for ", ToText(shapes[i]));
      }
      return results;
    });
  };
  return op;
}

}  // namespace tc
