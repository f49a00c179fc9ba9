// The values that come from Boost.Math and MPFR, and the reason for each method
// that is our own.
#include "oracle/special/special.h"

#include <gtest/gtest.h>

#include <boost/math/special_functions/bessel.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/math/special_functions/polygamma.hpp>
#include <boost/version.hpp>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>

#include "base/work_meter.h"
#include "oracle/numbers/precise.h"

namespace tc {
namespace {

constexpr double kEpsilonOfF64 = 0x1p-52;

// Our methods must serve with this version. A later one may fix its faults.
constexpr bool kIsOldestBoost = BOOST_VERSION / 100 == 1074;

template <typename Real>
SpecialValue<Real> SpecialAt(Fn fn, double a, double b = 0, double c = 0) {
  return SpecialValueOf<Real>(fn, {a, b, c}, kEpsilonOfF64);
}

template <typename Real>
double RelativeGap(const Real& value, const Real& right) {
  return std::abs(static_cast<double>(value / right - 1));
}

// Nearly every operation on MPFR's numbers allocates one, so this counts work
// without a clock.
template <typename Body>
int64_t CountMpfrAllocations(Body body) {
  static void* (*allocate)(size_t);
  static int64_t count;
  void* (*reallocate)(void*, size_t, size_t) = nullptr;
  void (*release)(void*, size_t) = nullptr;
  mp_get_memory_functions(&allocate, &reallocate, &release);
  count = 0;
  const auto counting = [](size_t bytes) {
    ++count;
    return allocate(bytes);
  };
  mp_set_memory_functions(counting, reallocate, release);
  body();
  mp_set_memory_functions(allocate, reallocate, release);
  return count;
}

template <typename Call>
void ExpectBoostToAgreeButWorkMore(int factor, int bits, Fn fn, double x,
                                   Call call) {
  UseBits(bits);
  Precise ours;
  Precise boosts;
  const int64_t our_work =
      CountMpfrAllocations([&] { ours = SpecialAt<Precise>(fn, x).value; });
  const int64_t boosts_work =
      CountMpfrAllocations([&] { boosts = call(Precise(x)); });
  EXPECT_LT(RelativeGap(ours, boosts), std::ldexp(1, 20 - bits));
  if (kIsOldestBoost) {
    EXPECT_GT(boosts_work, factor * our_work);
  }
}

// The fast tier's own error must be a small part of a kernel's bound.
void ExpectFastTiersToMatchMpfr(Fn fn, double a, double b = 0) {
  SCOPED_TRACE(testing::Message()
               << std::hexfloat << "function " << static_cast<int>(fn) << " at "
               << a << ", " << b);
  const SpecialValue<long double> right =
      SpecialValueByMpfr(fn, {a, b, 0}, kEpsilonOfF64);
  const auto expect_near = [&](const auto& y, double share) {
    EXPECT_EQ(y.at_pole, right.at_pole);
    EXPECT_EQ(y.unsettled, right.unsettled);
    const auto rounded = static_cast<double>(right.value);
    if (std::isnan(rounded)) {
      EXPECT_TRUE(std::isnan(y.value));
    } else if (std::isinf(rounded)) {
      EXPECT_EQ(static_cast<double>(y.value), rounded);
    } else {
      const long double bound =
          16 * kEpsilonOfF64 * std::abs(right.value) + right.error + 0x1p-1074;
      EXPECT_LE(std::abs(y.value - right.value), share * bound);
    }
  };
  expect_near(SpecialAt<long double>(fn, a, b), 0x1p-11);
  // This tier judges only formats with at least 29 fewer bits than f64.
  const auto fits = [](double x) {
    return std::isnan(x) || static_cast<float>(x) == x;
  };
  if (fits(a) && fits(b))
    expect_near(SpecialAt<double>(fn, a, b), 0x1p29 * 0x1p-11);
}

constexpr Fn kUnaryFromBoost[] = {Fn::kBesselI0,  Fn::kBesselI1, Fn::kBesselI0e,
                                  Fn::kBesselI1e, Fn::kErfinv,   Fn::kErfcinv,
                                  Fn::kNdtri};

TEST(SpecialFromLibraries, MatchMpfrAtOrdinaryArguments) {
  std::mt19937 random(1);
  const auto unit = [&] { return static_cast<float>(random() * 0x1p-32); };
  for (int i = 0; i < 100; ++i) {
    const float size = std::exp2(20 * unit() - 7);
    const float near_peak = size + (8 * unit() - 4) * std::sqrt(size);
    for (const Fn fn : kUnaryFromBoost) {
      ExpectFastTiersToMatchMpfr(fn, size);
      ExpectFastTiersToMatchMpfr(fn, 2 * unit() - 1);
    }
    ExpectFastTiersToMatchMpfr(Fn::kPolygamma, 0, size);
    ExpectFastTiersToMatchMpfr(Fn::kPolygamma, 0, -size);
    ExpectFastTiersToMatchMpfr(Fn::kIgamma, size, near_peak);
    ExpectFastTiersToMatchMpfr(Fn::kIgammac, size, near_peak);
  }
}

TEST(SpecialFromLibraries, MatchMpfrAtExtremeArguments) {
  using Limits = std::numeric_limits<double>;
  const double extremes[] = {0,
                             0x1p-1074,
                             1e-300,
                             0x1p-149,
                             1 - 0x1p-53,
                             1,
                             713.5,
                             2000,
                             1e4,
                             0x1p127,
                             Limits::infinity(),
                             Limits::quiet_NaN(),
                             1e308};
  for (const double x : extremes) {
    for (const double signed_x : {x, -x}) {
      for (const Fn fn : kUnaryFromBoost)
        ExpectFastTiersToMatchMpfr(fn, signed_x);
      ExpectFastTiersToMatchMpfr(Fn::kPolygamma, 0, signed_x);
    }
    for (const double a : extremes) {
      // Larger ones go to MPFR in every tier.
      if (a > 1e4) continue;
      ExpectFastTiersToMatchMpfr(Fn::kIgamma, a, x);
      ExpectFastTiersToMatchMpfr(Fn::kIgammac, a, x);
    }
  }
}

TEST(SpecialFromLibraries, CountTheirWork) {
  const auto steps = [](Fn fn, double a, double b = 0) {
    const WorkMeter meter("the test");
    SpecialAt<double>(fn, a, b);
    return meter.spent();
  };
  for (const Fn fn : kUnaryFromBoost) EXPECT_GT(steps(fn, 0.25), 0);
  EXPECT_GT(steps(Fn::kPolygamma, 0, 0.25), 0);
  EXPECT_GT(steps(Fn::kIgamma, 9000, 9000), steps(Fn::kIgamma, 2, 2));
}

// The right values in the next three tests are mpmath's.
TEST(SpecialOfOurOwn, IncompleteBetaIsRightWhereBoostLosesBits) {
  constexpr double kA = 14;
  constexpr double kB = 152.31581067425756;
  constexpr double kX = 0.1125140109268522;
  constexpr long double kRight = 0.899418607262273015486085L;
  const auto ours = SpecialAt<long double>(Fn::kBetainc, kA, kB, kX);
  EXPECT_LT(std::abs(ours.value - kRight), 0x1p-11 * ours.error);
  if (kIsOldestBoost && std::numeric_limits<long double>::digits == 64) {
    const long double boosts = boost::math::ibeta<long double>(kA, kB, kX);
    EXPECT_GT(std::abs(boosts - kRight), 0.4 * ours.error);
  }
}

TEST(SpecialOfOurOwn, ScaledBesselIsRightWhereBoostOverflows) {
  EXPECT_LT(RelativeGap(SpecialAt<long double>(Fn::kBesselI0e, 2e4).value,
                        0.0028209655491591628818165L),
            0x1p-60);
  EXPECT_THROW(boost::math::cyl_bessel_i(0, 2e4L), std::overflow_error);
}

TEST(SpecialOfOurOwn, ErfcxIsRightWhereErfcUnderflows) {
  UseBits(256);
  EXPECT_LT(RelativeGap(SpecialAt<Precise>(Fn::kErfcx, 1e5).value,
                        Precise("0.0000056418958351954680777492305908892")),
            1e-28);
  EXPECT_TRUE(erfc(Precise(1e5)) == 0);
}

TEST(SpecialOfOurOwn, BesselInMpfrTakesFarLessWorkThanBoost) {
  ExpectBoostToAgreeButWorkMore(
      50, 1000, Fn::kBesselI1, 2.5, [](const Precise& x) {
        return boost::math::cyl_bessel_i(Precise(1), x);
      });
}

TEST(SpecialOfOurOwn, ErfcinvInMpfrTakesFarLessWorkThanBoost) {
  ExpectBoostToAgreeButWorkMore(
      3, 256, Fn::kErfcinv, 0.03,
      [](const Precise& y) { return boost::math::erfc_inv(y); });
}

TEST(SpecialOfOurOwn, IncompleteGammaInMpfrIsRightWhereBoostGivesUp) {
  UseBits(256);
  constexpr double kA = 1e15;
  // Ramanujan's expansion at the peak. The next term is about 1e-25.
  const long double right =
      0.5L + 1 / (3 * std::sqrt(2 * std::numbers::pi_v<long double> * kA));
  const Precise ours = SpecialAt<Precise>(Fn::kIgamma, kA, kA).value;
  EXPECT_LT(RelativeGap<Precise>(ours, right), 0x1p-60);
  if (kIsOldestBoost) {
    // It stops after a million terms.
    EXPECT_THROW(boost::math::gamma_p(Precise(kA), Precise(kA)),
                 boost::math::evaluation_error);
  }
}

TEST(SpecialOfOurOwn, PolygammaIsRightWhereBoostGivesUp) {
  UseBits(256);
  constexpr int kOrder = (1 << 20) + 1;
  // Near order / e the result is in range, and the defining sum is short.
  constexpr double kX = 385750;
  const Precise s = kOrder + 1;
  Precise right = 0;
  for (int k = 0; k < 64; ++k)
    right += exp(lgamma(s) - s * log(Precise(kX + k)));
  const Precise ours = SpecialAt<Precise>(Fn::kPolygamma, kOrder, kX).value;
  EXPECT_LT(RelativeGap(ours, right), 0x1p-200);
  if (kIsOldestBoost) {
    EXPECT_THROW(boost::math::polygamma(kOrder, kX),
                 boost::math::evaluation_error);
  }
}

}  // namespace
}  // namespace tc
