"""Functions of two or three real operands, at their hard points."""

from collections.abc import Iterator
from random import Random

import numpy as np
from mpmath import mp

from .dtypes import FLOATS, FORMATS, FP8, WIDE_FLOATS, Number
from .points import INF, NAN, SPECIALS, columns, grid, random_tensor, straddle
from .real_functions import BINARY, COMPARISONS, logaddexp
from .records import Record, Tensor, elementwise

FP8_OPS = ("add", "multiply")


def hard_pairs(op: str, dtype: str) -> list[tuple[Number, Number]]:
    form = FORMATS[dtype]
    eps, least, normal, top = form.epsilon, form.least, form.least_normal, form.largest
    match op:
        case "add" | "subtract":
            pairs = [(1, eps / 2), (1 + eps, eps / 2), (1, eps / 2 * (1 + eps))]
            pairs += [(1 + eps, -1), (normal, -least), (top, -top)]
            pairs += [(top, form.ulp(top) / 2), (top, form.ulp(top) / 4)]
            return [(a, b if op == "add" else -b) for a, b in pairs]
        case "multiply":
            pairs = [(1 + eps, 1.5), (1 + 3 * eps, 1.5), (1 + eps, 1 - eps / 2)]
            pairs += [(least, 0.5), (3 * least, 0.5), (-least, 0.25)]
            return [*pairs, (least, 0.5 + eps / 2), (top, 1 + eps), (top, least)]
        case "divide" | "true_divide" | "quotient":
            pairs = [(1, 3), (1, 1 - eps / 2), (least, 2), (3 * least, 2)]
            return [*pairs, (-least, top), (top, 1 - eps / 2), (least, 3 * least)]
        case "pow":
            vanishing = form.min_exponent - form.precision
            pairs = [(-2, 3), (-2, -2), (-2, 0.5), (-1, top), (-least, 3), (least, 0.5)]
            pairs += [
                (1 + eps, 1 / eps),
                (1 - eps / 2, -8 / eps),
                (top, -1),
                (1.5, top),
            ]
            pairs += [(2, vanishing), (2, vanishing + 0.5), (-1, 2 / eps - 1)]
            return pairs + [(10, y) for y in straddle(dtype, mp.log10(top))]
        case "atan2":
            pairs = [(least, top), (-least, top), (least, -top), (top, least)]
            return [*pairs, (least, 2), (3 * least, 2), (-top, -top), (eps, 1)]
        case "hypot":
            pairs = [(3, -4), (top, top), (top / 2, top / 2), (top, 1)]
            return [*pairs, (least, least), (normal, 3 * least), (1, mp.sqrt(eps))]
        case "logaddexp":
            pairs = [(-mp.ln2, -mp.ln2), (mp.log(0.25), mp.log(0.75)), (top, top)]
            pairs += [(0, mp.log(normal) - 2), (-top, top), (-top, -top)]
            return [*pairs, (-eps, mp.log(eps)), (1000, 999), (-1000, -1001)]
        case "floor_divide" | "truncate_divide" | "remainder" | "fmod" | "mixed_mod":
            pairs = [(7, 2), (-7, 2), (7, -2), (-7, -2), (-6, 3), (1, 0.1), (6, 0.3)]
            return [*pairs, (-least, 1), (top, 3), (top, 3 * least), (2 / eps, 0.75)]
    return [(1, 1 + eps), (least, -least), (-top, top)]


def special_operands(op: str, dtype: str) -> list[Tensor]:
    a = [*SPECIALS, 1, -1]
    match op:
        case "floor_divide" | "truncate_divide":
            a = [0.0, -0.0, NAN, 1, -1]
        case "pow":
            return grid(dtype, [*a, 0.5, -2], [*a, 2, -2, 0.5, -0.5, 3])
        case "remainder":
            # An infinite divisor leaves no finite remainder of the opposite sign.
            return grid(dtype, a, [0.0, -0.0, NAN, 1, -1])
    return grid(dtype, a, a)


def binary_record(op: str, operands: list[Tensor]) -> Record:
    if op == "logaddexp":
        return elementwise(op, logaddexp, *operands)
    function = BINARY[op]
    return elementwise(op, function, *operands, signed_zeros=function.defines_zero_sign)


def clip(x: float, low: float, high: float) -> Number:
    return float(np.minimum(np.maximum(x, low), high))


def records(rng: Random) -> Iterator[Record]:
    for op in (*BINARY, "logaddexp"):
        for dtype in FLOATS + (FP8 if op in FP8_OPS else ()):
            pairs = hard_pairs(op, dtype)
            pairs += [(rng.uniform(0, 9), rng.uniform(-3, 3)) for _ in range(2)]
            yield binary_record(op, columns(dtype, pairs))
        for dtype in WIDE_FLOATS:
            yield binary_record(op, special_operands(op, dtype))
    yield binary_record("remainder", columns("f32", [(3, INF), (-3, -INF)]))
    for op, compare in COMPARISONS.items():
        for dtype in FLOATS:
            pairs = [(0.0, -0.0), (NAN, NAN), (1, NAN), (INF, INF), (-INF, 1), (2, 2)]
            operands = columns(dtype, pairs + hard_pairs(op, dtype))
            yield elementwise(op, compare, *operands, dtype="bool")
    for dtype in FLOATS:
        x = Tensor(dtype, [[-INF], [-2], [0.5], [3], [NAN]])
        bounds = columns(dtype, [(-1, 1), (2, -2), (NAN, 1), (0, NAN), (-INF, INF)])
        yield elementwise("clip", clip, x, *bounds)
    for shapes in (((), ()), ((), (3,)), ((2, 1, 3), (2, 1)), ((0, 1), (3,))):
        operands = [random_tensor(rng, "f32", shape, short=True) for shape in shapes]
        yield binary_record("subtract", operands)
