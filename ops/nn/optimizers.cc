// The steps of optimizers, which update their tensors in place.
#include "ops/common/layers.h"
#include "ops/core/families.h"

namespace tc {
namespace {

// As a product and a sum, or as a step towards the new value.
Expr MovingAverage(const Expr& old, const Expr& fresh, double beta) {
  const Expr rest = Sealed(Count(1) - beta);
  return Either(RoundedTo(old * beta, old.dtype()) + fresh * rest,
                old + Sealed(fresh - old) * rest);
}

Exprs AdamW(const Inputs& in, const Attrs& attrs) {
  const Expr &p = in[0], &g = in[1];
  const double rate = attrs.Real("lr");
  const auto correction = [&](const char* beta) {
    return Sealed(Count(1) - Map(Fn::kPow, {attrs.Real(beta),
                                            Counted(attrs.Int("step"))}));
  };
  const Expr m = MovingAverage(in[2], g, attrs.Real("beta1"));
  const Expr v = MovingAverage(in[3], Square(g), attrs.Real("beta2"));
  // A kernel may go on from the moments as it has stored them.
  const auto as_v = [&](const Expr& x) { return RoundedTo(x, in[3].dtype()); };
  const Expr stored = Kept(as_v(Positive(v)));
  const Expr of_v = correction("beta2");
  const Expr root =
      Either(as_v(Map(Fn::kSqrt, {stored})) / Map(Fn::kSqrt, {of_v}),
             Map(Fn::kSqrt, {as_v(stored / of_v)}));
  const Expr divisor = as_v(Sealed(as_v(root) + attrs.Real("epsilon")));
  const Expr change =
      RoundedTo(m, in[2].dtype()) / divisor * rate / correction("beta1");
  const Expr decay = Constant(rate) * attrs.Real("weight_decay");
  const Expr decayed =
      Either(RoundedTo(p * Sealed(Count(1) - decay), p.dtype()), p - p * decay);
  return {decayed - change, m, v};
}

Op AdamWOp() {
  Op op = Shaped(
      "adamw", {{"p", "..."}, {"grad", "..."}, {"m", "..."}, {"v", "..."}},
      {Updating("p", "..."), Updating("m", "..."), Updating("v", "...")},
      {NonNegativeAttr("lr", {1.0, 0.1, 1e-3, 3e-4}),
       NonNegativeAttr("beta1", {0.5, 0.9, 0.9, 0.0}),
       NonNegativeAttr("beta2", {0.75, 0.95, 0.99, 0.999}),
       NonNegativeAttr("epsilon", {1e-8, 1e-6, 1e-3, 0.1}),
       NonNegativeAttr("weight_decay", {0.0, 0.01, 0.1}),
       IntAttr("step", {1, 1, 2, 3, 10, 1000, 100'000}, 1, 1 << 24)},
      AdamW);
  op.schema.refused = {f8e4m3fn, f8e5m2};  // Its steps are stored in its dtype.
  op =
      Within(std::move(op), 3, [](const Form&) { return Range{0, kInfinity}; });
  return Requiring(Layer(std::move(op), 0, 4),
                   "beta1 and beta2 must be below 1", [](const Attrs& attrs) {
                     return attrs.Real("beta1") < 1 && attrs.Real("beta2") < 1;
                   });
}

}  // namespace

std::vector<Op> OptimizerOps() {
  return {AdamWOp().Means(
      "moves m towards grad by `1 - beta1`, and v towards `grad^2` by `1 - "
      "beta2`. Then p is `p * (1 - lr * weight_decay) - lr * m' / (sqrt(v') + "
      "epsilon)`, where m' and v' are those over `1 - beta^step`")};
}

}  // namespace tc
