// What the fills of floats and of integers make of a site, which is a place in
// a tensor. Word is uint64_t, or a vector of them.
#ifndef GEN_FILL_SITES_H_
#define GEN_FILL_SITES_H_

#include <bit>

#include "gen/recipe.h"
#include "tensor/simd/instruction_sets.h"
#include "tensor/simd/lanes.h"

TC_BEGIN_LANES

// A fill's value is a function of these.
template <typename Word>
struct Site {
  Word hash;
  Word flat;
  int64_t count;
};

// 1 or 0, with no branch, since it is a coin toss.
template <typename Word>
TC_INLINE inline Word SignOf(const Fill& fill, const Word& hash) {
  return (hash & uint64_t{fill.signs == Signs::kMixed}) |
         uint64_t{fill.signs == Signs::kNegative};
}

// Ascending, descending, or shuffled; no value comes twice.
template <typename Word>
TC_INLINE inline auto RampValue(const Fill& fill, const Site<Word>& site) {
  const auto count = static_cast<uint64_t>(site.count);
  Word place = site.flat;
  if (fill.variant % 3 == 1) place = count - 1 - place;
  if (fill.variant % 3 == 2)
    place = (place * (fill.seed | 1)) & (std::bit_ceil(count) - 1);
  const auto value = WordToReal(place);
  if (fill.signs == Signs::kMixed) return value - WordToReal(count / 2);
  return fill.signs == Signs::kNegative ? -1 - value : 1 + value;
}

template <typename Word>
TC_INLINE inline Word SmallInteger(const Fill& fill, const Word& hash) {
  static constexpr uint64_t kMost[] = {1, 1, 2, 3, 4, 8, 15, 100};
  const uint64_t least = fill.variant / 8 % 2;
  return least + Below(hash, kMost[fill.variant % 8] + 1 - least);
}

// The hash of one of a few values, which many elements then share.
template <typename Word>
TC_INLINE inline Word TieHash(const Fill& fill, const Word& hash) {
  const int values = fill.kind == FillKind::kTies ? 2 + fill.variant % 4 : 1;
  return Mix(fill.seed + 1 + Below(hash, values));
}

// Of an overlay that is not a run along an axis.
template <typename Word>
TC_INLINE inline auto Covers(const Overlay& overlay, const Word& hash) {
  const int shift = overlay.kind == OverlayKind::kAssorted
                        ? 62
                        : 64 - static_cast<int>(overlay.length);
  return ((Mix(~hash) >> shift) == 0) != (overlay.kind == OverlayKind::kDense);
}

inline constexpr uint64_t kLaneNumbers[kWidestVector] = {0, 1, 2, 3,
                                                         4, 5, 6, 7};

// Of keys that go up in steps. It writes on to the end of a vector.
template <typename Word>
void HashKeys(uint64_t first, uint64_t step, int64_t count, uint64_t* hashes) {
  Word keys = LoadLanes<Word>(kLaneNumbers) * step + first;
  for (int64_t i = 0; i < count; i += kLanesOf<Word>) {
    StoreLanes(Mix(keys), hashes + i);
    keys = keys + step * kLanesOf<Word>;
  }
}

TC_END_LANES

#endif  // GEN_FILL_SITES_H_
