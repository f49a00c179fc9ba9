// Losses that compare scores with labels.
#include <algorithm>

#include "ops/core/families.h"
#include "ops/nn/losses.h"
#include "oracle/grad/compounds.h"
#include "tensor/elements.h"

namespace tc {
namespace {

Expr OneHot(const Ints& labels, int64_t classes) {
  return Map(Fn::kEqual, {IntegerLiteral(labels, {std::ssize(labels), 1}),
                          Positions(classes)});
}

Expr Hinge(const Inputs& in, const Attrs& attrs) {
  const Expr& x = in[0];
  const Expr loss =
      Positive(1 + Select(OneHot(IndicesOf(in[1], x.dim(1)), x.dim(1)), -x, x));
  return attrs.Flag("squared") ? Square(loss) : loss;
}

Expr SigmoidCrossEntropy(const Inputs& in, const Attrs&) {
  const Expr labels =
      IntegerLiteral(IndicesOf(in[1], 2, -1), in[1].shape(), i8);
  const Expr loss = BernoulliLoss(labels, in[0]);
  return Select(Map(Fn::kEqual, {labels, Count(-1)}), loss * 0, loss);
}

int64_t CountOfOthers(const Expr& labels, int64_t ignored) {
  const Ints all = IntegersOf(labels);
  return std::ssize(all) - std::ranges::count(all, ignored);
}

Expr LogLoss(const Expr& logits, const Ints& labels) {
  return AnyOf({logits}, {[labels](const Exprs& x) {
                            return -OneOfEachRow(LogSoftmax(x[0], {1}), labels);
                          },
                          [labels](const Exprs& x) {
                            return Flattened(LogSumExp(x[0], {1})) -
                                   OneOfEachRow(x[0], labels);
                          }});
}

// The target has `smoothing` spread evenly over all the classes.
Expr SmoothedLogLoss(const Expr& logits, const Ints& labels, double smoothing) {
  const Expr rest = Sealed(Count(1) - smoothing);
  const auto of_target = [=](const Expr& x) {
    return OneOfEachRow(x, labels) * rest + Flattened(Mean(x, {1})) * smoothing;
  };
  return AnyOf(
      {logits},
      {[=](const Exprs& x) { return -of_target(LogSoftmax(x[0], {1})); },
       [=](const Exprs& x) {
         return Flattened(LogSumExp(x[0], {1})) - of_target(x[0]);
       }});
}

Expr CrossEntropy(const Inputs& in, const Attrs& attrs) {
  Ints labels = IntegersOf(in[1]);
  Ints ignored;
  for (int64_t& label : labels) {
    ignored.push_back(label == attrs.Int("ignore_index"));
    if (ignored.back() != 0) label = 0;
    if (label < 0 || label >= in[0].dim(1))
      Fail("the label ", label, " is no class");
  }
  const double cap = attrs.Real("softcap");
  const double smoothing = attrs.Real("label_smoothing");
  const Expr logits = cap > 0 ? Kept(SoftCapped(in[0], cap)) : in[0];
  const Expr loss = smoothing > 0 ? SmoothedLogLoss(logits, labels, smoothing)
                                  : LogLoss(logits, labels);
  const Expr skipped = IntegerLiteral(ignored, loss.shape(), boolean);
  // A kernel may multiply an ignored row's loss by 0.
  return UnjudgedWhere(Select(skipped, 0, loss),
                       Select(skipped, NotFinite(loss), 0));
}

constexpr Hints kOfLogits = {.safe_magnitude = 1e4,
                             .safe_specials = kMinusInfinity,
                             .masked_by_minus_infinity = true};

bool RepairLabels(Case& c) {
  const int64_t classes = c.inputs[0].shape()[1];
  const int64_t ignored = c.attrs.Int("ignore_index");
  Ints labels = IntegersOf(c.inputs[1]);
  for (int64_t& label : labels) {
    if (label == ignored || (label >= 0 && label < classes)) continue;
    label = label % 5 == 0 ? ignored : std::abs(label % classes);
  }
  return Assign(c.inputs[1], labels);
}

// A masked label's loss is infinite, which says nothing of the rest of its row.
void UnmaskLabels(Case& c, const std::vector<Domain>& domains) {
  RepairLabels(c);
  Tensor& logits = c.inputs[0];
  const int64_t classes = logits.shape()[1];
  for (int64_t row = 0; row < c.inputs[1].size(); ++row) {
    const int64_t at =
        row * classes +
        std::clamp<int64_t>(static_cast<int64_t>(c.inputs[1][row]), 0,
                            classes - 1);
    if (logits[at] == -kInfinity)
      WritePart(logits, at, domains[0].Conform(0.0));
  }
}

Op CrossEntropyOp() {
  Op op = Loss(
      "cross_entropy", {{"logits", "n k+"}, {"labels", "n", Role::kIndices}},
      "n",
      {IntAttr("ignore_index", {-100, -1, 0, 1}, INT32_MIN, INT32_MAX),
       OptIn(NonNegativeAttr("label_smoothing", {0.0})),
       OptIn(NonNegativeAttr("softcap", {0.0}))},
      CrossEntropy,
      [](const Inputs& in, const Attrs& attrs) {
        return CountOfOthers(in[1], attrs.Int("ignore_index"));
      },
      kMinusInfinity);
  op.values.rule = "a label must be a class or ignore_index";
  op.values.repair = RepairLabels;
  op.values.steer = UnmaskLabels;
  op = Requiring(std::move(op), "label_smoothing must be at most 1",
                 [](const Attrs& attrs) {
                   // An op that is Like this one has only the attributes that
                   // it names.
                   return !attrs.contains("label_smoothing") ||
                          attrs.Real("label_smoothing") <= 1;
                 });
  return Within(Hinting(std::move(op), 0, kOfLogits), 1, [](const Form& form) {
    const int64_t ignored = form.attrs.Int("ignore_index");
    return Range(std::min<int64_t>(ignored, 0),
                 std::max(ignored, form.shapes[0][1] - 1));
  });
}

Expr Divergence(const Inputs& in, const Attrs& attrs) {
  const bool is_logarithm = attrs.Flag("log_target");
  const Expr p = is_logarithm ? Exp(in[1]) : in[1];
  const Expr log_p = is_logarithm ? in[1] : Log(Select(IsZero(p), Count(1), p));
  return Either(p * Sealed(log_p - in[0]),
                RoundedTo(p * log_p, in[0].dtype()) -
                    RoundedTo(p * in[0], in[0].dtype()));
}

Op KlDivergence() {
  Op op = Loss("kl_div", {{"log_q", "n k"}, {"p", "n k", Role::kFrozen}}, "n k",
               {FlagAttr("log_target")}, Divergence,
               [](const Inputs& in, const Attrs& attrs) {
                 return attrs.Text("reduction") == "batchmean"
                            ? in[0].dim(0)
                            : ElementCount(in[0].shape());
               });
  op.schema.attrs.back().samples.emplace_back("batchmean");
  op.values.hints = [](const Form& form, size_t input, const Format&) {
    const bool is_logarithm = input == 0 || form.attrs.Flag("log_target");
    return Hints{.likely = is_logarithm ? Range{-30, 0} : Range{0, 1},
                 .safe_magnitude = 30,
                 .safe_specials = 0,
                 .in_exponents = is_logarithm && input == 1};
  };
  return Within(std::move(op), 1, [](const Form& form) {
    return Range{form.attrs.Flag("log_target") ? -kInfinity : 0, kInfinity};
  });
}

Expr Probabilities(const Expr& logits) {
  return Either(Softmax(logits, {1}), Exp(LogSoftmax(logits, {1})));
}

Op WithGrad(const char* name, const OpDefinition::Entry& labels,
            decltype(JudgingRules::reference) reference) {
  return Layer(Shaped(name, {{"logits", "n k+"}, labels},
                      {{"loss", "n"}, {"backprop", "n k", Role::kFrozen}}, {},
                      std::move(reference)),
               0, 4);
}

Exprs DenseWithGrad(const Inputs& in, const Attrs&) {
  return {-SumAlong(in[1] * LogSoftmax(in[0], {1}), 1),
          Probabilities(in[0]) - in[1]};
}

Exprs SparseWithGrad(const Inputs& in, const Attrs&) {
  const Ints labels = IndicesOf(in[1], in[0].dim(1));
  return {LogLoss(in[0], labels),
          Probabilities(in[0]) - OneHot(labels, in[0].dim(1))};
}

// From each row's scores: that of its target, and then those of its samples.
Op Sampled(const char* name,
           Expr (*loss)(const Expr& target, const Expr& others,
                        const Expr& all)) {
  const auto formula = [loss](const Inputs& in, const Attrs&) {
    const int64_t n = in[0].dim(0), d = in[0].dim(1), s = in[2].dim(1);
    const Expr rows =
        Reshape(Take(in[1], 0, IndicesOf(in[2], in[1].dim(0))), {n, s, d});
    const Expr scores =
        Kept(Reshape(Dots(Reshape(in[0], {n, 1, d}), rows), {n, s}));
    return Flattened(
        loss(Slice(scores, 1, 0, 1), Slice(scores, 1, 1, s), scores));
  };
  return Refining(
      Loss(name,
           {{"x", "n d"},
            {"w", "v+ d"},
            {"samples", "n s+", Role::kIndices, "v"}},
           "n", {}, formula),
      [](const Form&, Signature& signature) {
        signature.work = {
            {signature.inputs[2] + Axes{signature.inputs[0][1]}, 1}};
      });
}

Expr NegativeSampling(const Expr& target, const Expr& others, const Expr&) {
  return BernoulliLoss(Constant(1, target.shape()), target) +
         Sum(Map(Fn::kSoftplus, {others}), {1});
}

Expr BlackOut(const Expr& target, const Expr& others, const Expr& all) {
  const Expr total = LogSumExp(all, {1});
  return total - target - Sum(Log(1 - Exp(Sealed(others - total))), {1});
}

// A score far above the rest has a share of all but 1, and so no bound.
Op BlackOutOp() {
  Op op = Sampled("black_out", BlackOut);
  op.values.hints = [](const Form& form, size_t, const Format&) {
    const auto terms =
        static_cast<double>(std::max<int64_t>(form.shapes[0][1], 1));
    return Hints{.safe_magnitude = 1.5 / std::sqrt(terms), .safe_specials = 0};
  };
  return op;
}

}  // namespace

std::vector<Op> ClassLossOps() {
  return {
      Loss("hinge_loss", {{"x", "n k+"}, {"labels", "n", Role::kIndices, "k"}},
           "n k", {FlagAttr("squared")}, Hinge,
           [](const Inputs& in, const Attrs&) { return in[0].dim(0); })
          .Means("`relu(1 - x)` at a row's label and `relu(1 + x)` elsewhere, "
                 "perhaps squared; a mean divides by n",
                 "chainer:hinge"),
      Within(Loss("sigmoid_cross_entropy",
                  {{"logits", "..."}, {"labels", "...", Role::kIndices}}, "...",
                  {}, SigmoidCrossEntropy,
                  [](const Inputs& in, const Attrs&) {
                    return std::max<int64_t>(CountOfOthers(in[1], -1), 1);
                  }),
             1, [](const Form&) { return Range(-1, 1); })
          .Means("`bernoulli_nll` of labels 0 and 1; -1 gives 0, and a mean "
                 "does not count it",
                 "chainer:sigmoid_cross_entropy"),
      CrossEntropyOp().Means(
          "`-log_softmax(logits)` at each row's label; `ignore_index` gives 0, "
          "and a mean does not count it",
          "chainer:softmax_cross_entropy"),
      KlDivergence().Means(
          "`p * (log(p) - log_q)`, and 0 where p is; under `log_target` the "
          "input is log(p). `batchmean` divides the sum by n"),
      Hinting(WithGrad("softmax_cross_entropy_with_grad",
                       {"labels", "n k", Role::kFrozen}, DenseWithGrad),
              1, {.likely = {0, 1}, .safe_magnitude = 4, .safe_specials = 0})
          .Means("`-sum(labels * log_softmax(logits))` of each row, and "
                 "`softmax(logits) - labels`",
                 "tf:SoftmaxCrossEntropyWithLogits"),
      WithGrad("sparse_cross_entropy_with_grad",
               {"labels", "n", Role::kIndices, "k"}, SparseWithGrad)
          .Means("the same, for the one-hot rows that labels stand for",
                 "tf:SparseSoftmaxCrossEntropyWithLogits"),
      Sampled("negative_sampling", NegativeSampling)
          .Means("`-log(p[0]) - sum(log(1 - p[1:]))`, where p is the sigmoid "
                 "of a row of x times the rows of w that its samples name",
                 "chainer:negative_sampling"),
      BlackOutOp().Means("`negative_sampling`, with a softmax for the sigmoid",
                         "chainer:black_out"),
  };
}

}  // namespace tc
