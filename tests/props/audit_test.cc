// An audit must itself be able to fail.
#include "props/audit.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "oracle/simulate.h"
#include "tests/support/support.h"

namespace tc {
namespace {

Audit AuditOf(const std::string& op, const Contract& contract) {
  Audit result;
  AuditOps({.ops = {op}, .contract = contract, .cases = 20, .max_elements = 64},
           [&](const std::vector<Audit>& audits) { result = audits.at(0); });
  return result;
}

TEST(Audit, FindsTheLeastErrorThatTheUlpsLetThrough) {
  // 100 ulps are from 6e-6 to 1.2e-5 of a value.
  EXPECT_NEAR(
      AuditOf("exp", {.dtypes = {f32}, .ulps = 100}).least_error.value_or(0),
      6e-6, 5e-7);
  EXPECT_EQ(AuditOf("exp", {.dtypes = {f32}, .ulps = 100}).faults.size(), 0);
}

TEST(Audit, FailsALooseBound) {
  const Audit audit = AuditOf("exp", {.dtypes = {f32}, .ulps = 1000});
  ASSERT_EQ(audit.faults.size(), 1);
  EXPECT_TRUE(audit.faults[0].starts_with(
      R"(it passes a wrong y: scaled, as in {"format":1,"op":"exp")"));
}

TEST(Audit, ShowsThatNarrowFactorsLetNarrowedInputsThrough) {
  const Audit audit =
      AuditOf("multiply", {.dtypes = {f32},
                           .tensors = {{"a", {.range = Range{1, 2}}},
                                       {"b", {.range = Range{1, 2}}}},
                           .multiply = "bf16"});
  EXPECT_TRUE(std::ranges::any_of(audit.faults, [](const std::string& fault) {
    return fault.starts_with("it passes a wrong y: inputs narrowed");
  }));
}

TEST(Audit, SaysWhereOnlyLargeCasesFallShort) {
  const Audit usual = AuditOf("sum", {.dtypes = {f32}});
  EXPECT_FALSE(usual.falls_short);
  // With no zeros, every term of a long sum counts.
  const Audit dense = AuditOf(
      "sum", {.dtypes = {f32}, .tensors = {{"x", {.range = Range{1, 2}}}}});
  EXPECT_TRUE(dense.falls_short);
  EXPECT_LT(dense.least_error.value_or(1), 1e-6);
  EXPECT_GT(dense.least_error_when_large, 1e-4);
}

TEST(Audit, SimulatedKernelsRoundEachStep) {
  const Tensor x = MakeTensor(f32, {4}, {0x1p24, 1, 1, 1});
  const auto sum = [&](Simulation how) {
    return Simulate(Sum(Input(x, 0), {0}), {}, Tensor(f32, {1}), how)
               .value_or(x)[0] -
           0x1p24;
  };
  EXPECT_EQ(sum({.adds_pairwise = false, .truncates = false}), 0);
  EXPECT_EQ(sum({.adds_pairwise = true, .truncates = false}), 2);
  const Tensor y = MakeTensor(f32, {2}, {0x1p24, 1.5});
  for (const bool truncates : {false, true}) {
    EXPECT_EQ(Simulate(Sum(Input(y, 0), {0}), {}, Tensor(f32, {1}),
                       {false, truncates})
                  .value_or(y)[0],
              truncates ? 0x1p24 : 0x1p24 + 2);
  }
}

TEST(Audit, FailsACheckThatJudgesLittle) {
  const Audit audit =
      AuditOf("log.vjp",
              {.dtypes = {f32}, .tensors = {{"x", {.range = Range{-2, -1}}}}});
  EXPECT_EQ(audit.faults,
            std::vector<std::string>{"it leaves most elements unjudged"});
}

}  // namespace
}  // namespace tc
