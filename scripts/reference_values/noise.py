"""Random layers, whose noise is an input."""

from collections.abc import Iterator
from random import Random

import numpy as np

from .arrays import Choices, applied, drawn, exp, mask, operands, shares, with_dtypes
from .dtypes import Number
from .points import INF, NAN
from .records import Array, Record, Tensor


def dropout(x: Array, keep: Array, ratio: Number) -> Array:
    return np.where(keep.astype(bool), x / (1 - ratio), 0)


def zoneout(h: Array, x: Array, update: Array) -> Array:
    return np.where(update.astype(bool), x, h)


def gaussian(mean: Array, ln_var: Array, noise: Array) -> Number:
    return mean + exp(ln_var / 2) * noise


def gumbel_softmax(logits: Array, noise: Array, axis: int, tau: Number) -> Array:
    return shares((logits + noise) / tau, axis)


def dropconnect(x: Array, w: Array, bias: Array, keep: Array, ratio: Number) -> Number:
    return (dropout(w, keep, ratio) * x[:, None]).sum(2) + bias


CHOICES: Choices = {
    gaussian: [([shape] * 3, {}) for shape in ((2, 2), (3,), ())],
    gumbel_softmax: [
        ([(2, 3)] * 2, {"axis": 1, "tau": 0.1}),
        ([(2, 2)] * 2, {"axis": 0, "tau": 1.0}),
        ([(3,)] * 2, {"axis": -1, "tau": 2.5}),
    ],
}


def records(rng: Random) -> Iterator[Record]:
    yield from drawn(rng, CHOICES)
    for dtype, ratio in with_dtypes([0.1, 0.5, 0.0]):
        x, h, w, bias = operands(rng, dtype, (2, 3), (2, 3), (2, 3), (2,))
        yield applied("dropout", dropout, x, mask(rng, x.shape), ratio=ratio)
        yield applied("zoneout", zoneout, h, x, mask(rng, x.shape))
        keep = mask(rng, (2, 2, 3))
        yield applied("dropconnect", dropconnect, x, w, bias, keep, ratio=ratio)
    x, keep = Tensor("f32", [INF, NAN, -INF]), Tensor("bool", [False, False, True])
    yield applied("dropout", dropout, x, keep, ratio=0.5)
