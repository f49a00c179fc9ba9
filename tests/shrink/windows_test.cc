#include <gtest/gtest.h>

#include "corpus/case_file.h"
#include "ops/core/validate.h"
#include "shrink/passes.h"

namespace tc {
namespace {

Case Shrunk(const char* op, const std::string& rest,
            bool (*fails)(const Case&)) {
  const CaseSpace space(RequireOp(op), {.dtypes = {f32}});
  Case c = ParseCaseFile(
               absl::StrCat(R"({"format": 1, "op": ")", op, "\", ", rest, "}"))
               .content;
  Normalize(c);
  EXPECT_EQ(space.Complete(c), std::nullopt);
  const Verdict failure = Verdict::Failure(Property::kCrash, "it crashed");
  Search search(
      space, [&](const Case& one) { return fails(one) ? failure : Verdict(); },
      c, failure, /*cautious=*/false);
  ShrinkCase(search);
  return search.best();
}

TEST(ShrunkWindows, ShrinkWithTheirImageWhereThatLeavesOnePosition) {
  const Case c = Shrunk("im2col.vjp", R"(
      "attrs": {"window": [269, 16], "dilations": [2, 2], "strides": [2, 2]},
      "inputs": [{"dtype": "f32", "shape": [1, 1, 537, 31], "fill": 0},
                 {"dtype": "f32", "shape": [1, 4304, 1, 1], "fill": 1}])",
                        [](const Case& one) {
                          return one.attrs.List("dilations") == Ints{2, 2} &&
                                 one.attrs.List("strides") == Ints{2, 2} &&
                                 one.inputs[1].size() > 0;
                        });
  EXPECT_EQ(c.inputs[0].shape(), (Shape{1, 1, 1, 1}));
  EXPECT_EQ(c.attrs.List("window"), (Ints{1, 1}));
}

TEST(ShrunkWindows, ALowerStrideMayAskForMoreThanACaseCanHold) {
  const Case c = Shrunk("im2col.vjp", R"(
      "attrs": {"window": [9000], "strides": [9000]},
      "inputs": [{"dtype": "f32", "shape": [1, 1, 18000], "fill": 0},
                 {"dtype": "f32", "shape": [1, 9000, 2], "fill": 1}])",
                        [](const Case& one) {
                          return one.attrs.List("window") == Ints{9000} &&
                                 one.inputs[0].size() == 18000 &&
                                 one.attrs.List("strides") == Ints{9000};
                        });
  EXPECT_EQ(c.inputs[0].size(), 18000);
}

}  // namespace
}  // namespace tc
