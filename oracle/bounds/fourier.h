// The discrete Fourier transform at any length, and its bound.
#ifndef ORACLE_BOUNDS_FOURIER_H_
#define ORACLE_BOUNDS_FOURIER_H_

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

#include "oracle/bounds/complex_functions.h"
#include "oracle/bounds/model.h"
#include "oracle/expr/node.h"

namespace tc {

// Radix 2 at a power of two, and Bluestein's convolution elsewhere.
template <typename Real>
class FourierPlan {
 public:
  using Line = std::vector<Complex<Real>>;

  explicit FourierPlan(int64_t n) {
    const auto length = static_cast<uint64_t>(n);
    const auto size = static_cast<int64_t>(
        std::has_single_bit(length) ? length : std::bit_ceil(2 * length));
    for (int64_t k = 0; k < size / 2; ++k) roots_.push_back(Root(k, size));
    if (size == n) return;
    kernel_.resize(size);
    for (int64_t k = 0; k < n; ++k) {
      chirp_.push_back(Root(k * k % (2 * n), 2 * n));
      kernel_[k] = kernel_[(size - k) % size] = {chirp_[k].re / size,
                                                 -chirp_[k].im / size};
    }
    InPasses(kernel_);
  }

  void Forward(Line& x) const {
    if (chirp_.empty()) return InPasses(x);
    const size_t n = chirp_.size();
    const size_t size = kernel_.size();
    Line padded(size);
    for (size_t k = 0; k < n; ++k) padded[k] = x[k] * chirp_[k];
    InPasses(padded);
    for (size_t k = 0; k < size; ++k) padded[k] = padded[k] * kernel_[k];
    // Twice forward is the inverse, reversed.
    InPasses(padded);
    for (size_t k = 0; k < n; ++k) x[k] = padded[(size - k) % size] * chirp_[k];
  }

 private:
  static Complex<Real> Root(int64_t k, int64_t n) {
    if (4 * k == n) return {0, -1};
    const Real angle = Library<Real>(Fn::kAcos, -1) * (-2 * k) / n;
    return {Library(Fn::kCos, angle), Library(Fn::kSin, angle)};
  }

  void InPasses(Line& x) const {
    const size_t n = x.size();
    for (size_t i = 1, mirror = 0; i < n; ++i) {
      size_t bit = n / 2;
      for (; (mirror & bit) != 0; bit /= 2) mirror ^= bit;
      mirror ^= bit;
      if (i < mirror) std::swap(x[i], x[mirror]);
    }
    for (size_t half = 1; half < n; half *= 2) {
      SpendOnOperations(kButterflyOperations / 2 * n, x[0].re);
      const size_t step = n / (2 * half);
      for (size_t start = 0; start < n; start += 2 * half) {
        for (size_t k = 0; k < half; ++k) {
          Complex<Real>& even = x[start + k];
          const Complex<Real> odd = x[start + half + k] * roots_[k * step];
          x[start + half + k] = {even.re - odd.re, even.im - odd.im};
          even = even + odd;
        }
      }
    }
  }

  Line roots_;
  Line chirp_;
  Line kernel_;
};

// The transform of a node over one block after another.
template <typename Real>
class Fourier {
 public:
  Fourier(const Model& model, const TransformNode& node)
      : model_(model), node_(node) {
    for (int64_t n : node.extents) {
      plans_.emplace_back(n);
      if (n > 1) passes_ += std::log2(static_cast<double>(n)) + 1;
      for (int64_t p = 2; n > 1; ++p) {
        if (p * p > n) p = n;
        for (; n % p == 0; n /= p) additions_ += static_cast<double>(p - 1);
      }
    }
  }

  // Returns how far a kernel's parts may be from the new values. carried is
  // the sum of the errors that the old ones had.
  Real Apply(std::vector<Complex<Real>>& block, const Real& carried) const {
    Real error = Error(block) + carried;
    if constexpr (std::is_same_v<Real, long double>) {
      // None of the block is judged, and the x87 is very slow on such values.
      if (!std::ranges::all_of(block, &Complex<Real>::finite)) {
        std::ranges::fill(block, Complex<Real>{kNan, kNan});
        return error;
      }
    }
    const auto size = std::ssize(block);
    const auto conjugate = [&] {
      if (node_.transform != Transform::kInverseFourier) return;
      for (Complex<Real>& z : block) z.im = -z.im;
    };
    conjugate();
    int64_t stride = size;
    for (size_t axis = 0; axis < plans_.size(); ++axis) {
      const int64_t n = node_.extents[axis];
      stride /= n;
      std::vector<Complex<Real>> line(n);
      for (int64_t i = 0; i < size / n; ++i) {
        const int64_t start = i / stride * n * stride + i % stride;
        for (int64_t k = 0; k < n; ++k) line[k] = block[start + k * stride];
        plans_[axis].Forward(line);
        for (int64_t k = 0; k < n; ++k) block[start + k * stride] = line[k];
      }
    }
    conjugate();
    return error;
  }

 private:
  // Each pass of radix 2 costs about 3 epsilon of the result's 2-norm (Higham,
  // Accuracy and Stability of Numerical Algorithms, 24.1). Bluestein's and
  // Rader's methods make three such transforms. Or a kernel may take each
  // prime factor p as a plain sum of p terms.
  Real Error(const std::vector<Complex<Real>>& block) const {
    Real sum = 0;
    Real squares = 0;
    for (const Complex<Real>& z : block) {
      sum += abs(z.re) + abs(z.im);
      squares += z.re * z.re + z.im * z.im;
    }
    const auto size = static_cast<double>(block.size());
    // A convolution that is not yet scaled holds this much more.
    if (!(sum * 16 * size <= model_.largest_sum)) return kInfinity;
    const double epsilon = model_.accumulate.epsilon();
    const double of_factors = model_.BlockEpsilon();
    const Real norm = Library<Real>(Fn::kSqrt, squares * size);
    return (9 * passes_ + 1) * of_factors * norm + additions_ * epsilon * sum +
           4 * (passes_ + 1) * size * size * model_.BlockLoss();
  }

  const Model& model_;
  const TransformNode& node_;
  std::vector<FourierPlan<Real>> plans_;
  double passes_ = 0;
  double additions_ = 0;
};

// For real arithmetic, where each value is two parts in a row.
template <typename Real>
void FourierOfParts(const Model& model, const TransformNode& node,
                    std::span<const Interval<Real>> in, Interval<Real>* out) {
  using Value = Interval<Real>;
  const Fourier<Real> fourier(model, node);
  std::vector<Complex<Real>> block(node.length / 2);
  for (; !in.empty(); in = in.subspan(node.length)) {
    Real carried = 0;
    for (int64_t i = 0; i < node.length; ++i) {
      (i % 2 == 0 ? block[i / 2].re : block[i / 2].im) = in[i].value;
      carried += in[i].unjudged() ? Real(kInfinity) : in[i].radius();
    }
    const Real error = fourier.Apply(block, carried);
    for (const Complex<Real>& z : block) {
      for (const Real* part : {&z.re, &z.im}) {
        *out++ = isfinite(error) ? Value::Around(*part, error)
                                 : Value::Unjudged(*part);
      }
    }
  }
}

}  // namespace tc

#endif  // ORACLE_BOUNDS_FOURIER_H_
