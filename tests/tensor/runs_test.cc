#include "tensor/simd/runs.h"

#include <gtest/gtest.h>

#include "tests/support/instruction_sets.h"

namespace tc {
namespace {

TEST(Runs, ReadEveryPatternOfSixteenBitsAsReadPartDoes) {
  for (const DType dtype : {f16, bf16}) {
    Tensor x(dtype, {1 << 16});
    for (int64_t i = 0; i < x.size(); ++i) StoreAs<uint16_t>(x, i, i);
    ForEachInstructionSet([&](int) {
      std::vector<double> values(x.size() - 3);
      ReadRun(x, 3, values);
      for (int64_t i = 3; i < x.size(); ++i) {
        const double got = values[i - 3];
        ASSERT_TRUE(got == x[i] || (std::isnan(got) && std::isnan(x[i]))) << i;
        ASSERT_EQ(std::signbit(got), std::signbit(x[i])) << i;
      }
    });
  }
}

TEST(Runs, RoundOnceAsWritePartDoes) {
  std::vector<double> values = {kNan, -kNan, kInfinity, -kInfinity, 0.0, -0.0};
  for (int exponent = -160; exponent < 130; ++exponent) {
    for (const double tie : {0x1p-8, 0x3p-8, 0x1p-11, 0x3p-11, 0x1p-24}) {
      for (const double nudge : {0.0, 0x1p-40, -0x1p-40}) {
        values.push_back(std::ldexp(1 + tie + nudge, exponent));
        values.push_back(-std::ldexp(2 - tie + nudge, exponent));
      }
    }
  }
  for (const DType dtype : {f16, bf16, f32, f64, f8e5m2}) {
    Tensor right(dtype, {std::ssize(values) + 1});
    for (int64_t i = 1; i < right.size(); ++i)
      WritePart(right, i, values[i - 1]);
    ForEachInstructionSet([&](int) {
      Tensor got(dtype, right.shape());
      WriteRun(values, 1, got);
      EXPECT_TRUE(got == right) << dtype;
    });
  }
}

TEST(Runs, GoRoundValuesThatRepeat) {
  Tensor x(f32, {100}, 7);
  for (int64_t i = 0; i < 7; ++i) WritePart(x, i, static_cast<double>(i));
  std::vector<double> values(64);
  ReadRun(x, 5, values);
  for (int64_t i = 0; i < 64; ++i) EXPECT_EQ(values[i], (i + 5) % 7);
}

}  // namespace
}  // namespace tc
