// How error grows through one elementwise step inside a longer formula.
#ifndef ORACLE_BOUNDS_REAL_STEPS_H_
#define ORACLE_BOUNDS_REAL_STEPS_H_

#include "oracle/bounds/model.h"
#include "oracle/bounds/real_carry.h"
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
        tiny_(model.accumulate.min_normal()),
        max_(model.largest_step),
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

  // x, which a kernel is handed, once it is rounded or cut to a format.
  Value Converted(const Value& x, const Format& format) const {
    if (!isfinite(x.value) || x.unjudged()) return x;
    if (x.magnitude() > format.max) return Value::Unjudged(x.value);
    const bool flushed = model_->flush && abs(x.value) < format.min_normal();
    return !flushed && x.exact() && RoundTo(format, x.value) == x.value
               ? x
               : Cut(x, format);
  }

  // x as a factor of a product. source is the node that it comes from.
  TC_INLINE Value Factor(const Node& source, const Value& x) const {
    if (source.rounds) return ComputedFactor(x);
    if (model_->multiply_narrows_inputs) return Converted(x, model_->multiply);
    const bool fits =
        source.inputs != 0 ||
        (x.exact() && RoundTo(model_->multiply, x.value) == x.value);
    return fits ? x : ComputedFactor(x);
  }

  bool KeepsFactors(const Node& source) const {
    return source.rounds
               ? !multiply_narrows_steps_
               : !model_->multiply_narrows_inputs && source.inputs != 0;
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
        return Rounded(Add(a, b), 1);
      case kSubtract:
        return Rounded(Add(a, {-b.value, -b.high, -b.low}), 1);
      case kMultiply:
        return Rounded(Multiply(Factor(first, a), Factor(*node.args[1], b)), 1);
      case kSquare: {
        const Value factor = Factor(first, a);
        Value square = Multiply(factor, factor);
        if (0 > square.low) square.low = 0;
        return Rounded(square, 1);
      }
      case kDivideByCount:
        // A variance is to be as accurate as the two-pass method in accumulate.
        // About a mean with fewer digits it would not be.
        if (first.reduces_by(Reduction::kRunningSum))
          return Quotient(a, b, a, Reciprocal(b));
        [[fallthrough]];
      case kDivide:
        return Quotient(a, b, Factor(first, a), ComputedFactor(Reciprocal(b)));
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
        return Function(node.fn(), a, b);
    }
  }

  Value Annotate(const Node& node, const Value& x, const Value& other) const {
    if (x.unjudged()) return x;
    Value unjudged = Value::Unjudged(x.value);
    switch (node.fn()) {
      case Fn::kEither:
        if (other.unjudged() || isfinite(x.value) != isfinite(other.value)) {
          return unjudged;
        }
        return {x.value, std::min(x.low, other.low),
                std::max(x.high, other.high)};
      case Fn::kFactor:
        return ComputedFactor(x);
      case Fn::kRescaled:
        // The 2|t| ulps of each exponential add up to those of the whole.
        return Rounded(
            x, static_cast<double>(other.value) * (model_->Ulps(Fn::kExp) + 1));
      case Fn::kBelowMaximum: {
        // However wrong both are, a kernel takes its own maximum, so it is not
        // above 0. But through exp2 it may scale and round that maximum apart.
        const Real residue = other.magnitude() * epsilon_;
        if (!(residue <= 1)) return unjudged;
        return {x.value, x.low, std::min(x.high, residue)};
      }
      case Fn::kStored:
        return isfinite(x.value) ? Cut(x, model_->narrowest_input) : x;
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

  static Value UnjudgedWhere(const Value& x, const Value& condition) {
    return condition.exact() && condition.value == 0 ? x
                                                     : Value::Unjudged(x.value);
  }

 private:
  Value RoundedAtLimits(Value x, double ulps) const {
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

  Value Cut(Value x, const Format& format) const {
    // No value is further from its neighbours than from 0.
    const auto error = [&](const Real& end) -> Real {
      if (model_->flush && abs(end) < format.min_normal()) return abs(end);
      return std::min<Real>(
          abs(end),
          std::max<Real>(abs(end) * format.epsilon(), format.min_subnormal()));
    };
    x.low -= error(x.low);
    x.high += error(x.high);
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

  TC_INLINE Value ComputedFactor(const Value& x) const {
    if (!multiply_narrows_steps_ || !isfinite(x.value) || x.unjudged())
      return x;
    // A kernel that asks for a format is taken to know its range.
    if (model_->multiply_narrows_inputs &&
        x.magnitude() > model_->multiply.max) {
      return Value::Unjudged(x.value);
    }
    return Cut(x, model_->multiply);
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
    return Rounded(y, InnerExpUlps(*model_, t.magnitude()));
  }

  Value Function(Fn fn, const Value& a, const Value& b) const {
    Value y = Carry(fn, a, b);
    if (IsUnsettled(fn, a.value, b.value)) return Value::Unjudged(y.value);
    if (y.unjudged() || isnan(y.value)) return y;
    if (isinf(y.value)) {
      // From finite arguments it is an overflow, or a division by 0.
      const bool past_this_tier =
          std::isinf(max_) && abs(a.value) != 1 && a.value != 0;
      return isinf(a.value) || isinf(b.value) || past_this_tier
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
  bool multiply_narrows_steps_;
};

}  // namespace tc

#endif  // ORACLE_BOUNDS_REAL_STEPS_H_
