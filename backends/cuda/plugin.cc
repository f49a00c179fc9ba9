// The plug-in's entry point. Nothing here calls CUDA.
#include <tensorcheck/kernel_list.h>

#include "backends/cuda/catalog.h"

#ifdef TENSORCHECK_CUDA_VENDOR
#include "backends/cuda/vendor/vendor.h"
#endif

namespace tc::cuda {

TENSORCHECK_PLUGIN(kernels) {
  Catalog catalog(kernels);
  for (auto* add : {AddUnary, AddBinary, AddCast, AddReduction, AddScan,
                    AddNormalization, AddMovement, AddWindow, AddAttention}) {
    add(catalog);
  }
#ifdef TENSORCHECK_CUDA_VENDOR
  tc_cuda::AddVendorKernels(kernels);
#endif
}

}  // namespace tc::cuda
