// The part of a definition that says what shapes its cases have.
#include <algorithm>

#include "gen/attrs.h"
#include "ops/core/definition.h"
#include "ops/core/dims.h"
#include "ops/core/extension.h"
#include "ops/core/parts.h"
#include "ops/core/structured_inputs.h"

namespace tc {
namespace {

using Entries = std::vector<OpDefinition::Entry>;

std::vector<Dims> DimsOf(const Entries& entries) {
  std::vector<Dims> all;
  all.reserve(entries.size());
  for (const auto& entry : entries) {
    all.push_back(WithContext(entry.name, [&] { return Dims(entry.dims); }));
  }
  return all;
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
            "or *, so put the main input first");
      }
    }
  }
  for (const auto& entry : definition.inputs) {
    if (entry.into && !entry.structure) RequireKnown("dim", *entry.into, known);
  }
}

// The ranks of the inputs that have a lead follow the first's.
Frames DrawLeadingDims(Draft& draft, const std::vector<Dims>& inputs) {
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
  return DrawFramesWithRoom(draft, draft.op.shapes.signature(draft.form));
}

Op FromDims(const OpDefinition& definition) {
  if (definition.inputs.empty() || definition.outputs.empty()) {
    Fail("it needs an Input and an Output, or Like");
  }
  const std::vector<Dims> inputs = DimsOf(definition.inputs);
  const std::vector<Dims> outputs = DimsOf(definition.outputs);
  CheckDims(definition, inputs, outputs);
  const Dims& first = inputs[0];
  Op op = {.name = definition.name, .schema = {.operands = {}, .outputs = {}}};
  op.schema.ranks = {first.count(), first.lead == Dims::Lead::kNone
                                        ? first.count()
                                        : kMaxRank};
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Dims& dims = inputs[i];
    Operand& operand = op.schema.operands.emplace_back(
        Operand{definition.inputs[i].name, definition.inputs[i].role});
    const bool alike = dims.lead == first.lead && dims.count() == first.count();
    operand.beside = i > 0 && !(alike && first.lead != Dims::Lead::kNone);
    for (const Dims::Word& word : dims.words) {
      if (!word.name.empty()) op.schema.dim_names.push_back(word.text);
    }
  }
  for (const auto& entry : definition.outputs)
    op.schema.outputs.push_back({entry.name});
  op.shapes.signature = [=](const Form& form) {
    Ints leads;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const bool led = inputs[i].lead != Dims::Lead::kNone;
      leads.push_back(led ? std::max(form.rank(i) - inputs[i].count(), 0) : 0);
    }
    return SignatureOf(inputs, outputs, leads);
  };
  op.shapes.draw = [inputs](Draft& draft) {
    return DrawLeadingDims(draft, inputs);
  };
  return op;
}

// The first input's axes of that name, or else the first that has any.
Axes AxesNamed(const Signature& signature, const Dims::Word& word) {
  if (word.name.empty())
    return {{.dim = kUnitDim, .factor = word.factor, .follows = true}};
  for (Axes axes : signature.inputs) {
    std::erase_if(axes,
                  [&](const Axis& axis) { return axis.name != word.name; });
    for (Axis& axis : axes) {
      axis.factor *= word.factor;
      axis.extra = word.extra;
      axis.follows = true;
    }
    if (!axes.empty()) return axes;
  }
  Fail("no input has the dim '", word.name, "'");
}

std::vector<Dims> DimsAmong(const Op& base, const Entries& entries) {
  std::vector<Dims> all = DimsOf(entries);
  for (const Dims& dims : all) {
    if (dims.lead != Dims::Lead::kNone)
      Fail("with Like, dims cannot start with ... or *");
    for (const Dims::Word& word : dims.words) {
      if (!word.name.empty())
        RequireKnown("dim", word.name, base.schema.dim_names);
    }
  }
  return all;
}

std::vector<Axes> AxesAmong(const Signature& signature,
                            const std::vector<Dims>& tensors) {
  std::vector<Axes> all;
  for (const Dims& dims : tensors) {
    Axes& own = all.emplace_back();
    for (const Dims::Word& word : dims.words)
      own = own + AxesNamed(signature, word);
  }
  return all;
}

std::vector<Shape> ShapesAmong(const Signature& signature, const Form& form,
                               const std::vector<Dims>& tensors) {
  const Ints dims = BindDims(signature, form.shapes);
  std::vector<Shape> shapes;
  shapes.reserve(tensors.size());
  for (const Axes& axes : AxesAmong(signature, tensors))
    shapes.push_back(ShapeOf(axes, dims, signature.groups));
  return shapes;
}

void ReplaceOutputs(const Op& base, const Entries& entries, Op& op) {
  const std::vector<Dims> outputs = DimsAmong(base, entries);
  op.schema.outputs.clear();
  for (const auto& entry : entries) op.schema.outputs.push_back({entry.name});
  op.shapes.signature = [outputs,
                         inner = op.shapes.signature](const Form& form) {
    Signature signature = inner(form);
    signature.outputs = AxesAmong(signature, outputs);
    return signature;
  };
  if (!op.shapes.output_shapes) return;
  op.shapes.output_shapes = [outputs, check = op.shapes.output_shapes,
                             signature_of =
                                 op.shapes.signature](const Form& form) {
    check(form);
    return ShapesAmong(signature_of(form), form, outputs);
  };
}

Op FromAnother(const OpDefinition& definition) {
  const Op& base = RequireOp(definition.like);
  if (!(base.schema.kinds & kFloat) || base.primal != nullptr ||
      base.schema.named_dtype ||
      !std::ranges::all_of(base.schema.outputs, &Operand::is_data)) {
    Fail(
        "it can be Like only an op that is no gradient, and whose outputs all "
        "have its floating inputs' dtype, which ",
        base.name, " is not");
  }
  const std::vector<Dims> inputs = DimsAmong(base, definition.inputs);
  std::vector<Operand> more;
  more.reserve(inputs.size());
  for (const auto& entry : definition.inputs) {
    more.push_back({.name = entry.name, .role = entry.role, .beside = true});
  }
  Op op = Extended(
      base, more,
      [inputs](const Form&, const Signature& signature) {
        return AxesAmong(signature, inputs);
      },
      [inputs, &base](const Form& form) {
        return ShapesAmong(base.shapes.signature(form), form, inputs);
      });
  if (!definition.outputs.empty()) ReplaceOutputs(base, definition.outputs, op);
  op.name = definition.name;
  std::vector<std::string> left_out;
  for (const AttrSpec& spec : base.schema.attrs) {
    if (!spec.inherited) left_out.push_back(spec.name);
  }
  std::erase_if(op.schema.attrs,
                [](const AttrSpec& spec) { return !spec.inherited; });
  op.shapes.draw = [inner = op.shapes.draw, first = op.schema.attrs.size(),
                    left_out](Draft& draft) {
    Contract contract = draft.contract;
    for (const std::string& name : left_out) contract.attrs.erase(name);
    Draft own = {draft.op, contract, draft.choices, draft.ranks};
    Frames frames = inner(own);
    for (const std::string& name : left_out) own.form.attrs.erase(name);
    draft.form = std::move(own.form);
    for (size_t i = first; i < draft.op.schema.attrs.size(); ++i) {
      const AttrSpec& spec = draft.op.schema.attrs[i];
      draft.form.attrs[spec.name] =
          DrawAttr(draft.choices, draft.contract, spec.name,
                   [&] { return draft.choices.OneOf(spec.samples); });
    }
    return frames;
  };
  return op;
}

void KeepIndicesInRange(const Entries& entries, Op& op) {
  if (std::ranges::none_of(
          entries, [](const auto& entry) { return entry.into.has_value(); }))
    return;
  op.values.narrow = [entries, signature_of = op.shapes.signature,
                      others = op.values.narrow](const Form& form, size_t input,
                                                 Domain& domain) {
    const size_t first = form.shapes.size() - entries.size();
    if (input < first && others) others(form, input, domain);
    if (input < first || !entries[input - first].into ||
        entries[input - first].structure)
      return;
    const Signature signature = signature_of(form);
    const std::string& into = *entries[input - first].into;
    const Axes axes = AxesNamed(signature, {into, into});
    domain.KeepRange(0, ShapeOf(axes, BindDims(signature, form.shapes),
                                signature.groups)[0] -
                            1);
  };
}

}  // namespace

Op ShapesOf(const OpDefinition& definition) {
  Op op =
      definition.like.empty() ? FromDims(definition) : FromAnother(definition);
  KeepIndicesInRange(definition.inputs, op);
  return op;
}

}  // namespace tc
