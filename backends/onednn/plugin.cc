// The plug-in's entry point.
#include <tensorcheck/plugin.h>

#include "backends/onednn/catalog.h"

namespace tc::onednn {
namespace {

struct FullCatalog : Catalog {
  FullCatalog() {
    for (auto* add :
         {AddEltwise, AddReduction, AddSoftmax, AddNormalization, AddProduct,
          AddConvolution, AddPooling, AddResampling, AddRecurrent}) {
      add(*this);
    }
  }
};

}  // namespace
}  // namespace tc::onednn

const tc_kernel* tensorcheck_kernel_v1(size_t index) {
  static const tc::onednn::FullCatalog catalog;
  return catalog.At(index);
}
