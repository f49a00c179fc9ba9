// The values of the real primitives, and the errors of those that have steps
// inside.
#ifndef ORACLE_BOUNDS_REAL_FUNCTIONS_H_
#define ORACLE_BOUNDS_REAL_FUNCTIONS_H_

#include "oracle/bounds/model.h"
#include "oracle/numbers/interval.h"

TC_BEGIN_LANES

template <typename Real>
Real Sigmoid(const Real& x) {
  const Real small = Library<Real>(Fn::kExp, -abs(x));
  return Where<Real>(x < 0, small, 1) / (1 + small);
}

template <typename Real>
Real LogAddExp(const Real& a, const Real& b) {
  Returns<Real, Real> returns;
  TC_RETURN_WHERE(returns, isnan(a) || isnan(b), a + b)
  const Real gap = Where<Real>(a == b, 0, abs(a - b));
  return returns.Otherwise(MaxOf(a, b) +
                           Library(Fn::kLog1p, Library<Real>(Fn::kExp, -gap)));
}

template <typename Real>
Real Remainder(const Real& a, const Real& b) {
  const Real rest = Library(Fn::kFmod, a, b);
  return Where<Real>(rest == 0, Where<Real>(signbit(b), -0.0, 0.0),
                     Where<Real>((rest < 0) != (b < 0), rest + b, rest));
}

template <typename Real>
Real OneWhere(MaskOf<Real> condition) {
  return Where<Real>(condition, 1, 0);
}

template <typename Real>
[[gnu::noinline]] Real OtherValueOf(Fn fn, const Real& a, const Real& b) {
  switch (fn) {
    using enum Fn;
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
      return Where<Real>(a == -kInfinity, -0.0, a * Sigmoid(a));
    case kGelu:
      return Where<Real>(
          a == -kInfinity, -0.0,
          a / 2 * Library<Real>(kErfc, -a / Library<Real>(kSqrt, 2)));
    case kNegative:
      return -a;
    case kSign:
      return Where<Real>(a > 0, 1, Where<Real>(a < 0, -1, a));
    case kEqual:
      return OneWhere<Real>(a == b);
    case kNotEqual:
      return OneWhere<Real>(!(a == b));
    case kLess:
      return OneWhere<Real>(a < b);
    case kLessEqual:
      return OneWhere<Real>(a <= b);
    case kAbove:
      return OneWhere<Real>(a > b);
    case kStep:
      return Where<Real>(a == b, 0.5, OneWhere<Real>(a > b));
    case kReaches:
      return OneWhere<Real>(a >= b);
    case kTieWeight:
      return Where<Real>(a == 0, a, a / b);
    case kShare:
      return Where<Real>(b == 0, b, a * b);
    case kIsUnsure:
      return 0;
    default:
      return fn == kIdentity || IsAnnotation(fn) ? a : Library(fn, a);
  }
}

// For a function of one argument, b is ignored.
template <typename Real>
TC_INLINE inline Real ValueOf(Fn fn, const Real& a, const Real& b) {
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
    case kAbs:
      return abs(a);
    case kMaximum:
    case kRelu:
      return Where(isnan(b), b, Higher(a, b));
    case kMinimum:
      return Where(isnan(b), b, Lower(a, b));
    default:
      return OtherValueOf(fn, a, b);
  }
}

// Both are values of the format.
template <typename Real = double>
Real NextAfter(const Format& format, const Real& from,
               const std::type_identity_t<Real>& to) {
  Returns<Real, Real> returns;
  TC_RETURN_WHERE(returns, isnan(from) || isnan(to), kNan)
  TC_RETURN_WHERE(returns, from == to, to)
  TC_RETURN_WHERE(returns, from == 0, copysign(format.min_subnormal(), to))
  TC_RETURN_WHERE(returns, isinf(from), copysign(format.max, from))
  const Real size = abs(from);
  // Toward zero, the gap halves at a power of two.
  const Real next =
      Where<Real>((to > from) != (from > 0),
                  size - UlpOf(format, FromBits(ToBits(size) - 1)),
                  size + UlpOf(format, size));
  return returns.Otherwise(copysign(RoundTo(format, next), from));
}

// Where the limit and the formula differ, and so do libraries.
template <typename Real>
MaskOf<Real> IsUnsettled(Fn fn, const Real& a, const Real& b) {
  const auto opposite = (b == -kInfinity && a > 0) || (b == kInfinity && a < 0);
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
Doubles<Real> InnerExpUlps(const Model& model, const Real& t) {
  return model.Ulps(Fn::kExp) +
         2 * MinOf<Doubles<Real>>(abs(ToDoubles(t)), kFarthestExponent);
}

// x times a gate from 0 to 1, which may underflow.
template <typename Real>
Real GatingError(const Model& model, const Real& x, const Real& value) {
  const Format& factor = model.multiply;
  const double lost = std::max(
      model.flush ? factor.min_normal() : factor.min_subnormal(),
      model.accumulate.min_normal() * (1 + 512 * model.accumulate.epsilon()));
  const Real underflow = Where<Real>(abs(value) <= abs(x) * lost, abs(value),
                                     abs(x) * factor.min_subnormal());
  return 2 * model.accumulate.epsilon() * abs(value) + underflow;
}

// 1 / (1 + exp(-x)), dividing through a reciprocal.
template <typename Real>
Real SigmoidUlps(const Model& model, const Real& x, const Real& sigmoid) {
  return InnerExpUlps(model, x) * (1 - sigmoid) + model.Ulps(Fn::kDivide) + 2;
}

// What the steps before the last can add to the error of a finite value, by
// first-order analysis of each function's usual formula.
template <typename Real>
Real InnerError(const Model& model, Fn fn, const Real& a, const Real& b,
                const Real& value) {
  const double epsilon = model.accumulate.epsilon();
  switch (fn) {
    using enum Fn;
    case kSigmoid:
      return epsilon * value * SigmoidUlps(model, a, value);
    case kSilu: {
      const Real gate = value / a;
      return Where<Real>(a == 0, 0,
                         epsilon * abs(value) * SigmoidUlps(model, a, gate) +
                             GatingError(model, a, value) +
                             Where<Real>(gate >= model.accumulate.min_normal(),
                                         abs(a) * model.exp_flush_loss, 0));
    }
    case kGelu:
      // 1 + erf cancels, so erf's error is relative to x / 2.
      return epsilon * abs(a) / 2 * (model.Ulps(kErf) + 2) +
             GatingError(model, a, value);
    case kSoftplus:
    case kLogSigmoid:
      // log1p(exp(x)), whose slope is below both 1 and the value.
      return epsilon * (InnerExpUlps(model, a) * MinOf<Real>(abs(value), 1) +
                        (model.Ulps(kLog1p) + 1) * abs(value));
    case kLogAddExp: {
      // max + log1p(exp(-gap)), where the gap is rounded too.
      const Real gap = MinOf<Real>(abs(a - b), 2000);
      const Real rise = MinOf<Real>(Library<Real>(kExp, -gap), 0.7);
      return epsilon * rise *
                 (InnerExpUlps(model, gap) + gap + model.Ulps(kLog1p)) +
             MinOf<Real>(rise, model.accumulate.min_normal());
    }
    default:
      return 0;
  }
}

// Of a result of that size, under the contract's max_error.
template <typename Real>
Real StatedError(const Model& model, const Real& size) {
  const MaxError& stated = *model.max_error;
  const Real ulp = UlpOf(*Info(model.output).format, size);
  return MaxOf<Real>(MaxOf<Real>(ulp * stated.ulps, stated.absolute),
                     size * stated.relative);
}

TC_END_LANES

#endif  // ORACLE_BOUNDS_REAL_FUNCTIONS_H_
