"""The core ops by family, and the window geometry that conv and the pools share."""

import numpy as np
from tensors import Attrs, Shape, kind

UNARY = [
    "abs",
    "negative",
    "sign",
    "floor",
    "ceil",
    "trunc",
    "round",
    "square",
    "sqrt",
    "rsqrt",
    "reciprocal",
    "exp",
    "expm1",
    "log",
    "log1p",
    "sin",
    "cos",
    "tan",
    "asin",
    "acos",
    "atan",
    "sinh",
    "cosh",
    "tanh",
    "asinh",
    "acosh",
    "atanh",
    "erf",
    "erfc",
    "isnan",
    "isinf",
    "isfinite",
    "relu",
    "sigmoid",
    "log_sigmoid",
    "softplus",
    "silu",
    "gelu",
]
COMPARISONS = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]
BITWISE = ["bitwise_and", "bitwise_or", "bitwise_xor"]
SHIFTS = ["left_shift", "right_shift"]
DIVISIONS = ["floor_divide", "remainder", "fmod"]
BINARY = [
    "add",
    "subtract",
    "multiply",
    "divide",
    "pow",
    "atan2",
    "hypot",
    "logaddexp",
    "maximum",
    "minimum",
]
BINARY += DIVISIONS + COMPARISONS + BITWISE + SHIFTS
ELEMENTWISE = UNARY + BINARY + ["where", "clip", "cast"]
REDUCTIONS = [
    "sum",
    "mean",
    "prod",
    "max",
    "min",
    "logsumexp",
    "norm",
    "all",
    "any",
    "var",
]
MOVES = ["copy", "transpose", "concat", "pad", "slice", "take", "where"]
PREDICATES = COMPARISONS + ["isnan", "isinf", "isfinite"]

_ANY = MOVES + [
    "cast",
    "equal",
    "not_equal",
    "all",
    "any",
    "isnan",
    "isinf",
    "isfinite",
]
_ORDER = COMPARISONS + [
    "maximum",
    "minimum",
    "clip",
    "max",
    "min",
    "argmax",
    "argmin",
    "sort",
    "top_k",
    "max_pool",
]
_RING = [
    "abs",
    "negative",
    "sign",
    "square",
    "add",
    "subtract",
    "multiply",
    "pow",
    "sum",
    "prod",
    "cumsum",
    "matmul",
    "conv",
    "scatter_add",
]
_INTEGER = _ANY + _ORDER + _RING + BITWISE + SHIFTS + DIVISIONS
_INTEGER += ["floor", "ceil", "trunc", "round", "relu"]
_COMPLEX = (
    _ANY
    + _RING
    + [
        "divide",
        "mean",
        "sqrt",
        "rsqrt",
        "reciprocal",
        "exp",
        "expm1",
        "log",
        "log1p",
        "sin",
        "cos",
        "tan",
        "asin",
        "acos",
        "atan",
        "sinh",
        "cosh",
        "tanh",
        "asinh",
        "acosh",
        "atanh",
    ]
)


def split(op: str) -> tuple[str, int]:
    """The op without its .vjp suffixes, and how many it had."""
    return op.replace(".vjp", ""), op.count(".vjp")


def is_defined(op: str, dtype: str) -> bool:
    """Whether the interface says what the op gives for this dtype."""
    base, order = split(op)
    if order > 2:
        return False
    if kind(dtype) == "f":
        flat = PREDICATES + ["argmax", "argmin", "all", "any"]
        return base not in BITWISE + SHIFTS and not (order and base in flat)
    by_kind = {
        "b": _ANY + _ORDER + BITWISE,
        "i": _INTEGER,
        "u": _INTEGER,
        "c": _COMPLEX,
    }
    return not order and base in by_kind[kind(dtype)]


def window_positions(spatial: Shape, window: Shape, attrs: Attrs) -> list[np.ndarray]:
    """For each axis, the input coordinate by [output coordinate, window coordinate]."""
    positions = []
    for axis, (size, taps) in enumerate(zip(spatial, window)):
        stride, begin = attrs["strides"][axis], attrs["pads_begin"][axis]
        dilation = attrs["dilations"][axis] if "dilations" in attrs else 1
        room = size + begin + attrs["pads_end"][axis] - (taps - 1) * dilation - 1
        count = (-(-room // stride) if attrs.get("ceil_mode") else room // stride) + 1
        positions.append(
            np.arange(count)[:, None] * stride + np.arange(taps) * dilation - begin
        )
    return positions
