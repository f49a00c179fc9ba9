// A direct 3 x 3 convolution of channels-last images and filters.
#include <algorithm>
#include <cstdint>

#include "kernels/common.h"
#include "picky/preconditions.h"

namespace zoo {
namespace {

constexpr int64_t kWindow = 3;

constexpr const char* kConvContract = R"({
  "dtypes": ["f32"],
  "tensors": {"x": {"order": [0, 2, 3, 1]}, "w": {"order": [0, 2, 3, 1]},
              "out0": {"order": [0, 2, 3, 1]}},
  "rank": [4, 4],
  "attrs": {"strides": [[1, 1], [2, 2]], "dilations": [[1, 1]], "groups": [1]},
  "dims": {"window": {"in": [3]}},
  "empty": false,
  "max_elements": 16384
})";

int64_t OutputExtent(const Call& call, int spatial_axis) {
  const int64_t padded = call.In<float>(0).shape[2 + spatial_axis] +
                         call.Ints("pads_begin")[spatial_axis] +
                         call.Ints("pads_end")[spatial_axis];
  Require(padded >= kWindow, "the padded image", "hold a window");
  return (padded - kWindow) / call.Ints("strides")[spatial_axis] + 1;
}

void RequireConvContract(const Call& call) {
  const Index order = {0, 2, 3, 1};
  RequireSignature(call, {.inputs = {{"x", kF32, order}, {"w", kF32, order}},
                          .output = {"out0", kF32, order},
                          .max_elements = 16384});
  const auto both_are = [&](const char* attribute, int64_t value) {
    return std::ranges::equal(call.Ints(attribute), Index{value, value});
  };
  Require(both_are("strides", 1) || both_are("strides", 2), "strides",
          "be [1, 1] or [2, 2]");
  Require(both_are("dilations", 1), "dilations", "be [1, 1]");
  Require(call.Int("groups") == 1, "groups", "be 1");
  for (const char* name : {"pads_begin", "pads_end"}) {
    const Shape pads = call.Ints(name);
    Require(pads.size() == 2 && pads[0] >= 0 && pads[1] >= 0, name,
            "be two counts");
  }
  const auto x = call.In<float>(0), w = call.In<float>(1);
  Require(w.shape[2] == kWindow && w.shape[3] == kWindow, "the window",
          "be 3 x 3");
  RequireShape("w", w, {w.shape[0], x.shape[1], kWindow, kWindow});
  RequireShape(
      "out0", call.Out<float>(),
      {x.shape[0], w.shape[0], OutputExtent(call, 0), OutputExtent(call, 1)});
}

struct Image {
  const float* pixels;
  int64_t height;
  int64_t width;
  int64_t channels;
};

// Computes all channels of the output pixel whose window starts at (top, left).
// Fault: the right edge is tested against the end of the image, not of the row,
// so a tap in the right padding reads the start of the next row.
template <bool kBug>
void ConvolvePixel(const Image& image, int64_t top, int64_t left,
                   const float* filters, int64_t filter_count, float* out) {
  std::fill_n(out, filter_count, 0.0f);
  for (int64_t tap = 0; tap < kWindow * kWindow; ++tap) {
    const int64_t y = top + tap / kWindow, x = left + tap % kWindow;
    const int64_t pixel = y * image.width + x;
    const bool before_edge =
        kBug ? pixel < image.height * image.width : x < image.width;
    if (y < 0 || y >= image.height || x < 0 || !before_edge) continue;
    const float* input = image.pixels + pixel * image.channels;
    for (int64_t o = 0; o < filter_count; ++o) {
      const float* weights =
          filters + (o * kWindow * kWindow + tap) * image.channels;
      float total = out[o];
      for (int64_t c = 0; c < image.channels; ++c) {
        total += input[c] * weights[c];
      }
      out[o] = total;
    }
  }
}

template <bool kBug>
void ChannelsLastConv(const Call& call) {
  RequireConvContract(call);
  const auto x = call.In<float>(0), w = call.In<float>(1);
  const auto out = call.Out<float>();
  const int64_t stride = call.Ints("strides")[0];
  const Shape pads = call.Ints("pads_begin");
  const int64_t filter_count = w.shape[0];
  Image image = {x.data, x.shape[2], x.shape[3], x.shape[1]};
  float* next = out.data;
  for (int64_t batch = 0; batch < x.shape[0]; ++batch) {
    for (int64_t i = 0; i < out.shape[2]; ++i) {
      for (int64_t j = 0; j < out.shape[3]; ++j) {
        ConvolvePixel<kBug>(image, i * stride - pads[0], j * stride - pads[1],
                            w.data, filter_count, next);
        next += filter_count;
      }
    }
    image.pixels += image.height * image.width * image.channels;
  }
}
ZOO_BUG(picky_conv_row_wrap, ChannelsLastConv, "conv", kConvContract);

}  // namespace
}  // namespace zoo
