"""The operators and methods of Expr, beyond arithmetic. Each is one step."""

from collections.abc import Callable, Sequence
from typing import Any

from . import _engine
from ._engine import Error, Expr
from ._spellings import dtype_name, listed, plain

OPERATORS = {
    "pow": "pow",
    "floordiv": "floor_divide",
    "mod": "remainder",
    "and": "bitwise_and",
    "or": "bitwise_or",
    "xor": "bitwise_xor",
    "lshift": "left_shift",
    "rshift": "right_shift",
}
COMPARISONS = {
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
    "eq": "equal",
    "ne": "not_equal",
}


def _step(op: str, *inputs: Any, **attrs: Any) -> Expr:
    return _engine.built_in(op, *inputs, **plain(attrs))[0]


def _operator(op: str, is_reflected: bool = False) -> Callable[..., Expr]:
    return lambda *operands: _step(op, *(operands[::-1] if is_reflected else operands))


def _reduction(op: str) -> Callable[..., Expr]:
    def reduce(
        x: Expr, axis: int | Sequence[int] | None = None, keepdims: bool = False
    ) -> Expr:
        axes = range(len(x.shape)) if axis is None else listed(plain(axis))
        return _step(op, x, axes=list(axes), keepdims=keepdims)

    return reduce


def _best_place(op: str) -> Callable[..., Expr]:
    return lambda x, axis, keepdims=False: _step(op, x, axis=axis, keepdims=keepdims)


def _putting(op: str) -> Callable[..., Expr]:
    return lambda x, indices, updates, axis, reduce="set": _step(
        op, x, indices, updates, axis=axis, reduce=reduce
    )


def _ordered(x: Expr, count: int, axis: int, descending: bool) -> tuple[Expr, ...]:
    return tuple(
        _engine.built_in(
            "order", x, axis=axis, count=count, descending=descending, stable=False
        )
    )


def _indexed(x: Expr, key: Any) -> Expr:
    """Integers, slices, None, ... and at most one expression of indices."""
    keys = list(key) if isinstance(key, tuple) else [key]
    if sum(isinstance(one, Expr) for one in keys) > 1:
        raise Error("an index takes one expression at most; use take_along for more")
    named = sum(one is not None and one is not ... for one in keys)
    if named > len(x.shape):
        raise Error(f"there are too many indices for the shape {list(x.shape)}")
    axis, skipped = 0, len(x.shape) - named
    for one in keys:
        before, after = x.shape[:axis], x.shape[axis:]
        if one is ...:
            axis += skipped
        elif one is None:
            x, axis = x.reshape((*before, 1, *after)), axis + 1
        elif isinstance(one, Expr):
            x, axis = _step("take", x, one, axis=axis), axis + len(one.shape)
        elif isinstance(one, slice):
            kept = range(after[0])[one]
            ahead = kept if kept.step > 0 else kept[::-1]
            x = (
                x.slice(axis, ahead[0], ahead[-1] + 1, ahead.step)
                if kept
                else x.slice(axis, 0, 0)
            )
            x, axis = x if kept.step > 0 else _step("flip", x, axes=[axis]), axis + 1
        else:
            place = range(after[0])[one]
            x = x.slice(axis, place, place + 1).reshape((*before, *after[1:]))
    return x


def add_methods() -> None:
    rounded_to = Expr.rounded_to
    methods: dict[str, Callable[..., Any]] = {
        **{
            f"__{name}__": _operator(op)
            for name, op in (OPERATORS | COMPARISONS).items()
        },
        **{
            f"__r{name}__": _operator(op, is_reflected=True)
            for name, op in OPERATORS.items()
        },
        **{op: _reduction(op) for op in ("sum", "mean", "max", "min")},
        **{op: _best_place(op) for op in ("argmax", "argmin")},
        **{op: _putting(op) for op in ("put", "put_along")},
        "__abs__": _operator("abs"),
        "__invert__": _operator("bitwise_not"),
        "__getitem__": _indexed,
        "either": _operator("either"),
        "detached": _operator("detached"),
        "to": lambda x, dtype: _step("cast", x, to=dtype_name(dtype, "to")),
        "rounded_to": lambda x, dtype: rounded_to(x, dtype_name(dtype, "rounded_to")),
        "transpose": lambda x, *axes: _step("transpose", x, perm=axes),
        "take": lambda x, indices, axis: _step("take", x, indices, axis=axis),
        "take_along": lambda x, indices, axis: _step(
            "take_along", x, indices, axis=axis
        ),
        "sort": lambda x, axis=-1, descending=False: _ordered(
            x, x.shape[axis], axis, descending
        ),
        "top_k": lambda x, k, axis=-1: _ordered(x, k, axis, True),
    }
    for name, method in methods.items():
        setattr(Expr, name, method)
