// The least relative errors that an element's bound would catch.
#ifndef ORACLE_BOUNDS_LEAST_ERRORS_H_
#define ORACLE_BOUNDS_LEAST_ERRORS_H_

#include "oracle/bounds/element_results.h"
#include "oracle/bounds/real_functions.h"

TC_BEGIN_LANES

// To look closer at an element is slow, so its room must promise a gain.
template <typename Real>
TC_INLINE inline MaskOf<Real> PromisesGain(const Real& room, const Real& size,
                                           double half_ulp, float so_far) {
  return MaxOf<Real>(room, size * half_ulp) < size * so_far * 0.98;
}

// Few elements may, which is quick to see.
template <typename Real>
TC_INLINE inline MaskOf<Real> MayLower(const Format& format,
                                       const Interval<Real>& allowed,
                                       const LeastError& least) {
  const Real size = abs(allowed.value);
  const auto can_be_scaled = size >= 2 * format.min_normal() &&
                             allowed.magnitude() <= format.max / 2 &&
                             !allowed.unjudged();
  if (!AnyLane(can_be_scaled)) return false;
  const Interval<Real> y = Where(allowed.value > 0, allowed, allowed.negated());
  const double half_ulp = format.epsilon() / 2;
  return can_be_scaled &&
         (PromisesGain<Real>(y.high - size, size, half_ulp, least.too_large) ||
          PromisesGain<Real>(size - y.low, size, half_ulp, least.too_small));
}

// Lowers `least` to the relative errors from which this element would be wrong,
// once it is rounded to the output.
template <typename Real>
void NoteLeastError(const Model& model, const Interval<Real>& allowed,
                    LeastError& least) {
  const Format& format = *Info(model.output).format;
  if (!MayLower(format, allowed, least)) return;
  const Real size = abs(allowed.value);
  const auto promises = [&](const Real& room, float so_far) {
    return PromisesGain(room, size, format.epsilon() / 2, so_far);
  };
  // Less than this shows only in a result that is next to a tie.
  const auto lowered = [&](float so_far, const Real& error) {
    return std::min(so_far, static_cast<float>(
                                std::max<Real>(error, format.epsilon() / 4)));
  };
  const auto rounded = [&](const Real& end) {
    return RoundTo(format, model.rounds_ends ? end : size);
  };
  const Real most = allowed.value > 0 ? allowed.high : Real(-allowed.low);
  if (promises(most - size, least.too_large)) {
    auto last =
        static_cast<double>(RoundTo(format, std::max(most, rounded(most))));
    if (last > std::max(most, rounded(most))) last = NextAfter(format, last, 0);
    const Real wrong = Real(last) + format.Ulp(last) / 2;
    least.too_large = lowered(least.too_large, wrong / size - 1);
  }
  const Real fewest = allowed.value > 0 ? allowed.low : Real(-allowed.high);
  if (promises(size - fewest, least.too_small)) {
    auto last =
        static_cast<double>(RoundTo(format, std::min(fewest, rounded(fewest))));
    if (last < std::min(fewest, rounded(fewest)))
      last = NextAfter(format, last, kInfinity);
    const Real wrong = (Real(last) + NextAfter(format, last, -kInfinity)) / 2;
    least.too_small = lowered(least.too_small, 1 - wrong / size);
  }
}

TC_END_LANES

#endif  // ORACLE_BOUNDS_LEAST_ERRORS_H_
