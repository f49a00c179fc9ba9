// Shapes, layouts and windows.
#include <gtest/gtest.h>

#include <algorithm>

#include "tensor/layout.h"
#include "tensor/shape.h"
#include "tensor/windows.h"
#include "tests/support/support.h"

namespace tc {
namespace {

TEST(Shapes, CountElements) {
  EXPECT_EQ(ElementCount(Shape{}), 1);
  EXPECT_EQ(ElementCount(Shape{2, 0, 3}), 0);
  EXPECT_EQ(Volume(Shape{2, 0, 3}), 6);
  EXPECT_EQ(Volume(Shape{1L << 40, 1L << 40}), 1L << 61);
  EXPECT_EQ(Coordinates({2, 3, 4}, 17), (Ints{1, 1, 1}));
}

TEST(Layouts, DenseStridesFollowTheOrder) {
  EXPECT_EQ(DenseStrides({2, 3, 4, 5}), (Ints{60, 20, 5, 1}));
  EXPECT_EQ(DenseStrides({2, 3, 4, 5}, {0, 2, 3, 1}), (Ints{60, 1, 15, 3}));
}

TEST(Layouts, OffsetsAndReachMatchNestedLoops) {
  for (const Ints& strides : {Ints{12, 4, 1}, Ints{1, 2, 6}, Ints{40, 8, 2},
                              Ints{-12, 4, -1}, Ints{0, 0, 1}, Ints{4, 0, 1}}) {
    Ints expected;
    for (int i = 0; i < 24; ++i) {
      expected.push_back(i / 12 * strides[0] + i / 4 % 3 * strides[1] +
                         i % 4 * strides[2]);
    }
    Ints offsets;
    ForEachOffset({2, 3, 4}, strides, [&](int64_t flat, int64_t offset) {
      EXPECT_EQ(flat, std::ssize(offsets));
      offsets.push_back(offset);
    });
    EXPECT_EQ(offsets, expected);
    const Reach reach = ReachOf({2, 3, 4}, strides);
    EXPECT_EQ(reach.begin, std::ranges::min(expected));
    EXPECT_EQ(reach.end, std::ranges::max(expected) + 1);
  }
}

TEST(Layouts, AreToldApartByKind) {
  const auto kinds = [](const Layout& layout, const Ints& order = {}) {
    return KindsOf({2, 3}, f32, layout, order);
  };
  EXPECT_EQ(kinds({}), 0u);
  EXPECT_EQ(kinds({{3, 1}, 64}), 0u);
  EXPECT_EQ(kinds({{1, 2}}, {1, 0}), 0u);
  EXPECT_EQ(kinds({{1, 2}}), kStrided);
  EXPECT_EQ(kinds({{4, 1}}), kStrided);
  EXPECT_EQ(kinds({{0, 1}}), kExpanded);
  EXPECT_EQ(kinds({{3, -1}}), kReversed);
  EXPECT_EQ(kinds({{}, 1}), kUnaligned);
  EXPECT_EQ(kinds({{2, 1}}), kStrided | kOverlapping);
}

TEST(Layouts, KeepTheirCharacterAtANewShape) {
  EXPECT_EQ(Reshaped({{1, 4}}, {4, 5}, {2, 3}), (Layout{{1, 2}}));
  EXPECT_EQ(Reshaped({{7, 1}, 3}, {4, 5}, {2, 3}), (Layout{{5, 1}, 3}));
  EXPECT_EQ(Reshaped({{0, -1}}, {4, 5}, {2, 3}), (Layout{{0, -1}}));
}

TEST(Layouts, AnExpandedAxisRepeatsItsFirstValues) {
  Tensor tensor = MakeTensor(i16, {2, 2}, {1, 2, 3, 4});
  tensor.layout().strides = {0, 1};
  RepeatAlongExpandedAxes(tensor);
  tensor.layout() = {};
  EXPECT_EQ(tensor, MakeTensor(i16, {2, 2}, {1, 2, 1, 2}));
}

std::vector<WindowAxis> SmallWindowAxes() {
  const Shape counts = {6, 4, 3, 3, 4, 4, 2};
  std::vector<WindowAxis> axes;
  for (int64_t i = 0; i < ElementCount(counts); ++i) {
    const Ints at = Coordinates(counts, i);
    axes.push_back(
        {at[0] + 1, at[1] + 1, at[2] + 1, at[3] + 1, at[4], at[5], at[6] == 1});
  }
  return axes;
}

Ints StartsBySliding(const WindowAxis& axis) {
  const int64_t end = axis.input + axis.pad_end;
  const int64_t overhang = axis.ceil_mode ? axis.stride - 1 : 0;
  Ints starts;
  for (int64_t start = -axis.pad_begin;
       start + (axis.window - 1) * axis.dilation < end + overhang;
       start += axis.stride) {
    starts.push_back(start);
  }
  if (axis.ceil_mode && !starts.empty() && starts.back() >= axis.input) {
    starts.pop_back();
  }
  return starts;
}

TEST(Windows, MatchSlidingOneStepAtATime) {
  for (const WindowAxis& axis : SmallWindowAxes()) {
    const Ints starts = StartsBySliding(axis);
    ASSERT_EQ(axis.output(), std::ssize(starts));
    const auto holds_input = [&](int64_t start) {
      return std::ranges::any_of(Iota(axis.window), [&](int64_t tap) {
        const int64_t source = start + tap * axis.dilation;
        return source >= 0 && source < axis.input;
      });
    };
    ASSERT_EQ(axis.EveryWindowHoldsInput(),
              std::ranges::all_of(starts, holds_input));
  }
}

TEST(Windows, SamePaddingGivesAnOutputForEachStride) {
  for (WindowAxis upper : SmallWindowAxes()) {
    upper.ceil_mode = false;
    WindowAxis lower = upper;
    upper.FillPads("same_upper");
    lower.FillPads("same_lower");
    ASSERT_EQ(upper.output(), (upper.input - 1) / upper.stride + 1);
    ASSERT_EQ(upper.pad_begin, (upper.pad_begin + upper.pad_end) / 2);
    ASSERT_EQ(lower.pad_begin, upper.pad_end);
    ASSERT_EQ(lower.pad_end, upper.pad_begin);
  }
}

TEST(Windows, ExplicitPadsStayAndValidHasNone) {
  WindowAxis axis = {.input = 5, .window = 2, .pad_begin = 1, .pad_end = 1};
  axis.FillPads("explicit");
  EXPECT_EQ(axis.output(), 6);
  axis.FillPads("valid");
  EXPECT_EQ(axis, (WindowAxis{.input = 5, .window = 2}));
}

}  // namespace
}  // namespace tc
