// Matrix products, and the layers that are one.
#include <algorithm>

#include "gen/attrs.h"
#include "ops/common/layers.h"
#include "ops/core/families.h"
#include "oracle/grad/compounds.h"

namespace tc {
namespace {

Signature MatmulSignature(const Form& form) {
  Signature signature =
      BroadcastSignature({form.rank(0) - 2, form.rank(1) - 2});
  const Axes batch = signature.outputs[0];
  const int first = static_cast<int>(batch.size());
  const Axis m = {first, "m"};
  const Axis n = {first + 1, "n"};
  const Axis k = {first + 2, "k"};
  Axes& a = signature.inputs[0];
  Axes& b = signature.inputs[1];
  a = a + (form.attrs.Flag("transpose_a") ? Axes{k, m} : Axes{m, k});
  b = b + (form.attrs.Flag("transpose_b") ? Axes{n, k} : Axes{k, n});
  signature.outputs = {batch + Axes{m, n}};
  // Each batch packs its two matrices anew, even one that is broadcast.
  signature.work = {{batch + Axes{m, n, k}, 16},
                    {batch + Axes{m, k}, 2},
                    {batch + Axes{n, k}, 2}};
  return signature;
}

Op Matmul() {
  return {
      .name = "matmul",
      .schema = {.kinds = kNumbers,
                 .operands = {{"a"}, {"b"}},
                 .attrs = {FlagAttr("transpose_a"), FlagAttr("transpose_b")},
                 .dim_names = {"m", "n", "k"},
                 .ranks = {2, kMaxRank}},
      .shapes = {.signature = MatmulSignature},
      .values =
          {.hints =
               [](const Form& form, size_t, const Format& accumulate) {
                 const int64_t k =
                     form.shapes[0][form.rank() -
                                    (form.attrs.Flag("transpose_a") ? 2 : 1)];
                 return Accumulating(accumulate, static_cast<double>(k), 2);
               }},
      .judging = {.reference = Single([](const Inputs& in, const Attrs& attrs) {
                    return MatrixProduct(
                        attrs.Flag("transpose_a") ? SwapLastTwo(in[0]) : in[0],
                        attrs.Flag("transpose_b") ? SwapLastTwo(in[1]) : in[1]);
                  })}};
}

// x [..., k] times the transpose of w [n, k].
Expr Projected(const Expr& x, const Expr& w) {
  const Shape lead = Replacing(x.shape(), x.rank() - 1, {});
  return Reshape(Dots(Reshape(x, {ElementCount(lead), x.dim(-1)}), w),
                 Joined(lead, {w.dim(0)}));
}

Op Linear() {
  Op op =
      Shaped("linear", {{"x", "... k"}, {"w", "n k"}, {"bias", "n"}},
             {{"y", "... n"}}, {}, Single([](const Inputs& in, const Attrs&) {
               return Projected(in[0], in[1]) + in[2];
             }));
  op.schema.kinds = kNumbers;
  return SummingAlong(std::move(op), 0, -1);
}

Expr Gemm(const Inputs& in, const Attrs& attrs) {
  const Expr a = attrs.Flag("transpose_a") ? SwapLastTwo(in[0]) : in[0];
  const Expr b = attrs.Flag("transpose_b") ? in[1] : SwapLastTwo(in[1]);
  const double alpha = attrs.Real("alpha");
  const double beta = attrs.Real("beta");
  const auto plus_c = [beta](const Expr& product, const Expr& c) {
    return beta == 0 ? product : product + (beta == 1 ? c : c * beta);
  };
  if (alpha == 1) return plus_c(Dots(a, b), in[2]);
  // The scale may come at any point, and the sum may start from c.
  Expr y = Either(plus_c(Dots(a, b) * alpha, in[2]),
                  Either(plus_c(Dots(a * alpha, b), in[2]),
                         plus_c(Dots(a, b * alpha), in[2])));
  // BLAS then reads neither a nor b.
  if (alpha == 0) y = UnjudgedWhere(y, Map(Fn::kIsNan, {y}));
  return DifferentiatedAs(y, {a, b, in[2]}, [=](const Exprs& own) {
    return plus_c(ScaledDots(own[0], own[1], alpha), own[2]);
  });
}

Op GemmOp() {
  Op op =
      Shaped("gemm", {{"a", "m k"}, {"b", "k n"}, {"c", "m n"}}, {{"y", "m n"}},
             {RealAttr("alpha", {1.0, 1.0, 2.0, -1.0, 0.5, 0.3, 0.0}),
              RealAttr("beta", {1.0, 0.0, 0.0, -1.0, 0.5, 1.7}),
              FlagAttr("transpose_a"), FlagAttr("transpose_b")},
             Single(Gemm));
  op.values.hints = [](const Form& form, size_t input,
                       const Format& accumulate) {
    if (input == 2 && form.attrs.Real("beta") == 0) return Hints();
    const int64_t k = form.shapes[0][form.attrs.Flag("transpose_a") ? 0 : 1];
    return Accumulating(accumulate, 2 * static_cast<double>(k), 2);
  };
  return Refining(Probed(std::move(op)),
                  [](const Form& form, Signature& signature) {
                    if (form.attrs.Flag("transpose_a"))
                      std::ranges::reverse(signature.inputs[0]);
                    if (form.attrs.Flag("transpose_b"))
                      std::ranges::reverse(signature.inputs[1]);
                  });
}

Expr Bilinear(const Inputs& in, const Attrs&) {
  const int64_t n = in[0].dim(0), j = in[2].dim(0), k = in[2].dim(1),
                l = in[2].dim(2);
  const Expr terms = Reshape(in[0], {n, 1, j, 1}) *
                     Reshape(in[1], {n, 1, 1, k}) * Transpose(in[2], {2, 0, 1});
  return Reshape(Sum(terms, {2, 3}), {n, l}) + Dots(in[0], SwapLastTwo(in[3])) +
         Dots(in[1], SwapLastTwo(in[4])) + in[5];
}

// For an op whose every step costs as much as an element does.
Op Laborious(Op op) {
  return Refining(std::move(op), [](const Form&, Signature& signature) {
    signature.work[0].steps_per_element = 1;
  });
}

Op SparseMatmul() {
  const auto reference = [](const Inputs& in, const Attrs& attrs) {
    const Expr terms = Reshape(in[0], {in[0].dim(0), 1}) *
                       Take(in[3], 0, IndicesOf(in[2], in[3].dim(0)));
    const int64_t m = attrs.Int("m");
    return ReduceInto(Reduction::kSum, terms, 0, IndicesOf(in[1], m), m);
  };
  Op op =
      Shaped("sparse_matmul",
             {{"values", "e"},
              {"rows", "e", Role::kIndices},
              {"columns", "e", Role::kIndices, "k"},
              {"b", "k n"}},
             {{"y", "n"}}, {IntAttr("m", {1, 2, 3, 4, 5, 8, 17, 33, 130}, 1)},
             Single(reference));
  op = Refining(std::move(op), [](const Form& form, Signature& signature) {
    signature.work = {{signature.inputs[0] + signature.outputs[0], 1}};
    signature.outputs[0] =
        Axes{Fixed(form.attrs.Int("m"))} + signature.outputs[0];
  });
  op = Within(std::move(op), 1, [](const Form& form) {
    return Range(0, form.attrs.Int("m") - 1);
  });
  return Layer(SummingAlong(std::move(op), 0, 0), 0);
}

Op ScaledMatmul() {
  const auto reference = [](const Inputs& in, const Attrs&) {
    const Expr of_rows = Reshape(in[2], {in[2].dim(0), 1});
    const Expr scaled_first =
        Dots(in[0] * of_rows, in[1] * Reshape(in[3], {in[3].dim(0), 1}));
    return AsIfOf(
        Either(Sealed(Dots(in[0], in[1])) * of_rows * in[3], scaled_first),
        f32);
  };
  Op op = Shaped("scaled_matmul",
                 {{"a", "m k"},
                  {"b", "n k"},
                  {"a_scale", "m", Role::kScale},
                  {"b_scale", "n", Role::kScale}},
                 {{"y", "m n"}}, {}, Single(reference));
  op.schema.kinds = kReals;
  op.schema.refused = {f64};  // Its result has no more digits than f32.
  // With these two limits, no sum of integers overflows 32 bits.
  op.values.narrow = [](const Form& form, size_t input, Domain& domain) {
    if (Is(form.dtypes[input], kIntegers)) domain.KeepRange(-128, 255);
  };
  op = Refining(std::move(op), [](const Form&, Signature& signature) {
    signature.inputs[0][1].most = 1 << 15;
  });
  return Layer(Giving(f32, std::move(op)), kNans);
}

Expr Q4Matvec(const Inputs& in, const Attrs&) {
  const int64_t n = in[1].dim(0), blocks = in[1].dim(1);
  const Ints bytes = IndicesOf(in[1], 256);
  const auto nibbles = [&](int offset) {
    Ints values(2 * bytes.size());
    for (size_t i = 0; i < values.size(); ++i)
      values[i] =
          (bytes[i / 32 * 16 + i % 16] >> (i / 16 % 2 * 4) & 15) - offset;
    return IntegerLiteral(values, {n, blocks, 32}, i8);
  };
  const Expr x = Reshape(in[0], {blocks, 32});
  const Expr scales = Reshape(in[2], {n, blocks, 1});
  // A kernel may take the offset out of a block's sum.
  const Expr by_block = (Sum(nibbles(0) * x, {2}) - Sum(x, {1}) * 8) * scales;
  return Reshape(
      Either(Sum(nibbles(8) * scales * x, {1, 2}), Sum(by_block, {1})), {n});
}

Op Q4MatvecOp() {
  Op op = Shaped("q4_matvec",
                 {{"x", "32*blocks"},
                  {"w", "n blocks 16", Role::kIndices},
                  {"scales", "n blocks", Role::kFrozen}},
                 {{"y", "n"}}, {}, Single(Q4Matvec));
  op.schema.operands[1].usual = u8;
  return Layer(
      Within(std::move(op), 1, [](const Form&) { return Range(0, 255); }), 0,
      8);
}

Op Embedding() {
  const auto signature = [](const Form& form) {
    const Axes w = {{0, "v", 1}, {1, "e"}};
    const Axes ids = PlainAxes(form.rank(1), 2);
    return Signature{{w, ids}, {ids + Axes{w[1]}}};
  };
  const auto least = [](const Attrs& attrs) {
    return attrs.Flag("padded") ? kOutside : 0;
  };
  return Within(
      {.name = "embedding",
       .schema = {.kinds = kReals,
                  .operands = {{"w"}, {"ids", Role::kIndices}},
                  .attrs = {FlagAttr("padded")},
                  .dim_names = {"v", "e"},
                  .ranks = {2, 2}},
       .shapes = {.signature = signature,
                  .draw =
                      [](Draft& draft) {
                        draft.form.shapes = {
                            {1, 1},
                            Shape(DrawRank(draft.choices, {0, 1, 2, 3}), 1)};
                        return DrawAttrsAndFrames(draft);
                      }},
       .judging = {.reference =
                       Single([least](const Inputs& in, const Attrs& attrs) {
                         return Reshape(
                             Take(in[0], 0,
                                  IndicesOf(in[1], in[0].dim(0), least(attrs))),
                             Joined(in[1].shape(), {in[0].dim(1)}));
                       })}},
      1, [least](const Form& form) {
        return Range(least(form.attrs), form.shapes[0][0] - 1);
      });
}

Op AlongAxis(const char* name, const Formula& formula) {
  return {.name = name,
          .schema = {.kinds = kNumbers,
                     .attrs = {{"axis", AttrKind::kAxis, -1}},
                     .ranks = {1, kMaxRank}},
          .judging = {.reference = Single(formula)}};
}

Op BiasAdd() {
  Op op = AlongAxis("bias_add", [](const Inputs& in, const Attrs& attrs) {
    Shape shape = in[1].shape();
    shape.resize(in[0].rank() - attrs.Int("axis"), 1);
    return in[0] + Reshape(in[1], shape);
  });
  op.schema.operands = {{"x"}, {"b", Role::kData, /*beside=*/true}};
  op.shapes.signature = [](const Form& form) {
    const Axes x = PlainAxes(form.rank());
    return Signature{{x, {x[form.attrs.Int("axis")]}}, {x}};
  };
  return op;
}

Op BiasAddGrad() {
  Op op = AlongAxis("bias_add_grad", [](const Inputs& in, const Attrs& attrs) {
    const int64_t axis = attrs.Int("axis");
    return Reshape(Sum(in[0], Replacing(Iota(in[0].rank()), axis, {})),
                   {in[0].shape()[axis]});
  });
  op.schema.operands = {{"g"}};
  op.schema.outputs = {{"db"}};
  op.shapes.signature = [](const Form& form) {
    const Axes g = PlainAxes(form.rank());
    return Signature{{g}, {{g[form.attrs.Int("axis")]}}};
  };
  op.values.hints = [](const Form& form, size_t, const Format& accumulate) {
    const int64_t terms =
        Volume(Replacing(form.shapes[0], form.attrs.Int("axis"), {}));
    return Accumulating(accumulate, static_cast<double>(terms), 1);
  };
  return op;
}

}  // namespace

std::vector<Op> ContractionOps() {
  return {
      Matmul().Means("a [..., m, k] times b [..., k, n]; batch dims broadcast; "
                     "a flag swaps its input's last two dims",
                     "tf:MatMul tf:BatchMatMul tf:SparseMatMul chainer:matmul "
                     "chainer:batch_matmul"),
      Linear().Means("`x w^T + bias`, for x [..., k] and w [n, k]",
                     "chainer:linear"),
      GemmOp().Means(
          "`alpha * matmul(a, b) + beta * c`; c is not read if beta is 0"),
      Layer(Laborious(Shaped("bilinear",
                             {{"a", "n j"},
                              {"b", "n k"},
                              {"w", "j k l"},
                              {"v1", "j l"},
                              {"v2", "k l"},
                              {"bias", "l"}},
                             {{"y", "n l"}}, {}, Single(Bilinear))),
            0, 4)
          .Means("`einsum(nj,nk,jkl->nl) + a v1 + b v2 + bias`",
                 "chainer:bilinear"),
      SparseMatmul().Means(
          "a matrix of `m` rows, given as its entries, times b [k, n]; "
          "entries at one place add up",
          "chainer:sparse_matmul"),
      ScaledMatmul().Means("f32: `a b^T`, for quantised a [m, k] and b [n, k], "
                           "times a scale for "
                           "each row of a and of b; integers are from -128 to "
                           "255, and k is at most 32768"),
      Q4MatvecOp().Means("4-bit weights times x, laid out as GGML's Q4_0: byte "
                         "i of a block of w "
                         "[n, blocks, 16] holds q[i], and q[i + 16] in its "
                         "high bits; a weight is `(q - 8) * scale`"),
      Embedding().Means(
          "`w[ids]`, for w [v, e]; if `padded`, an id of -1 gives zeros",
          "chainer:embed_id"),
      BiasAdd().Means("x plus b, which lies along the axis",
                      "tf:BiasAdd tf:BiasAddV1"),
      BiasAddGrad().Means("the sum over all axes but that one",
                          "tf:BiasAddGrad"),
  };
}

}  // namespace tc
