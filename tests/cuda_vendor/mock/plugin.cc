// The back end's kernels that call libraries, with as much of CUDA's runtime as
// they use. MOCK_SM is the GPU's compute capability.
#include <cuda_runtime_api.h>
#include <tensorcheck/kernel_list.h>

#include <cstring>

#include "backends/cuda/vendor/divide.h"
#include "backends/cuda/vendor/kernel.h"
#include "tests/cuda_vendor/mock/mock.h"

extern "C" int cuMemAlloc_v2(void** address, size_t bytes);

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cudaError_t cudaGetLastError() { return cudaSuccess; }

const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorInsufficientDriver
             ? "CUDA driver version is insufficient for CUDA runtime version"
             : "out of memory";
}

cudaError_t cudaGetDevice(int* device) {
  *device = stand_in::CurrentDevice();
  return static_cast<cudaError_t>(mock::Setting(__func__));
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
  const int capability = mock::Setting("MOCK_SM");
  *value = attribute == cudaDevAttrComputeCapabilityMajor ? capability / 10
                                                          : capability % 10;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** memory, size_t bytes) {
  return cuMemAlloc_v2(memory, bytes) == 0 ? cudaSuccess
                                           : cudaErrorMemoryAllocation;
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t) {
  stand_in::Launch(
      [=] { std::memset(stand_in::Resolve(to, bytes), value, bytes); });
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes,
                            cudaMemcpyKind, cudaStream_t) {
  stand_in::Launch([=] {
    std::memcpy(stand_in::Resolve(to, bytes), stand_in::Resolve(from, bytes),
                bytes);
  });
  return cudaSuccess;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace tc_cuda::vendor {

template <typename Real>
void DivideLater(Real* values, size_t count, Real divisor) {
  stand_in::Launch([=] {
    for (size_t i = 0; i < count; ++i) stand_in::At(values + i) /= divisor;
  });
}

void Divide(float* values, size_t count, float divisor,
            cudaStream_t /*stream*/) {
  DivideLater(values, count, divisor);
}
void Divide(double* values, size_t count, double divisor,
            cudaStream_t /*stream*/) {
  DivideLater(values, count, divisor);
}

TENSORCHECK_PLUGIN(kernels) {
  for (auto* add : {AddCublas, AddCublasLt, AddCudnn, AddCufft}) add(kernels);
}

}  // namespace tc_cuda::vendor
