// Pools over regions of interest. Which elements a bin holds jumps with the
// last digit of a corner, so a bin is unjudged where rounding to f32 or f64
// could change that.
#include <algorithm>
#include <cmath>

#include "ops/core/families.h"
#include "ops/nn/interpolation.h"
#include "ops/nn/sampling.h"
#include "oracle/estimate.h"

namespace tc {
namespace {

// One axis of a box, in elements of x.
struct Side {
  Side(const Tensor& boxes, int64_t box, int axis, double scale)
      : low(boxes[4 * box + axis] * scale),
        high(boxes[4 * box + 2 + axis] * scale),
        slack(0x1p-20 * (std::abs(low) + std::abs(high) + 1)) {}

  bool IsNear(double a, double b) const { return std::abs(a - b) <= slack; }

  double low;
  double high;
  double slack;
};

// The elements or samples that a bin has along one axis.
struct Bin {
  Ints members;
  int64_t count = 0;  // With those that are left out.
  bool in_doubt = false;
};
using Bins = std::vector<Bin>;
constexpr int64_t kEntriesInBin = sizeof(Bin) / sizeof(int64_t);

template <typename T>
bool EdgeMoves(int64_t i, int64_t length, int64_t bins, bool is_end) {
  const T edge =
      static_cast<T>(i) * (static_cast<T>(length) / static_cast<T>(bins));
  return static_cast<int64_t>(is_end ? std::ceil(edge) : std::floor(edge)) !=
         (i * length + (is_end ? bins - 1 : 0)) / bins;
}

Bins WholeBins(const Side& side, int64_t count, int64_t extent,
               bool inclusive) {
  const int64_t first = std::llround(side.low);
  const int64_t length =
      std::max<int64_t>(std::llround(side.high) - first + inclusive, 1);
  const auto ties = [&](double corner) {
    return side.IsNear(corner - std::floor(corner), 0.5);
  };
  ExpectTable(count * kEntriesInBin);
  Bins bins(count);
  for (int64_t i = 0; i < count; ++i) {
    Bin& bin = bins[i];
    const int64_t end = first + ((i + 1) * length + count - 1) / count;
    for (int64_t at = std::max<int64_t>(first + i * length / count, 0);
         at < std::min(end, extent); ++at) {
      bin.members.push_back(at);
    }
    bin.count = std::ssize(bin.members);
    bin.in_doubt = ties(side.low) || ties(side.high);
    for (const bool is_end : {false, true}) {
      bin.in_doubt |= EdgeMoves<float>(i + is_end, length, count, is_end) ||
                      EdgeMoves<double>(i + is_end, length, count, is_end);
    }
  }
  return bins;
}

// A member is the number of its sample along the whole side.
Bins SampledBins(const Side& side, int64_t count, int64_t extent,
                 int64_t samples) {
  const double length = std::max(side.high - side.low, 1.0);
  bool in_doubt = false;
  if (samples == 0) {
    const double each = length / static_cast<double>(count);
    const bool exact = kF32.Round(side.low) == side.low &&
                       kF32.Round(side.high) == side.high &&
                       each == std::round(each);
    in_doubt = !exact && side.high - side.low > 0.5 &&
               side.IsNear(each, std::round(each));
    samples = static_cast<int64_t>(std::ceil(each));
  }
  const auto end = static_cast<double>(extent);
  ExpectTable(SaturatingProduct(count, samples + kEntriesInBin));
  Spend(TableCost(count * samples).steps);
  Bins bins(count, {{}, samples, in_doubt});
  for (int64_t i = 0; i < count * samples; ++i) {
    const double place = side.low + (static_cast<double>(i) + 0.5) * length /
                                        static_cast<double>(count * samples);
    Bin& bin = bins[i / samples];
    bin.in_doubt |= side.IsNear(place, -1) || side.IsNear(place, end);
    if (place >= -1 && place <= end) bin.members.push_back(i);
  }
  return bins;
}

// All members of all bins, in the order of the output.
struct Members {
  Ints boxes;
  Ints bins;
  std::array<Ints, 2> places;
  std::array<Ints, 2> along_side;  // How many samples there are.
  // For each bin.
  Ints counts;
  Ints doubts;
};

template <typename BinsOf>
Members MembersOf(const Inputs& in, const Attrs& attrs, BinsOf bins_of) {
  const Ints& size = attrs.List("size");
  Members all;
  for (int64_t box = 0; box < in[1].dim(0); ++box) {
    const auto along = [&](int axis) {
      return bins_of(Side(Given(in[1]), box, axis, attrs.Real("scale")),
                     size[axis], in[0].dim(2 + axis));
    };
    const Bins columns = along(1);
    for (const Bin& row : along(0)) {
      for (const Bin& column : columns) {
        // Members has six tables of members, and two of bins.
        Spend(TableCost(
            6 * std::ssize(row.members) * std::ssize(column.members) + 2));
        for (const int64_t i : row.members) {
          all.places[0].insert(all.places[0].end(), column.members.size(), i);
          all.places[1].insert(all.places[1].end(), column.members.begin(),
                               column.members.end());
        }
        const size_t total = all.places[0].size();
        if (std::ssize(all.places[0]) > kElementLimit)
          Fail("its bins are past the limit of ", kElementLimit, " members");
        all.boxes.resize(total, box);
        all.bins.resize(total, std::ssize(all.counts));
        all.along_side[0].resize(total, row.count * size[0]);
        all.along_side[1].resize(total, column.count * size[1]);
        all.counts.push_back(row.count * column.count);
        all.doubts.push_back(row.in_doubt || column.in_doubt);
      }
    }
  }
  return all;
}

enum class Pooling { kMean, kMax, kMaxOrZero };

// values are [c, members].
Expr IntoBins(const Expr& values, const Members& members, Pooling pooling,
              const Inputs& in, const Attrs& attrs) {
  const int64_t bins = std::ssize(members.counts);
  const Expr counts = IntegerLiteral(members.counts, {bins});
  Expr y = ReduceInto(
      pooling == Pooling::kMean ? Reduction::kScaledSum : Reduction::kMax,
      values, 1, members.bins, bins);
  if (pooling == Pooling::kMean) y = Over(y, Map(Fn::kMaximum, {counts, 1}));
  if (pooling == Pooling::kMaxOrZero) y = Select(IsZero(counts), 0, y);
  y = InDoubt(y, in[0], members.doubts, {bins});
  return Transpose(
      Reshape(y, Joined({in[0].dim(1), in[1].dim(0)}, attrs.List("size"))),
      {1, 0, 2, 3});
}

Formula OfWholeBins(Pooling pooling) {
  return [pooling](const Inputs& in, const Attrs& attrs) {
    const Members members = MembersOf(
        in, attrs, [&](const Side& side, int64_t count, int64_t extent) {
          return WholeBins(side, count, extent, pooling == Pooling::kMaxOrZero);
        });
    const Expr& x = in[0];
    Ints sources = Pick(IndicesOf(in[2], x.dim(0)), members.boxes);
    for (size_t i = 0; i < sources.size(); ++i) {
      sources[i] = (sources[i] * x.dim(2) + members.places[0][i]) * x.dim(3) +
                   members.places[1][i];
    }
    const Expr planes = Reshape(Transpose(x, {1, 0, 2, 3}),
                                {x.dim(1), x.dim(0) * x.dim(2) * x.dim(3)});
    return IntoBins(Take(planes, 1, sources), members, pooling, in, attrs);
  };
}

Formula OfSampledBins(Pooling pooling) {
  return [pooling](const Inputs& in, const Attrs& attrs) {
    const Members members = MembersOf(
        in, attrs, [&](const Side& side, int64_t count, int64_t extent) {
          return SampledBins(side, count, extent, attrs.Int("samples"));
        });
    const Shape each = {std::ssize(members.boxes)};
    const auto coordinates = [&](int axis) {
      const auto corner = [&](int column) {
        return Take(Flattened(Slice(in[1], 1, column, column + 1)), 0,
                    members.boxes) *
               attrs.Real("scale");
      };
      const Expr low = corner(axis);
      const Expr high = corner(2 + axis);
      const Expr place =
          low + (IntegerLiteral(members.places[axis], each) + 0.5) *
                    Map(Fn::kMaximum, {high - low, 1}) /
                    IntegerLiteral(members.along_side[axis], each);
      return OrByAnotherMapping(
          Clamped(place, Count(0), Counted(in[0].dim(2 + axis) - 1)),
          Abs(low) + Abs(high));
    };
    const Expr samples =
        Bilinear(in[0], Pick(IndicesOf(in[2], in[0].dim(0)), members.boxes),
                 coordinates(0), coordinates(1));
    return IntoBins(Kept(samples), members, pooling, in, attrs);
  };
}

// How far a corner may lie from the middle of the image, before its scale.
double ReachOfCorners(const Case& c, int64_t corner) {
  const auto extent = static_cast<double>(c.inputs[0].shape()[2 + corner % 2]);
  return (2 * extent + 4) / c.attrs.Real("scale");
}

bool BringBoxesNear(Case& c) {
  Tensor& boxes = c.inputs[1];
  bool moved = false;
  for (int64_t i = 0; i < boxes.size(); ++i) {
    const double reach = ReachOfCorners(c, i);
    if (std::abs(boxes[i]) <= reach) continue;
    WritePart(boxes, i,
              std::isfinite(boxes[i]) ? std::fmod(boxes[i], reach / 2) : 0);
    moved = true;
  }
  return moved;
}

// Most fills are about 1, whatever the image's size is, and in no order.
void SpreadBoxes(Case& c, const std::vector<Domain>& domains) {
  Tensor& boxes = c.inputs[1];
  if (!Is(boxes.dtype(), kFloat)) return;
  for (int64_t i = 0; i < boxes.size(); ++i) {
    if (boxes[i] == std::floor(boxes[i])) continue;
    const double unit = Unit(Combine(std::bit_cast<uint64_t>(boxes[i]), i % 4));
    WritePart(boxes, i,
              domains[1].Conform((0.55 * unit - 0.1) * ReachOfCorners(c, i)));
  }
  for (int64_t i = 0; i < boxes.size(); ++i) {
    if (i % 4 >= 2 || i / 4 % 8 == 7 || boxes[i] <= boxes[i + 2]) continue;
    const double high = boxes[i];
    WritePart(boxes, i, boxes[i + 2]);
    WritePart(boxes, i + 2, high);
  }
}

Op OfRegions(const char* name, const Formula& formula, bool samples) {
  Op op = Shaped(name,
                 {{"x", "n+ c h+ w+"},
                  {"boxes", "r 4", Role::kFrozen},
                  {"images", "r", Role::kIndices, "n"}},
                 {{"y", "r c"}},
                 {ListAttr("size", 1),
                  NonNegativeAttr("scale", {1.0, 0.5, 0.25, 0.0625, 0.3})},
                 Single(formula));
  if (samples)
    op.schema.attrs.push_back(IntAttr("samples", {0, 1, 2, 3}, 0, 64));
  op = Refining(std::move(op), [](const Form&, Signature& signature) {
    const Axes& x = signature.inputs[0];
    const Axis& r = signature.inputs[2][0];
    signature.work = {{{r, x[1], x[2], x[3]}, 1}, {{r, x[1]}, 1, 8}};
  });
  op.values.narrow = [others = op.values.narrow](const Form& form, size_t input,
                                                 Domain& domain) {
    others(form, input, domain);
    if (input == 1) domain.KeepFinite();
  };
  op.values.repair = BringBoxesNear;
  op.values.rule =
      "a scaled corner must be within twice the image's extent, plus 4, of 0";
  op.values.steer = SpreadBoxes;
  op = WithPlanarSize(
      std::move(op),
      [](const Form& form) {
        return Shape{form.shapes[1][0], form.shapes[0][1]};
      },
      7);
  return Layer(std::move(op), 0, samples ? 64 : 4);
}

}  // namespace

std::vector<Op> RegionOps() {
  using enum Pooling;
  return {
      OfRegions("roi_max_pool", OfWholeBins(kMax), false)
          .Means("the maximum of each of `size` bins of boxes [r, 4] (top, "
                 "left, bottom, right), scaled and rounded, in x[images]; -inf "
                 "if it is empty",
                 "chainer:roi_max_pooling_2d"),
      OfRegions("roi_pool", OfWholeBins(kMaxOrZero), false)
          .Means("`roi_max_pool`, but a box holds its far corner, and an empty "
                 "bin is 0",
                 "chainer:roi_pooling_2d"),
      OfRegions("roi_avg_pool", OfWholeBins(kMean), false)
          .Means("the mean of `roi_max_pool`'s bins; 0 if one is empty",
                 "chainer:roi_average_pooling_2d"),
      OfRegions("roi_avg_align", OfSampledBins(kMean), true)
          .Means("the mean of `samples` squared bilinear samples in each bin, "
                 "or for 0 of one to each element; boxes are not rounded; a "
                 "sample more than 1 outside is 0",
                 "chainer:roi_average_align_2d"),
      OfRegions("roi_max_align", OfSampledBins(kMax), true)
          .Means(
              "the maximum of `roi_avg_align`'s samples that are not outside",
              "chainer:roi_max_align_2d"),
  };
}

}  // namespace tc
