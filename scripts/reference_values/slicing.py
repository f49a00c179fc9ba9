"""The ops that pick, reverse, permute or repeat slices, and those of diagonals."""

from collections.abc import Iterator
from random import Random
from typing import Any

import numpy as np

from .movement import RANK_8, SOME_DTYPES, counting, edge_values, moved
from .records import Record, Shape, Tensor

Index = tuple[Any, ...]


def spelled(index: Index) -> dict[str, Any]:
    """A basic index as TensorFlow spells it. What a mask hides is a decoy."""
    rows, masks = [], dict.fromkeys(("begin", "end", "ellipsis", "new_axis"), 0)
    masks["shrink_axis"] = 0
    for i, entry in enumerate(index):
        if isinstance(entry, slice):
            masks["begin"] |= (entry.start is None) << i
            masks["end"] |= (entry.stop is None) << i
            ends = (1 if end is None else end for end in (entry.start, entry.stop))
            rows.append((*ends, entry.step or 1))
        elif isinstance(entry, int):
            masks["shrink_axis"] |= 1 << i
            rows.append((entry, entry + 1, 1))
        else:
            masks["new_axis" if entry is None else "ellipsis"] |= 1 << i
            rows.append((1, 1, 1))
    lists = {
        n: [row[i] for row in rows] for i, n in enumerate(("begin", "end", "step"))
    }
    return {**lists, **{f"{name}_mask": bits for name, bits in masks.items()}}


def strided_records(x: Tensor, index: Index) -> Iterator[Record]:
    picked = Tensor(x.dtype, x.values[index])
    yield moved("strided_slice", spelled(index), [x], picked.values)
    zeros = np.zeros(x.shape, dtype=object)
    zeros[index] = picked.values[()]
    attrs = {**spelled(index), "shape": x.shape}
    yield moved("strided_slice_grad", attrs, [picked], zeros)


def flip(x: Tensor, axes: Shape) -> Record:
    return moved("flip", {"axes": axes}, [x], np.flip(x.values, axes))


def reverse_sequence(x: Tensor, lengths: list[int], batch: int, seq: int) -> Record:
    values = x.values.copy()
    for sequence, n in zip(
        np.moveaxis(values, (batch, seq), (0, 1)), lengths, strict=True
    ):
        sequence[:n] = sequence[:n][::-1].copy()
    attrs = {"seq_axis": seq, "batch_axis": batch}
    return moved("reverse_sequence", attrs, [x, Tensor("i64", lengths)], values)


def tile(x: Tensor, multiples: Shape) -> Record:
    return moved("tile", {"multiples": multiples}, [x], np.tile(x.values, multiples))


def repeat(x: Tensor, axis: int, repeats: list[int]) -> Record:
    values = np.repeat(x.values, repeats, axis)
    return moved("repeat", {"axis": axis, "repeats": repeats}, [x], values)


def select_item(x: Tensor, indices: list[int]) -> Record:
    values = [row[i] for row, i in zip(x.values, indices, strict=True)]
    return moved("select_item", {}, [x, Tensor("i32", indices)], values)


def permute_slices(x: Tensor, indices: list[int], axis: int, inverse: bool) -> Record:
    order = np.argsort(indices) if inverse else np.array(indices, dtype=np.int64)
    attrs = {"axis": axis, "inverse": inverse}
    inputs = [x, Tensor("i32", indices)]
    return moved("permute_slices", attrs, inputs, np.take(x.values, order, axis))


def diagonal(x: Tensor, offset: int, axis1: int, axis2: int) -> Record:
    attrs = {"offset": offset, "axis1": axis1, "axis2": axis2}
    return moved("diagonal", attrs, [x], np.diagonal(x.values, offset, axis1, axis2))


def diagonal_records(x: Tensor) -> Iterator[Record]:
    """Those of the ops without attributes that allow x's rank."""
    rank = len(x.shape)
    if rank <= 4:
        values = np.diagflat(x.values).reshape(x.shape * 2)
        yield moved("diag", {}, [x], values)
        square = counting(x.dtype, x.shape * 2)
        part = square.values.reshape(x.values.size, x.values.size).diagonal()
        yield moved("diag_part", {}, [square], part.reshape(x.shape))
    if rank <= 7:
        values = np.where(np.eye(x.shape[-1], dtype=bool), x.values[..., None], 0)
        yield moved("matrix_diag", {}, [x], values)
    if rank >= 2:
        yield moved("matrix_diag_part", {}, [x], np.diagonal(x.values, 0, -2, -1))


def records(rng: Random) -> Iterator[Record]:
    scalar, empty = counting("f32", ()), counting("f32", (2, 0))
    line, block = counting("i8", (5,)), counting("i8", (2, 3, 4))
    deep = counting("f32", RANK_8)
    for dtype in SOME_DTYPES:
        x = edge_values(dtype)
        yield from strided_records(x, np.s_[::-1, 0])
        yield from (flip(x, (1,)), tile(x, (1, 2)), repeat(x, 0, [2, 1]))
        yield from (select_item(x, [0, 1]), *diagonal_records(x))
    slices: list[tuple[Tensor, Index]] = [
        (scalar, ()),
        (scalar, np.s_[None, ..., None]),
        (empty, np.s_[-1, ::-1]),
        (line, (-1,)),
        (line, (np.s_[:1:-2],)),
        (line, (np.s_[3::-1],)),
        (line, (np.s_[-99:99:3],)),
        (line, (np.s_[3:1],)),
        (block, (1,)),
        (block, np.s_[:1, 2:, ::-3]),
        (block, np.s_[..., 1:3]),
        (block, np.s_[None, -2, ..., None, :-1:2]),
        (block, np.s_[0, 1, ..., -1]),
        (block, np.s_[1:, None, 99:-99:-2]),
        (deep, np.s_[::-1, 0, ..., 1:, None, :, -1]),
    ]
    for x, index in slices:
        yield from strided_records(x, index)
    yield from (flip(scalar, ()), flip(empty, (0, 1)), flip(deep, (0, -3)))
    yield from (flip(line, ()), reverse_sequence(block, [3, 0], 0, 1))
    yield reverse_sequence(block, [2, 1, 0, 2], -1, 0)
    yield from (
        reverse_sequence(deep, [2, 3], 0, 5),
        reverse_sequence(empty, [0, 0], 0, 1),
    )
    yield from (tile(scalar, ()), tile(empty, (2, 3)), tile(line, (0,)))
    yield tile(deep, (1, 2, 1, 1, 1, 1, 1, 2))
    yield from (repeat(line, 0, [2]), repeat(line, -1, [0, 3, 1, 0, 2]))
    yield from (repeat(empty, 1, [3]), repeat(deep, 5, [2, 0, 1]), repeat(line, 0, [0]))
    yield select_item(counting("f32", (3, 4)), [3, 0, 2])
    yield select_item(counting("f32", (0, 2)), [])
    for inverse in (False, True):
        yield permute_slices(line, [2, 0, 4, 1, 3], 0, inverse)
        yield permute_slices(deep, [1, 2, 0], -3, inverse)
    yield permute_slices(empty, [], 1, False)
    for dtype, count in (("i32", 7), ("i64", 1), ("u8", 4), ("i32", 0)):
        order = rng.sample(range(count), count)
        yield moved("invert_permutation", {}, [Tensor(dtype, order)], np.argsort(order))
    for shape in ((3,), (0,), (2, 0), (3, 2), (1, 2, 1, 2), RANK_8[1:], RANK_8):
        yield from diagonal_records(counting("i8", shape))
    for offset, axis1, axis2 in (
        (0, 0, 1),
        (1, 1, 2),
        (1, 2, 1),
        (-1, -1, 0),
        (9, 0, 2),
    ):
        yield diagonal(block, offset, axis1, axis2)
    yield from (diagonal(deep, -1, 5, 0), diagonal(empty, 0, 0, 1))
