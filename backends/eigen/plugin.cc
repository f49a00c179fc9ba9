// The plug-in's entry point.
#include <tensorcheck/plugin.h>

#include "backends/eigen/catalog.h"

namespace tc::eigen {
namespace {

struct FullCatalog : Catalog {
  FullCatalog() {
    for (auto* add :
         {AddUnary, AddSpecial, AddPredicate, AddActivation, AddBinary,
          AddBroadcast, AddCast, AddReduction, AddStatistics, AddScan,
          AddNormalization, AddContraction, AddWindow, AddMovement,
          AddArrangement, AddIndexing, AddTransform}) {
      add(*this);
    }
  }
};

}  // namespace
}  // namespace tc::eigen

const tc_kernel* tensorcheck_kernel_v1(size_t index) {
  static const tc::eigen::FullCatalog catalog;
  return catalog.At(index);
}
