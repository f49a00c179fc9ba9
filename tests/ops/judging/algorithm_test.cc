// A contract's `algorithm` admits a transform's error, and no fault.
#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <complex>
#include <numbers>
#include <vector>

#include "tests/support/kernels.h"

namespace tc {
namespace {

using Line = std::vector<float>;
using Correlate = Line (*)(const Line& x, const Line& w);

// F(2, 3), as in Lavin and Gray, Fast Algorithms for Convolutional Neural
// Networks.
Line ByWinograd(const Line& x, const Line& w) {
  Line y;
  for (size_t i = 0; i + 2 < x.size(); i += 2) {
    const float last = i + 3 < x.size() ? x[i + 3] : 0;
    const std::array m = {(x[i] - x[i + 2]) * w[0],
                          (x[i + 1] + x[i + 2]) * ((w[0] + w[1] + w[2]) / 2),
                          (x[i + 2] - x[i + 1]) * ((w[0] - w[1] + w[2]) / 2),
                          (x[i + 1] - last) * w[2]};
    y.insert(y.end(), {m[0] + m[1] + m[2], m[1] - m[2] - m[3]});
  }
  return y;
}

using Spectrum = std::vector<std::complex<float>>;

Spectrum Transformed(const Spectrum& x) {
  const size_t half = x.size() / 2;
  if (half == 0) return x;
  std::array<Spectrum, 2> parts;
  for (size_t i = 0; i < x.size(); ++i) parts[i % 2].push_back(x[i]);
  for (Spectrum& part : parts) part = Transformed(part);
  Spectrum y(x.size());
  for (size_t k = 0; k < half; ++k) {
    const double turn = static_cast<double>(k) / static_cast<double>(half);
    const auto odd = parts[1][k] * std::complex<float>(std::polar(
                                       1.0, -std::numbers::pi * turn));
    y[k] = parts[0][k] + odd;
    y[k + half] = parts[0][k] - odd;
  }
  return y;
}

Line ByFft(const Line& x, const Line& w) {
  const size_t n = std::bit_ceil(x.size());
  const auto of = [n](const Line& line) {
    Spectrum padded(line.begin(), line.end());
    padded.resize(n);
    return Transformed(padded);
  };
  Spectrum product = of(x);
  const Spectrum filter = of(w);
  for (size_t k = 0; k < n; ++k) product[k] = std::conj(product[k]) * filter[k];
  Line y;
  for (const auto& z : Transformed(product))
    y.push_back(z.real() / static_cast<float>(n));
  return y;
}

Kernel Conv(Correlate correlate, const std::string& algorithm, float gain = 1) {
  const Contract contract = {.dtypes = {f32},
                             .rank = {3, 3},
                             .attrs = {{"padding", {"valid"}},
                                       {"strides", {1}},
                                       {"dilations", {1}},
                                       {"groups", {1}}},
                             .dims = {{"window", {.in = {3}}}},
                             .empty = false,
                             .max_elements = 256,
                             .values = "moderate",
                             .algorithm = algorithm};
  return MakeKernel("conv", contract, [=](const Call& call) {
    const auto x = call.Input<float>(0);
    const auto w = call.Input<float>(1);
    const auto y = call.Output<float>(0);
    const auto line = [](const auto& tensor, int64_t i, int64_t channel) {
      const float* first =
          tensor.data() + (i * tensor.dim(1) + channel) * tensor.dim(2);
      return Line(first, first + tensor.dim(2));
    };
    std::fill_n(y.data(), y.size(), 0.0F);
    for (int64_t row = 0; row < y.dim(0) * y.dim(1); ++row) {
      for (int64_t channel = 0; channel < x.dim(1); ++channel) {
        const Line part = correlate(line(x, row / y.dim(1), channel),
                                    line(w, row % y.dim(1), channel));
        for (int64_t i = 0; i < y.dim(2); ++i)
          y.data()[row * y.dim(2) + i] += gain * part[i];
      }
    }
  });
}

class Algorithms : public KernelTest {
 protected:
  void ExpectOnlyItsErrorAdmitted(Correlate correlate, const char* algorithm) {
    const KernelResult right = Check(Conv(correlate, algorithm));
    EXPECT_EQ(right.status(), Status::kPassed);
    EXPECT_EQ(right.counts.unjudged, 0);
    const KernelResult undeclared = Check(Conv(correlate, "direct"));
    ASSERT_EQ(undeclared.status(), Status::kFailed);
    EXPECT_EQ(undeclared.findings[0].verdict.property, Property::kAccuracy);
    const KernelResult wrong = Check(Conv(correlate, algorithm, 1.0001F));
    ASSERT_EQ(wrong.status(), Status::kFailed);
    EXPECT_EQ(wrong.findings[0].verdict.property, Property::kAccuracy);
    EXPECT_FALSE(wrong.passes_under);
  }
};

TEST_F(Algorithms, Winograd) {
  ExpectOnlyItsErrorAdmitted(ByWinograd, "winograd2");
}

TEST_F(Algorithms, Fft) { ExpectOnlyItsErrorAdmitted(ByFft, "fft"); }

TEST_F(Algorithms, AreOnlyForConvolutions) {
  const auto space = [] {
    return CaseSpace(RequireOp("matmul"),
                     {.dtypes = {f32}, .algorithm = "fft"});
  };
  EXPECT_TRUE(Refuses(space, "algorithm: matmul is no convolution"));
}

}  // namespace
}  // namespace tc
