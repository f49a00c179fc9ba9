/* OpenBLAS's sgemm as a plug-in, for timing checks of large cases. */
#include <string.h>
#include <tensorcheck/plugin.h>

enum { kRowMajor = 101, kAsItIs = 111, kTransposed = 112 };

/* Declared here, so that the linter needs no BLAS. */
void cblas_sgemm(int order, int transpose_a, int transpose_b, int m, int n,
                 int k, float alpha, const float* a, int lda, const float* b,
                 int ldb, float beta, float* c, int ldc);

static int IsSet(const tc_call* call, const char* name) {
  for (size_t i = 0; i < call->attr_count; ++i) {
    if (strcmp(call->attrs[i].name, name) == 0)
      return call->attrs[i].ints[0] != 0;
  }
  return 0;
}

static int LeadingDimension(const DLTensor* matrix) {
  return matrix->shape[1] > 0 ? (int)matrix->shape[1] : 1;
}

static tc_status RunSgemm(const tc_call* call, void* user) {
  (void)user;
  const DLTensor* a = &call->inputs[0];
  const DLTensor* b = &call->inputs[1];
  const DLTensor* c = &call->outputs[0];
  const int transpose_a = IsSet(call, "transpose_a");
  cblas_sgemm(kRowMajor, transpose_a ? kTransposed : kAsItIs,
              IsSet(call, "transpose_b") ? kTransposed : kAsItIs,
              (int)c->shape[0], (int)c->shape[1], (int)a->shape[!transpose_a],
              1, a->data, LeadingDimension(a), b->data, LeadingDimension(b), 0,
              c->data, LeadingDimension(c));
  return TC_OK;
}

static const tc_kernel kKernels[] = {
    {.struct_size = sizeof(tc_kernel),
     .name = "sgemm",
     .op = "matmul",
     .contract = "{\"dtypes\": [\"f32\"], \"rank\": [2, 2]}",
     .run = RunSgemm},
    {.struct_size = sizeof(tc_kernel),
     .name = "sgemm_4096",
     .op = "matmul",
     .contract = "{\"dtypes\": [\"f32\"], \"rank\": [2, 2], "
                 "\"dims\": {\"*\": {\"in\": [4096]}}}",
     .run = RunSgemm}};

const tc_kernel* tensorcheck_kernel_v1(size_t index) {
  return index < 2 ? &kKernels[index] : NULL;
}
