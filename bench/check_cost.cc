// What a whole check of one f32 case costs: drawing it, calling the kernel
// twice in guarded memory, and judging the result. Its floor is one call of the
// kernel, and the same loop in double, on the same inputs. It prints JSON.
//
//   check_cost OP ELEMENTS WIDTH CASES [--no-floor]
//
// The first input has ELEMENTS elements, in rows of WIDTH; a conv has WIDTH /
// 16 channels of 64 x 64, and a 3 x 3 window; attention has heads of WIDTH
// queries and keys, with 64 features.
#include <sys/resource.h>
#include <tensorcheck/call.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <iostream>
#include <string>

#include "props/checker.h"
#include "worker/protocol.h"

namespace tc {
namespace {

constexpr int64_t kSide = 64;
constexpr float kScale = 0.125;

struct Sizes {
  int64_t elements;
  int64_t width;

  int64_t rows() const { return elements / width; }
  int64_t channels() const { return width / 16; }
  int64_t images() const { return elements / (channels() * kSide * kSide); }
  int64_t heads() const { return elements / (width * kSide); }
};

using Pointers = std::array<const float*, 3>;

// Each loop is the kernel if T is float, and the floor's if T is double.
template <typename T>
using Loop = void (*)(const Sizes&, Pointers in, T* y);

template <typename T>
void Exp(const Sizes& sizes, Pointers in, T* y) {
  const float* x = in[0];
  for (int64_t i = 0; i < sizes.elements; ++i) y[i] = std::exp(T{x[i]});
}

template <typename T>
void Total(const Sizes& sizes, Pointers in, T* y) {
  const float* x = in[0];
  T total = 0;
  for (int64_t i = 0; i < sizes.elements; ++i) total += x[i];
  *y = total;
}

template <typename T>
void Softmax(const Sizes& sizes, Pointers in, T* y) {
  const float* x = in[0];
  const int64_t n = sizes.width;
  for (int64_t row = 0; row < sizes.rows(); ++row, x += n, y += n) {
    const T greatest = *std::max_element(x, x + n);
    T total = 0;
    for (int64_t i = 0; i < n; ++i) total += y[i] = std::exp(x[i] - greatest);
    for (int64_t i = 0; i < n; ++i) y[i] /= total;
  }
}

template <typename T>
void Matmul(const Sizes& sizes, Pointers in, T* y) {
  const float* x = in[0];
  const float* w = in[1];
  const int64_t n = sizes.width;
  std::fill_n(y, sizes.elements, 0);
  for (int64_t row = 0; row < sizes.rows(); ++row, x += n, y += n) {
    for (int64_t k = 0; k < n; ++k) {
      const T factor = x[k];
      for (int64_t j = 0; j < n; ++j) y[j] += factor * w[k * n + j];
    }
  }
}

// Adds what one plane gives through one 3 x 3 filter, with a padding of 1.
template <typename T>
void AddCorrelation(const float* plane, const float* filter, T* y) {
  for (int64_t tap = 0; tap < 9; ++tap) {
    const int64_t down = tap / 3 - 1;
    const int64_t right = tap % 3 - 1;
    const T weight = filter[tap];
    for (int64_t i = down < 0; i < kSide - (down > 0); ++i) {
      for (int64_t j = right < 0; j < kSide - (right > 0); ++j)
        y[i * kSide + j] += weight * plane[(i + down) * kSide + j + right];
    }
  }
}

template <typename T>
void Conv(const Sizes& sizes, Pointers in, T* y) {
  const float* x = in[0];
  const float* w = in[1];
  constexpr int64_t kPlane = kSide * kSide;
  const int64_t n = sizes.channels();
  std::fill_n(y, sizes.elements, 0);
  for (int64_t plane = 0; plane < sizes.images() * n; ++plane) {
    for (int64_t c = 0; c < n; ++c) {
      AddCorrelation(x + (plane / n * n + c) * kPlane,
                     w + (plane % n * n + c) * 9, y + plane * kPlane);
    }
  }
}

template <typename T>
void Attention(const Sizes& sizes, Pointers in, T* y) {
  const int64_t n = sizes.width;
  std::vector<T> scores(n);
  std::fill_n(y, sizes.elements, 0);
  for (int64_t row = 0; row < sizes.heads() * n; ++row, y += kSide) {
    const float* q = in[0] + row * kSide;
    const float* k = in[1] + row / n * n * kSide;
    const float* v = in[2] + row / n * n * kSide;
    for (int64_t j = 0; j < n; ++j) {
      T dot = 0;
      for (int64_t d = 0; d < kSide; ++d) dot += T{q[d]} * k[j * kSide + d];
      scores[j] = dot * kScale;
    }
    const T greatest = std::ranges::max(scores);
    T total = 0;
    for (T& score : scores) total += score = std::exp(score - greatest);
    for (int64_t j = 0; j < n; ++j) {
      const T weight = scores[j] / total;
      for (int64_t d = 0; d < kSide; ++d) y[d] += weight * v[j * kSide + d];
    }
  }
}

struct Problem {
  Loop<float> kernel;
  Loop<double> in_double;
  Contract contract;
};

Problem ProblemOf(const std::string& op, const Sizes& sizes) {
  const auto just = [](int64_t extent) { return DimLimits{.in = {extent}}; };
  Contract contract = {
      .dtypes = {f32},
      .rank = {2, 2},
      .dims = {{"0", just(sizes.rows())}, {"1", just(sizes.width)}},
      .max_elements = sizes.elements};
  if (op == "exp") return {Exp, Exp, contract};
  if (op == "sum") {
    contract.attrs = {{"axes", {Attr(Ints{0, 1})}}};
    return {Total, Total, contract};
  }
  if (op == "softmax") {
    contract.attrs = {{"axis", {1}}};
    return {Softmax, Softmax, contract};
  }
  if (op == "matmul") {
    contract.attrs = {{"transpose_a", {false}}, {"transpose_b", {false}}};
    contract.dims["n"] = just(sizes.width);
    return {Matmul, Matmul, contract};
  }
  contract.rank = {4, 4};
  if (op == "attention") {
    contract.attrs = {{"causal", {false}}, {"scale", {double{kScale}}}};
    contract.dims = {{"b", just(1)},
                     {"h", just(sizes.heads())},
                     {"g", just(sizes.heads())},
                     {"m", just(sizes.width)},
                     {"n", just(sizes.width)},
                     {"d", just(kSide)},
                     {"e", just(kSide)}};
    return {Attention, Attention, contract};
  }
  if (op != "conv") Fail("there is no loop for ", op);
  contract.attrs = {{"strides", {1}},
                    {"dilations", {1}},
                    {"groups", {1}},
                    {"padding", {"same_upper"}}};
  contract.dims = {{"n", just(sizes.images())},
                   {"c", just(sizes.channels())},
                   {"o", just(sizes.channels())},
                   {"spatial", just(kSide)},
                   {"window", just(3)}};
  return {Conv, Conv, contract};
}

template <typename Body>
double ProcessorSecondsOf(Body body) {
  const std::clock_t start = std::clock();
  body();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

void Measure(const std::string& op, const Sizes& sizes, int64_t cases,
             bool with_floor) {
  const Problem problem = ProblemOf(op, sizes);
  const CaseSpace space(RequireOp(op), problem.contract);
  KernelFunction kernel = [&](const tc_call& raw) {
    Pointers in = {};
    for (size_t i = 0; i < raw.input_count; ++i)
      in.at(i) = Call(raw).Input<float>(i).data();
    problem.kernel(sizes, in, Call(raw).Output<float>(0).data());
    return TC_OK;
  };
  KeepFreedMemory();
  Checker checker(space, [&] { return kernel; }, nullptr);
  std::vector<float> in_float(with_floor ? sizes.elements : 0);
  std::vector<double> in_double(in_float.size());
  double check = 0;
  double floor = 0;
  for (int64_t i = 0; i < cases; ++i) {
    Case c;
    check += ProcessorSecondsOf([&] {
      Choices choices = CaseStream{.seed = 1}.ChoicesOf(i);
      c = space.Draw(choices, f32);
      const Verdict verdict = checker.Check(c, {Certainty::kConfirmed});
      if (verdict.failed()) Fail("case ", i, " failed: ", verdict.message);
    });
    if (!with_floor) continue;
    Pointers in = {};
    for (size_t k = 0; k < c.inputs.size(); ++k)
      in.at(k) = reinterpret_cast<const float*>(c.inputs[k].data());
    floor += ProcessorSecondsOf([&] {
      problem.kernel(sizes, in, in_float.data());
      problem.in_double(sizes, in, in_double.data());
    });
  }
  rusage usage = {};
  getrusage(RUSAGE_SELF, &usage);
  std::cout << R"({"check": )" << check / cases << R"(, "floor": )"
            << floor / cases << R"(, "peak_bytes": )" << usage.ru_maxrss * 1024
            << "}\n";
}

}  // namespace
}  // namespace tc

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  try {
    if (words.size() != 4 && (words.size() != 5 || words[4] != "--no-floor"))
      tc::Fail("usage: check_cost OP ELEMENTS WIDTH CASES [--no-floor]");
    const tc::Sizes sizes = {std::stoll(words[1]), std::stoll(words[2])};
    const int64_t cases = std::stoll(words[3]);
    if (cases < 1 || sizes.channels() < 1 || sizes.images() < 1 ||
        sizes.width % 16 != 0 || sizes.elements % (256 * sizes.width) != 0) {
      tc::Fail(
          "CASES must be positive, WIDTH a multiple of 16, and ELEMENTS a "
          "multiple of 256 times WIDTH");
    }
    tc::Measure(words[0], sizes, cases, /*with_floor=*/words.size() == 4);
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << "\n";
    return 2;
  }
}
