"""The ops that move blocks of an image into its channels or its batch, and back.

Each case of an inverse is a case of the forward op, read the other way.
"""

from collections.abc import Iterator
from random import Random

import numpy as np

from .movement import counting, moved
from .records import Array, Record, Shape, Tensor


def phases(image: Array, first_axis: int, block: Shape) -> list[Array]:
    """For each place in a block, that place of every block."""
    before = (slice(None),) * first_axis
    return [
        image[before + tuple(slice(i, None, n) for i, n in zip(at, block, strict=True))]
        for at in np.ndindex(block)
    ]


def depth_records(x: Tensor, size: int, channels_first: bool) -> Iterator[Record]:
    parts = phases(x.values, 2 if channels_first else 1, (size, size))
    deep = Tensor(x.dtype, np.concatenate(parts, 1 if channels_first else 3))
    attrs = {"block_size": size, "channels_first": channels_first}
    yield moved("space_to_depth", attrs, [x], deep.values)
    yield moved("depth_to_space", attrs, [deep], x.values)


def batch_records(
    x: Tensor, block: Shape, begin: Shape, end: Shape
) -> Iterator[Record]:
    pads = [(0, 0)] * len(x.shape)
    pads[1 : 1 + len(block)] = zip(begin, end, strict=True)

    def batched(filler: int) -> Array:
        image = np.pad(x.values, pads, constant_values=filler)
        return np.concatenate(phases(image, 1, block))

    attrs = {"block_shape": block, "pads_begin": begin, "pads_end": end}
    yield moved("space_to_batch", attrs, [x], batched(0))
    attrs = {"block_shape": block, "crops_begin": begin, "crops_end": end}
    yield moved("batch_to_space", attrs, [Tensor(x.dtype, batched(-1))], x.values)


def records(rng: Random) -> Iterator[Record]:
    for channels_first in (False, True):
        for dtype, (n, h, w, c), size in (
            ("i8", (2, 2, 4, 3), 2),
            ("f32", (1, 6, 3, 2), 3),
            ("c64", (1, 2, 1, 2), 1),
            ("f16", (0, 2, 2, 1), 2),
        ):
            shape = (n, c, h, w) if channels_first else (n, h, w, c)
            yield from depth_records(counting(dtype, shape), size, channels_first)
    yield from batch_records(counting("i8", (2, 3, 4, 2)), (2, 3), (1, 0), (0, 2))
    yield from batch_records(counting("f32", (1, 4, 4, 1)), (2, 2), (0, 0), (0, 0))
    yield from batch_records(counting("c64", (2, 2)), (3,), (3,), (1,))
    yield from batch_records(counting("f16", (1, 0, 2)), (2,), (1,), (1,))
    yield from batch_records(counting("f64", (0, 2)), (2,), (0,), (0,))
    deep = counting("i8", (2, 2, 1, 3, 1, 1, 2, 1))
    yield from batch_records(deep, (2, 1, 2), (0, 0, 1), (0, 0, 0))
