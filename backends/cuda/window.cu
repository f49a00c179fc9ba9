// Pools, and convolution as an implicit matrix product.
#include <cstdint>
#include <span>

#include "backends/cuda/catalog.h"
#include "backends/cuda/indexer.cuh"
#include "backends/cuda/launch.cuh"

namespace tc::cuda {
namespace {

// Fewer spatial axes are filled up with ones of extent 1.
constexpr int kSpatial = 3;

struct Point {
  int64_t of[kSpatial];
};

struct Box {
  TC_HOST_DEVICE int64_t Size() const {
    return extents[0] * extents[1] * extents[2];
  }
  TC_HOST_DEVICE Point At(int64_t index) const {
    const int64_t line = index / extents[2];
    return {line / extents[1], line % extents[1], index % extents[2]};
  }

  int64_t extents[kSpatial] = {1, 1, 1};
};

struct Geometry {
  Geometry(const Call& call, std::span<const int64_t> window_shape,
           bool dilated)
      : batch(In(call, 0).shape[0]),
        channels(In(call, 0).shape[1]),
        batch_step(In(call, 0).strides[0]),
        channel_step(In(call, 0).strides[1]) {
    for (size_t i = 0; i < window_shape.size(); ++i) {
      window.extents[i] = window_shape[i];
      output.extents[i] = Out(call).shape[i + 2];
      axes[i] = {.extent = In(call, 0).shape[i + 2],
                 .step = In(call, 0).strides[i + 2],
                 .stride = call.Ints("strides")[i],
                 .dilation = dilated ? call.Ints("dilations")[i] : 1,
                 .pad_begin = call.Ints("pads_begin")[i],
                 .pad_end = call.Ints("pads_end")[i]};
    }
  }

  // Where one tap of one output's window falls.
  struct Tap {
    int64_t offset = 0;  // From the start of a channel.
    bool in_input = true;
    bool within_pads = true;
  };
  TC_HOST_DEVICE Tap Locate(const Point& out, const Point& tap) const {
    Tap result;
    for (int i = 0; i < kSpatial; ++i) {
      const Axis& axis = axes[i];
      const int64_t at =
          out.of[i] * axis.stride + tap.of[i] * axis.dilation - axis.pad_begin;
      result.offset += at * axis.step;
      result.in_input &= at >= 0 && at < axis.extent;
      result.within_pads &= at < axis.extent + axis.pad_end;
    }
    return result;
  }

  struct Axis {
    int64_t extent = 1;
    int64_t step = 0;  // In memory, as `stride` is the window's.
    int64_t stride = 1;
    int64_t dilation = 1;
    int64_t pad_begin = 0;
    int64_t pad_end = 0;
  };

  int64_t batch;
  int64_t channels;
  int64_t batch_step;
  int64_t channel_step;
  Axis axes[kSpatial];
  Box window;
  Box output;
};

enum Pooling { kGreatest, kAverage, kAverageWithPads };

template <typename T>
TC_HOST_DEVICE T PoolElement(const Geometry& g, int pooling, const T* x,
                             int64_t index) {
  using W = Wide<T>;
  const int64_t plane = index / g.output.Size();
  const Point out = g.output.At(index % g.output.Size());
  x += plane / g.channels * g.batch_step + plane % g.channels * g.channel_step;
  W result = pooling == kGreatest ? -INFINITY : 0;
  int64_t count = 0;
  TC_NO_UNROLL
  for (int64_t i = 0; i < g.window.Size(); ++i) {
    const Geometry::Tap tap = g.Locate(out, g.window.At(i));
    count += pooling == kAverageWithPads ? tap.within_pads : tap.in_input;
    if (!tap.in_input) continue;
    const W value = Widen(x[tap.offset]);
    result = pooling == kGreatest ? Max(result, value) : result + value;
  }
  if (pooling != kGreatest) result /= static_cast<W>(count);
  return static_cast<T>(result);
}

template <typename T>
__global__ void PoolKernel(Geometry g, int pooling, int64_t size, const T* x,
                           T* y) {
  for (int64_t i = GridThread(); i < size; i += GridThreads()) {
    y[i] = PoolElement(g, pooling, x, i);
  }
}

void Pool(const Call& call, int pooling) {
  if (pooling == kAverage && call.Int("count_include_pad")) {
    pooling = kAverageWithPads;
  }
  const Geometry g(call, call.Ints("window"), /*dilated=*/pooling == kGreatest);
  VisitFloat(Out(call).dtype, [&]<typename T>(T) {
    const View<T> y = call.Output<T>(0);
    Launch(call, PoolKernel<T>, CeilDiv(y.size(), kBlock), g, pooling, y.size(),
           call.Input<T>(0).data(), y.data());
  });
}

constexpr int kTile = 16;
static_assert(kTile * kTile == kBlock);

// For each group: weights [filters, depth] times patches [depth, pixels].
struct Product {
  TC_HOST_DEVICE int64_t TilesDown() const { return CeilDiv(filters, kTile); }
  TC_HOST_DEVICE int64_t TilesAcross() const { return CeilDiv(pixels, kTile); }
  TC_HOST_DEVICE int64_t Tiles() const {
    return groups * TilesDown() * TilesAcross();
  }

  int64_t groups;
  int64_t filters;
  int64_t depth;
  int64_t pixels;
  Indexer<1> in_filter;
  int64_t filter_step;
};

// The patches are never stored: each tile of them is gathered as it is needed.
template <typename T>
__global__ void ConvKernel(Geometry g, Product p, const T* x, const T* w,
                           T* y) {
  using W = Wide<T>;
  __shared__ W weights[kTile][kTile];
  __shared__ W patches[kTile][kTile];
  const int row = threadIdx.x / kTile;
  const int column = threadIdx.x % kTile;
  for (int64_t t = blockIdx.x; t < p.Tiles(); t += gridDim.x) {
    const int64_t band = t / p.TilesAcross();
    const int64_t group = band / p.TilesDown();
    const int64_t filter = band % p.TilesDown() * kTile + row;
    const int64_t pixel = t % p.TilesAcross() * kTile + column;
    const int64_t image = pixel / g.output.Size();
    const int64_t place = pixel % g.output.Size();
    const Point out = g.output.At(place);
    const int64_t first_channel = group * (g.channels / p.groups);
    const int64_t out_channel = group * p.filters + filter;
    W sum = 0;
    for (int64_t k = 0; k < p.depth; k += kTile) {
      W weight = 0;
      if (filter < p.filters && k + column < p.depth) {
        weight = Widen(
            w[out_channel * p.filter_step + p.in_filter.At(k + column).of[0]]);
      }
      W patch = 0;
      if (pixel < p.pixels && k + row < p.depth) {
        const int64_t channel = first_channel + (k + row) / g.window.Size();
        const Geometry::Tap tap =
            g.Locate(out, g.window.At((k + row) % g.window.Size()));
        if (tap.in_input) {
          patch = Widen(
              x[image * g.batch_step + channel * g.channel_step + tap.offset]);
        }
      }
      weights[row][column] = weight;
      patches[row][column] = patch;
      __syncthreads();
      for (int i = 0; i < kTile; ++i)
        sum += weights[row][i] * patches[i][column];
      __syncthreads();
    }
    if (filter < p.filters && pixel < p.pixels) {
      const int64_t plane = image * p.groups * p.filters + out_channel;
      y[plane * g.output.Size() + place] = static_cast<T>(sum);
    }
  }
}

void Conv(const Call& call, int /*code*/) {
  const View<void> w(In(call, 1));
  const Geometry g(call, w.shape().subspan(2), /*dilated=*/true);
  const int64_t groups = call.Int("groups");
  Product p = {.groups = groups,
               .filters = w.dim(0) / groups,
               .depth = w.dim(1) * g.window.Size(),
               .pixels = g.batch * g.output.Size(),
               .in_filter = {},
               .filter_step = w.stride(0)};
  for (int axis = 1; axis < w.rank(); ++axis) {
    p.in_filter.Append(w.dim(axis), {w.stride(axis)});
  }
  VisitFloat(Out(call).dtype, [&]<typename T>(T) {
    Launch(call, ConvKernel<T>, p.Tiles(), g, p, call.Input<T>(0).data(),
           call.Input<T>(1).data(), call.Output<T>(0).data());
  });
}

}  // namespace

void AddWindow(Catalog& catalog) {
  catalog.Add({"max_pool", Pool, kGreatest, kAnyInputLayout});
  catalog.Add({"avg_pool", Pool, kAverage, kAnyInputLayout});
  catalog.Add({"conv", Conv, 0, kAnyInputLayout});
}

}  // namespace tc::cuda
