"""quantize, dequantize and qadd, in exact fractions."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import product
from random import Random

from .dtypes import FLOATS, limits
from .points import INF, columns, random_tensor
from .real_functions import round_away
from .records import Record, Tensor, map_elements, of_exact


def saturate(dtype: str, value: int) -> int:
    least, greatest = limits(dtype)
    return min(max(value, least), greatest)


def quantize(x: Tensor, scale: Tensor, zero: Tensor, to: str, ties: str) -> Record:
    def level(value: float, step: float, zero_point: int) -> int:
        if math.isinf(value):
            return limits(to)[value > 0]
        steps = Fraction(value) / Fraction(step)
        whole = round(steps) if ties == "even" else round_away(steps)
        return saturate(to, whole + zero_point)

    exact = map_elements(level, x.values, scale.values, zero.values)
    attrs = {"to": to, "ties": ties}
    return Record("quantize", attrs, [x, scale, zero], [Tensor(to, exact)])


def qadd(a: Tensor, b: Tensor, scales: tuple[float, float, float]) -> Record:
    of_a, of_b, of_y = map(Fraction, scales)

    def level(p: int, q: int) -> int:
        return saturate(a.dtype, round_away((p * of_a + q * of_b) / of_y))

    attrs = dict(zip(("scale_a", "scale_b", "scale_y"), scales, strict=True))
    exact = map_elements(level, a.values, b.values)
    return Record("qadd", attrs, [a, b], [Tensor(a.dtype, exact)])


def records(rng: Random) -> Iterator[Record]:
    steps = [0.5, 1.5, 2.5, -0.5, -2.5, 0.49, 126.5, -127.5, 255.5, 6e4, INF, -INF]
    targets = ("i8", "u8", "i16", "u16", "i32")
    for i, (to, ties) in enumerate(product(targets, ("even", "away"))):
        dtype = FLOATS[i % len(FLOATS)]
        # An odd zero point shows whether it is added after the rounding.
        x, scale = Tensor(dtype, [v / 4 for v in steps]), Tensor("f32", 0.25)
        yield quantize(x, scale, Tensor("i32", 3), to, ties)
        x, scale = random_tensor(rng, dtype, (2, 2)), Tensor("f32", [0.1, 1 / 127])
        yield quantize(x, scale, Tensor("i32", [0, 100]), to, ties)
    for i, dtype in enumerate(targets):
        least, greatest = limits(dtype)
        scale = Tensor(FLOATS[i % len(FLOATS)], [0.1, 1 / 255])
        yield of_exact(
            "dequantize",
            lambda q, step, zero_point: (q - zero_point) * step,
            Tensor(dtype, [[least], [greatest], [5]]),
            scale,
            Tensor("i32", [greatest, 5]),
            dtype=scale.dtype,
        )
        pairs = [
            (1, 0),
            (-1, 0),
            (3, 2),
            (-3, -2),
            (least, least),
            (greatest, greatest),
        ]
        a, b = columns(dtype, [*pairs, (greatest, least), (17, 41)])
        yield qadd(a, b, (0.5, 0.5, 1.0))
        yield qadd(a, b, (0.1, 0.7, 0.3))
    nothing = Tensor("f32", [])
    yield quantize(nothing, Tensor("f32", 1), Tensor("i32", 0), "i8", "even")
