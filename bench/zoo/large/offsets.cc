// Kernels that work out a wrong place in a large tensor.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include "large/matrices.h"

namespace zoo {
namespace {

constexpr std::string_view kStrided = R"("layouts": ["strided"])";
constexpr std::string_view kThreeBillion = R"("max_elements": 3000000000)";

int64_t Narrowed(bool is_narrow, int64_t offset) {
  return is_narrow ? static_cast<int32_t>(offset) : offset;
}

// Fault: a row's offset has 32 bits.
template <bool kBug>
void RowCopy(const Call& call) {
  const auto x = call.In<float>(0);
  float* y = call.Out<float>().data;
  for (int64_t i = 0; i < x.shape[0]; ++i) {
    const int64_t row = Narrowed(kBug, i * x.strides[0]);
    for (int64_t j = 0; j < x.shape[1]; ++j)
      *y++ = x.data[row + j * x.strides[1]];
  }
}
ZOO_BUG(copy_row_offset, RowCopy, "copy",
        Contract("f32", {kMatrices, kStrided}));

// Fault: the same, in a table.
template <bool kBug>
void RowGather(const Call& call) {
  const auto table = call.In<int8_t>(0);
  const auto indices = call.In<int64_t>(1);
  const int64_t width = table.shape[1];
  int8_t* y = call.Out<int8_t>().data;
  for (const int64_t index : std::span(indices.data, indices.size())) {
    const int64_t row = index < 0 ? index + table.shape[0] : index;
    y = std::copy_n(table.data + Narrowed(kBug, row * width), width, y);
  }
}
ZOO_BUG(take_row_offset, RowGather, "take",
        Contract("i8",
                 {kMatrices, R"("attrs": {"axis": [0]})", kThreeBillion}));

// Fault: the count of elements has 32 bits.
template <bool kBug>
void CountedNegative(const Call& call) {
  const auto x = call.In<uint8_t>(0);
  const int64_t count = std::max<int64_t>(Narrowed(kBug, x.size()), 0);
  std::transform(x.data, x.data + count, call.Out<uint8_t>().data,
                 std::negate<uint8_t>());
}
ZOO_BUG(negative_count, CountedNegative, "negative",
        Contract("i8", {kThreeBillion}));

// Fault: the path for many narrow rows has offsets of 32 bits.
template <bool kBug>
void NarrowRowRmsNorm(const Call& call) {
  const auto x = call.In<BFloat16>(0), scale = call.In<BFloat16>(1);
  const int64_t n = x.shape[1];
  const auto epsilon = static_cast<float>(call.Real("epsilon"));
  const bool is_narrow = kBug && n <= 256 && x.shape[0] >= 32768;
  BFloat16* y = call.Out<BFloat16>().data;
  for (int64_t i = 0; i < x.shape[0]; ++i) {
    const BFloat16* row = x.data + Narrowed(is_narrow, i * x.strides[0]);
    const auto at = [&](int64_t j) { return float{row[j * x.strides[1]]}; };
    float total = 0;
    for (int64_t j = 0; j < n; ++j) total += at(j) * at(j);
    const float root = std::sqrt(total / static_cast<float>(n) + epsilon);
    for (int64_t j = 0; j < n; ++j)
      *y++ = BFloat16(at(j) / root * float{scale.data[j * scale.strides[0]]});
  }
}
ZOO_BUG(rms_norm_row_offset, NarrowRowRmsNorm, "rms_norm",
        Contract("bf16", {kMatrices, kStrided, R"("empty": false)"}));

// Fault: large matrices are walked along diagonals of tiles, as if square.
template <bool kBug>
void DiagonalTranspose(const Call& call) {
  constexpr int64_t kSide = 32;
  const auto x = call.In<float>(0);
  const int64_t m = x.shape[0], n = x.shape[1];
  const int64_t down = CeilDiv(m, kSide), across = CeilDiv(n, kSide);
  const int64_t period =
      kBug && std::min(m, n) >= 1024 ? std::min(down, across) : across;
  float* y = call.Out<float>().data;
  for (int64_t tile = 0; tile < down * across; ++tile) {
    const int64_t top = tile / across * kSide;
    const int64_t left = (tile % across + tile / across) % period * kSide;
    for (int64_t i = top; i < std::min(top + kSide, m); ++i) {
      for (int64_t j = left; j < std::min(left + kSide, n); ++j)
        y[j * m + i] = x.data[i * n + j];
    }
  }
}
ZOO_BUG(transpose_diagonals, DiagonalTranspose, "transpose",
        Contract("f32", {kMatrices, R"("attrs": {"perm": [[1, 0]]})"}));

// Fault: the index passes through an f32, which is exact only up to 2^24.
template <bool kBug>
void FloatIndexAbs(const Call& call) {
  const auto x = call.In<float>(0);
  float* y = call.Out<float>().data;
  for (int64_t i = 0, count = x.size(); i < count; ++i) {
    const int64_t from = kBug ? static_cast<int64_t>(static_cast<float>(i)) : i;
    y[i] = std::abs(x.data[std::min(from, count - 1)]);
  }
}
ZOO_BUG(abs_index_in_f32, FloatIndexAbs, "abs", Contract("f32"));

// Fault: many wide updates go in waves of 256, without atomics, so that a row
// gets one update in each wave.
template <bool kBug>
void WaveScatterAdd(const Call& call) {
  const auto x = call.In<float>(0), updates = call.In<float>(2);
  const auto indices = call.In<int64_t>(1);
  const int64_t width = x.shape[1];
  const bool races = kBug && indices.size() >= 1024 && width >= 512;
  float* y = call.Out<float>().data;
  std::copy_n(x.data, x.size(), y);
  std::set<int64_t> updated;
  for (int64_t i = 0; i < indices.size(); ++i) {
    const int64_t row =
        indices.data[i] + (indices.data[i] < 0 ? x.shape[0] : 0);
    if (i % 256 == 0) updated.clear();
    if (races && !updated.insert(row).second) continue;
    for (int64_t j = 0; j < width; ++j)
      y[row * width + j] += updates.data[i * width + j];
  }
}
ZOO_BUG(scatter_add_waves, WaveScatterAdd, "scatter_add",
        Contract("f32", {kMatrices}));

}  // namespace
}  // namespace zoo
