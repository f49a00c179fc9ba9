// The values of the real primitives, and the errors of those that have steps
// inside.
#ifndef ORACLE_BOUNDS_REAL_FUNCTIONS_H_
#define ORACLE_BOUNDS_REAL_FUNCTIONS_H_

#include "oracle/bounds/model.h"
#include "oracle/numbers/interval.h"

namespace tc {

template <typename Real>
Real Sigmoid(const Real& x) {
  const Real small = Library<Real>(Fn::kExp, -abs(x));
  return (x < 0 ? small : Real(1)) / (1 + small);
}

template <typename Real>
Real LogAddExp(const Real& a, const Real& b) {
  if (isnan(a) || isnan(b)) return a + b;
  const Real gap = a == b ? Real(0) : Real(abs(a - b));
  return std::max(a, b) + Library(Fn::kLog1p, Library<Real>(Fn::kExp, -gap));
}

template <typename Real>
Real Remainder(const Real& a, const Real& b) {
  const Real rest = Library(Fn::kFmod, a, b);
  if (rest == 0) return signbit(b) ? -0.0 : 0.0;
  return (rest < 0) != (b < 0) ? Real(rest + b) : rest;
}

// For a function of one argument, b is ignored.
template <typename Real>
Real ValueOf(Fn fn, const Real& a, const Real& b) {
  switch (fn) {
    using enum Fn;
    case kAdd:
      return a + b;
    case kSubtract:
      return a - b;
    case kMultiply:
      return a * b;
    case kSquare:
      return a * a;
    case kDivide:
    case kDivideByCount:
      return a / b;
    case kReciprocal:
      return 1 / a;
    case kFloorDivide:
      return Library<Real>(kFloor, a / b);
    case kTruncateDivide:
      return Library<Real>(kTrunc, a / b);
    case kRemainder:
      return Remainder(a, b);
    case kPow:
    case kAtan2:
    case kHypot:
    case kFmod:
      return Library(fn, a, b);
    case kLogAddExp:
      return LogAddExp(a, b);
    case kRsqrt:
      return 1 / Library(kSqrt, a);
    case kSigmoid:
      return Sigmoid(a);
    case kLogSigmoid:
      return -LogAddExp<Real>(-a, 0);
    case kSoftplus:
      return LogAddExp<Real>(a, 0);
    case kSilu:
      return a == -kInfinity ? Real(-0.0) : Real(a * Sigmoid(a));
    case kGelu:
      if (a == -kInfinity) return -0.0;
      return a / 2 * Library<Real>(kErfc, -a / Library<Real>(kSqrt, 2));
    case kAbs:
      return abs(a);
    case kNegative:
      return -a;
    case kSign:
      return a > 0 ? Real(1) : a < 0 ? Real(-1) : a;
    case kMaximum:
    case kRelu:
      return isnan(b) ? b : Higher(a, b);
    case kMinimum:
      return isnan(b) ? b : Lower(a, b);
    case kEqual:
      return a == b ? 1 : 0;
    case kNotEqual:
      return a == b ? 0 : 1;
    case kLess:
      return a < b ? 1 : 0;
    case kLessEqual:
      return a <= b ? 1 : 0;
    case kAbove:
      return a > b ? 1 : 0;
    case kStep:
      return a > b ? 1 : a == b ? 0.5 : 0;
    case kReaches:
      return a >= b ? 1 : 0;
    case kTieWeight:
      return a == 0 ? a : Real(a / b);
    case kShare:
      return b == 0 ? b : Real(a * b);
    case kIsUnsure:
      return 0;
    default:
      return fn == kIdentity || IsAnnotation(fn) ? a : Library(fn, a);
  }
}

// Both are values of the format.
inline double NextAfter(const Format& format, double from, double to) {
  if (std::isnan(from) || std::isnan(to)) return kNan;
  if (from == to) return to;
  if (from == 0) return std::copysign(format.min_subnormal(), to);
  if (std::isinf(from)) return std::copysign(format.max, from);
  const bool outward = (to > from) == (from > 0);
  const double size = std::abs(from);
  // Toward zero, the gap halves at a power of two.
  const double next = outward ? size + format.Ulp(size)
                              : size - format.Ulp(std::nextafter(size, 0.0));
  return std::copysign(format.Round(next), from);
}

// Where the limit and the formula differ, and so do libraries.
template <typename Real>
bool IsUnsettled(Fn fn, const Real& a, const Real& b) {
  const bool opposite = isinf(b) && (b < 0 ? a > 0 : a < 0);
  switch (fn) {
    case Fn::kSilu:
    case Fn::kGelu:
      return a == -kInfinity;
    case Fn::kFloorDivide:
      return (isinf(a) && !isnan(b)) || opposite;
    case Fn::kRemainder:
      return isfinite(a) && opposite;
    default:
      return false;
  }
}

// Past this, exp has underflowed or overflowed in every format.
inline constexpr double kFarthestExponent = 2000;

// exp(t) may go through exp2, whose argument t log2(e) is rounded twice.
template <typename Real>
double InnerExpUlps(const Model& model, const Real& t) {
  return model.Ulps(Fn::kExp) +
         2 * std::min(std::abs(static_cast<double>(t)), kFarthestExponent);
}

// x times a gate from 0 to 1, which may underflow.
template <typename Real>
Real GatingError(const Model& model, const Real& x, const Real& value) {
  const Format& factor = model.multiply;
  const double lost = std::max(
      model.flush ? factor.min_normal() : factor.min_subnormal(),
      model.accumulate.min_normal() * (1 + 512 * model.accumulate.epsilon()));
  const Real underflow = abs(value) <= abs(x) * lost
                             ? Real(abs(value))
                             : Real(abs(x) * factor.min_subnormal());
  return 2 * model.accumulate.epsilon() * abs(value) + underflow;
}

// What the steps before the last can add to the error of a finite value, by
// first-order analysis of each function's usual formula.
template <typename Real>
Real InnerError(const Model& model, Fn fn, const Real& a, const Real& b,
                const Real& value) {
  const double epsilon = model.accumulate.epsilon();
  const auto sigmoid_ulps = [&](const Real& sigmoid) -> Real {
    // 1 / (1 + exp(-x)), dividing through a reciprocal.
    return InnerExpUlps(model, a) * (1 - sigmoid) + model.Ulps(Fn::kDivide) + 2;
  };
  switch (fn) {
    using enum Fn;
    case kSigmoid:
      return epsilon * value * sigmoid_ulps(value);
    case kSilu:
      if (a == 0) return 0;
      return epsilon * abs(value) * sigmoid_ulps(value / a) +
             GatingError(model, a, value) +
             (value / a >= model.accumulate.min_normal()
                  ? Real(abs(a) * model.exp_flush_loss)
                  : Real(0));
    case kGelu:
      // 1 + erf cancels, so erf's error is relative to x / 2.
      return epsilon * abs(a) / 2 * (model.Ulps(kErf) + 2) +
             GatingError(model, a, value);
    case kSoftplus:
    case kLogSigmoid:
      // log1p(exp(x)), whose slope is below both 1 and the value.
      return epsilon * (InnerExpUlps(model, a) * std::min<Real>(abs(value), 1) +
                        (model.Ulps(kLog1p) + 1) * abs(value));
    case kLogAddExp: {
      // max + log1p(exp(-gap)), where the gap is rounded too.
      const Real gap = std::min<Real>(abs(a - b), 2000);
      const Real rise = std::min<Real>(Library<Real>(kExp, -gap), 0.7);
      return epsilon * rise *
                 (InnerExpUlps(model, gap) + gap + model.Ulps(kLog1p)) +
             std::min<Real>(rise, model.accumulate.min_normal());
    }
    default:
      return 0;
  }
}

}  // namespace tc

#endif  // ORACLE_BOUNDS_REAL_FUNCTIONS_H_
