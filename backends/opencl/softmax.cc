// A softmax along one axis of a matrix, with a work-group for each line.
#include <tensorcheck/opencl.h>

#include "catalog.h"
#include "typed.h"

namespace tc_opencl {
namespace {

// fmax drops a NaN, which then spreads through the sum.
constexpr const char* kSoftmaxSource = R"(
kernel void softmax(global const data* x, long x_at, long2 x_strides,
                    global data* y, long y_at, long2 y_strides, long n) {
  local real slots[GROUP];
  const long line = get_global_id(1);
  x_at += line * x_strides.x;
  y_at += line * y_strides.x;
  real greatest = -INFINITY;
  for (long i = get_local_id(0); i < n; i += GROUP)
    greatest = fmax(greatest, LOAD(x, x_at + i * x_strides.y));
  greatest = reduce_group(slots, greatest, true);
  real sum = 0;
  for (long i = get_local_id(0); i < n; i += GROUP)
    sum += exp(LOAD(x, x_at + i * x_strides.y) - greatest);
  sum = reduce_group(slots, sum, false);
  for (long i = get_local_id(0); i < n; i += GROUP) {
    const real term = exp(LOAD(x, x_at + i * x_strides.y) - greatest);
    STORE(y, y_at + i * y_strides.y, term / sum);
  }
})";

void Softmax(const tc::Call& call) {
  const tc_call& raw = call.raw();
  const tc::View<void> x(raw.inputs[0]), y(raw.outputs[0]);
  if (x.size() == 0) return;
  const int axis = static_cast<int>(call.Int("axis"));
  tc::opencl::Launch(
      call, Typed(call, kSoftmaxSource, "softmax"),
      {{kGroup, x.dim(1 - axis)}, {kGroup, 1}}, StartOf(raw.inputs[0]),
      cl_long2{{x.stride(1 - axis), x.stride(axis)}}, StartOf(raw.outputs[0]),
      cl_long2{{y.stride(1 - axis), y.stride(axis)}}, x.dim(axis));
}

}  // namespace

// OpenCL allows exp an error of 3 ulps.
void AddSoftmax(tc::KernelList& kernels) {
  Add(kernels, "opencl.softmax", "softmax", R"(
      "dtypes": ["f16", "f32", "f64"], "rank": 2, "ulps": 3, "layouts":
      ["strided", "expanded", "reversed", "strided_output", "unaligned",
       "in_place"])",
      Softmax);
}

}  // namespace tc_opencl
