// Faults of Eigen's coefficient-wise math, shown without tensorcheck. The right
// values are the C library's, in long double. Exits 1 if a fault is gone.
#include <Eigen/Core>
#include <cmath>
#include <complex>
#include <limits>
#include <unsupported/Eigen/SpecialFunctions>

#include "evidence.h"

namespace {

using C64 = std::complex<float>;
using C128 = std::complex<double>;
using Wide = std::complex<long double>;

constexpr float kInf = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

template <typename T>
using Array = Eigen::Array<T, Eigen::Dynamic, 1>;

// Enough copies of a value for Eigen to take its vectorised path.
template <typename T>
Array<T> Packet(T value) {
  return Array<T>::Constant(8, Opaque(value));
}

// Too few for that.
template <typename T>
Array<T> Scalar(T value) {
  return Array<T>::Constant(1, Opaque(value));
}

// Indexing the expression itself would never use packets.
template <typename Expression>
typename Expression::Scalar First(const Expression& expression) {
  const Array<typename Expression::Scalar> result = expression;
  return result[0];
}

void SqrtOfInfinity(Evidence& e) {
  e.Off("f32 sqrt(inf)", First(Packet(kInf).sqrt()), kInf);
  e.Off("f16 sqrt(inf)", First(Packet(Eigen::half(kInf)).sqrt()), kInf);
}

void SqrtOfSubnormals(Evidence& e) {
  e.Off("f32 sqrt(2^-128)", First(Packet(0x1p-128F).sqrt()), 0x1p-64L);
  e.Off("f32 sqrt(-2^-128)", First(Packet(-0x1p-128F).sqrt()), kNan);
}

void RsqrtOfSubnormals(Evidence& e) {
  e.Off("f32 rsqrt(2^-128)", First(Packet(0x1p-128F).rsqrt()), 0x1p64L);
  e.Off("f32 rsqrt(-2^-128)", First(Packet(-0x1p-128F).rsqrt()), kNan);
}

void ExpNeverReachesZero(Evidence& e) {
  e.Off("f32 exp(-inf)", First(Packet(-kInf).exp()), 0);
  e.Off("f64 exp(-1024)", First(Packet(-1024.0).exp()), 0);
  e.Off("f32 logistic(-128)", First(Packet(-128.0F).logistic()), 0);
}

void LogOfSubnormals(Evidence& e) {
  e.Off("f32 log(2^-127)", First(Packet(0x1p-127F).log()), std::log(0x1p-127L));
  e.Off("f64 log(2^-1023)", First(Packet(0x1p-1023).log()),
        std::log(0x1p-1023L));
}

void Log1pPastTwoUlps(Evidence& e) {
  constexpr float kX = -0.18348125F;
  e.Off("f32 log1p(-0.18348125)", First(Packet(kX).log1p()), std::log1pl(kX),
        /*ulps=*/2);
}

void ErfOfTinyValues(Evidence& e) {
  e.Off("f32 erf(2^-126)", First(Scalar(0x1p-126F).erf()), std::erf(0x1p-126L));
}

void LogisticCancels(Evidence& e) {
  e.Off("f32 logistic(-8)", First(Scalar(-8.0F).logistic()),
        1 / (1 + std::exp(8.0L)), /*ulps=*/1000);
}

void PowLosesSign(Evidence& e) {
  e.Off("f32 pow(-inf, 3)", First(Packet(-kInf).pow(Packet(3.0F))), -kInf);
  e.Off("f32 pow(-0, -1)", First(Packet(-0.0F).pow(Packet(-1.0F))), -kInf);
}

// Only GCC fuses across statements by default. -ffp-contract=off mends it.
void PowUnderContraction([[maybe_unused]] Evidence& e) {
#ifndef __clang__
  constexpr float kBase = 1.6503906F;
  e.Off("f32 pow(1.6503906, 127)", First(Packet(kBase).pow(Packet(127.0F))),
        std::pow(static_cast<long double>(kBase), 127));
  constexpr double kPower = 1.7977166371475803;
  e.Off("f64 pow(2^63, 1.7977166371475803)",
        First(Packet(0x1p63).pow(Packet(kPower))), std::pow(0x1p63L, kPower));
#endif
}

void ComplexSqrtAtRangeEnds(Evidence& e) {
  constexpr C64 kHuge(0x1p127F, 0x1p127F);
  e.Off("c64 sqrt(2^127 (1 + i))", First(Scalar(kHuge).sqrt()),
        std::sqrt(Wide(kHuge)));
  e.Off("c64 sqrt(2^127 (1 + i)) in a packet", First(Packet(kHuge).sqrt()),
        std::sqrt(Wide(kHuge)));
  constexpr C64 kTiny(0, 0x1p-149F);
  e.Off("c64 sqrt(2^-149 i)", First(Scalar(kTiny).sqrt()),
        std::sqrt(Wide(kTiny)));
}

void ComplexRsqrtAtRangeEnds(Evidence& e) {
  constexpr C64 kHuge(1, 0x1p85F);
  e.Off("c64 rsqrt(1 + 2^85 i)", First(Scalar(kHuge).rsqrt()),
        1.0L / std::sqrt(Wide(kHuge)));
  constexpr C64 kTiny(0x1p-127F, 0x1p-127F);
  e.Off("c64 rsqrt(2^-127 (1 + i))", First(Scalar(kTiny).rsqrt()),
        1.0L / std::sqrt(Wide(kTiny)));
}

void ComplexExpm1Overflows(Evidence& e) {
  e.Off("c64 expm1(128)", First(Scalar(C64(128, 0)).expm1()), Wide(kInf, 0));
  e.Off("c64 expm1(88.5 + i)", First(Scalar(C64(88.5F, 1)).expm1()),
        std::exp(Wide(88.5L, 1)) - 1.0L);
}

void ComplexLogRoundsTheModulus(Evidence& e) {
  const auto log = [&](const char* what, C64 z) {
    e.Off(what, First(Scalar(z).log()), std::log(Wide(z)));
  };
  log("c64 log(1 + 31/4096 i)", {1, 31.0F / 4096});
  log("c64 log(1.5 * 2^127 (1 + i))", {0x1.8p127F, 0x1.8p127F});
  log("c64 log(2^-149 (1 + i))", {0x1p-149F, 0x1p-149F});
  constexpr C64 kSmall(0, 3.0F / 128);
  e.Off("c64 log1p(3/128 i)", First(Scalar(kSmall).log1p()),
        std::log(1.0L + Wide(kSmall)));
}

void ComplexDivisionDoesNotScale(Evidence& e) {
  e.Off("c64 1 / 2^64", First(Packet(C64(1)) / Packet(C64(0x1p64F))), 0x1p-64L);
  e.Off("c64 inverse(2^64)", First(Packet(C64(0x1p64F)).inverse()), 0x1p-64L);
  e.Off("c64 2^127 / 2", First(Packet(C64(0x1p127F)) / Packet(C64(2))),
        0x1p126L);
}

// The fault is in libgcc's __divdc3, so std::complex shows it without Eigen.
void ComplexQuotientOverflows(Evidence& e) {
  constexpr C128 kTiny = 0x1p-1024;
  if (!kIsEigen5)
    e.Off("c128 inverse(2^-1024)", First(Scalar(kTiny).inverse()),
          Wide(kInf, 0));
  e.Off("std::complex 1 / 2^-1024", Opaque(C128(1)) / Opaque(kTiny),
        Wide(kInf, 0));
  e.Off("std::complex 2^1022 i / (1/4 + 2^-1024 i)",
        Opaque(C128(0, 0x1p1022)) / Opaque(C128(0.25, 0x1p-1024)),
        Wide(4, kInf));
}

void PowOfHugeExponent(Evidence& e) {
  constexpr float kBase = 1 - 0x1p-24F;
  e.Off("f32 pow(1 - 2^-24, 2^30)", First(Packet(kBase).pow(Packet(0x1p30F))),
        std::pow(static_cast<long double>(kBase), 0x1p30L));
}

void ReciprocalAtRangeEnds(Evidence& e) {
  e.Off("f32 inverse(2^-127)", First(Packet(0x1p-127F).inverse()), 0x1p127L);
  e.Off("f32 inverse(2^126)", First(Packet(0x1p126F).inverse()), 0x1p-126L);
}

void ErfOfHugeValues(Evidence& e) {
  e.Off("f64 erf(2^512)", First(Packet(0x1p512).erf()), 1);
  e.Off("f64 erf(inf)", First(Packet<double>(kInf).erf()), 1);
}

// Each is just past the ulps that tensorcheck allows by default.
void PastTheDefaultUlps(Evidence& e) {
  e.Off("f64 sin(3)", First(Packet(3.0).sin()), std::sin(3.0L), /*ulps=*/4);
  e.Off("f64 cos(1.5)", First(Packet(1.5).cos()), std::cos(1.5L), /*ulps=*/4);
  e.Off("f64 tanh(17.75)", First(Packet(17.75).tanh()), std::tanh(17.75L),
        /*ulps=*/5);
  constexpr float kX = 0.05981928F;
  e.Off("f32 expm1(0.05981928)", First(Packet(kX).expm1()), std::expm1l(kX),
        /*ulps=*/3);
  constexpr float kY = -0.29272461F;
  e.Off("f32 log1p(-0.29272461)", First(Packet(kY).log1p()), std::log1pl(kY),
        /*ulps=*/2);
  constexpr float kZ = 1.4141145F;
  e.Off("f32 log2(1.4141145)", First(Packet(kZ).log2()), std::log2l(kZ),
        /*ulps=*/3);
}

void PowOfLargeExponent(Evidence& e) {
  constexpr double kBase = 1.4082530211669366;
  e.Off("f64 pow(1.4082530211669366, 128)",
        First(Packet(kBase).pow(Packet(128.0))),
        std::pow(static_cast<long double>(kBase), 128));
}

void ComplexDivisionScalesOnlyTheDivisor(Evidence& e) {
  e.Off("c64 2^127 (1 + i) / (1 + i)",
        First(Packet(C64(0x1p127F, 0x1p127F)) / Packet(C64(1, 1))), 0x1p127L);
  constexpr C64 kTiny(0, 0x1p-140F);
  constexpr C64 kSmall(0x1p-22F, 0x1.8p-22F);
  e.Off("c64 2^-140 i / (2^-22 (1 + 1.5i))",
        First(Packet(kTiny) / Packet(kSmall)), Wide(kTiny) / Wide(kSmall));
}

void ComplexExpOverflows(Evidence& e) {
  constexpr C64 kZ(96, 0x1p-11F);
  e.Off("c64 exp(96 + 2^-11 i), the imaginary part",
        First(Packet(kZ).exp()).imag(), std::exp(Wide(kZ)).imag());
}

void ComplexLogOverflows(Evidence& e) {
  e.Off("c128 log(2^512)", First(Packet(C128(0x1p512)).log()),
        std::log(Wide(0x1p512L)));
}

void ComplexSignOfSubnormals(Evidence& e) {
  constexpr C64 kTiny(0x1p-143F, 0x1p-143F);
  e.Off("c64 sign(2^-143 (1 + i))", First(Packet(kTiny).sign()),
        Wide(kTiny) / std::abs(Wide(kTiny)));
}

}  // namespace

int main() {
  if (!kHasAvx2AndFma) return kSkipped;
  Evidence evidence;
  evidence.ShowAll({RsqrtOfSubnormals, PowOfHugeExponent,
                    ComplexSqrtAtRangeEnds, ComplexRsqrtAtRangeEnds,
                    ComplexExpm1Overflows, ComplexLogRoundsTheModulus,
                    ComplexQuotientOverflows});
  if (kIsEigen5) {
    evidence.ShowAll({ReciprocalAtRangeEnds, ErfOfHugeValues,
                      PastTheDefaultUlps, PowOfLargeExponent,
                      ComplexDivisionScalesOnlyTheDivisor, ComplexExpOverflows,
                      ComplexLogOverflows, ComplexSignOfSubnormals});
  } else {
    evidence.ShowAll({SqrtOfInfinity, SqrtOfSubnormals, ExpNeverReachesZero,
                      LogOfSubnormals, Log1pPastTwoUlps, ErfOfTinyValues,
                      LogisticCancels, PowLosesSign, PowUnderContraction,
                      ComplexDivisionDoesNotScale});
  }
  return evidence.ExitStatus();
}
