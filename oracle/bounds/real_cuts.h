// What rounding or truncating to a narrower format can do to a value.
#ifndef ORACLE_BOUNDS_REAL_CUTS_H_
#define ORACLE_BOUNDS_REAL_CUTS_H_

#include <cstdint>

#include "oracle/bounds/model.h"
#include "oracle/expr/node.h"
#include "oracle/numbers/interval.h"

TC_BEGIN_LANES

// The digits of a format, with no limit on the exponent.
class Digits {
 public:
  explicit Digits(const Format& format)
      : unit_(uint64_t{1} << (53 - format.precision)) {}

  // These take magnitudes. Rounding is monotone, so they bound what becomes of
  // any value past this one, and a value that the format holds costs nothing.
  template <typename Real>
  Real Least(const Real& size) const {
    return MinOf<Real>(size, Masked(size, 0));
  }
  // A kernel may keep more digits. To nearest in any such format, a value moves
  // no further than it is from its neighbour on the other side.
  template <typename Real>
  Real Most(const Real& size) const {
    return Clamped<Real>(Masked(size, unit_), size, 2 * size - Least(size));
  }
  template <typename Real>
  Real LeastRounded(const Real& size) const {
    return MaxOf<Real>(Least(size), 2 * size - Masked(size, unit_));
  }

  uint64_t unit() const { return unit_; }

 private:
  template <typename Real>
  Doubles<Real> Masked(const Real& size, uint64_t added) const {
    return FromBits((ToBits(ToDoubles(size)) + added) & -unit_);
  }

  uint64_t unit_;  // The last digit, in a double's bits.
};

template <typename Real>
class Cuts {
 public:
  using Value = Interval<Real>;

  Cuts(const Model& model, const Format& format)
      : digits_(format),
        epsilon_(format.epsilon()),
        least_normal_(model.tiny == 0 ? 0 : format.min_normal()),
        // In f16 the weights of a long mean are subnormal, so a kernel could
        // return zeros. It may flush them only if its contract names the
        // format.
        lost_(model.tiny == 0 ? 0
              : model.flush && model.multiply_narrows_inputs
                  ? format.min_normal()
                  : format.min_subnormal()) {}

  // Of x itself.
  TC_INLINE Value Ends(const Value& x) const {
    return {x.value, Lowered(x.low), -Lowered(-x.high)};
  }

  // Of x times some factor, which is later taken out again.
  Value AtAnyScale(const Value& x) const {
    return {x.value, x.low - Error(abs(x.low)), x.high + Error(abs(x.high))};
  }

  // x is 1 over a divisor, which may be rounded to nearest.
  Value OfDivisor(const Value& x) const {
    const Real near = x.least_magnitude();
    const Real divisor = 1 / near;
    ReturnsInterval<Real> returns;
    TC_RETURN_WHERE(returns, x.MayBeZero() || !isfinite(divisor), x)
    const Real far = x.magnitude();
    const Real least = MinOf<Real>(near, 1 / digits_.Most(divisor));
    const Real most = MaxOf<Real>(far, 1 / digits_.LeastRounded(Real(1 / far)));
    return returns.Otherwise(Where<Value>(x.high < 0, {x.value, -most, -least},
                                          {x.value, least, most}));
  }

  // The most that a value below the least normal number can lose.
  double lost() const { return lost_; }

 private:
  // No value is further from its neighbours than from 0.
  TC_INLINE Real Error(const Real& size) const {
    return Where<Real>(size < least_normal_, MinOf<Real>(size, lost_),
                       size * epsilon_);
  }
  TC_INLINE Real Lowered(const Real& end) const {
    const Real size = abs(end);
    Real lowered =
        Where<Real>(end < 0, -digits_.Most(size), digits_.Least(size));
    if (const auto is_tiny = size < least_normal_ || size == 0;
        AnyLane(is_tiny))
      lowered = Where<Real>(
          is_tiny, Where<Real>(end < 0, end - Error(size), size - Error(size)),
          lowered);
    return lowered;
  }

  Digits digits_;
  double epsilon_;
  double least_normal_;
  double lost_;
};

// x, or else its exact value, off by that share.
template <typename Real>
Interval<Real> OffByAtLeast(const Interval<Real>& x, double share) {
  const Real error = abs(x.value) * share;
  return Where<Interval<Real>>(x.low < x.high && isfinite(x.value),
                               {x.value, MinOf<Real>(x.low, x.value - error),
                                MaxOf<Real>(x.high, x.value + error)},
                               x);
}

TC_END_LANES

#endif  // ORACLE_BOUNDS_REAL_CUTS_H_
