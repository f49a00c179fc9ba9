// The methods of Expr, each of which is one step.
#include <tensorcheck/expr.h>

#include "ops/formula/steps.h"

namespace tc {

namespace {

Expr Of(const char* op, const std::vector<Expr>& args, Attrs attrs = {}) {
  return TakeStep({.op = op, .attrs = std::move(attrs)}, args)[0];
}

Expr Reduced(const char* op, const Expr& x, int axis) {
  return Of(op, {x}, {{"axes", {axis}}, {"keepdims", true}});
}

ValuesAndIndices FirstInOrder(const Expr& x, int axis, int64_t count,
                              bool descending) {
  const std::vector<Expr> both = TakeStep({.op = "order",
                                           .attrs = {{"axis", axis},
                                                     {"count", count},
                                                     {"descending", descending},
                                                     {"stable", false}}},
                                          {x});
  return {both[0], both[1]};
}

}  // namespace

Expr Expr::Step(const char* op, const Expr& a, const Expr& b) {
  return Of(op, {a, b});
}

Expr Expr::operator~() const { return Of("bitwise_not", {*this}); }

Expr Expr::To(DType dtype) const { return CastTo(*this, dtype); }

Expr Expr::Or(const Expr& other) const { return Step("either", *this, other); }

Expr Expr::Detached() const { return Of("detached", {*this}); }

Expr Expr::Pow(const Expr& exponent) const {
  return Step("pow", *this, exponent);
}

Expr Expr::Where(const Expr& a, const Expr& b) const {
  return Of("where", {*this, a, b});
}

Expr Expr::Transpose(const std::vector<int64_t>& axes) const {
  return Of("transpose", {*this}, {{"perm", axes}});
}

Expr Expr::Sum(int axis) const { return Reduced("sum", *this, axis); }

Expr Expr::Mean(int axis) const { return Reduced("mean", *this, axis); }

Expr Expr::Max(int axis) const { return Reduced("max", *this, axis); }

Expr Expr::Min(int axis) const { return Reduced("min", *this, axis); }

Expr Expr::ArgMax(int axis) const {
  return Of("argmax", {*this}, {{"axis", axis}, {"keepdims", true}});
}

Expr Expr::ArgMin(int axis) const {
  return Of("argmin", {*this}, {{"axis", axis}, {"keepdims", true}});
}

ValuesAndIndices Expr::Sort(int axis, bool descending) const {
  return FirstInOrder(*this, axis, dim(axis), descending);
}

ValuesAndIndices Expr::TopK(int64_t k, int axis) const {
  return FirstInOrder(*this, axis, k, true);
}

Expr Expr::Take(const Expr& indices, int axis) const {
  return Of("take", {*this, indices}, {{"axis", axis}});
}

Expr Expr::TakeAlong(const Expr& indices, int axis) const {
  return Of("take_along", {*this, indices}, {{"axis", axis}});
}

Expr Expr::Put(const Expr& indices, const Expr& updates, int axis,
               const std::string& reduce) const {
  return Of("put", {*this, indices, updates},
            {{"axis", axis}, {"reduce", reduce}});
}

Expr Expr::PutAlong(const Expr& indices, const Expr& updates, int axis,
                    const std::string& reduce) const {
  return Of("put_along", {*this, indices, updates},
            {{"axis", axis}, {"reduce", reduce}});
}

}  // namespace tc
