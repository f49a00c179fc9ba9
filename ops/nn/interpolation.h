// Reading between the elements of a tensor.
#ifndef OPS_NN_INTERPOLATION_H_
#define OPS_NN_INTERPOLATION_H_

#include "ops/common/layers.h"

namespace tc {

// Linear, at coordinates [s] along one axis of x, with zeros outside.
Expr InterpolatedAlong(const Expr& x, int axis, const Expr& coordinates);

// x [n, c, h, w] at the points images [s], rows [s] and columns [s], with zeros
// outside. It gives [c, s].
Expr Bilinear(const Expr& x, const Ints& images, const Expr& rows,
              const Expr& columns);

// 0, 1, ..., count - 1, each that many times.
Ints Repeated(int64_t count, int64_t times);

}  // namespace tc

#endif  // OPS_NN_INTERPOLATION_H_
