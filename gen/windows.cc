#include "gen/windows.h"

#include <algorithm>
#include <cmath>

#include "gen/attrs.h"
#include "gen/extent_set.h"
#include "tensor/contract.h"
#include "tensor/windows.h"

namespace tc {
namespace {

using gen::WindowedDims;
using gen::WindowKind;

constexpr int64_t kMostUnforeseenTaps = 1 << 16;
constexpr int64_t kMostTapsAlongAnAxis = 1 << 22;

// A run has few large cases, so those of planes mostly take the commonest
// value.
bool TakesCommonest(Choices& choices, Random& random) {
  return choices.scale() && choices.scale()->is_of_planes() &&
         random.Chance(0.7);
}

// Real layers mostly repeat one value along all axes, so samples do too.
template <typename Sample>
auto Repeating(Choices& choices, int64_t least, int64_t most, Sample sample) {
  return [=, &choices, last = int64_t{-1}](int) mutable {
    last = choices.Draw(most - least, [&](Random& random) {
      return last >= 0 && random.Chance(0.5) ? last : sample(random) - least;
    });
    return least + last;
  };
}

std::optional<Ints> DrawWindow(Choices& choices, const Contract& contract,
                               WindowKind kind, int rank) {
  ExtentSet allowed = LimitsUnder(contract, "window").Intersect(ExtentSet(1));
  if (kind == WindowKind::kConv) {
    allowed = allowed.Intersect(LimitsUnder(contract, "*"));
  }
  if (allowed.empty()) return std::nullopt;
  const auto largest = static_cast<int64_t>(
      std::max(4.0, std::pow(choices.size() / 2.0, 1.0 / rank)));
  auto index = Repeating(
      choices, 0, allowed.CountUpTo(kElementLimit) - 1, [&](Random& random) {
        if (TakesCommonest(choices, random))
          return std::max<int64_t>(allowed.CountUpTo(3), 1) - 1;
        if (random.Chance(choices.scale() ? 0.96 : 0.85)) {
          return random.OneOf<int64_t>({0, 0, 1, 1, 2, 2, 2, 3, 4, 6});
        }
        return allowed.CountUpTo(allowed.Sample(random, 1, largest)) - 1;
      });
  return DrawList(choices, contract, "window", rank,
                  [&](int i) { return allowed.At(index(i)); });
}

// All but the extents, and the pads that follow from them.
bool DrawAttributes(Choices& choices, const Contract& contract, WindowKind kind,
                    int rank, WindowedDims& dims) {
  const auto set = [](Ints& field, const std::optional<Ints>& list) {
    if (list) field = *list;
    return list.has_value();
  };
  const auto step = [&](double chance_of_one) {
    return Repeating(choices, 1, 16, [=, &choices](Random& random) {
      return TakesCommonest(choices, random) || random.Chance(chance_of_one)
                 ? 1
                 : random.OneOf({2, 2, 2, 3, 3, 4, 7});
    });
  };
  // These come first, so that they stay put when the rank shrinks.
  if (kind == WindowKind::kConv) {
    const auto free = [&] { return DrawGroups(choices, contract, "c"); };
    dims.groups =
        std::get<int64_t>(DrawAttr(choices, contract, "groups", free).value);
  } else {
    const auto free = [&] { return choices.Flag(0.5); };
    dims.ceil_mode =
        std::get<bool>(DrawAttr(choices, contract, "ceil_mode", free).value);
  }
  const Attr padding = DrawAttr(choices, contract, "padding", [&] {
    constexpr const char* kPaddings[] = {"explicit", "valid", "same_upper",
                                         "same_lower"};
    return kPaddings[choices.Weighted({46, 18, 18, 18})];
  });
  dims.padding = std::get<std::string>(padding.value);
  if (!set(dims.window, DrawWindow(choices, contract, kind, rank)) ||
      !set(dims.strides,
           DrawList(choices, contract, "strides", rank, step(0.45)))) {
    return false;
  }
  dims.dilations.assign(rank, 1);
  if (kind != WindowKind::kAvgPool &&
      !set(dims.dilations,
           DrawList(choices, contract, "dilations", rank, step(0.65)))) {
    return false;
  }
  const auto pad = [&](int i) -> int64_t {
    const int64_t span = (dims.window[i] - 1) * dims.dilations[i] + 1;
    // Only a convolution may have windows that lie wholly in the padding.
    const int64_t most = kind == WindowKind::kConv ? span + 1 : span - 1;
    return choices.Draw(most, [&](Random& random) {
      return random.OneOf<int64_t>({0, 1, span / 2, random.Between(0, most)});
    });
  };
  dims.pads_begin.assign(rank, 0);
  dims.pads_end.assign(rank, 0);
  if (dims.padding == "explicit") {
    if (!set(dims.pads_begin,
             DrawList(choices, contract, "pads_begin", rank, pad))) {
      return false;
    }
    const bool symmetric = choices.Flag(0.4);
    const auto end = [&](int i) {
      const int64_t own = pad(i);
      return symmetric ? dims.pads_begin[i] : own;
    };
    if (!set(dims.pads_end,
             DrawList(choices, contract, "pads_end", rank, end))) {
      return false;
    }
  }
  return true;
}

WindowAxis AxisOf(const WindowedDims& dims, int i, int64_t input) {
  WindowAxis axis = {input,
                     dims.window[i],
                     dims.strides[i],
                     dims.dilations[i],
                     dims.pads_begin[i],
                     dims.pads_end[i],
                     dims.ceil_mode};
  axis.FillPads(dims.padding);
  return axis;
}

bool AllowsPads(const Contract& contract, const char* name, const Ints& pads) {
  const std::vector<Attr>* listed = Listed(contract, name);
  const auto has = [&](const Attr& attr) {
    return std::ranges::count(*listed, attr) > 0;
  };
  return listed == nullptr || has(pads) || std::ranges::all_of(pads, has);
}

}  // namespace

Signature WindowSignature(WindowKind kind, int spatial_rank, int64_t groups) {
  static constexpr int64_t kBatches[] = {1, 1, 2, 3, 8};
  const Axis n = {.dim = 0, .name = "n", .typical = kBatches};
  const Axis c = {.dim = 1, .name = "c", .grouped = true};
  const Axes spatial = PlainAxes(spatial_rank, 2, "spatial");
  const Axes x = Axes{n, c} + spatial;
  Axes positions = spatial;
  for (Axis& axis : positions) axis.estimated = true;
  if (kind != WindowKind::kConv)
    return {{x}, {Axes{n, c} + positions}, {{x, 4}}};
  const Axis o = {.dim = 2 + spatial_rank, .name = "o", .grouped = true};
  Axes window = PlainAxes(spatial_rank, o.dim + 1, "window");
  for (Axis& axis : window) axis.least = 1;
  const Axes y = Axes{n, o} + positions;
  return {{x, Axes{o, {c.dim}} + window},
          {y},
          {{x + window, 4}, {y + window + Axes{{c.dim}}, 16}},
          groups};
}

int64_t DrawGroups(Choices& choices, const Contract& contract,
                   const std::string& key) {
  const ExtentSet allowed = LimitsUnder(contract, key).Intersect(ExtentSet(1));
  const auto sample = [&](Random& random) -> int64_t {
    if (allowed.empty() || TakesCommonest(choices, random) ||
        random.Chance(0.4))
      return 0;
    if (random.Chance(0.7)) return random.OneOf({2, 2, 2, 3, 3, 4, 8}) - 1;
    // As many groups as channels, or a divisor of that.
    const int64_t extent = allowed.Sample(random, 1, 64);
    const int64_t per_group = random.OneOf({1, 1, 2, 3, 4, 8});
    return (extent % per_group == 0 ? extent / per_group : extent) - 1;
  };
  return 1 + choices.Draw(kElementLimit - 1, sample);
}

std::optional<DrawnWindows> DrawWindows(Choices& choices,
                                        const Contract& contract,
                                        WindowKind kind, int spatial_rank) {
  WindowedDims dims;
  if (!DrawAttributes(choices, contract, kind, spatial_rank, dims)) {
    return std::nullopt;
  }
  Signature signature = WindowSignature(kind, spatial_rank, dims.groups);
  for (int i = 0; i < spatial_rank; ++i) {
    const WindowAxis axis = AxisOf(dims, i, 1);
    // With ceil_mode, even the first window may hang over the end.
    const int64_t overhang = dims.ceil_mode ? axis.stride - 1 : 0;
    const int64_t covered =
        axis.span() - axis.pad_begin - axis.pad_end - overhang;
    Axis& spatial = signature.inputs[0][2 + i];
    spatial.least =
        dims.padding.starts_with("same") ? 1 : std::max<int64_t>(covered, 1);
    if (AreTied(contract, "window", "spatial")) {
      if (axis.window < spatial.least) return std::nullopt;
      spatial.least = spatial.most = axis.window;
    }
    if (kind == WindowKind::kConv) {
      Axis& window = signature.inputs[1][2 + i];
      window.least = window.most = axis.window;
    } else {
      signature.work[0].factor =
          SaturatingProduct(signature.work[0].factor, axis.window);
    }
  }
  auto frames = DrawFrames(choices, signature, contract);
  if (!frames) return std::nullopt;
  dims.input = (*frames)[0].shape;
  dims.output = {dims.input[0], dims.input[1]};
  if (kind == WindowKind::kConv) {
    dims.weights = (*frames)[1].shape;
    dims.output[1] = dims.weights[0];
  }
  for (int i = 0; i < spatial_rank; ++i) {
    const WindowAxis axis = AxisOf(dims, i, dims.input[2 + i]);
    if (kind != WindowKind::kConv && !axis.EveryWindowHoldsInput()) {
      return std::nullopt;
    }
    // A long window needs a long input, and the budgets yield to that as if
    // the contract had asked for it.
    if (axis.output() * axis.window > kMostTapsAlongAnAxis &&
        !contract.dims.contains("window") && !Listed(contract, "window")) {
      return std::nullopt;
    }
    dims.pads_begin[i] = axis.pad_begin;
    dims.pads_end[i] = axis.pad_end;
    dims.output.push_back(axis.output());
  }
  // Wide pads make positions, and so work, that the budgets did not foresee.
  const int64_t positions = Volume(std::span(dims.output).subspan(2));
  const int64_t foreseen = Volume(std::span(dims.input).subspan(2));
  const int64_t taps =
      SaturatingProduct(Volume(dims.output), Volume(dims.window));
  if (Volume(dims.output) > (choices.scale()
                                 ? contract.max_elements
                                 : MostOrdinaryElements(contract)) ||
      (positions > 2 * foreseen && taps > kMostUnforeseenTaps) ||
      !AllowsPads(contract, "pads_begin", dims.pads_begin) ||
      !AllowsPads(contract, "pads_end", dims.pads_end)) {
    return std::nullopt;
  }
  return DrawnWindows{std::move(dims), *std::move(frames)};
}

}  // namespace tc
