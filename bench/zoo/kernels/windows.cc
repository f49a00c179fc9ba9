// Pooling and convolution, on dense outputs.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "common.h"
#include "geometry.h"

namespace zoo {
namespace {

// The work grows with the output's size times the window's, so both are capped.
constexpr std::string_view kWindowLimits = R"("max_elements": 16384)";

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
