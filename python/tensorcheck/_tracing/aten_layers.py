"""PyTorch's layers. Each is a step of ours, so that it keeps its allowances."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from . import arithmetic, moves, reductions
from .arithmetic import add, multiply, settled, taken_in, widened
from .aten_table import ON_CELLS, RULES, rule, torch_dtype
from .cells import Cell
from .formula import Value

Ints = Sequence[int]


def _each(values: Ints | int, count: int) -> list[int]:
    listed = [values] if isinstance(values, int) else list(values)
    return listed * count if len(listed) == 1 else listed


def _layer(op: str, x: Value, *others: Value, **attrs: Any) -> Value:
    return settled(
        x.formula.step(op, [taken_in(one) for one in (x, *others)], x.dtype, **attrs)
    )


def _by_channel(values: Value, x: Value) -> Value:
    return moves.reshape(values, values.shape + (1,) * (x.rank - 2))


@rule("convolution", "_convolution")
def _convolution(
    x: Value,
    weight: Value,
    bias: Value | None,
    strides: Ints,
    pads: Ints,
    dilations: Ints,
    is_transposed: bool,
    output_padding: Ints,
    groups: int,
    *_: Any,
) -> Value:
    count = x.rank - 2
    attrs = {
        "strides": _each(strides, count),
        "dilations": _each(dilations, count),
        "groups": groups,
    }
    attrs |= {"pads_begin": _each(pads, count), "pads_end": _each(pads, count)}
    if is_transposed:
        attrs["output_padding"] = _each(output_padding, count)
    y = _layer("conv_transpose" if is_transposed else "conv", x, weight, **attrs)
    return y if bias is None else add(y, _by_channel(bias, y))


def _pool(
    op: str, count: int, x: Value, window: Ints, strides: Ints, pads: Ints, **attrs: Any
) -> Value:
    lead = x.shape[:-count]
    planes = moves.reshape(
        x, (*lead, *x.shape[-count:]) if len(lead) == 2 else (1, *x.shape)
    )
    attrs |= {
        "window": _each(window, count),
        "strides": _each(strides or window, count),
    }
    y = _layer(
        op, planes, pads_begin=_each(pads, count), pads_end=_each(pads, count), **attrs
    )
    return moves.reshape(y, (*lead, *y.shape[2:]))


def _max_pool(
    count: int,
    x: Value,
    window: Ints,
    strides: Ints = (),
    pads: Ints = (0,),
    dilations: Ints = (1,),
    ceil_mode: bool = False,
) -> Value:
    return _pool(
        "max_pool",
        count,
        x,
        window,
        strides,
        pads,
        dilations=_each(dilations, count),
        ceil_mode=ceil_mode,
    )


def _avg_pool(
    count: int,
    x: Value,
    window: Ints,
    strides: Ints = (),
    pads: Ints = (0,),
    ceil_mode: bool = False,
    counts_pads: bool = True,
    divisor: int | None = None,
) -> Value:
    if divisor is not None:
        raise NotImplementedError("no formula has its divisor_override")
    return _pool(
        "avg_pool",
        count,
        x,
        window,
        strides,
        pads,
        ceil_mode=ceil_mode,
        count_include_pad=counts_pads,
    )


def _adaptive_avg_pool(x: Value, sizes: Ints) -> Value:
    first = x.rank - len(sizes)
    if all(extent % size == 0 for extent, size in zip(x.shape[first:], sizes)):
        split = [
            n
            for extent, size in zip(x.shape[first:], sizes)
            for n in (size, extent // size)
        ]
        blocks = moves.reshape(x, (*x.shape[:first], *split))
        return reductions.reduce(
            "mean", blocks, range(first + 1, blocks.rank, 2), False
        )

    def pooled(part: Value, axis: int) -> Value:
        if axis == x.rank:
            return reductions.reduce("mean", part, range(first, x.rank), True)
        extent, size = x.shape[axis], sizes[axis - first]
        bins = (
            slice(i * extent // size, -(-(i + 1) * extent // size)) for i in range(size)
        )
        return moves.concat(
            [pooled(moves.sliced(part, axis, one), axis + 1) for one in bins], axis
        )

    return pooled(x, first)


def _nearest(
    mode: str, x: Value, sizes: Ints | None, factors: Sequence[float] | None
) -> Value:
    # Which element is nearest hangs on PyTorch's own roundings, so it is asked.
    shape = x.shape[2:]
    places = torch.arange(math.prod(shape), dtype=torch.float64).reshape(1, 1, *shape)
    picked = torch.nn.functional.interpolate(places, sizes, factors, mode)[0, 0]
    index = x.formula.literal(picked.numpy(), "i64")
    return x.formula.step("take", [_planes(x), index], x.dtype, axis=2)


for count in (1, 2, 3):
    RULES[f"upsample_nearest{count}d.vec"] = functools.partial(_nearest, "nearest")
    RULES[f"_upsample_nearest_exact{count}d.vec"] = functools.partial(
        _nearest, "nearest-exact"
    )

    RULES[f"max_pool{count}d"] = functools.partial(_max_pool, count)
    RULES[f"avg_pool{count}d"] = functools.partial(_avg_pool, count)
    RULES[f"adaptive_avg_pool{count}d"] = _adaptive_avg_pool


def _affine(
    x: Value, count: int, weight: Value | None, bias: Value | None
) -> list[Value]:
    return [
        arithmetic.full(x.formula, (count,), usual, x.dtype)
        if given is None
        else moves.flatten(given)
        for given, usual in ((weight, 1), (bias, 0))
    ]


def _rows(x: Value, shape: Ints) -> Value:
    if x.shape[x.rank - len(shape) :] != tuple(shape):
        raise ValueError(f"the shape {x.shape} does not end in {tuple(shape)}")
    return moves.reshape(x, (*x.shape[: x.rank - len(shape)], math.prod(shape)))


@rule("layer_norm")
def _layer_norm(
    x: Value,
    shape: Ints,
    weight: Value | None = None,
    bias: Value | None = None,
    epsilon: float = 1e-5,
    *_: Any,
) -> Value:
    rows = _rows(x, shape)
    y = _layer(
        "layer_norm",
        rows,
        *_affine(x, rows.shape[-1], weight, bias),
        epsilon=float(epsilon),
    )
    return moves.reshape(y, x.shape)


@rule("rms_norm")
def _rms_norm(
    x: Value, shape: Ints, weight: Value | None = None, epsilon: float | None = None
) -> Value:
    rows = _rows(x, shape)
    if epsilon is None:
        epsilon = torch.finfo(torch_dtype(widened(x).dtype)).eps
    ones = arithmetic.full(x.formula, rows.shape[-1:], 1, x.dtype)
    y = _layer("rms_norm", rows, ones, epsilon=float(epsilon))
    return moves.reshape(
        y if weight is None else multiply(y, moves.flatten(weight)), x.shape
    )


def _planes(x: Value) -> Value:
    return moves.reshape(x, (*x.shape[:2], math.prod(x.shape[2:])))


@rule("group_norm")
def _group_norm(
    x: Value,
    groups: int,
    weight: Value | None = None,
    bias: Value | None = None,
    epsilon: float = 1e-5,
    *_: Any,
) -> Value:
    affine = _affine(x, x.shape[1], weight, bias)
    return moves.reshape(
        _layer(
            "group_norm", _planes(x), *affine, groups=groups, epsilon=float(epsilon)
        ),
        x.shape,
    )


def _track(running: Cell | None, observed: Value, momentum: float) -> None:
    if running is not None:
        old = widened(running.read())
        new = add(multiply(old, 1 - momentum), multiply(observed, momentum))
        running.write(
            old.formula.step(
                "detached", [settled(new, running.read().dtype)], running.read().dtype
            )
        )


def _channel_norm(
    by_image: bool,
    _: Any,
    image: Cell,
    weight: Cell | None,
    bias: Cell | None,
    mean: Cell | None,
    variance: Cell | None,
    is_training: bool,
    momentum: float,
    epsilon: float,
    *__: Any,
) -> Cell:
    x = _planes(image.read())
    affine = _affine(
        x, x.shape[1], *(one.read() if one else None for one in (weight, bias))
    )
    if mean and variance and not is_training:
        y = _layer(
            "batch_norm_inference",
            x,
            *affine,
            mean.read(),
            variance.read(),
            epsilon=float(epsilon),
        )
    elif by_image:
        y = _layer("group_norm", x, *affine, groups=x.shape[1], epsilon=float(epsilon))
    else:
        y = _layer("batch_norm", x, *affine, epsilon=float(epsilon))
    if is_training and (mean or variance):
        wide = widened(x)
        spread = reductions.variance(wide, [2] if by_image else [0, 2], False, 1)
        _track(mean, reductions.reduce("mean", wide, [0, 2], False), momentum)
        _track(
            variance,
            reductions.reduce("mean", spread, 0, False) if by_image else spread,
            momentum,
        )
    return Cell(moves.reshape(y, image.read().shape))


ON_CELLS["batch_norm"] = functools.partial(_channel_norm, False)
ON_CELLS["instance_norm"] = functools.partial(_channel_norm, True)


@rule("scaled_dot_product_attention")
def _attention(
    q: Value,
    k: Value,
    v: Value,
    mask: Value | None = None,
    chance: float = 0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Value:
    if chance > 0:
        raise NotImplementedError("its dropout is random")
    rank = max(q.rank, k.rank, v.rank, 3)
    own = [moves.reshape(x, (1,) * (rank - x.rank) + x.shape) for x in (q, k, v)]
    batch = np.broadcast_shapes(*(x.shape[:-3] for x in own))
    (heads,) = (
        own[0].shape[-3:-2]
        if enable_gqa
        else np.broadcast_shapes(*(x.shape[-3:-2] for x in own))
    )

    def of_rank_4(x: Value, *last: int) -> Value:
        return moves.reshape(
            moves.broadcast(x, (*batch, *last)), (math.prod(batch), *last)
        )

    args = [
        of_rank_4(x, x.shape[-3] if enable_gqa else heads, *x.shape[-2:]) for x in own
    ]
    op = "attention"
    if mask is not None:
        op = "masked_attention" if mask.dtype == "bool" else "biased_attention"
        args.append(of_rank_4(mask, heads, q.shape[-2], k.shape[-2]))
    y = _layer(
        op,
        *args,
        causal=is_causal,
        scale=q.shape[-1] ** -0.5 if scale is None else float(scale),
    )
    return moves.reshape(
        y, (*batch, *y.shape[1:])[rank - max(q.rank, k.rank, v.rank) :]
    )


@rule("glu")
def _glu(x: Value, axis: int = -1) -> Value:
    axis = moves.axis_of(axis, x.rank)
    half = x.shape[axis] // 2
    gate = arithmetic.of("sigmoid", moves.sliced(x, axis, slice(half, None)))
    return multiply(moves.sliced(x, axis, slice(half)), gate)
