"""erfcx, the normal distribution, and the inverses of the error functions."""

from collections.abc import Iterator
from random import Random

from mpmath import mp

from .dtypes import FLOATS, FORMATS, WIDE_FLOATS, Number
from .points import INF, NAN, SPECIALS, distinct, magnitudes, straddle
from .real_functions import Function, erfc
from .records import Record, Tensor, of_exact
from .unary import erfc_reaches


def erfcx(x: Number) -> Number:
    if mp.isinf(x):
        return 0 if x > 0 else INF
    if x > 100:
        return mp.hyperu(0.5, 0.5, x * x) / mp.sqrt(mp.pi)
    return mp.exp(x * x) * erfc(x)


def erfcinv(y: Number) -> Number:
    if not 0 < y < 2:
        return {0: INF, 2: -INF}.get(y, NAN)
    if y > 1:
        return -erfcinv(2 - y)
    if y > 0.25:
        return mp.erfinv(1 - y)
    return mp.findroot(lambda x: mp.log(mp.erfc(x) / y), erfc_reaches(y))


def erfinv(y: Number) -> Number:
    return mp.erfinv(y) if abs(y) < 0.5 else erfcinv(1 - y)


def ndtr(x: Number) -> Number:
    return erfc(-x / mp.sqrt(2)) / 2


def log_ndtr(x: Number) -> Number:
    if x > -100:
        return mp.log1p(-ndtr(-x)) if x > 0 else mp.log(ndtr(x))
    return mp.log(erfcx(-x / mp.sqrt(2)) / 2) - x * x / 2


FUNCTIONS: dict[str, Function] = {
    "erfcx": erfcx,
    "erfinv": erfinv,
    "erfcinv": erfcinv,
    "ndtr": ndtr,
    "ndtri": lambda p: -mp.sqrt(2) * erfcinv(2 * p),
    "log_ndtr": log_ndtr,
}


def hard_points(op: str, dtype: str) -> list[Number]:
    form = FORMATS[dtype]
    eps = form.epsilon
    match op:
        case "erfcx":
            overflow = straddle(dtype, -mp.sqrt(mp.log(form.largest / 2)))
            return [*overflow, -3.2, 0.5, 4, 10.05, 26.54, 27.3, 50, 101, 5e7]
        case "erfinv":
            return [1 - eps / 2, eps / 2 - 1, 1 + eps, 0.5, 0.5 + eps / 2, -0.9966]
        case "erfcinv":
            ends = [1 - eps / 2, 1 + eps, 2 - eps, 2, 2 + 2 * eps]
            return [*ends, 0.5, 0.5 - eps / 4, 1.5, 1.5 + eps, 0.0034, 1e-10]
        case "ndtri":
            ends = [0.5 - eps / 4, 0.5, 0.5 + eps / 2, 1 - eps / 2, 1 + eps]
            return [*ends, 0.25, 0.75, 0.975, 0.02425, mp.exp(-2), mp.exp(-32)]
    levels = (eps, form.least_normal, 8 * form.least, form.least)
    tail = [mp.sqrt(2) * erfc_reaches(level) for level in levels]
    overflow = straddle(dtype, -mp.sqrt(2 * mp.mpf(form.largest)))
    return [*tail, *(-x for x in tail), *overflow, -20, -99, -150]


def spread(rng: Random, op: str, dtype: str) -> list[Number]:
    if op in ("erfinv", "erfcinv", "ndtri"):
        tiny = [x for x in magnitudes(rng, dtype, 12) if x < 1]
        near_one = [1 - 2 ** -rng.uniform(1, FORMATS[dtype].precision) for _ in tiny]
        return [*tiny, *near_one, *(rng.random() for _ in range(10))]
    steps = [x + rng.random() for x in range(-12, 16)]
    return steps + [rng.choice((-1, 1)) * x for x in magnitudes(rng, dtype, 12)]


def records(rng: Random) -> Iterator[Record]:
    for op, function in FUNCTIONS.items():
        for dtype in FLOATS:
            form = FORMATS[dtype]
            points = [*SPECIALS, 1, -1, form.least, -form.least, form.least_normal]
            points += [form.largest, -form.largest, *hard_points(op, dtype)]
            if dtype in WIDE_FLOATS:
                points += spread(rng, op, dtype)
            yield of_exact(op, function, Tensor(dtype, distinct(dtype, points)))
        yield of_exact(op, function, Tensor("i32", [0, 1, -1, 2, -7]), dtype="f32")
