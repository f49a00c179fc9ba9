// Bounds charge only for what can happen on a case's values.
#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "tensor/contract.h"
#include "tensor/json.h"
#include "tests/oracle/examiner.h"

namespace tc {
namespace {

constexpr int64_t kLongRow = 1 << 15;

// Two places count, and the others hold `rest`.
std::vector<double> LongRow(double first, double second, double rest) {
  std::vector<double> row(kLongRow, rest);
  row[7] = first;
  row[kLongRow - 3] = second;
  return row;
}

Examiner DotOf(DType dtype, const std::vector<double>& a,
               const std::vector<double>& b, Contract contract = {}) {
  contract.tensors["out0"].dtype = f32;
  return {"matmul",
          {MakeTensor(dtype, {1, std::ssize(a)}, a),
           MakeTensor(dtype, {std::ssize(b), 1}, b)},
          contract,
          {{"transpose_a", false}, {"transpose_b", false}}};
}

Examiner NormOf(const std::vector<double>& x, const Contract& contract) {
  return {"norm",
          {MakeTensor(f64, {std::ssize(x)}, x)},
          contract,
          {{"axes", Attr(Ints{0})}, {"keepdims", false}}};
}

TEST(Sharpness, MaskedAndVanishingTermsAreNoTerms) {
  for (const double rest : {-kInfinity, -1000.0, -60.0}) {
    const Examiner softmax("softmax",
                           {MakeTensor(f32, {kLongRow}, LongRow(0, 0, rest))},
                           {}, {{"axis", 0}});
    const double others = std::exp(rest) / 2;
    EXPECT_EQ(softmax.Grade(LongRow(0.5, 0.5, others)), "right") << rest;
    EXPECT_EQ(softmax.Grade(LongRow(0.500005, 0.5, others)), "wrong") << rest;
    EXPECT_EQ(softmax.Grade(LongRow(0.5, 0.499995, others)), "wrong") << rest;
  }
}

TEST(Sharpness, TermsThatAreLostOneByOneAreAdmitted) {
  // Each is under half an ulp of the total, and together they are 0.1% of it.
  const double low = -17;
  const Examiner log_sum("logsumexp",
                         {MakeTensor(f32, {kLongRow}, LongRow(0, low, low))},
                         {}, {{"axes", Attr(Ints{0})}, {"keepdims", false}});
  EXPECT_EQ(log_sum.Grade({0}), "right");
  EXPECT_EQ(log_sum.Grade({-1e-4}), "wrong");
}

TEST(Sharpness, AnInputIsCutOnlyToItsNeighbours) {
  const auto product = [](double a) {
    return DotOf(f32, {a}, {1}, {.multiply = "bf16"});
  };
  EXPECT_EQ(product(1.5).Grade({1.5 - 0x1p-20}), "wrong");
  const Examiner just_above = product(1.5 + 0x1p-12);
  EXPECT_EQ(just_above.Grade({1.5}), "right");
  EXPECT_EQ(just_above.Grade({1.5 - 0x1p-9}), "wrong");
  EXPECT_EQ(just_above.Grade({1.5 + 0x1p-7}), "wrong");
  // To nearest in bf16, and in tf32, which is better.
  EXPECT_EQ(product(1.5 + 0x1.8p-8).Grade({1.5 + 0x1p-7}), "right");
  EXPECT_EQ(product(1.5 + 0x1.8p-11).Grade({1.5 + 0x1p-10}), "right");
}

TEST(Sharpness, ANarrowResultOfAFunctionGetsTwoUlps) {
  const double ulp = kBf16.epsilon();
  const Examiner power("pow", {One(2.25, bf16), One(0.5, bf16)});
  EXPECT_EQ(power.Grade({1.5 + 2 * ulp}), "right");
  EXPECT_EQ(power.Grade({1.5 + 3 * ulp}), "wrong");
}

TEST(TensorCores, KeepThirteenBitsOfFp8SumsOnAGpu) {
  const std::vector<double> a = {256, 1};
  EXPECT_EQ(DotOf(f8e4m3fn, a, a).Grade({65536}), "wrong");
  for (const Contract& contract :
       {Contract{.device = "cuda"}, Contract{.accumulate = "e8m13"}}) {
    EXPECT_EQ(DotOf(f8e4m3fn, a, a, contract).Grade({65536}), "right");
    EXPECT_EQ(DotOf(f8e4m3fn, a, a, contract).Grade({65500}), "wrong");
  }
  EXPECT_EQ(DotOf(f8e4m3fn, a, a, {.device = "cuda", .accumulate = "f32"})
                .Grade({65536}),
            "wrong");
  EXPECT_EQ(DotOf(f16, a, a, {.device = "cuda"}).Grade({65536}), "wrong");
}

TEST(FormatsOfBits, AreLaidOutAsIeees) {
  for (const auto& [name, known] :
       {std::pair("e5m10", &kF16), std::pair("e8m7", &kBf16),
        std::pair("e8m23", &kF32), std::pair("e11m52", &kF64)}) {
    EXPECT_TRUE(ParseFormat(name).Holds(*known) &&
                known->Holds(ParseFormat(name)))
        << name;
  }
  EXPECT_TRUE(Refuses([] { ParseFormat("e1m3"); }, "2 to 10 exponent bits"));
  EXPECT_TRUE(Refuses([] { ParseFormat("e8m"); }, "floating-point format"));
}

TEST(MaxError, TakesThePlaceOfTheDerivedBound) {
  // lgamma's own bound is about 16 epsilon, absolute.
  const double exact = std::lgamma(2 + 0x1p-22);
  const Tensor x = One(2 + 0x1p-22);
  EXPECT_EQ(Examiner("lgamma", {x}).Grade({0}), "right");
  const Examiner one_ulp("lgamma", {x}, {.max_error = MaxError{.ulps = 1}});
  EXPECT_EQ(one_ulp.Grade({exact}), "right");
  EXPECT_EQ(one_ulp.Grade({exact * (1 + 4 * 0x1p-23)}), "wrong");
}

TEST(MaxError, IsTheGreatestOfItsParts) {
  const Contract contract = {.max_error =
                                 MaxError{.absolute = 1e-3, .relative = 1e-2}};
  const Examiner small("exp", {One(-20)}, contract);
  EXPECT_EQ(small.Grade({9e-4}), "right");
  EXPECT_EQ(small.Grade({1.1e-3}), "wrong");
  const Examiner one("exp", {One(0)}, contract);
  EXPECT_EQ(one.Grade({1.0099}), "right");
  EXPECT_EQ(one.Grade({1.0105}), "wrong");
  EXPECT_EQ(Examiner("exp", {One(kNan)}, contract).Grade({0}), "wrong");
}

TEST(MaxError, IsRefusedWhereItSaysNothing) {
  for (const auto& [keys, reason] :
       {std::pair(R"("max_error": {})", "none of ulps, absolute and relative"),
        std::pair(R"("max_error": {"ulps": -1})", "not negative"),
        std::pair(R"("max_error": {"ulps": 1}, "ulps": 1)",
                  "only one of them")}) {
    const std::string text =
        std::string(R"({"dtypes": ["f32"], )") + keys + "}";
    EXPECT_TRUE(Refuses([&] { ParseContract(text); }, reason));
  }
}

TEST(NeedlessOverflow, CanBeRuledOut) {
  EXPECT_EQ(NormOf({3e200, 4e200}, {}).Grade({kInfinity}), "unjudged");
  EXPECT_EQ(NormOf({3e-200, 4e-200}, {}).Grade({0}), "right");
  const Contract scaled = {.needless_overflow = false};
  EXPECT_EQ(NormOf({3e200, 4e200}, scaled).Grade({kInfinity}), "wrong");
  EXPECT_EQ(NormOf({3e200, 4e200}, scaled).Grade({5e200}), "right");
  EXPECT_EQ(NormOf({3e-200, 4e-200}, scaled).Grade({0}), "wrong");
  EXPECT_EQ(NormOf({3e-200, 4e-200}, scaled).Grade({5e-200}), "right");
  EXPECT_EQ(NormOf({1.5e308, 1.5e308}, scaled).Grade({kInfinity}), "right");
}

TEST(LeastError, IsWhereTheVerdictChanges) {
  for (const DType dtype : {f32, f16, bf16}) {
    const Examiner sum = SumOf({1 + 0x1p-7, 0x1p-20, 0.75}, {}, dtype);
    const double exact = 1.75 + 0x1p-7 + 0x1p-20;
    const LeastError least = sum.VerdictOn({exact}).least_errors.outputs[0];
    for (const double error : {least.too_large, -least.too_small}) {
      EXPECT_EQ(sum.Grade({exact * (1 + 0.99 * error)}), "right") << dtype;
      EXPECT_EQ(sum.Grade({exact * (1 + 1.01 * error)}), "wrong") << dtype;
    }
  }
}

TEST(WorstError, NeedNotBeTheNearestToItsBound) {
  const Examiner gelu("gelu", {MakeTensor(f32, {2}, {-6, 0x1p-30})});
  const Closest closest = gelu.VerdictOn({0, 0x1p-31 * (1 + 0x1p-20)}).closest;
  EXPECT_EQ(closest.index, 1);
  EXPECT_GT(closest.worst.ulps, 1e6);
  EXPECT_EQ(closest.worst.got, 0);
  EXPECT_NEAR(closest.worst.exact, -5.92e-9, 1e-11);
}

}  // namespace
}  // namespace tc
