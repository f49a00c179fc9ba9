"""XNNPACK's operators, from Debian, on one thread."""

import ctypes
import math
from ctypes import byref, c_float, c_size_t, c_void_p

import numpy as np
from field_trial.library import Library

xnn = ctypes.CDLL("libXNNPACK.so.0")
# Its header asks for XNN_EXTRA_BYTES after each input.
library = Library("xnnpack", globals(), overread=16)

UNCLAMPED = -math.inf, math.inf
NHWC = {"order": [0, 2, 3, 1]}
IMAGES = {"rank": (4, 4), "tensors": {"x": NHWC, "out0": NHWC}}
ROWS = {"rank": (2, 2)}
COORDINATE_FLAGS = {"half_pixel": 0, "asymmetric": 4, "align_corners": 8}


def argument(value):
    if isinstance(value, np.ndarray):
        return c_void_p(value.ctypes.data)
    if isinstance(value, float):
        return c_float(value)
    # A uint32_t takes a whole slot of a call too.
    return c_size_t(value) if isinstance(value, int) else value


def call(name, *arguments):
    if status := getattr(xnn, f"xnn_{name}")(*map(argument, arguments)):
        raise RuntimeError(f"xnn_{name} returned {status}")


def run(name, create, setup, flags=0):
    """The output is the last of `setup`, and its dtype ends the operator's name."""
    name += f"_f{8 * setup[-1].itemsize}"
    operator = c_void_p()
    call("initialize", None)
    call(f"create_{name}", *create, flags, byref(operator))
    try:
        call(f"setup_{name}", operator, *setup, None)
        call("run_operator", operator, None)
    finally:
        call("delete_operator", operator)


def by_rows(name, x, out, *parameters):
    rows, channels = x.shape
    run(f"{name}_nc", [channels] * 3 + list(parameters), [rows, x, out])


def sides(begin, end):
    """Top, right, bottom and left."""
    return begin[0], end[1], end[0], begin[1]


def batch_of(x):
    return x.shape[0], *x.shape[2:]


def add_unary(name, op, dtype="f32", **keys):
    def unary(x, *, out):
        by_rows(name, x, out)

    library.add(f"{name}_{dtype}", op, unary, dtypes=[dtype], **ROWS, **keys)


def add_binary(op, dtype):
    def binary(a, b, *, out):
        shapes = [(x.ndim, (c_size_t * x.ndim)(*x.shape)) for x in (a, b)]
        run(f"{op}_nd", UNCLAMPED, [*shapes[0], *shapes[1], a, b, out])

    # XNN_MAX_TENSOR_DIMS is 6.
    library.add(f"{op}_{dtype}", op, binary, dtypes=[dtype], rank=(0, 6))


def fully_connected(x, w, bias, *, out):
    n, k = w.shape
    run("fully_connected_nc", [k, n, k, n, w, bias, *UNCLAMPED], [len(x), x, out])


def convolution(x, w, *, strides, pads_begin, pads_end, dilations, groups, out):
    o, c = w.shape[:2]
    filters = np.ascontiguousarray(w.transpose(0, 2, 3, 1))
    create = [*sides(pads_begin, pads_end), *w.shape[2:], *strides, *dilations, groups]
    create += [c, o // groups, c * groups, o, filters, None, *UNCLAMPED]
    run("convolution2d_nhwc", create, [*batch_of(x), x, out])


def global_average_pooling(x, *, out):
    n, width, c = x.shape
    run("global_average_pooling_nwc", [c, c, c, *UNCLAMPED], [n, width, x, out])


add_unary("sigmoid", "sigmoid")
add_unary("square_root", "sqrt")
add_unary("softmax", "softmax", attrs={"axis": [-1]})
add_binary("add", "f32")
add_binary("divide", "f32")
add_binary("multiply", "f16")
for dtype in "f32", "f16":
    add_unary("hardswish", "hswish", dtype)
    for function, op, keys in [
        (fully_connected, "linear", ROWS),
        (convolution, "conv", IMAGES),
        (
            global_average_pooling,
            "mean",
            {"rank": (3, 3), "attrs": {"axes": [[1]], "keepdims": [False]}},
        ),
    ]:
        name = f"{function.__name__}_{dtype}"
        library.add(name, op, function, dtypes=[dtype], **keys)


@library.kernel("elu", **ROWS)
def elu_f32(x, *, alpha, out):
    by_rows("elu", x, out, float(alpha))


@library.kernel("leaky_relu", **ROWS)
def leaky_relu_f32(x, *, slope, out):
    by_rows("leaky_relu", x, out, float(slope))


@library.kernel("cast", attrs={"to": ["f16"]}, **ROWS)
def convert_f32_f16(x, *, out):
    run("convert_nc_f32", [x.shape[1]] * 3, [len(x), x, out])


@library.kernel("depthwise_conv", **IMAGES)
def depthwise_convolution_f32(x, w, *, strides, pads_begin, pads_end, dilations, out):
    c, m, *window = w.shape
    pads = {"pads_begin": pads_begin, "pads_end": pads_end}
    w = w.reshape(c * m, 1, *window)
    convolution(x, w, strides=strides, dilations=dilations, groups=c, out=out, **pads)


@library.kernel("conv_transpose", **IMAGES)
def deconvolution_f32(
    x, w, *, strides, pads_begin, pads_end, dilations, groups, output_padding, out
):
    c, o, *window = w.shape
    grouped = w.reshape(groups, c // groups, o, *window)
    filters = np.ascontiguousarray(grouped.transpose(0, 2, 3, 4, 1))
    create = [*sides(pads_begin, pads_end), *window, *strides, *dilations, groups]
    create += [c // groups, o, c, o * groups, filters, None, *UNCLAMPED]
    run("deconvolution2d_nhwc", create, [*batch_of(x), *output_padding, x, out])


@library.kernel("max_pool", attrs={"ceil_mode": [False]}, **IMAGES)
def max_pooling_f32(x, *, strides, pads_begin, pads_end, window, dilations, out):
    create = [*sides(pads_begin, pads_end), *window, *strides, *dilations]
    create += [x.shape[1]] * 3 + [*UNCLAMPED]
    run("max_pooling2d_nhwc", create, [*batch_of(x), x, out])


@library.kernel(
    "avg_pool", attrs={"ceil_mode": [False], "count_include_pad": [False]}, **IMAGES
)
def average_pooling_f32(x, *, strides, pads_begin, pads_end, window, out):
    create = [*sides(pads_begin, pads_end), *window, *strides]
    create += [x.shape[1]] * 3 + [*UNCLAMPED]
    run("average_pooling2d_nhwc", create, [*batch_of(x), x, out])


@library.kernel("resize_linear", **IMAGES)
def resize_bilinear_f32(x, *, size, coordinates, out):
    setup, flags = [*batch_of(x), *size, x, out], COORDINATE_FLAGS[coordinates]
    run("resize_bilinear2d_nhwc", [x.shape[1]] * 3, setup, flags)
