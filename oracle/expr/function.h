// The elementwise primitives.
#ifndef ORACLE_EXPR_FUNCTION_H_
#define ORACLE_EXPR_FUNCTION_H_

#include <cstdint>

namespace tc {

enum class Fn : uint8_t {
  // These round.
  kAdd,
  kSubtract,
  kMultiply,  // Of two or more.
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
  kLog2,
  kLog10,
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
  kTruncateDivide,
  kDirection,  // z / |z|, of a complex value.

  // The special functions. From kPolygamma on, parameters come first.
  kLgamma,
  kBesselI0,
  kBesselI0e,
  kBesselI1,
  kBesselI1e,
  kBesselI1eCurvature,
  kErfinv,
  kErfcinv,
  kErfcx,
  kNdtr,
  kNdtri,
  kLogNdtr,
  kPolygamma,
  kZeta,
  kIgamma,
  kIgammac,
  kBetainc,

  // These keep the value of their first argument, and say more of its error.
  kEither,        // The second is the same value by another formula.
  kFactor,        // It may be cut to the contract's `multiply`.
  kRescaled,      // It may be multiplied by an exponential, second times over.
  kHeadroom,      // A kernel may hold second times as much.
  kBelowMaximum,  // It is a computed value less second, the greatest of them.
  kScalable,      // It is a sum, and a factor of it may go into its terms.
  kStored,        // It may be saved in the narrowest input's dtype.
  kRoundedTo,     // It may be rounded to the node's format.
  kMayLose,       // What underflows on the way to it may grow second times.
  kBounded,       // Its error is second times epsilon, and no other.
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
  kRoundAway,
  kNextAfter,  // In the node's format.
  kConjugate,
  kFromParts,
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
  // 1 where the first is the greater, and 0 where it is the less. At a tie they
  // may be anything between, and differ only in what they call exact there.
  kAbove,      // 0
  kStep,       // 1/2
  kReaches,    // 1
  kTieWeight,  // Of a kReaches among second of them, which add up to 1.
  kShare,      // The first times such a weight.
  kIsUnsure,   // Whether a kernel may have more than one value for it.
  kAnd,
  kOr,
  kXor,
  kLeftShift,
  kRightShift,
};

constexpr bool IsExact(Fn fn) { return fn >= Fn::kIdentity; }
constexpr bool IsAnnotation(Fn fn) { return fn >= Fn::kEither && !IsExact(fn); }
constexpr bool IsSpecial(Fn fn) {
  return fn >= Fn::kLgamma && fn <= Fn::kBetainc;
}
constexpr bool IsComparison(Fn fn) {
  return fn >= Fn::kEqual && fn <= Fn::kReaches;
}
// Of the library functions.
constexpr bool IsBinary(Fn fn) {
  return fn >= Fn::kPow && fn <= Fn::kLogAddExp;
}
constexpr bool IsActivation(Fn fn) {
  return (fn >= Fn::kSigmoid && fn <= Fn::kGelu) || fn == Fn::kRelu;
}

}  // namespace tc

#endif  // ORACLE_EXPR_FUNCTION_H_
