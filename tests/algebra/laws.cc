// Laws that the references must obey. They use only the public headers, so any
// of them can be copied, with a kernel of your own in place of Eval.
#include <cmath>
#include <numeric>

#include "operands.h"

namespace algebra {
namespace {

using tc::Tensor;
using tc::gen::WindowKind;

// The elements from begin to before end along one axis.
Tensor Part(const Tensor& x, int64_t axis, int64_t begin, int64_t end) {
  Ints begins(x.rank());
  Ints ends = x.shape();
  begins[axis] = begin;
  ends[axis] = end;
  return Eval("slice", {x}, {{"begin", begins}, {"end", ends}});
}

Tensor Flipped(const Tensor& x) {
  Ints perm(x.rank());
  std::iota(perm.begin(), perm.end(), 0);
  std::swap(perm[x.rank() - 1], perm[x.rank() - 2]);
  return Eval("transpose", {x}, {{"perm", perm}});
}

// op(s a + b, w) = s op(a, w) + op(b, w), and likewise in the second input.
void CheckBilinear(const char* op, const std::vector<tc::Shape>& shapes,
                   const tc::Attrs& attrs) {
  const int64_t input = PickInteger(0, 1);
  const Tensor other = PickWhole(shapes[1 - input]);
  const Tensor a = PickWhole(shapes[input]);
  const Tensor b = PickWhole(shapes[input]);
  const Tensor s = PickWhole({});
  const auto f = [&](const Tensor& x) {
    return Eval(op, {input == 0 ? x : other, input == 0 ? other : x}, attrs);
  };
  const auto mix = [&](const Tensor& x, const Tensor& y) {
    return Eval("add", {Eval("multiply", {s, x}), y});
  };
  RC_ASSERT(Contents(f(mix(a, b))) == Contents(mix(f(a), f(b))));
}

RC_GTEST_PROP(Laws, TransposeIsUndoneByTheInversePermutation, ()) {
  const Tensor x = PickFinite(PickShape(Small()));
  const Ints perm = *tc::AsGen(tc::gen::Permutation, x.rank());
  Ints inverse(x.rank());
  for (int axis = 0; axis < x.rank(); ++axis) inverse[perm[axis]] = axis;
  const Tensor y = Eval("transpose", {x}, {{"perm", perm}});
  RC_ASSERT(Eval("transpose", {y}, {{"perm", inverse}}) == x);
}

RC_GTEST_PROP(Laws, SliceUndoesPad, ()) {
  const Tensor x = PickFinite(
      PickShape({.rank = {0, 3}, .empty = false, .max_elements = 27}));
  const Ints begin = PickPads(x);
  const Ints after = PickPads(x);
  const char* modes[] = {"constant", "reflect", "edge"};
  const char* mode = modes[PickInteger(0, 2)];
  const Tensor padded = Eval(
      "pad", {x}, {{"pads_begin", begin}, {"pads_end", after}, {"mode", mode}});
  Ints end = x.shape();
  for (int axis = 0; axis < x.rank(); ++axis) end[axis] += begin[axis];
  RC_ASSERT(Eval("slice", {padded}, {{"begin", begin}, {"end", end}}) == x);
}

RC_GTEST_PROP(Laws, SliceUndoesConcat, ()) {
  const Tensor a = PickFinite(PickShape(Small(1)));
  const int64_t axis = PickAxis(a);
  tc::Shape shape = a.shape();
  shape[axis] = PickInteger(0, 3);
  const Tensor b = PickFinite(shape);
  const Tensor both = Eval("concat", {a, b}, {{"axis", axis}});
  RC_ASSERT(Part(both, axis, 0, a.shape()[axis]) == a);
  RC_ASSERT(Part(both, axis, a.shape()[axis], INT64_MAX) == b);
}

RC_GTEST_PROP(Laws, SoftmaxIgnoresAShiftOfEachLine, ()) {
  const Tensor x = PickWhole(PickShape(Small(1)));
  const tc::Attrs attrs = {{"axis", PickAxis(x)}};
  tc::Shape lines = x.shape();
  lines[attrs.Int("axis")] = 1;
  const Tensor shifted = Eval("add", {x, PickWhole(lines)});
  for (const char* op : {"softmax", "log_softmax"}) {
    RC_ASSERT(Contents(Eval(op, {shifted}, attrs)) ==
              Contents(Eval(op, {x}, attrs)));
  }
}

RC_GTEST_PROP(Laws, VarianceIgnoresAShift, ()) {
  const Tensor x = PickWhole(
      PickShape({.rank = {0, 4}, .empty = false, .max_elements = 64}));
  const tc::Attrs attrs = {{"axes", *tc::AsGen(tc::gen::Axes, x.rank())}};
  const Tensor shifted = Eval("add", {x, PickWhole({})});
  RC_ASSERT(Contents(Eval("var", {shifted}, attrs)) ==
            Contents(Eval("var", {x}, attrs)));
}

RC_GTEST_PROP(Laws, ConvIsLinearInEachInput, ()) {
  const auto dims = *tc::AsGen(tc::gen::Windows, WindowKind::kConv, Small());
  CheckBilinear("conv", {dims.input, dims.weights}, ConvAttrs(dims));
}

RC_GTEST_PROP(Laws, MatmulIsLinearInEachInput, ()) {
  CheckBilinear("matmul", *tc::AsGen(MatmulShapes), {});
}

RC_GTEST_PROP(Laws, TransposingAProductSwapsItsFactors, ()) {
  const std::vector<tc::Shape> shapes = *tc::AsGen(MatmulShapes);
  const Tensor a = PickWhole(shapes[0]);
  const Tensor b = PickWhole(shapes[1]);
  const auto expected = Contents(Flipped(Eval("matmul", {a, b})));
  RC_ASSERT(Contents(Eval("matmul", {Flipped(b), Flipped(a)})) == expected);
  const tc::Attrs flags = {{"transpose_a", true}, {"transpose_b", true}};
  RC_ASSERT(Contents(Eval("matmul", {b, a}, flags)) == expected);
}

RC_GTEST_PROP(Laws, CumsumEndsInTheSum, ()) {
  const Tensor x = PickWhole(
      PickShape({.rank = {1, 4}, .empty = false, .max_elements = 64}));
  const int64_t axis = PickAxis(x);
  const bool reverse = PickInteger(0, 1) == 1;
  const int64_t last = reverse ? 0 : x.shape()[axis] - 1;
  const Tensor sums =
      Eval("cumsum", {x}, {{"axis", axis}, {"reverse", reverse}});
  RC_ASSERT(Contents(Part(sums, axis, last, last + 1)) ==
            Contents(Eval("sum", {x}, {{"axes", axis}, {"keepdims", true}})));
}

RC_GTEST_PROP(Laws, SortingTwiceIsSortingOnce, ()) {
  const Tensor x = PickFinite(PickShape(Small(1)));
  const int64_t axis = PickAxis(x);
  const Tensor sorted = Eval("sort", {x}, {{"axis", axis}});
  RC_ASSERT(Contents(Eval("sort", {sorted}, {{"axis", axis}})) ==
            Contents(sorted));
}

RC_GTEST_PROP(Laws, TopKIsWhereADescendingSortStarts, ()) {
  const Tensor x = PickFinite(PickShape(Small(1)));
  const int64_t k = PickInteger(0, x.shape().back());
  const Tensor sorted = Eval("sort", {x}, {{"axis", -1}, {"descending", true}});
  RC_ASSERT(Contents(Eval("top_k", {x}, {{"k", k}})) ==
            Contents(Part(sorted, x.rank() - 1, 0, k)));
}

RC_GTEST_PROP(Laws, ArgmaxPointsAtTheMax, ()) {
  const Tensor x = PickFinite({PickInteger(1, 40)});
  const Tensor place = Eval("argmax", {x}, {{"axis", 0}});
  RC_ASSERT(Contents(Eval("take", {x, place}, {{"axis", 0}})) ==
            Contents(Eval("max", {x}, {{"axes", 0}})));
}

RC_GTEST_PROP(Laws, APoolWithAWindowOfOneIsASlice, ()) {
  const Tensor x = PickFinite(
      PickShape({.rank = {3, 5}, .empty = false, .max_elements = 64}));
  const int64_t stride = PickInteger(1, 3);
  Ints step(x.rank(), stride);
  step[0] = step[1] = 1;
  const Tensor kept =
      Eval("slice", {x}, {{"begin", 0}, {"end", x.shape()}, {"step", step}});
  for (const char* op : {"max_pool", "avg_pool"}) {
    RC_ASSERT(Contents(Eval(op, {x}, {{"window", 1}, {"strides", stride}})) ==
              Contents(kept));
  }
}

double Dot(const Tensor& a, const Tensor& b) {
  RC_ASSERT(a.shape() == b.shape());
  double sum = 0;
  for (int64_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
  return sum;
}

// <op(x), g> = <x, op.vjp(g)> for a linear op, where x is all of its floating
// inputs together. For a product it holds of each factor alone.
void CheckAdjoint(const std::string& op, const std::vector<Tensor>& inputs,
                  const tc::Attrs& attrs, bool is_product = false) {
  const Tensor y = Eval(op, inputs, attrs);
  const Tensor g = PickWhole(y.shape());
  std::vector<Tensor> arguments = inputs;
  arguments.push_back(g);
  const std::vector<Tensor> gradients =
      tc::Evaluate(op + ".vjp", arguments, attrs);
  std::vector<double> dots;
  for (const Tensor& x : inputs) {
    if (x.dtype() == tc::f64) dots.push_back(Dot(x, gradients.at(dots.size())));
  }
  if (!is_product) dots = {std::accumulate(dots.begin(), dots.end(), 0.0)};
  // Only an average rounds, and that by far less than this.
  for (double dot : dots) RC_ASSERT(std::abs(dot - Dot(y, g)) < 1e-9);
}

RC_GTEST_PROP(Adjoints, OfOpsThatMoveData, ()) {
  const Tensor x = PickWhole(
      PickShape({.rank = {1, 3}, .empty = false, .max_elements = 27}));
  CheckAdjoint("transpose", {x},
               {{"perm", *tc::AsGen(tc::gen::Permutation, x.rank())}});
  const auto slice = *tc::AsGen(tc::gen::SliceOf, x.shape(), tc::Contract{});
  CheckAdjoint(
      "slice", {x},
      {{"begin", slice.begin}, {"end", slice.end}, {"step", slice.step}});
  const char* modes[] = {"constant", "reflect", "edge"};
  CheckAdjoint("pad", {x},
               {{"pads_begin", PickPads(x)},
                {"pads_end", PickPads(x)},
                {"mode", modes[PickInteger(0, 2)]}});
  CheckAdjoint("concat", {x, PickWhole(x.shape())}, {{"axis", PickAxis(x)}});
}

RC_GTEST_PROP(Adjoints, OfOpsThatIndicesSteer, ()) {
  const Tensor x = PickWhole(
      PickShape({.rank = {1, 3}, .empty = false, .max_elements = 27}));
  tc::Shape rows = x.shape();
  const tc::Range range = {0, static_cast<double>(rows[0] - 1)};
  rows[0] = PickInteger(0, 5);
  const Tensor indices =
      *tc::AsGen(tc::gen::Values, tc::i64, tc::Shape{rows[0]},
                 tc::Contract{.tensors = {{"x", {.range = range}}}});
  CheckAdjoint("take", {x, indices}, {{"axis", 0}});
  CheckAdjoint("scatter_add", {x, indices, PickWhole(rows)}, {});
}

RC_GTEST_PROP(Adjoints, OfSums, ()) {
  const auto shapes = *tc::AsGen(tc::gen::BroadcastableShapes, 2, Small(1));
  const Tensor x = PickWhole(shapes[0]);
  CheckAdjoint("subtract", {x, PickWhole(shapes[1])}, {});
  CheckAdjoint("sum", {x}, {{"axes", *tc::AsGen(tc::gen::Axes, x.rank())}});
  CheckAdjoint("cumsum", {x},
               {{"axis", PickAxis(x)},
                {"exclusive", PickInteger(0, 1)},
                {"reverse", PickInteger(0, 1)}});
}

RC_GTEST_PROP(Adjoints, OfAnAveragePool, ()) {
  const auto dims = *tc::AsGen(tc::gen::Windows, WindowKind::kAvgPool, Small());
  tc::Attrs attrs = WindowAttrs(dims);
  attrs.insert({{"window", dims.window},
                {"ceil_mode", dims.ceil_mode},
                {"count_include_pad", PickInteger(0, 1)}});
  CheckAdjoint("avg_pool", {PickWhole(dims.input)}, attrs);
}

RC_GTEST_PROP(Adjoints, OfProducts, ()) {
  const std::vector<tc::Shape> shapes = *tc::AsGen(MatmulShapes);
  CheckAdjoint("matmul", {PickWhole(shapes[0]), PickWhole(shapes[1])}, {},
               /*is_product=*/true);
  const auto dims = *tc::AsGen(tc::gen::Windows, WindowKind::kConv, Small());
  CheckAdjoint("conv", {PickWhole(dims.input), PickWhole(dims.weights)},
               ConvAttrs(dims), /*is_product=*/true);
}

}  // namespace
}  // namespace algebra
