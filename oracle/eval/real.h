// Real arithmetic for the Evaluator: each value is an Interval.
#ifndef ORACLE_EVAL_REAL_H_
#define ORACLE_EVAL_REAL_H_

#include <array>
#include <cstdint>
#include <span>

#include "oracle/bounds/elimination.h"
#include "oracle/bounds/fourier.h"
#include "oracle/bounds/real_dots.h"
#include "oracle/bounds/real_maps.h"
#include "oracle/bounds/real_special.h"
#include "oracle/eval/grade.h"
#include "oracle/eval/whole_steps.h"
#include "oracle/expr/indices.h"
#include "tensor/simd/runs.h"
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
    const Format* format = Info(tensor.dtype()).format;
    if (!Maps<Real>::ChangesInputs(model_, format)) return;
    const int64_t done = InVectors(count);
    if constexpr (kIsDouble) {
      if (done > 0) ActiveMapRoutines()->as_inputs(model_, format, out, done);
    }
    Maps<Real>::AsInputs(model_, format, {out + done, out + count});
  }

  // Whether it is an input, or a view of all of one, that Load leaves exact.
  bool IsPlainInput(const Node& node) const {
    const auto* view = node.if_is<ViewNode>();
    const auto* input = (view ? *node.args[0] : node).if_is<TensorNode>();
    return input != nullptr && reading_.flushed_inputs == 0 &&
           !reading_.integers_as &&
           !Maps<Real>::ChangesInputs(model_,
                                      Info(input->tensor->dtype()).format) &&
           (!view || std::ranges::all_of(view->axes, [](const ViewAxis& axis) {
             return axis.offsets.empty();
           }));
  }
  static void LoadPlain(const Node& node, const Indices& indices, double* out) {
    const auto* view = node.if_is<ViewNode>();
    if (!view) return ReadDoubles(*node.as<TensorNode>().tensor, indices, out);
    std::array<int64_t, kBlock> sources;
    MapThroughView(view->axes, indices, sources.data());
    LoadPlain(*node.args[0], Indices::Listed(sources.data(), indices.count),
              out);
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

  // Whether a map's values are just those of its first argument.
  bool Copies(const Node& node) const {
    const Fn fn = node.fn();
    if (IsOnIntegers(node)) return false;
    return fn == Fn::kIdentity ||
           (IsOnlyACut(fn) && model_.multiply.Holds(model_.accumulate));
  }

  void Apply(const Node& node, const BlocksOfArguments<Value>& args,
             Value* out) const {
    const Fn fn = node.fn();
    const size_t second = std::min<size_t>(node.args.size() - 1, 1);
    const auto each = [&](auto step) {
      for (int64_t i = 0; i < args.count; ++i)
        out[i] = step(*args.at(0, i), *args.at(second, i));
    };
    if (Copies(node)) {
      each([](const Value& a, const Value&) { return a; });
    } else if (IsWholeStep(node)) {
      each(WholeSteps<Real>(node, kMostWhole));
    } else if (IsOnIntegers(node)) {
      for (int64_t i = 0; i < args.count; ++i)
        out[i] = OfIntegers(node, args, i);
    } else if (fn == Fn::kNextAfter) {
      each([&](const Value& a, const Value& b) {
        return Neighbour(*node.as<MapNode>().format, a, b);
      });
    } else if (IsSpecial(fn)) {
      ApplySpecial(node, args, out);
    } else {
      if constexpr (kIsDouble) {
        if (UsesSimd<Real>(args.count))
          return ActiveMapRoutines()->apply(model_, node, args, out);
      }
      Maps<Real>::Apply(model_, node, args, out);
    }
  }

  void AsResults(std::span<Value> results) const {
    if (!Maps<Real>::ChangesResults(model_)) return;
    const int64_t done = InVectors(std::ssize(results));
    if constexpr (kIsDouble) {
      if (done > 0)
        ActiveMapRoutines()->as_results(model_, results.data(), done);
    }
    Maps<Real>::AsResults(model_, results.subspan(done));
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
  // Whole vectors of one row. Returns false if they must be packed one by one.
  bool PackAll(const Node& source, std::span<const Value> factors, int64_t row,
               int64_t column, Panel& panel) const {
    if constexpr (kIsDouble) {
      if (IsFp8(model_.multiply)) return false;
      panel.SetAll(model_, source, row, column, factors);
    }
    return kIsDouble;
  }
  // Before the dots of each row of a with each row of b are asked for.
  static void PrepareDots(Panel& a, Panel& b) {
    if constexpr (kIsDouble) MultiplyPanels(a, b);
  }
  Value Dot(const Panel& a, int64_t i, const Panel& b, int64_t j) const {
    return RealDot(model_, a, i, b, j).Close(bound_);
  }
  void DotsOfRow(const Panel& a, int64_t i, const Panel& b, Value* out) const
    requires std::is_same_v<Real, double>
  {
    BoundRowOfDots(model_, a, i, b, out);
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
    const Value rounded = Annotations<Real>(model_, steps_)(
        node.as<MapNode>(), node.fn(), part, part);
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
  void PassPlainlyRight(const Value* allowed, const Tensor& output,
                        const Indices& block, const Closest* closest,
                        Leftovers& rest) const {
    int64_t done = 0;
    if constexpr (kIsDouble) {
      if (UsesSimd<Real>(block.count) && Is(output.dtype(), kFloat) &&
          !IsWholeQuotient(model_.root->fn())) {
        std::array<double, kBlock> got;
        ReadDoubles(output, block, got.data());
        done = InWholeVectors(block.count);
        ActiveFilterRoutines()->not_plainly_right(model_, allowed, got.data(),
                                                  done, closest, rest);
      }
    }
    rest.AddRange(done, block.count);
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
    if (!isfinite(exact)) return;
    const Real got = ReadAs<Real>(output, i);
    const Real room = got < exact ? exact - allowed.low : allowed.high - exact;
    NoteIfClosest(model_, exact, got, room, exact, i, closest);
  }

  void NoteLeastErrors(std::span<const Value> allowed,
                       LeastError& least) const {
    Leftovers rest;
    const int64_t done = InVectors(std::ssize(allowed));
    if constexpr (kIsDouble) {
      if (done > 0)
        ActiveFilterRoutines()->promising(model_, allowed.data(), done, least,
                                          rest);
    }
    rest.AddRange(done, std::ssize(allowed));
    for (const int64_t i : rest) NoteLeastError(model_, allowed[i], least);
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

  // How many of that many values go through vectors.
  static int64_t InVectors(int64_t count) {
    return UsesSimd<Real>(count) ? InWholeVectors(count) : 0;
  }

  static void ReadDoubles(const Tensor& tensor, const Indices& indices,
                          double* out) {
    if (indices.list == nullptr)
      return ReadRun(tensor, indices.begin, {out, out + indices.count});
    WithReader(tensor, [&](auto read) {
      for (int64_t i = 0; i < indices.count; ++i)
        out[i] = read(indices.list[i]);
    });
  }

  static void Read(const Tensor& tensor, const Indices& indices, Value* out) {
    if constexpr (kIsDouble) {
      std::array<double, kBlock> values;
      ReadDoubles(tensor, indices, values.data());
      const int64_t done = InVectors(indices.count);
      if (done > 0) ActiveMapRoutines()->exactly(values.data(), done, out);
      for (int64_t i = done; i < indices.count; ++i)
        out[i] = Value::Exactly(values[i]);
    } else {
      for (int64_t i = 0; i < indices.count; ++i)
        out[i] = Value::Exactly(ReadAs<Real>(tensor, indices[i]));
    }
  }

  static bool IsOnlyACut(Fn fn) {
    return fn == Fn::kFactor || fn == Fn::kScaledFactor ||
           fn == Fn::kCutWeight || fn == Fn::kCutInstead;
  }

  bool IsOnIntegers(const Node& node) const {
    const Fn fn = node.fn();
    return node.is_integer && !model_.one_step &&
           (!IsExact(fn) || IsComparison(fn) || fn == Fn::kFmod);
  }

  // A kernel converts only the result.
  Value OfIntegers(const Node& node, const BlocksOfArguments<Value>& args,
                   int64_t i) const {
    const size_t count = node.args.size();
    Real value = ValueOf(node.fn(), args.at(0, i)->value,
                         args.at(count > 1 ? 1 : 0, i)->value);
    for (size_t k = 2; k < count; ++k) value *= args.at(k, i)->value;
    bool is_known = abs(value) <= kMostWhole;
    for (size_t k = 0; k < count; ++k) is_known &= !args.at(k, i)->unjudged();
    if (!is_known) return Value::Unjudged(value);
    // An integer 0 has no sign, and one that a kernel holds as a float may.
    return value == 0 ? Value{0, -0.0, 0.0}
                      : steps_.Loaded(Value::Exactly(value));
  }

  static Value Neighbour(const Format& format, const Value& a, const Value& b) {
    const Real next = NextAfter(format, static_cast<double>(a.value),
                                static_cast<double>(b.value));
    return a.exact() && b.exact() ? Value::Exactly(next)
                                  : Value::Unjudged(next);
  }

  void ApplySpecial(const Node& node, const BlocksOfArguments<Value>& args,
                    Value* out) const {
    const SpecialStep<Real> step(model_, reading_, node.as<MapNode>());
    const OnlyStep<Real> only(model_, steps_, node);
    const double ulps = model_.Ulps(node.fn());
    for (int64_t i = 0; i < args.count; ++i) {
      const auto arg = [&](size_t k) {
        return k < node.args.size() ? *args.at(k, i) : Value::Exactly(0);
      };
      const Value y = step({arg(0), arg(1), arg(2)});
      out[i] = model_.one_step ? only.WithLastUlps(y)
                               : steps_.Rounded(y, std::max(ulps, 1.0));
    }
  }

  const Model& model_;
  Reading reading_;
  Steps<Real> steps_;
  SumBound<Real> bound_;
};

}  // namespace tc

#endif  // ORACLE_EVAL_REAL_H_
