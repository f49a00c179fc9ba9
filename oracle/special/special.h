// The special functions, in each tier.
#ifndef ORACLE_SPECIAL_SPECIAL_H_
#define ORACLE_SPECIAL_SPECIAL_H_

#include <array>

#include "oracle/expr/function.h"

namespace tc {

template <typename Real>
struct SpecialValue {
  Real value;
  // What the steps before the last can add, in the function's usual formula.
  Real error = 0;
  // It has no limit here, or libraries disagree over the one that it has.
  bool at_pole = false;
  bool unsettled = false;
};

// epsilon is that of a kernel's steps. Spare arguments are ignored.
template <typename Real>
SpecialValue<Real> SpecialValueOf(Fn fn, const std::array<Real, 3>& args,
                                  double epsilon);

// For parameters so large that a fast tier would lose its digits.
SpecialValue<long double> SpecialValueByMpfr(
    Fn fn, const std::array<long double, 3>& args, double epsilon);

}  // namespace tc

#endif  // ORACLE_SPECIAL_SPECIAL_H_
