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

// A call would cost more than one of these steps does, but for the slow tier.
#ifndef TC_INLINE
#define TC_INLINE [[gnu::always_inline]]
#endif

namespace tc {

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

  // x as an intermediate result, with this many ulps of error. One ulp admits
  // truncation. Rounding changes no sign, which keeps a variance above 0.
  TC_INLINE Value Rounded(const Value& x, double ulps) const {
    // Signs are a coin toss, so the usual case has no branch on them.
    const double relative = ulps * epsilon_;
    const Value y = {x.value, x.low - abs(x.low) * relative,
                     x.high + abs(x.high) * relative};
    const Real least = std::max<Real>(y.low, -y.high);
    return least >= tiny_ && y.magnitude() <= max_ ? y
                                                   : RoundedAtLimits(x, ulps);
  }

  // x, which a kernel is handed, once it is in accumulate.
  Value Loaded(const Value& x) const {
    const Format& format = model_->accumulate;
    if (!isfinite(x.value) || x.unjudged()) return x;
    if (x.magnitude() > format.max) return Value::Unjudged(x.value);
    return Fits(x, format) ? x : Cuts<Real>(*model_, format).AtAnyScale(x);
  }

  // x as a factor of a product. source is the node that it comes from.
  TC_INLINE Value Factor(const Node& source, const Value& x) const {
    if (source.rounds) return ComputedFactor(x, source.cutting);
    if (model_->multiply_narrows_inputs) return NarrowedInput(x);
    const bool fits =
        source.inputs != 0 ||
        (x.exact() && RoundTo(model_->multiply, x.value) == x.value);
    return fits ? x : ComputedFactor(x);
  }

  bool KeepsFactors(const Node& source) const {
    return source.rounds
               ? !multiply_narrows_steps_ || source.cutting == Cutting::kDone
               : !model_->multiply_narrows_inputs && source.inputs != 0;
  }

  TC_INLINE Value ComputedFactor(const Value& x,
                                 Cutting cutting = Cutting::kOnce) const {
    if (cutting == Cutting::kDone || !IsCut(x)) return x;
    if (IsPastMultiply(x)) return Value::Unjudged(x.value);
    return cuts_.Ends(cutting == Cutting::kDivisor ? cuts_.OfDivisor(x) : x);
  }

  static Value Add(const Value& a, const Value& b) {
    if (a.unjudged() || b.unjudged()) return Value::Unjudged(a.value + b.value);
    return {a.value + b.value, a.low + b.low, a.high + b.high};
  }

  TC_INLINE static Value Multiply(const Value& a, const Value& b) {
    const Real value = a.value * b.value;
    if (a.unjudged() || b.unjudged()) return Value::Unjudged(value);
    if (!isfinite(a.value) || !isfinite(b.value)) {
      const bool by_zero = (isinf(a.value) && b.MayBeZero()) ||
                           (isinf(b.value) && a.MayBeZero());
      return by_zero ? Value::Unjudged(value) : Value::Exactly(value);
    }
    const Real ends[] = {a.low * b.low, a.low * b.high, a.high * b.low,
                         a.high * b.high};
    return {value,
            std::min(std::min(ends[0], ends[1]), std::min(ends[2], ends[3])),
            std::max(std::max(ends[0], ends[1]), std::max(ends[2], ends[3]))};
  }

  // A step that rounds. For a function of one argument, b is a again.
  TC_INLINE Value Step(const Node& node, const Value& a, const Value& b) const {
    const Node& first = *node.args.front();
    switch (node.fn()) {
      using enum Fn;
      case kAdd:
        return RoundedSum(node, a, b);
      case kSubtract:
        return RoundedSum(node, a, {-b.value, -b.high, -b.low});
      case kMultiply:
        return RoundedProduct(node, Factor(first, a), Factor(*node.args[1], b));
      case kSquare: {
        const Value factor = Factor(first, a);
        return RoundedProduct(node, factor, factor);
      }
      case kDivideByCount:
        if (node.as<MapNode>().is_uncut)
          return Quotient(a, b, a, Reciprocal(b));
        [[fallthrough]];
      case kDivide:
        return Quotient(
            a, b, Factor(first, a),
            ComputedFactor(Reciprocal(b), CuttingOfInverse(*node.args[1])));
      case kFloorDivide:
      case kTruncateDivide: {
        const Value quotient = Quotient(a, b, a, Reciprocal(b));
        return Carry(node.fn() == kFloorDivide ? kFloor : kTrunc, quotient,
                     quotient);
      }
      case kReciprocal:
        return Reciprocal(a);
      case kExp:
        return Exp(a);
      default:
        return Function(node, a, b);
    }
  }

  // fn is the node's, which a caller may know at compile time.
  Value Annotate(const Node& node, Fn fn, const Value& x,
                 const Value& other) const {
    if (x.unjudged()) return x;
    Value unjudged = Value::Unjudged(x.value);
    switch (fn) {
      case Fn::kEither:
        if (other.unjudged() || isfinite(x.value) != isfinite(other.value)) {
          return unjudged;
        }
        return {x.value, std::min(x.low, other.low),
                std::max(x.high, other.high)};
      case Fn::kFactor:
        return ComputedFactor(x);
      case Fn::kScaledFactor:
        return ScaledFactor(x);
      case Fn::kCutWeight:
        return CutWeight(x, other.value);
      case Fn::kCutInstead:
        return IsCut(x) ? OffByAtLeast(x, model_->multiply.epsilon()) : x;
      case Fn::kRescaled:
        return Rounded(x, static_cast<double>(other.value) * RescalingUlps());
      case Fn::kMoreUlps:
        return Rounded(x, static_cast<double>(other.value));
      case Fn::kBelowMaximum: {
        // However wrong both are, a kernel takes its own maximum, so it is not
        // above 0. But through exp2 it may scale and round that maximum apart.
        const Real residue = other.magnitude() * epsilon_;
        if (!(residue <= 1)) return unjudged;
        return {x.value, x.low, std::min(x.high, residue)};
      }
      case Fn::kStored:
        return isfinite(x.value) ? Stored(x) : x;
      case Fn::kRoundedTo:
        return PerhapsRounded(x, *node.as<MapNode>().format);
      case Fn::kMayLose: {
        if (other.unjudged()) return unjudged;
        const Real lost = other.high * model_->Underflow().lost;
        return {x.value, x.low - lost, x.high + lost};
      }
      case Fn::kBounded:
        if (other.unjudged() || !isfinite(other.value)) return unjudged;
        return isfinite(x.value)
                   ? Value::Around(x.value, other.magnitude() * epsilon_)
                   : x;
      case Fn::kHeadroom:
        return isfinite(x.value) && x.magnitude() * other.high > max_ ? unjudged
                                                                      : x;
      default:
        return UnjudgedWhere(x, other);
    }
  }

  // y is x times a gate, which is a computed factor.
  Value WithGateCut(const Value& x, const Value& y) const {
    if (!IsCut(y) || x.value == 0) return y;
    if (!x.exact()) return cuts_.AtAnyScale(cuts_.AtAnyScale(y));
    const Value gate = Multiply(y, Value::Exactly(1 / x.value));
    if (!isfinite(gate.magnitude())) return cuts_.AtAnyScale(y);
    Value cut = Multiply(cuts_.Ends(cuts_.OfDivisor(gate)), x);
    cut.value = y.value;
    return cut;
  }

  // An exponential over the total of `count` that it is in. The term errs alike
  // in both, so a weight near 1 is all but exact, however wrong its score is.
  Value Weight(const Value& term, const Value& total, const Real& count) const {
    const Real value = term.value / total.value;
    if (term.unjudged() || total.unjudged()) return Value::Unjudged(value);
    if (!isfinite(value)) return Value::Exactly(value);
    const Real most_of_others = std::max<Real>(total.high - term.high, 0);
    const Real least_of_others = total.low - term.low;
    // The greatest term is exp(0), so no kernel's total is below a half.
    Value y = {value, 0, term.high / std::max<Real>(total.low, 0.5)};
    if (term.low > 0) y.low = term.low / (term.low + most_of_others);
    if (total.low > 0) {
      y.high = std::min<Real>(
          y.high, least_of_others > 0
                      ? Real(term.high / (term.high + least_of_others))
                      : Real(1 - 2 * least_of_others));
    }
    // Only a greater term rescales it, and at most 1 / y are greater.
    const Real rescalings =
        y.low * count > 1 ? Real(1 / y.low - 1) : Real(count - 1);
    return Rounded(y, model_->Ulps(Fn::kDivide) + 1 +
                          static_cast<double>(rescalings) * RescalingUlps());
  }

  static Value UnjudgedWhere(const Value& x, const Value& condition) {
    return condition.exact() && condition.value == 0 ? x
                                                     : Value::Unjudged(x.value);
  }

 private:
  [[gnu::noinline]] Value RoundedAtLimits(Value x, double ulps) const {
    if (x.unjudged() || isnan(x.value) || isinf(x.low)) {
      return x.high > x.low ? Value::Unjudged(x.value) : x;
    }
    if (x.low == 0 && x.high == 0) return {x.value, -0.0, 0.0};
    const double growth = 1 + ulps * epsilon_;
    const double decay = std::max(1 - ulps * epsilon_, 0.0);
    x.low *= 0 > x.low ? growth : decay;
    x.high *= x.high > 0 ? growth : decay;
    if (tiny_ > x.low && x.high > -tiny_) {
      x.low = 0 > x.low ? std::min<Real>(x.low, -tiny_) : Real(0);
      x.high = x.high > 0 ? std::max<Real>(x.high, tiny_) : Real(0);
    }
    return x.magnitude() <= max_ ? x : Value::Unjudged(x.value);
  }

  double RescalingUlps() const {
    return UlpsOfRescaling(model_->Ulps(Fn::kExp));
  }

  // Whether a result of exact operands, which is a multiple of quantum, has few
  // enough digits for accumulate.
  bool IsHeld(const Value& y, double quantum) const {
    const Real size = abs(y.value);
    return size * epsilon_ < 2 * quantum && size >= tiny_ && size <= max_ &&
           size > 0;
  }

  TC_INLINE Value RoundedSum(const Node& node, const Value& a,
                             const Value& b) const {
    const Value y = Add(a, b);
    return node.is_of_places && a.exact() && b.exact() &&
                   IsHeld(y, std::min(QuantumOf(a.value), QuantumOf(b.value)))
               ? y
               : Rounded(y, 1);
  }

  TC_INLINE Value RoundedProduct(const Node& node, const Value& a,
                                 const Value& b) const {
    Value y = Multiply(a, b);
    if (node.fn() == Fn::kSquare && 0 > y.low) y.low = 0;
    return node.is_of_places && a.exact() && b.exact() &&
                   IsHeld(y, QuantumOf(a.value) * QuantumOf(b.value))
               ? y
               : Rounded(y, 1);
  }

  bool Fits(const Value& x, const Format& format) const {
    const bool flushed = model_->flush && abs(x.value) < format.min_normal();
    return !flushed && x.exact() && RoundTo(format, x.value) == x.value;
  }

  Value NarrowedInput(const Value& x) const {
    if (!isfinite(x.value) || x.unjudged()) return x;
    if (IsPastMultiply(x)) return Value::Unjudged(x.value);
    return Fits(x, model_->multiply) ? x : cuts_.Ends(x);
  }

  // A forward pass may have left either neighbour of x in the format.
  Value Stored(Value x) const {
    const Format& format = model_->narrowest_input;
    Value wide = Cuts<Real>(*model_, format).AtAnyScale(x);
    if (format.Holds(model_->accumulate) || wide.magnitude() > format.max)
      return wide;
    const auto inwards = [&](const Real& end, double towards) {
      const auto near = static_cast<double>(RoundTo(format, end));
      return (towards > 0 ? near < end : near > end)
                 ? NextAfter(format, near, towards)
                 : near;
    };
    x.Include(std::min<Real>(inwards(wide.low, kInfinity), x.high));
    x.Include(std::max<Real>(inwards(wide.high, -kInfinity), x.low));
    return x;
  }

  Value PerhapsRounded(Value x, const Format& format) const {
    if (!isfinite(x.value)) return x;
    if (x.magnitude() > format.max) return Value::Unjudged(x.value);
    x.Include(RoundTo(format, x.low));
    x.Include(RoundTo(format, x.high));
    if (model_->flush && format.min_normal() > x.low &&
        x.high > -format.min_normal()) {
      x.Include(0);
    }
    return x;
  }

  TC_INLINE bool IsCut(const Value& x) const {
    return multiply_narrows_steps_ && isfinite(x.value) && !x.unjudged();
  }
  // A kernel that asks for a format is taken to know its range.
  TC_INLINE bool IsPastMultiply(const Value& x) const {
    return model_->multiply_narrows_inputs &&
           x.magnitude() > model_->multiply.max;
  }

  Value ScaledFactor(const Value& x) const {
    if (!IsCut(x)) return x;
    return IsPastMultiply(x) ? Value::Unjudged(x.value) : cuts_.AtAnyScale(x);
  }

  // The total is 1 at least, and its other terms may underflow as they are cut.
  Value CutWeight(const Value& x, const Real& count) const {
    if (!IsCut(x)) return x;
    const Real others = std::max<Real>(1 - x.low, 0);
    const Real share =
        std::max<Real>(others * model_->multiply.epsilon(),
                       std::min<Real>(others, count * cuts_.lost()));
    const Value y = cuts_.AtAnyScale(x);
    return {y.value, y.low / (1 + share),
            y.high / std::max<Real>(1 - share, 1 / count)};
  }

  Value Reciprocal(const Value& x) const {
    const Real value = 1 / x.value;
    if (x.unjudged() || x.MayBeZero()) return Value::Unjudged(value);
    return Rounded({value, 1 / x.high, 1 / x.low}, model_->Ulps(Fn::kDivide));
  }

  // a / b, which a kernel may take as the product of these two.
  Value Quotient(const Value& a, const Value& b, const Value& numerator,
                 const Value& reciprocal) const {
    Value y = Rounded(Multiply(numerator, reciprocal), 1);
    y.value = a.value / b.value;
    return y;
  }

  Value Exp(const Value& t) const {
    Value y = Value::Exactly(Library(Fn::kExp, t.value));
    if (t.unjudged()) return Value::Unjudged(y.value);
    if (t.value == -kInfinity) {
      return {0, 0,
              model_->Ulps(Fn::kExp) * model_->accumulate.min_subnormal()};
    }
    if (!isfinite(t.value)) return y;
    const Real above = t.high - t.value;
    if (t.high - t.low < 0.01) {
      // 1 + d <= exp(d) <= 1 + d + d^2, which saves two calls.
      y.low *= 1 - (t.value - t.low);
      y.high *= 1 + above + above * above;
    } else {
      y.low = Library(Fn::kExp, t.low);
      y.high = Library(Fn::kExp, t.high);
    }
    if (isinf(y.low) && std::isinf(max_)) return y;
    if (!isfinite(y.high)) return Value::Unjudged(y.value);
    // This tier may have lost it, but it is not 0.
    y.high = std::max<Real>(y.high, tiny_ / 2);
    if (const double loss = model_->exp_flush_loss;
        loss > 0 && y.high >= tiny_) {
      y.low = std::max<Real>(y.low - loss, 0);
      y.high += loss;
    }
    return Rounded(y, InnerExpUlps(*model_, t.magnitude()));
  }

  Value Function(const Node& node, const Value& a, const Value& b) const {
    const Fn fn = node.fn();
    Value y = Carry(fn, a, b);
    if (IsUnsettled(fn, a.value, b.value)) return Value::Unjudged(y.value);
    if (y.unjudged() || isnan(y.value)) return y;
    if (isinf(y.value)) {
      // From finite arguments it is an overflow, or a division by 0.
      const bool past_this_tier =
          std::isinf(max_) && abs(a.value) != 1 && a.value != 0;
      // As of a mask. In a gradient, the data's own 0 is a pole.
      const bool is_exact =
          a.low == 0 && a.high == 0 &&
          (!model_->is_gradient || node.is_of_places) &&
          (fn == Fn::kLog || fn == Fn::kLog2 || fn == Fn::kLog10);
      return isinf(a.value) || isinf(b.value) || past_this_tier || is_exact
                 ? y
                 : Value::Unjudged(y.value);
    }
    Real error = InnerError(*model_, fn, a.value, b.value, y.value);
    // That error changes too little across a narrow interval to matter.
    if (IsActivation(fn) && a.high - a.low > abs(a.value) / 64) {
      for (const Real* end : {&a.low, &a.high}) {
        error = std::max(error, InnerError(*model_, fn, *end, *end,
                                           ValueOf(fn, *end, *end)));
      }
    }
    y.low -= error;
    y.high += error;
    if (IsGated(fn)) y = WithGateCut(a, y);
    double ulps = model_->Ulps(fn);
    if (fn == Fn::kRsqrt)
      ulps = model_->Ulps(Fn::kSqrt) + model_->Ulps(Fn::kDivide);
    // No result is nearer than its rounding, whatever `ulps` says.
    return Rounded(y, std::max(ulps, 1.0));
  }

  const Model* model_;
  double epsilon_;
  double tiny_;
  double max_;
  Cuts<Real> cuts_;
  bool multiply_narrows_steps_;
};

}  // namespace tc

#endif  // ORACLE_BOUNDS_REAL_STEPS_H_
