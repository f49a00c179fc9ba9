"""Elementwise ops on finite complex numbers, with both sides of each branch cut."""

import cmath
import math
import operator
from collections.abc import Iterator
from functools import partial
from random import Random

from mpmath import mp

from .dtypes import FORMATS, PART_DTYPE, FloatFormat, Number
from .points import columns, draw
from .real_functions import Function
from .records import Record, Tensor, elementwise

UNARY: dict[str, Function] = {
    "abs": abs,
    "negative": operator.neg,
    "square": lambda z: z * z,
    "sqrt": mp.sqrt,
    "rsqrt": lambda z: 1 / mp.sqrt(z),
    "reciprocal": lambda z: 1 / z,
    "exp": mp.exp,
    "expm1": lambda z: mp.exp(z) - 1,
    "log": mp.log,
    "log1p": lambda z: mp.log(1 + z),
    "sin": mp.sin,
    "cos": mp.cos,
    "tan": mp.tan,
    "asin": mp.asin,
    "acos": mp.acos,
    "atan": mp.atan,
    "sinh": mp.sinh,
    "cosh": mp.cosh,
    "tanh": mp.tanh,
    "asinh": mp.asinh,
    "acosh": mp.acosh,
    "atanh": mp.atanh,
    "sign": mp.sign,
    "sigmoid": lambda z: 1 / (1 + mp.exp(-z)),
}
ARITHMETIC: dict[str, Function] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "true_divide": operator.truediv,
    "quotient": operator.truediv,
}
PREDICATES = {"isnan": cmath.isnan, "isinf": cmath.isinf, "isfinite": cmath.isfinite}

# Points on the cuts along the real axis, and the sign of the result's imaginary
# part just above them.
REAL_CUTS = {
    "sqrt": ((-4, -3), 1),
    "rsqrt": ((-4, -3), -1),
    "log": ((-1, -3), 1),
    "log1p": ((-3,), 1),
    "asin": ((-2, 2), 1),
    "acos": ((-2, 2), -1),
    "acosh": ((-2, 0.5), 1),
    "atanh": ((-2, 2), 1),
}
IMAGINARY_CUTS = ("atan", "asinh")
POLE_AT_ZERO = ("rsqrt", "reciprocal", "log")


def evaluate(op: str, z: complex) -> Number:
    """mpmath has one zero, but the sides of a cut differ only in one part's sign."""
    w = UNARY[op](mp.mpc(z))
    if op in REAL_CUTS and z.imag == 0:
        return mp.mpc(w.real, abs(w.imag) * math.copysign(1, z.imag) * REAL_CUTS[op][1])
    if op in IMAGINARY_CUTS and z.real == 0:
        return mp.mpc(abs(w.real) * math.copysign(1, z.real), w.imag)
    return w


def power(a: complex, b: complex) -> Number:
    return mp.exp(b * evaluate("log", a))


def hard_points(op: str, form: FloatFormat) -> list[complex]:
    eps, top, least = form.epsilon, form.largest, form.least
    past_overflow = float(mp.log(top)) + 0.25
    points = [complex(eps, -eps / 4)] + ([] if op in POLE_AT_ZERO else [0j])
    if op in REAL_CUTS:
        points += [complex(x, zero) for x in REAL_CUTS[op][0] for zero in (0.0, -0.0)]
    if op in IMAGINARY_CUTS:
        points += [complex(zero, y) for y in (-2, 2) for zero in (0.0, -0.0)]
    match op:
        case "abs" | "sign" | "sqrt" | "rsqrt" | "reciprocal" | "log":
            return [
                *points,
                complex(-top / 2, top / 2),
                complex(3 * least, least),
                0.6 + 0.8j,
            ]
        case "square":
            return [*points, complex(1 + eps, 1)]
        case "exp" | "expm1" | "sinh" | "cosh":
            return [*points, complex(past_overflow, 0.75), math.pi * 1j, 1 + 1e22j]
        case "sin" | "cos":
            return [
                *points,
                complex(0.75, past_overflow),
                complex(math.pi, eps),
                1e22 + 1j,
            ]
        case "tan":
            return [*points, complex(math.pi / 2, eps), 1 + 40j, 1 - 1000j]
        case "tanh":
            return [*points, complex(eps, math.pi / 2), 40 + 1j, -1000 + 1j]
        case "sigmoid":
            return [*points, complex(eps, math.pi), 40 + 1j, -80 + 1j, -1000 + 1j]
        case "log1p":
            return [*points, complex(-1, eps), -0.4 + 0.8j]
        case "atan" | "asinh":
            return [*points, complex(eps, 1), complex(-top / 2, top / 4)]
        case "asin" | "acos" | "acosh" | "atanh":
            return [*points, complex(1, eps), complex(-top / 2, top / 4)]
    return points


def hard_pairs(op: str, form: FloatFormat) -> list[tuple[complex, complex]]:
    eps, top, least = form.epsilon, form.largest, form.least
    pairs = [(complex(1 + eps, 1), complex(1 - eps, 1)), (1 + 2j, 3 - 4j)]
    if ARITHMETIC.get(op) is operator.truediv:
        pairs += [
            (complex(top, top), complex(top, -top / 2)),
            (complex(least, 2 * least), complex(3 * least, least)),
            (1 + 1j, complex(top / 4, form.least_normal)),
        ]
    if op == "pow":
        pairs += [(complex(-8, zero), 0.25 + 0.5j) for zero in (0.0, -0.0)]
        pairs += [(1j, 1j), (1 + 2j, 2), (3 - 1j, 0), (complex(1, eps), 1 / eps)]
    return pairs


def arithmetic(op: str, a: complex, b: complex) -> Number:
    return power(a, b) if op == "pow" else ARITHMETIC[op](mp.mpc(a), mp.mpc(b))


def records(rng: Random) -> Iterator[Record]:
    for dtype, part_dtype in PART_DTYPE.items():
        form = FORMATS[part_dtype]
        ordinary = partial(draw, rng, dtype, short=False)
        for op in UNARY:
            z = Tensor(dtype, [*hard_points(op, form), ordinary(), ordinary()])
            result_dtype = part_dtype if op == "abs" else dtype
            yield elementwise(op, partial(evaluate, op), z, dtype=result_dtype)
        for op in (*ARITHMETIC, "pow"):
            pairs = [*hard_pairs(op, form), (ordinary(), ordinary())]
            yield elementwise(op, partial(arithmetic, op), *columns(dtype, pairs))
        pairs = [(1 + 2j, 1 + 2j), (1 + 2j, 1 - 2j), (1j, 1 + 1j), (0j, -0j)]
        yield elementwise("equal", operator.eq, *columns(dtype, pairs), dtype="bool")
        yield elementwise(
            "not_equal", operator.ne, *columns(dtype, pairs), dtype="bool"
        )
        z = Tensor(dtype, [0j, complex(form.largest, form.largest)])
        for op, predicate in PREDICATES.items():
            yield elementwise(op, predicate, z, dtype="bool")
