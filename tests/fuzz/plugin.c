/* Kernels with no coverage, as a closed library's are. */
#include <math.h>
#include <signal.h>
#include <tensorcheck/plugin.h>

static tc_status Map(const tc_call* call, float (*function)(float)) {
  int64_t size = 1;
  for (int i = 0; i < call->inputs[0].ndim; ++i)
    size *= call->inputs[0].shape[i];
  const float* x = call->inputs[0].data;
  float* y = call->outputs[0].data;
  for (int64_t i = 0; i < size; ++i) y[i] = function(x[i]);
  return TC_OK;
}

/* Its error rises to a narrow peak, which lies at no constant of its code. */
static float Peaked(float x) {
  static volatile int thousandths = 37613;
  const double distance = fabs(x - thousandths / 1000.0);
  const double error = distance < 30 ? 1e-6 / (1 + log1p(distance * 1e5)) : 0;
  return (float)(sqrt((double)x) * (1 + error));
}

static float ThreeFaults(float x) {
  if (isinf(x)) raise(x > 0 ? SIGABRT : SIGSEGV);
  return isnan(x) ? 0 : -x;
}

static float Hangs(float x) {
  for (volatile int stuck = isnan(x); stuck;) {
  }
  return -x;
}

static float Sentinel(float x) { return x == -9999.9F ? x : -x; }

#define KERNEL(name)                                            \
  static tc_status Run##name(const tc_call* call, void* user) { \
    (void)user;                                                 \
    return Map(call, name);                                     \
  }
KERNEL(Peaked)
KERNEL(ThreeFaults)
KERNEL(Hangs)
KERNEL(Sentinel)

static const char kSmall[] = "{\"dtypes\": [\"f32\"], \"max_elements\": 256}";

const tc_kernel* tensorcheck_kernel_v1(size_t index) {
  static const tc_kernel kernels[] = {
      {sizeof(tc_kernel), "peaked", "sqrt", kSmall, RunPeaked, NULL},
      {sizeof(tc_kernel), "three_faults", "negative", kSmall, RunThreeFaults,
       NULL},
      {sizeof(tc_kernel), "hangs", "negative", kSmall, RunHangs, NULL},
      {sizeof(tc_kernel), "sentinel", "negative", kSmall, RunSentinel, NULL},
  };
  return index < sizeof(kernels) / sizeof(kernels[0]) ? &kernels[index] : NULL;
}
