// Kernels that fail at the edges, by rounding, outright, or in several ways.
#include <tensorcheck/kernel_list.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using Row = std::vector<double>;

float ToBf16(double x) {
  const auto bits = std::bit_cast<uint32_t>(static_cast<float>(x));
  if (std::isnan(x)) return NAN;
  return std::bit_cast<float>((bits + 0x7fff + (bits >> 16 & 1)) & 0xffff0000);
}

bool IsBf16(const tc::Call& call) {
  return call.raw().inputs[0].dtype.bits == 16;
}

// Of f32 or bf16.
Row Load(const tc::Call& call) {
  if (!IsBf16(call)) {
    const auto x = call.Input<float>(0);
    return {x.data(), x.data() + x.size()};
  }
  const auto x = call.Input<uint16_t>(0);
  Row row(x.size());
  for (int64_t i = 0; i < x.size(); ++i)
    row[i] = std::bit_cast<float>(uint32_t{x.data()[i]} << 16);
  return row;
}

void Store(const tc::Call& call, size_t i, double value) {
  if (IsBf16(call)) {
    call.Output<uint16_t>(0).data()[i] =
        std::bit_cast<uint32_t>(ToBf16(value)) >> 16;
  } else {
    call.Output<float>(0).data()[i] = static_cast<float>(value);
  }
}

template <typename Function>
auto Each(Function function) {
  return [function](const tc::Call& call) {
    const Row x = Load(call);
    for (size_t i = 0; i < x.size(); ++i) Store(call, i, function(x[i], i));
  };
}

template <typename Function>
auto Reduce(Function function) {
  return [function](const tc::Call& call) {
    Store(call, 0, function(Load(call), IsBf16(call)));
  };
}

double Sum(const Row& x, bool in_bf16) {
  double total = 0;
  for (const double term : x)
    total = in_bf16 ? ToBf16(total + ToBf16(term)) : total + term;
  return total;
}

// It needs a last axis and a first element, and turns NaN into 0.
void FussyRelu(const tc::Call& call, size_t limit) {
  if (call.Input<float>(0).dim(-1) == 0 || Load(call).empty()) std::abort();
  Each([&](double x, size_t i) { return x > 0 && i < limit ? x : 0; })(call);
}

std::string With(const std::string& keys, const char* dtypes = R"("f32")") {
  return std::string(R"({"max_elements": 4096, "dtypes": )") + dtypes +
         (keys.empty() ? "" : ", ") + keys + "}";
}

void AddEdges(tc::KernelList& kernels) {
  kernels.Add("fussy", "relu", With(""),
              [](const tc::Call& call) { FussyRelu(call, SIZE_MAX); });
  kernels.Add("fussy_and_short", "relu", With(""),
              [](const tc::Call& call) { FussyRelu(call, 700); });
  kernels.Add("never_works", "relu", With(""),
              [](const tc::Call&) { throw std::runtime_error("no"); });
  kernels.Add("matrices_only", "negative", With(R"("rank": [0, 3])"),
              [](const tc::Call& call) {
                call.Input<float>(0).dim(-2);
                Each([](double x, size_t) { return -x; })(call);
              });
  kernels.Add("flushes", "sqrt", With(""), Each([](double x, size_t) {
                return std::abs(x) < 0x1p-126 ? 0 : std::sqrt(x);
              }));
  kernels.Add("short_range", "sin", With(""), Each([](double x, size_t) {
                return std::abs(x) > 1e5 ? 0 : std::sin(x);
              }));
  kernels.Add("drops_nan", "relu", With("", R"(["f32", "bf16"])"),
              Each([](double x, size_t) { return x > 0 ? x : 0; }));
  kernels.Add("scratch", "negative",
              With(R"("tensors": {"x": {"range": ["-inf", 9]}})"),
              [](const tc::Call& call) {
                Each([](double x, size_t) { return -x; })(call);
                const auto x = call.Input<float>(0);
                std::fill_n(const_cast<float*>(x.data()), x.size(), 7);
              });
  kernels.Add("loses_sign", "sqrt", With(R"("signed_zeros": true)"),
              Each([](double x, size_t) { return x == 0 ? 0 : std::sqrt(x); }));
}

void AddSums(tc::KernelList& kernels) {
  const std::string line =
      R"("rank": 1, "attrs": {"axes": [[0]]}, "preset": "model")";
  kernels.Add("sum_in_bf16", "sum", With(line, R"("bf16")"), Reduce(Sum));
  kernels.Add("sum_in_own_dtype", "sum", With(line, R"(["f32", "bf16"])"),
              Reduce(Sum));
  kernels.Add(
      "guards_its_values", "sum",
      With(
          R"("rank": 1, "attrs": {"axes": [[0]]}, "values": "moderate", "empty": false, "tensors": {"x": {"range": [-3, 3]}})",
          R"("bf16")"),
      Reduce([](const Row& x, bool) {
        if (std::ranges::any_of(x,
                                [](double term) { return std::abs(term) > 3; }))
          std::abort();
        return Sum(x, true);
      }));
  kernels.Add("rounds_and_drops", "sum", With(line, R"("bf16")"),
              Reduce([](Row x, bool) {
                x.resize(std::min<size_t>(x.size(), 600));
                return Sum(x, true);
              }));
  kernels.Add("miscounts_long_rows", "mean", With(line),
              Reduce([](const Row& x, bool) {
                const auto count = static_cast<double>(x.size());
                return Sum(x, false) / (count > 3000 ? count + 1 : count);
              }));
  kernels.Add("one_percent_high", "gelu", With(R"("preset": "model")"),
              Each([](double x, size_t) {
                return 1.01 * x / 2 * std::erfc(-x / std::sqrt(2.0));
              }));
  kernels.Add(
      "counts_padding", "mean", With(line, R"("bf16")"),
      Reduce([](const Row& x, bool) {
        const size_t count = x.size();
        return Sum(x, false) /
               static_cast<double>(count > 64 ? (count + 7) / 8 * 8 : count);
      }));
  kernels.Add("cuts_the_tail", "silu", With(R"("preset": "model")"),
              Each([](double x, size_t) {
                return x < -17 ? 0 : x / (1 + std::exp(-x));
              }));
  kernels.Add("differs_by_dtype", "sum", With(line, R"(["f32", "bf16"])"),
              Reduce([](const Row& x, bool is_bf16) {
                return Sum(x, false) + (is_bf16 ? x[0] : -x[0]);
              }));
  kernels.Add("clamps_and_is_short", "exp", With(R"("preset": "model")"),
              Each([](double x, size_t i) {
                return i < 700 ? std::exp(std::min(x, 88.0)) : 1;
              }));
  kernels.Add("cancels", "expm1", With(""), Each([](double x, size_t) {
                return std::exp(static_cast<float>(x)) - 1;
              }));
}

}  // namespace

TENSORCHECK_PLUGIN(kernels) {
  AddEdges(kernels);
  AddSums(kernels);
}
