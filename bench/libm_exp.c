/* The C library's expf as a plug-in, for timing --exhaustive. */
#include <math.h>
#include <tensorcheck/plugin.h>

static tc_status RunExp(const tc_call* call, void* user) {
  (void)user;
  const DLTensor* input = &call->inputs[0];
  const float* x = input->data;
  float* y = call->outputs[0].data;
  int64_t size = 1;
  for (int axis = 0; axis < input->ndim; ++axis) size *= input->shape[axis];
  for (int64_t i = 0; i < size; ++i) y[i] = expf(x[i]);
  return TC_OK;
}

static const tc_kernel kExp = {
    .struct_size = sizeof(tc_kernel),
    .name = "expf",
    .op = "exp",
    .contract = "{\"dtypes\": [\"f32\"]}",
    .run = RunExp,
};

const tc_kernel* tensorcheck_kernel_v1(size_t index) {
  return index == 0 ? &kExp : NULL;
}
