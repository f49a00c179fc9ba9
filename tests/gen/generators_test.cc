#include <gtest/gtest.h>
#include <tensorcheck/gen.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "tensor/contract.h"
#include "tensor/elements.h"
#include "tensor/json.h"
#include "tensor/layout.h"
#include "tensor/text.h"
#include "tests/support/support.h"

namespace tc {
namespace {

using Words = std::set<std::string>;

template <typename Generator, typename... Arguments>
auto Many(Generator generator, const Arguments&... arguments) {
  constexpr int kCount = 600;
  std::vector<decltype(Sample(0, 0, generator, arguments...))> values;
  values.reserve(kCount);
  for (int seed = 0; seed < kCount; ++seed) {
    const int64_t size = seed % 2 == 0 ? 50 : 2000;
    values.push_back(Sample(seed, size, generator, arguments...));
  }
  return values;
}

TEST(Generators, OneSeedGivesOneValue) {
  EXPECT_EQ(Many(gen::AnyShape, Contract{}), Many(gen::AnyShape, Contract{}));
}

TEST(Generators, IntegersIncludeBothEnds) {
  const Ints values = Many(gen::Integer, -2, 1);
  EXPECT_EQ(std::set(values.begin(), values.end()),
            (std::set<int64_t>{-2, -1, 0, 1}));
  const Ints widest = Many(gen::Integer, INT64_MIN, INT64_MAX);
  EXPECT_LT(std::ranges::min(widest), INT64_MIN / 2);
  EXPECT_GT(std::ranges::max(widest), INT64_MAX / 2);
}

TEST(Generators, ShapesReachEveryRankAndTheAwkwardExtents) {
  std::set<size_t> ranks;
  std::set<int64_t> extents;
  for (const Shape& shape : Many(gen::AnyShape, Contract{})) {
    ranks.insert(shape.size());
    extents.insert(shape.begin(), shape.end());
  }
  EXPECT_EQ(ranks, (std::set<size_t>{0, 1, 2, 3, 4, 5, 6, 7, 8}));
  for (int64_t extent : {0, 1, 15, 16, 17}) {
    EXPECT_TRUE(extents.contains(extent)) << extent;
  }
}

TEST(Generators, ShapesObeyTheContract) {
  const Contract contract = {.rank = {2, 3},
                             .dims = {{"0", {.in = {3, 5}}},
                                      {"-1", {.multiple = 8}},
                                      {"*", {.max = 40}}},
                             .empty = false,
                             .max_elements = 500};
  for (const Shape& shape : Many(gen::AnyShape, contract)) {
    SCOPED_TRACE(ToText(shape));
    ASSERT_TRUE(shape.size() == 2 || shape.size() == 3);
    ASSERT_TRUE(shape[0] == 3 || shape[0] == 5);
    ASSERT_EQ(shape.back() % 8, 0);
    ASSERT_GE(std::ranges::min(shape), 1);
    ASSERT_LE(std::ranges::max(shape), 40);
    ASSERT_LE(ElementCount(shape), 500);
  }
}

TEST(Generators, RefuseWhatNothingCanMeet) {
  const Contract contract = {
      .rank = {2, 2}, .dims = {{"*", {.min = 10}}}, .max_elements = 99};
  EXPECT_TRUE(Refuses([&] { Sample(1, 10, gen::AnyShape, contract); },
                      "no case can meet the contract"));
  EXPECT_TRUE(Refuses([] { Sample(1, 10, gen::Axis, 0); }, "rank"));
  EXPECT_TRUE(Refuses([] { Sample(1, 10, gen::Integer, 1, 0); }, "no integer"));
}

TEST(Generators, TuplesBroadcast) {
  int stretched = 0;
  int mixed_ranks = 0;
  for (const auto& shapes : Many(gen::BroadcastableShapes, 3, Contract{})) {
    ASSERT_EQ(shapes.size(), 3u);
    mixed_ranks += shapes[0].size() != shapes[1].size();
    for (size_t back = 1; back <= kMaxRank; ++back) {
      std::set<int64_t> extents;
      for (const Shape& shape : shapes) {
        if (back <= shape.size()) extents.insert(shape[shape.size() - back]);
      }
      stretched += extents.erase(1) == 1 && !extents.empty();
      ASSERT_LE(extents.size(), 1u);
    }
  }
  EXPECT_GT(stretched, 30);
  EXPECT_GT(mixed_ranks, 30);
  for (const auto& shapes :
       Many(gen::BroadcastableShapes, 2, Contract{.broadcast = false})) {
    ASSERT_EQ(shapes[0], shapes[1]);
  }
}

TEST(Generators, AxesAndPermutationsReachAllThatThereAre) {
  const auto distinct = [](const auto& all) {
    return std::set(all.begin(), all.end());
  };
  EXPECT_EQ(distinct(Many(gen::Axis, 3)), (std::set<int64_t>{0, 1, 2}));
  EXPECT_EQ(distinct(Many(gen::Axes, 2)),
            (std::set<Ints>{{}, {0}, {1}, {0, 1}}));
  EXPECT_EQ(
      distinct(Many(gen::Permutation, 3)),
      (std::set<Ints>{
          {0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}}));
}

int64_t PythonSliceLength(int64_t extent, int64_t begin, int64_t end,
                          int64_t step) {
  const int64_t shift = step < 0 ? -1 : 0;
  const auto resolve = [&](int64_t at) {
    return std::clamp(at < 0 ? at + extent : at, shift, extent + shift);
  };
  int64_t length = 0;
  for (int64_t i = resolve(begin); (resolve(end) - i) * step > 0; i += step) {
    ++length;
  }
  return length;
}

TEST(Generators, SlicesFollowPythonsRules) {
  const Shape shape = {7, 0, 12};
  Words seen;
  for (const gen::Slice& slice : Many(gen::SliceOf, shape, Contract{})) {
    for (size_t i = 0; i < shape.size(); ++i) {
      ASSERT_NE(slice.step[i], 0);
      ASSERT_EQ(slice.output[i], PythonSliceLength(shape[i], slice.begin[i],
                                                   slice.end[i], slice.step[i]))
          << slice;
      if (slice.step[i] < 0) seen.insert("backward");
      if (slice.begin[i] < 0) seen.insert("from the end");
      if (slice.end[i] > shape[i]) seen.insert("past the end");
    }
  }
  EXPECT_EQ(seen, (Words{"backward", "from the end", "past the end"}));
}

// Checks the output's extents, and names what the windows had.
Words WindowFeatures(gen::WindowKind kind, const Contract& contract) {
  Words seen;
  for (const gen::WindowedDims& dims : Many(gen::Windows, kind, contract)) {
    seen.insert({dims.padding, std::to_string(dims.window.size()) + "d"});
    if (dims.groups > 1) seen.insert("groups");
    if (dims.ceil_mode) seen.insert("ceil_mode");
    if (kind == gen::WindowKind::kConv) {
      EXPECT_EQ(dims.weights[1] * dims.groups, dims.input[1]) << dims;
      EXPECT_EQ(dims.weights[0] % dims.groups, 0) << dims;
    }
    for (size_t i = 0; i < dims.window.size(); ++i) {
      if (dims.strides[i] > 1) seen.insert("strides");
      if (dims.dilations[i] > 1) seen.insert("dilations");
      if (dims.ceil_mode) continue;
      const int64_t room = dims.input[i + 2] + dims.pads_begin[i] +
                           dims.pads_end[i] - 1 -
                           (dims.window[i] - 1) * dims.dilations[i];
      EXPECT_EQ(dims.output[i + 2], room / dims.strides[i] + 1) << dims;
    }
  }
  return seen;
}

TEST(Generators, WindowsReachEveryFeatureOfTheirOp) {
  const auto usual_and = [](Words more) {
    more.insert({"1d", "2d", "3d", "strides", "explicit", "valid", "same_upper",
                 "same_lower"});
    return more;
  };
  EXPECT_EQ(WindowFeatures(gen::WindowKind::kConv, {}),
            usual_and({"dilations", "groups"}));
  EXPECT_EQ(WindowFeatures(gen::WindowKind::kMaxPool, {}),
            usual_and({"dilations", "ceil_mode"}));
  EXPECT_EQ(WindowFeatures(gen::WindowKind::kAvgPool, {}),
            usual_and({"ceil_mode"}));
}

TEST(Generators, WindowsObeyTheContract) {
  const Contract contract = ParseContract(R"({"dtypes": ["f32"], "rank": [4, 4],
      "attrs": {"padding": ["valid"], "groups": [1], "dilations": [[1, 1]]}})");
  EXPECT_EQ(WindowFeatures(gen::WindowKind::kConv, contract),
            (Words{"2d", "strides", "valid"}));
}

TEST(Generators, LayoutsAreOfJustTheKindsAllowed) {
  const Shape shape = {3, 1, 4, 5};
  const auto kinds = [&](const std::vector<std::string>& layouts) {
    unsigned seen = 0;
    for (const Layout& layout :
         Many(gen::LayoutOf, shape, Contract{.layouts = layouts})) {
      seen |= KindsOf(shape, f32, layout, {});
    }
    return seen;
  };
  EXPECT_EQ(kinds({}), 0u);
  EXPECT_EQ(kinds({"strided"}), kStrided);
  EXPECT_EQ(kinds({"expanded"}), kExpanded);
  EXPECT_EQ(kinds({"reversed"}), kReversed);
  EXPECT_EQ(kinds({"unaligned"}), kUnaligned);
  EXPECT_EQ(kinds({"strided", "expanded", "reversed", "unaligned"}),
            kStrided | kExpanded | kReversed | kUnaligned);
}

TEST(Generators, EdgeValuesOfFloatsIncludeEverySpecialAndLimit) {
  for (DType dtype : DTypesOf(kFloat)) {
    const Format& format = *Info(dtype).format;
    const std::vector<Tensor> edges = Many(gen::EdgeValue, dtype, Contract{});
    for (double magnitude : {0.0, format.min_subnormal(), format.min_normal(),
                             1.0, format.max, kInfinity, kNan}) {
      for (double value : {magnitude, -magnitude}) {
        EXPECT_GT(std::ranges::count(edges, MakeTensor(dtype, {}, {value})), 0)
            << dtype << " " << value;
      }
    }
  }
}

TEST(Generators, EdgeValuesOfIntegersIncludeTheLimits) {
  for (DType dtype : DTypesOf(kIntegers | kBool)) {
    std::set<Int128> seen;
    for (const Tensor& edge : Many(gen::EdgeValue, dtype, Contract{})) {
      seen.insert(ReadInteger(edge, 0));
    }
    EXPECT_TRUE(seen.contains(0) && seen.contains(Least(dtype)) &&
                seen.contains(Greatest(dtype)))
        << dtype;
  }
}

void ExpectAllValues(const Contract& contract, bool (*allowed)(double)) {
  for (const auto& tensors : {Many(gen::Values, f32, Shape{5, 7}, contract),
                              Many(gen::EdgeValue, f32, contract)}) {
    for (const Tensor& tensor : tensors) {
      for (int64_t i = 0; i < tensor.size(); ++i) {
        ASSERT_TRUE(allowed(tensor[i])) << tensor[i];
      }
    }
  }
}

TEST(Generators, ValuesObeyTheContract) {
  ExpectAllValues({.values = "finite"},
                  [](double x) { return std::isfinite(x); });
  ExpectAllValues({.values = "moderate"}, [](double x) {
    return x == 0 || (std::abs(x) >= 0x1p-32 && std::abs(x) <= 0x1p32);
  });
  ExpectAllValues({.tensors = {{"x", {.range = Range{0.1, 80}}}}},
                  [](double x) { return x >= 0.1 && x <= 80; });
}

TEST(Generators, UniqueValuesAreFiniteAndAllDiffer) {
  // f8e4m3fn has 253 finite values, its zeros counting as one.
  for (DType dtype : DTypesOf(kNumbers)) {
    const int64_t count = IsPacked(dtype) ? 15 : dtype == f8e5m2 ? 247 : 253;
    const Tensor tensor =
        Sample(1, 10, gen::UniqueValues, dtype, Shape{count}, Contract{});
    std::set<double> values;
    for (int64_t i = 0; i < count; ++i) {
      ASSERT_TRUE(std::isfinite(tensor[i])) << dtype;
      values.insert(tensor[i]);
    }
    EXPECT_EQ(std::ssize(values), count) << dtype;
  }
  EXPECT_TRUE(Refuses(
      [] { Sample(1, 10, gen::UniqueValues, u8, Shape{257}, Contract{}); },
      "fewer than 257 different values"));
}

}  // namespace
}  // namespace tc
