"""NumPy's ufuncs and functions. A rule gets a Value for each array."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from .._frameworks import NUMPY_DTYPES
from . import arithmetic, dtypes, indexing, moves, reductions
from .arithmetic import Operand, cast, elementwise, of
from .formula import Value
from .moves import axis_of
from .reductions import Axes

SAME_NAMES = (
    "add subtract multiply divide negative sign square sqrt reciprocal exp expm1 log log2 log10 log1p "
    "sin cos tan sinh cosh tanh hypot logaddexp floor ceil trunc maximum minimum remainder fmod "
    "bitwise_and bitwise_or bitwise_xor left_shift right_shift isnan isinf isfinite erf erfc erfinv ndtr ndtri log_ndtr"
)
UFUNCS = {
    **{name: name for name in (*SAME_NAMES.split(), *arithmetic.COMPARISONS)},
    **{
        f"arc{name}": f"a{name}"
        for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")
    },
    "absolute": "abs",
    "fabs": "abs",
    "rint": "round",
    "invert": "bitwise_not",
    "expit": "sigmoid",
    "log_expit": "log_sigmoid",
    "gammaln": "lgamma",
}
REDUCING = {
    "add": "sum",
    "multiply": "prod",
    "maximum": "max",
    "minimum": "min",
    "logical_or": "any",
    "logical_and": "all",
}
FUNCTIONS: dict[str, Callable[..., Any]] = {}


Rule = TypeVar("Rule", bound=Callable[..., Any])


def function(*names: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        FUNCTIONS.update(dict.fromkeys(names, rule))
        return rule

    return register


def our_dtype(dtype: Any) -> str:
    name = np.dtype(dtype).name
    if name not in dtypes.OUR_NAMES:
        raise NotImplementedError(f"a formula has no {name}")
    return dtypes.OUR_NAMES[name]


def _samples(operands: Sequence[Any]) -> list[Any]:
    return [
        np.ones(1, NUMPY_DTYPES[x.dtype]) if isinstance(x, Value) else x
        for x in operands
    ]


def dtype_from(operation: Callable[..., Any], *operands: Any, **options: Any) -> str:
    """NumPy itself says, from an element of each."""
    with np.errstate(all="ignore"):
        return our_dtype(operation(*_samples(operands), **options).dtype)


def _common(*operands: Operand) -> str:
    return dtype_from(lambda *xs: functools.reduce(np.maximum, xs), *operands)


def _alike(operands: Sequence[Value]) -> list[Value]:
    dtype = _common(*operands)
    return [cast(x, dtype) for x in operands]


def call_ufunc(ufunc: Any, operands: Sequence[Any], dtype: Any = None) -> Value:
    name = ufunc.__name__
    if name.startswith("logical_"):
        return arithmetic.logical(name, *operands)
    own = dtype_from(ufunc, *operands, dtype=dtype)
    if name == "matmul":
        return reductions.matmul(*(cast(x, own) for x in operands))
    if name in ("power", "float_power", "exp2"):
        base, exponent = (2, *operands) if name == "exp2" else operands
        return arithmetic.power(base, exponent, own)
    if name == "floor_divide":
        return (
            of("floor", elementwise("divide", operands, own))
            if dtypes.is_float(own)
            else elementwise(name, operands, own)
        )
    if name == "positive":
        return cast(operands[0], own)
    if name not in UFUNCS:
        raise NotImplementedError("no formula has it")
    return elementwise(
        UFUNCS[name],
        operands,
        _common(*operands) if name in arithmetic.PREDICATES else own,
    )


def _reduction(
    op: str, x: Value, axis: Axes = None, dtype: Any = None, keepdims: bool = False
) -> Value:
    options = {} if dtype is None else {"dtype": dtype}
    return reductions.reduce(
        op, cast(x, dtype_from(getattr(np, op), x, **options)), axis, keepdims
    )


def _scan(op: str, x: Value, axis: int | None = None, dtype: Any = None) -> Value:
    x = cast(x, dtype_from(getattr(np, op), x, dtype=dtype))
    return reductions.along(op, moves.flatten(x) if axis is None else x, axis or 0)


def _best_place(
    op: str, x: Value, axis: int | None = None, keepdims: bool = False
) -> Value:
    return reductions.best_place(op, x, axis, keepdims)


for op in ("sum", "prod", "mean", "max", "min", "any", "all"):
    FUNCTIONS[op] = functools.partial(_reduction, op)
for op in ("max", "min"):
    FUNCTIONS[f"a{op}"] = FUNCTIONS[op]
    FUNCTIONS[f"arg{op}"] = functools.partial(_best_place, f"arg{op}")
for op in ("cumsum", "cumprod"):
    FUNCTIONS[op] = functools.partial(_scan, op)


@function("var")
def _var(
    x: Value,
    axis: Axes = None,
    dtype: Any = None,
    ddof: float = 0,
    keepdims: bool = False,
) -> Value:
    x = cast(x, dtype_from(np.mean, x, dtype=dtype))
    y = reductions.variance(x, axis, keepdims, ddof)
    if not dtypes.is_narrow(x.dtype):
        return y
    # NumPy takes each of these steps in that dtype.
    mean = arithmetic.divide(
        reductions.reduce("sum", x, axis, True), x.size // max(y.size, 1)
    )
    squares = reductions.reduce(
        "sum", of("square", arithmetic.subtract(x, mean)), axis, keepdims
    )
    return arithmetic.either(
        y, arithmetic.divide(squares, max(x.size // max(y.size, 1) - ddof, 0))
    )


@function("std")
def _std(x: Value, *args: Any, **options: Any) -> Value:
    return of("sqrt", _var(x, *args, **options))


@function("norm")
def _norm(
    x: Value, ord: Any = None, axis: Axes = None, keepdims: bool = False
) -> Value:
    is_of_matrices = len(reductions.axes_of(x, axis)) > 1
    if is_of_matrices and ord not in (None, "fro"):
        raise NotImplementedError("no formula has that norm of a matrix")
    x = cast(x, dtype_from(np.mean, x))
    return reductions.norm(x, 2 if ord in (None, "fro") else ord, axis, keepdims)


@function("count_nonzero")
def _count_nonzero(x: Value, axis: Axes = None, keepdims: bool = False) -> Value:
    return _reduction("sum", cast(x, "bool"), axis, keepdims=keepdims)


def _ordered(
    output: int,
    x: Value,
    axis: int | None = -1,
    kind: str | None = None,
    stable: bool = False,
) -> Value:
    x, axis = (moves.flatten(x), 0) if axis is None else (x, axis)
    return reductions.ordered(
        x, axis, None, False, bool(stable) or kind in ("stable", "mergesort")
    )[output]


FUNCTIONS["sort"] = functools.partial(_ordered, 0)
FUNCTIONS["argsort"] = functools.partial(_ordered, 1)


@function("tensordot")
def _tensordot(a: Value, b: Value, axes: Any = 2) -> Value:
    pairs = (
        (range(a.rank - axes, a.rank), range(axes)) if isinstance(axes, int) else axes
    )
    own, theirs = ([one] if isinstance(one, int) else list(one) for one in pairs)
    left, right = list("abcdefgh"[: a.rank]), list("ijklmnop"[: b.rank])
    for i, j in zip(own, theirs):
        right[j] = left[i]
    result = [
        letter for letter in left + right if (letter in left) != (letter in right)
    ]
    return reductions.einsum(
        f"{''.join(left)},{''.join(right)}->{''.join(result)}", _alike([a, b])
    )


@function("dot")
def _dot(a: Operand, b: Operand) -> Value:
    if not (isinstance(a, Value) and a.rank and isinstance(b, Value) and b.rank):
        return call_ufunc(np.multiply, [a, b])
    return (
        reductions.matmul(*_alike([a, b]))
        if b.rank <= 2
        else _tensordot(a, b, (-1, -2))
    )


@function("outer")
def _outer(a: Value, b: Value) -> Value:
    return call_ufunc(np.multiply, [moves.reshape(a, (a.size, 1)), moves.flatten(b)])


@function("einsum")
def _einsum(equation: str, *operands: Value, optimize: Any = False) -> Value:
    return reductions.einsum(equation, _alike(operands))


@function("where")
def _where(condition: Value, *branches: Operand) -> Any:
    if not branches:
        return _nonzero(condition)
    a, b = branches
    return arithmetic.where(condition, a, b, dtype_from(np.where, True, a, b))


@function("nonzero")
def _nonzero(x: Value) -> tuple[Value, ...]:
    return tuple(indexing.nonzero(x, "nonzero"))


@function("clip")
def _clip(
    x: Value, a_min: Any = None, a_max: Any = None, min: Any = None, max: Any = None
) -> Value:
    low, high = a_min if min is None else min, a_max if max is None else max
    return arithmetic.clip(cast(x, dtype_from(np.clip, x, low, high)), low, high)


@function("round", "around")
def _round(x: Value, decimals: int = 0) -> Value:
    if decimals == 0:
        return of("round", x) if dtypes.is_float(x.dtype) else x
    return arithmetic.divide(
        of("round", arithmetic.multiply(x, 10.0**decimals)), 10.0**decimals
    )


@function("astype")
def _astype(x: Value, dtype: Any, copy: bool = True) -> Value:
    return cast(x, our_dtype(dtype))


@function("copy")
def _copy(x: Value, order: str = "K") -> Value:
    return x


def filled(formula: Any, shape: Any, fill: Operand | None, dtype: str) -> Value:
    """What is never written is NaN, and so is left unjudged."""
    shape = (
        tuple(map(int, shape)) if isinstance(shape, (tuple, list)) else (int(shape),)
    )
    if isinstance(fill, Value):
        return moves.broadcast(cast(fill, dtype), shape)
    usual = math.nan if dtypes.is_float(dtype) else 0
    return arithmetic.full(formula, shape, usual if fill is None else fill, dtype)


@function("full_like")
def _full_like(
    x: Value, fill_value: Operand | None, dtype: Any = None, shape: Any = None
) -> Value:
    return filled(
        x.formula,
        x.shape if shape is None else shape,
        fill_value,
        x.dtype if dtype is None else our_dtype(dtype),
    )


def _filled_like(
    fill: float | None, x: Value, dtype: Any = None, shape: Any = None
) -> Value:
    return _full_like(x, fill, dtype, shape)


for name, fill in (("zeros", 0), ("ones", 1), ("empty", None)):
    FUNCTIONS[f"{name}_like"] = functools.partial(_filled_like, fill)


@function("concatenate", "concat")
def _concatenate(parts: Sequence[Value], axis: int | None = 0) -> Value:
    own = _alike(parts)
    return (
        moves.concat(list(map(moves.flatten, own)), 0)
        if axis is None
        else moves.concat(own, axis)
    )


@function("stack")
def _stack(parts: Sequence[Value], axis: int = 0) -> Value:
    return moves.stack(_alike(parts), axis)


@function("hstack")
def _hstack(parts: Sequence[Value]) -> Value:
    return _concatenate(parts, 1 if parts[0].rank > 1 else None)


@function("vstack")
def _vstack(parts: Sequence[Value]) -> Value:
    return _concatenate(
        [x if x.rank > 1 else moves.reshape(x, (1, x.size)) for x in parts]
    )


@function("tile")
def _tile(x: Value, reps: Any) -> Value:
    return moves.tile(x, [reps] if isinstance(reps, int) else reps)


@function("repeat")
def _repeat(x: Value, repeats: Any, axis: int | None = None) -> Value:
    x, axis = (moves.flatten(x), 0) if axis is None else (x, axis_of(axis, x.rank))
    if isinstance(repeats, int):
        return moves.repeat(x, repeats, axis)
    counts = (
        x.formula.concrete(repeats, "repeat") if isinstance(repeats, Value) else repeats
    )
    return indexing.take(
        x, x.formula.literal(np.repeat(np.arange(x.shape[axis]), counts), "i64"), axis
    )


@function("roll")
def _roll(x: Value, shift: int, axis: int | None = None) -> Value:
    if axis is None:
        return moves.reshape(moves.roll(moves.flatten(x), shift, 0), x.shape)
    return moves.roll(x, shift, axis_of(axis, x.rank))


@function("pad")
def _pad(
    x: Value, pad_width: Any, mode: str = "constant", constant_values: float = 0
) -> Value:
    pads = np.broadcast_to(pad_width, (x.rank, 2)).tolist()
    if mode == "constant":
        return moves.padded(
            x, pads, arithmetic.constant(x.formula, constant_values, x.dtype)
        )
    return moves.mirrored(x, pads, mode)


@function("triu")
def _triu(x: Value, k: int = 0) -> Value:
    return arithmetic.triangle(x, k, is_upper=True)


@function("tril")
def _tril(x: Value, k: int = 0) -> Value:
    return arithmetic.triangle(x, k, is_upper=False)


@function("diagonal")
def _diagonal(x: Value, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Value:
    return moves.diagonal(x, offset, axis1, axis2)


@function("diag")
def _diag(x: Value) -> Value:
    return x.formula.step("matrix_diag", [x], x.dtype) if x.rank == 1 else _diagonal(x)


@function("diff")
def _diff(x: Value, axis: int = -1) -> Value:
    axis = axis_of(axis, x.rank)
    return arithmetic.subtract(
        moves.sliced(x, axis, slice(1, None)), moves.sliced(x, axis, slice(-1))
    )


@function("take")
def _take(x: Value, indices: Any, axis: int | None = None) -> Value:
    index = indices if isinstance(indices, Value) else x.formula.literal(indices, "i64")
    return (
        indexing.take(moves.flatten(x), index, 0)
        if axis is None
        else indexing.take(x, index, axis_of(axis, x.rank))
    )


@function("take_along_axis")
def _take_along_axis(x: Value, indices: Value, axis: int = -1) -> Value:
    return indexing.take_along_broadcast(x, indices, axis_of(axis, x.rank))


def put_along_axis(x: Value, indices: Value, values: Operand, axis: int) -> Value:
    updates = filled(x.formula, indices.shape, values, x.dtype)
    return indexing.put("put_along", x, indices, updates, axis_of(axis, x.rank), "set")
