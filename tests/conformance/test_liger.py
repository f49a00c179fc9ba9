"""Liger's Triton kernels, in Triton's interpreter, against the PyTorch they replace.

The losses are in test_liger_losses.py. The stand-ins below fill the interpreter's
gaps. Without them the norms, the gated units, DyT, the fused linear KL and JSD, and
the autotuned kernels do not run. These do not run even so:

- `LigerMLPFunction` asserts that its tensors are on CUDA. Only its inference kernel
  is checked, through `gemm_swiglu`.
- The tensor-parallel scaled cross entropy needs CUDA and a process group.
- The CuTe, cuTile and Ascend back ends are not for this interpreter.
- bf16, in which the interpreter has no arithmetic. f16 stands for it.

No case reaches the variants that Liger picks for a certain GPU or for large shapes:
tiled SwiGLU, block RMS norm, multi-block softmax and KL's scaled backward pass.
"""

import os
from unittest import mock

os.environ["TRITON_INTERPRET"] = "1"
os.environ["LIGER_FUSED_MOE_AUTOTUNE"] = "0"

import liger_references as plain
import numpy as np
import pytest
import tensorcheck
import torch
import triton.language as tl
from triton.language.extra import libdevice
from triton.runtime import autotuner, interpreter


def tanh(x):
    return tl.tensor(
        interpreter.interpreter_builder.unary_op(x.handle, np.tanh), x.type
    )


def argument(value, convert=interpreter._implicit_cvt):
    if not isinstance(value, float):
        return convert(value)
    handle = interpreter.TensorHandle(np.array([value], np.float32), tl.float32)
    return tl.tensor(handle, tl.float32)


def binary_op(*arguments, compute=interpreter.InterpreterBuilder.binary_op):
    result = compute(*arguments)
    is_bool = result.data.dtype == bool
    return interpreter.TensorHandle(result.data, tl.int1) if is_bool else result


# The interpreter has no libdevice. Liger takes these two from it as it is imported.
libdevice.rsqrt, libdevice.tanh = (lambda x: tl.rsqrt(x)), tanh
# It leaves a float argument as Python's, where the compiler makes it an f32 scalar.
interpreter._implicit_cvt = argument
# It gives a comparison its operands' type, and then cannot broadcast it into an `&`.
interpreter.InterpreterBuilder.binary_op = binary_op
# There is no device to time configurations on, so take the last.
autotuner.Autotuner.prune_configs = lambda self, kwargs: self.configs[-1:]

# Nothing is compiled here, and each worker would take seconds to import Dynamo for it.
with mock.patch("torch.compiler.disable", lambda function: function):
    from liger_kernel import ops
    from liger_kernel.ops import dyt, mlp, rope, swiglu
    from liger_kernel.ops.experimental import embedding, mm_int8int2
    from liger_kernel.transformers import functional as liger

# DyT asks for a count of cores, and has none for a CPU.
dyt.infer_device, dyt.get_npu_core_count = (lambda: "npu"), (lambda: 2)

OPTIONS = {
    "grad": 1,
    "cases": 15,
    "large_time": 0,
    "max_elements": 256,
    "shrink_time": 2,
    "timeout": 120,
}
DTYPES = pytest.mark.parametrize(
    "dtype", [torch.float32, torch.float16], ids=["f32", "f16"]
)
# The backward pass writes the gradients over the saved inputs.
GATED = {"destroys": ["a", "b"]}
# Both passes rotate in place, where the layout lets them.
ROTARY = {"destroys": ["q", "k", "dy0", "dy1"]}


def fixed(*shape, dtype=torch.float32):
    """An example that gets no gradient."""
    return torch.randn(shape).to(dtype)


def free(*shape, dtype=torch.float32):
    """An example that gets one."""
    return fixed(*shape, dtype=dtype).requires_grad_()


@pytest.fixture
def check(request):
    """`assert_matches` with our options; or, given a `fault`, that it is found."""
    torch.manual_seed(0)

    def check(kernel, reference, *examples, fault=None, **options):
        # A worker imports its function's module, and this one has the stand-ins.
        def run(*args, **kwargs):
            return kernel(*args, **kwargs)

        name = "liger." + request.node.name.removeprefix("test_")
        options = OPTIONS | {"name": name} | options
        if fault is None:
            tensorcheck.assert_matches(run, reference, *examples, **options)
        else:
            # The examples show it.
            options |= {"grad": 0, "cases": 1, "vary": False, "shrink_time": 0.1}
            report = tensorcheck.compare(run, reference, *examples, **options)
            assert any(fault in found.message for found in report.findings), report

    return check


def test_relu_squared(check):
    check(liger.liger_relu_squared, plain.relu_squared, free(3, 10))


@DTYPES
def test_swiglu(check, dtype):
    a, b = free(3, 10, dtype=dtype), free(3, 10, dtype=dtype)
    check(liger.liger_swiglu, plain.swiglu, a, b, **GATED)


def test_swiglu_with_multipliers(check):
    kernel = ops.LigerSiLUMulFunction.apply
    check(kernel, plain.swiglu, free(3, 10), free(3, 10), 0.7, 1.3, **GATED)


def test_fused_swiglu(check):
    kernel = swiglu.LigerFusedGateUpSiLUMulFunction.apply
    check(kernel, plain.fused_swiglu, free(3, 10))


def test_geglu(check):
    check(liger.liger_geglu, plain.geglu, free(3, 10), free(3, 10), **GATED)


def test_dyt(check):
    check(liger.liger_dyt, plain.dyt, free(3, 10), free(1), free(10), free(10))


@DTYPES
def test_softmax(check, dtype):
    check(liger.liger_softmax, plain.softmax, free(3, 10, dtype=dtype))


def test_sparsemax(check):
    check(liger.liger_sparsemax, plain.sparsemax, free(3, 10))


@DTYPES
@pytest.mark.parametrize(("offset", "casting"), [(0.0, "llama"), (1.0, "gemma")])
def test_rms_norm(check, offset, casting, dtype):
    examples = free(3, 10, dtype=dtype), free(10, dtype=dtype), 1e-6, offset, casting
    # With `in_place`, the default, dx takes the memory of dy.
    check(liger.liger_rms_norm, plain.rms_norm, *examples, destroys=["dy"])


def test_fused_add_rms_norm(check):
    kernel = liger.liger_fused_add_rms_norm
    examples = free(3, 10), free(3, 10), free(10), 1e-6
    check(kernel, plain.fused_add_rms_norm, *examples, destroys=["dy0"])


def test_modulated_rms_norm(check):
    kernel = liger.liger_modulated_rms_norm
    examples = free(2, 3, 10), free(10), free(2, 10), free(2, 10), 1e-6
    check(kernel, plain.modulated_rms_norm, *examples, destroys=["dy"])


@DTYPES
def test_layer_norm(check, dtype):
    examples = [free(*shape, dtype=dtype) for shape in [(3, 10), (10,), (10,)]]
    check(liger.liger_layer_norm, plain.layer_norm, *examples, 1e-5)


def group_norm(x, weight, bias, groups):
    return liger.liger_group_norm(x, weight, bias, len(weight), groups, 1e-5)


def test_group_norm(check):
    # Drawn groups would meet the fault below.
    examples = free(3, 4, 5), free(4), free(4), 2
    check(group_norm, plain.group_norm, *examples, keep=["x"])


def test_group_norm_loses_a_small_variance(check):
    # It takes E[x²] - E[x]², which cancels: y is ±47.4 at the ends, and not ±1.34.
    x = torch.tensor([[[1000.1, 1000.2, 1000.3, 1000.4]]])
    examples = x, torch.ones(1), torch.zeros(1), 1
    check(group_norm, plain.group_norm, *examples, fault="but the exact result is")


def test_poly_norm(check):
    examples = free(4, 10), free(3), free()
    check(liger.liger_poly_norm, plain.poly_norm, *examples, destroys=["dy"])


def test_attn_res(check):
    check(liger.liger_attn_res, plain.attn_res, free(3, 2, 10), free(10), free(10))


def doubled(table):
    return torch.cat([table, table], -1)


def test_rope(check):
    def kernel(q, k, cos, sin):
        return liger.liger_rope(q, k, doubled(cos), doubled(sin))

    examples = free(2, 4, 3, 10), free(2, 1, 3, 10), fixed(2, 3, 5), fixed(2, 3, 5)
    check(kernel, plain.rope, *examples, **ROTARY)


def test_strided_rope(check):
    examples = free(3, 2, 4, 10), free(3, 2, 1, 10), fixed(3, 5), fixed(3, 5)
    check(rope.LigerStridedRopeFunction.apply, plain.strided_rope, *examples)


def test_qwen2vl_mrope(check):
    def kernel(q, k, cos, sin, sections):
        return liger.liger_qwen2vl_mrope(q, k, doubled(cos), doubled(sin), sections)

    q, k = free(2, 4, 5, 12), free(2, 1, 5, 12)
    cos, sin = fixed(3, 2, 5, 6), fixed(3, 2, 5, 6)
    options = ROTARY | {"max_elements": 512}
    check(kernel, plain.qwen2vl_mrope, q, k, cos, sin, [1, 2, 3], **options)


def test_llama4_rope(check):
    def kernel(q, k, turns):
        return ops.LigerLlama4RopeFunction.apply(q, k, torch.view_as_complex(turns))

    examples = free(2, 3, 4, 10), free(2, 3, 1, 10), fixed(3, 5, 2)
    # q and k are of one batch.
    shapes = {"q": "b n h 2*d", "k": "b n g 2*d", "turns": "n d 2"}
    check(kernel, plain.llama4_rope, *examples, shapes=shapes, **ROTARY)


def test_embedding(check):
    ids = torch.tensor([[0, 4, 4], [6, 1, 0]])
    check(embedding.LigerEmbeddingFunction.apply, plain.embedding, free(7, 10), ids)


def test_int2_matmul(check):
    a = torch.randint(-128, 128, (3, 128), dtype=torch.int8)
    packed = torch.randint(256, (32, 5), dtype=torch.uint8)
    check(mm_int8int2.matmul, plain.int2_matmul, a, packed, grad=0, max_elements=2048)


def test_multi_token_attention(check):
    def kernel(scores, weight, bias):
        return liger.liger_multi_token_attention(scores, weight, bias, padding=1)

    examples = free(1, 2, 5, 5), free(2, 2, 3, 3), free(2)
    check(kernel, plain.multi_token_attention, *examples)


def test_neighborhood_attention(check):
    kernel = liger.liger_fused_neighborhood_attention
    q, k, v = (free(1, 1, 6, 8) for _ in range(3))
    # Values are as wide as keys.
    shapes = dict.fromkeys("qkv", "b h n d")
    check(kernel, plain.neighborhood_attention, q, k, v, 3, 2, shapes=shapes)


def test_mlp_projection(check):
    def kernel(x, gate, up):
        return mlp.gemm_swiglu(x, gate, up, 1.0, store_preact=False)[0]

    examples = fixed(2, 3, 8), fixed(12, 8), fixed(12, 8)
    check(kernel, plain.gated_projection, *examples, grad=0)


def test_moe(check):
    experts = torch.tensor([[0, 2], [2, 1], [1, 0], [2, 0]])
    examples = free(4, 6), free(3, 10, 6), free(3, 6, 5), experts, free(4, 2)
    # The interpreter takes seconds over a call, and far longer with many experts.
    check(ops.LigerFusedMoEFunction.apply, plain.moe, *examples, vary=False, cases=1)


def test_mhc_coeffs(check):
    def kernel(x, phi, bias, pre, post, res, rounds):
        return liger.liger_mhc_coeffs(
            x, phi, bias, pre, post, res, allow_fp32=True, tmax=rounds
        )

    examples = free(4, 2, 5), free(10, 8), free(8), free(), free(), free(), 3
    check(kernel, plain.mhc_coeffs, *examples)


def test_mhc_pre(check):
    check(liger.liger_mhc_pre, plain.mhc_pre, free(3, 4, 10), free(3, 4))


def test_mhc_post_res(check):
    examples = free(3, 4, 10), free(3, 10), free(3, 4), free(3, 4, 4)
    check(liger.liger_mhc_post_res, plain.mhc_post_res, *examples)
