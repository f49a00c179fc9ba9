// Integer steps, computed indices and orders, against values worked out by
// hand.
#include "ops/formula/steps.h"

#include <gtest/gtest.h>

#include "base/work_meter.h"
#include "ops/judging/rankings.h"
#include "oracle/grad/gradient.h"
#include "tests/support/support.h"

namespace tc {
namespace {

using Numbers = std::vector<double>;

Numbers ResultOf(const Expr& y, DType dtype) {
  const Tensor exact = ExactResult(AsRealIfNeeded(y), dtype);
  Numbers values(exact.size());
  for (int64_t i = 0; i < exact.size(); ++i) values[i] = exact[i];
  return values;
}

std::string VerdictOnStep(const Expr& y, DType dtype, const Numbers& got) {
  const Tensor output = MakeTensor(dtype, y.shape(), got);
  const Judgement judgement = Judge(WithRightAnswers(AsRealIfNeeded(y), output),
                                    {}, output, Certainty::kConfirmed);
  return judgement.worst          ? "wrong"
         : judgement.unjudged > 0 ? "unjudged"
                                  : "right";
}

TEST(TypedSteps, HaveDTypes) {
  const Tensor bytes = MakeTensor(u8, {2}, {200, 7});
  const Tensor halves = MakeTensor(bf16, {2}, {1, 2});
  const Expr q = Input(bytes, 0);
  const Expr x = Input(halves, 1);
  EXPECT_EQ((q & 15).dtype(), u8);
  EXPECT_EQ((q - 8).dtype(), i64);
  EXPECT_EQ((q * 0.5).dtype(), f32);
  EXPECT_EQ((q * x).dtype(), bf16);
  EXPECT_EQ((x < 2).dtype(), boolean);
  EXPECT_EQ(x.To(i8).dtype(), i8);
  EXPECT_EQ(x.ArgMax(0).dtype(), i64);
  EXPECT_TRUE(Refuses([&] { return x & 1; }, "takes no floats"));
}

TEST(TypedSteps, UnpackAndWrap) {
  const Tensor packed = MakeTensor(i32, {2}, {0x7654321f, -2});
  const Tensor scale = MakeTensor(f32, {}, {0.5});
  const Expr q = Input(packed, 0);
  const Expr nibbles = (Reshape(q, {2, 1}) >> Positions(2) * 28) & 15;
  EXPECT_EQ(ResultOf((nibbles - 8) * Input(scale, 1), f32),
            (Numbers{3.5, -0.5, 3, 3.5}));
  EXPECT_EQ(ResultOf((q * 3).To(i8), i8), (Numbers{93, -6}));
  EXPECT_EQ(ResultOf(Apply("floor_divide", {q * q * -1, 3}) % 10, i64)[1], -2);
}

TEST(TypedSteps, LeaveWhatIsUndefinedUnjudged) {
  const Tensor whole = MakeTensor(i32, {1}, {0});
  const Tensor large = MakeTensor(f32, {1}, {300});
  EXPECT_EQ(VerdictOnStep(Expr(7) % Input(whole, 0), i32, {5}), "unjudged");
  EXPECT_EQ(VerdictOnStep(Input(whole, 0) << 70, i32, {5}), "unjudged");
  EXPECT_EQ(VerdictOnStep(Input(large, 0).To(i8), i8, {5}), "unjudged");
}

TEST(TypedSteps, AnIntegerFromAFloatMayBeEitherNeighbourOnlyAtATie) {
  const Tensor x = MakeTensor(f32, {1}, {7.5});
  const auto quantised = [&](double scale) {
    return Apply("round", {Input(x, 0) / scale}).To(i8) + 1;
  };
  EXPECT_EQ(VerdictOnStep(quantised(3), i8, {3}), "right");
  EXPECT_EQ(VerdictOnStep(quantised(3), i8, {4}), "right");
  EXPECT_EQ(VerdictOnStep(quantised(3), i8, {5}), "wrong");
  EXPECT_EQ(VerdictOnStep(quantised(3.1), i8, {4}), "wrong");
}

class ComputedOrder : public testing::Test {
 protected:
  // The first and the last are within their errors of each other.
  const Tensor x_ = MakeTensor(f32, {4}, {3, 5, 1, 3 + 0x1p-22});
  const Expr scores_ = Apply("exp", {Input(x_, 0)});
};

TEST_F(ComputedOrder, AcceptsAnyAnswerWithinATie) {
  const Expr indices = scores_.TopK(3).indices;
  EXPECT_EQ(VerdictOnStep(indices, i64, {1, 3, 0}), "right");
  EXPECT_EQ(VerdictOnStep(indices, i64, {1, 0, 3}), "right");
  EXPECT_EQ(VerdictOnStep(indices.To(i32), i32, {1, 0, 3}), "right");
  for (const Numbers& wrong : {Numbers{1, 3, 3},
                               {1, 0, 0},
                               {1, 2, 0},
                               {3, 1, 0},
                               {1, 3, 4},
                               {1, 3, -4}})
    EXPECT_EQ(VerdictOnStep(indices, i64, wrong), "wrong");
  EXPECT_EQ(VerdictOnStep(scores_.TopK(2).indices, i64, {1, 0}), "right");
}

TEST_F(ComputedOrder, JudgesValuesAtATieAndLeavesWhatTheIndicesSteer) {
  const auto [values, indices] = scores_.TopK(2);
  EXPECT_EQ(VerdictOnStep(values, f32, {148.41316, 20.085537}), "right");
  EXPECT_EQ(VerdictOnStep(values, f32, {148.41316, 20.09}), "wrong");
  const Expr taken = (Positions(4) * 1.5).Take(indices, 0);
  EXPECT_EQ(VerdictOnStep(taken, f32, {1.5, 0}), "unjudged");
  EXPECT_EQ(VerdictOnStep(taken, f32, {0, 4.5}), "wrong");
}

TEST(ComputedIndices, TheFirstOfEqualInputsIsTheArgMax) {
  const Tensor x = MakeTensor(f32, {3}, {2, 1, 2});
  EXPECT_EQ(VerdictOnStep(Input(x, 0).ArgMax(0), i64, {0}), "right");
  EXPECT_EQ(VerdictOnStep(Input(x, 0).ArgMax(0), i64, {2}), "wrong");
}

TEST(ComputedIndices, GatherAndScatter) {
  const Tensor values = MakeTensor(f32, {2, 3}, {1, 2, 3, 4, 5, 6});
  const Tensor places = MakeTensor(i64, {2, 2}, {1, 1, 0, 1});
  const Expr x = Input(values, 0);
  const Expr at = Input(places, 1) * 2;
  const Expr updates = Slice(x, 1, 0, 2) * 10;
  EXPECT_EQ(ResultOf(x.TakeAlong(at, 1), f32), (Numbers{3, 3, 4, 6}));
  EXPECT_EQ(ResultOf(x.PutAlong(at, updates, 1, "sum"), f32),
            (Numbers{1, 2, 33, 44, 5, 56}));
  EXPECT_EQ(ResultOf(x.Put(1 - Positions(1), Slice(x, 0, 0, 1), 0), f32),
            (Numbers{1, 2, 3, 1, 2, 3}));
  const Expr set = x.PutAlong(at, updates, 1);
  EXPECT_EQ(VerdictOnStep(set, f32, {1, 2, 10, 40, 5, 50}), "right");
  EXPECT_EQ(VerdictOnStep(set, f32, {1, 2, 20, 40, 5, 50}), "right");
  EXPECT_EQ(VerdictOnStep(set, f32, {1, 2, 3, 40, 5, 50}), "wrong");
  EXPECT_EQ(VerdictOnStep(x.TakeAlong(at + 1, 1), f32, {0, 0, 5, 0}),
            "unjudged");
  const Expr own = Distinct(x);
  EXPECT_EQ(
      ResultOf(Gradients({own.TakeAlong(at, 1)}, {updates}, {own})[0], f32),
      (Numbers{0, 0, 30, 40, 0, 50}));
}

TEST(RoundedSums, MayStillBeAddedUpInAnyOrder) {
  const Tensor terms = MakeTensor(bf16, {3}, {1024, -1024, 0x1.02p-10});
  const auto term = [&](int i) { return Slice(Input(terms, 0), 0, i, i + 1); };
  const Expr total = RoundedTo(term(0) + term(1), bf16) + term(2);
  EXPECT_EQ(VerdictOnStep(total, f32, {0x1p-10}), "right");
  EXPECT_EQ(VerdictOnStep(total, f32, {0x1p-8}), "wrong");
}

TEST(DeepFormulas, TakeNoExponentialWork) {
  const Tensor start = MakeTensor(f32, {2, 2}, {1, 2, 3, 4});
  Expr x = Input(start, 0);
  for (int block = 0; block < 60; ++block)
    x = (x + x.Transpose({1, 0})) * 0.5 + (x.Transpose({1, 0}) - x);
  Metered(
      "judging it", [&] { Judge(x, {}, start, Certainty::kFastTier); }, 1e8);
  Expr sums = Input(start, 0);
  for (int block = 0; block < 60; ++block) sums = sums + sums.Transpose({1, 0});
  Metered(
      "judging it",
      [&] {
        EXPECT_EQ(
            VerdictOnStep(sums, f32, {0x1p60, 0x1.4p61, 0x1.4p61, 0x1p62}),
            "right");
      },
      1e8);
}

}  // namespace
}  // namespace tc
