// Which elements of a large output are judged.
#include "oracle/sample.h"

#include <gtest/gtest.h>

#include <set>

namespace tc {
namespace {

Ints Sampled(const Shape& shape, const Ints& steps,
             const std::vector<Landmark>& landmarks = {}) {
  Sample sample(shape, steps, landmarks);
  Ints indices;
  for (Indices block = sample.NextBlock(); block.count > 0;
       block = sample.NextBlock()) {
    for (int64_t i = 0; i < block.count; ++i) indices.push_back(block[i]);
  }
  return indices;
}

TEST(Sample, MeetsEveryTileAndEveryCorner) {
  const Ints indices = Sampled({1001, 515}, {16, 8});
  std::set<std::pair<int64_t, int64_t>> tiles;
  for (const int64_t i : indices) tiles.emplace(i / 515 / 16, i % 515 / 8);
  EXPECT_EQ(tiles.size(), 63U * 65);
  EXPECT_LT(indices.size(), 2 * tiles.size());
  EXPECT_TRUE(std::ranges::is_sorted(indices));
  for (const int64_t corner : {0, 514, 1000 * 515, 1001 * 515 - 1})
    EXPECT_TRUE(std::ranges::binary_search(indices, corner)) << corner;
}

TEST(Sample, MeetsEveryLaneOfAVector) {
  std::set<int64_t> lanes;
  for (const int64_t i : Sampled({4096}, {16})) lanes.insert(i % 16);
  EXPECT_EQ(lanes.size(), 16U);
}

TEST(Sample, TakesTheRowOfALandmark) {
  const auto has_row = [](const Ints& indices) {
    return std::ranges::count(indices, 777 * 4) == 1;
  };
  EXPECT_FALSE(has_row(Sampled({1000, 4}, {64, 1})));
  EXPECT_TRUE(has_row(Sampled({1000, 4}, {64, 1}, {{1000, 777}})));
}

TEST(Sample, WithStepsOfOneIsEverything) {
  EXPECT_EQ(Sampled({3, 300}, {1, 1}), Iota(900));
  EXPECT_EQ(Sampled({}, {}), Ints{0});
  EXPECT_EQ(Sampled({0, 5}, {1, 1}), Ints{});
}

}  // namespace
}  // namespace tc
