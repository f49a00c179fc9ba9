"""Pooling over regions of interest."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from itertools import product
from random import Random

import numpy as np

from .arrays import applied, operands, total, with_dtypes, zeros
from .dtypes import Number
from .points import INF
from .records import Array, Record, Shape, Tensor
from .sampling import HALF, interpolate

# Within the image, over two of its edges, inside out, and wholly outside.
BOXES = [
    [0.25, 0.625, 2.25, 3.75],
    [-2.25, 1.75, 1.875, 8.25],
    [2.125, 2.75, 0.75, 0.125],
    [9.75, 0, 9.875, 2.25],
]
IMAGES = [1, 0, 1, 0]


def corners(box: Array, scale: Number) -> list[tuple[Fraction, Fraction]]:
    """The low and the high end along each axis."""
    y1, x1, y2, x2 = (Fraction(float(v)) * Fraction(float(scale)) for v in box)
    return [(y1, y2), (x1, x2)]


def pool(
    op: str, x: Array, boxes: Array, images: Array, size: Shape, scale: Number
) -> Array:
    y = zeros(len(boxes), x.shape[1], *size)
    for r, c, *position in np.ndindex(y.shape):
        plane, spans = x[images[r], c], []
        for (low, high), i, bins in zip(corners(boxes[r], scale), position, size):
            length = max(round(high) - round(low) + (op == "roi_pool"), 1)
            begin = round(low) + math.floor(Fraction(i * length, bins))
            end = round(low) + math.ceil(Fraction((i + 1) * length, bins))
            spans.append(slice(max(begin, 0), max(end, 0)))
        values = list(plane[tuple(spans)].flat)
        if op == "roi_avg_pool":
            y[(r, c, *position)] = total(values) / max(len(values), 1)
        else:
            y[(r, c, *position)] = max(values, default=0 if op == "roi_pool" else -INF)
    return y


def sample_points(
    ends: tuple[Fraction, Fraction], i: int, bins: int, samples: int
) -> list[Fraction]:
    low, high = ends
    width = max(high - low, Fraction(1)) / bins
    count = samples or math.ceil(width)
    return [low + (i + (j + HALF) / count) * width for j in range(count)]


def align(
    op: str,
    x: Array,
    boxes: Array,
    images: Array,
    size: Shape,
    scale: Number,
    samples: int,
) -> Array:
    y = zeros(len(boxes), x.shape[1], *size)
    for r, c, *position in np.ndindex(y.shape):
        axes = [
            sample_points(ends, i, bins, samples)
            for ends, i, bins in zip(corners(boxes[r], scale), position, size)
        ]
        kept = [
            [min(max(p, 0), extent - 1) for p in points if -1 <= p <= extent]
            for points, extent in zip(axes, x.shape[2:], strict=True)
        ]
        values = [interpolate(x[images[r], c], point) for point in product(*kept)]
        if op == "roi_avg_align":
            y[(r, c, *position)] = total(values) / math.prod(map(len, axes))
        else:
            y[(r, c, *position)] = max(values, default=-INF)
    return y


def records(rng: Random) -> Iterator[Record]:
    choices = [((2, 1, 3, 4), (2, 3), 1.0, 0), ((2, 2, 2, 3), (1, 2), 0.5, 2)]
    for dtype, (shape, size, scale, samples) in with_dtypes(choices):
        inputs = [*operands(rng, dtype, shape), Tensor(dtype, BOXES)]
        inputs.append(Tensor("i64", IMAGES))
        for op in ("roi_pool", "roi_max_pool", "roi_avg_pool"):
            yield applied(op, partial(pool, op), *inputs, size=size, scale=scale)
        for op in ("roi_avg_align", "roi_max_align"):
            yield applied(
                op, partial(align, op), *inputs, size=size, scale=scale, samples=samples
            )
