"""Histograms, counts of zeros, and questions about the order of values."""

import math
import operator
from collections.abc import Iterator
from itertools import pairwise
from random import Random
from typing import Any

import numpy as np
from mpmath import mp

from .lines import reduce_lines
from .movement import edge_values
from .points import INF, NAN, random_tensor
from .real_functions import Function
from .records import Record, Tensor

ORDERS: dict[str, Function] = {
    "is_non_decreasing": operator.le,
    "is_strictly_increasing": operator.lt,
}


def bincount(weights: Tensor, values: Any, **attrs: Any) -> Record:
    bins = np.array(values, dtype=np.int64).reshape(weights.shape)
    size = max(bins.max(initial=-1) + 1, attrs.get("minlength", 0))
    size = min(size, attrs.get("maxlength", size))
    exact = np.zeros((*weights.shape[:-1], size), dtype=object)
    for index, weight in np.ndenumerate(weights.exact()):
        if bins[index] < size:
            cell = (*index[:-1], bins[index])
            exact[cell] = 1 if attrs.get("binary") else exact[cell] + weight
    inputs = [weights, Tensor("i32", bins)]
    return Record("bincount", attrs, inputs, [Tensor(weights.dtype, exact)])


def confusion_matrix(
    weights: Tensor, labels: list[int], predictions: list[int], classes: int
) -> Record:
    exact = np.zeros((classes, classes), dtype=object)
    for weight, row, column in zip(weights.exact(), labels, predictions, strict=True):
        exact[row, column] += weight
    inputs = [weights, Tensor("i64", labels), Tensor("i64", predictions)]
    output = Tensor(weights.dtype, exact)
    return Record("confusion_matrix", {"num_classes": classes}, inputs, [output])


def in_top_k(predictions: Tensor, targets: list[int], k: int) -> Record:
    # All the classes that tie at the boundary are in.
    found = [
        k > 0 and math.isfinite(row[target]) and row[target] >= sorted(row)[-k:][0]
        for row, target in zip(predictions.values, targets, strict=True)
    ]
    inputs = [predictions, Tensor("i32", targets)]
    return Record("in_top_k", {"k": k}, inputs, [Tensor("bool", found)])


def zero_records(x: Tensor, axes: list[int], keepdims: bool) -> Iterator[Record]:
    counts = reduce_lines(lambda line: sum(map(bool, line)), x.values, axes, keepdims)
    attrs = {"axes": axes, "keepdims": keepdims}
    yield Record("count_nonzero", attrs, [x], [Tensor("i64", counts)])
    zeros = [v == 0 for v in x.values.flat]
    share = mp.mpf(sum(zeros)) / len(zeros) if zeros else NAN
    yield Record("zero_fraction", {}, [x], [Tensor("f32", share)])


def records(rng: Random) -> Iterator[Record]:
    for dtype in ("f32", "f64", "bf16", "i64", "u8"):
        weights = random_tensor(rng, dtype, (5,))
        yield bincount(weights, [3, 0, 3, 3, 1])
        yield confusion_matrix(weights, [0, 2, 0, 1, 0], [1, 2, 1, 0, 1], 3)
    weights, values = random_tensor(rng, "f32", (2, 3), short=True), [1, 4, 1, 0, 2, 2]
    yield bincount(weights, values, size=5)
    yield bincount(weights, values, minlength=7, size=7)
    yield bincount(weights, values, minlength=2, maxlength=3)
    yield bincount(weights, values, binary=True)
    yield bincount(random_tensor(rng, "i32", (2, 1, 1, 1, 1, 1, 1, 3)), values)
    yield from (bincount(Tensor("f32", []), [], minlength=n) for n in (0, 2))
    yield confusion_matrix(Tensor("f32", []), [], [], 2)

    rows = [[1, 3, 2, 0], [2, 2, 2, 5], [0.0, -0.0, -1, -2], [NAN, 1, 2, 3], [INF] * 4]
    for k, dtype in ((0, "f32"), (1, "f64"), (2, "f16"), (3, "bf16"), (9, "f32")):
        yield in_top_k(Tensor(dtype, rows), [0, 2, 1, 0, 3], k)
    yield in_top_k(random_tensor(rng, "f32", (0, 2)), [], 1)

    lines: list[Any] = [5, [], [NAN], [1, NAN], [-0.0, 0.0], [-INF, 1, INF], [2, 1]]
    lines += [[[1, 3], [2, 4]], [[1, 2], [3, 4]], [[1, 2], [2, 4]]]
    tensors = [Tensor("f32", line) for line in lines]
    tensors += [
        Tensor("u64", [2**64 - 2, 2**64 - 1]),
        Tensor("i64", [2**62 + 1, 2**62]),
    ]
    for op, compare in ORDERS.items():
        for x in tensors:
            holds = all(compare(a, b) for a, b in pairwise(x.values.flat))
            yield Record(op, {}, [x], [Tensor("bool", holds)])

    for dtype in ("f64", "f16", "f8e5m2", "u64", "bool"):
        yield from zero_records(edge_values(dtype), [1], False)
    yield from zero_records(Tensor("c64", [[0j, 1j, 2], [0j, 0j, 1 + 1j]]), [0], True)
    yield from zero_records(Tensor("i8", [0, 3, 0]), [], False)
    yield from zero_records(Tensor("f32", 0), [], False)
    yield from zero_records(Tensor("f32", [[], []]), [1], False)
