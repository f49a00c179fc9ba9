"""The activations that have corners or parameters, and the gradient ops."""

from collections.abc import Iterator
from functools import partial
from random import Random
from typing import Any

import numpy as np
from mpmath import mp

from .dtypes import COMPLEX, FLOATS, FORMATS, Number
from .points import INF, NAN, SPECIALS, columns, distinct, draw, random_tensor
from .real_functions import Function, logaddexp
from .records import Record, Tensor, map_elements, of_exact

SELU = {"alpha": 1.6732632423543772, "scale": 1.0507009873554805}


def clipped_relu(x: Number, ceiling: float) -> Number:
    return min(max(x, 0), ceiling)


def leaky_relu(x: Number, slope: Number) -> Number:
    return x if x >= 0 else slope * x


def elu(x: Number, alpha: float, scale: float = 1) -> Number:
    return scale * (x if x > 0 else alpha * mp.expm1(x))


def sigmoid(x: Number) -> Number:
    return 1 / (1 + mp.exp(-x))


def hsigmoid(x: Number) -> Number:
    return clipped_relu(x + 3, 6) / mp.mpf(6)


# Each with the attributes to try.
ACTIVATIONS: dict[str, tuple[Function, list[dict[str, Any]]]] = {
    "relu6": (partial(clipped_relu, ceiling=6), [{}]),
    "clipped_relu": (clipped_relu, [{"ceiling": 20.0}, {"ceiling": 2.7}]),
    "leaky_relu": (leaky_relu, [{"slope": 0.2}, {"slope": -0.25}, {"slope": 2.0}]),
    "elu": (elu, [{"alpha": 1.0}, {"alpha": 0.1}]),
    "selu": (partial(elu, **SELU), [{}]),
    "scaled_elu": (elu, [SELU, {"alpha": 0.1, "scale": 2.0}]),
    "hard_sigmoid": (lambda x: clipped_relu((2 * x + 5) / 10, 1), [{}]),
    "hsigmoid": (hsigmoid, [{}]),
    "hswish": (lambda x: x * hsigmoid(x), [{}]),
    "scaled_softplus": (
        lambda x, beta: logaddexp(0, beta * x) / beta,
        [{"beta": 10.0}, {"beta": 0.3}],
    ),
    "softsign": (lambda x: x / (1 + abs(x)), [{}]),
}
UNJUDGED = {"hswish": (-INF,), "softsign": (INF, -INF)}

# These take a second operand that lies along some of x's axes.
ALIGNED: dict[str, Function] = {
    "prelu": leaky_relu,
    "swish": lambda x, beta: x * sigmoid(beta * x),
    "bias": lambda x, b: x + b,
    "scale": lambda x, s: x * s,
}

FROM_OUTPUT: dict[str, Function] = {
    "tanh_grad": lambda y, g: g * (1 - y * y),
    "sigmoid_grad": lambda y, g: g * y * (1 - y),
    "sqrt_grad": lambda y, g: g / mp.conj(2 * y),
    "rsqrt_grad": lambda y, g: -g * mp.conj(y**3) / 2,
    "reciprocal_grad": lambda y, g: -g * mp.conj(y * y),
}
GRADIENT_FIRST: dict[str, Function] = {
    "relu_grad": lambda g, x: g * (x > 0),
    "relu6_grad": lambda g, x: g * (0 < x < 6),
    "elu_grad": lambda g, y: g * (y + 1) if y < 0 else g,
    "selu_grad": lambda g, y: (
        g * (y + mp.fmul(SELU["scale"], SELU["alpha"])) if y < 0 else g * SELU["scale"]
    ),
    "softplus_grad": lambda g, x: g * sigmoid(x),
    "softsign_grad": lambda g, x: g / (1 + abs(x)) ** 2,
}


def activation_records(rng: Random, op: str) -> Iterator[Record]:
    function, choices = ACTIVATIONS[op]
    for i, dtype in enumerate(FLOATS):
        form = FORMATS[dtype]
        eps = form.epsilon
        points = [*SPECIALS, form.least, -3 * form.least, form.largest, -form.largest]
        points += [-eps, -2.5, 2 * eps - 2.5, -3, 2 * eps - 3, 2.5, 3, 6, 6 - 4 * eps]
        points += [-9.5, -70, 25, rng.uniform(-2, 0), rng.uniform(0, 2)]
        points = [x for x in distinct(dtype, points) if x not in UNJUDGED.get(op, ())]
        yield of_exact(op, function, Tensor(dtype, points), **choices[i % len(choices)])
    x = Tensor("i8", [-128, -2, 0, 1, 7, 127])
    yield of_exact(
        op, function, x, dtype="i8" if op == "relu6" else "f32", **choices[0]
    )


def aligned(op: str, x: Tensor, other: Tensor, axis: int) -> Record:
    after = len(x.shape) - axis % len(x.shape) - len(other.shape)
    lined_up = other.exact().reshape(other.shape + (1,) * after)
    exact = map_elements(ALIGNED[op], x.exact(), lined_up)
    return Record(op, {"axis": axis}, [x, other], [Tensor(x.dtype, exact)])


def crelu(x: Tensor, axis: int) -> Record:
    both = np.concatenate([x.values, -x.values], axis)
    exact = map_elements(lambda v: float(np.maximum(v, 0)), both)
    return Record("crelu", {"axis": axis}, [x], [Tensor(x.dtype, exact)])


def gradient_records(rng: Random) -> Iterator[Record]:
    for dtype in FLOATS:
        eps = FORMATS[dtype].epsilon
        saved = [1, -1, 1 - eps / 2, eps, 6, 6 - 4 * eps, -1.75, -30, rng.random()]
        for op, function in FROM_OUTPUT.items():
            pairs = [(y, rng.uniform(-2, 2)) for y in saved]
            yield of_exact(op, function, *columns(dtype, pairs))
        for op, function in GRADIENT_FIRST.items():
            pairs = [(rng.uniform(-2, 2), x) for x in (*saved, 0.0, -0.0)]
            yield of_exact(op, function, *columns(dtype, pairs))
    for op, function in FROM_OUTPUT.items():
        for dtype in COMPLEX:
            pairs = [(draw(rng, dtype, False), draw(rng, dtype, False)) for _ in "ab"]
            yield of_exact(op, function, *columns(dtype, pairs))
    for op in ("relu_grad", "relu6_grad"):
        pairs = [(2**62 + 1, x) for x in (-1, 0, 1, 5, 6, 7)]
        yield of_exact(op, GRADIENT_FIRST[op], *columns("i64", pairs))


def records(rng: Random) -> Iterator[Record]:
    for op in ACTIVATIONS:
        yield from activation_records(rng, op)
    geometries = (
        ((2, 3, 2), (3,), 1),
        ((2, 2, 2), (2, 2), 0),
        ((3,), (), 0),
        ((1, 2, 1, 1, 2, 1, 1, 2), (2, 1), -4),
        ((0, 2), (2,), 1),
    )
    for i, (shape, other_shape, axis) in enumerate(geometries):
        dtype = FLOATS[i % len(FLOATS)]
        x, other = (random_tensor(rng, dtype, s) for s in (shape, other_shape))
        yield from (aligned(op, x, other, axis) for op in ALIGNED)
        yield crelu(x, axis)
        yield of_exact("rrelu", leaky_relu, x, random_tensor(rng, dtype, shape))
    yield crelu(Tensor("f32", [INF, -INF, NAN, 0]), 0)
    yield from gradient_records(rng)
