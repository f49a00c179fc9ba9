#include "ops/serving/heads.h"

#include <cmath>

#include "gen/attrs.h"
#include "gen/extent_set.h"

namespace tc {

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

std::optional<int64_t> DrawKeyHeads(Draft& draft) {
  Choices& choices = draft.choices;
  const ExtentSet allowed = LimitsUnder(draft.contract, "g")
                                .Intersect(LimitsUnder(draft.contract, "*"))
                                .Intersect(ExtentSet(1));
  if (allowed.empty()) return std::nullopt;
  return allowed.At(
      choices.Draw(allowed.CountUpTo(kElementLimit) - 1, [&](Random& random) {
        if (choices.scale() &&
            choices.scale()->proportions != Proportions::kBatched)
          return random.OneOf<int64_t>({0, 0, 1});
        if (random.Chance(choices.scale() ? 0.3 : 0.9))
          return random.OneOf<int64_t>({0, 0, 0, 1, 1, 2, 3});
        return allowed.CountUpTo(allowed.Sample(random, 1, 40)) - 1;
      }));
}

void DrawScoreScale(Draft& draft, int64_t head_size) {
  const double usual = 1 / std::sqrt(head_size);
  draft.form.attrs["scale"] =
      DrawAttr(draft.choices, draft.contract, "scale", [&] {
        return draft.choices.OneOf(std::vector{1.0, usual, usual, 0.125, 0.3});
      });
}

Hints HintsOfScoreFactors(const Form& form, size_t input,
                          const Format& accumulate) {
  // An error of 1 in a score is a factor of e in a weight, so keep it below.
  const auto d = static_cast<double>(form.shapes[0].back());
  const Format* format = Info(form.dtypes[input]).format;
  const double relative = (format != nullptr ? 3 * format->epsilon() : 0) +
                          d * accumulate.epsilon();
  const double scale = std::max(std::abs(form.attrs.Real("scale")), 1e-3);
  return {
      .safe_magnitude = std::min(std::sqrt(1 / (relative * d * scale)),
                                 Accumulating(accumulate, d, 2).safe_magnitude),
      .scales_scores = input == 0};
}

Hints HintsOfValues(double keys, const Format& accumulate) {
  return {.safe_magnitude =
              Accumulating(accumulate, 64 * keys, 1).safe_magnitude};
}

}  // namespace tc
