// The elementwise primitives. function.cc has the table of their traits.
#ifndef ORACLE_EXPR_FUNCTION_H_
#define ORACLE_EXPR_FUNCTION_H_

#include <array>
#include <cstddef>
#include <cstdint>

namespace tc {

// Their order means nothing.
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
  kWeight,     // A term over the total that it is in, of third terms.

  // The special functions. Those with parameters take them first.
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
  kScaledFactor,  // The same, but at a scale that is not known.
  kCutWeight,     // The same, in its total of second terms too.
  kCutInstead,    // One such cut may take the place of those on its way.
  kRescaled,      // It may be multiplied by an exponential, second times over.
  kMoreUlps,      // It may be off by second more ulps of `accumulate`.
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
  kToInteger,  // Of the node's dtype. It truncates a float, and wraps an
               // integer.
};

// Bits.
struct FnTrait {
  static constexpr unsigned kAdds = 1;
  static constexpr unsigned kMultiplies = 2;  // Or divides.
  static constexpr unsigned kLibrary = 4;     // It takes many operations.
  static constexpr unsigned kBinary = 8;      // Of a library function.
  static constexpr unsigned kActivation = 16;
  static constexpr unsigned kSpecial = 32;
  static constexpr unsigned kAnnotation = 64;
  static constexpr unsigned kExact = 128;
  static constexpr unsigned kClassifies = 256;
  static constexpr unsigned kCompares = 512;
  static constexpr unsigned kOpenAtTies = 1024;  // Even between exact values.
  static constexpr unsigned kOdd = 2048;  // Its zero at 0 has that zero's sign.
  static constexpr unsigned kKeepsWhole = 4096;  // Integers give an integer.
  static constexpr unsigned kInverts = 8192;     // It is 1 over something.
  static constexpr unsigned kOfBits = 16384;
};

// How a function carries its argument's error.
enum class Slope : uint8_t {
  kUnknown,  // An inexact argument leaves the result unjudged.
  kMonotone,
  kValley,    // Monotone in each argument, on each side of its turn.
  kWave,      // The sine and the cosine.
  kBranches,  // It rises from one pole to the next.
};

struct FunctionInfo {
  unsigned traits = 0;
  double ulps = 0;  // The default for its last step.
  Slope slope = Slope::kUnknown;
  double turn = 0;
};

extern const std::array<FunctionInfo, 256> kFunctionTable;

inline const FunctionInfo& Info(Fn fn) {
  return kFunctionTable[static_cast<std::size_t>(fn)];
}
inline bool Has(Fn fn, unsigned trait) {
  return (Info(fn).traits & trait) != 0;
}

inline bool IsAddition(Fn fn) { return Has(fn, FnTrait::kAdds); }
inline bool IsLibraryFunction(Fn fn) { return Has(fn, FnTrait::kLibrary); }
inline bool IsBinary(Fn fn) { return Has(fn, FnTrait::kBinary); }
inline bool IsActivation(Fn fn) { return Has(fn, FnTrait::kActivation); }
// x times a gate from 0 to 1.
inline bool IsGated(Fn fn) { return fn == Fn::kSilu || fn == Fn::kGelu; }
inline bool IsSpecial(Fn fn) { return Has(fn, FnTrait::kSpecial); }
inline bool IsAnnotation(Fn fn) { return Has(fn, FnTrait::kAnnotation); }
inline bool IsExact(Fn fn) { return Has(fn, FnTrait::kExact); }
inline bool IsComparison(Fn fn) { return Has(fn, FnTrait::kCompares); }

}  // namespace tc

#endif  // ORACLE_EXPR_FUNCTION_H_
