/* A plug-in in plain C, which links against nothing. From the project's root:
 *
 *   cc -shared -fPIC -Iinclude examples/relu_plugin.c -o relu.so
 *   build/tensorcheck run --backend ./relu.so
 *
 * To see a finding, write `x[i] > 0 ? x[i] : 0`, which loses a NaN. */
#include <tensorcheck/plugin.h>

static void my_relu(const float* x, float* y, int64_t size) {
  for (int64_t i = 0; i < size; ++i) y[i] = x[i] < 0 ? 0 : x[i];
}

/* Tensors are dense and row-major, unless the contract allows more. */
static tc_status RunRelu(const tc_call* call, void* user) {
  (void)user;
  const DLTensor* x = &call->inputs[0];
  int64_t size = 1;
  for (int axis = 0; axis < x->ndim; ++axis) size *= x->shape[axis];
  my_relu(x->data, call->outputs[0].data, size);
  return TC_OK;
}

static const tc_kernel kRelu = {
    .struct_size = sizeof(tc_kernel),
    .name = "my_relu",
    .op = "relu",
    .contract = "{\"dtypes\": [\"f32\"], \"layouts\": [\"in_place\"]}",
    .run = RunRelu,
};

const tc_kernel* tensorcheck_kernel_v1(size_t index) {
  return index == 0 ? &kRelu : NULL;
}
