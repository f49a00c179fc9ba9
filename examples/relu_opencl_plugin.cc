#include <tensorcheck/kernel_list.h>
#include <tensorcheck/opencl.h>

const tc_device* tensorcheck_device_v1(size_t index) {
  return index == 0 ? &tc::opencl::kDevice : nullptr;
}

constexpr const char* kSource = R"(
kernel void relu(global const float* x, global float* y, long n) {
  const long i = get_global_id(0);
  if (i < n) y[i] = x[i] < 0 ? 0 : x[i];
})";

TENSORCHECK_PLUGIN(kernels) {
  const auto relu = [](const tc::Call& call) {
    const auto x = call.Input<float>(0);
    tc::opencl::Launch(call, {kSource, "relu"},
                       {.items = {x.size()}, .group = {64}}, x,
                       call.Output<float>(0), x.size());
  };
  kernels.Add("my_relu", "relu", R"({"dtypes": ["f32"], "device": "opencl"})",
              relu);
}
