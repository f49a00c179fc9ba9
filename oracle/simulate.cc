#include "oracle/simulate.h"

#include <unordered_set>

#include "oracle/eval/real.h"
#include "oracle/eval/tier.h"

namespace tc {

namespace {

// To a format's digits. An overflow would leave a result unjudged anyway.
class Rounder {
 public:
  Rounder(const Format& format, bool truncates)
      : format_(format), truncates_(truncates) {
    format_.max = 0x1p900;
  }

  double operator()(double x) const {
    const double near = format_.Round(x);
    return truncates_ && std::isfinite(near) && std::abs(near) > std::abs(x)
               ? NextAfter(format_, near, 0)
               : near;
  }

 private:
  Format format_;
  bool truncates_;
};

class SimulatedSum {
 public:
  using Value = Interval<double>;

  SimulatedSum(const Rounder& round, bool pairwise)
      : round_(&round), pairwise_(pairwise) {}

  void Add(const Value& term) {
    double sum = term.value;
    // Pairwise, the subtotals are the bits of a counter.
    for (uint64_t carry = pairwise_ ? count_ : count_ > 0; carry % 2 == 1;
         carry /= 2)
      sum = (*round_)(subtotals_[--depth_] + sum);
    subtotals_[depth_++] = sum;
    ++count_;
  }

  Value Result() const {
    double sum = 0;
    for (size_t i = depth_; i-- > 0;) sum = (*round_)(sum + subtotals_[i]);
    return Value::Exactly(sum);
  }

 private:
  const Rounder* round_;
  bool pairwise_;
  uint64_t count_ = 0;
  size_t depth_ = 0;
  std::array<double, 40> subtotals_ = {};
};

// Any other reduction, from the oracle's own, with each step rounded.
class SimulatedFold {
 public:
  using Value = Interval<double>;

  SimulatedFold(const Rounder& round, Reduction reduction) : round_(&round) {
    using enum Reduction;
    fn_ = reduction == kProduct  ? Fn::kMultiply
          : reduction == kLogSum ? Fn::kLogAddExp
          : reduction == kMax    ? Fn::kMaximum
                                 : Fn::kMinimum;
    result_ = reduction == kProduct ? 1
              : reduction == kMin   ? kInfinity
                                    : -kInfinity;
  }

  void Add(const Value& x) {
    result_ = (*round_)(ValueOf(fn_, result_, x.value));
  }
  Value Result() const { return Value::Exactly(result_); }

 private:
  const Rounder* round_;
  Fn fn_;
  double result_;
};

// Each value is one number. It takes the functions' values from the oracle, and
// none of its bounds.
class SimulatedArithmetic {
 public:
  using Value = Interval<double>;
  struct Panel {
    void Reset(int64_t rows, int64_t row_length) {
      length = row_length;
      values.resize(rows * length);
    }
    int64_t length = 0;
    std::vector<double> values;
  };

  SimulatedArithmetic(const Model& model, Simulation how)
      : model_(model),
        exact_(model, {}),
        round_(model.accumulate, how.truncates),
        cut_(model.multiply, how.truncates),
        pairwise_(how.adds_pairwise) {}

  void Load(const TensorNode& node, const Indices& indices, Value* out) const {
    for (int64_t i = 0; i < indices.count; ++i) {
      const double x = ReadPart(*node.tensor, indices[i]);
      out[i] = Value::Exactly(Is(node.tensor->dtype(), kFloat) ? round_(x) : x);
    }
  }

  Value Constant(const ConstantNode& node) const {
    const double x = exact_.Constant(node).value;
    return Value::Exactly(node.held ? round_(x) : x);
  }

  void Apply(const Node& node, const BlocksOfArguments<Value>& args,
             Value* out) const {
    exact_.Apply(node, args, out);
    for (int64_t i = 0; i < args.count; ++i)
      out[i] = Value::Exactly(Step(node, args, i, out[i].value));
  }

  template <typename Use>
  void WithAccumulator(const LineReduction& line, const Node& /*source*/,
                       Use use) const {
    if (IsSum(line.reduction)) {
      use(SimulatedSum(round_, pairwise_));
    } else {
      use(SimulatedFold(round_, line.reduction));
    }
  }

  void Pack(const Node& source, const Value& x, int64_t row, int64_t column,
            Panel& panel) const {
    panel.values[row * panel.length + column] = Factor(source, x.value);
  }

  Value Dot(const Panel& a, int64_t i, const Panel& b, int64_t j) const {
    SimulatedSum sum(round_, pairwise_);
    for (int64_t k = 0; k < a.length; ++k)
      sum.Add(Value::Exactly(
          round_(a.values[i * a.length + k] * b.values[j * b.length + k])));
    return sum.Result();
  }

  void ApplyToBlocks(const TransformNode& node, std::span<const Value> in,
                     Value* out) const {
    exact_.ApplyToBlocks(node, in, out);
  }

 private:
  double Factor(const Node& source, double x) const {
    const bool is_cut =
        source.rounds ? source.cutting != Cutting::kDone
                      : model_.multiply_narrows_inputs || source.inputs == 0;
    return is_cut ? cut_(x) : x;
  }

  // The arguments lie stride apart.
  double Step(const Node& node, const BlocksOfArguments<Value>& args, int64_t i,
              double exact) const {
    using enum Fn;
    const Fn fn = node.fn();
    const auto factor = [&](size_t k) {
      return Factor(*node.args[k], args.at(k, i)->value);
    };
    if (node.is_integer || IsExact(fn)) return exact;
    if (fn == kFactor || fn == kScaledFactor || fn == kCutWeight)
      return cut_(exact);
    if (IsAnnotation(fn)) return exact;
    if (fn == kSquare) return round_(factor(0) * factor(0));
    if (fn == kDivide || (fn == kDivideByCount && !node.as<MapNode>().is_uncut))
      return round_(factor(0) * cut_(round_(1 / args.at(1, i)->value)));
    if (fn != kMultiply) return round_(exact);
    // A sign or a power of two takes no multiplication of its own.
    double scale = 1;
    double product = 1;
    for (size_t k = 0, taken = 0; k < node.args.size(); ++k) {
      if (OnlyScales(*node.args[k])) {
        scale *= factor(k);
      } else {
        product = round_((++taken > 2 ? cut_(product) : product) * factor(k));
      }
    }
    return round_(product * scale);
  }

  const Model& model_;
  RealArithmetic<double> exact_;
  Rounder round_;
  Rounder cut_;
  bool pairwise_;
};

bool HasOnlyPlainSteps(const Node& node,
                       std::unordered_set<const Node*>& seen) {
  if (!seen.insert(&node).second) return true;
  if (node.is<TransformNode>() ||
      (node.fn() == Fn::kBounded && node.args[0]->rounds))
    return false;
  return std::ranges::all_of(node.args, [&](const auto& arg) {
    return HasOnlyPlainSteps(*arg, seen);
  });
}

}  // namespace

std::optional<Tensor> Simulate(const Expr& reference, const Contract& contract,
                               Tensor result, Simulation how) {
  const DType dtype = result.dtype();
  const Model model(reference, dtype, contract);
  std::unordered_set<const Node*> seen;
  if (model.one_step || !model.root->rounds || model.numbers != kFloat ||
      model.needs_long_double || !Is(dtype, kFloat) || model.max_error ||
      !contract.needless_overflow || !HasOnlyPlainSteps(*model.root, seen))
    return std::nullopt;
  Evaluator evaluator(SimulatedArithmetic(model, how), *model.root,
                      Demand::kEveryElement);
  ForEachValue(evaluator, result.size(), [&](int64_t i, const auto& y) {
    // An op that is judged where a step overflows has no such kernel there.
    if (std::isfinite(y.value) || std::isfinite(model.largest_step))
      WritePart(result, i, Info(dtype).format->Round(y.value));
  });
  return result;
}

}  // namespace tc
