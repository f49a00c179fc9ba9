"""PyTorch's and torchao's CPU kernels for the ops of docs/serving.md.

scripts/conformance runs this. docs/findings.md has what it found.
"""

import tensorcheck
import torch
import torch.nn.functional as F
from torchao.prototype.mx_formats import kernels, mx_tensor, nvfp4_tensor
from torchao.quantization import quant_primitives

torch.set_num_threads(1)

NARROW = {
    "f8e4m3fn": torch.float8_e4m3fn,
    "f8e5m2": torch.float8_e5m2,
    "f8e4m3fnuz": torch.float8_e4m3fnuz,
    "f8e5m2fnuz": torch.float8_e5m2fnuz,
    "f8e8m0": torch.float8_e8m0fnu,
    "f4e2m1": torch.float4_e2m1fn_x2,
}
# Autograd keeps each step in the tensors' dtype, as in test_torch_ops.py.
BACKWARD = {"dtypes": ["f32"], "grad": 1, "values": "moderate"}


def kernel(op, name=None, **contract):
    usual = {"dtypes": ["bf16", "f32"], "framework": "torch", "cases": 200}
    return tensorcheck.kernel(
        op, name=f"torch_serving.{name or op}", **usual | contract
    )


@kernel(
    "varlen_attention",
    **BACKWARD,
    cases=40,
    empty=False,
    # Nested tensors have no masks or grouped heads on the CPU.
    attrs={"causal": [False]},
    dims={"g": {"equals": "h"}, "e": {"equals": "d"}},
)
def test_nested_attention(q, k, v, q_offsets, k_offsets, *, scale):
    def nest(x, offsets):
        parts = x.transpose(0, 1).split(offsets.diff().tolist(), dim=1)
        return torch.nested.as_nested_tensor([part.contiguous() for part in parts])

    nested = nest(q, q_offsets), nest(k, k_offsets), nest(v, k_offsets)
    y = F.scaled_dot_product_attention(*nested, scale=scale)
    return torch.cat(y.unbind(), dim=1).transpose(0, 1)


# Its rows must be multiples of 16 bytes.
@kernel("grouped_matmul", empty=False, dims={x: {"multiple": 8} for x in "kn"})
def test_grouped_matmul(x, w, offsets):
    return torch._grouped_mm(x, w, offsets[1:])


def unpack(w):
    return torch.stack([w & 15, w >> 4], -1).flatten(1).int()


# A weight is (w - 8) * scale + zero. With no zero, that is a zero point of 8.
@kernel(
    "int4_matmul",
    empty=False,
    attrs={"group": [32, 64, 128]},
    dims={"n": {"multiple": 16}},
    tensors={"zero_points": {"range": [8, 8], "dtype": "u8"}},
)
def test_int4_matmul(x, w, scales, zero_points, *, group):
    packed = torch._convert_weight_to_int4pack_for_cpu(unpack(w), 1)
    both = torch.stack([scales.T, torch.zeros_like(scales.T)], -1).contiguous()
    return torch._weight_int4pack_mm_for_cpu(x, packed, group, both)


@kernel("adamw")
def test_adamw(p, grad, m, v, *, lr, beta1, beta2, epsilon, weight_decay, step):
    torch._fused_adamw_(
        *([x] for x in (p, grad, m, v)),
        [],
        [torch.tensor(float(step))],
        lr=lr,
        beta1=beta1,
        beta2=beta2,
        weight_decay=weight_decay,
        eps=epsilon,
        amsgrad=False,
        maximize=False,
    )


def kl_div(log_q, p, *, log_target, reduction):
    return F.kl_div(log_q, p, reduction=reduction, log_target=log_target)


def cross_entropy(logits, labels, *, ignore_index, label_smoothing, reduction):
    options = {"ignore_index": ignore_index, "label_smoothing": label_smoothing}
    return F.cross_entropy(logits, labels, reduction=reduction, **options)


SMOOTH = {"attrs": {"label_smoothing": [0.1, 0.5]}}
# Both take several steps in the tensors' dtype, so not in 16 bits.
test_kl_div = kernel("kl_div", dtypes=["f32"])(kl_div)
test_kl_div_backward = kernel("kl_div", "kl_div_backward", **BACKWARD)(kl_div)
test_cross_entropy = kernel("cross_entropy", dtypes=["f32"], **SMOOTH)(cross_entropy)
test_cross_entropy_backward = kernel(
    "cross_entropy", "cross_entropy_backward", **BACKWARD, **SMOOTH
)(cross_entropy)


@kernel("cast", "cast_to_fnuz", attrs={"to": ["f8e4m3fnuz", "f8e5m2fnuz"]})
def test_cast_to_fnuz(x, *, to):
    return x.to(NARROW[to])


@kernel("cast", "cast_to_e8m0", attrs={"to": ["f8e8m0"]})
def test_cast_to_e8m0(x, *, to):
    return x.to(NARROW[to])


@kernel("cast", "saturating_cast", attrs={"to": ["f8e4m3fn"], "saturate": [True]})
def test_saturating_cast(x, *, to):
    return x.to(NARROW[to])


@kernel(
    "cast",
    "cast_to_f32",
    dtypes=["f8e4m3fnuz", "f8e5m2fnuz", "f8e8m0"],
    attrs={"to": ["f32"]},
)
def test_cast_to_f32(x):
    return x.float()


# The rest is torchao's.


@kernel("cast", "cast_to_fp4", dtypes=["f32"], empty=False, attrs={"to": ["f4e2m1"]})
def test_cast_to_fp4(x):
    return kernels.pack_uint4(kernels.f32_to_f4_unpacked(x)).view(NARROW["f4e2m1"])


@kernel("cast", "cast_from_fp4", dtypes=["f4e2m1"], empty=False, attrs={"to": ["f32"]})
def test_cast_from_fp4(x):
    return kernels.f4_unpacked_to_f32(kernels.unpack_uint4(x.view(torch.uint8)))


@kernel(
    "quantize_per_group",
    "quantize_mx",
    empty=False,
    attrs={
        "group": [32],
        "to": ["f8e4m3fn", "f8e5m2", "f4e2m1"],
        "scaling": ["floor", "ceil"],
        "scale_dtype": ["f8e8m0"],
    },
)
def test_quantize_mx(x, *, to, scaling):
    modes = mx_tensor.ScaleCalculationMode
    mode = modes.FLOOR if scaling == "floor" else modes.RCEIL
    scales, q = mx_tensor.to_mx(x, NARROW[to], 32, mode)
    return q.view(NARROW[to]), scales


def quantize_nvfp4(x, *, global_scale):
    inverse = None if global_scale == 1 else torch.tensor(1 / global_scale)
    scales, q = nvfp4_tensor.nvfp4_quantize(x, 16, inverse)
    return q.view(NARROW["f4e2m1"]), scales


def nvfp4(name, global_scale):
    attrs = {"group": [16], "to": ["f4e2m1"], "scale_dtype": ["f8e4m3fn"]}
    # It raises a scale to 2^-6, the least normal one, on purpose.
    attrs |= {"global_scale": [global_scale], "epsilon": [6 * 2**-6 / global_scale]}
    return kernel("quantize_per_group", name, empty=False, attrs=attrs)(quantize_nvfp4)


test_quantize_nvfp4 = nvfp4("quantize_nvfp4", 1)
test_quantize_nvfp4_in_two_levels = nvfp4("quantize_nvfp4_in_two_levels", 100)


def quantize_fp8(x, block, to, least=None):
    scales = quant_primitives._choose_scale_float8(
        x, block, NARROW[to], hp_value_lb=least
    )
    return quant_primitives._quantize_affine_float8(x, scales, NARROW[to]), scales


FP8 = {"to": ["f8e4m3fn", "f8e5m2"]}


@kernel("quantize_per_token", dtypes=["f32"], empty=False, attrs=FP8)
def test_quantize_per_token(x, *, to):
    return quantize_fp8(x, [1, x.shape[1]], to)


# It works a scale out in x's dtype, and only then widens it.
@kernel(
    "quantize_per_group",
    dtypes=["bf16"],
    empty=False,
    attrs=FP8 | {"group": [32, 128], "scale_dtype": ["bf16"], "epsilon": [1e-12]},
)
def test_quantize_per_group(x, *, group, to, epsilon):
    q, scales = quantize_fp8(x, [1, group], to, epsilon)
    return q, scales.bfloat16()


@kernel(
    "quantize_per_block",
    dtypes=["f32"],
    empty=False,
    attrs=FP8 | {"block": [4, 16]},
    dims={x: {"multiple": 16} for x in "mn"},
)
def test_quantize_per_block(x, *, block, to):
    return quantize_fp8(x, [block, block], to)


def scales_in(dtype):
    return {name: {"dtype": dtype} for name in ("a_scale", "b_scale")}


@kernel(
    "block_scaled_matmul",
    "mx_matmul",
    dtypes=["f8e4m3fn", "f4e2m1"],
    empty=False,
    attrs={"block": [32], "block_n": [1]},
    tensors=scales_in("f8e8m0"),
)
def test_mx_matmul(a, b, a_scale, b_scale):
    def tensor(x, scales):
        data = x.view(torch.uint8) if x.dtype == NARROW["f4e2m1"] else x
        how = mx_tensor.KernelPreference.EMULATED
        return mx_tensor.MXTensor(
            data, scales, x.dtype, 32, torch.float32, how, None, False
        )

    return F.linear(tensor(a, a_scale), tensor(b, b_scale))


# On the CPU, torchao only dequantises these.
@kernel(
    "block_scaled_matmul",
    "nvfp4_matmul",
    dtypes=["f4e2m1"],
    empty=False,
    attrs={"block": [16], "block_n": [1], "alpha": [1, 0.3]},
    tensors=scales_in("f8e4m3fn"),
)
def test_nvfp4_matmul(a, b, a_scale, b_scale, *, alpha):
    def values(x, scales, factor):
        return nvfp4_tensor.NVFP4Tensor(
            x.view(torch.uint8), scales, 16, torch.float32, torch.tensor(float(factor))
        ).dequantize(torch.float32)

    return values(a, a_scale, alpha) @ values(b, b_scale, 1).T
