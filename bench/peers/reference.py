"""Every core op in NumPy, in float64, complex128 or wrapping 64-bit integers."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special
from tensors import Attrs, Shape, kind

import ops

Array = np.ndarray


@dataclass
class Expected:
    values: Any
    unjudged: Any = False  # Broadcasts to the values.


def _sigmoid(x: Array) -> Array:
    return np.exp(-np.logaddexp(0, -x))


def _whole(function: Callable[[Array], Array]) -> Callable[[Array], Array]:
    return lambda x: function(x) if x.dtype.kind == "f" else x


_ELEMENTWISE: dict[str, Callable[..., Any]] = {
    **{op: getattr(np, op) for op in ops.UNARY + ops.BINARY if hasattr(np, op)},
    **{op: _whole(getattr(np, op)) for op in ("floor", "ceil", "trunc")},
    "round": _whole(np.rint),
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "erf": special.erf,
    "erfc": special.erfc,
    "relu": lambda x: np.maximum(x, 0),
    "sigmoid": _sigmoid,
    "log_sigmoid": lambda x: -np.logaddexp(0, -x),
    "softplus": lambda x: np.logaddexp(0, x),
    "silu": lambda x: x * _sigmoid(x),
    "gelu": lambda x: x * special.ndtr(x),
    # np.power takes a square root for a lone 0.5, which is wrong at -inf.
    "pow": lambda a, b: np.float_power(a, b) if a.dtype.kind == "f" else np.power(a, b),
    "where": np.where,
    "clip": lambda x, low, high: np.minimum(np.maximum(x, low), high),
}


def _size(x: Array) -> Array:
    """|x|, with 0 for what is not finite: the terms of a sum that may overflow."""
    return np.where(np.isfinite(x), np.abs(x), 0).astype(np.float64)


def _mean(x: Array, axes: Any, keepdims: bool = True) -> Array:
    count = math.prod(x.shape[axis] for axis in np.ravel(axes).astype(int))
    return x.sum(axes, keepdims=keepdims) / np.float64(count)


def _centered(x: Array, axes: Any) -> Array:
    once = x - _mean(x, axes)
    return once - _mean(once, axes)  # Takes out the first mean's rounding error.


def _shifted(x: Array, axes: Any) -> tuple[Array, Array]:
    peak = x.max(axes, keepdims=True, initial=-np.inf)
    peak = np.where(np.isfinite(peak), peak, 0)
    return x - peak, peak


def windows(
    spatial: Shape, window: Shape, attrs: Attrs
) -> tuple[Array, Array, Array, Shape]:
    """By [output, tap]: the flat input index, whether it is in the input, and whether
    it is in the padded input; then the output's spatial shape."""
    positions = ops.window_positions(spatial, window, attrs)
    rank = len(spatial)
    index, inside, padded = np.zeros((), np.int64), np.array(True), np.array(True)
    for axis, (p, n) in enumerate(zip(positions, spatial)):
        p = np.expand_dims(p, [i for i in range(2 * rank) if i % rank != axis])
        index = index * n + np.clip(p, 0, n - 1)
        inside = inside & (p >= 0) & (p < n)
        padded = padded & (p < n + attrs["pads_end"][axis])
    flat = (-1, math.prod(window))
    return (
        index.reshape(flat),
        inside.reshape(flat),
        padded.reshape(flat),
        index.shape[:rank],
    )


def gather(x: Array, index: Array) -> Array:
    return x.reshape(*x.shape[:2], math.prod(x.shape[2:]))[:, :, index]


class _Reference:
    def __init__(self, op: str, attrs: Attrs, largest: float) -> None:
        self.op, self.attrs, self.largest = op, attrs, largest

    def linear(self, function: Callable[..., Array], *inputs: Array) -> Expected:
        """A sum of products: unjudged where some order of summation overflows."""
        if inputs[0].dtype.kind in "iu":
            return Expected(function(*inputs))
        return Expected(
            function(*inputs), function(*map(_size, inputs)) >= self.largest
        )

    def elementwise(self, *inputs: Array) -> Expected:
        op, a, b = self.op, inputs[0], inputs[-1]
        if a.dtype.kind == "c" and op not in ops.PREDICATES:
            values = np.asarray(
                _ELEMENTWISE[op](*(x.astype(np.clongdouble) for x in inputs))
            )
            values = values.astype(np.float64 if op == "abs" else np.complex128)
            unjudged = ~(np.isfinite(a) & np.isfinite(b))
            if op in ("multiply", "square"):
                unjudged = unjudged | (np.abs(a) * np.abs(b) >= self.largest)
            return Expected(values, unjudged)
        result = Expected(_ELEMENTWISE[op](*inputs))
        if op in ("silu", "gelu"):
            result.unjudged = a == -np.inf
        elif op == "floor_divide":
            result.unjudged = np.isinf(a) | (np.isinf(b) & (np.sign(a) == -np.sign(b)))
        elif op == "remainder" and a.dtype.kind == "f":
            result.unjudged = np.isinf(b) & (np.sign(a) == -np.sign(b))
        return result

    def cast(self, x: Array) -> Expected:
        to = self.attrs["to"]
        if to == "bool":
            return Expected(x != 0)
        if x.dtype.kind == "f" and kind(to) in "iu":
            return Expected(x.astype(np.int64 if kind(to) == "i" else np.uint64))
        return Expected(x)

    def reduction(self, x: Array) -> Expected:
        op, axes, keep = self.op, tuple(self.attrs["axes"]), self.attrs["keepdims"]
        count = math.prod(x.shape[axis] for axis in axes)

        def total(terms: Array) -> Array:
            return np.sum(terms, axes, keepdims=keep)

        if op in ("max", "min", "all", "any"):
            return Expected(getattr(np, op)(x, axes, keepdims=keep))
        if op == "prod":
            result = Expected(np.prod(x, axes, keepdims=keep))
            if x.dtype.kind in "fc":
                logs, bound = (
                    np.log(np.where(_size(x) > 0, _size(x), 1)),
                    math.log(self.largest),
                )
                up, down = total(np.maximum(logs, 0)), total(np.maximum(-logs, 0))
                grows = (up > 0) | (total(np.isinf(x)) > 0)
                result.unjudged = (up >= bound) | ((down >= bound - 2) & grows)
            return result
        if op == "logsumexp":
            shifted, peak = _shifted(x, axes)
            return Expected(np.log(total(np.exp(shifted))) + total(peak))
        overflows = total(_size(x)) >= self.largest
        if op in ("sum", "mean"):
            values = total(x) if op == "sum" else total(x) / np.float64(count)
            return Expected(values, overflows & (x.dtype.kind in "fc"))
        terms = x if op == "norm" else _centered(x, axes)
        overflows = overflows | (total(_size(terms) ** 2) >= self.largest)
        if op == "norm":
            return Expected(np.sqrt(total(terms * terms)), overflows)
        freedom = np.float64(count - self.attrs["correction"])
        return Expected(total(terms * terms) / freedom, overflows | (freedom <= 0))

    def arg_reduction(self, x: Array) -> Expected:
        return Expected(
            getattr(np, self.op)(x, self.attrs["axis"], keepdims=self.attrs["keepdims"])
        )

    def cumsum(self, x: Array) -> Expected:
        def scan(terms: Array) -> Array:
            axis, step = self.attrs["axis"], -1 if self.attrs["reverse"] else 1
            sums = np.cumulative_sum(
                np.moveaxis(terms, axis, 0)[::step], axis=0, include_initial=True
            )
            return np.moveaxis(
                (sums[:-1] if self.attrs["exclusive"] else sums[1:])[::step], 0, axis
            )

        return self.linear(scan, x)

    def softmax(self, x: Array) -> Expected:
        axis = self.attrs["axis"]
        shifted, _ = _shifted(x, axis)
        total = np.exp(shifted).sum(axis, keepdims=True)
        unjudged = (x == -np.inf).all(axis, keepdims=True) | (x == np.inf).any(
            axis, keepdims=True
        )
        return Expected(
            np.exp(shifted) / total
            if self.op == "softmax"
            else shifted - np.log(total),
            unjudged,
        )

    def normalization(self, x: Array, scale: Array, bias: Any = 0) -> Expected:
        terms = _centered(x, -1) if self.op == "layer_norm" else x
        scaled = (
            terms / np.sqrt(_mean(terms * terms, -1) + self.attrs["epsilon"]) * scale
        )
        sums = (_size(terms) ** 2 + _size(x)).sum(-1, keepdims=True)
        products = np.maximum(np.abs(terms), np.abs(scaled / scale)) * _size(scale)
        return Expected(
            scaled + bias, (sums >= self.largest) | (products >= self.largest)
        )

    def matmul(self, a: Array, b: Array) -> Expected:
        left = "km" if self.attrs["transpose_a"] else "mk"
        right = "nk" if self.attrs["transpose_b"] else "kn"
        return self.linear(
            lambda *ab: _contract(f"...{left},...{right}->...mn", *ab), a, b
        )

    def conv(self, x: Array, w: Array) -> Expected:
        index, inside, _, spatial = windows(x.shape[2:], w.shape[2:], self.attrs)
        n, o, groups = len(x), len(w), self.attrs["groups"]
        filters = w.reshape(groups, o // groups, w.shape[1], index.shape[1])

        def correlate(image: Array, weights: Array) -> Array:
            patches = np.where(inside, gather(image, index), 0)
            patches = patches.reshape(n, groups, w.shape[1], *index.shape)
            return _contract("ngcpt,goct->ngop", patches, weights).reshape(
                n, o, *spatial
            )

        result = self.linear(correlate, x, filters)
        on_padding = (~np.isfinite(filters)).any(2) @ ~inside.T
        result.unjudged = result.unjudged | on_padding.reshape(o, *spatial)
        return result

    def pool(self, x: Array) -> Expected:
        index, inside, padded, spatial = windows(
            x.shape[2:], self.attrs["window"], self.attrs
        )
        shape = x.shape[:2] + spatial
        if (
            self.op == "max_pool"
        ):  # Padding reads as another element of the same window.
            first = np.take_along_axis(index, inside.argmax(1)[:, None], 1)
            return Expected(
                gather(x, np.where(inside, index, first)).max(-1).reshape(shape)
            )
        result = self.linear(
            lambda v: np.where(inside, gather(v, index), 0).sum(-1).reshape(shape), x
        )
        result.values /= (
            (padded if self.attrs["count_include_pad"] else inside)
            .sum(-1)
            .reshape(spatial)
        )
        return result

    def attention(self, q: Array, k: Array, v: Array) -> Expected:
        k, v = (np.repeat(t, q.shape[1] // t.shape[1], axis=1) for t in (k, v))
        scale, m, n = self.attrs["scale"], q.shape[2], k.shape[2]
        seen = (
            np.tri(m, n, dtype=bool) if self.attrs["causal"] else np.ones((m, n), bool)
        )
        weights = np.exp(_shifted(np.where(seen, q @ k.mT * scale, -np.inf), -1)[0])
        scores = np.where(seen, np.abs(q) @ np.abs(k).mT * max(abs(scale), 1), 0)
        overflows = (scores >= self.largest).any(-1, keepdims=True) | (
            seen @ np.abs(v) >= self.largest
        )
        return Expected(weights / weights.sum(-1, keepdims=True) @ v, overflows)

    def sort(self, x: Array) -> Expected:
        values = np.sort(x, self.attrs["axis"])
        return Expected(
            np.flip(values, self.attrs["axis"]) if self.attrs["descending"] else values
        )

    def scatter_add(self, x: Array, indices: Array, updates: Array) -> Expected:
        def scatter(base: Array, terms: Array) -> Array:
            result = base.copy()
            np.add.at(result, indices, terms)
            return result

        return self.linear(scatter, x, updates)

    def move(self, x: Array, *others: Array) -> Expected:
        attrs = self.attrs
        match self.op:
            case "transpose":
                x = x.transpose(attrs["perm"])
            case "concat":
                x = np.concatenate([x, *others], attrs["axis"])
            case "pad" if x.ndim:
                x = np.pad(
                    x, list(zip(attrs["pads_begin"], attrs["pads_end"])), attrs["mode"]
                )
            case "slice":
                x = x[tuple(map(slice, attrs["begin"], attrs["end"], attrs["step"]))]
            case "take":
                x = np.take(x, others[0], attrs["axis"])
        return Expected(x)


def _contract(subscripts: str, a: Array, b: Array) -> Array:
    # BLAS, which `optimize` brings in, may skip a 0 that meets a NaN.
    fast = a.size * b.size > 1 << 16 and bool(
        np.isfinite(a).all() and np.isfinite(b).all()
    )
    return np.einsum(subscripts, a, b, optimize=fast)


_METHODS: dict[str, Callable[..., Expected]] = {
    **dict.fromkeys(ops.MOVES, _Reference.move),
    **dict.fromkeys(ops.ELEMENTWISE, _Reference.elementwise),
    **dict.fromkeys(ops.REDUCTIONS, _Reference.reduction),
    **dict.fromkeys(["argmax", "argmin"], _Reference.arg_reduction),
    **dict.fromkeys(["softmax", "log_softmax"], _Reference.softmax),
    **dict.fromkeys(["layer_norm", "rms_norm"], _Reference.normalization),
    **dict.fromkeys(["max_pool", "avg_pool"], _Reference.pool),
    **{
        op: getattr(_Reference, op)
        for op in [
            "cast",
            "cumsum",
            "matmul",
            "conv",
            "attention",
            "sort",
            "scatter_add",
        ]
    },
}


def evaluate(
    op: str, attrs: Attrs, inputs: list[Array], largest: float
) -> list[Expected]:
    """The op's outputs for widened inputs. Intermediate results overflow at `largest`."""
    if op == "top_k":
        order = np.argsort(inputs[0], -1)[..., ::-1][..., : attrs["k"]]
        return [Expected(np.take_along_axis(inputs[0], order, -1)), Expected(order)]
    result = _METHODS[op](_Reference(op, attrs, largest), *inputs)
    if inputs[0].dtype.kind == "c" and op not in [*ops.MOVES, "cast"]:
        # Which part of a complex infinity is NaN depends on the formula.
        result.unjudged = result.unjudged | ~(np.abs(result.values) < largest)
    return [result]
