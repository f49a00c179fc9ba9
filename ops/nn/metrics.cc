// Scores of predictions. They have no gradients.
#include <algorithm>

#include "ops/common/layers.h"
#include "ops/core/families.h"
#include "oracle/grad/compounds.h"

namespace tc {
namespace {

constexpr unsigned kInfinities = kMinusInfinity | kPlusInfinity;

// Of each row, as an expression, so that flushing may leave it in doubt.
Expr FirstGreatest(const Expr& x) {
  const Expr wins = Map(Fn::kEqual, {x, Reduce(Reduction::kMax, x, {1})});
  return Reduce(Reduction::kMin,
                Select(wins, Positions(x.dim(1)), Counted(x.dim(1))), {1});
}

Expr ShareRight(const Expr& predictions, const Expr& labels, int64_t classes) {
  const Ints all = IndicesOf(labels, classes, -1);
  const Expr hits = Map(Fn::kEqual, {Flattened(predictions),
                                     IntegerLiteral(all, {std::ssize(all)})});
  return Over(Reshape(Reduce(Reduction::kScaledSum, hits, {0}), {}),
              Counted(std::max<int64_t>(
                  std::ssize(all) - std::ranges::count(all, -1), 1)));
}

// Precision, recall, the F score and support.
Exprs Summary(const Inputs& in, double beta) {
  const int64_t n = in[0].dim(0), k = in[0].dim(1);
  const Ints labels = IndicesOf(in[1], k, -1);
  Ints counts(k);
  for (const int64_t label : labels) {
    if (label != -1) ++counts[label];
  }
  const Expr support = IntegerLiteral(counts, {k});
  const Expr given = IntegerLiteral(labels, {n, 1});
  const Expr predictions =
      Select(Less(given, 0), Count(-2), FirstGreatest(in[0]));
  const Expr hits = Flattened(ReduceInto(
      Reduction::kSum, Map(Fn::kEqual, {predictions, given}), 0, labels, k));
  const Expr precision =
      hits / SumAlong(Map(Fn::kEqual, {predictions, Positions(k)}), 0);
  const Expr recall = hits / support;
  const Expr weight = Square(beta);
  return {precision, recall,
          (1 + weight) * precision * recall / (weight * precision + recall),
          support};
}

// Counts and their ratios have no use for the dtype of the scores.
Op Metric(const char* name, const Entries& inputs, Entries outputs,
          std::vector<AttrSpec> attrs,
          const decltype(JudgingRules::reference)& reference) {
  const size_t scores =
      std::ranges::count(outputs, Role::kData, &OpDefinition::Entry::role);
  for (auto& output : std::span(outputs).first(scores))
    output.role = Role::kFrozen;
  const auto widened = [reference, scores](const Inputs& in,
                                           const Attrs& given) {
    Exprs results = reference(in, given);
    for (Expr& score : std::span(results).first(scores))
      score = InFullPrecision(score, in[0]);
    return results;
  };
  return Layer(IndicesFrom(scores, Shaped(name, inputs, outputs,
                                          std::move(attrs), widened)),
               kInfinities);
}

Op OfClasses(const char* name, const Entries& outputs,
             std::vector<AttrSpec> attrs,
             const decltype(JudgingRules::reference)& reference) {
  return Within(
      Metric(name, {{"x", "n k+"}, {"labels", "n", Role::kIndices}}, outputs,
             std::move(attrs), reference),
      1, [](const Form& form) { return Range(-1, form.shapes[0][1] - 1); });
}

// A class that is never hit has scores of 0/0, which are unjudged.
void HitEachClass(Case& c, const std::vector<Domain>& domains) {
  Tensor& x = c.inputs[0];
  const int64_t n = x.shape()[0], k = x.shape()[1];
  for (int64_t label = 0; label < std::min(n, k); ++label) {
    const int64_t row = label * std::max<int64_t>(n / k, 1);
    WriteInteger(c.inputs[1], row, domains[1].Conform(Int128{label}));
    for (int64_t i = 0; i < k; ++i)
      WritePart(x, row * k + i, domains[0].Conform(i == label ? 1.0 : 0.0));
  }
}

Op PerClass(const char* name, Entries outputs, std::vector<AttrSpec> attrs,
            const decltype(JudgingRules::reference)& reference) {
  outputs.push_back({"support", "k", Role::kIndices});
  Op op = OfClasses(name, outputs, std::move(attrs), reference);
  op.values.steer = HitEachClass;
  return Drawing(std::move(op), [](Draft& draft, const Shape& x) {
    return x[0] > x[1] || !draft.choices.Flag(x[1] <= 4 ? 0.7 : 0.995);
  });
}

Op OneScore(const char* name, size_t which) {
  return PerClass(name, {{"score", "k"}}, {},
                  [which](const Inputs& in, const Attrs&) {
                    const Exprs all = Summary(in, 1);
                    return Exprs{all[which], all.back()};
                  });
}

Op R2Score() {
  const auto reference = [](const Inputs& in, const Attrs& attrs) {
    const Expr spread = DeviationsFromMean(in[1], {0}).squares;
    const Expr scores = Flattened(Select(
        IsZero(spread), 0, 1 - Sum(Square(in[0] - in[1]), {0}) / spread));
    return attrs.Flag("average") ? Reshape(Mean(scores, {0}), {}) : scores;
  };
  Op op = Shaped("r2_score", {{"predicted", "n+ d+"}, {"actual", "n d"}},
                 {{"score", "d", Role::kFrozen}}, {FlagAttr("average")},
                 Single(reference));
  return Layer(Refining(std::move(op),
                        [](const Form& form, Signature& signature) {
                          signature.inputs[0][0].least = 2;
                          if (form.attrs.Flag("average"))
                            signature.outputs[0].clear();
                        }),
               0);
}

}  // namespace

std::vector<Op> MetricOps() {
  return {
      OfClasses("accuracy", {{"score", ""}}, {},
                Single([](const Inputs& in, const Attrs&) {
                  return ShareRight(FirstGreatest(in[0]), in[1], in[0].dim(1));
                }))
          .Means("the share of rows whose `argmax` is their label, or 0 if "
                 "there are none; a label of -1 does not count",
                 "chainer:accuracy"),
      Within(Metric("binary_accuracy",
                    {{"x", "..."}, {"labels", "...", Role::kIndices}},
                    {{"score", ""}}, {},
                    Single([](const Inputs& in, const Attrs&) {
                      return ShareRight(Map(Fn::kLessEqual, {0, in[0]}), in[1],
                                        2);
                    })),
             1, [](const Form&) { return Range(-1, 1); })
          .Means("`accuracy` of the predictions `x >= 0`",
                 "chainer:binary_accuracy"),
      PerClass("classification_summary",
               {{"precision", "k"}, {"recall", "k"}, {"f_score", "k"}},
               {NonNegativeAttr("beta", {1.0, 0.5, 2.0})},
               [](const Inputs& in, const Attrs& attrs) {
                 return Summary(in, attrs.Real("beta"));
               })
          .Means("for each class: precision p, recall r, `(1 + beta^2) * p*r / "
                 "(beta^2 * p + r)`, and its i64 count "
                 "among the labels; 0/0 is unjudged",
                 "chainer:classification_summary"),
      OneScore("precision", 0)
          .Means("that precision, and the counts", "chainer:precision"),
      OneScore("recall", 1)
          .Means("that recall, and the counts", "chainer:recall"),
      OneScore("f1_score", 2)
          .Means("that F score for a beta of 1, and the counts",
                 "chainer:f1_score"),
      R2Score().Means("`1 - sum((predicted - actual)^2) / sum((actual - "
                      "mean)^2)` of each column, or their "
                      "`average`; 0 for a constant column",
                      "chainer:r2_score"),
  };
}

}  // namespace tc
