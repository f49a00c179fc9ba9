"""Normalisation by batch, by group, by neighbourhood and by length."""

from collections.abc import Iterator
from random import Random

import numpy as np

from .arrays import (
    Attrs,
    Choices,
    applied,
    average,
    drawn,
    operands,
    sqrt,
    total,
    with_dtypes,
)
from .dtypes import Number
from .lines import Line, transform_lines
from .records import Array, Record, Shape, Tensor, objects

SHAPES: list[Shape] = [(2, 2, 2), (3, 2), (1, 2, 1, 3), (1, 2)]


def moments(x: Array) -> tuple[Array, Array]:
    """Each channel's mean and biased variance."""
    channels = x.swapaxes(0, 1)
    variances = [average((c - average(c)) ** 2) for c in channels]
    return objects([average(c) for c in channels]), objects(variances)


def affine(x: Array, scale: Array, bias: Array) -> Array:
    last: Array = np.moveaxis(x, 1, -1) * scale + bias
    return np.moveaxis(last, -1, 1)


def batch_norm_inference(
    x: Array, scale: Array, bias: Array, mean: Array, variance: Array, epsilon: Number
) -> Array:
    standard = (np.moveaxis(x, 1, -1) - mean) / sqrt(variance + epsilon)
    return affine(np.moveaxis(standard, -1, 1), scale, bias)


def batch_norm(x: Array, scale: Array, bias: Array, epsilon: Number) -> Array:
    return batch_norm_inference(x, scale, bias, *moments(x), epsilon)


def fused_batch_norm(
    *inputs: Array, epsilon: Number, training: bool, correction: int
) -> tuple[Array, Array, Array]:
    x, scale, bias, mean, variance = inputs
    if training:
        mean, variance = moments(x)
    y = batch_norm_inference(x, scale, bias, mean, variance, epsilon)
    if training:
        count = x.size // x.shape[1]
        variance = variance * count / max(count - correction, 1)
    return y, mean, variance


def batch_renorm(
    *inputs: Array, epsilon: Number, r_max: Number, d_max: Number
) -> Array:
    x, scale, bias, running_mean, running_variance = inputs
    mean, variance = moments(x)
    deviation = sqrt(running_variance + epsilon)
    r = np.clip(sqrt(variance + epsilon) / deviation, 1 / r_max, r_max)
    d = np.clip((mean - running_mean) / deviation, -d_max, d_max)
    return affine(batch_norm(x, r, d, epsilon), scale, bias)


def group_norm(
    x: Array, scale: Array, bias: Array, groups: int, epsilon: Number
) -> Array:
    rows = x.reshape(1, len(x) * groups, -1)
    standard = batch_norm(rows, objects(1), objects(0), epsilon)
    return affine(standard.reshape(x.shape), scale, bias)


def nearby_sums(x: Array, axis: int, radius: int) -> Array:
    def sums(line: Line) -> Line:
        return [
            total(line[max(i - radius, 0) : i + radius + 1]) for i in range(len(line))
        ]

    return transform_lines(sums, x, axis)


def lrn(
    x: Array, axis: int, radius: int, bias: Number, alpha: Number, beta: Number
) -> Number:
    return x / (nearby_sums(x * x, axis, radius) * alpha + bias) ** beta


def lrn_grad(
    *inputs: Array, axis: int, radius: int, bias: Number, alpha: Number, beta: Number
) -> Number:
    g, x, y = inputs
    base = nearby_sums(x * x, axis, radius) * alpha + bias
    spill = x * nearby_sums(g * y / base, axis, radius)
    return g / base**beta - spill * (2 * alpha * beta)


def l2_normalize(x: Array, axes: Shape, epsilon: Number) -> Number:
    return x / sqrt(np.maximum((x * x).sum(axes, keepdims=True), epsilon))


def normalize(x: Array, axes: Shape, epsilon: Number) -> Number:
    return x / (sqrt((x * x).sum(axes, keepdims=True)) + epsilon)


NEIGHBOURHOODS: list[tuple[Shape, Attrs]] = [
    ((1, 4, 2), {"axis": 1, "radius": 1, "bias": 2.0, "alpha": 0.1, "beta": 0.75}),
    ((1, 6), {"axis": -1, "radius": 2, "bias": 1.0, "alpha": 1.0, "beta": 0.5}),
    ((2, 2), {"axis": 1, "radius": 5, "bias": 0.5, "alpha": 0.25, "beta": 1.0}),
    ((1, 2), {"axis": 1, "radius": 0, "bias": 1.0, "alpha": 2.0, "beta": 0.3}),
]
# The last epsilon is above some sums of squares and below others.
LENGTHS: list[tuple[list[Shape], Attrs]] = [
    ([(2, 3)], {"axes": (1,), "epsilon": 1e-5}),
    ([(2, 2, 2)], {"axes": (0, 2), "epsilon": 1e-12}),
    ([(2, 4)], {"axes": (0,), "epsilon": 2.0}),
]
CHOICES: Choices = {
    batch_norm: [([shape, (2,), (2,)], {"epsilon": 1e-3}) for shape in SHAPES],
    group_norm: [
        ([(2, 4, 2), (4,), (4,)], {"groups": 2, "epsilon": 1e-5}),
        ([(2, 3), (3,), (3,)], {"groups": 1, "epsilon": 0.1}),
        ([(1, 2, 1, 3), (2,), (2,)], {"groups": 2, "epsilon": 1e-3}),
    ],
    lrn: [([shape], attrs) for shape, attrs in NEIGHBOURHOODS],
    lrn_grad: [([shape] * 3, attrs) for shape, attrs in NEIGHBOURHOODS],
    l2_normalize: LENGTHS,
    normalize: LENGTHS,
}


def records(rng: Random) -> Iterator[Record]:
    yield from drawn(rng, CHOICES)
    # training and correction, then r_max and d_max.
    modes = [(True, 1, 9.0, 9.0), (True, 0, 1.1, 0.1), (False, 1, 1.0, 0.0)]
    modes.append((True, 1, 3.0, 5.0))
    for dtype, (shape, mode) in with_dtypes(zip(SHAPES, modes, strict=True)):
        training, correction, r_max, d_max = mode
        *inputs, signed = operands(rng, dtype, shape, *[(2,)] * 4)
        inputs.append(Tensor(dtype, abs(signed.values)))
        for function, attrs in (
            (batch_norm_inference, {}),
            (fused_batch_norm, {"training": training, "correction": correction}),
            (batch_renorm, {"r_max": r_max, "d_max": d_max}),
        ):
            yield applied(function.__name__, function, *inputs, epsilon=1e-3, **attrs)
