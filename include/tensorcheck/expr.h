// Tensor expressions, which the reference of an op is written in.
//
// An expression stands for exact values, and also for the formula that a kernel
// rounds its way through. Sums and products may be taken in any order. Every
// function here throws Error if its arguments do not fit.
#ifndef TENSORCHECK_EXPR_H_
#define TENSORCHECK_EXPR_H_

#include <tensorcheck/tensor.h>

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace tc {

struct Node;

class Expr {
 public:
  // A constant of rank 0.
  Expr(double value);  // NOLINT(google-explicit-constructor)

  const Shape& shape() const { return shape_; }
  int rank() const { return static_cast<int>(shape_.size()); }
  // The axis may count from the end, here and below.
  int64_t dim(int axis) const;

  // Not for direct use: these may change in any release.
  Expr(std::shared_ptr<const Node> node, Shape shape)
      : node_(std::move(node)), shape_(std::move(shape)) {}
  const std::shared_ptr<const Node>& node() const { return node_; }

 private:
  std::shared_ptr<const Node> node_;
  Shape shape_;
};

// These broadcast as in NumPy.
Expr operator+(const Expr& a, const Expr& b);
Expr operator-(const Expr& a, const Expr& b);
Expr operator*(const Expr& a, const Expr& b);
Expr operator/(const Expr& a, const Expr& b);
Expr operator-(const Expr& x);

// x, which a kernel may round to the nearest value of a floating dtype here.
Expr RoundedTo(const Expr& x, DType dtype);

// 0, 1, ..., count - 1.
Expr Positions(int64_t count);

// One extent may be -1, for what the others leave, if none of them is 0.
Expr Reshape(const Expr& x, Shape shape);
// Along the axis, the elements at begin, begin + step, ... that lie before end.
// A negative begin or end counts from the end.
Expr Slice(const Expr& x, int axis, int64_t begin, int64_t end,
           int64_t step = 1);
Expr Concat(const std::vector<Expr>& parts, int axis);

}  // namespace tc

#endif  // TENSORCHECK_EXPR_H_
