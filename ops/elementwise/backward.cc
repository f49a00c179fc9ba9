// Gradients that are ops of their own. Most start from the saved output, so
// they are other functions than OP.vjp.
#include "ops/common/elementwise.h"
#include "ops/core/families.h"
#include "ops/core/gradients.h"
#include "oracle/grad/gradient.h"

namespace tc {
namespace {

constexpr double kBackwardCorners[] = {0, 1, -1, 6, 0.5};

using Slope = Expr (*)(const Expr& saved, const Expr& g);

// The inputs are named in TensorFlow's order, and one of them is g.
Op Backward(const char* name, const char* first, const char* second,
            unsigned kinds, const Range& likely, Slope slope) {
  const size_t saved = std::string_view(first) == "g" ? 1 : 0;
  const auto reference = [=](const Inputs& in, const Attrs&) {
    Expr gradient = slope(in[saved], in[1 - saved]);
    if (IsComplex(gradient)) return gradient;
    return AsGradient(UnjudgedAtNonFinite(gradient, in, /*elementwise=*/true),
                      /*of_one_step=*/false, 1);
  };
  std::vector<Hints> hints(2, {.safe_specials = 0});
  hints[saved] = {kBackwardCorners, likely, kInfinity, 0};
  OpBuilder builder(name);
  builder.Input(first, "...")
      .Input(second, "...")
      .Output("gradient", "...")
      .Reference(reference);
  return Probed(Hinted(BuiltIn(builder, kinds), hints));
}

Expr PassedWhere(const Expr& low, const Expr& high, const Expr& g) {
  return Select(Less(low, high), g, 0);
}

// The constant may be held in the data's dtype. At the kink, TensorFlow takes
// one side and XLA the other.
Expr OfSelu(const Expr& y, const Expr& g) {
  const Expr below =
      g * (y + Map(Fn::kStored, {Constant(kSeluAlpha) * kSeluScale}));
  const Expr above = g * kSeluScale;
  return Select(Less(y, 0), below,
                Select(Less(0, y), above, Either(above, below)));
}

}  // namespace

std::vector<Op> BackwardOps() {
  using X = const Expr&;
  const Range any = {-kInfinity, kInfinity};
  return {
      Backward("tanh_grad", "y", "g", kInexact, kUnitRange,
               [](X y, X g) { return g * (1 - Map(Fn::kSquare, {y})); })
          .Means("`g * (1 - y*y)`", "tf:TanhGrad"),
      Backward("sigmoid_grad", "y", "g", kInexact, {0, 1},
               [](X y, X g) { return g * y * (1 - y); })
          .Means("`g * y * (1 - y)`", "tf:SigmoidGrad"),
      Backward("sqrt_grad", "y", "g", kInexact, kPositive,
               [](X y, X g) { return g / Conjugate(y) * 0.5; })
          .Means("`g / conj(2 * y)`", "tf:SqrtGrad"),
      Backward("rsqrt_grad", "y", "g", kInexact, kPositive,
               [](X y, X g) {
                 const Expr z = Conjugate(y);
                 return g * z * z * z * -0.5;
               })
          .Means("`-g * conj(y*y*y) / 2`", "tf:RsqrtGrad"),
      Backward("reciprocal_grad", "y", "g", kInexact, any,
               [](X y, X g) { return g * Conjugate(y) * Conjugate(y) * -1; })
          .Means("`-g * conj(y*y)`", "tf:ReciprocalGrad"),
      Backward("relu_grad", "g", "x", kReals, any,
               [](X x, X g) { return PassedWhere(0, x, g); })
          .Means("g where x > 0, and else 0", "tf:ReluGrad"),
      Backward("relu6_grad", "g", "x", kReals, {-12, 12},
               [](X x, X g) { return PassedWhere(0, x, PassedWhere(x, 6, g)); })
          .Means("g where 0 < x < 6, and else 0", "tf:Relu6Grad"),
      Backward("elu_grad", "g", "y", kFloat, {-1, kInfinity},
               [](X y, X g) { return Select(Less(y, 0), g * (y + 1), g); })
          .Means("`g * (y + 1)` where y < 0, and else g", "tf:EluGrad"),
      Backward("selu_grad", "g", "y", kFloat, {-1.75, kInfinity}, OfSelu)
          .Means("`g * (y + scale * alpha)` where y < 0, and else `g * scale`, "
                 "with `selu`'s constants; either at 0",
                 "tf:SeluGrad"),
      Backward("softplus_grad", "g", "x", kFloat, kExpRange,
               [](X x, X g) { return g * Map(Fn::kSigmoid, {x}); })
          .Means("`g * sigmoid(x)`", "tf:SoftplusGrad"),
      Backward("softsign_grad", "g", "x", kFloat, any,
               [](X x, X g) {
                 return g / (1 + Map(Fn::kAbs, {x})) / (1 + Map(Fn::kAbs, {x}));
               })
          .Means("`g / (1 + abs(x))^2`", "tf:SoftsignGrad"),
  };
}

}  // namespace tc
