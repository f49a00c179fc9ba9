// The floats that C++ has no type for.
#ifndef TENSOR_SMALL_FLOAT_H_
#define TENSOR_SMALL_FLOAT_H_

#include <bit>
#include <cmath>
#include <cstdint>

#include "tensor/format.h"

namespace tc {

// Shifting one's bits into a double's fields gives its value but for the
// exponent's bias, subnormals included.
template <const Format& kFormat, typename Bits, int kWidth = 8 * sizeof(Bits)>
struct SmallFloat {
  static constexpr int kShift = 53 - kFormat.precision;
  static constexpr int kRebias = 1022 + kFormat.min_exponent;
  static constexpr unsigned kSign = 1u << (kWidth - 1);
  static constexpr unsigned kOverflow =
      (std::bit_cast<uint64_t>(kFormat.max * PowerOfTwo(-kRebias)) >> kShift) +
      1;

  static double Decode(Bits bits) {
    if (!kFormat.has_minus_zero && bits == kSign) return kNan;
    const unsigned digits = bits & (kSign - 1);
    double magnitude = kNan;
    if (digits < kOverflow) {
      magnitude = std::bit_cast<double>(uint64_t{digits} << kShift) *
                  PowerOfTwo(kRebias);
    } else if (digits == kOverflow && kFormat.has_infinity) {
      magnitude = kInfinity;
    }
    return std::bit_cast<double>(std::bit_cast<uint64_t>(magnitude) |
                                 uint64_t{(bits & kSign) != 0} << 63);
  }

  static Bits Encode(double value) {
    if (const double size = std::abs(value);
        size >= kFormat.min_normal() && size <= kFormat.max) {
      // The usual case, to nearest and even in integers.
      const auto bits = std::bit_cast<uint64_t>(size);
      const uint64_t nudge =
          (uint64_t{1} << (kShift - 1)) - 1 + (bits >> kShift & 1);
      return (bits + nudge - (uint64_t{kRebias} << 52)) >> kShift |
             kSign * std::signbit(value);
    }
    const double magnitude = std::abs(kFormat.Round(value));
    unsigned digits = kOverflow;
    if (magnitude <= kFormat.max) {
      digits =
          std::bit_cast<uint64_t>(magnitude * PowerOfTwo(-kRebias)) >> kShift;
    } else if (!kFormat.has_nan) {
      digits = kOverflow - 1;
    } else if (!kFormat.has_minus_zero) {
      return kSign;  // Its one NaN.
    } else if (std::isnan(magnitude)) {
      digits |= 1u << (kFormat.precision - 2);  // The quiet bit.
    }
    if (!kFormat.has_minus_zero && digits == 0) return 0;
    return digits | (std::signbit(value) ? kSign : 0);
  }
};

// f8e8m0, which is all exponent.
struct PowerOfTwoByte {
  static constexpr uint8_t kNanBits = 0xff;

  static double Decode(uint8_t bits) {
    return bits == kNanBits ? kNan : PowerOfTwo(bits + kF8e8m0.min_exponent);
  }

  static uint8_t Encode(double value) {
    const double rounded = kF8e8m0.Round(value);
    if (!(value >= 0 && rounded <= kF8e8m0.max)) return kNanBits;
    return std::max(ExponentOf(rounded) - kF8e8m0.min_exponent, 0);
  }
};

}  // namespace tc

#endif  // TENSOR_SMALL_FLOAT_H_
