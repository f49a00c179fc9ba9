// The values of each kind of fill, for integers.
#ifndef GEN_FILL_INTEGER_FILL_H_
#define GEN_FILL_INTEGER_FILL_H_

#include "gen/fill/sites.h"

namespace tc {

class IntegerFill {
 public:
  explicit IntegerFill(const Recipe& recipe)
      : recipe_(recipe),
        fill_(recipe.fill),
        bits_(Width(recipe.domain.dtype())) {
    for (Scalar edge : recipe.edges)
      edges_.push_back(static_cast<Int128>(edge));
    edge_ = static_cast<Int128>(fill_.edge);
  }

  Int128 operator()(const Site<uint64_t>& site) const {
    if (fill_.kind == FillKind::kEdge) return edge_;
    if (fill_.kind == FillKind::kEdges) return Edge(site.hash);
    // The wrap of a product of even numbers is soon 0.
    const Int128 value = Value(site) | Int128{recipe_.hints.near_one};
    return recipe_.fill_domain.Conform(value);
  }

  Int128 Edge(uint64_t hash) const {
    return edges_[Below(hash, edges_.size())];
  }

 private:
  Int128 Signed(uint64_t magnitude, uint64_t hash) const {
    return SignOf(fill_, hash) != 0 ? -Int128{magnitude} : magnitude;
  }

  uint64_t AnyWidth(uint64_t hash) const {
    return hash >> (63 - Below(Mix(hash), bits_));
  }

  static int Nudge(uint64_t hash) {
    return static_cast<int>(Below(Mix(hash + 1), 3)) - 1;
  }

  Int128 Value(const Site<uint64_t>& site) const {
    const uint64_t hash = site.hash;
    switch (fill_.kind) {
      case FillKind::kSmallIntegers:
        return Signed(SmallInteger(fill_, hash), hash);
      case FillKind::kRamp:
        return static_cast<int64_t>(RampValue(fill_, site));
      case FillKind::kConstant:
      case FillKind::kTies: {
        const uint64_t tie = TieHash(fill_, hash);
        return Signed(AnyWidth(tie), tie);
      }
      case FillKind::kNoiseOnOffset:
        return Signed(fill_.seed >> (65 - bits_), fill_.seed) + (hash >> 60);
      case FillKind::kSpread:
      case FillKind::kAllExponents:
        return Signed(AnyWidth(hash), hash);
      case FillKind::kMidpoints: {
        // Halfway between two values of a floating-point format.
        const int kept =
            kDrawnFormats[fill_.variant % std::size(kDrawnFormats)]->precision;
        if (kept + 2 >= bits_) return Signed(AnyWidth(hash), hash);
        const uint64_t odd = hash >> (63 - kept) | uint64_t{1} << kept | 1;
        return Signed(odd << Below(Mix(hash), bits_ - kept - 1), hash) +
               Nudge(hash);
      }
      case FillKind::kNearHardPoints:
        return Edge(hash) + Nudge(hash);
      default:
        return Signed(hash >> (64 - bits_), hash);
    }
  }

  const Recipe& recipe_;
  const Fill& fill_;
  int bits_;
  std::vector<Int128> edges_;
  Int128 edge_;
};

}  // namespace tc

#endif  // GEN_FILL_INTEGER_FILL_H_
