#include "oracle/eval/integer.h"

#include <cassert>

namespace tc {
namespace {

// It is exact where it fits 64 bits and a sign, since a step may follow that
// does not wrap.
Int128 WrappingProduct(Int128 a, Int128 b) {
  Int128 product = 0;
  const bool overflows = __builtin_mul_overflow(a, b, &product);
  const Int128 most = UINT64_MAX;
  return overflows || product > most || product < -most
             ? Int128{static_cast<uint64_t>(product)}
             : product;
}

Int128 WrappingPower(Int128 base, Int128 exponent) {
  if (exponent >= 64 && (base > 1 || base < -1)) {
    // Only its low bits will be kept.
    uint64_t low = 1;
    for (auto square = static_cast<uint64_t>(base); exponent > 0;
         exponent >>= 1, square *= square)
      low *= (exponent & 1) != 0 ? square : 1;
    return low;
  }
  Int128 power = 1;
  for (; exponent > 0; exponent >>= 1) {
    if ((exponent & 1) != 0) power = WrappingProduct(power, base);
    base = WrappingProduct(base, base);
  }
  return power;
}

bool TruncatesUpward(Int128 a, Int128 b) {
  return (a < 0) != (b < 0) && a % b != 0;
}

}  // namespace

bool IsDefinedFor(Fn fn, Int128 b) {
  using enum Fn;
  if (fn == kLeftShift || fn == kRightShift) return b >= 0 && b < 64;
  return b != 0 || (fn != kFloorDivide && fn != kTruncateDivide &&
                    fn != kRemainder && fn != kFmod);
}

Int128 IntegerValueOf(Fn fn, Int128 a, Int128 b) {
  switch (fn) {
    using enum Fn;
      // clang-format off
    case kAdd:         return a + b;
    case kSubtract:    return a - b;
    case kMultiply:    return WrappingProduct(a, b);
    case kSquare:      return WrappingProduct(a, a);
    case kPow:         return WrappingPower(a, b);
    case kFloorDivide: return a / b - TruncatesUpward(a, b);
    case kTruncateDivide: return a / b;
    case kRemainder:   return a % b + (TruncatesUpward(a, b) ? b : 0);
    case kFmod:        return a % b;
    case kAbs:         return a < 0 ? -a : a;
    case kNegative:    return -a;
    case kSign:        return (a > 0) - (a < 0);
    case kMaximum:
    case kRelu:        return std::max(a, b);
    case kMinimum:     return std::min(a, b);
    case kEqual:       return a == b;
    case kNotEqual:    return a != b;
    case kLess:        return a < b;
    case kLessEqual:   return a <= b;
    case kAnd:         return a & b;
    case kOr:          return a | b;
    case kXor:         return a ^ b;
    case kLeftShift:   return WrappingProduct(a, Int128{1} << b);
    case kRightShift:  return a >> b;
    // clang-format on
    default:
      // What is left rounds to an integer, or changes no value.
      assert(Has(fn, FnTrait::kKeepsWhole | FnTrait::kAnnotation));
      return a;
  }
}

}  // namespace tc
