// Softmax and the norms.
#include "ops/common/lines.h"
#include "ops/core/families.h"
#include "ops/core/parts.h"
#include "oracle/expr/allowances.h"
#include "oracle/grad/compounds.h"

namespace tc {
namespace {

constexpr double kExpLimits[] = {0, 12, -12, 89, -89, -104, 710, -746};

// Leaves an entry unmasked in each line.
void UnmaskLines(Case& c, const std::vector<Domain>& domains) {
  Tensor& x = c.inputs[0];
  if (x.size() == 0) return;
  const Lines lines(x.shape(), c.attrs.Int("axis"));
  for (int64_t line = 0; line < lines.count; ++line) {
    const int64_t start = lines.Start(line);
    int64_t i = 0;
    while (i < lines.length && x[start + i * lines.stride] == -kInfinity) ++i;
    if (i < lines.length) continue;
    const int64_t kept = line % 2 == 0 ? 0 : lines.length - 1;
    WritePart(x, start + kept * lines.stride, domains[0].Conform(0.0));
  }
}

Op SoftmaxOp(const char* name, Expr (*formula)(const Expr&, const Ints&)) {
  const auto reference = [formula](const Inputs& in, const Attrs& attrs) {
    return formula(in[0], {attrs.Int("axis")});
  };
  return {.name = name,
          .schema = {.attrs = {AxisAttr()}, .ranks = {1, kMaxRank}},
          .shapes = {.signature = Elementwise},
          .values = {.hints = [](const Form&, size_t,
                                 const Format& accumulate) -> Hints {
                       return {.hard_points = kExpLimits,
                               .safe_magnitude = accumulate.max / 4,
                               .safe_specials = kNans | kMinusInfinity,
                               .masked_by_minus_infinity = true};
                     },
                     .steer = UnmaskLines},
          .judging = {.reference = Single(reference)}};
}

// centred is x or its deviations, and squares is the sum of its squares.
Expr Normalized(const Expr& centred, const Expr& squares, const Attrs& attrs) {
  const Expr mean_square = Statistic(squares, centred.dim(-1));
  return centred * Map(Fn::kRsqrt, {mean_square + attrs.Real("epsilon")});
}

Expr LayerNorm(const Inputs& in, const Attrs& attrs) {
  const auto [deviations, squares] =
      DeviationsFromMean(in[0], {in[0].rank() - 1});
  return OrCutBeforeBias(Normalized(deviations, squares, attrs) * in[1]) +
         in[2];
}

Expr RmsNorm(const Inputs& in, const Attrs& attrs) {
  const Expr& x = in[0];
  const Expr squares =
      Reduce(Reduction::kScaledSum, Map(Fn::kSquare, {x}), {x.rank() - 1});
  return Normalized(x, squares, attrs) * in[1];
}

OpBuilder OverLastAxis(const char* name) {
  return OpBuilder(name)
      .Input("x", "... n")
      .Input("scale", "n")
      .Output("y", "... n")
      .Attribute("epsilon", {1e-5, 1e-6, 1e-3, 0.1, 1e-12});
}

Op NormOp(const OpBuilder& builder) {
  Op op = BuiltIn(builder, kFloat);
  op.schema.attrs[0].least = 0;
  op.values.hints = [](const Form& form, size_t input,
                       const Format& accumulate) {
    const auto n = static_cast<double>(form.shapes[0].back());
    // A scale meets a deviation, and the inverse root of epsilon.
    Hints hints = input == 0 ? OfDeviations(accumulate, n)
                             : Accumulating(accumulate, 1, 2);
    if (input == 1) {
      hints.safe_magnitude = std::max(
          1.0, hints.safe_magnitude * std::sqrt(form.attrs.Real("epsilon")));
    }
    return hints;
  };
  return op;
}

}  // namespace

std::vector<Op> NormalizationOps() {
  return {
      SoftmaxOp("softmax", Softmax)
          .Means("`exp(x) / sum(exp(x))`; -inf masks an entry",
                 "tf:Softmax tf.math:softmax chainer:softmax"),
      SoftmaxOp("log_softmax", LogSoftmax)
          .Means("`x - logsumexp(x)`",
                 "tf:LogSoftmax tf.math:log_softmax chainer:log_softmax"),
      NormOp(OverLastAxis("layer_norm").Input("bias", "n").Reference(LayerNorm))
          .Means("`(x - mean(x)) / sqrt(var(x) + epsilon) * scale + bias`, for "
                 "x [..., n]",
                 "chainer:layer_normalization"),
      NormOp(OverLastAxis("rms_norm").Reference(RmsNorm))
          .Means("`x / sqrt(mean(x*x) + epsilon) * scale`, for x [..., n]"),
  };
}

}  // namespace tc
