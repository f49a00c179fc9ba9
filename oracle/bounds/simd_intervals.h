// Four intervals, with a vector for each of their members.
#ifndef ORACLE_BOUNDS_SIMD_INTERVALS_H_
#define ORACLE_BOUNDS_SIMD_INTERVALS_H_

#include "oracle/bounds/simd.h"

namespace tc::simd {

TC_BEGIN_SIMD

struct Intervals {
  TC_SIMD Reals magnitude() const { return Max(-low, high); }
  // Judged, and finite.
  TC_SIMD Mask ordinary() const {
    return (low <= high) & (magnitude() <= kF64.max);
  }

  Reals value;
  Reals low;
  Reals high;
};

// These two move halves of vectors first, which is cheap from memory.
TC_SIMD Intervals LoadIntervals(const Value* from) {
  const auto* parts = reinterpret_cast<const double*>(from);
  const Reals p = Load(parts);
  const Reals q = Load(parts + 4);
  const Reals r = Load(parts + 8);
  const Reals a = Shuffle<0, 1, 6, 7>(p, q);
  const Reals b = Shuffle<2, 3, 4, 5>(p, r);
  const Reals c = Shuffle<0, 1, 6, 7>(q, r);
  return {Shuffle<0, 5, 2, 7>(a, b), Shuffle<1, 4, 3, 6>(a, c),
          Shuffle<0, 5, 2, 7>(b, c)};
}

TC_SIMD void StoreIntervals(Value* to, const Intervals& x) {
  const Reals a = Shuffle<0, 4, 2, 6>(x.value, x.low);
  const Reals b = Shuffle<0, 5, 2, 7>(x.high, x.value);
  const Reals c = Shuffle<1, 5, 3, 7>(x.low, x.high);
  auto* parts = reinterpret_cast<double*>(to);
  Store(parts, Shuffle<0, 1, 4, 5>(a, b));
  Store(parts + 4, Shuffle<0, 1, 6, 7>(c, a));
  Store(parts + 8, Shuffle<2, 3, 6, 7>(b, c));
}

TC_SIMD void LeaveOthers(Mask done, int64_t first, Leftovers& rest) {
  for (unsigned left = Flags(done) ^ 15; left != 0; left &= left - 1)
    rest.Add(first + __builtin_ctz(left));
}

// Within 3 ulps of a double, over the whole range.
TC_SIMD Reals Exp(Reals x) {
  constexpr double kRounder = 0x1.8p52;
  constexpr double kLog2High = 0x1.62e42feep-1;
  constexpr double kLog2Low = 0x1.a39ef35793c76p-33;
  // Subnormal results are slow, so what would round to 0 is not worked out.
  const Mask vanishes = x < -746;
  x = Min(Where(~vanishes, x), All(710));
  const Reals k = (x * 1.4426950408889634 + kRounder) - kRounder;
  const Reals r = (x - k * kLog2High) - k * kLog2Low;
  // Taylor's series to r^12, in two halves that do not wait for each other.
  const Reals s = r * r;
  const Reals even =
      1 / 2.0 +
      s * (1 / 24.0 +
           s * (1 / 720.0 + s * (1 / 40320.0 +
                                 s * (1 / 3628800.0 + s * (1 / 479001600.0)))));
  const Reals odd =
      1 + s * (1 / 6.0 +
               s * (1 / 120.0 + s * (1 / 5040.0 + s * (1 / 362880.0 +
                                                       s * (1 / 39916800.0)))));
  // 2^k may be no double, but its halves are.
  const Reals half = k * 0.5 + kRounder;
  const Reals other = (k - (half - kRounder)) + kRounder;
  return Where(~vanishes, (1 + (r * odd + s * even)) *
                              FromBits((BitsOf(half) + 1023) << 52) *
                              FromBits((BitsOf(other) + 1023) << 52));
}

TC_END_SIMD

}  // namespace tc::simd

#endif  // ORACLE_BOUNDS_SIMD_INTERVALS_H_
