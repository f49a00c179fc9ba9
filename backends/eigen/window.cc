// Convolution and pooling, from Tensor's patches as in TensorFlow.
#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "backends/eigen/axes.h"
#include "backends/eigen/catalog.h"
#include "backends/eigen/contraction.h"
#include "backends/eigen/reduction.h"
#include "backends/eigen/scalars.h"
#include "backends/eigen/tensor_map.h"

namespace tc::eigen {
namespace {

// How a window moves along one spatial axis. The default is an absent axis.
struct Slide {
  int64_t extent = 1;
  int64_t positions = 1;
  int64_t window = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_begin = 0;
  int64_t pad_end = 0;

  // Eigen sizes its output from the pads, and has no ceil mode. This is the
  // end pad that gives the wanted positions in either mode.
  int64_t Overhang() const {
    const int64_t last = (positions - 1) * stride + (window - 1) * dilation;
    return std::max<int64_t>(0, last + 1 - pad_begin - extent);
  }
};

// Innermost axis first.
using Slides = std::array<Slide, 3>;

// No dilations means that all are 1.
Slides ReadSlides(const Call& call, Extents window, Extents dilations) {
  const View<void> x(call.raw().inputs[0]);
  const View<void> y(call.raw().outputs[0]);
  Slides slides;
  for (int axis = 0; axis < std::ssize(window); ++axis) {
    slides[window.size() - 1 - axis] = {
        .extent = x.dim(2 + axis),
        .positions = y.dim(2 + axis),
        .window = window[axis],
        .stride = call.Ints("strides")[axis],
        .dilation = dilations.empty() ? 1 : dilations[axis],
        .pad_begin = call.Ints("pads_begin")[axis],
        .pad_end = call.Ints("pads_end")[axis]};
  }
  return slides;
}

// Gives [channel, position, element of the window]. Eigen wants its depth axis
// innermost, so the channels of a row-major x pass as a batch of depth 1.
template <typename T>
Tensor<T, 3> Patches(const T* x, int64_t channels, const Slides& slides,
                     T padding) {
  const auto& [w, h, d] = slides;
  Tensor<T, 3> patches(channels, d.positions * h.positions * w.positions,
                       d.window * h.window * w.window);
  if (d.extent == 1 && d.positions == 1 && d.window == 1 && d.pad_begin == 0) {
    const TensorMap<const T, 4> images(x, channels, h.extent, w.extent, 1);
    TensorMap<T, 5>(patches.data(), channels, patches.dimension(1), h.window,
                    w.window, 1) =
        images.extract_image_patches(
            w.window, h.window, w.stride, h.stride, w.dilation, h.dilation, 1,
            1, w.pad_begin, w.Overhang(), h.pad_begin, h.Overhang(), padding);
    return patches;
  }
  // extract_volume_patches() builds this same op, but takes no dilations.
  using Volumes = TensorMap<const T, 5>;
  const Volumes volumes(x, channels, d.extent, h.extent, w.extent, 1);
  TensorMap<T, 6>(
      patches.data(), channels, patches.dimension(1), d.window, h.window,
      w.window, 1) = Eigen::TensorVolumePatchOp<Eigen::Dynamic, Eigen::Dynamic,
                                                Eigen::Dynamic, const Volumes>(
      volumes, w.window, h.window, d.window, w.stride, h.stride, d.stride,
      w.dilation, h.dilation, d.dilation, 1, 1, 1, w.pad_begin, w.Overhang(),
      h.pad_begin, h.Overhang(), d.pad_begin, d.Overhang(), padding);
  return patches;
}

template <typename T>
ReductionShape OverWindows(const Tensor<T, 3>& patches) {
  return ReductionShape(Lines{patches.dimension(0) * patches.dimension(1),
                              patches.dimension(2), 1});
}

// What avg_pool divides by, at each position.
std::vector<int64_t> Divisors(const Slides& slides, bool include_pad) {
  std::vector<int64_t> divisors = {1};
  for (const Slide& slide : slides) {
    const int64_t low = include_pad ? -slide.pad_begin : 0;
    const int64_t high = slide.extent + (include_pad ? slide.pad_end : 0);
    std::vector<int64_t> with_axis;
    for (int64_t position = 0; position < slide.positions; ++position) {
      const int64_t begin = position * slide.stride - slide.pad_begin;
      const int64_t count =
          std::min(begin + slide.window, high) - std::max(begin, low);
      for (const int64_t inner : divisors) with_axis.push_back(count * inner);
    }
    divisors.swap(with_axis);
  }
  return divisors;
}

struct MaxPool {
  template <typename T>
  static void Run(const Call& call) {
    const auto x = call.Input<T>(0);
    const Tensor<T, 3> patches =
        Patches(x.data(), x.dim(0) * x.dim(1),
                ReadSlides(call, call.Ints("window"), call.Ints("dilations")),
                -Eigen::NumTraits<T>::infinity());
    Reductions<T>::Max(patches.data(), OverWindows(patches),
                       call.Output<T>(0).data());
  }
};

struct AveragePool {
  template <typename T>
  static void Run(const Call& call) {
    const auto x = call.Input<T>(0);
    T* y = call.Output<T>(0).data();
    const int64_t channels = x.dim(0) * x.dim(1);
    const Slides slides = ReadSlides(call, call.Ints("window"), {});
    const Tensor<T, 3> patches = Patches(x.data(), channels, slides, T{0});
    Reductions<T>::Sum(patches.data(), OverWindows(patches), y);
    const std::vector<int64_t> divisors =
        Divisors(slides, call.Int("count_include_pad") != 0);
    const int64_t positions = std::ssize(divisors);
    for (int64_t channel = 0; channel < channels; ++channel) {
      auto sums = Flat(y + channel * positions, positions);
      sums = (sums.template cast<Count<T>>() /
              Flat(divisors.data(), positions).template cast<Count<T>>())
                 .template cast<T>();
    }
  }
};

struct Columns {
  template <typename T>
  static void Run(const Call& call) {
    const auto x = call.Input<T>(0);
    const Tensor<T, 3> patches = Patches(
        x.data(), x.dim(0) * x.dim(1),
        ReadSlides(call, call.Ints("window"), call.Ints("dilations")), T{0});
    TensorMap<T, 3>(call.Output<T>(0).data(), patches.dimension(0),
                    patches.dimension(2), patches.dimension(1)) =
        patches.shuffle(Indices<3>(0, 2, 1));
  }
};

struct ConvByPatches {
  template <typename T>
  static void Run(const Call& call) {
    const auto x = call.Input<T>(0);
    const auto w = call.Input<T>(1);
    const auto y = call.Output<T>(0);
    const Slides slides =
        ReadSlides(call, w.shape().subspan(2), call.Ints("dilations"));
    const int64_t groups = call.Int("groups");
    const int64_t filters = w.dim(0) / groups;
    const int64_t terms = Product(w.shape().subspan(1));
    const int64_t positions = Product(y.shape().subspan(2));
    const int64_t group_size = w.dim(1) * Product(x.shape().subspan(2));
    // Each step is one group of one image.
    for (int64_t i = 0; i < x.dim(0) * groups; ++i) {
      const Tensor<T, 3> patches =
          Patches(x.data() + i * group_size, w.dim(1), slides, T{0});
      const Tensor<T, 3> by_position = patches.shuffle(Indices<3>(1, 0, 2));
      Contract<T>({w.data() + i % groups * filters * terms, filters, terms, 1},
                  {by_position.data(), positions, terms, 1},
                  y.data() + i * filters * positions);
    }
  }
};

// A filter spans all channels, so convolving over them too leaves one plane.
struct ConvByConvolve {
  template <typename T>
  static void Run(const Call& call) {
    const auto x = call.Input<T>(0);
    const auto w = call.Input<T>(1);
    const auto y = call.Output<T>(0);
    const Extents image = x.shape().subspan(1);
    const Extents filter = w.shape().subspan(1);
    const Extents plane = y.shape().subspan(2);
    const std::array<Eigen::Index, 3> all_axes = {0, 1, 2};
    for (int64_t i = 0; i < y.dim(0) * y.dim(1); ++i) {
      const T* image_data = x.data() + i / y.dim(1) * Product(image);
      const T* filter_data = w.data() + i % y.dim(1) * Product(filter);
      MapAtRank<3>(y.data() + i * Product(plane), plane) =
          MapAtRank<3>(image_data, image)
              .convolve(MapAtRank<3>(filter_data, filter), all_axes);
    }
  }
};

}  // namespace

void AddWindow(Catalog& catalog) {
  // Patches assert that the extents they divide by are positive.
  constexpr Terms kSelects = {
      .json = R"("empty": false, "layouts": ["unaligned"])"};
  constexpr Terms kSums = {.json = kSelects.json, .has_intermediates = true};
  catalog.Add<MaxPool>("max_pool", kFloats, kSelects);
  catalog.Add<Columns>("im2col", kFloats, kSelects);
  catalog.Add<AveragePool>("avg_pool", kFloats, kSums);
  catalog.Add<ConvByPatches>("conv", kFloats, kSums);
  // convolve() has no strides, dilations, padding or groups.
  catalog.Add<ConvByConvolve>(
      "conv", Types<float, double>(),
      {.json = R"("empty": false, "layouts": ["unaligned"], "rank": [4, 4], )"
               R"("attrs": {"strides": [[1, 1]], "dilations": [[1, 1]], )"
               R"("padding": ["valid"], "groups": [1]})",
       .variant = "convolve"});
}

}  // namespace tc::eigen
