// Pooling and convolution, on dense outputs.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "common.h"

namespace zoo {
namespace {

// The work grows with the output's size times the window's, so both are capped.
constexpr std::string_view kWindowLimits = R"("max_elements": 16384)";

constexpr int kSpatialRank = 3;

struct SpatialAxis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t window = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_begin = 0;
  int64_t pad_end = 0;
};

// Where a window lies on one axis: tap t reads start + t * dilation, which is
// inside the input for first_tap <= t < end_tap.
struct Placement {
  int64_t start;
  int64_t first_tap;
  int64_t end_tap;
};

using Window = std::array<Placement, kSpatialRank>;

// The spatial axes of a call, filled up in front with axes of extent 1.
class Geometry {
 public:
  // An empty dilations stands for all ones.
  Geometry(const Call& call, Shape window, Shape dilations) {
    for (size_t i = 0; i < window.size(); ++i) {
      axes_[kSpatialRank - window.size() + i] = {
          .input = call.In<float>(0).shape[2 + i],
          .output = call.Out<float>().shape[2 + i],
          .window = window[i],
          .stride = call.Ints("strides")[i],
          .dilation = dilations.empty() ? 1 : dilations[i],
          .pad_begin = call.Ints("pads_begin")[i],
          .pad_end = call.Ints("pads_end")[i]};
    }
  }

  const SpatialAxis& axis(int i) const { return axes_[i]; }

  int64_t Volume(int64_t SpatialAxis::* extent) const {
    return axes_[0].*extent * axes_[1].*extent * axes_[2].*extent;
  }

  // Returns the window of a row-major position in one output plane.
  Window At(int64_t position) const {
    Window window;
    for (int i = kSpatialRank - 1; i >= 0; --i) {
      const SpatialAxis& axis = axes_[i];
      const int64_t start =
          position % axis.output * axis.stride - axis.pad_begin;
      position /= axis.output;
      const auto taps_before = [&](int64_t coordinate) {
        return std::clamp<int64_t>(CeilDiv(coordinate - start, axis.dilation),
                                   0, axis.window);
      };
      window[i] = {start, taps_before(0), taps_before(axis.input)};
    }
    return window;
  }

  // Calls visit(offset in an input plane, offset in the window) for each tap
  // that lies inside the input.
  template <typename Visit>
  void ForEachTap(const Window& window, Visit visit) const {
    const auto& [depth, height, width] = axes_;
    for (int64_t i = window[0].first_tap; i < window[0].end_tap; ++i) {
      const int64_t z = window[0].start + i * depth.dilation;
      for (int64_t j = window[1].first_tap; j < window[1].end_tap; ++j) {
        const int64_t y = window[1].start + j * height.dilation;
        const size_t tap_row = static_cast<size_t>(i) * height.window + j;
        for (int64_t k = window[2].first_tap; k < window[2].end_tap; ++k) {
          const int64_t x = window[2].start + k * width.dilation;
          visit((z * height.input + y) * width.input + x,
                tap_row * width.window + k);
        }
      }
    }
  }

 private:
  std::array<SpatialAxis, kSpatialRank> axes_;
};

// Sets each output element to pool(offset of its input plane, its window).
template <typename Pool>
void ForEachWindow(const Call& call, const Geometry& geometry, Pool pool) {
  const int64_t input_volume = geometry.Volume(&SpatialAxis::input);
  const int64_t output_volume = geometry.Volume(&SpatialAxis::output);
  Generate(call.Out<float>(), [&](int64_t i) {
    return pool(i / output_volume * input_volume,
                geometry.At(i % output_volume));
  });
}

// Fault: only a greater value replaces the maximum, so NaN never does.
template <bool kBug>
void MaxPool(const Call& call) {
  const Geometry geometry(call, call.Ints("window"), call.Ints("dilations"));
  const Packed<float> x(call.In<float>(0));
  ForEachWindow(call, geometry, [&](int64_t plane, const Window& window) {
    float greatest = -kInfinity;
    geometry.ForEachTap(window, [&](int64_t offset, size_t) {
      const float value = x[plane + offset];
      if (value > greatest || (!kBug && std::isnan(value))) greatest = value;
    });
    return greatest;
  });
}
ZOO_BUG(max_pool_drops_nan, MaxPool, "max_pool",
        Contract("f32", {kInputViews, kWindowLimits}));

// Fault: with count_include_pad, a window that ceil_mode pushes past the pads
// is still divided by its full size.
template <bool kBug>
void AveragePool(const Call& call) {
  const Geometry geometry(call, call.Ints("window"), {});
  const bool count_pads = call.Int("count_include_pad");
  const Packed<float> x(call.In<float>(0));
  ForEachWindow(call, geometry, [&](int64_t plane, const Window& window) {
    double total = 0;
    geometry.ForEachTap(
        window, [&](int64_t offset, size_t) { total += x[plane + offset]; });
    double divisor = 1;
    for (int i = 0; i < kSpatialRank; ++i) {
      const SpatialAxis& axis = geometry.axis(i);
      const int64_t room = axis.input + axis.pad_end - window[i].start;
      const int64_t padded = kBug ? axis.window : std::min(axis.window, room);
      divisor *= count_pads ? padded : window[i].end_tap - window[i].first_tap;
    }
    return static_cast<float>(total / divisor);
  });
}
ZOO_BUG(avg_pool_overhang_divisor, AveragePool, "avg_pool",
        Contract("f32", {kWindowLimits}));

// Gathers each window into a zero-padded column and multiplies it by its
// group's filters in Total arithmetic. A group's first input channel is rounded
// down to a multiple of channel_alignment; only 1 is right.
template <typename Total>
void ConvolveByColumns(const Call& call, int64_t channel_alignment) {
  const auto out = call.Out<float>();
  if (out.size() == 0 || call.In<float>(1).size() == 0) {
    return Generate(out, [](int64_t) { return 0.0f; });
  }
  const Packed<float> x(call.In<float>(0));
  const Packed<float> weights(call.In<float>(1));
  const Shape weight_shape = call.In<float>(1).shape;
  const Geometry geometry(call, weight_shape.subspan(2),
                          call.Ints("dilations"));
  const int64_t groups = call.Int("groups");
  const int64_t group_inputs = weight_shape[1];
  const int64_t group_outputs = weight_shape[0] / groups;
  const int64_t input_volume = geometry.Volume(&SpatialAxis::input);
  const int64_t output_volume = geometry.Volume(&SpatialAxis::output);
  const int64_t window_volume = geometry.Volume(&SpatialAxis::window);
  const int64_t column_size = group_inputs * window_volume;
  std::vector<float> column;
  ForEach(Index{out.shape[0], groups, output_volume}, [&](const Index& index) {
    const int64_t image = index[0], group = index[1], position = index[2];
    const int64_t first_channel =
        group * group_inputs / channel_alignment * channel_alignment;
    const int64_t first_plane = image * groups * group_inputs + first_channel;
    column.assign(column_size, 0);
    geometry.ForEachTap(geometry.At(position), [&](int64_t offset, size_t tap) {
      for (int64_t c = 0; c < group_inputs; ++c) {
        column[c * window_volume + tap] =
            x[(first_plane + c) * input_volume + offset];
      }
    });
    for (int64_t o = 0; o < group_outputs; ++o) {
      const int64_t filter = group * group_outputs + o;
      Total total = 0;
      for (int64_t i = 0; i < column_size; ++i) {
        total += Total{column[i]} * weights[filter * column_size + i];
      }
      out.data[(image * out.shape[1] + filter) * output_volume + position] =
          total;
    }
  });
}

// Fault: when a group's outputs fill whole blocks of 8 channels but its inputs
// are fewer than one block, it reads from the start of their block.
template <bool kBug>
void BlockedConv(const Call& call) {
  const Shape weight_shape = call.In<float>(1).shape;
  const int64_t group_outputs = weight_shape[0] / call.Int("groups");
  const bool blocked = group_outputs % kLanes == 0 && weight_shape[1] < kLanes;
  ConvolveByColumns<double>(call, kBug && blocked ? kLanes : 1);
}
ZOO_BUG(conv_group_channel_block, BlockedConv, "conv",
        Contract("f32", {R"("rank": [4, 4])", kInputViews, kWindowLimits}));

void Im2ColConv(const Call& call) { ConvolveByColumns<float>(call, 1); }
ZOO_HONEST(conv_im2col, Im2ColConv, "conv",
           Contract("f32", {kInputViews, kWindowLimits}));

}  // namespace
}  // namespace zoo
