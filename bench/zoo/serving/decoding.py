"""vllm-project/vllm#47305, re-enacted. Model-written and model-labelled.

The last page is loaded whole. Its unused slots get a weight of 0, but 0 times a NaN
that was left there is NaN.
"""

from typing import Any

import numpy as np
import tensorcheck

Array = Any
F32 = np.float32
CONTRACT: dict[str, Any] = {
    "dtypes": ["f16", "bf16"],
    "dims": {
        "m": {"max": 1},
        "slots": {"in": [16]},
        "d": {"in": [64, 128]},
        "e": {"equals": "d"},
        "h": {"equals": "g"},
    },
    "attrs": {"causal": [False]},
    "empty": False,
}


def decode(inputs: tuple[Array, ...], scale: float, clears_tail: bool) -> Array:
    q, k_cache, v_cache, page_table, lengths = inputs
    _, slots, h, d = k_cache.shape
    y = np.empty_like(q)
    for i, length in enumerate(lengths):
        pages = page_table[i, : -(-length // slots)]
        k, v = (x[pages].reshape(-1, h, d).astype(F32) for x in (k_cache, v_cache))
        if clears_tail:
            k[length:] = v[length:] = 0
        scores = np.einsum("hd,nhd->hn", q[i, 0].astype(F32), k) * F32(scale)
        scores[:, length:] = -np.inf
        terms = np.exp(scores - scores.max(-1, keepdims=True))
        y[i, 0] = np.einsum("hn,nhd->hd", terms / terms.sum(-1, keepdims=True), v)
    return y


@tensorcheck.kernel("paged_attention", name="bug.page_tail", **CONTRACT)
def bug(*inputs: Array, scale: float) -> Array:
    return decode(inputs, scale, clears_tail=False)


@tensorcheck.kernel("paged_attention", name="fixed.page_tail", **CONTRACT)
def fixed(*inputs: Array, scale: float) -> Array:
    return decode(inputs, scale, clears_tail=True)
