// The plug-in's entry point.
#include <tensorcheck/kernel_list.h>

#include "backends/eigen/catalog.h"

namespace tc::eigen {

TENSORCHECK_PLUGIN(kernels) {
  Catalog catalog(kernels);
  for (auto* add :
       {AddUnary, AddSpecial, AddPredicate, AddActivation, AddBinary,
        AddBroadcast, AddCast, AddReduction, AddStatistics, AddScan,
        AddNormalization, AddContraction, AddWindow, AddMovement,
        AddArrangement, AddIndexing, AddTransform}) {
    add(catalog);
  }
}

}  // namespace tc::eigen
