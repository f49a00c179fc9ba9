// Turns a recipe into values.
#include <algorithm>
#include <bitset>

#include "gen/fill/integer_fill.h"
#include "gen/fill/real_fill.h"
#include "tensor/simd/runs.h"

namespace tc {
namespace {

constexpr int64_t kBlockOfSites = 256;

const FillRoutines& RoutinesToFill() {
  static constexpr FillRoutines kPlain = {HashKeys<uint64_t>,
                                          RealFill<double>::FillBlock};
  return ActiveFillRoutines() != nullptr ? *ActiveFillRoutines() : kPlain;
}

size_t Padded(size_t count) {
  return InWholeVectors(count + kWidestVector - 1);
}

// Calls visit(flat index of the first, hashes) for each block of sites. More
// hashes follow them, to the end of a vector.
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
  std::array<uint64_t, kBlockOfSites + kWidestVector> hashes;
  const auto hash = RoutinesToFill().hash;
  int64_t first = 0;
  int64_t filled = 0;
  const auto finish_block = [&] {
    const std::span padded = std::span(hashes).first(Padded(filled));
    std::ranges::fill(padded.subspan(filled), 0);
    visit(first, std::span<const uint64_t>(padded.first(filled)));
    first += std::exchange(filled, 0);
  };
  ForEachRow(frame.shape, weights,
             [&](int64_t, int64_t start, int64_t length, int64_t step) {
               for (uint64_t key = origin + start; length > 0;) {
                 const int64_t count = std::min(length, kBlockOfSites - filled);
                 (count < 4 ? HashKeys<uint64_t> : hash)(key, step, count,
                                                         &hashes[filled]);
                 key += static_cast<uint64_t>(step) * count;
                 length -= count;
                 filled += count;
                 if (filled == kBlockOfSites) finish_block();
               }
             });
  if (filled > 0) finish_block();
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
    // Listing them first saves a branch that cannot be foreseen.
    std::array<int16_t, kBlockOfSites> covered;
    size_t found = 0;
    for (int64_t i = 0; i < count; ++i) {
      covered[found] = static_cast<int16_t>(i);
      found += Covers(overlay, hashes[i]);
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

void FillReals(const Recipe& recipe, const Frame& frame, Tensor& tensor) {
  const RealRecipe reals(recipe, tensor.size());
  const int parts = PartCount(tensor.dtype());
  ForEachBlockOfSites(frame, recipe.fill.seed, [&](int64_t first, auto hashes) {
    std::array<double, kBlockOfSites> values;
    for (int part = 0; part < parts; ++part) {
      RoutinesToFill().fill(reals, {hashes.data(), Padded(hashes.size())},
                            first, part, values.data());
      if (reals.overlay == nullptr) {
        ForEachCovered(recipe.overlay, frame, first, hashes,
                       [&](int64_t i) { values[i] = reals.cover; });
      }
      if (parts == 1) WriteRun({values.data(), hashes.size()}, first, tensor);
      for (int64_t i = 0; parts > 1 && i < std::ssize(hashes); ++i)
        WritePart(tensor, (first + i) * parts + part, values[i]);
    }
  });
}

void FillIntegers(const Recipe& recipe, const Frame& frame, Tensor& tensor) {
  const IntegerFill fill(recipe);
  const Overlay& overlay = recipe.overlay;
  const auto cover = static_cast<Int128>(overlay.value);
  ForEachBlockOfSites(frame, recipe.fill.seed, [&](int64_t first, auto hashes) {
    for (uint64_t flat = first; const uint64_t hash : hashes) {
      WriteInteger(tensor, flat, fill({hash, flat, tensor.size()}));
      ++flat;
    }
    ForEachCovered(overlay, frame, first, hashes, [&](int64_t i) {
      WriteInteger(tensor, first + i,
                   overlay.kind == OverlayKind::kAssorted ? fill.Edge(hashes[i])
                                                          : cover);
    });
  });
}

}  // namespace

RealRecipe::RealRecipe(const Recipe& recipe, int64_t element_count)
    : fill(recipe.fill),
      domain(recipe.fill_domain.reals()),
      count(element_count),
      is_complex(Is(recipe.domain.dtype(), kComplex)),
      near_one(recipe.hints.near_one),
      hard_points(recipe.hints.hard_points),
      scale(PowerOfTwo(std::clamp(fill.exponent, -1074, 1023))),
      highest(
          ExponentOf(std::max(std::abs(domain.low), std::abs(domain.high)))),
      lowest(std::min(highest, domain.least_magnitude > 0
                                   ? ExponentOf(domain.least_magnitude)
                                   : domain.format->min_exponent -
                                         domain.format->precision + 1)),
      edge(static_cast<double>(fill.edge)),
      cover(static_cast<double>(recipe.overlay.value)) {
  using enum OverlayKind;
  const OverlayKind kind = recipe.overlay.kind;
  if (kind == kAssorted ||
      (kind != kNone && kind <= kDense && !recipe.overlay.spares_ends))
    overlay = &recipe.overlay;
  if (fill.kind == FillKind::kEdges || kind == kAssorted)
    edges.assign(recipe.edges.begin(), recipe.edges.end());
}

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
    FillReals(recipe, frame, tensor);
  } else {
    FillIntegers(recipe, frame, tensor);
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
