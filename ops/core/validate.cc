#include "ops/core/validate.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <utility>

#include "base/errors.h"
#include "base/work_meter.h"
#include "gen/attrs.h"
#include "ops/core/case_size.h"
#include "oracle/bundle.h"
#include "oracle/estimate.h"
#include "tensor/layout.h"
#include "tensor/packed/nibbles.h"
#include "tensor/text.h"

namespace tc {
namespace {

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
  double span = 1;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const double stride = std::abs(static_cast<double>(layout.strides[axis]));
    span += stride > kShapeLimit
                ? stride
                : stride * static_cast<double>(
                               std::max<int64_t>(shape[axis] - 1, 0));
  }
  if (span > kShapeLimit) {
    Fail("the strides ", ToText(layout.strides), " reach past the limit of ",
         kShapeLimit, " elements");
  }
}

void CheckStorage(const std::string& name, const Tensor& input) {
  WithContext(name, [&] { CheckStrides(input.shape(), input.layout()); });
  if (std::ranges::count(input.layout().strides, 0) == 0) return;
  if (input.repeats() && input.stored() > 1 &&
      (KindsOf(input.shape(), input.dtype(), input.layout(), {}) & kExpanded) !=
          0) {
    Fail(name, " has an axis of stride 0, so it cannot have 'repeat'");
  }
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
    WithContext(name, [&] {
      CheckPacking(input.dtype(), input.shape(), input.layout());
    });
    const Domain domain = Narrowed(op, form, i, Domain(input.dtype()));
    for (int64_t part = 0; op.values.narrow && part < PartCount(input);
         ++part) {
      const Scalar value = ReadScalar(input, part);
      if (!domain.Contains(value)) {
        const bool is_outside = !Is(input.dtype(), kInexact) &&
                                !domain.empty() &&
                                (value < domain.low() || value > domain.high());
        Fail("it is not defined for ", ToText(value, input.dtype()), " in ",
             name,
             is_outside
                 ? absl::StrCat(", which must be from ",
                                ToText(domain.low(), input.dtype()), " to ",
                                ToText(domain.high(), input.dtype()))
                 : "");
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
    WithContext(OutputKey(i), [&] {
      CheckStrides(output.shape, output.layout);
      CheckPacking(output.dtype.value_or(dtypes[i]), output.shape,
                   output.layout);
    });
  }
  for (size_t i = 0; i < shapes.size(); ++i) {
    const auto input = op.schema.output(i, c.inputs.size()).updates;
    if (input &&
        (shapes[i] != form.shapes[*input] || c.in_place ||
         c.outputs[i].dtype.value_or(dtypes[i]) != form.dtypes[*input])) {
      Fail(op.schema.OutputName(i, c.inputs.size()),
           " must have the shape and the dtype of the input that it updates, "
           "and the case cannot be 'in_place' too");
    }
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
  // What a sample costs shows only as it is judged.
  if (IsLarge(op, c)) return void(ReferencesOf(op, c));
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
  for (const Structure& structure : op.values.structures)
    CheckStructureFits(structure, form.shapes);
  for (const Work& work : signature.work) {
    const int64_t steps = Volume(ShapeOf(work.axes, dims, signature.groups));
    if (const int64_t most = 64 * kShapeLimit * work.steps_per_element;
        steps > most) {
      Fail("its work is past the limit of ", most, " steps");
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
    if (Volume(shape) > kShapeLimit || shape.size() > kMaxRank) {
      Fail("the output's shape ", ToText(shape), " is past the limit of ",
           kShapeLimit, " elements or rank ", kMaxRank);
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

bool TakesAsData(const Op& op, DType dtype) {
  // No arithmetic stays within a format that has no sign and no 0.
  return Is(dtype, op.schema.all_kinds()) &&
         std::ranges::count(op.schema.refused, dtype) == 0 &&
         (dtype != f8e8m0 || (op.schema.named_dtype && op.primal == nullptr));
}

void CheckInputDType(const Op& op, const Operand& operand, DType dtype) {
  if (dtype == operand.usual) return;
  const unsigned kinds = operand.role == Role::kData ? op.schema.all_kinds()
                         : operand.role == Role::kFrozen
                             ? op.schema.all_kinds() | kIntegers
                         : operand.role == Role::kMask  ? kBool | kIntegers
                         : operand.role == Role::kScale ? kFloat
                                                        : kIntegers;
  const auto is_refused = [&](DType one) {
    return operand.role == Role::kData ? !TakesAsData(op, one)
                                       : !Is(one, kinds);
  };
  if (!is_refused(dtype)) return;
  std::vector<DType> taken = DTypesOf(kinds);
  std::erase_if(taken, is_refused);
  Fail(operand.name, " cannot be ", Name(dtype), "; it may be ",
       absl::StrJoin(Names(taken), ", "));
}

void CheckOutputDType(const Op& op, DType usual, DType dtype) {
  if (dtype == usual) return;
  unsigned kinds = Is(usual, kInexact) ? Info(usual).kind : kIntegers;
  // Integers may be summed or multiplied into a float, as in a quantised model.
  if (Is(usual, kIntegers) && !op.schema.output_dtypes && !op.judging.check &&
      !op.values.narrow) {
    kinds |= op.schema.kinds & kFloat;
  }
  // A user's formula may give indices without saying so.
  if (op.is_users && Is(usual, kFloat)) kinds |= kIntegers;
  // An attribute has the last word on a dtype.
  const bool fixed = op.schema.named_dtype && op.primal == nullptr;
  if (fixed || !Is(dtype, kinds) || dtype == f8e8m0) {
    Fail("an output of ", Name(usual), " cannot be given as ", Name(dtype));
  }
}

Domain Narrowed(const Op& op, const Form& form, size_t input, Domain domain) {
  if (op.schema.operand(input, form.shapes.size()).role == Role::kMask)
    domain.KeepRange(0, 1);
  if (op.values.narrow) op.values.narrow(form, input, domain);
  return domain;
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
