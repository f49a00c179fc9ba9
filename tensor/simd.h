// Four doubles at a time. On x86 the code between TC_BEGIN_SIMD and
// TC_END_SIMD needs AVX2, so it may run only if HasSimd(). It fuses nothing,
// and so rounds as plain code does.
#ifndef TENSOR_SIMD_H_
#define TENSOR_SIMD_H_

#include <cstdint>
#include <cstring>

#include "tensor/format.h"

#if !defined(__x86_64__)
#define TC_BEGIN_SIMD
#define TC_END_SIMD
#elif defined(__clang__)
// clang-format off: _Pragma takes one literal.
#define TC_BEGIN_SIMD \
  _Pragma("clang attribute push(__attribute__((target(\"avx2\"))), apply_to = function)")
// clang-format on
#define TC_END_SIMD _Pragma("clang attribute pop")
#else
#define TC_BEGIN_SIMD \
  _Pragma("GCC push_options") _Pragma("GCC target(\"avx2\")")
#define TC_END_SIMD _Pragma("GCC pop_options")
#endif

#define TC_SIMD [[gnu::always_inline]] inline

namespace tc {

inline bool HasSimd() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2") != 0;
#else
  return true;
#endif
}

namespace simd {

inline constexpr int64_t kWidth = 4;
using Reals = double __attribute__((vector_size(32)));
using Words = uint64_t __attribute__((vector_size(32)));
using Floats = float __attribute__((vector_size(16)));
using Mask = decltype(Reals() < Reals());

inline constexpr uint64_t kSignBit = uint64_t{1} << 63;
inline constexpr uint64_t kExponentBits = uint64_t{0x7ff} << 52;

TC_BEGIN_SIMD

template <typename Vector = Reals>
TC_SIMD Vector Load(const void* from) {
  Vector x;
  std::memcpy(&x, from, sizeof(x));
  return x;
}
template <typename Vector>
TC_SIMD void Store(void* to, Vector x) {
  std::memcpy(to, &x, sizeof(x));
}

TC_SIMD Reals All(double x) { return Reals{x, x, x, x}; }
TC_SIMD Words BitsOf(Reals x) { return reinterpret_cast<Words>(x); }
TC_SIMD Reals FromBits(Words x) { return reinterpret_cast<Reals>(x); }
TC_SIMD Reals Abs(Reals x) { return FromBits(BitsOf(x) & ~kSignBit); }
// Like std::min and std::max, these give a if either is NaN.
TC_SIMD Reals Min(Reals a, Reals b) { return b < a ? b : a; }
TC_SIMD Reals Max(Reals a, Reals b) { return a < b ? b : a; }
TC_SIMD Reals Where(Mask mask, Reals x) {
  return FromBits(BitsOf(x) & reinterpret_cast<Words>(mask));
}
TC_SIMD double Total(Reals x) { return (x[0] + x[1]) + (x[2] + x[3]); }

// Lanes 0 to 3 are a's, and 4 to 7 are b's.
template <uint64_t... kLanes>
TC_SIMD Reals Shuffle(Reals a, Reals b) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, kLanes...);
#else
  return __builtin_shuffle(a, b, Words{kLanes...});
#endif
}

// A bit for each lane.
TC_SIMD unsigned Flags(Mask mask) {
#ifdef __x86_64__
  return __builtin_ia32_movmskpd256(reinterpret_cast<Reals>(mask));
#else
  return (mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8);
#endif
}
TC_SIMD bool Every(Mask mask) { return Flags(mask) == 15; }

// Format's own functions, for one that is narrower than double.
class Grid {
 public:
  TC_SIMD explicit Grid(const Format& format)
      : least_(All(format.min_normal())),
        most_(All(PowerOfTwo(format.max_exponent()))),
        max_(All(format.max)),
        epsilon_(All(format.epsilon())) {}

  TC_SIMD Reals Ulp(Reals x) const {
    return Min(Max(FromBits(BitsOf(x) & kExponentBits), least_), most_) *
           epsilon_;
  }
  TC_SIMD Reals Round(Reals x) const {
    const Reals shift = Ulp(x) * 0x1p52;
    const Reals size = (Abs(x) + shift) - shift;
    return FromBits(BitsOf(size > max_ ? All(kInfinity) : size) |
                    (BitsOf(x) & kSignBit));
  }

 private:
  Reals least_;
  Reals most_;
  Reals max_;
  Reals epsilon_;
};

TC_END_SIMD

}  // namespace simd
}  // namespace tc

#endif  // TENSOR_SIMD_H_
