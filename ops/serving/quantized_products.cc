// Matrix products whose factors have a scale for each block.
#include <algorithm>

#include "ops/common/layers.h"
#include "ops/core/families.h"
#include "tensor/elements.h"

namespace tc {
namespace {

// [rows, blocks * size] as [rows, blocks, size].
Expr InBlocks(const Expr& x, int64_t blocks) {
  return Reshape(x, {x.dim(0), blocks, x.dim(1) / blocks});
}

Expr EachTimes(const Expr& x, const Expr& scales) {
  return Reshape(InBlocks(x, scales.dim(1)) *
                     Reshape(scales, WithUnitAxis(scales.shape(), 2)),
                 x.shape());
}

Expr BlockScaledProduct(const Inputs& in, const Attrs& attrs) {
  const int64_t m = in[0].dim(0), n = in[1].dim(0), blocks = in[2].dim(1);
  Ints rows = Iota(n);
  for (int64_t& row : rows) row /= attrs.Int("block_n");
  const Expr b_scale = Take(in[3], 0, rows);
  const auto by_block = [&](const Expr& x) {
    return Transpose(InBlocks(x, blocks), {1, 0, 2});
  };
  const Expr sums = Sealed(Dots(by_block(in[0]), by_block(in[1])));
  const Expr terms = sums * Reshape(SwapLastTwo(in[2]), {blocks, m, 1}) *
                     Reshape(SwapLastTwo(b_scale), {blocks, 1, n});
  const Expr y =
      Either(Dots(EachTimes(in[0], in[2]), EachTimes(in[1], b_scale)),
             SumAlong(terms, 0));
  return attrs.Real("alpha") == 1 ? y : y * attrs.Real("alpha");
}

int64_t RowsOfScales(const Form& form) {
  const int64_t block = form.attrs.Int("block_n");
  return (form.shapes[1][0] + block - 1) / block;
}

// The dim k, as a whole number of blocks.
Axis WholeBlocks(const Axis& blocks, int64_t size) {
  return {.dim = blocks.dim, .name = "k", .least = size, .factor = size};
}

Op BlockScaledMatmul() {
  Op op = Shaped("block_scaled_matmul",
                 {{"a", "m k+"},
                  {"b", "n k"},
                  {"a_scale", "m blocks+", Role::kScale},
                  {"b_scale", "n blocks", Role::kScale}},
                 {{"y", "m n"}},
                 {IntAttr("block", {16, 32, 128, 128}, 1, 1 << 16),
                  IntAttr("block_n", {1, 128}, 1, 1 << 16),
                  OptIn(RealAttr("alpha", {1.0}))},
                 Single(BlockScaledProduct));
  op.schema.kinds = kReals;
  // Only quantised factors are sure to stay in range until they are scaled.
  op.schema.refused = {f16, bf16, f32, f64, i16, i32, i64, u16, u32, u64};
  op = Refining(std::move(op), [](const Form& form, Signature& signature) {
    std::vector<Axes>& in = signature.inputs;
    in[0][1] = in[1][1] = WholeBlocks(in[2][1], form.attrs.Int("block"));
    in[3][0].follows = true;
    in[3][0].estimated = form.attrs.Int("block_n") > 1;
    signature.work = {{signature.outputs[0] + Axes{in[0][1]}, 8},
                      {signature.outputs[0] + Axes{in[2][1]}, 2}};
    signature.tiled = {in[0][0].dim, in[1][0].dim, in[2][1].dim};
  });
  op.shapes.draw = [own = op.shapes.draw](Draft& draft) {
    Frames frames = own(draft);
    if (frames)
      (*frames)[3].shape[0] =
          RowsOfScales({draft.form.attrs, {{}, (*frames)[1].shape}});
    return frames;
  };
  op.shapes.fit = [](Form& form) {
    if (form.rank(1) == 2 && form.rank(3) == 2)
      form.shapes[3][0] = RowsOfScales(form);
  };
  op.shapes.output_shapes = [](const Form& form) {
    if (form.shapes[3][0] != RowsOfScales(form))
      Fail("b_scale must have ", RowsOfScales(form),
           " rows, one for each block_n of b's");
    return std::vector<Shape>{{form.shapes[0][0], form.shapes[1][0]}};
  };
  // Two such scales and a block's sum stay within f32, in any order.
  op.values.narrow = [](const Form& form, size_t input, Domain& domain) {
    if (input < 2) return;
    const bool is_coarse =
        Info(form.dtypes[input]).format->min_subnormal() > 0x1p-40;
    domain.KeepRange(is_coarse ? 0 : 0x1p-40, 0x1p40);
  };
  op.values.hints = [](const Form&, size_t input, const Format&) {
    return input < 2 ? Hints{.in_long_sums = true, .summed_axis = 1}
                     : Hints{.likely = {0x1p-10, 8}};
  };
  return Layer(Giving(f32, std::move(op)), kNans);
}

// x [m, k] times the transpose of weights [n, k], which a kernel may work out
// in x's dtype.
Expr WithQuantizedWeights(const Expr& x, const Expr& weights,
                          const std::optional<Expr>& other_way) {
  const Expr direct = Dots(x, RoundedTo(weights, x.dtype()));
  // A kernel may add up a block's products before it scales them.
  const Expr room = Map(Fn::kHeadroom, {Reduce(Reduction::kMax, Abs(x), {1}),
                                        Counted(256 * x.dim(1))});
  const Expr y = other_way ? Either(direct, *other_way) : direct;
  // Narrow scales are no reason to multiply in their format.
  return AsIfOf(UnjudgedWhere(y, Map(Fn::kIsNan, {room})), x);
}

Expr EachOf(const Expr& of_blocks, const Shape& shape) {
  const int64_t blocks = of_blocks.dim(1);
  return Reshape(Broadcast(Reshape(of_blocks, {shape[0], blocks, 1}),
                           {shape[0], blocks, shape[1] / blocks}),
                 shape);
}

// A kernel may take the zero points out of the sum, or scale them apart.
Expr WithZeroPoints(const Expr& x, const Expr& w, const Expr& scales,
                    const Expr& zero_points) {
  const Expr steps = RoundedTo(EachTimes(w, scales), x.dtype());
  const Expr offsets =
      EachOf(RoundedTo(zero_points * scales, x.dtype()), w.shape());
  const Expr weights =
      Either(EachTimes(w - EachOf(zero_points, w.shape()), scales),
             Sealed(steps - offsets));
  return WithQuantizedWeights(x, weights, Dots(x, steps) - Dots(x, offsets));
}

Expr WithBiases(const Inputs& in, const Attrs&) {
  const Expr steps = RoundedTo(EachTimes(in[1], in[2]), in[0].dtype());
  const Expr biases = EachOf(in[3], in[1].shape());
  return WithQuantizedWeights(in[0], Sealed(steps + biases),
                              Dots(in[0], steps) + Dots(in[0], biases));
}

Op OfWeights(Op op) {
  op.schema.refused = {f8e4m3fn, f8e5m2};  // They could not hold the weights.
  op.values.hints = [](const Form& form, size_t input,
                       const Format& accumulate) -> Hints {
    if (input > 0)
      return {.likely = Is(form.dtypes[input], kFloat) ? Range{-4, 4}
                                                       : Hints().likely,
              .safe_magnitude = 16};
    Hints hints =
        Accumulating(accumulate, static_cast<double>(form.shapes[0][1]), 2);
    hints.summed_axis = 1;
    return hints;
  };
  return Layer(
      Refining(std::move(op),
               [](const Form&, Signature& signature) {
                 const Axes& x = signature.inputs[0];
                 signature.work = {{signature.outputs[0] + Axes{x[1]}, 4}};
                 signature.tiled = {x[0].dim, x[1].dim,
                                    signature.outputs[0][1].dim};
               }),
      0, 4);
}

Op GroupedWeights(const char* name, const OpDefinition::Entry& last,
                  const Formula& formula) {
  Op op =
      Shaped(name,
             {{"x", "m k+"},
              {.name = "w", .dims = "n k", .role = Role::kFrozen, .dtype = u4},
              {"scales", "n groups+", Role::kFrozen},
              last},
             {{"y", "m n"}}, {IntAttr("group", {32, 64, 128, 0}, 0, 1 << 16)},
             Single(formula));
  op.values.narrow = [](const Form& form, size_t input, Domain& domain) {
    const DType w = form.dtypes[1];
    if (input == 1) domain.KeepRange(-128, 255);
    if (input == 3 && Is(domain.dtype(), kIntegers) && Is(w, kIntegers))
      domain.KeepRange(static_cast<Scalar>(std::max<Int128>(Least(w), -128)),
                       static_cast<Scalar>(std::min<Int128>(Greatest(w), 255)));
  };
  return OfWeights(
      Refining(std::move(op), [](const Form& form, Signature& signature) {
        std::vector<Axes>& in = signature.inputs;
        if (const int64_t group = form.attrs.Int("group"); group > 0) {
          in[0][1] = in[1][1] = WholeBlocks(in[2][1], group);
        } else {
          in[2][1] = in[3][1] = Fixed(1);
        }
      }));
}

// Byte i of a block holds its weights i and i + 16.
Expr Q4Weights(const Expr& packed) {
  const Tensor& bytes = Given(packed);
  Tensor w(u8, {packed.dim(0), 32 * packed.dim(1)});
  for (int64_t i = 0; i < w.size(); ++i)
    WriteInteger(
        w, i,
        ReadInteger(bytes, i / 32 * 16 + i % 16) >> (i / 16 % 2 * 4) & 15);
  return Literal(std::move(w));
}

Op GgmlWeights(const char* name, const char* dims, DType dtype,
               const Formula& formula) {
  Op op = Shaped(
      name,
      {{"x", "m 32*blocks+"},
       {.name = "w", .dims = dims, .role = Role::kIndices, .dtype = dtype},
       {.name = "scales",
        .dims = "n blocks+",
        .role = Role::kFrozen,
        .dtype = f16}},
      {{"y", "m n", Role::kFrozen}}, {}, Single(formula));
  return OfWeights(Within(std::move(op), 1, [dtype](const Form&) {
    return Range{static_cast<double>(Least(dtype)),
                 static_cast<double>(Greatest(dtype))};
  }));
}

}  // namespace

std::vector<Op> QuantizedProductOps() {
  using In = const Inputs&;
  return {
      BlockScaledMatmul().Means(
          "`alpha * (a * a_scale) (b * b_scale)^T`, for a [m, k] and b [n, k], "
          "in f32. A scale serves `block` columns, and one of b's serves "
          "`block_n` rows; see [the "
          "formats](serving.md#quantised-matrix-products)"),
      GroupedWeights("int4_matmul",
                     {.name = "zero_points",
                      .dims = "n groups",
                      .role = Role::kFrozen,
                      .dtype = u8},
                     [](In in, const Attrs&) {
                       return WithZeroPoints(in[0], in[1], in[2], in[3]);
                     })
          .Means("`x ((w - zero_points) * scales)^T`, for x [m, k] and w [n, "
                 "k] of u4. A scale and a zero point serve `group` columns, or "
                 "all if that is 0"),
      GroupedWeights("int4_affine_matmul",
                     {"biases", "n groups", Role::kFrozen}, WithBiases)
          .Means("`int4_matmul`, with the weights `w * scales + biases`"),
      GgmlWeights("q4_0_matmul", "n blocks 16", u8,
                  [](In in, const Attrs&) {
                    return WithZeroPoints(in[0], Q4Weights(in[1]), in[2],
                                          Constant(8, in[2].shape()));
                  })
          .Means("x [m, 32*blocks] times the transpose of ggml's Q4_0: byte i "
                 "of w [n, blocks, 16] holds weights i and i + 16, each "
                 "`(nibble - 8) * scale`"),
      GgmlWeights("q8_0_matmul", "n blocks 32", i8,
                  [](In in, const Attrs&) {
                    return WithQuantizedWeights(
                        in[0],
                        EachTimes(Reshape(in[1], {in[1].dim(0), in[0].dim(1)}),
                                  in[2]),
                        {});
                  })
          .Means("the same for Q8_0: `w * scale`, for w [n, blocks, 32] of i8"),
  };
}

}  // namespace tc
