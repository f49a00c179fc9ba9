"""The modified Bessel functions I0 and I1, plain and scaled."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from random import Random

from mpmath import mp

from .dtypes import FLOATS, FORMATS, WIDE_FLOATS, Number
from .points import INF, SPECIALS, distinct, magnitudes, straddle
from .records import Record, Tensor, of_exact


def bessel_i(order: int, scaled: bool, x: Number) -> Number:
    if x < 0:
        return (-1) ** order * bessel_i(order, scaled, -x)
    if x == INF:
        return 0 if scaled else INF
    # Only the near ties at a tiny x need all the bits, which are slow further out.
    with mp.workprec(mp.prec if x < 1 else mp.prec // 10):
        return mp.besseli(order, x) * (mp.exp(-x) if scaled else 1)


def overflow(order: int, dtype: str) -> Number:
    level = mp.log(FORMATS[dtype].largest)
    with mp.workprec(100):
        return mp.findroot(lambda x: mp.log(mp.besseli(order, x)) - level, level)


def records(rng: Random) -> Iterator[Record]:
    for order, scaled in product((0, 1), (False, True)):
        op = f"bessel_i{order}{'e' if scaled else ''}"
        function = partial(bessel_i, order, scaled)
        for dtype in FLOATS:
            form = FORMATS[dtype]
            # I1 of an odd subnormal is all but a tie.
            points = [*SPECIALS, form.least, -3 * form.least, form.epsilon, 1, -8]
            points += [mp.sqrt(form.epsilon), 3.75, form.largest, -form.largest]
            points += straddle(dtype, overflow(order, dtype))
            if dtype in WIDE_FLOATS:
                points += [x + rng.random() for x in range(0, 60, 3)]
                points += [-100, 190, 400, 1500, *magnitudes(rng, dtype, 8)]
            yield of_exact(op, function, Tensor(dtype, distinct(dtype, points)))
        yield of_exact(op, function, Tensor("i8", [0, 1, -7, -128]), dtype="f32")
