"""Losses that compare scores with labels, from the probabilities themselves."""

from collections.abc import Iterator
from random import Random

import numpy as np

from .arrays import applied, operands, relu, shares, sigmoid, with_dtypes
from .dtypes import Number
from .losses import REDUCTIONS, log, reduced
from .records import Array, Record, Tensor


def one_hot(labels: Array, classes: int) -> Array:
    return np.equal.outer(labels, range(classes)).astype(int).astype(object)


def hinge_loss(x: Array, labels: Array, squared: bool, reduction: str) -> Number:
    signs = 2 * one_hot(labels, x.shape[1]) - 1
    return reduced(relu(1 - signs * x) ** (2 if squared else 1), reduction, len(x))


def sigmoid_cross_entropy(logits: Array, labels: Array, reduction: str) -> Number:
    p = sigmoid(logits)
    likelihoods = np.where(labels == 1, p, np.where(labels == 0, 1 - p, 1))
    return reduced(-log(likelihoods), reduction, max(int((labels != -1).sum()), 1))


def softmax_cross_entropy_with_grad(
    logits: Array, labels: Array
) -> tuple[Array, Array]:
    p = shares(logits)
    return -(labels * log(p)).sum(1), p - labels


def sparse_cross_entropy_with_grad(logits: Array, labels: Array) -> tuple[Array, Array]:
    return softmax_cross_entropy_with_grad(logits, one_hot(labels, logits.shape[1]))


def cross_entropy(
    logits: Array, labels: Array, ignore_index: int, reduction: str
) -> Number:
    counts = labels != ignore_index
    losses, _ = sparse_cross_entropy_with_grad(logits, labels)
    return reduced(np.where(counts, losses, 0), reduction, int(counts.sum()))


def sampled_scores(x: Array, w: Array, samples: Array) -> Number:
    return (w[samples.astype(int)] * x[:, None]).sum(2)


def first_alone(p: Array) -> Number:
    """The negative log likelihood of column 0 and of none of the others."""
    return -log(p[:, 0] * (1 - p[:, 1:]).prod(1))


def negative_sampling(x: Array, w: Array, samples: Array, reduction: str) -> Number:
    return reduced(first_alone(sigmoid(sampled_scores(x, w, samples))), reduction)


def black_out(x: Array, w: Array, samples: Array, reduction: str) -> Number:
    return reduced(first_alone(shares(sampled_scores(x, w, samples))), reduction)


def records(rng: Random) -> Iterator[Record]:
    samples = Tensor("i64", [[2, 0, 0], [1, 1, 2]])
    for dtype, (reduction, ignored) in with_dtypes(zip(REDUCTIONS, (-100, 0, -1))):
        logits, x, w = operands(rng, dtype, (3, 3), (2, 2), (3, 2))
        labels = Tensor("i64", [2, 0, 1])
        signs = Tensor("i64", [[1, -1], [0, 1]])
        for function, inputs, attrs in (
            (hinge_loss, [logits, labels], {"squared": reduction != "sum"}),
            (sigmoid_cross_entropy, [x, signs], {}),
            (
                cross_entropy,
                [logits, Tensor("i64", [2, ignored, 1])],
                {"ignore_index": ignored},
            ),
            (negative_sampling, [x, w, samples], {}),
            (black_out, [x, w, samples], {}),
        ):
            op = function.__name__
            yield applied(op, function, *inputs, **attrs, reduction=reduction)
        # Only the first row adds up to 1.
        soft = Tensor(dtype, [[0.25, 0.75, 0], [1, 1, 0.5], [0, 0, 0]])
        for with_grad, targets in (
            (softmax_cross_entropy_with_grad, soft),
            (sparse_cross_entropy_with_grad, labels),
        ):
            yield applied(with_grad.__name__, with_grad, logits, targets)
    ignored_all = [Tensor("f32", [1, -2]), Tensor("i64", [-1, -1])]
    yield applied(
        "sigmoid_cross_entropy", sigmoid_cross_entropy, *ignored_all, reduction="mean"
    )
    # Scores that would overflow exp, and a loss far below the scores' last place.
    far = [Tensor("f32", [[1000, 960], [1000, -1000]]), Tensor("i64", [0, 1])]
    yield applied(
        "cross_entropy", cross_entropy, *far, ignore_index=-100, reduction="none"
    )
