// The bound of an op of one step. Here nothing is unjudged for overflow, and
// nothing is lost to underflow.
#ifndef ORACLE_BOUNDS_REAL_ONLY_STEP_H_
#define ORACLE_BOUNDS_REAL_ONLY_STEP_H_

#include "oracle/bounds/real_steps.h"

TC_BEGIN_LANES

inline bool IsWholeQuotient(Fn fn) {
  return fn == Fn::kFloorDivide || fn == Fn::kTruncateDivide;
}

template <typename Real>
class OnlyStep {
 public:
  using Value = Interval<Real>;

  OnlyStep(const Model& model, const Steps<Real>& steps, const Node& node)
      : model_(model),
        steps_(steps),
        node_(node),
        fn_(node.fn()),
        ulps_(model.UlpsOfLastStep(fn_)),
        flushed_(model.FlushedCorrection(fn_)) {}

  TC_INLINE Value operator()(const Value& a, const Value& b) const {
    Value y = Value::Exactly(ValueOf(fn_, a.value, b.value));
    ReturnsInterval<Real> returns;
    const auto is_finite = isfinite(a.value) && isfinite(b.value);
    if (!AllLanes(is_finite)) {
      TC_RETURN_WHERE(returns, IsUnsettled(fn_, a.value, b.value),
                      Value::Unjudged(y.value))
    }
    if (IsWholeQuotient(fn_)) {
      TC_RETURN_WHERE(returns, is_finite, WholeQuotient(a.value, b.value))
    } else if (HasInnerErrors() && AnyLane(is_finite)) {
      y = Where(is_finite, WithInnerErrors(y, a, b), y);
    }
    Value allowed = WithLastUlps(y);
    if (IsGated(fn_)) {
      // With its gate cut, the product is only rounded.
      const Value cut = steps_.WithGateCut(a, y);
      for (const Real* end : {&cut.low, &cut.high})
        allowed.IncludeWhere(isfinite(y.value),
                             RoundTo(model_.last_step, *end));
    }
    return returns.Otherwise(allowed);
  }

  TC_INLINE Value WithLastUlps(const Value& y) const {
    ReturnsInterval<Real> returns;
    TC_RETURN_WHERE(returns, !isfinite(y.value) || y.unjudged(), y)
    Real error = LastError(y.value);
    if (flushed_ > 0) {
      error += Where<Real>(abs(y.value) >= model_.accumulate.min_normal(),
                           flushed_, 0);
    }
    return returns.Otherwise({y.value, y.low - error, y.high + error});
  }

 private:
  TC_INLINE bool HasInnerErrors() const {
    return (fn_ == Fn::kRemainder && model_.flush) || IsActivation(fn_) ||
           fn_ == Fn::kLogAddExp ||
           (model_.multiply_narrows_inputs &&
            (fn_ == Fn::kMultiply || fn_ == Fn::kSquare));
  }

  [[gnu::noinline]] Value WithInnerErrors(Value y, const Value& a,
                                          const Value& b) const {
    if (fn_ == Fn::kRemainder) {
      // Flushed, that has no sign to be changed by adding b.
      y.IncludeWhere(abs(Library(Fn::kFmod, a.value, b.value)) <
                         model_.last_step.min_normal(),
                     0);
      return y;
    }
    if (fn_ == Fn::kMultiply || fn_ == Fn::kSquare) {
      return steps_.Multiply(steps_.Factor(*node_.args.front(), a),
                             steps_.Factor(*node_.args.back(), b));
    }
    return Value::Around(y.value,
                         InnerError(model_, fn_, a.value, b.value, y.value));
  }

  TC_INLINE Real LastError(const Real& value) const {
    Real error = ulps_.own * UlpOf(model_.last_step, value);
    if (ulps_.of_accumulate > 0)
      error += ulps_.of_accumulate * UlpOf(model_.accumulate, value);
    return error;
  }

  // Python floors the exact quotient, and most libraries the rounded one, so
  // 1 // 0.1 is 9 or 10. Only a quotient too large to be held has an error.
  [[gnu::noinline]] Value WholeQuotient(const Real& a, const Real& b) const {
    const Fn rounding = fn_ == Fn::kFloorDivide ? Fn::kFloor : Fn::kTrunc;
    const Real quotient = a / b;
    Value y = Value::Exactly(Library(rounding, quotient));
    ReturnsInterval<Real> returns;
    TC_RETURN_WHERE(returns, !isfinite(quotient), y)
    TC_RETURN_WHERE(returns, UlpOf(model_.accumulate, quotient) >= 0.25,
                    Value::Around(y.value, MaxOf<Real>(LastError(quotient), 1)))
    for (const Format* format : {&model_.last_step, &model_.accumulate})
      y.Include(Library(rounding, RoundTo(*format, quotient)));
    y.IncludeWhere(
        model_.flush && abs(quotient) < model_.last_step.min_normal(),
        Where<Real>(signbit(quotient), -0.0, 0.0));
    return returns.Otherwise(y);
  }

  const Model& model_;
  const Steps<Real>& steps_;
  const Node& node_;
  Fn fn_;
  Model::LastUlps ulps_;
  double flushed_;
};

TC_END_LANES

#endif  // ORACLE_BOUNDS_REAL_ONLY_STEP_H_
