"""argmax, argmin, sort and top_k."""

import math
from collections.abc import Iterator
from itertools import product
from random import Random

from .dtypes import FLOATS, FORMATS, INTEGERS, Number, limits
from .lines import Line, reduce_lines, transform_lines
from .points import INF, NAN, random_tensor
from .records import Record, Tensor


def nan_greatest(value: Number) -> tuple[bool, Number]:
    return (True, 0) if math.isnan(value) else (False, value)


def arg_extreme(op: str, x: Tensor, axis: int, keepdims: bool) -> Record:
    def find(line: Line) -> int:
        keys = [nan_greatest(v if op == "argmax" else -v) for v in line]
        return keys.index(max(keys))

    indices = Tensor("i64", reduce_lines(find, x.values, [axis], keepdims))
    return Record(op, {"axis": axis, "keepdims": keepdims}, [x], [indices])


def sort(x: Tensor, axis: int, descending: bool) -> Record:
    values = transform_lines(
        lambda line: sorted(line, key=nan_greatest, reverse=descending), x.values, axis
    )
    attrs = {"axis": axis, "descending": descending}
    return Record("sort", attrs, [x], [Tensor(x.dtype, values)])


def top_k(x: Tensor, k: int) -> Record:
    def order(line: Line) -> Line:
        keys = [nan_greatest(value) for value in line]
        assert len(set(keys)) == len(keys), "a tie has many right answers"
        return [keys.index(key) for key in sorted(keys, reverse=True)]

    indices = transform_lines(order, x.values, -1)
    values = transform_lines(lambda line: [line[i] for i in order(line)], x.values, -1)
    outputs = [Tensor(x.dtype, values[..., :k]), Tensor("i64", indices[..., :k])]
    return Record("top_k", {"k": k}, [x], outputs)


def lines_with_ties(dtype: str) -> list[Line]:
    if dtype in INTEGERS:
        least, greatest = limits(dtype)
        return [[greatest - 1, greatest, least + 1, least, greatest, least]]
    zeros = [[-0.0, 0.0, -1, -1], [0.0, -0.0, 2, 2]]
    return [*zeros, [INF, -NAN, -INF, NAN], [-INF] * 4, [1, 3, -2, NAN]]


def line_without_ties(dtype: str) -> Line:
    if dtype in INTEGERS:
        least, greatest = limits(dtype)
        return [greatest - 1, least, greatest, 5, 7]
    return [0, INF, -INF, -NAN, FORMATS[dtype].least]


def records(rng: Random) -> Iterator[Record]:
    for dtype in FLOATS + INTEGERS:
        x = Tensor(dtype, lines_with_ties(dtype))
        yield arg_extreme("argmax", x, -1, False)
        yield arg_extreme("argmin", x, 1, True)
        for descending in (False, True):
            yield sort(x, -1, descending)
        yield top_k(Tensor(dtype, line_without_ties(dtype)), 4)
    for (shape, axis), flag in product(
        (((2, 3, 2), 1), ((3,), 0), ((0, 2), 1)), (False, True)
    ):
        x = random_tensor(rng, "f64" if flag else "f32", shape, short=True)
        yield arg_extreme("argmax", x, axis, flag)
        yield arg_extreme("argmin", x, axis, flag)
        yield sort(x, axis, flag)
    yield sort(random_tensor(rng, "f32", (2, 0)), 1, False)
    for k in (0, 1, 3):
        yield top_k(Tensor("f32", [[[2, 7, -1]], [[0.5, -3, 4]]]), k)
    yield top_k(random_tensor(rng, "f64", (2, 0)), 0)
