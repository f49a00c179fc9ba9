#include "oracle/expr.h"

#include <algorithm>
#include <cassert>
#include <numeric>

#include "oracle/node.h"
#include "tensor/format.h"

namespace tc {
namespace {

Expr Finish(Node node, Shape shape) {
  assert(node.size == ElementCount(shape));
  for (const auto& arg : node.args) {
    node.rounds |= arg->rounds;
    node.only_moves &= arg->only_moves;
    node.elementwise &= arg->elementwise;
    node.input_dtypes |= arg->input_dtypes;
    node.inputs |= arg->inputs;
  }
  return {std::make_shared<const Node>(std::move(node)), std::move(shape)};
}

Expr MakeView(const Expr& x, std::vector<ViewAxis> axes, Shape shape,
              double fill = 0) {
  Node node = {.kind = NodeKind::kView,
               .size = ElementCount(shape),
               .args = {x.node},
               .constant = fill};
  // Fewer axes mean fewer divisions for each element.
  for (ViewAxis& axis : axes) {
    const bool regular = axis.offsets.empty();
    if (regular && axis.extent == 1) continue;
    ViewAxis* last = node.view.empty() ? nullptr : &node.view.back();
    if (regular && last != nullptr && last->offsets.empty() &&
        last->stride == axis.stride * axis.extent) {
      last->extent *= axis.extent;
      last->stride = axis.stride;
    } else {
      node.view.push_back(std::move(axis));
    }
  }
  if (node.view.empty()) node.view.push_back({1, 1});
  const ViewAxis& first = node.view[0];
  if (node.view.size() == 1 && first.offsets.empty() && first.stride == 1 &&
      node.size == x.node->size) {
    return {x.node, std::move(shape)};
  }
  return Finish(std::move(node), std::move(shape));
}

ViewAxis Listing(const Ints& sources, int64_t extent, int64_t stride) {
  ViewAxis axis = {std::ssize(sources), stride, sources};
  if (std::ssize(sources) == extent && sources == Iota(extent)) {
    axis.offsets.clear();
  }
  for (int64_t& offset : axis.offsets) {
    offset = offset == kOutside ? kOutsideOffset : offset * stride;
  }
  return axis;
}

Shape BroadcastShape(const std::vector<Expr>& args) {
  Shape shape;
  for (const Expr& arg : args) {
    if (arg.shape.size() > shape.size()) {
      shape.insert(shape.begin(), arg.shape.size() - shape.size(), 1);
    }
    const size_t skipped = shape.size() - arg.shape.size();
    for (size_t axis = 0; axis < arg.shape.size(); ++axis) {
      if (arg.shape[axis] != 1) shape[skipped + axis] = arg.shape[axis];
    }
  }
  return shape;
}

// The permutation that moves axes to the end.
Ints WithLast(int rank, const Ints& axes) {
  Ints order = Iota(rank);
  std::erase_if(order, [&](int64_t a) { return std::ranges::count(axes, a); });
  order.insert(order.end(), axes.begin(), axes.end());
  return order;
}

Ints Inverse(const Ints& permutation) {
  Ints inverse(permutation.size());
  for (size_t i = 0; i < inverse.size(); ++i) {
    inverse[permutation[i]] = static_cast<int64_t>(i);
  }
  return inverse;
}

Node LineNode(NodeKind kind, const Expr& lines, int64_t size, int64_t length) {
  return {.kind = kind,
          .size = size,
          .args = {lines.node},
          .length = length,
          .rounds = true,
          .only_moves = false,
          .elementwise = false};
}

}  // namespace

Expr Input(const Tensor& tensor, int index) {
  return Finish({.kind = NodeKind::kTensor,
                 .size = tensor.size(),
                 .tensor = &tensor,
                 .input_index = std::min(index, 31),
                 .input_dtypes = 1u << static_cast<int>(tensor.dtype()),
                 .inputs = 1u << std::min(index, 31)},
                tensor.shape());
}

Expr Literal(Tensor tensor) {
  const auto owned = std::make_shared<const Tensor>(std::move(tensor));
  return Finish({.kind = NodeKind::kTensor,
                 .size = owned->size(),
                 .tensor = owned.get(),
                 .literal = owned},
                owned->shape());
}

Expr Constant(double value, Shape shape) {
  const int64_t size = ElementCount(shape);
  return Finish({.kind = NodeKind::kConstant, .size = size, .constant = value},
                std::move(shape));
}

Expr Count(double value) {
  return Finish({.kind = NodeKind::kConstant,
                 .size = 1,
                 .constant = value,
                 .held = false},
                {});
}

Expr Map(Fn fn, const std::vector<Expr>& args) {
  Shape shape = BroadcastShape(args);
  Node node = {.kind = NodeKind::kMap,
               .size = ElementCount(shape),
               .fn = fn,
               .rounds = !IsExact(fn),
               .only_moves = fn == Fn::kSelect};
  for (const Expr& arg : args) node.args.push_back(Broadcast(arg, shape).node);
  return Finish(std::move(node), std::move(shape));
}

Expr operator+(const Expr& a, const Expr& b) { return Map(Fn::kAdd, {a, b}); }
Expr operator-(const Expr& a, const Expr& b) {
  return Map(Fn::kSubtract, {a, b});
}
Expr operator*(const Expr& a, const Expr& b) {
  return Map(Fn::kMultiply, {a, b});
}
Expr operator/(const Expr& a, const Expr& b) {
  return Map(Fn::kDivide, {a, b});
}
Expr Select(const Expr& condition, const Expr& a, const Expr& b) {
  return Map(Fn::kSelect, {condition, a, b});
}

Expr Reshape(const Expr& x, Shape shape) {
  assert(ElementCount(shape) == x.node->size);
  return {x.node, std::move(shape)};
}

Expr Broadcast(const Expr& x, const Shape& shape) {
  if (x.shape == shape) return x;
  if (x.node->kind == NodeKind::kConstant) {
    Node node = *x.node;
    node.size = ElementCount(shape);
    return Finish(std::move(node), shape);
  }
  const Ints strides = DenseStrides(x.shape);
  const size_t skipped = shape.size() - x.shape.size();
  std::vector<ViewAxis> axes;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const bool repeats = axis < skipped || x.shape[axis - skipped] == 1;
    assert(repeats || x.shape[axis - skipped] == shape[axis]);
    axes.push_back({shape[axis], repeats ? 0 : strides[axis - skipped]});
  }
  return MakeView(x, std::move(axes), shape);
}

Expr Transpose(const Expr& x, const Ints& permutation) {
  const Ints strides = DenseStrides(x.shape);
  std::vector<ViewAxis> axes;
  for (int64_t axis : permutation) {
    axes.push_back({x.shape[axis], strides[axis]});
  }
  return MakeView(x, std::move(axes), Pick(x.shape, permutation));
}

Expr Gather(const Expr& x, const std::vector<Ints>& sources, double fill) {
  const Ints strides = DenseStrides(x.shape);
  std::vector<ViewAxis> axes;
  Shape shape;
  for (size_t axis = 0; axis < sources.size(); ++axis) {
    axes.push_back(Listing(sources[axis], x.shape[axis], strides[axis]));
    shape.push_back(std::ssize(sources[axis]));
  }
  return MakeView(x, std::move(axes), std::move(shape), fill);
}

Expr Take(const Expr& x, int axis, const Ints& sources) {
  const std::span<const int64_t> extents(x.shape);
  const int64_t inner = ElementCount(extents.subspan(axis + 1));
  Shape shape = x.shape;
  shape[axis] = std::ssize(sources);
  return MakeView(x,
                  {{ElementCount(extents.first(axis)), x.shape[axis] * inner},
                   Listing(sources, x.shape[axis], inner),
                   {inner, 1}},
                  std::move(shape));
}

Expr Concat(const std::vector<Expr>& parts, int axis) {
  Ints order = Iota(parts[0].rank());
  std::rotate(order.begin(), order.begin() + axis, order.begin() + axis + 1);
  Node node = {.kind = NodeKind::kJoin, .size = 0};
  Shape shape = Pick(parts[0].shape, order);
  shape[0] = 0;
  for (const Expr& part : parts) {
    node.args.push_back(Transpose(part, order).node);
    node.size += part.node->size;
    shape[0] += part.shape[axis];
  }
  return Transpose(Finish(std::move(node), std::move(shape)), Inverse(order));
}

Expr Reduce(Reduction reduction, const Expr& x, const Ints& axes) {
  Shape shape = x.shape;
  for (int64_t axis : axes) shape[axis] = 1;
  Node node =
      LineNode(NodeKind::kReduce, Transpose(x, WithLast(x.rank(), axes)),
               ElementCount(shape), ElementCount(Pick(x.shape, axes)));
  node.reduction = reduction;
  node.cuts = {0, node.length};
  node.rounds = reduction < Reduction::kMax;
  return Finish(std::move(node), std::move(shape));
}

Expr Mean(const Expr& x, const Ints& axes, Reduction sum) {
  const int64_t count = ElementCount(Pick(x.shape, axes));
  const Expr total = Reduce(sum, x, axes);
  // Dividing by 0 would leave it unjudged.
  if (count == 0) return total * Constant(kNan);
  return Map(Fn::kDivideByCount, {total, Constant(static_cast<double>(count))});
}

Expr CumulativeSum(const Expr& x, int axis, bool exclusive) {
  const Ints order = WithLast(x.rank(), {axis});
  const Expr lines = Transpose(x, order);
  Node node = LineNode(NodeKind::kScan, lines, x.node->size, x.shape[axis]);
  node.exclusive = exclusive;
  return Transpose(Finish(std::move(node), lines.shape), Inverse(order));
}

Expr SumIntoRows(const Expr& x, const Ints& rows, int64_t row_count) {
  // A counting sort brings each row's terms together.
  Ints cuts(row_count + 1);
  for (int64_t row : rows) ++cuts[row + 1];
  std::partial_sum(cuts.begin(), cuts.end(), cuts.begin());
  Ints next = cuts;
  Ints sorted(rows.size());
  for (int64_t r = 0; r < std::ssize(rows); ++r) sorted[next[rows[r]]++] = r;
  const Ints order = WithLast(x.rank(), {0});
  const Expr lines = Transpose(Take(x, 0, sorted), order);
  Shape shape = lines.shape;
  shape.back() = row_count;
  Node node =
      LineNode(NodeKind::kReduce, lines, ElementCount(shape), std::ssize(rows));
  node.cuts = std::move(cuts);
  return Transpose(Finish(std::move(node), std::move(shape)), Inverse(order));
}

Expr Dots(const Expr& a, const Expr& b) {
  const auto batch_of = [](const Expr& x) {
    return Expr{nullptr, Shape(x.shape.begin(), x.shape.end() - 2)};
  };
  const Shape batch = BroadcastShape({batch_of(a), batch_of(b)});
  const auto batched = [&](int64_t rows, int64_t columns) {
    Shape shape = batch;
    shape.insert(shape.end(), {rows, columns});
    return shape;
  };
  const int64_t m = a.shape[a.rank() - 2];
  const int64_t n = b.shape[b.rank() - 2];
  const int64_t k = a.shape.back();
  Node node = LineNode(NodeKind::kDots, Broadcast(a, batched(m, k)),
                       ElementCount(batched(m, n)), k);
  node.args.push_back(Broadcast(b, batched(n, k)).node);
  node.a_rows = m;
  node.b_rows = n;
  return Finish(std::move(node), batched(m, n));
}

}  // namespace tc
