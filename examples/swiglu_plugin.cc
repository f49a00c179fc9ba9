// A plug-in that brings its own ops, and still links against nothing. From the
// project's root:
//
//   c++ -std=c++20 -shared -fPIC -Iinclude -o swiglu.so
//       examples/swiglu_plugin.cc examples/fused_ops.cc
//   build/tensorcheck run --backend ./swiglu.so
//   build/tensorcheck audit --define ./swiglu.so --op 'swiglu*'
#include <tensorcheck/kernel_list.h>

#include "swiglu.h"

TENSORCHECK_PLUGIN(kernels) {
  const char* contract = R"({"dtypes": ["f32"]})";
  kernels.Add("my_swiglu", "swiglu", contract, SwiGlu);
  kernels.Add("my_swiglu_backward", "swiglu.vjp", contract, SwiGluBackward);
}
