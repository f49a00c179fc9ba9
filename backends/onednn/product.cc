// Matmul, the inner product, and the BLAS-like sgemm.
#include <algorithm>
#include <string>

#include "backends/onednn/catalog.h"
#include "backends/onednn/primitive.h"

namespace tc::onednn {
namespace {

// oneDNN broadcasts only between equal ranks.
Tensor Factor(const Tensor& x, int rank, bool transposed) {
  Dims dims = x.dims();
  dims.insert(dims.begin(), rank - x.rank(), 1);
  const Tensor factor = x.Reshaped(dims);
  return transposed ? factor.Swapped(rank - 2, rank - 1) : factor;
}

void Matmul(const Job& job) {
  const Tensor y = job.Out(0);
  const Tensor a = Factor(job.In(0), y.rank(), job.Int("transpose_a") != 0);
  const Tensor b = Factor(job.In(1), y.rank(), job.Int("transpose_b") != 0);
  Primitive(Describe(dnnl_matmul_primitive_desc_create, a.desc, b.desc, nullptr,
                     y.desc))
      .Run(job, {{DNNL_ARG_SRC, a}, {DNNL_ARG_WEIGHTS, b}},
           {{DNNL_ARG_DST, y}});
}

// Columns get scales. Rows can have none, so theirs is a fused product.
void ScaledMatmul(const Job& job) {
  const Tensor a = job.In(0);
  const Tensor b = job.In(1).Swapped(0, 1);
  const Tensor y = job.Out(0);
  const Tensor row_scales = job.In(2).Reshaped({y.dim(0), 1});
  const auto fused = Make(dnnl_post_ops_create, dnnl_post_ops_destroy);
  Check(dnnl_post_ops_append_binary(fused.get(), dnnl_binary_mul,
                                    row_scales.desc));
  const auto attributes = DefaultAttributes();
  Check(dnnl_primitive_attr_set_post_ops(attributes.get(), fused.get()));
  Arguments inputs = {
      {DNNL_ARG_SRC, a},
      {DNNL_ARG_WEIGHTS, b},
      {DNNL_ARG_ATTR_MULTIPLE_POST_OP(0) | DNNL_ARG_SRC_1, row_scales}};
  constexpr int kColumns = 1 << 1;
#if DNNL_VERSION_MAJOR >= 3
  Check(dnnl_primitive_attr_set_scales_mask(attributes.get(), DNNL_ARG_WEIGHTS,
                                            kColumns));
  inputs.push_back({DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS, job.In(3)});
#else
  Check(dnnl_primitive_attr_set_output_scales(
      attributes.get(), y.dim(1), kColumns, job.Input<float>(3).data()));
#endif
  Primitive(Describe(dnnl_matmul_primitive_desc_create, a.desc, b.desc, nullptr,
                     y.desc),
            nullptr, attributes)
      .Run(job, inputs, {{DNNL_ARG_DST, y}});
}

void Sgemm(const Job& job) {
  const auto a = job.Input<float>(0);
  const auto b = job.Input<float>(1);
  const auto y = job.Output<float>(0);
  const bool transpose_a = job.Int("transpose_a") != 0;
  std::copy_n(job.Input<float>(2).data(), y.size(), y.data());
  Check(dnnl_sgemm(transpose_a ? 'T' : 'N',
                   job.Int("transpose_b") != 0 ? 'T' : 'N', y.dim(0), y.dim(1),
                   a.dim(transpose_a ? 0 : 1), job.Real("alpha"), a.data(),
                   a.dim(1), b.data(), b.dim(1), job.Real("beta"), y.data(),
                   y.dim(1)));
}

// All axes but the last, as one.
Tensor AsRows(const Tensor& x) {
  int64_t rows = 1;
  for (int axis = 0; axis + 1 < x.rank(); ++axis) rows *= x.dim(axis);
  return x.Reshaped({rows, x.dim(x.rank() - 1)});
}

struct InnerProduct {
  InnerProduct(const Job& job, const Tensor& output)
      : x(AsRows(job.In(0)).Any()),
        w(job.In(1).Any()),
        bias(job.In(2).desc),
        y(AsRows(output).Any()),
        forward(Describe(dnnl_inner_product_forward_primitive_desc_create,
                         dnnl_forward_training, x, w, bias, y)) {}

  Desc x;
  Desc w;
  Desc bias;
  Desc y;
  Primitive forward;
};

void Linear(const Job& job) {
  InnerProduct(job, job.Out(0))
      .forward.Run(job,
                   {{DNNL_ARG_SRC, AsRows(job.In(0))},
                    {DNNL_ARG_WEIGHTS, job.In(1)},
                    {DNNL_ARG_BIAS, job.In(2)}},
                   {{DNNL_ARG_DST, AsRows(job.Out(0))}});
}

void LinearGradient(const Job& job) {
  const auto [x, w, bias, y, forward] = InnerProduct(job, job.In(3));
  const Argument dy = {DNNL_ARG_DIFF_DST, AsRows(job.In(3))};
  Primitive(
      Describe(dnnl_inner_product_backward_data_primitive_desc_create, x, w, y),
      &forward)
      .Run(job, {dy, {DNNL_ARG_WEIGHTS, job.In(1)}},
           {{DNNL_ARG_DIFF_SRC, AsRows(job.Out(0))}});
  Primitive(Describe(dnnl_inner_product_backward_weights_primitive_desc_create,
                     x, w, bias, y),
            &forward)
      .Run(job, {dy, {DNNL_ARG_SRC, AsRows(job.In(0))}},
           {{DNNL_ARG_DIFF_WEIGHTS, job.Out(1)},
            {DNNL_ARG_DIFF_BIAS, job.Out(2)}});
}

}  // namespace

void AddProduct(Catalog& catalog) {
  catalog.Add("matmul", Matmul, {.unbounded = {"a", "b"}, .bf16 = true});
  // Without VNNI, pairs of products saturate in 16 bits. The manual's remedy is
  // weights of 7 bits.
  const std::string weights = R"("b": {"dtype": "i8", "range": [-64, 63]})";
  catalog.Add(
      "matmul", Matmul,
      {.json = R"("tensors": {"out0": {"dtype": "i32"}, )" + weights + "}",
       .dtypes = R"("i8", "u8")",
       .variant = "int8"});
  catalog.Add(
      "scaled_matmul", ScaledMatmul,
      {.json = R"("tensors": {)" + weights + "}", .dtypes = R"("i8", "u8")"});
  catalog.Add("gemm", Sgemm, {.unbounded = {"a", "b", "c"}});
  catalog.Add("linear", Linear,
              {.unbounded = {"x", "w", "bias"}, .bf16 = true});
  catalog.Add("linear.vjp", LinearGradient, {.bf16 = true});
}

}  // namespace tc::onednn
