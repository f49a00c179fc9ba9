// Ops that move data by their attributes alone.
#include <algorithm>

#include "base/errors.h"
#include "gen/attrs.h"
#include "ops/common/arrays.h"
#include "ops/core/families.h"

namespace tc {
namespace {

Op Rearranging(const char* name, std::vector<AttrSpec> attrs,
               const Formula& formula) {
  return {.name = name,
          .schema = {.kinds = kAllKinds, .attrs = std::move(attrs)},
          .shapes = {.signature = Elementwise},
          .judging = {.reference = Single(formula)}};
}

Signature Resizing(const Form& form) {
  Signature signature = Elementwise(form);
  for (Axis& axis : signature.outputs[0]) axis.estimated = true;
  return signature;
}

Op TransposeOp() {
  Op op = Rearranging("transpose", {{"perm", AttrKind::kPermutation}},
                      [](const Inputs& in, const Attrs& attrs) {
                        return Transpose(in[0], attrs.List("perm"));
                      });
  op.shapes.signature = [](const Form& form) {
    Signature signature = Elementwise(form);
    const Ints& perm = form.attrs.List("perm");
    for (size_t axis = 0; axis < perm.size(); ++axis) {
      signature.outputs[0][axis] = signature.inputs[0][perm[axis]];
    }
    return signature;
  };
  return op;
}

int64_t PaddedSource(const std::string& mode, int64_t at, int64_t extent) {
  if (at >= 0 && at < extent) return at;
  if (mode == "constant") return kOutside;
  if (mode == "wrap") return (at % extent + extent) % extent;
  if (mode == "symmetric") {
    const int64_t phase = (at < 0 ? -1 - at : at) % (2 * extent);
    return phase < extent ? phase : 2 * extent - 1 - phase;
  }
  if (mode == "edge" || extent == 1)
    return std::clamp<int64_t>(at, 0, extent - 1);
  const int64_t period = 2 * (extent - 1);
  const int64_t phase = std::abs(at) % period;
  return phase < extent ? phase : period - phase;
}

Expr Pad(const Inputs& in, const Attrs& attrs) {
  const Shape& shape = in[0].shape();
  const std::string& mode = attrs.Text("mode");
  std::vector<Ints> sources(shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t end = shape[axis] + attrs.List("pads_end")[axis];
    for (int64_t at = -attrs.List("pads_begin")[axis]; at < end; ++at) {
      sources[axis].push_back(PaddedSource(mode, at, shape[axis]));
    }
  }
  return Gather(in[0], sources, attrs.Real("value"));
}

Frames DrawPad(Draft& draft) {
  Frames frames = DrawRegular(draft);
  if (!frames) return frames;
  const Shape& shape = (*frames)[0].shape;
  const int rank = static_cast<int>(shape.size());
  const auto pad = [&](int axis) -> int64_t {
    const int64_t extent = shape[axis];
    const bool can = extent > 0 || draft.form.attrs.Text("mode") == "constant";
    return draft.choices.Draw(
        can ? 2 * extent + 40 : 0, [&](Random& random) -> int64_t {
          if (!random.Chance(std::min(0.7, 1.3 / rank))) return 0;
          // A reflection turns again where the pad is as long as the axis.
          return random.OneOf<int64_t>(
              {1, 1, 1, 2, 2, 3, random.Between(0, 33),
               std::max<int64_t>(extent + random.Between(-1, 2), 0)});
        });
  };
  for (const char* name : {"pads_begin", "pads_end"}) {
    const auto pads = DrawList(draft.choices, draft.contract, name, rank, pad);
    if (!pads) return std::nullopt;
    draft.form.attrs[name] = *pads;
  }
  return frames;
}

Op PadOp() {
  Op op = Rearranging("pad",
                      {{"pads_begin", AttrKind::kPerAxis, 0},
                       {"pads_end", AttrKind::kPerAxis, 0},
                       {.name = "mode",
                        .kind = AttrKind::kText,
                        .fallback = "constant",
                        .samples = {"constant", "reflect", "edge"},
                        .opt_in_texts = {"symmetric", "wrap"}},
                       {.name = "value",
                        .kind = AttrKind::kReal,
                        .fallback = 0.0,
                        .samples = {0.0},
                        .least = INT64_MIN,
                        .opt_in = true}},
                      Pad);
  op.shapes.signature = Resizing;
  op.shapes.draw = DrawPad;
  op.shapes.output_shapes = [](const Form& form) {
    Shape shape = form.shapes[0];
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const int64_t pads = form.attrs.List("pads_begin")[axis] +
                           form.attrs.List("pads_end")[axis];
      if (shape[axis] == 0 && pads > 0 &&
          form.attrs.Text("mode") != "constant") {
        Fail("only a constant can pad the empty axis ", axis);
      }
      shape[axis] += pads;
    }
    return std::vector<Shape>{shape};
  };
  return op;
}

SlicedRange RangeAlong(const Attrs& attrs, const Shape& shape, size_t axis) {
  const int64_t step = attrs.List("step")[axis];
  if (step == 0) Fail("the step along axis ", axis, " is 0");
  return Resolve({attrs.List("begin")[axis], attrs.List("end")[axis], step},
                 shape[axis]);
}

Expr Sliced(const Inputs& in, const Attrs& attrs) {
  const Shape& shape = in[0].shape();
  std::vector<Ints> sources(shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const auto [first, count] = RangeAlong(attrs, shape, axis);
    const int64_t step = attrs.List("step")[axis];
    for (int64_t i = 0; i < count; ++i)
      sources[axis].push_back(first + i * step);
  }
  return Gather(in[0], sources);
}

Op SliceOp() {
  const auto any_integers = [](const char* name, std::optional<Attr> fallback) {
    return AttrSpec{name, AttrKind::kPerAxis, std::move(fallback),
                    {},   INT64_MIN,          INT64_MAX};
  };
  Op op = Rearranging("slice",
                      {any_integers("begin", {}), any_integers("end", {}),
                       any_integers("step", 1)},
                      Sliced);
  op.shapes.signature = Resizing;
  op.shapes.draw = [](Draft& draft) -> Frames {
    Frames frames = DrawRegular(draft);
    if (!frames) return frames;
    const auto slice =
        DrawSlice(draft.choices, (*frames)[0].shape, draft.contract);
    if (!slice) return std::nullopt;
    draft.form.attrs = {
        {"begin", slice->begin}, {"end", slice->end}, {"step", slice->step}};
    return frames;
  };
  op.shapes.output_shapes = [](const Form& form) {
    Shape shape = form.shapes[0];
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      shape[axis] = RangeAlong(form.attrs, form.shapes[0], axis).count;
    }
    return std::vector<Shape>{shape};
  };
  return op;
}

}  // namespace

std::vector<Op> MovementOps() {
  return {
      Rearranging("copy", {},
                  [](const Inputs& in, const Attrs&) { return in[0]; })
          .Means("", "chainer:copy"),
      TransposeOp().Means("axis i of y is axis `perm[i]` of x",
                          "tf:Transpose chainer:transpose chainer:swapaxes "
                          "chainer:moveaxis chainer:rollaxis"),
      PadOp().Means("NumPy's modes `constant`, `reflect` and `edge`; [on "
                    "request](#opt-in-attributes), `symmetric`, `wrap`, and a "
                    "`value` for 0",
                    "tf:Pad chainer:pad"),
      SliceOp().Means("an entry for each axis, by Python's rules", "tf:Slice"),
  };
}

}  // namespace tc
