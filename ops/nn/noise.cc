// Random layers. Their noise is an input, so they have one right answer.
#include "ops/common/elementwise.h"
#include "ops/common/layers.h"
#include "ops/core/families.h"
#include "oracle/grad/compounds.h"

namespace tc {
namespace {

// A kernel may multiply by its mask.
Expr Dropped(const Expr& x, const Expr& keep, const Attrs& attrs) {
  const Expr scaled = x / (Count(1) - attrs.Real("ratio"));
  return UnjudgedWhere(Select(keep, scaled, 0),
                       Select(keep, 0, NotFinite(scaled)));
}

Op Dropping(const char* name, const Entries& inputs, const char* dims,
            const Formula& formula) {
  return Requiring(
      Shaped(name, inputs, {{"y", dims}},
             {NonNegativeAttr("ratio", {0.5, 0.0, 0.1, 0.75, 0.9})},
             Single(formula)),
      "ratio must be below 1",
      [](const Attrs& attrs) { return attrs.Real("ratio") < 1; });
}

Expr Dropconnect(const Inputs& in, const Attrs& attrs) {
  const int64_t b = in[0].dim(0);
  const Expr x = Reshape(in[0], {b, 1, in[0].dim(1)});
  const Expr scaled_last =
      Dots(x, Select(in[3], in[1], 0)) / (Count(1) - attrs.Real("ratio"));
  const auto plus_bias = [&](const Expr& sums) {
    return Reshape(sums, {b, in[1].dim(0)}) + in[2];
  };
  return Either(plus_bias(Dots(x, Dropped(in[1], in[3], attrs))),
                plus_bias(scaled_last));
}

Expr Zoneout(const Inputs& in, const Attrs&) {
  return UnjudgedWhere(Select(in[2], in[1], in[0]),
                       NotFinite(Select(in[2], in[0], in[1])));
}

Expr Gaussian(const Inputs& in, const Attrs&) {
  return in[0] + Either(Exp(in[1] * 0.5), Map(Fn::kSqrt, {Exp(in[1])})) * in[2];
}

Op GumbelSoftmax() {
  Op op = Shaped("gumbel_softmax",
                 {{"logits", "..."}, {"noise", "...", Role::kFrozen}},
                 {{"y", "..."}},
                 {AxisAttr(), NonNegativeAttr("tau", {1.0, 0.1, 0.5, 2.5})},
                 Single([](const Inputs& in, const Attrs& attrs) {
                   return Softmax((in[0] + in[1]) / attrs.Real("tau"),
                                  {attrs.Int("axis")});
                 }));
  op.schema.ranks[0] = 1;
  op.values.hints = [](const Form&, size_t, const Format&) {
    return Hints{.safe_magnitude = 16};
  };
  return Layer(
      Requiring(std::move(op), "tau must be above 0",
                [](const Attrs& attrs) { return attrs.Real("tau") > 0; }),
      0);
}

}  // namespace

std::vector<Op> NoiseOps() {
  return {
      Probed(Dropping("dropout", {{"x", "..."}, {"keep", "...", Role::kMask}},
                      "...",
                      [](const Inputs& in, const Attrs& attrs) {
                        return Dropped(in[0], in[1], attrs);
                      }))
          .Means("`x / (1 - ratio)` where keep, and else 0", "chainer:dropout"),
      Layer(Dropping("dropconnect",
                     {{"x", "b k"},
                      {"w", "n k"},
                      {"bias", "n"},
                      {"keep", "b n k", Role::kMask}},
                     "b n", Dropconnect),
            0, 4)
          .Means("`linear`, with a `dropout` of w for each row of x",
                 "chainer:simplified_dropconnect"),
      Probed(
          Shaped("zoneout",
                 {{"h", "..."}, {"x", "..."}, {"update", "...", Role::kMask}},
                 {{"y", "..."}}, {}, Single(Zoneout)))
          .Means("x where update, and else h", "chainer:zoneout"),
      Layer(Hinting(Shaped("gaussian",
                           {{"mean", "..."},
                            {"ln_var", "..."},
                            {"noise", "...", Role::kFrozen}},
                           {{"y", "..."}}, {}, Single(Gaussian)),
                    1, {kExpPoints, {-20, 20}, 20}),
            0)
          .Means("`mean + exp(ln_var / 2) * noise`", "chainer:gaussian"),
      GumbelSoftmax().Means("`softmax((logits + noise) / tau)`",
                            "chainer:gumbel_softmax"),
  };
}

}  // namespace tc
