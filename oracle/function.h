// The elementwise primitives.
#ifndef ORACLE_FUNCTION_H_
#define ORACLE_FUNCTION_H_

#include <cstdint>

namespace tc {

enum class Fn : uint8_t {
  // These round.
  kAdd,
  kSubtract,
  kMultiply,
  kSquare,
  kDivide,
  kDivideByCount,
  kReciprocal,
  kFloorDivide,
  kRemainder,
  kPow,
  kAtan2,
  kHypot,
  kLogAddExp,
  kSqrt,
  kRsqrt,
  kExp,
  kExpm1,
  kLog,
  kLog1p,
  kSin,
  kCos,
  kTan,
  kAsin,
  kAcos,
  kAtan,
  kSinh,
  kCosh,
  kTanh,
  kAsinh,
  kAcosh,
  kAtanh,
  kErf,
  kErfc,
  kSigmoid,
  kLogSigmoid,
  kSoftplus,
  kSilu,
  kGelu,

  // These keep the value of their first argument, and say more of its error.
  kEither,        // The second is the same value by another formula.
  kFactor,        // It may be cut to the contract's `multiply`.
  kRescaled,      // It may be multiplied by an exponential, second times over.
  kHeadroom,      // A kernel may hold second times as much.
  kBelowMaximum,  // It is a computed value less second, the greatest of them.
  kUnjudgedWhere,

  // These are exact.
  kIdentity,
  kSelect,
  kAbs,
  kNegative,
  kSign,
  kFloor,
  kCeil,
  kTrunc,
  kRound,
  kFmod,
  kMaximum,
  kRelu,  // The maximum with 0, but an activation.
  kMinimum,
  kIsNan,
  kIsInf,
  kIsFinite,
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual,
  kAnd,
  kOr,
  kXor,
  kLeftShift,
  kRightShift,
};

constexpr bool IsExact(Fn fn) { return fn >= Fn::kIdentity; }
constexpr bool IsAnnotation(Fn fn) { return fn >= Fn::kEither && !IsExact(fn); }
constexpr bool IsActivation(Fn fn) {
  return (fn >= Fn::kSigmoid && fn <= Fn::kGelu) || fn == Fn::kRelu;
}

}  // namespace tc

#endif  // ORACLE_FUNCTION_H_
