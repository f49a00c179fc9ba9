"""Matrix products whose operands have a scale for each block."""

from collections.abc import Iterator
from random import Random

import numpy as np

from .arrays import Attrs, applied, integers, operands, with_dtypes
from .dtypes import Number, limits
from .points import random_tensor
from .records import Array, Record, Shape, Tensor

# The dtypes of the data and of the scales; m, n and the number of blocks.
BLOCK_FORMATS: list[tuple[str, str, tuple[int, int, int], Attrs]] = [
    ("f8e4m3fn", "f32", (1, 2, 2), {"block": 128, "block_n": 128}),
    ("f8e4m3fn", "f8e8m0", (2, 2, 2), {"block": 32, "block_n": 1}),
    ("f4e2m1", "f8e8m0", (1, 3, 2), {"block": 32, "block_n": 1}),
    ("f4e2m1", "f8e4m3fn", (2, 3, 2), {"block": 16, "block_n": 1, "alpha": 0.3}),
    ("f8e5m2", "f32", (2, 5, 3), {"block": 2, "block_n": 2}),
    ("i8", "f32", (2, 4, 2), {"block": 4, "block_n": 3}),
]
# The weights' dtype, k and the group.
GROUPINGS = [("u4", 8, 4), ("u4", 64, 32), ("u4", 6, 0), ("i4", 8, 2), ("u8", 4, 2)]


def spread(scales: Array, shape: Shape, rows: int, columns: int) -> Array:
    """The scale of each element. A block of 0 columns has them all."""
    wide = scales.repeat(columns or shape[1], axis=1)
    return wide.repeat(rows, axis=0)[: shape[0]]


def block_scaled_matmul(
    a: Array,
    b: Array,
    a_scale: Array,
    b_scale: Array,
    block: int,
    block_n: int,
    alpha: Number = 1,
) -> Tensor:
    left = a * spread(a_scale, a.shape, 1, block)
    right = b * spread(b_scale, b.shape, block_n, block)
    return Tensor("f32", left.dot(right.T) * alpha)


def int4_matmul(x: Array, w: Array, scales: Array, zeros: Array, group: int) -> Number:
    step, zero = (spread(s, w.shape, 1, group) for s in (scales, zeros))
    return x.dot(((w - zero) * step).T)


def int4_affine_matmul(
    x: Array, w: Array, scales: Array, biases: Array, group: int
) -> Number:
    step, bias = (spread(s, w.shape, 1, group) for s in (scales, biases))
    return x.dot((w * step + bias).T)


def q8_0_matmul(x: Array, w: Array, scales: Array) -> Number:
    return x.dot((w * scales[:, :, None]).reshape(len(w), -1).T)


def q4_0_matmul(x: Array, w: Array, scales: Array) -> Number:
    return q8_0_matmul(x, np.concatenate([w % 16, w // 16], axis=2) - 8, scales)


def levels(rng: Random, dtype: str, shape: Shape) -> Tensor:
    return Tensor(dtype, integers(rng, shape, *limits(dtype)).values)


def positive(rng: Random, dtype: str, shape: Shape) -> Tensor:
    return Tensor(dtype, integers(rng, shape, 1, 200).values / 64)


def records(rng: Random) -> Iterator[Record]:
    for dtype, scale_dtype, (m, n, blocks), attrs in BLOCK_FORMATS:
        k = blocks * attrs["block"]
        a, b = (random_tensor(rng, dtype, (rows, k), short=True) for rows in (m, n))
        a_scale = positive(rng, scale_dtype, (m, blocks))
        b_scale = positive(rng, scale_dtype, (-(-n // attrs["block_n"]), blocks))
        inputs = a, b, a_scale, b_scale
        yield applied("block_scaled_matmul", block_scaled_matmul, *inputs, **attrs)
    for dtype, (w_dtype, k, group) in with_dtypes(GROUPINGS):
        shape = (3, k // (group or k))
        x, biases = operands(rng, dtype, (2, k), shape)
        w, scales = levels(rng, w_dtype, (3, k)), positive(rng, dtype, shape)
        zero_points = Tensor("u8", integers(rng, shape, 0, limits(w_dtype)[1]).values)
        for function, last in (int4_matmul, zero_points), (int4_affine_matmul, biases):
            yield applied(function.__name__, function, x, w, scales, last, group=group)
    for dtype, (m, n, blocks) in with_dtypes([(1, 1, 1), (1, 2, 2), (2, 3, 1)]):
        x = random_tensor(rng, dtype, (m, 32 * blocks), short=True)
        (scales,) = operands(rng, "f16", (n, blocks))
        w = levels(rng, "u8", (n, blocks, 16))
        yield applied("q4_0_matmul", q4_0_matmul, x, w, scales)
        w = levels(rng, "i8", (n, blocks, 32))
        yield applied("q8_0_matmul", q8_0_matmul, x, w, scales)
