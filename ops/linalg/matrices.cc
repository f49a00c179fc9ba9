// Determinants and inverses, of matrices whose condition number is steered.
#include <algorithm>
#include <cmath>

#include "ops/common/layers.h"
#include "ops/core/families.h"
#include "oracle/grad/transforms.h"

namespace tc {
namespace {

using Matrix = std::vector<double>;

// Multiplies it by a random reflection, from the left or from the right.
void Reflect(Matrix& a, int64_t n, bool from_left, Random& random) {
  std::vector<double> normal(n);
  double squares = 0;
  for (double& entry : normal) {
    entry = random.Real() - 0.5;
    squares += entry * entry;
  }
  for (int64_t line = 0; line < n; ++line) {
    const auto at = [&](int64_t i) -> double& {
      return a[from_left ? i * n + line : line * n + i];
    };
    double along = 0;
    for (int64_t i = 0; i < n; ++i) along += at(i) * normal[i];
    for (int64_t i = 0; i < n; ++i) at(i) -= 2 * along / squares * normal[i];
  }
}

// Its singular values are spread about 1, and within 2^bits of each other.
Matrix Conditioned(int64_t n, int64_t bits, Random& random) {
  Ints columns = Iota(n);
  random.Shuffle(columns);
  Matrix a(n * n);
  for (int64_t i = 0; i < n; ++i) {
    const int64_t exponent = bits * i / std::max<int64_t>(n - 1, 1) - bits / 2;
    a[i * n + columns[i]] =
        std::ldexp(1 + random.Real() / 4, static_cast<int>(exponent));
  }
  for (const bool from_left : {true, false}) Reflect(a, n, from_left, random);
  return a;
}

double NormOf(const Tensor& x, int64_t first, int64_t count) {
  double squares = 0;
  for (int64_t i = first; i < first + count; ++i) squares += x[i] * x[i];
  return std::sqrt(squares);
}

// Replaces each matrix whose inverse would have few digits left. The others,
// with their zero pivots and ties, stay.
void Recondition(Case& c, const std::vector<Domain>& domains) {
  Tensor& a = c.inputs[0];
  if (a.size() == 0) return;
  const int64_t n = a.shape().back();
  const int precision = Info(a.dtype()).format->precision;
  // The bound has about 2n roundings, in f32 at least.
  const double most = std::ldexp(1.0, std::max(precision, 24) - 6) /
                      static_cast<double>(2 * n + 6);
  const int64_t most_bits =
      std::clamp(std::ilogb(most / static_cast<double>(n)), 0, precision - 2);
  const Tensor inverse = QuickResult(MatrixInverse(Input(a, 0)), f64);
  Random random(
      CombineText(0, {reinterpret_cast<const char*>(a.data()), a.byte_size()}));
  for (int64_t first = 0; first < a.size(); first += n * n) {
    if (NormOf(a, first, n * n) * NormOf(inverse, first, n * n) <= most)
      continue;
    const Matrix other = Conditioned(n, random.Between(0, most_bits), random);
    for (int64_t i = 0; i < n * n; ++i)
      WritePart(a, first + i, domains[0].Conform(other[i]));
  }
}

Op OfSquares(const char* name, const char* result,
             Expr (*formula)(const Expr&)) {
  Op op = Shaped(name, {{"a", "... n+ n+"}}, {{"y", result}}, {},
                 Single([formula](const Inputs& in, const Attrs&) {
                   return formula(in[0]);
                 }));
  op.values.steer = Recondition;
  op = Refining(std::move(op), [](const Form&, Signature& signature) {
    const Axes& a = signature.inputs[0];
    signature.work = {{a + Axes{a.back()}, 8}};
  });
  return Layer(std::move(op), 0, 8);
}

}  // namespace

std::vector<Op> MatrixOps() {
  return {
      OfSquares("det", "...", Determinant)
          .Means("the determinant of a [..., n, n]",
                 "chainer:det chainer:batch_det"),
      OfSquares("inv", "... n n", MatrixInverse)
          .Means("its inverse; unjudged if it is all but singular",
                 "chainer:inv chainer:batch_inv"),
  };
}

}  // namespace tc
