"""lgamma, its derivatives, lbeta and Hurwitz's zeta function."""

from collections.abc import Iterator
from itertools import product
from random import Random

from mpmath import mp

from .dtypes import FLOATS, FORMATS, WIDE_FLOATS, Number
from .lines import Line, reduce_lines
from .points import INF, NAN, columns, distinct, grid, magnitudes, straddle
from .records import Record, Tensor, of_exact

LGAMMA_ZEROS = (1, 2, -2.4570247382208006, -2.747682646727413, -3.14358088834998)
DIGAMMA_ZEROS = (1.4616321449683623, -0.5040830082644554, -1.5734984731623904)


def is_pole(x: Number) -> bool:
    return bool(x <= 0 and x == mp.floor(x))


def lgamma(x: Number) -> Number:
    return INF if mp.isinf(x) or is_pole(x) else mp.loggamma(x).real


def lbeta(line: Line) -> Number:
    return sum(map(lgamma, line)) - lgamma(sum(line))


def cotangent_derivative(n: int, x: Number) -> Number:
    """The nth derivative of pi cot(pi x), which is a polynomial in cot(pi x)."""
    powers = [0, 1]
    for _ in range(n):
        slopes = [k * c for k, c in enumerate(powers)][1:]
        powers = [-a - b for a, b in zip([*slopes, 0, 0], [0, 0, *slopes], strict=True)]
    cotangent = mp.cospi(x) / mp.sinpi(x)
    return mp.pi ** (n + 1) * sum(c * cotangent**k for k, c in enumerate(powers))


def zeta(s: Number, q: Number) -> Number:
    if s < 1:
        return NAN
    if s == 1 or is_pole(q):
        return INF
    if q < 0:
        if not mp.isint(s):
            return NAN
        return (-1) ** int(s) * polygamma(s - 1, q) / mp.factorial(s - 1)
    if q == INF:
        return 0
    terms = q * mp.expm1(mp.prec * mp.ln2 / (s - 1))
    if terms < 1000:
        return mp.fsum((q + k) ** -s for k in range(int(terms) + 2))
    # mpmath's tolerance is absolute, so a small result needs more bits.
    with mp.extraprec(max(0, int(s * mp.log(q, 2)))):
        return mp.zeta(s, q)


def polygamma(n: Number, x: Number) -> Number:
    if n < 0 or not mp.isint(n):
        return NAN
    sign = (-1) ** int(n)
    if n > 0 and is_pole(x):
        return INF  # Only an odd order is asked: both sides agree.
    if x < 0:
        return sign * polygamma(n, 1 - x) - cotangent_derivative(int(n), x)
    return mp.digamma(x) if n == 0 else -sign * mp.factorial(n) * zeta(n + 1, x)


def digamma(x: Number) -> Number:
    return polygamma(0, x)


def gamma_points(rng: Random, dtype: str, zeros: tuple[float, ...]) -> list[Number]:
    form = FORMATS[dtype]
    eps = form.epsilon
    points = [INF, NAN, form.least, -form.least, form.least_normal, form.largest]
    points += [eps, -eps, 0.5, 3, -0.5, -33.5, -1 - eps, eps / 2 - 1, 0.5 - 1 / eps]
    points += [x + k * form.ulp(x) for x in zeros for k in (-1, 0, 1)]
    if dtype in WIDE_FLOATS:
        points += [x + rng.random() for x in range(-12, 40, 2)]
        points += [171.62, -170.3, -1000.001, -17 - 16 * eps]
        points += [rng.choice((-1, 1, 1)) * x for x in magnitudes(rng, dtype, 16)]
    return distinct(dtype, points)


def polygamma_pairs(rng: Random, dtype: str) -> list[tuple[Number, Number]]:
    form = FORMATS[dtype]
    eps, top = form.epsilon, form.largest
    pairs = [(-1, 2), (1.5, 2), (NAN, 2), (1, NAN), (0, INF), (1, INF), (2, INF)]
    pairs += [(1, 0), (3, -2), (1, top), (2, top), (1, form.least), (2, -form.least)]
    pairs += [(1, x) for x in straddle(dtype, 1 / mp.sqrt(top))]
    # At a half the poles on both sides cancel, for an even order.
    pairs += product(
        (1, 2, 5, 10), (-0.5, -7.5, 0.5 - 1 / eps, -1 - eps, eps / 2 - 0.5)
    )
    if dtype in WIDE_FLOATS:
        places = (1e-3, 0.3, 1, 9.7, 41, 1234.5, 1e9, -0.3, -4.9, -1000.25)
        pairs += product((0, 1, 2, 3, 12, 35), places)
        pairs += product((100, 171, 200), (0.5, 1, 30, 70.1, 500, -0.5, -70.5, -0.4))
        pairs += [(1000, 368), (1001, 350.5), (1000, -367.5), (1e5, 36788)]
        pairs += [(rng.randint(1, 30), rng.uniform(-20, 60)) for _ in range(20)]
    return pairs


def zeta_pairs(rng: Random, dtype: str) -> list[tuple[Number, Number]]:
    form = FORMATS[dtype]
    eps, top = form.epsilon, form.largest
    pairs = [
        (0.5, 2),
        (-2, 2),
        (1, 2),
        (NAN, 2),
        (2, NAN),
        (2.5, -0.5),
        (2, 0),
        (4, -3),
    ]
    pairs += product((1 + eps, 1.5, 2), (form.least, eps, 1, 7.25, top))
    pairs += product((2, 3, 8, 11), (-0.5, -2.25, -3 - 2 * eps, 0.5 - 1 / eps))
    pairs += [(top, 1), (top, 1 + eps), (top, 1 - eps), (1 / eps, 1 + eps), (150, 2)]
    if dtype in WIDE_FLOATS:
        pairs += product((1.001, 2.5, 7, 19.5, 60), (1e-3, 0.9, 2, 11, 45.5, 1e3, 1e12))
        pairs += product((100, 301, 1000), (0.5, 0.99, 1.9, -0.5, -1.5, -0.9))
        pairs += [(rng.uniform(1, 30), rng.uniform(0, 40)) for _ in range(20)]
        pairs += [(rng.randint(2, 30), rng.uniform(-40, 0)) for _ in range(10)]
    return pairs


def lbeta_record(x: Tensor) -> Record:
    exact = reduce_lines(lbeta, x.exact(), [-1], False)
    return Record("lbeta", {}, [x], [Tensor(x.dtype, exact)])


def records(rng: Random) -> Iterator[Record]:
    for dtype in FLOATS:
        form = FORMATS[dtype]
        level = mp.mpf(form.largest)
        overflow = level / mp.lambertw(level / mp.e)
        points = gamma_points(rng, dtype, (*LGAMMA_ZEROS, float(overflow)))
        yield of_exact("lgamma", lgamma, Tensor(dtype, [*points, 0, -0.0, -3, -INF]))
        points = [x for x in gamma_points(rng, dtype, DIGAMMA_ZEROS) if not is_pole(x)]
        yield of_exact("digamma", digamma, Tensor(dtype, points))
        pairs = polygamma_pairs(rng, dtype)
        yield of_exact("polygamma", polygamma, *columns(dtype, pairs))
        yield of_exact("zeta", zeta, *columns(dtype, zeta_pairs(rng, dtype)))
        lines: list[Line]
        lines = [[1, 1], [0.5, 0.5], [form.least, 3], [1e4, 0.1], [1, 1 + form.epsilon]]
        lines += [[1 / form.epsilon, 2.5], [-0.5, 2.25], [NAN, 1], [300, 700]]
        yield lbeta_record(Tensor(dtype, lines))
    yield lbeta_record(Tensor("f64", [[1e25, 2.5], [1e30, 1e30], [NAN, 1]]))
    yield lbeta_record(Tensor("f32", [[[0.3, 2, 7.5]], [[4, 4, 1e-3]]]))
    yield from (lbeta_record(Tensor("f64", x)) for x in ([2.5], [0.1, 0.2, 0.3, 9]))
    whole = Tensor("i64", [1, 2, 3, 100, 2**63 - 1])
    yield of_exact("lgamma", lgamma, whole, dtype="f32")
    yield of_exact("digamma", digamma, whole, dtype="f32")
    yield of_exact("polygamma", polygamma, *grid("f32", [0, 2], [0.5, 3, -1.25]))
    yield of_exact("polygamma", polygamma, Tensor("f64", 1), Tensor("f64", []))
    yield of_exact("zeta", zeta, Tensor("f64", 2), Tensor("f64", 1))
