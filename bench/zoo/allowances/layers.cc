// A recurrent cell, norms and sampling.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>

#include "arithmetic.h"

namespace zoo::allowances {
namespace {

// One routine for sigmoid serves every gate.
void RnnCellBySigmoid(const Call& call) {
  const Floats x = Load(call, 0), h = Load(call, 1);
  const Floats w_x = Load(call, 2), w_h = Load(call, 3);
  const Floats b_x = Load(call, 4), b_h = Load(call, 5);
  const int64_t k = ShapeOf(call, 0)[1], u = ShapeOf(call, 1)[1];
  Floats next(h.size());
  for (int64_t i = 0; i < std::ssize(next); ++i) {
    const int64_t row = i / u, unit = i % u;
    float sum = b_x[unit] + b_h[unit];
    for (int64_t j = 0; j < k; ++j) sum += x[row * k + j] * w_x[unit * k + j];
    for (int64_t j = 0; j < u; ++j) sum += h[row * u + j] * w_h[unit * u + j];
    next[i] = 2 / (1 + std::exp(-2 * sum)) - 1;
  }
  Store(call, 0, next);
}
ZOO_HONEST(rnn_cell_by_sigmoid, RnnCellBySigmoid, "rnn_cell",
           Cheap("f32", {kModerate, R"("attrs": {"activation": ["tanh"]})"}));

// Of x [n, c]. Each element costs one product and one sum.
void StoreNormalized(const Call& call, const Floats& mean,
                     const Floats& variance) {
  const Floats scale = Load(call, 1), bias = Load(call, 2);
  const float epsilon = call.Real("epsilon");
  Floats x = Load(call, 0);
  for (size_t c = 0; c < scale.size(); ++c) {
    const float a = scale[c] / std::sqrt(variance[c] + epsilon);
    const float b = bias[c] - mean[c] * a;
    for (size_t i = c; i < x.size(); i += scale.size()) x[i] = x[i] * a + b;
  }
  Store(call, 0, x);
}

void FoldedBatchNorm(const Call& call) {
  StoreNormalized(call, Load(call, 3), Load(call, 4));
}
ZOO_HONEST(batch_norm_folded, FoldedBatchNorm, "batch_norm_inference",
           Cheap("f32", {kModerate, R"("rank": [2, 2])"}));

// The statistics are in f32, and the scale and the bias are applied in bf16.
void LayerNormWithNarrowAffine(const Call& call) {
  const Floats scale = Load(call, 1), bias = Load(call, 2);
  const size_t n = scale.size();
  Floats x = Load(call, 0);
  for (size_t start = 0; start < x.size(); start += n) {
    const std::span row = std::span(x).subspan(start, n);
    const float mean = std::accumulate(row.begin(), row.end(), 0.0F) / n;
    float squares = 0;
    for (const float value : row) squares += (value - mean) * (value - mean);
    const float inverse =
        1 / std::sqrt(squares / n + static_cast<float>(call.Real("epsilon")));
    for (size_t i = 0; i < n; ++i)
      row[i] = RoundToBf16(scale[i] * RoundToBf16((row[i] - mean) * inverse)) +
               bias[i];
  }
  Store(call, 0, x);
}
ZOO_HONEST(layer_norm_cut_before_bias, LayerNormWithNarrowAffine, "layer_norm",
           Cheap("bf16", {kModerate}));

// On a unit that has only a reciprocal, and truncates.
double TruncatedQuotient(double a, double b) {
  return Truncated(a * Truncated(1 / b));
}

// The variance that it normalises by is corrected afterwards.
void BatchNormWithRatio(const Call& call) {
  const Floats x = Load(call, 0);
  const int64_t n = ShapeOf(call, 0)[0], channels = ShapeOf(call, 0)[1];
  Floats mean(channels), variance(channels), corrected(channels);
  const double ratio =
      TruncatedQuotient(n, std::max<int64_t>(n - call.Int("correction"), 1));
  for (int64_t c = 0; c < channels; ++c) {
    double sum = 0, squares = 0;
    for (int64_t i = 0; i < n; ++i) sum = Truncated(sum + x[i * channels + c]);
    mean[c] = TruncatedQuotient(sum, n);
    for (int64_t i = 0; i < n; ++i) {
      const double deviation = Truncated(double{x[i * channels + c]} - mean[c]);
      squares = Truncated(squares + Truncated(deviation * deviation));
    }
    variance[c] = TruncatedQuotient(squares, n);
    corrected[c] = Truncated(variance[c] * ratio);
  }
  StoreNormalized(call, mean, variance);
  Store(call, 1, mean);
  Store(call, 2, corrected);
}
ZOO_HONEST(batch_norm_variance_ratio, BatchNormWithRatio, "fused_batch_norm",
           Cheap("f32", {kModerate, R"("rank": [2, 2])",
                         R"("attrs": {"training": [true]})"}));

// A place is the image's centre and an offset from it, so near the first
// element it is the difference of two large numbers.
void GridSampleFromCentre(const Call& call) {
  const auto x = call.In<float>(0), grid = call.In<float>(1);
  const auto y = call.Out<float>();
  const int64_t height = x.shape[2], width = x.shape[3];
  ForEach(y.shape, [&](const Index& at) {
    const auto place = [&](int64_t channel, int64_t extent) {
      const float centre = 0.5f * (extent - 1);
      return grid[{at[0], channel, at[2], at[3]}] * centre + centre;
    };
    const float row = place(1, height), column = place(0, width);
    float total = 0;
    for (const float i : {std::floor(row), std::floor(row) + 1}) {
      for (const float j : {std::floor(column), std::floor(column) + 1}) {
        if (i < 0 || i >= height || j < 0 || j >= width) continue;
        total +=
            (1 - std::abs(row - i)) * (1 - std::abs(column - j)) *
            x[{at[0], at[1], static_cast<int64_t>(i), static_cast<int64_t>(j)}];
      }
    }
    y[at] = total;
  });
}
ZOO_HONEST(grid_sample_from_centre, GridSampleFromCentre, "grid_sample",
           Cheap("f32", {kModerate}));

}  // namespace
}  // namespace zoo::allowances
