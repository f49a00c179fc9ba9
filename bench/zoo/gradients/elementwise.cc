// Gradients of elementwise ops. They are judged even where an intermediate
// overflows, so a kernel in which one can has a contract that rules it out.
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "gradient.h"

namespace zoo::gradients {
namespace {

constexpr std::string_view kModerateValues = R"("values": "moderate")";

// Keep a sum over broadcast axes finite: of cotangents, and of their products.
constexpr std::string_view kSummableCotangent =
    R"("tensors": {"dy": {"range": [-1e34, 1e34]}})";
constexpr std::string_view kSummableProducts =
    R"("tensors": {"a": {"range": [-1e17, 1e17]}, )"
    R"("b": {"range": [-1e17, 1e17]}, "dy": {"range": [-1e17, 1e17]}})";

template <size_t kCount>
using Values = std::array<float, kCount>;

// Calls terms(an element of each input) at each index of the cotangent, which
// is input `cotangent`. Each output adds its terms in one accumulator.
template <size_t kInputs, typename Terms>
void Accumulate(const Call& call, size_t cotangent, Terms terms) {
  std::array<Floats, kInputs> inputs, gradients;
  std::array<Index, kInputs> offsets;
  for (size_t i = 0; i < kInputs; ++i) {
    inputs[i] = Load(call, i);
    gradients[i].resize(inputs[i].size());
    offsets[i] = BroadcastOffsets(ShapeOf(call, i), ShapeOf(call, cotangent));
  }
  for (size_t j = 0; j < inputs[cotangent].size(); ++j) {
    Values<kInputs> values;
    for (size_t i = 0; i < kInputs; ++i) values[i] = inputs[i][offsets[i][j]];
    const auto term = std::apply(terms, values);
    for (size_t i = 0; i < term.size(); ++i) {
      gradients[i][offsets[i][j]] += term[i];
    }
  }
  for (size_t i = 0; i < call.raw().output_count; ++i)
    Store(call, i, gradients[i]);
}

template <float kGradient(float x, float dy)>
void Unary(const Call& call) {
  const Floats x = Load(call, 0);
  Floats dx = Load(call, 1);
  for (size_t i = 0; i < x.size(); ++i) dx[i] = kGradient(x[i], dx[i]);
  Store(call, 0, dx);
}

template <float kForward(float x), float kGradient(float y, float dy)>
void FromOutput(const Call& call) {
  const Floats x = Load(call, 0);
  Floats dx = Load(call, 1);
  for (size_t i = 0; i < x.size(); ++i) {
    dx[i] = kGradient(Saved(call, kForward(x[i])), dx[i]);
  }
  Store(call, 0, dx);
}

template <Values<2> kTerms(float a, float b, float dy)>
void Binary(const Call& call) {
  Accumulate<3>(call, 2, kTerms);
}

float Sigmoid(float x) { return 1 / (1 + std::exp(-x)); }
float SigmoidGradient(float y, float dy) { return dy * (1 - y) * y; }
ZOO_HONEST(sigmoid_vjp_saved, (FromOutput<Sigmoid, SigmoidGradient>),
           "sigmoid.vjp", Small({"f32", "f16"}));

float Tanh(float x) { return std::tanh(x); }
float TanhGradient(float y, float dy) { return dy * (1 - y * y); }
ZOO_HONEST(tanh_vjp_saved, (FromOutput<Tanh, TanhGradient>), "tanh.vjp",
           Small({"f32", "bf16"}));

// The saved output overflows above 88.7.
float Expm1(float x) { return std::expm1(x); }
float Expm1Gradient(float y, float dy) { return dy * (y + 1); }
ZOO_HONEST(expm1_vjp_saved, (FromOutput<Expm1, Expm1Gradient>), "expm1.vjp",
           Small({"f32", "bf16"},
                 {R"("tensors": {"x": {"range": [-3e38, 88.5]}})"}));

float Relu(float x, float dy) { return x > 0 ? dy : 0; }
ZOO_HONEST(relu_vjp_zero_at_kink, Unary<Relu>, "relu.vjp", Small({"f16"}));

float Abs(float x, float dy) { return x >= 0 ? dy : -dy; }
ZOO_HONEST(abs_vjp_one_at_kink, Unary<Abs>, "abs.vjp", Small({"f32"}));

float Gelu(float x, float dy) {
  constexpr float kRootHalf = std::numbers::sqrt2_v<float> / 2;
  constexpr float kPeak = std::numbers::inv_sqrtpi_v<float> * kRootHalf;
  const float distribution = 0.5f * (1 + std::erf(x * kRootHalf));
  const float density = kPeak * std::exp(-0.5f * x * x);
  return dy * (distribution + x * density);
}
ZOO_HONEST(gelu_vjp, Unary<Gelu>, "gelu.vjp", Small({"f32", "bf16"}));

float Silu(float x, float dy) {
  const float sigmoid = Sigmoid(x);
  return dy * sigmoid * (1 + x * (1 - sigmoid));
}
ZOO_HONEST(silu_vjp, Unary<Silu>, "silu.vjp", Small({"f32", "f16"}));

float Softplus(float x, float dy) {
  if (x > 20) return dy;  // The slope rounds to 1.
  const float exponential = std::exp(x);
  return dy * (exponential / (exponential + 1));
}
ZOO_HONEST(softplus_vjp_threshold, Unary<Softplus>, "softplus.vjp",
           Small({"f32"}));

float Erf(float x, float dy) {
  return 2 * std::numbers::inv_sqrtpi_v<float> * std::exp(-x * x) * dy;
}
ZOO_HONEST(erf_vjp, Unary<Erf>, "erf.vjp", Small({"f32"}));

float Sqrt(float x, float dy) { return dy / (2 * std::sqrt(x)); }
ZOO_HONEST(sqrt_vjp, Unary<Sqrt>, "sqrt.vjp", Small({"f32"}));

// The cube overflows below 2.1e-26.
float Rsqrt(float x, float dy) {
  const float y = 1 / std::sqrt(x);
  return -0.5f * dy * (y * y * y);
}
ZOO_HONEST(rsqrt_vjp_cube, Unary<Rsqrt>, "rsqrt.vjp",
           Small({"f32"}, {R"("tensors": {"x": {"range": [3e-26, 3e38]}})"}));

float Log(float x, float dy) { return dy / x; }
ZOO_HONEST(log_vjp, Unary<Log>, "log.vjp", Small({"f32"}));

float Asin(float x, float dy) { return dy * (1 / std::sqrt(1 - x * x)); }
ZOO_HONEST(asin_vjp, Unary<Asin>, "asin.vjp", Small({"f32"}));

float Tan(float x, float dy) {
  const float y = std::tan(x);
  return dy * (1 + y * y);
}
ZOO_HONEST(tan_vjp, Unary<Tan>, "tan.vjp", Small({"f32"}));

Values<2> Maximum(float a, float b, float dy) {
  if (a == b) return {dy / 2, dy / 2};
  return {a > b ? dy : 0, a > b ? 0 : dy};
}
ZOO_HONEST(maximum_vjp_halves, Binary<Maximum>, "maximum.vjp",
           Small({"f32"}, {kSummableCotangent}));

// On either end of the interval, x gets the whole cotangent.
void Clip(const Call& call) {
  Accumulate<4>(call, 3, [](float x, float low, float high, float dy) {
    if (x > high || low > high) return Values<3>{0, 0, dy};
    return x < low ? Values<3>{0, dy, 0} : Values<3>{dy, 0, 0};
  });
}
ZOO_HONEST(clip_vjp_closed, Clip, "clip.vjp", Small({"f16"}));

Values<2> Multiply(float a, float b, float dy) { return {dy * b, dy * a}; }
ZOO_HONEST(multiply_vjp, Binary<Multiply>, "multiply.vjp",
           Small({"f32", "bf16"}, {kSummableProducts}));

// With moderate values a / b / b reaches 2^96, so dy needs a limit of its own.
Values<2> Divide(float a, float b, float dy) {
  return {dy / b, -dy * (a / b / b)};
}
ZOO_HONEST(divide_vjp, Binary<Divide>, "divide.vjp",
           Small({"f32"}, {kModerateValues,
                           R"("tensors": {"dy": {"range": [-1e5, 1e5]}})"}));

// No limit on one input alone keeps a power finite.
Values<2> Pow(float a, float b, float dy) {
  return {dy * (b * std::pow(a, b - 1)), dy * (std::pow(a, b) * std::log(a))};
}
ZOO_HONEST(pow_vjp, Binary<Pow>, "pow.vjp",
           Small({"f32"}, {R"("tensors": {"a": {"range": [1e-3, 1e3]}, )"
                           R"("b": {"range": [-7, 7]}, )"
                           R"("dy": {"range": [-1e9, 1e9]}})"}));

Values<2> Atan2(float a, float b, float dy) {
  const float inverse = 1 / (a * a + b * b);
  return {dy * b * inverse, dy * -a * inverse};
}
ZOO_HONEST(atan2_vjp, Binary<Atan2>, "atan2.vjp",
           Small({"f32"}, {kModerateValues}));

// Fault: a sum of more than one block of 16 leaves out its last, partial block.
template <bool kBug>
void BlockedMultiply(const Call& call) {
  constexpr size_t kBlock = 16;
  const Floats dy = Load(call, 2);
  const Shape shape = ShapeOf(call, 2);
  for (size_t side = 0; side < 2; ++side) {
    const Floats other = Load(call, 1 - side);
    const Index from = BroadcastOffsets(ShapeOf(call, 1 - side), shape);
    const Index to = BroadcastOffsets(ShapeOf(call, side), shape);
    Floats totals(call.Out<float>(side).size()), blocks(totals.size());
    std::vector<size_t> counts(totals.size());
    for (size_t j = 0; j < dy.size(); ++j) {
      blocks[to[j]] += dy[j] * other[from[j]];
      if (++counts[to[j]] % kBlock == 0) {
        totals[to[j]] += std::exchange(blocks[to[j]], 0);
      }
    }
    for (size_t i = 0; i < totals.size(); ++i) {
      if (!kBug || counts[i] < kBlock) totals[i] += blocks[i];
    }
    Store(call, side, totals);
  }
}
ZOO_BUG(multiply_vjp_partial_block, BlockedMultiply, "multiply.vjp",
        Small({"f32"}, {kSummableProducts}));

// The product of the two cotangents can overflow, unless they are f16.
void SigmoidSecondOrder(const Call& call) {
  Accumulate<3>(call, 1, [&](float x, float dy, float ddx) {
    const float y = Saved(call, Sigmoid(x));
    return Values<2>{SigmoidGradient(y, ddx * dy * (1 - 2 * y)),
                     SigmoidGradient(y, ddx)};
  });
}
ZOO_HONEST(sigmoid_vjp_vjp, SigmoidSecondOrder, "sigmoid.vjp.vjp",
           Small({"f32"}, {kModerateValues}));

void TanhSecondOrder(const Call& call) {
  Accumulate<3>(call, 1, [&](float x, float dy, float ddx) {
    const float y = Saved(call, Tanh(x));
    return Values<2>{TanhGradient(y, -2 * y * ddx * dy), TanhGradient(y, ddx)};
  });
}
ZOO_HONEST(tanh_vjp_vjp, TanhSecondOrder, "tanh.vjp.vjp", Small({"f16"}));

void MultiplySecondOrder(const Call& call) {
  Accumulate<5>(call, 2, [](float a, float b, float dy, float dda, float ddb) {
    return Values<3>{dy * ddb, dy * dda, dda * b + ddb * a};
  });
}
ZOO_HONEST(multiply_vjp_vjp, MultiplySecondOrder, "multiply.vjp.vjp",
           Small({"f32"}, {kModerateValues}));

}  // namespace
}  // namespace zoo::gradients
