// Checks a CUDA kernel from GoogleTest. With no GPU the test is skipped.
#include <tensorcheck/gtest.h>

#include <algorithm>
#include <cstdint>

namespace {

constexpr int kWarp = 32;
constexpr unsigned kAllLanes = 0xffffffff;

// A warp for each row.
__global__ void my_softmax(const float* x, float* y, int64_t rows,
                           int64_t columns) {
  for (int64_t row = blockIdx.x; row < rows; row += gridDim.x) {
    const float* from = x + row * columns;
    float largest = -INFINITY;
    for (int64_t i = threadIdx.x; i < columns; i += kWarp)
      largest = fmaxf(largest, from[i]);
    for (int lanes = kWarp / 2; lanes > 0; lanes /= 2) {
      largest = fmaxf(largest, __shfl_xor_sync(kAllLanes, largest, lanes));
    }
    float sum = 0;
    for (int64_t i = threadIdx.x; i < columns; i += kWarp)
      sum += expf(from[i] - largest);
    for (int lanes = kWarp / 2; lanes > 0; lanes /= 2)
      sum += __shfl_xor_sync(kAllLanes, sum, lanes);
    for (int64_t i = threadIdx.x; i < columns; i += kWarp)
      y[row * columns + i] = expf(from[i] - largest) / sum;
  }
}

TENSORCHECK_TEST(MyKernels, SoftmaxOnDevice, "softmax",
                 {.dtypes = {tc::f32},
                  .device = "cuda",
                  .rank = {2, 2},
                  .attrs = {{"axis", {-1}}}}) {
  auto x = call.Input<float>(0);
  if (x.size() == 0) return;  // CUDA refuses an empty grid.
  const auto blocks = static_cast<unsigned>(std::min<int64_t>(x.dim(0), 4096));
  my_softmax<<<blocks, kWarp, 0, call.stream()>>>(
      x.data(), call.Output<float>(0).data(), x.dim(0), x.dim(1));
}

}  // namespace
