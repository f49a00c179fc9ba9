#include "ops/nn/patches.h"

#include <algorithm>

#include "base/errors.h"
#include "gen/attrs.h"
#include "gen/extent_set.h"
#include "oracle/estimate.h"
#include "tensor/text.h"

namespace tc {
namespace {

using gen::WindowKind;

std::string PaddingOf(const Attrs& attrs) {
  return attrs.contains("padding") ? attrs.Text("padding") : "explicit";
}

// Changes its input, if need be, to one that gives that many windows.
void FitInput(WindowAxis& axis, const std::string& padding, int64_t positions) {
  axis.FillPads(padding);
  if (axis.output() == positions) return;
  const int64_t first = padding.starts_with("same")
                            ? 1
                            : axis.span() - axis.pad_begin - axis.pad_end;
  axis.input = std::max<int64_t>((positions - 1) * axis.stride + first, 1);
}

// The generator draws x and w, and all attributes. An op that lacks one has its
// default, and one that starts from the output has other names for x's dims.
Contract ForTheGenerator(const Draft& draft) {
  const auto has = [&](const char* name) {
    return std::ranges::count(draft.op.schema.attrs, name, &AttrSpec::name) > 0;
  };
  Contract contract = draft.contract;
  const Attrs defaults = {
      {"groups", 1},
      {"dilations", 1},
      {"ceil_mode", false},
      {"padding", has("pads_begin") ? "explicit" : "valid"}};
  for (const auto& [name, attr] : defaults) {
    if (!has(name.c_str())) contract.attrs[name] = {attr};
  }
  if (!has("size") && !has("output_padding")) return contract;
  std::erase_if(contract.dims, [](const auto& entry) {
    return entry.first == "spatial" || AxisNumber(entry.first);
  });
  const auto rename = [&](const char* from, const char* to) {
    if (draft.contract.dims.contains(from))
      contract.dims[to] = draft.contract.dims.at(from);
  };
  rename("size", "spatial");
  if (has("output_padding")) {
    contract.dims.erase("c");
    contract.dims.erase("o");
    rename("c", "o");
    rename("o", "c");
  }
  return contract;
}

}  // namespace

Windows WindowsOf(const Form& form) {
  const Attrs& attrs = form.attrs;
  const int count = form.rank() - 2;
  const auto list = [&](const char* name, int64_t usual) {
    return attrs.contains(name) ? attrs.List(name) : Ints(count, usual);
  };
  const Ints size =
      attrs.contains("size") ? attrs.List("size") : SpatialOf(form.shapes[0]);
  const Ints window =
      attrs.contains("window")
          ? attrs.List("window")
          : Ints(form.shapes[1].end() - count, form.shapes[1].end());
  const Ints dilations = list("dilations", 1);
  const Ints begin = list("pads_begin", 0);
  const Ints end = list("pads_end", 0);
  Windows windows;
  windows.reserve(count);
  for (int i = 0; i < count; ++i) {
    windows.push_back({size[i], window[i], attrs.List("strides")[i],
                       dilations[i], begin[i], end[i],
                       attrs.contains("ceil_mode") && attrs.Flag("ceil_mode")});
  }
  return windows;
}

int64_t TapCount(const Windows& windows) {
  int64_t taps = 1;
  for (const WindowAxis& axis : windows)
    taps = SaturatingProduct(taps, axis.window);
  return taps;
}

Shape PositionsOf(const Form& form, bool each_holds_input) {
  const Windows windows = WindowsOf(form);
  const std::string padding = PaddingOf(form.attrs);
  Shape positions;
  for (const WindowAxis& axis : windows) {
    const size_t number = positions.size();
    WindowAxis matching = axis;
    matching.FillPads(padding);
    if (matching != axis) {
      Fail("with '", padding, "' padding, the pads of spatial axis ", number,
           " must be ", matching.pad_begin, " and ", matching.pad_end);
    }
    if (axis.output() < 1) Fail("no window fits along spatial axis ", number);
    if (each_holds_input && !axis.EveryWindowHoldsInput()) {
      Fail("along spatial axis ", number, ", a window holds no input element");
    }
    positions.push_back(axis.output());
  }
  constexpr int64_t kMostTaps = 4 * kElementLimit;
  if (SaturatingProduct(Volume(positions), TapCount(windows)) > kMostTaps) {
    Fail("its windows are past the limit of ", kMostTaps, " taps in a plane");
  }
  return positions;
}

void RequirePositions(const Form& form, size_t input, bool each_holds_input) {
  const Shape positions = PositionsOf(form, each_holds_input);
  if (SpatialOf(form.shapes[input]) == positions) return;
  Fail("input ", input, " has the shape ", ToText(form.shapes[input]),
       ", but must end in the number of windows, ", ToText(positions));
}

Expr Patches(const Expr& x, const Windows& windows, double padding) {
  std::vector<Ints> sources = {Iota(x.shape()[0]), Iota(x.shape()[1])};
  Shape split = {x.shape()[0], x.shape()[1]};
  const int rank = static_cast<int>(windows.size());
  Ints order = Iota(2 + 2 * rank);
  for (int i = 0; i < rank; ++i) {
    const WindowAxis& axis = windows[i];
    const int64_t positions = axis.output();
    Ints& along = sources.emplace_back();
    ExpectTable(positions * axis.window);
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

Expr FlatPatches(const Expr& x, const Windows& windows, double padding) {
  int64_t positions = 1;
  for (const WindowAxis& axis : windows) positions *= axis.output();
  return Reshape(Patches(x, windows, padding),
                 {x.dim(0), x.dim(1), positions, TapCount(windows)});
}

void AdaptWindows(Form& form, int64_t groups) {
  Attrs& attrs = form.attrs;
  const std::string padding = PaddingOf(attrs);
  Ints size;
  Ints begin;
  Ints end;
  for (WindowAxis axis : WindowsOf(form)) {
    if (attrs.contains("size"))
      FitInput(axis, padding, form.shapes[0][2 + size.size()]);
    axis.FillPads(padding);
    size.push_back(axis.input);
    begin.push_back(axis.pad_begin);
    end.push_back(axis.pad_end);
  }
  const Attrs all = {{"size", size},
                     {"pads_begin", begin},
                     {"pads_end", end},
                     {"groups", groups}};
  for (const auto& [name, attr] : all) {
    if (attrs.contains(name)) attrs[name] = attr;
  }
}

Frames DrawWindowed(Draft& draft, WindowKind kind, const Arrangement& arrange) {
  const int rank = DrawRank(draft.choices, draft.ranks);
  auto drawn =
      DrawWindows(draft.choices, ForTheGenerator(draft), kind, rank - 2);
  if (!drawn) return std::nullopt;
  const gen::WindowedDims& dims = drawn->dims;
  const Attrs all = {
      {"window", dims.window},         {"strides", dims.strides},
      {"dilations", dims.dilations},   {"padding", dims.padding},
      {"pads_begin", dims.pads_begin}, {"pads_end", dims.pads_end},
      {"groups", dims.groups},         {"ceil_mode", dims.ceil_mode},
      {"size", SpatialOf(dims.input)}};
  for (const AttrSpec& spec : draft.op.schema.attrs) {
    const auto free = [&] { return draft.choices.OneOf(spec.samples); };
    if (all.contains(spec.name)) {
      draft.form.attrs[spec.name] = all.at(spec.name);
    } else if (!spec.samples.empty()) {
      draft.form.attrs[spec.name] =
          DrawAttr(draft.choices, draft.contract, spec.name, free);
    }
  }
  if (!arrange) return std::move(drawn->frames);
  std::vector<Frame> frames = arrange(draft, *drawn);
  if (frames.empty()) return std::nullopt;
  for (const Frame& frame : frames) draft.form.shapes.push_back(frame.shape);
  if (draft.op.shapes.adapt) draft.op.shapes.adapt(draft.form, dims.groups);
  return frames;
}

Op Windowed(const char* name, WindowKind kind, const Formula& formula,
            const std::vector<AttrSpec>& more, const Arrangement& arrange) {
  const bool pools = kind != WindowKind::kConv;
  Op op = {
      .name = name,
      .schema = {.attrs = {{"strides", AttrKind::kPerSpatialAxis, 1, {}, 1},
                           TextAttr("padding", {"explicit", "valid",
                                                "same_upper", "same_lower"}),
                           {"pads_begin", AttrKind::kPerSpatialAxis, 0},
                           {"pads_end", AttrKind::kPerSpatialAxis, 0}},
                 .dim_names = {"n", "c", "spatial", "window"},
                 .ranks = {3, 5}},
      .shapes = {
          .signature =
              [kind](const Form& form) {
                return WindowSignature(kind, form.rank() - 2,
                                       form.attrs.contains("groups")
                                           ? form.attrs.Int("groups")
                                           : 1);
              },
          .draw =
              [=](Draft& draft) { return DrawWindowed(draft, kind, arrange); },
          .output_shapes =
              [pools](const Form& form) {
                const Shape& x = form.shapes[0];
                return std::vector<Shape>{
                    Joined({x[0], pools ? x[1] : form.shapes[1][0]},
                           PositionsOf(form, pools))};
              },
          .adapt = AdaptWindows},
      .judging = {.reference = Single(formula)}};
  op.schema.attrs.insert(op.schema.attrs.end(), more.begin(), more.end());
  return op;
}

Frame OutputAsFirstInput(const Draft& draft, const Shape& output) {
  Shape shape = output;
  const int rank = static_cast<int>(shape.size());
  for (int axis = 2; axis < rank; ++axis) {
    ExtentSet allowed(1);
    for (const std::string& key : {std::string("spatial"), std::to_string(axis),
                                   std::to_string(axis - rank)}) {
      allowed = allowed.Intersect(LimitsUnder(draft.contract, key));
    }
    if (!allowed.empty()) shape[axis] = allowed.Nearest(shape[axis]);
  }
  return FrameOf(shape);
}

Axes PositionAxes(int count) {
  return Axes(count, Axis{.dim = kUnitDim, .estimated = true, .follows = true});
}

}  // namespace tc
