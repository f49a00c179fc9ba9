// Ops that read or build diagonals.
#include <algorithm>

#include "gen/attrs.h"
#include "ops/common/arrays.h"
#include "ops/core/families.h"

namespace tc {
namespace {

// From [lines, n] to [lines, n * n].
Expr OnDiagonals(const Expr& x, int64_t lines, int64_t n) {
  Ints sources(n * n, kOutside);
  for (int64_t i = 0; i < n; ++i) sources[i * (n + 1)] = i;
  return Take(Reshape(x, {lines, n}), 1, sources);
}

// The diagonal of those two axes becomes the last.
Expr Diagonal(const Expr& x, const Ints& axes, int64_t offset) {
  if (axes[0] == axes[1]) Fail("axis1 and axis2 must differ");
  const Expr matrices = Transpose(x, WithLast(x.rank(), axes));
  const int64_t rows = matrices.dim(-2);
  const int64_t columns = matrices.dim(-1);
  Ints sources;
  for (int64_t row = std::max<int64_t>(-offset, 0);
       row < rows && row + offset < columns; ++row) {
    sources.push_back(row * columns + row + offset);
  }
  Shape flat = matrices.shape();
  flat.pop_back();
  flat.back() = rows * columns;
  return Take(Reshape(matrices, flat), x.rank() - 2, sources);
}

Op Diag() {
  const auto reference = [](const Inputs& in, const Attrs&) {
    Shape shape = in[0].shape();
    shape.insert(shape.end(), in[0].shape().begin(), in[0].shape().end());
    return Reshape(OnDiagonals(in[0], 1, ElementCount(in[0].shape())), shape);
  };
  return {.name = "diag",
          .schema = {.kinds = kAllKinds, .ranks = {1, kMaxRank / 2}},
          .shapes = {.signature =
                         [](const Form& form) {
                           const Axes axes = PlainAxes(form.rank());
                           return Signature{{axes}, {axes + axes}};
                         }},
          .judging = {.reference = Single(reference)}};
}

Op DiagPart() {
  const auto reference = [](const Inputs& in, const Attrs&) {
    const Shape half(in[0].shape().begin(),
                     in[0].shape().begin() + in[0].rank() / 2);
    const int64_t n = ElementCount(half);
    return Reshape(Diagonal(Reshape(in[0], {n, n}), {0, 1}, 0), half);
  };
  return {.name = "diag_part",
          .schema = {.kinds = kAllKinds, .ranks = {2, kMaxRank}},
          .shapes = {.signature =
                         [](const Form& form) {
                           const Axes axes = PlainAxes(form.rank() / 2);
                           return Signature{{axes + axes}, {axes}};
                         },
                     .draw =
                         [](Draft& draft) {
                           Frames frames = DrawRegular(draft);
                           return draft.form.rank() % 2 == 0 ? frames
                                                             : std::nullopt;
                         }},
          .judging = {.reference = Single(reference)}};
}

Op MatrixDiag() {
  const auto reference = [](const Inputs& in, const Attrs&) {
    const Shape& shape = in[0].shape();
    const int64_t lines =
        ElementCount(std::span(shape).first(shape.size() - 1));
    return Reshape(OnDiagonals(in[0], lines, shape.back()),
                   Replacing(shape, in[0].rank() - 1, Shape(2, shape.back())));
  };
  Op op = BuiltIn(OpBuilder("matrix_diag")
                      .Input("x", "... n")
                      .Output("y", "... n n")
                      .Reference(reference),
                  kAllKinds);
  op.schema.ranks[1] = kMaxRank - 1;
  return op;
}

}  // namespace

std::vector<Op> DiagonalOps() {
  using In = const Inputs&;
  const AttrSpec offset = {
      "offset", AttrKind::kInt, 0, {0, 1, -1, 2, -3, 17}, -kElementLimit};
  return {
      Diag().Means("`y[i..., i...] = x[i...]`, and 0 elsewhere", "tf:Diag"),
      DiagPart().Means("`y[i...] = x[i..., i...]`", "tf:DiagPart"),
      MatrixDiag().Means("`y[..., i, i] = x[..., i]`, and 0 elsewhere",
                         "tf:MatrixDiag"),
      Moving("matrix_diag_part", {},
             [](In in, const Attrs&) {
               return Diagonal(in[0], {in[0].rank() - 2, in[0].rank() - 1}, 0);
             },
             {2, kMaxRank})
          .Means("`y[..., i] = x[..., i, i]`", "tf:MatrixDiagPart"),
      Moving("diagonal",
             {offset,
              {"axis1", AttrKind::kAxis, 0},
              {"axis2", AttrKind::kAxis, 1}},
             [](In in, const Attrs& a) {
               return Diagonal(in[0], {a.Int("axis1"), a.Int("axis2")},
                               a.Int("offset"));
             },
             {2, kMaxRank})
          .Means("as in NumPy", "chainer:diagonal"),
  };
}

}  // namespace tc
