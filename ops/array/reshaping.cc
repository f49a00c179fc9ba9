// Ops that change a shape, and keep the order of the elements.
#include <algorithm>
#include <numeric>

#include "gen/attrs.h"
#include "ops/common/arrays.h"
#include "ops/core/families.h"
#include "tensor/text.h"

namespace tc {
namespace {

// A shape of that rank with as many elements. Each prime factor picks an axis.
Shape DrawRefactored(Choices& choices, const Shape& from, int rank) {
  Shape shape(rank, 1);
  if (rank == 0) return shape;
  for (int64_t extent : from) {
    if (extent == 0) shape[choices.UpTo(rank - 1)] = 0;
    for (int64_t factor = 2; extent > 1; ++factor) {
      if (factor * factor > extent) factor = extent;
      for (; extent % factor == 0; extent /= factor)
        shape[choices.UpTo(rank - 1)] *= factor;
    }
  }
  return shape;
}

// A shape that broadcasts to `whole`.
Shape DrawPart(Choices& choices, Shape whole, int rank) {
  whole.erase(whole.begin(), whole.end() - rank);
  for (int64_t& extent : whole) extent = choices.Flag(0.4) ? 1 : extent;
  return whole;
}

Op ReshapeOp() {
  Op op = Drawing(
      Moving("reshape", {ListAttr("shape", -1)},
             [](const Inputs& in, const Attrs& attrs) {
               return Reshape(in[0], attrs.List("shape"));
             }),
      [](Draft& draft, const Shape& shape) {
        DrawInts(draft, "shape",
                 DrawRefactored(draft.choices, shape,
                                DrawRank(draft.choices, Iota(kMaxRank + 1))));
        return true;
      });
  op.shapes.draw = [free = op.shapes.draw](Draft& draft) -> Frames {
    if (Listed(draft.contract, "shape") == nullptr) return free(draft);
    Shape target = DrawInts(draft, "shape", {1});
    std::ranges::replace(target, -1, 1 + draft.choices.UpTo(16));
    return std::vector{FrameOf(DrawRefactored(
        draft.choices, Limited(target), DrawRank(draft.choices, draft.ranks)))};
  };
  op.shapes.adapt = [](Form& form, int64_t) {
    Shape shape = form.attrs.List("shape");
    int64_t left = ElementCount(form.shapes[0]);
    if (shape.empty() || left == ElementCount(shape)) return;
    for (int64_t& extent : shape) {
      extent = left == 0 ? extent : std::gcd(extent, left);
      left /= std::max<int64_t>(extent, 1);
    }
    shape.back() *= left;
    form.attrs["shape"] = shape;
  };
  return op;
}

Expr WithoutUnitAxes(const Inputs& in, const Attrs& attrs) {
  Shape shape = in[0].shape();
  const Ints& axes = attrs.List("axes");
  if (axes.empty()) std::erase(shape, 1);
  for (size_t i = axes.size(); i-- > 0;) shape.erase(shape.begin() + axes[i]);
  return Reshape(in[0], shape);
}

Op Squeeze() {
  Op op =
      Moving("squeeze", {{"axes", AttrKind::kAxes, Ints()}}, WithoutUnitAxes);
  op.shapes.signature = [](const Form& form) {
    Axes axes = PlainAxes(form.rank());
    for (const int64_t axis : form.attrs.List("axes"))
      axes[axis].dim = kUnitDim;
    return Signature{{axes}};
  };
  return op;
}

void RequireBroadcasts(const Shape& part, const Shape& whole) {
  if (BroadcastShape({part, whole}) != whole)
    Fail("the shape ", ToText(part), " does not broadcast to ", ToText(whole));
}

Expr BroadcastTo(const Inputs& in, const Attrs& attrs) {
  RequireBroadcasts(in[0].shape(), attrs.List("shape"));
  return Broadcast(in[0], Limited(attrs.List("shape")));
}

Op BroadcastToOp(const char* name, int most_rank) {
  Op op = Moving(name, {ListAttr("shape")}, BroadcastTo, {0, most_rank});
  op.shapes.draw = [](Draft& draft) -> Frames {
    const int rank = DrawRank(draft.choices, draft.ranks);
    const int whole_rank =
        std::max(rank, DrawRank(draft.choices, Iota(kMaxRank + 1)));
    Frames whole =
        DrawFrames(draft.choices, {{PlainAxes(whole_rank)}}, draft.contract);
    if (!whole) return whole;
    const Shape& shape = DrawInts(draft, "shape", (*whole)[0].shape);
    if (std::ssize(shape) < rank) return std::nullopt;
    return std::vector{FrameOf(DrawPart(draft.choices, shape, rank))};
  };
  return op;
}

Expr SumTo(const Inputs& in, const Attrs& attrs) {
  const Shape& shape = attrs.List("shape");
  RequireBroadcasts(shape, in[0].shape());
  const int added = in[0].rank() - static_cast<int>(shape.size());
  Ints axes = Iota(in[0].rank());
  std::erase_if(axes, [&](int64_t axis) {
    return axis >= added && shape[axis - added] != 1;
  });
  return Reshape(Reduce(Reduction::kSum, in[0], axes), shape);
}

Op SumToOp() {
  Op op = Drawing(
      Moving("sum_to", {ListAttr("shape")}, SumTo),
      [](Draft& draft, const Shape& shape) {
        const int64_t rank = std::ssize(shape);
        DrawInts(draft, "shape",
                 DrawPart(draft.choices, shape,
                          static_cast<int>(rank - draft.choices.UpTo(rank))));
        return true;
      });
  op.schema.kinds = kNumbers;
  op.shapes.adapt = [](Form& form, int64_t) {
    Shape shape = form.attrs.List("shape");
    for (int64_t back = 0;
         back < std::min<int64_t>(std::ssize(shape), form.rank()); ++back) {
      if (shape.rbegin()[back] != 1)
        shape.rbegin()[back] = form.shapes[0].rbegin()[back];
    }
    form.attrs["shape"] = shape;
  };
  op.values.hints = [](const Form& form, size_t, const Format& accumulate) {
    const int64_t terms =
        Volume(form.shapes[0]) / Volume(form.attrs.List("shape"));
    return Accumulating(accumulate, static_cast<double>(terms), 1);
  };
  return op;
}

}  // namespace

std::vector<Op> ReshapingOps() {
  using In = const Inputs&;
  return {
      ReshapeOp().Means("one extent may be -1, for what is left",
                        "tf:Reshape chainer:reshape"),
      Moving("flatten", {},
             [](In in, const Attrs&) {
               return Reshape(in[0], {ElementCount(in[0].shape())});
             })
          .Means("to one axis", "chainer:flatten"),
      Moving("expand_dims", {NewAxisAttr()},
             [](In in, const Attrs& attrs) {
               return Reshape(in[0],
                              WithUnitAxis(in[0].shape(), attrs.Int("axis")));
             },
             {0, kMaxRank - 1})
          .Means("`axis` is the output's", "tf:ExpandDims chainer:expand_dims"),
      Squeeze().Means(
          "drops those axes, whose extent is 1; with none, all such",
          "tf:Squeeze chainer:squeeze"),
      BroadcastToOp("broadcast_to", kMaxRank)
          .Means("as in NumPy", "chainer:broadcast_to"),
      BroadcastToOp("fill", 0).Means("the scalar x throughout", "tf:Fill"),
      SumToOp().Means(
          "sums over the axes along which `shape` broadcasts to x's",
          "chainer:sum_to"),
  };
}

}  // namespace tc
