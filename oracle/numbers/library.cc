#include "oracle/numbers/library.h"

#include <cmath>

namespace tc {
namespace {

// The standard's functions are overloaded, so each needs a lambda.
#define TC_STD(name) [](auto... x) { return std::name(x...); }

// On x86, glibc's powl(-inf, -2^63) is inf. Exponents that large are even.
constexpr auto kPower = [](auto a, auto b) {
  return std::pow(std::abs(b) >= 0x1p63 ? std::abs(a) : a, b);
};

// x87 takes hundreds of cycles to find that it vanishes.
constexpr auto kExponential = []<typename Number>(Number x) {
  if constexpr (std::is_same_v<Number, long double>) {
    if (x < -11500) return 0.0L;
  }
  return std::exp(x);
};

template <typename Function>
constexpr LibraryRow Unary(Function function,
                           decltype(LibraryRow::mpfr_unary) precise) {
  return {{.unary = function}, {.unary = function}, precise};
}

template <typename Function>
constexpr LibraryRow Analytic(Function function,
                              decltype(LibraryRow::mpfr_unary) precise,
                              decltype(LibraryRow::mpc_unary) complex) {
  LibraryRow info = Unary(function, precise);
  info.in_double.complex = [](const auto& z) { return Function()(z); };
  info.in_long_double.complex = [](const auto& z) { return Function()(z); };
  info.mpc_unary = complex;
  return info;
}

template <typename Function>
constexpr LibraryRow Binary(Function function,
                            decltype(LibraryRow::mpfr_binary) precise) {
  return {.in_double = {.binary = function},
          .in_long_double = {.binary = function},
          .mpfr_binary = precise};
}

int LogGammaByMpfr(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t rounding) {
  int sign = 0;
  return mpfr_lgamma(y, &sign, x, rounding);
}

// The other primitives are formulas of these.
constexpr LibraryRow RoutinesRow(Fn fn) {
  using enum Fn;
  switch (fn) {
      // clang-format off
    case kPow:   return Binary(kPower, mpfr_pow);
    case kAtan2: return Binary(TC_STD(atan2), mpfr_atan2);
    case kHypot: return Binary(TC_STD(hypot), mpfr_hypot);
    case kFmod:  return Binary(TC_STD(fmod), mpfr_fmod);
    case kSqrt:  return Analytic(TC_STD(sqrt), mpfr_sqrt, mpc_sqrt);
    case kExp:   return Analytic(kExponential, mpfr_exp, mpc_exp);
    case kLog:   return Analytic(TC_STD(log), mpfr_log, mpc_log);
    case kSin:   return Analytic(TC_STD(sin), mpfr_sin, mpc_sin);
    case kCos:   return Analytic(TC_STD(cos), mpfr_cos, mpc_cos);
    case kTan:   return Analytic(TC_STD(tan), mpfr_tan, mpc_tan);
    case kAsin:  return Analytic(TC_STD(asin), mpfr_asin, mpc_asin);
    case kAcos:  return Analytic(TC_STD(acos), mpfr_acos, mpc_acos);
    case kAtan:  return Analytic(TC_STD(atan), mpfr_atan, mpc_atan);
    case kSinh:  return Analytic(TC_STD(sinh), mpfr_sinh, mpc_sinh);
    case kCosh:  return Analytic(TC_STD(cosh), mpfr_cosh, mpc_cosh);
    case kTanh:  return Analytic(TC_STD(tanh), mpfr_tanh, mpc_tanh);
    case kAsinh: return Analytic(TC_STD(asinh), mpfr_asinh, mpc_asinh);
    case kAcosh: return Analytic(TC_STD(acosh), mpfr_acosh, mpc_acosh);
    case kAtanh: return Analytic(TC_STD(atanh), mpfr_atanh, mpc_atanh);
    case kExpm1: return Unary(TC_STD(expm1), mpfr_expm1);
    case kLog2:  return Unary(TC_STD(log2), mpfr_log2);
    case kLog10: return Unary(TC_STD(log10), mpfr_log10);
    case kLog1p: return Unary(TC_STD(log1p), mpfr_log1p);
    case kErf:   return Unary(TC_STD(erf), mpfr_erf);
    case kErfc:  return Unary(TC_STD(erfc), mpfr_erfc);
    case kFloor: return Unary(TC_STD(floor), mpfr_rint_floor);
    case kCeil:  return Unary(TC_STD(ceil), mpfr_rint_ceil);
    case kTrunc: return Unary(TC_STD(trunc), mpfr_rint_trunc);
    case kRound: return Unary(TC_STD(rint), mpfr_rint_roundeven);
    case kRoundAway: return Unary(TC_STD(round), mpfr_rint_round);
    case kLgamma: return Unary(TC_STD(lgamma), LogGammaByMpfr);
    default: return {};
      // clang-format on
  }
}

#undef TC_STD

}  // namespace

constinit const std::array<LibraryRow, 256> kLibraryTable = [] {
  std::array<LibraryRow, 256> table;
  for (size_t i = 0; i < table.size(); ++i)
    table[i] = RoutinesRow(static_cast<Fn>(i));
  return table;
}();

}  // namespace tc
