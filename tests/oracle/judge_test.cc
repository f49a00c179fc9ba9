// Error bounds at their edges.
#include <gtest/gtest.h>

#include <cmath>
#include <ostream>

#include "ops/core/validate.h"
#include "props/checker.h"
#include "tests/oracle/examiner.h"
#include "tests/support/support.h"

namespace tc {
namespace {

TEST(Bounds, AllowTheDefaultUlpsAndNoMore) {
  for (DType dtype : {f32, f64}) {
    const Examiner root("sqrt", {One(2.25, dtype)});
    const double ulp = Info(dtype).format->epsilon();
    for (int n = -4; n <= 4; ++n) {
      EXPECT_EQ(root.Grade({1.5 + n * ulp}),
                std::abs(n) <= 3 ? "right" : "wrong")
          << dtype << " " << n;
    }
  }
}

TEST(Bounds, AnInfinityToAHugeNegativePowerIsZero) {
  const Examiner power("pow", {One(-INFINITY, f64), One(-0x1p63, f64)});
  EXPECT_EQ(power.Grade({0}), "right");
  EXPECT_EQ(power.Grade({INFINITY}), "wrong");
}

TEST(Bounds, AllowTheContractsUlpsAndNoMore) {
  for (DType dtype : {f16, bf16, f32, f64}) {
    for (double ulps : {1, 2, 10}) {
      const Examiner root("sqrt", {One(2.25, dtype)}, {.ulps = ulps});
      const double ulp = Info(dtype).format->epsilon();
      EXPECT_EQ(root.Grade({1.5 + ulps * ulp}), "right")
          << dtype << " " << ulps;
      EXPECT_EQ(root.Grade({1.5 + (ulps + 1) * ulp}), "wrong")
          << dtype << " " << ulps;
    }
  }
}

TEST(Bounds, AreMeasuredFromTheExactResult) {
  // e lies 0.35 ulp above this f32.
  const double nearest = 0x1.5bf0a8p1;
  const Examiner exp("exp", {One(1)});
  EXPECT_EQ(exp.Grade({nearest + 3 * 0x1p-22}), "right");
  EXPECT_EQ(exp.Grade({nearest - 2 * 0x1p-22}), "right");
  EXPECT_EQ(exp.Grade({nearest - 3 * 0x1p-22}), "wrong");
}

TEST(Bounds, AdditionIsCorrectlyRounded) {
  const Examiner add("add", {One(1.5), One(0x3p-25)});
  EXPECT_EQ(add.Grade({1.5 + 0x1p-23}), "right");
  EXPECT_EQ(add.Grade({1.5}), "wrong");
}

TEST(Bounds, UlpsDoNotLoosenExactOps) {
  EXPECT_EQ(Examiner("floor", {One(3.5)}, {.ulps = 100}).Grade({3 + 0x1p-22}),
            "wrong");
  const Examiner add("add", {One(127, i8), One(1, i8)}, {.ulps = 100});
  EXPECT_EQ(add.Grade({-128}), "right");
  EXPECT_EQ(add.Grade({-127}), "wrong");
}

TEST(Bounds, AFailureSaysWhatWasExpected) {
  const Verdict verdict =
      Examiner("sqrt", {One(2.25)}).VerdictOn({1.5 + 0x1p-20});
  EXPECT_EQ(verdict.ulps, 8);
  EXPECT_EQ(verdict.symptom, Symptom::kWrongValue);
  EXPECT_TRUE(Contains(verdict.message,
                       "the exact result is 1.5 (allowed: +/- 3 ulp)"));
}

TEST(Sums, OfSmallIntegersAreExact) {
  const Examiner sum = SumOf(std::vector<double>(5000, 3));
  EXPECT_EQ(sum.Grade({15000}), "right");
  EXPECT_EQ(sum.Grade({15000 + 0x1p-10}), "wrong");
}

TEST(Sums, AreExactJustAsFarAsTheAccumulatorReaches) {
  EXPECT_EQ(SumOf({0x1p24 - 3, 1, -2}).Grade({0x1p24 - 5}), "wrong");
  EXPECT_EQ(SumOf({0x1p24 - 2, 1, -2}).Grade({0x1p24 - 4}), "right");
}

TEST(Sums, MayBeTakenInAnyOrder) {
  const Examiner sum = SumOf({0x1p30, 1, -0x1p30});
  EXPECT_EQ(sum.Grade({0}), "right");
  EXPECT_EQ(sum.Grade({1}), "right");
  EXPECT_EQ(sum.Grade({1000}), "wrong");
}

TEST(Sums, MayUseANarrowAccumulatorOnlyIfItIsDeclared) {
  const std::vector<double> ones(300, 1);
  EXPECT_EQ(SumOf(ones, {}, bf16).Grade({256}), "wrong");
  EXPECT_EQ(SumOf(ones, {.accumulate = "bf16"}, bf16).Grade({256}), "right");
}

TEST(Sums, AreUnjudgedWhereAPartialSumCanOverflow) {
  EXPECT_EQ(SumOf({3e38, 3e38, -3e38}).Grade({kInfinity}), "unjudged");
  EXPECT_EQ(
      SumOf({3e38, 3e38, -3e38}, {.accumulate = "f64"}).Grade({kInfinity}),
      "wrong");
}

TEST(Products, MayCutFactorsToTf32OnlyIfItIsDeclared) {
  const std::vector<Tensor> inputs = {MakeTensor(f32, {1, 1}, {1 + 0x1p-12}),
                                      MakeTensor(f32, {1, 1}, {1})};
  const Attrs attrs = {{"transpose_a", false}, {"transpose_b", false}};
  EXPECT_EQ(Examiner("matmul", inputs, {}, attrs).Grade({1}), "wrong");
  const Examiner tf32("matmul", inputs, {.multiply = "tf32"}, attrs);
  EXPECT_EQ(tf32.Grade({1}), "right");
  EXPECT_EQ(tf32.Grade({1.01}), "wrong");
}

TEST(Subnormals, MayBeFlushedOnlyIfItIsDeclared) {
  const Contract flush = {.subnormals = "flush"};
  const std::vector<Tensor> tiny_result = {One(0x1p-100), One(0x1p-30)};
  EXPECT_EQ(Examiner("multiply", tiny_result).Grade({0}), "wrong");
  EXPECT_EQ(Examiner("multiply", tiny_result, flush).Grade({0}), "right");
  EXPECT_EQ(
      Examiner("multiply", {One(0x1p-100), One(0x1p-25)}, flush).Grade({0}),
      "wrong");
  EXPECT_EQ(Examiner("log", {One(0x1p-140)}).Grade({-kInfinity}), "wrong");
}

TEST(Subnormals, AreEitherKeptOrFlushedAndNothingBetween) {
  const Examiner log("log", {One(0x1p-140)}, {.subnormals = "flush"});
  EXPECT_EQ(log.Grade({-140 * std::log(2.0)}), "right");
  EXPECT_EQ(log.Grade({-kInfinity}), "right");
  EXPECT_EQ(log.Grade({-200}), "wrong");
}

TEST(Zeros, HaveTheirSignCheckedOnlyOnRequest) {
  EXPECT_EQ(Examiner("negative", {One(0)}).Grade({0.0}), "right");
  const Examiner strict("negative", {One(0)}, {.signed_zeros = true});
  EXPECT_EQ(strict.Grade({-0.0}), "right");
  EXPECT_EQ(strict.Grade({0.0}), "wrong");
  EXPECT_EQ(strict.VerdictOn({0.0}).symptom, Symptom::kSignOfZero);
}

TEST(Zeros, KeepTheirSignThroughAnOddSpecialFunction) {
  for (const char* op : {"erfinv", "bessel_i1", "bessel_i1e"}) {
    for (const double zero : {0.0, -0.0}) {
      const Examiner strict(op, {One(zero)}, {.signed_zeros = true});
      EXPECT_EQ(strict.Grade({zero}), "right") << op;
      EXPECT_EQ(strict.Grade({-zero}), "wrong") << op;
    }
  }
}

TEST(Zeros, KeepTheirSignWhenDataIsOnlyMoved) {
  EXPECT_EQ(Examiner("copy", {One(-0.0)}).Grade({0.0}), "wrong");
}

TEST(Specials, MustMatch) {
  const auto symptom = [](double x, double y) {
    const Verdict verdict = Examiner("log", {One(x)}).VerdictOn({y});
    return verdict.failed() ? std::optional(verdict.symptom) : std::nullopt;
  };
  EXPECT_EQ(symptom(-1, -kNan), std::nullopt);
  EXPECT_EQ(symptom(0, -kInfinity), std::nullopt);
  EXPECT_EQ(symptom(-1, 0), Symptom::kLostNan);
  EXPECT_EQ(symptom(2, kNan), Symptom::kSpuriousNan);
  EXPECT_EQ(symptom(0, -kF32.max), Symptom::kLostInfinity);
  EXPECT_EQ(symptom(0, kInfinity), Symptom::kLostInfinity);
  EXPECT_EQ(symptom(2, kInfinity), Symptom::kSpuriousInfinity);
}

TEST(Specials, AnInfinityIsRightWhereTheBoundReachesPastTheLargestValue) {
  const auto grade = [](double a, double y) {
    return Examiner("hypot", {One(a), One(1)}).Grade({y});
  };
  EXPECT_EQ(grade(kF32.max, kInfinity), "right");
  EXPECT_EQ(grade(0.999 * kF32.max, kInfinity), "wrong");
  EXPECT_EQ(Examiner("exp", {One(100)}).Grade({kInfinity}), "right");
  EXPECT_EQ(Examiner("exp", {One(100)}).Grade({kF32.max}), "wrong");
}

TEST(Complex, EitherSideOfABranchCutIsRightUnlessZerosAreSigned) {
  const Tensor below_cut = MakeTensor(c64, {}, {-4, -0.0});
  const Examiner lax("sqrt", {below_cut});
  EXPECT_EQ(lax.Grade({0, -2}), "right");
  EXPECT_EQ(lax.Grade({0, 2}), "right");
  EXPECT_EQ(lax.Grade({0, 0}), "wrong");
  const Examiner strict("sqrt", {below_cut}, {.signed_zeros = true});
  EXPECT_EQ(strict.Grade({0, -2}), "right");
  EXPECT_EQ(strict.Grade({0, 2}), "wrong");
  EXPECT_EQ(Examiner("sqrt", {MakeTensor(c64, {}, {-4, -1e-30})}).Grade({0, 2}),
            "wrong");
}

TEST(Complex, ErrorIsMeasuredAgainstTheModulus) {
  const Examiner product("multiply", {MakeTensor(c64, {}, {1, 1e-10}),
                                      MakeTensor(c64, {}, {3, 0})});
  EXPECT_EQ(product.Grade({3, 0}), "right");
  EXPECT_EQ(product.Grade({3, 1e-4}), "wrong");
}

TEST(Complex, ANonFiniteInputIsUnjudged) {
  EXPECT_EQ(
      Examiner("sqrt", {MakeTensor(c64, {}, {kInfinity, 1})}).Grade({7, 7}),
      "unjudged");
}

TEST(Flushing, ASelectionMayCopyASubnormalThatItTookForZero) {
  const std::vector<Tensor> x = {One(-0x1p-127)};
  EXPECT_EQ(Examiner("relu", x, {.subnormals = "flush"}).Grade({-0x1p-127}),
            "right");
  EXPECT_EQ(Examiner("relu", x).Grade({-0x1p-127}), "wrong");
}

TEST(Flushing, ARemainderMayLoseItsIntermediate) {
  // fmod gives -2^-127.
  const std::vector<Tensor> inputs = {One(-0x1.08p-122), One(0x1p-122)};
  EXPECT_EQ(Examiner("remainder", inputs, {.subnormals = "flush"}).Grade({0}),
            "right");
  EXPECT_EQ(Examiner("remainder", inputs).Grade({0}), "wrong");
}

Examiner Reduced(const std::string& op, DType dtype,
                 const std::vector<double>& terms) {
  return {op,
          {MakeTensor(dtype, {std::ssize(terms)}, terms)},
          {},
          {{"axes", Attr(Ints{0})}}};
}

TEST(Factors, AMeanMayRoundItsReciprocalToTheNarrowType) {
  const Examiner mean = Reduced("mean", f16, {1.75, 0, 0});
  EXPECT_EQ(mean.Grade({1.75 * kF16.Round(1.0 / 3)}), "right");
  EXPECT_EQ(mean.Grade({0.58}), "wrong");
}

TEST(Factors, AVarianceKeepsTheDigitsOfItsMean) {
  const Examiner variance = Reduced("var", f16, {1000, 1001});
  EXPECT_EQ(variance.Grade({0.25}), "right");
  EXPECT_EQ(variance.Grade({0.26}), "wrong");
}

TEST(Factors, ANarrowProductKeepsItsSubnormals) {
  const Examiner product = Reduced("prod", f16, {0x1p-7, 0x1p-8});
  EXPECT_EQ(product.Grade({0x1p-15}), "right");
  EXPECT_EQ(product.Grade({0}), "wrong");
}

TEST(Variance, WelfordsMayLoseDigitsOfItsGreatestTerm) {
  constexpr int kCount = 10000;
  std::vector<double> terms(kCount);
  terms[1900] = 393216;
  float mean = 0;
  float squares = 0;
  for (int i = 0; i < kCount; ++i) {
    const auto x = static_cast<float>(terms[i]);
    const float deviation = x - mean;
    mean += deviation / static_cast<float>(i + 1);
    squares += deviation * (x - mean);
  }
  const Examiner variance = Reduced("var", f32, terms);
  EXPECT_EQ(variance.Grade({squares / kCount}), "right");
  EXPECT_EQ(variance.Grade({0.99 * squares / kCount}), "wrong");
}

TEST(Attention, ScoresPastTheNarrowTypeAreStillJudged) {
  const auto one = [](double value) {
    return MakeTensor(f16, {1, 1, 1, 1}, {value});
  };
  const Examiner attention("attention", {one(2048), one(64), one(1)}, {},
                           {{"scale", 1.0}});
  EXPECT_EQ(attention.Grade({1}), "right");
  EXPECT_EQ(attention.Grade({kNan}), "wrong");
}

TEST(ExactOps, AFlooredQuotientIsWhole) {
  const Examiner halved("floor_divide", {One(0x1p22 + 1), One(2)});
  EXPECT_EQ(halved.Grade({0x1p21}), "right");
  EXPECT_EQ(halved.Grade({0x1p21 + 0.5}), "wrong");
}

TEST(ExactOps, ACopyKeepsTheSignOfANan) {
  const double minus_nan = std::copysign(kNan, -1);
  const Examiner copy("copy", {One(minus_nan)});
  EXPECT_EQ(copy.Grade({minus_nan}), "right");
  EXPECT_EQ(copy.Grade({kNan}), "wrong");
}

TEST(ComplexPowers, OfZeroAreZero) {
  const Examiner power(
      "pow", {MakeTensor(c64, {}, {0, 0}), MakeTensor(c64, {}, {2, 0})});
  EXPECT_EQ(power.Grade({0, 0}), "right");
  EXPECT_EQ(power.Grade({kNan, kNan}), "wrong");
}

TEST(Judge, FlushingDoesNotExcuseALongMeanOfZero) {
  constexpr int64_t kCount = 20000;
  const std::vector ones = {
      MakeTensor(f16, {kCount}, std::vector<double>(kCount, 1))};
  const Examiner mean("mean", ones, {.subnormals = "flush"},
                      {{"axes", Ints{0}}});
  EXPECT_EQ(mean.Grade({1}), "right");
  EXPECT_EQ(mean.Grade({0}), "wrong");
}

// These are XNNPACK's results, which it computes with subnormals flushed.
TEST(Judge, AnExponentialMayLoseAFlushedCorrection) {
  const Contract flush = {.subnormals = "flush"};
  const Examiner sigmoid("sigmoid", {One(-85.71875)}, flush);
  EXPECT_EQ(sigmoid.Grade({0x1p-124}), "right");
  EXPECT_EQ(sigmoid.Grade({0x1.cp-125}), "wrong");
  const std::vector logits = {MakeTensor(f32, {2}, {88, 1})};
  const Attrs axis = {{"axis", 0}};
  EXPECT_EQ(Examiner("softmax", logits, flush, axis).Grade({1, 0x1p-126}),
            "right");
  EXPECT_EQ(Examiner("softmax", logits, flush, axis).Grade({1, 0x1p-124}),
            "wrong");
  EXPECT_EQ(Examiner("softmax", logits, {}, axis).Grade({1, 0x1p-126}),
            "wrong");
}

}  // namespace
}  // namespace tc
