// Ops that reduce each line and broadcast the result back over it.
#include "backends/eigen/normalization.h"

#include "backends/eigen/catalog.h"
#include "backends/eigen/reduction.h"
#include "backends/eigen/scalars.h"
#include "backends/eigen/tensor_map.h"

namespace tc::eigen {
namespace {

// y = op(x, operand), where the operand broadcasts to x's shape. y may be x.
template <typename Op, typename T>
void Combine(const T* x, const Lines& lines, const T* operand,
             const Lines& operand_lines, T* y) {
  const Indices<3> repeats(lines.outer / operand_lines.outer,
                           lines.length / operand_lines.length,
                           lines.inner / operand_lines.inner);
  MapLines(y, lines) = MapLines(x, lines).binaryExpr(
      MapLines(operand, operand_lines).broadcast(repeats), Op());
}

Lines OnePerLine(const Lines& lines) { return {lines.outer, 1, lines.inner}; }
Lines OneLine(const Lines& lines) { return {1, lines.length, 1}; }

template <typename T>
constexpr auto kAdd = Combine<Eigen::internal::scalar_sum_op<T>, T>;
template <typename T>
constexpr auto kMultiply = Combine<Eigen::internal::scalar_product_op<T>, T>;

// Adding the negation is exact, and saves compiling a third broadcast.
template <typename T>
void SubtractFromLines(const T* x, const Lines& lines, Array<T> values, T* y) {
  values = -values;
  kAdd<T>(x, lines, values.data(), OnePerLine(lines), y);
}

template <typename T>
Array<T> PerLine(void (*reduce)(const T*, const ReductionShape&, T*),
                 const T* x, const Lines& lines) {
  Array<T> results(lines.count());
  reduce(x, ReductionShape(lines), results.data());
  return results;
}

// y = x / sqrt(mean(x * x) + epsilon) * scale. y may be x.
template <typename T>
void NormalizeAndScale(const Call& call, const T* x, const Lines& lines, T* y) {
  const Array<T> squares = Flat(x, lines.size()).square();
  Array<T> factors = PerLine(Reductions<T>::Mean, squares.data(), lines);
  factors = (factors + static_cast<T>(call.Real("epsilon"))).rsqrt();
  kMultiply<T>(x, lines, factors.data(), OnePerLine(lines), y);
  kMultiply<T>(y, lines, call.Input<T>(1).data(), OneLine(lines), y);
}

struct SoftmaxOp {
  template <typename T>
  static void Run(const Call& call) {
    const auto x = call.Input<T>(0);
    Softmax(x.data(), LinesAlong(x.shape(), call.Int("axis")),
            call.Output<T>(0).data());
  }
};

struct LogSoftmax {
  template <typename T>
  static void Run(const Call& call) {
    const T* x = call.Input<T>(0).data();
    T* y = call.Output<T>(0).data();
    const Lines lines = LinesAlong(call.Input<T>(0).shape(), call.Int("axis"));
    SubtractFromLines(x, lines, PerLine(Reductions<T>::Max, x, lines), y);
    const Array<T> terms = Flat(y, lines.size()).exp();
    const Array<T> sums = PerLine(Reductions<T>::Sum, terms.data(), lines);
    SubtractFromLines<T>(y, lines, sums.log(), y);
  }
};

struct LayerNorm {
  template <typename T>
  static void Run(const Call& call) {
    const auto x = call.Input<T>(0);
    T* y = call.Output<T>(0).data();
    const Lines lines = LinesAlong(x.shape(), x.rank() - 1);
    SubtractFromLines(x.data(), lines,
                      PerLine(Reductions<T>::Mean, x.data(), lines), y);
    NormalizeAndScale(call, y, lines, y);
    kAdd<T>(y, lines, call.Input<T>(2).data(), OneLine(lines), y);
  }
};

struct RmsNorm {
  template <typename T>
  static void Run(const Call& call) {
    const auto x = call.Input<T>(0);
    NormalizeAndScale(call, x.data(), LinesAlong(x.shape(), x.rank() - 1),
                      call.Output<T>(0).data());
  }
};

}  // namespace

template <typename T>
void Softmax(const T* x, const Lines& lines, T* y) {
  SubtractFromLines(x, lines, PerLine(Reductions<T>::Max, x, lines), y);
  auto terms = Flat(y, lines.size());
  terms = terms.exp();
  const Array<T> factors = PerLine(Reductions<T>::Sum, y, lines).inverse();
  kMultiply<T>(y, lines, factors.data(), OnePerLine(lines), y);
}

template void Softmax(const F16*, const Lines&, F16*);
template void Softmax(const Bf16*, const Lines&, Bf16*);
template void Softmax(const float*, const Lines&, float*);
template void Softmax(const double*, const Lines&, double*);

void AddNormalization(Catalog& catalog) {
  constexpr Terms kTerms = {.json = R"("layouts": ["unaligned", "in_place"])",
                            .has_intermediates = true};
  catalog.Add<SoftmaxOp>("softmax", kFloats, kTerms);
  catalog.Add<LogSoftmax>("log_softmax", kFloats, kTerms);
  catalog.Add<LayerNorm>("layer_norm", kFloats, kTerms);
  catalog.Add<RmsNorm>("rms_norm", kFloats, kTerms);
}

}  // namespace tc::eigen
