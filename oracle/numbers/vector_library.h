// The library functions of vectors. Only for _simd.cc files.
#ifndef ORACLE_NUMBERS_VECTOR_LIBRARY_H_
#define ORACLE_NUMBERS_VECTOR_LIBRARY_H_

#include "oracle/numbers/library.h"
#include "tensor/simd/lanes.h"

TC_BEGIN_LANES

using tc::Library;

// y, but for the lanes that are left, where the C library is asked.
[[gnu::noinline]] inline Reals FromLibraryWhere(Mask left, Fn fn, Reals x,
                                                Reals y) {
  std::array<double, Reals::kLanes> xs, ys;
  x.Store(xs.data());
  y.Store(ys.data());
  for (unsigned flags = FlagsOf(left); flags != 0; flags &= flags - 1) {
    const int lane = std::countr_zero(flags);
    ys[lane] = Library(fn, xs[lane]);
  }
  return Reals::Load(ys.data());
}

// Highway's functions are within 4 ulps of a double, in their ranges.
HWY_INLINE Reals Exponential(Reals x) {
  // Subnormal results are slow, so what would round to 0 is not worked out.
  const Mask in_range = x >= -746 && x <= 706;
  const Reals y = hn::Exp(kRealTag, Blend(in_range, x, 0).raw);
  if (AllLanes(in_range)) return y;
  const Reals limited = Blend(in_range, y, Blend(x < 0, 0, x + kInfinity));
  const Mask left = x > 706 && x < 710;
  return AnyLane(left) ? FromLibraryWhere(left, Fn::kExp, x, limited) : limited;
}

[[gnu::noinline]] inline Reals OtherFunction(Fn fn, Reals x) {
  constexpr double kLeast = 0x1p-1000;
  constexpr double kMost = 0x1p1000;
  Mask done = false;
  Reals y = x;
  switch (fn) {
    case Fn::kSqrt:
      return hn::Sqrt(x.raw);
    case Fn::kFloor:
      return hn::Floor(x.raw);
    case Fn::kCeil:
      return hn::Ceil(x.raw);
    case Fn::kTrunc:
      return hn::Trunc(x.raw);
    case Fn::kRound:
      return hn::Round(x.raw);
    case Fn::kLog:
      done = x > kLeast && x < kMost;
      y = hn::Log(kRealTag, Blend(done, x, 1).raw);
      break;
    case Fn::kLog1p:
      done = x >= 0 && x < kMost && !signbit(x);
      y = hn::Log1p(kRealTag, Blend(done, x, 1).raw);
      break;
    default:
      break;
  }
  return AllLanes(done) ? y : FromLibraryWhere(!done, fn, x, y);
}

template <std::same_as<Reals> Real>
HWY_INLINE Real Library(Fn fn, const Real& x) {
  return fn == Fn::kExp ? Exponential(x) : OtherFunction(fn, x);
}

template <std::same_as<Reals> Real>
[[gnu::noinline]] Real Library(Fn fn, const Real& a, const Real& b) {
  std::array<double, Reals::kLanes> as, bs;
  a.Store(as.data());
  b.Store(bs.data());
  for (size_t i = 0; i < as.size(); ++i) as[i] = Library(fn, as[i], bs[i]);
  return Reals::Load(as.data());
}

TC_END_LANES

#endif  // ORACLE_NUMBERS_VECTOR_LIBRARY_H_
