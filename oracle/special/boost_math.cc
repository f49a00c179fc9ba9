#include "oracle/special/boost_math.h"

#include <boost/math/special_functions/bessel.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <exception>
#include <limits>

#include "base/work_meter.h"

namespace tc::special {
namespace {

// An overflow gives an infinity. A series that does not converge throws.
constexpr boost::math::policies::policy<
    boost::math::policies::overflow_error<boost::math::policies::ignore_error>,
    boost::math::policies::max_series_iterations<10'000>>
    kBoostPolicy;

// The steps are nanoseconds, as measured on one x86-64 core and rounded up.
template <typename Call>
long double CallBoost(double steps, Call call) {
  Spend(steps);
  try {
    return call();
  } catch (const std::exception&) {
    return std::numeric_limits<long double>::quiet_NaN();
  }
}

}  // namespace

long double BoostBesselI(int order, long double x) {
  return CallBoost(
      200, [&] { return boost::math::cyl_bessel_i(order, x, kBoostPolicy); });
}

long double BoostErfinv(long double y) {
  return CallBoost(150, [&] { return boost::math::erf_inv(y, kBoostPolicy); });
}

long double BoostErfcinv(long double y) {
  return CallBoost(150, [&] { return boost::math::erfc_inv(y, kBoostPolicy); });
}

long double BoostDigamma(long double x) {
  return CallBoost(100, [&] { return boost::math::digamma(x, kBoostPolicy); });
}

long double BoostGammaTail(long double a, long double x, bool lower) {
  return CallBoost(1500 + 20 * std::sqrt(a), [&] {
    return lower ? boost::math::gamma_p(a, x, kBoostPolicy)
                 : boost::math::gamma_q(a, x, kBoostPolicy);
  });
}

}  // namespace tc::special
