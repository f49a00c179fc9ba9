// The steps of a transformer around its attention.
#include "ops/common/elementwise.h"
#include "ops/common/layers.h"
#include "ops/core/families.h"

namespace tc {
namespace {

Expr TanhGate(const Expr& x) {
  // 0.044715, to more digits than a double has, as a kernel holds it.
  const Expr coefficient =
      Bounded(Counted(44715) / Counted(1000000), Count(0.05));
  const Expr cubic = Square(x) * x * coefficient;
  return (1 + Map(Fn::kTanh, {Sealed(x + cubic) * InverseRoot(0.5, true)})) *
         0.5;
}

Expr Rotary(const Inputs& in, const Attrs& attrs) {
  const Expr& x = in[0];
  const int64_t d = in[1].dim(1);
  const bool interleaved = attrs.Flag("interleaved");
  const Expr first = interleaved ? Slice(x, 3, 0, 2 * d, 2) : Slice(x, 3, 0, d);
  const Expr second =
      interleaved ? Slice(x, 3, 1, 2 * d, 2) : Slice(x, 3, d, 2 * d);
  return Reshape(
      Stacked({first * in[1] - second * in[2], second * in[1] + first * in[2]},
              interleaved ? 4 : 3),
      x.shape());
}

Op RotaryOp() {
  Op op =
      Shaped("rotary_embedding",
             {{"x", "b h s 2*d"},
              {"cos", "s d", Role::kFrozen},
              {"sin", "s d", Role::kFrozen}},
             {{"y", "b h s 2*d"}}, {FlagAttr("interleaved")}, Single(Rotary));
  for (size_t input : {1, 2})
    op = Hinting(std::move(op), input, {.likely = kUnitRange});
  return Layer(std::move(op), kNans);
}

Op Gated(const char* name, std::vector<AttrSpec> attrs,
         const Formula& formula) {
  Op op = Shaped(name, {{"gate", "..."}, {"up", "..."}}, {{"y", "..."}},
                 std::move(attrs), Single(formula));
  return Layer(Hinting(std::move(op), 0, {kExpPoints, {-40, 40}}), kNans);
}

}  // namespace

std::vector<Op> TransformerOps() {
  return {
      RotaryOp().Means(
          "turns each pair (a, b) of x [b, h, s, 2*d] into `(a*cos - b*sin, "
          "b*cos + a*sin)`, "
          "for tables [s, d]; a pair is d apart, or adjacent if `interleaved`"),
      Hinted(Pointwise("gelu_tanh", {"x"}, kFloat,
                       [](const Inputs& in, const Attrs&) {
                         return AsActivation(in[0] * TanhGate(in[0]));
                       }),
             {{kErfPoints, {-40, 40}, kInfinity, kNans | kPlusInfinity}})
          .Means("`x/2 * (1 + tanh(sqrt(2/pi) * (x + 0.044715 * x^3)))`"),
      Gated("swiglu", {},
            [](const Inputs& in, const Attrs&) {
              return Map(Fn::kSilu, {in[0]}) * in[1];
            })
          .Means("`silu(gate) * up`"),
      Gated("geglu", {FlagAttr("approximate")},
            [](const Inputs& in, const Attrs& attrs) {
              return (attrs.Flag("approximate") ? in[0] * TanhGate(in[0])
                                                : Map(Fn::kGelu, {in[0]})) *
                     in[1];
            })
          .Means("`gelu(gate) * up`, with `gelu_tanh` if `approximate`"),
  };
}

}  // namespace tc
