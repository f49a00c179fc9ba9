// Checks a kernel from GoogleTest. To see a finding, take `- largest` out.
#include <tensorcheck/gtest.h>
#include <tensorcheck/rapidcheck.h>

// This one needs GoogleTest's header before it.
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

namespace {

void my_softmax(const float* x, float* y, int64_t rows, int64_t columns) {
  if (columns == 0) return;
  for (int64_t row = 0; row < rows; ++row, x += columns, y += columns) {
    const float largest = *std::max_element(x, x + columns);
    float sum = 0;
    for (int64_t i = 0; i < columns; ++i) {
      y[i] = std::exp(x[i] - largest);
      sum += y[i];
    }
    for (int64_t i = 0; i < columns; ++i) y[i] /= sum;
  }
}

// The contract says what the kernel takes. There is no tolerance to choose.
TENSORCHECK_TEST(MyKernels, Softmax, "softmax",
                 {.dtypes = {tc::f32},
                  .rank = {2, 2},
                  .attrs = {{"axis", {-1}}}}) {
  auto x = call.Input<float>(0);
  my_softmax(x.data(), call.Output<float>(0).data(), x.dim(0), x.dim(1));
}

// The generators also serve for properties of your own.
RC_GTEST_PROP(MyKernels, SoftmaxGivesProbabilities, ()) {
  const tc::Contract contract = {.rank = {2, 2}, .values = "finite"};
  const tc::Shape shape = *tc::AsGen(tc::gen::AnyShape, contract);
  const tc::Tensor x = *tc::AsGen(tc::gen::Values, tc::f32, shape, contract);
  std::vector<float> y(x.size());
  my_softmax(reinterpret_cast<const float*>(x.data()), y.data(), shape[0],
             shape[1]);
  RC_ASSERT(std::ranges::all_of(y, [](float p) { return p >= 0 && p <= 1; }));
}

}  // namespace
