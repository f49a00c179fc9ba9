// Quantised tensors: integers q that stand for (q - zero_point) * scale.
#include <cmath>

#include "gen/attrs.h"
#include "ops/common/arrays.h"
#include "ops/common/elementwise.h"
#include "ops/core/families.h"
#include "oracle/grad/rules.h"
#include "tensor/elements.h"

namespace tc {
namespace {

constexpr double kSteps[] = {0.5, 1.5, 2.5, -0.5, -2.5, 127.5, -128.5, 255.5};
constexpr double kScales[] = {1, 0.5, 0.25, 2, 0.1, 1.0 / 127, 1.0 / 255};
constexpr Hints kOfScale = {kScales, {0x1p-10, 8}};

bool IsPowerOfTwo(double x) {
  return x > 0 && x == std::ldexp(1.0, std::ilogb(x));
}

Expr Saturated(const Expr& whole, DType dtype) {
  return Map(Fn::kMinimum,
             {Map(Fn::kMaximum, {whole, Limit(dtype, -1)}), Limit(dtype, 1)});
}

// Every method divides by a power of two exactly, so there ties are judged.
Expr Steps(const Expr& x, const Expr& scale) {
  Expr quotient = x / scale;
  if (TensorOf(x) == nullptr || TensorOf(scale) == nullptr) return quotient;
  const Tensor& scales = *TensorOf(scale);
  Tensor exact(boolean, scale.shape());
  for (int64_t i = 0; i < scales.size(); ++i)
    WriteInteger(exact, i, IsPowerOfTwo(scales[i]));
  // Below this every accumulator holds the quotient, whose digits are x's.
  const Expr known = Literal(QuickResult(quotient, f64));
  const Expr small = Less(Map(Fn::kAbs, {known}), Count(0x1p15));
  return Select(Literal(std::move(exact)), Select(small, known, quotient),
                quotient);
}

// A subnormal x is less than a quarter of any scale, so flushing it does no
// harm.
void KeepScale(Domain& domain, DType data) {
  const double least =
      Is(data, kFloat) ? 4 * Info(data).format->min_normal() : 0;
  domain.KeepRange(
      std::max({0x1p-30, least, Info(domain.dtype()).format->min_normal()}),
      0x1p30);
}

void KeepValuesOf(Domain& domain, DType dtype) {
  domain.KeepRange(static_cast<Scalar>(Least(dtype)),
                   static_cast<Scalar>(Greatest(dtype)));
}

Op WithScale(const char* name, const char* data, unsigned kinds,
             const Formula& formula, const Hints& hints,
             std::vector<AttrSpec> attrs = {}) {
  Op op = Hinted(Pointwise(name, {data, "scale", "zero_point"}, kinds, formula,
                           std::move(attrs)),
                 {hints, kOfScale, {.likely = {-128, 255}}});
  op.schema.operands[1] = {"scale", Role::kScale, /*beside=*/true};
  op.schema.operands[2] = {"zero_point", Role::kIndices, /*beside=*/true};
  op.shapes.draw = [](Draft& draft) -> Frames {
    const int rank = DrawRank(draft.choices, draft.ranks);
    const int64_t own =
        draft.choices.Flag(0.5) ? rank - draft.choices.UpTo(rank) : 0;
    draft.form.shapes = {Shape(rank, 1), Shape(own, 1), Shape(own, 1)};
    return DrawAttrsAndFrames(draft);
  };
  return op;
}

Op Quantize() {
  const auto reference = [](const Inputs& in, const Attrs& attrs) {
    const Fn rounding =
        attrs.Text("ties") == "even" ? Fn::kRound : Fn::kRoundAway;
    return Whole(Saturated(Map(rounding, {Steps(in[0], in[1])}) + in[2],
                           ParseDType(attrs.Text("to"))));
  };
  Op op = WithScale("quantize", "x", kFloat, reference, {kSteps, {-300, 300}},
                    {{.name = "to",
                      .kind = AttrKind::kText,
                      .fallback = "i8",
                      .samples = {"i8", "u8", "i16", "u16", "i32"},
                      .opt_in_texts = {"i4", "u4"}},
                     {"ties", AttrKind::kText, "even", {"even", "away"}}});
  op.schema.outputs[0].role = Role::kIndices;
  op.schema.output_dtypes = [](const Form& form, DType) {
    return std::vector{ParseDType(form.attrs.Text("to"))};
  };
  op.values.narrow = [](const Form& form, size_t input, Domain& domain) {
    if (input == 0) domain.KeepRange(-kInfinity, kInfinity);
    if (input == 1) KeepScale(domain, form.dtypes[0]);
    if (input == 2) KeepValuesOf(domain, ParseDType(form.attrs.Text("to")));
  };
  return op;
}

Op Dequantize() {
  Op op = WithScale("dequantize", "q", kIntegers,
                    [](const Inputs& in, const Attrs&) {
                      return Whole(Either((in[0] - in[2]) * in[1],
                                          in[0] * in[1] - in[2] * in[1]));
                    },
                    {});
  op.schema.output_dtypes = [](const Form& form, DType) {
    return std::vector{form.dtypes[1]};
  };
  op.values.narrow = [](const Form& form, size_t input, Domain& domain) {
    if (input == 1) KeepScale(domain, form.dtypes[0]);
    if (input == 2) KeepValuesOf(domain, form.dtypes[0]);
  };
  return op;
}

Expr QuantizedSum(const Inputs& in, const Attrs& attrs) {
  const double a = attrs.Real("scale_a");
  const double b = attrs.Real("scale_b");
  const double y = attrs.Real("scale_y");
  const DType dtype = FormOf(in, attrs).dtypes[0];
  Expr steps = (AsReal(in[0]) * a + AsReal(in[1]) * b) / y;
  // Such a sum has at most 16 bits, so no step rounds, and ties are judged.
  if (Info(dtype).bytes == 1 && IsPowerOfTwo(a) && IsPowerOfTwo(b) &&
      IsPowerOfTwo(y) && std::max(a / b, b / a) <= 64) {
    steps = AsReal(Literal(QuickResult(steps, f64)));
  }
  return Whole(Saturated(Map(Fn::kRoundAway, {steps}), dtype));
}

AttrSpec ScaleAttr(const char* name) {
  AttrSpec spec = RealAttr(name, {1.0, 0.5, 2.0, 0.25, 0.1, 0.7, 3.0});
  spec.least = 0;
  return spec;
}

}  // namespace

std::vector<Op> QuantizationOps() {
  return {
      Quantize().Means("`round(x / scale) + zero_point`, saturated to the "
                       "dtype `to`; `ties` is `even` or `away`; x is not NaN"),
      Dequantize().Means("`(q - zero_point) * scale`, in the scale's dtype"),
      Pointwise(
          "qadd", {"a", "b"}, kIntegers, QuantizedSum,
          {ScaleAttr("scale_a"), ScaleAttr("scale_b"), ScaleAttr("scale_y")})
          .Means(
              "`round_away((a * scale_a + b * scale_b) / scale_y)`, saturated",
              "megengine:qadd"),
  };
}

}  // namespace tc
