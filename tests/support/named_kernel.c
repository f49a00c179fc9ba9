/* One kernel, with several faults, whose name is KERNEL_NAME. */
#include <math.h>
#include <stdlib.h>
#include <tensorcheck/plugin.h>

static double Wrongly(double x) {
  return isfinite(x) && x != 1.375 && x != 0x1.6p100 ? -x : 0;
}

static tc_status Negate(const tc_call* call, void* user) {
  (void)user;
  int64_t size = 1;
  for (int i = 0; i < call->inputs[0].ndim; ++i)
    size *= call->inputs[0].shape[i];
  const void* x = call->inputs[0].data;
  void* y = call->outputs[0].data;
  for (int64_t i = 0; i < size; ++i) {
    if (call->inputs[0].dtype.bits == 32) {
      ((float*)y)[i] = (float)Wrongly(((const float*)x)[i]);
    } else {
      ((double*)y)[i] = Wrongly(((const double*)x)[i]);
    }
  }
  return TC_OK;
}

const tc_kernel* tensorcheck_kernel_v1(size_t index) {
  static const char kContract[] =
      "{\"dtypes\": [\"f32\", \"f64\"], \"max_elements\": 16}";
  static tc_kernel kernel = {sizeof(tc_kernel), "",     "negative",
                             kContract,         Negate, NULL};
  const char* name = getenv("KERNEL_NAME");
  kernel.name = name == NULL ? "named" : name;
  return index == 0 ? &kernel : NULL;
}
