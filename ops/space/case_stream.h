// The seeded cases of one kernel and dtype.
#ifndef OPS_SPACE_CASE_STREAM_H_
#define OPS_SPACE_CASE_STREAM_H_

#include <algorithm>
#include <cstdint>
#include <tuple>

#include "gen/choices/choices.h"
#include "ops/space/space.h"
#include "tensor/shape.h"

namespace tc {

struct CaseStream {
  Choices ChoicesOf(int64_t index) const {
    Choices choices(Combine(seed, index),
                    std::min(SizeOfCase(index), most_elements));
    // Sizes recur at other intervals, so these come at every size.
    if (index >= 20 && index % 7 == 3) choices.AimAtSharpness();
    return choices;
  }

  auto fields() { return std::tie(seed, dtype, most_elements); }

  uint64_t seed = 0;
  DType dtype = f32;
  int64_t most_elements = kOrdinaryElements;
};

// Not from the kernel's name, so that two kernels with one contract can be
// compared on the same cases.
inline CaseStream StreamFor(uint64_t seed, const Op& op, DType dtype,
                            int64_t max_elements) {
  return {CombineText(CombineText(seed, op.name), Name(dtype)), dtype,
          max_elements};
}

}  // namespace tc

#endif  // OPS_SPACE_CASE_STREAM_H_
