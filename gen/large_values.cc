// The values of a large case.
#include <algorithm>
#include <bit>
#include <cmath>

#include "gen/recipe.h"

namespace tc {

namespace {

Overlay SparseZeros(Choices& choices, const Frame& frame) {
  // From a few in each long line to one in eight.
  const int64_t longest =
      frame.shape.empty() ? 1 : std::ranges::max(frame.shape);
  const int64_t bits = std::min<int64_t>(
      std::bit_width<uint64_t>(longest) - 3,
      std::bit_width<uint64_t>(ElementCount(frame.shape)) - 8);
  if (bits < 1) return {};
  // A ragged end that is dropped must be missed.
  return {.kind = OverlayKind::kDense,
          .length = bits - choices.UpTo(bits / 2),
          .spares_ends = true};
}

// Part of the longest axis is one value, so statistics differ along it.
Overlay Stretch(Choices& choices, const Frame& frame, const Recipe& recipe) {
  if (frame.shape.empty()) return {};
  const auto axis = std::ranges::max_element(frame.shape);
  const double value =
      std::ldexp(choices.Flag(0.5) ? 1.5 : -1.25, recipe.fill.exponent);
  return {
      .kind = choices.Flag(0.5) ? OverlayKind::kPrefix : OverlayKind::kSuffix,
      .value = recipe.fill_domain.Conform(value),
      .axis = static_cast<int>(axis - frame.shape.begin()),
      .length = *axis / 4 + choices.UpTo(*axis / 2)};
}

// Most of the longest axis, as top-k sampling or a long padding leaves it.
Overlay LongMask(Choices& choices, const Frame& frame) {
  const auto axis = std::ranges::max_element(frame.shape);
  return {.kind = OverlayKind::kPrefix,
          .value = -kInfinity,
          .axis = static_cast<int>(axis - frame.shape.begin()),
          .length = *axis - 1 - choices.UpTo(*axis / 4)};
}

Plant AtTheEnd(Choices& choices, const Frame& frame, Scalar value) {
  Plant plant = {.coordinates = {}, .real = value, .imaginary = 0};
  for (const int64_t extent : frame.shape) {
    const int64_t last = std::max<int64_t>(extent - 1, 0);
    plant.coordinates.push_back(last -
                                choices.UpTo(choices.Flag(0.5) ? 0 : last / 8));
  }
  return plant;
}

}  // namespace

int ExponentNear(int wanted, const Domain& domain) {
  const auto most = static_cast<double>(
      std::max(std::abs(domain.low()), std::abs(domain.high())));
  const auto least =
      static_cast<double>(std::max({domain.low(), -domain.high(), Scalar{0}}));
  return std::min(std::max(wanted, ExponentOf(least) + 2), ExponentOf(most));
}

Recipe WithLargeValues(Recipe recipe, Choices& choices, const Frame& frame,
                       bool stands_out) {
  const LargeValues values = choices.scale()->values;
  if (values == LargeValues::kAsUsual) return recipe;
  const Domain& domain = recipe.fill_domain;
  const bool is_float = Is(domain.dtype(), kInexact);
  const bool is_whole = values == LargeValues::kWhole && is_float;
  recipe.overlay = {};
  recipe.plants.clear();
  recipe.fill = {
      .kind = is_whole ? FillKind::kSmallIntegers : FillKind::kUniform,
      .variant = 8 + static_cast<int>(choices.UpTo(4)),  // None is 0.
      .exponent = ExponentNear(is_whole ? 0 : static_cast<int>(choices.UpTo(1)),
                               domain),
      .signs =
          !is_whole && choices.Flag(0.2) ? Signs::kPositive : Signs::kMixed,
      .parts = Parts::kBoth,
      .seed = choices.Seed()};
  if (is_float && values == LargeValues::kOneSigned) {
    recipe.fill.signs = Signs::kPositive;
    recipe.fill.exponent = ExponentNear(-2, domain);
  } else if (!is_float) {
    // An index must reach the last row.
    recipe.plants.push_back(AtTheEnd(choices, frame, domain.high()));
  } else if (recipe.hints.masked_by_minus_infinity && !frame.shape.empty() &&
             recipe.domain.Contains(-kInfinity) && choices.Flag(0.25)) {
    recipe.overlay = LongMask(choices, frame);
  } else if (values == LargeValues::kSparse && stands_out &&
             domain.Contains(0)) {
    recipe.overlay = SparseZeros(choices, frame);
  } else if (values == LargeValues::kUneven && !recipe.hints.near_one &&
             (stands_out || choices.Flag(0.25))) {
    recipe.overlay = Stretch(choices, frame, recipe);
    for (const double sign : {1.0, -1.0}) {
      const double outlier =
          sign * std::ldexp(1.5, 2 + static_cast<int>(choices.UpTo(6)));
      recipe.plants.push_back(
          AtTheEnd(choices, frame, domain.Conform(outlier)));
    }
  }
  return recipe;
}

}  // namespace tc
