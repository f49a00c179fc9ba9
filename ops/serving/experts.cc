// The products of a mixture of experts.
#include <algorithm>

#include "ops/common/layers.h"
#include "ops/core/families.h"

namespace tc {
namespace {

Expr GroupedProduct(const Inputs& in, const Attrs&) {
  const Exprs rows = Pieces(in[0], LengthsOfSegments(in[2], in[0].dim(0)));
  const Exprs matrices = Unstacked(in[1]);
  Exprs products;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i].dim(0) > 0 || i == 0)
      products.push_back(Dots(rows[i], SwapLastTwo(matrices[i])));
  }
  return Concat(products, 0);
}

Op GroupedMatmul() {
  Op op = BuiltIn(OpBuilder("grouped_matmul")
                      .Input("x", "t k")
                      .Input("w", "e+ k n")
                      .Offsets("offsets", "e+1", "t")
                      .Output("y", "t n")
                      .Reference(GroupedProduct),
                  kFloat);
  op = Refining(std::move(op), [](const Form&, Signature& signature) {
    const Axes& x = signature.inputs[0];
    Axes& w = signature.inputs[1];
    w[0].most = kMostSegments;
    signature.work = {{x + Axes{w[2]}, 16}, {{w[0]}, 1, kCostOfSegment}};
    signature.tiled = {x[0].dim, x[1].dim, w[2].dim};
  });
  return Probed(SummingAlong(std::move(op), 0, 1));
}

// Of x [tokens, d], each times its weight [tokens, 1]. A kernel may store the
// result of any step in x's dtype, and weigh before the second product or
// after.
Expr ThroughExpert(const Expr& x, const Expr& w_in, const Expr& w_out,
                   const Expr& weights, DType dtype) {
  const int64_t f = w_out.dim(1);
  const auto stored = [dtype](const Expr& y) {
    return RoundedTo(Sealed(y), dtype);
  };
  const Expr both = Kept(stored(Dots(x, w_in)));
  const Expr hidden = Kept(stored(Map(Fn::kSilu, {Slice(both, 1, 0, f)}) *
                                  Slice(both, 1, f, 2 * f)));
  return Either(stored(stored(Dots(hidden, w_out)) * weights),
                stored(Dots(hidden * weights, w_out)));
}

Expr ExpertLayer(const Inputs& in, const Attrs&) {
  const int64_t tokens = in[0].dim(0), k = in[3].dim(1), experts = in[1].dim(0);
  if (tokens == 0) return in[0];
  const Ints ids = IndicesOf(in[4], experts);
  Ints order = Iota(std::ssize(ids));
  std::ranges::stable_sort(order, {}, [&](int64_t i) { return ids[i]; });
  Ints counts(experts);
  for (const int64_t id : ids) ++counts[id];
  Ints sources = order;
  for (int64_t& source : sources) source /= k;
  const Exprs rows = Pieces(Take(in[0], 0, sources), counts);
  const Exprs weights =
      Pieces(Take(Reshape(in[3], {tokens * k, 1}), 0, order), counts);
  const Exprs w_in = Unstacked(in[1]);
  const Exprs w_out = Unstacked(in[2]);
  Exprs results;
  for (int64_t i = 0; i < experts; ++i) {
    if (counts[i] > 0)
      results.push_back(
          ThroughExpert(rows[i], w_in[i], w_out[i], weights[i], in[0].dtype()));
  }
  return SumAlong(
      Reshape(Take(Concat(results, 0), 0, InversePermutation(order)),
              {tokens, k, in[0].dim(1)}),
      1);
}

Op MoeLayer() {
  Op op = BuiltIn(OpBuilder("moe_layer")
                      .Input("x", "t d+")
                      .Input("w_in", "e+ 2*f+ d")
                      .Input("w_out", "e d f+")
                      .Input("weights", "t k+")
                      .Experts("ids", "t k", "e")
                      .Output("y", "t d")
                      .Reference(ExpertLayer),
                  kFloat);
  op.schema.refused = {f8e4m3fn, f8e5m2};  // Its steps are stored in its dtype.
  op = Refining(std::move(op), [](const Form&, Signature& signature) {
    static constexpr int64_t kCounts[] = {1, 2, 4, 6, 8};
    Axes& w_out = signature.inputs[2];
    w_out[0].most = kMostSegments;
    Axes& chosen = signature.inputs[3];
    chosen[1].typical = kCounts;
    signature.work = {{chosen + Axes{w_out[1], w_out[2]}, 2},
                      {chosen + Axes{w_out[1]}, 1, 4},
                      {chosen + Axes{w_out[2]}, 1, 8},
                      {{w_out[0]}, 1, 4 * kCostOfSegment}};
  });
  op.values.hints = [](const Form& form, size_t input, const Format&) -> Hints {
    if (input == 3) return {.likely = {0, 1}, .safe_magnitude = 4};
    if (input > 3) return {};
    return {.safe_magnitude = 4, .summed_axis = form.rank(input) - 1};
  };
  return Layer(std::move(op), 0, 8);
}

}  // namespace

std::vector<Op> ExpertOps() {
  return {
      GroupedMatmul().Means("rows offsets[i] to offsets[i + 1] of x [t, k], "
                            "times w[i], for w [e, k, n]"),
      MoeLayer().Means(
          "the sum, over a token's experts ids [t, k], of `weights * "
          "swiglu(gate, up) w_out^T`, where gate and up are the halves of `x "
          "w_in^T`; w_in is [e, 2*f, d], and w_out [e, d, f]"),
  };
}

}  // namespace tc
