// The values of the complex primitives.
#ifndef ORACLE_BOUNDS_COMPLEX_FUNCTIONS_H_
#define ORACLE_BOUNDS_COMPLEX_FUNCTIONS_H_

#include <complex>

#include "oracle/numbers/interval.h"

namespace tc {

// std::complex is only defined for the built-in types.
template <typename Real>
struct Complex {
  Real re = 0;
  Real im = 0;

  bool finite() const { return isfinite(re) && isfinite(im); }
  bool zero() const { return re == 0 && im == 0; }

  // Every tier has the range to square a part of the dtypes that it serves.
  Real modulus() const {
    const Real squared = re * re + im * im;
    return isfinite(squared) && squared > 0 ? Library(Fn::kSqrt, squared)
                                            : Library(Fn::kHypot, re, im);
  }

  friend Complex operator+(const Complex& a, const Complex& b) {
    return {a.re + b.re, a.im + b.im};
  }
  friend Complex operator*(const Complex& a, const Complex& b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  friend Complex operator/(const Complex& a, const Complex& b) {
    const Complex scaled = a * Complex{b.re, -b.im};
    const Real squared = b.re * b.re + b.im * b.im;
    return {scaled.re / squared, scaled.im / squared};
  }
};

// Runs call(result, a, b) on MPC's numbers.
template <typename Real, typename Call>
Complex<Real> ThroughMpc(Fn fn, const Complex<Real>& a, const Complex<Real>& b,
                         Call call) {
  Complex<Real> y;
  double exponent = 0;
  for (const Real* part : {&a.re, &a.im, &b.re, &b.im})
    exponent = std::max(exponent, std::abs(ExponentOf(*part)));
  Spend(ComplexFunctionSteps(fn, BitsOf(y.re), exponent));
  mpc_t numbers[3];
  for (mpc_t& number : numbers) {
    mpc_init2(number, mpfr_get_prec(Real().backend().data()));
  }
  const auto& [result, first, second] = numbers;
  mpc_set_fr_fr(numbers[1], a.re.backend().data(), a.im.backend().data(),
                MPC_RNDNN);
  mpc_set_fr_fr(numbers[2], b.re.backend().data(), b.im.backend().data(),
                MPC_RNDNN);
  call(numbers[0], first, second);
  mpfr_set(y.re.backend().data(), mpc_realref(result), MPFR_RNDN);
  mpfr_set(y.im.backend().data(), mpc_imagref(result), MPFR_RNDN);
  for (mpc_t& number : numbers) mpc_clear(number);
  return y;
}

template <typename Real>
Complex<Real> ComplexLibrary(Fn fn, const Complex<Real>& z) {
  if constexpr (std::is_floating_point_v<Real>) {
    const std::complex<Real> y = LibraryOf(fn).In<Real>().complex({z.re, z.im});
    return {y.real(), y.imag()};
  } else {
    return ThroughMpc(fn, z, z, [&](mpc_ptr y, mpc_srcptr x, mpc_srcptr) {
      LibraryOf(fn).mpc_unary(y, x, MPC_RNDNN);
    });
  }
}

template <typename Real>
Complex<Real> ComplexPow(const Complex<Real>& a, const Complex<Real>& b) {
  if constexpr (std::is_floating_point_v<Real>) {
    return ComplexLibrary(Fn::kExp, b * ComplexLibrary(Fn::kLog, a));
  } else {
    return ThroughMpc(Fn::kPow, a, b,
                      [](mpc_ptr y, mpc_srcptr base, mpc_srcptr power) {
                        mpc_pow(y, base, power, MPC_RNDNN);
                      });
  }
}

// cos(y) - 1 is -2 sin(y/2)^2, which does not cancel.
template <typename Real>
Complex<Real> ComplexExpm1(const Complex<Real>& z) {
  const Real half_sine = Library<Real>(Fn::kSin, z.im / 2);
  return {Library(Fn::kExpm1, z.re) * Library(Fn::kCos, z.im) -
              2 * half_sine * half_sine,
          z.im == 0 ? z.im
                    : Real(Library(Fn::kExp, z.re) * Library(Fn::kSin, z.im))};
}

template <typename Real>
Complex<Real> ComplexLog1p(const Complex<Real>& z) {
  if (!(abs(z.re) < 0.5 && abs(z.im) < 0.5)) {
    return ComplexLibrary<Real>(Fn::kLog, {1 + z.re, z.im});
  }
  return {Library<Real>(Fn::kLog1p, z.re * (2 + z.re) + z.im * z.im) / 2,
          Library<Real>(Fn::kAtan2, z.im, 1 + z.re)};
}

template <typename Real>
Complex<Real> ComplexSigmoid(const Complex<Real>& z) {
  const Complex<Real> one = {1, 0};
  const bool left = z.re < 0;
  // Past this every dtype rounds the exponential to 0, and MPC would be slow.
  const Real re = std::max<Real>(-abs(z.re), -2000);
  const Complex<Real> small =
      ComplexLibrary<Real>(Fn::kExp, {re, left ? z.im : Real(-z.im)});
  return (left ? small : one) / (one + small);
}

// Past 512 a tangent is +/-1 and a part that every dtype rounds to 0. MPC would
// take time in proportion to the argument to round it.
template <typename Real>
Real Saturated(const Real& x) {
  return x > 512 ? Real(512) : x < -512 ? Real(-512) : x;
}

// For a function of one argument, b is ignored.
template <typename Real>
Complex<Real> ComplexValueOf(Fn fn, const Complex<Real>& a,
                             const Complex<Real>& b) {
  const auto truth = [](bool holds) {
    return Complex<Real>{Real(holds ? 1 : 0), 0};
  };
  const Complex<Real> one = {1, 0};
  switch (fn) {
    using enum Fn;
      // clang-format off
    case kAdd:           return a + b;
    case kSubtract:      return {a.re - b.re, a.im - b.im};
    case kMultiply:      return a * b;
    case kSquare:        return a * a;
    case kDivide:        return a / b;
    case kDivideByCount: return {a.re / b.re, a.im / b.re};
    case kReciprocal:    return one / a;
    case kRsqrt:         return one / ComplexLibrary(kSqrt, a);
    case kPow:           return ComplexPow(a, b);
    case kTan:           return ComplexLibrary<Real>(fn, {a.re, Saturated(a.im)});
    case kTanh:          return ComplexLibrary<Real>(fn, {Saturated(a.re), a.im});
    case kExpm1:         return ComplexExpm1(a);
    case kLog1p:         return ComplexLog1p(a);
    case kHypot:         return {Library(kHypot, a.re, a.im), 0};
    case kNegative:      return {-a.re, -a.im};
    case kConjugate:     return {a.re, -a.im};
    case kFromParts:     return {a.re, b.re};
    case kSigmoid:       return ComplexSigmoid(a);
    case kDirection:     return a.zero() ? a : Complex<Real>{a.re / a.modulus(), a.im / a.modulus()};
    case kIsNan:         return truth(isnan(a.re) || isnan(a.im));
    case kIsInf:         return truth(isinf(a.re) || isinf(a.im));
    case kIsFinite:      return truth(a.finite());
    case kEqual:         return truth(a.re == b.re && a.im == b.im);
    case kNotEqual:      return truth(!(a.re == b.re && a.im == b.im));
    // clang-format on
    default:
      return fn == kIdentity || IsAnnotation(fn) ? a : ComplexLibrary(fn, a);
  }
}

}  // namespace tc

#endif  // ORACLE_BOUNDS_COMPLEX_FUNCTIONS_H_
