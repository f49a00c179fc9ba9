// Steps on integers among real values. They are exact, but an integer that
// comes from a float may be any of several.
#ifndef ORACLE_EVAL_WHOLE_STEPS_H_
#define ORACLE_EVAL_WHOLE_STEPS_H_

#include <algorithm>
#include <optional>

#include "oracle/bounds/real_steps.h"
#include "oracle/eval/integer.h"

namespace tc {

inline bool IsWholeStep(const Node& node) {
  const Fn fn = node.fn();
  return Has(fn, FnTrait::kOfBits) ||
         (node.holds_integers && Has(fn, FnTrait::kKeepsWhole) &&
          (!IsExact(fn) || fn == Fn::kFmod));
}

template <typename Real>
class WholeSteps {
 public:
  using Value = Interval<Real>;

  // No integer past `most` is sure to be held exactly.
  WholeSteps(const Node& node, double most) : node_(node), most_(most) {}

  // For a function of one argument, b is a again.
  Value operator()(const Value& a, const Value& b) const {
    if (node_.fn() == Fn::kToInteger) return Converted(a);
    const Value x = Whole(*node_.args.front(), a);
    const Value y = Whole(*node_.args.back(), b);
    if (!IsKnown(x) || !IsKnown(y) || !IsDefined(y.value))
      return Value::Unjudged(0);
    Value result = Spread(x, y);
    result.value = ToReal(
        IntegerValueOf(node_.fn(), ToInteger(x.value), ToInteger(y.value)));
    // A product that is this large has been wrapped.
    const bool may_wrap =
        node_.fn() == Fn::kLeftShift
            ? !(abs(x.value) * PowerOfTwo(static_cast<int>(y.value)) <= most_)
            : result.magnitude() > most_;
    if (may_wrap || !(abs(result.value) <= most_))
      return Value::Unjudged(result.value);
    return x.exact() && y.exact() ? Value::Exactly(result.value) : result;
  }

 private:
  static Int128 ToInteger(const Real& x) {
    return static_cast<Int128>(static_cast<Scalar>(x));
  }
  static Real ToReal(Int128 x) { return Real(static_cast<Scalar>(x)); }

  // Without what converting it to a float might cost.
  static Value Whole(const Node& source, const Value& x) {
    if (x.unjudged()) return x;
    if (source.is_integer || source.is<ConstantNode>())
      return Value::Exactly(x.value);
    return {x.value, Library(Fn::kCeil, x.low), Library(Fn::kFloor, x.high)};
  }

  bool IsKnown(const Value& x) const {
    return !x.unjudged() && abs(x.value) <= most_ && x.magnitude() <= most_;
  }

  bool IsDefined(const Real& second) const {
    return IsDefinedFor(node_.fn(), ToInteger(second));
  }

  // Its ends, from those of its arguments.
  Value Spread(const Value& x, const Value& y) const {
    const bool are_flags =
        x.low >= 0 && x.high <= 1 && y.low >= 0 && y.high <= 1;
    switch (node_.fn()) {
      using enum Fn;
      case kAdd:
        return Steps<Real>::Add(x, y);
      case kSubtract:
        return Steps<Real>::Add(x, y.negated());
      case kMultiply:
      case kSquare:
        return Steps<Real>::Multiply(x, y);
      case kAnd:
        if (are_flags) return Carry(kMinimum, x, y);
        break;
      case kOr:
        if (are_flags) return Carry(kMaximum, x, y);
        break;
      case kXor:
        if (are_flags) return {0, 0, 1};
        break;
      default:
        break;
    }
    return Value::Unjudged(0);
  }

  Value Converted(const Value& a) const {
    const Node& source = *node_.args[0];
    const bool is_float =
        Is(source.dtype, kInexact) && !source.is<ConstantNode>();
    const Value x = is_float || source.is<ConstantNode>()
                        ? Carry(Fn::kTrunc, a, a)
                        : Whole(source, a);
    if (!IsKnown(x))
      return Value::Unjudged(isfinite(x.value) ? x.value : Real(0));
    const auto fits = [&](const Real& end) {
      return Wrap(ToInteger(end), node_.dtype) == ToInteger(end);
    };
    const Real value = ToReal(Wrap(ToInteger(x.value), node_.dtype));
    if (x.exact() && (fits(x.value) || !is_float) && abs(value) <= most_)
      return Value::Exactly(value);
    return fits(x.low) && fits(x.high) ? Value{value, x.low, x.high}
                                       : Value::Unjudged(value);
  }

  const Node& node_;
  double most_;
};

}  // namespace tc

#endif  // ORACLE_EVAL_WHOLE_STEPS_H_
