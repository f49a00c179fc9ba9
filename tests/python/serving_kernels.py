"""Right kernels for the serving ops, which round as real ones do."""

import itertools

import ml_dtypes
import numpy as np

F32 = np.float32
NARROW = {
    "f8e4m3fn": ml_dtypes.float8_e4m3fn,
    "f8e8m0": ml_dtypes.float8_e8m0fnu,
    "f4e2m1": ml_dtypes.float4_e2m1fn,
    "bf16": ml_dtypes.bfloat16,
    "f32": F32,
    "i8": np.int8,
}


def attend(q, k, v, sinks, *, scale, causal, window=0, softcap=0, k_scale=1, v_scale=1):
    """Of one sequence. Its weights are rounded to q's dtype."""
    (m, h, _), (n, g, _) = q.shape, k.shape
    k, v = (x.astype(F32).repeat(h // g, 1).swapaxes(0, 1) for x in (k, v))
    scores = q.astype(F32).swapaxes(0, 1) @ k.swapaxes(1, 2) * F32(scale * k_scale)
    if softcap:
        scores = softcap * np.tanh(scores / softcap)
    ahead = np.arange(n) - np.arange(n - m, n)[:, None]
    scores[:, (ahead > 0) & causal | (abs(ahead) >= window) & (window > 0)] = -np.inf
    sinks = np.full(h, -np.inf, F32) if sinks is None else sinks.astype(F32)
    peak = np.maximum(scores.max(-1, initial=-np.inf), sinks[:, None])
    peak[np.isinf(peak)] = 0
    terms = np.exp(scores - peak[..., None])
    total = terms.sum(-1) + np.exp(sinks[:, None] - peak)
    y = terms.astype(q.dtype).astype(F32) @ v / np.maximum(total, 1)[..., None]
    return (y * v_scale).swapaxes(0, 1).astype(q.dtype), (peak + np.log(total)).T


def joined(results):
    return tuple(map(np.concatenate, zip(*results)))


def varlen(q, k, v, q_offsets, k_offsets, sinks=None, **attrs):
    attrs.pop("self_attention", None)
    ranges = zip(itertools.pairwise(q_offsets), itertools.pairwise(k_offsets))
    return joined(
        attend(q[a:b], k[c:d], v[c:d], sinks, **attrs) for (a, b), (c, d) in ranges
    )


def ragged_paged(q, k_cache, v_cache, table, lengths, offsets, sinks=None, **attrs):
    def of(cache, i):
        return cache[table[i]].reshape(-1, *cache.shape[2:])[: lengths[i]]

    return joined(
        attend(q[a:b], of(k_cache, i), of(v_cache, i), sinks, **attrs)
        for i, (a, b) in enumerate(itertools.pairwise(offsets))
    )


def route(
    logits, bias, *, k, scoring, renormalize, groups, kept_groups, masked=-np.inf
):
    x = logits.astype(F32)
    terms = np.exp(x - x.max(-1, keepdims=True))
    scores = terms / terms.sum(-1, keepdims=True)
    scores = scores if scoring == "softmax" else 1 / (1 + np.exp(-x))
    biased = (scores + bias).reshape(len(x), groups, x.shape[1] // groups)
    merits = np.sort(biased, -1)[..., -2:].sum(-1)
    ranks = merits.argsort(-1).argsort(-1)
    biased[ranks < groups - kept_groups] = masked
    ids = biased.reshape(x.shape).argsort(-1)[:, -k:]
    weights = np.take_along_axis(scores, ids, -1)
    if renormalize:
        weights /= weights.sum(-1, keepdims=True)
    return weights, ids.astype(np.int32)


def quantize(x, *, group, to, scaling="amax", scale_dtype="f32", global_scale=1):
    most = 127 if to == "i8" else float(ml_dtypes.finfo(NARROW[to]).max)
    blocks = x.astype(F32).reshape(len(x), x.shape[1] // group, group)
    amax = abs(blocks).max(-1, keepdims=True)
    scales = amax / F32(most) * F32(global_scale)
    if scaling == "amax" and scale_dtype == "f8e4m3fn":
        scales = scales.clip(max=448)
    if scaling == "floor":
        scales = np.ldexp(F32(1), np.frexp(amax)[1] - np.frexp(most)[1])
    if scaling == "ceil":
        scales = np.exp2(np.ceil(np.log2(scales)))
    scales = np.where(amax > 0, scales, 1).astype(NARROW[scale_dtype])
    steps = (blocks * F32(global_scale) / scales.astype(F32)).clip(-most, most)
    q = (np.rint(steps) if to == "i8" else steps).astype(NARROW[to])
    return q.reshape(x.shape), scales[..., 0]


def block_scaled(a, b, a_scale, b_scale, *, block, block_n):
    b_scale = b_scale.astype(F32).repeat(block_n, 0)[: len(b)]
    y = np.zeros((len(a), len(b)), F32)
    for i, at in enumerate(range(0, a.shape[1], block)):
        part = a[:, at : at + block].astype(F32) @ b[:, at : at + block].astype(F32).T
        y += part * (a_scale[:, i, None].astype(F32) * b_scale[:, i])
    return y


def adamw(p, grad, m, v, *, lr, beta1, beta2, epsilon, weight_decay, step):
    """A step at a time, as PyTorch's eager one is."""

    def store(into, value):
        into[...] = np.asarray(value).astype(into.dtype)
        return into.astype(F32)

    g = grad.astype(F32)
    decayed = store(p, p.astype(F32) * F32(1 - lr * weight_decay))
    first = store(m, m.astype(F32) + (g - m.astype(F32)) * F32(1 - beta1))
    second = store(v, store(v, v.astype(F32) * F32(beta2)) + g * g * F32(1 - beta2))
    divisor = np.sqrt(second) / F32(np.sqrt(1 - beta2**step)) + F32(epsilon)
    store(p, decayed - F32(lr / (1 - beta1**step)) * first / divisor)
