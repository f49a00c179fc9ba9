// A plug-in that brings its own ops, and still links against nothing. From the
// project's root:
//
//   c++ -std=c++20 -shared -fPIC -Iinclude -o swiglu.so
//       examples/swiglu_plugin.cc examples/fused_ops.cc
//   build/tensorcheck run --backend ./swiglu.so
//   build/tensorcheck audit --define ./swiglu.so --op 'swiglu*'
#include <tensorcheck/plugin.h>

#include <iterator>

#include "swiglu.h"

namespace {

template <void (*kKernel)(const tc::Call&)>
tc_status Run(const tc_call* call, void* /*user*/) {
  kKernel(tc::Call(*call));
  return TC_OK;
}

constexpr char kContract[] = R"({"dtypes": ["f32"]})";
constexpr tc_kernel kKernels[] = {
    {sizeof(tc_kernel), "my_swiglu", "swiglu", kContract, Run<SwiGlu>, nullptr},
    {sizeof(tc_kernel), "my_swiglu_backward", "swiglu.vjp", kContract,
     Run<SwiGluBackward>, nullptr},
};

}  // namespace

const tc_kernel* tensorcheck_kernel_v1(size_t index) {
  return index < std::size(kKernels) ? &kKernels[index] : nullptr;
}
