"""Steps that indices steer."""

import math
from collections.abc import Sequence

import numpy as np

from . import arithmetic, moves
from .formula import IndexUse, Shape, Value

Indices = Sequence[Value | None]  # None takes the whole axis.


def as_index(index: Value, extent: int, overwrites: bool = False) -> Value:
    written = index.formula.steps.get(index.number, {}).get("tensor", {})
    if any(not -extent <= place < extent for place in written.get("values", ())):
        raise IndexError(f"an index is out of range for the extent {extent}")
    index.formula.index_uses.append(IndexUse(index.number, extent, overwrites))
    return index


def take(x: Value, index: Value, axis: int) -> Value:
    return x.formula.step(
        "take", [x, as_index(index, x.shape[axis])], x.dtype, axis=axis
    )


def take_along(x: Value, index: Value, axis: int) -> Value:
    return x.formula.step(
        "take_along", [x, as_index(index, x.shape[axis])], x.dtype, axis=axis
    )


def put(
    op: str,
    x: Value,
    index: Value,
    updates: Value,
    axis: int,
    reduce: str,
    includes_self: bool = True,
) -> Value:
    """op is put or put_along."""
    args = [
        x,
        as_index(index, x.shape[axis], reduce == "set"),
        arithmetic.cast(updates, x.dtype),
    ]
    y = x.formula.step(
        op, args, x.dtype, axis=axis, reduce=reduce, includes_self=includes_self
    )
    return arithmetic.settled(y) if reduce in ("sum", "prod") else y


def one_hot(index: Value, count: int) -> Value:
    column = moves.reshape(as_index(index, count), (*index.shape, 1))
    return arithmetic.elementwise(
        "equal", [column, arithmetic.positions(index.formula, count)], "i64"
    )


def nonzero(mask: Value, operation: str) -> list[Value]:
    places = np.nonzero(mask.formula.concrete(mask, operation))
    return [mask.formula.literal(along, "i64") for along in places]


def _without_masks(x: Value, indices: Indices) -> list[Value | None]:
    plain: list[Value | None] = []
    for index in indices:
        if index is None or index.dtype != "bool":
            plain.append(index)
        elif index.shape != x.shape[len(plain) : len(plain) + index.rank]:
            raise IndexError(
                f"a mask of the shape {index.shape} does not fit {x.shape}"
            )
        else:
            plain += nonzero(index, "indexing by a mask")
    if len(plain) > x.rank:
        raise IndexError(f"there are too many indices for the shape {x.shape}")
    return plain


class _Picking:
    """Advanced indexing, as one index into the picked axes once those come first."""

    def __init__(self, x: Value, indices: Indices, overwrites: bool) -> None:
        picked = {
            i: index
            for i, index in enumerate(_without_masks(x, indices))
            if index is not None
        }
        axes = list(picked)
        rest = [axis for axis in range(x.rank) if axis not in picked]
        self.order = axes + rest
        self.rest: Shape = tuple(x.shape[axis] for axis in rest)
        self.rows = moves.reshape(
            moves.transpose(x, self.order),
            (math.prod(x.shape[axis] for axis in axes), *self.rest),
        )
        self.index = as_index(picked[axes[0]], x.shape[axes[0]], overwrites)
        for axis in axes[1:]:
            extent = x.shape[axis]
            own = arithmetic.elementwise(
                "remainder", [as_index(picked[axis], extent, overwrites), extent], "i64"
            )
            before = arithmetic.elementwise("multiply", [self.index, extent], "i64")
            self.index = arithmetic.add(before, own)
        # The indices' axes take the place of the picked ones, if those are together.
        lead = axes[0] if axes[-1] - axes[0] == len(axes) - 1 else 0
        count = self.index.rank
        others = range(count, count + len(rest))
        self.result_order = [*others[:lead], *range(count), *others[lead:]]


def index(x: Value, indices: Indices) -> Value:
    picking = _Picking(x, indices, False)
    y = x.formula.step("take", [picking.rows, picking.index], x.dtype, axis=0)
    return moves.transpose(y, picking.result_order)


def index_put(x: Value, indices: Indices, updates: Value, reduce: str) -> Value:
    masks = [i for i, index in enumerate(indices) if index is not None]
    mask = indices[masks[0]]
    if len(masks) == 1 and mask and mask.dtype == "bool" and updates.size == 1:
        after = x.rank - masks[0] - mask.rank
        one = arithmetic.cast(moves.reshape(updates, ()), x.dtype)
        new = one if reduce == "set" else arithmetic.add(x, one)
        return arithmetic.where(
            moves.reshape(mask, mask.shape + (1,) * after), new, x, x.dtype
        )
    picking = _Picking(x, indices, reduce == "set")
    shape = (*picking.index.shape, *picking.rest)
    given = fitted(
        arithmetic.cast(updates, x.dtype),
        [shape[axis] for axis in picking.result_order],
    )
    given = moves.transpose(given, moves.inverse_order(picking.result_order))
    args = [
        picking.rows,
        moves.flatten(picking.index),
        moves.reshape(given, (picking.index.size, *picking.rest)),
    ]
    y = x.formula.step("put", args, x.dtype, axis=0, reduce=reduce)
    y = moves.reshape(
        y if reduce == "set" else arithmetic.settled(y),
        [x.shape[axis] for axis in picking.order],
    )
    return moves.transpose(y, moves.inverse_order(picking.order))


def fitted(x: Value, shape: Sequence[int]) -> Value:
    """Broadcasts what is assigned, which may have more leading axes of extent 1."""
    return moves.broadcast(
        moves.reshape(x, x.shape[max(x.rank - len(shape), 0) :]), shape
    )


def take_along_broadcast(x: Value, index: Value, axis: int) -> Value:
    common = np.broadcast_shapes(
        *(moves.with_extent(one.shape, axis, 1) for one in (x, index))
    )
    x, index = (
        moves.broadcast(one, moves.with_extent(common, axis, one.shape[axis]))
        for one in (x, index)
    )
    return take_along(x, index, axis)
