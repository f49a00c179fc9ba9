"""The ops that select or move elements, done by NumPy, and scatter_add."""

import math
from collections.abc import Iterator
from random import Random
from typing import Any, Literal

import numpy as np

from .dtypes import ALL, COMPLEX, FLOATS, FORMATS, INTEGERS, WIDE_FLOATS, limits
from .points import INF, NAN, random_tensor
from .records import Record, Shape, Tensor, elementwise

PadMode = Literal["constant", "reflect", "edge", "symmetric", "wrap"]
PAD_MODES: tuple[PadMode, ...] = ("constant", "reflect", "edge", "symmetric", "wrap")

# One of each kind, for ops that treat all dtypes alike.
SOME_DTYPES = ("f64", "bf16", "u64", "c64", "bool")
RANK_8 = (2, 1, 1, 1, 1, 3, 1, 2)


def moved(op: str, attrs: dict[str, Any], inputs: list[Tensor], values: Any) -> Record:
    return Record(
        op, attrs, inputs, [Tensor(inputs[0].dtype, values)], signed_zeros=True
    )


def copy(x: Tensor) -> Record:
    return moved("copy", {}, [x], x.values)


def transpose(x: Tensor, perm: list[int]) -> Record:
    return moved("transpose", {"perm": perm}, [x], x.values.transpose(perm))


def concat(parts: list[Tensor], axis: int) -> Record:
    values = np.concatenate([part.values for part in parts], axis)
    return moved("concat", {"axis": axis}, parts, values)


def pad(x: Tensor, begin: list[int], end: list[int], mode: PadMode) -> Record:
    values = np.pad(x.values, list(zip(begin, end, strict=True)), mode)
    return moved(
        "pad", {"pads_begin": begin, "pads_end": end, "mode": mode}, [x], values
    )


def pad_with(x: Tensor, value: float) -> Record:
    pads = [1] * len(x.shape)
    attrs = {"pads_begin": pads, "pads_end": pads, "mode": "constant", "value": value}
    return moved("pad", attrs, [x], np.pad(x.values, 1, constant_values=value))


def sliced(x: Tensor, begin: list[int], end: list[int], step: list[int]) -> Record:
    values = x.values[tuple(map(slice, begin, end, step))]
    return moved("slice", {"begin": begin, "end": end, "step": step}, [x], values)


def take(x: Tensor, indices: Any, axis: int) -> Record:
    values = np.take(x.values, np.array(indices, dtype=np.int64), axis)
    return moved("take", {"axis": axis}, [x, Tensor("i64", indices)], values)


def where(condition: Any, a: Tensor, b: Tensor) -> Record:
    mask = Tensor("bool", condition)
    return elementwise(
        "where", lambda c, x, y: x if c else y, mask, a, b, signed_zeros=True
    )


def scatter_add(x: Tensor, indices: list[int], updates: Tensor) -> Record:
    exact = x.exact().copy()
    for index, update in zip(indices, updates.exact(), strict=True):
        exact[index] += update
    inputs = [x, Tensor("i64", indices), updates]
    return Record("scatter_add", {}, inputs, [Tensor(x.dtype, exact)])


def counting(dtype: str, shape: Shape) -> Tensor:
    """Each element tells where it came from."""
    return Tensor(dtype, np.arange(1, math.prod(shape) + 1).reshape(shape))


def edge_values(dtype: str) -> Tensor:
    """A 2 x 2 tensor of what a move through another dtype would damage."""
    if dtype in FORMATS:
        return Tensor(dtype, [[-0.0, NAN], [FORMATS[dtype].least, -INF]])
    if dtype in INTEGERS:
        return Tensor(dtype, [limits(dtype), (1, -3)])
    if dtype in COMPLEX:
        return Tensor(dtype, [[complex(-0.0, 1), complex(2, -0.0)], [0.1j, 3 - 4j]])
    return Tensor(dtype, [[True, True], [False, True]])


def records_of_dtype(dtype: str, mode: PadMode) -> Iterator[Record]:
    x = edge_values(dtype)
    yield copy(x)
    yield transpose(x, [1, 0])
    yield concat([x, counting(dtype, (2, 1))], 1)
    yield pad(x, [0, 1], [0, 0], mode)
    yield sliced(x, [0, -1], [2, -3], [1, -1])
    yield take(x, [-1, 0], 0)
    yield where([[True], [False]], x, counting(dtype, ()))


def records_of_geometry() -> Iterator[Record]:
    scalar, empty = counting("f64", ()), counting("f32", (2, 0))
    line, matrix = counting("f64", (5,)), counting("f32", (2, 3))
    block = counting("f32", (2, 3, 2))
    yield from (copy(scalar), copy(empty))
    yield from (transpose(scalar, []), transpose(empty, [1, 0]))
    yield from (transpose(block, perm) for perm in ([1, 2, 0], [2, 0, 1]))
    yield concat([line], 0)
    yield concat([matrix, empty, counting("f32", (2, 1))], -1)
    yield concat([counting("f32", (1, 3)), matrix], 0)
    for mode in PAD_MODES:
        yield pad(matrix, [1, 2], [0, 1], mode)
        yield pad(line, [0], [4], mode)
        # Pads wider than the input reflect again and again.
        yield pad(counting("f64", (3,)), [7], [5], mode)
        yield pad(counting("f32", (1,)), [2], [1], mode)
    yield pad(empty, [0, 1], [1, 1], "constant")
    yield from (pad_with(matrix, 0.1), pad_with(line, -2.5), pad_with(empty, 7.0))
    yield from (pad_with(counting(dtype, (2,)), -3.0) for dtype in ("i8", "c64"))
    for begin, end, step in (
        (1, 4, 2),
        (-99, 99, 3),
        (99, -99, -2),
        (-2, 0, -1),
        (4, -1, -1),
        (3, 1, 1),
        (-6, -9, -1),
    ):
        yield sliced(line, [begin], [end], [step])
    yield sliced(block, [1, -1, 0], [2, -4, 9], [5, -2, 1])
    yield sliced(scalar, [], [], [])
    yield from (take(line, -5, 0), take(matrix, 1, -1), take(matrix, [], 1))
    yield take(block, [[2, -3], [0, 2]], 1)
    yield where([[[True]], [[False]]], counting("f32", (2, 1)), counting("f32", (3,)))
    yield where(False, scalar, Tensor("f64", -0.0))


def scatter_records(rng: Random) -> Iterator[Record]:
    for dtype in FLOATS + INTEGERS + COMPLEX:
        x, updates = random_tensor(rng, dtype, (2,)), random_tensor(rng, dtype, (3,))
        yield scatter_add(x, [1, 1, 1], updates)
    for dtype in WIDE_FLOATS:
        x = counting(dtype, (3, 2))
        updates = Tensor(dtype, [[2.0**60, INF], [0.1, NAN], [-(2.0**60), 1]])
        yield scatter_add(x, [2, 0, 2], updates)
        yield scatter_add(x, [], counting(dtype, (0, 2)))


def records(rng: Random) -> Iterator[Record]:
    for i, dtype in enumerate(ALL):
        yield from records_of_dtype(dtype, PAD_MODES[i % len(PAD_MODES)])
    yield from records_of_geometry()
    yield from scatter_records(rng)
