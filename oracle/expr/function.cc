#include "oracle/expr/function.h"

namespace tc {

namespace {

// It has no default, so a function without a row does not compile. The ulps are
// those of the OpenCL C specification's table for float.
constexpr FunctionInfo TraitsRow(Fn fn) {
  using enum Fn;
  using enum Slope;
  constexpr unsigned kLibrary = FnTrait::kLibrary;
  constexpr unsigned kBinary = kLibrary | FnTrait::kBinary;
  constexpr unsigned kActivation = kLibrary | FnTrait::kActivation;
  constexpr unsigned kSpecial = kLibrary | FnTrait::kSpecial;
  constexpr unsigned kExact = FnTrait::kExact;
  constexpr unsigned kMultiplies = FnTrait::kMultiplies;
  constexpr unsigned kWhole = FnTrait::kKeepsWhole;
  constexpr unsigned kInverts = FnTrait::kInverts;
  constexpr unsigned kOdd = FnTrait::kOdd;
  constexpr unsigned kCompares = kExact | FnTrait::kCompares;
  switch (fn) {
      // clang-format off
    case kAdd: case kSubtract:
      return {FnTrait::kAdds | kWhole, 0.5};
    case kMultiply: case kSquare: case kRemainder:
      return {kMultiplies | kWhole, 0.5};
    case kDivide: case kDivideByCount: case kWeight:
      return {kMultiplies, 2.5};
    case kReciprocal:  return {kMultiplies | kInverts, 2.5};
    case kFloorDivide: return {kMultiplies | kWhole, 2.5};

    case kTruncateDivide: return {kLibrary | kWhole, 2.5};
    case kDirection: return {kLibrary, 2.5};
    case kPow:       return {kBinary, 16, kValley};
    case kAtan2:     return {kBinary, 6, kValley};
    case kHypot:     return {kBinary, 4, kValley};
    case kLogAddExp: return {kBinary, 2, kMonotone};
    case kRsqrt:     return {kLibrary | kInverts, 2, kMonotone};
    case kLog1p:     return {kLibrary, 2, kMonotone};
    case kSqrt: case kExp: case kExpm1: case kLog: case kLog2: case kLog10:
      return {kLibrary, 3, kMonotone};
    case kAsin: case kAcos: case kSinh: case kAsinh: case kAcosh:
      return {kLibrary, 4, kMonotone};
    case kAtan: case kTanh: case kAtanh:
      return {kLibrary, 5, kMonotone};
    case kSin: case kCos:  return {kLibrary, 4, kWave};
    case kTan:             return {kLibrary, 5, kBranches};
    case kCosh:            return {kLibrary, 4, kValley};
    case kErf: case kErfc: return {kLibrary, 16, kMonotone};

    // The steps before their last add their own errors.
    case kSigmoid: return {kActivation | kInverts, 2, kMonotone};
    case kLogSigmoid: case kSoftplus:
      return {kActivation, 2, kMonotone};
    case kSilu: return {kActivation, 2, kValley, -1.2784645427610738};
    case kGelu: return {kActivation, 2, kValley, -0.7517915246935645};
    case kBesselI0e: case kBesselI1eCurvature: return {kSpecial, 2};
    case kBesselI1e: return {kSpecial | kOdd, 2, kUnknown, 1.5451272391638333};

    // OpenCL gives 16 to erf and tgamma, the only special functions that it has.
    case kLgamma: return {kSpecial, 16, kUnknown, 1.4616321449683623};
    case kBesselI1: case kErfinv: return {kSpecial | kOdd, 16};
    case kBesselI0: case kErfcinv: case kErfcx:
    case kNdtr: case kNdtri: case kLogNdtr: case kPolygamma: case kZeta:
    case kIgamma: case kIgammac: case kBetainc:
      return {kSpecial, 16};

    case kEither: case kFactor: case kRescaled: case kHeadroom:
    case kBelowMaximum: case kScalable: case kStored: case kRoundedTo:
    case kMayLose: case kBounded: case kUnjudgedWhere: case kScaledFactor:
    case kCutWeight: case kCutInstead: case kMoreUlps:
      return {FnTrait::kAnnotation};

    case kIdentity: case kNegative: case kSign: case kFloor: case kCeil:
    case kTrunc: case kRound: case kRoundAway:
      return {kExact | kWhole, 0, kMonotone};
    case kAbs:  return {kExact | kWhole, 0, kValley};
    case kRelu: return {kExact | FnTrait::kActivation};
    case kIsNan: case kIsInf: case kIsFinite:
      return {kExact | FnTrait::kClassifies};
    case kEqual: case kNotEqual: case kLess: case kLessEqual:
      return {kCompares | kWhole};
    case kAbove: case kStep: case kReaches:
      return {kCompares | FnTrait::kOpenAtTies};
    case kSelect: case kFmod: case kMaximum: case kMinimum:
      return {kExact | kWhole};
    case kNextAfter: case kConjugate: case kFromParts:
    case kTieWeight: case kShare: case kIsUnsure:
      return {kExact};
    case kAnd: case kOr: case kXor: case kLeftShift: case kRightShift:
    case kToInteger:
      return {kExact | kWhole | FnTrait::kOfBits};
      // clang-format on
  }
  return {};  // Of a number that names no function.
}

}  // namespace

constinit const std::array<FunctionInfo, 256> kFunctionTable = [] {
  std::array<FunctionInfo, 256> table;
  for (size_t i = 0; i < table.size(); ++i)
    table[i] = TraitsRow(static_cast<Fn>(i));
  return table;
}();

}  // namespace tc
