// Ops that a tensor of indices steers.
#include <algorithm>

#include "gen/attrs.h"
#include "ops/families.h"

namespace tc {
namespace {

// Counted from the front of an axis of this extent.
Ints IndicesOf(const Expr& x, int64_t extent, int64_t least) {
  const Tensor* given = TensorOf(x);
  if (given == nullptr || !Is(given->dtype(), kIntegers)) {
    Fail("its indices must be an input of integers, or positions");
  }
  const Tensor& tensor = *given;
  Ints indices(tensor.size());
  for (int64_t i = 0; i < tensor.size(); ++i) {
    indices[i] = static_cast<int64_t>(ReadInteger(tensor, i));
    if (indices[i] < least || indices[i] >= extent) {
      Fail("the index ", indices[i], " is out of range for an extent of ",
           extent);
    }
    if (indices[i] < 0) indices[i] += extent;
  }
  return indices;
}

template <typename T>
std::vector<T> Replacing(std::vector<T> items, int64_t at,
                         const std::vector<T>& by) {
  items.insert(items.erase(items.begin() + at), by.begin(), by.end());
  return items;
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
  return {.name = "take",
          .kinds = kAllKinds,
          .operands = {{"x"}, {"indices", Role::kIndices}},
          .attrs = {AxisAttr()},
          .dim_names = {"n"},
          .ranks = {1, kMaxRank},
          .signature = TakeSignature,
          .reference = Single([](const Inputs& in, const Attrs& attrs) {
            const int axis = static_cast<int>(attrs.Int("axis"));
            const Shape& shape = in[0].shape();
            return Reshape(
                Take(in[0], axis, IndicesOf(in[1], shape[axis], -shape[axis])),
                Replacing(shape, axis, in[1].shape()));
          }),
          .draw = DrawTake,
          .narrow = [](const Form& form, size_t input, Domain& domain) {
            const int64_t n = form.shapes[0][form.attrs.Int("axis")];
            if (input == 1) domain.KeepRange(-n, n - 1);
          }};
}

Expr AddedIntoRows(const Inputs& in, const Attrs&) {
  const int64_t n = in[0].dim(0);
  Ints rows = Iota(n);
  const Ints targets = IndicesOf(in[1], n, 0);
  rows.insert(rows.end(), targets.begin(), targets.end());
  return ReduceInto(Reduction::kSum, Concat({in[0], in[2]}, 0), 0, rows, n);
}

Op ScatterAdd() {
  return {.name = "scatter_add",
          .kinds = kNumbers,
          .operands = {{"x"},
                       {"indices", Role::kIndices},
                       {"updates", Role::kData, /*beside=*/true}},
          .dim_names = {"n", "m"},
          .ranks = {1, kMaxRank},
          .signature =
              [](const Form& form) {
                Axes x = PlainAxes(form.rank());
                x[0].name = "n";
                const Axes m = {{form.rank(), "m"}};
                return Signature{{x, m, Replacing(x, 0, m)}, {x}};
              },
          .reference = Single(AddedIntoRows),
          .narrow =
              [](const Form& form, size_t input, Domain& domain) {
                if (input == 1) domain.KeepRange(0, form.shapes[0][0] - 1);
              },
          .hints =
              [](const Form& form, size_t input, const Format& accumulate) {
                const auto terms = static_cast<double>(form.shapes[1][0] + 1);
                return input == 1 ? Hints()
                                  : Accumulating(accumulate, terms, 1);
              }};
}

}  // namespace

std::vector<Op> IndexingOps() { return {TakeOp(), ScatterAdd()}; }

}  // namespace tc
