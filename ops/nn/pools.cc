// Pools, their gradients, and other ops on windows that have no filter.
#include <algorithm>

#include "ops/core/families.h"
#include "ops/nn/patches.h"
#include "oracle/grad/gradient.h"

namespace tc {
namespace {

using gen::WindowKind;

Expr Pooled(const Expr& x, const Windows& windows, Reduction reduction,
            double padding) {
  Shape shape = {x.dim(0), x.dim(1)};
  for (const WindowAxis& axis : windows) shape.push_back(axis.output());
  const Expr rows = Reshape(Patches(x, windows, padding),
                            {ElementCount(shape), TapCount(windows)});
  return Reshape(Reduce(reduction, rows, {1}), shape);
}

Expr MaxPool(const Inputs& in, const Attrs& attrs) {
  return Pooled(in[0], WindowsIn(in, attrs), Reduction::kMax, -kInfinity);
}

Expr Averaged(const Expr& x, const Windows& windows, const Attrs& attrs) {
  const Expr sums = Pooled(x, windows, Reduction::kScaledSum, 0);
  const bool with_pads = attrs.Flag("count_include_pad");
  Ints divisors = {1};
  for (const WindowAxis& axis : windows) {
    const int64_t least = with_pads ? -axis.pad_begin : 0;
    const int64_t most = axis.input + (with_pads ? axis.pad_end : 0);
    const int64_t positions = axis.output();
    Ints longer;
    for (int64_t outer : divisors) {
      for (int64_t position = 0; position < positions; ++position) {
        const int64_t start = axis.Source(position, 0);
        longer.push_back(outer * (std::min(start + axis.window, most) -
                                  std::max(start, least)));
      }
    }
    divisors = std::move(longer);
  }
  return Over(sums, IntegerLiteral(divisors, SpatialOf(sums.shape())));
}

std::vector<AttrSpec> PoolAttrs(std::vector<AttrSpec> more) {
  more.insert(more.begin(), SpatialAttr("window"));
  return more;
}

Hints OfWindowSums(const Form& form, size_t, const Format& accumulate) {
  return Accumulating(accumulate,
                      static_cast<double>(TapCount(WindowsOf(form))), 1);
}

Op AveragePoolOp() {
  Op op = Windowed(
      "avg_pool", WindowKind::kAvgPool,
      [](const Inputs& in, const Attrs& attrs) {
        return Averaged(in[0], WindowsIn(in, attrs), attrs);
      },
      PoolAttrs({FlagAttr("ceil_mode"), FlagAttr("count_include_pad")}));
  op.values.hints = OfWindowSums;
  return op;
}

Op MaxPoolOp() {
  Op op = Windowed("max_pool", WindowKind::kMaxPool, MaxPool,
                   PoolAttrs({DilationsAttr(), FlagAttr("ceil_mode")}));
  op.schema.kinds = kReals;
  op.judging.selects = true;
  return op;
}

Op MaxPoolGrad() {
  Op op = Windowed(
      "max_pool_grad", WindowKind::kMaxPool,
      [](const Inputs& in, const Attrs& attrs) {
        const Expr x = Distinct(in[0]);
        return Gradients({MaxPool({x}, attrs)}, {in[1]}, {x})[0];
      },
      PoolAttrs({DilationsAttr(), FlagAttr("ceil_mode")}),
      [](Draft&, const DrawnWindows& drawn) {
        return std::vector{drawn.frames[0], FrameOf(drawn.dims.output)};
      });
  op.schema.operands = {{"x", Role::kFrozen}, {"g"}};
  op.schema.outputs = {{"dx"}};
  op.shapes.signature = [own = op.shapes.signature](const Form& form) {
    const Axes x = own(form).inputs[0];
    return Signature{{x, Axes{x[0], x[1]} + PositionAxes(form.rank() - 2)},
                     {x}};
  };
  op.shapes.fit = [](Form& form) {
    const Shape& x = form.shapes[0];
    form.shapes[1] = Joined({x[0], x[1]}, PositionsOf(form, true));
  };
  op.shapes.output_shapes = [](const Form& form) {
    RequirePositions(form, 1, true);
    return std::vector<Shape>{form.shapes[0]};
  };
  op.judging.selection = MaxPool;
  op.judging.spreads = true;
  return Layer(std::move(op), 0, 4);
}

Shape UnpooledShape(const Form& form) {
  const Shape& x = form.shapes[0];
  return Joined({x[0], x[1]}, form.attrs.List("size"));
}

using Spreading = Expr (*)(const Inputs&, const Form&);

// An op whose inputs have one value for each window.
Op Unpooling(const char* name, std::vector<Operand> operands, Spreading formula,
             std::vector<AttrSpec> more = {}) {
  more.insert(more.begin(), {FlagAttr("ceil_mode"), SpatialAttr("size")});
  const size_t count = operands.size();
  Op op = Windowed(
      name, WindowKind::kAvgPool,
      [formula](const Inputs& in, const Attrs& attrs) {
        return formula(in, FormOf(in, attrs));
      },
      PoolAttrs(std::move(more)),
      [count](Draft& draft, const DrawnWindows& drawn) {
        return std::vector(count, OutputAsFirstInput(draft, drawn.dims.output));
      });
  op.schema.operands = std::move(operands);
  op.schema.dim_names.emplace_back("size");
  op.shapes.signature = [own = op.shapes.signature, count](const Form& form) {
    return Signature{std::vector(count, own(form).inputs[0])};
  };
  op.shapes.output_shapes = [](const Form& form) {
    RequirePositions(form, 0, true);
    return std::vector<Shape>{UnpooledShape(form)};
  };
  op.values.hints = OfWindowSums;
  return Layer(std::move(op), kAllSpecials, 4);
}

Expr OfAverages(const Inputs& in, const Form& form) {
  return Adjoint(
      [&](const Expr& x) { return Averaged(x, WindowsOf(form), form.attrs); },
      UnpooledShape(form), in[0]);
}

Expr ToEveryTap(const Inputs& in, const Form& form) {
  return Adjoint(
      [&](const Expr& x) {
        return Pooled(x, WindowsOf(form), Reduction::kSum, 0);
      },
      UnpooledShape(form), in[0]);
}

Expr ToOneTap(const Inputs& in, const Form& form) {
  const Windows windows = WindowsOf(form);
  const int64_t taps = TapCount(windows);
  const Ints chosen = IndicesOf(in[1], taps);
  return Adjoint(
      [&](const Expr& x) {
        return OneOfEachRow(
            Reshape(Patches(x, windows, 0), {std::ssize(chosen), taps}),
            chosen);
      },
      UnpooledShape(form), Flattened(in[0]));
}

Op Im2col() {
  const auto columns = [](const Inputs& in, const Attrs& attrs) {
    const Form form = FormOf(in, attrs);
    const Expr patches = FlatPatches(in[0], WindowsOf(form), 0);
    return Reshape(SwapLastTwo(patches),
                   Joined({patches.dim(0), patches.dim(1) * patches.dim(3)},
                          PositionsOf(form, true)));
  };
  Op op = Windowed("im2col", WindowKind::kMaxPool, columns,
                   PoolAttrs({DilationsAttr(), FlagAttr("ceil_mode")}));
  op.schema.kinds = kReals;
  op.shapes.signature = [own = op.shapes.signature](const Form& form) {
    return Signature{own(form).inputs};
  };
  op.shapes.output_shapes = [own = op.shapes.output_shapes](const Form& form) {
    std::vector<Shape> shapes = own(form);
    shapes[0][1] = SaturatingProduct(shapes[0][1], TapCount(WindowsOf(form)));
    return shapes;
  };
  op.judging.cost = 4;
  return op;
}

Expr ChannelShift(const Inputs& in, const Attrs& attrs) {
  const Expr& x = in[0];
  const Ints& window = attrs.List("window");
  const int64_t taps = window[0] * window[1];
  const int64_t each = x.dim(1) / taps;
  Exprs parts;
  for (int64_t group = each == 0 ? taps - 1 : 0; group < taps; ++group) {
    // The channels that stay put come last, and take those that are left over.
    const bool last = group == taps - 1;
    const int64_t tap = last ? taps / 2 : group == taps / 2 ? taps - 1 : group;
    Expr part = Slice(x, 1, group * each, last ? x.dim(1) : (group + 1) * each);
    for (int i = 0; i < 2; ++i) {
      const int64_t place = i == 0 ? tap / window[1] : tap % window[1];
      Ints sources = Iota(x.dim(2 + i));
      for (int64_t& source : sources) {
        source -= (place - window[i] / 2) * attrs.List("dilations")[i];
        if (source < 0 || source >= x.dim(2 + i)) source = kOutside;
      }
      part = Take(part, 2 + i, sources);
    }
    parts.push_back(part);
  }
  return Concat(parts, 1);
}

Op ChannelShiftOp() {
  Op op =
      Shaped("channel_shift", {{"x", "n c h w"}}, {{"y", "n c h w"}},
             {SpatialAttr("window"), DilationsAttr()}, Single(ChannelShift));
  op.shapes.output_shapes = [](const Form& form) {
    for (const int64_t extent : form.attrs.List("window")) {
      if (extent % 2 == 0) Fail("window must be odd, but has ", extent);
    }
    return form.shapes;
  };
  return Drawing(std::move(op), [](Draft& draft, const Shape& x) {
    Choices& choices = draft.choices;
    const Ints window = DrawInts(
        draft, "window", {1 + 2 * choices.UpTo(2), 1 + 2 * choices.UpTo(1)});
    DrawInts(draft, "dilations", {1 + choices.UpTo(2), 1 + choices.UpTo(2)});
    // With fewer channels than taps, nothing moves.
    return (Volume(window) > 1 && x[1] >= Volume(window)) || !choices.Flag(0.9);
  });
}

Op Maxout() {
  const auto signature = [](const Form& form) {
    const Axes y = PlainAxes(form.rank());
    Axes x = y;
    x[form.attrs.Int("axis")].factor = form.attrs.Int("pool_size");
    return Signature{{x}, {y}};
  };
  const auto reference = [](const Inputs& in, const Attrs& attrs) {
    const int64_t axis = attrs.Int("axis");
    const int64_t size = attrs.Int("pool_size");
    const int64_t runs = in[0].shape()[axis] / size;
    const Expr split =
        Reshape(in[0], Replacing(in[0].shape(), axis, {runs, size}));
    return Reshape(Reduce(Reduction::kMax, split, {axis + 1}),
                   Replacing(in[0].shape(), axis, {runs}));
  };
  return {.name = "maxout",
          .schema = {.attrs = {{"axis", AttrKind::kAxis, 1},
                               IntAttr("pool_size", {2, 1, 3, 4, 5, 8}, 1)},
                     .ranks = {1, kMaxRank}},
          .shapes = {.signature = signature},
          .judging = {.reference = Single(reference), .selects = true}};
}

Windows PyramidLevel(const Shape& x, int64_t level) {
  const int64_t bins = int64_t{1} << level;
  Windows windows;
  for (const int64_t extent : SpatialOf(x)) {
    const int64_t window = (extent + bins - 1) / bins;
    const int64_t pads = window * bins - extent;
    windows.push_back({extent, window, window, 1, pads / 2, pads - pads / 2});
    if (!windows.back().EveryWindowHoldsInput())
      Fail("an extent of ", extent, " leaves one of ", bins, " bins empty");
  }
  return windows;
}

Op PyramidPool() {
  const auto reference = [](const Inputs& in, const Attrs& attrs) {
    const Expr& x = in[0];
    Exprs levels;
    for (int64_t level = 0; level < attrs.Int("levels"); ++level) {
      levels.push_back(Reshape(Pooled(x, PyramidLevel(x.shape(), level),
                                      Reduction::kMax, -kInfinity),
                               {x.dim(0), x.dim(1) << 2 * level}));
    }
    return Concat(levels, 1);
  };
  Op op = Shaped("pyramid_pool", {{"x", "n c h+ w+"}}, {{"y", "n c"}},
                 {IntAttr("levels", {1, 2, 2, 3}, 1, 8)}, Single(reference));
  op.judging.selects = true;
  op.judging.cost = 4;
  return ShapedByReference(
      Refining(std::move(op), [](const Form& form, Signature& signature) {
        for (int axis : {2, 3})
          signature.inputs[0][axis].least = 1 << (form.attrs.Int("levels") - 1);
        signature.outputs.clear();
      }));
}

}  // namespace

std::vector<Op> PoolOps() {
  return {
      AveragePoolOp().Means(
          "the mean of each window of x [n, c, spatial...]",
          "tf:AvgPool tf:AvgPool3D chainer:average_pooling_2d "
          "chainer:average_pooling_nd"),
      MaxPoolOp().Means("the maximum of each window of x [n, c, spatial...]",
                        "tf:MaxPool tf:MaxPool3D chainer:max_pooling_2d "
                        "chainer:max_pooling_nd"),
      Unpooling("avg_pool_grad", {{"g"}}, OfAverages,
                {FlagAttr("count_include_pad")})
          .Means("`avg_pool`'s gradient for an x whose spatial extents are "
                 "`size`",
                 "tf:AvgPoolGrad tf:AvgPool3DGrad"),
      MaxPoolGrad().Means("`max_pool`'s gradient; equal maxima share it in any "
                          "way",
                          "tf:MaxPoolGrad"),
      Unpooling("unpool", {{"x"}}, ToEveryTap)
          .Means("adds each value to all of its window, in an output whose "
                 "spatial extents are `size`",
                 "chainer:unpooling_2d chainer:unpooling_nd"),
      Within(Unpooling("max_unpool", {{"x"}, {"indices", Role::kIndices}},
                       ToOneTap),
             1,
             [](const Form& form) {
               return Range(0, Volume(form.attrs.List("window")) - 1);
             })
          .Means("adds each value to one tap of its window, counted row by row",
                 "chainer:upsampling_2d"),
      Im2col().Means("each window as a column: [n, c*taps, positions...], with "
                     "zeros for padding",
                     "chainer:im2col"),
      ChannelShiftOp().Means(
          "moves each of `taps` groups of channels by its tap's offset from "
          "the centre; the centre's group and the last change places",
          "chainer:shift"),
      Maxout().Means("the maximum of each run of `pool_size` along the axis",
                     "chainer:maxout"),
      PyramidPool().Means(
          "`max_pool` into 1, 2x2, 4x4... bins, padded evenly; each level is "
          "flattened to [n, c*bins], and they are joined",
          "chainer:spatial_pyramid_pooling_2d"),
  };
}

}  // namespace tc
