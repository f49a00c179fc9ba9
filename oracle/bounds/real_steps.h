// How error grows through one elementwise step inside a longer formula.
#ifndef ORACLE_BOUNDS_REAL_STEPS_H_
#define ORACLE_BOUNDS_REAL_STEPS_H_

#include "oracle/bounds/model.h"
#include "oracle/bounds/real_carry.h"
#include "oracle/bounds/real_cuts.h"
#include "oracle/bounds/sum_bounds.h"
#include "oracle/expr/allowances.h"
#include "oracle/expr/node.h"
#include "oracle/numbers/interval.h"

TC_BEGIN_LANES

template <typename Real>
class Steps {
 public:
  using Value = Interval<Real>;

  explicit Steps(const Model& model)
      : model_(&model),
        epsilon_(model.accumulate.epsilon()),
        tiny_(model.tiny),
        max_(model.largest_step),
        cuts_(model, model.multiply),
        multiply_narrows_steps_(!model.multiply.Holds(model.accumulate)) {}

  const Cuts<Real>& cuts() const { return cuts_; }

  // x as an intermediate result, with this many ulps of error. One ulp admits
  // truncation. Rounding changes no sign, which keeps a variance above 0.
  TC_INLINE Value Rounded(const Value& x, const Doubles<Real>& ulps) const {
    // On x87 each operation on an infinity or a NaN takes hundreds of cycles.
    if constexpr (std::is_same_v<Real, long double>) {
      if (!isfinite(x.low)) return RoundedAtLimits(x, ulps);
    }
    // Signs are a coin toss, so the usual case has no branch on them.
    const Doubles<Real> relative = ulps * epsilon_;
    const Value y = {x.value, x.low - abs(x.low) * relative,
                     x.high + abs(x.high) * relative};
    const auto is_usual = y.least_magnitude() >= tiny_ && y.magnitude() <= max_;
    return AllLanes(is_usual) ? y
                              : Where(is_usual, y, RoundedAtLimits(x, ulps));
  }

  // x, which a kernel is handed, once it is in accumulate.
  Value Loaded(const Value& x) const {
    const Format& format = model_->accumulate;
    Result returns;
    TC_RETURN_WHERE(returns, !isfinite(x.value) || x.unjudged(), x)
    TC_RETURN_WHERE(returns, x.magnitude() > format.max,
                    Value::Unjudged(x.value))
    TC_RETURN_WHERE(returns, Fits(x, format), x)
    return returns.Otherwise(Cuts<Real>(*model_, format).AtAnyScale(x));
  }

  // x as a factor of a product. source is the node that it comes from.
  TC_INLINE Value Factor(const Node& source, const Value& x) const {
    return KeepsFactors(source) ? x : CutFactor(source, x);
  }

  TC_INLINE Value ComputedFactor(const Value& x,
                                 Cutting cutting = Cutting::kOnce) const {
    return cutting == Cutting::kDone || !multiply_narrows_steps_
               ? x
               : Cut(x, cutting);
  }

  TC_INLINE MaskOf<Real> IsCut(const Value& x) const {
    return multiply_narrows_steps_ && isfinite(x.value) && !x.unjudged();
  }
  // A kernel that asks for a format is taken to know its range.
  TC_INLINE MaskOf<Real> IsPastMultiply(const Value& x) const {
    return model_->multiply_narrows_inputs &&
           x.magnitude() > model_->multiply.max;
  }

  TC_INLINE static Value Add(const Value& a, const Value& b) {
    const Real value = a.value + b.value;
    Result returns;
    TC_RETURN_WHERE(returns, a.unjudged() || b.unjudged(),
                    Value::Unjudged(value))
    return returns.Otherwise({value, a.low + b.low, a.high + b.high});
  }

  TC_INLINE static Value Multiply(const Value& a, const Value& b) {
    Result returns;
    TC_RETURN_WHERE(returns,
                    a.unjudged() || b.unjudged() || !isfinite(a.value) ||
                        !isfinite(b.value),
                    MultiplyAtLimits(a, b))
    const Real ends[] = {a.low * b.low, a.low * b.high, a.high * b.low,
                         a.high * b.high};
    return returns.Otherwise(
        {a.value * b.value,
         MinOf(MinOf(ends[0], ends[1]), MinOf(ends[2], ends[3])),
         MaxOf(MaxOf(ends[0], ends[1]), MaxOf(ends[2], ends[3]))});
  }

  // A step that rounds. fn is the node's, which a caller may know at compile
  // time. For a function of one argument, b is a again.
  TC_INLINE Value Step(const Node& node, Fn fn, const Value& a,
                       const Value& b) const {
    const Node& first = *node.args.front();
    switch (fn) {
      using enum Fn;
      case kAdd:
        return RoundedSum(node, a, b);
      case kSubtract:
        return RoundedSum(node, a, b.negated());
      case kMultiply:
        return RoundedProduct(node, fn, Factor(first, a),
                              Factor(*node.args[1], b));
      case kSquare: {
        const Value factor = Factor(first, a);
        return RoundedProduct(node, fn, factor, factor);
      }
      case kDivideByCount:
      case kDivide:
        return Divide(node, a, b, InverseOfDivisor(node, b));
      case kFloorDivide:
      case kTruncateDivide: {
        const Value quotient = Quotient(a, b, a, Reciprocal(b));
        return Carry(fn == kFloorDivide ? kFloor : kTrunc, quotient, quotient);
      }
      case kReciprocal:
        return Reciprocal(a);
      case kExp:
        return Exp(a);
      default:
        return Function(node, a, b);
    }
  }

  // A kernel may divide by b, or multiply by this.
  TC_INLINE Value InverseOfDivisor(const Node& node, const Value& b) const {
    return ComputedFactor(Reciprocal(b), node.as<MapNode>().is_uncut
                                             ? Cutting::kDone
                                             : CuttingOfInverse(*node.args[1]));
  }
  TC_INLINE Value Divide(const Node& node, const Value& a, const Value& b,
                         const Value& inverse) const {
    return Quotient(a, b,
                    node.as<MapNode>().is_uncut ? a : Factor(*node.args[0], a),
                    inverse);
  }

  // y is x times a gate, which is a computed factor.
  [[gnu::noinline]] Value WithGateCut(const Value& x, const Value& y) const {
    Result returns;
    TC_RETURN_WHERE(returns, !IsCut(y) || x.value == 0, y)
    TC_RETURN_WHERE(returns, !x.exact(), cuts_.AtAnyScale(cuts_.AtAnyScale(y)))
    const Value gate = Multiply(y, Value::Exactly(1 / x.value));
    TC_RETURN_WHERE(returns, !isfinite(gate.magnitude()), cuts_.AtAnyScale(y))
    const Value cut = Multiply(cuts_.Ends(cuts_.OfDivisor(gate)), x);
    return returns.Otherwise({y.value, cut.low, cut.high});
  }

  // An exponential over the total of `count` that it is in. The term errs alike
  // in both, so a weight near 1 is all but exact, however wrong its score is.
  Value Weight(const Value& term, const Value& total, const Real& count) const {
    const Real value = term.value / total.value;
    Result returns;
    TC_RETURN_WHERE(returns, term.unjudged() || total.unjudged(),
                    Value::Unjudged(value))
    TC_RETURN_WHERE(returns, !isfinite(value), Value::Exactly(value))
    const Real most_of_others = MaxOf<Real>(total.high - term.high, 0);
    const Real least_of_others = total.low - term.low;
    // The greatest term is exp(0), so no kernel's total is below a half.
    Value y = {
        value,
        Where<Real>(term.low > 0, term.low / (term.low + most_of_others), 0),
        term.high / MaxOf<Real>(total.low, 0.5)};
    const Real most = Where<Real>(least_of_others > 0,
                                  term.high / (term.high + least_of_others),
                                  1 - 2 * least_of_others);
    y.high = Where(total.low > 0, MinOf(y.high, most), y.high);
    // Only a greater term rescales it, and at most 1 / y are greater.
    const Real rescalings =
        Where<Real>(y.low * count > 1, 1 / y.low - 1, count - 1);
    return returns.Otherwise(
        Rounded(y, model_->Ulps(Fn::kDivide) + 1 +
                       ToDoubles(rescalings) * RescalingUlps()));
  }

  double RescalingUlps() const {
    return UlpsOfRescaling(model_->Ulps(Fn::kExp));
  }

 private:
  using Result = ReturnsInterval<Real>;

  TC_INLINE_VECTORS Value RoundedAtLimits(Value x,
                                          const Doubles<Real>& ulps) const {
    Result returns;
    TC_RETURN_WHERE(returns, x.unjudged() || isnan(x.value) || isinf(x.low),
                    UnjudgedIf(x.high > x.low, x))
    TC_RETURN_WHERE(returns, x.is_zero(), {x.value, -0.0, 0.0})
    const Doubles<Real> growth = 1 + ulps * epsilon_;
    const auto decay = MaxOf<Doubles<Real>>(1 - ulps * epsilon_, 0);
    x.low *= Where(0 > x.low, growth, decay);
    x.high *= Where(x.high > 0, growth, decay);
    const Value lost = {x.value,
                        Where<Real>(0 > x.low, MinOf<Real>(x.low, -tiny_), 0),
                        Where<Real>(x.high > 0, MaxOf<Real>(x.high, tiny_), 0)};
    x = Where(tiny_ > x.low && x.high > -tiny_, lost, x);
    return returns.Otherwise(UnjudgedIf(!(x.magnitude() <= max_), x));
  }

  [[gnu::noinline]] static Value MultiplyAtLimits(const Value& a,
                                                  const Value& b) {
    return UnjudgedIf(a.unjudged() || b.unjudged() ||
                          (isinf(a.value) && b.MayBeZero()) ||
                          (isinf(b.value) && a.MayBeZero()),
                      Value::Exactly(a.value * b.value));
  }

  // y comes from a and b, and is a multiple of quantum if those are exact. It
  // is then not rounded, if it has few enough digits for accumulate.
  [[gnu::noinline]] Value RoundedUnlessHeld(
      const Value& y, const Value& a, const Value& b,
      const Doubles<Real>& quantum) const {
    const Real size = abs(y.value);
    return Where(a.exact() && b.exact() && size * epsilon_ < 2 * quantum &&
                     size >= tiny_ && size <= max_ && size > 0,
                 y, Rounded(y, 1));
  }

  TC_INLINE Value RoundedSum(const Node& node, const Value& a,
                             const Value& b) const {
    const Value y = Add(a, b);
    if (!node.is_of_places) return Rounded(y, 1);
    return RoundedUnlessHeld(y, a, b,
                             MinOf(QuantumOf(a.value), QuantumOf(b.value)));
  }

  TC_INLINE Value RoundedProduct(const Node& node, Fn fn, const Value& a,
                                 const Value& b) const {
    Value y = Multiply(a, b);
    if (fn == Fn::kSquare) y.low = MaxOf<Real>(y.low, 0);
    if (!node.is_of_places) return Rounded(y, 1);
    return RoundedUnlessHeld(y, a, b, QuantumOf(a.value) * QuantumOf(b.value));
  }

  MaskOf<Real> Fits(const Value& x, const Format& format) const {
    const auto flushed = model_->flush && abs(x.value) < format.min_normal();
    return !flushed && x.exact() && RoundTo(format, x.value) == x.value;
  }

  TC_INLINE bool KeepsFactors(const Node& source) const {
    return source.rounds
               ? !multiply_narrows_steps_ || source.cutting == Cutting::kDone
               : !model_->multiply_narrows_inputs &&
                     (source.inputs != 0 || !multiply_narrows_steps_);
  }

  [[gnu::noinline]] Value Cut(const Value& x, Cutting cutting) const {
    Result returns;
    TC_RETURN_WHERE(returns, !IsCut(x), x)
    TC_RETURN_WHERE(returns, IsPastMultiply(x), Value::Unjudged(x.value))
    return returns.Otherwise(
        cuts_.Ends(cutting == Cutting::kDivisor ? cuts_.OfDivisor(x) : x));
  }

  [[gnu::noinline]] Value CutFactor(const Node& source, const Value& x) const {
    if (source.rounds) return ComputedFactor(x, source.cutting);
    Result returns;
    if (!model_->multiply_narrows_inputs) {
      TC_RETURN_WHERE(
          returns, x.exact() && RoundTo(model_->multiply, x.value) == x.value,
          x)
      return returns.Otherwise(ComputedFactor(x));
    }
    TC_RETURN_WHERE(returns, !isfinite(x.value) || x.unjudged(), x)
    TC_RETURN_WHERE(returns, IsPastMultiply(x), Value::Unjudged(x.value))
    return returns.Otherwise(
        Where(Fits(x, model_->multiply), x, cuts_.Ends(x)));
  }

  TC_INLINE_VECTORS Value Reciprocal(const Value& x) const {
    const Real value = 1 / x.value;
    Result returns;
    TC_RETURN_WHERE(returns, x.unjudged() || x.MayBeZero(),
                    Value::Unjudged(value))
    return returns.Otherwise(
        Rounded({value, 1 / x.high, 1 / x.low}, model_->Ulps(Fn::kDivide)));
  }

  // a / b, which a kernel may take as the product of these two.
  TC_INLINE_VECTORS Value Quotient(const Value& a, const Value& b,
                                   const Value& numerator,
                                   const Value& reciprocal) const {
    Value y = Rounded(Multiply(numerator, reciprocal), 1);
    y.value = a.value / b.value;
    return y;
  }

  TC_INLINE_VECTORS Value Exp(const Value& t) const {
    Value y = Value::Exactly(Library(Fn::kExp, t.value));
    Result returns;
    TC_RETURN_WHERE(returns, t.unjudged(), Value::Unjudged(y.value))
    TC_RETURN_WHERE(
        returns, t.value == -kInfinity,
        {0, 0, model_->Ulps(Fn::kExp) * UlpOf(model_->accumulate, y.value)})
    TC_RETURN_WHERE(returns, !isfinite(t.value), y)
    const auto is_narrow = t.high - t.low < 0.01;
    if (AnyLane(is_narrow)) {
      // 1 + d <= exp(d) <= 1 + d + d^2, which saves two calls.
      const Real above = t.high - t.value;
      y.low *= 1 - (t.value - t.low);
      y.high *= 1 + above + above * above;
    }
    if (returns.Meets(!is_narrow)) {
      y.low = Where(is_narrow, y.low, Library(Fn::kExp, t.low));
      y.high = Where(is_narrow, y.high, Library(Fn::kExp, t.high));
    }
    TC_RETURN_WHERE(returns, isinf(y.low) && std::isinf(max_), y)
    TC_RETURN_WHERE(returns, !isfinite(y.high), Value::Unjudged(y.value))
    // This tier may have lost it, but it is not 0.
    y.high = MaxOf<Real>(y.high, Real(tiny_) * 0.5);
    if (const double loss = model_->exp_flush_loss; loss > 0) {
      y = Where<Value>(y.high >= tiny_,
                       {y.value, MaxOf<Real>(y.low - loss, 0), y.high + loss},
                       y);
    }
    return returns.Otherwise(Rounded(y, InnerExpUlps(*model_, t.magnitude())));
  }

  // From finite arguments an infinite result is an overflow, or a division by
  // 0.
  MaskOf<Real> IsRightlyInfinite(const Node& node, const Value& a,
                                 const Value& b) const {
    const Fn fn = node.fn();
    const auto past_this_tier =
        std::isinf(max_) && abs(a.value) != 1 && a.value != 0;
    // As of a mask. In a gradient, the data's own 0 is a pole.
    const bool has_exact_pole =
        (!model_->is_gradient || node.is_of_places) &&
        (fn == Fn::kLog || fn == Fn::kLog2 || fn == Fn::kLog10);
    return isinf(a.value) || isinf(b.value) || past_this_tier ||
           (has_exact_pole && a.is_zero());
  }

  [[gnu::noinline]] Value Function(const Node& node, const Value& a,
                                   const Value& b) const {
    const Fn fn = node.fn();
    Value y = Carry(fn, a, b);
    Result returns;
    TC_RETURN_WHERE(returns, IsUnsettled(fn, a.value, b.value),
                    Value::Unjudged(y.value))
    TC_RETURN_WHERE(returns, y.unjudged() || isnan(y.value), y)
    TC_RETURN_WHERE(returns, isinf(y.value),
                    UnjudgedIf(!IsRightlyInfinite(node, a, b), y))
    Real error = InnerError(*model_, fn, a.value, b.value, y.value);
    // That error changes too little across a narrow interval to matter.
    const auto is_wide = a.high - a.low > abs(a.value) / 64;
    if (IsActivation(fn) && returns.Meets(is_wide)) {
      for (const Real* end : {&a.low, &a.high}) {
        const Real there =
            InnerError(*model_, fn, *end, *end, ValueOf(fn, *end, *end));
        error = Where(is_wide, MaxOf(error, there), error);
      }
    }
    y.low -= error;
    y.high += error;
    if (IsGated(fn)) y = WithGateCut(a, y);
    double ulps = model_->Ulps(fn);
    if (fn == Fn::kRsqrt)
      ulps = model_->Ulps(Fn::kSqrt) + model_->Ulps(Fn::kDivide);
    // No result is nearer than its rounding, whatever `ulps` says.
    return returns.Otherwise(Rounded(y, std::max(ulps, 1.0)));
  }

  const Model* model_;
  double epsilon_;
  double tiny_;
  double max_;
  Cuts<Real> cuts_;
  bool multiply_narrows_steps_;
};

TC_END_LANES

#endif  // ORACLE_BOUNDS_REAL_STEPS_H_
