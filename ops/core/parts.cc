#include "ops/core/parts.h"

#include <algorithm>
#include <cmath>

#include "gen/attrs.h"

namespace tc {
namespace {

std::optional<Attr> DrawListed(Draft& draft, const AttrSpec& spec,
                               const std::vector<Attr>& listed) {
  const int rank = draft.form.rank();
  const Attr& attr = draft.choices.OneOf(listed);
  if (spec.kind == AttrKind::kAxis) {
    return FromFront(std::get<int64_t>(attr.value), spec.Reach(rank));
  }
  if (spec.kind < AttrKind::kAxes) return attr;
  std::optional<Ints> axes = FromFront(std::get<Ints>(attr.value), rank);
  if (!axes) return std::nullopt;
  if (spec.kind == AttrKind::kPermutation) {
    if (std::ssize(*axes) != rank || !IsPermutation(*axes)) return std::nullopt;
    return *axes;
  }
  std::ranges::sort(*axes);
  if (std::ranges::adjacent_find(*axes) != axes->end()) return std::nullopt;
  return *axes;
}

Attr DrawFree(Draft& draft, const AttrSpec& spec) {
  const int rank = draft.form.rank();
  switch (spec.kind) {
    case AttrKind::kAxis:
      return DrawAxis(draft.choices, spec.Reach(rank));
    case AttrKind::kAxes:
      return DrawAxes(draft.choices, rank);
    case AttrKind::kPermutation:
      return DrawPermutation(draft.choices, rank);
    default:
      return draft.choices.OneOf(spec.samples);
  }
}

}  // namespace

const Tensor& Given(const Expr& x) {
  const Tensor* tensor = TensorOf(x);
  if (tensor == nullptr || tensor->shape() != x.shape()) {
    Fail(
        "it looks at values, so it takes only an input as it came, not one "
        "that is computed or reshaped");
  }
  return *tensor;
}

bool DrawAttrs(Draft& draft) {
  for (const AttrSpec& spec : draft.op.schema.attrs) {
    // Lists and numbers without samples depend on extents, so come later.
    if (spec.kind >= AttrKind::kPerAxis ||
        (spec.kind < AttrKind::kAxis && spec.samples.empty())) {
      continue;
    }
    const std::vector<Attr>* listed = Listed(draft.contract, spec.name);
    std::optional<Attr> attr = listed        ? DrawListed(draft, spec, *listed)
                               : spec.opt_in ? spec.fallback
                                             : DrawFree(draft, spec);
    if (!attr) return false;
    draft.form.attrs[spec.name] = *std::move(attr);
  }
  return true;
}

Frames DrawRegular(Draft& draft) {
  const int ranked = static_cast<int>(
      std::ranges::count_if(draft.op.schema.operands, &Operand::is_ranked));
  const Ints ranks =
      ranked > 1 && draft.contract.broadcast
          ? DrawBroadcastRanks(draft.choices, draft.ranks, ranked)
          : Ints(ranked, DrawRank(draft.choices, draft.ranks));
  for (int64_t rank : ranks) draft.form.shapes.emplace_back(rank, 1);
  if (!DrawAttrs(draft)) return std::nullopt;
  return DrawFrames(draft.choices, draft.op.shapes.signature(draft.form),
                    draft.contract);
}

Signature Elementwise(const Form& form) {
  Ints ranks;
  for (const Shape& shape : form.shapes) ranks.push_back(std::ssize(shape));
  return BroadcastSignature(ranks);
}

Signature SameShapes(const Form& form) {
  const Axes axes = PlainAxes(form.rank());
  const auto count = std::ssize(form.shapes);
  return {.inputs = std::vector(count, axes), .work = {{axes, 1, count}}};
}

Ints ReducedAxes(const Attrs& attrs) {
  return attrs.contains("axes") ? attrs.List("axes") : Ints{attrs.Int("axis")};
}

Signature Reducing(const Form& form) {
  const Axes input = PlainAxes(form.rank());
  Axes output = input;
  for (int64_t axis : ReducedAxes(form.attrs)) output[axis].dim = kUnitDim;
  if (!form.attrs.Flag("keepdims")) {
    std::erase_if(output,
                  [](const Axis& axis) { return axis.dim == kUnitDim; });
  }
  return {{input}, {output}};
}

Expr Squeezed(const Expr& reduced, const Attrs& attrs) {
  if (attrs.Flag("keepdims")) return reduced;
  Shape shape = reduced.shape();
  const Ints axes = ReducedAxes(attrs);
  for (size_t i = axes.size(); i-- > 0;) shape.erase(shape.begin() + axes[i]);
  return Reshape(reduced, shape);
}

Hints Accumulating(const Format& accumulate, double terms, int degree) {
  const double with_error = terms * (1 + terms * accumulate.epsilon());
  const double room = accumulate.max / (8 * std::max(with_error, 1.0));
  // In a product an infinity soon meets a zero.
  return {.safe_magnitude = std::pow(room, 1.0 / degree),
          .safe_specials = degree == 1 ? kAllSpecials : kNans,
          .in_long_sums = terms * terms * accumulate.epsilon() > 1};
}

Hints HintsOf(Reduction reduction, double terms, DType dtype,
              const Format& accumulate) {
  if (IsExtreme(reduction)) return {};
  if (reduction == Reduction::kLogSum)
    return {.safe_magnitude = accumulate.max / 4,
            .masked_by_minus_infinity = true};
  if (reduction != Reduction::kProduct)
    return Accumulating(accumulate, terms, 1);
  const double even_share = std::pow(accumulate.max / 4, 1 / terms) / 2;
  if (!Is(dtype, kInexact)) return {.near_one = terms > 32};
  if (even_share >= 2)
    return {.safe_magnitude = even_share, .safe_specials = kNans};
  return {.safe_magnitude = 2, .safe_specials = kNans, .near_one = true};
}

Hints OfDeviations(const Format& accumulate, double terms) {
  Hints hints = Accumulating(accumulate, terms, 2);
  hints.safe_magnitude /= 2 * std::sqrt(std::max(terms, 1.0));
  hints.in_long_sums = false;  // No values make a mean exact.
  return hints;
}

Op FloatOfIntegers(Op op) {
  op.schema.more_kinds |= kIntegers;
  op.schema.output_dtypes = [usual = op.schema.output_dtypes](const Form& form,
                                                              DType data) {
    if (Is(data, kIntegers)) data = f32;
    return usual ? usual(form, data) : std::vector{data};
  };
  return op;
}

Op GivingReals(Op op) {
  op.schema.output_dtypes = [](const Form&, DType data) {
    return std::vector{PartType(data)};
  };
  return op;
}

Op Giving(DType dtype, Op op) {
  op.schema.outputs[0].role = Role::kFrozen;
  op.schema.output_dtypes = [dtype](const Form&, DType) {
    return std::vector{dtype};
  };
  return op;
}

Op Probed(Op op) {
  op.values.probed = true;
  return op;
}

Op GivingBooleans(Op op) {
  op.schema.outputs[0].role = Role::kMask;
  op.schema.output_dtypes = [](const Form&, DType) {
    return std::vector{boolean};
  };
  return op;
}

decltype(ValueRules::steer) AvoidingComplexZero(size_t input) {
  return [input](Case& c, const std::vector<Domain>& domains) {
    Tensor& z = c.inputs[input];
    if (!Is(z.dtype(), kComplex)) return;
    for (int64_t i = 0; i < z.size(); ++i) {
      if (ReadPart(z, 2 * i) == 0 && ReadPart(z, 2 * i + 1) == 0) {
        WritePart(z, 2 * i, domains[input].Conform(1.0));
      }
    }
  };
}

}  // namespace tc
