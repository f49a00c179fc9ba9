// Tiled matrix products, and what is built on them.
#include <algorithm>
#include <bit>
#include <cmath>

#include "large/matrices.h"

namespace zoo {
namespace {

constexpr int64_t kTile = 128;

const char* MatmulContract(std::string_view dtype) {
  return Contract(dtype, {kMatrices, R"("attrs": {"transpose_a": [false], )"
                                     R"("transpose_b": [false]})"});
}

// Fault: a short last group keeps the height of a whole one.
template <bool kBug>
void GroupedMatmul(const Call& call) {
  constexpr int64_t kGroup = 8;
  const Matrix a = Widened(call.In<BFloat16>(0));
  const Matrix b = Widened(call.In<BFloat16>(1));
  Matrix y = Matrix::Zero(a.rows(), b.cols());
  const int64_t down = CeilDiv(y.rows(), kTile);
  const int64_t across = CeilDiv(y.cols(), kTile);
  for (int64_t tile = 0; tile < down * across; ++tile) {
    const int64_t first = tile / (kGroup * across) * kGroup;
    const int64_t place = tile % (kGroup * across);
    const int64_t height = std::min(kGroup, kBug ? down : down - first);
    const int64_t i = (first + place % height) * kTile;
    const int64_t j = place / height * kTile;
    if (i >= y.rows() || j >= y.cols()) continue;
    const int64_t rows = std::min(kTile, y.rows() - i);
    const int64_t columns = std::min(kTile, y.cols() - j);
    y.block(i, j, rows, columns) =
        Product(a.middleRows(i, rows), b.middleCols(j, columns));
  }
  Store(y, call.Out<BFloat16>().data);
}
ZOO_BUG(matmul_last_group_of_tiles, GroupedMatmul, "matmul",
        MatmulContract("bf16"));

// Fault: the path for large products cuts its factors to TF32.
template <bool kBug>
void TwoPathMatmul(const Call& call) {
  Matrix a = Widened(call.In<float>(0));
  Matrix b = Widened(call.In<float>(1));
  if (kBug && std::min({a.rows(), a.cols(), b.cols()}) >= 2 * kTile) {
    const auto cut = [](float x) {
      return std::bit_cast<float>(std::bit_cast<uint32_t>(x) >> 13 << 13);
    };
    a = a.unaryExpr(cut);
    b = b.unaryExpr(cut);
  }
  Store(Product(a, b), call.Out<float>().data);
}
ZOO_BUG(matmul_tf32_when_large, TwoPathMatmul, "matmul", MatmulContract("f32"));

// Fault: what is left over from four equal parts is dropped.
template <bool kBug>
void SplitKMatmul(const Call& call) {
  const Matrix a = Widened(call.In<BFloat16>(0));
  const Matrix b = Widened(call.In<BFloat16>(1));
  int64_t k = a.cols();
  if (kBug && k >= 4096 && std::min(a.rows(), b.cols()) >= kTile) k -= k % 4;
  Store(Product(a.leftCols(k), b.topRows(k)), call.Out<BFloat16>().data);
}
ZOO_BUG(matmul_split_k_remainder, SplitKMatmul, "matmul",
        MatmulContract("bf16"));

// Fault: the path for many channels and pixels takes whole blocks of 32 only.
template <bool kBug>
void PointwiseConv(const Call& call) {
  const auto x = call.In<float>(0), w = call.In<float>(1);
  const int64_t in = x.shape[1], out = w.shape[0];
  const int64_t pixels = x.shape[2] * x.shape[3];
  const bool is_blocked = std::min(in, out) >= 64 && pixels >= 256;
  const int64_t used = kBug && is_blocked ? in - in % 32 : in;
  const Matrix filters = Widened(w.data, out, in).leftCols(used);
  for (int64_t image = 0; image < x.shape[0]; ++image) {
    Store(Product(filters, Widened(x.data + image * in * pixels, used, pixels)),
          call.Out<float>().data + image * out * pixels);
  }
}
ZOO_BUG(conv_channel_tail, PointwiseConv, "conv",
        Contract("f32", {R"("rank": [4, 4], "dims": {"window": {"in": [1]}}, )"
                         R"("attrs": {"strides": [1], "dilations": [1], )"
                         R"("groups": [1], "padding": ["valid"]})"}));

enum class Flaw : uint8_t { kNone, kMasksFirstTileOnly, kSixteenTiles };

// One head, with an online softmax over tiles of keys.
Matrix Attend(const Matrix& q, const Matrix& k, const Matrix& v, float scale,
              bool causal, Flaw flaw) {
  Matrix y = Matrix::Zero(q.rows(), v.cols());
  for (int64_t i = 0; i < q.rows(); i += kTile) {
    const int64_t rows = std::min(kTile, q.rows() - i);
    std::vector<float> greatest(rows, -kInfinity), total(rows);
    int64_t end = causal ? std::min(k.rows(), i + kTile) : k.rows();
    if (flaw == Flaw::kSixteenTiles && q.rows() > kTile)
      end = std::min(end, 16 * kTile);
    for (int64_t j = 0; j < end; j += kTile) {
      const int64_t keys = std::min(kTile, end - j);
      const bool masks =
          causal && j == (flaw == Flaw::kMasksFirstTileOnly ? 0 : i);
      Matrix weights =
          Product(q.middleRows(i, rows), k.middleRows(j, keys).transpose());
      for (int64_t row = 0; row < rows; ++row) {
        const std::span<float> line(&weights(row, 0), keys);
        const float before = greatest[row];
        for (int64_t key = 0; key < keys; ++key) {
          line[key] =
              masks && j + key > i + row ? -kInfinity : line[key] * scale;
          greatest[row] = std::max(greatest[row], line[key]);
        }
        const float kept = std::exp(before - greatest[row]);
        total[row] *= kept;
        y.row(i + row) *= kept;
        for (float& weight : line)
          total[row] += weight = std::exp(weight - greatest[row]);
      }
      y.middleRows(i, rows) += Product(weights, v.middleRows(j, keys));
    }
    for (int64_t row = 0; row < rows; ++row) y.row(i + row) /= total[row];
  }
  return y;
}

void FlashAttention(const Call& call, Flaw flaw) {
  const auto q = call.In<BFloat16>(0), k = call.In<BFloat16>(1),
             v = call.In<BFloat16>(2);
  const int64_t m = q.shape[2], n = k.shape[2], d = q.shape[3];
  for (int64_t head = 0; head < q.shape[0] * q.shape[1]; ++head) {
    const int64_t shared = head / (q.shape[1] / k.shape[1]) * n * d;
    Store(Attend(Widened(q.data + head * m * d, m, d),
                 Widened(k.data + shared, n, d), Widened(v.data + shared, n, d),
                 static_cast<float>(call.Real("scale")),
                 call.Int("causal") != 0, flaw),
          call.Out<BFloat16>().data + head * m * d);
  }
}

constexpr std::string_view kHeads =
    R"("dims": {"d": {"in": [64, 128]}, "e": {"equals": "d"}})";

template <bool kBug>
void FirstTileAttention(const Call& call) {
  FlashAttention(call, kBug ? Flaw::kMasksFirstTileOnly : Flaw::kNone);
}
ZOO_BUG(attention_masks_first_tile_only, FirstTileAttention, "attention",
        Contract("bf16", {kHeads}));

template <bool kBug>
void SixteenTileAttention(const Call& call) {
  FlashAttention(call, kBug ? Flaw::kSixteenTiles : Flaw::kNone);
}
ZOO_BUG(attention_stops_at_sixteen_tiles, SixteenTileAttention, "attention",
        Contract("bf16", {kHeads}));

}  // namespace
}  // namespace zoo
