// Resizing, and spatial transformers.
#include <algorithm>
#include <cmath>

#include "gen/extent_set.h"
#include "ops/nn/interpolation.h"
#include "ops/nn/sampling.h"

#include "ops/core/families.h"

namespace tc {
namespace {

// Output i lies at (i + shift) * from / to - shift.
struct Scaling {
  Scaling(int64_t in, int64_t out, const std::string& coordinates)
      : aligned(coordinates == "align_corners"),
        centred(coordinates == "half_pixel"),
        from(aligned ? in - 1 : in),
        to(aligned ? std::max<int64_t>(out - 1, 1) : out) {}

  bool aligned;
  bool centred;
  int64_t from;
  int64_t to;
};

Expr Resized(const Expr& x, const Ints& size, const Attrs& attrs) {
  Expr y = x;
  for (int axis = x.rank() - 1; axis >= 2; --axis) {
    const Scaling scaling(x.dim(axis), size[axis - 2],
                          attrs.Text("coordinates"));
    const Expr shift = Count(scaling.centred ? 0.5 : 0);
    const Expr place =
        Clamped((Positions(size[axis - 2]) + shift) * Counted(scaling.from) /
                        Counted(scaling.to) -
                    shift,
                Count(0), Counted(x.dim(axis) - 1));
    y = Kept(InterpolatedAlong(y, axis, OrByAnotherMapping(place, place)));
  }
  return y;
}

// Whether a usual way to work out the source, in T, gives another.
template <typename T>
bool RoundsAway(const Scaling& scaling, int64_t i, int64_t source) {
  const T place = static_cast<T>(i) + (scaling.centred ? T{0.5} : T{0});
  const auto from = static_cast<T>(scaling.from);
  const auto to = static_cast<T>(scaling.to);
  return std::ranges::any_of(
      std::array{place * (from / to), place * from / to, place / (to / from),
                 place * (1 / (to / from)), place / to * from},
      [&](T scaled) {
        return std::floor(scaled + (scaling.aligned ? T{0.5} : T{0})) !=
               static_cast<T>(source);
      });
}

Expr Nearest(const Inputs& in, const Attrs& attrs) {
  const Expr& x = in[0];
  const Ints& size = attrs.List("size");
  Expr y = x;
  for (int axis = 2; axis < x.rank(); ++axis) {
    const Scaling scaling(x.dim(axis), size[axis - 2],
                          attrs.Text("coordinates"));
    Ints sources;
    Ints doubts;
    for (int64_t i = 0; i < size[axis - 2]; ++i) {
      const int64_t source = ((2 * i + scaling.centred) * scaling.from +
                              scaling.aligned * scaling.to) /
                             (2 * scaling.to);
      sources.push_back(source);
      doubts.push_back(RoundsAway<float>(scaling, i, source) ||
                       RoundsAway<double>(scaling, i, source));
    }
    y = InDoubt(Take(y, axis, sources), x, doubts,
                Joined({size[axis - 2]}, Shape(x.rank() - axis - 1, 1)));
  }
  return y;
}

// Mostly by a small ratio, as real layers resize.
int64_t DrawResizedExtent(Choices& choices, int64_t extent) {
  return 1 + choices.Draw(4 * extent + 8, [&](Random& random) {
    return random.OneOf<int64_t>({2 * extent, 2 * extent - 1, 3 * extent,
                                  extent, (extent + 1) / 2,
                                  random.Between(1, 4),
                                  random.Between(1, extent),
                                  random.Between(extent, 2 * extent + 4)}) -
           1;
  });
}

Op Resizing(const char* name, const char* input, const Formula& formula) {
  const auto signature = [](const Form& form) {
    Axes spatial = PlainAxes(form.rank() - 2, 2, "spatial");
    for (Axis& axis : spatial) axis.least = 1;
    const Axes x = Axes{{0, "n"}, {1, "c"}} + spatial;
    return Signature{.inputs = {x}, .work = {{x, 1, 2}}};
  };
  Op op = {.name = name,
           .schema = {.operands = {{input}},
                      .attrs = {SpatialAttr("size"),
                                TextAttr("coordinates",
                                         {"half_pixel", "align_corners",
                                          "asymmetric"})},
                      .dim_names = {"n", "c", "spatial", "size"},
                      .ranks = {3, 5}},
           .shapes = {.signature = signature,
                      .output_shapes =
                          [](const Form& form) {
                            const Shape& x = form.shapes[0];
                            return std::vector<Shape>{
                                Joined({x[0], x[1]}, form.attrs.List("size"))};
                          }},
           .judging = {.reference = Single(formula)}};
  return Drawing(std::move(op), [](Draft& draft, const Shape& x) {
    Ints size = SpatialOf(x);
    for (int64_t& extent : size)
      extent = DrawResizedExtent(draft.choices, extent);
    return DrawSize(draft, size);
  });
}

// count values from -1 to 1.
Expr EvenlySpaced(int64_t count) {
  return OrByAnotherMapping(
      Positions(count) * 2 / Counted(std::max<int64_t>(count - 1, 1)) - 1, 0);
}

Expr AffineGrid(const Inputs& in, const Attrs& attrs) {
  const Ints& size = attrs.List("size");
  const Expr points =
      Stacked({Broadcast(EvenlySpaced(size[1]), size),
               Broadcast(Reshape(EvenlySpaced(size[0]), {size[0], 1}), size),
               Constant(1, size)},
              2);
  return Reshape(Dots(in[0], Reshape(points, {size[0] * size[1], 3})),
                 Joined({in[0].dim(0), 2}, size));
}

Op AffineGridOp() {
  Op op = Shaped("affine_grid", {{"theta", "n 2 3"}}, {{"grid", "n 2"}},
                 {ListAttr("size", 1)}, Single(AffineGrid));
  op = WithPlanarSize(
      Refining(std::move(op),
               [](const Form&, Signature& signature) {
                 signature.work = {{signature.inputs[0], 1, 8}};
               }),
      [](const Form& form) { return Shape{form.shapes[0][0], 2}; }, 40);
  return Layer(std::move(op), 0);
}

Expr GridSample(const Inputs& in, const Attrs&) {
  const Expr& x = in[0];
  const Expr& grid = in[1];
  const auto coordinates = [&](int channel, int64_t extent) {
    const Expr unit = Flattened(Slice(grid, 1, channel, channel + 1));
    return OrByAnotherMapping(
        (unit + 1) * Count(0.5 * static_cast<double>(extent - 1)),
        (Abs(unit) + 1) * Counted(extent));
  };
  const Expr y = Bilinear(x, Repeated(x.dim(0), grid.dim(2) * grid.dim(3)),
                          coordinates(1, x.dim(2)), coordinates(0, x.dim(3)));
  return Transpose(Reshape(y, {x.dim(1), x.dim(0), grid.dim(2), grid.dim(3)}),
                   {1, 0, 2, 3});
}

Op GridSampleOp() {
  static constexpr double kCorners[] = {-1, 1, 0, 0.5};
  Op op = Shaped("grid_sample", {{"x", "n c h+ w+"}, {"grid", "n 2 p q"}},
                 {{"y", "n c p q"}}, {}, Single(GridSample));
  op.values.hints = [](const Form&, size_t input, const Format&) {
    return input == 1 ? Hints{kCorners, {-1.25, 1.25}, 1.5} : Hints();
  };
  // It is no contraction.
  return Layer(Refining(std::move(op),
                        [](const Form&, Signature& signature) {
                          signature.work.clear();
                        }),
               0, 16);
}

}  // namespace

bool DrawSize(Draft& draft, Ints own) {
  const ExtentSet allowed =
      LimitsUnder(draft.contract, "size").Intersect(ExtentSet(1));
  if (allowed.empty()) return false;
  for (int64_t& extent : own) extent = allowed.Nearest(extent);
  return DrawInts(draft, "size", own).size() == own.size();
}

Op WithPlanarSize(Op op, Shape (*leading)(const Form&), int64_t most) {
  op.schema.dim_names.emplace_back("size");
  op = Refining(std::move(op), [](const Form&, Signature& signature) {
    signature.outputs.clear();
  });
  op.shapes.output_shapes = [leading](const Form& form) {
    const Ints& size = form.attrs.List("size");
    if (size.size() != 2) Fail("size must have 2 entries");
    return std::vector<Shape>{Joined(leading(form), size)};
  };
  return Drawing(std::move(op), [most](Draft& draft, const Shape&) {
    const auto extent = [&] {
      return 1 +
             static_cast<int64_t>(
                 draft.choices.Draw(most - 1, [&](Random& random) {
                   return random.Between(0, random.Chance(0.8) ? 3 : most - 1);
                 }));
    };
    return DrawSize(draft, {extent(), extent()});
  });
}

std::vector<Op> SamplingOps() {
  const auto linear = [](const Inputs& in, const Attrs& attrs) {
    return Resized(in[0], attrs.List("size"), attrs);
  };
  const auto of_linear = [](const Inputs& in, const Attrs& attrs) {
    const Expr& g = in[0];
    return Adjoint(
        [&](const Expr& x) { return Resized(x, SpatialOf(g.shape()), attrs); },
        Joined({g.dim(0), g.dim(1)}, attrs.List("size")), g);
  };
  return {
      Layer(Resizing("resize_linear", "x", linear), 0, 16)
          .Means("x [n, c, spatial...], interpolated to `size`. Output i lies "
                 "at `(i + 1/2) * in/out - 1/2`, `i * (in-1)/(out-1)` or `i * "
                 "in/out`, clamped",
                 "tf:ResizeBilinear chainer:resize_images"),
      Layer(Resizing("resize_linear_grad", "g", of_linear), 0, 16)
          .Means(
              "`resize_linear`'s gradient for an x whose spatial extents are "
              "`size`",
              "tf:ResizeBilinearGrad"),
      Probed(Resizing("resize_nearest", "x", Nearest))
          .Means("the element at the floor of `(i + 1/2) * in/out`, `i * "
                 "(in-1)/(out-1) + 1/2` or `i * in/out`"),
      AffineGridOp().Means(
          "theta [n, 2, 3] times (x, y, 1), which go from -1 to 1 over `size`: "
          "[n, 2, size...]",
          "chainer:spatial_transformer_grid"),
      GridSampleOp().Means(
          "x [n, c, h, w] at grid [n, 2, p, q], columns first; -1 and 1 are "
          "the corner elements; bilinear, with zeros outside",
          "chainer:spatial_transformer_sampler"),
  };
}

}  // namespace tc
