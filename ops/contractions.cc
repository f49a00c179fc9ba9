// Matrix products and attention.
#include <algorithm>
#include <cmath>

#include "gen/attrs.h"
#include "gen/extent_set.h"
#include "ops/families.h"
#include "oracle/compounds.h"

namespace tc {
namespace {

Signature MatmulSignature(const Form& form) {
  Signature signature =
      BroadcastSignature({form.rank(0) - 2, form.rank(1) - 2});
  const Axes batch = signature.outputs[0];
  const int first = static_cast<int>(batch.size());
  const Axis m = {first, "m"};
  const Axis n = {first + 1, "n"};
  const Axis k = {first + 2, "k"};
  Axes& a = signature.inputs[0];
  Axes& b = signature.inputs[1];
  a = a + (form.attrs.Flag("transpose_a") ? Axes{k, m} : Axes{m, k});
  b = b + (form.attrs.Flag("transpose_b") ? Axes{n, k} : Axes{k, n});
  signature.outputs = {batch + Axes{m, n}};
  // Each batch packs its two matrices anew, even one that is broadcast.
  signature.work = {{batch + Axes{m, n, k}, 16},
                    {batch + Axes{m, k}, 2},
                    {batch + Axes{n, k}, 2}};
  return signature;
}

Op Matmul() {
  return {.name = "matmul",
          .kinds = kNumbers,
          .operands = {{"a"}, {"b"}},
          .attrs = {FlagAttr("transpose_a"), FlagAttr("transpose_b")},
          .dim_names = {"m", "n", "k"},
          .ranks = {2, kMaxRank},
          .signature = MatmulSignature,
          .reference = Single([](const Inputs& in, const Attrs& attrs) {
            return MatrixProduct(
                attrs.Flag("transpose_a") ? SwapLastTwo(in[0]) : in[0],
                attrs.Flag("transpose_b") ? SwapLastTwo(in[1]) : in[1]);
          }),
          .hints = [](const Form& form, size_t, const Format& accumulate) {
            const int64_t k =
                form.shapes[0][form.rank() -
                               (form.attrs.Flag("transpose_a") ? 2 : 1)];
            return Accumulating(accumulate, static_cast<double>(k), 2);
          }};
}

Signature AttentionSignature(const Form& form) {
  const Axis b = {0, "b"};
  const Axis h = {.dim = 1, .name = "h", .grouped = true};
  const Axis g = {.dim = kUnitDim, .name = "g", .least = 1, .grouped = true};
  const Axis m = {2, "m"};
  const Axis n = {3, "n", 1};
  const Axis d = {4, "d", 1};
  const Axis e = {5, "e"};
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
        if (random.Chance(0.9))
          return random.OneOf<int64_t>({0, 0, 0, 1, 1, 2, 3});
        return allowed.CountUpTo(allowed.Sample(random, 1, 40)) - 1;
      }));
  draft.form.shapes.assign(3, {1, groups, 1, 1});
  DrawAttrs(draft);
  Frames frames =
      DrawFrames(choices, AttentionSignature(draft.form), draft.contract);
  if (!frames) return frames;
  const double usual = 1 / std::sqrt((*frames)[0].shape[3]);
  draft.form.attrs["scale"] = DrawAttr(choices, draft.contract, "scale", [&] {
    return choices.OneOf(std::vector{1.0, usual, usual, 0.125, 0.3});
  });
  return frames;
}

// 0 where query i sees key j, and -inf elsewhere.
Expr CausalMask(int64_t m, int64_t n) {
  Tensor mask(f32, {m, n});
  for (int64_t i = 0; i < m; ++i) {
    for (int64_t j = i + 1; j < n; ++j) WritePart(mask, i * n + j, -kInfinity);
  }
  return Literal(std::move(mask));
}

Expr Attention(const Inputs& in, const Attrs& attrs) {
  const Shape& q_shape = in[0].shape();
  const Shape& v_shape = in[2].shape();
  const int64_t b = q_shape[0], h = q_shape[1], m = q_shape[2], d = q_shape[3];
  const int64_t g = v_shape[1], n = v_shape[2], e = v_shape[3];
  // The heads of a group are more rows for the same keys.
  const Expr q = Reshape(in[0], {b, g, h / g * m, d});
  Expr scores = ScaledDots(q, in[1], attrs.Real("scale"));
  if (attrs.Flag("causal")) {
    scores = Reshape(Reshape(scores, {b, h, m, n}) + CausalMask(m, n),
                     scores.shape());
  }
  return Reshape(SoftmaxAverage(scores, in[2]), {b, h, m, e});
}

Hints AttentionHints(const Form& form, size_t input, const Format& accumulate) {
  const auto n = static_cast<double>(form.shapes[1][2]);
  if (input == 2)
    return {.safe_magnitude =
                Accumulating(accumulate, 64 * n, 1).safe_magnitude};
  // An error of 1 in a score is a factor of e in a weight, so keep it below.
  const auto d = static_cast<double>(form.shapes[0][3]);
  const double relative =
      3 * Info(form.dtypes[input]).format->epsilon() + d * accumulate.epsilon();
  const double scale = std::max(std::abs(form.attrs.Real("scale")), 1e-3);
  return {.safe_magnitude =
              std::min(std::sqrt(1 / (relative * d * scale)),
                       Accumulating(accumulate, d, 2).safe_magnitude)};
}

}  // namespace

std::vector<Op> ContractionOps() {
  return {
      Matmul().Means("a [..., m, k] times b [..., k, n]; batch dims broadcast; "
                     "a flag swaps its input's last two dims"),
      Op{.name = "attention",
         .operands = {{"q"}, {"k"}, {"v"}},
         .attrs = {{.name = "scale",
                    .kind = AttrKind::kReal,
                    .least = INT64_MIN},
                   FlagAttr("causal")},
         .dim_names = {"b", "h", "g", "m", "n", "d", "e"},
         .ranks = {4, 4},
         .signature = AttentionSignature,
         .reference = Single(Attention),
         .draw = DrawAttention,
         .narrow = [](const Form&, size_t,
                      Domain& domain) { domain.KeepFinite(); },
         .hints = AttentionHints}
          .Means("`softmax(scale * q k^T) v`, for q [b, h, m, d], k [b, g, n, "
                 "d] and v [b, g, n, e]"),
  };
}

}  // namespace tc
