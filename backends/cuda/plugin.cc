// The plug-in's entry point. Nothing here calls CUDA.
#include <tensorcheck/plugin.h>

#include "backends/cuda/catalog.h"

#ifdef TENSORCHECK_CUDA_VENDOR
#include "backends/cuda/vendor/vendor.h"
#endif

namespace tc::cuda {
namespace {

struct FullCatalog : Catalog {
  FullCatalog() {
    for (auto* add : {AddUnary, AddBinary, AddCast, AddReduction, AddScan,
                      AddNormalization, AddMovement, AddWindow, AddAttention}) {
      add(*this);
    }
#ifdef TENSORCHECK_CUDA_VENDOR
    for (const tc_kernel& kernel : tc_cuda::VendorKernels()) Adopt(kernel);
#endif
  }
};

}  // namespace
}  // namespace tc::cuda

const tc_kernel* tensorcheck_kernel_v1(size_t index) {
  static const tc::cuda::FullCatalog catalog;
  return catalog.At(index);
}
