// Nodes that move elements.
#include <algorithm>
#include <cassert>

#include "base/errors.h"
#include "base/work_meter.h"
#include "oracle/expr/costs.h"
#include "oracle/expr/node.h"
#include "oracle/expr/recorder.h"
#include "tensor/text.h"

namespace tc {
namespace {

Expr MakeView(const Expr& x, std::vector<ViewAxis> axes, Shape shape,
              double fill = 0) {
  std::vector<ViewAxis> merged;
  // Fewer axes mean fewer divisions for each element.
  for (ViewAxis& axis : axes) {
    const bool regular = axis.offsets.empty();
    if (regular && axis.extent == 1) continue;
    ViewAxis* last = merged.empty() ? nullptr : &merged.back();
    if (regular && last != nullptr && last->offsets.empty() &&
        last->stride == axis.stride * axis.extent) {
      last->extent *= axis.extent;
      last->stride = axis.stride;
    } else {
      merged.push_back(std::move(axis));
    }
  }
  if (merged.empty()) merged.push_back({1, 1});
  const ViewAxis& first = merged[0];
  const int64_t size = ElementCount(shape);
  if (merged.size() == 1 && first.offsets.empty() && first.stride == 1 &&
      size == x.node()->size) {
    return {x.node(), std::move(shape)};
  }
  return Finish({ViewNode{std::move(merged), fill}, size, {x.node()}},
                std::move(shape));
}

ViewAxis Listing(const Ints& sources, int64_t extent, int64_t stride) {
  // For the caller's table, before it is copied.
  Spend(TableCost(std::ssize(sources)));
  ViewAxis axis = {std::ssize(sources), stride, sources, extent};
  if (std::ssize(sources) == extent && sources == Iota(extent)) {
    axis.offsets.clear();
  }
  for (int64_t& offset : axis.offsets) {
    offset = offset == kOutside ? kOutsideOffset : offset * stride;
  }
  return axis;
}

int CheckedAxis(const Expr& x, int axis) {
  if (axis < -x.rank() || axis >= x.rank()) {
    Fail("the shape ", ToText(x.shape()), " has no axis ", axis);
  }
  return axis < 0 ? axis + x.rank() : axis;
}

}  // namespace

int64_t Expr::dim(int axis) const { return shape_[CheckedAxis(*this, axis)]; }

Expr Reshape(const Expr& x, Shape shape) {
  if (Recorder* recorder = Recorder::Active())
    return recorder->Note("view", {x}, {{"shape", shape}},
                          [&] { return Reshape(x, shape); });
  if (const auto rest = std::ranges::find(shape, -1); rest != shape.end()) {
    Shape others = shape;
    others[rest - shape.begin()] = 1;
    if (const int64_t count = ElementCount(others); count > 0)
      *rest = x.node()->size / count;
  }
  if (std::ranges::any_of(shape, [](int64_t extent) { return extent < 0; }) ||
      ElementCount(shape) != x.node()->size) {
    Fail("cannot reshape ", ToText(x.shape()), " to ", ToText(shape));
  }
  return {x.node(), std::move(shape)};
}

Expr Broadcast(const Expr& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  if (x.node()->is<ConstantNode>()) {
    Node node = *x.node();
    node.size = ElementCount(shape);
    return Finish(std::move(node), shape);
  }
  const Ints strides = DenseStrides(x.shape());
  const size_t skipped = shape.size() - x.shape().size();
  std::vector<ViewAxis> axes;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const bool repeats = axis < skipped || x.shape()[axis - skipped] == 1;
    assert(repeats || x.shape()[axis - skipped] == shape[axis]);
    axes.push_back({shape[axis], repeats ? 0 : strides[axis - skipped]});
  }
  return MakeView(x, std::move(axes), shape);
}

Expr Transpose(const Expr& x, const Ints& permutation) {
  const Ints strides = DenseStrides(x.shape());
  std::vector<ViewAxis> axes;
  for (int64_t axis : permutation) {
    axes.push_back({x.shape()[axis], strides[axis]});
  }
  return MakeView(x, std::move(axes), Pick(x.shape(), permutation));
}

Expr SwapLastTwo(const Expr& x) {
  Ints order = Iota(x.rank());
  std::swap(order[x.rank() - 1], order[x.rank() - 2]);
  return Transpose(x, order);
}

Expr Gather(const Expr& x, const std::vector<Ints>& sources, double fill) {
  const Ints strides = DenseStrides(x.shape());
  std::vector<ViewAxis> axes;
  Shape shape;
  for (size_t axis = 0; axis < sources.size(); ++axis) {
    axes.push_back(Listing(sources[axis], x.shape()[axis], strides[axis]));
    shape.push_back(std::ssize(sources[axis]));
  }
  return MakeView(x, std::move(axes), std::move(shape), fill);
}

Expr Take(const Expr& x, int axis, const Ints& sources, double fill) {
  const std::span<const int64_t> extents(x.shape());
  const int64_t inner = ElementCount(extents.subspan(axis + 1));
  Shape shape = x.shape();
  shape[axis] = std::ssize(sources);
  return MakeView(x,
                  {{ElementCount(extents.first(axis)), x.shape()[axis] * inner},
                   Listing(sources, x.shape()[axis], inner),
                   {inner, 1}},
                  std::move(shape), fill);
}

Expr FromDiagonals(const Expr& x, int64_t m, int64_t n) {
  Ints starts = Iota(m);
  std::ranges::reverse(starts);
  return MakeView(x, {Listing(starts, x.dim(0), 1), {n, 1}}, {m, n});
}

Expr Reverse(const Expr& x, int axis) {
  Ints backward = Iota(x.dim(axis));
  std::ranges::reverse(backward);
  return Take(x, axis, backward);
}

Expr Slice(const Expr& x, int axis, int64_t begin, int64_t end, int64_t step) {
  if (Recorder* recorder = Recorder::Active()) {
    return recorder->Note(
        "slice_axis", {x},
        {{"axis", axis}, {"begin", begin}, {"end", end}, {"step", step}},
        [&] { return Slice(x, axis, begin, end, step); });
  }
  if (std::min(begin, end) < -x.dim(axis) || end > x.dim(axis) || step < 1) {
    Fail("cannot slice from ", begin, " to ", end, " in steps of ", step,
         " along an axis of extent ", x.dim(axis));
  }
  if (begin < 0) begin += x.dim(axis);
  if (end < 0) end += x.dim(axis);
  Ints sources = Iota(begin < end ? (end - begin - 1) / step + 1 : 0);
  for (int64_t& source : sources) source = begin + source * step;
  return Take(x, CheckedAxis(x, axis), sources);
}

Expr Concat(const std::vector<Expr>& parts, int axis) {
  if (Recorder* recorder = Recorder::Active())
    return recorder->Note("concat", parts, {{"axis", axis}},
                          [&] { return Concat(parts, axis); });
  if (parts.empty()) Fail("there is nothing to concatenate");
  axis = CheckedAxis(parts[0], axis);
  Ints order = Iota(parts[0].rank());
  std::rotate(order.begin(), order.begin() + axis, order.begin() + axis + 1);
  Node node = {.kind = JoinNode(), .size = 0};
  Shape shape = Pick(parts[0].shape(), order);
  shape[0] = 0;
  for (const Expr& part : parts) {
    Shape wanted = parts[0].shape();
    wanted[axis] = part.rank() > axis ? part.dim(axis) : 0;
    if (part.shape() != wanted) {
      Fail("cannot concatenate ", ToText(parts[0].shape()), " and ",
           ToText(part.shape()), " along axis ", axis);
    }
    node.args.push_back(Transpose(part, order).node());
    node.size += part.node()->size;
    shape[0] += part.shape()[axis];
  }
  return Transpose(Finish(std::move(node), std::move(shape)),
                   InversePermutation(order));
}

}  // namespace tc
