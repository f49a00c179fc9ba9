// A plug-in of one kernel, which the build names.
#include <tensorcheck/kernel_list.h>

namespace mine {

TENSORCHECK_PLUGIN(kernels) {
  kernels.Add(KERNEL_NAME, "relu", "{}", [](const tc::Call&) {});
}

}  // namespace mine
