"""PyTorch's CPU kernels for every core op and some others, forward and backward.

scripts/conformance runs this. docs/findings.md has what it found.
"""

import math
import subprocess
import sys

import pytest
import tensorcheck
import torch
import torch.nn.functional as F

FLOATS = ["f16", "bf16", "f32", "f64"]
INEXACT = [*FLOATS, "c64", "c128"]
INTEGERS = ["i8", "i16", "i32", "i64", "u8"]
REALS = FLOATS + INTEGERS
NUMBERS = INEXACT + INTEGERS
EVERY = [*NUMBERS, "bool"]
VIEWS = ["strided", "expanded", "unaligned"]
TORCH_DTYPES = {
    "bool": torch.bool,
    "u8": torch.uint8,
    "i32": torch.int32,
    "i64": torch.int64,
    "f8e4m3fn": torch.float8_e4m3fn,
    "f8e5m2": torch.float8_e5m2,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
}


def check(op, function, dtypes, grad=True, **contract):
    """Adds test_OP, and for autograd test_OP_backward."""

    def add(suffix, **own):
        globals()[f"test_{op}{suffix}"] = tensorcheck.kernel(
            op, framework="torch", name=f"torch.{op}{suffix}", layouts=VIEWS, **own
        )(function)

    add("", dtypes=dtypes, **contract)
    # Autograd keeps each step of a formula in the tensors' dtype, and so is not
    # meant for 16 bits, nor for the ends of the range.
    if grad:
        add("_backward", dtypes=["f32", "f64"], grad=1, values="moderate", **contract)


def check_each(ops, dtypes, grad=True):
    for op in ops.split():
        function = getattr(torch, op, None) or getattr(F, op.replace("_", ""))
        check(op, function, dtypes, grad)


check_each("abs negative square add subtract multiply", NUMBERS)
check_each("sqrt rsqrt reciprocal exp expm1 log log1p divide", INEXACT)
check_each("sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh", INEXACT)
check_each("floor ceil trunc round erf erfc atan2 hypot logaddexp", FLOATS)
check_each("relu sigmoid log_sigmoid softplus silu", FLOATS)
check_each("sign remainder fmod maximum minimum", REALS)
check_each("floor_divide less less_equal greater greater_equal", REALS, grad=False)
check_each("isnan isinf isfinite", INEXACT, grad=False)
check_each("not_equal", EVERY, grad=False)
check_each("bitwise_and bitwise_or bitwise_xor", [*INTEGERS, "bool"], grad=False)
check_each("pow", NUMBERS)
check_each("where", EVERY)
check_each("clip", REALS)
check("equal", torch.eq, EVERY, grad=False)
check("left_shift", torch.bitwise_left_shift, INTEGERS, grad=False)
check("right_shift", torch.bitwise_right_shift, INTEGERS, grad=False)
check(
    "cast",
    lambda x, *, to: x.to(TORCH_DTYPES[to]),
    [*REALS, "bool", "f8e4m3fn", "f8e5m2"],
    attrs={"to": list(TORCH_DTYPES)},
)


def gelu(x):
    # A known fault that corrupts memory, and so would show in ever new forms.
    if (
        x.dim() >= 6
        and x.is_contiguous()
        and x.stride() != torch.empty(x.shape).stride()
    ):
        raise tensorcheck.Unsupported
    return F.gelu(x)


@pytest.mark.xfail(
    strict=True, reason="oneDNN is given the strides of axes of extent 1"
)
def test_gelu_of_six_axes():
    x = "torch.ones(2).as_strided([1, 1, 1, 1, 1, 2], [0, 0, 0, 0, 0, 1])"
    program = f"import torch; assert torch.nn.functional.gelu({x}).min() > 0.8"
    subprocess.run([sys.executable, "-c", program], check=True)


check("gelu", gelu, FLOATS)


def reduction(function):
    # To PyTorch, no axes means all of them.
    def reduce(x, *, axes, keepdims, **more):
        if not axes:
            return function(x[..., None], -1, keepdim=False, **more)
        return function(x, axes, keepdim=keepdims, **more)

    return reduce


def prod(x, *, axes, keepdims):
    # It takes one axis only.
    kept = [i for i in range(x.dim()) if i not in axes]
    terms = math.prod(x.shape[i] for i in axes)
    rows = x.permute([*kept, *axes]).reshape([*(x.shape[i] for i in kept), terms])
    y = rows.prod(-1, dtype=x.dtype)
    return (
        y.reshape([1 if i in axes else n for i, n in enumerate(x.shape)])
        if keepdims
        else y
    )


def total(x, dim, keepdim):
    return x.sum(dim, keepdim, dtype=x.dtype)


def norm(x, dim, keepdim):
    return torch.linalg.vector_norm(x, 2, dim, keepdim)


check("sum", reduction(total), NUMBERS)
check("mean", reduction(torch.mean), INEXACT)
check("prod", prod, NUMBERS)
check("max", reduction(torch.amax), REALS)
check("min", reduction(torch.amin), REALS)
check("logsumexp", reduction(torch.logsumexp), FLOATS)
check("norm", reduction(norm), FLOATS)
check("var", reduction(torch.var), FLOATS)
check("all", reduction(torch.all), ["bool"], grad=False)
check("any", reduction(torch.any), ["bool"], grad=False)
check("argmax", lambda x, axis, keepdims: x.argmax(axis, keepdims), REALS, grad=False)
check("argmin", lambda x, axis, keepdims: x.argmin(axis, keepdims), REALS, grad=False)
check(
    "cumsum",
    lambda x, axis: x.cumsum(axis, dtype=x.dtype),
    NUMBERS,
    attrs={"exclusive": [False], "reverse": [False]},
)
check("softmax", lambda x, axis: x.softmax(axis), FLOATS)
check("log_softmax", lambda x, axis: x.log_softmax(axis), FLOATS)
check(
    "layer_norm",
    lambda x, scale, bias, epsilon: F.layer_norm(x, scale.shape, scale, bias, epsilon),
    FLOATS,
)
check(
    "rms_norm",
    lambda x, scale, epsilon: F.rms_norm(x, scale.shape, scale, epsilon),
    FLOATS,
)
check(
    "sort",
    lambda x, axis, descending: x.sort(dim=axis, descending=descending).values,
    REALS,
)
check("top_k", lambda x, k: x.topk(k), REALS)


def matmul(a, b, *, transpose_a, transpose_b):
    return (a.mT if transpose_a else a) @ (b.mT if transpose_b else b)


def attention(q, k, v, *, scale, causal):
    return F.scaled_dot_product_attention(
        q, k, v, scale=scale, is_causal=causal, enable_gqa=True
    )


def pad(x, *, pads_begin, pads_end):
    pairs = reversed(list(zip(pads_begin, pads_end)))
    return F.pad(x, [width for pair in pairs for width in pair])


def conv(x, w, *, strides, dilations, pads_begin, pads_end, groups):
    pads = pads_begin
    if pads_begin != pads_end:
        x, pads = pad(x, pads_begin=pads_begin, pads_end=pads_end), 0
    convolve = getattr(F, f"conv{len(strides)}d")
    return convolve(x, w, None, strides, pads, dilations, groups)


def pool(kind, window, pads_begin, pads_end):
    if pads_begin != pads_end or any(2 * p > n for p, n in zip(pads_begin, window)):
        raise tensorcheck.Unsupported
    return getattr(F, f"{kind}_pool{len(window)}d")


def max_pool(x, *, window, strides, dilations, pads_begin, pads_end, ceil_mode):
    function = pool("max", window, pads_begin, pads_end)
    return function(x, window, strides, pads_begin, dilations, ceil_mode)


def avg_pool(x, *, window, strides, pads_begin, pads_end, ceil_mode, count_include_pad):
    function = pool("avg", window, pads_begin, pads_end)
    # In three dims it has no 16-bit kernel, and wants no window past the input.
    if len(window) == 3 and (
        x.itemsize == 2 or any(n < w for n, w in zip(x.shape[2:], window))
    ):
        raise tensorcheck.Unsupported
    return function(x, window, strides, pads_begin, ceil_mode, count_include_pad)


check("matmul", matmul, NUMBERS)
check("attention", attention, FLOATS)
check("conv", conv, FLOATS, empty=False)
check("max_pool", max_pool, FLOATS, empty=False)
check("avg_pool", avg_pool, FLOATS, empty=False)
check("pad", pad, EVERY, attrs={"mode": ["constant"]})
check("copy", torch.clone, EVERY)
check("transpose", lambda x, perm: x.permute(perm).contiguous(), EVERY)
check("concat", lambda *xs, axis: torch.cat(xs, axis), EVERY)
check(
    "slice",
    lambda x, begin, end, step: x[tuple(map(slice, begin, end, step))].contiguous(),
    EVERY,
    attrs={"step": [1, 2, 3, 7]},
)
check("take", lambda x, indices, axis: x[(slice(None),) * axis + (indices,)], EVERY)
check(
    "scatter_add", lambda x, indices, updates: x.index_add(0, indices, updates), NUMBERS
)

# Beyond the core. PyTorch takes several steps in 16 bits for most of these.
WIDE = ["f32", "f64"]
check_each("log2 log10 lgamma digamma erfinv relu6 selu softsign", WIDE)
for name in ("erfcx", "ndtri", "log_ndtr"):
    check(name, getattr(torch.special, name), WIDE)
for name in ("i0", "i1", "i0e", "i1e"):
    check(f"bessel_{name}", getattr(torch.special, name), WIDE)
check("igamma", torch.igamma, WIDE, grad=False)
check("igammac", torch.igammac, WIDE, grad=False)
check("nextafter", torch.nextafter, FLOATS, grad=False)
check("elu", lambda x, alpha: F.elu(x, alpha), WIDE)
check("leaky_relu", lambda x, slope: F.leaky_relu(x, slope), WIDE)
check("hsigmoid", F.hardsigmoid, WIDE)
check("hswish", F.hardswish, WIDE)
check("lerp", lambda p, a, b: torch.lerp(b, a, p), WIDE)
check("std", reduction(torch.std), WIDE)
FORWARD_SCAN = {"exclusive": [False], "reverse": [False]}
check("cumprod", lambda x, axis: x.cumprod(axis), WIDE, attrs=FORWARD_SCAN)
check("cumlogsumexp", lambda x, axis: x.logcumsumexp(axis), WIDE, attrs=FORWARD_SCAN)
