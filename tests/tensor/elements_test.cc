#include "tensor/elements.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <cstring>

#include "tests/support/support.h"

namespace tc {
namespace {

// A format as its standard gives it, so nothing comes from the engine's table.
struct Fields {
  DType dtype;
  int exponent_bits;
  int fraction_bits;
  bool has_infinity;

  unsigned sign() const { return 1u << (exponent_bits + fraction_bits); }

  // As if the top exponent were like any other.
  double Magnitude(unsigned digits) const {
    const int bias = (1 << (exponent_bits - 1)) - 1;
    const int exponent = static_cast<int>(digits >> fraction_bits);
    const unsigned hidden = 1u << fraction_bits;
    const unsigned fraction = digits % hidden;
    return exponent == 0
               ? std::ldexp(fraction, 1 - bias - fraction_bits)
               : std::ldexp(hidden + fraction, exponent - bias - fraction_bits);
  }

  unsigned first_special() const {
    return sign() - (has_infinity ? 1u << fraction_bits : 1u);
  }

  double Value(unsigned bits) const {
    const unsigned digits = bits % sign();
    double magnitude = kNan;
    if (digits < first_special()) magnitude = Magnitude(digits);
    if (digits == first_special() && has_infinity) magnitude = kInfinity;
    return std::copysign(magnitude, bits < sign() ? 1 : -1);
  }
};

class SmallFloats : public testing::TestWithParam<Fields> {
 protected:
  double Decode(unsigned bits) {
    WriteInteger(cell_, 0, bits);
    return cell_[0];
  }
  unsigned Encode(double value) {
    WritePart(cell_, 0, value);
    return cell_.byte_size() == 1 ? LoadAs<uint8_t>(cell_, 0)
                                  : LoadAs<uint16_t>(cell_, 0);
  }

  const Fields fields_ = GetParam();
  Tensor cell_ = Tensor(fields_.dtype, {});
};

TEST_P(SmallFloats, EveryPatternDecodesAndEncodes) {
  for (unsigned bits = 0; bits < 2 * fields_.sign(); ++bits) {
    const double value = fields_.Value(bits);
    ASSERT_EQ(std::signbit(Decode(bits)), std::signbit(value)) << bits;
    if (std::isnan(value)) {
      ASSERT_TRUE(std::isnan(Decode(bits))) << bits;
      ASSERT_TRUE(std::isnan(fields_.Value(Encode(value)))) << bits;
      ASSERT_EQ(Encode(value) & fields_.sign(), bits & fields_.sign());
    } else {
      ASSERT_EQ(Decode(bits), value) << bits;
      ASSERT_EQ(Encode(value), bits);
    }
  }
}

// The last midpoint is where overflow begins.
TEST_P(SmallFloats, EveryMidpointRoundsToEvenAndItsNeighboursToNearest) {
  for (unsigned below = 0; below < fields_.first_special(); ++below) {
    const double middle =
        (fields_.Magnitude(below) + fields_.Magnitude(below + 1)) / 2;
    const unsigned even = below + below % 2;
    ASSERT_EQ(Encode(middle), even) << middle;
    ASSERT_EQ(Encode(-middle), even | fields_.sign()) << middle;
    ASSERT_EQ(Encode(std::nextafter(middle, 0.0)), below) << middle;
    ASSERT_EQ(Encode(std::nextafter(middle, kInfinity)), below + 1) << middle;
  }
}

TEST_P(SmallFloats, ValuesFarOutOfRangeOverflowOrVanish) {
  EXPECT_EQ(Encode(1e300), fields_.first_special());
  EXPECT_EQ(Encode(-kInfinity), fields_.first_special() | fields_.sign());
  EXPECT_EQ(Encode(1e-300), 0u);
  EXPECT_EQ(Encode(-1e-300), fields_.sign());
}

INSTANTIATE_TEST_SUITE_P(
    All, SmallFloats,
    testing::Values(Fields{f8e4m3fn, 4, 3, false}, Fields{f8e5m2, 5, 2, true},
                    Fields{f16, 5, 10, true}, Fields{bf16, 8, 7, true}),
    [](const auto& test) { return std::string(Name(test.param.dtype)); });

TEST(Formats, Tf32HasHalfsDigitsAndFloatsRange) {
  EXPECT_EQ(kTf32.Round(1 + 0x1p-11), 1);
  EXPECT_EQ(kTf32.Round(1 + 0x3p-11), 1 + 0x1p-9);
  EXPECT_EQ(kTf32.Round(0x1p127), 0x1p127);
  EXPECT_TRUE(kTf32.Holds(kF16));
  EXPECT_TRUE(kTf32.Holds(kBf16));
  EXPECT_FALSE(kTf32.Holds(kF32));
}

TEST(Formats, AnUlpStopsShrinkingAtTheSubnormals) {
  EXPECT_EQ(kF32.Ulp(1), 0x1p-23);
  EXPECT_EQ(kF32.Ulp(-0.75), 0x1p-24);
  EXPECT_EQ(kF32.Ulp(0x1p-140), 0x1p-149);
  EXPECT_EQ(kF64.Ulp(0), 0x1p-1074);
}

TEST(Integers, WrapAsTheBuiltInTypesDo) {
  for (int64_t value : {INT64_MIN, int64_t{-32769}, int64_t{-129}, int64_t{-1},
                        int64_t{128}, int64_t{65536}, INT64_MAX}) {
    SCOPED_TRACE(value);
    EXPECT_TRUE(Wrap(value, i8) == static_cast<int8_t>(value));
    EXPECT_TRUE(Wrap(value, u8) == static_cast<uint8_t>(value));
    EXPECT_TRUE(Wrap(value, i16) == static_cast<int16_t>(value));
    EXPECT_TRUE(Wrap(value, u16) == static_cast<uint16_t>(value));
    EXPECT_TRUE(Wrap(value, i32) == static_cast<int32_t>(value));
    EXPECT_TRUE(Wrap(value, u32) == static_cast<uint32_t>(value));
    EXPECT_TRUE(Wrap(value, u64) == static_cast<uint64_t>(value));
    EXPECT_TRUE(Wrap(value, boolean) == 1);
  }
  EXPECT_TRUE(Wrap(Int128{INT64_MAX} + 1, i64) == INT64_MIN);
}

TEST(Integers, TheLimitsOfEachDTypeAreStoredExactly) {
  for (DType dtype : DTypesOf(kIntegers)) {
    Tensor tensor(dtype, {2});
    WriteScalar(tensor, 0, static_cast<Scalar>(Least(dtype)));
    WriteScalar(tensor, 1, static_cast<Scalar>(Greatest(dtype)));
    EXPECT_TRUE(ReadInteger(tensor, 0) == Least(dtype)) << dtype;
    EXPECT_TRUE(ReadInteger(tensor, 1) == Greatest(dtype)) << dtype;
  }
}

TEST(Tensors, CompareByBits) {
  EXPECT_EQ(MakeTensor(f32, {}, {kNan}), MakeTensor(f32, {}, {kNan}));
  EXPECT_NE(MakeTensor(f32, {}, {0.0}), MakeTensor(f32, {}, {-0.0}));
}

TEST(Tensors, RefuseImpossibleShapes) {
  EXPECT_TRUE(Refuses([] { Tensor(f32, {2, -1}); }, "negative extent"));
  EXPECT_TRUE(Refuses([] { Tensor(f32, {1L << 32, 1L << 32}); }, "limit"));
}

}  // namespace
}  // namespace tc
