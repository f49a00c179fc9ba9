/* Right and wrong kernels for the command line's tests. Setting TEST_CONTRACT
 * replaces the contract of the first, and TEST_ANY_SIZE lifts the limit of the
 * third. */
#include <math.h>
#include <stdlib.h>
#include <tensorcheck/plugin.h>

static int64_t Size(const tc_call* call) {
  int64_t size = 1;
  for (int i = 0; i < call->inputs[0].ndim; ++i)
    size *= call->inputs[0].shape[i];
  return size;
}

static tc_status Right(const tc_call* call, void* user) {
  (void)user;
  const float* x = call->inputs[0].data;
  float* y = call->outputs[0].data;
  for (int64_t i = 0; i < Size(call); ++i) y[i] = -x[i];
  return TC_OK;
}

static tc_status LosesNan(const tc_call* call, void* user) {
  Right(call, user);
  float* y = call->outputs[0].data;
  for (int64_t i = 0; i < Size(call); ++i) {
    if (isnan(y[i])) y[i] = 0;
  }
  return TC_OK;
}

static tc_status Aborts(const tc_call* call, void* user) {
  if (Size(call) >= 3) abort();
  return Right(call, user);
}

static tc_status Declines(const tc_call* call, void* user) {
  (void)call;
  (void)user;
  return TC_UNSUPPORTED;
}

static const char kContract[] =
    "{\"dtypes\": [\"f32\"], \"max_elements\": 256}";

const tc_kernel* tensorcheck_kernel_v1(size_t index) {
  static tc_kernel kernels[] = {
      {sizeof(tc_kernel), "right", "negative", kContract, Right, NULL},
      {sizeof(tc_kernel), "aborts", "negative", kContract, Aborts, NULL},
      {sizeof(tc_kernel), "loses_nan", "negative", kContract, LosesNan, NULL},
      {sizeof(tc_kernel), "declines", "abs", kContract, Declines, NULL},
      {sizeof(tc_kernel), "novel", "no_such_op", kContract, Right, NULL},
  };
  if (getenv("TEST_ANY_SIZE") != NULL)
    kernels[2].contract = "{\"dtypes\": [\"f32\"]}";
  const char* contract = getenv("TEST_CONTRACT");
  if (contract != NULL) kernels[0].contract = contract;
  return index < sizeof(kernels) / sizeof(kernels[0]) ? &kernels[index] : NULL;
}
