// Elementwise ops of a few steps.
#include "ops/common/arrays.h"
#include "ops/common/elementwise.h"
#include "ops/core/families.h"
#include "ops/core/gradients.h"
#include "oracle/grad/rules.h"

namespace tc {
namespace {

using enum Fn;
using Exprs = std::vector<Expr>;

constexpr double kZeros[] = {0, 0, 0, 1, -1};

// fn(a, b), but 0 where guard is. The operands are replaced, and not the
// result, so it is still one step.
Expr Guarded(Fn fn, const Exprs& in, const Expr& guard) {
  const Expr zero = IsZero(guard);
  const Expr y =
      Map(fn, {Select(zero, 0, in[0]), Select(zero, Count(1), in[1])});
  return DifferentiatedAs(y, in,
                          [fn](const Exprs& own) { return Map(fn, own); });
}

// a * log(b), but 0 where a is. Inside a formula the pole would be unjudged.
Expr TimesLog(Fn log, double pole, const Exprs& in) {
  const Expr logarithm =
      Select(Map(kEqual, {in[1], pole}), -kInfinity, Map(log, {in[1]}));
  return Whole(DifferentiatedAs(
      Select(IsZero(in[0]), 0, in[0] * logarithm), in,
      [log](const Exprs& own) { return own[0] * Map(log, {own[1]}); }));
}

Op OfTwoTensors(const char* name, unsigned kinds,
                Expr (*formula)(const Inputs&), const Hints& of_b = {kZeros}) {
  const auto reference = [formula](const Inputs& in, const Attrs&) {
    return formula(in);
  };
  return Probed(
      Hinted(Pointwise(name, {"a", "b"}, kinds, reference), {{kZeros}, of_b}));
}

Expr ReciprocalOrZero(const Inputs& in, const Attrs&) {
  return Guarded(kDivide, {Broadcast(Count(1), in[0].shape()), in[0]}, in[0]);
}

Expr SquaredDifference(const Inputs& in) {
  const Expr difference = in[0] - in[1];
  return Whole(IsComplex(difference) ? Conjugate(difference) * difference
                                     : Map(kSquare, {difference}));
}

Expr ApproximatelyEqual(const Inputs& in, const Attrs& attrs) {
  return Whole(Less(Map(kAbs, {in[0] - in[1]}),
                    Map(kStored, {attrs.Real("tolerance")})));
}

Expr Interpolated(const Inputs& in, const Attrs&) {
  const Expr& p = in[0];
  const Expr y =
      Either(p * in[1] + (1 - p) * in[2], in[2] + p * (in[1] - in[2]));
  // This form's gradients cancel as much as any other's do.
  const auto spread_out = [](const Exprs& own) {
    return own[0] * own[1] + own[2] - own[0] * own[2];
  };
  return UnjudgedAtNonFinite(DifferentiatedAs(y, in, spread_out), in,
                             /*elementwise=*/true);
}

Op AddN() {
  Op op = OfMany("add_n", {}, [](const Inputs& in, const Attrs&) {
    return Reshape(Reduce(Reduction::kSum, Stacked(in, 0), {0}), in[0].shape());
  });
  op.schema.kinds = kNumbers;
  op.values.hints = [](const Form& form, size_t, const Format& accumulate) {
    return Accumulating(accumulate, static_cast<double>(form.shapes.size()), 1);
  };
  return op;
}

Op Polynomial() {
  const auto horner = [](const Inputs& in, const Attrs& attrs) {
    Expr y =
        Broadcast(in[0], BroadcastShape({in[0].shape(), in.back().shape()}));
    // A kernel may start from 0, as NumPy does.
    if (Is(FormOf(in, attrs).dtypes[0], kInexact))
      y = Either(y, Count(0) * in.back() + y);
    for (size_t i = 1; i + 1 < in.size(); ++i) y = y * in.back() + in[i];
    return y;
  };
  return {.name = "polyval",
          .schema = {.kinds = kNumbers,
                     .operands = {{.name = "c", .repeats = true}, {"x"}}},
          .shapes = {.signature = Elementwise,
                     .draw =
                         [](Draft& draft) {
                           return DrawBroadcasting(
                               draft, 2 + draft.choices.Draw(
                                              7,
                                              [](Random& random) {
                                                return random.Between(0, 7);
                                              },
                                              ChoiceKind::kCount));
                         }},
          .values = {.probed = true},
          .judging = {.reference = Single(horner), .cost = 8}};
}

}  // namespace

std::vector<Op> CompositeOps() {
  const Hints of_log = {kZeros, kPositive};
  return {
      OfTwoTensors("squared_difference", kNumbers, SquaredDifference, {})
          .Means("`conj(a - b) * (a - b)`",
                 "tf:SquaredDifference tf.math:squared_difference "
                 "chainer:squared_difference chainer:squared_error"),
      GivingBooleans(
          Pointwise("approximate_equal", {"a", "b"}, kFloat, ApproximatelyEqual,
                    {RealAttr("tolerance", {1e-5, 1.0, 0.25, 0.01})}))
          .Means("`abs(a - b) < tolerance`", "tf:ApproximateEqual"),
      OfTwoTensors("divide_no_nan", kInexact,
                   [](const Inputs& in) { return Guarded(kDivide, in, in[1]); })
          .Means("`a / b`, but 0 where b is 0", "tf.math:divide_no_nan"),
      OfTwoTensors(
          "multiply_no_nan", kInexact,
          [](const Inputs& in) { return Guarded(kMultiply, in, in[1]); })
          .Means("`a * b`, but 0 where b is 0", "tf.math:multiply_no_nan"),
      Hinted(Pointwise("reciprocal_no_nan", {"x"}, kInexact, ReciprocalOrZero),
             {{kZeros}})
          .Means("`1 / x`, but 0 where x is 0", "tf.math:reciprocal_no_nan"),
      OfTwoTensors("xdivy", kInexact,
                   [](const Inputs& in) { return Guarded(kDivide, in, in[0]); })
          .Means("`a / b`, but 0 where a is 0", "tf.math:xdivy"),
      OfTwoTensors(
          "xlogy", kInexact,
          [](const Inputs& in) { return TimesLog(kLog, 0, in); }, of_log)
          .Means("`a * log(b)`, but 0 where a is 0, even if b is NaN",
                 "tf.math:xlogy"),
      OfTwoTensors("xlog1py", kInexact,
                   [](const Inputs& in) { return TimesLog(kLog1p, -1, in); },
                   {kZeros, {-1, kInfinity}})
          .Means("`a * log1p(b)`, but 0 where a is 0, even if b is NaN",
                 "tf.math:xlog1py"),
      Probed(Hinted(Pointwise("lerp", {"p", "a", "b"}, kFloat, Interpolated),
                    {{kZeros, {0, 1}}, {}, {}}))
          .Means("`p * a + (1 - p) * b`", "chainer:linear_interpolate"),
      AddN().Means("the sum of inputs of one shape",
                   "tf:AddN tf.math:add_n tf.math:accumulate_n"),
      Polynomial().Means("`(c0 * x + c1) * x + c2`, and so on",
                         "tf.math:polyval"),
      Aligned("bias", "b", [](const Expr& x, const Expr& b) { return x + b; })
          .Means("`x + b`, with b along x's axes from `axis` on",
                 "chainer:bias"),
      Aligned("scale", "s", [](const Expr& x, const Expr& s) { return x * s; })
          .Means("`x * s`, with s along x's axes from `axis` on",
                 "chainer:scale"),
  };
}

}  // namespace tc
