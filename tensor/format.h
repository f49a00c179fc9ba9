// Binary floating-point formats, and rounding to them.
#ifndef TENSOR_FORMAT_H_
#define TENSOR_FORMAT_H_

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>

namespace tc {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// 2^exponent, for exponents from -1074 to 1023.
constexpr double PowerOfTwo(int exponent) {
  return std::bit_cast<double>(
      exponent >= -1022 ? static_cast<uint64_t>(exponent + 1023) << 52
                        : uint64_t{1} << (exponent + 1074));
}

// floor(log2 |x|) of a normal double; -1023 below that, and 1024 above.
constexpr int ExponentOf(double x) {
  return static_cast<int>(std::bit_cast<uint64_t>(x) >> 52 & 0x7ff) - 1023;
}

// The greatest power of two that divides x, which is finite and not 0.
inline double LowestBit(double x) {
  const uint64_t digits = std::bit_cast<uint64_t>(x) | uint64_t{1} << 52;
  return PowerOfTwo(std::max(ExponentOf(x), -1022) - 52 +
                    std::countr_zero(digits));
}

struct Format {
  const char* name;
  int precision;     // Significant bits, with the hidden one.
  int min_exponent;  // Of the smallest normal number.
  double max;
  bool has_infinity = true;
  bool has_nan = true;  // Without it, what overflows saturates.
  bool has_minus_zero = true;
  bool is_positive = false;  // It has no sign and no 0.

  constexpr int max_exponent() const { return ExponentOf(max); }
  constexpr double min_normal() const { return PowerOfTwo(min_exponent); }
  constexpr double min_subnormal() const {
    return PowerOfTwo(min_exponent - precision + 1);
  }
  // The gap above 1: the relative error of one truncation, or twice that of
  // one rounding to nearest.
  constexpr double epsilon() const { return PowerOfTwo(1 - precision); }

  // The gap between neighbours at x's magnitude.
  constexpr double Ulp(double x) const {
    return PowerOfTwo(std::clamp(ExponentOf(x), min_exponent, max_exponent()) -
                      precision + 1);
  }

  // Whether every value of other is one of this format.
  constexpr bool Holds(const Format& other) const {
    return precision >= other.precision && max >= other.max &&
           min_subnormal() <= other.min_subnormal();
  }

  // To nearest, ties to even. Overflow gives an infinity even in a format that
  // stores NaN or its greatest value in its place.
  double Round(double x) const {
    if (precision == 53 || !(std::abs(x) <= 2 * max)) {
      return std::abs(x) > max ? x * kInfinity : x;
    }
    // Adding this leaves no room for the bits below one ulp.
    const double shift =
        PowerOfTwo(std::max(ExponentOf(x), min_exponent) - precision + 53);
    const double magnitude = (std::abs(x) + shift) - shift;
    return std::copysign(magnitude > max ? kInfinity : magnitude, x);
  }
};

inline constexpr Format kF8e4m3fn = {"f8e4m3fn", 4, -6, 448, false};
inline constexpr Format kF8e5m2 = {"f8e5m2", 3, -14, 57344};
inline constexpr Format kF8e4m3fnuz = {.name = "f8e4m3fnuz",
                                       .precision = 4,
                                       .min_exponent = -7,
                                       .max = 240,
                                       .has_infinity = false,
                                       .has_minus_zero = false};
inline constexpr Format kF8e5m2fnuz = {.name = "f8e5m2fnuz",
                                       .precision = 3,
                                       .min_exponent = -15,
                                       .max = 57344,
                                       .has_infinity = false,
                                       .has_minus_zero = false};
inline constexpr Format kF8e8m0 = {.name = "f8e8m0",
                                   .precision = 1,
                                   .min_exponent = -127,
                                   .max = 0x1p127,
                                   .has_infinity = false,
                                   .has_minus_zero = false,
                                   .is_positive = true};
inline constexpr Format kF4e2m1 = {.name = "f4e2m1",
                                   .precision = 2,
                                   .min_exponent = 0,
                                   .max = 6,
                                   .has_infinity = false,
                                   .has_nan = false};
inline constexpr Format kF16 = {"f16", 11, -14, 65504};
inline constexpr Format kBf16 = {"bf16", 8, -126, 0x1.fep127};
inline constexpr Format kTf32 = {"tf32", 11, -126, 0x1.ffcp127};
inline constexpr Format kF32 = {"f32", 24, -126, 0x1.fffffep127};
inline constexpr Format kF64 = {"f64", 53, -1022, 0x1.fffffffffffffp1023};

// Drawn values are rounded to these now and then, so seeds depend on this list.
inline constexpr const Format* kDrawnFormats[] = {
    &kF8e4m3fn, &kF8e5m2, &kF16, &kBf16, &kTf32, &kF32, &kF64};

constexpr bool IsFp8(const Format& format) {
  return format.precision < kBf16.precision;
}

// That of a dtype, tf32, or eXmY with X exponent bits and Y stored fraction
// bits.
const Format& ParseFormat(const std::string& name);

}  // namespace tc

#endif  // TENSOR_FORMAT_H_
