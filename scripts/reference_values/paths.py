"""CTC and linear-chain CRFs, by going through every path."""

import math
from collections.abc import Iterator
from itertools import groupby, pairwise, product
from random import Random

import numpy as np
from mpmath import mp

from .arrays import applied, exp, integers, operands, shares, total, with_dtypes
from .dtypes import Number
from .losses import REDUCTIONS, reduced
from .records import Array, Record, Shape, Tensor, objects


def ctc_loss(*inputs: Array, blank_last: bool, reduction: str) -> Number:
    logits, labels, input_lengths, label_lengths = inputs
    p, classes = shares(logits), logits.shape[2]
    blank = classes - 1 if blank_last else 0
    losses = []
    for n, (steps, length) in enumerate(zip(input_lengths, label_lengths, strict=True)):
        likelihood = mp.fsum(
            math.prod(p[t, n, k] for t, k in enumerate(path))
            for path in product(range(classes), repeat=steps)
            if [k for k, _ in groupby(path) if k != blank] == list(labels[n, :length])
        )
        losses.append(-mp.log(likelihood))
    return reduced(objects(losses), reduction)


def path_scores(x: Array, transitions: Array) -> dict[Shape, Number]:
    return {
        path: total([x[t, k] for t, k in enumerate(path)])
        + total([transitions[step] for step in pairwise(path)])
        for path in product(range(x.shape[1]), repeat=len(x))
    }


def crf_loss(
    x: Array, transitions: Array, labels: Array, lengths: Array, reduction: str
) -> Number:
    losses = []
    for n, length in enumerate(lengths):
        scores = path_scores(x[:length, n], transitions)
        partition = total(exp(list(scores.values())))
        losses.append(mp.log(partition) - scores[tuple(labels[:length, n])])
    return reduced(objects(losses), reduction)


def viterbi(x: Array, transitions: Array, lengths: Array) -> tuple[Array, Tensor]:
    tops, paths = [], np.zeros(x.shape[:2], dtype=object)
    for n, length in enumerate(lengths):
        scores = path_scores(x[:length, n], transitions)
        tops.append(max(scores.values()))
        # Of equal paths, the least when read from the end.
        backwards = min(path[::-1] for path in scores if scores[path] == tops[-1])
        paths[:length, n] = backwards[::-1]
    return objects(tops), Tensor("i64", paths)


# The logits' shape, labels, input lengths, label lengths and blank_last. A repeated
# label needs a blank between, which leaves one path for the second row of the first.
ALIGNMENTS: list[tuple[Shape, list[list[int]], list[int], list[int], bool]] = [
    ((4, 3, 3), [[1, 2], [2, 2], [1, 1]], [4, 3, 2], [2, 2, 0], False),
    ((5, 2, 3), [[0, 0, 1], [1, 0, 0]], [5, 3], [3, 1], True),
    ((2, 2, 2), [[1], [1]], [2, 1], [1, 1], False),
    ((2, 1, 2), [[]], [2], [0], True),
]
CHAINS = [((4, 3, 3), [4, 1, 2]), ((3, 2, 2), [2, 3]), ((1, 2, 2), [1, 1])]


def records(rng: Random) -> Iterator[Record]:
    for dtype, (row, reduction) in with_dtypes(zip(ALIGNMENTS, REDUCTIONS * 2)):
        shape, *lists, blank_last = row
        inputs = operands(rng, dtype, shape) + [Tensor("i64", v) for v in lists]
        yield applied(
            "ctc_loss", ctc_loss, *inputs, blank_last=blank_last, reduction=reduction
        )
    for dtype, (((t, n, k), steps), reduction) in with_dtypes(zip(CHAINS, REDUCTIONS)):
        inputs = operands(rng, dtype, (t, n, k), (k, k))
        labels, lengths = integers(rng, (t, n), 0, k - 1), Tensor("i64", steps)
        yield applied(
            "crf_loss", crf_loss, *inputs, labels, lengths, reduction=reduction
        )
        yield applied("viterbi", viterbi, *inputs, lengths)
    ties = [Tensor("f32", [[[1, 1]]] * 2), Tensor("f32", [[0, 1], [1, 0]])]
    yield applied("viterbi", viterbi, *ties, Tensor("i64", [2]))
