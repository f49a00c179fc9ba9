// The part of CaseSpace that checks: contracts against an op, and cases against
// a contract.
#include <absl/strings/str_join.h>

#include <algorithm>
#include <map>

#include "base/errors.h"
#include "gen/attrs.h"
#include "gen/extent_set.h"
#include "gen/layouts.h"
#include "ops/core/validate.h"
#include "ops/space/space.h"
#include "tensor/contract.h"
#include "tensor/layout.h"
#include "tensor/packed/nibbles.h"
#include "tensor/text.h"

namespace tc {
namespace {

void RequireDimKey(const Op& op, const std::string& key) {
  if (key == "*" || AxisNumber(key) || op.is_stored) return;
  std::vector<std::string> known = op.schema.dim_names;
  known.insert(known.end(), {"*", "0", "-1"});
  RequireKnown("dim", key, known);
}

// The least rank that has every axis that `dims` names by number.
int LeastRankForDims(const Contract& contract) {
  int64_t least = 0;
  for (const auto& [key, limits] : contract.dims) {
    for (const std::string& name : {key, limits.equals}) {
      const int64_t number = AxisNumber(name).value_or(0);
      if (AxisNumber(name))
        least = std::max(least, number < 0 ? -number : number + 1);
    }
  }
  return static_cast<int>(std::min<int64_t>(least, kMaxRank + 1));
}

bool Allows(const std::vector<Attr>& listed, const AttrSpec& spec,
            const Attr& attr, int rank) {
  const auto has = [&](const Attr& value) {
    return std::ranges::count(listed, value) > 0;
  };
  if (has(attr)) return true;
  if (spec.kind == AttrKind::kAxis) {
    const int64_t axis = std::get<int64_t>(attr.value);
    return axis >= 0 && axis < spec.Reach(rank) && has(axis - spec.Reach(rank));
  }
  if (spec.kind < AttrKind::kAxes) return false;
  const Ints& list = std::get<Ints>(attr.value);
  if (spec.kind >= AttrKind::kPerAxis) {
    const bool by_entry = std::ranges::any_of(listed, [](const Attr& value) {
      return std::holds_alternative<int64_t>(value.value);
    });
    return by_entry && std::ranges::all_of(list, has);
  }
  return std::ranges::any_of(listed, [&](const Attr& value) {
    std::optional<Ints> axes = FromFront(std::get<Ints>(value.value), rank);
    if (axes && spec.kind == AttrKind::kAxes) std::ranges::sort(*axes);
    return axes == list;
  });
}

// A dim is an axis of an input or, like a pool's window, an attribute.
Ints ExtentsUnder(const std::string& key, const Signature& signature,
                  const Form& form) {
  if (const auto attr = form.attrs.find(key); attr != form.attrs.end()) {
    const auto* list = std::get_if<Ints>(&attr->second.value);
    return list != nullptr ? *list : Ints{form.attrs.Int(key)};
  }
  Ints extents;
  for (const auto [input, axis] : AxesUnder(signature, key)) {
    extents.push_back(
        form.shapes[input][axis] -
        (AxisNumber(key) ? 0 : signature.inputs[input][axis].extra));
  }
  return extents;
}

void CheckPackedShape(const Contract& contract, const std::string& name,
                      DType dtype, const Shape& shape) {
  if (!IsPacked(dtype)) return;
  const Ints& order = LimitsOf(contract, name).order;
  WithContext(
      name, [&] { CheckPacking(dtype, shape, {DenseStrides(shape, order)}); });
}

void CheckShape(const Contract& contract, const std::string& name,
                const Shape& shape) {
  const Ints& order = LimitsOf(contract, name).order;
  if (!order.empty() && order.size() != shape.size()) {
    Fail(name, " has rank ", shape.size(), ", but its order is ",
         ToText(order));
  }
  if (Volume(shape) > contract.max_elements) {
    Fail(name, " has more than ", contract.max_elements,
         " elements, which is its max_elements");
  }
  if (Volume(shape) > MostSpan(contract)) {
    Fail(name, " is past the limit of ", MostSpan(contract), " elements");
  }
  if (!contract.empty && ElementCount(shape) == 0) Fail(name, " is empty");
}

void CheckExtents(const Contract& contract, const Signature& signature,
                  const Form& form) {
  for (const auto& [key, limits] : contract.dims) {
    const ExtentSet allowed(limits);
    const Ints others = limits.equals.empty()
                            ? Ints()
                            : ExtentsUnder(limits.equals, signature, form);
    for (int64_t extent : ExtentsUnder(key, signature, form)) {
      if (!allowed.Contains(extent) ||
          std::ranges::count(others, extent) != std::ssize(others)) {
        Fail("the dim '", key, "' cannot be ", extent);
      }
    }
  }
}

// A signature needs attributes that are in range, so others stand in for those
// that are not.
Signature SignatureOfInvalid(const Op& op, Form form) {
  bool axis_lost = false;
  for (const AttrSpec& spec : op.schema.attrs) {
    Attr& attr = form.attrs[spec.name];
    if (Fitted(spec, attr, form.rank())) continue;
    axis_lost |= spec.kind == AttrKind::kAxis;
    for (const Attr& other : {spec.fallback.value_or(0), Attr(1), Attr(0),
                              Attr(Iota(form.rank()))}) {
      attr = Fitted(spec, other, form.rank()).value_or(attr);
      if (Fitted(spec, attr, form.rank())) break;
    }
  }
  Signature signature = op.shapes.signature(form);
  for (size_t input = 0; input < form.shapes.size(); ++input) {
    Axes& axes = signature.inputs[input];
    axes.resize(std::min(axes.size(), form.shapes[input].size()));
    // Which axis has which name may depend on the one that is lost.
    for (size_t i = 0; axis_lost && i < axes.size(); ++i) axes[i].name.clear();
  }
  return signature;
}

// As `"broadcast": false` promises, even where the shapes are invalid.
void CheckEqualShapes(const Op& op, const Signature& signature,
                      const Form& form) {
  std::map<int, int64_t> extents;
  for (size_t input = 0; input < form.shapes.size(); ++input) {
    const Shape& shape = form.shapes[input];
    bool differs = op.schema.elementwise && shape != form.shapes[0];
    differs |= op.schema.operand(input, form.shapes.size()).is_ranked() &&
               form.rank(input) != form.rank();
    for (size_t i = 0; i < signature.inputs[input].size(); ++i) {
      const Axis& axis = signature.inputs[input][i];
      if (axis.broadcasts) extents.try_emplace(axis.dim, shape[i]);
      differs |= extents.contains(axis.dim) && extents[axis.dim] != shape[i];
    }
    if (differs) Fail("its inputs' shapes differ");
  }
}

}  // namespace

void CaseSpace::FitContractToOp() {
  const Op& op = *op_;
  CheckContract(contract_);
  if (contract_.dtypes.empty()) Fail("dtypes: it lists no dtype");
  if (contract_.algorithm != "direct" &&
      std::ranges::count(op.judging.algorithms, contract_.algorithm) == 0) {
    Fail("algorithm: ", op.name, " is no ",
         contract_.algorithm == "mixed_rows" ? "FFT" : "convolution");
  }
  if (contract_.max_error && op.primal != nullptr)
    Fail("max_error: it states the accuracy of an op, and ", op.name,
         " is a gradient");
  std::vector<DType> dtypes;
  for (DType dtype : contract_.dtypes) {
    if (std::ranges::count(dtypes, dtype) == 0) dtypes.push_back(dtype);
  }
  contract_.dtypes = dtypes;
  std::vector<std::string> names;
  names.reserve(op.schema.operands.size() + op.schema.outputs.size());
  for (const Operand& operand : op.schema.operands)
    names.emplace_back(operand.name);
  for (size_t i = 0; i < op.schema.outputs.size(); ++i)
    names.push_back(OutputKey(i));
  for (const auto& [name, limits] : contract_.tensors) {
    const bool repeated_output = op.schema.outputs[0].repeats &&
                                 name.starts_with("out") &&
                                 AxisNumber(name.substr(3)) >= 0;
    if (!repeated_output) RequireKnown("tensor", name, names);
    const auto input =
        std::ranges::find(op.schema.operands, name, &Operand::name);
    if (input == op.schema.operands.end() && (limits.range || limits.destroyed))
      Fail("tensors: ", name, ": only an input ",
           limits.range ? "has a range" : "can be destroyed");
    if (limits.int8_block && (input == op.schema.operands.end() ||
                              !input->is_data() || op.judging.check))
      Fail("tensors: ", name,
           ": int8_block is only for an input of data that a kernel computes "
           "with");
  }
  for (const Operand& operand : op.schema.operands) {
    const std::optional<DType>& own = LimitsOf(contract_, operand.name).dtype;
    if (own) CheckInputDType(op, operand, *own);
    if (own || !operand.is_data()) continue;
    for (DType dtype : dtypes) CheckInputDType(op, operand, dtype);
  }
  for (auto& [name, listed] : contract_.attrs) {
    const AttrSpec& spec = RequireAttr(op, name);
    for (Attr& attr : listed) {
      attr = WithContext("attrs: " + name, [&] { return Coerced(spec, attr); });
    }
  }
  for (const auto& [key, limits] : contract_.dims) {
    RequireDimKey(op, key);
    if (!limits.equals.empty()) RequireDimKey(op, limits.equals);
    if (ExtentSet(limits).empty()) {
      Fail("no case can meet the contract: no extent fits the dim '", key, "'");
    }
  }
  const size_t ordered =
      LimitsOf(contract_, op.schema.operands[0].name).order.size();
  const int least = std::max(
      {op.schema.ranks[0], contract_.rank[0], LeastRankForDims(contract_)});
  for (int rank = least;
       rank <= std::min(op.schema.ranks[1], contract_.rank[1]); ++rank) {
    if (ordered == 0 || ordered == static_cast<size_t>(rank))
      ranks_.push_back(rank);
  }
  if (ranks_.empty()) {
    Fail(
        "no case can meet the contract: no rank fits its rank, dims and "
        "order; ",
        op.name, " takes ranks ", op.schema.ranks[0], " to ",
        op.schema.ranks[1]);
  }
  layouts_ = AllowedLayouts(contract_);
}

std::optional<DType> CaseSpace::DataType(const Form& form) const {
  const auto fits = [&](DType data) {
    for (size_t i = 0; i < form.dtypes.size(); ++i) {
      if (form.dtypes[i] != InputDType(form, i, data)) return false;
    }
    return true;
  };
  const auto found = std::ranges::find_if(contract_.dtypes, fits);
  if (found == contract_.dtypes.end()) return std::nullopt;
  return *found;
}

DType CaseSpace::InputDType(const Form& form, size_t input, DType data) const {
  const Operand& operand = op_->schema.operand(input, form.shapes.size());
  if (input == 1 && op_->schema.named_dtype)
    return op_->schema.named_dtype(form.attrs);
  return LimitsOf(contract_, operand.name)
      .dtype.value_or(operand.UsualDType(data));
}

Domain CaseSpace::DomainOf(const Form& form, size_t input) const {
  return Narrowed(*op_, form, input,
                  Domain(form.dtypes[input], contract_,
                         op_->schema.operand(input, form.shapes.size()).name));
}

const Ints& CaseSpace::InputOrder(const Case& c, size_t input) const {
  return LimitsOf(contract_, op_->schema.operand(input, c.inputs.size()).name)
      .order;
}

const Ints& CaseSpace::OutputOrder(size_t output) const {
  return LimitsOf(contract_, OutputKey(output)).order;
}

void CaseSpace::CheckDims(const Form& form) const {
  if (contract_.dims.empty() && contract_.broadcast) return;
  const Signature signature = op_->shapes.signature(form);
  CheckExtents(contract_, signature, form);
  if (contract_.broadcast) return;
  const Ints dims = BindDims(signature, form.shapes);
  for (size_t input = 0; input < form.shapes.size(); ++input) {
    bool broadcasts =
        op_->schema.operand(input, form.shapes.size()).is_ranked() &&
        form.rank(input) != form.rank();
    for (int i = 0; i < form.rank(input); ++i) {
      const Axis& axis = signature.inputs[input][i];
      broadcasts |= axis.broadcasts && form.shapes[input][i] != dims[axis.dim];
    }
    if (broadcasts) Fail("its inputs broadcast");
  }
}

void CaseSpace::CheckShapes(const Form& form) const {
  const Op& op = *op_;
  if (std::ranges::count(ranks_, form.rank()) == 0)
    Fail("its rank is ", form.rank());
  for (size_t i = 0; i < form.shapes.size(); ++i) {
    const Operand& operand = op.schema.operand(i, form.shapes.size());
    if (operand.is_ranked() &&
        (form.rank(i) < std::max(contract_.rank[0], op.schema.ranks[0]) ||
         form.rank(i) > std::min(contract_.rank[1], op.schema.ranks[1]))) {
      Fail(operand.name, " has rank ", form.rank(i));
    }
    CheckShape(contract_, operand.name, form.shapes[i]);
  }
}

Attrs CaseSpace::KernelAttrs(Attrs attrs) const {
  for (const AttrSpec& spec : op_->schema.attrs) {
    if (spec.opt_in && !contract_.attrs.contains(spec.name))
      attrs.erase(spec.name);
  }
  return attrs;
}

void CaseSpace::CheckAttrs(const Form& form) const {
  for (const AttrSpec& spec : op_->schema.attrs) {
    if (!spec.opt_in && spec.opt_in_texts.empty()) continue;
    const Attr& attr = form.attrs.at(spec.name);
    const bool asks = spec.opt_in
                          ? attr != spec.fallback
                          : std::ranges::count(spec.opt_in_texts, attr) > 0;
    if (asks && !contract_.attrs.contains(spec.name))
      Fail(spec.name, " is ", ToText(attr));
  }
  for (const auto& [name, listed] : contract_.attrs) {
    const Attr& attr = form.attrs.at(name);
    if (!Allows(listed, RequireAttr(*op_, name), attr, form.rank())) {
      Fail(name, " is ", ToText(attr));
    }
  }
}

std::vector<Output> CaseSpace::CheckedOutputs(const Form& form,
                                              DType dtype) const {
  const Op& op = *op_;
  CheckShapes(form);
  for (size_t i = 0; i < form.shapes.size(); ++i) {
    CheckPackedShape(contract_, op.schema.operand(i, form.shapes.size()).name,
                     form.dtypes[i], form.shapes[i]);
    if (ElementCount(form.shapes[i]) > 0 && DomainOf(form, i).empty()) {
      Fail("no value of ", Name(form.dtypes[i]), " fits ",
           op.schema.operand(i, form.shapes.size()).name);
    }
  }
  CheckAttrs(form);
  std::vector<Shape> shapes = OutputShapes(op, form);
  CheckDims(form);
  const std::vector<DType> usual = OutputDTypes(op, form, dtype);
  const std::vector<DType> in_a_file =
      OutputDTypes(op, form, FirstDataType(op, form));
  std::vector<Output> outputs;
  for (size_t i = 0; i < shapes.size(); ++i) {
    const std::string key = OutputKey(i);
    CheckShape(contract_, key, shapes[i]);
    const DType own = LimitsOf(contract_, key).dtype.value_or(usual[i]);
    // What a file with these inputs would give must be able to become it.
    CheckOutputDType(op, in_a_file[i], own);
    if (!Is(own, kComplex) && Is(usual[i], kComplex))
      Fail(key, " must be complex");
    CheckPackedShape(contract_, key, own, shapes[i]);
    outputs.push_back({own, std::move(shapes[i])});
  }
  return outputs;
}

std::optional<std::string> CaseSpace::Complete(Case& c) const {
  const Form form = FormOf(c);
  const std::optional<DType> dtype = DataType(form);
  if (!dtype)
    return "its inputs are " + absl::StrJoin(Names(form.dtypes), ", ");
  try {
    std::vector<Output> outputs = CheckedOutputs(form, *dtype);
    c.outputs.resize(outputs.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Output& given = c.outputs[i];
      if (given.dtype && given.dtype != outputs[i].dtype) {
        Fail(OutputKey(i), " is ", Name(*given.dtype));
      }
      if (given.shape.size() == outputs[i].shape.size()) {
        outputs[i].layout =
            given.shape == outputs[i].shape
                ? given.layout
                : Reshaped(given.layout, given.shape, outputs[i].shape);
      } else {
        outputs[i].layout.offset = given.layout.offset;
      }
    }
    c.outputs = std::move(outputs);
    if (c.in_place) c.outputs[0].layout = c.inputs[0].layout();
    if (c.in_place && !CanWorkInPlace(c)) Fail("it is in place");
    CheckLayouts(c);
  } catch (const Error& error) {
    return error.what();
  }
  for (size_t i = 0; i < c.inputs.size(); ++i) {
    if (!DomainOf(form, i).ContainsAll(c.inputs[i])) {
      return absl::StrCat("a value of ",
                          op_->schema.operand(i, c.inputs.size()).name,
                          " is not allowed");
    }
  }
  for (const Structure& structure : op_->values.structures) {
    if (!contract_.empty && HasEmptySegment(structure, c.inputs))
      return op_->schema.operands[structure.input].name +
             " gives a segment that is empty";
  }
  return BrokenRule(*op_, c);
}

std::optional<std::string> CaseSpace::Excludes(const Case& invalid) const {
  if (!contract_.validates) return "it is invalid, and 'validates' is false";
  const Form form = FormOf(invalid);
  if (!DataType(form)) {
    return "its inputs are " + absl::StrJoin(Names(form.dtypes), ", ");
  }
  try {
    CheckShapes(form);
    CheckAttrs(form);
    const Signature signature = SignatureOfInvalid(*op_, form);
    CheckExtents(contract_, signature, form);
    if (!contract_.broadcast) CheckEqualShapes(*op_, signature, form);
    CheckLayouts(invalid);
  } catch (const Error& error) {
    return error.what();
  }
  for (size_t i = 0; i < invalid.inputs.size(); ++i) {
    const Tensor& x = invalid.inputs[i];
    const std::string& name =
        op_->schema.operand(i, invalid.inputs.size()).name;
    if (!Domain(x.dtype(), contract_, name).ContainsAll(x)) {
      return absl::StrCat("a value of ", name, " is not allowed");
    }
  }
  return std::nullopt;
}

Case CaseSpace::StandingAlone(Case c) const {
  const auto spell_out = [](const Shape& shape, const Ints& order,
                            Layout& layout) {
    if (!order.empty()) layout.strides = StridesOf(shape, layout, order);
  };
  for (size_t i = 0; i < c.inputs.size(); ++i) {
    spell_out(c.inputs[i].shape(), InputOrder(c, i), c.inputs[i].layout());
  }
  const Form form = FormOf(c);
  const std::vector<DType> usual =
      c.outputs.empty() ? std::vector<DType>()
                        : OutputDTypes(*op_, form, FirstDataType(*op_, form));
  bool all_usual = true;
  for (size_t i = 0; i < c.outputs.size(); ++i) {
    Output& output = c.outputs[i];
    spell_out(output.shape, OutputOrder(i), output.layout);
    all_usual &= output.dtype == usual[i] && output.layout == Layout();
  }
  if (all_usual) c.outputs.clear();
  for (const AttrSpec& spec : op_->schema.attrs) {
    if (spec.opt_in && c.attrs[spec.name] == spec.fallback)
      c.attrs.erase(spec.name);
  }
  return c;
}

}  // namespace tc
