// Kernels that are wrong only where random cases all but never go. Each has a
// mended twin, as in the zoo.
#include <cmath>
#include <cstdint>

#include "bench/zoo/kit.h"

namespace zoo {
namespace {

// Fault: the variant that was tuned for one model's width drops a column.
template <bool kBug>
void RowSum(const Call& call) {
  const auto x = call.In<float>(0);
  const int64_t width = x.shape[1];
  const int64_t summed = kBug && width == 5003 ? width - 1 : width;
  for (int64_t row = 0; row < x.shape[0]; ++row) {
    double total = 0;
    for (int64_t i = 0; i < summed; ++i) total += x.data[row * width + i];
    call.Out<float>().data[row] = static_cast<float>(total);
  }
}
ZOO_BUG(row_width, RowSum, "sum",
        R"({"dtypes": ["f32"], "rank": [2, 2], "attrs": {"axes": [[1]]}})");

// Fault: at one depth, the first product is counted twice.
template <bool kBug>
void Matmul(const Call& call) {
  const auto a = call.In<float>(0);
  const auto b = call.In<float>(1);
  const int64_t depth = a.shape[1];
  const int64_t columns = b.shape[1];
  for (int64_t i = 0; i < a.shape[0]; ++i) {
    for (int64_t j = 0; j < columns; ++j) {
      double total = 0;
      if (kBug && depth == 2731) total = double{a.data[i * depth]} * b.data[j];
      for (int64_t k = 0; k < depth; ++k)
        total += double{a.data[i * depth + k]} * b.data[k * columns + j];
      call.Out<float>().data[i * columns + j] = static_cast<float>(total);
    }
  }
}
ZOO_BUG(matmul_depth, Matmul, "matmul",
        R"({"dtypes": ["f32"], "rank": [2, 2],
            "attrs": {"transpose_a": [false], "transpose_b": [false]}})");

// Fault: one number stands for a missing value, and is passed through.
template <bool kBug>
void Relu(const Call& call) {
  const auto x = call.In<float>(0);
  float* y = call.Out<float>().data;
  for (int64_t i = 0, size = x.size(); i < size; ++i) {
    const float value = x.data[i];
    y[i] = value < 0 && !(kBug && value == -9999.9F) ? 0 : value;
  }
}
ZOO_BUG(float_sentinel, Relu, "relu", R"({"dtypes": ["f32"]})");

// Fault: one integer marks an empty slot, and is skipped.
template <bool kBug>
void Negate(const Call& call) {
  const auto x = call.In<uint64_t>(0);
  uint64_t* y = call.Out<uint64_t>().data;
  for (int64_t i = 0, size = x.size(); i < size; ++i)
    y[i] = kBug && x.data[i] == 0x5eed'cafe'f00d'7a61 ? 0 : -x.data[i];
}
ZOO_BUG(integer_marker, Negate, "negative", R"({"dtypes": ["i64"]})");

// Fault: one entry in a table of tuned settings lacks the last tap.
template <bool kBug>
void MaxPool(const Call& call) {
  const auto x = call.In<float>(0);
  const auto y = call.Out<float>();
  const int64_t window = call.Ints("window")[0];
  const int64_t stride = call.Ints("strides")[0];
  const int64_t dilation = call.Ints("dilations")[0];
  const int64_t pad = call.Ints("pads_begin")[0];
  const int64_t taps = kBug && window == 13 && stride == 6 && dilation == 5
                           ? window - 1
                           : window;
  for (int64_t i = 0, size = y.size(); i < size; ++i) {
    const float* line = x.data + i / y.shape[2] * x.shape[2];
    float greatest = -INFINITY;
    for (int64_t tap = 0; tap < taps; ++tap) {
      const int64_t at = i % y.shape[2] * stride - pad + tap * dilation;
      if (at >= 0 && at < x.shape[2] &&
          (line[at] > greatest || std::isnan(line[at])))
        greatest = line[at];
    }
    y.data[i] = greatest;
  }
}
ZOO_BUG(pool_setting, MaxPool, "max_pool",
        R"({"dtypes": ["f32"], "rank": [3, 3]})");

}  // namespace
}  // namespace zoo
