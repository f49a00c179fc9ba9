/* A kernel for the CPU and one for a device, of empty tensors alone. */
#include <tensorcheck/plugin.h>

static tc_status DoNothing(const tc_call* call, void* user) {
  (void)call;
  (void)user;
  return TC_OK;
}

#define EMPTY "\"dtypes\": [\"f32\"], \"dims\": {\"0\": {\"max\": 0}}"

static const tc_kernel kKernels[] = {
    {sizeof(tc_kernel), "on_cpu", "copy", "{" EMPTY "}", DoNothing, NULL},
    {sizeof(tc_kernel), "on_device", "copy",
     "{" EMPTY ", \"device\": \"cuda\"}", DoNothing, NULL},
};

const tc_kernel* tensorcheck_kernel_v1(size_t index) {
  return index < 2 ? &kKernels[index] : NULL;
}
