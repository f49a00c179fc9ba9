// A matmul of f16 inputs into an f32 output, in whole 128 x 128 tiles.
#include <algorithm>
#include <cstdint>
#include <vector>

#include "kernels/common.h"
#include "picky/preconditions.h"

namespace zoo {
namespace {

constexpr int64_t kTile = 128;
constexpr int64_t kPanelDepth = 32;

constexpr const char* kMatmulContract = R"({
  "dtypes": ["f16"],
  "tensors": {"out0": {"dtype": "f32"}},
  "rank": [2, 2],
  "attrs": {"transpose_a": [false]},
  "dims": {"m": {"multiple": 128}, "n": {"multiple": 128}, "k": {"max": 256}},
  "empty": false,
  "max_elements": 131072
})";

void RequireMatmulContract(const Call& call) {
  RequireSignature(call, {.inputs = {{"a", kF16, {0, 1}}, {"b", kF16, {0, 1}}},
                          .output = {"out0", kF32, {0, 1}},
                          .max_elements = 131072});
  Require(!call.Int("transpose_a"), "transpose_a", "be false");
  const auto out = call.Out<float>();
  const int64_t m = out.shape[0], n = out.shape[1];
  const int64_t k = call.In<Half>(0).shape[1];
  Require(m % kTile == 0 && n % kTile == 0, "m and n", "be multiples of 128");
  Require(k <= 256, "k", "be at most 256");
  RequireShape("a", call.In<Half>(0), {m, k});
  RequireShape("b", call.In<Half>(1),
               call.Int("transpose_b") ? Index{n, k} : Index{k, n});
}

// Widens depth x kTile elements, from either side of the product, into a panel.
void PackPanel(const Half* source, int64_t depth_stride, int64_t tile_stride,
               int64_t depth, float* panel) {
  for (int64_t p = 0; p < depth; ++p) {
    for (int64_t i = 0; i < kTile; ++i) {
      panel[p * kTile + i] =
          static_cast<float>(source[p * depth_stride + i * tile_stride]);
    }
  }
}

void AddPanelProduct(const float* __restrict a, const float* __restrict b,
                     int64_t depth, float* __restrict tile) {
  for (int64_t i = 0; i < kTile; ++i) {
    for (int64_t p = 0; p < depth; ++p) {
      const float factor = a[p * kTile + i];
      for (int64_t j = 0; j < kTile; ++j) {
        tile[i * kTile + j] += factor * b[p * kTile + j];
      }
    }
  }
}

// Fault: the accumulators are cleared once for a row of tiles, not for each.
template <bool kBug>
void TiledMatmul(const Call& call) {
  RequireMatmulContract(call);
  const Half* a = call.In<Half>(0).data;
  const Half* b = call.In<Half>(1).data;
  const auto out = call.Out<float>();
  const int64_t m = out.shape[0], n = out.shape[1];
  const int64_t k = call.In<Half>(0).shape[1];
  const int64_t b_depth_stride = call.Int("transpose_b") ? 1 : n;
  const int64_t b_column_stride = call.Int("transpose_b") ? k : 1;
  std::vector<float> a_panel(kPanelDepth * kTile);
  std::vector<float> b_panel(kPanelDepth * kTile);
  std::vector<float> tile(kTile * kTile);
  for (int64_t row = 0; row < m; row += kTile) {
    for (int64_t column = 0; column < n; column += kTile) {
      if (!kBug || column == 0) std::ranges::fill(tile, 0.0f);
      for (int64_t p = 0; p < k; p += kPanelDepth) {
        const int64_t depth = std::min(kPanelDepth, k - p);
        PackPanel(a + row * k + p, 1, k, depth, a_panel.data());
        PackPanel(b + p * b_depth_stride + column * b_column_stride,
                  b_depth_stride, b_column_stride, depth, b_panel.data());
        AddPanelProduct(a_panel.data(), b_panel.data(), depth, tile.data());
      }
      for (int64_t i = 0; i < kTile; ++i) {
        std::copy_n(&tile[i * kTile], kTile, out.data + (row + i) * n + column);
      }
    }
  }
}
ZOO_BUG(picky_matmul_stale_tile, TiledMatmul, "matmul", kMatmulContract);

}  // namespace
}  // namespace zoo
