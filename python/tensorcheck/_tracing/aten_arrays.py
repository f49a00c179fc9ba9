"""PyTorch's operations that make, view, move and index tensors."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import arithmetic, dtypes, indexing, moves, reductions
from .arithmetic import Operand, cast
from .aten_table import FACTORIES, ON_CELLS, dtype_of_number, our_dtype, promoted, rule
from .cells import Cell, View
from .formula import Formula, Value
from .moves import axis_of

REDUCTIONS = {
    "add": "sum",
    "multiply": "prod",
    "amax": "max",
    "amin": "min",
    "sum": "sum",
    "prod": "prod",
}


def _dtype(given: Any, usual: str) -> str:
    return usual if given is None else our_dtype(given)


def _filled(
    formula: Formula, shape: Sequence[int], fill: float | None, dtype: str
) -> Value:
    """What is never written is NaN, and so is left unjudged."""
    if fill is None:
        fill = math.nan if dtypes.is_float(dtype) else 0
    return arithmetic.full(formula, shape, fill, dtype)


def _add_factories(name: str, fill: float | None) -> None:
    @rule(name, table=FACTORIES)
    def make(
        formula: Formula, shape: Sequence[int], dtype: Any = None, **_: Any
    ) -> Value:
        return _filled(formula, shape, fill, _dtype(dtype, dtype_of_number(0.0)))

    @rule(f"{name}_like", f"new_{name}")
    def make_like(
        x: Value, shape: Sequence[int] | None = None, dtype: Any = None, **_: Any
    ) -> Value:
        return _filled(
            x.formula, x.shape if shape is None else shape, fill, _dtype(dtype, x.dtype)
        )


_add_factories("empty", None)
_add_factories("zeros", 0)
_add_factories("ones", 1)


@rule("full", table=FACTORIES)
def _full(
    formula: Formula, shape: Sequence[int], fill: float, dtype: Any = None, **_: Any
) -> Value:
    return _filled(formula, shape, fill, _dtype(dtype, dtype_of_number(fill)))


@rule("scalar_tensor", table=FACTORIES)
def _scalar_tensor(formula: Formula, fill: float, dtype: Any = None, **_: Any) -> Value:
    return _filled(formula, (), fill, _dtype(dtype, dtype_of_number(0.0)))


@rule("new_full")
def _new_full(
    x: Value, shape: Sequence[int], fill: float, dtype: Any = None, **_: Any
) -> Value:
    return _filled(x.formula, shape, fill, _dtype(dtype, x.dtype))


@rule("full_like", "fill", "zero")
def _full_like(x: Value, fill: Operand = 0, dtype: Any = None, **_: Any) -> Value:
    if isinstance(fill, Value):
        return moves.broadcast(cast(fill, x.dtype), x.shape)
    return _new_full(x, x.shape, fill, dtype)


@rule("arange", table=FACTORIES)
def _arange(formula: Formula, *limits: float, dtype: Any = None, **_: Any) -> Value:
    start, end, step = (0, limits[0], 1) if len(limits) == 1 else (*limits, 1)[:3]
    return arithmetic.arange(
        formula, start, end, step, _dtype(dtype, promoted(*limits))
    )


@rule("_to_copy")
def _to_copy(x: Value, dtype: Any = None, **_: Any) -> Value:
    return cast(x, _dtype(dtype, x.dtype))


@rule("copy")
def _copy(x: Value, source: Operand, *_: Any) -> Value:
    return _full_like(x, source)


@rule("_local_scalar_dense", "item")
def _item(x: Value) -> Any:
    return x.formula.concrete(x, "item()").item()


# A view's rule gets the shape of its result first.
@rule(
    "view.default",
    "_unsafe_view",
    "_reshape_alias",
    "unsqueeze",
    "squeeze",
    "alias",
    table=ON_CELLS,
)
def _view(shape: Sequence[int], x: Cell, *_: Any) -> Cell:
    return x.reshaped(shape)


@rule("detach", table=ON_CELLS)
def _detach(_: Any, x: Cell) -> Cell:
    return View(
        x,
        lambda own: own.formula.step("detached", [own], own.dtype),
        lambda _, part: part,
    )


@rule("expand", table=ON_CELLS)
def _expand(shape: Sequence[int], x: Cell, *_: Any, **__: Any) -> Cell:
    return View(x, lambda own: moves.broadcast(arithmetic.taken_in(own), shape))


@rule("permute", table=ON_CELLS)
def _permute(shape: Sequence[int], x: Cell, order: Sequence[int]) -> Cell:
    return x.transposed([axis_of(axis, len(shape)) for axis in order])


@rule("transpose", "t", table=ON_CELLS)
def _transpose(shape: Sequence[int], x: Cell, a: int = 0, b: int = -1) -> Cell:
    return x.transposed(moves.swapped(len(shape), a, b) if shape else [])


@rule("slice", table=ON_CELLS)
def _slice(
    shape: Sequence[int],
    x: Cell,
    axis: int = 0,
    start: int | None = None,
    end: int | None = None,
    step: int = 1,
) -> Cell:
    return x.sliced(axis_of(axis, len(shape)), slice(start, end, step))


@rule("select", table=ON_CELLS)
def _select(shape: Sequence[int], x: Cell, axis: int, place: int) -> Cell:
    return x.selected(axis_of(axis, len(shape) + 1), place)


@rule("diagonal", table=ON_CELLS)
def _diagonal(
    _: Any, x: Cell, offset: int = 0, first: int = 0, second: int = 1
) -> Cell:
    return View(x, lambda own: moves.diagonal(own, offset, first, second))


@rule("unfold", table=ON_CELLS)
def _unfold(shape: Sequence[int], x: Cell, axis: int, size: int, step: int) -> Cell:
    axis = axis_of(axis, len(shape) - 1)

    def forward(own: Value) -> Value:
        starts = arithmetic.arange(own.formula, 0, shape[axis] * step, step, "i64")
        places = arithmetic.add(
            moves.reshape(starts, (-1, 1)), arithmetic.positions(own.formula, size)
        )
        order = [*range(axis + 1), *range(axis + 2, len(shape)), axis + 1]
        return moves.transpose(indexing.take(own, places, axis), order)

    return View(x, forward)


@rule("split", "split_with_sizes", "unsafe_split", table=ON_CELLS)
def _split(
    shapes: Sequence[Sequence[int]], x: Cell, _: Any, axis: int = 0
) -> list[Cell]:
    axis = axis_of(axis, len(shapes[0]))
    ends = np.cumsum([shape[axis] for shape in shapes]).tolist()
    return [x.sliced(axis, slice(begin, end)) for begin, end in zip([0, *ends], ends)]


@rule("unbind", table=ON_CELLS)
def _unbind(shapes: Sequence[Sequence[int]], x: Cell, axis: int = 0) -> list[Cell]:
    return [x.selected(axis_of(axis, x.read().rank), i) for i in range(len(shapes))]


def _alike(parts: Sequence[Value]) -> list[Value]:
    dtype = promoted(*parts)
    return [cast(x, dtype) for x in parts]


@rule("cat")
def _cat(parts: Sequence[Value], axis: int = 0) -> Value:
    return moves.concat(_alike([x for x in parts if x.shape != (0,)] or parts), axis)


@rule("stack")
def _stack(parts: Sequence[Value], axis: int = 0) -> Value:
    return moves.stack(_alike(parts), axis)


rule("flip")(moves.flip)
rule("repeat")(moves.tile)
rule("index")(indexing.index)


@rule("roll")
def _roll(x: Value, shifts: Sequence[int], axes: Sequence[int] = ()) -> Value:
    if not axes:
        return moves.reshape(moves.roll(moves.flatten(x), shifts[0], 0), x.shape)
    for shift, axis in zip(shifts, axes):
        x = moves.roll(x, shift, axis_of(axis, x.rank))
    return x


@rule("repeat_interleave.Tensor")
def _repeated_places(counts: Value, **_: Any) -> Value:
    known = counts.formula.concrete(counts, "repeat_interleave")
    return counts.formula.literal(np.repeat(np.arange(counts.size), known), "i64")


@rule("triu")
def _triu(x: Value, offset: int = 0) -> Value:
    return arithmetic.triangle(x, offset, is_upper=True)


@rule("tril")
def _tril(x: Value, offset: int = 0) -> Value:
    return arithmetic.triangle(x, offset, is_upper=False)


@rule("diag_embed")
def _diag_embed(x: Value, offset: int = 0, first: int = -2, second: int = -1) -> Value:
    count = x.shape[-1] + abs(offset)
    whole = Cell(arithmetic.full(x.formula, (*x.shape[:-1], count, count), 0, x.dtype))
    if offset == 0:
        y = x.formula.step("matrix_diag", [x], x.dtype)
    else:
        _diagonal(None, whole, offset, -2, -1).write(x)
        y = whole.read()
    ends = {axis_of(first, y.rank): y.rank - 2, axis_of(second, y.rank): y.rank - 1}
    others = iter(range(y.rank))
    return moves.transpose(
        y, [ends[i] if i in ends else next(others) for i in range(y.rank)]
    )


def _pads(x: Value, pads: Sequence[int]) -> list[tuple[int, int]]:
    pairs = list(zip(pads[::2], pads[1::2]))[::-1]
    return [(0, 0)] * (x.rank - len(pairs)) + pairs


@rule("constant_pad_nd")
def _constant_pad(x: Value, pads: Sequence[int], fill: float = 0) -> Value:
    return moves.padded(
        x, _pads(x, pads), arithmetic.constant(x.formula, fill, x.dtype)
    )


@rule("reflection_pad1d", "reflection_pad2d", "reflection_pad3d")
def _reflection_pad(x: Value, pads: Sequence[int]) -> Value:
    return moves.mirrored(x, _pads(x, pads), "reflect")


@rule("replication_pad1d", "replication_pad2d", "replication_pad3d")
def _replication_pad(x: Value, pads: Sequence[int]) -> Value:
    return moves.mirrored(x, _pads(x, pads), "edge")


@rule("nonzero")
def _nonzero(x: Value) -> Value:
    return moves.stack(indexing.nonzero(x, "nonzero"), 1)


@rule("masked_select")
def _masked_select(x: Value, mask: Value) -> Value:
    shape = np.broadcast_shapes(x.shape, mask.shape)
    return indexing.index(moves.broadcast(x, shape), [moves.broadcast(mask, shape)])


@rule("index_put", "_index_put_impl")
def _index_put(
    x: Value,
    indices: indexing.Indices,
    updates: Value,
    accumulate: bool = False,
    *_: Any,
) -> Value:
    return indexing.index_put(x, indices, updates, "sum" if accumulate else "set")


@rule("index_select")
def _index_select(x: Value, axis: int, index: Value) -> Value:
    return indexing.take(x, moves.flatten(index), axis_of(axis, x.rank))


@rule("embedding")
def _embedding(
    table: Value, index: Value, padding: int = -1, by_frequency: bool = False, *_: Any
) -> Value:
    if by_frequency and table.formula.with_gradient:
        raise NotImplementedError("scale_grad_by_freq changes its gradient")
    rows = indexing.take(table, index, 0)
    if padding < 0 or not table.formula.with_gradient:
        return rows
    is_padding = moves.reshape(
        arithmetic.of("equal", index, padding), (*index.shape, 1)
    )
    return arithmetic.where(
        is_padding, table.formula.step("detached", [rows], rows.dtype), rows, rows.dtype
    )


@rule("one_hot")
def _one_hot(index: Value, count: int = -1) -> Value:
    if count < 0:
        count = _item(reductions.reduce("max", index, None, False)) + 1
    return cast(indexing.one_hot(index, count), "i64")


def _corner(x: Cell, shape: Sequence[int], but: int | None = None) -> Cell:
    """An index may be smaller than its tensor along any axis."""
    for axis, extent in enumerate(shape):
        if axis != but:
            x = x.sliced(axis, slice(extent))
    return x


@rule("gather")
def _gather(x: Value, axis: int, index: Value, **_: Any) -> Value:
    axis = axis_of(axis, x.rank)
    return indexing.take_along(_corner(Cell(x), index.shape, axis).read(), index, axis)


@rule("take_along_dim")
def _take_along_dim(x: Value, index: Value, axis: int | None = None) -> Value:
    if axis is None:
        return indexing.take(moves.flatten(x), moves.flatten(index), 0)
    return indexing.take_along_broadcast(x, index, axis_of(axis, x.rank))


@rule("scatter", "scatter_reduce")
def _scatter(
    x: Value,
    axis: int,
    index: Value,
    source: Operand,
    reduce: str | None = None,
    include_self: bool = True,
) -> Value:
    if reduce is not None and reduce not in REDUCTIONS:
        raise NotImplementedError(f"no formula reduces by {reduce!r}")
    axis = axis_of(axis, x.rank)
    updates = (
        _corner(Cell(source), index.shape).read()
        if isinstance(source, Value)
        else arithmetic.full(x.formula, index.shape, source, x.dtype)
    )
    whole = Cell(x)
    part = _corner(whole, index.shape, axis)
    how = REDUCTIONS[reduce] if reduce else "set"
    part.write(
        indexing.put("put_along", part.read(), index, updates, axis, how, include_self)
    )
    return whole.read()


@rule("scatter_add")
def _scatter_add(x: Value, axis: int, index: Value, source: Value) -> Value:
    return _scatter(x, axis, index, source, "sum")


@rule("index_add")
def _index_add(
    x: Value, axis: int, index: Value, source: Value, alpha: float = 1
) -> Value:
    updates = arithmetic.multiply(source, alpha)
    return indexing.put(
        "put", x, moves.flatten(index), updates, axis_of(axis, x.rank), "sum"
    )


@rule("index_copy")
def _index_copy(x: Value, axis: int, index: Value, source: Value) -> Value:
    return indexing.put(
        "put", x, moves.flatten(index), source, axis_of(axis, x.rank), "set"
    )
