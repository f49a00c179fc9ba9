// Attention, with its masks and its log-sum-exp.
#include <algorithm>
#include <cmath>

#include "ops/common/layers.h"
#include "ops/core/families.h"
#include "ops/serving/heads.h"
#include "oracle/grad/compounds.h"

namespace tc {
namespace {

Signature AttentionSignature(const Form& form) {
  const Axis b = {0, "b"};
  const Axis h = {.dim = 1, .name = "h", .grouped = true};
  const Axis g = {.dim = kUnitDim, .name = "g", .least = 1, .grouped = true};
  const Axis m = {2, "m"};
  const Axis n = {3, "n", 1};
  const Axis d = {.dim = 4, .name = "d", .least = 1, .typical = kHeadSizes};
  const Axis e = {.dim = 5, .name = "e", .typical = kHeadSizes};
  return {{{b, h, m, d}, {b, g, n, d}, {b, g, n, e}},
          {{b, h, m, e}},
          {{{b, h, m, n}, 1, 4}, {{b, h, m, n, d}, 4}, {{b, h, m, n, e}, 4}},
          std::max<int64_t>(form.shapes[1][1], 1),
          {m.dim, n.dim}};
}

Frames DrawAttention(Draft& draft) {
  Choices& choices = draft.choices;
  const std::optional<int64_t> groups = DrawKeyHeads(draft);
  if (!groups) return std::nullopt;
  draft.form.shapes.assign(3, {1, *groups, 1, 1});
  DrawAttrs(draft);
  Frames frames = DrawFrames(choices, draft.op.shapes.signature(draft.form),
                             draft.contract);
  if (!frames) return frames;
  const int64_t m = (*frames)[0].shape[2];
  const VisibleKeys sight(draft.form.attrs,
                          draft.form.attrs.Flag("bottom_right"), m,
                          (*frames)[1].shape[2]);
  // Such a query is unjudged.
  if (m > 0 && (sight.IsBlind(0) || sight.IsBlind(m - 1)) && choices.Flag(0.95))
    return std::nullopt;
  // A large case is wasted if no query sees most of its keys.
  if (choices.scale() && m > 0 &&
      4 * sight.End(m - 1) < (*frames)[1].shape[2] && choices.Flag(0.9))
    return std::nullopt;
  DrawScoreScale(draft, (*frames)[0].shape[3]);
  return frames;
}

enum class Extra { kNone, kBias, kMask };

// [b, g, h/g * m, n]: the heads of a group are more rows for the same keys.
Expr ScoresOf(const Inputs& in, const Attrs& attrs, Extra extra) {
  const int64_t b = in[0].dim(0), h = in[0].dim(1), m = in[0].dim(2),
                d = in[0].dim(3);
  const int64_t g = in[1].dim(1), n = in[1].dim(2);
  const Expr grouped = ScaledDots(Reshape(in[0], {b, g, h / g * m, d}), in[1],
                                  attrs.Real("scale"));
  Expr scores = Reshape(grouped, {b, h, m, n});
  if (extra == Extra::kMask)
    scores = scores + Select(in[3], 0, Count(-kInfinity));
  if (extra == Extra::kBias) scores = scores + OrSummedFromBias(in[3], d);
  if (attrs.Flag("causal") || attrs.Int("window") > 0)
    scores =
        scores +
        BandMask(VisibleKeys(attrs, attrs.Flag("bottom_right"), m, n), m, n);
  return Reshape(scores, grouped.shape());
}

Exprs Attention(const Inputs& in, const Attrs& attrs, Extra extra,
                bool with_lse) {
  const Expr scores = ScoresOf(in, attrs, extra);
  const Shape rows = Replacing(in[0].shape(), 3, {});
  Exprs results = {
      Reshape(SoftmaxAverage(scores, in[2]), Joined(rows, {in[2].dim(3)}))};
  if (!with_lse) return results;
  const Expr lse = LogSumExp(scores, {3});
  results.push_back(Reshape(UnjudgedWhere(lse, NotFinite(lse)), rows));
  return results;
}

Hints AttentionHints(const Form& form, size_t input, const Format& accumulate) {
  const auto n = static_cast<double>(form.shapes[1][2]);
  if (input == 3)
    return {.safe_magnitude = 32,
            .safe_specials = kMinusInfinity,
            .masked_by_minus_infinity = true};
  Hints hints = input == 2 ? HintsOfValues(n, accumulate)
                           : HintsOfScoreFactors(form, input, accumulate);
  hints.summed_axis = 2;
  return hints;
}

// Lets each query see a key.
void UnmaskQueries(Case& c, const std::vector<Domain>& domains, Extra extra) {
  Tensor& mask = c.inputs[3];
  const int64_t m = mask.shape()[2], n = mask.shape()[3];
  const VisibleKeys sight(c.attrs, c.attrs.Flag("bottom_right"), m, n);
  const double hidden = extra == Extra::kMask ? 0 : -kInfinity;
  for (int64_t row = 0; row < mask.size() / n; ++row) {
    const int64_t first = sight.First(row % m), end = sight.End(row % m);
    int64_t j = first;
    while (j < end && mask[row * n + j] == hidden) ++j;
    if (j < end || first >= end) continue;
    WritePart(mask, row * n + (row % 2 == 0 ? first : end - 1),
              extra == Extra::kMask ? 1 : domains[3].Conform(0.0));
  }
}

Op AttentionOp(const char* name, Extra extra, bool with_lse) {
  Op op = {.name = name,
           .schema = {.operands = {{"q"}, {"k"}, {"v"}},
                      .attrs = {ScoreScaleAttr(), FlagAttr("causal"),
                                FlagAttr("bottom_right"), WindowAttr()},
                      .dim_names = {"b", "h", "g", "m", "n", "d", "e"},
                      .ranks = {4, 4}},
           .shapes = {.draw = DrawAttention},
           .values = {.hints = AttentionHints}};
  op.shapes.signature = [=](const Form& form) {
    Signature signature = AttentionSignature(form);
    const Axes rows = Replacing(signature.inputs[0], 3, {});
    if (extra != Extra::kNone)
      signature.inputs.push_back(rows + Axes{signature.inputs[1][2]});
    if (with_lse) signature.outputs.push_back(rows);
    return signature;
  };
  op.judging.reference = [=](const Inputs& in, const Attrs& attrs) {
    return Attention(in, attrs, extra, with_lse);
  };
  op.values.narrow = [](const Form&, size_t input, Domain& domain) {
    domain.KeepSpecials(input == 3 ? unsigned{kMinusInfinity} : 0);
  };
  if (with_lse) op.schema.outputs.push_back({"lse"});
  if (extra == Extra::kNone) return op;
  op.values.probed = true;
  op.schema.operands.push_back(extra == Extra::kMask
                                   ? Operand{"mask", Role::kMask}
                                   : Operand{"bias", Role::kFrozen});
  op.values.steer = [extra](Case& c, const std::vector<Domain>& domains) {
    UnmaskQueries(c, domains, extra);
  };
  return op;
}

Op PlainAttention() {
  Op op = AttentionOp("attention", Extra::kNone, false);
  for (AttrSpec& spec : std::span(op.schema.attrs).last(2)) spec = OptIn(spec);
  return op;
}

}  // namespace

std::vector<Op> AttentionOps() {
  return {
      PlainAttention().Means("`softmax(scale * q k^T) v`, for q [b, h, m, d], "
                             "k [b, g, n, d] and v [b, g, n, e]. "
                             "Query i stands at p = i, or at `i + n - m` with "
                             "`bottom_right`. It sees key j if "
                             "j <= p when `causal`, and if `abs(j - p) < "
                             "window` unless that is 0"),
      AttentionOp("biased_attention", Extra::kBias, false)
          .Means("`attention`, with bias [b, h, m, n] added to the scaled "
                 "scores; -inf hides a key"),
      AttentionOp("masked_attention", Extra::kMask, false)
          .Means("`attention` to the keys where mask [b, h, m, n] is true"),
      AttentionOp("attention_lse", Extra::kNone, true)
          .Means("`attention`, and the logsumexp of each query's scores: [b, "
                 "h, m]"),
      AttentionOp("biased_attention_lse", Extra::kBias, true)
          .Means("`biased_attention`, and that logsumexp"),
      AttentionOp("masked_attention_lse", Extra::kMask, true)
          .Means("`masked_attention`, and that logsumexp"),
  };
}

}  // namespace tc
