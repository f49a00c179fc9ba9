#include "gen/fill/real_fill.h"

TC_BEGIN_LANES

// These three are those of gen/choices/random.h.
HWY_INLINE Words Mix(Words x) {
  x = (x ^ x >> 30) * kMixFactors[0];
  x = (x ^ x >> 27) * kMixFactors[1];
  return x ^ x >> 31;
}
// count is below 2^32.
HWY_INLINE Words Below(Words bits, uint64_t count) {
  return (LowProduct(bits >> 32, count) + (LowProduct(bits, count) >> 32)) >>
         32;
}
HWY_INLINE Reals Unit(Words bits) { return WordToReal(bits >> 11) * 0x1p-53; }

const FillRoutines kFillRoutines = {HashKeys<Words>,
                                    RealFill<Reals>::FillBlock};

TC_END_LANES
