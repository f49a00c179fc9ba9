// For code that is written once, for numbers and for vectors of doubles. A
// number is a vector of one lane, and a bool is its mask.
//
// Such code goes between TC_BEGIN_LANES and TC_END_LANES. In a _simd.cc file
// that is a namespace of the instruction set, so that the linker never takes
// its copy of a function for a processor that could not run it.
#ifndef TENSOR_SIMD_LANES_H_
#define TENSOR_SIMD_LANES_H_

#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "tensor/format.h"

#ifdef TC_INSTRUCTION_SET
#include "tensor/simd/vectors.h"
#define TC_BEGIN_LANES    \
  HWY_BEFORE_NAMESPACE(); \
  namespace tc::TC_INSTRUCTION_SET {
#define TC_END_LANES \
  }                  \
  HWY_AFTER_NAMESPACE();
// A call takes vectors through memory.
#define TC_FLATTEN_VECTORS [[gnu::flatten, gnu::noinline]]
#define TC_INLINE_VECTORS [[gnu::always_inline]]
#else
#define TC_FLATTEN_VECTORS
#define TC_INLINE_VECTORS
#define TC_BEGIN_LANES namespace tc {
#define TC_END_LANES }
#endif

// A call would cost more than one of these does, but for the slow tier.
#ifndef TC_INLINE
#define TC_INLINE [[gnu::always_inline]]
#endif

// `if (condition) return value`, for each lane. Of a vector, the other lanes go
// on, and the function must end with `return returns.Otherwise(value)`.
#define TC_RETURN_WHERE(returns, condition, ...) \
  if ((returns).Meets(condition)) {              \
    auto so_far = (returns).Take(__VA_ARGS__);   \
    if ((returns).is_done()) return so_far;      \
  }

TC_BEGIN_LANES

// Boost's own overloads, and those of vectors, are found by their arguments.
using std::abs;
using std::copysign;
using std::isfinite;
using std::isinf;
using std::isnan;
using std::signbit;

template <typename T>
concept IsVector = requires { T::kLanes; };

template <typename Real>
inline constexpr int64_t kLanesOf = 1;
template <IsVector Real>
inline constexpr int64_t kLanesOf<Real> = Real::kLanes;

inline uint64_t ToBits(double x) { return std::bit_cast<uint64_t>(x); }
inline double FromBits(uint64_t x) { return std::bit_cast<double>(x); }
inline double WordToReal(uint64_t x) { return static_cast<double>(x); }
inline double ElementAt(const double* table, uint64_t place) {
  return table[place];
}
inline bool AnyLane(bool holds) { return holds; }
inline bool AllLanes(bool holds) { return holds; }

// What holds a double, a word or a flag for each lane of Real.
template <typename Real>
using Doubles = std::conditional_t<IsVector<Real>, Real, double>;
template <typename Real>
using WordsOf = decltype(ToBits(std::declval<Doubles<Real>>()));
template <typename Real>
using MaskOf = decltype(std::declval<Doubles<Real>>() < 0.0);

template <typename Real>
TC_INLINE inline Doubles<Real> ToDoubles(const Real& x) {
  return static_cast<Doubles<Real>>(x);
}

template <typename T, typename Element>
TC_INLINE inline T LoadLanes(const Element* from) {
  if constexpr (IsVector<T>) {
    return T::Load(from);
  } else {
    return *from;
  }
}
template <typename T, typename Element>
TC_INLINE inline void StoreLanes(const T& x, Element* to) {
  if constexpr (IsVector<T>) {
    x.Store(to);
  } else {
    *to = x;
  }
}

template <typename T, typename Condition>
TC_INLINE inline T Where(const Condition& condition, const T& a, const T& b) {
  if constexpr (std::is_class_v<Condition>) {
    return Blend(condition, a, b);
  } else {
    return condition ? a : b;
  }
}

// Like std::min and std::max, these give a if either is NaN.
template <typename Real>
TC_INLINE inline Real MinOf(const Real& a, const Real& b) {
  if constexpr (IsVector<Real>) {
    return Lesser(a, b);
  } else {
    return b < a ? b : a;
  }
}
template <typename Real>
TC_INLINE inline Real MaxOf(const Real& a, const Real& b) {
  if constexpr (IsVector<Real>) {
    return Greater(a, b);
  } else {
    return a < b ? b : a;
  }
}
template <typename Real>
TC_INLINE inline Real Clamped(const Real& x, const Real& low,
                              const Real& high) {
  return MinOf<Real>(MaxOf<Real>(x, low), high);
}

// The lanes of a function's result that TC_RETURN_WHERE has settled.
template <typename Real, typename Result>
class Returns {
 public:
  TC_INLINE static bool Meets(bool condition) { return condition; }
  TC_INLINE static Result Take(Result value) { return value; }
  static constexpr bool is_done() { return true; }
  TC_INLINE static Result Otherwise(Result value) { return value; }
};

template <IsVector Real, typename Result>
class Returns<Real, Result> {
 public:
  TC_INLINE Returns() : open_(true), met_(false), result_(Zeros()) {}

  // Whether it holds in a lane that is still open.
  TC_INLINE bool Meets(MaskOf<Real> condition) {
    met_ = open_ && condition;
    return AnyLane(met_);
  }
  TC_INLINE const Result& Take(const Result& value) {
    open_ = open_ && !met_;
    has_taken_ = true;
    return result_ = Blend(met_, value, result_);
  }
  TC_INLINE bool is_done() const { return !AnyLane(open_); }
  TC_INLINE Result Otherwise(const Result& value) const {
    return has_taken_ ? Blend(open_, value, result_) : value;
  }

 private:
  TC_INLINE static Result Zeros() {
    if constexpr (IsVector<Result>) {
      return 0;
    } else {
      return Result::Exactly(0);
    }
  }

  MaskOf<Real> open_;
  MaskOf<Real> met_;
  Result result_;
  bool has_taken_ = false;
};

// Format::Ulp. It touches no subnormal double, on which x87 is very slow.
template <typename Real>
TC_INLINE inline Real UlpOf(const Format& format, const Real& x) {
  const Real size = MinOf<Real>(PowerOfTwo(format.max_exponent()),
                                MaxOf<Real>(abs(x), format.min_normal()));
  return Real(FromBits(ToBits(ToDoubles(size)) & ToBits(kInfinity))) *
         format.epsilon();
}

// To nearest, ties to even, in one rounding.
template <typename Real>
TC_INLINE inline Real RoundTo(const Format& format, const Real& x) {
  if constexpr (IsVector<Real>) {
    if (format.precision == kF64.precision) return x;
    const Real shift = UlpOf(format, x) * 0x1p52;
    const Real size = (abs(x) + shift) - shift;
    return copysign(Where<Real>(size > format.max, kInfinity, size), x);
  } else {
    const auto near = static_cast<double>(x);
    if (std::is_same_v<Real, double> || format.precision == kF64.precision ||
        near == x || !(std::abs(near) < kF64.max)) {
      return format.Round(near);
    }
    // Rounding to odd first keeps the second rounding from making a false tie.
    const bool odd = (ToBits(near) & 1) != 0;
    return format.Round(
        odd ? near : std::nextafter(near, x > near ? kInfinity : -kInfinity));
  }
}

TC_END_LANES

#endif  // TENSOR_SIMD_LANES_H_
