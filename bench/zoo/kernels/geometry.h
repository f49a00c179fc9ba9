// Where the windows of a pool or a convolution lie.
#ifndef ZOO_KERNELS_GEOMETRY_H_
#define ZOO_KERNELS_GEOMETRY_H_

#include <algorithm>
#include <array>
#include <cstdint>

#include "common.h"

namespace zoo {

inline constexpr int kSpatialRank = 3;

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
  Geometry(const Call& call, Shape window, Shape dilations)
      : Geometry(call, call.Out<float>().shape, window, dilations) {}

  // For a gradient, where the op's output has the cotangent's shape.
  Geometry(const Call& call, Shape output, Shape window, Shape dilations) {
    for (size_t i = 0; i < window.size(); ++i) {
      axes_[kSpatialRank - window.size() + i] = {
          .input = call.In<float>(0).shape[2 + i],
          .output = output[2 + i],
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

}  // namespace zoo

#endif  // ZOO_KERNELS_GEOMETRY_H_
