// A batched matrix product, through tiles in local memory.
#include <tensorcheck/opencl.h>

#include <cstdint>
#include <string>
#include <utility>

#include "catalog.h"
#include "typed.h"

namespace tc_opencl {
namespace {

constexpr int64_t kTile = 8;

// Strides are those of the batch, the row and the column.
constexpr const char* kMatmulSource = R"(
kernel void matmul(global const data* a, long a_at, long4 a_strides,
                   global const data* b, long b_at, long4 b_strides,
                   global data* y, long y_at, long4 y_strides,
                   long m, long n, long k) {
  local real a_tile[TILE][TILE];
  local real b_tile[TILE][TILE];
  const int i = get_local_id(1), j = get_local_id(0);
  const long row = get_global_id(1), column = get_global_id(0);
  const long batch = get_global_id(2);
  a_at += batch * a_strides.x + row * a_strides.y;
  b_at += batch * b_strides.x + column * b_strides.z;
  real sum = 0;
  for (long first = 0; first < k; first += TILE) {
    a_tile[i][j] = row < m && first + j < k
                       ? LOAD(a, a_at + (first + j) * a_strides.z) : 0;
    b_tile[i][j] = column < n && first + i < k
                       ? LOAD(b, b_at + (first + i) * b_strides.y) : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 0; step < TILE; ++step)
      sum += a_tile[i][step] * b_tile[step][j];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  y_at += batch * y_strides.x + row * y_strides.y + column * y_strides.z;
  if (row < m && column < n) STORE(y, y_at, sum);
})";

cl_long4 MatrixStrides(const tc::View<void>& matrix, bool transposed) {
  const bool has_batches = matrix.rank() == 3 && matrix.dim(0) != 1;
  cl_long4 strides = {{has_batches ? matrix.stride(0) : 0, matrix.stride(-2),
                       matrix.stride(-1), 0}};
  if (transposed) std::swap(strides.s[1], strides.s[2]);
  return strides;
}

void Matmul(const tc::Call& call) {
  const tc_call& raw = call.raw();
  const tc::View<void> a(raw.inputs[0]), b(raw.inputs[1]), y(raw.outputs[0]);
  const bool transpose_a = call.Int("transpose_a") != 0;
  tc::opencl::Kernel kernel = Typed(call, kMatmulSource, "matmul");
  kernel.options += " -DTILE=" + std::to_string(kTile);
  tc::opencl::Launch(
      call, kernel,
      {{y.dim(-1), y.dim(-2), y.rank() == 3 ? y.dim(0) : 1}, {kTile, kTile, 1}},
      StartOf(raw.inputs[0]), MatrixStrides(a, transpose_a),
      StartOf(raw.inputs[1]), MatrixStrides(b, call.Int("transpose_b") != 0),
      StartOf(raw.outputs[0]), MatrixStrides(y, false), y.dim(-2), y.dim(-1),
      a.dim(transpose_a ? -2 : -1));
}

}  // namespace

void AddMatmul(tc::KernelList& kernels) {
  Add(kernels, "opencl.matmul", "matmul", R"(
      "dtypes": ["f16", "f32", "f64"], "rank": [2, 3], "layouts":
      ["strided", "expanded", "reversed", "strided_output", "unaligned"])",
      Matmul);
}

}  // namespace tc_opencl
