// What rounding or truncating to a narrower format can do to a value.
#ifndef ORACLE_BOUNDS_REAL_CUTS_H_
#define ORACLE_BOUNDS_REAL_CUTS_H_

#include <bit>
#include <cstdint>

#include "oracle/bounds/model.h"
#include "oracle/expr/node.h"
#include "oracle/numbers/interval.h"

namespace tc {

// The digits of a format, with no limit on the exponent.
class Digits {
 public:
  explicit Digits(const Format& format)
      : unit_(uint64_t{1} << (53 - format.precision)) {}

  // These take magnitudes. Rounding is monotone, so they bound what becomes of
  // any value past this one, and a value that the format holds costs nothing.
  template <typename Real>
  Real Least(const Real& size) const {
    return std::min<Real>(size, Masked(size, 0));
  }
  // A kernel may keep more digits. To nearest in any such format, a value moves
  // no further than it is from its neighbour on the other side.
  template <typename Real>
  Real Most(const Real& size) const {
    return std::clamp<Real>(Masked(size, unit_), size, 2 * size - Least(size));
  }
  template <typename Real>
  Real LeastRounded(const Real& size) const {
    return std::max<Real>(Least(size), 2 * size - Masked(size, unit_));
  }

  uint64_t unit() const { return unit_; }

 private:
  template <typename Real>
  double Masked(const Real& size, uint64_t added) const {
    const auto bits = std::bit_cast<uint64_t>(static_cast<double>(size));
    return std::bit_cast<double>((bits + added) & -unit_);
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
  Value Ends(const Value& x) const {
    return {x.value, x.low < 0 ? Real(-Most(-x.low)) : Least(x.low),
            x.high > 0 ? Most(x.high) : Real(-Least(-x.high))};
  }

  // Of x times some factor, which is later taken out again.
  Value AtAnyScale(const Value& x) const {
    return {x.value, x.low - Error(abs(x.low)), x.high + Error(abs(x.high))};
  }

  // x is 1 over a divisor, which may be rounded to nearest.
  Value OfDivisor(const Value& x) const {
    if (x.MayBeZero() || !isfinite(Real(1 / std::max<Real>(x.low, -x.high))))
      return x;
    const bool negative = x.high < 0;
    const Real near = negative ? Real(-x.high) : x.low;
    const Real far = x.magnitude();
    const Real least = std::min<Real>(near, 1 / digits_.Most(Real(1 / near)));
    const Real most =
        std::max<Real>(far, 1 / digits_.LeastRounded(Real(1 / far)));
    return negative ? Value{x.value, -most, -least}
                    : Value{x.value, least, most};
  }

  // The most that a value below the least normal number can lose.
  double lost() const { return lost_; }

 private:
  // No value is further from its neighbours than from 0.
  Real Error(const Real& size) const {
    return size < least_normal_ ? std::min<Real>(size, lost_)
                                : Real(size * epsilon_);
  }
  Real Least(const Real& size) const {
    return size < least_normal_ || size == 0 ? Real(size - Error(size))
                                             : digits_.Least(size);
  }
  Real Most(const Real& size) const {
    return size < least_normal_ ? Real(size + Error(size)) : digits_.Most(size);
  }

  Digits digits_;
  double epsilon_;
  double least_normal_;
  double lost_;
};

// x, or else its exact value, off by that share.
template <typename Real>
Interval<Real> OffByAtLeast(Interval<Real> x, double share) {
  if (!(x.low < x.high) || !isfinite(x.value)) return x;
  const Real error = abs(x.value) * share;
  x.low = std::min<Real>(x.low, x.value - error);
  x.high = std::max<Real>(x.high, x.value + error);
  return x;
}

}  // namespace tc

#endif  // ORACLE_BOUNDS_REAL_CUTS_H_
