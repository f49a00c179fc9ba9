// Ops that a tensor of indices steers.
#include <algorithm>

#include "gen/attrs.h"
#include "ops/array/stitch.h"
#include "ops/common/layers.h"
#include "ops/core/families.h"

namespace tc {
namespace {

// Counted from the front of an axis of this extent.
Ints FromEitherEnd(const Expr& x, int64_t extent) {
  Ints indices = IndicesOf(x, extent, -extent);
  for (int64_t& index : indices) index += index < 0 ? extent : 0;
  return indices;
}

Signature TakeSignature(const Form& form) {
  const int64_t axis = form.attrs.Int("axis");
  Axes x = PlainAxes(form.rank());
  x[axis].name = "n";
  const Axes indices = PlainAxes(form.rank(1), form.rank());
  return {{x, indices}, {Replacing(x, axis, indices)}};
}

Frames DrawTake(Draft& draft) {
  const int rank = DrawRank(draft.choices, draft.ranks);
  const auto sample = [](Random& random) {
    return random.Weighted({12, 55, 20, 7, 2, 1, 1, 1, 1});
  };
  draft.form.shapes = {
      Shape(rank, 1),
      Shape(draft.choices.Draw(kMaxRank + 1 - rank, sample), 1)};
  if (!DrawAttrs(draft)) return std::nullopt;
  return DrawFrames(draft.choices, TakeSignature(draft.form), draft.contract);
}

Op TakeOp() {
  return {
      .name = "take",
      .schema = {.kinds = kAllKinds,
                 .operands = {{"x"}, {"indices", Role::kIndices}},
                 .attrs = {AxisAttr()},
                 .dim_names = {"n"},
                 .ranks = {1, kMaxRank}},
      .shapes = {.signature = TakeSignature, .draw = DrawTake},
      .values = {.narrow =
                     [](const Form& form, size_t input, Domain& domain) {
                       const int64_t n = form.shapes[0][form.attrs.Int("axis")];
                       if (input == 1) domain.KeepRange(-n, n - 1);
                     }},
      .judging = {.reference = Single([](const Inputs& in, const Attrs& attrs) {
                    const int axis = static_cast<int>(attrs.Int("axis"));
                    const Shape& shape = in[0].shape();
                    return Reshape(
                        Take(in[0], axis, FromEitherEnd(in[1], shape[axis])),
                        Replacing(shape, axis, in[1].shape()));
                  })}};
}

Expr AddedIntoRows(const Inputs& in, const Attrs&) {
  const int64_t n = in[0].dim(0);
  Ints rows = Iota(n);
  const Ints targets = IndicesOf(in[1], n);
  rows.insert(rows.end(), targets.begin(), targets.end());
  return ReduceInto(Reduction::kSum, Concat({in[0], in[2]}, 0), 0, rows, n);
}

Op ScatterAdd() {
  return {.name = "scatter_add",
          .schema = {.kinds = kNumbers,
                     .operands = {{"x"},
                                  {"indices", Role::kIndices},
                                  {"updates", Role::kData, /*beside=*/true}},
                     .dim_names = {"n", "m"},
                     .ranks = {1, kMaxRank}},
          .shapes = {.signature =
                         [](const Form& form) {
                           Axes x = PlainAxes(form.rank());
                           x[0].name = "n";
                           const Axes m = {{form.rank(), "m"}};
                           return Signature{{x, m, Replacing(x, 0, m)}, {x}};
                         }},
          .values = {
              .narrow =
                  [](const Form& form, size_t input, Domain& domain) {
                    if (input == 1) domain.KeepRange(0, form.shapes[0][0] - 1);
                  },
              .hints =
                  [](const Form& form, size_t input, const Format& accumulate) {
                    const auto terms =
                        static_cast<double>(form.shapes[1][0] + 1);
                    return input == 1 ? Hints()
                                      : Accumulating(accumulate, terms, 1);
                  }},
          .judging = {.reference = Single(AddedIntoRows)}};
}

Expr SelectedItems(const Inputs& in, const Attrs&) {
  return OneOfEachRow(in[0], IndicesOf(in[1], in[0].dim(1)));
}

// Each value gives way to its place among them in order.
bool MakePermutation(Tensor& tensor) {
  const Ints values = IntegersOf(tensor);
  Ints order = Iota(tensor.size());
  std::ranges::sort(order, {},
                    [&](int64_t i) { return std::pair(values[i], i); });
  return Assign(tensor, InversePermutation(order));
}

// The last input is a permutation.
Op Permuting(Op op) {
  const size_t last = op.schema.operands.size() - 1;
  op.values.narrow = [last](const Form& form, size_t input, Domain& domain) {
    if (input == last) domain.KeepRange(0, form.shapes[last][0] - 1);
  };
  op.values.repair = [last](Case& c) {
    return MakePermutation(c.inputs[last]);
  };
  op.values.rule = "the indices must be a permutation";
  return op;
}

Op InvertPermutation() {
  const auto reference = [](const Inputs& in, const Attrs&) {
    return IntegerLiteral(InversePermutation(IndicesOf(in[0], in[0].dim(0))),
                          in[0].shape());
  };
  return Permuting(BuiltIn(OpBuilder("invert_permutation")
                               .Input("x", "n")
                               .Output("y", "n")
                               .Reference(reference),
                           kIntegers));
}

Op Permute() {
  const auto signature = [](const Form& form) {
    const Axes x = PlainAxes(form.rank());
    return Signature{{x, {x[form.attrs.Int("axis")]}}, {x}};
  };
  const auto reference = [](const Inputs& in, const Attrs& attrs) {
    const Ints order = IndicesOf(in[1], in[1].dim(0));
    return Take(in[0], static_cast<int>(attrs.Int("axis")),
                attrs.Flag("inverse") ? InversePermutation(order) : order);
  };
  return Permuting(
      {.name = "permute_slices",
       .schema = {.kinds = kAllKinds,
                  .operands = {{"x"}, {"indices", Role::kIndices}},
                  .attrs = {{"axis", AttrKind::kAxis, 0}, FlagAttr("inverse")},
                  .ranks = {1, kMaxRank}},
       .shapes = {.signature = signature},
       .judging = {.reference = Single(reference)}});
}

}  // namespace

std::vector<Op> IndexingOps() {
  return {
      TakeOp().Means("as in NumPy; indices of any rank, from -n to n - 1, "
                     "where the dim n is that axis",
                     "tf:Gather"),
      ScatterAdd().Means("x [n, ...] with updates [m, ...] added to the rows "
                         "that indices [m] name, which may repeat",
                         "chainer:scatter_add"),
      BuiltIn(OpBuilder("select_item")
                  .Input("x", "m n+")
                  .Indices("indices", "m", "n")
                  .Output("y", "m")
                  .Reference(SelectedItems),
              kAllKinds)
          .Means("`y[i] = x[i, indices[i]]`", "chainer:select_item"),
      Permute().Means("`take` by a permutation, or by its inverse",
                      "chainer:permutate"),
      InvertPermutation().Means(
          "`y[x[i]] = i`, for a permutation x",
          "tf:InvertPermutation tf.math:invert_permutation"),
      DynamicStitch().Means("`y[indices_k[i]] = x_k[i]`, where the last write "
                            "wins; every row is written",
                            "tf:DynamicStitch"),
  };
}

}  // namespace tc
