// Attention, with its masks and its log-sum-exp.
#include <algorithm>
#include <cmath>

#include "gen/attrs.h"
#include "gen/extent_set.h"
#include "ops/common/layers.h"
#include "ops/core/families.h"
#include "oracle/grad/compounds.h"

namespace tc {
namespace {

// The keys that the attributes let a query see: from First to before End.
class VisibleKeys {
 public:
  VisibleKeys(const Attrs& attrs, int64_t m, int64_t n)
      : n_(n),
        shift_(attrs.Flag("bottom_right") ? n - m : 0),
        behind_(attrs.Int("window") > 0 ? attrs.Int("window") - 1 : m + n),
        ahead_(attrs.Flag("causal") ? 0 : behind_) {}

  int64_t First(int64_t i) const {
    return std::max<int64_t>(i + shift_ - behind_, 0);
  }
  int64_t End(int64_t i) const { return std::min(i + shift_ + ahead_ + 1, n_); }
  bool IsBlind(int64_t i) const { return First(i) >= End(i); }

 private:
  int64_t n_;
  int64_t shift_;
  int64_t behind_;
  int64_t ahead_;
};

Signature AttentionSignature(const Form& form) {
  const Axis b = {0, "b"};
  const Axis h = {.dim = 1, .name = "h", .grouped = true};
  const Axis g = {.dim = kUnitDim, .name = "g", .least = 1, .grouped = true};
  const Axis m = {2, "m"};
  const Axis n = {3, "n", 1};
  static constexpr int64_t kHeadSizes[] = {32, 64,  64,  64,  80,
                                           96, 128, 128, 128, 256};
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
  const ExtentSet allowed = LimitsUnder(draft.contract, "g")
                                .Intersect(LimitsUnder(draft.contract, "*"))
                                .Intersect(ExtentSet(1));
  if (allowed.empty()) return std::nullopt;
  const int64_t groups = allowed.At(
      choices.Draw(allowed.CountUpTo(kElementLimit) - 1, [&](Random& random) {
        if (choices.scale() &&
            choices.scale()->proportions != Proportions::kBatched)
          return random.OneOf<int64_t>({0, 0, 1});
        if (random.Chance(choices.scale() ? 0.3 : 0.9))
          return random.OneOf<int64_t>({0, 0, 0, 1, 1, 2, 3});
        return allowed.CountUpTo(allowed.Sample(random, 1, 40)) - 1;
      }));
  draft.form.shapes.assign(3, {1, groups, 1, 1});
  DrawAttrs(draft);
  Frames frames = DrawFrames(choices, draft.op.shapes.signature(draft.form),
                             draft.contract);
  if (!frames) return frames;
  const int64_t m = (*frames)[0].shape[2];
  const VisibleKeys sight(draft.form.attrs, m, (*frames)[1].shape[2]);
  // Such a query is unjudged.
  if (m > 0 && (sight.IsBlind(0) || sight.IsBlind(m - 1)) && choices.Flag(0.95))
    return std::nullopt;
  // A large case is wasted if no query sees most of its keys.
  if (choices.scale() && m > 0 &&
      4 * sight.End(m - 1) < (*frames)[1].shape[2] && choices.Flag(0.9))
    return std::nullopt;
  const double usual = 1 / std::sqrt((*frames)[0].shape[3]);
  draft.form.attrs["scale"] = DrawAttr(choices, draft.contract, "scale", [&] {
    return choices.OneOf(std::vector{1.0, usual, usual, 0.125, 0.3});
  });
  return frames;
}

// 0 where query i sees key j, and -inf elsewhere.
Expr BandMask(const VisibleKeys& sight, int64_t m, int64_t n) {
  if (m == 0) return Constant(0, {m, n});
  Tensor diagonals(f32, {m + n - 1});
  for (int64_t k = 0; k < diagonals.size(); ++k) {
    const int64_t i = std::max<int64_t>(m - 1 - k, 0), j = k - (m - 1) + i;
    if (j < sight.First(i) || j >= sight.End(i))
      WritePart(diagonals, k, -kInfinity);
  }
  return FromDiagonals(Literal(std::move(diagonals)), m, n);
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
    scores = scores + BandMask(VisibleKeys(attrs, m, n), m, n);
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
  if (input == 2)
    return {
        .safe_magnitude = Accumulating(accumulate, 64 * n, 1).safe_magnitude,
        .summed_axis = 2};
  // An error of 1 in a score is a factor of e in a weight, so keep it below.
  const auto d = static_cast<double>(form.shapes[0][3]);
  const double relative =
      3 * Info(form.dtypes[input]).format->epsilon() + d * accumulate.epsilon();
  const double scale = std::max(std::abs(form.attrs.Real("scale")), 1e-3);
  return {
      .safe_magnitude = std::min(std::sqrt(1 / (relative * d * scale)),
                                 Accumulating(accumulate, d, 2).safe_magnitude),
      .scales_scores = input == 0,
      .summed_axis = 2};
}

// Lets each query see a key.
void UnmaskQueries(Case& c, const std::vector<Domain>& domains, Extra extra) {
  Tensor& mask = c.inputs[3];
  const int64_t m = mask.shape()[2], n = mask.shape()[3];
  const VisibleKeys sight(c.attrs, m, n);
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
  Op op = {
      .name = name,
      .schema = {.operands = {{"q"}, {"k"}, {"v"}},
                 .attrs = {{.name = std::string("scale"),
                            .kind = AttrKind::kReal,
                            .least = INT64_MIN},
                           FlagAttr("causal"),
                           FlagAttr("bottom_right"),
                           IntAttr("window", {0, 0, 0, 1, 2, 3, 8, 17, 64}, 0)},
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
  for (AttrSpec& spec : std::span(op.schema.attrs).last(2)) {
    spec.opt_in = true;
    spec.inherited = false;
  }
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
