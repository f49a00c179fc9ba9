// The steps that keep their first argument's value, and say more of its error.
#ifndef ORACLE_BOUNDS_REAL_ANNOTATIONS_H_
#define ORACLE_BOUNDS_REAL_ANNOTATIONS_H_

#include "oracle/bounds/real_steps.h"

TC_BEGIN_LANES

template <typename Real>
Interval<Real> UnjudgedUnlessZero(const Interval<Real>& x,
                                  const Interval<Real>& condition) {
  return UnjudgedIf(!(condition.exact() && condition.value == 0), x);
}

template <typename Real>
class Annotations {
 public:
  using Value = Interval<Real>;

  Annotations(const Model& model, const Steps<Real>& steps)
      : model_(model), steps_(steps) {}

  // fn is the node's, which a caller may know at compile time.
  TC_INLINE Value operator()(const MapNode& node, Fn fn, const Value& x,
                             const Value& other) const {
    Result returns;
    TC_RETURN_WHERE(returns, x.unjudged(), x)
    return returns.Otherwise(OfJudged(node, fn, x, other));
  }

 private:
  using Result = ReturnsInterval<Real>;

  TC_INLINE Value OfJudged(const MapNode& node, Fn fn, const Value& x,
                           const Value& other) const {
    const double epsilon = model_.accumulate.epsilon();
    switch (fn) {
      case Fn::kEither:
        return UnjudgedIf<Real>(
            other.unjudged() || isfinite(x.value) != isfinite(other.value),
            {x.value, MinOf(x.low, other.low), MaxOf(x.high, other.high)});
      case Fn::kFactor:
        return steps_.ComputedFactor(x);
      case Fn::kScaledFactor:
        return ScaledFactor(x);
      case Fn::kCutWeight:
        return CutWeight(x, other.value);
      case Fn::kCutInstead:
        return Where(steps_.IsCut(x),
                     OffByAtLeast(x, model_.multiply.epsilon()), x);
      case Fn::kRescaled:
        return steps_.Rounded(x,
                              ToDoubles(other.value) * steps_.RescalingUlps());
      case Fn::kMoreUlps:
        return steps_.Rounded(x, ToDoubles(other.value));
      case Fn::kBelowMaximum: {
        // However wrong both are, a kernel takes its own maximum, so it is not
        // above 0. But through exp2 it may scale and round that maximum apart.
        const Real residue = other.magnitude() * epsilon;
        return UnjudgedIf<Real>(!(residue <= 1),
                                {x.value, x.low, MinOf(x.high, residue)});
      }
      case Fn::kStored:
        return Stored(x);
      case Fn::kRoundedTo:
        return PerhapsRounded(x, *node.format);
      case Fn::kMayLose: {
        const Real lost = other.high * model_.Underflow().lost;
        return UnjudgedIf<Real>(other.unjudged(),
                                {x.value, x.low - lost, x.high + lost});
      }
      case Fn::kBounded:
        return UnjudgedIf(
            other.unjudged() || !isfinite(other.value),
            Where(isfinite(x.value),
                  Value::Around(x.value, other.magnitude() * epsilon), x));
      case Fn::kHeadroom:
        return UnjudgedIf(isfinite(x.value) &&
                              x.magnitude() * other.high > model_.largest_step,
                          x);
      default:
        return UnjudgedUnlessZero(x, other);
    }
  }

  // The nearest value of the format from that end inwards.
  static Real Inwards(const Format& format, const Real& end, double towards) {
    const Doubles<Real> near = ToDoubles(RoundTo(format, end));
    const auto is_outside = towards > 0 ? near < end : near > end;
    return Where(is_outside, NextAfter(format, near, towards), near);
  }

  // A forward pass may have left either neighbour of x in the format.
  [[gnu::noinline]] Value Stored(Value x) const {
    const Format& format = model_.narrowest_input;
    Result returns;
    TC_RETURN_WHERE(returns, !isfinite(x.value), x)
    const Value wide = Cuts<Real>(model_, format).AtAnyScale(x);
    TC_RETURN_WHERE(
        returns,
        format.Holds(model_.accumulate) || wide.magnitude() > format.max, wide)
    x.Include(MinOf(Inwards(format, wide.low, kInfinity), x.high));
    x.Include(MaxOf(Inwards(format, wide.high, -kInfinity), x.low));
    return returns.Otherwise(x);
  }

  [[gnu::noinline]] Value PerhapsRounded(Value x, const Format& format) const {
    Result returns;
    TC_RETURN_WHERE(returns, !isfinite(x.value), x)
    TC_RETURN_WHERE(returns, x.magnitude() > format.max,
                    Value::Unjudged(x.value))
    x.Include(RoundTo(format, x.low));
    x.Include(RoundTo(format, x.high));
    x.IncludeWhere(model_.flush && format.min_normal() > x.low &&
                       x.high > -format.min_normal(),
                   0);
    return returns.Otherwise(x);
  }

  Value ScaledFactor(const Value& x) const {
    Result returns;
    TC_RETURN_WHERE(returns, !steps_.IsCut(x), x)
    return returns.Otherwise(
        UnjudgedIf(steps_.IsPastMultiply(x), steps_.cuts().AtAnyScale(x)));
  }

  // The total is 1 at least, and its other terms may underflow as they are cut.
  Value CutWeight(const Value& x, const Real& count) const {
    Result returns;
    TC_RETURN_WHERE(returns, !steps_.IsCut(x), x)
    const Real others = MaxOf<Real>(1 - x.low, 0);
    const Real share =
        MaxOf<Real>(others * model_.multiply.epsilon(),
                    MinOf<Real>(others, count * steps_.cuts().lost()));
    const Value y = steps_.cuts().AtAnyScale(x);
    return returns.Otherwise({y.value, y.low / (1 + share),
                              y.high / MaxOf<Real>(1 - share, 1 / count)});
  }

  const Model& model_;
  const Steps<Real>& steps_;
};

TC_END_LANES

#endif  // ORACLE_BOUNDS_REAL_ANNOTATIONS_H_
