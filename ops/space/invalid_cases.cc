#include "ops/space/invalid_cases.h"

#include <algorithm>
#include <cstring>

#include "base/errors.h"
#include "gen/extent_set.h"
#include "ops/core/validate.h"
#include "tensor/contract.h"
#include "tensor/layout.h"
#include "tensor/text.h"

namespace tc {
namespace {

using enum Violation::Kind;
// Nothing where the violation does not apply.
using How = std::optional<std::string>;

int64_t PlaceAmong(const Violation& violation, int64_t count) {
  return count - 1 - violation.place % count;
}

// The one number, or one entry of the list.
void SetEntry(Attr& attr, const Violation& violation, int64_t value) {
  Ints* list = std::get_if<Ints>(&attr.value);
  if (list == nullptr) {
    attr = value;
  } else if (!list->empty()) {
    (*list)[PlaceAmong(violation, std::ssize(*list))] = value;
  }
}

How BreakAxis(const AttrSpec& spec, const Violation& violation, int rank,
              Attr& attr) {
  // NumPy and PyTorch let a scalar have the axes 0 and -1.
  if (rank == 0) return std::nullopt;
  const int64_t axis =
      violation.variant == 0 ? spec.Reach(rank) : -spec.Reach(rank) - 1;
  if (attr == Attr(Ints())) attr = Ints{0};
  SetEntry(attr, violation, axis);
  if (spec.kind == AttrKind::kAxes) {
    std::ranges::sort(std::get<Ints>(attr.value));
  }
  return absl::StrCat(spec.name, " is out of range: the rank is ", rank,
                      ", so there is no axis ", axis);
}

How BreakAttr(const CaseSpace& space, const Violation& violation, Case& c) {
  const AttrSpec& spec = space.op().schema.attrs[violation.target];
  const std::string& name = spec.name;
  // The contract has promised the kernel one of the values that it lists.
  if (space.contract().attrs.contains(name)) return std::nullopt;
  // Under a named padding, a kernel need not look at the pads.
  if (name.starts_with("pads_") && c.attrs.contains("padding") &&
      c.attrs.Text("padding") != "explicit") {
    return std::nullopt;
  }
  Attr& attr = c.attrs[name];
  const Shape& shape = c.inputs[0].shape();
  switch (violation.kind) {
    case kAxisOutOfRange:
      return BreakAxis(spec, violation, c.inputs[0].rank(), attr);
    case kRepeatedAxis: {
      const Ints& perm = c.attrs.List(name);
      if (perm.size() < 2) return std::nullopt;
      const int64_t axis =
          perm[(PlaceAmong(violation, std::ssize(perm)) + 1) % perm.size()];
      SetEntry(attr, violation, axis);
      return absl::StrCat(name, " repeats an axis: it has ", axis, " twice");
    }
    case kBelowLeast: {
      const int64_t value = spec.least - 1 - violation.variant;
      SetEntry(attr, violation, value);
      return absl::StrCat(name, " is too small: ", value, " is below ",
                          spec.least);
    }
    case kPastExtent:
      attr = shape.back() + 1;
      return absl::StrCat(name, " is too large: the last axis has only ",
                          shape.back());
    case kOffByOne: {
      const Ints& list = c.attrs.List(name);
      if (list.empty()) return std::nullopt;
      const int64_t entry = list[PlaceAmong(violation, std::ssize(list))];
      SetEntry(attr, violation, entry + 1);
      return absl::StrCat(name, " does not fit the input: it has ", entry + 1,
                          " for ", entry);
    }
    default:
      SetEntry(attr, violation, 0);
      return absl::StrCat(name, " is 0: a slice must move");
  }
}

// The extents that the contract's `dims` allows to an axis. One that follows
// another's extent is held to that one's limits.
ExtentSet AllowedExtents(const Contract& contract, const Signature& signature,
                         AxisOfInput at) {
  const Axis& own = signature.inputs[at.input][at.axis];
  ExtentSet allowed(1);
  for (const auto& [key, limits] : contract.dims) {
    for (const auto [input, axis] : AxesUnder(signature, key)) {
      const bool followed = own.follows && own.dim != kUnitDim &&
                            signature.inputs[input][axis].dim == own.dim;
      if (followed || (input == at.input && axis == at.axis)) {
        allowed = allowed.Intersect(ExtentSet(limits));
      }
    }
  }
  return allowed;
}

// Another axis that fixes the extent of this one.
std::optional<AxisOfInput> PartnerOf(const Signature& signature, const Case& c,
                                     AxisOfInput at) {
  const Axis& own = signature.inputs[at.input][at.axis];
  for (size_t input = 0; input < c.inputs.size(); ++input) {
    for (size_t i = 0; i < signature.inputs[input].size(); ++i) {
      const Axis& other = signature.inputs[input][i];
      const bool yields = other.follows || other.estimated ||
                          (other.broadcasts && c.inputs[input].shape()[i] == 1);
      const bool alike = other.dim == own.dim &&
                         (own.dim != kUnitDim || other.name == own.name);
      if (alike && !yields && (input != at.input || i != at.axis)) {
        return AxisOfInput{input, i};
      }
    }
  }
  return std::nullopt;
}

// One axis of an input, made longer or shorter.
struct Resizing {
  size_t axis;
  int64_t extent;
  std::string how;
};

// The nearest extent in that direction that is allowed and wrong.
template <typename Wrong>
std::optional<int64_t> NextExtent(int64_t extent, int64_t step,
                                  const ExtentSet& allowed, Wrong is_wrong) {
  constexpr int kMostSteps = 1024;
  for (int i = 0; i < kMostSteps && extent + step > 0; ++i) {
    extent += step;
    if (allowed.Contains(extent) && is_wrong(extent)) return extent;
  }
  return std::nullopt;
}

std::optional<Resizing> ResizingOf(const CaseSpace& space, const Case& c,
                                   const Signature& signature,
                                   const Violation& violation, size_t i) {
  const Op& op = space.op();
  const AxisOfInput at = {violation.target, i};
  const Axis& axis = signature.inputs[at.input][i];
  const std::string name = op.schema.InputName(at.input, c.inputs.size());
  const int64_t old = c.inputs[at.input].shape()[i];
  const int64_t multiple =
      axis.dim == kUnitDim ? 1 : axis.Multiple(signature.groups);
  const ExtentSet allowed = AllowedExtents(space.contract(), signature, at);
  const std::optional<AxisOfInput> partner = PartnerOf(signature, c, at);
  const auto resizing = [&](std::optional<int64_t> extent,
                            const std::string& rule,
                            const auto&... rest) -> std::optional<Resizing> {
    if (!extent) return std::nullopt;
    return Resizing{i, *extent,
                    absl::StrCat(rule, ": ", name, " has ", *extent,
                                 " along axis ", i, rest...)};
  };
  if (violation.kind == kNotAMultiple) {
    if (multiple == 1 || partner || axis.follows) return std::nullopt;
    const auto has_rest = [&](int64_t e) { return e % multiple != 0; };
    return resizing(NextExtent(old, 1, allowed, has_rest),
                    "the dim " + axis.name + " does not divide",
                    ", which is no multiple of ", multiple);
  }
  const int64_t step = violation.variant == 0 ? multiple : -multiple;
  if (axis.follows) {
    return resizing(
        NextExtent(old, step, allowed, [](int64_t) { return true; }),
        op.schema.operand(at.input, c.inputs.size()).name +
            " has the wrong shape",
        ", and needs ", old);
  }
  if (!partner) return std::nullopt;
  const int64_t other = c.inputs[partner->input].shape()[partner->axis];
  const auto is_wrong = [&](int64_t e) {
    return !axis.broadcasts || (e != 1 && e != other);
  };
  // A dim may have a name in only one of its places.
  const Axis& mate = signature.inputs[partner->input][partner->axis];
  const std::string& dim = std::max(axis.name, mate.name);
  return resizing(NextExtent(old, step, allowed, is_wrong),
                  axis.broadcasts ? "the shapes do not broadcast"
                  : dim.empty()   ? "the shapes disagree"
                                  : "the dim " + dim + " disagrees",
                  ", and ",
                  op.schema.InputName(partner->input, c.inputs.size()), " has ",
                  other, " along axis ", partner->axis);
}

// Its values go round, and it keeps its kind of layout if the contract allows.
Tensor Resized(const Tensor& x, const Shape& shape, const Ints& order,
               const Contract& contract) {
  Tensor y(x.dtype(), shape);
  for (size_t at = 0; at < y.byte_size(); at += x.byte_size()) {
    std::memcpy(y.data() + at, x.data(),
                std::min(x.byte_size(), y.byte_size() - at));
  }
  y.layout() = Reshaped(x.layout(), x.shape(), shape);
  if (KindsOf(shape, y.dtype(), y.layout(), order) &
      ~AllowedLayouts(contract)) {
    y.layout().strides.clear();
  }
  RepeatAlongExpandedAxes(y);
  return y;
}

How BreakExtent(const CaseSpace& space, const Violation& violation, Case& c) {
  const Signature signature = space.op().shapes.signature(FormOf(c));
  Tensor& x = c.inputs[violation.target];
  std::vector<Resizing> resizings;
  for (int i = 0; i < x.rank(); ++i) {
    if (auto resizing = ResizingOf(space, c, signature, violation, i)) {
      resizings.push_back(*std::move(resizing));
    }
  }
  if (resizings.empty()) return std::nullopt;
  const Resizing& chosen =
      resizings[PlaceAmong(violation, std::ssize(resizings))];
  Shape shape = x.shape();
  shape[chosen.axis] = chosen.extent;
  x = Resized(x, shape, space.InputOrder(c, violation.target),
              space.contract());
  // An extent that sets the groups would put other axes in the wrong too.
  if (space.op().shapes.signature(FormOf(c)).groups != signature.groups) {
    return std::nullopt;
  }
  return chosen.how;
}

How BreakIndex(const CaseSpace& space, const Violation& violation, Case& c) {
  const std::string name =
      space.op().schema.InputName(violation.target, c.inputs.size());
  if (LimitsOf(space.contract(), name).range) return std::nullopt;
  Tensor& x = c.inputs[violation.target];
  Ints at = Coordinates(x.shape(), PlaceAmong(violation, x.size()));
  const Ints& strides = x.layout().strides;
  int64_t element = 0;
  for (int axis = 0; axis < x.rank(); ++axis) {
    // An expanded axis repeats its first slice.
    if (!strides.empty() && strides[axis] == 0) at[axis] = 0;
    element = element * x.shape()[axis] + at[axis];
  }
  const Domain domain = space.DomainOf(FormOf(c), violation.target);
  const auto low = static_cast<Int128>(domain.low());
  const auto high = static_cast<Int128>(domain.high());
  // The last is in bounds once it is cut to 32 bits.
  const Int128 indices[] = {high + 1, low - 1, high + (int64_t{1} << 32)};
  const Int128 index = indices[violation.variant];
  // Where the indices set the output's size, none is too large.
  if (index < Least(x.dtype()) || index > Greatest(x.dtype()) ||
      (index > high && space.op().values.derive)) {
    return std::nullopt;
  }
  WriteInteger(x, element, index);
  RepeatAlongExpandedAxes(x);
  return absl::StrCat(name, " is out of bounds: ", static_cast<int64_t>(index),
                      " is not from ", static_cast<int64_t>(low), " to ",
                      static_cast<int64_t>(high));
}

// The last element is repeated in the first place.
How BreakRule(const Op& op, const Violation& violation, Case& c) {
  Tensor& x = c.inputs[violation.target];
  if (!Is(x.dtype(), kIntegers) || x.rank() == 0) return std::nullopt;
  WriteInteger(x, 0, ReadInteger(x, x.size() - 1));
  RepeatAlongExpandedAxes(x);
  // A kernel need not look at a derived attribute, so that must not be the
  // violation.
  Case fixed = c;
  Derive(op, fixed);
  if (fixed.attrs != c.attrs) return std::nullopt;
  return absl::StrCat(op.values.rule, ": see ",
                      op.schema.InputName(violation.target, c.inputs.size()));
}

}  // namespace

std::string_view RuleIn(std::string_view how) {
  return how.substr(0, how.find(':'));
}

std::vector<Violation> ViolationsOf(const Op& op, size_t inputs) {
  std::vector<Violation> violations;
  const auto add = [&](Violation::Kind kind, size_t target, int variants) {
    for (int i = 0; i < variants; ++i) violations.push_back({kind, target, i});
  };
  for (size_t i = 0; i < op.schema.attrs.size(); ++i) {
    const AttrSpec& spec = op.schema.attrs[i];
    if (spec.derived) continue;
    // An integer with samples is a choice, like a user's, and not a size.
    const bool count = spec.kind == AttrKind::kInt && spec.samples.empty();
    if (spec.kind >= AttrKind::kAxis && spec.kind < AttrKind::kPerAxis) {
      add(kAxisOutOfRange, i, 2);
    } else if ((count || spec.kind >= AttrKind::kPerAxis) && spec.least >= 0) {
      add(kBelowLeast, i, spec.least > 0 ? 2 : 1);
    }
    if (spec.kind == AttrKind::kPermutation) add(kRepeatedAxis, i, 1);
    if (spec.kind == AttrKind::kList && spec.least >= -1) add(kOffByOne, i, 1);
    if (count && spec.name == "k") add(kPastExtent, i, 1);
    if (spec.kind >= AttrKind::kPerAxis && spec.name == "step") {
      add(kZeroStep, i, 1);
    }
  }
  for (size_t i = 0; i < inputs; ++i) {
    add(kWrongExtent, i, 2);
    add(kNotAMultiple, i, 1);
    if (op.schema.operand(i, inputs).role == Role::kIndices) {
      add(kIndexOutOfBounds, i, 3);
    }
    if (!op.values.rule.empty()) add(kBrokenRule, i, 1);
  }
  return violations;
}

std::optional<InvalidCase> Break(const CaseSpace& space, const Case& valid,
                                 const Violation& violation) {
  const bool of_attr = violation.kind < kWrongExtent;
  // A kernel may return early when there is nothing to do.
  const auto is_empty = [](const Tensor& x) { return x.size() == 0; };
  if (std::ranges::any_of(valid.inputs, is_empty) ||
      (!of_attr && violation.target >= valid.inputs.size())) {
    return std::nullopt;
  }
  Case c = {valid.op, valid.attrs, valid.inputs};
  How how =
      of_attr                         ? BreakAttr(space, violation, c)
      : violation.kind == kBrokenRule ? BreakRule(space.op(), violation, c)
      : violation.kind == kIndexOutOfBounds ? BreakIndex(space, violation, c)
                                            : BreakExtent(space, violation, c);
  if (!how || IsValid(c) || space.Excludes(c)) return std::nullopt;
  return InvalidCase{violation, std::move(c), *std::move(how)};
}

}  // namespace tc
