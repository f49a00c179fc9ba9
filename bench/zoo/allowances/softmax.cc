// Attention, and other sums of exponentials.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "arithmetic.h"

namespace zoo::allowances {
namespace {

constexpr float kLog2E = std::numbers::log2e_v<float>;

constexpr std::string_view kEveryKeyVisible =
    R"("attrs": {"causal": [false], "bottom_right": [false], "window": [0]}, )"
    R"("dims": {"m": {"max": 16}})";
// A narrow output would hide most of what is lost on the way.
constexpr std::string_view kF32Outputs =
    R"("tensors": {"out0": {"dtype": "f32"}, "out1": {"dtype": "f32"}})";

// One query, with the keys and values of its head.
struct Query {
  Floats vector;
  const float* keys;
  const float* values;
  const float* bias;  // Null if the op has none.
  int64_t key_count;
  int64_t value_size;
  double scale;

  const float* Key(int64_t j) const { return keys + j * vector.size(); }
  const float* Value(int64_t j) const { return values + j * value_size; }
  float DotWithKey(int64_t j, float start = 0) const {
    return std::inner_product(vector.begin(), vector.end(), Key(j), start);
  }
};

// kAttend fills a zeroed row of the output, and returns the scores' logsumexp.
template <float kAttend(Query&, std::span<float> row)>
void EachQuery(const Call& call) {
  const Floats q = Load(call, 0), k = Load(call, 1), v = Load(call, 2);
  const Floats bias = call.input_count() > 3 ? Load(call, 3) : Floats();
  const Shape queries = ShapeOf(call, 0), values = ShapeOf(call, 2);
  const int64_t d = queries[3], n = values[2], e = values[3];
  const int64_t rows_per_group = queries[1] / values[1] * queries[2];
  Floats lse(q.size() / d), y(lse.size() * e);
  for (int64_t i = 0; i < std::ssize(lse); ++i) {
    const int64_t group = i / rows_per_group;
    Query query = {.vector = Floats(&q[i * d], &q[i * d] + d),
                   .keys = &k[group * n * d],
                   .values = &v[group * n * e],
                   .bias = bias.empty() ? nullptr : &bias[i * n],
                   .key_count = n,
                   .value_size = e,
                   .scale = call.Real("scale")};
    lse[i] = kAttend(query, std::span(y).subspan(i * e, e));
  }
  Store(call, 0, y);
  if (call.raw().output_count > 1) Store(call, 1, lse);
}

// Sets row to the average of the values by the weights that weigh(score less
// the greatest so far) gives, a tile of keys at a time. Returns their total.
template <typename Weigh, typename Rescale>
float AverageInTiles(const Query& query, const Floats& scores, Weigh weigh,
                     Rescale rescale, std::span<float> row) {
  constexpr int64_t kTile = 4;
  float greatest = -kInfinity;
  float total = 0;
  for (int64_t start = 0; start < query.key_count; start += kTile) {
    const int64_t end = std::min(start + kTile, query.key_count);
    const float previous = greatest;
    for (int64_t j = start; j < end; ++j)
      greatest = std::max(greatest, scores[j]);
    const float factor = rescale(previous - greatest);
    total *= factor;
    for (float& value : row) value *= factor;
    for (int64_t j = start; j < end; ++j) {
      const float weight = weigh(scores[j] - greatest);
      total += weight;
      for (size_t i = 0; i < row.size(); ++i)
        row[i] += weight * query.Value(j)[i];
    }
  }
  for (float& value : row) value /= total;
  return total;
}

float Exp(float t) { return std::exp(t); }
float Exp2(float t) { return std::exp2(t); }

// A decoder's loop, on a unit that truncates: it takes one key at a time, so
// rising scores rescale the first key's weight once for each later key.
float AttendKeyByKey(Query& query, std::span<float> row) {
  float greatest = -kInfinity;
  float total = 0;
  for (int64_t j = 0; j < query.key_count; ++j) {
    const float score = query.DotWithKey(j) * query.scale;
    const float previous = greatest;
    greatest = std::max(greatest, score);
    const double factor = Truncated(std::exp(double{previous - greatest}));
    const double weight = Truncated(std::exp(double{score - greatest}));
    total = Truncated(total * factor + weight);
    for (size_t i = 0; i < row.size(); ++i)
      row[i] = Truncated(row[i] * factor + weight * query.Value(j)[i]);
  }
  for (float& value : row) value /= total;
  return greatest + std::log(total);
}
ZOO_HONEST(attention_key_by_key, EachQuery<AttendKeyByKey>, "attention",
           Cheap("f32", {kModerate, kEveryKeyVisible}));

// Each half of the keys is attended to alone, as in flash decoding.
float AttendInHalves(Query& query, std::span<float> row) {
  const int64_t half = (query.key_count + 1) / 2;
  std::vector<std::pair<float, Floats>> parts;
  float log_sum = -kInfinity;
  for (int64_t start = 0; start < query.key_count; start += half) {
    Query part = query;
    part.keys = query.Key(start);
    part.values = query.Value(start);
    part.key_count = std::min(half, query.key_count - start);
    Floats scores(part.key_count), average(row.size());
    for (int64_t j = 0; j < part.key_count; ++j)
      scores[j] = part.DotWithKey(j) * query.scale;
    const float total = AverageInTiles(part, scores, Exp, Exp, average);
    parts.emplace_back(Greatest(std::span(scores)) + std::log(total), average);
    log_sum = LogAddExp(log_sum, parts.back().first);
  }
  for (const auto& [own, average] : parts) {
    for (size_t i = 0; i < row.size(); ++i)
      row[i] += std::exp(own - log_sum) * average[i];
  }
  return log_sum;
}
ZOO_HONEST(attention_split_keys, EachQuery<AttendInHalves>, "attention",
           Cheap("f32", {kModerate, kEveryKeyVisible}));

// The row is an average after every block, and not only after the last.
float AttendAlwaysNormalised(Query& query, std::span<float> row) {
  constexpr int64_t kBlock = 32;
  float greatest = -kInfinity;
  float total = 0;
  for (int64_t start = 0; start < query.key_count; start += kBlock) {
    Floats weights(std::min(kBlock, query.key_count - start));
    for (int64_t j = 0; j < std::ssize(weights); ++j)
      weights[j] = query.DotWithKey(start + j) * query.scale;
    const float previous = greatest;
    greatest = std::max(greatest, Greatest(std::span(weights)));
    const float kept = total * std::exp(previous - greatest);
    for (float& weight : weights) weight = std::exp(weight - greatest);
    total = std::accumulate(weights.begin(), weights.end(), kept);
    const float inverse = 1 / total;
    for (size_t i = 0; i < row.size(); ++i) {
      float added = 0;
      for (int64_t j = 0; j < std::ssize(weights); ++j)
        added += weights[j] * query.Value(start + j)[i];
      row[i] = row[i] * (kept * inverse) + added * inverse;
    }
  }
  return greatest + std::log(total);
}
ZOO_HONEST(attention_normalised_blocks, EachQuery<AttendAlwaysNormalised>,
           "attention", Cheap("f32", {kModerate, kEveryKeyVisible}));

// The weights go to the second product as bf16, and are added up as such.
float AttendWithCutWeights(Query& query, std::span<float> row) {
  Floats scores(query.key_count);
  for (int64_t j = 0; j < query.key_count; ++j)
    scores[j] = query.DotWithKey(j) * query.scale;
  const auto weigh = [](float t) { return CutToBf16(std::exp(t)); };
  const float total = AverageInTiles(query, scores, weigh, Exp, row);
  return Greatest(std::span(scores)) + std::log(total);
}
ZOO_HONEST(attention_cut_weights, EachQuery<AttendWithCutWeights>, "attention",
           Cheap("bf16", {kModerate, kEveryKeyVisible, kF32Output}));
ZOO_HONEST(attention_lse_cut_terms, EachQuery<AttendWithCutWeights>,
           "attention_lse",
           Cheap("bf16", {kModerate, kEveryKeyVisible, kF32Outputs}));

// The scale and log2(e) go into the query, which is then bf16 again.
float AttendWithScaledQuery(Query& query, std::span<float> row) {
  const float factor = query.scale * kLog2E;
  for (float& value : query.vector) value = RoundToBf16(value * factor);
  Floats scores(query.key_count);
  for (int64_t j = 0; j < query.key_count; ++j) scores[j] = query.DotWithKey(j);
  const float total = AverageInTiles(query, scores, Exp2, Exp2, row);
  return (Greatest(std::span(scores)) + std::log2(total)) / kLog2E;
}
ZOO_HONEST(attention_scaled_query, EachQuery<AttendWithScaledQuery>,
           "attention", Cheap("bf16", {kModerate, kEveryKeyVisible}));

// The accumulator of the first product is loaded with the bias, which saves a
// pass over the scores.
float AttendFromBias(Query& query, std::span<float> row) {
  const float scale = query.scale;
  Floats scores(query.key_count);
  for (int64_t j = 0; j < query.key_count; ++j)
    scores[j] = query.DotWithKey(j, query.bias[j] / scale) * scale;
  const float total = AverageInTiles(query, scores, Exp, Exp, row);
  return Greatest(std::span(scores)) + std::log(total);
}
ZOO_HONEST(attention_from_bias, EachQuery<AttendFromBias>, "biased_attention",
           Cheap("f32", {kModerate, kEveryKeyVisible}));

// The scores stay in base two until the end. Each step of the logsumexp
// truncates, and so do its constants.
float AttendInBaseTwo(Query& query, std::span<float> row) {
  const double factor = Truncated(double{Truncated(query.scale)} * kLog2E);
  Floats scores(query.key_count);
  for (int64_t j = 0; j < query.key_count; ++j) {
    float dot = 0;
    for (size_t i = 0; i < query.vector.size(); ++i)
      dot = Truncated(dot + double{query.vector[i]} * query.Key(j)[i]);
    scores[j] = Truncated(dot * factor);
  }
  const double total = AverageInTiles(query, scores, Exp2, Exp2, row);
  const double greatest = Greatest(std::span(scores));
  const double lse = Truncated(greatest + Truncated(std::log2(total)));
  return Truncated(lse * Truncated(std::numbers::ln2));
}
ZOO_HONEST(attention_lse_base_two, EachQuery<AttendInBaseTwo>, "attention_lse",
           Cheap("f32", {kModerate, kEveryKeyVisible}));

// The forward algorithm, which joins the ways into a state one at a time.
void CrfByLogAddExp(const Call& call) {
  const Floats x = Load(call, 0), transitions = Load(call, 1);
  const int64_t* labels = call.In<int64_t>(2).data;
  const int64_t* lengths = call.In<int64_t>(3).data;
  const int64_t n = ShapeOf(call, 0)[1], k = ShapeOf(call, 0)[2];
  Floats losses(n);
  for (int64_t row = 0; row < n; ++row) {
    Floats scores(&x[row * k], &x[row * k] + k), next(k);
    float labelled = scores[labels[row]];
    for (int64_t t = 1; t < lengths[row]; ++t) {
      const int64_t step = t * n + row;
      for (int64_t to = 0; to < k; ++to) {
        float ways = -kInfinity;
        for (int64_t from = 0; from < k; ++from)
          ways = LogAddExp(ways, scores[from] + transitions[from * k + to]);
        next[to] = ways + x[step * k + to];
      }
      scores.swap(next);
      labelled += transitions[labels[step - n] * k + labels[step]];
      labelled += x[step * k + labels[step]];
    }
    losses[row] =
        std::accumulate(scores.begin(), scores.end(), -kInfinity, LogAddExp) -
        labelled;
  }
  Store(call, 0, losses);
}
ZOO_HONEST(crf_logaddexp, CrfByLogAddExp, "crf_loss",
           Cheap("f32", {kModerate, R"("attrs": {"reduction": ["none"]})",
                         R"("dims": {"t": {"max": 8}})"}));

}  // namespace
}  // namespace zoo::allowances
