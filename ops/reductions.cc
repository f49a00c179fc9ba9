// Reductions and scans.
#include <algorithm>

#include "ops/families.h"
#include "oracle/compounds.h"

namespace tc {
namespace {

using Formula = Expr (*)(const Expr& x, const Ints& axes);

double LineLength(const Form& form) {
  return static_cast<double>(
      Volume(Pick(form.shapes[0], ReducedAxes(form.attrs))));
}

// degree is the power of the inputs that it adds up, or 0 if it adds none.
Op ReductionOp(const char* name, unsigned kinds, int degree, Formula formula) {
  Op op = {.name = name,
           .kinds = kinds,
           .attrs = {{"axes", AttrKind::kAxes}, FlagAttr("keepdims")},
           .signature = Reducing,
           .reference = Single([formula](const Inputs& in, const Attrs& attrs) {
             return Squeezed(formula(in[0], attrs.List("axes")), attrs);
           })};
  if (degree == 0) return op;
  op.hints = [degree](const Form& form, size_t, const Format& accumulate) {
    return Accumulating(accumulate, LineLength(form), degree);
  };
  return op;
}

template <Reduction kReduction>
Expr Plain(const Expr& x, const Ints& axes) {
  return Reduce(kReduction, x, axes);
}

Expr Average(const Expr& x, const Ints& axes) { return Mean(x, axes); }

Expr All(const Expr& x, const Ints& axes) {
  return Map(Fn::kMinimum, {Reduce(Reduction::kMin, x, axes), Constant(1)});
}

Expr Any(const Expr& x, const Ints& axes) {
  return Map(Fn::kMaximum, {Reduce(Reduction::kMax, x, axes), Constant(0)});
}

Op Masked(Op op) {
  op.hints = [](const Form&, size_t, const Format& accumulate) -> Hints {
    return {.safe_magnitude = accumulate.max / 4,
            .masked_by_minus_infinity = true};
  };
  return op;
}

Op Extreme(const char* name, Formula formula) {
  Op op = ReductionOp(name, kReals | kBool, 0, formula);
  op.selects = true;
  op.signature = [](const Form& form) {
    Signature signature = Reducing(form);
    for (int64_t axis : form.attrs.List("axes"))
      signature.inputs[0][axis].least = 1;
    return signature;
  };
  return op;
}

Op Product() {
  Op op = ReductionOp("prod", kNumbers, 0, Plain<Reduction::kProduct>);
  op.hints = [](const Form& form, size_t, const Format& accumulate) -> Hints {
    const double length = LineLength(form);
    const double even_share = std::pow(accumulate.max / 4, 1 / length) / 2;
    if (!Is(form.dtypes[0], kInexact)) return {.near_one = length > 32};
    if (even_share >= 2)
      return {.safe_magnitude = even_share, .safe_specials = kNans};
    return {.safe_magnitude = 2, .safe_specials = kNans, .near_one = true};
  };
  return op;
}

Op Variance() {
  Op op = ReductionOp("var", kFloat, 0, nullptr);
  op.attrs.push_back({"correction", AttrKind::kInt, 0, {0, 1}, 0, 1});
  op.reference = Single([](const Inputs& in, const Attrs& attrs) {
    const Ints& axes = attrs.List("axes");
    const int64_t count = ElementCount(Pick(in[0].shape(), axes));
    const int64_t freedom =
        std::max<int64_t>(count - attrs.Int("correction"), 0);
    const Expr squares = DeviationsFromMean(in[0], axes).squares;
    return Squeezed(Map(Fn::kDivideByCount,
                        {squares, Constant(static_cast<double>(freedom))}),
                    attrs);
  });
  op.draw = [](Draft& draft) -> Frames {
    Frames frames = DrawRegular(draft);
    if (!frames) return frames;
    // With too few terms nothing is judged, which is not worth a large case.
    const Shape& shape = (*frames)[0].shape;
    const Attrs& attrs = draft.form.attrs;
    const bool idle = ElementCount(Pick(shape, attrs.List("axes"))) <=
                      attrs.Int("correction");
    return idle && Volume(shape) > 16 ? std::nullopt : frames;
  };
  op.hints = [](const Form& form, size_t, const Format& accumulate) {
    return OfDeviations(accumulate, LineLength(form));
  };
  return op;
}

Op CumulativeSumOp() {
  return {.name = "cumsum",
          .kinds = kNumbers,
          .attrs = {AxisAttr(), FlagAttr("exclusive"), FlagAttr("reverse")},
          .ranks = {1, kMaxRank},
          .signature = Elementwise,
          .reference = Single([](const Inputs& in, const Attrs& attrs) {
            const int axis = static_cast<int>(attrs.Int("axis"));
            const bool exclusive = attrs.Flag("exclusive");
            if (!attrs.Flag("reverse"))
              return CumulativeSum(in[0], axis, exclusive);
            return Reverse(CumulativeSum(Reverse(in[0], axis), axis, exclusive),
                           axis);
          }),
          .hints = [](const Form& form, size_t, const Format& accumulate) {
            return Accumulating(accumulate, LineLength(form), 1);
          }};
}

}  // namespace

std::vector<Op> ReductionOps() {
  return {
      ReductionOp("sum", kNumbers, 1, Plain<Reduction::kSum>),
      ReductionOp("mean", kInexact, 1, Average),
      ReductionOp("norm", kFloat, 2, Norm),
      Masked(ReductionOp("logsumexp", kFloat, 0, LogSumExp)),
      ReductionOp("all", kBool, 0, All),
      ReductionOp("any", kBool, 0, Any),
      Extreme("max", Plain<Reduction::kMax>),
      Extreme("min", Plain<Reduction::kMin>),
      Product(),
      Variance(),
      CumulativeSumOp(),
  };
}

}  // namespace tc
