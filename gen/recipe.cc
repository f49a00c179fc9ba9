#include "gen/recipe.h"

#include <algorithm>
#include <bit>

namespace tc {
namespace {

// 0, 1, -1, 2, -2, ... so that a smaller choice is a smaller magnitude.
int Unfold(uint64_t choice) {
  return static_cast<int>(choice % 2 == 1 ? (choice + 1) / 2 : -(choice / 2));
}
uint64_t Fold(int64_t value) { return value > 0 ? 2 * value - 1 : -2 * value; }

int SampleExponent(Random& random, const Domain& domain) {
  const Format* format = Info(domain.dtype()).format;
  if (format == nullptr) return 0;
  const int high = ExponentOf(static_cast<double>(
      std::max(std::abs(domain.low()), std::abs(domain.high()))));
  const int low =
      std::min(high, domain.least_magnitude() > 0
                         ? ExponentOf(domain.least_magnitude())
                         : format->min_exponent - format->precision / 2);
  int64_t exponent = 0;
  switch (random.Weighted({45, 27, 10, 18})) {
    case 1:
      exponent = random.Between(-6, 10);
      break;
    case 2:
      exponent = random.Between(low, high);
      break;
    case 3:
      // Where values, their sums or their squares leave this format or f16.
      exponent = random.OneOf({high, high, high / 2, low, low / 2,
                               format->min_exponent, 15, 8, -14, -24}) +
                 random.Between(-3, 3);
      break;
    default:
      break;
  }
  return static_cast<int>(std::clamp<int64_t>(exponent, low, high + 1));
}

Scalar DrawEdge(Choices& choices, const Recipe& recipe) {
  const std::vector<Scalar>& edges = recipe.edges;
  const int64_t last = std::ssize(edges) - 1;
  return edges[choices.Draw(last, [&](Random& random) -> int64_t {
    const int64_t finite = std::ranges::count_if(
        edges, [](Scalar edge) { return std::isfinite(edge); });
    if (finite <= last && random.Chance(0.55))
      return random.Between(finite, last);
    const int64_t hard = std::ssize(recipe.hints.hard_points);
    switch (random.Weighted({35, 15, hard > 0 ? 20.0 : 0.0, 40})) {
      case 0:  // Zeros, ones, twos and halves.
        return random.Between(0, random.OneOf({1, 3, 7}));
      case 1:  // The limits.
        return std::max<int64_t>(finite - random.Between(1, 2), 0);
      case 2:
        return std::max<int64_t>(finite - 2 - random.Between(1, hard), 0);
      default:
        return random.Between(0, last);
    }
  })];
}

Fill DrawFill(Choices& choices, const Recipe& recipe, const Frame& frame,
              const CaseStyle& style) {
  Random* planner = choices.random();
  // Kernels have shortcuts for a scalar of 0, 1, 2 or a half.
  const bool scalar = ElementCount(frame.shape) == 1;
  const bool alike =
      planner && style.last_fill && planner->Chance(scalar ? 0.2 : 0.5);
  const bool copies_last = alike && planner->Chance(0.25);
  const Fill last = style.last_fill.value_or(Fill());
  const double edge = scalar ? 70 : 4;
  const double whole = recipe.hints.in_long_sums ? 60 : 20;
  const double hard = recipe.hints.hard_points.empty() ? 2 : 12;
  const double edges = style.non_finite && !recipe.hints.in_long_sums ? 25 : 7;
  Fill fill;
  fill.kind = static_cast<FillKind>(choices.Draw(11, [&](Random& random) {
    return alike ? static_cast<size_t>(last.kind)
                 : random.Weighted(
                       {edge, whole, 8, 3, 6, 20, 7, 7, 7, 7, hard, edges});
  }));
  fill.variant = static_cast<int>(choices.Draw(63, [&](Random& random) {
    return copies_last ? last.variant : random.Between(0, 63);
  }));
  fill.exponent = Unfold(choices.Draw(2200, [&](Random& random) {
    return Fold(copies_last || (alike && random.Chance(0.5))
                    ? last.exponent
                    : SampleExponent(random, recipe.fill_domain));
  }));
  fill.signs = static_cast<Signs>(choices.Draw(2, [&](Random& random) {
    return copies_last && random.Chance(0.7) ? static_cast<size_t>(last.signs)
                                             : random.Weighted({28, 60, 12});
  }));
  fill.parts = static_cast<Parts>(choices.Weighted({12, 62, 8, 18}));
  fill.edge = DrawEdge(choices, recipe);
  fill.seed = choices.Draw(
      UINT64_MAX,
      [&](Random& random) { return copies_last ? last.seed : random.Next(); },
      ChoiceKind::kOpaque);
  return fill;
}

// Often at an end, or at the edge of a vector or a tile.
int64_t SampleCoordinate(Random& random, int64_t extent) {
  const int64_t last = std::max<int64_t>(extent - 1, 0);
  const int64_t any = random.Between(0, last);
  const int64_t tile = int64_t{1} << random.Between(2, 12);
  return std::clamp<int64_t>(
      random.OneOf<int64_t>({0, last, last, any, any, any, last / tile * tile,
                             any / tile * tile - 1}),
      0, last);
}

Overlay DrawOverlay(Choices& choices, const Recipe& recipe, const Frame& frame,
                    const CaseStyle& style, bool may_mask) {
  Overlay overlay;
  const bool mask =
      recipe.hints.masked_by_minus_infinity && may_mask && choices.Flag(0.25);
  const double bare = mask ? 0 : style.non_finite ? 45 : 100;
  // Where elements do not meet, one case can try every edge against the rest.
  const double assorted = !style.elementwise ? 0 : style.non_finite ? 90 : 15;
  const double dense = recipe.hints.in_long_sums ? 35 : 12;
  overlay.kind = static_cast<OverlayKind>(
      choices.Weighted({bare, assorted, 10, dense, 10, 7, 5}));
  if (overlay.kind <= OverlayKind::kAssorted) return overlay;
  // Mostly zeros, which keep a long sum's bound tight.
  const bool zero =
      !choices.Flag(overlay.kind == OverlayKind::kDense ? 0.3 : 1);
  const Scalar edge = DrawEdge(choices, recipe);
  overlay.value = mask ? -kInfinity : zero ? recipe.edges[0] : edge;
  if (overlay.kind <= OverlayKind::kDense || frame.shape.empty()) {
    overlay.kind = std::min(overlay.kind, OverlayKind::kDense);
    const int bits = std::bit_width<uint64_t>(ElementCount(frame.shape));
    overlay.length = 1 + choices.Draw(24, [&](Random& random) {
      return random.Between(0, std::max(bits - 3, 1));
    });
    return overlay;
  }
  const int64_t longest =
      std::ranges::max_element(frame.shape) - frame.shape.begin();
  overlay.axis = static_cast<int>(
      choices.Draw(frame.shape.size() - 1, [&](Random& random) {
        return random.Chance(0.6)
                   ? longest
                   : random.Between(0, std::ssize(frame.shape) - 1);
      }));
  overlay.length = 1 + choices.Draw(kElementLimit, [&](Random& random) {
    return overlay.kind == OverlayKind::kBlocks
               ? (int64_t{2} << random.Between(0, 6)) - 1
               : std::max<int64_t>(
                     SampleCoordinate(random, frame.shape[overlay.axis]) - 1,
                     0);
  });
  return overlay;
}

Scalar DrawPlantedValue(Choices& choices, const Recipe& recipe,
                        CaseStyle style) {
  const Domain& domain = recipe.domain;
  const size_t source = choices.Weighted(
      {style.non_finite ? 70.0 : 25.0, recipe.plants.empty() ? 0.0 : 40.0,
       recipe.plants.empty() ? 0.0 : 15.0, 35});
  const Scalar edge = DrawEdge(choices, recipe);
  // An outlier decides a maximum, and stands out of a long sum's bound.
  const int rise = static_cast<int>(choices.UpTo(26));
  const Scalar sign = choices.Flag(0.35) ? -1 : 1;
  Scalar value = sign * std::ldexp(1.5L, recipe.fill.exponent + rise + 1);
  if (source == 0 || recipe.hints.near_one) return edge;
  if (source < 3 && !recipe.plants.empty()) {
    // A tie with the last one, or its cancellation.
    value = recipe.plants.back().real * (source == 1 ? 1 : -1);
  }
  if (domain.Contains(value) && !std::isfinite(value)) return value;
  if (Is(domain.dtype(), kInexact)) {
    return domain.Conform(static_cast<double>(value));
  }
  return static_cast<Scalar>(domain.Conform(
      static_cast<Int128>(std::clamp(value, -0x1p64L, 0x1p64L))));
}

void DrawPlants(Choices& choices, const Frame& frame, const CaseStyle& style,
                Recipe& recipe) {
  const size_t count =
      choices.Weighted({style.non_finite ? 20.0 : 55.0, 25, 15, 7});
  // Two in one line can tie or cancel, so most plants move along one axis only.
  for (size_t i = 0; i < 3; ++i) {
    choices.NextSection();
    if (i >= count) continue;
    Plant plant = {.coordinates = {},
                   .real = DrawPlantedValue(choices, recipe, style),
                   .imaginary = 0};
    if (Is(recipe.domain.dtype(), kComplex)) {
      plant.imaginary = DrawEdge(choices, recipe);
    }
    const int64_t longest =
        frame.shape.empty() ? 0 : std::ranges::max(frame.shape);
    for (size_t axis = 0; axis < frame.shape.size(); ++axis) {
      const auto sample = [&](Random& random) {
        const bool stays =
            i > 0 && frame.shape[axis] < longest && random.Chance(0.7);
        return stays ? recipe.plants.back().coordinates[axis]
                     : SampleCoordinate(random, frame.shape[axis]);
      };
      plant.coordinates.push_back(
          choices.Draw(kElementLimit, sample, ChoiceKind::kOpaque));
    }
    recipe.plants.push_back(std::move(plant));
  }
}

// Applies a narrowing that is only advice, unless it leaves nothing.
template <typename Narrow>
void Advise(Domain& domain, Narrow narrow) {
  Domain narrowed = domain;
  narrow(narrowed);
  if (!narrowed.empty()) domain = narrowed;
}

}  // namespace

CaseStyle DrawCaseStyle(Choices& choices, bool elementwise,
                        double unsafe_chance) {
  // NaN hides all that is downstream of it, so most cases have none.
  return {.elementwise = elementwise,
          .non_finite = choices.Flag(elementwise ? 0.48 : 0.3),
          .unsafe = choices.Flag(unsafe_chance)};
}

Recipe DrawRecipe(Choices& choices, const Frame& frame, const Domain& domain,
                  const Hints& hints, CaseStyle& style) {
  choices.NextSection();
  Domain allowed = domain;
  if (!style.non_finite) allowed.KeepFinite();
  if (!style.unsafe) {
    allowed.KeepSpecials(hints.safe_specials);
    Advise(allowed, [&](Domain& d) { d.CapMagnitude(hints.safe_magnitude); });
  }
  Recipe recipe = {.domain = allowed,
                   .fill_domain = allowed,
                   .edges = allowed.EdgeValues(hints.hard_points),
                   .hints = hints};
  recipe.hints.near_one &= !style.unsafe;
  if (!choices.Flag(0.25) &&
      (hints.likely.low > -kInfinity || hints.likely.high < kInfinity)) {
    Advise(recipe.fill_domain, [&](Domain& d) {
      d.KeepRange(hints.likely.low, hints.likely.high);
    });
  }
  recipe.fill = DrawFill(choices, recipe, frame, style);
  style.last_fill = recipe.fill;
  choices.NextSection();
  recipe.overlay =
      DrawOverlay(choices, recipe, frame, style, domain.Contains(-kInfinity));
  choices.NextSection();
  DrawPlants(choices, frame, style, recipe);
  return recipe;
}

Recipe WithOrdinaryValues(Recipe recipe, const Range& range, uint64_t salt) {
  Domain& domain = recipe.fill_domain;
  Advise(domain, [](Domain& d) { d.DropZero(); });
  Advise(domain, [&](Domain& d) { d.KeepRange(range.low, range.high); });
  recipe.fill = {.kind = FillKind::kUniform,
                 .exponent = ExponentOf(range.high),
                 .signs = range.low < 0 ? Signs::kMixed : Signs::kPositive,
                 .seed = Combine(recipe.fill.seed, salt)};
  recipe.overlay = {};
  recipe.plants.clear();
  return recipe;
}

}  // namespace tc
