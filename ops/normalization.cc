// Softmax and the norms.
#include "ops/families.h"
#include "ops/lines.h"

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

Op SoftmaxOp(const char* name, Expr (*finish)(const Exponentials&)) {
  const auto reference = [finish](const Case& c) {
    const Ints axes = {c.attrs.Int("axis")};
    const Expr x = In(c);
    // A NaN reaches the whole line through the total. Here it must not hide an
    // infinite maximum.
    const Expr greatest = Reduce(
        Reduction::kMax, Select(Map(Fn::kIsNan, {x}), Constant(0), x), axes);
    const Expr shift =
        Map(Fn::kUnjudgedWhere, {greatest, Map(Fn::kIsInf, {greatest})});
    return finish(ExponentialsOf(x - shift, axes));
  };
  return {.name = name,
          .attrs = {AxisAttr()},
          .ranks = {1, kMaxRank},
          .signature = Elementwise,
          .reference = Single(reference),
          .hints = [](const Form&, size_t, const Format& accumulate) -> Hints {
            return {.hard_points = kExpLimits,
                    .safe_magnitude = accumulate.max / 4,
                    .safe_specials = kNans | kMinusInfinity,
                    .masked_by_minus_infinity = true};
          },
          .steer = UnmaskLines};
}

// Which two factors meet first decides what can underflow or overflow.
Expr ProductInAnyOrder(const Expr& a, const Expr& b, const Expr& c) {
  return Map(Fn::kEither,
             {Map(Fn::kEither, {a * b * c, a * (b * c)}), a * c * b});
}

// centred is x or its deviations, and squares is the sum of its squares.
Expr Normalized(const Case& c, const Expr& centred, const Expr& squares) {
  const auto count = static_cast<double>(c.inputs[0].shape().back());
  const Expr mean_square = Map(Fn::kDivideByCount, {squares, Constant(count)});
  const Expr inverse_root =
      Map(Fn::kRsqrt, {mean_square + Constant(c.attrs.Real("epsilon"))});
  return ProductInAnyOrder(centred, inverse_root, In(c, 1));
}

Expr LayerNorm(const Case& c) {
  const auto [deviations, squares] =
      DeviationsFromMean(In(c), {c.inputs[0].rank() - 1});
  return Normalized(c, deviations, squares) + In(c, 2);
}

Expr RmsNorm(const Case& c) {
  const Expr x = In(c);
  return Normalized(
      c, x,
      Reduce(Reduction::kScaledSum, Map(Fn::kSquare, {x}), {x.rank() - 1}));
}

Op NormOp(const char* name, std::vector<Operand> operands,
          Expr (*reference)(const Case&)) {
  const auto signature = [count = operands.size()](const Form& form) {
    Axes x = PlainAxes(form.rank());
    x.back().name = "n";
    Signature result = {std::vector<Axes>(count, {x.back()}), {x}};
    result.inputs[0] = x;
    return result;
  };
  return {
      .name = name,
      .operands = std::move(operands),
      .attrs =
          {{"epsilon", AttrKind::kReal, 1e-5, {1e-5, 1e-6, 1e-3, 0.1, 1e-12}}},
      .dim_names = {"n"},
      .ranks = {1, kMaxRank},
      .signature = signature,
      .reference = Single(reference),
      .hints = [](const Form& form, size_t input, const Format& accumulate) {
        const auto n = static_cast<double>(form.shapes[0].back());
        // A scale meets a deviation, and the inverse root of epsilon.
        Hints hints = input == 0 ? OfDeviations(accumulate, n)
                                 : Accumulating(accumulate, 1, 2);
        if (input == 1) {
          hints.safe_magnitude =
              std::max(1.0, hints.safe_magnitude *
                                std::sqrt(form.attrs.Real("epsilon")));
        }
        return hints;
      }};
}

}  // namespace

std::vector<Op> NormalizationOps() {
  const Operand scale = {"scale", Role::kSide};
  return {
      SoftmaxOp("softmax",
                [](const Exponentials& e) { return e.terms / e.total; }),
      SoftmaxOp("log_softmax",
                [](const Exponentials& e) {
                  return e.shifted - Map(Fn::kLog, {e.total});
                }),
      NormOp("layer_norm", {{"x"}, scale, {"bias", Role::kSide}}, LayerNorm),
      NormOp("rms_norm", {{"x"}, scale}, RmsNorm),
  };
}

}  // namespace tc
