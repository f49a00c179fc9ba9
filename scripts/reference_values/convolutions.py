"""conv's gradients and relatives, computed a product at a time."""

from collections.abc import Iterator
from itertools import product
from random import Random

import numpy as np

from .arrays import applied, operands, rounded, total, with_dtypes, zeros
from .records import Array, Record, Shape, Tensor, trailing
from .sampling import interpolate
from .taps import FEW_GEOMETRIES, all_taps, inner_taps
from .windows import Axis, Geometry

# n, then a group's inputs and outputs, then the groups.
CHANNELS = [(2, 1, 2, 2), (1, 2, 1, 1), (1, 2, 1, 2), (1, 1, 2, 1)]


def three_ways(x: Array, w: Array, g: Array, geometry: Geometry) -> list[Array]:
    """The derivatives of sum(conv(x, w) * g) by g, by x and by w."""
    y, dx, dw = (zeros(*array.shape) for array in (g, x, w))
    inputs = w.shape[1]
    outputs = len(w) // (x.shape[1] // inputs)
    for n, o, c in np.ndindex(len(x), len(w), inputs):
        for position, tap, source in inner_taps(geometry):
            in_x = (n, o // outputs * inputs + c, *source)
            in_w, in_g = (o, c, *tap), (n, o, *position)
            y[in_g] += x[in_x] * w[in_w]
            dx[in_x] += g[in_g] * w[in_w]
            dw[in_w] += g[in_g] * x[in_x]
    return [y, dx, dw]


def gradient_records(rng: Random) -> Iterator[Record]:
    for dtype, (geometry, channels) in with_dtypes(zip(FEW_GEOMETRIES, CHANNELS)):
        n, inputs, outputs, groups = channels
        x, w, g = operands(
            rng,
            dtype,
            (n, groups * inputs, *geometry.input),
            (groups * outputs, inputs, *geometry.window),
            (n, groups * outputs, *geometry.output),
        )
        _, dx, dw = three_ways(x.exact(), w.exact(), g.exact(), geometry)
        attrs = {**geometry.attrs(), "groups": groups}
        yield rounded("conv_input_grad", {**attrs, "size": geometry.input}, [g, w], dx)
        attrs["window"] = geometry.window
        yield rounded("conv_filter_grad", attrs, [x, g], dw)


def depthwise_records(rng: Random) -> Iterator[Record]:
    channels = [(2, 2, 2), (1, 2, 1), (1, 2, 3), (1, 1, 2)]
    for dtype, (geometry, (n, c, m)) in with_dtypes(zip(FEW_GEOMETRIES, channels)):
        x, w, g = operands(
            rng,
            dtype,
            (n, c, *geometry.input),
            (c, m, *geometry.window),
            (n, c * m, *geometry.output),
        )
        grouped = w.exact().reshape(c * m, 1, *geometry.window)
        y, dx, dw = three_ways(x.exact(), grouped, g.exact(), geometry)
        op, attrs = "depthwise_conv", geometry.attrs()
        yield rounded(op, attrs, [x, w], y)
        yield rounded(f"{op}_input_grad", {**attrs, "size": geometry.input}, [g, w], dx)
        attrs = {**attrs, "window": geometry.window}
        yield rounded(f"{op}_filter_grad", attrs, [x, g], dw.reshape(w.shape))


def conv_transpose(x: Array, w: Array, groups: int, **lists: Shape) -> Array:
    """Each input element adds a copy of its filters to a canvas, which is cropped."""
    strides, dilations = np.array(lists["strides"]), np.array(lists["dilations"])
    last = strides * np.subtract(x.shape[2:], 1) + dilations * np.subtract(
        w.shape[2:], 1
    )
    extents = last + 1 + lists["output_padding"]
    outputs = w.shape[1]
    canvas = zeros(len(x), groups * outputs, *extents)
    for n, c, *source in np.ndindex(x.shape):
        first = c // (x.shape[1] // groups) * outputs
        for o, *tap in np.ndindex(w.shape[1:]):
            target = (n, first + o, *(strides * source + dilations * tap))
            canvas[target] += x[(n, c, *source)] * w[(c, o, *tap)]
    crop = map(slice, lists["pads_begin"], extents - lists["pads_end"])
    return np.asarray(canvas[trailing(*crop)])


def transpose_records(rng: Random) -> Iterator[Record]:
    names = ("strides", "dilations", "pads_begin", "pads_end", "output_padding")
    choices = [
        ((2, 4, 2), (4, 1, 2), 2, [[2], [3], [1], [0], [1]]),
        ((1, 2, 2, 2), (2, 1, 3, 2), 1, [[1, 3], [1, 1], [1, 0], [2, 1], [0, 2]]),
        ((1, 2, 3), (2, 2, 3), 2, [[1], [1], [0], [0], [0]]),
        (
            (1, 1, 2, 1, 2),
            (1, 1, 1, 2, 2),
            1,
            [[2, 1, 1], [1, 1, 2], [0, 1, 0], [0, 0, 1], [1, 0, 0]],
        ),
    ]
    for dtype, (x, w, groups, lists) in with_dtypes(choices):
        inputs = operands(rng, dtype, x, w)
        attrs = dict(zip(names, lists, strict=True))
        yield applied("conv_transpose", conv_transpose, *inputs, groups=groups, **attrs)


def local_conv(x: Array, w: Array, strides: Shape) -> Array:
    y = zeros(len(x), *w.shape[:3])
    for n, o, i, j in np.ndindex(y.shape):
        patch = x[n, :, i * strides[0] :, j * strides[1] :]
        y[n, o, i, j] = total(patch[:, : w.shape[4], : w.shape[5]] * w[o, i, j])
    return y


def deformable_conv(inputs: list[Tensor], geometry: Geometry) -> Record:
    x, w, offsets = (tensor.exact() for tensor in inputs)
    shifts = offsets.reshape(len(x), 2, *geometry.window, *geometry.output)
    y = zeros(len(x), len(w), *geometry.output)
    for (n, o, c), (position, tap, (row, column)) in product(
        np.ndindex(len(x), *w.shape[:2]), all_taps(geometry)
    ):
        across, down = (shifts[(n, i, *tap, *position)] for i in (0, 1))
        sample = interpolate(x[n, c], (row + down, column + across))
        y[(n, o, *position)] += w[(o, c, *tap)] * sample
    return rounded("deformable_conv", geometry.attrs(), inputs, y)


def unshared_records(rng: Random) -> Iterator[Record]:
    choices = [
        ((2, 2, 2, 3), (2, 1, 2, 2, 2, 2), (1, 1)),
        ((1, 1, 4, 5), (1, 2, 2, 1, 1, 2), (2, 3)),
    ]
    for dtype, (x, w, strides) in with_dtypes(choices):
        inputs = operands(rng, dtype, x, w)
        yield applied("local_conv", local_conv, *inputs, strides=strides)
    geometries = [
        (Geometry("valid", Axis(3, 2), Axis(4, 2, dilation=2)), (1, 2, 2)),
        (Geometry("same_upper", Axis(3, 1, stride=2), Axis(2, 2)), (2, 1, 1)),
        (Geometry("explicit", Axis(2, 3, 1, 1, (1, 1)), Axis(3, 1, 2)), (1, 1, 1)),
    ]
    for dtype, (geometry, (n, c, o)) in with_dtypes(geometries):
        kh, kw = geometry.window
        shapes = (n, c, *geometry.input), (o, c, kh, kw)
        inputs = operands(rng, dtype, *shapes, (n, 2 * kh * kw, *geometry.output))
        yield deformable_conv(inputs, geometry)


def records(rng: Random) -> Iterator[Record]:
    yield from gradient_records(rng)
    yield from depthwise_records(rng)
    yield from transpose_records(rng)
    yield from unshared_records(rng)
