/* A kernel for the CPU and one for a device, of scalars alone. */
#include <string.h>
#include <tensorcheck/plugin.h>

static tc_status Copy(const tc_call* call, void* user) {
  (void)user;
  memcpy(call->outputs[0].data, call->inputs[0].data, sizeof(float));
  return TC_OK;
}

#define SCALARS "\"dtypes\": [\"f32\"], \"rank\": [0, 0]"

static const tc_kernel kKernels[] = {
    {sizeof(tc_kernel), "on_cpu", "copy", "{" SCALARS "}", Copy, NULL},
    {sizeof(tc_kernel), "on_device", "copy",
     "{" SCALARS ", \"device\": \"cuda\"}", Copy, NULL},
};

const tc_kernel* tensorcheck_kernel_v1(size_t index) {
  return index < 2 ? &kKernels[index] : NULL;
}
