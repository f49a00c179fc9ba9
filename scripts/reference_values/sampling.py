"""Resizing and sampling, with each pixel weighed by a tent around it."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from random import Random

import numpy as np
from mpmath import mp

from .arrays import applied, operands, total, with_dtypes, zeros
from .dtypes import Number
from .records import Array, Record, Shape, Tensor

HALF = Fraction(1, 2)
COORDINATES = ("half_pixel", "align_corners", "asymmetric")
RESIZES: list[tuple[Shape, Shape]] = [
    ((2, 1, 3), (5,)),
    ((1, 1, 4, 2), (3, 3)),
    ((1, 1, 2, 1, 3), (1, 2, 2)),
]


def tents(shape: Shape, point: Sequence[Number]) -> Array:
    weights = zeros(*shape)
    for pixel in np.ndindex(shape):
        gaps = [abs(p - i) for p, i in zip(point, pixel, strict=True)]
        weights[pixel] = mp.mpmathify(math.prod(max(1 - gap, 0) for gap in gaps))
    return weights


def interpolate(image: Array, point: Sequence[Number]) -> Number:
    """Linear along each axis, with zeros outside."""
    return total(image * tents(image.shape, point))


def source(i: int, before: int, after: int, coordinates: str) -> Fraction:
    if coordinates == "align_corners":
        return Fraction(i * (before - 1), max(after - 1, 1))
    if coordinates == "half_pixel":
        return (i + HALF) * before / after - HALF
    return Fraction(i * before, after)


def resize_weights(before: Shape, after: Shape, coordinates: str) -> Array:
    weights = zeros(*after, *before)
    for position in np.ndindex(after):
        point = [
            min(max(source(i, old, new, coordinates), 0), old - 1)
            for i, old, new in zip(position, before, after, strict=True)
        ]
        weights[position] = tents(before, point)
    return weights


def resize_linear(x: Array, size: Shape, coordinates: str) -> Array:
    weights = resize_weights(x.shape[2:], size, coordinates)
    last = list(range(-len(size), 0))
    return np.tensordot(x, weights, (last, last))


def resize_linear_grad(g: Array, size: Shape, coordinates: str) -> Array:
    return np.tensordot(g, resize_weights(size, g.shape[2:], coordinates), len(size))


def resize_nearest(x: Array, size: Shape, coordinates: str) -> Array:
    lift = 0 if coordinates == "asymmetric" else HALF
    for axis, new in enumerate(size, 2):
        points = (source(i, x.shape[axis], new, coordinates) for i in range(new))
        x = x.take([math.floor(point + lift) for point in points], axis)
    return x


def affine_grid(theta: Array, size: Shape) -> Array:
    grid = zeros(len(theta), 2, *size)
    for position in np.ndindex(size):
        y, x = (mp.mpf(2 * i) / max(n - 1, 1) - 1 for i, n in zip(position, size))
        grid[(..., *position)] = theta.dot([x, y, 1])
    return grid


def grid_sample(x: Array, grid: Array) -> Array:
    y = zeros(*x.shape[:2], *grid.shape[2:])
    for n, c, i, j in np.ndindex(y.shape):
        point = (grid[n, ::-1, i, j] + 1) / 2 * [e - 1 for e in x.shape[2:]]
        y[n, c, i, j] = interpolate(x[n, c], point)
    return y


def records(rng: Random) -> Iterator[Record]:
    for dtype, (coordinates, resize) in with_dtypes(product(COORDINATES, RESIZES)):
        shape, size = resize
        x, g = operands(rng, dtype, shape, shape[:2] + size)
        for op, function, tensor, extents in (
            ("resize_linear", resize_linear, x, size),
            ("resize_nearest", resize_nearest, x, size),
            ("resize_linear_grad", resize_linear_grad, g, shape[2:]),
        ):
            yield applied(op, function, tensor, size=extents, coordinates=coordinates)
    for dtype, (n, size) in with_dtypes([(2, (2, 4)), (1, (3, 1)), (1, (1, 2))]):
        (theta,) = operands(rng, dtype, (n, 2, 3))
        yield applied("affine_grid", affine_grid, theta, size=size)
    grids = [((2, 2, 2, 3), (2, 2, 1, 3)), ((1, 1, 1, 2), (1, 2, 2, 2))]
    for dtype, shapes in with_dtypes(grids):
        yield applied("grid_sample", grid_sample, *operands(rng, dtype, *shapes))
    # The corners, half a pixel outside, and a whole one.
    edges = Tensor("f32", [[[[-1, 1, 1.5, -2]], [[-1, 1, 0, 0]]]])
    (x,) = operands(rng, "f32", (1, 1, 2, 3))
    yield applied("grid_sample", grid_sample, x, edges)
