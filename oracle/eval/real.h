// Real arithmetic for the Evaluator: each value is an Interval.
#ifndef ORACLE_EVAL_REAL_H_
#define ORACLE_EVAL_REAL_H_

#include <array>
#include <cstdint>
#include <span>

#include "oracle/bounds/elimination.h"
#include "oracle/bounds/fourier.h"
#include "oracle/bounds/real_dots.h"
#include "oracle/bounds/real_factors.h"
#include "oracle/bounds/real_special.h"
#include "oracle/bounds/real_steps.h"
#include "oracle/eval/grade.h"
#include "oracle/eval/whole_steps.h"
#include "oracle/expr/indices.h"
#include "tensor/text.h"

namespace tc {

template <typename Real>
class RealArithmetic {
 public:
  using Value = Interval<Real>;
  using Panel = RealPanel<Real>;
  using Terms = OpenSum<Real>;

  RealArithmetic(const Model& model, const Reading& reading)
      : model_(model), reading_(reading), steps_(model), bound_(model) {}

  void Load(const TensorNode& node, const Indices& indices, Value* out) const {
    const Tensor& tensor = *node.tensor;
    const int64_t count = indices.count;
    if (reading_.flushed_inputs != 0 || reading_.integers_as) {
      for (int64_t i = 0; i < count; ++i) {
        out[i] = Value::Exactly(ReadUnder<Real>(reading_, node, indices[i]));
      }
      return;
    }
    Read(tensor, indices, out);
    if (model_.one_step) return;
    const Format* format = Info(tensor.dtype()).format;
    if (model_.flush && format != nullptr) {
      for (Value& x : std::span(out, count)) {
        if (x.value != 0 && abs(x.value) < format->min_normal()) x.Include(0);
      }
    }
    if (model_.root->rounds && !(format && model_.accumulate.Holds(*format))) {
      for (Value& x : std::span(out, count)) {
        x = steps_.Loaded(x);
      }
    }
  }

  Value Constant(const ConstantNode& node) const {
    Value x = Value::Exactly(node.number);
    if (node.form != ConstantNode::Form::kNumber) {
      if (node.form == ConstantNode::Form::kInverseRootOfPiTimes)
        x.value *= Library<Real>(Fn::kAcos, -1);
      return steps_.Rounded(
          Value::Exactly(ValueOf(Fn::kRsqrt, x.value, x.value)), 1);
    }
    return model_.root->rounds && node.held && node.number != 0
               ? steps_.Loaded(x)
               : x;
  }

  void Apply(const Node& node, const std::array<const Value*, 3>& args,
             int64_t count, Value* out) const {
    const Fn fn = node.fn();
    const Value* a = args[0];
    const Value* b = args[1] != nullptr ? args[1] : a;
    const auto each = [&](auto step) {
      for (int64_t i = 0; i < count; ++i) out[i] = step(i);
    };
    const auto simd_or = [&](auto step) {
      if constexpr (kIsDouble) {
        if (UsesSimd<Real>(count)) {
          Leftovers rest;
          if (model_.one_step) {
            simd::OnlyStep(model_, fn, a, b, count, out, rest);
          } else {
            simd::Step(model_, node, a, count, out, rest);
          }
          for (const int64_t i : rest) out[i] = step(i);
          return;
        }
      }
      each(step);
    };
    if (IsWholeStep(node)) {
      const WholeSteps<Real> step(node, kMostWhole);
      each([&](int64_t i) { return step(a[i], b[i]); });
    } else if (node.is_integer && !model_.one_step &&
               (!IsExact(fn) || IsComparison(fn) || fn == Fn::kFmod)) {
      each([&](int64_t i) { return OfIntegers(node, a + i, count); });
    } else if (fn == Fn::kIdentity ||
               (IsOnlyACut(fn) && model_.multiply.Holds(model_.accumulate))) {
      std::copy_n(a, count, out);
    } else if (fn == Fn::kSelect) {
      each([&](int64_t i) { return Selected(a[i], b[i], args[2][i]); });
    } else if (fn == Fn::kWeight) {
      each([&](int64_t i) {
        return steps_.Weight(a[i], b[i], args[2][i].value);
      });
    } else if (fn == Fn::kShare) {
      const double tiny = model_.accumulate.min_normal();
      each([&](int64_t i) { return Shared(a[i], b[i], tiny); });
    } else if (fn == Fn::kNextAfter) {
      each([&](int64_t i) {
        return Neighbour(*node.as<MapNode>().format, a[i], b[i]);
      });
    } else if (IsSpecial(fn)) {
      ApplySpecial(node.as<MapNode>(), args, count, out);
    } else if (fn == Fn::kNegative) {
      each(
          [&](int64_t i) { return Value{-a[i].value, -a[i].high, -a[i].low}; });
    } else if (Has(fn, FnTrait::kClassifies)) {
      EachOf<Fn::kIsNan, Fn::kIsInf, Fn::kIsFinite>(
          fn, count, out,
          [=](Fn own, int64_t i) { return Classified(own, a[i]); });
    } else if (fn == Fn::kUnjudgedWhere) {
      each([&](int64_t i) { return Steps<Real>::UnjudgedWhere(a[i], b[i]); });
    } else if (IsExact(fn)) {
      EachOf<Fn::kMaximum, Fn::kEqual, Fn::kAbs>(
          fn, count, out,
          [=](Fn own, int64_t i) { return Carry(own, a[i], b[i]); });
    } else if (IsAnnotation(fn)) {
      EachOf<Fn::kEither, Fn::kMoreUlps, Fn::kBelowMaximum, Fn::kHeadroom>(
          fn, count, out, [&](Fn own, int64_t i) {
            return steps_.Annotate(node, own, a[i], b[i]);
          });
    } else if (node.args.size() > 2) {
      ManyFactors<Real> product(model_, steps_, node);
      simd_or([&](int64_t i) { return product(a + i, count); });
    } else if (model_.one_step) {
      simd_or([&](int64_t i) { return OnlyStep(node, a[i], b[i]); });
    } else {
      simd_or([&](int64_t i) { return steps_.Step(node, a[i], b[i]); });
    }
  }

  // What holds of an op's results, beyond its steps.
  void AsResults(std::span<Value> results) const {
    if (model_.max_error) {
      for (Value& y : results) {
        if (y.unjudged() || !isfinite(y.value)) continue;
        const Real error = StatedError(model_, Real(abs(y.value)));
        y = error == 0 ? Value::Exactly(y.value)
                       : Value::Around(y.value, error);
      }
      return;
    }
    const double loss = model_.further_loss;
    if (loss == 0 && model_.least_share == 0) return;
    for (Value& y : results) {
      y = OffByAtLeast(y, model_.least_share);
      if (std::isinf(loss)) {
        y = Value::Unjudged(y.value);
      } else if (loss > 0) {
        y = {y.value, y.low - loss, y.high + loss};
      }
    }
  }

  template <typename Use>
  void WithAccumulator(const LineReduction& line, const Node& source,
                       Use use) const {
    if (line.reduction == Reduction::kProduct) {
      use(RealProduct<Real>(model_, steps_, source));
    } else if (line.reduction == Reduction::kLogSum) {
      use(RealLogSum<Real>(model_));
    } else if (IsExtreme(line.reduction)) {
      use(RealExtreme<Real>(line.reduction == Reduction::kMax));
    } else {
      use(RealSum<Real>(model_, line));
    }
  }

  // Before it is packed.
  void Describe(const Node& source, Panel& panel) const {
    const bool is_cut = source.rounds || model_.multiply_narrows_inputs;
    panel.vanishing = model_.VanishingIn(Reduction::kSum);
    panel.aligned_below = is_cut ? AlignedBelow(model_.multiply) : 0;
    panel.is_of_fp8 = is_cut && IsFp8(model_.multiply);
    source.input_dtypes.ForEach([&](DType dtype) {
      const Format* format = Info(dtype).format;
      if (format == nullptr) return;
      panel.is_of_fp8 |= IsFp8(*format);
      if (!source.rounds)
        panel.aligned_below =
            std::max(panel.aligned_below, AlignedBelow(*format));
    });
  }
  void Pack(const Node& source, const Value& x, int64_t row, int64_t column,
            Panel& panel) const {
    const Value factor = steps_.Factor(source, x);
    panel.Set(row, column, factor);
    if (IsFp8(model_.multiply)) panel.KeepEnds(row, column, factor);
  }
  // Part of one row. Returns false if it must be packed one by one.
  bool PackAll(const Node& source, std::span<const Value> factors, int64_t row,
               int64_t column, Panel& panel) const {
    return steps_.KeepsFactors(source) && !IsFp8(model_.multiply) &&
           panel.SetAll(row, column, factors);
  }
  // Before the dots of each row of a with each row of b are asked for.
  static void PrepareDots(Panel& a, Panel& b) {
    if constexpr (kIsDouble) MultiplyPanels(a, b);
  }
  Value Dot(const Panel& a, int64_t i, const Panel& b, int64_t j) const {
    return RealDot(model_, a, i, b, j).Close(bound_);
  }
  Terms OpenDot(const Panel& a, int64_t i, const Panel& b, int64_t j) const {
    return RealDot(model_, a, i, b, j);
  }
  Value Close(const Node& node, Terms sum) const {
    if (node.fn() == Fn::kScalable) {
      // Each scaled term is rounded, and may be a factor that is cut.
      const Real error = sum.magnitude * (model_.accumulate.epsilon() +
                                          model_.multiply.epsilon());
      sum.total.low -= error;
      sum.total.high += error;
      sum.quantum = 0;
    }
    return sum.Close(bound_);
  }

  // A kernel may round some terms of a sum, once it has added those up.
  void RoundPart(const Node& node, Terms& sum) const {
    const Value part = sum.Close(bound_);
    const Value rounded = steps_.Annotate(node, node.fn(), part, part);
    if (rounded.unjudged()) {
      sum.total = rounded;
    } else if (rounded.low < part.low || rounded.high > part.high) {
      sum.total.low -= part.low - rounded.low;
      sum.total.high += rounded.high - part.high;
      sum.magnitude += rounded.magnitude() - part.magnitude();
      sum.quantum = 0;
    }
  }

  void ApplyToBlocks(const TransformNode& node, std::span<const Value> in,
                     Value* out) const {
    if (IsFourier(node.transform)) return FourierOfParts(model_, node, in, out);
    for (; !in.empty(); in = in.subspan(node.length)) {
      const Elimination<Real> matrix(model_, node.extents[0],
                                     in.first(node.length));
      if (node.transform == Transform::kDeterminant) {
        *out++ = matrix.Determinant();
      } else {
        matrix.WriteInverse(std::exchange(out, out + node.length));
      }
    }
  }

  // Leaves the elements of a block that need a closer look.
  void PassPlainlyRight(std::span<const Value> allowed, const Tensor& output,
                        int64_t first, const Closest* closest,
                        Leftovers& rest) const {
    const int64_t count = std::ssize(allowed);
    if constexpr (kIsDouble) {
      if (UsesSimd<Real>(count) && Is(output.dtype(), kFloat) &&
          !IsWholeQuotient(model_.root->fn())) {
        std::array<double, kBlock> got;
        WithReader(output, [&](auto read) {
          for (int64_t i = 0; i < count; ++i) got[i] = read(first + i);
        });
        return simd::PassPlainlyRight(model_, allowed, got.data(), closest,
                                      rest);
      }
    }
    rest.AddRange(0, count);
  }

  bool IsUnjudged(const Value& allowed) const {
    return allowed.unjudged() ||
           (model_.leaves_nan_open && isnan(allowed.value));
  }

  // Nothing for a value whose bound cannot be set beside it.
  std::optional<bool> IsLoose(const Value& allowed) const {
    if (allowed.unjudged()) return true;
    if (allowed.value == 0 || !isfinite(allowed.value)) return std::nullopt;
    return allowed.radius() >= abs(allowed.value);
  }

  Grade GradeOf(const Value& allowed, const Tensor& output, int64_t i) const {
    if (IsUnjudged(allowed)) return Grade::kUnjudged;
    const Real got = ReadAs<Real>(output, i);
    const Grade grade = GradePart(model_, allowed, got, model_.signed_zeros);
    const bool lacks_floor = IsWholeQuotient(model_.root->fn()) &&
                             grade == Grade::kRight &&
                             Library(Fn::kFloor, got) < got;
    return lacks_floor ? Grade::kWrong : grade;
  }

  void Approach(const Value& allowed, const Tensor& output, int64_t i,
                Closest& closest) const {
    const Real& exact = allowed.value;
    const Real got = ReadAs<Real>(output, i);
    const Real room = got < exact ? exact - allowed.low : allowed.high - exact;
    NoteIfClosest(model_, exact, got, room, exact, i, closest);
  }

  void NoteLeastErrors(std::span<const Value> allowed,
                       LeastError& least) const {
    const double half_ulp = Info(model_.output).format->epsilon() / 2;
    for (const Value& y : allowed) {
      // Few promise a gain on either side, which is quick to see.
      const Real size = abs(y.value);
      const Real up = y.high - y.value;
      const Real down = y.value - y.low;
      const bool is_positive = y.value > 0;
      const bool gains_above = PromisesGain(is_positive ? up : down, size,
                                            half_ulp, least.too_large);
      const bool gains_below = PromisesGain(is_positive ? down : up, size,
                                            half_ulp, least.too_small);
      if ((gains_above || gains_below) && !y.unjudged())
        NoteLeastError(model_, y, least);
    }
  }

  Mismatch MeasureOf(const Value& allowed, const Tensor& output,
                     int64_t i) const {
    const auto exact = static_cast<Scalar>(allowed.value);
    return Measure(output.dtype(), exact, static_cast<Scalar>(allowed.radius()),
                   ReadScalar(output, i), exact);
  }

  std::string ExpectationOf(const Value& allowed) const {
    Tensor exact(model_.output, {});
    Store(allowed, exact, 0);
    // Only a NaN that is copied has a sign that matters.
    if (isnan(allowed.value) && !model_.copies_bits) WritePart(exact, 0, kNan);
    return Expectation(model_.output, ElementText(exact, 0),
                       static_cast<Scalar>(allowed.radius()),
                       static_cast<Scalar>(allowed.value));
  }

  void Store(const Value& x, Tensor& output, int64_t i) const {
    const Format* format = Info(output.dtype()).format;
    WriteScalar(
        output, i,
        static_cast<Scalar>(format ? RoundTo(*format, x.value) : x.value));
  }

 private:
  static constexpr bool kIsDouble = std::is_same_v<Real, double>;
  static constexpr double kMostWhole = kIsDouble ? 0x1p53 : 0x1p64;

  // In the double tier, each of those functions has a loop with no dispatch.
  template <Fn... kCommon, typename Step>
  static void EachOf(Fn fn, int64_t count, Value* out, const Step& step) {
    if constexpr (kIsDouble) {
      if (((fn == kCommon && (EachOfOne<kCommon>(count, out, step), true)) ||
           ...))
        return;
    }
    for (int64_t i = 0; i < count; ++i) out[i] = step(fn, i);
  }
  template <Fn kFn, typename Step>
  [[gnu::flatten]] static void EachOfOne(int64_t count, Value* out,
                                         const Step& step) {
    for (int64_t i = 0; i < count; ++i) out[i] = step(kFn, i);
  }

  static void Read(const Tensor& tensor, Indices indices, Value* out) {
    if constexpr (kIsDouble) {
      if (UsesSimd<Real>(indices.count) && tensor.dtype() == f32 &&
          indices.list == nullptr && !tensor.repeats())
        return simd::LoadFloats(tensor.data() + 4 * indices.begin,
                                indices.count, out);
      WithReader(tensor, [&](auto read) {
        for (int64_t i = 0; i < indices.count; ++i)
          out[i] = Value::Exactly(read(indices[i]));
      });
    } else {
      for (int64_t i = 0; i < indices.count; ++i)
        out[i] = Value::Exactly(ReadAs<Real>(tensor, indices[i]));
    }
  }

  static bool IsOnlyACut(Fn fn) {
    return fn == Fn::kFactor || fn == Fn::kScaledFactor ||
           fn == Fn::kCutWeight || fn == Fn::kCutInstead;
  }

  // The arguments lie stride apart. A kernel converts only the result.
  Value OfIntegers(const Node& node, const Value* args, int64_t stride) const {
    const int64_t count = std::ssize(node.args);
    Real value =
        ValueOf(node.fn(), args[0].value, args[count > 1 ? stride : 0].value);
    for (int64_t k = 2; k < count; ++k) value *= args[k * stride].value;
    bool is_known = abs(value) <= kMostWhole;
    for (int64_t k = 0; k < count; ++k)
      is_known &= !args[k * stride].unjudged();
    if (!is_known) return Value::Unjudged(value);
    // An integer 0 has no sign, and one that a kernel holds as a float may.
    return value == 0 ? Value{0, -0.0, 0.0}
                      : steps_.Loaded(Value::Exactly(value));
  }

  static bool IsWholeQuotient(Fn fn) {
    return fn == Fn::kFloorDivide || fn == Fn::kTruncateDivide;
  }

  static Value Neighbour(const Format& format, const Value& a, const Value& b) {
    const Real next = NextAfter(format, static_cast<double>(a.value),
                                static_cast<double>(b.value));
    return a.exact() && b.exact() ? Value::Exactly(next)
                                  : Value::Unjudged(next);
  }

  void ApplySpecial(const MapNode& map, const std::array<const Value*, 3>& args,
                    int64_t count, Value* out) const {
    const SpecialStep<Real> step(model_, reading_, map);
    const double ulps = model_.Ulps(map.fn);
    for (int64_t i = 0; i < count; ++i) {
      const auto arg = [&](int k) {
        return args[k] != nullptr ? args[k][i] : Value::Exactly(0);
      };
      const Value y = step({arg(0), arg(1), arg(2)});
      out[i] = model_.one_step ? WithLastUlps(map.fn, y)
                               : steps_.Rounded(y, std::max(ulps, 1.0));
    }
  }

  Value WithLastUlps(Fn fn, const Value& y) const {
    if (!isfinite(y.value) || y.unjudged()) return y;
    Real error = LastError(fn, y.value);
    if (abs(y.value) >= model_.accumulate.min_normal())
      error += model_.FlushedCorrection(fn);
    return {y.value, y.low - error, y.high + error};
  }

  // Here nothing is unjudged for overflow, and nothing is lost to underflow.
  Value OnlyStep(const Node& node, const Value& a, const Value& b) const {
    const Fn fn = node.fn();
    Value y = Value::Exactly(ValueOf(fn, a.value, b.value));
    if (!isfinite(a.value) || !isfinite(b.value)) {
      if (IsUnsettled(fn, a.value, b.value)) return Value::Unjudged(y.value);
    } else if (IsWholeQuotient(fn)) {
      return WholeQuotient(fn, a.value, b.value);
    } else if (fn == Fn::kRemainder && model_.flush &&
               abs(Library(Fn::kFmod, a.value, b.value)) <
                   model_.last_step.min_normal()) {
      y.Include(0);  // Flushed, that has no sign to be changed by adding b.
    } else if (IsActivation(fn) || fn == Fn::kLogAddExp) {
      y = Value::Around(y.value,
                        InnerError(model_, fn, a.value, b.value, y.value));
    } else if (model_.multiply_narrows_inputs &&
               (fn == Fn::kMultiply || fn == Fn::kSquare)) {
      y = steps_.Multiply(steps_.Factor(*node.args.front(), a),
                          steps_.Factor(*node.args.back(), b));
    }
    Value allowed = WithLastUlps(fn, y);
    if (IsGated(fn) && isfinite(y.value)) {
      // With its gate cut, the product is only rounded.
      const Value cut = steps_.WithGateCut(a, y);
      allowed.Include(RoundTo(model_.last_step, cut.low));
      allowed.Include(RoundTo(model_.last_step, cut.high));
    }
    return allowed;
  }

  Real LastError(Fn fn, const Real& value) const {
    const auto near = static_cast<double>(value);
    const Model::LastUlps ulps = model_.UlpsOfLastStep(fn);
    return Real(ulps.own) * model_.last_step.Ulp(near) +
           Real(ulps.of_accumulate) * model_.accumulate.Ulp(near);
  }

  // Python floors the exact quotient, and most libraries the rounded one, so
  // 1 // 0.1 is 9 or 10. Only a quotient too large to be held has an error.
  Value WholeQuotient(Fn fn, const Real& a, const Real& b) const {
    const Fn rounding = fn == Fn::kFloorDivide ? Fn::kFloor : Fn::kTrunc;
    const Real quotient = a / b;
    Value y = Value::Exactly(Library(rounding, quotient));
    if (!isfinite(quotient)) return y;
    if (model_.accumulate.Ulp(static_cast<double>(quotient)) >= 0.25) {
      return Value::Around(y.value, std::max<Real>(LastError(fn, quotient), 1));
    }
    for (const Format* format : {&model_.last_step, &model_.accumulate}) {
      y.Include(Library(rounding, RoundTo(*format, quotient)));
    }
    if (model_.flush && abs(quotient) < model_.last_step.min_normal()) {
      y.Include(signbit(quotient) ? -0.0 : 0.0);
    }
    return y;
  }

  const Model& model_;
  Reading reading_;
  Steps<Real> steps_;
  SumBound<Real> bound_;
};

}  // namespace tc

#endif  // ORACLE_EVAL_REAL_H_
