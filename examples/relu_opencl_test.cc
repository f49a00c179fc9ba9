// Checks an OpenCL kernel from GoogleTest. With no device the test is skipped.
#include <tensorcheck/gtest.h>
#include <tensorcheck/opencl.h>

const tc_device* tensorcheck_device_v1(size_t index) {
  return index == 0 ? &tc::opencl::kDevice : nullptr;
}

namespace {

// It takes offsets, so its tensors need not be aligned.
constexpr const char* kRelu = R"(
kernel void relu(global const float* x, long x_offset,
                 global float* y, long y_offset, long n) {
  const long i = get_global_id(0);
  if (i < n) y[y_offset + i] = x[x_offset + i] < 0 ? 0 : x[x_offset + i];
})";

TENSORCHECK_TEST(MyKernels, ReluOnDevice, "relu",
                 {.dtypes = {tc::f32},
                  .device = "opencl",
                  .layouts = {"unaligned"}}) {
  const auto x = call.Input<float>(0);
  tc::opencl::Launch(call, {kRelu, "relu"},
                     {.items = {x.size()}, .group = {64}},
                     tc::opencl::PlaceOf(x),
                     tc::opencl::PlaceOf(call.Output<float>(0)), x.size());
}

}  // namespace
