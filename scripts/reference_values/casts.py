"""Casts between every two dtypes, at ties and where rounding twice goes wrong."""

import math
from collections.abc import Iterator
from random import Random

from mpmath import mp

from .dtypes import ALL, COMPLEX, FORMATS, INTEGERS, PART_DTYPE, Number, limits, width
from .points import INF, NAN, SPECIALS, distinct, draw, straddle
from .records import Record, Tensor


def float_to_float(source: str, target: str) -> list[Number]:
    wide, narrow = FORMATS[source], FORMATS[target]
    points = [-0.0, INF, -INF, NAN, wide.least, -wide.largest]
    if wide.precision <= narrow.precision:
        return [*points, 1 + wide.epsilon]
    ties = [1 + narrow.epsilon / 2, 1 + 3 * narrow.epsilon / 2]
    ties += [narrow.least / 2, -3 * narrow.least / 2]
    ties += [narrow.largest + narrow.ulp(narrow.largest) / 2]
    # One source ulp off a tie, a cast through a format in between rounds twice.
    for tie, side in zip(ties, (1, -1, 1, 1, -1), strict=True):
        points += [tie, tie + side * wide.ulp(tie)]
    return [*points, ties[-1] + wide.ulp(ties[-1])]


def float_to_integer(source: str, target: str) -> list[Number]:
    least, greatest = limits(target)
    points = [-0.0, 0.75, 2.5, 3.5, -0.75, -2.5, least, FORMATS[source].largest]
    if greatest < FORMATS[source].largest:
        points += straddle(source, mp.mpf(greatest) - 0.25)
    return [x for x in distinct(source, points) if least <= x <= greatest]


def integer_to_float(source: str, target: str) -> list[Number]:
    least, greatest = limits(source)
    form = FORMATS[target]
    points = [0, -3, least, greatest]
    power = 1 << min(width(source) - 2, math.frexp(form.largest)[1] - 1)
    half_ulp = int(form.ulp(power) / 2)
    if half_ulp > 0:
        tie_down, tie_up = power + half_ulp, power + 3 * half_ulp
        points += [tie_down, tie_down + 1, tie_up - 1, tie_up]
    if form.largest < greatest:
        overflow = int(form.largest + form.ulp(form.largest) / 2)
        points += [overflow - 1, overflow, overflow + 1]
    return points


def inputs(rng: Random, source: str, target: str) -> list[Number]:
    if source == "bool":
        return [False, True]
    if source in COMPLEX:
        tie = 1 + 2**-24
        return [
            complex(tie, tie + 2**-52),
            complex(-0.0, 1e-45),
            draw(rng, source, False),
        ]
    if source in INTEGERS:
        if target in (*INTEGERS, "bool"):
            return [0, -3, *limits(source), 256, draw(rng, source, False)]
        return integer_to_float(source, PART_DTYPE.get(target, target))
    if target == "bool":
        return [*SPECIALS, FORMATS[source].least, -2]
    if target in COMPLEX:
        return [-2.5, 1 + 2**-24 + 2**-52, FORMATS[source].least]
    if target in INTEGERS:
        return float_to_integer(source, target)
    return float_to_float(source, target)


def records(rng: Random) -> Iterator[Record]:
    for source in ALL:
        for target in COMPLEX if source in COMPLEX else ALL:
            x = Tensor(source, distinct(source, inputs(rng, source, target)))
            signed_zeros = source in FORMATS and target in FORMATS
            output = Tensor(target, x.values)
            yield Record("cast", {"to": target}, [x], [output], signed_zeros)
