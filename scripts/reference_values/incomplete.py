"""The regularised incomplete gamma and beta functions."""

import math
from collections.abc import Iterator
from itertools import product
from random import Random

from mpmath import mp

from .dtypes import FLOATS, FORMATS, WIDE_FLOATS, Number
from .points import INF, NAN, columns, grid
from .real_functions import Function
from .records import Record, Tensor, of_exact

# Past this, series are too slow, and the density is integrated instead.
LARGE = 5000
# Enough for 1 less a number to keep a result as small as the least double.
COMPLEMENT_BITS = 1100


def tail_area(log_density: Function, x: Number, step: Number, extra: int) -> Number:
    """The area beyond x on step's side, where the density falls by about e a step."""

    def fall(steps: Number) -> Number:
        with mp.extraprec(extra):
            return log_density(x + steps * step) - start

    with mp.extraprec(extra):
        start = log_density(x)
    marks = [0, 4]
    while fall(marks[-1]) > -mp.prec * mp.ln2:
        marks.append(2 * marks[-1])
    area = mp.quad(lambda u: mp.exp(fall(u)), marks, method="gauss-legendre")
    return mp.exp(start) * abs(step) * area


def integrated(
    log_density: Function, x: Number, slope: Number, deviation: Number, extra: int
) -> tuple[Number, Number]:
    """The areas below and above x. slope is that of log_density at x."""
    step = 1 / (abs(slope) + 1 / deviation)
    tail = tail_area(log_density, x, -step if slope > 0 else step, extra)
    return (tail, 1 - tail) if slope > 0 else (1 - tail, tail)


def gamma_area(a: Number, x: Number, upper: bool) -> Number:
    if a < 0 or x < 0:
        return NAN
    if x in (0, INF):
        return int(upper == (x == 0))
    if a <= LARGE:
        return mp.gammainc(a, *((x, INF) if upper else (0, x)), regularized=True)
    extra = mp.mag(max(a, x)) + 32
    with mp.extraprec(extra):
        log_gamma, slope = mp.loggamma(a), (a - 1) / x - 1

    def log_density(t: Number) -> Number:
        return (a - 1) * mp.log(t) - t - log_gamma

    return integrated(log_density, x, slope, mp.sqrt(a), extra)[upper]


def igamma(a: Number, x: Number) -> Number:
    return gamma_area(a, x, upper=False)


def igammac(a: Number, x: Number) -> Number:
    return gamma_area(a, x, upper=True)


def log_beta(a: Number, b: Number) -> Number:
    return mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)


def beta_series(a: Number, b: Number, x: Number) -> Number:
    """DLMF 8.17.8. Its terms are positive, where those of mp.betainc cancel."""
    front = mp.exp(a * mp.log(x) + b * mp.log1p(-x) - log_beta(a, b)) / a
    return front * mp.hyp2f1(a + b, 1, a + 1, x, maxterms=10**6)


def betainc(a: Number, b: Number, x: Number) -> Number:
    if a < 0 or b < 0 or not 0 <= x <= 1:
        return NAN
    if x in (0, 1):
        return x
    if mp.isint(a) and mp.isint(b) and a + b < 8:
        # A polynomial, whose value can be an exact tie.
        n = int(a + b) - 1
        terms = (math.comb(n, k) * x**k * (1 - x) ** (n - k) for k in range(n + 1))
        return sum(list(terms)[int(a) :])
    if min(a, b) <= LARGE:
        with mp.extraprec(COMPLEMENT_BITS):
            if x <= 0.5:
                return beta_series(a, b, x)
            return max(0, 1 - beta_series(b, a, 1 - x))
    extra = mp.mag(a + b) + 32
    with mp.extraprec(extra):
        scale, slope = log_beta(a, b), (a - 1) / x - (b - 1) / (1 - x)

    def log_density(t: Number) -> Number:
        return (a - 1) * mp.log(t) + (b - 1) * mp.log1p(-t) - scale

    return integrated(log_density, x, slope, beta_deviation(a, b), extra)[0]


def beta_deviation(a: Number, b: Number) -> Number:
    return mp.sqrt(mp.mpf(a) * b / (a + b + 1)) / (a + b)


def gamma_pairs(rng: Random, dtype: str) -> list[tuple[Number, Number]]:
    form = FORMATS[dtype]
    eps, least, top = form.epsilon, form.least, form.largest
    pairs = [
        (-1, 2),
        (2, -1),
        (NAN, 1),
        (1, NAN),
        (2, 0),
        (2, INF),
        (top, 1),
        (top, top),
    ]
    pairs += product((least, eps, 0.5, 1, 20), (least, eps, 1, 21, top))
    if dtype not in WIDE_FLOATS:
        return pairs
    pairs += product((1e-20, 1e-3, 2.5, 171.62), (1e-5, 0.9, 3.5, 30, 95, 720))
    pairs += [(a, a + 1 + k * form.ulp(a + 1)) for a in (0.25, 7, 100) for k in (-1, 0)]
    for a in (1000, 1e5, 1e6, 1.1e6, 1e7, 1e12, 1e20):
        pairs += [(a, a + z * math.sqrt(a)) for z in (-12, -5.1, -4.9, 0, 0.7, 4.9, 13)]
    pairs += [(1e7, 1e7 + z * math.sqrt(1e7)) for z in (-37, 38)]
    shapes = [10 ** rng.uniform(-2, 3) for _ in range(20)]
    return pairs + [(a, a * 2 ** rng.uniform(-1.5, 1.5)) for a in shapes]


def beta_triples(rng: Random, dtype: str) -> list[tuple[Number, ...]]:
    form = FORMATS[dtype]
    eps, least = form.epsilon, form.least
    triples: list[tuple[Number, ...]]
    triples = [(-1, 1, 0.5), (1, -1, 0.5), (1, 1, -0.5), (1, 1, 1.5), (NAN, 1, 0.5)]
    triples += [(1, NAN, 0.5), (1, 1, NAN), (2, 3, 0), (2, 3, 1), (2, 3, 0.3)]
    triples += [(2, 1, 1 - 2.0 ** -((form.precision + 1) // 2)), (1, 2, 0.25 + eps / 4)]
    shapes = [(0.5, 0.5), (least, least), (least, 3), (3, least), (eps, 1), (20, 2.5)]
    triples += [(a, b, x) for a, b in shapes for x in (least, 0.3, 1 - eps / 2)]
    if dtype not in WIDE_FLOATS:
        return triples
    triples += product((1e-20, 1e-3, 30.5), (1e-10, 0.7, 400), (1e-9, 0.07, 0.5, 0.99))
    shapes = [(1000, 1000), (4000, 50), (1e5, 3e5), (1e6, 1e6), (1.1e6, 1e7)]
    shapes += [(1e12, 2e6), (1e15, 3e15), (200.5, 1e9), (2e6, 1e30)]
    for (a, b), z in product(shapes, (-12, -5.1, -4.9, 0, 0.7, 4.9)):
        triples.append((a, b, mp.mpf(a) / (a + b) + z * beta_deviation(a, b)))
    for a, b, k in product((0.01, 3.5), (1e6, 1e30), (0.01, 4, 40)):
        triples += [(a, b, k / b), (b, a, 1 - k / b)]
    triples += [(form.largest, form.largest, 0.5), (2, form.largest, 16 * least / eps)]
    for _ in range(20):
        triples.append(
            (10 ** rng.uniform(-2, 2), 10 ** rng.uniform(-2, 2), rng.random())
        )
    return triples


def records(rng: Random) -> Iterator[Record]:
    for dtype in FLOATS:
        operands = columns(dtype, gamma_pairs(rng, dtype))
        yield of_exact("igamma", igamma, *operands)
        yield of_exact("igammac", igammac, *operands)
        yield of_exact("betainc", betainc, *columns(dtype, beta_triples(rng, dtype)))
    operands = grid("f32", [0.5, 3], [0.25, 2, 9])
    yield of_exact("igamma", igamma, *operands)
    yield of_exact("igammac", igammac, Tensor("f64", 2), Tensor("f64", []))
    yield of_exact("betainc", betainc, *operands, Tensor("f32", 0.4))
