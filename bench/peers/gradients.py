"""The reference for OP.vjp: each differentiable op in float64 torch, under autograd."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import reference
import torch
import torch.nn.functional as F
from reference import Array, Expected
from tensors import Attrs
from torch import Tensor

import ops

torch.set_num_threads(1)
Function = Callable[[list[Tensor]], list[Tensor]]


def _sigmoid(x: Tensor) -> Tensor:
    return F.logsigmoid(x).exp()


# Autograd's own rules for tanh, sigmoid, expm1 and the like cancel in the tails.
_ELEMENTWISE: dict[str, Callable[..., Tensor]] = {
    **{op: getattr(torch, op) for op in ops.UNARY + ops.BINARY if hasattr(torch, op)},
    "sigmoid": _sigmoid,
    "tanh": lambda x: 2 * _sigmoid(2 * x) - 1,
    "expm1": lambda x: x.exp() - 1,
    "log_sigmoid": F.logsigmoid,
    "softplus": lambda x: -F.logsigmoid(-x),
    "silu": lambda x: x * _sigmoid(x),
    "gelu": lambda x: x / 2 * torch.erfc(-x / math.sqrt(2)),
    "floor_divide": lambda a, b: torch.floor_divide(a.detach(), b.detach()),
    "where": torch.where,
    "clip": lambda x, low, high: torch.minimum(torch.maximum(x, low), high),
    "cast": torch.clone,
}


def _reduce(op: str, attrs: Attrs, x: Tensor) -> Tensor:
    axes = attrs["axes"]
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    count = math.prod(x.shape[axis] for axis in axes)
    lines = x.permute(kept + axes).reshape([x.shape[axis] for axis in kept] + [count])
    if op == "var":
        y = _centered(lines).square().sum(-1) / (count - attrs["correction"])
    elif op == "norm":
        y = lines.square().sum(-1).sqrt()
    elif (
        op == "prod"
    ):  # In pairs: torch.prod's rule divides by x, even after an underflow.
        y = F.pad(lines, (0, (1 << count.bit_length()) - count), value=1.0)
        while y.shape[-1] > 1:
            y = y[..., ::2] * y[..., 1::2]
        y = y[..., 0]
    elif op == "logsumexp" and count:
        peak = lines.detach().amax(-1, keepdim=True)
        y = (lines - peak).logsumexp(-1) + peak[..., 0]
    else:
        y = getattr(lines, {"max": "amax", "min": "amin"}.get(op, op))(-1)
    return (
        y.reshape([1 if i in axes else n for i, n in enumerate(x.shape)])
        if attrs["keepdims"]
        else y
    )


def _centered(x: Tensor) -> Tensor:
    once = x - x.mean(-1, keepdim=True)
    return once - once.mean(-1, keepdim=True)


def _slide(op: str, attrs: Attrs, x: Tensor, w: Any = None) -> Tensor:
    rank, strides = x.ndim - 2, attrs["strides"]
    pads = [
        p
        for pair in reversed(list(zip(attrs["pads_begin"], attrs["pads_end"])))
        for p in pair
    ]
    if op == "conv":
        conv = getattr(F, f"conv{rank}d")
        return conv(
            F.pad(x, pads), w, None, strides, 0, attrs["dilations"], attrs["groups"]
        )
    window, ceil = attrs["window"], attrs["ceil_mode"]
    spans = [
        (t - 1) * d + 1 for t, d in zip(window, attrs.get("dilations", [1] * rank))
    ]
    # torch refuses an input shorter than a window, even under ceil_mode.
    padded = F.pad(x, pads).shape[2:]
    short = [
        p
        for n, span in reversed(list(zip(padded, spans)))
        for p in (0, max(span - n, 0))
    ]
    if op == "max_pool":
        image = F.pad(F.pad(x, pads, value=-math.inf), short, value=-math.inf)
        return getattr(F, f"max_pool{rank}d")(
            image, window, strides, 0, attrs["dilations"], ceil
        )
    pool = getattr(F, f"avg_pool{rank}d")
    counted = F.pad(torch.ones_like(x), pads, value=float(attrs["count_include_pad"]))
    sums, counts = (
        pool(F.pad(t, short), window, strides, 0, ceil)
        for t in (F.pad(x, pads), counted)
    )
    return sums / counts


def forward(op: str, attrs: Attrs, inputs: list[Tensor]) -> list[Tensor]:
    """The op's floating output."""
    x, last = inputs[0], inputs[-1]
    match op:
        case _ if op in ops.ELEMENTWISE:
            y = _ELEMENTWISE[op](*inputs)
        case _ if op in ops.REDUCTIONS:
            y = _reduce(op, attrs, x)
        case "cumsum":
            y = x.movedim(attrs["axis"], -1)
            y = y.flip(-1) if attrs["reverse"] else y
            y = (F.pad(y, (1, 0))[..., :-1] if attrs["exclusive"] else y).cumsum(-1)
            y = (y.flip(-1) if attrs["reverse"] else y).movedim(-1, attrs["axis"])
        case "softmax" | "log_softmax":
            y = getattr(x, op)(attrs["axis"])
        case "layer_norm" | "rms_norm":
            y = _centered(x) if op == "layer_norm" else x
            y = (
                y
                * (y.square().mean(-1, keepdim=True) + attrs["epsilon"]).rsqrt()
                * inputs[1]
            )
            y = y + last if op == "layer_norm" else y
        case "matmul":
            y = (x.mT if attrs["transpose_a"] else x) @ (
                last.mT if attrs["transpose_b"] else last
            )
        case "conv" | "max_pool" | "avg_pool":
            y = _slide(op, attrs, *inputs)
        case "attention":
            k, v = (
                t.repeat_interleave(x.shape[1] // t.shape[1], 1) for t in inputs[1:]
            )
            scores = x @ k.mT * attrs["scale"]
            if attrs["causal"]:
                scores = scores.masked_fill(
                    torch.ones(scores.shape[2:]).triu(1).bool(), -math.inf
                )
            y = scores.softmax(-1) @ v
        case "sort":
            y = x.sort(attrs["axis"], attrs["descending"]).values
        case "top_k":
            y = x.topk(attrs["k"]).values
        case "concat":
            y = torch.cat(inputs, attrs["axis"])
        case "scatter_add":
            y = x.index_add(0, inputs[1], last)
        case _:  # A move: run it on element numbers, where 0 stands for padding.
            numbers = np.arange(1, x.numel() + 1).reshape(x.shape)
            (moved,) = reference.evaluate(
                op, attrs, [numbers, *(t.numpy() for t in inputs[1:])], math.inf
            )
            y = F.pad(x.reshape(-1), (1, 0))[torch.tensor(np.array(moved.values))]
    return [y]


def _vjp(function: Function, count: int, inputs: list[Tensor]) -> list[Tensor]:
    """The gradients of a function of the first `count` inputs; the rest are cotangents."""
    floating = [t for t in inputs[:count] if t.is_floating_point()]
    pairs = [
        (y, g)
        for y, g in zip(function(inputs[:count]), inputs[count:], strict=True)
        if y.requires_grad
    ]
    if not pairs:
        return [torch.zeros_like(t) for t in floating]
    outputs, cotangents = zip(*pairs)
    return list(
        torch.autograd.grad(
            outputs, floating, cotangents, create_graph=True, materialize_grads=True
        )
    )


def _kinks(op: str, attrs: Attrs, inputs: list[Array]) -> Any:
    """Where the op has no derivative: by result element if it is elementwise, else by x's."""
    x, last = inputs[0], inputs[-1]
    match op:
        case "abs" | "relu" | "sign":
            return x == 0
        case "maximum" | "minimum":
            return x == last
        case "clip":
            return (x == inputs[1]) | (np.maximum(x, inputs[1]) == last)
        case "pow":
            return x == 0
        case "atan2" | "hypot":
            return (x == 0) & (last == 0)
        case "remainder" | "fmod":
            return (np.fmod(x, last) == 0) | (last == 0)
        case "max" | "min":
            best = x == getattr(np, op)(x, tuple(attrs["axes"]), keepdims=True)
            return best & (best.sum(tuple(attrs["axes"]), keepdims=True) > 1)
        case "sort" | "top_k":
            lines = np.moveaxis(x, attrs.get("axis", -1), -1)
            order = lines.argsort(-1)
            equal = (
                np.diff(
                    np.take_along_axis(lines, order, -1), prepend=np.nan, append=np.nan
                )
                == 0
            )
            tied = np.take_along_axis(
                equal[..., 1:] | equal[..., :-1], order.argsort(-1), -1
            )
            return np.moveaxis(tied, -1, attrs.get("axis", -1))
        case "max_pool":
            index, inside, _, _ = reference.windows(x.shape[2:], attrs["window"], attrs)
            taps = np.where(inside, reference.gather(x, index), -np.inf)
            best = taps == taps.max(-1, keepdims=True)
            n, c, output, tap = np.nonzero(best & (best.sum(-1, keepdims=True) > 1))
            tied = np.zeros((*x.shape[:2], math.prod(x.shape[2:])), bool)
            tied[n, c, index[output, tap]] = True
            return tied.reshape(x.shape)
    return np.False_


def _may_overflow(op: str, inputs: list[Array], largest: float) -> bool:
    """A rough test of whether a gradient's sums of products can overflow."""
    peaks = [
        np.abs(x[np.isfinite(x)]).max(initial=1.0)
        for x in inputs
        if x.dtype.kind == "f"
    ]
    if op in [
        "softmax",
        "log_softmax",
        "logsumexp",
        "sum",
        "mean",
        "add",
        "subtract",
        *ops.MOVES,
    ]:
        peaks = peaks[-1:]
    elif op in ("var", "norm", "layer_norm", "rms_norm"):
        peaks.append(peaks[0])
    return bool(np.prod(peaks) * max(x.size for x in inputs) >= largest)


def evaluate(
    op: str, attrs: Attrs, inputs: list[Array], largest: float
) -> list[Expected]:
    """The outputs of OP.vjp or OP.vjp.vjp, judged only where a finite derivative exists."""
    op, order = ops.split(op)
    # OP's inputs come first, then its cotangent, then for the second order one
    # more cotangent for each of OP's floating inputs.
    floating = sum(x.dtype.kind == "f" for x in inputs)
    count = len(inputs) - 1 - (0 if order == 1 else (floating - 1) // 2)
    primals = inputs[:count]
    if inputs[count].size == 0 or (op == "conv" and primals[0].size == 0):
        return [
            Expected(np.zeros(x.shape))
            for x in inputs[: count + order - 1]
            if x.dtype.kind == "f"
        ]

    function: Function = partial(forward, op, attrs)
    for level in range(order):
        function = partial(_vjp, function, count + level)
    tensors = [torch.tensor(x, requires_grad=x.dtype.kind == "f") for x in inputs]
    gradients = [g.numpy(force=True) for g in function(tensors)]

    result = reference.evaluate(op, attrs, primals, largest)[0]
    unjudged = _kinks(op, attrs, primals)
    if op in ops.ELEMENTWISE and op not in ("where", "cast"):
        unjudged = unjudged | np.isnan(result.values) | result.unjudged
        for x in inputs:
            unjudged = unjudged | ~np.isfinite(x)
    sums = op not in ops.ELEMENTWISE or any(x.shape != inputs[0].shape for x in inputs)
    all_unjudged = (
        (sums and _may_overflow(op, inputs, largest))
        or (op not in ops.ELEMENTWISE and np.any(result.unjudged))
        or (order > 1 and np.any(unjudged))
    )
    if all_unjudged or order > 1:
        unjudged = all_unjudged
    return [
        Expected(g, ~np.isfinite(g) | _fold(np.asarray(unjudged), g.shape))
        for g in gradients
    ]


def _fold(mask: Array, shape: tuple[int, ...]) -> Array:
    """Undoes broadcasting: an element is set if any that it was broadcast to is."""
    if mask.ndim == 0:
        return mask
    mask = np.asarray(mask.any(tuple(range(mask.ndim - len(shape)))))
    return np.any(mask, tuple(i for i, n in enumerate(shape) if n == 1), keepdims=True)
