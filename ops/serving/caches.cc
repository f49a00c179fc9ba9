// Writing to a paged cache, and joining attention to parts of one.
#include "ops/core/families.h"
#include "ops/serving/heads.h"
#include "oracle/grad/compounds.h"

namespace tc {
namespace {

Expr Appended(const Expr& fresh, const Expr& cache, const Ints& slots,
              double scale) {
  const int64_t count = cache.dim(0) * cache.dim(1);
  Expr stored = scale == 1 ? fresh : fresh / scale;
  if (const DType dtype = cache.dtype();
      Width(dtype) <= 8 && (scale != 1 || dtype != fresh.dtype()))
    stored = Clamped(stored, Limit(dtype, -1), Limit(dtype, 1));
  Ints sources = Iota(count);
  for (int64_t token = 0; token < std::ssize(slots); ++token) {
    if (slots[token] != kSkipped) sources[slots[token]] = count + token;
  }
  const Expr rows = Reshape(cache, {count, cache.dim(2), cache.dim(3)});
  return Reshape(Take(Concat({rows, stored}, 0), 0, sources), cache.shape());
}

Exprs PagedAppend(const Inputs& in, const Attrs& attrs) {
  const Ints slots = IndicesOf(in[4], in[2].dim(0) * in[2].dim(1), kSkipped);
  return {Appended(in[0], in[2], slots, attrs.Real("k_scale")),
          Appended(in[1], in[3], slots, attrs.Real("v_scale"))};
}

Op PagedAppendOp() {
  Op op = Shaped("paged_append",
                 {{"k", "t g+ d+"},
                  {"v", "t g e+"},
                  {"k_cache", "pages+ slots+ g d"},
                  {"v_cache", "pages slots g e"},
                  {.name = "places",
                   .dims = "t",
                   .role = Role::kIndices,
                   .into = "pages slots",
                   .dtype = i64,
                   .structure = Structure::Kind::kDistinct,
                   .may_skip = true}},
                 {Updating("k_cache", "pages slots g d"),
                  Updating("v_cache", "pages slots g e")},
                 {OptIn(NonNegativeAttr("k_scale", {1.0})),
                  OptIn(NonNegativeAttr("v_scale", {1.0}))},
                 PagedAppend);
  return Refining(std::move(op), [](const Form&, Signature& signature) {
    signature.work.clear();
    signature.inputs[0][2].typical = kHeadSizes;
    signature.inputs[1][2].typical = kHeadSizes;
  });
}

Exprs Merged(const Inputs& in, const Attrs&) {
  const int64_t t = in[0].dim(0), parts = in[0].dim(1), h = in[0].dim(2),
                e = in[0].dim(3);
  const Expr given = Reshape(SwapLastTwo(in[1]), {t, h, 1, parts});
  const Expr is_blind =
      Kept(Detached(Map(Fn::kIsInf, {Reduce(Reduction::kMax, given, {3})})));
  const Expr scores = Select(is_blind, Count(0), given);
  const Expr y = SoftmaxAverage(scores, Transpose(in[0], {0, 2, 1, 3}));
  const Expr lse = OrOneTermAtATime(LogSumExp(scores, {3}), parts);
  return {Reshape(Select(is_blind, Count(0), y), {t, h, e}),
          Reshape(Select(is_blind, Count(-kInfinity), lse), {t, h})};
}

Op MergeAttentionOp() {
  Op op = Shaped(
      "merge_attention",
      {{"ys", "t parts+ h e"},
       {.name = "lses", .dims = "t parts h", .dtype = f32}},
      {{"y", "t h e", Role::kFrozen},
       {.name = "lse", .dims = "t h", .role = Role::kFrozen, .dtype = f32}},
      {}, Merged);
  op.values.narrow = [](const Form&, size_t input, Domain& domain) {
    domain.KeepSpecials(input == 1 ? unsigned{kMinusInfinity} : 0);
  };
  op.values.hints = [](const Form& form, size_t input,
                       const Format& accumulate) -> Hints {
    if (input == 1)
      return {.safe_magnitude = 1e4, .masked_by_minus_infinity = true};
    return HintsOfValues(static_cast<double>(form.shapes[0][1]), accumulate);
  };
  op.schema.refused = {f64};  // Its weights have no more digits than f32.
  op.values.probed = true;
  op.judging.cost = 2;
  return op;
}

}  // namespace

std::vector<Op> CacheOps() {
  return {
      PagedAppendOp().Means(
          "writes k [t, g, d] and v [t, g, e] into the caches, at `page * "
          "slots + slot`; a place of -1 is skipped. Each is divided by its "
          "scale, and saturates in a cache of 8 bits or fewer"),
      MergeAttentionOp().Means(
          "the attention to all the keys, from ys [t, parts, h, e] and lses "
          "[t, parts, h] of their parts; 0 and -inf if every lse is -inf"),
  };
}

}  // namespace tc
