// Which rule bounds an elementwise node, and that rule over a block of values.
// A vector's block has whole vectors, but for Apply's.
#ifndef ORACLE_BOUNDS_REAL_MAPS_H_
#define ORACLE_BOUNDS_REAL_MAPS_H_

#include <span>

#include "oracle/bounds/real_annotations.h"
#include "oracle/bounds/real_factors.h"
#include "oracle/bounds/real_only_step.h"

TC_BEGIN_LANES

template <typename Real>
class Maps {
 public:
  using Value = Interval<Real>;
  using Stored = StoredInterval<Real>;

  // The block fills a vector at least.
  static void Apply(const Model& model, const Node& node,
                    const BlocksOfArguments<Stored>& args, Stored* out) {
    const Steps<Real> steps(model);
    const Fn fn = node.fn();
    using enum Fn;
    if (fn == kSelect || fn == kWeight || fn == kShare || IsExact(fn) ||
        IsAnnotation(fn)) {
      EachOf<OtherRule, kSelect, kIsNan, kMaximum, kAbs, kEither, kMoreUlps,
             kUnjudgedWhere>({model, steps, node.as<MapNode>()}, node, args,
                             out);
    } else if (node.args.size() > 2) {
      ManyFactors<Real> product(model, steps, node);
      for (int64_t i = 0; i < args.count; i = Next(i, args.count))
        StoreInterval(product(args, i), out + i);
    } else if (model.one_step) {
      Each(OnlyStepRule{{model, steps, node}}, fn, node, args, out);
    } else if ((fn == kDivide || fn == kDivideByCount) && args.is_uniform(1)) {
      Each(DivideRule{steps, node,
                      steps.InverseOfDivisor(node,
                                             IntervalAt<Real>(args.at(1, 0)))},
           fn, node, args, out);
    } else {
      EachOf<StepRule, kAdd, kSubtract, kMultiply, kSquare, kExp>(
          {steps, node}, node, args, out);
    }
  }

  // Of exact values of an input of that format, which is null for integers.
  static void AsInputs(const Model& model, const Format* format,
                       std::span<Stored> values) {
    const Steps<Real> steps(model);
    const bool is_flushed = model.flush && format != nullptr;
    const bool is_converted = IsConverted(model, format);
    for (size_t i = 0; i < values.size(); i += kLanesOf<Real>) {
      Value x = IntervalAt<Real>(&values[i]);
      if (is_flushed)
        x.IncludeWhere(x.value != 0 && abs(x.value) < format->min_normal(), 0);
      StoreInterval(is_converted ? steps.Loaded(x) : x, &values[i]);
    }
  }
  static bool ChangesInputs(const Model& model, const Format* format) {
    return !model.one_step &&
           ((model.flush && format != nullptr) || IsConverted(model, format));
  }

  // What holds of an op's results, beyond its steps.
  static void AsResults(const Model& model, std::span<Stored> results) {
    for (size_t i = 0; i < results.size(); i += kLanesOf<Real>) {
      const Value y = IntervalAt<Real>(&results[i]);
      StoreInterval(model.max_error ? AsStated(model, y) : AsResult(model, y),
                    &results[i]);
    }
  }
  static bool ChangesResults(const Model& model) {
    return model.max_error || model.further_loss != 0 || model.least_share != 0;
  }

 private:
  // Each takes its function, its first two arguments, and the place of a third.
  struct StepRule {
    TC_INLINE Value operator()(Fn fn, const Value& a, const Value& b,
                               const Stored*) const {
      return steps.Step(node, fn, a, b);
    }

    const Steps<Real>& steps;
    const Node& node;
  };

  struct DivideRule {
    TC_INLINE Value operator()(Fn, const Value& a, const Value& b,
                               const Stored*) const {
      return steps.Divide(node, a, b, inverse);
    }

    const Steps<Real>& steps;
    const Node& node;
    Value inverse;
  };

  struct OnlyStepRule {
    TC_INLINE Value operator()(Fn, const Value& a, const Value& b,
                               const Stored*) const {
      return step(a, b);
    }

    OnlyStep<Real> step;
  };

  struct OtherRule {
    TC_INLINE Value operator()(Fn fn, const Value& a, const Value& b,
                               const Stored* third) const {
      switch (fn) {
        using enum Fn;
        case kSelect:
          return Selected<Real>(a, b, IntervalAt<Real>(third));
        case kWeight:
          return steps.Weight(a, b, IntervalAt<Real>(third).value);
        case kShare:
          return Shared(a, b, model.accumulate.min_normal());
        case kNegative:
          return a.negated();
        case kUnjudgedWhere:
          return UnjudgedUnlessZero(a, b);
        case kIsNan:
        case kIsInf:
        case kIsFinite:
          return Classified(fn, a);
        default:
          return IsExact(fn) ? Carry(fn, a, b)
                             : Annotations<Real>(model, steps)(map, fn, a, b);
      }
    }

    const Model& model;
    const Steps<Real>& steps;
    const MapNode& map;
  };

  // The last vector overlaps the one before it, and ends with the block.
  TC_INLINE static int64_t Next(int64_t i, int64_t count) {
    const int64_t next = i + kLanesOf<Real>;
    return next == count ? count : std::min(next, count - kLanesOf<Real>);
  }

  // For a function of one argument, the second is the first again.
  template <typename Rule, typename Function>
  TC_FLATTEN_VECTORS static void Each(const Rule& rule, Function fn,
                                      const Node& node,
                                      const BlocksOfArguments<Stored> args,
                                      Stored* out) {
    const size_t second = std::min<size_t>(node.args.size() - 1, 1);
    const size_t third = std::min<size_t>(node.args.size() - 1, 2);
    for (int64_t i = 0; i < args.count; i = Next(i, args.count)) {
      StoreInterval(
          rule(fn, IntervalAt<Real>(args.at(0, i)),
               IntervalAt<Real>(args.at(second, i)), args.at(third, i)),
          out + i);
    }
  }

  // With vectors, each of those functions has a loop with no dispatch.
  template <typename Rule, Fn... kCommon>
  static void EachOf(const Rule& rule, const Node& node,
                     const BlocksOfArguments<Stored>& args, Stored* out) {
    if constexpr (IsVector<Real>) {
      if (((node.fn() == kCommon &&
            (Each(rule, std::integral_constant<Fn, kCommon>(), node, args, out),
             true)) ||
           ...))
        return;
    }
    Each(rule, node.fn(), node, args, out);
  }

  static bool IsConverted(const Model& model, const Format* format) {
    return model.root->rounds && !(format && model.accumulate.Holds(*format));
  }

  static Value AsStated(const Model& model, const Value& y) {
    const Real error = StatedError<Real>(model, abs(y.value));
    return Where(y.unjudged() || !isfinite(y.value), y,
                 Where(error == 0, Value::Exactly(y.value),
                       Value::Around(y.value, error)));
  }

  TC_INLINE static Value AsResult(const Model& model, const Value& x) {
    const Value y = OffByAtLeast(x, model.least_share);
    const double loss = model.further_loss;
    if (std::isinf(loss)) return Value::Unjudged(y.value);
    return loss > 0 ? Value{y.value, y.low - loss, y.high + loss} : y;
  }
};

TC_END_LANES

#endif  // ORACLE_BOUNDS_REAL_MAPS_H_
