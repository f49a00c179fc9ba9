// Gradients of reductions, and of ops that work on lines along one axis.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "gradient.h"

namespace zoo::gradients {
namespace {

void Scatter(const Lines& lines, size_t line, const Floats& values,
             Floats& out) {
  for (size_t j = 0; j < values.size(); ++j) {
    out[lines.starts[line] + lines.steps[j]] = values[j];
  }
}

// Runs a reduction's gradient. kGradient turns a line of x into its gradient.
template <void kGradient(const Call&, Floats& x, float dy)>
void Reduction(const Call& call) {
  Floats x = Load(call, 0), line;
  if (x.empty()) return;
  const Floats dy = Load(call, 1);
  const Lines lines(call.In<float>(0), call.Ints("axes"));
  for (size_t i = 0; i < lines.starts.size(); ++i) {
    lines.Gather(x.data(), i, line);
    kGradient(call, line, dy[i]);
    Scatter(lines, i, line, x);
  }
  Store(call, 0, x);
}

// For ops whose tensors all have one shape. kGradient gets a line of each input
// and leaves each output's line in place of the input of the same number.
template <void kGradient(const Call&, std::span<Floats>)>
void AlongAxis(const Call& call) {
  if (call.In<float>(0).size() == 0) return;
  const Lines lines(call.In<float>(0), call.Ints("axis"));
  const size_t outputs = call.raw().output_count;
  std::vector<Floats> tensors(call.input_count()), line(tensors.size());
  for (size_t t = 0; t < tensors.size(); ++t) tensors[t] = Load(call, t);
  for (size_t i = 0; i < lines.starts.size(); ++i) {
    for (size_t t = 0; t < tensors.size(); ++t)
      lines.Gather(tensors[t].data(), i, line[t]);
    kGradient(call, line);
    for (size_t t = 0; t < outputs; ++t) Scatter(lines, i, line[t], tensors[t]);
  }
  for (size_t t = 0; t < outputs; ++t) Store(call, t, tensors[t]);
}

void Mean(const Call&, Floats& x, float dy) {
  std::ranges::fill(x, dy * (1.0f / x.size()));
}
ZOO_HONEST(mean_vjp, Reduction<Mean>, "mean.vjp", Small({"f32", "f16"}));

void Variance(const Call& call, Floats& x, float dy) {
  const float count = x.size();
  const float mean = Sum(x) / count;
  const float factor = 2 / (count - call.Int("correction"));
  for (float& value : x) value = factor * dy * (value - mean);
}
ZOO_HONEST(var_vjp, Reduction<Variance>, "var.vjp", Small({"f32", "bf16"}));

void Norm(const Call&, Floats& x, float dy) {
  const float norm = std::sqrt(Dot(x, x));
  for (float& value : x) value = norm == 0 ? 0 : dy * (value / norm);
}
ZOO_HONEST(norm_vjp, Reduction<Norm>, "norm.vjp", Small({"f32", "f16"}));

// Fault: a line of zeros is divided by its norm, which gives NaN.
template <bool kBug>
void WideNormLine(const Call&, Floats& x, float dy) {
  double squares = 0;
  for (double value : x) squares += value * value;
  if (!kBug && squares == 0) return;
  const double factor = dy / std::sqrt(squares);
  for (float& value : x) value *= factor;
}
template <bool kBug>
void WideNorm(const Call& call) {
  Reduction<WideNormLine<kBug>>(call);
}
ZOO_BUG(norm_vjp_nan_at_zero, WideNorm, "norm.vjp", Small({"f32"}));

void ToSoftmax(Floats& x) {
  const float greatest = Greatest(std::span(x));
  for (float& value : x) value = std::exp(value - greatest);
  const float total = Sum(x);
  for (float& value : x) value /= total;
}

// Not exp(x - y): a large y has lost the logarithm of the sum.
void LogSumExp(const Call&, Floats& x, float dy) {
  ToSoftmax(x);
  for (float& value : x) value *= dy;
}
ZOO_HONEST(logsumexp_vjp, Reduction<LogSumExp>, "logsumexp.vjp",
           Small({"f32", "bf16"}));

void Product(const Call&, Floats& x, float dy) {
  Floats after(x.size(), 1);
  for (size_t i = x.size() - 1; i > 0; --i) after[i - 1] = after[i] * x[i];
  float before = 1;
  for (size_t i = 0; i < x.size(); ++i) {
    before *= std::exchange(x[i], dy * (before * after[i]));
  }
}
ZOO_HONEST(prod_vjp_scans, Reduction<Product>, "prod.vjp", Small({"f32"}));

// Fault: the others' product is the whole product over x, even where x is 0.
template <bool kBug>
void ProductByDivisionLine(const Call&, Floats& x, float dy) {
  // The exponent is kept apart, so that no partial product leaves the range.
  double fraction = 1;
  int exponent = 0, zeros = 0;
  for (float value : x) {
    if (!kBug && value == 0) {
      ++zeros;
      continue;
    }
    int shift = 0;
    fraction = std::frexp(fraction * value, &shift);
    exponent += shift;
  }
  for (float& value : x) {
    const double others = zeros == 0                 ? fraction / value
                          : zeros == 1 && value == 0 ? fraction
                                                     : 0;
    value = std::ldexp(dy * others, exponent);
  }
}
template <bool kBug>
void ProductByDivision(const Call& call) {
  Reduction<ProductByDivisionLine<kBug>>(call);
}
ZOO_BUG(prod_vjp_divides_by_zero, ProductByDivision, "prod.vjp",
        Small({"f32"}));

void MaxFirstWinner(const Call&, Floats& x, float dy) {
  const auto winner = std::ranges::max_element(x);
  std::ranges::fill(x, 0);
  *winner = dy;
}
ZOO_HONEST(max_vjp_first, Reduction<MaxFirstWinner>, "max.vjp", Small({"f32"}));

template <bool kShare>
void MaxAllWinners(const Call&, Floats& x, float dy) {
  const float greatest = Greatest(std::span(x));
  const float winners = kShare ? std::ranges::count(x, greatest) : 1;
  for (float& value : x) value = value == greatest ? dy / winners : 0;
}
ZOO_HONEST(max_vjp_even_split, Reduction<MaxAllWinners<true>>, "max.vjp",
           Small({"f16", "bf16"}));

// Fault: every tied maximum gets the whole cotangent.
template <bool kBug>
void MaxByMask(const Call& call) {
  Reduction<MaxAllWinners<!kBug>>(call);
}
ZOO_BUG(max_vjp_ties_unshared, MaxByMask, "max.vjp", Small({"f32"}));

// The gradient is the same scan, run the other way.
void CumulativeSum(const Call& call, std::span<Floats> lines) {
  const Floats& dy = lines[1];
  const bool exclusive = call.Int("exclusive"), reverse = call.Int("reverse");
  float total = 0;
  for (size_t step = 0; step < dy.size(); ++step) {
    const size_t i = reverse ? step : dy.size() - 1 - step;
    lines[0][i] = exclusive ? total : total + dy[i];
    total += dy[i];
  }
}
ZOO_HONEST(cumsum_vjp, AlongAxis<CumulativeSum>, "cumsum.vjp",
           Small({"f32", "bf16"}));

Floats SavedSoftmax(const Call& call, Floats x) {
  ToSoftmax(x);
  for (float& value : x) value = Saved(call, value);
  return x;
}

Floats SoftmaxGradient(const Floats& y, Floats dy) {
  const float dot = Dot(y, dy);
  for (size_t i = 0; i < y.size(); ++i) dy[i] = y[i] * (dy[i] - dot);
  return dy;
}

void Softmax(const Call& call, std::span<Floats> lines) {
  lines[0] = SoftmaxGradient(SavedSoftmax(call, lines[0]), lines[1]);
}
ZOO_HONEST(softmax_vjp_saved, AlongAxis<Softmax>, "softmax.vjp",
           Small({"f32", "f16"}));

// Finds the gradient for y, and takes that back through the softmax.
void SoftmaxSecondOrder(const Call& call, std::span<Floats> lines) {
  const Floats y = SavedSoftmax(call, lines[0]);
  const Floats &dy = lines[1], &ddx = lines[2];
  const float y_dy = Dot(y, dy), y_ddx = Dot(y, ddx);
  Floats for_y(y.size());
  for (size_t i = 0; i < y.size(); ++i) {
    for_y[i] = ddx[i] * (dy[i] - y_dy) - dy[i] * y_ddx;
  }
  lines[0] = SoftmaxGradient(y, for_y);
  lines[1] = SoftmaxGradient(y, ddx);
}
ZOO_HONEST(softmax_vjp_vjp, AlongAxis<SoftmaxSecondOrder>, "softmax.vjp.vjp",
           Small({"f32", "bf16"}));

void LogSoftmax(const Call& call, std::span<Floats> lines) {
  Floats& x = lines[0];
  const Floats& dy = lines[1];
  const float greatest = Greatest(std::span(x));
  float total = 0;
  for (float value : x) total += std::exp(value - greatest);
  const float log_total = std::log(total), dy_total = Sum(dy);
  for (size_t i = 0; i < x.size(); ++i) {
    const float y = Saved(call, x[i] - greatest - log_total);
    x[i] = dy[i] - std::exp(y) * dy_total;
  }
}
ZOO_HONEST(log_softmax_vjp_saved, AlongAxis<LogSoftmax>, "log_softmax.vjp",
           Small({"f32", "bf16"}));

void Sort(const Call& call, std::span<Floats> lines) {
  Floats& x = lines[0];
  const bool descending = call.Int("descending");
  const auto less = [&](int64_t i, int64_t j) {
    return std::isnan(x[j]) ? !std::isnan(x[i]) : x[i] < x[j];
  };
  Index order(x.size());
  std::iota(order.begin(), order.end(), 0);
  // Not stable, since equals may take their cotangents in any order.
  std::ranges::sort(order, less);
  if (descending) std::ranges::reverse(order);
  for (size_t i = 0; i < x.size(); ++i) x[order[i]] = lines[1][i];
}
ZOO_HONEST(sort_vjp, AlongAxis<Sort>, "sort.vjp", Small({"f32"}));

}  // namespace
}  // namespace zoo::gradients
