"""The ops that change or describe a shape, and those whose inputs are shapes."""

from collections.abc import Iterator
from random import Random

import numpy as np

from .movement import RANK_8, SOME_DTYPES, counting, edge_values, moved
from .points import random_tensor
from .records import Record, Shape, Tensor, objects


def reshape(x: Tensor, shape: Shape) -> Record:
    return moved("reshape", {"shape": shape}, [x], x.values.reshape(shape))


def expand_dims(x: Tensor, axis: int) -> Record:
    return moved("expand_dims", {"axis": axis}, [x], np.expand_dims(x.values, axis))


def squeeze(x: Tensor, axes: Shape) -> Record:
    return moved("squeeze", {"axes": axes}, [x], x.values.squeeze(axes or None))


def broadcast_to(op: str, x: Tensor, shape: Shape) -> Record:
    return moved(op, {"shape": shape}, [x], np.broadcast_to(x.values, shape))


def sum_to(x: Tensor, shape: Shape) -> Record:
    """Each element goes back to where broadcasting would have taken it from."""
    totals = np.zeros(shape, dtype=object)
    sources = np.broadcast_to(np.arange(totals.size).reshape(shape), x.shape)
    for source, value in zip(sources.flat, x.exact().flat, strict=True):
        totals.flat[source] += value
    return Record("sum_to", {"shape": shape}, [x], [Tensor(x.dtype, totals)])


def broadcast_records(dtype: str, a: Shape, b: Shape, sized: bool) -> Iterator[Record]:
    inputs = [Tensor(dtype, a), Tensor(dtype, b)]
    shape = np.broadcast_shapes(a, b)
    yield Record("broadcast_shape", {}, inputs, [Tensor(dtype, shape)])
    # TensorFlow counts an axis that is 1 in both, unless the shapes are equal.
    padded = ((1,) * (len(shape) - len(own)) + own for own in (a, b))
    axes = [[i for i, n in enumerate(own) if n == 1 and a != b] for own in padded]
    attrs = {"size_a": len(axes[0]), "size_b": len(axes[1])} if sized else {}
    yield Record("broadcast_axes", attrs, inputs, [Tensor(dtype, own) for own in axes])


def concat_offset(dtype: str, shapes: list[Shape], axis: int) -> Record:
    offsets = np.zeros_like(objects(shapes))
    offsets[1:, axis] = np.cumsum([shape[axis] for shape in shapes[:-1]])
    inputs = [Tensor(dtype, shape) for shape in shapes]
    outputs = [Tensor(dtype, offset) for offset in offsets]
    return Record("concat_offset", {"axis": axis}, inputs, outputs)


def records(rng: Random) -> Iterator[Record]:
    scalar, empty = counting("f32", ()), counting("f32", (2, 0))
    matrix, deep = counting("f32", (2, 3)), counting("f32", RANK_8)
    for dtype in SOME_DTYPES:
        x = edge_values(dtype)
        yield from (reshape(x, (1, -1)), expand_dims(x, 1))
        yield broadcast_to("broadcast_to", x, (2, 2, 2))
        yield broadcast_to("fill", Tensor(dtype, x.values[0, 0]), (2,))
    yield from (reshape(scalar, (1, 1)), reshape(counting("f32", (1,)), ()))
    yield from (reshape(empty, (0, 5)), reshape(empty, (3, -1)), reshape(deep, (-1, 3)))
    yield from (expand_dims(scalar, 0), expand_dims(empty, -1), expand_dims(matrix, -3))
    yield expand_dims(counting("f32", RANK_8[1:]), 7)
    yield from (squeeze(deep, ()), squeeze(deep, (1, -2)), squeeze(scalar, ()))
    yield from (squeeze(counting("i8", (1, 0)), (0,)), squeeze(matrix, ()))
    yield broadcast_to("broadcast_to", counting("f32", (2, 1)), (0, 2, 3))
    yield broadcast_to("broadcast_to", counting("f32", (3, 1, 1)), RANK_8)
    yield from (broadcast_to("fill", scalar, shape) for shape in ((), (0, 2), RANK_8))
    for dtype in ("f32", "f64", "bf16", "i8", "c64"):
        yield sum_to(random_tensor(rng, dtype, (2, 2, 2)), (2, 1))
    yield from (sum_to(matrix, shape) for shape in ((), (3,), (1, 1), (2, 3)))
    yield from (sum_to(empty, (2, 1)), sum_to(scalar, ()), sum_to(deep, (3, 1, 1)))
    tensors = [scalar, empty, matrix, deep]
    for x in (*tensors, edge_values("c64")):
        yield moved("flatten", {}, [x], x.values.flatten())
        yield Record("shape", {}, [x], [Tensor("i64", x.shape)])
        yield Record("rank", {}, [x], [Tensor("i64", x.values.ndim)])
        yield Record("size", {}, [x], [Tensor("i64", x.values.size)])
    yield Record("shape_n", {}, tensors, [Tensor("i64", x.shape) for x in tensors])
    pairs: list[tuple[Shape, Shape]] = [
        ((2, 3, 5), (1,)),
        ((2, 1, 5), (3, 1)),
        ((1, 4), (1, 4)),
        ((1, 1, 4), (1, 4)),
        ((), ()),
        ((), (0, 1)),
        ((1,), (0,)),
        (RANK_8, (7, 2)),
    ]
    for i, (a, b) in enumerate(pairs):
        yield from broadcast_records(("i32", "i64")[i % 2], a, b, sized=i % 3 == 0)
    yield concat_offset("i32", [(2, 2, 7), (2, 3, 7), (2, 0, 7), (2, 5, 7)], 1)
    yield concat_offset("i64", [(4,), (1,)], 0)
    yield concat_offset("i32", [RANK_8], 7)
