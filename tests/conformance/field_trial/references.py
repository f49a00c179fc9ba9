"""The trial's ops as textbook NumPy, which shares nothing with tensorcheck's oracle.

Each works in the dtype of its inputs. In `long double` it stands for the exact result,
and in the kernel's own precision it shows what a plain implementation loses.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import mpmath
import numpy as np

mpmath.mp.prec = 128


def through_mpmath(function):
    def one(x):
        if np.isfinite(x):
            top, bottom = x.as_integer_ratio()
            y = function(mpmath.mpf(top) / bottom)
        else:
            y = function(mpmath.mpf(float(x))) if np.isinf(x) else None
        return mpmath.nstr(y, 25) if isinstance(y, mpmath.mpf) else "nan"

    def apply(x):
        values = [np.longdouble(one(value)) for value in np.ravel(x)]
        return np.array(values, x.dtype).reshape(x.shape)

    return apply


def log_gamma(x):
    if mpmath.isinf(x) or (x <= 0 and mpmath.isint(x)):
        return mpmath.inf
    return mpmath.re(mpmath.loggamma(x))


def log_normal_cdf(x):
    return mpmath.log1p(-mpmath.ncdf(-x)) if x > 0 else mpmath.log(mpmath.ncdf(x))


erf = through_mpmath(mpmath.erf)


def sigmoid(x):
    small = np.exp(-abs(x))
    return np.where(x < 0, small, 1) / (1 + small)


def softplus(x):
    return np.maximum(x, 0) + np.log1p(np.exp(-abs(x)))


def gelu(x):
    return x / 2 * (1 + erf(x / np.sqrt(x.dtype.type(2))))


def gelu_tanh(x):
    pi, cubic = np.arccos(x.dtype.type(-1)), x.dtype.type("0.044715")
    return x / 2 * (1 + np.tanh(np.sqrt(2 / pi) * (x + cubic * x**3)))


def logsumexp(x, axes, keepdims):
    top = x.max(axes, keepdims=True, initial=-np.inf)
    top = np.where(np.isfinite(top), top, 0)
    y = top + np.log(np.exp(x - top).sum(axes, keepdims=True))
    return y if keepdims else y.squeeze(axes)


def log_softmax(x, axis):
    x = x - x.max(axis, keepdims=True, initial=-np.inf)
    return x - np.log(np.exp(x).sum(axis, keepdims=True))


def softmax(x, axis):
    weights = np.exp(x - x.max(axis, keepdims=True, initial=-np.inf))
    return weights / weights.sum(axis, keepdims=True)


def mean(x, axes, keepdims, correction=0):
    count = math.prod(x.shape[axis] for axis in axes)
    return x.sum(axes, keepdims=keepdims) / x.dtype.type(count - correction)


def var(x, axes, keepdims, correction=0):
    return mean((x - mean(x, axes, True)) ** 2, axes, keepdims, correction)


def norm(x, axes, keepdims):
    return np.hypot.reduce(abs(x), axes, keepdims=keepdims, initial=0)


def standardise(x, epsilon):
    return (x - mean(x, (-1,), True)) / np.sqrt(var(x, (-1,), True) + epsilon)


def by_channel(x, *vectors):
    return (v.reshape(-1, *[1] * (x.ndim - 2)) for v in vectors)


def group_norm(x, scale, bias, epsilon, groups):
    scale, bias = by_channel(x, scale, bias)
    grouped = x.reshape(len(x), groups, math.prod(x.shape[1:]) // groups)
    return standardise(grouped, epsilon).reshape(x.shape) * scale + bias


def batch_norm_inference(x, *vectors, epsilon):
    scale, bias, centre, variance = by_channel(x, *vectors)
    return (x - centre) / np.sqrt(variance + epsilon) * scale + bias


def product(a, b):
    """Unlike `@`, this never calls a BLAS, which may be the library on trial."""
    return np.einsum("...mk,...kn->...mn", a, b)


def matmul(a, b, transpose_a=False, transpose_b=False):
    return product(a.mT if transpose_a else a, b.mT if transpose_b else b)


def gemm(a, b, c, alpha, beta, **transposes):
    return alpha * matmul(a, b, **transposes) + (beta * c if beta else 0)


def q8_0_matmul(x, w, scales):
    weights = w.astype(x.dtype) * scales[..., None]
    return product(x, weights.reshape(len(w), x.shape[1]).T)


def q4_0_matmul(x, w, scales):
    return q8_0_matmul(x, np.concatenate([w & 15, w >> 4], -1).astype(int) - 8, scales)


def attention(q, k, v, scale, causal, **_):
    k, v = (t.repeat(q.shape[1] // t.shape[1], 1) for t in (k, v))
    scores = product(q, k.mT) * scale
    if causal:
        scores = np.where(np.tri(*scores.shape[2:], dtype=bool), scores, -np.inf)
    return product(softmax(scores, -1), v)


def cross_entropy(logits, labels, ignore_index, reduction, **_):
    counts = labels != ignore_index
    losses = np.zeros(len(labels), logits.dtype)
    losses[counts] = -log_softmax(logits, 1)[counts, labels[counts]]
    if reduction == "none":
        return losses
    return losses.sum() / losses.dtype.type(counts.sum() if reduction == "mean" else 1)


def cumsum(x, axis, exclusive, reverse):
    x = np.moveaxis(x, axis, 0)[:: -1 if reverse else 1]
    if exclusive:
        x = np.concatenate([np.zeros_like(x[:1]), x[:-1]])
    return np.moveaxis(x.cumsum(0)[:: -1 if reverse else 1], 0, axis)


def taps(x, window, fill, strides, pads_begin, pads_end, **attrs):
    """Returns [n, c, positions..., taps]. `ceil_mode` adds elements of `beyond`."""
    x = np.pad(x, [(0, 0), (0, 0), *zip(pads_begin, pads_end)], constant_values=fill)
    rank, places = len(window), []
    for i, dilation in enumerate(attrs.get("dilations", [1] * rank)):
        padded = x.shape[2 + i]
        steps = (padded - (window[i] - 1) * dilation - 1) / strides[i]
        count = (math.ceil if attrs.get("ceil_mode") else math.floor)(steps) + 1
        if attrs.get("ceil_mode") and (count - 1) * strides[i] >= padded - pads_end[i]:
            count -= 1
        starts = np.arange(count)[:, None] * strides[i]
        at = np.minimum(starts + np.arange(window[i]) * dilation, padded)
        others = [axis for axis in range(2 * rank) if axis % rank != i]
        places.append(np.expand_dims(at, others))
    x = np.pad(
        x, [(0, 0)] * 2 + [(0, 1)] * rank, constant_values=attrs.get("beyond", 0)
    )
    y = x[(..., *places)]
    return y.reshape(*y.shape[:-rank], math.prod(window))


def conv(x, w, groups, **attrs):
    parts = zip(
        np.split(taps(x, w.shape[2:], 0, **attrs), groups, 1), np.split(w, groups)
    )
    count = math.prod(w.shape[2:])
    return np.concatenate(
        [
            np.einsum("nc...t,oct->no...", a, b.reshape(*b.shape[:2], count))
            for a, b in parts
        ],
        axis=1,
    )


def depthwise_conv(x, w, **attrs):
    filters = w.reshape(len(w) * w.shape[1], 1, *w.shape[2:])
    return conv(x, filters, max(len(w), 1), **attrs)


def conv_transpose(
    x, w, strides, pads_begin, pads_end, dilations, groups, output_padding
):
    axes = zip(x.shape[2:], strides, w.shape[2:], dilations, output_padding)
    size = [(n - 1) * s + (k - 1) * d + 1 + more for n, s, k, d, more in axes]
    y = np.zeros((len(x), w.shape[1] * groups, *size), x.dtype)
    for part, a, b in zip(
        np.split(y, groups, 1), np.split(x, groups, 1), np.split(w, groups)
    ):
        for tap in np.ndindex(w.shape[2:]):
            at = zip(tap, dilations, x.shape[2:], strides)
            where = [slice(t * d, t * d + n * s, s) for t, d, n, s in at]
            part[(..., *where)] += np.einsum("nc...,co->no...", a, b[(..., *tap)])
    kept = [slice(b, n - e) for b, e, n in zip(pads_begin, pads_end, size)]
    return y[(..., *kept)]


def max_pool(x, window, **attrs):
    return taps(x, window, -np.inf, beyond=-np.inf, **attrs).max(-1)


def avg_pool(x, window, count_include_pad, **attrs):
    counts = taps(np.ones_like(x), window, int(count_include_pad), **attrs).sum(-1)
    return taps(x, window, 0, **attrs).sum(-1) / counts


def resize_linear(x, size, coordinates):
    for axis, count in enumerate(size, 2):
        i, n = np.arange(count, dtype=x.dtype), x.shape[axis]
        at = {
            "half_pixel": (i + 0.5) * n / count - 0.5,
            "align_corners": i * (n - 1) / max(count - 1, 1),
            "asymmetric": i * n / count,
        }[coordinates].clip(0, n - 1)
        share = (at % 1).reshape(-1, *[1] * (x.ndim - axis - 1))
        low, high = (x.take(f(at).astype(int), axis) for f in (np.floor, np.ceil))
        x = np.where(share == 0, low, low * (1 - share) + high * share)
    return x


def eliminate(a):
    """The determinant and the inverse of one matrix, by Gauss and Jordan."""
    n, determinant = len(a), a.dtype.type(1)
    rows = np.concatenate([a, np.eye(n, dtype=a.dtype)], 1)
    for i in range(n):
        pivot = i + abs(rows[i:, i]).argmax()
        rows[[i, pivot]] = rows[[pivot, i]]
        determinant *= rows[i, i] if pivot == i else -rows[i, i]
        if rows[i, i] == 0:
            return determinant, np.full_like(a, np.nan)
        row = rows[i] / rows[i, i]
        rows -= rows[:, i, None] * row
        rows[i] = row
    return determinant, rows[:, n:]


def of_each_matrix(a, part):
    results = [eliminate(a[i])[part] for i in np.ndindex(a.shape[:-2])]
    return np.array(results, a.dtype).reshape(a.shape if part else a.shape[:-2])


def irfft(x, odd, rank):
    lengths = *x.shape[-rank:-1], 2 * (x.shape[-1] - 1) + odd
    return np.fft.irfftn(x, lengths, range(-rank, 0))


def fft_parts(real, imag):
    y = np.fft.fft(real + 1j * imag)
    return y.real, y.imag


Reference = Callable[..., Any]

# These have one right result: the exact one, rounded once.
EXACT: dict[str, Reference] = {
    "add": np.add,
    "multiply": np.multiply,
    "argmax": np.argmax,
    "argmin": np.argmin,
    "cast": lambda x, **_: x,
    "max": lambda x, axes, keepdims: x.max(axes, keepdims=keepdims),
    "max_pool": max_pool,
    "transpose": lambda x, perm: x.transpose(perm),
}
# These are functions of a maths library, which may not blame the rounding of a step.
ONE_STEP: dict[str, Reference] = {
    **{
        name: getattr(np, name)
        for name in [
            "atan2",
            "cos",
            "divide",
            "exp",
            "expm1",
            "hypot",
            "log",
            "log1p",
            "log2",
        ]
        + ["pow", "sin", "sinh", "sqrt", "tan", "tanh"]
    },
    "erf": erf,
    "erfinv": through_mpmath(lambda x: mpmath.erfinv(x) if abs(x) <= 1 else None),
    "lgamma": through_mpmath(log_gamma),
}
# An element of these may be as far off as the worst of its neighbours.
BY_NORM: dict[str, Reference] = {
    "inv": functools.partial(of_each_matrix, part=1),
    "fft_parts": fft_parts,
}
for rank, suffix in enumerate(["", "2", "3"], 1):
    BY_NORM[f"irfft{suffix}"] = functools.partial(irfft, rank=rank)
    for name in "fft", "ifft", "rfft":
        transform = getattr(np.fft, f"{name}n")
        BY_NORM[name + suffix] = functools.partial(transform, axes=range(-rank, 0))
SEVERAL_STEPS: dict[str, Reference] = {
    "det": functools.partial(of_each_matrix, part=0),
    "elu": lambda x, alpha: np.where(x > 0, x, alpha * np.expm1(x)),
    "geglu": lambda a, b, approximate: (gelu_tanh if approximate else gelu)(a) * b,
    "hswish": lambda x: x * (np.clip(x + 3, 0, 6) / 6),
    "layer_norm": lambda x, a, b, epsilon: standardise(x, epsilon) * a + b,
    "leaky_relu": lambda x, slope: np.where(x < 0, slope * x, x),
    "linear": lambda x, w, bias: np.einsum("...k,nk->...n", x, w) + bias,
    "log_ndtr": through_mpmath(log_normal_cdf),
    "log_sigmoid": lambda x: -softplus(-x),
    "rms_norm": lambda x, a, epsilon: (
        x / np.sqrt(mean(x * x, (-1,), True) + epsilon) * a
    ),
    "silu": lambda x: x * sigmoid(x),
    "sum": lambda x, axes, keepdims: x.sum(axes, keepdims=keepdims),
    "swiglu": lambda a, b: a * sigmoid(a) * b,
} | {
    function.__name__: function
    for function in [
        *(attention, avg_pool, batch_norm_inference, conv, conv_transpose),
        *(cross_entropy, cumsum, depthwise_conv, gelu, gelu_tanh, gemm, group_norm),
        *(log_softmax, logsumexp, matmul, mean, norm, q4_0_matmul, q8_0_matmul),
        *(resize_linear, sigmoid, softmax, softplus, var),
    ]
}
REFERENCES = EXACT | ONE_STEP | BY_NORM | SEVERAL_STEPS
SUMS_OF_PRODUCTS = {
    "conv",
    "conv_transpose",
    "depthwise_conv",
    "linear",
    "matmul",
    "sum",
}
