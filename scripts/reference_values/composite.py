"""Elementwise ops of a few steps, and the parts of complex numbers."""

import math
from collections.abc import Iterator
from itertools import product
from random import Random

import numpy as np
from mpmath import mp

from .dtypes import COMPLEX, FLOATS, FORMATS, PART_DTYPE, WIDE_FLOATS, Number
from .points import INF, NAN, SPECIALS, columns, draw, grid, random_tensor
from .real_functions import BINARY, Function, RealFunction
from .records import Record, Tensor, elementwise, of_exact

# Each is 0 where the operand of that number is.
GUARDED = {
    "divide_no_nan": (1, BINARY["divide"]),
    "multiply_no_nan": (1, BINARY["multiply"]),
    "xdivy": (0, BINARY["divide"]),
    "xlogy": (0, RealFunction(lambda a, b: a * np.log(b), lambda a, b: a * mp.log(b))),
    "xlog1py": (
        0,
        RealFunction(lambda a, b: a * np.log1p(b), lambda a, b: a * mp.log1p(b)),
    ),
}


def guarded(op: str, operands: list[Tensor]) -> Record:
    guard, function = GUARDED[op]

    def value(*pair: Number) -> Number:
        if pair[guard] == 0:
            return 0
        if isinstance(pair[0], complex) and function.in_mpmath is not None:
            return function.in_mpmath(*map(mp.mpc, pair))
        return function(*pair)

    return elementwise(op, value, *operands)


def squared_difference(a: Number, b: Number) -> Number:
    return (a - b) * mp.conj(a - b)


def polyval(*operands: Number) -> Number:
    *coefficients, x = operands
    return sum(c * x**k for k, c in enumerate(reversed(coefficients)))


def nextafter(dtype: str) -> Function:
    form = FORMATS[dtype]

    def step(a: float, b: float) -> float:
        if math.isnan(a) or math.isnan(b) or a == b:
            return NAN if math.isnan(a) else b
        if a == 0 or math.isinf(a):
            return math.copysign(form.largest, a) if a else math.copysign(form.least, b)
        if (b > a) == (a > 0):
            return math.copysign(abs(a) + form.ulp(a), a)
        return math.copysign(abs(a) - form.ulp(abs(mp.mpf(a)) - form.least), a)

    return step


def angle(z: Number) -> Number:
    if isinstance(z, complex):
        return BINARY["atan2"](z.imag, z.real)
    return mp.pi if z < 0 else 0


def part_records(rng: Random) -> Iterator[Record]:
    for dtype in FLOATS + COMPLEX:
        points: list[Number] = [draw(rng, dtype, False), -3, 2, 0]
        if dtype in COMPLEX:
            points += [complex(-1, -0.0), complex(-0.0, 0), 2j, complex(-1, 1e-30)]
        z, part = Tensor(dtype, points), PART_DTYPE.get(dtype, dtype)
        yield elementwise("real", lambda v: v.real, z, dtype=part, signed_zeros=True)
        yield elementwise("imag", lambda v: v.imag, z, dtype=part, signed_zeros=True)
        yield elementwise("conj", lambda v: v.conjugate(), z, signed_zeros=True)
        yield elementwise("angle", angle, z, dtype=part)
    for dtype in FLOATS:
        parts = grid(dtype, [0.1, -0.0], [-2.5, 0.0, -0.0])
        whole = "c128" if dtype == "f64" else "c64"
        yield elementwise("complex", complex, *parts, dtype=whole, signed_zeros=True)


def float_records(rng: Random, dtype: str) -> Iterator[Record]:
    form = FORMATS[dtype]
    eps, least, top = form.epsilon, form.least, form.largest
    pairs = [
        (0, 0),
        (0, NAN),
        (NAN, 0),
        (INF, 0),
        (3, 0),
        (0, -2),
        (2, 1 + eps),
        (3, eps),
    ]
    pairs += [(least, 3), (top, 0.25), (rng.uniform(-9, 9), rng.uniform(0, 9))]
    for op in GUARDED:
        yield guarded(op, columns(dtype, pairs))
        if dtype == "f32":
            yield guarded(op, grid(dtype, [*SPECIALS, -2], [*SPECIALS, 1, -1, -2]))
    x = Tensor(dtype, [*SPECIALS, 3, least, -top])
    yield of_exact("reciprocal_no_nan", lambda v: 1 / v if v else 0, x)
    pairs = [(1 + eps, 1), (0.1, -0.7), (top, -top), (least, 0), (INF, 1), (NAN, 1)]
    yield of_exact("squared_difference", squared_difference, *columns(dtype, pairs))
    pairs = [(1, 1), (1, 1.25), (1.125, 1), (-1, 1), (NAN, NAN), (INF, INF), (INF, 1)]
    yield of_exact(
        "approximate_equal",
        lambda a, b, tolerance: abs(a - b) < tolerance,
        *columns(dtype, pairs),
        dtype="bool",
        nans_spread=False,
        tolerance=0.25,
    )
    triples = [(0, 3, 0.1), (1, 0.1, 3), (0.5, top, top), (0.3, -7, 3), (-2, 0.1, 0.7)]
    operands = columns(dtype, triples)
    yield of_exact("lerp", lambda p, a, b: p * a + (1 - p) * b, *operands)
    triples = [(top / 4, 1, -top / 4), (1, eps / 2, least), (INF, 1, 2), (INF, -INF, 1)]
    yield of_exact("add_n", lambda *terms: sum(terms), *columns(dtype, triples))
    coefficients = [Tensor(dtype, c) for c in (1, -3, 3, -1)]
    x = Tensor(dtype, [1 + eps, 0, -0.3, 7])
    yield of_exact("polyval", polyval, *coefficients, x)
    starts = [*SPECIALS, 1, -least, form.least_normal, top]
    ends = [INF, -INF, -0.0] + ([1, NAN] if dtype in WIDE_FLOATS else [])
    operands = grid(dtype, starts, ends)
    yield elementwise("nextafter", nextafter(dtype), *operands, signed_zeros=True)


def records(rng: Random) -> Iterator[Record]:
    for dtype in FLOATS:
        yield from float_records(rng, dtype)
    for dtype in COMPLEX:
        a, b = draw(rng, dtype, False), draw(rng, dtype, False)
        operands = columns(dtype, [(a, b), (0j, b), (0j, 0j), (2j, -3 + 1j)])
        yield from (guarded(op, operands) for op in GUARDED)
        yield of_exact("reciprocal_no_nan", lambda z: 1 / z if z else 0, operands[0])
    for dtype in ("i8", "i64", "u32", *COMPLEX):
        a, b, c = (random_tensor(rng, dtype, (3,)) for _ in range(3))
        yield of_exact("squared_difference", squared_difference, a, b)
        yield of_exact("add_n", lambda *terms: sum(terms), a, b, c)
        yield of_exact("polyval", polyval, a, b, a, c)
    for shape, count in product(((), (0, 2), (1, 2, 1, 1, 1, 1, 2, 1)), (1, 2)):
        terms = [random_tensor(rng, "f32", shape, short=True) for _ in range(count)]
        yield of_exact("add_n", lambda *terms: sum(terms), *terms)
        yield of_exact("polyval", polyval, *terms, Tensor("f32", [0.5]))
    yield from part_records(rng)
