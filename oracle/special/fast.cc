// The special functions in double and long double.
#include <limits>

#include "oracle/special/dispatch.h"

namespace tc {

template <typename Real>
SpecialValue<Real> SpecialValueOf(Fn fn, const std::array<Real, 3>& args,
                                  double epsilon) {
  for (int i = 0; i < special::ParameterCount(fn); ++i) {
    if (!(args[i] > special::kLargestFastParameter)) continue;
    const auto y = SpecialValueByMpfr(fn, {args[0], args[1], args[2]}, epsilon);
    return {static_cast<Real>(y.value), static_cast<Real>(y.error), y.at_pole,
            y.unsettled};
  }
  return special::Compute(fn, args, std::numeric_limits<Real>::digits - 3,
                          epsilon);
}

template SpecialValue<double> SpecialValueOf(Fn, const std::array<double, 3>&,
                                             double);
template SpecialValue<long double> SpecialValueOf(
    Fn, const std::array<long double, 3>&, double);

}  // namespace tc
