// The library functions that compute a primitive in each tier.
#ifndef ORACLE_NUMBERS_LIBRARY_H_
#define ORACLE_NUMBERS_LIBRARY_H_

#include <mpc.h>
#include <mpfr.h>

#include <algorithm>
#include <array>
#include <complex>
#include <limits>
#include <type_traits>

#include "base/work_meter.h"
#include "oracle/expr/costs.h"
#include "oracle/expr/function.h"

namespace tc {

template <typename Real>
struct Routines {
  Real (*unary)(Real) = nullptr;
  Real (*binary)(Real, Real) = nullptr;
  std::complex<Real> (*complex)(const std::complex<Real>&) = nullptr;
};

struct LibraryRow {
  Routines<double> in_double = {};
  Routines<long double> in_long_double = {};
  int (*mpfr_unary)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t) = nullptr;
  int (*mpfr_binary)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t) = nullptr;
  int (*mpc_unary)(mpc_ptr, mpc_srcptr, mpc_rnd_t) = nullptr;

  template <typename Real>
  const Routines<Real>& In() const {
    if constexpr (std::is_same_v<Real, double>) {
      return in_double;
    } else {
      return in_long_double;
    }
  }
};

extern const std::array<LibraryRow, 256> kLibraryTable;

inline const LibraryRow& LibraryOf(Fn fn) {
  return kLibraryTable[static_cast<size_t>(fn)];
}

template <typename Real>
int BitsOf(const Real& x) {
  if constexpr (std::is_floating_point_v<Real>) {
    // On aarch64 long double has 113. Counted so, it would be taken for MPFR,
    // and the limits on work would refuse other cases than on x86.
    return std::min(std::numeric_limits<Real>::digits, 64);
  } else {
    return static_cast<int>(mpfr_get_prec(x.backend().data()));
  }
}

// About log2 |x| of one of MPFR's numbers, or 0 where that is not finite.
template <typename Real>
double ExponentOf(const Real& x) {
  mpfr_srcptr number = x.backend().data();
  if (!mpfr_regular_p(number)) return 0;
  long exponent = 0;
  const double fraction = mpfr_get_d_2exp(&exponent, number, MPFR_RNDN);
  // A chord of the logarithm, which is the same on every machine.
  return static_cast<double>(exponent) + 2 * (std::abs(fraction) - 1);
}

// Counts that many operations on numbers like x.
template <typename Real>
void SpendOnOperations(double count, const Real& x) {
  if (WorkMeter* meter = WorkMeter::Active())
    meter->Spend(count * OperationSteps(BitsOf(x)));
}

template <typename Real>
Real Library(Fn fn, const Real& x) {
  if constexpr (std::is_floating_point_v<Real>) {
    return LibraryOf(fn).In<Real>().unary(x);
  } else {
    Real result;
    Spend(FunctionSteps(fn, BitsOf(result), ExponentOf(x)));
    LibraryOf(fn).mpfr_unary(result.backend().data(), x.backend().data(),
                             MPFR_RNDN);
    return result;
  }
}

template <typename Real>
Real Library(Fn fn, const Real& a, const Real& b) {
  if constexpr (std::is_floating_point_v<Real>) {
    return LibraryOf(fn).In<Real>().binary(a, b);
  } else {
    Real result;
    Spend(FunctionSteps(fn, BitsOf(result), ExponentOf(a)));
    LibraryOf(fn).mpfr_binary(result.backend().data(), a.backend().data(),
                              b.backend().data(), MPFR_RNDN);
    return result;
  }
}

}  // namespace tc

#endif  // ORACLE_NUMBERS_LIBRARY_H_
