// The floats that C++ has no type for.
#ifndef TENSOR_SMALL_FLOAT_H_
#define TENSOR_SMALL_FLOAT_H_

#include <bit>
#include <cmath>
#include <cstdint>

#include "tensor/format.h"

namespace tc {

// Shifting one's bits into a double's
// fields gives its value but for the exponent's bias, subnormals included.
template <const Format& kFormat, typename Bits>
struct SmallFloat {
  static constexpr int kShift = 53 - kFormat.precision;
  static constexpr int kRebias = 1022 + kFormat.min_exponent;
  static constexpr unsigned kSign = 1u << (8 * sizeof(Bits) - 1);
  static constexpr unsigned kOverflow =
      (std::bit_cast<uint64_t>(kFormat.max * PowerOfTwo(-kRebias)) >> kShift) +
      1;

  static double Decode(Bits bits) {
    const unsigned digits = bits & (kSign - 1);
    double magnitude = kNan;
    if (digits < kOverflow) {
      magnitude = std::bit_cast<double>(uint64_t{digits} << kShift) *
                  PowerOfTwo(kRebias);
    } else if (digits == kOverflow && kFormat.has_infinity) {
      magnitude = kInfinity;
    }
    return std::bit_cast<double>(std::bit_cast<uint64_t>(magnitude) |
                                 uint64_t{bits >= kSign} << 63);
  }

  static Bits Encode(double value) {
    const double magnitude = std::abs(kFormat.Round(value));
    unsigned digits = kOverflow;
    if (magnitude <= kFormat.max) {
      digits =
          std::bit_cast<uint64_t>(magnitude * PowerOfTwo(-kRebias)) >> kShift;
    } else if (std::isnan(magnitude)) {
      digits |= 1u << (kFormat.precision - 2);  // The quiet bit.
    }
    return digits | (std::signbit(value) ? kSign : 0);
  }
};

}  // namespace tc

#endif  // TENSOR_SMALL_FLOAT_H_
