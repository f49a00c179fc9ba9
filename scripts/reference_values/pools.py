"""The pools' gradients and inverses, and other ops on windows."""

import math
from collections.abc import Iterator
from random import Random

import numpy as np

from .arrays import Attrs, applied, integers, operands, rounded, with_dtypes, zeros
from .records import Array, Record, Shape, Tensor, objects, trailing
from .taps import FEW_GEOMETRIES, inner_taps
from .windows import CEIL_GEOMETRIES, GEOMETRIES, Geometry

UNDILATED = [GEOMETRIES[1], *FEW_GEOMETRIES[1:], CEIL_GEOMETRIES[1]]
DILATED = [*FEW_GEOMETRIES, CEIL_GEOMETRIES[3]]


def pool_attrs(geometry: Geometry) -> Attrs:
    attrs = geometry.attrs()
    return {"window": geometry.window, **attrs, "ceil_mode": geometry.ceil_mode}


def inverse_attrs(geometry: Geometry) -> Attrs:
    attrs = {**pool_attrs(geometry), "size": geometry.input}
    del attrs["dilations"]
    return attrs


def spread(weights: Array, geometry: Geometry) -> Array:
    """Adds up weights [n, c, positions, window] where their taps fall."""
    result = zeros(*weights.shape[:2], *geometry.input)
    for position, tap, source in inner_taps(geometry):
        result[trailing(*source)] += weights[trailing(*position, *tap)]
    return result


def for_each_tap(x: Array, geometry: Geometry) -> Array:
    return np.asarray(np.multiply.outer(x, zeros(*geometry.window) + 1))


def avg_pool_grad(g: Tensor, geometry: Geometry, count_pads: bool) -> Record:
    weights = g.exact()
    for position in np.ndindex(geometry.output):
        taps = geometry.taps(list(position))
        weights[trailing(*position)] /= sum(
            count_pads or geometry.holds(t) for t in taps
        )
    attrs = {**inverse_attrs(geometry), "count_include_pad": count_pads}
    dx = spread(for_each_tap(weights, geometry), geometry)
    return rounded("avg_pool_grad", attrs, [g], dx)


def max_pool_grad(x: Tensor, g: Tensor, geometry: Geometry) -> Record:
    dx = zeros(*x.shape)
    for (n, c, *position), cotangent in np.ndenumerate(g.exact()):
        taps = [(n, c, *t) for t in geometry.taps(position) if geometry.holds(t)]
        top = max(x.values[tap] for tap in taps)
        winners = [tap for tap in taps if x.values[tap] == top]
        for tap in winners:
            dx[tap] += cotangent / len(winners)
    return rounded("max_pool_grad", pool_attrs(geometry), [x, g], dx)


def max_unpool(x: Tensor, indices: Tensor, geometry: Geometry) -> Record:
    numbers = np.arange(math.prod(geometry.window)).reshape(geometry.window)
    chosen = np.equal.outer(indices.values, numbers)
    y = spread(np.where(chosen, for_each_tap(x.exact(), geometry), 0), geometry)
    return rounded("max_unpool", inverse_attrs(geometry), [x, indices], y)


def im2col(x: Tensor, geometry: Geometry) -> Record:
    columns = zeros(*x.shape[:2], *geometry.window, *geometry.output)
    for position, tap, source in inner_taps(geometry):
        columns[trailing(*tap, *position)] = x.values[trailing(*source)]
    y = columns.reshape(x.shape[0], -1, *geometry.output)
    return rounded("im2col", pool_attrs(geometry), [x], y)


def channel_shift(x: Array, window: Shape, dilations: Shape) -> Array:
    """Equal runs of channels move by each tap's offset; the rest stay in place."""
    moves = [
        ((i - window[0] // 2) * dilations[0], (j - window[1] // 2) * dilations[1])
        for i, j in np.ndindex(window)
    ]
    centre, run = len(moves) // 2, x.shape[1] // len(moves)
    moves[centre], moves[-1] = moves[-1], moves[centre]
    y = zeros(*x.shape)
    for n, c, i, j in np.ndindex(x.shape):
        down, across = moves[min(c // run, len(moves) - 1)]
        if 0 <= i + down < x.shape[2] and 0 <= j + across < x.shape[3]:
            y[n, c, i + down, j + across] = x[n, c, i, j]
    return y


def maxout(x: Array, axis: int, pool_size: int) -> Array:
    runs = np.split(x, x.shape[axis] // pool_size, axis)
    return np.stack([run.max(axis) for run in runs], axis)


def pyramid_pool(x: Array, levels: int) -> Array:
    def bins(extent: int, count: int) -> list[slice]:
        window = -(-extent // count)
        starts = [i * window - (window * count - extent) // 2 for i in range(count)]
        return [slice(max(start, 0), start + window) for start in starts]

    return objects(
        [
            [
                plane[rows, columns].max()
                for level in range(levels)
                for plane in image
                for rows in bins(x.shape[2], 2**level)
                for columns in bins(x.shape[3], 2**level)
            ]
            for image in x
        ]
    )


def window_records(rng: Random) -> Iterator[Record]:
    batches = [(2, 2), (1, 1), (1, 2), (1, 1), (1, 1)]
    for dtype, (geometry, batch) in with_dtypes(zip(UNDILATED, batches)):
        (x,) = operands(rng, dtype, batch + geometry.output)
        yield from (avg_pool_grad(x, geometry, flag) for flag in (False, True))
        y = spread(for_each_tap(x.exact(), geometry), geometry)
        yield rounded("unpool", inverse_attrs(geometry), [x], y)
        indices = integers(rng, x.shape, 0, math.prod(geometry.window) - 1)
        yield max_unpool(x, indices, geometry)
    for dtype, (geometry, batch) in with_dtypes(zip(DILATED, batches)):
        x, g = operands(rng, dtype, batch + geometry.input, batch + geometry.output)
        yield max_pool_grad(x, g, geometry)
        yield im2col(x, geometry)
    ties = Tensor("f32", [[[2, 2, 2, 2, -1]]])
    yield max_pool_grad(ties, Tensor("f32", [[[1, 4, 16]]]), GEOMETRIES[1])


def records(rng: Random) -> Iterator[Record]:
    yield from window_records(rng)
    shifts = [
        ((1, 10, 2, 2), (3, 3), (1, 1)),
        ((1, 7, 1, 4), (1, 3), (1, 2)),
        ((2, 3, 2, 1), (3, 1), (1, 1)),
    ]
    for dtype, (shape, window, dilations) in with_dtypes(shifts):
        (x,) = operands(rng, dtype, shape)
        yield applied(
            "channel_shift", channel_shift, x, window=window, dilations=dilations
        )
    runs = [((2, 6, 2), 1, 3), ((4, 2), 0, 2), ((1, 3), 1, 1)]
    for dtype, (extents, axis, pool_size) in with_dtypes(runs):
        (x,) = operands(rng, dtype, extents)
        yield applied("maxout", maxout, x, axis=axis, pool_size=pool_size)
    pyramids = [((2, 2, 2, 3), 2), ((1, 1, 4, 6), 3), ((1, 2, 1, 2), 1)]
    for dtype, (shape, levels) in with_dtypes(pyramids):
        (x,) = operands(rng, dtype, shape)
        yield applied("pyramid_pool", pyramid_pool, x, levels=levels)
