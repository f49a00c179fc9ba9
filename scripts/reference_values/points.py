"""The input values that several families draw on."""

import math
from collections.abc import Iterable
from random import Random

from .dtypes import COMPLEX, FORMATS, INTEGERS, Number, limits, round_to
from .records import Shape, Tensor, objects

INF = math.inf
NAN = math.nan
SPECIALS = (0.0, -0.0, INF, -INF, NAN)


def distinct(dtype: str, values: Iterable[Number]) -> list[Number]:
    """Rounds to dtype and drops the repeats. The two zeros both stay."""
    rounded = (round_to(dtype, value) for value in values)
    return list({repr(value): value for value in rounded}.values())


def straddle(dtype: str, value: Number) -> list[float]:
    """The value of dtype that is nearest, and its neighbour on the far side."""
    form = FORMATS[dtype]
    nearest = form.round(value)
    return [nearest, nearest + form.ulp(value) * (1 if nearest <= value else -1)]


def magnitudes(rng: Random, dtype: str, count: int) -> list[float]:
    """One positive value from each of that many equal ranges of exponents."""
    reach = -FORMATS[dtype].min_exponent
    return [2 ** (reach * (2 * (i + rng.random()) / count - 1)) for i in range(count)]


def columns(dtype: str, rows: Iterable[tuple[Number, ...]]) -> list[Tensor]:
    """One tensor for each operand, from one row of operands for each element."""
    return [Tensor(dtype, column) for column in zip(*rows, strict=True)]


def grid(dtype: str, a: Iterable[Number], b: Iterable[Number]) -> list[Tensor]:
    """Two operands that broadcast to every pair."""
    return [Tensor(dtype, [[value] for value in a]), Tensor(dtype, list(b))]


def draw(rng: Random, dtype: str, short: bool) -> Number:
    if dtype == "bool":
        return rng.random() < 0.5
    if dtype in INTEGERS:
        return rng.randint(-99, 99) if short else rng.randint(*limits(dtype))
    if dtype in COMPLEX:
        return complex(draw(rng, "f64", short), draw(rng, "f64", short))
    return rng.randint(-32, 32) / 4 if short else rng.uniform(-2, 2)


def random_tensor(rng: Random, dtype: str, shape: Shape, short: bool = False) -> Tensor:
    """Short values have few digits, for cases that test indexing and not rounding."""
    values = [draw(rng, dtype, short) for _ in range(math.prod(shape))]
    return Tensor(dtype, objects(values).reshape(shape))
