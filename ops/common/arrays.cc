#include "ops/common/arrays.h"

#include <algorithm>

#include "base/work_meter.h"
#include "gen/attrs.h"
#include "oracle/expr/costs.h"
#include "tensor/elements.h"
#include "tensor/text.h"

namespace tc {

Op ShapedByReference(Op op) {
  op.shapes.output_shapes = [reference =
                                 op.judging.reference](const Form& form) {
    Inputs blanks;
    blanks.reserve(form.shapes.size());
    for (const Shape& shape : form.shapes) blanks.push_back(Constant(0, shape));
    const std::vector<Expr> outputs = reference(blanks, form.attrs);
    std::vector<Shape> shapes;
    shapes.reserve(outputs.size());
    for (const Expr& y : outputs) shapes.push_back(y.shape());
    return shapes;
  };
  return op;
}

Op Moving(const char* name, std::vector<AttrSpec> attrs, const Formula& formula,
          std::array<int, 2> ranks) {
  return ShapedByReference({.name = name,
                            .schema = {.kinds = kAllKinds,
                                       .attrs = std::move(attrs),
                                       .ranks = ranks},
                            .shapes = {.signature = SameShapes},
                            .judging = {.reference = Single(formula)}});
}

Op OfMany(const char* name, std::vector<AttrSpec> attrs, const Formula& formula,
          std::array<int, 2> ranks) {
  Op op = Moving(name, std::move(attrs), formula, ranks);
  op.schema.operands[0].repeats = true;
  op.shapes.draw = [](Draft& draft) {
    const size_t count = DrawInputCount(draft.choices);
    draft.form.shapes.assign(count,
                             Shape(DrawRank(draft.choices, draft.ranks), 1));
    return DrawAttrsAndFrames(draft);
  };
  return op;
}

Signature Unrelated(const Form& form) {
  Signature signature;
  for (int next = 0; const Shape& shape : form.shapes) {
    signature.inputs.push_back(PlainAxes(static_cast<int>(shape.size()), next));
    next += static_cast<int>(shape.size());
  }
  return signature;
}

Op OneForEach(const char* name, Signature (*signature)(const Form&),
              std::vector<Expr> (*reference)(const Inputs&, const Attrs&)) {
  const auto inputs_only = [signature](const Form& form) {
    return Signature{signature(form).inputs};
  };
  const auto draw = [](Draft& draft) {
    return DrawBroadcasting(draft, static_cast<int>(std::min<size_t>(
                                       DrawInputCount(draft.choices), 5)));
  };
  return ShapedByReference(
      {.name = name,
       .schema = {.kinds = kAllKinds,
                  .operands = {{.name = "x", .repeats = true}},
                  .outputs = {{.name = "y", .repeats = true}},
                  .output_dtypes = [](const Form& form,
                                      DType) { return form.dtypes; }},
       .shapes = {.signature = inputs_only, .draw = draw},
       .judging = {.reference = reference, .cost = 4}});
}

Op Drawing(Op op, const std::function<bool(Draft&, const Shape&)>& draw) {
  op.shapes.draw = [draw, first = op.shapes.draw](Draft& draft) -> Frames {
    Frames frames = first ? first(draft) : DrawRegular(draft);
    if (!frames) return frames;
    draft.form.shapes.clear();
    for (const Frame& frame : *frames) draft.form.shapes.push_back(frame.shape);
    draft.choices.NextSection();
    return draw(draft, (*frames)[0].shape) ? frames : std::nullopt;
  };
  return op;
}

Frames DrawAttrsAndFrames(Draft& draft) {
  if (!DrawAttrs(draft)) return std::nullopt;
  return DrawFrames(draft.choices, draft.op.shapes.signature(draft.form),
                    draft.contract);
}

Frames DrawBroadcasting(Draft& draft, int count) {
  const Ints ranks = count > 1 && draft.contract.broadcast
                         ? DrawBroadcastRanks(draft.choices, draft.ranks, count)
                         : Ints(count, DrawRank(draft.choices, draft.ranks));
  for (int64_t rank : ranks) draft.form.shapes.emplace_back(rank, 1);
  return DrawAttrsAndFrames(draft);
}

size_t DrawInputCount(Choices& choices) {
  const auto sample = [](Random& random) {
    // Kernels take their inputs in batches of a fixed number.
    return random.Chance(0.04) ? random.OneOf({7, 8, 16, 32, 64})
                               : random.OneOf({0, 1, 1, 1, 2, 2, 3, 4});
  };
  return 1 + choices.Draw(64, sample, ChoiceKind::kCount);
}

std::optional<Shape> DrawOwnExtents(Draft& draft, const Axes& axes) {
  const Contract limits = {.empty = draft.contract.empty,
                           .max_elements = draft.contract.max_elements};
  const Frames frames = DrawFrames(draft.choices, {{axes}}, limits);
  if (!frames) return std::nullopt;
  return (*frames)[0].shape;
}

int64_t DrawInt(Draft& draft, const char* name, int64_t own) {
  draft.form.attrs[name] =
      DrawAttr(draft.choices, draft.contract, name, [own] { return own; });
  return draft.form.attrs.Int(name);
}

const Ints& DrawInts(Draft& draft, const char* name, const Ints& own) {
  Attr attr =
      DrawAttr(draft.choices, draft.contract, name, [&] { return own; });
  if (std::holds_alternative<int64_t>(attr.value)) {
    const auto entries = DrawList(draft.choices, draft.contract, name,
                                  static_cast<int>(own.size()), nullptr);
    attr = entries.value_or(own);
  }
  draft.form.attrs[name] = attr;
  return draft.form.attrs.List(name);
}

Ints DrawParts(Choices& choices, int64_t total, int64_t count) {
  Ints parts;
  for (; count > 1; --count) {
    const int64_t even = total / count;
    parts.push_back(choices.Draw(total, [&](Random& random) {
      return random.OneOf<int64_t>(
          {even, random.Between(0, 2 * even + 1), 1, random.Between(0, total)});
    }));
    total -= parts.back();
  }
  parts.push_back(total);
  return parts;
}

void FitParts(Ints& parts, int64_t total) {
  if (parts.empty()) parts.push_back(0);
  for (int64_t& part : parts) {
    part = std::clamp<int64_t>(part, 0, total);
    total -= part;
  }
  parts.back() += total;
}

Shape Limited(Shape shape) {
  if (Volume(shape) > kElementLimit) {
    Fail("the shape ", ToText(shape), " is past the limit of ", kElementLimit,
         " elements");
  }
  return shape;
}

Shape WithUnitAxis(Shape shape, int64_t axis) {
  shape.insert(shape.begin() + axis, 1);
  return shape;
}

Expr Stacked(const std::vector<Expr>& parts, int64_t axis) {
  std::vector<Expr> slices;
  slices.reserve(parts.size());
  for (const Expr& part : parts)
    slices.push_back(Reshape(part, WithUnitAxis(part.shape(), axis)));
  return Concat(slices, static_cast<int>(axis));
}

Ints IntegersOf(const Expr& x) {
  const Tensor* given = TensorOf(x);
  if (given == nullptr || !Is(given->dtype(), kIntegers)) {
    Fail("its indices must be an input of integers, or positions");
  }
  return IntegersOf(*given);
}

Ints IndicesOf(const Expr& x, int64_t extent, int64_t least) {
  Ints indices = IntegersOf(x);
  for (const int64_t index : indices) {
    if (index < least || index >= extent) {
      Fail("the index ", index, " is out of range for an extent of ", extent);
    }
  }
  return indices;
}

Ints LengthsOfSegments(const Expr& offsets, int64_t total) {
  const Ints all = IntegersOf(offsets);
  if (all.front() != 0 || all.back() != total || !std::ranges::is_sorted(all))
    Fail("its offsets must rise from 0 to ", total);
  return LengthsBetween(all);
}

Expr IntegerLiteral(const Ints& values, const Shape& shape, DType dtype) {
  Tensor tensor(dtype, shape);
  for (int64_t i = 0; i < tensor.size(); ++i)
    WriteInteger(tensor, i, values[i]);
  return Literal(std::move(tensor));
}

Expr Limit(DType dtype, int sign) {
  if (Is(dtype, kFloat)) return Count(sign * Info(dtype).format->max);
  Tensor limit(dtype, {});
  WriteInteger(limit, 0, sign < 0 ? Least(dtype) : Greatest(dtype));
  return Literal(std::move(limit));
}

}  // namespace tc
