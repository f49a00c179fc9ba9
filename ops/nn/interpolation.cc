#include "ops/nn/interpolation.h"

#include <cmath>

#include "oracle/estimate.h"

namespace tc {
namespace {

// Rounding may carry a coordinate past an element, so it has a tap for its
// nearest and both neighbours. One of them weighs 0, or all but that.
constexpr int64_t kTaps = 3;

struct Taps {
  Ints sources;  // [s, kTaps]
  Expr weights;
};

Taps TapsAt(const Expr& coordinates, int64_t extent) {
  const int64_t count = coordinates.dim(0);
  // The taps' places, as numbers and as indices.
  ExpectTable(2 * count * kTaps);
  const Expr place = Kept(Reshape(
      Clamped(coordinates, Count(-2), Counted(extent + 1)), {count, 1}));
  const Tensor values = QuickResult(place, f64);
  Ints sources;
  sources.reserve(count * kTaps);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t nearest = std::isnan(values[i]) ? 0 : std::llround(values[i]);
    sources.insert(sources.end(), {nearest - 1, nearest, nearest + 1});
  }
  const Expr distances = Abs(place - IntegerLiteral(sources, {count, kTaps}));
  const Expr strays = Less(Count(1), Slice(distances, 1, 1, 2));
  for (int64_t& source : sources) {
    if (source < 0 || source >= extent) source = kOutside;
  }
  return {std::move(sources),
          Kept(UnjudgedWhere(Positive(Count(1) - distances), strays))};
}

}  // namespace

Expr InterpolatedAlong(const Expr& x, int axis, const Expr& coordinates) {
  const Taps taps = TapsAt(coordinates, x.dim(axis));
  const Shape& each = taps.weights.shape();
  const Expr values =
      Reshape(Take(x, axis, taps.sources), Replacing(x.shape(), axis, each));
  const Expr weights =
      Reshape(taps.weights, Joined(each, Shape(x.rank() - axis - 1, 1)));
  return SumAlong(values * weights, axis + 1);
}

Expr Bilinear(const Expr& x, const Ints& images, const Expr& rows,
              const Expr& columns) {
  const int64_t c = x.dim(1), h = x.dim(2), w = x.dim(3);
  const int64_t count = std::ssize(images);
  // Nine taps for each point, and the tables of both axes.
  ExpectTable(count * kTaps * (kTaps + 4));
  const Taps down = TapsAt(rows, h);
  const Taps across = TapsAt(columns, w);
  Ints sources;
  sources.reserve(count * kTaps * kTaps);
  for (int64_t i = 0; i < count; ++i) {
    for (const int64_t row :
         std::span(down.sources).subspan(i * kTaps, kTaps)) {
      for (const int64_t column :
           std::span(across.sources).subspan(i * kTaps, kTaps)) {
        sources.push_back(row == kOutside || column == kOutside
                              ? kOutside
                              : (images[i] * h + row) * w + column);
      }
    }
  }
  const Expr planes =
      Reshape(Transpose(x, {1, 0, 2, 3}), {c, x.dim(0) * h * w});
  const Expr terms =
      Reshape(Take(planes, 1, sources), {c, count, kTaps, kTaps}) *
      Reshape(down.weights, {count, kTaps, 1}) *
      Reshape(across.weights, {count, 1, kTaps});
  return Reshape(Sum(terms, {2, 3}), {c, count});
}

Ints Repeated(int64_t count, int64_t times) {
  Ints numbers = Iota(count * times);
  for (int64_t& number : numbers) number /= times;
  return numbers;
}

}  // namespace tc
