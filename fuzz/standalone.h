// A plain libFuzzer program: its kernels run in the one process, and the first
// finding ends it.
#ifndef FUZZ_STANDALONE_H_
#define FUZZ_STANDALONE_H_

#include <functional>
#include <string>

#include "run/run.h"

namespace tc {

// Makes the kernels libFuzzer's target. on_finding is not to return.
void StandAlone(Backend backend, const Filters& filters,
                std::function<void(const KernelResult&)> on_finding);

}  // namespace tc

#endif  // FUZZ_STANDALONE_H_
