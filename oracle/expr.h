// Tensor expressions. An op's reference builds one, and evaluating it gives
// both the exact result and what rounding can do to that formula.
#ifndef ORACLE_EXPR_H_
#define ORACLE_EXPR_H_

#include <tensorcheck/tensor.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "oracle/function.h"
#include "tensor/shape.h"

namespace tc {

struct Node;

// Nodes know only flat, row-major indices, so a reshape is free.
struct Expr {
  std::shared_ptr<const Node> node;
  Shape shape;

  int rank() const { return static_cast<int>(shape.size()); }
};

// Input number `index` of a case. The tensor must outlive the expression.
Expr Input(const Tensor& tensor, int index);
// Values that the reference works out itself, such as a mask.
Expr Literal(Tensor tensor);
// A kernel may round a constant to its `accumulate`.
Expr Constant(double value, Shape shape = {});
// A number that an annotation takes, which no kernel holds.
Expr Count(double value);

// Elementwise, with NumPy's broadcasting.
Expr Map(Fn fn, const std::vector<Expr>& args);
Expr operator+(const Expr& a, const Expr& b);
Expr operator-(const Expr& a, const Expr& b);
Expr operator*(const Expr& a, const Expr& b);
Expr operator/(const Expr& a, const Expr& b);
Expr Select(const Expr& condition, const Expr& a, const Expr& b);

// Index maps.

inline constexpr int64_t kOutside = -1;

Expr Reshape(const Expr& x, Shape shape);
Expr Broadcast(const Expr& x, const Shape& shape);
Expr Transpose(const Expr& x, const Ints& permutation);
// Picks sources[axis] along each axis. kOutside reads as fill.
Expr Gather(const Expr& x, const std::vector<Ints>& sources, double fill = 0);
Expr Take(const Expr& x, int axis, const Ints& sources);
Expr Concat(const std::vector<Expr>& parts, int axis);

enum class Reduction : uint8_t {
  kSum,
  // The sum inside a mean, whose terms a kernel may divide first.
  kScaledSum,
  // The same, but kept as a running mean, so that a term of 0 rounds too.
  kRunningSum,
  kProduct,
  kMax,
  kMin,
};

// The axes stay, with extent 1.
Expr Reduce(Reduction reduction, const Expr& x, const Ints& axes);
Expr Mean(const Expr& x, const Ints& axes,
          Reduction sum = Reduction::kScaledSum);
Expr CumulativeSum(const Expr& x, int axis, bool exclusive);
// Row i of the result is the sum of x's rows r with rows[r] == i.
Expr SumIntoRows(const Expr& x, const Ints& rows, int64_t row_count);
// [batch..., m, k] and [batch..., n, k] give [batch..., m, n].
Expr Dots(const Expr& a, const Expr& b);

}  // namespace tc

#endif  // ORACLE_EXPR_H_
