// Primitives that are built of others, but have a derivative rule of their own:
// their steps would invent kinks, or hide the formula that kernels use. The
// axes that they reduce stay, with extent 1.
#ifndef ORACLE_GRAD_COMPOUNDS_H_
#define ORACLE_GRAD_COMPOUNDS_H_

#include "oracle/expr/expr.h"

namespace tc {

Expr Softmax(const Expr& x, const Ints& axes);
Expr LogSoftmax(const Expr& x, const Ints& axes);
Expr LogSumExp(const Expr& x, const Ints& axes);
// Of lines that each hold a finite value. It does not widen the error that x
// comes with, as the other does threefold, so it suits a recurrence.
Expr SteadyLogSumExp(const Expr& x, const Ints& axes);
Expr Norm(const Expr& x, const Ints& axes);

// x less its mean, and the sum of the squares of that.
struct Deviations {
  Expr deviations;
  Expr squares;
};
Deviations DeviationsFromMean(const Expr& x, const Ints& axes);

// Dots(a, b) * scale, with the scale taken at any point.
Expr ScaledDots(const Expr& a, const Expr& b, double scale);

// The rows of values [batch..., n, e], weighted by the softmax of scores
// [batch..., m, n], as a flash kernel may add them up.
Expr SoftmaxAverage(const Expr& scores, const Expr& values);

// [batch..., m, k] times [batch..., k, n]. Where a is a softmax it is the
// above.
Expr MatrixProduct(const Expr& a, const Expr& b);

// Element i of the result is element order[i] of x, whose rank is 1. Elements
// of the result that have one number in ties could have come in any order. That
// number is the place of one of them.
Expr Reordered(const Expr& x, const Ints& order, const Ints& ties);

}  // namespace tc

#endif  // ORACLE_GRAD_COMPOUNDS_H_
