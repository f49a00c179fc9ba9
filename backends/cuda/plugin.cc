// The plug-in's entry point. Nothing here calls CUDA.
#include <tensorcheck/kernel_list.h>

#include "backends/cuda/catalog.h"

#ifdef TENSORCHECK_CUDA_VENDOR
#include "backends/cuda/vendor/vendor.h"
#endif

namespace tc::cuda {

TENSORCHECK_PLUGIN(kernels) {
  Catalog catalog(kernels);
  for (auto* add :
       {AddUnary, AddBinary, AddCast, AddReduction, AddScan, AddNormalization,
        AddMovement, AddWindow, AddMatmul, AddAttention}) {
    add(catalog);
  }
#ifdef TENSORCHECK_CUDA_VENDOR
  tc_cuda::AddVendorKernels(kernels);
#elif !defined(TENSORCHECK_CUDA_EMULATED)
  // It stands for them all, so that a check of every kernel misses them.
  kernels.Add(
      "cublas.matmul", "matmul", R"({"device": "cuda", "dtypes": ["f32"]})",
      [](const Call&) {
        throw Unavailable(
            "the back end was built without the headers of NVIDIA's libraries");
      });
#endif
}

}  // namespace tc::cuda
