"""Records of ops that are defined on whole arrays."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import cycle
from random import Random
from typing import Any, TypeVar

import numpy as np
from mpmath import mp

from .dtypes import HALF_FLOATS, Number
from .records import Array, Record, Shape, Tensor, map_elements, objects

T = TypeVar("T")
Attrs = dict[str, Any]
# For functions named as their ops, the input shapes and attributes of each record.
Choices = dict[Callable[..., Any], list[tuple[list[Shape], Attrs]]]


def with_dtypes(choices: Iterable[T]) -> Iterator[tuple[str, T]]:
    return zip(cycle(("f64", "f32", *HALF_FLOATS)), choices)


def operands(rng: Random, dtype: str, *shapes: Shape) -> list[Tensor]:
    """Values too small to saturate an activation, and short to write down."""
    steps = 256 if dtype in HALF_FLOATS else 16
    return [
        Tensor(dtype, integers(rng, shape, -2 * steps, 2 * steps).values / steps)
        for shape in shapes
    ]


def integers(rng: Random, shape: Shape, least: int, most: int) -> Tensor:
    values = [rng.randint(least, most) for _ in range(math.prod(shape))]
    return Tensor("i64", objects(values).reshape(shape))


def mask(rng: Random, shape: Shape) -> Tensor:
    return Tensor("bool", integers(rng, shape, 0, 1).values)


def zeros(*shape: int) -> Array:
    return np.full(shape, mp.zero, dtype=object)


def total(values: Any) -> Number:
    return mp.fsum(objects(values).flat)


def average(values: Any) -> Number:
    return total(values) / objects(values).size


def exp(x: Any) -> Array:
    return map_elements(mp.exp, x)


def sqrt(x: Any) -> Array:
    return map_elements(mp.sqrt, x)


def tanh(x: Any) -> Array:
    return map_elements(mp.tanh, x)


def sigmoid(x: Any) -> Array:
    return map_elements(lambda v: 1 / (1 + mp.exp(-v)), x)


def relu(x: Any) -> Array:
    return map_elements(lambda v: max(v, mp.zero), x)


def shares(logits: Array, axis: int = -1) -> Array:
    """The softmax, with no shift, since mpmath does not overflow."""
    weights = exp(logits)
    return objects(weights / weights.sum(axis, keepdims=True))


def rounded(
    op: str, attrs: Mapping[str, Any], inputs: Sequence[Tensor], *results: Any
) -> Record:
    """A result that is no Tensor yet gets the first input's dtype."""
    outputs = [
        r if isinstance(r, Tensor) else Tensor(inputs[0].dtype, r) for r in results
    ]
    for output in outputs:
        # Terms that cancel leave a trace whose sign depends on the precision.
        output.values = map_elements(lambda v: v + type(v)(0), output.values)
    return Record(op, attrs, inputs, outputs)


def applied(
    op: str, function: Callable[..., Any], *inputs: Tensor, **attrs: Any
) -> Record:
    """The function gets exact arrays and attributes, and returns one or a tuple."""
    exact = {k: mp.mpf(v) if isinstance(v, float) else v for k, v in attrs.items()}
    result = function(*(tensor.exact() for tensor in inputs), **exact)
    return rounded(
        op, attrs, inputs, *(result if isinstance(result, tuple) else [result])
    )


def drawn(rng: Random, choices: Choices) -> Iterator[Record]:
    for function, rows in choices.items():
        for dtype, (shapes, attrs) in with_dtypes(rows):
            inputs = operands(rng, dtype, *shapes)
            yield applied(function.__name__, function, *inputs, **attrs)
