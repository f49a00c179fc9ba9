#include <tensorcheck/kernel_list.h>
#include <tensorcheck/opencl.h>

#include "catalog.h"

const tc_device* tensorcheck_device_v1(size_t index) {
  return index == 0 ? &tc::opencl::kDevice : nullptr;
}

TENSORCHECK_PLUGIN(kernels) {
  tc_opencl::AddMatmul(kernels);
  tc_opencl::AddSoftmax(kernels);
  tc_opencl::AddSum(kernels);
#ifdef TENSORCHECK_HAS_CLBLAST
  tc_opencl::AddVectorRoutines(kernels);
  tc_opencl::AddMatrixRoutines(kernels);
  tc_opencl::AddWindowRoutines(kernels);
#endif
}
