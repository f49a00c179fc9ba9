// The order of some values.
#ifndef OPS_REDUCE_ORDERING_H_
#define OPS_REDUCE_ORDERING_H_

#include <tensorcheck/tensor.h>
#include <cstdint>

namespace tc {

// For each of the first `count` places in order along the axis, where along its
// line that element comes from. Of equals, the first comes first.
Tensor SortedPlaces(const Tensor& x, int64_t axis, int64_t count,
                    bool descending);

}  // namespace tc

#endif  // OPS_REDUCE_ORDERING_H_
