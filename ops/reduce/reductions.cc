// Reductions.
#include <algorithm>

#include "ops/common/arrays.h"
#include "ops/common/elementwise.h"
#include "ops/core/families.h"
#include "oracle/grad/compounds.h"

namespace tc {
namespace {

using OverAxes = Expr (*)(const Expr& x, const Ints& axes);

double LineLength(const Form& form) {
  return static_cast<double>(
      Volume(Pick(form.shapes[0], ReducedAxes(form.attrs))));
}

// degree is the power of the inputs that it adds up, or 0 if it adds none.
Op ReductionOp(const char* name, unsigned kinds, int degree, OverAxes formula) {
  Op op = {
      .name = name,
      .schema = {.kinds = kinds,
                 .attrs = {{"axes", AttrKind::kAxes}, FlagAttr("keepdims")}},
      .shapes = {.signature = Reducing},
      .judging = {
          .reference = Single([formula](const Inputs& in, const Attrs& attrs) {
            return Squeezed(formula(in[0], attrs.List("axes")), attrs);
          })}};
  if (degree == 0) return op;
  op.values.hints = [degree](const Form& form, size_t,
                             const Format& accumulate) {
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

// It keeps the axes before the last, which holds two parts.
Expr SumOfParts(const Expr& x) {
  return Reshape(Reduce(Reduction::kSum, x, {x.rank() - 1}),
                 {x.shape().begin(), x.shape().end() - 1});
}

Expr SumOfSquares(const Expr& x, const Ints& axes) {
  const Expr sum = Reduce(
      Reduction::kSum, Map(Fn::kSquare, {IsComplex(x) ? PartsOf(x) : x}), axes);
  return IsComplex(x) ? SumOfParts(sum) : sum;
}

Expr Length(const Expr& x, const Ints& axes) {
  return IsComplex(x) ? Map(Fn::kSqrt, {SumOfSquares(x, axes)}) : Norm(x, axes);
}

Op OfComplexToo(Op op) {
  op.schema.more_kinds |= kComplex;
  return GivingReals(std::move(op));
}

Expr CountOfNonzero(const Expr& x, const Ints& axes) {
  if (!IsComplex(x))
    return Reduce(Reduction::kSum, Map(Fn::kNotEqual, {x, 0}), axes);
  const Expr either =
      Reduce(Reduction::kMax, Map(Fn::kNotEqual, {PartsOf(x), 0}), {x.rank()});
  return Reduce(Reduction::kSum, Reshape(either, x.shape()), axes);
}

// A kernel may count the others, and subtract.
Expr ZeroFraction(const Inputs& in, const Attrs&) {
  const auto count = static_cast<double>(ElementCount(in[0].shape()));
  if (count == 0)
    return Count(0) * kNan;  // A constant's sign would be checked.
  const Expr others = Reshape(CountOfNonzero(in[0], Iota(in[0].rank())), {});
  // As a running sum it is divided in `accumulate`, however narrow x is.
  const Expr zeros = Reduce(Reduction::kRunningSum,
                            Reshape(Sealed(Count(count) - others), {1}), {0});
  return Reshape(Map(Fn::kDivideByCount, {zeros, count}), {});
}

Op HintedAs(Reduction reduction, Op op) {
  op.values.hints = [reduction](const Form& form, size_t,
                                const Format& accumulate) {
    return HintsOf(reduction, LineLength(form), form.dtypes[0], accumulate);
  };
  return op;
}

Op Extreme(const char* name, OverAxes formula) {
  Op op = ReductionOp(name, kReals | kBool, 0, formula);
  op.judging.selects = true;
  op.shapes.signature = [](const Form& form) {
    Signature signature = Reducing(form);
    for (int64_t axis : form.attrs.List("axes"))
      signature.inputs[0][axis].least = 1;
    return signature;
  };
  return op;
}

// Of a complex x, the squared moduli of the deviations.
Expr Variance(const Expr& x, const Ints& axes, int64_t correction) {
  const int64_t count = ElementCount(Pick(x.shape(), axes));
  Expr squares =
      DeviationsFromMean(IsComplex(x) ? PartsOf(x) : x, axes).squares;
  if (IsComplex(x)) squares = SumOfParts(squares);
  return Map(Fn::kDivideByCount,
             {squares, Constant(static_cast<double>(
                           std::max<int64_t>(count - correction, 0)))});
}

Op Spread(const char* name, bool rooted) {
  Op op = OfComplexToo(ReductionOp(name, kFloat, 0, nullptr));
  op.schema.attrs.push_back({"correction", AttrKind::kInt, 0, {0, 1}, 0, 1});
  op.judging.reference = Single([rooted](const Inputs& in, const Attrs& attrs) {
    const Expr variance =
        Variance(in[0], attrs.List("axes"), attrs.Int("correction"));
    return Squeezed(rooted ? Map(Fn::kSqrt, {variance}) : variance, attrs);
  });
  op.shapes.draw = [](Draft& draft) -> Frames {
    Frames frames = DrawRegular(draft);
    if (!frames) return frames;
    // With too few terms nothing is judged, which is not worth a large case.
    const Shape& shape = (*frames)[0].shape;
    const Attrs& attrs = draft.form.attrs;
    const bool idle = ElementCount(Pick(shape, attrs.List("axes"))) <=
                      attrs.Int("correction");
    return idle && Volume(shape) > 16 ? std::nullopt : frames;
  };
  op.values.hints = [](const Form& form, size_t, const Format& accumulate) {
    return OfDeviations(accumulate, LineLength(form));
  };
  return op;
}

Op WeightedMean() {
  const auto reference = [](const Inputs& in, const Attrs& attrs) {
    const int64_t axis = attrs.Int("axis");
    Shape along(in[0].rank(), 1);
    along[axis] = in[1].dim(0);
    const Expr weights = Reshape(in[1], along);
    const auto total = [&](const Expr& x) {
      return Reduce(Reduction::kSum, x, {axis});
    };
    // Weights that are normalised first may underflow by themselves.
    const Expr mean = Either(total(in[0] * weights) / total(weights),
                             total(in[0] * Sealed(weights / total(weights))));
    return Rearrangeable(Squeezed(mean, attrs));
  };
  const auto signature = [](const Form& form) {
    Signature both = Reducing(form);
    Axis& along = both.inputs[0][form.attrs.Int("axis")];
    along.least = 1;
    both.inputs.push_back({Axis(along)});
    return both;
  };
  return {
      .name = "weighted_mean",
      .schema = {.operands = {{"x"}, {"weights", Role::kData, /*beside=*/true}},
                 .attrs = {AxisAttr(), FlagAttr("keepdims")},
                 .ranks = {1, kMaxRank}},
      .shapes = {.signature = signature},
      .values = {.hints =
                     [](const Form& form, size_t input,
                        const Format& accumulate) {
                       Hints hints =
                           Accumulating(accumulate, LineLength(form), 2);
                       if (input == 1) hints.likely.low = 0;
                       return hints;
                     },
                 .probed = true},
      .judging = {.reference = Single(reference)}};
}

}  // namespace

std::vector<Op> ReductionOps() {
  return {
      ReductionOp("sum", kNumbers, 1, Plain<Reduction::kSum>)
          .Means("", "tf:Sum tf.math:reduce_sum chainer:sum"),
      FloatOfIntegers(ReductionOp("mean", kInexact, 1, Average))
          .Means("NaN of nothing", "tf:Mean tf.math:reduce_mean chainer:mean"),
      WeightedMean().Means("`sum(x * weights) / sum(weights)`, with a weight "
                           "for each place along `axis`",
                           "chainer:average"),
      OfComplexToo(ReductionOp("norm", kFloat, 2, Length))
          .Means("`sqrt(sum_of_squares(x))`", "tf.math:reduce_euclidean_norm"),
      OfComplexToo(ReductionOp("sum_of_squares", kFloat, 2, SumOfSquares))
          .Means("`sum(abs(x)^2)`, which is real",
                 "chainer:batch_l2_norm_squared"),
      HintedAs(Reduction::kLogSum,
               ReductionOp("logsumexp", kFloat, 0, LogSumExp))
          .Means("`log(sum(exp(x)))`; -inf of nothing",
                 "tf.math:reduce_logsumexp chainer:logsumexp"),
      ReductionOp("all", kBool, 0, All).Means("", "tf:All tf.math:reduce_all"),
      ReductionOp("any", kBool, 0, Any).Means("", "tf:Any tf.math:reduce_any"),
      Extreme("max", Plain<Reduction::kMax>)
          .Means("NaN spreads; no reduced axis is empty",
                 "tf:Max tf.math:reduce_max chainer:max"),
      Extreme("min", Plain<Reduction::kMin>)
          .Means("as `max`", "tf:Min tf.math:reduce_min chainer:min"),
      HintedAs(Reduction::kProduct,
               ReductionOp("prod", kNumbers, 0, Plain<Reduction::kProduct>))
          .Means("", "tf:Prod tf.math:reduce_prod chainer:prod"),
      Spread("var", /*rooted=*/false)
          .Means("`sum(abs(x - mean(x))^2) / (n - correction)`, with a "
                 "correction of 0 or 1",
                 "tf.math:reduce_variance"),
      Spread("std", /*rooted=*/true)
          .Means("`sqrt(var(x))`", "tf.math:reduce_std"),
      Giving(i64, ReductionOp("count_nonzero", kAllKinds, 0, CountOfNonzero))
          .Means("i64; a NaN counts", "tf.math:count_nonzero"),
      Giving(f32, Moving("zero_fraction", {}, ZeroFraction))
          .Means("f32: the share of all elements that are 0; NaN of nothing",
                 "tf.math:zero_fraction"),
  };
}

}  // namespace tc
