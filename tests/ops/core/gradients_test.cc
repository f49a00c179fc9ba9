// Gradients against finite differences, and their bounds at kinks and limits.
#include <absl/strings/str_replace.h>
#include <gtest/gtest.h>

#include <cmath>

#include "corpus/case_file.h"
#include "ops/core/validate.h"
#include "props/checker.h"
#include "tests/support/support.h"

namespace tc {
namespace {

// The values have 30 bits, so they do not tie, and a step of 2^-45 is exact. A
// central difference over that is off by about 2^-90.
void FillSmoothly(Tensor& x, const Range& range, Random& random) {
  for (int64_t i = 0; i < x.size(); ++i) {
    const double unit = std::ldexp(random.Between(1, (1 << 30) - 1), -30);
    WritePart(x, i, range.low + (range.high - range.low) * unit);
  }
}
constexpr double kStep = 0x1p-45;

// The slope of sum(cotangents * outputs) along one element of one input. The
// difference is taken inside the top tier, before anything is rounded.
double FiniteDifference(const Op& op, const Case& c, size_t input, int64_t i) {
  const size_t count =
      op.primal->schema.InputCount(op.schema.Repeats(c.inputs.size()));
  Case above = c;
  above.inputs.resize(count);
  Case below = above;
  WritePart(above.inputs[input], i, c.inputs[input][i] + kStep);
  WritePart(below.inputs[input], i, c.inputs[input][i] - kStep);
  const std::vector<Expr> high = ReferencesOf(*op.primal, above);
  const std::vector<Expr> low = ReferencesOf(*op.primal, below);
  Expr total = 0;
  for (size_t k = 0; count + k < c.inputs.size(); ++k) {
    // An exclusive scan may start with an infinity.
    const Expr change =
        Select(Map(Fn::kEqual, {high[k], low[k]}), 0, high[k] - low[k]) *
        Literal(c.inputs[count + k]);
    total = total +
            Reshape(Reduce(Reduction::kSum, change, Iota(change.rank())), {});
  }
  return ExactResult(total * (0.5 / kStep), f64)[0];
}

class EveryGradient : public testing::TestWithParam<std::string> {};

TEST_P(EveryGradient, MatchesFiniteDifferences) {
  const Op& op = RequireOp(GetParam());
  Contract contract = {.dtypes = {f64}, .empty = false, .max_elements = 48};
  if (op.schema.named_dtype) contract.attrs["to"] = {"f64"};
  // That of one element is at a kink.
  if (op.name.starts_with("std.")) {
    contract.attrs["axes"] = {Ints{-1}};
    contract.dims["-1"].min = 3;
  }
  // Its gradient takes the correction for a constant.
  if (op.name.starts_with("batch_renorm."))
    contract.attrs = {{"r_max", {1.0}}, {"d_max", {0.0}}};
  // With larger parameters, a step would not be small.
  for (const Operand& operand : op.schema.operands) {
    if (operand.role == Role::kFrozen)
      contract.tensors[operand.name].range =
          op.listing.family == "special" ? Range(2, 9) : Range(0, 3);
  }
  const CaseSpace space(op, contract);
  Random random(1);
  int compared = 0;
  const int enough = IsInDepth() ? 36 : 12;
  for (int seed = 0; seed < 18 && (seed < 3 || compared < enough); ++seed) {
    constexpr Range kRanges[] = {{-2, 2}, {0.125, 0.875}, {1.125, 3}};
    Choices choices(seed, 40);
    Case c = space.Draw(choices, f64);
    const auto varies = [&](size_t input) {
      return op.schema.operand(input, c.inputs.size()).has_gradient();
    };
    for (size_t input = 0; input < c.inputs.size(); ++input) {
      if (varies(input))
        FillSmoothly(c.inputs[input], kRanges[seed % 3], random);
    }
    const std::vector<Tensor> gradients = ExactOutputs(op, c);
    for (size_t input = 0, output = 0; output < gradients.size(); ++input) {
      if (!varies(input)) continue;
      const Tensor& gradient = gradients[output++];
      for (int tries = 0; tries < (gradients.size() > 4 ? 1 : 2); ++tries) {
        const int64_t i = random.Between(0, gradient.size() - 1);
        const double slope = FiniteDifference(op, c, input, i);
        if (!std::isfinite(slope)) continue;  // Outside the op's domain.
        ++compared;
        EXPECT_NEAR(gradient[i], slope, 0x1p-52 * std::abs(slope) + 1e-20)
            << "input " << input << ", element " << i << " of "
            << FormatCaseLine(c);
      }
    }
  }
  EXPECT_GE(compared, 12);
}

INSTANTIATE_TEST_SUITE_P(All, EveryGradient, testing::ValuesIn([] {
                           std::vector<std::string> names;
                           for (const Op* op : Catalogue()) {
                             if (op->primal && !RootOf(*op).is_users)
                               names.push_back(op->name);
                           }
                           return names;
                         }()),
                         [](const auto& test) {
                           return absl::StrReplaceAll(test.param, {{".", "_"}});
                         });

using Rows = std::vector<std::vector<double>>;

// Of f32 tensors of rank 1, or of rank 0 where they have one value.
std::string VerdictOnGradient(const std::string& op, const Rows& inputs,
                              const Rows& outputs, const Attrs& attrs = {}) {
  Case c = {op, attrs};
  for (const auto& row : inputs) {
    c.inputs.push_back(MakeTensor(
        f32, row.size() == 1 ? Shape() : Shape{std::ssize(row)}, row));
  }
  const CaseSpace space(Normalize(c), {.dtypes = {f32}});
  EXPECT_EQ(space.Complete(c), std::nullopt);
  std::vector<Tensor> given;
  given.reserve(outputs.size());
  for (const auto& row : outputs) {
    given.push_back(MakeTensor(f32, c.outputs.at(given.size()).shape, row));
  }
  const Verdict verdict = JudgeOutputs(space, c, given, Certainty::kConfirmed);
  if (verdict.failed()) return "wrong";
  return verdict.unjudged > 0 ? "unjudged" : "right";
}

TEST(SecondOrder, LeavesRoomForTheProductOfItsCotangents) {
  const auto verdict = [](double large) {
    const double nan = std::nan("");
    return VerdictOnGradient(
        "rms_norm.vjp.vjp",
        {{0.125, 0}, {0, 32}, {0, large}, {large, 0}, {0, 0}},
        {{nan, nan}, {nan, nan}, {nan, nan}});
  };
  EXPECT_EQ(verdict(0x1p60), "unjudged");
  EXPECT_EQ(verdict(0x1p40), "wrong");
}

const Attrs kAlongIt = {{"axes", 0}};

TEST(Kinks, DoNotSplitTheSumOfABroadcastInput) {
  // In this order the small term loses digits, though the tied ones cancel.
  Case c = {"clip.vjp",
            {},
            {MakeTensor(f32, {}, {0}), MakeTensor(f32, {2}, {0, -1}),
             MakeTensor(f32, {2, 1}, {1, 1}),
             MakeTensor(f32, {2, 2}, {-2, 1e-6, 2, 0})}};
  const CaseSpace space(Normalize(c), {.dtypes = {f32}});
  ASSERT_EQ(space.Complete(c), std::nullopt);
  const std::vector<Tensor> gradients = {
      MakeTensor(f32, {}, {(-2 + 1e-6F) + 2}), Tensor(f32, {2}),
      Tensor(f32, {2, 1})};
  EXPECT_TRUE(
      JudgeOutputs(space, c, gradients, Certainty::kConfirmed).passed());
}

TEST(Kinks, TakeAnySubgradientAndNoMore) {
  for (double slope : {-1.125, -1.0, -0.125, 0.0, 0.5, 1.0, 1.125, kNan}) {
    const auto expected = [&](double least) {
      return slope >= least && slope <= 1 ? "right" : "wrong";
    };
    EXPECT_EQ(VerdictOnGradient("relu.vjp", {{0}, {2}}, {{2 * slope}}),
              expected(0))
        << slope;
    EXPECT_EQ(VerdictOnGradient("abs.vjp", {{0}, {2}}, {{2 * slope}}),
              expected(-1))
        << slope;
    EXPECT_EQ(
        VerdictOnGradient("hypot.vjp", {{0}, {0}, {2}}, {{2 * slope}, {0}}),
        expected(-1))
        << slope;
    EXPECT_EQ(VerdictOnGradient("norm.vjp", {{0, 0}, {2}}, {{0, 2 * slope}},
                                kAlongIt),
              expected(-1))
        << slope;
  }
  EXPECT_EQ(VerdictOnGradient("relu.vjp", {{0x1p-140}, {2}}, {{1}}), "wrong");
}

TEST(Ties, ShareTheCotangentInWeightsThatAddUpToOne) {
  for (double first : {-0.5, 0.0, 0.25, 1.0}) {
    for (double second : {0.0, 0.75, 1.0, 1.5}) {
      SCOPED_TRACE(testing::Message() << first << " and " << second);
      const char* expected =
          first >= 0 && first + second == 1 ? "right" : "wrong";
      EXPECT_EQ(VerdictOnGradient("max.vjp", {{3, 1, 3}, {1}},
                                  {{first, 0, second}}, kAlongIt),
                expected);
      EXPECT_EQ(VerdictOnGradient("minimum.vjp", {{3}, {3}, {1}},
                                  {{first}, {second}}),
                expected);
      EXPECT_EQ(VerdictOnGradient("clip.vjp", {{3}, {0}, {3}, {1}},
                                  {{first}, {0}, {second}}),
                expected);
      EXPECT_EQ(VerdictOnGradient("top_k.vjp", {{3, 4, 3}, {7, 1}},
                                  {{first, 7, second}}, {{"k", 2}}),
                expected);
    }
  }
}

TEST(Ties, MayBeSortedEitherWay) {
  const auto grade = [](const std::vector<double>& dx) {
    return VerdictOnGradient("sort.vjp", {{5, 0, 5}, {1, 2, 4}}, {dx},
                             {{"axis", 0}});
  };
  EXPECT_EQ(grade({2, 1, 4}), "right");
  EXPECT_EQ(grade({4, 1, 2}), "right");
  EXPECT_EQ(grade({3, 1, 3}), "right");
  EXPECT_EQ(grade({4, 1, 4}), "wrong");
  EXPECT_EQ(grade({5, 1, 1}), "wrong");
}

TEST(Kinks, HaveNoSecondOrder) {
  EXPECT_EQ(VerdictOnGradient("relu.vjp.vjp", {{0}, {1}, {1}}, {{9}, {9}}),
            "unjudged");
  EXPECT_EQ(VerdictOnGradient("relu.vjp.vjp", {{1}, {1}, {1}}, {{9}, {1}}),
            "wrong");
  EXPECT_EQ(VerdictOnGradient("max.vjp.vjp", {{2, 2}, {1}, {1, 1}},
                              {{9, 9}, {9}}, kAlongIt),
            "unjudged");
  EXPECT_EQ(VerdictOnGradient("max.vjp.vjp", {{2, 1}, {1}, {3, 4}},
                              {{0, 0}, {3}}, kAlongIt),
            "right");
}

TEST(Gradients, AreUnjudgedJustWhereTheyAreNotDefined) {
  EXPECT_EQ(VerdictOnGradient("log.vjp", {{-1}, {1}}, {{9}}), "unjudged");
  EXPECT_EQ(VerdictOnGradient("sqrt.vjp", {{0}, {1}}, {{9}}), "unjudged");
  EXPECT_EQ(VerdictOnGradient("negative.vjp", {{kNan, 1}, {1, 1}}, {{9, -1}}),
            "unjudged");
  EXPECT_EQ(VerdictOnGradient("negative.vjp", {{kNan, 1}, {1, 1}}, {{-1, 9}}),
            "wrong");
  EXPECT_EQ(VerdictOnGradient("pow.vjp", {{0}, {2}, {1}}, {{0}, {0}}), "right");
  EXPECT_EQ(VerdictOnGradient("pow.vjp", {{0}, {2}, {1}}, {{0}, {kNan}}),
            "wrong");
}

TEST(Gradients, OfOneStepAreJudgedWhereAStepOverflows) {
  EXPECT_EQ(VerdictOnGradient("asinh.vjp", {{0x1p100}, {1}}, {{0x1p-100}}),
            "right");
  EXPECT_EQ(VerdictOnGradient("asinh.vjp", {{0x1p100}, {1}}, {{0}}), "wrong");
  EXPECT_EQ(VerdictOnGradient("exp.vjp", {{1000}, {-1}}, {{-kInfinity}}),
            "right");
  EXPECT_EQ(VerdictOnGradient("exp.vjp", {{1000}, {-1}}, {{kNan}}), "wrong");
}

TEST(Gradients, MayComeFromTheRoundedOutput) {
  // sigmoid(20) rounds to 1, and its slope is 2e-9.
  EXPECT_EQ(VerdictOnGradient("sigmoid.vjp", {{20}, {1}}, {{0}}), "right");
  EXPECT_EQ(VerdictOnGradient("sigmoid.vjp", {{-20}, {1}}, {{0}}), "wrong");
}

TEST(Gradients, OfAProductDoNotDivide) {
  EXPECT_EQ(
      VerdictOnGradient("prod.vjp", {{2, 0, 3}, {1}}, {{0, 6, 0}}, kAlongIt),
      "right");
  EXPECT_EQ(
      VerdictOnGradient("prod.vjp", {{2, 0, 3}, {1}}, {{0, 0, 0}}, kAlongIt),
      "wrong");
}

TEST(Gradients, ThroughAnEmptyOutputAreZeroUnlessAStepOverflows) {
  for (double score : {1.0, 0x1p100}) {
    const Tensor q = MakeTensor(f32, {1, 1, 1, 1}, {score});
    const Tensor empty(f32, {1, 1, 1, 0});
    Case c = {"attention.vjp", {{"scale", 1.0}}, {q, q, empty, empty}};
    const CaseSpace space(Normalize(c), {.dtypes = {f32}});
    ASSERT_EQ(space.Complete(c), std::nullopt);
    const Tensor nan = MakeTensor(f32, q.shape(), {kNan});
    EXPECT_EQ(JudgeOutputs(space, c, {nan, nan, empty}, Certainty::kConfirmed)
                  .failed(),
              score == 1);
  }
}

TEST(Gradients, LetALayerNormMultiplyXAndItsMeanApart) {
  // The rounding of its sums meets epsilon^-1.5 and then x, and overflows.
  const double x = 13631488;
  EXPECT_EQ(
      VerdictOnGradient(
          "layer_norm.vjp", {{x, x}, {1572864, 1572864}, {0, 0}, {19854270, 0}},
          {{kNan, kNan}, {0, 0}, {19854270, 0}}, {{"epsilon", 1e-12}}),
      "unjudged");
}

TEST(Gradients, RefuseACotangentOfAnotherShape) {
  EXPECT_TRUE(Refuses(
      [] {
        Evaluate("add.vjp",
                 {Tensor(f32, {1}), Tensor(f32, {1}), Tensor(f32, {3})});
      },
      "dy has the shape [3], but must have its output's, [1]"));
  EXPECT_EQ(FindOp("argmax.vjp"), nullptr);
}

}  // namespace
}  // namespace tc
