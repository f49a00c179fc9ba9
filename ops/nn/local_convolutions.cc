// Convolutions whose filter, or where its taps lie, differs for each window.
#include <algorithm>

#include "ops/core/families.h"
#include "ops/nn/interpolation.h"
#include "ops/nn/patches.h"
#include "tensor/text.h"

namespace tc {
namespace {

using gen::WindowKind;

// For an op whose inputs are as large as a convolution's work.
Op Planar(Op op, int times_smaller) {
  op.schema.ranks = {4, 4};
  op.schema.dim_names.emplace_back("o");
  op.shapes.draw = [own = op.shapes.draw, times_smaller](Draft& draft) {
    draft.choices.AimAt(draft.choices.size() / times_smaller + 4);
    std::optional<Scale>& scale = draft.choices.scale();
    const std::optional<Scale> whole = scale;
    if (scale) scale->elements = scale->elements / (16 * times_smaller) + 1;
    Frames frames = own(draft);
    scale = whole;
    return frames;
  };
  return op;
}

Expr LocalConvolved(const Inputs& in, const Attrs& attrs) {
  const Expr patches = FlatPatches(in[0], WindowsIn(in, attrs), 0);
  const int64_t n = in[0].dim(0), o = in[1].dim(0), positions = patches.dim(2);
  const int64_t terms = patches.dim(1) * patches.dim(3);
  const Expr y =
      Dots(Reshape(Transpose(patches, {2, 0, 1, 3}), {positions, n, terms}),
           Transpose(Reshape(in[1], {o, positions, terms}), {1, 0, 2}));
  return Reshape(Transpose(y, {1, 2, 0}), {n, o, in[1].dim(1), in[1].dim(2)});
}

Op LocalConv() {
  Op op = Windowed("local_conv", WindowKind::kConv, LocalConvolved, {},
                   [](Draft&, const DrawnWindows& drawn) {
                     const Shape& w = drawn.dims.weights;
                     const Shape& y = drawn.dims.output;
                     return std::vector{
                         drawn.frames[0],
                         FrameOf({w[0], y[2], y[3], w[1], w[2], w[3]})};
                   });
  op.schema.attrs.resize(1);
  op.schema.operands = {{"x"}, {.name = "w", .beside = true}};
  op.shapes.signature = [own = op.shapes.signature](const Form& form) {
    Signature signature = own(form);
    Axes& w = signature.inputs[1];
    w = Replacing(w, 0, Axes{w[0]} + PositionAxes(2));
    return signature;
  };
  op.shapes.fit = [](Form& form) {
    if (form.rank(1) == 6)
      std::ranges::copy(PositionsOf(form, false), form.shapes[1].begin() + 1);
  };
  op.shapes.output_shapes = [own = op.shapes.output_shapes](const Form& form) {
    std::vector<Shape> shapes = own(form);
    const Shape& w = form.shapes[1];
    if (SpatialOf(shapes[0]) != Shape{w[1], w[2]})
      Fail("w must have a filter for each of ", ToText(SpatialOf(shapes[0])),
           " windows");
    return shapes;
  };
  op.values.hints = [](const Form& form, size_t, const Format& accumulate) {
    const int64_t terms = Volume(std::span(form.shapes[1]).subspan(3));
    return Accumulating(accumulate, static_cast<double>(terms), 2);
  };
  return Planar(std::move(op), 4);
}

Expr Deformed(const Inputs& in, const Attrs& attrs) {
  const Windows windows = WindowsIn(in, attrs);
  const int64_t n = in[0].dim(0), c = in[0].dim(1), o = in[1].dim(0);
  const int64_t taps = TapCount(windows);
  const Shape samples = {n, windows[0].window, windows[1].window, in[2].dim(2),
                         in[2].dim(3)};
  const auto coordinates = [&](int i) {
    const WindowAxis& axis = windows[i];
    Ints sources;
    for (int64_t tap = 0; tap < axis.window; ++tap) {
      for (int64_t position = 0; position < samples[3 + i]; ++position)
        sources.push_back(axis.Source(position, tap));
    }
    Shape shape(4, 1);
    shape[i] = axis.window;
    shape[2 + i] = samples[3 + i];
    const Expr offsets =
        Reshape(Slice(in[2], 1, (1 - i) * taps, (2 - i) * taps), samples);
    // A kernel may scale them to [-1, 1] over the padded image, and back.
    return Flattened(OrByAnotherMapping(
        offsets + IntegerLiteral(sources, shape),
        Abs(offsets) +
            Counted(2 * (axis.input + axis.pad_begin + axis.pad_end))));
  };
  const int64_t positions = samples[3] * samples[4];
  const Expr sampled = Reshape(Bilinear(in[0], Repeated(n, taps * positions),
                                        coordinates(0), coordinates(1)),
                               {c, n, taps, positions});
  const Expr rows =
      Reshape(Transpose(Kept(sampled), {1, 3, 0, 2}), {n, positions, c * taps});
  return Reshape(Dots(Reshape(in[1], {o, c * taps}), rows),
                 {n, o, samples[3], samples[4]});
}

Shape OffsetsShape(const Form& form) {
  return Joined({form.shapes[0][0], 2 * TapCount(WindowsOf(form))},
                PositionsOf(form, false));
}

Op DeformableConv() {
  Op op = Windowed("deformable_conv", WindowKind::kConv, Deformed,
                   {DilationsAttr()}, [](Draft&, const DrawnWindows& drawn) {
                     Shape offsets = drawn.dims.output;
                     offsets[1] = 2 * Volume(drawn.dims.window);
                     return std::vector{drawn.frames[0], drawn.frames[1],
                                        FrameOf(offsets)};
                   });
  op.schema.operands = {{"x"}, {"w"}, {"offsets"}};
  op.shapes.signature = [own = op.shapes.signature](const Form& form) {
    Signature signature = own(form);
    signature.inputs.push_back(Axes{signature.inputs[0][0]} + PositionAxes(3));
    return signature;
  };
  op.shapes.fit = [](Form& form) { form.shapes[2] = OffsetsShape(form); };
  op.shapes.output_shapes = [own = op.shapes.output_shapes](const Form& form) {
    if (form.shapes[2] != OffsetsShape(form))
      Fail("offsets must have the shape ", ToText(OffsetsShape(form)));
    return own(form);
  };
  op.values.hints = [](const Form&, size_t input, const Format&) {
    return input == 2 ? Hints{.likely = {-3, 3}, .safe_magnitude = 4} : Hints();
  };
  return Layer(Planar(std::move(op), 4), 0, 32);
}

}  // namespace

std::vector<Op> LocalConvolutionOps() {
  return {
      LocalConv().Means("`conv` with a filter for each window: w is [o, rows, "
                        "columns, c, window...]",
                        "chainer:local_convolution_2d"),
      DeformableConv().Means(
          "`conv`, with each tap moved by offsets [n, 2*taps, rows, columns], "
          "those along the last axis first; bilinear, with zeros outside",
          "chainer:deformable_convolution_2d_sampler"),
  };
}

}  // namespace tc
