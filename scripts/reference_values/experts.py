"""Mixtures of experts: the routing, and the products that follow it."""

from collections.abc import Iterator
from itertools import pairwise
from random import Random

import numpy as np

from .arrays import Attrs, applied, operands, shares, sigmoid, total, with_dtypes, zeros
from .dtypes import Number
from .records import Array, Record, Tensor
from .transformers import swiglu

EXPERTS = 12
# The scoring, k, groups, kept_groups and renormalize; the middle and the reach of
# the bias; and the opt-in attributes.
ROUTES: list[tuple[tuple[str, int, int, int, bool], tuple[float, float], Attrs]] = [
    (("softmax", 2, 1, 1, False), (0, 0), {}),
    (("softmax", 3, 1, 1, True), (0, 0.25), {"sorted": True}),
    (("sigmoid", 3, 1, 1, False), (0, 0.5), {"scale": 0.3}),
    (("sigmoid", 4, 4, 2, True), (0, 0.5), {"scale": 2.5}),
    (("sigmoid", 3, 3, 1, True), (0, 0.25), {"group_top": 1}),
    (("softmax", 4, 4, 2, False), (0, 0), {"group_top": 1}),
    # Below 0, where an expert that is dropped by a score of 0 would come back.
    (("sigmoid", 2, 3, 1, False), (-3, 0.25), {"group_top": 2}),
    (("softmax", 1, 2, 1, True), (0, 0.125), {}),
]


def best(merits: dict[int, Number], count: int) -> list[int]:
    assert len(set(merits.values())) == len(merits), "a tie has no one answer"
    return sorted(merits, key=lambda i: -merits[i])[:count]


def moe_route(logits: Array, bias: Array, **attrs: Number) -> tuple[Tensor, Tensor]:
    scores = shares(logits) if attrs["scoring"] == "softmax" else sigmoid(logits)
    runs = np.arange(len(bias)).reshape(attrs["groups"], -1)
    weights, ids = [], []
    for row in scores:
        biased = row + bias
        merits = {
            i: total(sorted(biased[run])[-attrs.get("group_top", 2) :])
            for i, run in enumerate(runs)
        }
        kept = runs[best(merits, attrs["kept_groups"])]
        chosen = best({int(i): biased[i] for i in kept.flat}, attrs["k"])
        divisor = total(row[chosen]) if attrs["renormalize"] else 1
        weights.append(row[chosen] / divisor * attrs.get("scale", 1))
        ids.append(chosen)
    return Tensor("f32", weights), Tensor("i32", ids)


def routes(rng: Random) -> Iterator[Record]:
    names = ("scoring", "k", "groups", "kept_groups", "renormalize")
    for dtype, (values, (middle, reach), more) in with_dtypes(ROUTES):
        rows = [rng.sample(range(-40, 40), EXPERTS) for _ in range(4)]
        logits = Tensor(dtype, [[v / 16 for v in row] for row in rows[:3]])
        bias = Tensor("f32", [middle + reach * v / 32 for v in rows[3]])
        attrs = dict(zip(names, values, strict=True)) | more
        yield applied("moe_route", moe_route, logits, bias, **attrs)


def grouped_matmul(x: Array, w: Array, offsets: Array) -> Array:
    runs = zip(pairwise(offsets), w, strict=True)
    return np.concatenate([x[a:b].dot(matrix) for (a, b), matrix in runs])


def moe_layer(x: Array, w_in: Array, w_out: Array, weights: Array, ids: Array) -> Array:
    y = zeros(*x.shape)
    for (token, place), expert in np.ndenumerate(ids):
        gate, up = np.split(w_in[expert].dot(x[token]), 2)
        y[token] += w_out[expert].dot(swiglu(gate, up)) * weights[token, place]
    return y


def records(rng: Random) -> Iterator[Record]:
    yield from routes(rng)
    cuts = [[0, 1, 3, 4], [0, 0, 3, 3], [0, 2, 2, 3], [0, 2]]
    for dtype, offsets in with_dtypes(cuts):
        x, w = operands(rng, dtype, (offsets[-1], 3), (len(offsets) - 1, 3, 2))
        yield applied("grouped_matmul", grouped_matmul, x, w, Tensor("i32", offsets))
    routings = [[[2, 0], [0, 1]], [[1], [1], [1]], [[2, 0], [0, 2]], [[1, 2, 0]]]
    for dtype, routing in with_dtypes(routings):
        ids = Tensor("i32", routing)
        shapes = (len(routing), 3), (3, 4, 3), (3, 3, 2), ids.shape
        yield applied("moe_layer", moe_layer, *operands(rng, dtype, *shapes), ids)
