"""Quantising by scales that come from the values, in exact fractions."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import cycle
from random import Random

import numpy as np
from mpmath import mp

from .arrays import Attrs, operands, rounded, zeros
from .dtypes import FLOATS, FORMATS, Number, clamp, finite_range, round_to
from .records import Record, Tensor

TWO = Fraction(2)
SCHEMES: list[Attrs] = [
    {"to": "f8e4m3fn"},
    {"to": "i8"},
    {"to": "f8e5m2", "scale_dtype": "bf16"},
    {"to": "i4", "scale_dtype": "f16"},
    {"to": "f8e4m3fnuz", "epsilon": 1.75},
    {"to": "f8e5m2fnuz", "global_scale": 0.3},
    {"to": "f4e2m1", "scale_dtype": "f8e4m3fn", "global_scale": 100.0},
    {"to": "f8e4m3fn", "scaling": "ceil"},
    {"to": "i8", "scaling": "ceil", "scale_dtype": "f8e8m0"},
    {"to": "f8e4m3fn", "scaling": "floor", "scale_dtype": "f8e8m0"},
    {"to": "f4e2m1", "scaling": "floor", "scale_dtype": "bf16"},
    {"to": "i4", "scaling": "floor"},
]
FP4_TIES = [0.25, 0.75, -1.25, 1.75, 2.5, -3.5, 5]
MX: Attrs = {"scaling": "floor", "scale_dtype": "f8e8m0"}
EDGES: list[tuple[list[list[float]], Attrs]] = [
    ([[*FP4_TIES, 7.5], [v / 8 for v in (*FP4_TIES, -4)]], {"to": "f4e2m1", **MX}),
    # A scale that is a power of two already, and one just above it.
    ([[*FP4_TIES, 6], [*FP4_TIES, 6.03125]], {"to": "f4e2m1", "scaling": "ceil"}),
    ([[0.5, 1.5, -2.5, 126.5, -127]], {"to": "i8", "scaling": "ceil"}),
    ([[-7.75, 7.75, 2.5, -3.5]], {"to": "i4", **MX}),
    ([[0, 0], [2**-20, -(2**-16)]], {"to": "i8", "epsilon": 1e-4}),
    # Scales beyond the ends of their dtypes.
    ([[6000, -1000, 300, 100]], {"to": "f4e2m1", "scale_dtype": "f8e4m3fn"}),
    ([[2**-124, -3 * 2**-126]], {"to": "f8e4m3fn", **MX}),
]


def floor_log2(value: Fraction) -> int:
    guess = value.numerator.bit_length() - value.denominator.bit_length()
    return guess if TWO**guess <= value else guess - 1


def nearest(dtype: str, value: Fraction) -> Number:
    if dtype not in FORMATS:
        return clamp(dtype, round(value))
    return round_to(dtype, clamp(dtype, mp.mpf(value.numerator) / value.denominator))


def exact_scale(amax: Fraction, attrs: Attrs) -> Fraction:
    most = Fraction(finite_range(attrs["to"])[1])
    amax = max(amax, Fraction(attrs.get("epsilon", 0)))
    if attrs.get("scaling") == "floor":
        return TWO ** (floor_log2(amax) - floor_log2(most))
    scale = Fraction(attrs.get("global_scale", 1)) * amax / most
    return TWO ** -floor_log2(1 / scale) if attrs.get("scaling") == "ceil" else scale


def quantized(
    op: str, x: Tensor, rows: int, columns: int, attrs: Attrs
) -> Record | None:
    """None if q depends on whether a wide scale is rounded first, as either may be."""
    to, scale_dtype = attrs["to"], attrs.get("scale_dtype", "f32")
    m, n = x.shape
    q, scales = zeros(m, n), zeros(-(-m // rows), -(-n // columns))
    for i, j in np.ndindex(scales.shape):
        block = np.s_[i * rows : (i + 1) * rows, j * columns : (j + 1) * columns]
        amax: Number = abs(x.values[block]).max()
        scale = exact_scale(Fraction(amax), attrs)
        scales[i, j] = stored = nearest(scale_dtype, scale)
        for place, value in np.ndenumerate(x.values[block]):
            scaled = Fraction(value) * Fraction(attrs.get("global_scale", 1))
            q[block][place] = level = nearest(to, scaled / Fraction(stored))
            if scale_dtype in FLOATS and level != nearest(to, scaled / scale):
                return None
    return rounded(op, attrs, [x], Tensor(to, q), Tensor(scale_dtype, scales))


def records(rng: Random) -> Iterator[Record]:
    layouts: list[tuple[str, tuple[int, int], tuple[int, int], Attrs]] = [
        ("quantize_per_token", (2, 4), (1, 4), {}),
        ("quantize_per_group", (2, 8), (1, 4), {"group": 4}),
        ("quantize_per_block", (5, 6), (4, 4), {"block": 4}),
    ]
    dtypes = cycle(FLOATS)
    for scheme in SCHEMES:
        for op, shape, block, attrs in layouts:
            dtype, record = next(dtypes), None
            while record is None:
                (x,) = operands(rng, dtype, shape)
                record = quantized(op, x, *block, attrs | scheme)
            yield record
    for values, attrs in EDGES:
        x = Tensor("f32", values)
        record = quantized("quantize_per_token", x, 1, x.shape[1], attrs)
        assert record is not None
        yield record
