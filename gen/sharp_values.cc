#include "gen/sharp_values.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "tensor/elements.h"

namespace tc {

namespace {

bool IsInExponents(const Hints& hints) {
  return hints.in_exponents || hints.masked_by_minus_infinity;
}

}  // namespace

SharpValues::SharpValues(uint64_t seed, const std::vector<Frame>& frames,
                         const std::vector<Hints>& hints,
                         const Format& accumulate, bool cancels)
    : random_(seed),
      frames_(frames),
      cancels_(cancels),
      has_range_to_spare_(accumulate.max_exponent() >= kF32.max_exponent()),
      chance_of_thin_(random_.OneOf({0.3, 1.0})),
      chance_of_positive_(random_.OneOf({0.2, 1.0})) {
  for (const Frame& frame : frames)
    most_elements_ = std::max(most_elements_, ElementCount(frame.shape));
  const int64_t extent = DrawDim(hints);
  // Neighbours meet in one block of a kernel's, and others only at the end.
  const bool are_neighbours = random_.Chance(0.5);
  const int64_t first = random_.Between(0, extent - 1);
  for (int64_t i = random_.OneOf({1, 1, 1, 2, 2, 3, 4, 8}); i > 0; --i)
    places_.push_back(are_neighbours ? first + i
                                     : random_.Between(0, extent - 1));
  if (random_.Chance(0.2)) drift_ = random_.Between(1, extent);
}

int64_t SharpValues::DrawDim(const std::vector<Hints>& hints) {
  int64_t extent = 1;
  const bool takes_hints = !cancels_ && random_.Chance(0.7);
  for (size_t i = 0; takes_hints && i < hints.size(); ++i) {
    const std::optional<int> axis = hints[i].summed_axis;
    if (!axis || frames_[i].shape[*axis] < 2) continue;
    // Of several dims, the last input's is taken.
    if (dim_ != frames_[i].dims[*axis]) surely_thin_.clear();
    dim_ = frames_[i].dims[*axis];
    extent = frames_[i].shape[*axis];
    if (random_.Chance(0.85)) surely_thin_.push_back(static_cast<int64_t>(i));
  }
  if (!surely_thin_.empty()) return extent;
  const bool takes_longest = cancels_ || random_.Chance(0.85);
  double best = 0;
  for (const Frame& frame : frames_) {
    for (size_t axis = 0; axis < frame.shape.size(); ++axis) {
      if (frame.shape[axis] < 2 || frame.dims[axis] == kUnitDim) continue;
      // Chance picks among dims that are about as long.
      const double merit =
          (1 + 2 * Unit(random_.Next())) *
          (takes_longest ? static_cast<double>(frame.shape[axis]) : 1);
      if (merit <= best) continue;
      best = merit;
      dim_ = frame.dims[axis];
      extent = frame.shape[axis];
    }
  }
  Ints along;
  for (size_t i = 0; i < frames_.size(); ++i) {
    if (!hints[i].stays_dense && std::ranges::count(frames_[i].dims, dim_) > 0)
      along.push_back(static_cast<int64_t>(i));
  }
  if (along.empty()) return extent;
  // The last is mostly a plain factor of each term, as a cotangent is.
  surely_thin_ = {cancels_ ? along.back()
                           : along[Below(random_.Next(), along.size())]};
  return extent;
}

bool SharpValues::Fill(size_t input, const Domain& whole, const Hints& hints,
                       Tensor& tensor) {
  const Frame& frame = frames_[input];
  const bool is_mask = tensor.dtype() == boolean;
  if (tensor.size() == 0 || tensor.repeats() || hints.near_one ||
      hints.stays_dense || !(is_mask || Is(tensor.dtype(), kInexact)))
    return false;
  const bool is_surely_thin = std::ranges::count(surely_thin_, input) > 0;
  const Domain domain = Narrowed(whole, hints, is_surely_thin);
  if (domain.empty()) return false;
  const auto axis = std::ranges::find(frame.dims, dim_);
  const int place = dim_ == kUnitDim || axis == frame.dims.end()
                        ? -1
                        : static_cast<int>(axis - frame.dims.begin());
  if (cancels_ && Is(tensor.dtype(), kFloat)) {
    const bool has_signs =
        is_surely_thin && place >= 0 && frame.shape[place] > 1;
    const double rest = domain.Conform(has_signs ? 0.0 : 1.0);
    FillTensor(
        {.domain = domain, .fill_domain = domain, .fill = {.edge = rest}},
        frame, tensor);
    if (has_signs) PlantCancelling(place, domain, tensor);
    return true;
  }
  // A bias dilutes the error of all before it, and a mask with one place left
  // leaves no gradient.
  const bool hides = input > 0 && (is_mask || IsInExponents(hints));
  const bool is_zero = input > 0 && (hides || tensor.size() < most_elements_) &&
                       !is_mask && domain.Contains(0) &&
                       random_.Chance(input == 1 ? 0.05
                                      : hides    ? 0.5
                                                 : 0.3);
  Recipe recipe = {.domain = domain, .fill_domain = domain};
  if (is_zero || is_mask) {
    recipe.fill.edge = is_mask && domain.Contains(1);
    if (!domain.Contains(recipe.fill.edge)) return false;
  } else {
    // A narrow format loses the share of a small term in a long mean.
    const bool must_be_large =
        !has_range_to_spare_ && is_surely_thin && hints.in_long_sums;
    recipe.fill = {.kind = FillKind::kUniform,
                   .exponent = must_be_large ? ExponentNear(4, domain)
                                             : DrawExponent(domain, hints),
                   .signs = random_.Chance(chance_of_positive_)
                                ? Signs::kPositive
                                : Signs::kMixed,
                   .parts = Parts::kBoth,
                   .seed = random_.Next()};
  }
  FillTensor(recipe, frame, tensor);
  // A gradient may add up along other dims too.
  if (place < 0 && hints.summed_axis && domain.Contains(0) &&
      random_.Chance(0.6))
    Thin(*hints.summed_axis, 0, tensor);
  if (place < 0 ||
      !(is_surely_thin || random_.Chance(hides ? 0.25 : chance_of_thin_)))
    return true;
  const Scalar background = DrawBackground(input, whole, hints);
  if (whole.Contains(background)) Thin(place, background, tensor);
  return true;
}

Domain SharpValues::Narrowed(Domain domain, const Hints& hints,
                             bool is_thin) const {
  domain.KeepFinite();
  if (!Is(domain.dtype(), kInexact)) return domain;
  // Scores must lie far apart for one key to outweigh the rest. A few terms
  // cannot overflow as a whole row can, and small ones would underflow.
  constexpr double kModest = 16;
  Domain safe = domain;
  safe.CapMagnitude(std::max(hints.safe_magnitude,
                             has_range_to_spare_ || is_thin ? kModest : 0));
  safe.KeepRange(hints.likely.low, hints.likely.high);
  return safe.empty() ? domain : safe;
}

// Large values stand out of what is added to them, and small ones vanish in it.
int SharpValues::DrawExponent(const Domain& domain, const Hints& hints) {
  const Format& format = *Info(domain.dtype()).format;
  int64_t exponent = 0;
  switch (random_.Weighted({hints.scales_scores ? 0.0 : 40.0, 30, 8,
                            hints.scales_scores ? 45.0 : 22.0})) {
    case 0:
      break;
    case 1:
      exponent = random_.Between(2, 4);
      break;
    case 2:
      exponent = random_.Between(5, 12);
      break;
    default:
      exponent =
          std::max<int64_t>(random_.Between(-16, -6), format.min_exponent + 3);
  }
  return ExponentNear(static_cast<int>(exponent), domain);
}

Scalar SharpValues::DrawBackground(size_t input, const Domain& domain,
                                   const Hints& hints) {
  if (!Is(domain.dtype(), kFloat)) return 0;
  if (!random_.Chance(IsInExponents(hints) ? 0.85 : input == 0 ? 0.2 : 0.05))
    return 0;
  if (hints.masked_by_minus_infinity && domain.Contains(-kInfinity) &&
      random_.Chance(0.5))
    return -kInfinity;
  // Its exponential underflows even in f64.
  return std::max<Scalar>(domain.low(), -1024);
}

// Powers of two, beside the other tensors' ones, leave a kernel few factors to
// cut. Neighbours add up to more digits than the dtype has, and their opposites
// lie apart. So what is left of the sum shows how its parts were kept.
void SharpValues::PlantCancelling(int axis, const Domain& domain,
                                  Tensor& tensor) {
  const int64_t extent = tensor.shape()[axis];
  const int64_t inner =
      ElementCount(std::span(tensor.shape()).subspan(axis + 1));
  const int64_t count = std::min<int64_t>(16, extent / 2);
  const int64_t gap = extent / count - 1;
  const int spread =
      std::min(Info(tensor.dtype()).format->precision, kF16.precision) + 1;
  for (int64_t line = 0; line < tensor.size() / extent; ++line) {
    const int64_t start = line / inner * extent * inner + line % inner;
    for (int64_t i = 0; i < count; ++i) {
      const double value =
          PowerOfTwo(-static_cast<int>(random_.Between(0, spread)));
      WritePart(tensor, start + i * inner, domain.Conform(value));
      WritePart(tensor, start + (count + i * gap) * inner,
                domain.Conform(-value));
    }
  }
}

void SharpValues::Thin(int axis, Scalar background, Tensor& tensor) const {
  const Tensor dense = tensor;
  Tensor some(tensor.dtype(), {std::min<int64_t>(tensor.size(), 256)});
  for (int64_t part = 0, count = PartCount(some); part < count; ++part)
    WriteScalar(some, part, background);
  CopyRepeating(some, 0, tensor.byte_size(), tensor.data());
  const int64_t extent = tensor.shape()[axis];
  const int64_t inner =
      ElementCount(std::span(tensor.shape()).subspan(axis + 1));
  const int64_t bytes = Info(tensor.dtype()).bytes;
  for (int64_t line = 0; line < tensor.size() / extent; ++line) {
    for (const int64_t place : places_) {
      const int64_t along = (place + line * drift_) % extent;
      const int64_t at =
          ((line / inner * extent + along) * inner + line % inner) * bytes;
      std::memcpy(tensor.data() + at, dense.data() + at, bytes);
    }
  }
}

}  // namespace tc
