"""The fused steps around a transformer's attention: a residual norm, and rotation."""

from collections.abc import Iterator
from random import Random

import numpy as np

from .arrays import applied, operands, sqrt, with_dtypes
from .dtypes import Number
from .points import random_tensor
from .records import Array, Record, Tensor
from .transformers import rotary_embedding


def add_rms_norm(
    x: Array, residual: Array, scale: Array, epsilon: Number
) -> tuple[Array, Array]:
    both = x + residual
    mean_square = (both * both).sum(-1, keepdims=True) / len(scale)
    return both / sqrt(mean_square + epsilon) * scale, both


def rotary_at_positions(
    x: Array, cos_sin: Array, positions: Array, interleaved: bool, unrotated: int
) -> Array:
    cos, sin = np.split(cos_sin[positions.astype(int)], 2, axis=1)
    lanes = x.shape[2] - unrotated
    by_head = x[None, :, :, :lanes].swapaxes(1, 2)
    turned = rotary_embedding(by_head, cos, sin, interleaved)[0].swapaxes(0, 1)
    return np.concatenate([turned, x[:, :, lanes:]], axis=2)


def records(rng: Random) -> Iterator[Record]:
    norms = [((3,), 1e-5), ((2, 3), 0.5), ((2, 1, 4), 1e-6), ((2, 4), 1e-5)]
    for dtype, (shape, epsilon) in with_dtypes(norms):
        # Full significands, so that the sum that is stored differs from the exact one.
        inputs = [random_tensor(rng, dtype, s) for s in (shape, shape, shape[-1:])]
        for op in ("add_rms_norm", "add_rms_norm_in_place"):
            yield applied(op, add_rms_norm, *inputs, epsilon=epsilon)
    turns = [(False, 0), (True, 0), (False, 2), (True, 3)]
    for dtype, (interleaved, unrotated) in with_dtypes(turns):
        yield applied(
            "rotary_at_positions",
            rotary_at_positions,
            *operands(rng, dtype, (3, 2, 4 + unrotated), (4, 4)),
            Tensor("i64", [3, 0, 3]),
            interleaved=interleaved,
            unrotated=unrotated,
        )
