// The values that the fast tiers take from Boost.Math. Both call it in long
// double, which is compiled once and has range to spare. The arguments must be
// finite and inside the function's domain. A result is NaN if Boost gives up.
#ifndef ORACLE_SPECIAL_BOOST_MATH_H_
#define ORACLE_SPECIAL_BOOST_MATH_H_

namespace tc::special {

long double BoostBesselI(int order, long double x);
long double BoostErfinv(long double y);
long double BoostErfcinv(long double y);
// For x > 0.
long double BoostDigamma(long double x);

// Larger parameters go to MPFR. Up to here the digits that cancel are fewer
// than a kernel's bound allows for, and Boost's work is small enough to
// foresee.
inline constexpr double kLargestFastParameter = 1e4;

// The area below x, or else above it.
long double BoostGammaTail(long double a, long double x, bool lower);

}  // namespace tc::special

#endif  // ORACLE_SPECIAL_BOOST_MATH_H_
