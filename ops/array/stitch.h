// dynamic_stitch, whose output has as many rows as its indices name.
#ifndef OPS_ARRAY_STITCH_H_
#define OPS_ARRAY_STITCH_H_

#include "ops/core/op.h"

namespace tc {

Op DynamicStitch();

}  // namespace tc

#endif  // OPS_ARRAY_STITCH_H_
