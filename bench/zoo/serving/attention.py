"""Reported faults of attention kernels and their caches. Model-written and model-labelled."""

from typing import Any

import ml_dtypes
import numpy as np
import tensorcheck

Array = Any
F32 = np.float32
HEADS: dict[str, Any] = {"d": {"in": [64, 128]}, "e": {"equals": "d"}}
PAGED = {**HEADS, "slots": {"in": [16, 32, 64]}}
WINDOWS = [0, 16, 128, 1024]

np.seterr(all="ignore")


def scores_of(q: Array, k: Array, scale: float) -> Array:
    """[h, m, n], for q [m, h, d] and k [n, g, d]."""
    keys = k.astype(F32).repeat(q.shape[1] // k.shape[1], axis=1)
    return q.astype(F32).swapaxes(0, 1) @ keys.transpose(1, 2, 0) * F32(scale)


def visible(m: int, n: int, causal: bool, window: int) -> Array:
    behind = np.arange(n - m, n)[:, None] - np.arange(n)
    seen = behind >= 0 if causal else np.ones((m, n), bool)
    return seen & (abs(behind) < window) if window else seen


def attend(scores: Array, v: Array, sink: Array = -np.inf) -> tuple[Array, Array]:
    """The result [m, h, e] and the log-sums [m, h]. Weights are stored as v is."""
    top = np.maximum(scores.max(-1, keepdims=True, initial=-np.inf), sink)
    top = np.where(top == -np.inf, F32(0), top)
    p = np.exp(scores - top)
    total = p.sum(-1, keepdims=True) + np.exp(sink - top)
    values = v.astype(F32).repeat(len(scores) // v.shape[1], axis=1).swapaxes(0, 1)
    y = p.astype(v.dtype).astype(F32) @ values / np.where(total == 0, F32(1), total)
    return y.swapaxes(0, 1), (top + np.log(total))[..., 0].T


def merge(ys: Array, lses: Array, guard: bool = True) -> tuple[Array, Array]:
    """Joins ys [t, parts, h, e] by lses [t, parts, h]."""
    top = lses.max(1, keepdims=True, initial=-np.inf)
    if guard:
        top = np.where(top == -np.inf, F32(0), top)
    p = np.exp(lses - top)
    total = p.sum(1, keepdims=True)
    shares = p / np.where(total == 0, F32(1), total)
    return (ys.astype(F32) * shares[..., None]).sum(1), (top + np.log(total))[:, 0]


def gather(cache: Array, pages: Array, n: int) -> Array:
    used = cache[pages[: -(-n // cache.shape[1])]]
    return used.reshape(len(used) * cache.shape[1], *cache.shape[2:])[:n]


def pairs(kind: str) -> tuple[Any, ...]:
    bug = kind == "bug"

    # If the window leaves the first split no tile, that split still gives the sink,
    # and so does the first split that has work.
    @tensorcheck.kernel(
        "paged_attention_sinks",
        name=f"{kind}.sink_counted_twice",
        dtypes=["f16"],
        dims=PAGED,
        attrs={"window": WINDOWS},
    )
    def sink_counted_twice(
        q: Array,
        k_cache: Array,
        v_cache: Array,
        page_table: Array,
        lengths: Array,
        sinks: Array,
        *,
        scale: float,
        causal: bool,
        window: int,
    ) -> Array:
        y = np.zeros(q.shape[:3] + v_cache.shape[3:], q.dtype)
        m, splits, tile = q.shape[1], 4, 128
        for i, n in enumerate(lengths.tolist()):
            k, v = (gather(x, page_table[i], n) for x in (k_cache, v_cache))
            seen = visible(m, n, causal, window)
            scores = np.where(seen, scores_of(q[i], k, scale), -np.inf)
            size = max(1, -(-n // splits))
            start = max(0, n - m - window + 1) // tile * tile if window else 0
            parts = []
            for split in range(splits):
                keys = slice(max(start, split * size), (split + 1) * size)
                seeds = split == 0 or (bug and split == start // size)
                sink = sinks.astype(F32)[:, None, None] if seeds else -np.inf
                parts.append(attend(scores[..., keys], v[keys], sink))
            ys, lses = (np.stack(x, axis=1) for x in zip(*parts))
            y[i] = merge(ys, lses)[0]
        return y

    # The cap comes after the mask, and turns a masked -inf into -softcap.
    @tensorcheck.kernel(
        "varlen_attention",
        name=f"{kind}.softcap_after_mask",
        dtypes=["bf16"],
        dims=HEADS,
        attrs={"window": WINDOWS, "softcap": [0, 15, 50]},
    )
    def softcap_after_mask(
        q: Array,
        k: Array,
        v: Array,
        q_offsets: Array,
        k_offsets: Array,
        *,
        scale: float,
        causal: bool,
        window: int,
        softcap: float,
    ) -> Array:
        y = np.zeros(q.shape[:2] + v.shape[2:], q.dtype)
        for i in range(len(q_offsets) - 1):
            rows, keys = slice(*q_offsets[i : i + 2]), slice(*k_offsets[i : i + 2])
            scores = scores_of(q[rows], k[keys], scale)
            seen = visible(scores.shape[1], scores.shape[2], causal, window)
            scores = np.where(seen, scores, -np.inf)
            if softcap:
                capped = softcap * np.tanh(scores / softcap)
                scores = capped if bug else np.where(seen, capped, -np.inf)
            y[rows] = attend(scores, v[keys])[0]
        return y

    # A query that sees no key gets a log-sum of +inf, which no merge can use.
    @tensorcheck.kernel(
        "varlen_attention_lse",
        name=f"{kind}.blind_lse_positive",
        dtypes=["f16"],
        dims=HEADS,
        attrs={"window": WINDOWS},
    )
    def blind_lse_positive(
        q: Array,
        k: Array,
        v: Array,
        q_offsets: Array,
        k_offsets: Array,
        *,
        scale: float,
        causal: bool,
        window: int,
    ) -> tuple[Array, Array]:
        y = np.zeros(q.shape[:2] + v.shape[2:], q.dtype)
        lse = np.zeros(q.shape[:2], F32)
        for i in range(len(q_offsets) - 1):
            rows, keys = slice(*q_offsets[i : i + 2]), slice(*k_offsets[i : i + 2])
            scores = scores_of(q[rows], k[keys], scale)
            seen = visible(scores.shape[1], scores.shape[2], causal, window)
            y[rows], lse[rows] = attend(np.where(seen, scores, -np.inf), v[keys])
        if bug:
            lse[lse == -np.inf] = np.inf
        return y, lse

    # The splits' log-sums are stored without the key head's stride, so all key heads
    # share those of the last.
    @tensorcheck.kernel(
        "paged_attention",
        name=f"{kind}.split_lse_head_stride",
        dtypes=["bf16"],
        dims={**PAGED, "m": {"in": [1]}},
    )
    def split_lse_head_stride(
        q: Array,
        k_cache: Array,
        v_cache: Array,
        page_table: Array,
        lengths: Array,
        *,
        scale: float,
        causal: bool,
    ) -> Array:
        y = np.zeros(q.shape[:3] + v_cache.shape[3:], q.dtype)
        h, g, splits, tile = q.shape[2], k_cache.shape[2], 4, 64
        for i, n in enumerate(lengths.tolist()):
            k, v = (gather(x, page_table[i], n) for x in (k_cache, v_cache))
            scores = scores_of(q[i], k, scale)
            size = -(-n // (splits * tile)) * tile
            cuts = [slice(j * size, (j + 1) * size) for j in range(splits)]
            parts = [attend(scores[..., keys], v[keys]) for keys in cuts]
            ys, lses = (np.stack(x, axis=1) for x in zip(*parts))
            if bug:
                lses = np.tile(lses[..., h - h // g :], g)
            y[i] = merge(ys, lses)[0]
        return y

    # A scaled value is not clamped to fp8's range, so one past 464 is stored as NaN.
    @tensorcheck.kernel(
        "paged_append",
        name=f"{kind}.append_unclamped",
        dtypes=["bf16"],
        dims=PAGED,
        tensors={"k_cache": {"dtype": "f8e4m3fn"}, "v_cache": {"dtype": "f8e4m3fn"}},
        attrs={"k_scale": [1, 0.1, 2], "v_scale": [1, 0.1, 2]},
    )
    def append_unclamped(
        k: Array,
        v: Array,
        k_cache: Array,
        v_cache: Array,
        places: Array,
        *,
        k_scale: float,
        v_scale: float,
    ) -> None:
        kept = places >= 0
        for new, cache, scale in ((k, k_cache, k_scale), (v, v_cache, v_scale)):
            scaled = new[kept].astype(F32) / F32(scale)
            if not bug:
                scaled = scaled.clip(-448, 448)
            where = np.divmod(places[kept], cache.shape[1])
            cache[where] = scaled.astype(ml_dtypes.float8_e4m3fn)

    # When every part is empty, -inf is taken from -inf.
    @tensorcheck.kernel(
        "merge_attention",
        name=f"{kind}.merge_all_empty",
        dtypes=["f16"],
        dims={"e": {"in": [64, 128, 256]}},
    )
    def merge_all_empty(ys: Array, lses: Array) -> tuple[Array, Array]:
        y, lse = merge(ys, lses, guard=not bug)
        return y.astype(ys.dtype), lse

    return (
        sink_counted_twice,
        softcap_after_mask,
        blind_lse_positive,
        split_lse_head_stride,
        append_unclamped,
        merge_all_empty,
    )


globals().update(
    {f"{x}_{i}": k for x in ("bug", "fixed") for i, k in enumerate(pairs(x))}
)
