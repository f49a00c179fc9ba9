"""Casts and quantize for the six narrow dtypes, and casts that saturate."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import product
from random import Random

from .arrays import Attrs
from .casts import float_to_float
from .dtypes import FNUZ, FORMATS, FP8, NIBBLES, Number, clamp, limits
from .points import INF, NAN, distinct
from .quantization import quantize
from .records import Record, Tensor, map_elements

SIGNED_FLOATS = (*FNUZ, "f4e2m1")
FP4 = [0.0, 0.5, 1, 1.5, 2, 3, 4, 6]
FP4_TIES = [0.25, 0.75, 1.25, 1.75, 2.5, 3.5, 5, 7]


def cast(source: str, target: str, points: list[Number], **attrs: bool) -> Record:
    points = distinct(source, points)
    if "f4e2m1" in (source, target):
        points = [v for v in points if not math.isnan(v)]
    # Elements of 4 bits come in pairs.
    x = Tensor(source, points + points[: len(points) % 2])
    values = x.values
    if attrs.get("saturate"):
        values = map_elements(partial(clamp, target), values)
    named: Attrs = {"to": target, **attrs}
    signed_zeros = source in FORMATS and target in FORMATS
    return Record("cast", named, [x], [Tensor(target, values)], signed_zeros)


def small_floats() -> Iterator[Record]:
    for narrow, wide in product(SIGNED_FLOATS, ("f64", "f32", "bf16", "f8e5m2")):
        yield cast(wide, narrow, float_to_float(wide, narrow))
        yield cast(narrow, wide, float_to_float(narrow, wide))
    yield cast("f4e2m1", "f16", [*FP4, *(-v for v in FP4)])
    yield cast("f16", "f4e2m1", [*FP4_TIES, *(-v for v in FP4_TIES)])
    for narrow in SIGNED_FLOATS:
        yield cast("i32", narrow, [0, -3, 5, 7, 17, -19, 247, 248, 61439, 61440])
        yield cast(narrow, "i8", [0, 0.5, -0.5, 1.5, -1.5, 6, -96])
        yield cast(narrow, "bool", [0, 0.5, -6, NAN])


def powers_of_two() -> Iterator[Record]:
    """Leaves out what is below 2^-126, which f8e8m0 has no agreed value for."""
    ends = [2.0**-127, 2.0**127, NAN]
    for wide in ("f64", "f32", "bf16"):
        between = [1, 1.25, 1.4375, 1.5, 1.5625, 3, 0.75, 2.0**-126]
        overflows = [1.25 * 2.0**127, 1.75 * 2.0**127, INF]
        yield cast(wide, "f8e8m0", between + overflows)
    yield cast("f32", "f8e8m0", [2.0**-126, 2.0**127])
    yield cast("f32", "f8e8m0", [1.75 * 2.0**127, INF, 5], saturate=True)
    yield cast("u8", "f8e8m0", [1, 5, 7, 255])
    for target in ("f64", "f32", "f16", "bf16", "f8e4m3fn"):
        yield cast("f8e8m0", target, [*ends, 2.0**-25, 2.0**-24, 1, 256, 512, 65536])


def nibbles() -> Iterator[Record]:
    for dtype, other in zip(NIBBLES, reversed(NIBBLES), strict=True):
        least, greatest = limits(dtype)
        for target in ("f32", "f8e5m2", "f4e2m1", "i8", "u16", "bool", other):
            yield cast(dtype, target, list(range(least, greatest + 1)))
        yield cast("i32", dtype, [0, -1, 7, 8, -8, -9, 15, 16, 1000])
        yield cast("f32", dtype, [0.75, 2.5, 3.5, least, least * 0.7, greatest])
        yield cast("bool", dtype, [False, True])
        steps = [0.5, 1.5, 2.5, -0.5, -2.5, 4.5, 11.5, 12.5, -10.5, -11.5, INF, -INF]
        x = Tensor("f16", [v / 4 for v in steps])
        for ties in ("even", "away"):
            yield quantize(x, Tensor("f32", 0.25), Tensor("i32", 3), dtype, ties)


def saturating() -> Iterator[Record]:
    for target in ("f32", "f16", "bf16", *FP8, *SIGNED_FLOATS):
        source = "f64" if target == "f32" else "f32"
        yield cast(source, target, float_to_float(source, target), saturate=True)
    yield cast("f16", "f32", [INF, -INF, NAN, 65504], saturate=True)
    yield cast("i32", "f8e4m3fn", [-(10**6), 449, 465, 17], saturate=True)
    for target in ("i8", "u8", "i32", *NIBBLES):
        least, greatest = limits(target)
        points = [least - 1, least, 3, greatest, greatest + 1]
        yield cast("i64", target, points, saturate=True)
        yield cast("f64", target, [*points, 2.75, INF, -INF], saturate=True)


def records(rng: Random) -> Iterator[Record]:
    yield from small_floats()
    yield from powers_of_two()
    yield from nibbles()
    yield from saturating()
