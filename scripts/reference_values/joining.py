"""The ops that take any number of tensors, or give them."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from random import Random
from typing import Any

import numpy as np

from .movement import RANK_8, SOME_DTYPES, counting, edge_values, moved
from .real_functions import Function
from .records import Record, Shape, Tensor

STACKINGS: dict[str, Function] = {
    "hstack": np.hstack,
    "vstack": np.vstack,
    "dstack": np.dstack,
}


def several(*shapes: Shape) -> list[Tensor]:
    """No two of their elements are equal."""
    return [
        Tensor("f32", counting("f32", shape).values + 20 * i)
        for i, shape in enumerate(shapes)
    ]


def to_many(
    op: str, attrs: dict[str, Any], inputs: list[Tensor], parts: Sequence[Any]
) -> Record:
    outputs = [Tensor(inputs[0].dtype, part) for part in parts]
    return Record(op, attrs, inputs, outputs, signed_zeros=True)


def stack(parts: list[Tensor], axis: int) -> Record:
    values = np.stack([part.values for part in parts], axis)
    return moved("stack", {"axis": axis}, parts, values)


def pad_sequence(parts: list[Tensor], length: int, value: float) -> Record:
    rows = length or max(part.shape[0] for part in parts)
    values = np.full((len(parts), rows, *parts[0].shape[1:]), value, dtype=object)
    for i, part in enumerate(parts):
        values[i, : part.shape[0]] = part.values
    return moved("pad_sequence", {"length": length, "value": value}, parts, values)


def transpose_sequences(x: Tensor, lengths: list[int]) -> Record:
    sequences = np.split(np.arange(x.shape[0]), np.cumsum(lengths)[:-1])
    rows = [row for step in zip_longest(*sequences) for row in step if row is not None]
    return moved("transpose_sequences", {"lengths": lengths}, [x], x.values[rows])


def split(x: Tensor, axis: int, count: int) -> Record:
    parts = np.split(x.values, count, axis)
    return to_many("split", {"axis": axis, "count": count}, [x], parts)


def split_v(x: Tensor, axis: int, sizes: list[int]) -> Record:
    parts = np.split(x.values, np.cumsum(sizes)[:-1], axis)
    return to_many("split_v", {"axis": axis, "sizes": sizes}, [x], parts)


def unstack(x: Tensor, axis: int) -> Record:
    return to_many("unstack", {"axis": axis}, [x], list(np.moveaxis(x.values, axis, 0)))


def broadcast(parts: list[Tensor]) -> Record:
    values = np.broadcast_arrays(*(part.values for part in parts))
    return to_many("broadcast", {}, parts, values)


def dynamic_stitch(parts: list[Tensor], indices: list[Any], **attrs: int) -> Record:
    places = [Tensor("i32", own) for own in indices]
    rows = {
        row: part.values[index]
        for part, own in zip(parts, places, strict=True)
        for index, row in np.ndenumerate(own.values)
    }
    values = [rows[row] for row in range(len(rows))]
    return moved("dynamic_stitch", attrs, parts + places, values)


def records(rng: Random) -> Iterator[Record]:
    for dtype in SOME_DTYPES:
        x, row = edge_values(dtype), counting(dtype, (1, 2))
        yield from (stack([x, counting(dtype, (2, 2))], 1), split(x, 1, 2))
        yield from (pad_sequence([row, x], 0, 1.0), unstack(x, 0), broadcast([x, row]))
        yield dynamic_stitch([x, row], [[2, 0], [1]])
    yield from (stack(several((), (), ()), 0), stack(several((2, 0)), -1))
    yield from (stack(several(RANK_8[1:], RANK_8[1:]), axis) for axis in (0, -1))
    for axis, op in zip((1, 0, 2), STACKINGS, strict=True):
        groups = [several(shape, shape) for shape in ((), (2,), (0,), (2, 3), RANK_8)]
        uneven = [tuple(n if i == axis else 2 for i in range(3)) for n in (1, 0, 2)]
        groups.append(several(*uneven))
        if op == "hstack":
            groups.append(several((1,), (3,)))
        for parts in groups:
            yield moved(op, {}, parts, STACKINGS[op]([part.values for part in parts]))
    yield pad_sequence(several((2,), (0,), (3,)), 4, -1.0)
    yield pad_sequence(several((0, 2)), 0, 0.0)
    yield pad_sequence(several(RANK_8[1:], (2, *RANK_8[2:])), 2, 0.1)
    yield transpose_sequences(counting("f32", (6, 2)), [3, 2, 1])
    yield transpose_sequences(counting("i8", (7,)), [3, 3, 1, 0])
    yield transpose_sequences(counting("f32", (0, 2)), [0])
    deep, empty = counting("f32", RANK_8), counting("f32", (2, 0))
    yield transpose_sequences(deep, [1, 1])
    yield from (
        split(deep, -3, 3),
        split(empty, 1, 2),
        split(counting("i8", (6,)), 0, 2),
    )
    yield from (split_v(deep, 5, [1, 0, 2]), split_v(empty, 0, [2]))
    yield split_v(edge_values("c64"), -1, [1, 1])
    yield from (unstack(deep, -3), unstack(empty, 0), unstack(counting("i8", (3,)), 0))
    for parts in (several((), (2, 0), RANK_8), [edge_values("f16")]):
        yield to_many("identity_n", {}, parts, [part.values for part in parts])
    yield from (broadcast(several((), (2, 1), (3,))), broadcast(several((0, 1), (2,))))
    yield broadcast(several(RANK_8, (3, 1, 1)))
    parts = several((2,), (2, 2), (2, 2, 2))
    yield dynamic_stitch(parts, [6, [4, 1], [[5, 2], [0, 3]]], size=7)
    yield dynamic_stitch(several((3,), (0,), (2,)), [[1, 0, 1], [], [2, 0]])
    yield dynamic_stitch([deep], [[1, 0]], size=2)
    yield dynamic_stitch(several((0,)), [[]])
