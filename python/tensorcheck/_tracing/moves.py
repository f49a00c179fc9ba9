"""Steps that move elements, whatever the framework."""

import math
from collections.abc import Sequence

from .formula import Shape, Value


def axis_of(axis: int, rank: int) -> int:
    if not -max(rank, 1) <= axis < max(rank, 1):
        raise IndexError(f"there is no axis {axis} among {rank}")
    return axis % max(rank, 1)


def with_extent(shape: Shape, axis: int, *extents: int) -> Shape:
    return (*shape[:axis], *extents, *shape[axis + 1 :])


def reshape(x: Value, shape: Sequence[int]) -> Value:
    if tuple(shape) == x.shape:
        return x
    return x.formula.step("view", [x], x.dtype, shape=list(shape))


def flatten(x: Value) -> Value:
    return reshape(x, [x.size])


def broadcast(x: Value, shape: Sequence[int]) -> Value:
    if tuple(shape) == x.shape:
        return x
    return x.formula.step("broadcast_to", [x], x.dtype, shape=list(shape))


def transpose(x: Value, order: Sequence[int]) -> Value:
    if list(order) == list(range(x.rank)):
        return x
    return x.formula.step("transpose", [x], x.dtype, perm=list(order))


def inverse_order(order: Sequence[int]) -> list[int]:
    return sorted(range(len(order)), key=order.__getitem__)


def swapped(rank: int, a: int, b: int) -> list[int]:
    order = list(range(rank))
    order[a], order[b] = order[b], order[a]
    return order


def flip(x: Value, axes: Sequence[int]) -> Value:
    own = sorted(axis_of(axis, x.rank) for axis in axes)
    return x.formula.step("flip", [x], x.dtype, axes=own) if own and x.rank else x


def sliced(x: Value, axis: int, part: slice) -> Value:
    kept = range(x.shape[axis])[part]
    if kept.step < 0:
        ahead = kept[::-1] if kept else range(0)
        return flip(sliced(x, axis, slice(ahead.start, ahead.stop, ahead.step)), [axis])
    if len(kept) == x.shape[axis]:
        return x
    begin, end = (kept[0], kept[-1] + 1) if kept else (0, 0)
    return x.formula.step(
        "slice_axis", [x], x.dtype, axis=axis, begin=begin, end=end, step=kept.step
    )


def concat(parts: Sequence[Value], axis: int) -> Value:
    axis = axis_of(axis, parts[0].rank)
    parts = [x for x in parts if x.shape[axis] > 0] or parts[:1]
    if len(parts) == 1:
        return parts[0]
    return parts[0].formula.step("concat", parts, parts[0].dtype, axis=axis)


def stack(parts: Sequence[Value], axis: int) -> Value:
    axis = axis_of(axis, parts[0].rank + 1)
    return concat(
        [reshape(x, (*x.shape[:axis], 1, *x.shape[axis:])) for x in parts], axis
    )


def tile(x: Value, times: Sequence[int]) -> Value:
    rank = max(x.rank, len(times))
    x = reshape(x, (1,) * (rank - x.rank) + x.shape)
    return x.formula.step(
        "tile", [x], x.dtype, multiples=[1] * (rank - len(times)) + list(times)
    )


def repeat(x: Value, times: int, axis: int) -> Value:
    outer, inner = math.prod(x.shape[: axis + 1]), math.prod(x.shape[axis + 1 :])
    copies = broadcast(reshape(x, (outer, 1, inner)), (outer, times, inner))
    return reshape(copies, with_extent(x.shape, axis, x.shape[axis] * times))


def roll(x: Value, shift: int, axis: int) -> Value:
    cut = -shift % max(x.shape[axis], 1)
    return concat(
        [sliced(x, axis, slice(cut, None)), sliced(x, axis, slice(cut))], axis
    )


def diagonal(x: Value, offset: int, first: int, second: int) -> Value:
    axes = {"axis1": axis_of(first, x.rank), "axis2": axis_of(second, x.rank)}
    return x.formula.step("diagonal", [x], x.dtype, offset=offset, **axes)


def padded(x: Value, pads: Sequence[tuple[int, int]], fill: Value) -> Value:
    """A pad below 0 takes elements away."""
    for axis, (before, after) in enumerate(pads):
        x = sliced(x, axis, slice(max(-before, 0), x.shape[axis] + min(after, 0)))
        first, last = (
            broadcast(fill, with_extent(x.shape, axis, max(n, 0)))
            for n in (before, after)
        )
        x = concat([first, x, last], axis)
    return x


def mirrored(x: Value, pads: Sequence[tuple[int, int]], mode: str) -> Value:
    begin, end = map(list, zip(*pads))
    return x.formula.step(
        "pad", [x], x.dtype, pads_begin=begin, pads_end=end, mode=mode
    )
