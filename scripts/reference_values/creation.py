"""The ops that make a tensor from a few numbers."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from operator import xor
from random import Random
from typing import Any

import numpy as np

from .dtypes import FLOATS, FORMATS, Number
from .movement import RANK_8, SOME_DTYPES, counting, edge_values
from .points import random_tensor
from .records import Record, Tensor

# Joe and Kuo's new-joe-kuo-6.21201, from its second dimension: a polynomial's inner
# coefficients, and as many first direction numbers as its degree.
JOE_KUO = (
    (0, (1,)),
    (1, (1, 3)),
    (1, (1, 3, 1)),
    (2, (1, 1, 1)),
    (1, (1, 1, 3, 3)),
    (4, (1, 3, 5, 13)),
    (2, (1, 1, 5, 5, 17)),
    (4, (1, 1, 5, 5, 5)),
    (7, (1, 1, 7, 11, 19)),
)
SOBOL_BITS = 32


def direction_numbers(dimension: int) -> list[int]:
    if dimension == 0:
        return [1] * SOBOL_BITS
    inner, first = JOE_KUO[dimension - 1]
    degree, m = len(first), list(first)
    while len(m) < SOBOL_BITS:
        terms = [m[-k] << k for k in range(1, degree) if inner >> (degree - 1 - k) & 1]
        m.append(reduce(xor, terms, m[-degree] ^ m[-degree] << degree))
    return m


def sobol_coordinate(index: int, dimension: int) -> float:
    gray = index ^ index >> 1
    numbers = enumerate(direction_numbers(dimension))
    terms = [m << (SOBOL_BITS - 1 - k) for k, m in numbers if gray >> k & 1]
    return math.ldexp(reduce(xor, terms), -SOBOL_BITS)


def sobol(skip: int, count: int, dim: int) -> Record:
    points = [sobol_coordinate(skip + 1 + i, d) for i, d in np.ndindex(count, dim)]
    output = Tensor("f32", np.reshape(points, (count, dim)))
    attrs = {"count": count, "dim": dim}
    return Record("sobol", attrs, [Tensor("i32", skip)], [output])


def ranged(dtype: str, numbers: tuple[Number, Number, Number], sized: bool) -> Record:
    inputs = [Tensor(dtype, number) for number in numbers]
    start, limit, delta = (Fraction(x.values.item()) for x in inputs)
    size = math.ceil((limit - start) / delta)
    values = [
        inputs[0].exact().item() + i * inputs[2].exact().item() for i in range(size)
    ]
    return Record(
        "range", {"size": size} if sized else {}, inputs, [Tensor(dtype, values)]
    )


def linspace(start: Tensor, stop: Tensor, num: int) -> Record:
    a, b = start.exact()[..., None], stop.exact()[..., None]
    values = a + (b - a) * np.arange(num).astype(object) / max(num - 1, 1)
    return Record(
        "linspace", {"num": num}, [start, stop], [Tensor(start.dtype, values)]
    )


def one_hot(indices: Any, depth: int, axis: int, dtype: str = "f32") -> Record:
    on, off = (Tensor(dtype, value) for value in edge_values(dtype).values[1])
    hot = np.moveaxis(np.equal.outer(indices, np.arange(depth)), -1, axis)
    output = Tensor(dtype, np.where(hot, on.values, off.values))
    inputs = [Tensor("i64", indices), on, off]
    return Record("one_hot", {"depth": depth, "axis": axis}, inputs, [output])


def records(rng: Random) -> Iterator[Record]:
    tensors = [counting("f32", shape) for shape in ((), (2, 0), RANK_8)]
    for x in tensors + [edge_values(dtype) for dtype in SOME_DTYPES]:
        for op, value in (("zeros_like", 0), ("ones_like", 1)):
            output = Tensor(x.dtype, np.full(x.shape, value))
            yield Record(op, {}, [x], [output], signed_zeros=True)
    ranges = [(3, 18, 3), (3, 1, -0.5), (0.1, 1, 0.2), (2, 2, 1), (-1, 0.05, 0.3)]
    for dtype in FLOATS:
        yield from (ranged(dtype, r, sized=i % 2 == 0) for i, r in enumerate(ranges))
    yield from (ranged("i8", (-128, 127, 100), False), ranged("i32", (5, -4, -3), True))
    yield ranged("i64", (-(2**63), 2**63 - 1, 2**62 + 1), False)
    yield ranged("i64", (0, 2**62 + 1, 2**61), True)
    yield ranged("u64", (2**64 - 4, 2**64 - 1, 2), False)
    for dtype in FLOATS:
        top = FORMATS[dtype].largest
        yield linspace(Tensor(dtype, [0.1, 3, -top]), Tensor(dtype, [1, -3, top]), 7)
    for shape, num in (((), 1), ((), 2), ((0,), 3), (RANK_8[1:], 3)):
        start, stop = (random_tensor(rng, "f32", shape, short=True) for _ in range(2))
        yield linspace(start, stop, num)
    yield from (one_hot([0, 2, -1, 3], 3, -1, dtype) for dtype in SOME_DTYPES)
    yield from (one_hot([[0, 2], [1, -1]], 3, axis, "i8") for axis in (0, 1))
    yield from (one_hot(1, 2, 0), one_hot([], 2, 0), one_hot([1], 0, -1))
    yield one_hot(np.arange(6).reshape(RANK_8[1:]) % 3, 2, 3, "i8")
    yield from (sobol(0, 16, 10), sobol(5, 3, 1), sobol(1000, 4, 10), sobol(3, 0, 2))
    yield from (
        sobol(2**24 - 3, 4, 10),
        sobol(2**30 - 2, 3, 10),
        sobol(987654321, 2, 10),
    )
