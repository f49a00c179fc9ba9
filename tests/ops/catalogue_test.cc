// Aliases, and what only some ops have: sizes from values, poles, and ties.
#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "ops/core/validate.h"
#include "props/checker.h"
#include "tensor/elements.h"
#include "tests/support/kernels.h"

namespace tc {
namespace {

using Values = std::vector<double>;

Tensor Row(const Values& values, DType dtype = f32) {
  return MakeTensor(dtype, {std::ssize(values) / PartCount(dtype)}, values);
}

// Whether the first output passes, and is judged.
std::string VerdictOn(Case c, const Values& y, Contract contract = {}) {
  contract.dtypes = {c.inputs[0].dtype()};
  const CaseSpace space(Normalize(c), contract);
  EXPECT_EQ(space.Complete(c), std::nullopt);
  const Output& output = c.outputs.at(0);
  const Verdict verdict =
      JudgeOutputs(space, c, {MakeTensor(*output.dtype, output.shape, y)},
                   Certainty::kConfirmed);
  if (verdict.failed()) return "wrong";
  return verdict.unjudged > 0 ? "unjudged" : "right";
}

std::vector<Case> Drawn(const std::string& op, const Contract& contract) {
  const CaseSpace space(RequireOp(op), contract);
  std::vector<Case> cases;
  for (int seed = 0; seed < 100; ++seed) {
    Choices choices(seed, 100);
    cases.push_back(
        space.StandingAlone(space.Draw(choices, contract.dtypes[0])));
  }
  return cases;
}

TEST(Aliases, EachNamesOneOp) {
  std::set<std::string> seen;
  for (const Op* op : Catalogue()) {
    EXPECT_TRUE(seen.insert(op->name).second) << op->name;
    for (const std::string& alias : op->listing.aliases) {
      EXPECT_TRUE(seen.insert(alias).second) << alias;
      EXPECT_EQ(FindOp(alias), op) << alias;
    }
  }
  EXPECT_EQ(RequireOp("tf:Tanh.vjp.vjp").name, "tanh.vjp.vjp");
  EXPECT_TRUE(Refuses([] { RequireOp("tf:TanhGard"); },
                      "the nearest is 'tf:TanhGrad'"));
}

TEST(Aliases, OfFunctionsThatDifferGiveDifferentResults) {
  const auto result = [](const char* name, const std::vector<Tensor>& inputs) {
    return Evaluate(name, inputs)[0][0];
  };
  EXPECT_EQ(result("tf:Round", {Row({2.5})}), 2);
  EXPECT_EQ(result("megengine:round", {Row({2.5})}), 3);
  EXPECT_EQ(result("tf:Mod", {Row({-7}), Row({3})}), -1);
  EXPECT_EQ(result("tf.math:mod", {Row({-7}), Row({3})}), 2);
  EXPECT_EQ(result("chainer:hard_sigmoid", {Row({1.25})}), 0.75);
  EXPECT_EQ(result("megengine:hsigmoid", {Row({1.5})}), 0.75);
}

TEST(OptIn, IsDrawnOnlyForAContractThatListsIt) {
  for (const Case& c : Drawn("pad", {.dtypes = {f32}})) {
    EXPECT_FALSE(c.attrs.contains("value"));
    EXPECT_NE(c.attrs.Text("mode"), "wrap");
    EXPECT_NE(c.attrs.Text("mode"), "symmetric");
  }
  for (const Case& c :
       Drawn("pad", {.dtypes = {f32},
                     .attrs = {{"mode", {"wrap"}}, {"value", {2.5}}}})) {
    EXPECT_EQ(c.attrs.Text("mode"), "wrap");
    EXPECT_EQ(c.attrs.Real("value"), 2.5);
  }
}

TEST(DerivedSizes, FollowFromTheValuesAndMustAgreeWithThem) {
  Case c = {"segment_sum", {}, {Row({1, 2}), Row({0, 3}, i64)}};
  Normalize(c);
  EXPECT_EQ(c.outputs.at(0).shape, Shape{4});
  c.attrs["num_segments"] = 5;
  EXPECT_TRUE(Refuses([&] { Normalize(c); },
                      "num_segments is 5, but the values make it 4"));
  Case unsorted = {"segment_sum", {}, {Row({1, 2}), Row({3, 0}, i64)}};
  EXPECT_TRUE(Refuses([&] { Normalize(unsorted); }, "the ids must be sorted"));
}

TEST(DerivedSizes, PastTheLimitAreRefused) {
  const auto scalar = [](double x) { return MakeTensor(f32, {}, {x}); };
  EXPECT_FALSE(IsValid({"range", {}, {scalar(0), scalar(1e30), scalar(1)}}));
  EXPECT_FALSE(IsValid({"range", {}, {scalar(0), scalar(1), scalar(0)}}));
  EXPECT_FALSE(IsValid({"segment_sum", {}, {Row({1}), Row({0x1p62}, i64)}}));
}

TEST(EveryFamily, DrawsScalarsEmptyTensorsAndTheHighestRank) {
  for (const char* op : {"erfcx", "add_n", "identity_n", "strided_slice",
                         "tile", "count_nonzero"}) {
    std::set<int> ranks;
    bool has_empty = false;
    for (const Case& c : Drawn(op, {.dtypes = {f32}})) {
      ranks.insert(c.inputs[0].rank());
      has_empty |= c.inputs[0].size() == 0;
    }
    EXPECT_TRUE(ranks.contains(0) && *ranks.rbegin() >= 7 && has_empty) << op;
  }
}

TEST(SpecialFunctions, AreMostlyDrawnInsideTheirDomains) {
  for (const Op* op : Catalogue()) {
    if (op->listing.family != "special" || op->primal != nullptr) continue;
    int64_t nans = 0;
    int64_t all = 0;
    for (const Case& c : Drawn(op->name, {.dtypes = {f32}})) {
      const Tensor y = QuickResult(ReferencesOf(*op, c)[0], f32);
      all += y.size();
      for (int64_t i = 0; i < y.size(); ++i) nans += std::isnan(y[i]);
    }
    EXPECT_LT(2 * nans, all) << op->name;
  }
}

TEST(Unpooling, MayAddIntoZerosOrCopy) {
  const Case c = {"unpool",
                  {{"window", Ints{1}}, {"size", Ints{1}}},
                  {MakeTensor(f32, {1, 1, 1}, {-0.0})}};
  EXPECT_EQ(VerdictOn(c, {0.0}), "right");
  EXPECT_EQ(VerdictOn(c, {-0.0}), "right");
  EXPECT_EQ(VerdictOn(c, {1e-30}), "wrong");
}

TEST(SpecialFunctions, MayBeAnythingButFiniteAtAPoleWithNoLimit) {
  const Case pole = {"digamma", {}, {Row({-1})}};
  for (const double y : {kInfinity, -kInfinity, kNan})
    EXPECT_EQ(VerdictOn(pole, {y}), "right");
  EXPECT_EQ(VerdictOn(pole, {1e30}), "wrong");
  EXPECT_EQ(VerdictOn({"lgamma", {}, {Row({-1})}}, {kNan}), "wrong");
}

TEST(SpecialFunctions, MayRoundAProbabilityPastOne) {
  const Case c = {"igamma", {}, {Row({0x1p-24}), Row({0.125})}};
  EXPECT_EQ(VerdictOn(c, {1 + 0x1p-20}), "right");
  EXPECT_EQ(VerdictOn(c, {1 + 0x1p-12}), "wrong");
}

TEST(SpecialFunctions, MayComputeEitherTailNearTheMean) {
  const auto verdict = [](double x) {
    return VerdictOn({"igamma", {}, {Row({0x1p-100}), Row({x})}},
                     {1 - 0x1p-17});
  };
  EXPECT_EQ(verdict(1), "right");
  EXPECT_EQ(verdict(4), "wrong");
  // Rounding may put x past the turn, where the result is 1 less the other
  // tail.
  const auto beta = [](double x) {
    return VerdictOn({"betainc", {}, {Row({1}), Row({0x1p-40}), Row({x})}},
                     {0x1p-23});
  };
  EXPECT_EQ(beta(0x1.555554p-1), "right");
  EXPECT_EQ(beta(0.5), "wrong");
}

TEST(Linspace, OfOneValueMayLoseTheSignOfZero) {
  EXPECT_EQ(VerdictOn({"linspace", {{"num", 1}}, {Row({-0.0}), Row({1})}}, {0}),
            "right");
}

TEST(SpecialFunctions, HaveNoGradientWhereOnlyTheNextOrderIsDefined) {
  EXPECT_EQ(
      VerdictOn({"polygamma.vjp", {}, {Row({0x1p-80}), Row({2}), Row({1})}},
                {9}),
      "unjudged");
  EXPECT_EQ(VerdictOn({"zeta.vjp", {}, {Row({0.5}), Row({2}), Row({1})}}, {9}),
            "unjudged");
}

TEST(Flushing, MayLoseACorrectionButNoMore) {
  const Contract flushes = {.subnormals = "flush"};
  const Case c = {"reciprocal", {}, {Row({0x1p110})}};
  EXPECT_EQ(VerdictOn(c, {0x1p-110 - 0x1p-127}), "wrong");
  EXPECT_EQ(VerdictOn(c, {0x1p-110 - 0x1p-127}, flushes), "right");
  EXPECT_EQ(VerdictOn(c, {0x1p-110 - 0x1p-125}, flushes), "wrong");
  // Smith's method loses the term 2^-127 of its denominator.
  const Case z = {"reciprocal", {}, {Row({0x1p-109, 0x1p-118}, c64)}};
  EXPECT_EQ(VerdictOn(z, {0x1p109, -0x1p100}), "wrong");
  EXPECT_EQ(VerdictOn(z, {0x1p109, -0x1p100}, flushes), "right");
}

TEST(Overflow, OfAComplexSumInsideAFormulaIsUnjudged) {
  const Tensor large = Row({0x1.8p127, 0}, c64);
  EXPECT_EQ(
      VerdictOn(
          {"polyval", {}, {large, large, Row({0, 0}, c64), Row({0.5, 0}, c64)}},
          {kNan, kNan}),
      "unjudged");
}

TEST(UsualForms, AreNotAccused) {
  // These are what NumPy's polyval and linspace give.
  EXPECT_EQ(VerdictOn({"polyval", {}, {Row({-0.0}), Row({0})}}, {0}), "right");
  EXPECT_EQ(VerdictOn({"polyval", {}, {Row({1}), Row({1}), Row({kInfinity})}},
                      {kNan}),
            "unjudged");
  EXPECT_EQ(
      VerdictOn({"linspace", {{"num", 1}}, {Row({-0x1p127}), Row({0x1p127})}},
                {kNan}),
      "unjudged");
  // where(x > 0, x, slope * x)
  EXPECT_EQ(VerdictOn({"rrelu", {}, {Row({0}), Row({kInfinity})}}, {kNan}),
            "unjudged");
  EXPECT_EQ(VerdictOn({"rrelu", {}, {Row({1}), Row({kInfinity})}}, {kNan}),
            "wrong");
  // The first weight is subnormal once it is normalised.
  const Case mean = {"weighted_mean",
                     {{"axis", 0}},
                     {Row({0x1p42, 0}), Row({0x1p-113, 393216})}};
  EXPECT_EQ(VerdictOn(mean, {1.0770601e-27}), "right");
  EXPECT_EQ(VerdictOn(mean, {1e-20}), "wrong");
}

TEST(Quantization, JudgesATieThatEveryMethodMeets) {
  const auto verdict = [](const char* ties, double scale, double q) {
    return VerdictOn({"quantize",
                      {{"ties", ties}},
                      {Row({2.5 * scale}), Row({scale}), Row({0}, i64)}},
                     {q});
  };
  EXPECT_EQ(verdict("even", 0.5, 2), "right");
  EXPECT_EQ(verdict("even", 0.5, 3), "wrong");
  EXPECT_EQ(verdict("away", 0.5, 2), "wrong");
  EXPECT_EQ(verdict("even", 3, 3), "right");  // It may multiply by 1/3.
  EXPECT_EQ(verdict("even", 3, 4), "wrong");
}

TEST(Segments, ShareATiedCotangentWithinEachSegment) {
  const Case c = {"segment_max.vjp",
                  {},
                  {Row({3, 3, 3}), Row({0, 0, 1}, i64), Row({2, 5})}};
  EXPECT_EQ(VerdictOn(c, {2, 0, 5}), "right");
  EXPECT_EQ(VerdictOn(c, {1, 1, 5}), "right");
  EXPECT_EQ(VerdictOn(c, {2, 2, 5}), "wrong");
}

using ShrinkingOfSizes = KernelTest;

TEST_F(ShrinkingOfSizes, ThatValuesSet) {
  // It keeps the last row of a segment, and not their sum.
  const Finding finding = OnlyFinding(
      MakeKernel("tf.math:segment_sum", {.dtypes = {f32}, .rank = {1, 1}},
                 [](const Call& call) {
                   const auto x = call.Input<float>(0);
                   const auto y = call.Output<float>(0);
                   std::fill_n(y.data(), y.size(), 0);
                   for (int64_t i = 0; i < x.size(); ++i)
                     y.data()[call.Input<int64_t>(1).data()[i]] = x.data()[i];
                 }));
  EXPECT_EQ(finding.subject.inputs.at(0).size(), 2);
  EXPECT_EQ(finding.subject.attrs.Int("num_segments"), 1);
}

TEST_F(ShrinkingOfSizes, OfOutputs) {
  // It starts each part where the last one did.
  const Finding finding = OnlyFinding(MakeKernel(
      "tf:SplitV", {.dtypes = {f32}, .rank = {1, 1}}, [](const Call& call) {
        for (size_t i = 0; i < call.raw().output_count; ++i) {
          const auto y = call.Output<float>(i);
          std::copy_n(call.Input<float>(0).data(), y.size(), y.data());
        }
      }));
  EXPECT_EQ(finding.subject.attrs.List("sizes"), (Ints{1, 1}));
}

}  // namespace
}  // namespace tc
