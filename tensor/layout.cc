#include "tensor/layout.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <tuple>

#include "tensor/elements.h"

namespace tc {
namespace {

// The axes that move through memory, innermost first.
Ints AxesByStride(const Shape& shape, const Ints& strides) {
  Ints axes = Iota(std::ssize(shape));
  std::erase_if(axes, [&](int64_t axis) { return strides[axis] == 0; });
  std::ranges::sort(axes, {}, [&](int64_t axis) {
    return std::tuple(std::abs(strides[axis]), shape[axis] > 1, -axis);
  });
  return axes;
}

bool Overlaps(const Shape& shape, const Ints& strides) {
  int64_t covered = 1;
  for (int64_t axis : AxesByStride(shape, strides)) {
    if (shape[axis] <= 1) continue;
    if (std::abs(strides[axis]) < covered) return true;
    covered += (shape[axis] - 1) * std::abs(strides[axis]);
  }
  return false;
}

}  // namespace

Ints StridesOf(const Shape& shape, const Layout& layout, const Ints& order) {
  return layout.strides.empty() ? DenseStrides(shape, order) : layout.strides;
}

Reach ReachOf(const Shape& shape, const Ints& strides) {
  if (ElementCount(shape) == 0) return {};
  Reach reach = {0, 1};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    (strides[axis] < 0 ? reach.begin : reach.end) +=
        (shape[axis] - 1) * strides[axis];
  }
  return reach;
}

unsigned KindsOf(const Shape& shape, DType dtype, const Layout& layout,
                 const Ints& order) {
  unsigned kinds = 0;
  if (layout.offset * Info(dtype).bytes % kAlignment != 0) kinds |= kUnaligned;
  const Ints& strides = layout.strides;
  if (strides.empty()) return kinds;
  Shape stored = shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (strides[axis] == 0) stored[axis] = 1;
  }
  const Ints dense = DenseStrides(stored, order);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (strides[axis] == 0) {
      kinds |= shape[axis] > 1 ? kExpanded : kStrided;
    } else if (std::abs(strides[axis]) != dense[axis]) {
      kinds |= kStrided;
    }
    if (strides[axis] < 0) kinds |= kReversed;
  }
  if (Overlaps(shape, strides)) kinds |= kOverlapping;
  return kinds;
}

bool IsPadded(const Shape& shape, const Ints& strides, const Ints& order) {
  int64_t least = 1;
  for (size_t i = strides.size(); i-- > 0;) {
    const size_t axis = order.empty() ? i : order[i];
    if (i + 1 == strides.size() ? strides[axis] != 1 : strides[axis] < least)
      return false;
    least = SaturatingProduct(strides[axis], std::max<int64_t>(shape[axis], 1));
  }
  return true;
}

bool IsSpreadOut(const Shape& shape, const Ints& strides) {
  constexpr int64_t kMostNarrowGaps = 1 << 24;
  return !strides.empty() &&
         ReachOf(shape, strides).span() > 4 * Volume(shape) + kMostNarrowGaps;
}

Layout Reshaped(const Layout& layout, const Shape& from, const Shape& to) {
  if (layout.strides.empty()) return layout;
  Layout result = layout;
  int64_t old_span = 1;
  int64_t new_span = 1;
  for (int64_t axis : AxesByStride(from, layout.strides)) {
    const int64_t old_stride = std::abs(layout.strides[axis]);
    int64_t new_stride = old_stride == old_span ? new_span : old_stride;
    if (from[axis] > 1 || to[axis] > 1) {
      new_stride = new_span + std::max<int64_t>(old_stride - old_span, 0);
      if (from[axis] > 1) old_span = old_stride * from[axis];
      new_span = new_stride * std::max<int64_t>(to[axis], 1);
    }
    result.strides[axis] = layout.strides[axis] < 0 ? -new_stride : new_stride;
  }
  if (IsSpreadOut(from, layout.strides)) {
    Ints long_axes = AxesByStride(from, layout.strides);
    std::erase_if(long_axes, [&](int64_t axis) { return from[axis] < 2; });
    const int64_t axis = long_axes.back();
    if (to[axis] > 1 && to[axis] < from[axis]) {
      // Whole multiples keep the rows' alignment.
      result.strides[axis] =
          layout.strides[axis] * ((from[axis] + to[axis] - 3) / (to[axis] - 1));
    }
  }
  // An axis that was expanded and is now 1 long needs no stride of its own.
  int64_t inner = 1;
  for (size_t axis = to.size(); axis-- > 0;) {
    int64_t& stride = result.strides[axis];
    if (stride == 0 && from[axis] > 1 && to[axis] <= 1) stride = inner;
    if (stride != 0) inner = std::abs(stride) * std::max<int64_t>(to[axis], 1);
  }
  return result;
}

void RepeatAlongExpandedAxes(Tensor& tensor) {
  const Ints& strides = tensor.layout().strides;
  if (std::ranges::count(strides, 0) == 0 || tensor.repeats()) return;
  Ints sources = DenseStrides(tensor.shape());
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    if (strides[axis] == 0) sources[axis] = 0;
  }
  std::byte* data = tensor.data();
  WithElementSize(tensor.dtype(), [&](auto size) {
    ForEachOffset(tensor.shape(), sources, [&](int64_t i, int64_t source) {
      std::memmove(data + i * size, data + source * size, size);
    });
  });
}

}  // namespace tc
