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
#include <string>
#include <utility>
#include <vector>

namespace tc {

struct Node;
struct ValuesAndIndices;

class Expr {
 public:
  // A constant of rank 0.
  Expr(double value);  // NOLINT(google-explicit-constructor)

  const Shape& shape() const { return shape_; }
  int rank() const { return static_cast<int>(shape_.size()); }
  // The axis may count from the end, here and below.
  int64_t dim(int axis) const;

  // A step on integers is exact, so its result is i64 where it may outgrow its
  // operands' dtype. A comparison gives booleans.
  DType dtype() const;

  // To a float, it is RoundedTo. To an integer, it truncates a float and wraps
  // an integer.
  Expr To(DType dtype) const;
  // This, or the same value by another formula that a kernel may use.
  Expr Or(const Expr& other) const;
  // This, as a constant of the gradient.
  Expr Detached() const;
  Expr Pow(const Expr& exponent) const;
  // a where this is not 0, and else b.
  Expr Where(const Expr& a, const Expr& b) const;
  Expr Transpose(const std::vector<int64_t>& axes) const;

  // The axis stays, with extent 1.
  Expr Sum(int axis) const;
  Expr Mean(int axis) const;
  Expr Max(int axis) const;
  Expr Min(int axis) const;
  Expr ArgMax(int axis) const;
  Expr ArgMin(int axis) const;

  // Values that are within their errors of a tie may come in any order.
  ValuesAndIndices Sort(int axis, bool descending = false) const;
  ValuesAndIndices TopK(int64_t k, int axis = -1) const;

  // Indices may be computed. Take and Put move whole slices along the axis. The
  // other two have an index for each element, as NumPy's take_along_axis does.
  // `reduce` is "set", "sum", "prod", "max" or "min".
  Expr Take(const Expr& indices, int axis) const;
  Expr TakeAlong(const Expr& indices, int axis) const;
  Expr Put(const Expr& indices, const Expr& updates, int axis,
           const std::string& reduce = "set") const;
  Expr PutAlong(const Expr& indices, const Expr& updates, int axis,
                const std::string& reduce = "set") const;

  friend Expr operator<(const Expr& a, const Expr& b) {
    return Step("less", a, b);
  }
  friend Expr operator<=(const Expr& a, const Expr& b) {
    return Step("less_equal", a, b);
  }
  friend Expr operator>(const Expr& a, const Expr& b) {
    return Step("greater", a, b);
  }
  friend Expr operator>=(const Expr& a, const Expr& b) {
    return Step("greater_equal", a, b);
  }
  friend Expr operator==(const Expr& a, const Expr& b) {
    return Step("equal", a, b);
  }
  friend Expr operator!=(const Expr& a, const Expr& b) {
    return Step("not_equal", a, b);
  }
  friend Expr operator%(const Expr& a, const Expr& b) {
    return Step("fmod", a, b);
  }
  friend Expr operator&(const Expr& a, const Expr& b) {
    return Step("bitwise_and", a, b);
  }
  friend Expr operator|(const Expr& a, const Expr& b) {
    return Step("bitwise_or", a, b);
  }
  friend Expr operator^(const Expr& a, const Expr& b) {
    return Step("bitwise_xor", a, b);
  }
  friend Expr operator<<(const Expr& a, const Expr& b) {
    return Step("left_shift", a, b);
  }
  friend Expr operator>>(const Expr& a, const Expr& b) {
    return Step("right_shift", a, b);
  }
  Expr operator~() const;
  Expr operator!() const { return *this == 0; }

  // Not for direct use: these may change in any release.
  Expr(std::shared_ptr<const Node> node, Shape shape)
      : node_(std::move(node)), shape_(std::move(shape)) {}
  const std::shared_ptr<const Node>& node() const { return node_; }

 private:
  static Expr Step(const char* op, const Expr& a, const Expr& b);

  std::shared_ptr<const Node> node_;
  Shape shape_;
};

struct ValuesAndIndices {
  Expr values;
  Expr indices;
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
