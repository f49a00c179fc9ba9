// Reductions and scans that change their method for many long rows.
#include <algorithm>
#include <cmath>

#include "large/matrices.h"

namespace zoo {
namespace {

constexpr std::string_view kLastAxis = R"("attrs": {"axis": [1]})";

// Fault: each of 528 blocks loops over wide rows, and never resets its sum.
template <bool kBug>
void PersistentRmsNorm(const Call& call) {
  constexpr int64_t kBlocks = 528;
  const auto x = call.In<BFloat16>(0), scale = call.In<BFloat16>(1);
  const int64_t n = x.shape[1];
  const auto epsilon = static_cast<float>(call.Real("epsilon"));
  BFloat16* y = call.Out<BFloat16>().data;
  for (int64_t block = 0; block < std::min(kBlocks, x.shape[0]); ++block) {
    float total = 0;
    for (int64_t start = block * n; start < x.size(); start += kBlocks * n) {
      if (!kBug || n < 2048) total = 0;
      for (const float value : std::span(x.data + start, n))
        total += value * value;
      const float root = std::sqrt(total / static_cast<float>(n) + epsilon);
      for (int64_t j = 0; j < n; ++j)
        y[start + j] =
            BFloat16(float{x.data[start + j]} / root * float{scale.data[j]});
    }
  }
}
ZOO_BUG(rms_norm_persistent_rows, PersistentRmsNorm, "rms_norm",
        Contract("bf16", {kMatrices}));

// Fault: a grid has at most 65,535 blocks down, and the warp-a-row path does
// not loop over the rest.
template <bool kBug>
void GridLayerNorm(const Call& call) {
  const auto x = call.In<float>(0), scale = call.In<float>(1),
             bias = call.In<float>(2);
  const int64_t n = x.shape[1];
  const int64_t rows =
      kBug && n >= 32 ? std::min<int64_t>(x.shape[0], 65535) : x.shape[0];
  for (int64_t start = 0; start < rows * n; start += n) {
    const std::span line(x.data + start, n);
    double mean = 0;
    double variance = 0;
    for (const float value : line) mean += value;
    mean /= static_cast<double>(n);
    for (const float value : line) variance += (value - mean) * (value - mean);
    const double root =
        std::sqrt(variance / static_cast<double>(n) + call.Real("epsilon"));
    float* y = call.Out<float>().data + start;
    for (int64_t j = 0; j < n; ++j)
      y[j] = static_cast<float>((line[j] - mean) / root * scale.data[j] +
                                bias.data[j]);
  }
}
ZOO_BUG(layer_norm_grid_height, GridLayerNorm, "layer_norm",
        Contract("f32", {kMatrices}));

float Greatest(std::span<const float> line) {
  float greatest = -kInfinity;
  for (const float value : line) greatest = std::max(greatest, value);
  return greatest;
}

double SumOfExps(std::span<const float> line, float shift) {
  double total = 0;
  for (const float value : line) total += std::exp(value - shift);
  return total;
}

// Fault: rows that outgrow shared memory go in chunks, and a chunk's sum is not
// rescaled to the row's maximum.
template <bool kBug>
void ChunkedSoftmax(const Call& call) {
  constexpr int64_t kChunk = 32768;
  const auto x = call.In<float>(0);
  const int64_t n = x.shape[1];
  for (int64_t start = 0; start < x.size(); start += n) {
    const std::span line(x.data + start, n);
    const float greatest = Greatest(line);
    double total = 0;
    for (int64_t j = 0; j < n; j += kChunk) {
      const auto chunk = line.subspan(j, std::min(kChunk, n - j));
      total += SumOfExps(chunk,
                         kBug && x.shape[0] >= 32 ? Greatest(chunk) : greatest);
    }
    float* y = call.Out<float>().data + start;
    for (int64_t j = 0; j < n; ++j)
      y[j] = static_cast<float>(std::exp(line[j] - greatest) / total);
  }
}
ZOO_BUG(softmax_chunks_not_rescaled, ChunkedSoftmax, "softmax",
        Contract("f32", {kMatrices, kLastAxis}));

// Fault: the path for a batch over a vocabulary sums whole blocks only.
template <bool kBug>
void BlockedCrossEntropy(const Call& call) {
  const auto x = call.In<float>(0);
  const int64_t k = x.shape[1];
  const int64_t used =
      kBug && x.shape[0] >= 64 && k >= 32000 ? k - k % 1024 : k;
  for (int64_t i = 0; i < x.shape[0]; ++i) {
    const std::span line(x.data + i * k, k);
    const int64_t label = call.In<int64_t>(1).data[i];
    const float greatest = Greatest(line);
    call.Out<float>().data[i] =
        label == call.Int("ignore_index")
            ? 0
            : static_cast<float>(
                  std::log(SumOfExps(line.first(used), greatest)) -
                  (line[label] - greatest));
  }
}
ZOO_BUG(cross_entropy_vocabulary_tail, BlockedCrossEntropy, "cross_entropy",
        Contract("f32", {R"("attrs": {"reduction": ["none"]})"}));

// Fault: in a batch, a tile looks back over one warp's worth of tiles only.
template <bool kBug>
void LookBackCumsum(const Call& call) {
  constexpr int64_t kScanTile = 512;
  const auto x = call.In<float>(0);
  const int64_t n = x.shape[1];
  float* y = call.Out<float>().data;
  for (int64_t start = 0; start < x.size(); start += n) {
    std::vector<double> totals;
    for (int64_t j = 0; j < n; j += kScanTile) {
      const size_t seen = kBug && x.shape[0] >= 64 ? 32 : totals.size();
      double carry = 0;
      for (const double total :
           std::span(totals).last(std::min(seen, totals.size())))
        carry += total;
      double own = 0;
      for (int64_t i = start + j; i < start + std::min(j + kScanTile, n); ++i) {
        own += x.data[i];
        y[i] = static_cast<float>(carry + own);
      }
      totals.push_back(own);
    }
  }
}
ZOO_BUG(
    cumsum_short_look_back, LookBackCumsum, "cumsum",
    Contract(
        "f32",
        {kMatrices,
         R"("attrs": {"axis": [1], "exclusive": [false], "reverse": [false]})"}));

// Fault: the batched path packs the index into 16 bits, beside the value.
template <bool kBug>
void PackedArgmax(const Call& call) {
  const auto x = call.In<float>(0);
  const int64_t n = x.shape[1];
  for (int64_t i = 0; i < x.shape[0]; ++i) {
    const float* line = x.data + i * n;
    int64_t best = 0;
    for (int64_t j = 1; j < n && !std::isnan(line[best]); ++j) {
      if (line[j] > line[best] || std::isnan(line[j])) best = j;
    }
    call.Out<int64_t>().data[i] =
        kBug && x.shape[0] >= 32 ? best & 0xFFFF : best;
  }
}
ZOO_BUG(argmax_index_in_16_bits, PackedArgmax, "argmax",
        Contract("f32", {kMatrices, kLastAxis}));

// Fault: wide and tall sums are split in 8, and each part starts a row early.
template <bool kBug>
void SplitColumnSum(const Call& call) {
  const auto x = call.In<float>(0);
  const int64_t m = x.shape[0], n = x.shape[1];
  const int64_t parts = std::min(m, n) >= 1024 ? 8 : 1;
  std::vector<float> totals(n);
  for (int64_t part = 0; part < parts; ++part) {
    for (int64_t i = m * part / parts - (kBug && part > 0);
         i < m * (part + 1) / parts; ++i) {
      for (int64_t j = 0; j < n; ++j) totals[j] += x.data[i * n + j];
    }
  }
  std::ranges::copy(totals, call.Out<float>().data);
}
ZOO_BUG(sum_parts_overlap, SplitColumnSum, "sum",
        Contract("f32", {kMatrices, R"("attrs": {"axes": [[0]]})"}));

}  // namespace
}  // namespace zoo
