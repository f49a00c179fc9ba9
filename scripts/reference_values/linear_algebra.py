"""Products beyond matmul, determinants by Leibniz and inverses by Cramer."""

import math
from collections.abc import Iterator
from itertools import combinations, permutations, product
from random import Random

import numpy as np
from mpmath import mp

from .arrays import (
    Attrs,
    Choices,
    applied,
    drawn,
    integers,
    operands,
    total,
    with_dtypes,
    zeros,
)
from .dtypes import FP8, Number
from .points import INF, NAN, random_tensor
from .records import Array, Record, Shape, Tensor, objects


def einsum(*inputs: Array, equation: str) -> Array:
    left, kept = equation.split("->")
    terms = list(zip(left.split(","), inputs, strict=True))
    extents = {a: n for names, x in terms for a, n in zip(names, x.shape, strict=True)}
    y = zeros(*(extents[name] for name in kept))
    for index in np.ndindex(*extents.values()):
        at = dict(zip(extents, index, strict=True))
        factors = (x[tuple(at[name] for name in names)] for names, x in terms)
        y[tuple(at[name] for name in kept)] += math.prod(factors)
    return y


def linear(x: Array, w: Array, bias: Array) -> Number:
    return (x[..., None, :] * w).sum(-1) + bias


def bilinear(a: Array, b: Array, w: Array, v1: Array, v2: Array, bias: Array) -> Number:
    return einsum(a, b, w, equation="bj,bk,jkl->bl") + a.dot(v1) + b.dot(v2) + bias


def gemm(
    a: Array,
    b: Array,
    c: Array,
    alpha: Number,
    beta: Number,
    transpose_a: bool,
    transpose_b: bool,
) -> Number:
    scaled = (a.T if transpose_a else a).dot(b.T if transpose_b else b) * alpha
    return scaled + c * beta if beta else scaled


def tensordot(a: Array, b: Array, axes_a: Shape, axes_b: Shape) -> Array:
    return np.tensordot(a, b, (axes_a, axes_b))


def sparse_matmul(
    values: Array, rows: Array, columns: Array, b: Array, m: int
) -> Array:
    y = zeros(m, b.shape[1])
    for value, row, column in zip(values, rows, columns, strict=True):
        y[row] += b[column] * value
    return y


def scaled_matmul(a: Array, b: Array, a_scale: Array, b_scale: Array) -> Tensor:
    return Tensor("f32", a.dot(b.T) * a_scale[:, None] * b_scale)


def q4_matvec(x: Array, w: Array, scales: Array) -> Number:
    nibbles = np.concatenate([w % 16, w // 16], axis=2)
    return ((nibbles - 8) * scales[..., None]).reshape(len(w), -1).dot(x)


def embedding(w: Array, ids: Array, padded: bool) -> Array:
    rows = np.concatenate([w, zeros(int(padded), w.shape[1])])
    return np.asarray(rows[ids.astype(int)])


def bias_add(x: Array, b: Array, axis: int) -> Array:
    return np.moveaxis(np.moveaxis(x, axis, -1) + b, -1, axis)


def bias_add_grad(g: Array, axis: int) -> Array:
    return objects([total(part) for part in np.moveaxis(g, axis, 0)])


def determinant(a: Array) -> Number:
    return mp.fsum(
        (-1) ** sum(i > j for i, j in combinations(order, 2))
        * math.prod(a[row, column] for row, column in enumerate(order))
        for order in permutations(range(len(a)))
    )


def det(a: Array) -> Array:
    y = zeros(*a.shape[:-2])
    for batch in np.ndindex(y.shape):
        y[batch] = determinant(a[batch])
    return y


def inv(a: Array) -> Array:
    y = zeros(*a.shape)
    for *batch, i, j in np.ndindex(a.shape):
        matrix = a[tuple(batch)]
        minor = np.delete(np.delete(matrix, j, 0), i, 1)
        y[(*batch, i, j)] = (-1) ** (i + j) * determinant(minor) / determinant(matrix)
    return y


SQUARES: list[tuple[list[Shape], Attrs]] = [
    ([shape], {}) for shape in ((4, 4), (2, 3, 3), (2, 2), (2, 1, 1, 1))
]
CHOICES: Choices = {
    linear: [
        ([(2, 3), (2, 3), (2,)], {}),
        ([(2, 1, 2), (3, 2), (3,)], {}),
        ([(2,), (1, 2), (1,)], {}),
        ([(1, 0), (2, 0), (2,)], {}),
    ],
    bilinear: [
        ([(2, 2), (2, 3), (2, 3, 2), (2, 2), (3, 2), (2,)], {}),
        ([(1, 2), (1, 1), (2, 1, 3), (2, 3), (1, 3), (3,)], {}),
    ],
    einsum: [
        ([(2, 3), (3, 2)], {"equation": "ab,bc->ca"}),
        ([(2, 3, 2)], {"equation": "aba->b"}),
        ([(2, 2), (2,), (3, 2)], {"equation": "ij,j,ki->ik"}),
        ([(2, 2), (3,)], {"equation": "aa,b->"}),
        ([(), (2, 2)], {"equation": ",aa->a"}),
    ],
    tensordot: [
        ([(2, 3, 2), (3, 2, 2)], {"axes_a": [2, 1], "axes_b": [1, 0]}),
        ([(2,), (3,)], {"axes_a": [], "axes_b": []}),
        ([(2, 3), (3, 2)], {"axes_a": [0, 1], "axes_b": [1, 0]}),
    ],
    bias_add: [([(2, 3, 2), (3,)], {"axis": 1}), ([(2, 2), (2,)], {"axis": -1})],
    bias_add_grad: [([(2, 3, 2)], {"axis": 1}), ([(3, 2)], {"axis": -1})],
    det: SQUARES,
    inv: SQUARES,
}


def gemm_records(rng: Random) -> Iterator[Record]:
    factors = [(0.3, -1.7), (1.0, 1.0), (-2.0, 0.0), (0.0, 0.5)]
    flags = product((False, True), repeat=2)
    for dtype, ((alpha, beta), (flip_a, flip_b)) in with_dtypes(zip(factors, flags)):
        shapes = (3, 2) if flip_a else (2, 3), (1, 3) if flip_b else (3, 1), (2, 1)
        a, b, c = operands(rng, dtype, *shapes)
        c = c if beta else Tensor(dtype, [[NAN], [INF]])
        attrs = {"transpose_a": flip_a, "transpose_b": flip_b}
        yield applied("gemm", gemm, a, b, c, alpha=alpha, beta=beta, **attrs)


def indexed_records(rng: Random) -> Iterator[Record]:
    # The first has a repeated entry and an empty row.
    entries: list[tuple[list[int], list[int]]] = [
        ([2, 0, 2, 2], [1, 0, 1, 2]),
        ([1], [2]),
        ([], []),
    ]
    for dtype, (rows, columns) in with_dtypes(entries):
        values, b = operands(rng, dtype, (len(rows),), (3, 2))
        inputs = values, Tensor("i64", rows), Tensor("i64", columns), b
        yield applied("sparse_matmul", sparse_matmul, *inputs, m=3)
    for dtype, ids in with_dtypes([[[2, -1], [0, 2]], [1], -1]):
        (w,) = operands(rng, dtype, (3, 2))
        yield applied("embedding", embedding, w, Tensor("i64", ids), padded=ids != [1])


def quantized_records(rng: Random) -> Iterator[Record]:
    for dtype in ("i8", "u8", *FP8):
        data = [random_tensor(rng, dtype, shape) for shape in ((2, 3), (3, 3))]
        scales = [random_tensor(rng, "f32", shape) for shape in ((2,), (3,))]
        yield applied("scaled_matmul", scaled_matmul, *data, *scales)
    for dtype, (n, blocks) in with_dtypes([(2, 2), (1, 1)]):
        x, scale = operands(rng, dtype, (32 * blocks,), (n, blocks))
        w = Tensor("u8", integers(rng, (n, blocks, 16), 0, 255).values)
        yield applied("q4_matvec", q4_matvec, x, w, scale)


def records(rng: Random) -> Iterator[Record]:
    yield from drawn(rng, CHOICES)
    # Elimination must exchange rows for the first, and the second is singular.
    swapped, singular = [[0, 2, 1], [0, 0, 3], [5, 1, 0]], np.arange(9).reshape(3, 3)
    yield applied("det", det, Tensor("f32", [swapped, singular.tolist()]))
    yield applied("inv", inv, Tensor("f32", swapped))
    yield from gemm_records(rng)
    yield from indexed_records(rng)
    yield from quantized_records(rng)
