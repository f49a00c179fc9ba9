/* Kernels of `take` on vectors, for the command line's tests of invalid cases.
 */
#include <tensorcheck/plugin.h>

/* With a user pointer, it forgets to check the axis. */
static tc_status Take(const tc_call* call, void* user) {
  const int64_t axis = call->attrs[0].ints[0];
  if (axis != 0) return user == NULL ? TC_INVALID_ARGUMENT : TC_OK;
  const int64_t n = call->inputs[0].shape[0];
  const int64_t* indices = call->inputs[1].data;
  int64_t count = 1;
  for (int i = 0; i < call->inputs[1].ndim; ++i) {
    count *= call->inputs[1].shape[i];
  }
  for (int64_t i = 0; i < count; ++i) {
    if (indices[i] < -n || indices[i] >= n) return TC_INVALID_ARGUMENT;
  }
  const float* x = call->inputs[0].data;
  float* y = call->outputs[0].data;
  for (int64_t i = 0; i < count; ++i) y[i] = x[(indices[i] + n) % n];
  return TC_OK;
}

#define CONTRACT(validates)                                           \
  "{\"dtypes\": [\"f32\"], \"rank\": [1, 1], \"max_elements\": 256, " \
  "\"validates\": " #validates "}"

const tc_kernel* tensorcheck_kernel_v1(size_t index) {
  static tc_kernel kernels[] = {
      {sizeof(tc_kernel), "careful", "take", CONTRACT(true), Take, NULL},
      {sizeof(tc_kernel), "careless", "take", CONTRACT(true), Take, kernels},
      {sizeof(tc_kernel), "trusting", "take", CONTRACT(false), Take, kernels},
  };
  return index < sizeof(kernels) / sizeof(kernels[0]) ? &kernels[index] : NULL;
}
