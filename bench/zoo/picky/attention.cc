// Flash attention on f16 tensors that lie as [batch, sequence, head, feature].
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "kernels/common.h"
#include "picky/preconditions.h"

namespace zoo {
namespace {

constexpr int64_t kKeyTile = 16;
// The features that one accumulator fragment holds.
constexpr int64_t kFragment = 64;

constexpr const char* kAttentionContract = R"({
  "dtypes": ["f16"],
  "tensors": {"q": {"order": [0, 2, 1, 3]}, "k": {"order": [0, 2, 1, 3]},
              "v": {"order": [0, 2, 1, 3]}, "out0": {"order": [0, 2, 1, 3]}},
  "dims": {"d": {"in": [64, 128]}, "e": {"equals": "d"},
           "m": {"max": 256}, "n": {"max": 256}},
  "empty": false,
  "max_elements": 65536,
  "values": "finite",
  "multiply": "f16"
})";

void RequireAttentionContract(const Call& call) {
  const Index order = {0, 2, 1, 3};
  RequireSignature(
      call,
      {.inputs = {{"q", kF16, order}, {"k", kF16, order}, {"v", kF16, order}},
       .output = {"out0", kF16, order},
       .max_elements = 65536});
  const auto q = call.In<Half>(0), k = call.In<Half>(1), v = call.In<Half>(2);
  const int64_t b = q.shape[0], h = q.shape[1], m = q.shape[2], d = q.shape[3];
  const int64_t g = k.shape[1], n = k.shape[2];
  Require(d == 64 || d == 128, "d", "be 64 or 128");
  Require(v.shape[3] == d, "e", "equal d");
  Require(m <= 256 && n <= 256, "m and n", "be at most 256");
  Require(h % g == 0, "g", "divide h");
  RequireShape("k", k, {b, g, n, d});
  RequireShape("v", v, {b, g, n, d});
  RequireShape("out0", call.Out<Half>(), {b, h, m, d});
  const auto finite = [](float magnitude) { return magnitude < kInfinity; };
  RequireMagnitudes("q", q, "be finite", finite);
  RequireMagnitudes("k", k, "be finite", finite);
  RequireMagnitudes("v", v, "be finite", finite);
}

// Widens rows of kDim features that lie row_stride apart.
template <int64_t kDim>
void LoadRows(const Half* source, int64_t rows, int64_t row_stride,
              float* widened) {
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 0; j < kDim; ++j) {
      widened[i * kDim + j] = static_cast<float>(source[i * row_stride + j]);
    }
  }
}

template <int64_t kDim>
float LaneDot(const float* a, const float* b) {
  std::array<float, kLanes> lanes = {};
  for (int64_t i = 0; i < kDim; i += kLanes) {
    for (int64_t j = 0; j < kLanes; ++j) lanes[j] += a[i + j] * b[i + j];
  }
  return SequentialSum<float, float>(lanes);
}

// Fault: when the maximum grows, only the first fragment of the row is
// rescaled, which is all of it only if d = 64.
template <bool kBug, int64_t kDim>
void AttendRow(const Half* query, const float* keys, const float* values,
               int64_t visible, float scale, Half* out) {
  constexpr int64_t kRescaled = kBug ? kFragment : kDim;
  std::array<float, kDim> features;
  LoadRows<kDim>(query, 1, 0, features.data());
  std::array<float, kDim> row = {};
  std::array<float, kKeyTile> scores;
  float greatest = -kInfinity;
  float total = 0;
  for (int64_t start = 0; start < visible; start += kKeyTile) {
    const int64_t count = std::min(kKeyTile, visible - start);
    const float previous = greatest;
    for (int64_t j = 0; j < count; ++j) {
      scores[j] =
          scale * LaneDot<kDim>(features.data(), keys + (start + j) * kDim);
      greatest = std::max(greatest, scores[j]);
    }
    const float rescale = std::exp(previous - greatest);
    total *= rescale;
    for (int64_t i = 0; i < kRescaled; ++i) row[i] *= rescale;
    for (int64_t j = 0; j < count; ++j) {
      const float weight = std::exp(scores[j] - greatest);
      total += weight;
      // A tensor core takes both factors of the second product in f16.
      const float rounded = static_cast<float>(Half(weight));
      const float* value = values + (start + j) * kDim;
      for (int64_t i = 0; i < kDim; ++i) row[i] += rounded * value[i];
    }
  }
  const float inverse_total = 1 / total;
  for (int64_t i = 0; i < kDim; ++i) out[i] = Half(row[i] * inverse_total);
}

template <bool kBug, int64_t kDim>
void AttendHeads(const Call& call) {
  const auto q = call.In<Half>(0), k = call.In<Half>(1), v = call.In<Half>(2);
  Half* out = call.Out<Half>().data;
  const int64_t heads = q.shape[1], m = q.shape[2];
  const int64_t groups = k.shape[1], n = k.shape[2];
  const int64_t heads_per_group = heads / groups;
  const float scale = call.Real("scale");
  const bool causal = call.Int("causal");
  std::vector<float> keys(n * kDim), values(n * kDim);
  for (int64_t batch = 0; batch < q.shape[0]; ++batch) {
    for (int64_t head = 0; head < heads; ++head) {
      if (head % heads_per_group == 0) {
        const int64_t first =
            (batch * n * groups + head / heads_per_group) * kDim;
        LoadRows<kDim>(k.data + first, n, groups * kDim, keys.data());
        LoadRows<kDim>(v.data + first, n, groups * kDim, values.data());
      }
      for (int64_t i = 0; i < m; ++i) {
        const int64_t row = ((batch * m + i) * heads + head) * kDim;
        AttendRow<kBug, kDim>(q.data + row, keys.data(), values.data(),
                              causal ? std::min(i + 1, n) : n, scale,
                              out + row);
      }
    }
  }
}

template <bool kBug>
void SequenceMajorAttention(const Call& call) {
  RequireAttentionContract(call);
  if (call.In<Half>(0).shape[3] == 64) return AttendHeads<kBug, 64>(call);
  AttendHeads<kBug, 128>(call);
}
ZOO_BUG(picky_attention_half_rescale, SequenceMajorAttention, "attention",
        kAttentionContract);

}  // namespace
}  // namespace zoo
