"""ggml's CPU kernels, called as test_ggml.py calls them. A tensor has up to 4 axes."""

import os
from ctypes import c_float

import numpy as np
import test_ggml
from field_trial.library import Library, even_pads

# Or each failed assertion starts a debugger.
os.environ["GGML_NO_BACKTRACE"] = "1"
library = Library("ggml", globals())

ANY = {"rank": (1, 4)}
ROWS = ANY | {"attrs": {"axes": [[-1]], "keepdims": [True]}}
IMAGES = {"rank": (4, 4)}
POOL_MAX, POOL_AVERAGE = 0, 1


def run(name, inputs, out, *parameters):
    with test_ggml.Context() as c:
        y = c.op(name, *map(c.tensor, inputs), *parameters)
        out[...] = c.compute(y, out.shape).view(out.dtype)


def add(name, op, **keys):
    def unary(x, *, out):
        run(name, [x], out)

    def gated(gate, up, *, out):
        run(name, [gate, up], out)

    library.add(name, op, gated if op.endswith("glu") else unary, **keys)


for name, op in [
    ("gelu", "gelu_tanh"),
    ("gelu_erf", "gelu"),
    ("silu", "silu"),
    ("sigmoid", "sigmoid"),
    ("softplus", "softplus"),
    ("expm1", "expm1"),
]:
    add(name, op, **ANY)
add("swiglu_split", "swiglu", **ANY)
add("geglu_split", "geglu", attrs={"approximate": [True]}, **ANY)
add("soft_max", "softmax", attrs={"axis": [-1]}, **ANY)
add("sum_rows", "sum", **ROWS)
add("mean", "mean", **ROWS)
FORWARD = {"axis": [-1], "exclusive": [False], "reverse": [False]}
add("cumsum", "cumsum", attrs=FORWARD, **ANY)


@library.kernel("argmax", rank=(2, 2), attrs={"axis": [-1], "keepdims": [False]})
def argmax(x):
    y = np.empty(len(x), np.int32)
    run("argmax", [x], y)
    return y.astype(np.int64)


@library.kernel("rms_norm", **ANY)
def rms_norm(x, scale, *, epsilon):
    with test_ggml.Context() as c:
        y = c.op("rms_norm", c.tensor(x), c_float(epsilon))
        return c.compute(c.op("mul", y, c.tensor(scale)), x.shape)


@library.kernel("layer_norm", **ANY)
def norm(x, scale, bias, *, epsilon):
    with test_ggml.Context() as c:
        y = c.op("mul", c.op("norm", c.tensor(x), c_float(epsilon)), c.tensor(scale))
        return c.compute(c.op("add", y, c.tensor(bias)), x.shape)


@library.kernel("group_norm", **IMAGES)
def group_norm(x, scale, bias, *, epsilon, groups):
    with test_ggml.Context() as c:
        scale, bias = (c.tensor(t[:, None, None]) for t in (scale, bias))
        y = c.op("group_norm", c.tensor(x), groups, c_float(epsilon))
        return c.compute(c.op("add", c.op("mul", y, scale), bias), x.shape)


def mul_mat(a, b, *, out):
    run("mul_mat", [b, a], out)


PRODUCT = {"rank": (2, 4), "broadcast": False}
PRODUCT["attrs"] = {"transpose_a": [False], "transpose_b": [True]}
library.add("mul_mat_f32", "matmul", mul_mat, **PRODUCT)
IN_F32 = {"out0": {"dtype": "f32"}}
library.add("mul_mat_f16", "matmul", mul_mat, dtypes=["f16"], tensors=IN_F32, **PRODUCT)

# That these round x to 8 bits is in ggml's table of types, as their vec_dot_type.
for op in "q4_0_matmul", "q8_0_matmul":
    function = getattr(test_ggml, f"test_{op}").function
    library.add(op, op, function, tensors=test_ggml.X_IN_8_BITS)
for dtype in "f32", "f16":
    function = test_ggml.test_flash_attention.function
    library.add(f"flash_attn_ext_{dtype}", "attention", function, dtypes=[dtype])


@library.kernel("conv", attrs={"groups": [1]}, **IMAGES)
def conv_2d_direct(x, w, *, strides, pads_begin, pads_end, dilations, out):
    steps = strides, even_pads(pads_begin, pads_end), dilations
    run("conv_2d_direct", [w, x], out, *(n for pair in steps for n in pair[::-1]))


def pool(kind, x, out, window, strides, pads):
    pads = map(c_float, pads[::-1])
    run("pool_2d", [x], out, kind, *window[::-1], *strides[::-1], *pads)


@library.kernel("max_pool", attrs={"ceil_mode": [False], "dilations": [1]}, **IMAGES)
def pool_2d_max(x, *, strides, pads_begin, pads_end, window, out):
    pool(POOL_MAX, x, out, window, strides, even_pads(pads_begin, pads_end))


@library.kernel(
    "avg_pool", attrs={"ceil_mode": [False], "count_include_pad": [True]}, **IMAGES
)
def pool_2d_avg(x, *, strides, pads_begin, pads_end, window, out):
    pool(POOL_AVERAGE, x, out, window, strides, even_pads(pads_begin, pads_end))
