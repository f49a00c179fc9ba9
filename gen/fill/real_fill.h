// The values of each kind of fill, for floats.
#ifndef GEN_FILL_REAL_FILL_H_
#define GEN_FILL_REAL_FILL_H_

#include "gen/conform.h"
#include "gen/fill/routines.h"
#include "gen/fill/sites.h"

TC_BEGIN_LANES

template <typename Real>
class RealFill {
 public:
  static void FillBlock(const RealRecipe& recipe,
                        std::span<const uint64_t> hashes, int64_t first,
                        int part, double* out) {
    using enum FillKind;
    FillByKind<kSmallIntegers, kRamp, kConstant, kTies, kUniform,
               kNoiseOnOffset, kSpread, kAllExponents>(recipe, hashes, first,
                                                       part, out);
    const Overlay* overlay = recipe.overlay;
    for (size_t i = 0; overlay && i < hashes.size(); i += kLanesOf<Real>) {
      const Word hash = LoadLanes<Word>(&hashes[i]);
      const Real cover = overlay->kind == OverlayKind::kAssorted
                             ? Edge(recipe, OfPart(hash, part))
                             : Real(recipe.cover);
      StoreLanes(Where(Covers(*overlay, hash), cover, LoadLanes<Real>(out + i)),
                 out + i);
    }
  }

 private:
  using Word = WordsOf<Real>;

  // Copies, which no store can change, stay in registers.
  TC_INLINE explicit RealFill(const RealRecipe& recipe)
      : recipe_(recipe),
        fill_(recipe.fill),
        format_(*recipe.domain.format),
        scale_(recipe.scale) {}

  // With vectors, each of those kinds has a loop with no dispatch.
  template <FillKind... kCommon>
  static void FillByKind(const RealRecipe& recipe,
                         std::span<const uint64_t> hashes, int64_t first,
                         int part, double* out) {
    const FillKind kind = recipe.fill.kind;
    if constexpr (IsVector<Real>) {
      if (!recipe.near_one && !recipe.is_complex &&
          ((kind == kCommon &&
            (FillEach(std::integral_constant<FillKind, kCommon>(), recipe,
                      hashes, first, part, out),
             true)) ||
           ...))
        return;
    }
    FillEach(kind, recipe, hashes, first, part, out);
  }

  template <typename Kind>
  TC_FLATTEN_VECTORS static void FillEach(Kind kind, const RealRecipe& recipe,
                                          std::span<const uint64_t> hashes,
                                          int64_t first, int part,
                                          double* out) {
    const RealFill fill(recipe);
    const int64_t count = recipe.count;
    const Word flat =
        LoadLanes<Word>(kLaneNumbers) + static_cast<uint64_t>(first);
    for (size_t i = 0; i < hashes.size(); i += kLanesOf<Real>) {
      const Site<Word> site = {LoadLanes<Word>(&hashes[i]), flat + i, count};
      if constexpr (std::is_enum_v<Kind>) {
        StoreLanes(fill.At({OfPart(site.hash, part), site.flat, count}, part),
                   out + i);
      } else {
        StoreLanes(
            Conformed(fill.format_, recipe.domain, fill.Value(kind, site)),
            out + i);
      }
    }
  }

  TC_INLINE static Word OfPart(const Word& hash, int part) {
    return part == 0 ? hash : Mix(hash + static_cast<uint64_t>(part));
  }

  TC_INLINE Real At(const Site<Word>& site, int part) const {
    if (fill_.kind == FillKind::kEdge) return recipe_.edge;
    if (fill_.kind == FillKind::kEdges) return Edge(recipe_, site.hash);
    const Real value =
        recipe_.near_one ? NearOne(site) : Value(fill_.kind, site);
    return Conformed(
        format_, recipe_.domain,
        recipe_.is_complex ? AsPart(value, site.hash, part) : value);
  }

  Real AsPart(const Real& value, const Word& hash, int part) const {
    const Parts without = part == 0 ? Parts::kImaginaryOnly : Parts::kRealOnly;
    if (recipe_.near_one ? part == 1 : fill_.parts == without)
      return FromBits(hash >> 1 << 63);
    if (fill_.parts == Parts::kUnequal &&
        part == static_cast<int>(fill_.seed & 1))
      return value * TwoToMinus(hash >> 2 & 63);
    return value;
  }

  TC_INLINE static Real Edge(const RealRecipe& recipe, const Word& hash) {
    return ElementAt(recipe.edges.data(), Below(hash, recipe.edges.size()));
  }

  TC_INLINE Real Signed(const Real& magnitude, const Word& hash) const {
    return FromBits(ToBits(magnitude) ^ SignOf(fill_, hash) << 63);
  }

  TC_INLINE static Real TwoToMinus(const Word& exponent) {
    return FromBits((1023 - exponent) << 52);
  }
  // Of a whole exponent from -1022 to 1023.
  TC_INLINE static Real TwoTo(const Real& exponent) {
    return FromBits(ToBits(exponent + (0x1p52 + 1023)) << 52);
  }

  TC_INLINE Real InExponents(int low, int high, const Word& hash) const {
    const Real exponent = Clamped<Real>(
        low + WordToReal(Below(Mix(hash), high - low + 1)), -1074, 1023);
    const Real power = TwoTo(MaxOf<Real>(exponent, -1022)) *
                       TwoTo(MinOf<Real>(exponent + 1022, 0));
    return Signed((1 + Unit(hash)) * power, hash);
  }

  // Ones, and about 16 others, so that a product of any length stays in range.
  Real NearOne(const Site<Word>& site) const {
    const Real other =
        fill_.variant % 2 == 0
            ? InExponents(-1, 0, site.hash)
            : Signed(Where<Real>((site.hash & 4) == 0, 0.5, 2), site.hash);
    return Where((Below(Mix(site.hash), site.count) >> 4) == 0, other,
                 Signed(1, site.hash));
  }

  // One step of the format down, one up, or none.
  TC_INLINE Real Nudged(const Real& value, const Word& hash) const {
    const Real step = Where<Real>((hash & 2) == 0, 1, -1);
    return value +
           Where<Real>((hash & 4) == 0, 0, step) * UlpOf(format_, value);
  }

  // Halfway between two integers, or two values of a narrower format.
  Real Midpoint(const Word& hash) const {
    const Format& narrow =
        *kDrawnFormats[fill_.variant / 2 % std::size(kDrawnFormats)];
    if (fill_.variant % 2 == 0 || narrow.precision >= format_.precision) {
      const int bits = 1 + fill_.variant / 2 % format_.precision;
      return Signed(Nudged(WordToReal(hash >> (64 - bits)) + 0.5, hash), hash);
    }
    const Real near = fill_.exponent == 0
                          ? InExponents(-4, 4, hash)
                          : InExponents(narrow.min_exponent - narrow.precision,
                                        narrow.max_exponent(), hash);
    const Real below = MinOf<Real>(abs(RoundTo(narrow, near)), narrow.max);
    return Signed(Nudged(below + UlpOf(narrow, below) / 2, hash), hash);
  }

  Real NearHardPoint(const Word& hash) const {
    const Word more = Mix(hash);
    const auto& points = recipe_.hard_points;
    const Real point =
        points.empty() ? Signed(1, hash)
                       : ElementAt(points.data(), Below(more, points.size()));
    if (fill_.variant % 4 == 0)
      return point + (WordToReal(more & 15) - 8) * UlpOf(format_, point);
    // The remainder by the precision, without a division.
    const auto precision = static_cast<uint64_t>(format_.precision);
    const Word some = more & 0xffff;
    const Word closeness =
        some - (some * ((uint64_t{1} << 32) / precision + 1) >> 32) * precision;
    return point + (2 * Unit(hash) - 1) * TwoToMinus(closeness) *
                       MaxOf<Real>(1, abs(point) / 8);
  }

  TC_INLINE Real Value(FillKind kind, const Site<Word>& site) const {
    const Word& hash = site.hash;
    switch (kind) {
      case FillKind::kSmallIntegers:
        // Adding 0 leaves no negative zeros, which are an edge of their own.
        return Signed(WordToReal(SmallInteger(fill_, hash)) * scale_, hash) +
               0.0;
      case FillKind::kRamp:
        return RampValue(fill_, site) * scale_;
      case FillKind::kConstant:
      case FillKind::kTies: {
        const Word tie = TieHash(fill_, hash);
        return Signed((0.1 + Unit(tie)) * scale_, tie);
      }
      case FillKind::kNoiseOnOffset: {
        const int depth =
            2 + fill_.variant % std::max(format_.precision - 1, 1);
        const Real noise = (2 * Unit(hash) - 1) * PowerOfTwo(-depth);
        // With an exponent of 0 it is the noise that is about 1.
        const double size = fill_.exponent == 0 ? PowerOfTwo(depth) : scale_;
        return Signed((1 + Unit(fill_.seed) + noise) * size, fill_.seed);
      }
      case FillKind::kSpread: {
        const int width = 1 + fill_.variant / 2;
        const int high = std::min(fill_.exponent + width, recipe_.highest);
        return InExponents(high - 2 * width, high, hash);
      }
      case FillKind::kAllExponents:
        return InExponents(recipe_.lowest, recipe_.highest, hash);
      case FillKind::kMidpoints:
        return Midpoint(hash);
      case FillKind::kNearHardPoints:
        return NearHardPoint(hash);
      default:
        return Signed(Unit(hash) * scale_, hash);
    }
  }

  const RealRecipe& recipe_;
  Fill fill_;
  Format format_;
  double scale_;
};

TC_END_LANES

#endif  // GEN_FILL_REAL_FILL_H_
