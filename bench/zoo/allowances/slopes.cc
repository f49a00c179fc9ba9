// Gradients by other formulas than the reference's.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <span>
#include <string_view>

#include "arithmetic.h"
#include "kernels/geometry.h"

namespace zoo::allowances {
namespace {

constexpr std::string_view kAlongRows =
    R"("rank": [2, 2], "attrs": {"axes": [[1]]})";

template <float kGradient(float x, float dy)>
void EachElement(const Call& call) {
  const Floats x = Load(call, 0);
  Floats dx = Load(call, 1);
  for (size_t i = 0; i < x.size(); ++i) dx[i] = kGradient(x[i], dx[i]);
  Store(call, 0, dx);
}

// kGradient turns a row of x into its gradient, given the row's part of dy.
template <void kGradient(std::span<float> x, const float* dy)>
void EachRow(const Call& call) {
  Floats x = Load(call, 0);
  const Floats dy = Load(call, 1);
  const size_t n = ShapeOf(call, 0).back(), rows = x.size() / n;
  for (size_t row = 0; row < rows; ++row)
    kGradient(std::span(x).subspan(row * n, n), &dy[row * dy.size() / rows]);
  Store(call, 0, x);
}

// Far from 0 this keeps the digits that 1 - tanh(x)^2 loses.
float TanhByCosh(float x, float dy) {
  const float secant = 2 / (std::exp(x) + std::exp(-x));
  return dy * (secant * secant);
}
ZOO_HONEST(tanh_vjp_cosh, EachElement<TanhByCosh>, "tanh.vjp",
           Cheap("f32", {kModerate}));

// From -1 to 0 it adds up the series of (-z)^n / gamma(n / 2 + 1), whose terms
// are all positive there, on a unit that truncates. That is within 16 ulps.
float Erfcx(float z) {
  if (z < -1 || z > 0) return std::exp(double{z} * z) * std::erfc(double{z});
  const double square = Truncated(double{z} * z);
  double terms[] = {1, Truncated(-2 * std::numbers::inv_sqrtpi * z)};
  double total = 0;
  for (int n = 0; n < 22; ++n) {
    double& term = terms[n % 2];
    total = Truncated(total + term);
    term = Truncated(term * Truncated(square / (0.5 * n + 1)));
  }
  return total;
}

float LogNdtrByErfcx(float x, float dy) {
  constexpr float kRootTwoOverPi =
      std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return dy * (kRootTwoOverPi / Erfcx(-x / std::numbers::sqrt2_v<float>));
}
ZOO_HONEST(log_ndtr_vjp_erfcx, EachElement<LogNdtrByErfcx>, "log_ndtr.vjp",
           Cheap("f32",
                 {kModerate, R"("tensors": {"x": {"range": [-8, 8]}})"}));

// The gate is taken out of the sum, and the two products that follow have
// factors of bf16.
float SiluWithGateOutside(float x, float dy) {
  const float gate = 1 / (1 + std::exp(-x));
  const float rest = 1 + x * RoundToBf16(1 - gate);
  return RoundToBf16(dy * RoundToBf16(gate)) * RoundToBf16(rest);
}
ZOO_HONEST(silu_vjp_regrouped, EachElement<SiluWithGateOutside>, "silu.vjp",
           Cheap("bf16", {kModerate}));

// The contract rules out zeros, and a product that leaves the range.
void ProductOverEachFactor(std::span<float> x, const float* dy) {
  float product = 1;
  for (float value : x) product *= value;
  for (float& value : x) value = *dy * product * (1 / value);
}
ZOO_HONEST(prod_vjp_divided, EachRow<ProductOverEachFactor>, "prod.vjp",
           Cheap("f32", {kModerate, kAlongRows, R"("dims": {"1": {"max": 16}})",
                         R"("tensors": {"x": {"range": [0.125, 8]}})"}));

// The count and its reciprocal are tensors of the op's dtype.
void MaxByWeights(std::span<float> x, const float* dy) {
  const float greatest = Greatest(x);
  const float count = RoundToBf16(std::ranges::count(x, greatest));
  const float weight = CutToBf16(1 / count);
  for (float& value : x) value = value == greatest ? *dy * weight : 0;
}
ZOO_HONEST(max_vjp_cut_weights, EachRow<MaxByWeights>, "max.vjp",
           Cheap("bf16", {kModerate, kAlongRows}));

// Every window has one size, so it divides once, after the sum. That sum can
// overflow where no quotient does.
void AveragePoolDividingLast(const Call& call) {
  const Floats dy = Load(call, 1);
  const Geometry geometry(call, ShapeOf(call, 1), call.Ints("window"), {});
  const int64_t inputs = geometry.Volume(&SpatialAxis::input);
  const int64_t outputs = geometry.Volume(&SpatialAxis::output);
  Floats dx(call.In<float>(0).size());
  for (int64_t i = 0; i < std::ssize(dy); ++i) {
    geometry.ForEachTap(geometry.At(i % outputs), [&](int64_t offset, size_t) {
      dx[i / outputs * inputs + offset] += dy[i];
    });
  }
  for (float& value : dx) value /= geometry.Volume(&SpatialAxis::window);
  Store(call, 0, dx);
}
ZOO_HONEST(avg_pool_vjp_divides_last, AveragePoolDividingLast, "avg_pool.vjp",
           Cheap("f32", {R"("dims": {"window": {"max": 8}})",
                         R"("attrs": {"ceil_mode": [false], )"
                         R"("count_include_pad": [true]})"}));

// Scans log|dy| - y backwards, for each sign of dy apart.
void LogSumsByLogarithms(std::span<float> x, const float* dy) {
  Floats y(x.size());
  std::partial_sum(x.begin(), x.end(), y.begin(), LogAddExp);
  float positive = -kInfinity;
  float negative = -kInfinity;
  for (int64_t i = std::ssize(x) - 1; i >= 0; --i) {
    float& scan = dy[i] > 0 ? positive : negative;
    scan = LogAddExp(scan, std::log(std::abs(dy[i])) - y[i]);
    x[i] = std::exp(positive + x[i]) - std::exp(negative + x[i]);
  }
}
ZOO_HONEST(cumlogsumexp_vjp_logarithms, EachRow<LogSumsByLogarithms>,
           "cumlogsumexp.vjp",
           Cheap("f32",
                 {kModerate, R"("attrs": {"axis": [-1], "exclusive": [false], )"
                             R"("reverse": [false]})"},
                 256));

}  // namespace
}  // namespace zoo::allowances
