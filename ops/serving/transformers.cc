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

// The pairs are among the first 2d of x's last axis, for tables of d.
Expr Turned(const Expr& x, const Expr& cos, const Expr& sin, bool interleaved) {
  const int last = x.rank() - 1;
  const int64_t d = cos.dim(-1);
  const Expr first =
      interleaved ? Slice(x, last, 0, 2 * d, 2) : Slice(x, last, 0, d);
  const Expr second =
      interleaved ? Slice(x, last, 1, 2 * d, 2) : Slice(x, last, d, 2 * d);
  return Reshape(
      Stacked({first * cos - second * sin, second * cos + first * sin},
              interleaved ? last + 1 : last),
      Replacing(x.shape(), last, {2 * d}));
}

Expr Rotary(const Inputs& in, const Attrs& attrs) {
  return Turned(in[0], in[1], in[2], attrs.Flag("interleaved"));
}

Expr RotaryAtPositions(const Inputs& in, const Attrs& attrs) {
  const Expr& x = in[0];
  const int64_t d = in[1].dim(1) / 2;
  const Expr rows = Reshape(Take(in[1], 0, IndicesOf(in[2], in[1].dim(0))),
                            {x.dim(0), 1, 2 * d});
  Expr y = Turned(x, Slice(rows, 2, 0, d), Slice(rows, 2, d, 2 * d),
                  attrs.Flag("interleaved"));
  if (x.dim(2) == 2 * d) return y;
  return Concat({y, Slice(x, 2, 2 * d, x.dim(2))}, 2);
}

Op RotaryAtPositionsOp() {
  Op op = Shaped(
      "rotary_at_positions",
      {{"x", "t h 2*d+"},
       {"cos_sin", "p+ 2*d", Role::kFrozen},
       {"positions", "t", Role::kIndices}},
      {{"y", "t h 2*d"}},
      {FlagAttr("interleaved"), OptIn(IntAttr("unrotated", {0}, 0, 1 << 16))},
      Single(RotaryAtPositions));
  op = Refining(std::move(op), [](const Form& form, Signature& signature) {
    signature.inputs[0][2].extra = signature.outputs[0][2].extra =
        form.attrs.Int("unrotated");
    static constexpr int64_t kContexts[] = {4096, 32768, 131072};
    signature.inputs[1][0].typical = kContexts;
    signature.work.clear();
  });
  op = Within(std::move(op), 2,
              [](const Form& form) { return Range(0, form.shapes[1][0] - 1); });
  return Layer(Hinting(std::move(op), 1, {.likely = kUnitRange}), kNans);
}

// A kernel may normalise the sum as it has stored it.
Exprs AddRmsNorm(const Inputs& in, const Attrs& attrs) {
  const Expr sum = Sealed(in[0] + in[1]);
  const Inputs of_norm = {Kept(RoundedTo(sum, in[1].dtype())), in[2]};
  return {FindBuiltIn("rms_norm")->judging.reference(of_norm, attrs)[0], sum};
}

Op AddRmsNormOp(const char* name, Entries outputs) {
  Op op =
      Shaped(name, {{"x", "... n"}, {"residual", "... n"}, {"scale", "n"}},
             std::move(outputs),
             {NonNegativeAttr("epsilon", {1e-5, 1e-6, 1e-3, 0.1})}, AddRmsNorm);
  op.values.hints = [](const Form& form, size_t input,
                       const Format& accumulate) {
    return FindBuiltIn("rms_norm")->values.hints(form, input / 2, accumulate);
  };
  return Layer(std::move(op), 0);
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
      RotaryAtPositionsOp().Means(
          "`rotary_embedding` of x [t, h, 2*d + unrotated], by the rows of "
          "cos_sin [p, 2*d] that positions [t] name; a row has d cosines and "
          "then d sines"),
      AddRmsNormOp("add_rms_norm", {{"y", "... n"}, {"sum", "... n"}})
          .Means("`rms_norm(x + residual, scale)`, and that sum"),
      AddRmsNormOp("add_rms_norm_in_place",
                   {Updating("x", "... n"), Updating("residual", "... n")})
          .Means("the same, written into x and residual"),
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
