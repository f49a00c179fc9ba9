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

template <typename Function>
constexpr FunctionInfo Unary(double ulps, Slope slope, Function function,
                             decltype(FunctionInfo::mpfr_unary) precise) {
  return {ulps, slope, 0, {.unary = function}, {.unary = function}, precise};
}

template <typename Function>
constexpr FunctionInfo Analytic(double ulps, Slope slope, Function function,
                                decltype(FunctionInfo::mpfr_unary) precise,
                                decltype(FunctionInfo::mpc_unary) complex) {
  FunctionInfo info = Unary(ulps, slope, function, precise);
  info.in_double.complex = [](const auto& z) { return Function()(z); };
  info.in_long_double.complex = [](const auto& z) { return Function()(z); };
  info.mpc_unary = complex;
  return info;
}

template <typename Function>
constexpr FunctionInfo Binary(double ulps, Slope slope, Function function,
                              decltype(FunctionInfo::mpfr_binary) precise) {
  return {.ulps = ulps,
          .slope = slope,
          .in_double = {.binary = function},
          .in_long_double = {.binary = function},
          .mpfr_binary = precise};
}

constexpr FunctionInfo LogGammaRow() {
  FunctionInfo info = Unary(16, Slope::kUnknown, TC_STD(lgamma),
                            [](mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t rounding) {
                              int sign = 0;
                              return mpfr_lgamma(y, &sign, x, rounding);
                            });
  info.turn = 1.4616321449683623;
  return info;
}

// The ulps are those of the OpenCL C specification's table for float.
constexpr FunctionInfo Row(Fn fn) {
  using enum Fn;
  using enum Slope;
  switch (fn) {
      // clang-format off
    case kAdd: case kSubtract: case kMultiply: case kSquare: case kRemainder:
      return {0.5};
    case kDivide: case kDivideByCount: case kReciprocal: case kFloorDivide:
    case kTruncateDivide: case kDirection:
      return {2.5};
    // These are the ulps of the last step. The steps before it add their own.
    case kSigmoid: case kLogSigmoid: case kSoftplus: case kLogAddExp:
      return {2, kMonotone};
    case kBesselI0e: case kBesselI1eCurvature: return {2};
    case kBesselI1e: return {2, kUnknown, 1.5451272391638333};
    case kSilu: return {2, kValley, -1.2784645427610738};
    case kGelu: return {2, kValley, -0.7517915246935645};
    case kRsqrt: return {2, kMonotone};
    case kPow:   return Binary(16, kValley, kPower, mpfr_pow);
    case kAtan2: return Binary(6, kValley, TC_STD(atan2), mpfr_atan2);
    case kHypot: return Binary(4, kValley, TC_STD(hypot), mpfr_hypot);
    case kFmod:  return Binary(0, kUnknown, TC_STD(fmod), mpfr_fmod);
    case kSqrt:  return Analytic(3, kMonotone, TC_STD(sqrt), mpfr_sqrt, mpc_sqrt);
    case kExp:   return Analytic(3, kMonotone, TC_STD(exp), mpfr_exp, mpc_exp);
    case kLog:   return Analytic(3, kMonotone, TC_STD(log), mpfr_log, mpc_log);
    case kSin:   return Analytic(4, kWave, TC_STD(sin), mpfr_sin, mpc_sin);
    case kCos:   return Analytic(4, kWave, TC_STD(cos), mpfr_cos, mpc_cos);
    case kTan:   return Analytic(5, kBranches, TC_STD(tan), mpfr_tan, mpc_tan);
    case kAsin:  return Analytic(4, kMonotone, TC_STD(asin), mpfr_asin, mpc_asin);
    case kAcos:  return Analytic(4, kMonotone, TC_STD(acos), mpfr_acos, mpc_acos);
    case kAtan:  return Analytic(5, kMonotone, TC_STD(atan), mpfr_atan, mpc_atan);
    case kSinh:  return Analytic(4, kMonotone, TC_STD(sinh), mpfr_sinh, mpc_sinh);
    case kCosh:  return Analytic(4, kValley, TC_STD(cosh), mpfr_cosh, mpc_cosh);
    case kTanh:  return Analytic(5, kMonotone, TC_STD(tanh), mpfr_tanh, mpc_tanh);
    case kAsinh: return Analytic(4, kMonotone, TC_STD(asinh), mpfr_asinh, mpc_asinh);
    case kAcosh: return Analytic(4, kMonotone, TC_STD(acosh), mpfr_acosh, mpc_acosh);
    case kAtanh: return Analytic(5, kMonotone, TC_STD(atanh), mpfr_atanh, mpc_atanh);
    case kExpm1: return Unary(3, kMonotone, TC_STD(expm1), mpfr_expm1);
    case kLog2:  return Unary(3, kMonotone, TC_STD(log2), mpfr_log2);
    case kLog10: return Unary(3, kMonotone, TC_STD(log10), mpfr_log10);
    case kLog1p: return Unary(2, kMonotone, TC_STD(log1p), mpfr_log1p);
    case kErf:   return Unary(16, kMonotone, TC_STD(erf), mpfr_erf);
    case kErfc:  return Unary(16, kMonotone, TC_STD(erfc), mpfr_erfc);
    case kFloor: return Unary(0, kMonotone, TC_STD(floor), mpfr_rint_floor);
    case kCeil:  return Unary(0, kMonotone, TC_STD(ceil), mpfr_rint_ceil);
    case kTrunc: return Unary(0, kMonotone, TC_STD(trunc), mpfr_rint_trunc);
    case kRound: return Unary(0, kMonotone, TC_STD(rint), mpfr_rint_roundeven);
    case kRoundAway: return Unary(0, kMonotone, TC_STD(round), mpfr_rint_round);
    // The table gives 16 to erf and tgamma, the only special functions that it has.
    case kLgamma: return LogGammaRow();
    case kBesselI0: case kBesselI1: case kErfinv: case kErfcinv: case kErfcx:
    case kNdtr: case kNdtri: case kLogNdtr: case kPolygamma: case kZeta: case kIgamma:
    case kIgammac: case kBetainc:
      return {16};
    case kIdentity: case kNegative: case kSign: return {0, kMonotone};
    case kAbs: return {0, kValley};
    default: return {};
      // clang-format on
  }
}

#undef TC_STD

}  // namespace

constinit const std::array<FunctionInfo, 256> kFunctionTable = [] {
  std::array<FunctionInfo, 256> table;
  for (size_t i = 0; i < table.size(); ++i) table[i] = Row(static_cast<Fn>(i));
  return table;
}();

}  // namespace tc
