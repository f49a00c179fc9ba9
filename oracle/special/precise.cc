// The special functions in MPFR.
#include "oracle/numbers/precise.h"

#include "oracle/special/dispatch.h"

namespace tc {
namespace {

// Gives new numbers that many bits, for as long as it lives.
class WorkingBits {
 public:
  explicit WorkingBits(int bits) { UseBits(bits); }
  WorkingBits(const WorkingBits&) = delete;
  ~WorkingBits() { Precise::default_precision(before_); }

 private:
  unsigned before_ = Precise::default_precision();
};

template <typename Real>
SpecialValue<Precise> WithRightBits(Fn fn, const std::array<Real, 3>& args,
                                    int bits, double epsilon) {
  // A large parameter makes logarithms cancel, and a small one 1 less a tail.
  int large = 0;
  int small = 0;
  for (int i = 0; i < special::ParameterCount(fn); ++i) {
    const auto parameter = static_cast<long double>(args[i]);
    if (!std::isnormal(parameter)) continue;
    large = std::max(large, std::ilogb(parameter));
    if (special::IsIncomplete(fn))
      small = std::max(small, -std::ilogb(parameter));
  }
  const int bridge =
      std::ldexp(2, large) > special::kSlowParameter ? special::kBridgeBits : 0;
  const int wanted = bits + small;
  const WorkingBits working(wanted + 64 + 2 * large + bridge);
  std::array<Precise, 3> wide;
  for (size_t i = 0; i < wide.size(); ++i) {
    const Precise& given = args[i];
    mpfr_set(wide[i].backend().data(), given.backend().data(), MPFR_RNDN);
  }
  return special::Compute(fn, wide, wanted, epsilon);
}

}  // namespace

void special::SetBernoulliRatio(mpfr_ptr number, int k) {
  // It is 2 zeta(2k) / (2 pi)^2k, and the signs alternate.
  mpfr_t power;
  mpfr_init2(power, mpfr_get_prec(number));
  mpfr_const_pi(power, MPFR_RNDN);
  mpfr_mul_si(power, power, 2, MPFR_RNDN);
  mpfr_pow_si(power, power, 2L * k, MPFR_RNDN);
  mpfr_zeta_ui(number, 2UL * k, MPFR_RNDN);
  mpfr_div(number, number, power, MPFR_RNDN);
  mpfr_mul_si(number, number, k % 2 == 1 ? 2 : -2, MPFR_RNDN);
  mpfr_clear(power);
}

template <typename Real>
SpecialValue<Real> SpecialValueOf(Fn fn, const std::array<Real, 3>& args,
                                  double epsilon) {
  const auto all = static_cast<int>(mpfr_get_prec(Real().backend().data()));
  const bool capped = special::ParameterCount(fn) > 0 || fn == Fn::kErfinv ||
                      fn == Fn::kErfcinv || fn == Fn::kNdtri;
  SpecialValue<Real> y =
      WithRightBits(fn, args, capped ? special::kMostBits : all, epsilon);
  // The last bits are noise, which would break a tie that is exact.
  mpfr_prec_round(y.value.backend().data(),
                  capped ? special::kMostBits - 32 : all, MPFR_RNDN);
  mpfr_prec_round(y.value.backend().data(), all, MPFR_RNDN);
  mpfr_prec_round(y.error.backend().data(), all, MPFR_RNDN);
  return y;
}

template SpecialValue<Precise> SpecialValueOf(Fn, const std::array<Precise, 3>&,
                                              double);

SpecialValue<long double> SpecialValueByMpfr(
    Fn fn, const std::array<long double, 3>& args, double epsilon) {
  const SpecialValue<Precise> y = WithRightBits(fn, args, 72, epsilon);
  return {static_cast<long double>(y.value), static_cast<long double>(y.error),
          y.at_pole, y.unsettled};
}

}  // namespace tc
