"""Attention over ragged batches and paged caches, and the merging of its parts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from random import Random

import numpy as np
from mpmath import mp

from .arrays import Attrs, applied, exp, operands, rounded, total, with_dtypes, zeros
from .dtypes import Number
from .points import INF, NAN
from .records import Array, Record, Tensor

# One sequence's queries, keys and values.
Triple = tuple[Array, Array, Array]


@dataclass
class Batch:
    # h, g, d and e.
    extents: tuple[int, int, int, int]
    queries: list[int]
    keys: list[int]
    attrs: Attrs
    cache_dtype: str | None = None


SCALED: Attrs = {"k_scale": 0.7, "v_scale": 1.3}
BATCHES = [
    Batch((4, 2, 2, 1), [1, 1], [3, 2], {"causal": False}),
    Batch((1, 1, 1, 2), [3, 2, 0, 1], [5, 1, 2, 0], {"causal": True}),
    Batch((2, 1, 2, 1), [2, 2], [5, 3], {"causal": True, "window": 2, "softcap": 0.75}),
    Batch((2, 1, 2, 2), [2], [3], {"softcap": 1.5, **SCALED}, "f8e4m3fn"),
    Batch((1, 1, 1, 1), [4, 4, 4], [5, 1, 0], {"window": 2, "blind": "zeros_inf"}),
    Batch((2, 2, 1, 1), [3, 3], [3, 3], {"causal": True, "blind": "never"}),
]
SLOTS = 2


def scores_seen(q: Array, k: Array, p: int, attrs: Attrs) -> dict[int, Number]:
    """The score of each key that the query at p sees."""
    window, cap = attrs.get("window", 0), attrs.get("softcap", 0)
    scores = {}
    for j, key in enumerate(k):
        if (attrs.get("causal") and j > p) or (window and abs(j - p) >= window):
            continue
        score = q.dot(key) * attrs.get("k_scale", 1) * attrs["scale"]
        scores[j] = cap * mp.tanh(score / cap) if cap else score
    return scores


def attend(sequence: Triple, sinks: Array | None, attrs: Attrs) -> tuple[Array, Array]:
    q, k, v = sequence
    m, heads, _ = q.shape
    y, lse = zeros(m, heads, v.shape[2]), zeros(m, heads)
    for i, h in np.ndindex(m, heads):
        g = h // (heads // k.shape[1])
        scores = scores_seen(q[i, h], k[:, g], i + len(k) - m, attrs)
        whole = total(exp([*scores.values(), *([] if sinks is None else [sinks[h]])]))
        for j, score in scores.items():
            y[i, h] += v[j, g] * (mp.exp(score) / whole * attrs.get("v_scale", 1))
        blind = INF if attrs.get("blind") == "zeros_inf" else -INF
        lse[i, h] = mp.log(whole) if whole else blind
    return y, lse


def forms(
    rng: Random, op: str, attrs: Attrs, inputs: list[Tensor], batch: Sequence[Triple]
) -> Iterator[Record]:
    q = inputs[0]
    (sinks,) = operands(rng, q.dtype, q.shape[-2:-1])
    for name, more in ((op, []), (f"{op}_sinks", [sinks])):
        results = [attend(s, sinks.exact() if more else None, attrs) for s in batch]
        y, lse = (np.concatenate(parts) for parts in zip(*results, strict=True))
        y, lse = y.reshape(*q.shape[:-1], -1), lse.reshape(q.shape[:-1])
        yield rounded(name, attrs, inputs + more, y)
        yield rounded(f"{name}_lse", attrs, inputs + more, y, Tensor("f32", lse))


def offsets(lengths: list[int]) -> Tensor:
    return Tensor("i32", [0, *accumulate(lengths)])


def cut(x: Tensor, lengths: list[int]) -> list[Array]:
    return [x.exact()[a:b] for a, b in pairwise(offsets(lengths).values)]


def varlen(rng: Random, q: Tensor, batch: Batch, attrs: Attrs) -> Iterator[Record]:
    _, g, d, e = batch.extents
    s = sum(batch.keys)
    k, v = operands(rng, batch.cache_dtype or q.dtype, (s, g, d), (s, g, e))
    if batch.queries == batch.keys:
        attrs = attrs | {"self_attention": True}
    inputs = [q, k, v, offsets(batch.queries), offsets(batch.keys)]
    parts = cut(q, batch.queries), cut(k, batch.keys), cut(v, batch.keys)
    sequences = list(zip(*parts, strict=True))
    yield from forms(rng, "varlen_attention", attrs, inputs, sequences)


def page_table(rng: Random, lengths: list[int]) -> tuple[list[list[int]], int]:
    """Also the number of pages, of which one is spare and fills the unused entries."""
    counts = [-(-n // SLOTS) for n in lengths]
    # The first two sequences share their first page.
    shared = len(lengths) > 1 and counts[1] > 0
    pages = sum(counts) + 1 - shared
    spare, *free = rng.sample(range(pages), pages)
    table = [[spare] * max(counts) for _ in lengths]
    for i, count in enumerate(counts):
        for j in range(count):
            table[i][j] = table[0][0] if (i, j) == (1, 0) else free.pop()
    return table, pages


def paged(rng: Random, q: Tensor, batch: Batch, attrs: Attrs) -> Iterator[Record]:
    _, g, d, e = batch.extents
    table, pages = page_table(rng, batch.keys)
    places = [
        [row[j // SLOTS] * SLOTS + j % SLOTS for j in range(n)]
        for row, n in zip(table, batch.keys, strict=True)
    ]
    size = pages * SLOTS
    k, v = operands(rng, batch.cache_dtype or q.dtype, (size, g, d), (size, g, e))
    for place in set(range(size)).difference(*places):
        k.values[place] = v.values[place] = NAN
    sequences = [
        (queries, k.exact()[used], v.exact()[used])
        for queries, used in zip(cut(q, batch.queries), places, strict=True)
    ]
    rest = [Tensor(x.dtype, x.values.reshape(pages, SLOTS, g, -1)) for x in (k, v)]
    rest += [Tensor("i32", table), Tensor("i32", batch.keys)]
    inputs = [q, *rest, offsets(batch.queries)]
    yield from forms(rng, "ragged_paged_attention", attrs, inputs, sequences)
    if len(set(batch.queries)) == 1:
        stacked = Tensor(q.dtype, q.values.reshape(len(table), -1, *q.shape[1:]))
        yield from forms(rng, "paged_attention", attrs, [stacked, *rest], sequences)


def merge_attention(ys: Array, lses: Array) -> tuple[Array, Tensor]:
    t, _, heads, e = ys.shape
    y, lse = zeros(t, heads, e), zeros(t, heads)
    for i, h in np.ndindex(t, heads):
        weights = exp(lses[i, :, h])
        lse[i, h] = mp.log(total(weights))
        if total(weights):
            y[i, h] = weights.dot(ys[i, :, h]) / total(weights)
    return y, Tensor("f32", lse)


def merges(rng: Random) -> Iterator[Record]:
    for dtype, parts in zip(("f32", "f16", "bf16"), (2, 3, 1), strict=True):
        (ys,) = operands(rng, dtype, (2, parts, 2, 2))
        (lses,) = operands(rng, "f32", (2, parts, 2))
        lses.values[0, 0, 1] = lses.values[1, :, 0] = -INF
        # Too great for an exponential that is not shifted.
        lses.values[1, :, 1] += 1000
        yield applied("merge_attention", merge_attention, ys, lses)


def records(rng: Random) -> Iterator[Record]:
    for dtype, batch in with_dtypes(BATCHES):
        h, _, d, _ = batch.extents
        (q,) = operands(rng, dtype, (sum(batch.queries), h, d))
        attrs = {"scale": 0.3} | batch.attrs
        yield from varlen(rng, q, batch, attrs)
        yield from paged(rng, q, batch, attrs)
    yield from merges(rng)
