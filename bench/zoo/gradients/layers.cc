// Gradients of normalization, matmul and attention.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>

#include "gradient.h"

namespace zoo::gradients {
namespace {

struct Moments {
  float mean;
  float inverse_deviation;
};

// rms_norm is not centered: it takes the mean to be 0.
Moments RowMoments(const Call& call, const float* x, size_t n, bool centered) {
  const float mean = centered ? std::accumulate(x, x + n, 0.0f) / n : 0;
  const float epsilon = call.Real("epsilon");
  float squares = 0;
  for (size_t i = 0; i < n; ++i) squares += (x[i] - mean) * (x[i] - mean);
  return {mean, 1 / std::sqrt(squares / n + epsilon)};
}

// Works from the normalized input, x-hat.
template <bool kCentered>
void Normalization(const Call& call) {
  const Floats x = Load(call, 0), scale = Load(call, 1);
  const Floats dy = Load(call, call.input_count() - 1);
  const size_t n = scale.size();
  Floats dx(x.size()), dscale(n), dbias(n), hat(n), dhat(n);
  for (size_t row = 0; row < x.size(); row += n) {
    const auto [mean, inverse] = RowMoments(call, &x[row], n, kCentered);
    for (size_t i = 0; i < n; ++i) {
      hat[i] = (x[row + i] - mean) * inverse;
      dhat[i] = dy[row + i] * scale[i];
      dscale[i] += dy[row + i] * hat[i];
      dbias[i] += dy[row + i];
    }
    const float along = Dot(hat, dhat) / n;
    const float shift = kCentered ? Sum(dhat) / n : 0;
    for (size_t i = 0; i < n; ++i) {
      dx[row + i] = (dhat[i] - (hat[i] * along + shift)) * inverse;
    }
  }
  Store(call, 0, dx);
  Store(call, 1, dscale);
  if (kCentered) Store(call, 2, dbias);
}
ZOO_HONEST(layer_norm_vjp_x_hat, Normalization<true>, "layer_norm.vjp",
           Small({"f32", "f16"}));
ZOO_HONEST(rms_norm_vjp, Normalization<false>, "rms_norm.vjp",
           Small({"f32", "bf16"}));

// Works from two sums over the uncentered input, and makes dx affine in x.
void LayerNormBySums(const Call& call) {
  const Floats x = Load(call, 0), scale = Load(call, 1), dy = Load(call, 3);
  const size_t n = scale.size();
  Floats dx(x.size()), dscale(n), dbias(n);
  for (size_t row = 0; row < x.size(); row += n) {
    const auto [mean, inverse] = RowMoments(call, &x[row], n, true);
    float ds = 0, db = 0;
    for (size_t i = 0; i < n; ++i) {
      ds += dy[row + i] * x[row + i] * scale[i];
      db += dy[row + i] * scale[i];
    }
    const float slope = (db * mean - ds) * inverse * inverse * inverse / n;
    const float shift = -slope * mean - db * inverse / n;
    for (size_t i = 0; i < n; ++i) {
      dx[row + i] =
          inverse * dy[row + i] * scale[i] + slope * x[row + i] + shift;
      dscale[i] += dy[row + i] * (inverse * x[row + i] - inverse * mean);
      dbias[i] += dy[row + i];
    }
  }
  Store(call, 0, dx);
  Store(call, 1, dscale);
  Store(call, 2, dbias);
}
ZOO_HONEST(layer_norm_vjp_ds_db, LayerNormBySums, "layer_norm.vjp",
           Small({"f32", "bf16"}));

void RmsNormSecondOrder(const Call& call) {
  const Floats x = Load(call, 0), scale = Load(call, 1), dy = Load(call, 2);
  const Floats ddx = Load(call, 3), ddscale = Load(call, 4);
  const size_t n = scale.size();
  Floats for_x(x.size()), for_scale(n), for_dy(x.size());
  Floats hat(n), dhat(n), tangent(n), for_hat(n);
  for (size_t row = 0; row < x.size(); row += n) {
    const float inverse = RowMoments(call, &x[row], n, false).inverse_deviation;
    for (size_t i = 0; i < n; ++i) {
      hat[i] = x[row + i] * inverse;
      dhat[i] = dy[row + i] * scale[i];
      tangent[i] = ddx[row + i] * inverse;
    }
    const float hat_dhat = Dot(hat, dhat) / n;
    const float hat_tangent = Dot(hat, tangent) / n;
    for (size_t i = 0; i < n; ++i) {
      const float for_dhat = tangent[i] - hat[i] * hat_tangent;
      for_scale[i] += for_dhat * dy[row + i];
      for_dy[row + i] = for_dhat * scale[i] + ddscale[i] * hat[i];
      for_hat[i] = ddscale[i] * dy[row + i] - tangent[i] * hat_dhat -
                   dhat[i] * hat_tangent;
    }
    // x reaches dx through x-hat, and through the factor `inverse` outside it.
    const float along =
        (Dot(hat, for_hat) + Dot(tangent, dhat)) / n - hat_dhat * hat_tangent;
    for (size_t i = 0; i < n; ++i) {
      for_x[row + i] = (for_hat[i] - hat[i] * along) * inverse;
    }
  }
  Store(call, 0, for_x);
  Store(call, 1, for_scale);
  Store(call, 2, for_dy);
}
ZOO_HONEST(rms_norm_vjp_vjp, RmsNormSecondOrder, "rms_norm.vjp.vjp",
           Small({"f32"}));

// One accumulator takes an element's terms from every batch that shares it.
void Matmul(const Call& call) {
  const Floats a = Load(call, 0), b = Load(call, 1), dy = Load(call, 2);
  const auto batch = [&](size_t input) {
    return ShapeOf(call, input).first(ShapeOf(call, input).size() - 2);
  };
  const Index a_batches = BroadcastOffsets(batch(0), batch(2));
  const Index b_batches = BroadcastOffsets(batch(1), batch(2));
  const bool flip_a = call.Int("transpose_a"), flip_b = call.Int("transpose_b");
  const int64_t m = ShapeOf(call, 2).last(2)[0], n = ShapeOf(call, 2).back();
  const int64_t k = ShapeOf(call, 0).last(2)[flip_a ? 0 : 1];
  Floats da(a.size()), db(b.size());
  for (size_t y = 0; y < dy.size(); ++y) {
    const int64_t matrix = y / (m * n), i = y / n % m, j = y % n;
    for (int64_t l = 0; l < k; ++l) {
      const int64_t in_a =
          a_batches[matrix] * m * k + (flip_a ? l * m + i : i * k + l);
      const int64_t in_b =
          b_batches[matrix] * k * n + (flip_b ? j * k + l : l * n + j);
      da[in_a] += dy[y] * b[in_b];
      db[in_b] += dy[y] * a[in_a];
    }
  }
  Store(call, 0, da);
  Store(call, 1, db);
}
ZOO_HONEST(matmul_vjp, Matmul, "matmul.vjp", Small({"f32", "f16"}));

float RowDot(const float* a, const float* b, int64_t size) {
  return std::inner_product(a, a + size, b, 0.0f);
}

void AddScaled(float* total, float factor, const float* row, int64_t size) {
  for (int64_t i = 0; i < size; ++i) total[i] += factor * row[i];
}

// The forward pass saves only O and each query's log-sum-exp. P and dS are
// rounded to the storage type, as matrix units take them. That type is not f16,
// in which dS can overflow.
void FlashAttention(const Call& call) {
  const Floats q = Load(call, 0), k = Load(call, 1), v = Load(call, 2);
  const Floats dy = Load(call, 3);
  const Shape q_shape = ShapeOf(call, 0), v_shape = ShapeOf(call, 2);
  const int64_t heads = q_shape[1], m = q_shape[2], d = q_shape[3];
  const int64_t groups = v_shape[1], n = v_shape[2], e = v_shape[3];
  const float scale = call.Real("scale");
  const bool causal = call.Int("causal");
  Floats dq(q.size()), dk(k.size()), dv(v.size()), scores, out;
  for (int64_t query = 0; query < q_shape[0] * heads * m; ++query) {
    const int64_t first_key = query / m / (heads / groups) * n;
    const int64_t seen = causal ? std::min(n, query % m + 1) : n;
    const float* q_row = q.data() + query * d;
    const float* dy_row = dy.data() + query * e;
    scores.resize(seen);
    for (int64_t j = 0; j < seen; ++j) {
      scores[j] = scale * RowDot(q_row, k.data() + (first_key + j) * d, d);
    }
    const float greatest = Greatest(std::span(scores));
    float total = 0;
    out.assign(e, 0);
    for (int64_t j = 0; j < seen; ++j) {
      const float weight = std::exp(scores[j] - greatest);
      total += weight;
      AddScaled(out.data(), Saved(call, weight), v.data() + (first_key + j) * e,
                e);
    }
    for (float& value : out) value = Saved(call, value / total);
    const float log_sum_exp = greatest + std::log(total);

    const float delta = RowDot(dy_row, out.data(), e);
    for (int64_t j = 0; j < seen; ++j) {
      const int64_t key = first_key + j;
      const float p = std::exp(scores[j] - log_sum_exp);
      const float dp = RowDot(dy_row, v.data() + key * e, e);
      const float ds = Saved(call, p * (dp - delta));
      AddScaled(dv.data() + key * e, Saved(call, p), dy_row, e);
      AddScaled(dq.data() + query * d, ds, k.data() + key * d, d);
      AddScaled(dk.data() + key * d, ds, q_row, d);
    }
  }
  for (float& value : dq) value *= scale;
  for (float& value : dk) value *= scale;
  Store(call, 0, dq);
  Store(call, 1, dk);
  Store(call, 2, dv);
}
ZOO_HONEST(attention_vjp_flash, FlashAttention, "attention.vjp",
           Small({"f32", "bf16"}));

}  // namespace
}  // namespace zoo::gradients
