#include "fuzz/targets.h"

#include "fuzz/search/input.h"
#include "run/select.h"

namespace tc {

Targets::Targets(const Backend& backend, const Filters& filters) {
  for (const Kernel* kernel : SelectKernels(backend, filters)) {
    WithContext(kernel->name, [&] { RequireOp(kernel->op); });
    const Contract contract = WithContext("the contract of " + kernel->name,
                                          [&] { return kernel->contract(); });
    for (const DType dtype : contract.dtypes) {
      list.push_back({kernel, dtype});
      keys.push_back(KeyOf(kernel->name, dtype));
    }
  }
  if (list.empty()) Fail("no selected kernel has a dtype");
}

}  // namespace tc
