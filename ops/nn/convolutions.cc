// Convolutions, and their gradients as ops of their own.
#include <algorithm>

#include "gen/extent_set.h"
#include "ops/core/families.h"
#include "ops/nn/patches.h"
#include "tensor/text.h"

namespace tc {
namespace {

using gen::WindowKind;

Expr Correlate(const Expr& x, const Expr& w, const Windows& windows,
               int64_t groups, double padding = 0) {
  Shape shape = {x.dim(0), w.dim(0)};
  for (const WindowAxis& axis : windows) shape.push_back(axis.output());
  const int64_t n = shape[0], filters = shape[1] / groups, channels = w.dim(1);
  const int64_t positions = ElementCount(SpatialOf(shape));
  const int64_t taps = TapCount(windows);
  const Expr patches = Reshape(Patches(x, windows, padding),
                               {n, groups, channels, positions, taps});
  const Expr rows = Reshape(Transpose(patches, {1, 0, 3, 2, 4}),
                            {groups, n * positions, channels * taps});
  const Expr y = Dots(rows, Reshape(w, {groups, filters, channels * taps}));
  return Reshape(
      Transpose(Reshape(y, {groups, n, positions, filters}), {1, 0, 3, 2}),
      shape);
}

Expr Convolved(const Expr& x, const Expr& w, const Windows& windows,
               int64_t groups) {
  Expr y = Correlate(x, w, windows, groups);
  const Tensor* given = TensorOf(w);
  if (given != nullptr && (!Is(given->dtype(), kFloat) || AllFinite(*given)))
    return y;
  // Some kernels multiply the padding, and some skip it.
  const Expr not_finite = IsZero(Map(Fn::kIsFinite, {w}));
  return UnjudgedWhere(
      y, Correlate(Constant(0, x.shape()), not_finite, windows, groups, 1));
}

Expr OfInput(const Expr& g, const Expr& w, const Windows& windows,
             int64_t groups) {
  Shape shape = {g.dim(0), w.dim(1) * groups};
  for (const WindowAxis& axis : windows) shape.push_back(axis.input);
  return Adjoint(
      [&](const Expr& x) { return Correlate(x, w, windows, groups); }, shape,
      g);
}

Expr OfFilter(const Expr& x, const Expr& g, const Attrs& attrs,
              int64_t groups) {
  const Windows windows = WindowsOf({attrs, {x.shape()}});
  return Adjoint(
      [&](const Expr& w) { return Correlate(x, w, windows, groups); },
      Joined({g.dim(1), x.dim(1) / groups}, attrs.List("window")), g);
}

// For sums of products, with a term for each element of a slice of that input.
decltype(ValueRules::hints) SummingOver(size_t summed, int kept_axis) {
  return [=](const Form& form, size_t input, const Format& accumulate) {
    const int64_t terms = Volume(Replacing(form.shapes[summed], kept_axis, {}));
    Hints hints = Accumulating(accumulate, static_cast<double>(terms), 2);
    if (input == 1) hints.safe_specials = 0;
    return hints;
  };
}

std::vector<AttrSpec> WithGroups(std::vector<AttrSpec> more) {
  more.insert(more.begin(),
              {DilationsAttr(), {"groups", AttrKind::kInt, 1, {}, 1}});
  return more;
}

Op Conv() {
  Op op = Windowed(
      "conv", WindowKind::kConv,
      [](const Inputs& in, const Attrs& attrs) {
        return Convolved(in[0], in[1], WindowsIn(in, attrs),
                         attrs.Int("groups"));
      },
      WithGroups({}));
  op.schema.kinds = kNumbers;
  op.schema.operands = {{"x"}, {"w"}};
  op.schema.dim_names.emplace_back("o");
  op.values.hints = SummingOver(1, 0);
  op.judging.algorithms = {"fft", "winograd", "winograd2"};
  return op;
}

// A kernel may put zeros between the elements of g, and multiply those.
Op Backward(Op op) { return Layer(std::move(op), 0, 4); }

// The names of the channels that come in, and of those that go out.
Signature InputGradSignature(const Form& form, const char* in,
                             const char* out) {
  const int count = form.rank() - 2;
  const Axis from = {.dim = 1, .name = in, .grouped = true};
  Axes positions = PlainAxes(count, 3, "spatial");
  Axes window = PlainAxes(count, 3 + count, "window");
  for (Axes* axes : {&positions, &window}) {
    for (Axis& axis : *axes) axis.least = 1;
  }
  return {.inputs = {Axes{{0, "n"}, from} + positions,
                     Axes{from, {2, out}} + window},
          .work = {{Axes{{0, "n"}, from, {2, out}} + positions + window, 4}},
          .groups = form.attrs.Int("groups")};
}

std::vector<Frame> CotangentAndFilter(Draft& draft, const DrawnWindows& drawn) {
  return {OutputAsFirstInput(draft, drawn.dims.output), drawn.frames[1]};
}

std::vector<Shape> InputGradShapes(const Form& form) {
  RequirePositions(form, 0, false);
  return {
      Joined({form.shapes[0][0], form.shapes[1][1] * form.attrs.Int("groups")},
             form.attrs.List("size"))};
}

Op ConvInputGrad() {
  Op op = Windowed(
      "conv_input_grad", WindowKind::kConv,
      [](const Inputs& in, const Attrs& attrs) {
        return OfInput(in[0], in[1], WindowsIn(in, attrs), attrs.Int("groups"));
      },
      WithGroups({SpatialAttr("size")}), CotangentAndFilter);
  op.schema.operands = {{"g"}, {"w"}};
  op.schema.outputs = {{"dx"}};
  op.schema.dim_names.insert(op.schema.dim_names.end(), {"o", "size"});
  op.shapes.signature = [](const Form& form) {
    return InputGradSignature(form, "o", "c");
  };
  op.shapes.output_shapes = InputGradShapes;
  op.values.hints = SummingOver(1, 1);
  op.judging.algorithms = {"fft", "winograd", "winograd2"};
  return Backward(std::move(op));
}

// As the form of conv_input_grad.
Form WithTransposedSize(Form form) {
  Ints size;
  for (const WindowAxis& axis : WindowsOf(form)) {
    const int64_t added = form.attrs.List("output_padding")[size.size()];
    if (added >= axis.stride) Fail("output_padding must be below the stride");
    size.push_back((axis.input - 1) * axis.stride + axis.span() -
                   axis.pad_begin - axis.pad_end + added);
    if (size.back() < 1) Fail("the pads leave no output");
  }
  form.attrs["size"] = size;
  return form;
}

Op ConvTranspose() {
  const auto arrange = [](Draft& draft, const DrawnWindows& drawn) {
    Ints rests;
    for (const WindowAxis& axis : WindowsOf(
             {draft.form.attrs, {drawn.dims.input, drawn.dims.weights}})) {
      rests.push_back(
          (axis.input + axis.pad_begin + axis.pad_end - axis.span()) %
          axis.stride);
    }
    DrawInts(draft, "output_padding", rests);
    return CotangentAndFilter(draft, drawn);
  };
  Op op = Windowed(
      "conv_transpose", WindowKind::kConv,
      [](const Inputs& in, const Attrs& attrs) {
        return OfInput(in[0], in[1],
                       WindowsOf(WithTransposedSize(FormOf(in, attrs))),
                       attrs.Int("groups"));
      },
      WithGroups({{"output_padding", AttrKind::kPerSpatialAxis, 0}}), arrange);
  std::erase_if(op.schema.attrs,
                [](const AttrSpec& spec) { return spec.name == "padding"; });
  op.schema.operands = {{"x"}, {"w"}};
  op.schema.dim_names.emplace_back("o");
  op.shapes.signature = [](const Form& form) {
    return InputGradSignature(form, "c", "o");
  };
  op.shapes.output_shapes = [](const Form& form) {
    return InputGradShapes(WithTransposedSize(form));
  };
  op.values.hints = SummingOver(1, 1);
  op.judging.algorithms = {"fft", "winograd", "winograd2"};
  return Backward(std::move(op));
}

// Of x and g, whose positions follow from x.
Op FilterGrad(Op op) {
  op.schema.operands = {{"x"}, {"g"}};
  op.schema.outputs = {{"dw"}};
  op.shapes.fit = [](Form& form) {
    Shape& g = form.shapes[1];
    g = Joined({g[0], g[1]}, PositionsOf(form, false));
  };
  op.values.hints = SummingOver(1, 1);
  return Backward(std::move(op));
}

Op ConvFilterGrad() {
  Op op = Windowed(
      "conv_filter_grad", WindowKind::kConv,
      [](const Inputs& in, const Attrs& attrs) {
        return OfFilter(in[0], in[1], attrs, attrs.Int("groups"));
      },
      WithGroups({SpatialAttr("window")}),
      [](Draft&, const DrawnWindows& drawn) {
        return std::vector{drawn.frames[0], FrameOf(drawn.dims.output)};
      });
  op.schema.dim_names.emplace_back("o");
  op.shapes.signature = [own = op.shapes.signature](const Form& form) {
    const Signature forward = own(form);
    const Axes& y = forward.outputs[0];
    return Signature{
        .inputs = {forward.inputs[0],
                   Axes{y[0], y[1]} + PositionAxes(form.rank() - 2)},
        .work = {{forward.inputs[0] + Axes{y[1]}, 4}},
        .groups = forward.groups};
  };
  op.shapes.output_shapes = [](const Form& form) {
    RequirePositions(form, 1, false);
    return std::vector<Shape>{Joined(
        {form.shapes[1][1], form.shapes[0][1] / form.attrs.Int("groups")},
        form.attrs.List("window"))};
  };
  op.judging.algorithms = {"fft", "winograd", "winograd2"};
  return FilterGrad(std::move(op));
}

// A depthwise convolution is drawn as a pool, so that its channels are a dim.
// Returns the shapes of w and y.
std::optional<std::array<Shape, 2>> DrawDepthwise(Draft& draft,
                                                  const DrawnWindows& drawn) {
  const ExtentSet allowed =
      LimitsUnder(draft.contract, "m").Intersect(ExtentSet(1));
  if (allowed.empty()) return std::nullopt;
  const int64_t m = allowed.At(draft.choices.Draw(
      std::min<int64_t>(allowed.CountUpTo(kElementLimit) - 1, 16),
      [](Random& random) { return random.OneOf({0, 0, 0, 1, 1, 2, 3}); }));
  Shape y = drawn.dims.output;
  y[1] *= m;
  return {{Joined({drawn.dims.input[1], m}, drawn.dims.window), y}};
}

// [c, m, window...] as the filter of a convolution of c groups.
Expr AsGrouped(const Expr& w) {
  return Reshape(w, Joined({w.dim(0) * w.dim(1), 1}, SpatialOf(w.shape())));
}

enum class Depthwise { kForward, kOfInput, kOfFilter };

Signature DepthwiseSignature(const Form& form, Depthwise pass) {
  const int count = form.rank() - 2;
  const Axis n = {0, "n"};
  const Axis c = {1, "c", 1};
  const Axes spatial = PlainAxes(count, 2, "spatial");
  Axes window = PlainAxes(count, 3 + count, "window");
  for (Axis& axis : window) axis.least = 1;
  const Axes w = Axes{c, {2 + count, "m", 1}} + window;
  const Axes channels = PositionAxes(1);
  if (pass == Depthwise::kForward) return {{Axes{n, c} + spatial, w}};
  if (pass == Depthwise::kOfInput) return {{Axes{n} + channels + spatial, w}};
  return {{Axes{n, c} + spatial, Axes{n} + channels + PositionAxes(count)}};
}

Op DepthwiseOp(const char* name, Depthwise pass, const Formula& formula,
               std::vector<AttrSpec> more) {
  const auto arrange = [pass](Draft& draft,
                              const DrawnWindows& drawn) -> std::vector<Frame> {
    const auto shapes = DrawDepthwise(draft, drawn);
    if (!shapes) return {};
    const auto& [w, y] = *shapes;
    if (pass == Depthwise::kOfInput)
      return {OutputAsFirstInput(draft, y), FrameOf(w)};
    return {drawn.frames[0], FrameOf(pass == Depthwise::kForward ? w : y)};
  };
  more.insert(more.begin(), DilationsAttr());
  Op op = Windowed(name, WindowKind::kMaxPool, formula, more, arrange);
  if (pass != Depthwise::kOfFilter) op.schema.dim_names.emplace_back("m");
  op.shapes.signature = [pass](const Form& form) {
    return DepthwiseSignature(form, pass);
  };
  op.values.hints = SummingOver(1, 0);
  return op;
}

Op DepthwiseConv() {
  Op op = DepthwiseOp("depthwise_conv", Depthwise::kForward,
                      [](const Inputs& in, const Attrs& attrs) {
                        return Convolved(in[0], AsGrouped(in[1]),
                                         WindowsIn(in, attrs), in[0].dim(1));
                      },
                      {});
  op.schema.operands = {{"x"}, {"w"}};
  op.shapes.output_shapes = [](const Form& form) {
    const Shape& w = form.shapes[1];
    return std::vector<Shape>{
        Joined({form.shapes[0][0], w[0] * w[1]}, PositionsOf(form, false))};
  };
  op.judging.cost = 2;
  return op;
}

Op DepthwiseInputGrad() {
  Op op = DepthwiseOp("depthwise_conv_input_grad", Depthwise::kOfInput,
                      [](const Inputs& in, const Attrs& attrs) {
                        return OfInput(in[0], AsGrouped(in[1]),
                                       WindowsIn(in, attrs), in[1].dim(0));
                      },
                      {SpatialAttr("size")});
  op.schema.operands = {{"g"}, {"w"}};
  op.schema.outputs = {{"dx"}};
  op.schema.dim_names.emplace_back("size");
  op.shapes.fit = [](Form& form) {
    form.shapes[0][1] = form.shapes[1][0] * form.shapes[1][1];
  };
  op.shapes.output_shapes = [](const Form& form) {
    const Shape& w = form.shapes[1];
    if (form.shapes[0][1] != w[0] * w[1])
      Fail("g must have ", w[0] * w[1], " channels");
    RequirePositions(form, 0, false);
    return std::vector<Shape>{
        Joined({form.shapes[0][0], w[0]}, form.attrs.List("size"))};
  };
  return Backward(std::move(op));
}

Op DepthwiseFilterGrad() {
  Op op = DepthwiseOp(
      "depthwise_conv_filter_grad", Depthwise::kOfFilter,
      [](const Inputs& in, const Attrs& attrs) {
        const int64_t c = in[0].dim(1);
        return Reshape(OfFilter(in[0], in[1], attrs, c),
                       Joined({c, in[1].dim(1) / c}, attrs.List("window")));
      },
      {SpatialAttr("window")});
  op.shapes.output_shapes = [](const Form& form) {
    const int64_t c = form.shapes[0][1];
    if (form.shapes[1][1] % c != 0)
      Fail("the channels of g must be a multiple of ", c);
    RequirePositions(form, 1, false);
    return std::vector<Shape>{
        Joined({c, form.shapes[1][1] / c}, form.attrs.List("window"))};
  };
  op = FilterGrad(std::move(op));
  op.shapes.fit = [positions = op.shapes.fit](Form& form) {
    positions(form);
    const int64_t c = form.shapes[0][1];
    int64_t& channels = form.shapes[1][1];
    if (c > 0 && channels % c != 0) channels = c;
  };
  return op;
}

}  // namespace

std::vector<Op> ConvolutionOps() {
  return {
      Conv().Means("the cross-correlation of x [n, c, spatial...] with w [o, "
                   "c/groups, window...]",
                   "tf:Conv2D tf:Conv3D chainer:convolution_2d "
                   "chainer:convolution_nd chainer:dilated_convolution_2d"),
      ConvInputGrad().Means(
          "`conv`'s gradient for an x whose spatial extents are `size`",
          "tf:Conv2DBackpropInput tf:Conv3DBackpropInputV2"),
      ConvFilterGrad().Means(
          "`conv`'s gradient for a w whose spatial extents are `window`",
          "tf:Conv2DBackpropFilter tf:Conv3DBackpropFilterV2"),
      ConvTranspose().Means(
          "`conv_input_grad` of x [n, c, spatial...] and w [c, o/groups, "
          "window...], for the least size plus `output_padding`, which is "
          "below the stride",
          "chainer:deconvolution_2d chainer:deconvolution_nd"),
      DepthwiseConv().Means(
          "`conv` with a group for each channel, for w [c, m, window...]",
          "tf:DepthwiseConv2dNative chainer:depthwise_convolution_2d"),
      DepthwiseInputGrad().Means("`depthwise_conv`'s gradient for x",
                                 "tf:DepthwiseConv2dNativeBackpropInput"),
      DepthwiseFilterGrad().Means("`depthwise_conv`'s gradient for w",
                                  "tf:DepthwiseConv2dNativeBackpropFilter"),
  };
}

}  // namespace tc
