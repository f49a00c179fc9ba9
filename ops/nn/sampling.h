// For ops whose attribute `size` gives the last extents of their output.
#ifndef OPS_NN_SAMPLING_H_
#define OPS_NN_SAMPLING_H_

#include "ops/common/layers.h"

namespace tc {

// Sets it to about own. False if the contract allows none of that length.
bool DrawSize(Draft& draft, Ints own);

// It has two entries, which are drawn up to most, and follow the leading ones.
Op WithPlanarSize(Op op, Shape (*leading)(const Form&), int64_t most);

}  // namespace tc

#endif  // OPS_NN_SAMPLING_H_
