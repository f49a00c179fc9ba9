// Turns a recipe into values.
#include <algorithm>
#include <bit>
#include <bitset>

#include "gen/recipe.h"

namespace tc {
namespace {

// A fill's value is a function of these.
struct Site {
  uint64_t hash;
  int64_t flat;
  int64_t count;
};

// With no branch, since it is a coin toss.
bool IsNegative(const Fill& fill, uint64_t hash) {
  return ((hash & uint64_t{fill.signs == Signs::kMixed}) |
          uint64_t{fill.signs == Signs::kNegative}) != 0;
}

// Ascending, descending, or shuffled; no value comes twice.
int64_t RampValue(const Fill& fill, const Site& site) {
  int64_t place = site.flat;
  if (fill.variant % 3 == 1) place = site.count - 1 - place;
  if (fill.variant % 3 == 2) {
    const uint64_t mask = std::bit_ceil<uint64_t>(site.count) - 1;
    place = static_cast<int64_t>((place * (fill.seed | 1)) & mask);
  }
  if (fill.signs == Signs::kMixed) return place - site.count / 2;
  return fill.signs == Signs::kNegative ? -1 - place : 1 + place;
}

inline uint64_t SmallInteger(const Fill& fill, uint64_t hash) {
  static constexpr uint64_t kMost[] = {1, 1, 2, 3, 4, 8, 15, 100};
  const uint64_t least = fill.variant / 8 % 2;
  return least + Below(hash, kMost[fill.variant % 8] + 1 - least);
}

// The hash of one of a few values, which many elements then share.
uint64_t TieHash(const Fill& fill, uint64_t hash) {
  const int values = fill.kind == FillKind::kTies ? 2 + fill.variant % 4 : 1;
  return Mix(fill.seed + 1 + Below(hash, values));
}

class RealFill {
 public:
  explicit RealFill(const Recipe& recipe)
      : recipe_(recipe),
        fill_(recipe.fill),
        format_(*Info(recipe.domain.dtype()).format),
        scale_(PowerOfTwo(std::clamp(fill_.exponent, -1074, 1023))) {
    const Domain& domain = recipe.fill_domain;
    highest_ = ExponentOf(static_cast<double>(
        std::max(std::abs(domain.low()), std::abs(domain.high()))));
    lowest_ =
        std::min(highest_, domain.least_magnitude() > 0
                               ? ExponentOf(domain.least_magnitude())
                               : format_.min_exponent - format_.precision + 1);
  }

  double operator()(const Site& site, int part) const {
    if (fill_.kind == FillKind::kEdge) return static_cast<double>(fill_.edge);
    if (fill_.kind == FillKind::kEdges) return Edge(site.hash);
    double value =
        recipe_.hints.near_one ? NearOne(site) : Value(fill_.kind, site);
    if (Is(recipe_.domain.dtype(), kComplex)) {
      if (recipe_.hints.near_one
              ? part == 1
              : fill_.parts ==
                    (part == 0 ? Parts::kImaginaryOnly : Parts::kRealOnly)) {
        value = site.hash & 2 ? -0.0 : 0.0;
      } else if (fill_.parts == Parts::kUnequal &&
                 part == static_cast<int>(fill_.seed & 1)) {
        value *= PowerOfTwo(-static_cast<int>(site.hash >> 2 & 63));
      }
    }
    return recipe_.fill_domain.Conform(value);
  }

  // The same for a block of real elements, from `first` on. Each kind gets a
  // loop of its own.
  void FillBlock(std::span<const uint64_t> hashes, Site first,
                 double* out) const {
    const auto each = [&](auto kind) {
      // A copy, which no store can change, stays in registers.
      const RealFill own = *this;
      for (size_t i = 0; i < hashes.size(); ++i)
        out[i] = own.Value(
            kind,
            {hashes[i], first.flat + static_cast<int64_t>(i), first.count});
      recipe_.fill_domain.ConformAll({out, hashes.size()});
    };
    const auto is = [&]<FillKind... kKinds>() {
      return ((fill_.kind == kKinds &&
               (each(std::integral_constant<FillKind, kKinds>()), true)) ||
              ...);
    };
    using enum FillKind;
    if (!recipe_.hints.near_one &&
        is.operator()<kSmallIntegers, kRamp, kConstant, kTies, kUniform,
                      kNoiseOnOffset, kSpread, kAllExponents, kMidpoints,
                      kNearHardPoints>()) {
      return;
    }
    for (const uint64_t hash : hashes) {
      *out++ = fill_.kind == kEdge ? static_cast<double>(fill_.edge)
               : fill_.kind == kEdges
                   ? Edge(hash)
                   : (*this)({hash, first.flat, first.count}, 0);
      ++first.flat;
    }
  }

  double Edge(uint64_t hash) const {
    return static_cast<double>(
        recipe_.edges[Below(hash, recipe_.edges.size())]);
  }

 private:
  double Signed(double magnitude, uint64_t hash) const {
    return std::bit_cast<double>(std::bit_cast<uint64_t>(magnitude) ^
                                 uint64_t{IsNegative(fill_, hash)} << 63);
  }

  double InExponents(int low, int high, uint64_t hash) const {
    const int exponent =
        low + static_cast<int>(Below(Mix(hash), high - low + 1));
    return Signed(
        (1 + Unit(hash)) * PowerOfTwo(std::clamp(exponent, -1074, 1023)), hash);
  }

  // Ones, and about 16 others, so that a product of any length stays in range.
  double NearOne(const Site& site) const {
    if (Below(Mix(site.hash), site.count) >= 16) return Signed(1, site.hash);
    return fill_.variant % 2 == 0 ? InExponents(-1, 0, site.hash)
                                  : Signed(site.hash & 4 ? 2 : 0.5, site.hash);
  }

  // One step of the format down, one up, or none.
  double Nudged(double value, uint64_t hash) const {
    static constexpr double kSteps[] = {0, 0, 1, -1};
    return value + kSteps[hash >> 1 & 3] * format_.Ulp(value);
  }

  // Halfway between two integers, or two values of a narrower format.
  double Midpoint(uint64_t hash) const {
    const Format& narrow =
        *kDrawnFormats[fill_.variant / 2 % std::size(kDrawnFormats)];
    if (fill_.variant % 2 == 0 || narrow.precision >= format_.precision) {
      const int bits = 1 + fill_.variant / 2 % format_.precision;
      const auto whole = static_cast<int64_t>(Below(hash, uint64_t{1} << bits));
      return Signed(Nudged(static_cast<double>(whole) + 0.5, hash), hash);
    }
    const double near =
        fill_.exponent == 0
            ? InExponents(-4, 4, hash)
            : InExponents(narrow.min_exponent - narrow.precision,
                          narrow.max_exponent(), hash);
    const double below = std::min(std::abs(narrow.Round(near)), narrow.max);
    return Signed(Nudged(below + narrow.Ulp(below) / 2, hash), hash);
  }

  double NearHardPoint(uint64_t hash) const {
    const uint64_t more = Mix(hash);
    const auto& points = recipe_.hints.hard_points;
    const double point =
        points.empty() ? Signed(1, hash) : points[Below(more, points.size())];
    if (fill_.variant % 4 == 0) {
      return point + (static_cast<int>(more & 15) - 8) * format_.Ulp(point);
    }
    const int closeness = static_cast<int>((more & 0xffff) % format_.precision);
    return point + (2 * Unit(hash) - 1) * PowerOfTwo(-closeness) *
                       std::max(1.0, std::abs(point) / 8);
  }

  [[gnu::always_inline]] double Value(FillKind kind, const Site& site) const {
    const uint64_t hash = site.hash;
    switch (kind) {
      case FillKind::kSmallIntegers:
        // Adding 0 leaves no negative zeros, which are an edge of their own.
        return Signed(static_cast<double>(
                          static_cast<int64_t>(SmallInteger(fill_, hash))) *
                          scale_,
                      hash) +
               0.0;
      case FillKind::kRamp:
        return static_cast<double>(RampValue(fill_, site)) * scale_;
      case FillKind::kConstant:
      case FillKind::kTies: {
        const uint64_t tie = TieHash(fill_, hash);
        return Signed((0.1 + Unit(tie)) * scale_, tie);
      }
      case FillKind::kNoiseOnOffset: {
        const int depth =
            2 + fill_.variant % std::max(format_.precision - 1, 1);
        const double noise = (2 * Unit(hash) - 1) * PowerOfTwo(-depth);
        // With an exponent of 0 it is the noise that is about 1.
        const double size = fill_.exponent == 0 ? PowerOfTwo(depth) : scale_;
        return Signed((1 + Unit(fill_.seed) + noise) * size, fill_.seed);
      }
      case FillKind::kSpread: {
        const int width = 1 + fill_.variant / 2;
        const int high = std::min(fill_.exponent + width, highest_);
        return InExponents(high - 2 * width, high, hash);
      }
      case FillKind::kAllExponents:
        return InExponents(lowest_, highest_, hash);
      case FillKind::kMidpoints:
        return Midpoint(hash);
      case FillKind::kNearHardPoints:
        return NearHardPoint(hash);
      default:
        return Signed(Unit(hash) * scale_, hash);
    }
  }

  const Recipe& recipe_;
  Fill fill_;
  Format format_;
  double scale_;
  int lowest_;
  int highest_;
};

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

  Int128 operator()(const Site& site, int /*part*/) const {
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
    return IsNegative(fill_, hash) ? -Int128{magnitude} : magnitude;
  }

  uint64_t AnyWidth(uint64_t hash) const {
    return hash >> (63 - Below(Mix(hash), bits_));
  }

  Int128 Value(const Site& site) const {
    const uint64_t hash = site.hash;
    const Int128 nudge = static_cast<int>(Below(Mix(hash + 1), 3)) - 1;
    switch (fill_.kind) {
      case FillKind::kSmallIntegers:
        return Signed(SmallInteger(fill_, hash), hash);
      case FillKind::kRamp:
        return RampValue(fill_, site);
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
        return Signed(odd << Below(Mix(hash), bits_ - kept - 1), hash) + nudge;
      }
      case FillKind::kNearHardPoints:
        return Edge(hash) + nudge;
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

constexpr int64_t kBlockOfSites = 256;

// Calls visit(flat index of the first, hashes) for each block of sites.
template <typename Visit>
void ForEachBlockOfSites(const Frame& frame, uint64_t seed, Visit visit) {
  // Each dim has a weight, and a site's key is their sum over its coordinates.
  // With 34 bits to a weight, that sum cannot overflow.
  Ints weights(frame.shape.size());
  uint64_t origin = Mix(seed);
  for (size_t axis = 0; axis < frame.shape.size(); ++axis) {
    weights[axis] = static_cast<int64_t>(Mix(frame.dims[axis] + 2) >> 30);
    origin += static_cast<uint64_t>(weights[axis]) * frame.origins[axis];
  }
  std::array<uint64_t, kBlockOfSites> hashes;
  int64_t first = 0;
  int64_t filled = 0;
  ForEachRow(frame.shape, weights,
             [&](int64_t, int64_t start, int64_t length, int64_t step) {
               for (uint64_t key = origin + start; length > 0;) {
                 const int64_t count = std::min(length, kBlockOfSites - filled);
                 for (uint64_t& hash : std::span(hashes).subspan(filled, count))
                   hash = Mix(std::exchange(key, key + step));
                 length -= count;
                 filled += count;
                 if (filled < kBlockOfSites) continue;
                 visit(first, std::span<const uint64_t>(hashes));
                 first += std::exchange(filled, 0);
               }
             });
  if (filled > 0) visit(first, std::span<const uint64_t>(hashes).first(filled));
}

// Which of the elements from `first` on come last along a long axis.
std::bitset<kBlockOfSites> EndsOfLongAxes(const Shape& shape, int64_t first,
                                          int64_t count) {
  constexpr int64_t kLong = 32;
  std::bitset<kBlockOfSites> ends;
  int64_t line = ElementCount(shape);
  for (const int64_t extent : shape) {
    const int64_t inner = line / extent;
    for (int64_t end = line - first % line;
         extent >= kLong && end - inner < count; end += line) {
      for (int64_t i = std::max<int64_t>(end - inner, 0);
           i < std::min(end, count); ++i)
        ends.set(i);
    }
    line = inner;
  }
  return ends;
}

// Calls cover(i) for each site of a block that the overlay covers.
template <typename Cover>
void ForEachCovered(const Overlay& overlay, const Frame& frame, int64_t first,
                    std::span<const uint64_t> hashes, Cover cover) {
  using enum OverlayKind;
  if (overlay.kind == kNone) return;
  const int64_t count = std::ssize(hashes);
  if (overlay.kind <= kDense) {
    const int64_t shift = overlay.kind == kAssorted ? 62 : 64 - overlay.length;
    const bool rare = overlay.kind != kDense;
    // Listing them first saves a branch that cannot be foreseen.
    std::array<int16_t, kBlockOfSites> covered;
    size_t found = 0;
    for (int64_t i = 0; i < count; ++i) {
      covered[found] = static_cast<int16_t>(i);
      found += (Mix(~hashes[i]) >> shift == 0) == rare;
    }
    const auto spared = overlay.spares_ends
                            ? EndsOfLongAxes(frame.shape, first, count)
                            : std::bitset<kBlockOfSites>();
    for (const int64_t i : std::span(covered).first(found)) {
      if (!spared[i]) cover(i);
    }
    return;
  }
  const int64_t extent = frame.shape[overlay.axis];
  const int64_t inner =
      ElementCount(std::span(frame.shape).subspan(overlay.axis + 1));
  int64_t along = first / inner % extent;
  for (int64_t i = 0, left = inner - first % inner; i < count; left = inner) {
    const int64_t at = frame.origins[overlay.axis] + along;
    const bool covers = overlay.kind == kBlocks ? at / overlay.length % 2 == 0
                                                : (at < overlay.length) ==
                                                      (overlay.kind == kPrefix);
    const int64_t end = std::min(i + left, count);
    for (; covers && i < end; ++i) cover(i);
    i = end;
    if (++along == extent) along = 0;
  }
}

void Store(Tensor& tensor, int64_t part, double value) {
  WritePart(tensor, part, value);
}
void Store(Tensor& tensor, int64_t part, Int128 value) {
  WriteInteger(tensor, part, value);
}

template <typename FillFunction>
void FillTensor(const Recipe& recipe, const Frame& frame,
                const FillFunction& fill, Tensor& tensor) {
  using Value = decltype(fill(Site(), 0));
  const Overlay& overlay = recipe.overlay;
  const auto cover = static_cast<Value>(overlay.value);
  const int parts = PartCount(tensor.dtype());
  const auto fill_part = [&](int64_t first, std::span<const uint64_t> hashes,
                             int part) {
    const auto site = [&](int64_t i) {
      return Site{part == 0 ? hashes[i] : Mix(hashes[i] + part), first + i,
                  tensor.size()};
    };
    const int64_t count = std::ssize(hashes);
    std::array<Value, kBlockOfSites> values;
    int64_t filled = 0;
    if constexpr (std::is_same_v<Value, double>) {
      if (parts == 1)
        fill.FillBlock(hashes, site(std::exchange(filled, count)),
                       values.data());
    }
    for (; filled < count; ++filled) values[filled] = fill(site(filled), part);
    ForEachCovered(overlay, frame, first, hashes, [&](int64_t i) {
      values[i] = overlay.kind == OverlayKind::kAssorted
                      ? fill.Edge(site(i).hash)
                      : cover;
    });
    if (tensor.dtype() == f32) {
      std::array<float, kBlockOfSites> floats;
      for (int64_t i = 0; i < count; ++i)
        floats[i] = static_cast<float>(values[i]);
      std::memcpy(tensor.data() + first * sizeof(float), floats.data(),
                  count * sizeof(float));
      return;
    }
    for (int64_t i = 0; i < count; ++i)
      Store(tensor, (first + i) * parts + part, values[i]);
  };
  ForEachBlockOfSites(frame, recipe.fill.seed, [&](int64_t first, auto hashes) {
    for (int part = 0; part < parts; ++part) fill_part(first, hashes, part);
  });
}

}  // namespace

void FillTensor(const Recipe& recipe, const Frame& frame, Tensor& tensor) {
  if (tensor.size() == 0) return;
  if (tensor.repeats()) {
    Tensor period(tensor.dtype(), {tensor.stored()});
    Recipe flat = recipe;
    flat.overlay.axis = 0;
    if (flat.overlay.kind > OverlayKind::kDense)
      flat.overlay.length = 1 + flat.overlay.length % period.size();
    for (Plant& plant : flat.plants)
      plant.coordinates = {plant.coordinates.back() % period.size()};
    FillTensor(flat, FrameOf(period.shape()), period);
    std::copy_n(period.data(), period.byte_size(), tensor.data());
    return;
  }
  if (Is(tensor.dtype(), kInexact)) {
    FillTensor(recipe, frame, RealFill(recipe), tensor);
  } else {
    FillTensor(recipe, frame, IntegerFill(recipe), tensor);
  }
  const int parts = PartCount(tensor.dtype());
  for (const Plant& plant : recipe.plants) {
    int64_t flat = 0;
    for (size_t axis = 0; axis < frame.shape.size(); ++axis) {
      flat = flat * frame.shape[axis] +
             std::clamp<int64_t>(plant.coordinates[axis] - frame.origins[axis],
                                 0, frame.shape[axis] - 1);
    }
    WriteScalar(tensor, flat * parts, plant.real);
    if (parts == 2) WriteScalar(tensor, flat * parts + 1, plant.imaginary);
  }
}

}  // namespace tc
