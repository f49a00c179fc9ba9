// The primitives of tensor expressions. Evaluating one gives both the exact
// result and what rounding can do to that formula. Nodes know only flat,
// row-major indices, so a reshape is free.
#ifndef ORACLE_EXPR_EXPR_H_
#define ORACLE_EXPR_EXPR_H_

#include <tensorcheck/expr.h>
#include <tensorcheck/tensor.h>

#include <cstdint>
#include <vector>

#include "oracle/expr/function.h"
#include "tensor/shape.h"

namespace tc {

// Input number `index` of a case. The tensor must outlive the expression.
Expr Input(const Tensor& tensor, int index);
// The real and imaginary parts of a complex input, along a new last axis.
Expr PartsOf(const Expr& input);
// Values that the reference works out itself, such as a mask.
Expr Literal(Tensor tensor);
// A kernel may round a constant to its `accumulate`.
Expr Constant(double value, Shape shape = {});
// A number that an annotation takes, which no kernel holds.
Expr Count(double value);
// 1 / sqrt(value), or 1 / sqrt(value * pi).
Expr InverseRoot(double value, bool times_pi);

// Null unless x is an input or a literal, in any shape.
const Tensor* TensorOf(const Expr& x);
bool IsComplex(const Expr& x);
// Whether a kernel's values for x can differ from the exact ones.
bool Rounds(const Expr& x);

// Elementwise, with NumPy's broadcasting.
Expr Map(Fn fn, const std::vector<Expr>& args);
Expr Select(const Expr& condition, const Expr& a, const Expr& b);
inline Expr Less(const Expr& a, const Expr& b) {
  return Map(Fn::kLess, {a, b});
}
inline Expr IsZero(const Expr& x) { return Map(Fn::kEqual, {x, 0}); }
inline Expr Either(const Expr& a, const Expr& b) {
  return Map(Fn::kEither, {a, b});
}
Expr NextAfter(const Expr& from, const Expr& to, DType dtype);
// To a float it is RoundedTo. To an integer it truncates a float, which is
// unjudged if it does not fit, and wraps an integer.
Expr CastTo(const Expr& x, DType dtype);
// RoundedTo, for the operand of a step that is taken in that dtype.
Expr AsOperandIn(const Expr& x, DType dtype);
// What kSilu or kGelu multiplies x by.
Expr GateOf(Fn activation, const Expr& x);
Shape BroadcastShape(const std::vector<Shape>& shapes);

// x, which a kernel must compute before it goes on: a sum or a product around
// it may not mix in its terms or factors.
Expr Sealed(const Expr& x);
// x as a node of its own, which no product takes apart, to differentiate by.
Expr Distinct(const Expr& x);
// Marks the result of a formula that a kernel need not follow to the letter.
Expr Rearrangeable(const Expr& y);
// Marks the result of an elementwise op of several steps.
Expr Whole(const Expr& y);
Expr AsActivation(const Expr& y);
// x as real numbers, though it and the output are integers.
Expr AsReal(const Expr& x);
// AsReal, unless integers alone can work x out.
Expr AsRealIfNeeded(const Expr& x);
// x, with that dtype or those of other's inputs in place of its own inputs'.
// They set the defaults of `accumulate` and `multiply`.
Expr AsIfOf(const Expr& x, DType dtype);
Expr AsIfOf(const Expr& x, const Expr& other);

// x, off by at most size times accumulate's epsilon, whatever its steps are.
Expr Bounded(const Expr& x, const Expr& size);
// The same, or as far off as its steps allow.
Expr OrBounded(const Expr& x, const Expr& size);

// x, computed once however many passes read it.
Expr Kept(const Expr& x);

// Index maps.

inline constexpr int64_t kOutside = -1;

Expr Broadcast(const Expr& x, const Shape& shape);
Expr Transpose(const Expr& x, const Ints& permutation);
Expr SwapLastTwo(const Expr& x);
// Picks sources[axis] along each axis. kOutside reads as fill.
Expr Gather(const Expr& x, const std::vector<Ints>& sources, double fill = 0);
Expr Take(const Expr& x, int axis, const Ints& sources, double fill = 0);
// [m, n], from the m + n - 1 diagonals: element (i, j) is x[j - i + m - 1].
Expr FromDiagonals(const Expr& x, int64_t m, int64_t n);
Expr Reverse(const Expr& x, int axis);

// Lines.

enum class Reduction : uint8_t {
  kSum,
  // The sum inside a mean, whose terms a kernel may divide first.
  kScaledSum,
  // The same, but kept as a running mean, so that a term of 0 rounds too.
  kRunningSum,
  // Of exponentials whose greatest is 1. A kernel may rescale what it has so
  // far whenever it meets a greater one.
  kRescaledSum,
  kProduct,
  kLogSum,  // log(sum(exp(x))), only in a scan.
  kMax,
  kMin,
};
constexpr bool IsExtreme(Reduction reduction) {
  return reduction == Reduction::kMax || reduction == Reduction::kMin;
}
constexpr bool IsSum(Reduction reduction) {
  return reduction == Reduction::kSum || reduction == Reduction::kScaledSum ||
         reduction == Reduction::kRunningSum ||
         reduction == Reduction::kRescaledSum;
}

// The axes stay, with extent 1.
Expr Reduce(Reduction reduction, const Expr& x, const Ints& axes);
inline Expr Sum(const Expr& x, const Ints& axes) {
  return Reduce(Reduction::kSum, x, axes);
}
Expr Mean(const Expr& x, const Ints& axes,
          Reduction sum = Reduction::kScaledSum);
// A mean that a kernel normalises by, or takes a variance about. That is to be
// as accurate as in `accumulate`, so it may not be worked out in a narrower
// format.
Expr Statistic(const Expr& total, int64_t count);
Expr Scan(Reduction reduction, const Expr& x, int axis, bool exclusive);
// Along the axis, slice i of the result reduces x's slices r with
// targets[r] == i. A target may be kOutside.
Expr ReduceInto(Reduction reduction, const Expr& x, int axis,
                const Ints& targets, int64_t extent);
// [batch..., m, k] and [batch..., n, k] give [batch..., m, n].
Expr Dots(const Expr& a, const Expr& b);

}  // namespace tc

#endif  // ORACLE_EXPR_EXPR_H_
