"""Writing keys and values into a paged cache."""

from collections.abc import Iterator
from functools import partial
from random import Random

from .arrays import Attrs, operands, rounded
from .dtypes import FLOATS, clamp
from .points import NAN
from .records import Record, Tensor, map_elements

# The dtypes of the new rows and of the caches.
APPENDS: list[tuple[str, str, Attrs]] = [
    ("f64", "f64", {}),
    ("f16", "f16", {"k_scale": 0.5, "v_scale": 3.0}),
    ("bf16", "f8e4m3fn", {"k_scale": 0.7, "v_scale": 1.3}),
    ("f32", "f8e5m2", {"k_scale": 0.25}),
    ("f16", "f8e4m3fnuz", {}),
]


def appended(rows: Tensor, cache: Tensor, places: list[int], scale: float) -> Tensor:
    after, stored = cache.exact(), rows.exact() / scale
    if cache.dtype not in FLOATS:
        stored = map_elements(partial(clamp, cache.dtype), stored)
    for row, place in zip(stored, places, strict=True):
        if place != -1:
            after[divmod(place, cache.shape[1])] = row
    return Tensor(cache.dtype, after)


def records(rng: Random) -> Iterator[Record]:
    places = [4, -1, 0, 2]
    for dtype, cache_dtype, attrs in APPENDS:
        k, v = operands(rng, dtype, (4, 2, 2), (4, 2, 1))
        k.values[0, 0, 1], v.values[2, 1, 0] = 16384.0, -16384.0
        k_cache, v_cache = operands(rng, cache_dtype, (2, 3, 2, 2), (2, 3, 2, 1))
        # One slot that is written, and one that is not.
        k_cache.values[0, :2] = v_cache.values[0, :2] = NAN
        yield rounded(
            "paged_append",
            attrs,
            [k, v, k_cache, v_cache, Tensor("i64", places)],
            appended(k, k_cache, places, attrs.get("k_scale", 1)),
            appended(v, v_cache, places, attrs.get("v_scale", 1)),
        )
