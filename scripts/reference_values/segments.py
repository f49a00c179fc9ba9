"""TensorFlow's reductions of the rows that have one id."""

from collections.abc import Iterator
from random import Random

import numpy as np
from mpmath import mp

from .dtypes import FORMATS, INTEGERS, Number, limits
from .lines import Line, reduce_lines
from .points import INF, NAN, random_tensor
from .records import Record, Shape, Tensor
from .reductions import REDUCERS

KINDS = ("sum", "prod", "mean", "max", "min")
OPS = [f"segment_{kind}" for kind in KINDS]
OPS += [f"unsorted_segment_{kind}" for kind in (*KINDS, "sqrt_n")]


def of_no_rows(op: str, dtype: str) -> Number:
    if op not in ("unsorted_segment_max", "unsorted_segment_min"):
        return int(op.endswith("prod"))
    if dtype in INTEGERS:
        return limits(dtype)[op.endswith("min")]
    return FORMATS[dtype].largest * (1 if op.endswith("min") else -1)


def segmented(op: str, x: Tensor, ids: list[int], count: int | None) -> Record:
    """Without a count, the greatest id sets it."""
    kind = op.partition("segment_")[2]

    def reduce(line: Line) -> Number:
        if not line:
            return of_no_rows(op, x.dtype)
        if kind == "sqrt_n":
            return sum(line) / mp.sqrt(len(line))
        return REDUCERS[kind](line)

    size = max(ids, default=-1) + 1 if count is None else count
    exact = np.empty((size, *x.shape[1:]), dtype=object)
    for i in range(size):
        rows = x.exact()[np.array(ids) == i]
        exact[i : i + 1] = reduce_lines(reduce, rows, [0], True)
    attrs = {} if count is None else {"num_segments": count}
    return Record(op, attrs, [x, Tensor("i32", ids)], [Tensor(x.dtype, exact)])


def records(rng: Random) -> Iterator[Record]:
    for op in OPS:
        is_sorted = op.startswith("segment")
        ids, count = ([1, 1, 1, 3], 4) if is_sorted else ([2, -1, 2, 0, 2], 4)
        dtypes = ["f32", "f64", "f16", "bf16"]
        dtypes += [] if op.endswith(("mean", "sqrt_n")) else ["i64", "u8"]
        dtypes += [] if op.endswith(("max", "min")) else ["c64"]
        for dtype in dtypes:
            yield segmented(op, random_tensor(rng, dtype, (len(ids),)), ids, count)
        x = Tensor("f32", [[-INF, 1, INF], [2, NAN, 3], [-INF, INF, -4]])
        yield segmented(op, x, [0, 0, 1], None if is_sorted else 2)
        geometries: list[tuple[Shape, list[int]]] = [
            ((0, 2), []),
            ((2, 0), [0, 2]),
            ((3, 1, 1, 2, 1, 1, 1, 1), [0, 2, 2]),
        ]
        for shape, ids in geometries:
            x = random_tensor(rng, "f32", shape, short=True)
            yield segmented(op, x, ids, None if is_sorted else 3)
