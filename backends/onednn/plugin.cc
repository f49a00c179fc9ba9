// The plug-in's entry point.
#include <tensorcheck/kernel_list.h>

#include "backends/onednn/catalog.h"

namespace tc::onednn {

TENSORCHECK_PLUGIN(kernels) {
  Catalog catalog(kernels);
  for (auto* add :
       {AddEltwise, AddReduction, AddSoftmax, AddNormalization, AddProduct,
        AddConvolution, AddPooling, AddResampling, AddRecurrent}) {
    add(catalog);
  }
}

}  // namespace tc::onednn
