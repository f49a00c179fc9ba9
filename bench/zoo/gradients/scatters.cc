// Gradients that add each cotangent back to where the op read its input.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string_view>

#include "gradient.h"
#include "kernels/geometry.h"

namespace zoo::gradients {
namespace {

void Conv(const Call& call) {
  const Floats x = Load(call, 0), w = Load(call, 1), dy = Load(call, 2);
  const Shape w_shape = ShapeOf(call, 1);
  const Geometry geometry(call, ShapeOf(call, 2), w_shape.subspan(2),
                          call.Ints("dilations"));
  const int64_t groups = call.Int("groups");
  const int64_t filters = w_shape[0], channels = w_shape[1];
  const int64_t input_volume = geometry.Volume(&SpatialAxis::input);
  const int64_t output_volume = geometry.Volume(&SpatialAxis::output);
  const int64_t window_volume = geometry.Volume(&SpatialAxis::window);
  Floats dx(x.size()), dw(w.size());
  for (size_t y = 0; y < dy.size(); ++y) {
    const int64_t plane = y / output_volume, filter = plane % filters;
    const int64_t first_plane = plane / (filters / groups) * channels;
    const Window window = geometry.At(y % output_volume);
    geometry.ForEachTap(window, [&](int64_t offset, size_t tap) {
      for (int64_t c = 0; c < channels; ++c) {
        const int64_t in_x = (first_plane + c) * input_volume + offset;
        const int64_t in_w = (filter * channels + c) * window_volume + tap;
        dx[in_x] += dy[y] * w[in_w];
        dw[in_w] += dy[y] * x[in_x];
      }
    });
  }
  Store(call, 0, dx);
  Store(call, 1, dw);
}
ZOO_HONEST(conv_vjp_scatter, Conv, "conv.vjp", Small({"f32", "bf16"}));

// Calls spread(dx's plane, offset of that plane, window, its cotangent).
template <typename Spread>
void SpreadOverWindows(const Call& call, const Geometry& geometry,
                       Spread spread) {
  const Floats dy = Load(call, 1);
  const int64_t input_volume = geometry.Volume(&SpatialAxis::input);
  const int64_t output_volume = geometry.Volume(&SpatialAxis::output);
  Floats dx(call.Out<float>().size());
  for (size_t y = 0; y < dy.size(); ++y) {
    const int64_t plane = y / output_volume * input_volume;
    spread(dx.data() + plane, plane, geometry.At(y % output_volume), dy[y]);
  }
  Store(call, 0, dx);
}

// Fault: where windows share a winner, each overwrites the last one's share.
template <bool kBug>
void MaxPool(const Call& call) {
  const Geometry geometry(call, ShapeOf(call, 1), call.Ints("window"),
                          call.Ints("dilations"));
  const Floats x = Load(call, 0);
  SpreadOverWindows(
      call, geometry,
      [&](float* dx, int64_t plane, const Window& window, float dy) {
        int64_t winner = -1;
        geometry.ForEachTap(window, [&](int64_t offset, size_t) {
          const float value = x[plane + offset];
          if (winner < 0 || value > x[plane + winner] || std::isnan(value)) {
            winner = offset;
          }
        });
        dx[winner] = kBug ? dy : dx[winner] + dy;
      });
}
ZOO_BUG(max_pool_vjp_overwrites, MaxPool, "max_pool.vjp", Small({"f32"}));
ZOO_HONEST(max_pool_vjp, MaxPool<false>, "max_pool.vjp",
           Small({"f16", "bf16"}));

void AveragePool(const Call& call) {
  const Geometry geometry(call, ShapeOf(call, 1), call.Ints("window"), {});
  const bool count_pads = call.Int("count_include_pad");
  SpreadOverWindows(
      call, geometry, [&](float* dx, int64_t, const Window& window, float dy) {
        float divisor = 1;
        for (int i = 0; i < kSpatialRank; ++i) {
          const SpatialAxis& axis = geometry.axis(i);
          const int64_t room = axis.input + axis.pad_end - window[i].start;
          divisor *= count_pads ? std::min(axis.window, room)
                                : window[i].end_tap - window[i].first_tap;
        }
        geometry.ForEachTap(window, [&](int64_t offset, size_t) {
          dx[offset] += dy / divisor;
        });
      });
}
ZOO_HONEST(avg_pool_vjp, AveragePool, "avg_pool.vjp", Small({"f32", "f16"}));

void Take(const Call& call) {
  const Floats dy = Load(call, 2);
  const auto indices = call.In<int64_t>(1);
  const Shape shape = ShapeOf(call, 0);
  const size_t axis = call.Int("axis");
  const int64_t n = shape[axis], count = indices.size();
  int64_t inner = 1;
  for (int64_t extent : shape.subspan(axis + 1)) inner *= extent;
  Floats dx(call.Out<float>().size());
  for (size_t y = 0; y < dy.size(); ++y) {
    const int64_t row = (indices.data[y / inner % count] + n) % n;
    dx[(y / inner / count * n + row) * inner + y % inner] += dy[y];
  }
  Store(call, 0, dx);
}
ZOO_HONEST(take_vjp, Take, "take.vjp", Small({"f32", "bf16"}));

// Returns the coordinate that i is copied from, or -1 for a constant.
int64_t PadSource(std::string_view mode, int64_t i, int64_t extent) {
  if (i >= 0 && i < extent) return i;
  if (mode == "constant") return -1;
  if (mode == "edge" || extent == 1) return i < 0 ? 0 : extent - 1;
  const int64_t period = 2 * (extent - 1), phase = std::abs(i) % period;
  return std::min(phase, period - phase);
}

void Pad(const Call& call) {
  const Floats dy = Load(call, 1);
  const Shape shape = ShapeOf(call, 0), begin = call.Ints("pads_begin");
  const std::string_view mode = call.Text("mode");
  Floats dx(call.Out<float>().size());
  size_t y = 0;
  ForEach(ShapeOf(call, 1), [&](const Index& index) {
    const float cotangent = dy[y++];
    int64_t offset = 0;
    for (size_t i = 0; i < shape.size(); ++i) {
      const int64_t source = PadSource(mode, index[i] - begin[i], shape[i]);
      if (source < 0) return;
      offset = offset * shape[i] + source;
    }
    dx[offset] += cotangent;
  });
  Store(call, 0, dx);
}
ZOO_HONEST(pad_vjp, Pad, "pad.vjp", Small({"f32", "f16"}));

}  // namespace
}  // namespace zoo::gradients
