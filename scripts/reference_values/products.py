"""matmul and attention."""

from collections.abc import Iterator
from itertools import product
from random import Random

import numpy as np
from mpmath import mp

from .dtypes import COMPLEX, FLOATS, FORMATS, FP8, INTEGERS, WIDE_FLOATS
from .points import INF, NAN, random_tensor
from .records import Record, Shape, Tensor

# The shapes of a and b: broadcast batches, then each way to be empty.
MATMUL_SHAPES: list[tuple[Shape, Shape]] = [
    ((2, 1, 1, 2), (3, 2, 2)),
    ((2, 3), (2, 3, 1)),
    ((2, 2, 0), (0, 3)),
    ((0, 2), (2, 3)),
    ((0, 1, 2), (1, 2, 1)),
]

# b, h, g, m, n, d, e, scale and causal.
ATTENTION_GEOMETRIES = [
    (1, 4, 2, 2, 2, 2, 1, 0.3, True),
    (2, 2, 1, 1, 2, 1, 2, 1.0, False),
    (1, 1, 1, 4, 2, 2, 1, 0.125, True),
    (1, 2, 2, 2, 3, 1, 1, 0.5, True),
    (1, 1, 1, 2, 1, 1, 2, 1.0, False),
    (1, 1, 1, 0, 2, 1, 2, 1.0, False),
]


def matmul(
    a: Tensor, b: Tensor, transpose_a: bool = False, transpose_b: bool = False
) -> Record:
    left = a.exact().swapaxes(-1, -2) if transpose_a else a.exact()
    right = b.exact().swapaxes(-1, -2) if transpose_b else b.exact()
    exact = (left[..., :, :, None] * right[..., None, :, :]).sum(axis=-2)
    attrs = {"transpose_a": transpose_a, "transpose_b": transpose_b}
    return Record("matmul", attrs, [a, b], [Tensor(a.dtype, exact)])


def attention(q: Tensor, k: Tensor, v: Tensor, scale: float, causal: bool) -> Record:
    queries, keys, values = q.exact(), k.exact(), v.exact()
    heads_per_group = q.shape[1] // k.shape[1]
    exact = np.empty(q.shape[:3] + v.shape[3:], dtype=object)
    for batch, head, i in np.ndindex(q.shape[:3]):
        visible = (batch, head // heads_per_group, slice(i + 1 if causal else None))
        scores = keys[visible].dot(queries[batch, head, i]) * scale
        weights = np.array([mp.exp(score - max(scores)) for score in scores])
        exact[batch, head, i] = weights.dot(values[visible]) / weights.sum()
    attrs = {"scale": scale, "causal": causal}
    return Record("attention", attrs, [q, k, v], [Tensor(q.dtype, exact)])


def matmul_records(rng: Random) -> Iterator[Record]:
    for dtype in FLOATS + FP8 + INTEGERS + COMPLEX:
        yield matmul(
            random_tensor(rng, dtype, (2, 3)), random_tensor(rng, dtype, (3, 1))
        )
    for dtype in FLOATS:
        eps, least = FORMATS[dtype].epsilon, FORMATS[dtype].least
        # The first sum is -eps^2, which rounded products lose; the second is a
        # tie that only its last term breaks.
        rows = [[1 + eps, -1, 0], [0, 1 + eps, least], [INF, 1, 1], [1, NAN, 1]]
        yield matmul(
            Tensor(dtype, rows), Tensor(dtype, [[1 - eps, 1], [1, 1.5], [1, -least]])
        )
    for dtype, transpose_a, transpose_b in product(
        WIDE_FLOATS, (False, True), (False, True)
    ):
        a = random_tensor(rng, dtype, (3, 2) if transpose_a else (2, 3), short=True)
        b = random_tensor(
            rng, dtype, (2, 4, 3) if transpose_b else (2, 3, 4), short=True
        )
        yield matmul(a, b, transpose_a, transpose_b)
    for shapes in MATMUL_SHAPES:
        a, b = (random_tensor(rng, "f32", shape, short=True) for shape in shapes)
        yield matmul(a, b)


def attention_records(rng: Random) -> Iterator[Record]:
    for dtype in FLOATS:
        shapes = ((1, 1, 2, 2), (1, 1, 3, 2), (1, 1, 3, 2))
        q, k, v = (random_tensor(rng, dtype, shape) for shape in shapes)
        yield attention(q, k, v, 0.7071067811865476, False)
        # Scores that would overflow exp, and values that cancel.
        q = Tensor(dtype, [[[[100], [-100], [0.0625]]]])
        k = Tensor(dtype, [[[[100], [100.5], [99]]]])
        yield attention(q, k, Tensor(dtype, [[[[1], [-1], [0]]]]), 0.1, False)
    for dtype, geometry in product(WIDE_FLOATS, ATTENTION_GEOMETRIES):
        b, h, g, m, n, d, e, scale, causal = geometry
        q = random_tensor(rng, dtype, (b, h, m, d), short=True)
        k = random_tensor(rng, dtype, (b, g, n, d), short=True)
        v = random_tensor(rng, dtype, (b, g, n, e), short=True)
        yield attention(q, k, v, scale, causal)


def records(rng: Random) -> Iterator[Record]:
    yield from matmul_records(rng)
    yield from attention_records(rng)
