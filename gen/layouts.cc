#include "gen/layouts.h"

#include <algorithm>

#include "gen/attrs.h"
#include "tensor/layout.h"

namespace tc {
namespace {

Ints DrawOrder(Choices& choices, Ints order) {
  const int rank = static_cast<int>(order.size());
  const size_t style = choices.Weighted({35, 15, 15, 15, 20});
  if (rank < 2 || style == 0) return order;
  if (style == 4) return DrawPermutation(choices, rank);
  if (style == 1) {
    std::swap(order[rank - 1], order[rank - 2]);
  } else if (style == 2) {
    std::ranges::reverse(order);
  } else {  // Channels last.
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  }
  return order;
}

// Gaps are as slicing leaves them: a step, or a row that goes on.
Ints DrawGappedStrides(Choices& choices, const Shape& shape,
                       const Ints& order) {
  const int64_t most_span = 4 * Volume(shape) + 1024;
  const double chance = 1.0 / (1 + std::ssize(shape));
  Ints strides(shape.size());
  int64_t span = 1;
  int64_t outer = Volume(shape);
  for (size_t i = shape.size(); i-- > 0;) {
    const int64_t extent = std::max<int64_t>(shape[order[i]], 1);
    const bool innermost = i + 1 == shape.size();
    const int64_t gap = choices.Draw(64, [&](Random& random) -> int64_t {
      if (!random.Chance(chance)) return 0;
      if (innermost) return random.OneOf({1, 1, 2});
      return random.OneOf<int64_t>({1, 2, 3, span, 16 - span % 16});
    });
    int64_t& stride = strides[order[i]];
    stride = (span + gap) * outer <= most_span ? span + gap : span;
    outer /= extent;
    // An axis of extent 1 may have any stride, and moves no other.
    if (extent > 1) span = stride * extent;
    const int64_t any[] = {stride, 0, 1, most_span};
    const size_t which = choices.Weighted({76, 8, 8, 8});
    if (extent == 1) stride = any[which];
  }
  return strides;
}

// Picks at least one axis that is longer than 1, if there is one.
template <typename Change>
void ForSomeAxes(Choices& choices, const Shape& shape, Change change) {
  Ints axes = Iota(std::ssize(shape));
  std::erase_if(axes, [&](int64_t axis) { return shape[axis] <= 1; });
  if (axes.empty()) return;
  const int64_t sure = choices.OneOf(axes);
  for (int64_t axis : axes) {
    if (choices.Flag(0.25) || axis == sure) change(axis);
  }
}

// Empty if it has no rows to pad.
Ints DrawPaddedStrides(Choices& choices, const Shape& shape,
                       const Ints& order) {
  if (shape.size() < 2) return {};
  const Ints axes = order.empty() ? Iota(std::ssize(shape)) : order;
  Shape padded = shape;
  for (size_t i = shape.size(); i-- > 1;) {
    int64_t& extent = padded[axes[i]];
    extent = std::max<int64_t>(extent, 1);
    const int64_t gap = choices.Draw(64, [&](Random& random) -> int64_t {
      if (!random.Chance(i + 1 == shape.size() ? 0.9 : 0.2)) return 0;
      return random.OneOf<int64_t>(
          {1, 1, 2, 3, 8, 16 - extent % 16, 64 - extent % 64});
    });
    extent += gap;
    if (Volume(padded) > 4 * Volume(shape) + 1024) extent -= gap;
  }
  return padded == shape ? Ints() : DenseStrides(padded, order);
}

}  // namespace

Layout DrawLayout(Choices& choices, const Shape& shape, const Ints& order,
                  unsigned allowed) {
  const auto wants = [&](unsigned kind, double chance) {
    return (allowed & kind) != 0 && choices.Flag(chance);
  };
  Layout layout;
  if (wants(kUnaligned, 0.4)) {
    layout.offset = 1 + choices.Draw(62, [](Random& random) {
      return random.OneOf<int64_t>({0, 0, 1, 2, 3, random.Between(0, 62)});
    });
  }
  const bool strided = wants(kStrided, 0.35);
  const bool expanded = wants(kExpanded, 0.12);
  const bool reversed = wants(kReversed, 0.15);
  if (!strided && !expanded && !reversed) {
    if (wants(kPadded, 0.6))
      layout.strides = DrawPaddedStrides(choices, shape, order);
    return layout;
  }
  Shape stored = shape;
  if (expanded) {
    ForSomeAxes(choices, shape, [&](int64_t axis) { stored[axis] = 1; });
  }
  Ints strides = DenseStrides(stored, order);
  if (strided) {
    const Ints plain = order.empty() ? Iota(std::ssize(shape)) : order;
    strides = DrawGappedStrides(choices, stored, DrawOrder(choices, plain));
  }
  if (reversed) {
    ForSomeAxes(choices, stored, [&](int64_t axis) { strides[axis] *= -1; });
  }
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (stored[axis] != shape[axis]) strides[axis] = 0;
  }
  if (strides != DenseStrides(shape, order)) layout.strides = strides;
  return layout;
}

void SpreadOut(Choices& choices, const Shape& shape, const Ints& order,
               unsigned allowed, int64_t span, Layout& layout) {
  // Each takes a page of memory.
  constexpr int64_t kMostRows = 1 << 17;
  Ints axes = order.empty() ? Iota(std::ssize(shape)) : order;
  Ints candidates = axes;
  std::erase_if(candidates, [&](int64_t axis) { return shape[axis] < 2; });
  const bool may_reorder = (allowed & kStrided) != 0;
  if (candidates.empty() || (allowed & (kStrided | kPadded)) == 0) return;
  if (!may_reorder) {
    if (candidates[0] == axes.back()) return;
    candidates.resize(1);
  } else if (candidates.size() > 1 && !choices.Flag(0.1)) {
    candidates.pop_back();
  }
  const int64_t longest = std::ranges::max(
      candidates, {}, [&](int64_t axis) { return shape[axis]; });
  const int64_t far = choices.Flag(0.6) ? longest : choices.OneOf(candidates);
  if (shape[far] > kMostRows) return;

  const auto place = std::ranges::find(axes, far);
  if (may_reorder) std::rotate(axes.begin(), place, place + 1);
  Ints strides = DenseStrides(shape, axes);
  // A leading dimension is an int even where offsets are not.
  const bool is_leading_dimension = !may_reorder && far == axes.end()[-2];
  const int64_t most = is_leading_dimension ? INT32_MAX - kAlignment : span;
  const int64_t stride = std::min(span / (shape[far] - 1), most) / 64 * 64 +
                         64 + choices.Flag(0.3);
  if (stride <= strides[far]) return;
  strides[far] = stride;
  for (auto outer = axes.begin(); *outer != far; ++outer)
    strides[*outer] = stride * shape[far];
  layout.strides = std::move(strides);
}

unsigned OutputKinds(unsigned allowed) {
  return (allowed & kUnaligned) | (allowed & kStridedOutput ? kStrided : 0u) |
         (allowed & kPaddedOutput ? kPadded : 0u);
}

}  // namespace tc
