// Moving a real value into a domain.
#ifndef GEN_CONFORM_H_
#define GEN_CONFORM_H_

#include "gen/choices/random.h"
#include "gen/domain.h"
#include "tensor/simd/lanes.h"

TC_BEGIN_LANES

template <typename Real>
TC_INLINE inline MaskOf<Real> IsFiniteMember(const RealDomain& domain,
                                             const Real& x) {
  return x >= domain.low && x <= domain.high &&
         ((x == 0 && domain.has_zero) ||
          (x != 0 && abs(x) >= domain.least_magnitude));
}

template <typename Real>
[[gnu::noinline]] Real ConformedOutsider(const RealDomain& domain,
                                         const Real& value,
                                         const Real& rounded) {
  Returns<Real, Real> returns;
  TC_RETURN_WHERE(returns,
                  (isnan(value) && domain.has_nan) ||
                      (value == -kInfinity && domain.has_minus_infinity) ||
                      (value == kInfinity && domain.has_plus_infinity),
                  value)
  TC_RETURN_WHERE(returns, IsFiniteMember(domain, rounded), rounded)
  TC_RETURN_WHERE(returns, IsFiniteMember<Real>(domain, -rounded), -rounded)
  const Format& format = *domain.format;
  const Real unit = Unit(Mix(ToBits(value)));
  Real moved = domain.low * (1 - unit) + domain.high * unit;
  // A range that is open at one end would give nothing but huge values.
  if (domain.low == -format.max)
    moved = Where<Real>(value > domain.high, domain.high - abs(value), moved);
  if (domain.high == format.max)
    moved = Where<Real>(value < domain.low, domain.low + abs(value), moved);
  moved =
      Where<Real>(abs(rounded) < domain.least_magnitude,
                  copysign(domain.least_magnitude * (1 + unit), value), moved);
  moved = Clamped<Real>(RoundTo(format, moved), domain.low, domain.high);
  return returns.Otherwise(
      Where<Real>(IsFiniteMember(domain, moved), moved, domain.high));
}

// As Domain::Conform. format is the domain's, or a copy that is nearer to hand.
template <typename Real>
TC_INLINE inline Real Conformed(const Format& format, const RealDomain& domain,
                                const Real& value) {
  const Real rounded = RoundTo(format, value);
  const auto is_inside = rounded >= domain.low && rounded <= domain.high &&
                         abs(rounded) >= domain.least_magnitude;
  if (AllLanes(is_inside)) return rounded;
  return Where(is_inside, rounded, ConformedOutsider(domain, value, rounded));
}

TC_END_LANES

#endif  // GEN_CONFORM_H_
