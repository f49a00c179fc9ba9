// Running sums and products along an axis.
#include "ops/core/families.h"
#include "ops/core/parts.h"

namespace tc {
namespace {

// first is what an exclusive scan starts with.
Op ScanOp(const char* name, unsigned kinds, Reduction reduction, double first) {
  const auto reference = [=](const Inputs& in, const Attrs& attrs) {
    const int axis = static_cast<int>(attrs.Int("axis"));
    const bool exclusive = attrs.Flag("exclusive");
    const auto turned = [&](const Expr& x) {
      return attrs.Flag("reverse") ? Reverse(x, axis) : x;
    };
    if (!exclusive || reduction == Reduction::kSum)
      return turned(Scan(reduction, turned(in[0]), axis, exclusive));
    Ints before = Iota(in[0].dim(axis));
    for (int64_t& source : before) source = source > 0 ? source - 1 : kOutside;
    return turned(
        Take(Scan(reduction, turned(in[0]), axis, false), axis, before, first));
  };
  return {
      .name = name,
      .schema = {.kinds = kinds,
                 .attrs = {AxisAttr(), FlagAttr("exclusive"),
                           FlagAttr("reverse")},
                 .ranks = {1, kMaxRank}},
      .shapes = {.signature = Elementwise},
      .values = {.hints =
                     [reduction](const Form& form, size_t,
                                 const Format& accumulate) {
                       const auto length = std::max<int64_t>(
                           form.shapes[0][form.attrs.Int("axis")], 1);
                       return HintsOf(reduction, static_cast<double>(length),
                                      form.dtypes[0], accumulate);
                     },
                 .probed = reduction == Reduction::kProduct},
      .judging = {.reference = Single(reference),
                  .cost_of_gradients = reduction == Reduction::kSum ? 1 : 64}};
}

}  // namespace

std::vector<Op> ScanOps() {
  return {
      ScanOp("cumsum", kNumbers, Reduction::kSum, 0)
          .Means("", "tf.math:cumsum chainer:cumsum"),
      ScanOp("cumprod", kNumbers, Reduction::kProduct, 1)
          .Means("", "tf.math:cumprod chainer:cumprod"),
      ScanOp("cumlogsumexp", kFloat, Reduction::kLogSum, -kInfinity)
          .Means("`log(cumsum(exp(x)))`", "tf.math:cumulative_logsumexp"),
  };
}

}  // namespace tc
