"""Functions of one real operand, at their hard points."""

import math
from collections.abc import Iterator
from random import Random

from mpmath import mp

from .dtypes import FLOATS, FORMATS, FP8, WIDE_FLOATS, Number
from .points import INF, NAN, SPECIALS, distinct, random_tensor, straddle
from .real_functions import UNARY
from .records import Record, Tensor, elementwise

PREDICATES = {"isnan": math.isnan, "isinf": math.isinf, "isfinite": math.isfinite}
FP8_OPS = ("abs", "negative", "sqrt", "exp")

# The values that come closest to a multiple of pi/2, in f32 and in f64.
WORST_REDUCTIONS = (math.ldexp(16367173, 72), math.ldexp(6381956970095103, 797))


def erfc_reaches(level: Number) -> Number:
    """Where the far tail of erfc falls to about level."""
    x = mp.sqrt(-mp.log(level))
    return mp.sqrt(-mp.log(level * x * mp.sqrt(mp.pi)))


def hard_points(op: str, dtype: str) -> list[Number]:
    form = FORMATS[dtype]
    eps = form.epsilon
    overflow, vanishing = mp.log(form.largest), mp.log(mp.mpf(form.least) / 2)
    subnormal = mp.log(form.least_normal) - 2
    saturation = -mp.log(eps / 4)
    near_zero = [eps, -eps / 2, mp.sqrt(eps)]
    near_one = [1 - eps / 2, 1 + eps, eps / 2 - 1, -1 - eps]
    match op:
        case "floor" | "ceil" | "trunc" | "round" | "round_away":
            last_half = 1 / eps - 0.5
            return [0.5, -0.5, 1.5, 2.5, -2.5, 0.5 - eps / 4, last_half, 1 / eps + 1]
        case "square":
            edges = (form.largest, mp.mpf(form.least) / 2)
            tie = 1 + 2.0 ** -(form.precision // 2)
            return [tie, *(x for edge in edges for x in straddle(dtype, mp.sqrt(edge)))]
        case "sqrt" | "rsqrt":
            return [2, 4, 3 * form.least, *near_one[:2]]
        case "reciprocal":
            return [3, *near_one[:2], *straddle(dtype, 1 / mp.mpf(form.largest))]
        case "exp":
            edges_of_range = straddle(dtype, overflow) + straddle(dtype, vanishing)
            return [*edges_of_range, subnormal, *near_zero]
        case "expm1":
            return straddle(dtype, overflow) + straddle(dtype, -saturation) + near_zero
        case "log" | "acosh":
            return [*near_one[:2], 1 + mp.sqrt(eps), mp.e, 2 * mp.sqrt(form.largest)]
        case "log2" | "log10":
            return [*near_one[:2], 2, 8, 10, 1000, 0.1, 1e22]
        case "log1p" | "asin" | "acos" | "atanh":
            return [0.5, *near_one, *near_zero]
        case "sin" | "cos" | "tan":
            multiples = [k * mp.pi / 2 for k in (1, 2, -3, 29, 226, 2**20 + 1)]
            return [*multiples, *WORST_REDUCTIONS, 1e22, mp.sqrt(eps)]
        case "atan" | "asinh":
            return [*near_zero, 1 / eps, -2 * mp.sqrt(form.largest)]
        case "sinh" | "cosh":
            return [*straddle(dtype, overflow + mp.ln2), -overflow - 0.5, *near_zero]
        case "tanh":
            return [*straddle(dtype, (saturation + mp.ln2) / 2), -4, *near_zero]
        case "erf":
            return [0.84375, -2.5, erfc_reaches(eps), erfc_reaches(eps / 8), eps]
        case "erfc" | "gelu":
            levels = (eps, form.least_normal, 8 * form.least, mp.mpf(form.least) / 2)
            factor = -mp.sqrt(2) if op == "gelu" else 1
            tail = [factor * erfc_reaches(level) for level in levels]
            return [*tail, -tail[0], -0.75, 3 * form.least, eps]
        case "sigmoid" | "log_sigmoid" | "softplus" | "silu":
            tail = [*straddle(dtype, vanishing), vanishing - 3, subnormal, -saturation]
            side = -1 if op == "log_sigmoid" else 1
            return [side * x for x in (*tail, saturation - 2, overflow + 1, eps)]
    return []


def inputs(rng: Random, op: str, dtype: str) -> Tensor:
    form = FORMATS[dtype]
    points = [*SPECIALS, 1, -1, form.least, form.largest, *hard_points(op, dtype)]
    low, high = {"acosh": (1, 9), "log": (0, 9)}.get(op, (-1, 1))
    points.append(rng.uniform(low, high))
    if dtype in WIDE_FLOATS:
        points += [-form.least, form.least_normal, -form.largest, rng.uniform(0, 9)]
    points = distinct(dtype, points)
    if op in ("silu", "gelu"):
        points.remove(-INF)  # It is unjudged.
    return Tensor(dtype, points)


def records(rng: Random) -> Iterator[Record]:
    for op, function in UNARY.items():
        for dtype in FLOATS + (FP8 if op in FP8_OPS else ()):
            x = inputs(rng, op, dtype)
            yield elementwise(op, function, x, signed_zeros=function.defines_zero_sign)
    for op, predicate in PREDICATES.items():
        for dtype in FLOATS + FP8:
            form = FORMATS[dtype]
            x = Tensor(dtype, [*SPECIALS, -NAN, form.least, -form.largest])
            yield elementwise(op, predicate, x, dtype="bool")
    for shape in ((), (0,), (2, 0, 3), (1, 2, 1, 1, 2, 1, 1, 1)):
        x = random_tensor(rng, "f32", shape)
        yield elementwise("exp", UNARY["exp"], x, signed_zeros=True)
