#include "ops/core/validate.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <utility>

#include "base/errors.h"
#include "base/work_meter.h"
#include "gen/attrs.h"
#include "oracle/bundle.h"
#include "oracle/estimate.h"
#include "tensor/layout.h"
#include "tensor/text.h"

namespace tc {
namespace {

template <typename T>
const T* As(const Attr& attr) {
  return std::get_if<T>(&attr.value);
}

std::optional<int64_t> WholeNumber(const Attr& attr) {
  if (const auto* integer = As<int64_t>(attr)) return *integer;
  const auto* real = As<double>(attr);
  if (real && *real == std::trunc(*real) && std::abs(*real) < 0x1p63) {
    return static_cast<int64_t>(*real);
  }
  return std::nullopt;
}

int64_t InRange(const AttrSpec& spec, int64_t value) {
  if (value < spec.least || value > spec.most) {
    Fail(value, " is not from ", spec.least, " to ", spec.most);
  }
  return value;
}

int EntryCount(const AttrSpec& spec, int rank) {
  return spec.kind == AttrKind::kPerAxis ? rank : std::max(rank - 2, 0);
}

// Fits an attribute of a case to the rank of its first input.
Attr Resolved(const AttrSpec& spec, const Attr& attr, int rank) {
  if (spec.kind < AttrKind::kAxis) return attr;
  if (spec.kind == AttrKind::kList)
    return As<Ints>(attr) ? attr : Ints{*As<int64_t>(attr)};
  rank = spec.Reach(rank);
  if (spec.kind >= AttrKind::kPerAxis) {
    const int count = EntryCount(spec, rank);
    const Ints* list = As<Ints>(attr);
    if (list == nullptr) return Ints(count, *As<int64_t>(attr));
    if (std::ssize(*list) != count) Fail("it must have ", count, " entries");
    return attr;
  }
  const bool single = spec.kind == AttrKind::kAxis;
  std::optional<Ints> axes =
      FromFront(single ? Ints{*As<int64_t>(attr)} : *As<Ints>(attr), rank);
  if (!axes) Fail(ToText(attr), " is out of range for rank ", rank);
  if (single) return (*axes)[0];
  if (spec.kind == AttrKind::kPermutation) {
    if (std::ssize(*axes) != rank || !IsPermutation(*axes)) {
      Fail(ToText(attr), " is not a permutation of ", rank, " axes");
    }
    return *axes;
  }
  std::ranges::sort(*axes);
  if (std::ranges::adjacent_find(*axes) != axes->end()) {
    Fail(ToText(attr), " names an axis twice");
  }
  return *axes;
}

void AddFallbacks(const Op& op, Attrs& attrs) {
  for (const auto& entry : attrs) RequireAttr(op, entry.first);
  for (const AttrSpec& spec : op.schema.attrs) {
    if (attrs.contains(spec.name)) continue;
    if (!spec.fallback) Fail("the attribute '", spec.name, "' is missing");
    attrs[spec.name] = *spec.fallback;
  }
}

void NormalizeAttrs(const Op& op, Form& form) {
  Attrs& attrs = form.attrs;
  const bool pads_given =
      attrs.contains("pads_begin") || attrs.contains("pads_end");
  AddFallbacks(op, attrs);
  for (const AttrSpec& spec : op.schema.attrs) {
    Attr& attr = attrs[spec.name];
    attr = WithContext(spec.name, [&] {
      return Resolved(spec, Coerced(spec, attr), form.rank());
    });
  }
  if (pads_given || !attrs.contains("padding") || !op.shapes.adapt) return;
  // A named padding says what the pads are.
  const Signature signature = op.shapes.signature(form);
  BindDims(signature, form.shapes);
  Form adapted = form;
  op.shapes.adapt(adapted, signature.groups);
  for (const char* name : {"pads_begin", "pads_end"})
    attrs[name] = adapted.attrs[name];
}

void CheckStrides(const Shape& shape, const Layout& layout) {
  if (layout.strides.empty()) return;
  if (layout.strides.size() != shape.size()) {
    Fail("the strides ", ToText(layout.strides), " do not fit the shape ",
         ToText(shape));
  }
  // The gaps are allocated too.
  constexpr int64_t kMostReach = 2 * kElementLimit;
  const bool each_fits =
      std::ranges::all_of(layout.strides, [](int64_t stride) {
        return stride >= -kMostReach && stride <= kMostReach;
      });
  const Reach reach = each_fits ? ReachOf(shape, layout.strides) : Reach();
  if (!each_fits || reach.end - reach.begin > kMostReach) {
    Fail("the strides ", ToText(layout.strides), " reach past the limit of ",
         kMostReach, " elements");
  }
}

void CheckStorage(const std::string& name, const Tensor& input) {
  WithContext(name, [&] { CheckStrides(input.shape(), input.layout()); });
  if (std::ranges::count(input.layout().strides, 0) == 0) return;
  Tensor repeated = input;
  RepeatAlongExpandedAxes(repeated);
  if (repeated != input) {
    Fail(name, " has different values along an axis of stride 0");
  }
}

void CheckValues(const Op& op, const Form& form, const Case& c) {
  for (size_t i = 0; i < c.inputs.size(); ++i) {
    const Tensor& input = c.inputs[i];
    const std::string& name = op.schema.operand(i, c.inputs.size()).name;
    CheckStorage(name, input);
    const Domain domain = Narrowed(op, form, i, Domain(input.dtype()));
    for (int64_t part = 0; op.values.narrow && part < PartCount(input);
         ++part) {
      const Scalar value = ReadScalar(input, part);
      if (!domain.Contains(value)) {
        Fail("it is not defined for ", ToText(value, input.dtype()), " in ",
             name);
      }
    }
  }
  if (!op.values.repair && !op.values.derive) return;
  Case fixed = c;
  if (const auto broken = BrokenRule(op, fixed)) Fail(*broken);
}

void NormalizeOutputs(const Op& op, const Form& form, Case& c) {
  const std::vector<Shape> shapes = OutputShapes(op, form);
  const std::vector<DType> dtypes =
      OutputDTypes(op, form, FirstDataType(op, form));
  if (c.outputs.size() > shapes.size()) {
    Fail("it has ", shapes.size(), " outputs, but got ", c.outputs.size());
  }
  c.outputs.resize(shapes.size());
  for (size_t i = 0; i < shapes.size(); ++i) {
    Output& output = c.outputs[i];
    output.shape = shapes[i];
    if (output.dtype) CheckOutputDType(op, dtypes[i], *output.dtype);
    WithContext(OutputKey(i),
                [&] { CheckStrides(output.shape, output.layout); });
  }
  if (!c.in_place) return;
  Output& first = c.outputs[0];
  const Tensor& input = c.inputs[0];
  if (first.shape != input.shape() ||
      first.dtype.value_or(dtypes[0]) != input.dtype() ||
      (first.layout != Layout() && first.layout != input.layout())) {
    Fail("in place, output 0 must have the shape, dtype and layout of input 0");
  }
  first.layout = input.layout();
}

void CheckInputCount(const Op& op, size_t count) {
  if (count < op.schema.operands.size() ||
      count != op.schema.InputCount(op.schema.Repeats(count))) {
    Fail("it takes ", op.schema.operands.size(),
         op.schema.variadic() ? " or more" : "", " inputs, but got ", count);
  }
}

// Of the right type, whatever its value.
Attr Typed(AttrSpec spec, const Attr& attr, int rank) {
  spec.least = INT64_MIN;
  spec.most = INT64_MAX;
  const Attr typed = Coerced(spec, attr);
  return Fitted(spec, typed, rank).value_or(typed);
}

void NormalizeCase(const Op& op, Case& c) {
  Form form = FormOf(c);
  NormalizeForm(op, form);
  const Attrs given = std::exchange(c.attrs, form.attrs);
  if (op.values.derive) {
    BindDims(op.shapes.signature(form), form.shapes);
    for (const auto& [name, attr] : op.values.derive(c)) {
      if (!given.contains(name)) form.attrs[name] = attr;
    }
    NormalizeForm(op, form);
    c.attrs = form.attrs;
  }
  NormalizeOutputs(op, form, c);
  CheckValues(op, form, c);
}

std::vector<DType> DTypesOfOutputs(const Op& op, const Case& c) {
  const Form form = FormOf(c);
  std::vector<DType> dtypes = OutputDTypes(op, form, FirstDataType(op, form));
  for (size_t i = 0; i < dtypes.size(); ++i)
    dtypes[i] = c.outputs[i].dtype.value_or(dtypes[i]);
  return dtypes;
}

double OutputElements(const Case& c) {
  double total = 0;
  for (const Output& y : c.outputs)
    total += static_cast<double>(ElementCount(y.shape));
  return total;
}

// What a wrong kernel adds to this is limited when its time comes, in Judge.
void ExpectToJudge(const Op& op, const Case& c) {
  // An output is allocated, poisoned and compared for each of several calls.
  constexpr double kStepsForOutput = 20;
  Spend(kStepsForOutput * OutputElements(c));
  for (const Bundle& bundle :
       Bundled(ReferencesOf(op, c), DTypesOfOutputs(op, c))) {
    ExpectFastTier(bundle.joined, bundle.dtype);
    WorkMeter::Active()->SpendExpected();
  }
}

}  // namespace

void CheckInputs(const Op& op, const Form& form) {
  const size_t count = form.shapes.size();
  CheckInputCount(op, count);
  for (size_t i = 0; i < count; ++i) {
    const Operand& operand = op.schema.operand(i, count);
    CheckInputDType(op, operand, form.dtypes[i]);
    const int rank = form.rank(i);
    if (operand.is_ranked() &&
        (rank < op.schema.ranks[0] || rank > op.schema.ranks[1])) {
      Fail("the rank of ", operand.name, " must be from ", op.schema.ranks[0],
           " to ", op.schema.ranks[1], ", but is ", rank);
    }
  }
}

void NormalizeForm(const Op& op, Form& form) {
  CheckInputs(op, form);
  NormalizeAttrs(op, form);
}

double MostStepsToJudge(const Op& op) {
  // Above all that the default contracts draw, though an estimate may be 3
  // times too high. A gradient has many more steps for each element.
  return op.primal == nullptr ? 16e9 : 64e9;
}

const Op& Normalize(Case& c) {
  const Op& op = NormalizeUnjudged(c);
  WithContext(op.name, [&] {
    Metered("judging it", [&] { ExpectToJudge(op, c); }, MostStepsToJudge(op));
  });
  return op;
}

const Op& NormalizeUnjudged(Case& c) {
  const Op& op = RequireOp(c.op);
  c.op = op.name;
  WithContext(op.name, [&] {
    Metered("working out its shapes", [&] { NormalizeCase(op, c); });
  });
  return op;
}

const Op& NormalizeInvalid(Case& c) {
  const Op& op = RequireOp(c.op);
  c.op = op.name;
  const bool valid = IsValid(c);
  WithContext(op.name, [&] {
    if (valid) Fail("it is marked 'invalid', but is a valid case");
    if (!c.outputs.empty() || c.in_place) {
      Fail("an invalid case has no 'outputs', and is not 'in_place'");
    }
    const size_t count = c.inputs.size();
    CheckInputCount(op, count);
    for (size_t i = 0; i < count; ++i) {
      CheckStorage(op.schema.InputName(i, count), c.inputs[i]);
    }
    AddFallbacks(op, c.attrs);
    for (const AttrSpec& spec : op.schema.attrs) {
      Attr& attr = c.attrs[spec.name];
      attr = WithContext(spec.name,
                         [&] { return Typed(spec, attr, c.inputs[0].rank()); });
    }
  });
  return op;
}

std::optional<std::string> BrokenRule(const Op& op, Case& c) {
  for (const auto& [name, attr] :
       op.values.derive ? op.values.derive(c) : Attrs()) {
    if (c.attrs.at(name) == attr) continue;
    return absl::StrCat(name, " is ", ToText(c.attrs.at(name)),
                        ", but the values make it ", ToText(attr));
  }
  if (!op.values.repair || !op.values.repair(c)) return std::nullopt;
  return op.values.rule.empty() ? "it is not defined for a pair of these values"
                                : op.values.rule;
}

bool IsValid(Case c) {
  try {
    NormalizeUnjudged(c);
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::vector<Shape> OutputShapes(const Op& op, const Form& form) {
  const Signature signature = op.shapes.signature(form);
  const Ints dims = BindDims(signature, form.shapes);
  for (const Work& work : signature.work) {
    const int64_t steps = Volume(ShapeOf(work.axes, dims, signature.groups));
    if (steps > 4 * kElementLimit * work.steps_per_element) {
      Fail("its work is past the limit of ",
           4 * kElementLimit * work.steps_per_element, " steps");
    }
  }
  std::vector<Shape> shapes;
  if (op.shapes.output_shapes) {
    shapes = op.shapes.output_shapes(form);
  } else {
    shapes.reserve(signature.outputs.size());
    for (const Axes& axes : signature.outputs)
      shapes.push_back(ShapeOf(axes, dims, signature.groups));
  }
  for (const Shape& shape : shapes) {
    if (Volume(shape) > kElementLimit || shape.size() > kMaxRank) {
      Fail("the output's shape ", ToText(shape), " is past the limit of ",
           kElementLimit, " elements or rank ", kMaxRank);
    }
  }
  return shapes;
}

std::vector<DType> OutputDTypes(const Op& op, const Form& form, DType data) {
  if (op.schema.output_dtypes) return op.schema.output_dtypes(form, data);
  return std::vector(op.schema.outputs[0].repeats
                         ? OutputShapes(op, form).size()
                         : op.schema.outputs.size(),
                     data);
}

DType FirstDataType(const Op& op, const Form& form) {
  size_t input = 0;
  while (!op.schema.operand(input, form.dtypes.size()).is_data()) ++input;
  return form.dtypes[input];
}

void CheckInputDType(const Op& op, const Operand& operand, DType dtype) {
  const unsigned kinds = operand.role == Role::kData ? op.schema.all_kinds()
                         : operand.role == Role::kFrozen
                             ? op.schema.all_kinds() | kIntegers
                         : operand.role == Role::kMask  ? kBool | kIntegers
                         : operand.role == Role::kScale ? kFloat
                                                        : kIntegers;
  if (Is(dtype, kinds) && (operand.role != Role::kData ||
                           std::ranges::count(op.schema.refused, dtype) == 0)) {
    return;
  }
  Fail(operand.name, " cannot be ", Name(dtype), "; it may be ",
       absl::StrJoin(
           Names(operand.role == Role::kData ? op.schema.DTypesAmong(kinds)
                                             : DTypesOf(kinds)),
           ", "));
}

void CheckOutputDType(const Op& op, DType usual, DType dtype) {
  if (dtype == usual) return;
  unsigned kinds = Is(usual, kInexact) ? Info(usual).kind : kIntegers;
  // Integers may be summed or multiplied into a float, as in a quantised model.
  if (Is(usual, kIntegers) && !op.schema.output_dtypes && !op.judging.check &&
      !op.values.narrow) {
    kinds |= op.schema.kinds & kFloat;
  }
  // An attribute has the last word on a dtype.
  const bool fixed = op.schema.named_dtype && op.primal == nullptr;
  if (fixed || !Is(dtype, kinds)) {
    Fail("an output of ", Name(usual), " cannot be given as ", Name(dtype));
  }
}

Domain Narrowed(const Op& op, const Form& form, size_t input, Domain domain) {
  if (op.schema.operand(input, form.shapes.size()).role == Role::kMask)
    domain.KeepRange(0, 1);
  if (op.values.narrow) op.values.narrow(form, input, domain);
  return domain;
}

const AttrSpec& RequireAttr(const Op& op, const std::string& name) {
  std::vector<std::string> names;
  for (const AttrSpec& spec : op.schema.attrs) {
    if (name == spec.name) return spec;
    names.emplace_back(spec.name);
  }
  Fail(UnknownName("attribute", name, names));
}

Attr Coerced(const AttrSpec& spec, const Attr& attr) {
  const std::optional<int64_t> whole = WholeNumber(attr);
  const auto refuse = [&](const char* expected) -> Attr {
    Fail("expected ", expected, ", but got ", ToText(attr));
  };
  switch (spec.kind) {
    case AttrKind::kFlag:
      if (whole == 0 || whole == 1) return whole == 1;
      return As<bool>(attr) ? attr : refuse("true or false");
    case AttrKind::kInt:
      return whole ? InRange(spec, *whole) : refuse("an integer");
    case AttrKind::kAxis:
      return whole ? *whole : refuse("an integer");
    case AttrKind::kReal: {
      if (!whole && !As<double>(attr)) return refuse("a number");
      const double real =
          whole ? static_cast<double>(*whole) : *As<double>(attr);
      const bool fits = std::isfinite(real) && (real >= 0 || spec.least < 0);
      return fits ? real : refuse("a finite number that is not negative");
    }
    case AttrKind::kText: {
      if (!As<std::string>(attr)) return refuse("text");
      if (spec.samples.empty()) return attr;
      std::vector<std::string> known;
      known.reserve(spec.samples.size());
      for (const Attr& sample : spec.samples) known.push_back(ToText(sample));
      for (const Attr& text : spec.opt_in_texts) known.push_back(ToText(text));
      RequireKnown("value", *As<std::string>(attr), known);
      return attr;
    }
    case AttrKind::kAxes:
    case AttrKind::kPermutation:
      if (whole) return Ints{*whole};
      return As<Ints>(attr) ? attr : refuse("a list of axes");
    default:
      if (whole) return InRange(spec, *whole);
      if (!As<Ints>(attr)) return refuse("a list of integers");
      for (int64_t entry : *As<Ints>(attr)) InRange(spec, entry);
      return attr;
  }
}

std::optional<Attr> Fitted(const AttrSpec& spec, const Attr& attr, int rank) {
  try {
    return Resolved(spec, Coerced(spec, attr), rank);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::vector<Tensor> ExactOutputs(const Op& op, const Case& c) {
  // Each is written out as text.
  constexpr int64_t kMostElements = int64_t{1} << 22;
  if (std::max(c.InputElements(), Volume(c.outputs[0].shape)) > kMostElements) {
    Fail("it is past the limit of ", kMostElements,
         " elements for an exact result");
  }
  std::vector<Tensor> outputs;
  Metered(absl::StrCat("computing the exact result of ", op.name), [&] {
    constexpr double kStepsToWrite = 300;
    Spend(kStepsToWrite * OutputElements(c));
    outputs =
        ResultsOf(ReferencesOf(op, c), DTypesOfOutputs(op, c), ExactResult);
  });
  return outputs;
}

}  // namespace tc
