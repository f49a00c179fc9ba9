// Primitives of whole blocks, whose error is measured against a norm.
#ifndef ORACLE_GRAD_TRANSFORMS_H_
#define ORACLE_GRAD_TRANSFORMS_H_

#include "oracle/expr/expr.h"

namespace tc {

// Neither direction is scaled, and no axis of a block may be empty.
// Over the last `axes` axes. x or the output must be complex.
Expr FourierTransform(const Expr& x, int axes, bool inverse);
// Of [..., n, 2], which holds real and imaginary parts. It has gradients.
Expr FourierTransformOfParts(const Expr& parts, bool inverse);

// Of [..., n, n].
Expr MatrixInverse(const Expr& a);
Expr Determinant(const Expr& a);

}  // namespace tc

#endif  // ORACLE_GRAD_TRANSFORMS_H_
