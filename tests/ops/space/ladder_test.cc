// The large cases of a run.
#include "ops/space/ladder.h"

#include <gtest/gtest.h>

#include <set>

#include "props/checker.h"
#include "tensor/elements.h"
#include "tensor/layout.h"
#include "tests/support/support.h"

namespace tc {
namespace {

std::vector<CaseSize> SizesOfLadder(const std::string& op,
                                    const Contract& contract) {
  const CaseSpace space(RequireOp(op), contract);
  std::vector<CaseSize> sizes;
  for (const Rung& rung : LadderFor(space, 1)) {
    if (const auto outline =
            space.OutlineOf(rung.choices(), contract.dtypes[0]))
      sizes.push_back(outline->size);
  }
  return sizes;
}

int64_t LargestOfLadder(const std::string& op, const Contract& contract) {
  return std::ranges::max(SizesOfLadder(op, contract), {}, &CaseSize::largest)
      .largest;
}

TEST(Ladder, EndsWhereTheContractSays) {
  EXPECT_GT(LargestOfLadder("exp", {.dtypes = {f32}}), 1 << 25);
  EXPECT_LT(LargestOfLadder("exp", {.dtypes = {f32}}), 1 << 26);
  EXPECT_LE(LargestOfLadder("exp", {.dtypes = {f32}, .max_elements = 300000}),
            300000);
  EXPECT_GT(
      LargestOfLadder("abs", {.dtypes = {i8}, .max_elements = 5000000000}),
      int64_t{1} << 32);
  EXPECT_LE(LargestOfLadder("abs", {.dtypes = {i8},
                                    .max_elements = 5000000000,
                                    .offset_bits = 32}),
            INT32_MAX);
}

TEST(Ladder, HasEveryListedExtent) {
  const CaseSpace space(RequireOp("matmul"),
                        {.dtypes = {bf16},
                         .rank = {2, 2},
                         .dims = {{"n", {.in = {64, 14336, 128256}}},
                                  {"k", {.in = {4096, 14336}}}}});
  std::string all;
  for (const Rung& rung : LadderFor(space, 1)) {
    if (const auto outline = space.OutlineOf(rung.choices(), bf16))
      all += outline->text + ";";
  }
  for (const char* part :
       {"n = 64", "n = 14,336", "n = 128,256", "k = 4,096", "k = 14,336"})
    EXPECT_TRUE(Contains(all, part));
}

int64_t LongestSpan(const Contract& contract) {
  const CaseSpace space(RequireOp("copy"), contract);
  int64_t longest = 0;
  for (const Rung& rung : LadderFor(space, 1)) {
    if (rung.scale.elements > 1 << 13) continue;
    Choices choices = rung.choices();
    Case c = space.Draw(choices, f32);
    EXPECT_EQ(space.Complete(c), std::nullopt);
    longest = std::max(longest, SizeOf(space.op(), c).span);
  }
  return longest;
}

TEST(Ladder, SpreadsRowsOnlyIfTheContractAllowsIt) {
  for (const char* layout :
       {"strided", "padded", "strided_output", "padded_output"}) {
    Contract contract = {.dtypes = {f32}, .rank = {2, 2}, .layouts = {layout}};
    EXPECT_GT(LongestSpan(contract), int64_t{1} << 32) << layout;
    contract.offset_bits = 32;
    EXPECT_LE(LongestSpan(contract), INT32_MAX) << layout;
  }
}

TEST(Padded, RowsAreDenseAndInOrder) {
  const CaseSpace space(RequireOp("copy"), {.dtypes = {f32},
                                            .rank = {2, 2},
                                            .dims = {{"*", {.min = 2}}},
                                            .layouts = {"padded"}});
  int padded = 0;
  for (int seed = 0; seed < 100; ++seed) {
    Choices choices(seed, 100);
    const Tensor x = space.Draw(choices, f32).inputs[0];
    const Ints strides = StridesOf(x.shape(), x.layout(), {});
    EXPECT_EQ(strides[1], 1);
    EXPECT_GE(strides[0], x.shape()[1]);
    padded += strides[0] > x.shape()[1];
  }
  EXPECT_GT(padded, 25);
}

TEST(LargeOnly, AModelsShapesAreNotRefused) {
  const auto just = [](int64_t extent) { return DimLimits{.in = {extent}}; };
  const CaseSpace space(
      RequireOp("cross_entropy"),
      {.dtypes = {bf16}, .dims = {{"n", just(4096)}, {"k", just(128256)}}});
  EXPECT_TRUE(space.is_large_only());
  EXPECT_EQ(
      space.OutlineOf(LadderFor(space, 1)[0].choices(), bf16).value().text,
      "n = 4,096, k = 128,256");
}

TEST(LargeOnly, AContradictionNamesTheLimit) {
  EXPECT_TRUE(Refuses(
      [] {
        CaseSpace(RequireOp("exp"), {.dtypes = {f32},
                                     .rank = {2, 2},
                                     .dims = {{"*", {.min = 4096}}},
                                     .max_elements = 1 << 20});
      },
      "max_elements, 1,048,576"));
}

// The product is worked out here, by three loops.
TEST(LargeProducts, AreJudgedInEveryTile) {
  constexpr int64_t kM = 300, kN = 270, kK = 130;
  const auto value = [](int64_t i) {
    return static_cast<double>(i * 7919 % 11) - 5;
  };
  std::vector<double> a(kM * kK), b(kK * kN), y(kM * kN);
  for (int64_t i = 0; i < kM * kK; ++i) a[i] = value(i);
  for (int64_t i = 0; i < kK * kN; ++i) b[i] = value(i * i);
  for (int64_t i = 0; i < kM * kN; ++i) {
    for (int64_t k = 0; k < kK; ++k)
      y[i] += a[i / kN * kK + k] * b[k * kN + i % kN];
  }
  Case c = {"matmul",
            {{"transpose_a", false}, {"transpose_b", false}},
            {MakeTensor(f32, {kM, kK}, a), MakeTensor(f32, {kK, kN}, b)}};
  const CaseSpace space(RequireOp("matmul"), {.dtypes = {f32}});
  ASSERT_EQ(space.Complete(c), std::nullopt);
  const auto verdict = [&] {
    return JudgeOutputs(space, c, {MakeTensor(f32, {kM, kN}, y)},
                        Certainty::kConfirmed);
  };
  EXPECT_TRUE(verdict().passed());
  for (const int64_t i : {int64_t{0}, 131 * kN + 257, kM * kN - 1}) {
    y[i] += 1;
    EXPECT_TRUE(verdict().failed()) << i;
    y[i] -= 1;
  }
}

}  // namespace
}  // namespace tc
