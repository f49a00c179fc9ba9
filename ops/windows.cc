// Convolution and pooling.
#include "gen/windows.h"

#include <algorithm>

#include "gen/attrs.h"
#include "ops/families.h"
#include "tensor/errors.h"
#include "tensor/text.h"
#include "tensor/windows.h"

namespace tc {
namespace {

using gen::WindowKind;

bool IsConv(const Form& form) { return form.shapes.size() == 2; }

std::vector<WindowAxis> WindowAxes(const Form& form) {
  const Attrs& attrs = form.attrs;
  std::vector<WindowAxis> axes;
  for (int i = 0; i + 2 < form.rank(); ++i) {
    axes.push_back(
        {form.shapes[0][2 + i],
         IsConv(form) ? form.shapes[1][2 + i] : attrs.List("window")[i],
         attrs.List("strides")[i],
         attrs.contains("dilations") ? attrs.List("dilations")[i] : 1,
         attrs.List("pads_begin")[i], attrs.List("pads_end")[i],
         !IsConv(form) && attrs.Flag("ceil_mode")});
  }
  return axes;
}

int64_t TapCount(const Form& form) {
  int64_t taps = 1;
  for (const WindowAxis& axis : WindowAxes(form)) {
    taps = SaturatingProduct(taps, axis.window);
  }
  return taps;
}

std::vector<Shape> WindowShapes(const Form& form) {
  Shape shape = {form.shapes[0][0],
                 IsConv(form) ? form.shapes[1][0] : form.shapes[0][1]};
  const std::string& padding = form.attrs.Text("padding");
  for (const WindowAxis& axis : WindowAxes(form)) {
    const size_t number = shape.size() - 2;
    WindowAxis matching = axis;
    matching.FillPads(padding);
    if (matching != axis) {
      Fail("with '", padding, "' padding, the pads of spatial axis ", number,
           " must be ", matching.pad_begin, " and ", matching.pad_end);
    }
    if (axis.output() < 1) Fail("no window fits along spatial axis ", number);
    if (!IsConv(form) && !axis.EveryWindowHoldsInput()) {
      Fail("along spatial axis ", number, ", a window holds no input element");
    }
    shape.push_back(axis.output());
  }
  constexpr int64_t kMostTaps = 4 * kElementLimit;
  if (SaturatingProduct(Volume(std::span(shape).subspan(2)), TapCount(form)) >
      kMostTaps) {
    Fail("its windows are past the limit of ", kMostTaps, " taps in a plane");
  }
  return {shape};
}

void FillInPads(Form& form, int64_t groups) {
  Ints begin;
  Ints end;
  for (WindowAxis axis : WindowAxes(form)) {
    axis.FillPads(form.attrs.Text("padding"));
    begin.push_back(axis.pad_begin);
    end.push_back(axis.pad_end);
  }
  form.attrs["pads_begin"] = begin;
  form.attrs["pads_end"] = end;
  if (IsConv(form)) form.attrs["groups"] = groups;
}

// [n, c, spatial...] as [n, c, positions..., taps...].
Expr Patches(const Expr& x, const std::vector<WindowAxis>& axes,
             double padding) {
  std::vector<Ints> sources = {Iota(x.shape()[0]), Iota(x.shape()[1])};
  Shape split = {x.shape()[0], x.shape()[1]};
  const int rank = static_cast<int>(axes.size());
  Ints order = Iota(2 + 2 * rank);
  for (int i = 0; i < rank; ++i) {
    const WindowAxis& axis = axes[i];
    const int64_t positions = axis.output();
    Ints& along = sources.emplace_back();
    along.reserve(positions * axis.window);
    for (int64_t position = 0; position < positions; ++position) {
      for (int64_t tap = 0; tap < axis.window; ++tap) {
        const int64_t source = axis.Source(position, tap);
        along.push_back(source >= 0 && source < axis.input ? source : kOutside);
      }
    }
    split.insert(split.end(), {positions, axis.window});
    order[2 + i] = 2 + 2 * i;
    order[2 + rank + i] = 3 + 2 * i;
  }
  return Transpose(Reshape(Gather(x, sources, padding), split), order);
}

Expr Correlate(const Expr& x, const Expr& w, const Form& form, double padding) {
  const Shape shape = WindowShapes(form)[0];
  const int64_t groups = form.attrs.Int("groups");
  const int64_t n = shape[0], filters = shape[1] / groups,
                channels = w.shape()[1];
  const int64_t positions = ElementCount(std::span(shape).subspan(2));
  const int64_t taps = TapCount(form);
  const Expr patches = Reshape(Patches(x, WindowAxes(form), padding),
                               {n, groups, channels, positions, taps});
  const Expr rows = Reshape(Transpose(patches, {1, 0, 3, 2, 4}),
                            {groups, n * positions, channels * taps});
  const Expr y = Dots(rows, Reshape(w, {groups, filters, channels * taps}));
  return Reshape(
      Transpose(Reshape(y, {groups, n, positions, filters}), {1, 0, 3, 2}),
      shape);
}

Expr Conv(const Inputs& in, const Attrs& attrs) {
  const Form form = FormOf(in, attrs);
  Expr y = Correlate(in[0], in[1], form, 0);
  if (!Is(form.dtypes[1], kFloat)) return y;
  // Some kernels multiply the padding, and some skip it.
  if (const Tensor* w = TensorOf(in[1]); w != nullptr && AllFinite(*w))
    return y;
  const Expr not_finite = Map(Fn::kEqual, {Map(Fn::kIsFinite, {in[1]}), 0});
  return Map(Fn::kUnjudgedWhere,
             {y, Correlate(Constant(0, form.shapes[0]), not_finite, form, 1)});
}

Expr Pooled(const Inputs& in, const Attrs& attrs, Reduction reduction,
            double padding) {
  const Form form = FormOf(in, attrs);
  const Shape shape = WindowShapes(form)[0];
  const Expr windows = Reshape(Patches(in[0], WindowAxes(form), padding),
                               {ElementCount(shape), TapCount(form)});
  return Reshape(Reduce(reduction, windows, {1}), shape);
}

Expr MaxPool(const Inputs& in, const Attrs& attrs) {
  return Pooled(in, attrs, Reduction::kMax, -kInfinity);
}

Expr AveragePool(const Inputs& in, const Attrs& attrs) {
  const Expr sums = Pooled(in, attrs, Reduction::kScaledSum, 0);
  const bool with_pads = attrs.Flag("count_include_pad");
  Ints divisors = {1};
  for (const WindowAxis& axis : WindowAxes(FormOf(in, attrs))) {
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
  Tensor counts(i64, Shape(sums.shape().begin() + 2, sums.shape().end()));
  for (int64_t i = 0; i < counts.size(); ++i)
    WriteInteger(counts, i, divisors[i]);
  return Map(Fn::kDivideByCount, {sums, Literal(std::move(counts))});
}

Frames DrawWindowed(Draft& draft, WindowKind kind) {
  const int rank = DrawRank(draft.choices, draft.ranks);
  auto drawn = DrawWindows(draft.choices, draft.contract, kind, rank - 2);
  if (!drawn) return std::nullopt;
  const gen::WindowedDims& dims = drawn->dims;
  const Attrs all = {
      {"window", dims.window},         {"strides", dims.strides},
      {"dilations", dims.dilations},   {"padding", dims.padding},
      {"pads_begin", dims.pads_begin}, {"pads_end", dims.pads_end},
      {"groups", dims.groups},         {"ceil_mode", dims.ceil_mode}};
  for (const AttrSpec& spec : draft.op.attrs) {
    const auto free = [&] { return draft.choices.OneOf(spec.samples); };
    draft.form.attrs[spec.name] =
        all.contains(spec.name)
            ? all.at(spec.name)
            : DrawAttr(draft.choices, draft.contract, spec.name, free);
  }
  return std::move(drawn->frames);
}

Op Windowed(const char* name, WindowKind kind, unsigned kinds,
            Expr (*reference)(const Inputs&, const Attrs&),
            const std::vector<AttrSpec>& more) {
  Op op = {.name = name,
           .kinds = kinds,
           .attrs = {{"strides", AttrKind::kPerSpatialAxis, 1, {}, 1},
                     {"padding",
                      AttrKind::kText,
                      "explicit",
                      {"explicit", "valid", "same_upper", "same_lower"}},
                     {"pads_begin", AttrKind::kPerSpatialAxis, 0},
                     {"pads_end", AttrKind::kPerSpatialAxis, 0}},
           .dim_names = {"n", "c", "spatial", "window"},
           .ranks = {3, 5},
           .signature =
               [kind](const Form& form) {
                 return WindowSignature(
                     kind, form.rank() - 2,
                     IsConv(form) ? form.attrs.Int("groups") : 1);
               },
           .reference = Single(reference),
           .draw = [kind](Draft& draft) { return DrawWindowed(draft, kind); },
           .output_shapes = WindowShapes,
           .adapt = FillInPads};
  op.attrs.insert(op.attrs.end(), more.begin(), more.end());
  return op;
}

}  // namespace

std::vector<Op> WindowOps() {
  const AttrSpec window = {"window", AttrKind::kPerSpatialAxis, {}, {}, 1};
  const AttrSpec dilations = {"dilations", AttrKind::kPerSpatialAxis, 1, {}, 1};
  Op conv = Windowed("conv", WindowKind::kConv, kNumbers, Conv,
                     {dilations, {"groups", AttrKind::kInt, 1, {}, 1}});
  conv.operands = {{"x"}, {"w"}};
  conv.dim_names.emplace_back("o");
  conv.hints = [](const Form& form, size_t input, const Format& accumulate) {
    const int64_t terms = Volume(std::span(form.shapes[1]).subspan(1));
    Hints hints = Accumulating(accumulate, static_cast<double>(terms), 2);
    if (input == 1) hints.safe_specials = 0;
    return hints;
  };
  Op average =
      Windowed("avg_pool", WindowKind::kAvgPool, kFloat, AveragePool,
               {window, FlagAttr("ceil_mode"), FlagAttr("count_include_pad")});
  average.hints = [](const Form& form, size_t, const Format& accumulate) {
    return Accumulating(accumulate, static_cast<double>(TapCount(form)), 1);
  };
  Op greatest = Windowed("max_pool", WindowKind::kMaxPool, kReals, MaxPool,
                         {window, dilations, FlagAttr("ceil_mode")});
  greatest.selects = true;
  return {std::move(conv).Means("the cross-correlation of x [n, c, spatial...] "
                                "with w [o, c/groups, window...]"),
          std::move(average).Means(
              "the mean of each window of x [n, c, spatial...]"),
          std::move(greatest).Means(
              "the maximum of each window of x [n, c, spatial...]")};
}

}  // namespace tc
