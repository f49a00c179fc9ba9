// The kernels and dtypes that the inputs of a plain libFuzzer program are for.
#ifndef FUZZ_TARGETS_H_
#define FUZZ_TARGETS_H_

#include <cstdint>
#include <vector>

#include "run/run.h"

namespace tc {

struct Targets {
  struct Target {
    const Kernel* kernel;
    DType dtype;
  };

  // Throws for a kernel of an unknown op, which would go unchecked.
  Targets(const Backend& backend, const Filters& filters);

  std::vector<Target> list;
  std::vector<uint32_t> keys;
};

}  // namespace tc

#endif  // FUZZ_TARGETS_H_
