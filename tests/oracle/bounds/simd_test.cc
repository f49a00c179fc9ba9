// Work on whole blocks against the plain code, which does one element at a
// time.
#include <gtest/gtest.h>

#include <cmath>

#include "gen/choices/random.h"
#include "ops/space/space.h"
#include "oracle/eval/real.h"
#include "oracle/eval/tier.h"
#include "props/mutants.h"

namespace tc {
namespace {

using Value = Interval<double>;

std::vector<Contract> ContractsOfEachKind() {
  return {{.dtypes = {f32}},
          {.dtypes = {f16}},
          {.dtypes = {bf16}, .subnormals = "flush"},
          {.dtypes = {f32}, .multiply = "tf32", .signed_zeros = true},
          {.dtypes = {f16}, .ulps = 9, .accumulate = "f16"}};
}

void ExpectAlike(const Value& block, const Value& alone) {
  ASSERT_EQ(block.unjudged(), alone.unjudged());
  if (alone.unjudged()) return;
  if (!std::isfinite(alone.magnitude())) {
    EXPECT_EQ(std::isnan(block.low), std::isnan(alone.low));
    EXPECT_TRUE(std::isnan(alone.low) || block.low == alone.low);
    return;
  }
  const double slack = 1e-4 * alone.radius() + 1e-14 * alone.magnitude();
  EXPECT_NEAR(block.low, alone.low, slack);
  EXPECT_NEAR(block.high, alone.high, slack);
}

TEST(Simd, GiveTheBoundsOfSingleElements) {
  for (const char* name :
       {"exp", "divide", "multiply", "tanh", "lerp", "gelu_tanh", "softmax",
        "divide.vjp", "silu.vjp", "exp.vjp.vjp", "rms_norm"}) {
    for (const Contract& contract : ContractsOfEachKind()) {
      const CaseSpace space(RequireOp(name), contract);
      for (uint64_t seed = 0; seed < 25; ++seed) {
        SCOPED_TRACE(
            absl::StrCat(name, " ", Name(contract.dtypes[0]), " ", seed));
        Choices choices(seed, 60);
        const Case c = space.Draw(choices, contract.dtypes[0]);
        const Expr y = ReferencesOf(space.op(), c)[0];
        const Model model(y, *c.outputs[0].dtype, contract);
        Evaluator blocks(RealArithmetic<double>(model, {}), *model.root,
                         Demand::kEveryElement);
        Evaluator singles(RealArithmetic<double>(model, {}), *model.root,
                          Demand::kFewElements);
        ForEachValue(blocks, model.root->size,
                     [&](int64_t i, const Value& value) {
                       Value alone = {};
                       singles.Evaluate(Indices::Range(i, 1), &alone);
                       ExpectAlike(value, alone);
                     });
      }
    }
  }
}

TEST(Simd, AcquitOnlyWhatIsRightByItself) {
  Random random(1);
  int64_t wrong = 0;
  for (const char* name :
       {"exp", "add", "copy", "cast", "softmax", "sum", "matmul", "tanh.vjp"}) {
    for (const Contract& contract : ContractsOfEachKind()) {
      const CaseSpace space(RequireOp(name), contract);
      for (uint64_t seed = 0; seed < 30; ++seed) {
        Choices choices(seed, 200);
        const Case c = space.Draw(choices, contract.dtypes[0]);
        Tensor y = RightOutputs(space.op(), c)[0];
        if (!Is(y.dtype(), kFloat)) continue;
        for (int64_t i = 0; i < y.size(); ++i) {
          const double ulp = Info(y.dtype()).format->Ulp(y[i]);
          WritePart(
              y, i,
              random.OneOf({y[i], y[i] + ulp, y[i] - 4 * ulp, y[i] + 99 * ulp,
                            -y[i], 0.0, kNan, kInfinity}));
        }
        const Expr reference = ReferencesOf(space.op(), c)[0];
        const std::vector<ElementGrade> each =
            GradeElements(reference, contract, y);
        const Judgement whole =
            Judge(reference, contract, y, Certainty::kFastTier);
        ASSERT_EQ(whole.wrong,
                  std::ranges::count(each, Grade::kWrong, &ElementGrade::grade))
            << name << " " << seed;
        ASSERT_EQ(whole.unjudged, std::ranges::count(each, Grade::kUnjudged,
                                                     &ElementGrade::grade))
            << name << " " << seed;
        wrong += whole.wrong;
      }
    }
  }
  EXPECT_GT(wrong, 10000);
}

TEST(Simd, TakeTheExponentialAsTheCLibraryDoes) {
  Tensor x(f32, {4096});
  for (int64_t i = 0; i < x.size(); ++i) WritePart(x, i, (i - 2048) * 0.3719);
  const Tensor y = QuickResult(Map(Fn::kExp, {Input(x, 0)}), f32);
  for (int64_t i = 0; i < x.size(); ++i)
    ASSERT_EQ(y[i], static_cast<float>(std::exp(x[i]))) << x[i];
}

}  // namespace
}  // namespace tc
