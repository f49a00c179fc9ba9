#include "oracle/eval/integer.h"

#include <cassert>

namespace tc {
namespace {

uint64_t WrappingProduct(Int128 a, Int128 b) {
  return static_cast<uint64_t>(a) * static_cast<uint64_t>(b);
}

uint64_t WrappingPower(Int128 base, Int128 exponent) {
  uint64_t power = 1;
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
      assert(fn == kIdentity || IsAnnotation(fn));
      return a;
  }
}

}  // namespace tc
