"""Attention with windows, masks and biases, rotary embeddings and gated units."""

from collections.abc import Iterator
from random import Random

import numpy as np
from mpmath import mp

from .arrays import (
    Attrs,
    Choices,
    applied,
    drawn,
    exp,
    mask,
    operands,
    sigmoid,
    total,
    with_dtypes,
    zeros,
)
from .dtypes import FLOATS, Number
from .points import INF
from .records import Array, Record, Tensor, map_elements

# b, h, g, m, n, d and e; then causal, bottom_right and window.
ATTENTIONS = [
    ((1, 1, 1, 2, 4, 2, 1), (True, True, 0)),
    ((1, 1, 1, 3, 4, 1, 2), (False, False, 2)),
    ((1, 2, 1, 2, 4, 1, 1), (True, True, 2)),
    ((2, 2, 2, 1, 2, 1, 1), (False, False, 0)),
    ((1, 1, 1, 3, 2, 1, 1), (False, True, 2)),
    ((1, 4, 2, 2, 2, 1, 1), (True, False, 0)),
]


def standpoint(i: int, m: int, n: int, bottom_right: bool) -> int:
    return i + n - m if bottom_right else i


def attention_lse(
    q: Array,
    k: Array,
    v: Array,
    bias: Array | None = None,
    *,
    scale: Number,
    causal: bool,
    bottom_right: bool,
    window: int,
) -> tuple[Array, Array]:
    y, lse = zeros(*q.shape[:3], v.shape[3]), zeros(*q.shape[:3])
    for b, h, i in np.ndindex(lse.shape):
        g = h // (q.shape[1] // k.shape[1])
        p = standpoint(i, q.shape[2], k.shape[2], bottom_right)
        scores = k[b, g].dot(q[b, h, i]) * scale
        weights = exp(scores if bias is None else scores + bias[b, h, i])
        for j in range(len(weights)):
            if (causal and j > p) or (window and abs(j - p) >= window):
                weights[j] = 0
        y[b, h, i] = weights.dot(v[b, g]) / total(weights)
        lse[b, h, i] = mp.log(total(weights))
    return y, lse


def masked_attention_lse(*inputs: Array, **attrs: Number) -> tuple[Array, Array]:
    q, k, v, sees = inputs
    bias = map_elements(lambda seen: 0 if seen else -INF, sees)
    return attention_lse(q, k, v, bias, **attrs)


def attention_records(rng: Random) -> Iterator[Record]:
    for dtype, (extents, (causal, bottom_right, window)) in with_dtypes(ATTENTIONS):
        b, h, g, m, n, d, e = extents
        shapes = (b, h, m, d), (b, g, n, d), (b, g, n, e), (b, h, m, n)
        q, k, v, bias = operands(rng, dtype, *shapes)
        sees = mask(rng, bias.shape)
        # A row that sees no key is unjudged.
        for i in range(m):
            sees.values[:, :, i, max(standpoint(i, m, n, bottom_right), 0)] = True
        hidden = ~sees.values.astype(bool) & mask(rng, bias.shape).values.astype(bool)
        bias.values[hidden] = -INF
        attrs: Attrs = {"scale": 0.3, "causal": causal}
        attrs |= {"bottom_right": bottom_right, "window": window}
        for op, function, more in (
            ("attention", attention_lse, []),
            ("biased_attention", attention_lse, [bias]),
            ("masked_attention", masked_attention_lse, [sees]),
        ):
            both = applied(f"{op}_lse", function, q, k, v, *more, **attrs)
            yield both
            yield Record(op, attrs, both.inputs, both.outputs[:1])


def rotary_embedding(x: Array, cos: Array, sin: Array, interleaved: bool) -> Array:
    """Each pair is a complex number, and is multiplied by cos + i sin."""
    y, d = zeros(*x.shape), cos.shape[1]
    for *head, s, i in np.ndindex(*x.shape[:3], d):
        pair = (2 * i, 2 * i + 1) if interleaved else (i, i + d)
        first, second = ((*head, s, j) for j in pair)
        turned = mp.mpc(x[first], x[second]) * mp.mpc(cos[s, i], sin[s, i])
        y[first], y[second] = turned.real, turned.imag
    return y


def gelu_tanh(x: Array) -> Array:
    inner = (x + x**3 * mp.mpf("0.044715")) * mp.sqrt(2 / mp.pi)
    return map_elements(lambda v, t: v * (1 + mp.tanh(t)) / 2, x, inner)


def swiglu(gate: Array, up: Array) -> Number:
    return gate * sigmoid(gate) * up


def geglu(gate: Array, up: Array, approximate: bool) -> Number:
    if approximate:
        return gelu_tanh(gate) * up
    return gate * map_elements(mp.ncdf, gate) * up


CHOICES: Choices = {
    rotary_embedding: [
        ([(1, 2, 2, 4), (2, 2), (2, 2)], {"interleaved": False}),
        ([(2, 1, 2, 4), (2, 2), (2, 2)], {"interleaved": True}),
        ([(1, 1, 1, 6), (1, 3), (1, 3)], {"interleaved": False}),
    ],
    swiglu: [([(2, 2)] * 2, {})] * 4,
    geglu: [([(3,)] * 2, {"approximate": flag}) for flag in (False, True, True, False)],
}


def records(rng: Random) -> Iterator[Record]:
    yield from attention_records(rng)
    yield from drawn(rng, CHOICES)
    for dtype in FLOATS:
        x = Tensor(dtype, [0, 2**-12, -0.75, 0.3, 2.5, -3, -5.5, -9, 12, 60000])
        yield applied("gelu_tanh", gelu_tanh, x)
