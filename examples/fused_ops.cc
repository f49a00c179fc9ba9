// Four fused ops. fused_ops_test.cc checks kernels of them from GoogleTest, and
// swiglu_plugin.cc brings them to the command line.
#include <tensorcheck/op.h>

#include <cstdint>

TENSORCHECK_OP(swiglu)
    .Input("gate", "... n")
    .Input("up", "... n")
    .Output("y", "... n")
    .Reference([](const tc::Inputs& in, const tc::Attrs&) {
      return tc::Apply("silu", {in[0]}) * in[1];
    });

// Turns each pair (x[i], x[h + i]) by the angle of its position s.
TENSORCHECK_OP(rotary)
    .Input("x", "... s 2*h")
    .Frozen("cos", "s h")
    .Frozen("sin", "s h")
    .Output("y", "... s 2*h")
    .Reference([](const tc::Inputs& in, const tc::Attrs&) {
      const int64_t h = in[1].dim(-1);
      const tc::Expr a = tc::Slice(in[0], -1, 0, h);
      const tc::Expr b = tc::Slice(in[0], -1, h, 2 * h);
      return tc::Concat({a * in[1] - b * in[2], a * in[2] + b * in[1]}, -1);
    });

// Batches, broadcasts and transposes are drawn as they are for matmul.
TENSORCHECK_OP(matmul_bias_gelu)
    .Like("matmul")
    .Input("bias", "n")
    .Reference([](const tc::Inputs& in, const tc::Attrs& attrs) {
      const tc::Expr product = tc::Apply("matmul", {in[0], in[1]}, attrs);
      return tc::Apply("gelu", {product + in[2]});
    });

// Without RoundedTo, a kernel that rounds there would be found wrong.
TENSORCHECK_OP(rms_norm_bf16)
    .Input("x", "... n")
    .Input("scale", "n")
    .Output("y", "... n")
    .Attribute("epsilon", {1e-6, 1e-5})
    .Reference([](const tc::Inputs& in, const tc::Attrs& attrs) {
      const tc::Expr& x = in[0];
      const tc::Expr mean = tc::Apply("mean", {tc::Apply("square", {x})},
                                      {{"axes", -1}, {"keepdims", true}});
      const tc::Expr inverse =
          tc::Apply("rsqrt", {mean + attrs.Real("epsilon")});
      return tc::RoundedTo(x * inverse, tc::bf16) * in[1];
    });
