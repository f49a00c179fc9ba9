// A fuzzer's bytes, and the changes that are made to them.
#include "fuzz/search/input.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <bit>

#include "fuzz/search/constants.h"
#include "fuzz/search/explorer.h"
#include "tensor/contract.h"

namespace tc {
namespace {

CaseSpace SpaceOf(const Op& op) {
  return {op,
          {.dtypes = op.schema.DTypesAmong(op.schema.kinds),
           .max_elements = 256,
           .layouts = {"strided", "expanded", "reversed", "strided_output",
                       "unaligned", "in_place"},
           .values = "finite"}};
}

std::string AnyBytes(Random& random) {
  std::string bytes(random.Between(0, 300), '\0');
  for (char& byte : bytes)
    byte = static_cast<char>(random.Next() >> random.OneOf({56, 61}));
  return bytes;
}

// What is kept of it must give the same case, or a finding would be another.
void ExpectValidAndRepeatable(const CaseSpace& space, DType dtype,
                              const std::string& bytes) {
  const Trial trial = Draw(space, dtype, FromBytes(bytes));
  Case completed = trial.subject;
  ASSERT_EQ(space.Complete(completed), std::nullopt);
  ASSERT_TRUE(FromBytes(ToBytes(trial.input)) == trial.input);
  ASSERT_TRUE(Draw(space, dtype, trial.input).subject == trial.subject);
}

TEST(FuzzInput, AnyBytesAndAnyChangeGiveAValidCaseOfEveryOp) {
  Random random(1);
  for (const Op* op : Catalogue()) {
    if (op->primal != nullptr && op->primal->primal != nullptr) continue;
    SCOPED_TRACE(op->name);
    const CaseSpace space = SpaceOf(*op);
    const std::vector<DType>& dtypes = space.contract().dtypes;
    for (int i = 0; i < 6; ++i) {
      const DType dtype = dtypes[Below(random.Next(), dtypes.size())];
      Explorer explorer(space, dtype, 7);
      std::string bytes = AnyBytes(random);
      for (std::string other = bytes;
           other.size() < 2000 && !random.Chance(0.15);) {
        ASSERT_NO_FATAL_FAILURE(ExpectValidAndRepeatable(space, dtype, bytes));
        other = std::exchange(bytes,
                              explorer.CrossOver(bytes, other, random.Next()));
      }
    }
  }
}

TEST(FuzzInput, WhatWasDrawnAtRandomIsReplayed) {
  for (const Op* op : Catalogue()) {
    if (op->primal != nullptr && op->primal->primal != nullptr) continue;
    const CaseSpace space = SpaceOf(*op);
    for (int seed = 0; seed < 20; ++seed) {
      const DType dtype =
          space.contract().dtypes[seed % space.contract().dtypes.size()];
      const Trial trial = Draw(space, dtype, {}, seed, 200);
      ASSERT_TRUE(Draw(space, dtype, FromBytes(ToBytes(trial.input))).subject ==
                  trial.subject)
          << op->name << " " << seed;
    }
  }
}

TEST(FuzzInput, APatchPutsInItsExactValueUnlessTheContractForbidsIt) {
  const CaseSpace space(RequireOp("exp"),
                        {.dtypes = {f32}, .rank = {0, 0}, .values = "finite"});
  const auto patched = [&](float value) {
    return Draw(space, f32,
                {.patches = {{.bits = std::bit_cast<uint32_t>(value)}}})
        .subject.inputs[0][0];
  };
  EXPECT_EQ(patched(1234.567F), 1234.567F);
  EXPECT_EQ(patched(INFINITY), 0);
}

// Users keep these, as crash files and under .campaigns.
TEST(FuzzInput, ItsBytesAreFixed) {
  using std::string_literals::operator""s;
  const FuzzInput input = {.key = KeyOf("k", f32),
                           .invalid_case_seed = 2,
                           .patches = {{1, 2, 3, 4}},
                           .choices = {{0, 0}, {300, 4, ChoiceKind::kExtent}}};
  EXPECT_EQ(ToBytes(input).substr(5),
            "\2\0\1\1\2\0\0\0\3\0\0\0\0\0\0\0\4\0\xc0\x62\x2c\1"s);
  EXPECT_EQ(input.key, 2573734150U);
}

TEST(Mutations, AComparisonIsMetByTheExtentThatWasSeen) {
  const CaseSpace space(RequireOp("exp"), {.dtypes = {f32}, .rank = {1, 1}});
  const Trial parent = Draw(space, f32, {}, /*seed=*/3, /*size=*/64);
  const auto seen = static_cast<uint64_t>(parent.subject.inputs[0].size());
  Random random(1);
  int met = 0;
  for (int i = 0; i < 100; ++i) {
    Mutation m = {parent.input, random, f32, kElementLimit, &parent.subject};
    MeetComparison(m, {{.wanted = 7919,
                        .seen = seen,
                        .is_real = false,
                        .has_constant = true}});
    met += Draw(space, f32, m.input).subject.inputs[0].size() == 7919;
  }
  EXPECT_GT(met, 20);
}

TEST(Constants, NumbersAreToldFromText) {
  const struct {
    double wide = 0.1;
    float narrow = -9999.9F;
    std::array<char, 4> text = {'T', 'E', 'X', 'A'};
  } data;
  const std::vector<double> found =
      ConstantsIn({reinterpret_cast<const uint8_t*>(&data), sizeof(data)});
  EXPECT_EQ(std::ranges::count(found, 0.1), 1);
  EXPECT_EQ(std::ranges::count(found, -9999.9F), 1);
  EXPECT_EQ(std::ranges::count(found, std::bit_cast<float>(data.text)), 0);
}

}  // namespace
}  // namespace tc
