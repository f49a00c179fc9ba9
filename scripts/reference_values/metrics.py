"""Scores of predictions, by counting."""

from collections.abc import Iterator
from random import Random

from mpmath import mp

from . import arrays
from .arrays import Choices, applied, drawn, rounded, total, with_dtypes
from .dtypes import Number
from .records import Array, Record, Tensor, objects

# Rows 1 and 5 have ties. Each class is hit, since 0/0 is unjudged.
SCORES = [[3, 1, 2], [2, 2, 0], [0, 1, -1], [-3, -2, -1], [1, 0, 0], [0, 4, 4]]
SCORES += [[0, 0, 1], [5, 1, 1]]
LABELS = [0, 1, 1, 2, -1, 2, 2, 2]


def judged(predictions: Array, labels: Array) -> list[tuple[int, int]]:
    pairs = zip(predictions.flat, labels.flat, strict=True)
    return [(int(guess), label) for guess, label in pairs if label != -1]


def share_right(pairs: list[tuple[int, int]]) -> Number:
    return mp.mpf(sum(guess == label for guess, label in pairs)) / max(len(pairs), 1)


def accuracy(x: Array, labels: Array) -> Number:
    return share_right(judged(x.argmax(1), labels))


def binary_accuracy(x: Array, labels: Array) -> Number:
    return share_right(judged(objects(x >= 0), labels))


def classification_summary(
    x: Array, labels: Array, beta: Number
) -> tuple[Array, Array, Array, Tensor]:
    pairs, classes = judged(x.argmax(1), labels), range(x.shape[1])
    hits = objects([mp.mpf(pairs.count((k, k))) for k in classes])
    guessed = objects([sum(guess == k for guess, _ in pairs) for k in classes])
    support = objects([sum(label == k for _, label in pairs) for k in classes])
    fbeta = hits * (1 + beta**2) / (support * beta**2 + guessed)
    return hits / guessed, hits / support, fbeta, Tensor("i64", support)


def r2_score(predicted: Array, actual: Array, average: bool) -> Number:
    scores = [
        1 - total((p - a) ** 2) / total((a - arrays.average(a)) ** 2)
        if len(set(a)) > 1
        else 0
        for p, a in zip(predicted.T, actual.T, strict=True)
    ]
    return arrays.average(scores) if average else scores


CHOICES: Choices = {
    r2_score: [([(3, 2)] * 2, {"average": flag}) for flag in (False, True)]
}


def records(rng: Random) -> Iterator[Record]:
    labels = Tensor("i64", LABELS)
    for dtype, beta in with_dtypes([0.5, 2.0]):
        x = Tensor(dtype, SCORES)
        yield applied("accuracy", accuracy, x, labels)
        op = "classification_summary"
        yield applied(op, classification_summary, x, labels, beta=beta)
        *scores, support = classification_summary(x.exact(), labels.exact(), 1)
        for op, score in zip(("precision", "recall", "f1_score"), scores, strict=True):
            yield rounded(op, {}, [x, labels], score, support)
        x = Tensor(dtype, [[0, -0.0, -1, 2], [3, -2, 1, -4]])
        signs = Tensor("i64", [[1, 1, 0, 0], [-1, 1, 1, 0]])
        yield applied("binary_accuracy", binary_accuracy, x, signs)
    x = Tensor("f32", [[1, 2]])
    yield applied("accuracy", accuracy, x, Tensor("i64", [-1]))
    yield applied("binary_accuracy", binary_accuracy, x, Tensor("i64", [[-1, -1]]))
    yield from drawn(rng, CHOICES)
    predicted = Tensor("f32", [[1, 2], [3, 4], [0, 1]])
    constant = Tensor("f32", [[0.1, 2], [0.1, 5], [0.1, 1]])
    for average in (False, True):
        yield applied("r2_score", r2_score, predicted, constant, average=average)
