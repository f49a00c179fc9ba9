"""Losses that compare values."""

from collections.abc import Iterator
from itertools import combinations
from random import Random

import numpy as np
from mpmath import mp

from .arrays import (
    Attrs,
    Choices,
    applied,
    average,
    drawn,
    exp,
    operands,
    relu,
    sigmoid,
    sqrt,
    total,
    with_dtypes,
    zeros,
)
from .dtypes import Number
from .records import Array, Record, Shape, Tensor, map_elements

REDUCTIONS = ("none", "sum", "mean")


def reduced(losses: Array, reduction: str, count: int | None = None) -> Number:
    if reduction == "none":
        return losses
    divisor = losses.size if count is None else count
    return total(losses) / (divisor if reduction == "mean" else 1)


def log(x: Number) -> Array:
    return map_elements(mp.log, x)


def absolute_error(a: Array, b: Array) -> Number:
    return abs(a - b)


def mean_absolute_error(a: Array, b: Array) -> Number:
    return average(abs(a - b))


def mean_squared_error(a: Array, b: Array) -> Number:
    return average((a - b) ** 2)


def l2_loss(x: Array) -> Number:
    return total(x * x) / 2


def huber_loss(a: Array, b: Array, delta: Number, reduction: str) -> Number:
    def loss(gap: Number) -> Number:
        return gap**2 / 2 if gap <= delta else delta * (gap - delta / 2)

    return reduced(map_elements(loss, abs(a - b)), reduction)


def squared_distances(a: Array, b: Array) -> Number:
    return ((a - b) ** 2).sum(1)


def contrastive_loss(
    a: Array, b: Array, same: Array, margin: Number, reduction: str
) -> Number:
    squares = squared_distances(a, b)
    apart = relu(-sqrt(squares) + margin) ** 2
    return reduced(np.where(same.astype(bool), squares, apart) / 2, reduction)


def triplet_loss(
    anchor: Array, positive: Array, negative: Array, margin: Number, reduction: str
) -> Number:
    lead = squared_distances(anchor, positive) - squared_distances(anchor, negative)
    return reduced(relu(lead + margin), reduction)


def bernoulli_nll(x: Array, logits: Array, reduction: str) -> Number:
    p = sigmoid(logits)
    return reduced(-x * log(p) - (1 - x) * log(1 - p), reduction)


def gaussian_nll(x: Array, mean: Array, ln_var: Array, reduction: str) -> Number:
    return reduced(-log(map_elements(mp.npdf, x, mean, exp(ln_var / 2))), reduction)


def gaussian_kl(mean: Array, ln_var: Array, reduction: str) -> Number:
    return reduced((mean**2 + exp(ln_var) - ln_var - 1) / 2, reduction)


def cross_covariance(a: Array, b: Array, penalty: bool) -> Number:
    n = len(a)
    matrix = (a.T.dot(b) * n - np.outer(a.sum(0), b.sum(0))) / n**2
    return l2_loss(matrix) if penalty else matrix


def decov(x: Array, penalty: bool) -> Number:
    matrix = cross_covariance(x, x, penalty=False)
    np.fill_diagonal(matrix, 0)
    return l2_loss(matrix) if penalty else matrix


def discriminative_loss(
    x: Array, labels: Array, order: int, **attrs: Number
) -> tuple[Number, Number, Number]:
    """The spread within clusters, the nearness of their centres, and their size."""
    n, e = x.shape[:2]

    def norm(vector: Array) -> Number:
        return mp.root(total(abs(vector) ** order), order)

    centres, spread = zeros(e, n, e), mp.zero
    for cluster in range(e):
        excesses = []
        for image in range(n):
            members = x[image][:, labels[image] == cluster + 1].T
            for member in members:
                centres[cluster, image] += member / len(members)
            gaps = [norm(member - centres[cluster, image]) for member in members]
            excesses += [max(gap - attrs["delta_v"], 0) ** 2 for gap in gaps]
        spread += total(excesses) / max(len(excesses), 1) / e
    pushes = [
        max(2 * attrs["delta_d"] - norm(first - second), 0) ** 2
        for pair in combinations(centres, 2)
        for first, second in zip(*pair, strict=True)
    ]
    nearness = total(pushes) / max(len(pushes), 1)
    size = total([norm(centre) for centre in centres]) / (e * n)
    return attrs["alpha"] * spread, attrs["beta"] * nearness, attrs["gamma"] * size


def each_reduction(
    shapes: list[Shape], **attrs: Number
) -> list[tuple[list[Shape], Attrs]]:
    return [(shapes, {**attrs, "reduction": name}) for name in REDUCTIONS]


PAIRS: list[tuple[list[Shape], Attrs]] = [([s, s], {}) for s in ((2, 3), (3,), ())]
CHOICES: Choices = {
    absolute_error: PAIRS,
    mean_absolute_error: PAIRS,
    mean_squared_error: PAIRS,
    l2_loss: [([shape], {}) for shape in ((2, 3), (), (0,))],
    huber_loss: each_reduction([(2, 3)] * 2, delta=1.3),
    triplet_loss: each_reduction([(3, 2)] * 3, margin=0.2),
    gaussian_nll: each_reduction([(2, 2)] * 3),
    gaussian_kl: each_reduction([(2, 2)] * 2),
    cross_covariance: [
        ([(3, 2), (3, 3)], {"penalty": False}),
        ([(3, 2), (3, 1)], {"penalty": True}),
        ([(1, 1), (1, 2)], {"penalty": False}),
    ],
    decov: [([(3, 3)], {"penalty": flag}) for flag in (False, True)],
}


def records(rng: Random) -> Iterator[Record]:
    yield from drawn(rng, CHOICES)
    for dtype, reduction in with_dtypes(REDUCTIONS):
        # The second pair lies within the margin, and the third beyond it.
        a, noise, logits = operands(rng, dtype, (3, 2), (3, 2), (2, 2))
        b = Tensor(dtype, a.values + noise.values / 4 + [[1], [0], [3]])
        inputs = [a, b, Tensor("bool", [True, False, False])]
        yield applied(
            "contrastive_loss",
            contrastive_loss,
            *inputs,
            margin=1.1,
            reduction=reduction,
        )
        x = Tensor(dtype, [[0, 1], [0.25, 0.875]])
        yield applied("bernoulli_nll", bernoulli_nll, x, logits, reduction=reduction)
    # With pixels of no cluster, clusters of no pixel, and a single cluster.
    clusterings = [
        (2, 2, [[[1, 2], [1, 0]], [[1, 1], [0, 1]]]),
        (3, 1, [[[3, 1, 3, 1]], [[2, 2, 3, 0]]]),
        (1, 2, [[[1, 1, 0]]]),
    ]
    weights = {
        "delta_v": 0.5,
        "delta_d": 1.5,
        "alpha": 0.5,
        "beta": 2.0,
        "gamma": 0.001,
    }
    for dtype, (e, order, rows) in with_dtypes(clusterings):
        labels = Tensor("i64", rows)
        (x,) = operands(rng, dtype, (labels.shape[0], e, *labels.shape[1:]))
        yield applied(
            "discriminative_loss",
            discriminative_loss,
            x,
            labels,
            order=order,
            **weights,
        )
