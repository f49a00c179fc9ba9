#include <gtest/gtest.h>

#include "gen/recipe.h"
#include "tests/support/instruction_sets.h"

namespace tc {
namespace {

TEST(Fill, GivesTheSameBitsUnderEveryInstructionSet) {
  static constexpr double kPoints[] = {0.5, -88.7, 1e4};
  const std::vector<Shape> shapes = {{1}, {300}, {37, 3}, {5, 2, 67}};
  for (const DType dtype : {f32, f16, bf16, f64, f8e4m3fn, c64, i32}) {
    for (uint64_t seed = 0; seed < 600; ++seed) {
      Domain domain(dtype, {.values = seed % 5 == 0 ? "moderate" : "any"}, "x");
      if (seed % 3 == 0) domain.KeepRange(seed % 2 == 0 ? 0.25 : -3, 7);
      Choices choices(seed, 300);
      CaseStyle style = DrawCaseStyle(choices, seed % 2 == 0, 0.1);
      const Frame frame = FrameOf(shapes[seed % shapes.size()]);
      const Recipe recipe = DrawRecipe(
          choices, frame, domain,
          {.hard_points = kPoints, .near_one = seed % 11 == 0}, style);
      Tensor plain;
      ForEachInstructionSet([&](int set) {
        Tensor x(dtype, frame.shape);
        FillTensor(recipe, frame, x);
        if (set == 0) plain = x;
        ASSERT_EQ(x, plain) << "seed " << seed;
      });
    }
  }
}

}  // namespace
}  // namespace tc
