// A special function as a step: its value, and what a kernel may have for it.
#ifndef ORACLE_BOUNDS_REAL_SPECIAL_H_
#define ORACLE_BOUNDS_REAL_SPECIAL_H_

#include <array>
#include <vector>

#include "oracle/bounds/real_steps.h"
#include "oracle/special/special.h"

namespace tc {

template <typename Real>
class SpecialStep {
 public:
  using Value = Interval<Real>;
  using Arguments = std::array<Value, 3>;

  SpecialStep(const Model& model, const Reading& reading, const MapNode& node)
      : model_(model), reading_(reading), node_(node) {}

  // The rounding of the last step is left to the caller.
  Value operator()(const Arguments& args) const {
    Value y = At({args[0].value, args[1].value, args[2].value});
    if (y.unjudged() || std::ranges::all_of(args, &Value::exact)) return y;
    if (!isfinite(y.value) || !HasKnownExtremes(args))
      return Value::Unjudged(y.value);
    for (const Real& a : ExtremesOf(args[0])) {
      for (const Real& b : ExtremesOf(args[1])) {
        for (const Real& c : ExtremesOf(args[2])) {
          const Value there = At({a, b, c});
          if (there.unjudged() || !isfinite(there.value))
            return Value::Unjudged(y.value);
          y.Include(there.low);
          y.Include(there.high);
        }
      }
    }
    return y;
  }

 private:
  Value At(std::array<Real, 3> args) const {
    const double epsilon = model_.accumulate.epsilon();
    if (node_.added_order != 0) {
      // Where the function is not defined, a higher order of it may be.
      const bool defined =
          node_.fn == Fn::kZeta
              ? args[0] > 1
              : args[0] >= 0 && Library(Fn::kFloor, args[0]) == args[0];
      if (!defined) return Value::Exactly(kNan);
      args[0] += node_.added_order;
    }
    const SpecialValue<Real> y = SpecialValueOf(node_.fn, args, epsilon);
    if (y.at_pole && reading_.at_pole) return Value::Exactly(*reading_.at_pole);
    const bool overflows = isinf(y.value) && isfinite(args[0] + args[1]);
    if (y.unsettled || (!model_.one_step && (y.at_pole || overflows))) {
      return Value::Unjudged(y.value);
    }
    if (!isfinite(y.value) || y.error == 0) return Value::Exactly(y.value);
    Real error = y.error;
    // A kernel rounds s + 1, which the powers q^-s magnify.
    if (node_.fn == Fn::kZeta && node_.added_order != 0) {
      error += epsilon * args[0] * abs(y.value) *
               (1 + abs(Library<Real>(Fn::kLog, abs(args[1]))));
    }
    if (!isfinite(error)) return Value::Unjudged(y.value);
    return Value::Around(y.value, error);
  }

  // The gamma family has a turn or a pole between any two negative integers.
  bool HasKnownExtremes(const Arguments& args) const {
    if (std::ranges::any_of(args, &Value::unjudged)) return false;
    if (node_.fn == Fn::kBesselI1eCurvature) return false;
    if (node_.fn != Fn::kLgamma && node_.fn != Fn::kPolygamma &&
        node_.fn != Fn::kZeta)
      return true;
    if (node_.fn == Fn::kLgamma) return args[0].low > 0;
    return args[0].exact() && args[1].low > 0;
  }

  std::vector<Real> ExtremesOf(const Value& x) const {
    if (x.exact()) return {x.value};
    std::vector<Real> points = {x.low, x.high};
    const double turn = Info(node_.fn).turn;
    for (const double point : {turn, -turn}) {
      if (x.low < point && point < x.high) points.push_back(point);
    }
    return points;
  }

  const Model& model_;
  const Reading& reading_;
  const MapNode& node_;
};

}  // namespace tc

#endif  // ORACLE_BOUNDS_REAL_SPECIAL_H_
